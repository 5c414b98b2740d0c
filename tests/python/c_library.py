"""Calls an exported library as C does, knowing only its header."""

import ctypes
import re
import subprocess

import numpy as np

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
DTYPES = {"float": "float32", "double": "float64", "void": "uint8"}


class CLibrary:
    def __init__(self, header):
        self.name, self.text = header.stem, header.read_text()
        shared, archive = header.with_suffix(".so"), header.with_name(f"lib{header.stem}.a")
        whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
        subprocess.run(["cc", "-shared", "-Wl,-z,defs,-z,text", *whole, "-lm", "-o", shared], check=True)
        self.code = ctypes.CDLL(str(shared))

    def fields(self, function, side):
        """The dtype and the shape of each."""
        body = re.search(rf"struct {function}_{side} {{(.*?)}}", self.text, re.S)[1]
        found = re.findall(r"(\w+)\* (\w+); /\* \w*\[?([\d,]*)", body)
        return {
            name: (DTYPES.get(kind, kind.removesuffix("_t")), tuple(int(n) for n in shape.split(",") if n))
            for kind, name, shape in found
        }

    def __call__(self, inputs, function=None, out=None, threads=()):
        """Takes and gives arrays by their fields' names."""
        function = function or self.name
        given = [np.asarray(inputs[name], dtype, "C") for name, (dtype, _) in self.fields(function, "inputs").items()]
        fresh = {name: np.empty(shape, dtype) for name, (dtype, shape) in self.fields(function, "outputs").items()}
        out = fresh | (out or {})
        size = int(re.search(rf"{function.upper()}_WORKSPACE_BYTES (\d+)", self.text)[1])
        workspace = np.full(size + 65, 0xAB, np.uint8)
        lists = [(ctypes.c_void_p * len(each))(*(x.ctypes.data for x in each)) for each in (given, out.values())]
        entry = self.code[function + "_parallel" * bool(threads)]
        status = entry(*lists, ctypes.c_void_p(workspace.ctypes.data + 1), *threads)
        assert (workspace[size + 1 :] == 0xAB).all()
        if status != 0:
            explain = self.code[f"{self.name}_error"]
            explain.restype = ctypes.c_char_p
            raise RuntimeError(explain(status).decode())
        return out
