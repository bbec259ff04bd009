#!/usr/bin/env python3
"""Measures sasscope beside NVIDIA's tools, and ends with status 1 if a target is missed.

Needs Linux, and nvdisasm, cuobjdump and ptxas on PATH: `source .ci/cuda-tools` puts them there.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import kernels
from process import Command, Cost, measure, peak_megabytes, run
from terminal import Explorer

ROOT = Path(__file__).resolve().parent.parent
LIBRARY_PACKAGES = ["nvidia-cublas==13.10.0.20", "nvidia-curand==10.4.4.72"]


@dataclass(frozen=True)
class Result:
    work: str
    figures: str
    target: str
    is_met: bool


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def describe(cost: Cost) -> str:
    return f"{duration(cost.seconds)}, {cost.megabytes:.0f} MB"


def faster(work: str, own: Cost, peer_name: str, peer: Cost, target: float) -> Result:
    ratio = peer.seconds / own.seconds
    figures = f"**{ratio:.1f}x**: {describe(own)}; `{peer_name}` {describe(peer)}"
    return Result(work, figures, f"{target}x", ratio >= target)


def memory(megabytes: float, limit: int, work: str = "Its memory") -> Result:
    return Result(work, f"**{megabytes:.0f} MB**", f"under {limit} MB", megabytes < limit)


@dataclass
class Bench:
    """Each method that yields results is a group of rows. Inputs and peers that groups share are made once."""

    sasscope: Path
    libraries: Path | None
    scratch: Path
    rounds: int

    def library(self, name: str) -> Path:
        folder = self.libraries or ROOT / "target/cuda/libraries"
        if not self.libraries and not folder.exists():
            run([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, *LIBRARY_PACKAGES])
        found = max(folder.rglob(f"{name}.so*"), key=lambda path: path.stat().st_size, default=None)
        return found or sys.exit(f"There is no {name}.so under {folder}. Name another folder with --libraries.")

    def empty_cache(self) -> None:
        os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=self.scratch)

    @cached_property
    def cubin(self) -> Path:
        run(["cuobjdump", "-xelf", "sm_90", self.library("libcurand").resolve()], cwd=self.scratch)
        return max(self.scratch.glob("libcurand*.cubin"), key=lambda path: path.stat().st_size)

    @cached_property
    def on_cubin(self) -> list[Cost]:
        """sasscope with no cache, and nvdisasm's liveness. They take turns, as the machine's speed drifts."""
        own: Command = [self.sasscope, "report", "--no-cache", self.cubin]
        return measure(own, ["nvdisasm", "-c", "-lrm", "count", self.cubin], rounds=self.rounds)

    def cubin_rows(self) -> Iterator[Result]:
        cold, liveness = self.on_cubin
        peer = ("nvdisasm -c -lrm count", liveness)
        yield faster("`report` on cuRAND's largest sm_90 cubin, no cache", cold, *peer, 6)
        run([self.sasscope, "report", self.cubin])
        [cached] = measure([self.sasscope, "report", self.cubin], rounds=3 * self.rounds)
        yield faster("The same, cached", cached, *peer, 40)

    def on_cublas(self, command: str, *flags: str) -> Command:
        return [self.sasscope, command, "--no-cache", "--arch", "sm_90", self.library("libcublas"), *flags]

    def library_rows(self) -> Iterator[Result]:
        [peer] = measure(["cuobjdump", "-sass", "-arch", "sm_90", self.library("libcublas")], rounds=1)
        [own] = measure(self.on_cublas("report"), rounds=self.rounds)
        yield faster("`report` on all of cuBLAS for sm_90, no cache", own, "cuobjdump -sass", peer, 12)
        together = max(own.megabytes, peak_megabytes(self.on_cublas("report")))
        yield memory(together, 1000, "Its memory, with every nvdisasm that runs at once")

    def header_rows(self) -> Iterator[Result]:
        usage: Command = ["cuobjdump", "-res-usage", self.library("libcublas")]
        for flags, status in (
            ("list --sort spills", 0),
            ("check --max-spill-bytes 100000", 0),
            ("check --max-spill-bytes 0", 1),
        ):
            own, peer = measure(self.on_cublas(*flags.split()), usage, rounds=self.rounds, statuses=(status, 0))
            figures = f"**{own.seconds / peer.seconds:.1f}x**: {describe(own)}; `cuobjdump -res-usage` {describe(peer)}"
            is_met = own.seconds <= max(4 * peer.seconds, 1)
            yield Result(f"`{flags}` on cuBLAS for sm_90, no cache", figures, "at most 4x, or 1 s", is_met)

    def text_rows(self) -> Iterator[Result]:
        listed = json.loads(run([self.sasscope, "list", "--format", "json", self.cubin]))
        instructions = sum(kernel["instruction_count"] for kernel in listed["kernels"])
        copies = round(100_000 / instructions)
        tenth, whole = self.scratch / "tenth.sass", self.scratch / "whole.sass"
        for path, count in ((tenth, copies), (whole, 10 * copies)):
            self.write_copies(path, count)
        small, large = measure(*([self.sasscope, "report", path] for path in (tenth, whole)), rounds=self.rounds)
        total = 10 * copies * instructions
        own, peer = large.seconds / total, self.on_cubin[1].seconds / instructions
        figures = f"**{peer / own:.0f}x**: {describe(large)}, {own * 1e6:.2f} µs each; nvdisasm {peer * 1e6:.0f} µs each"
        yield Result(f"`report` on its text, repeated to {total:,} instructions", figures, "40x", peer / own >= 40)
        yield memory(large.megabytes, 400)
        growth = large.seconds / small.seconds
        yield Result("Its growth in time, for 10x the text", f"**{growth:.1f}x**: {describe(small)}", "at most 12x", growth <= 12)

    def write_copies(self, path: Path, count: int) -> None:
        """Each copy's kernels get names of their own, so that none can be skipped as a repeat."""
        original = self.scratch / "original.sass"
        if not original.exists():
            with original.open("w") as out:
                subprocess.run(["cuobjdump", "-sass", self.cubin], stdout=out, check=True)
        with path.open("wb") as out:
            for copy in range(count):
                with original.open("rb") as lines:
                    suffix = b".copy%d\n" % copy
                    out.writelines(line.rstrip() + suffix if line.startswith(b"\t\tFunction") else line for line in lines)

    def list_rows(self) -> Iterator[Result]:
        library = self.library("libcublasLt")
        own, peer = measure([self.sasscope, "list", library], ["cuobjdump", "-res-usage", library], rounds=self.rounds)
        yield faster(f"`list` on cuBLASLt ({library.stat().st_size / 1e6:.0f} MB)", own, "cuobjdump -res-usage", peer, 3)
        yield memory(own.megabytes, 300)

    def picker_rows(self) -> Iterator[Result]:
        appearances, presses, megabytes = [], [], 0.0
        for _ in range(self.rounds):
            self.empty_cache()
            with Explorer([self.sasscope, self.library("libcublasLt")]) as explorer:
                appearances.append(explorer.wait_until(lambda text: "▶" in text) - explorer.started)
                for step in itertools.count():
                    key, row = ("\x1b[A", 1) if step % 2 else ("\x1b[B", 2)
                    presses.append(explorer.press_until(key, lambda text: f"\n {row}/" in text))
                    if "● reading" not in explorer.text():
                        break
                    time.sleep(0.02)
                megabytes = max(megabytes, explorer.megabytes())
        first, usual, slowest = statistics.median(appearances), statistics.median(presses), max(presses)
        figures = f"**{duration(first)}**, {megabytes:.0f} MB once all are listed"
        yield Result("Explorer on that library: first kernels", figures, "within 200 ms", first <= 0.2)
        figures = f"**{duration(slowest)}** at worst, median {duration(usual)}"
        yield Result("A key in the picker while the rest arrive", figures, "within 100 ms", slowest <= 0.1)

    def assemble(self, name: str, lengths: list[int]) -> Path:
        source, cubin = self.scratch / f"{name}.ptx", self.scratch / f"{name}.cubin"
        source.write_text(kernels.ptx(lengths))
        run(["ptxas", "-arch=sm_90", source, "-o", cubin])
        return cubin

    def reload_rows(self) -> Iterator[Result]:
        tiny = self.assemble("tiny", [1])
        before, after = self.assemble("before", [500] * 50), self.assemble("after", [520] + [500] * 49)
        watched, reloads, peers = self.scratch / "watched.cubin", [], []
        for _ in range(self.rounds):
            self.empty_cache()
            shutil.copyfile(before, watched)
            with Explorer([self.sasscope, "--watch", watched]) as explorer:
                explorer.wait_until(lambda text: "50 kernels" in text and "…" not in text and "analysed" not in text)
                explorer.press_until("kernel00", lambda text: re.search("▶.*kernel00", text) and "searching" not in text)
                explorer.press_until("\r", lambda text: "FFMA" in text)
                start = time.perf_counter()
                shutil.copyfile(after, watched)
                reloads.append(explorer.wait_until(lambda text: "Rebuilt" in text) - start)
            peers.append(measure(["nvdisasm", "-c", tiny], rounds=1)[0].seconds)
        own, peer = statistics.median(reloads), statistics.median(peers)
        figures = f"**{(own - peer) * 1000:+.0f} ms**: {duration(own)}; nvdisasm on a tiny cubin {duration(peer)}"
        yield Result("Reload after one kernel of 50 changed", figures, "at most +300 ms", own - peer <= 0.3)

    def key_rows(self) -> Iterator[Result]:
        listing = kernels.write_listing(self.scratch / "mixed.sass", kernels.mixed, 100_000)
        with Explorer([self.sasscope, listing]) as explorer:
            explorer.wait_until(lambda text: "LDC R1" in text)
            explorer.settle()
            turns = [[explorer.press(key) for key in KEYS] for _ in range(5 * self.rounds)]
            medians = [statistics.median(times) for times in zip(*turns)]
            slowest, key = max(zip(medians, KEYS))
            figures = f"**{duration(slowest)}** for the slowest, {key!r}; median {duration(statistics.median(medians))}"
            figures += f", {explorer.megabytes():.0f} MB"
            yield Result("A key on a 100,000-instruction kernel, 200x60", figures, "under 4 ms", slowest < 0.004)
            explorer.settle()
            before = explorer.cpu_seconds()
            time.sleep(2)
            idle = explorer.cpu_seconds() - before
            yield Result("Processor time in 2 s of idling", f"**{duration(idle)}**", "none", idle == 0)

    def scaling_rows(self) -> Iterator[Result]:
        for shape in (kernels.branches, kernels.calls, kernels.loops, kernels.spills):
            paths = [kernels.write_listing(self.scratch / f"{size}.sass", shape, size) for size in (20_000, 200_000)]
            for command in ("report", "dump", "explain"):
                small, large = measure(*([self.sasscope, command, path] for path in paths), rounds=self.rounds)
                growth = large.cpu_seconds / small.cpu_seconds
                work = f"`{command}` on ten times the {shape.__name__}"
                yield Result(work, f"**{growth:.1f}x**: {describe(large)}", "at most 15x", growth <= 15)


# Moving, paging, jumping to each kind of row, following a call and coming back, and the filter on and off.
KEYS = ["H", "j", "k", " ", "p", "s", "b", "c", "\r", "\x7f", "G", "g", "f", "f"]

GROUPS: dict[str, Callable[[Bench], Iterator[Result]]] = {
    "cubin": Bench.cubin_rows,
    "library": Bench.library_rows,
    "headers": Bench.header_rows,
    "text": Bench.text_rows,
    "list": Bench.list_rows,
    "picker": Bench.picker_rows,
    "reload": Bench.reload_rows,
    "keys": Bench.key_rows,
    "scaling": Bench.scaling_rows,
}


def build() -> Path:
    output = run(["cargo", "build", "--release", "--message-format=json-render-diagnostics"], cwd=ROOT)
    return next(Path(path) for line in output.splitlines() if (path := json.loads(line).get("executable")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--libraries", type=Path, help="a folder with cuBLAS and cuRAND; by default pip gets them")
    parser.add_argument("--sasscope", type=Path, help="the program to measure; by default a fresh release build")
    parser.add_argument("--rounds", type=int, default=3, help="how often to run each command (default: 3)")
    args = parser.parse_args()
    if unknown := [group for group in args.groups if group not in GROUPS]:
        parser.error(f"there is no group {unknown[0]}; choose from {', '.join(GROUPS)}")
    if missing := [tool for tool in ("nvdisasm", "cuobjdump", "ptxas") if not shutil.which(tool)]:
        parser.error(f"{missing[0]} is not on PATH; run `source .ci/cuda-tools` first")

    are_met = True
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.sasscope or build(), args.libraries, Path(scratch), args.rounds)
        os.environ.update(XDG_CONFIG_HOME=scratch, SASSCOPE_NVDISASM=str(shutil.which("nvdisasm")))
        print("| Work | Measured | Target | |\n|---|---|---|---|")
        for group in args.groups or GROUPS:
            bench.empty_cache()
            for result in GROUPS[group](bench):
                verdict = "met" if result.is_met else "**missed**"
                print(f"| {result.work} | {result.figures} | {result.target} | {verdict} |", flush=True)
                are_met &= result.is_met
    return 0 if are_met else 1


if __name__ == "__main__":
    sys.exit(main())
