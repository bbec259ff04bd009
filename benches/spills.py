#!/usr/bin/env python3
"""Measures spill inference against ptxas's own tags.

Draws kernels that have a stack frame from libraries built by CUDA 12.6 or later, one architecture for each name,
lists them with nvdisasm 13.4 or later, and takes the tags as the truth. sasscope then gets the listings without
their tags. Needs cuobjdump, nvdisasm and readelf on PATH.
"""

import argparse
import collections
import json
import random
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

TAG = re.compile(r'\s*\(\*"SpillRefill"\*\)')
ACCESS = re.compile(r"\b(STL|LDL)((?:\.\w+)*) ")
SECTION = re.compile(r"^//-+ \.text\.(\S+) -+$")
WIDTHS = {"128": 16, "64": 8, "U16": 2, "S16": 2, "U8": 1, "S8": 1}
FIRST_TO_TAG = (12, 6)
# The length of the list of tags wraps past this many.
MAX_TAGS = 8192


class Totals(NamedTuple):
    stores: int
    loads: int


def output(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def kernels_of(sasscope: Path, command: str, path: Path) -> list[dict[str, Any]]:
    kernels: list[dict[str, Any]] = json.loads(output(sasscope, command, "--format", "json", path))["kernels"]
    return kernels


def draw(sasscope: Path, cubins: Path, count: int, seed: int) -> dict[Path, list[str]]:
    """Names of kernels, by the cubin that holds them."""
    builds = collections.defaultdict(list)
    for kernel in kernels_of(sasscope, "list", cubins):
        release = tuple(int(part) for part in (kernel["ptxas"] or "0.0").split("."))
        if kernel["frame_bytes"] and kernel["is_entry"] and release >= FIRST_TO_TAG:
            builds[kernel["name"]].append(Path(kernel["path"]))
    chance = random.Random(seed)
    chosen = collections.defaultdict(list)
    for name in chance.sample(sorted(builds), min(count, len(builds))):
        chosen[chance.choice(builds[name])].append(name)
    return chosen


def disassemble(cubin: Path, names: list[str]) -> str:
    symbols = [line.split() for line in output("readelf", "-sW", cubin).splitlines() if " FUNC " in line]
    indices = [fields[0].rstrip(":") for fields in symbols if fields[-1] in names]
    return output("nvdisasm", "-c", "-fun", ",".join(indices), cubin)


def save_listings(sasscope: Path, library: Path, folder: Path, count: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as cubins:
        output("cuobjdump", "-xelf", "all", library.resolve(), folder=Path(cubins))
        chosen = draw(sasscope, Path(cubins), count, seed)
        with ThreadPoolExecutor(2) as pool:
            listings = list(pool.map(disassemble, chosen.keys(), chosen.values()))
    folder.mkdir(parents=True)
    for cubin, listing in zip(chosen, listings):
        (folder / f"{cubin.stem}.sass").write_text(listing)


def tagged_totals(listing: str) -> dict[str, Totals]:
    """Kernels whose tags may have wrapped are left out."""
    bytes_of: dict[str, collections.Counter[str]] = {}
    current: collections.Counter[str] = collections.Counter()
    for line in listing.splitlines():
        if section := SECTION.match(line):
            current = bytes_of.setdefault(section[1], collections.Counter())
        elif access := ACCESS.search(line):
            current["accesses"] += 1
            if TAG.search(line):
                current[access[1]] += next((WIDTHS[part] for part in access[2].split(".") if part in WIDTHS), 4)
    return {name: Totals(seen["STL"], seen["LDL"]) for name, seen in bytes_of.items() if seen["accesses"] < MAX_TAGS}


def score(sasscope: Path, folder: Path, verbose: bool) -> collections.Counter[str]:
    tally: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as untagged:
        truths = {}
        for path in sorted(folder.iterdir()):
            listing = path.read_text()
            truths[path.name] = tagged_totals(listing)
            (Path(untagged) / path.name).write_text(TAG.sub("", listing))
        kernels = kernels_of(sasscope, "report", Path(untagged))
    for kernel in kernels:
        file = Path(kernel["path"]).name
        truth = truths[file].get(kernel["name"])
        if truth is None:
            continue
        spills = kernel["spills"]
        inferred = Totals(spills["store_bytes"], spills["load_bytes"])
        is_missed = sum(truth) > 0 and sum(inferred) == 0
        tally["kernels"] += 1
        tally["spill"] += sum(truth) > 0
        tally["right"] += inferred == truth
        tally["shown as 0"] += is_missed
        tally["without a doubt"] += is_missed and not spills.get("doubtful_bytes")
        tally["needless doubts"] += inferred == truth and bool(spills.get("doubtful_bytes"))
        tally[kernel["arch"]] += 1
        if verbose and inferred != truth:
            print(f"  {folder / file} {kernel['name']}: inferred {tuple(inferred)}, tagged {tuple(truth)}")
    return tally


def describe(title: str, tally: collections.Counter[str]) -> str:
    return (
        f"{title}: {tally['kernels']} kernels, {tally['spill']} spill. Both totals right: {tally['right']} "
        f"({tally['right'] / max(tally['kernels'], 1):.1%}), {tally['needless doubts']} of them with a doubt. "
        f"Spill, but shown as 0: {tally['shown as 0']}, {tally['without a doubt']} of them without a doubt."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", type=Path)
    parser.add_argument("--sasscope", type=Path, default=Path("target/release/sasscope"))
    parser.add_argument("--listings", type=Path, default=Path("target/spills"), help="kept between runs")
    parser.add_argument("--count", type=int, default=400, help="the most kernels from one library")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="name each kernel that is wrong")
    arguments = parser.parse_args()

    total: collections.Counter[str] = collections.Counter()
    for library in arguments.libraries:
        folder = arguments.listings / f"{library.name}-{arguments.count}-{arguments.seed}"
        if not folder.exists():
            save_listings(arguments.sasscope, library, folder, arguments.count, arguments.seed)
        tally = score(arguments.sasscope, folder, arguments.verbose)
        print(describe(library.name, tally), flush=True)
        total += tally
    print(describe("All", total))
    print("Architectures:", ", ".join(f"{name} {total[name]}" for name in sorted(total) if name.startswith("sm_")))


if __name__ == "__main__":
    main()
