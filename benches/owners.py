#!/usr/bin/env python3
"""Measures the names that `explain` gives to the registers at a kernel's peak.

Each file in owners/SET/FAMILY holds one kernel, and states its model-labelled truth in comments, which may repeat:

    // arch: sm_90a
    // owners: acc=64 tile|view=16    certainly hold this many at the peak; `|` joins names of the same storage
    // others: row=1 input=2          may be live there, and hold at most this many

An owner that is among the others too may have that many copies in flight.

The truth was checked against the code of CUDA 13.4, CUTLASS 4.2 and Triton 3.9. It counts registers without saying
which, so two variables that swap names go unnoticed as far as their sizes agree. Needs nvcc on PATH, and Triton.
"""

import argparse
import hashlib
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

CORPUS = Path(__file__).resolve().parent / "owners"
COMPILE_TRITON = CORPUS / "compile_triton.py"
NVCC_FLAGS = ["-cubin", "-O3", "-lineinfo", "-std=c++17", "--expt-relaxed-constexpr", "-DNDEBUG"]
OWN_HEADER = re.compile(r'^#include "(\w+\.cuh)"', re.MULTILINE)
SUBSCRIPT = re.compile(r"\[[^]]*\]")
MOST_NAMES = 2


@dataclass
class Variable:
    names: list[str]
    size: int
    is_owner: bool
    credited: int = 0

    def answers_to(self, name: str) -> bool:
        """A member or an element answers for its whole: `tile.data[i]` is `tile`."""
        path = SUBSCRIPT.sub("", name).replace("->", ".")
        return any(path == own or path.startswith(f"{own}.") for own in self.names)


class Value(NamedTuple):
    names: list[str]
    registers: int
    is_described: bool


class Peak(NamedTuple):
    live: int
    values: list[Value]


def output(*command: str | Path) -> str:
    result = subprocess.run(["nice", *command], check=False, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def stated(source: Path, key: str) -> list[str]:
    lines = re.findall(rf"^(?://|#) {key}:(.*)$", source.read_text(), re.MULTILINE)
    if not lines:
        sys.exit(f"{source} has no `{key}:` comment. Add one, as --help shows.")
    return " ".join(lines).split()


def truth_of(source: Path) -> list[Variable]:
    variables = []
    for key in ("owners", "others"):
        for entry in stated(source, key):
            names, size = entry.split("=")
            variables.append(Variable(names.split("|"), int(size), is_owner=key == "owners"))
    return variables


@cache
def compiler_of(suffix: str) -> str:
    if suffix == ".cu":
        return output("nvcc", "--version") + " ".join(NVCC_FLAGS)
    try:
        return importlib.metadata.version("triton") + COMPILE_TRITON.read_text()
    except importlib.metadata.PackageNotFoundError:
        sys.exit("Triton is missing. Install it, or add its folder to PYTHONPATH.")


def build(source: Path, built: Path, cutlass: Path | None) -> Path:
    """Compiles a copy, so that a later checkout cannot make the source newer than its cubin."""
    files = [source, *(source.parent / name for name in OWN_HEADER.findall(source.read_text()))]
    content = compiler_of(source.suffix) + "".join(file.read_text() for file in files)
    folder = built.resolve() / f"{source.stem}-{hashlib.sha256(content.encode()).hexdigest()[:12]}"
    if not any(folder.rglob("*.cubin")):
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copy(file, folder)
        copy = folder / source.name
        [arch] = stated(source, "arch")
        if source.suffix == ".py":
            output(sys.executable, "-B", COMPILE_TRITON, copy, arch, folder / "cache")
        else:
            includes = [f"-I{cutlass.resolve()}"] if cutlass else []
            output("nvcc", *NVCC_FLAGS, f"-arch={arch}", *includes, copy, "-o", copy.with_suffix(".cubin"))
    return next(folder.rglob("*.cubin"))


def peak_of(sasscope: Path, cubin: Path) -> Peak:
    kernels = json.loads(output(sasscope, "explain", cubin, "--format", "json"))["kernels"]
    # CUB adds an empty kernel of its own.
    kernel = max(kernels, key=lambda kernel: kernel["live"])
    if "values" not in kernel:
        sys.exit(f"{sasscope} prints no `values`. Give a newer build with --sasscope.")
    values = [
        Value(value["names"], len(value["registers"]), value["description"] is not None) for value in kernel["values"]
    ]
    return Peak(kernel["live"], [value for value in values if value.registers])


def judge(value: Value, truth: list[Variable]) -> Counter[str]:
    """Credits the value to the variables that it names, as far as they have room."""
    if not value.names:
        # A phrase such as "address for tile" describes a temporary, and the truth knows only variables.
        return Counter({"described" if value.is_described else "unnamed": value.registers})
    named = [variable for variable in truth if any(variable.answers_to(name) for name in value.names)]
    if named and len(value.names) > MOST_NAMES:
        return Counter(unnamed=value.registers)
    verdict = Counter(wrong=value.registers)
    for variable in named:
        taken = min(verdict["wrong"], variable.size - variable.credited)
        variable.credited += taken
        verdict["wrong"] -= taken
        verdict["right"] += taken
        verdict["known right"] += taken if variable.is_owner else 0
    return verdict


def score(source: Path, peak: Peak) -> tuple[Counter[str], list[str]]:
    """The tally, and lines that set the truth against what was given."""
    truth = truth_of(source)
    owners = [variable for variable in truth if variable.is_owner]
    tally = Counter(kernels=1, live=peak.live, known=sum(owner.size for owner in owners))
    if tally["known"] > peak.live:
        sys.exit(f"{source} states more owners than the {peak.live} live registers. Check it against this compiler.")
    given: defaultdict[str, Counter[str]] = defaultdict(Counter)
    # Single names go first, so that a value with two takes whichever still has room.
    for value in sorted(peak.values, key=lambda value: len(value.names)):
        verdict = judge(value, truth)
        tally += verdict
        given[" or ".join(value.names) or "(no name)"] += verdict + Counter(registers=value.registers)
    details = [f"truth {'|'.join(owner.names)}: {owner.credited} of {owner.size}" for owner in owners]
    for names, verdict in sorted(given.items(), key=lambda item: -item[1]["registers"]):
        fault = f", {verdict['wrong']} WRONG" if verdict["wrong"] else ""
        details.append(f"given {names}: {verdict['registers']}{fault}")
    return tally, details


def row(title: str, *cells: str | int) -> str:
    return f"{title:<36}" + "".join(f"{cell:>13}" for cell in cells)


def describe(title: str, tally: Counter[str]) -> str:
    of_all = (f"{tally[key] / tally['live']:.1%}" for key in ("right", "wrong", "described", "unnamed"))
    return row(title, tally["live"], tally["known"], f"{tally['known right'] / tally['known']:.1%}", *of_all)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", help="only kernels whose FAMILY/NAME contains one of these")
    parser.add_argument("--set", choices=["tuning", "held_out"], default="tuning")
    parser.add_argument("--sasscope", type=Path, default=Path("target/release/sasscope"))
    parser.add_argument("--built", type=Path, default=Path("target/owners"), help="kept between runs")
    parser.add_argument("--cutlass", type=Path, default=os.environ.get("CUTLASS"), help="its include folder")
    parser.add_argument("--build-only", action="store_true", help="print each cubin's path, and score nothing")
    parser.add_argument("--verbose", action="store_true", help="print the truth against what was given")
    arguments = parser.parse_args()

    found = sorted(path for path in (CORPUS / arguments.set).glob("*/*") if path.suffix in (".cu", ".py"))
    titles = {source: f"{source.parent.name}/{source.stem}" for source in found}
    sources = [source for source in found if any(part in titles[source] for part in arguments.patterns or [""])]
    if not sources:
        parser.error("no kernel matches")
    if arguments.build_only:
        for source in sources:
            print(build(source, arguments.built, arguments.cutlass), flush=True)
        return

    print(row("", "live", "known", "right/known", "right/live", "wrong/live", "described", "unnamed"))
    families: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for source in sources:
        cubin = build(source, arguments.built, arguments.cutlass)
        tally, details = score(source, peak_of(arguments.sasscope, cubin))
        families[source.parent.name] += tally
        print(describe(titles[source], tally), flush=True)
        if arguments.verbose:
            print(*(f"    {line}" for line in [cubin, *details]), sep="\n")
    print()
    for title, tally in {**families, "All": sum(families.values(), Counter[str]())}.items():
        print(describe(f"{title} ({tally['kernels']})", tally))


if __name__ == "__main__":
    main()
