#!python
"""The wheel's command `ramie`: it becomes the program that lies in the package, without importing the package."""

import importlib.util
import os
import signal
import sys
from pathlib import Path

package = importlib.util.find_spec("ramie")
assert package and package.origin
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the program would inherit that.
    signal.signal(ignored, signal.SIG_DFL)
os.execv(Path(package.origin).with_name("bin") / "ramie", ["ramie", *sys.argv[1:]])
