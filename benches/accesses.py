#!/usr/bin/env python3
"""Sets the passes and sectors that sasscope gives each access against those that Nsight Compute counted.

The index is a table of tab-separated values with the columns `cubin` and `csv`: a cubin of one kernel, and its profile from

    ncu --section SourceCounters --csv --page source --print-source sass PROGRAM

An access agrees if the mean of the warps that ran it is within a quarter of sasscope's figure. Where a guard or a branch
kept lanes out, that mean is not any one warp's, so those are counted apart and need only not exceed the figure.
"""

import argparse
import csv
import itertools
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOLERANCE = 1.25
COUNTERS = {"Shared": "L1 Wavefronts Shared", "Global": "L2 Theoretical Sectors Global"}


@dataclass
class Access:
    place: str
    space: str
    measured: float
    predicted: int | None
    has_all_lanes: bool

    def agrees(self) -> bool:
        least = 1 / TOLERANCE if self.has_all_lanes else 0
        return self.predicted is not None and least <= self.measured / self.predicted <= TOLERANCE


def accesses(sasscope: Path, cubin: str, profile: Path) -> Iterator[Access]:
    dump = subprocess.run([sasscope, "dump", "--format", "json", cubin], check=True, capture_output=True).stdout
    [kernel] = json.loads(dump)["kernels"]
    lines = [line for line in profile.read_text().splitlines() if not line.startswith('"Kernel Name"')]
    for instruction, row in zip(kernel["instructions"], csv.DictReader(lines), strict=False):
        space = row.get("Address Space", "")
        if space not in COUNTERS or not (threads := int(row["Predicated-On Thread Instructions Executed"])):
            continue
        warps = int(row["Instructions Executed"])
        access = instruction["access"] or {}
        yield Access(
            place=f"{cubin} {instruction['address']:#x} {instruction['text']}",
            space=space,
            measured=int(row[COUNTERS[space]]) / warps,
            has_all_lanes=threads == 32 * warps,
            predicted=access.get("passes" if space == "Shared" else "sectors"),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", type=Path, nargs="+")
    parser.add_argument("--sasscope", type=Path, default=Path("target/release/sasscope"))
    parser.add_argument("--misses", action="store_true", help="list the accesses that disagree")
    options = parser.parse_args()
    kernels = [row for path in options.index for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t")]
    found = [it for row in kernels for it in accesses(options.sasscope, row["cubin"], Path(row["csv"]))]
    for space, has_all_lanes in itertools.product(COUNTERS, [True, False]):
        ran = [it for it in found if (it.space, it.has_all_lanes) == (space, has_all_lanes)]
        told = [it for it in ran if it.predicted is not None]
        misses = [it for it in told if not it.agrees()]
        print(
            f"{space}, {'all' if has_all_lanes else 'some'} lanes: {len(ran)} ran, {len(told)} have a figure, {len(told) - len(misses)} agree"
        )
        for miss in misses if options.misses else []:
            print(f"  {miss.place}: {miss.predicted}, measured {miss.measured:.1f}")


if __name__ == "__main__":
    main()
