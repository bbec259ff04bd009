"""Builds the microbenchmarks of units.cu, and checks in their SASS that each loop holds what it says."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from building import toolkit
from corpus import ARCH, ROOT, Json, output

SOURCE = ROOT / "units.cu"
DECLARATION = re.compile(r'^(RATE|WARPGROUPS|LATENCY)\((\w+), "([^"]+)"', re.MULTILINE)
GUARD = re.compile(r"^@\S+ ")
FEWEST_IN_LOOP = 64


def describe_loop(kernel: Json, opcode: str) -> Json:
    in_loop = (row["text"] for row in kernel["instructions"] if row["loop_depth"] > 0)
    mix = Counter(GUARD.sub("", text).split()[0] for text in in_loop)
    count = sum(count for name, count in mix.items() if f"{name}.".startswith(f"{opcode}."))
    return {"opcode": opcode, "count": count, "loop": dict(mix.most_common())}


def build_units(sasscope: Path, built: Path) -> None:
    built.mkdir(parents=True, exist_ok=True)
    cubin = built / "units.cubin"
    output("nvcc", f"-arch={ARCH}", "-cubin", SOURCE, "-o", cubin)
    dumped = json.loads(output(sasscope, "dump", cubin, "--format", "json"))["kernels"]
    kernels = {kernel["name"]: kernel for kernel in dumped}
    units = {
        name: {"kind": kind.lower(), **describe_loop(kernels[name], opcode)}
        for kind, name, opcode in DECLARATION.findall(SOURCE.read_text())
    }
    (built / "units.json").write_text(json.dumps({"toolkit": toolkit(), "units": units}))
    if lost := [f"{name} {unit['loop']}" for name, unit in units.items() if unit["count"] < FEWEST_IN_LOOP]:
        sys.exit(f"{SOURCE}: this compiler made other instructions of {', '.join(lost)}. Rewrite them.")
