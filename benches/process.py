"""Runs a command and measures it."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    # Of the largest process, children included.
    megabytes: float


def run(command: Command, cwd: Path | None = None) -> str:
    """Returns what the command prints."""
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure_once(command: Command, expected_status: int) -> Cost:
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != expected_status:
            errors.seek(0)
            raise SystemExit(f"`{' '.join(map(str, command))}` ended with status {child.returncode}:\n{errors.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def measure(*commands: Command, rounds: int, statuses: Sequence[int] = ()) -> list[Cost]:
    """Median times and the highest memory. The commands take turns, so that a noisy moment hits them alike."""
    runs = list(zip(commands, statuses or [0] * len(commands), strict=True))
    turns = [[measure_once(*each) for each in runs] for _ in range(rounds)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for costs in zip(*turns)
    ]


def resident_megabytes(root: int) -> float:
    """Of a process and all its descendants, now. Pages that they share count once for each."""
    children: dict[int, list[int]] = {}
    pages: dict[int, int] = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError, IndexError):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            pages[pid] = int(fields[21])
            children.setdefault(int(fields[1]), []).append(pid)
    family = [root]
    for pid in family:
        family.extend(children.get(pid, []))
    return sum(pages.get(pid, 0) for pid in family) * os.sysconf("SC_PAGE_SIZE") / 1e6


def peak_megabytes(command: Command) -> float:
    """Sampling takes processor time, so this is a run of its own."""
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            peak = max(peak, resident_megabytes(child.pid))
            time.sleep(0.02)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    return peak
