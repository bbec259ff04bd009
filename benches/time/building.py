"""Compiles each kernel with ptxas left alone, and at every cap that `sasscope sweep` lists."""

import hashlib
import json
import re
import shutil
import struct
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from corpus import ALONE, ARCH, Json, Kernel, output, read_json

OWN_HEADER = re.compile(r'^#include "(.+)"', re.MULTILINE)
FLAGS = [f"-arch={ARCH}", "-lineinfo"]


@cache
def toolkit() -> str:
    return str(re.findall(r"V(\d[\d.]+)", output("nvcc", "--version"))[0])


def code_sections(cubin: bytes) -> Iterator[bytes]:
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    entry_size, count, names_index = struct.unpack_from("<HHH", cubin, 0x3A)
    sections = [struct.unpack_from("<I20xQQ", cubin, table + index * entry_size) for index in range(count)]
    names = sections[names_index][1]
    for name, offset, size in sections:
        if cubin.startswith(b".text.", names + name):
            yield cubin[offset : offset + size]


def code_hash(cubin: Path) -> str:
    """Of the instructions only, because the line table holds the source's path."""
    return hashlib.sha256(b"".join(code_sections(cubin.read_bytes()))).hexdigest()[:10]


def inputs_hash(kernel: Kernel) -> str:
    text = kernel.source.read_text()
    headers = [(kernel.source.parent / name).read_text() for name in OWN_HEADER.findall(text)]
    return hashlib.sha256("\0".join([toolkit(), text, *headers]).encode()).hexdigest()[:10]


def sweep(sasscope: Path, kernel: Kernel, source: Path) -> Json:
    text = output(sasscope, "sweep", source, "--arch", ARCH, *kernel.launch_flags, "--format", "json")
    swept: Json = json.loads(text)["kernels"][0]
    return swept


def by_build(sasscope: Path, command: str, cubins: list[Path], *flags: str) -> Json:
    text = output(sasscope, command, *cubins, *flags, "--format", "json")
    return {Path(found["path"]).stem: found for found in json.loads(text)["kernels"]}


def assemble(ptx: Path, cubin: Path, *flags: str) -> Json:
    output("ptxas", *FLAGS, *flags, ptx, "-o", cubin)
    return {"code": code_hash(cubin)}


def build_kernel(sasscope: Path, kernel: Kernel, built: Path) -> Json:
    folder = kernel.folder(built)
    record = folder / "builds.json"
    if record.is_file() and read_json(record)["inputs"] == inputs_hash(kernel):
        return read_json(record)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    manifest: Json = {"inputs": inputs_hash(kernel), "toolkit": toolkit()}
    ptx = folder / "source.ptx"
    output("nvcc", *FLAGS, "-ptx", kernel.source, "-o", ptx)
    builds = {ALONE: assemble(ptx, kernel.cubin(built, ALONE))}
    steps = {str(step["cap"]): step for step in sweep(sasscope, kernel, ptx)["steps"]}
    for cap in steps:
        builds[cap] = assemble(ptx, kernel.cubin(built, cap), f"-maxrregcount={cap}", "--override-directive-values")
    for build, listed in by_build(sasscope, "list", [kernel.cubin(built, build) for build in builds]).items():
        builds[build] |= shape(listed)
    for cap, step in steps.items():
        if shape(builds[cap]) != shape(step):
            sys.exit(f"{kernel.source}: cap {cap} is not the code that `sweep` made. Give both the same ptxas.")
    ptx.unlink()
    record.write_text(json.dumps(manifest | {"builds": builds}))
    return read_json(record)


def shape(build: Json) -> Json:
    """What both sasscope's JSON and the timings say about a build's code."""
    return {key: build[key] for key in ("registers", "instruction_count", "frame_bytes")}


def build(sasscope: Path, kernels: list[Kernel], built: Path) -> None:
    for kernel in kernels:
        builds = build_kernel(sasscope, kernel, built)["builds"]
        counts = " ".join(f"{name}:{build['registers']}" for name, build in builds.items())
        print(f"{kernel.name:<24}{counts}", flush=True)
