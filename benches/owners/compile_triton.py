"""Compiles a file's KERNEL with no GPU.  usage: compile_triton.py FILE ARCH CACHE

The file gives the TYPES of its arguments (i32 unless named), its CONSTANTS and its OPTIONS. As at a usual launch,
pointers and integers are taken to be multiples of 16.
"""

import os
import runpy
import sys
from importlib import import_module


def main() -> None:
    path, arch, cache = sys.argv[1:]
    os.environ["TRITON_CACHE_DIR"] = cache
    compiler = import_module("triton.compiler")
    target = import_module("triton.backends.compiler").GPUTarget("cuda", int(arch[3:].rstrip("a")), 32)
    file = runpy.run_path(path)
    kernel, constants = file["KERNEL"], file["CONSTANTS"]
    signature = {
        name: "constexpr" if name in constants else file["TYPES"].get(name, "i32") for name in kernel.arg_names
    }
    aligned = {
        (index,): [["tt.divisibility", 16]]
        for index, kind in enumerate(signature.values())
        if kind.startswith(("*", "i"))
    }
    compiler.compile(compiler.ASTSource(kernel, signature, constants, aligned), target=target, options=file["OPTIONS"])


if __name__ == "__main__":
    main()
