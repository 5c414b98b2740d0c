"""The language model's step on the first OpenCL device, beside the CPU back end.

python opencl.py CHAR_LM
"""

import re
import subprocess
import sys

from embeddings import header

import ramie

if __name__ == "__main__":
    header("the language model", "first step, s", "a step, ms", "loss after 20")
    for device in [ramie.devices()[0], *ramie.devices("opencl")[:1]]:
        command = [sys.argv[1], "--device", device.platform, "--steps=20", "--sample=0", "--text", __file__]
        subprocess.check_output(command)  # It fills the caches of kernels.
        text = subprocess.check_output(command, text=True)
        patterns = [r"first step in (\S+)", r"a step takes (\S+)", r"20/20  loss (\S+)"]
        print(f"| {device.device_kind} | {' | '.join(re.findall(pattern, text)[0] for pattern in patterns)} |")
