"""Times every build on the GPU, and has Nsight Compute count what two builds of each kernel did."""

import csv
import io
import multiprocessing
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from corpus import ALONE, ROOT, SETS, Json, Kernel, output, read_json, write_rows

KERNEL_SECONDS = 60
INSTRUCTION_BYTES = 16
ELAPSED = "sm__cycles_elapsed.avg"
EXECUTED = "inst_executed"
OF_PEAK = "pct_of_peak_sustained_elapsed"
BUSY = {
    "issue": f"sm__issue_active.avg.{OF_PEAK}",
    "fma": f"sm__pipe_fma_cycles_active.avg.{OF_PEAK}",
    "fmaheavy": f"sm__pipe_fmaheavy_cycles_active.avg.{OF_PEAK}",
    "alu": f"sm__pipe_alu_cycles_active.avg.{OF_PEAK}",
    "fp64": f"sm__pipe_fp64_cycles_active.avg.{OF_PEAK}",
    "xu": f"sm__inst_executed_pipe_xu.avg.{OF_PEAK}",
    "tensor": f"sm__pipe_tensor_cycles_active.avg.{OF_PEAK}",
    "lsu": f"sm__inst_executed_pipe_lsu.avg.{OF_PEAK}",
    "shared": f"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.{OF_PEAK}",
    "wavefronts": f"l1tex__data_pipe_lsu_wavefronts.avg.{OF_PEAK}",
    "l1tex": f"l1tex__throughput.avg.{OF_PEAK}",
    "l2": f"lts__throughput.avg.{OF_PEAK}",
    "dram": f"dram__throughput.avg.{OF_PEAK}",
    "warps": f"sm__warps_active.avg.{OF_PEAK}",
}

Timer = Callable[[Kernel, Path], Json]


def profiled_builds(kernel: Kernel, built: Path) -> list[str]:
    caps = [build for build in kernel.manifest(built)["builds"] if build != ALONE]
    return [ALONE, max(caps, key=int)]


def launch(kernels: list[Kernel], built: Path) -> None:
    import device

    for kernel in kernels:
        device.launch_once(kernel, built, profiled_builds(kernel, built))


def time_or_explain(timer: Timer, kernel: Kernel, built: Path) -> Json | str:
    try:
        return timer(kernel, built)
    except (RuntimeError, ValueError) as error:
        return str(error)


def time_all(timer: Timer, kernels: list[Kernel], built: Path) -> Iterator[tuple[Kernel, Json]]:
    """A fault spoils its process's CUDA context, so the kernels after it get a new process."""
    waiting = list(kernels)
    while waiting:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            while waiting:
                kernel = waiting.pop(0)
                try:
                    result = pool.apply_async(time_or_explain, (timer, kernel, built)).get(KERNEL_SECONDS)
                except multiprocessing.TimeoutError:
                    result = f"it took over {KERNEL_SECONDS} s"
                if isinstance(result, str):
                    print(f"{kernel.source} was not timed: {result}", file=sys.stderr, flush=True)
                    break
                yield kernel, result


def executed_runs(page: str) -> list[list[list[int]]]:
    """For each launch on a source page, `[address, executions by warps]` wherever that count changes."""
    launches: list[list[int]] = []
    column = 0
    for row in csv.reader(io.StringIO(page)):
        if row[:1] == ["Address"]:
            column = row.index(EXECUTED)
            launches.append([])
        elif row and row[0].startswith("0x"):
            launches[-1].append(int(row[column].replace(",", "")))
    runs = (groupby(enumerate(counts), key=lambda pair: pair[1]) for counts in launches)
    return [[[next(run)[0] * INSTRUCTION_BYTES, count] for count, run in launch] for launch in runs]


def counters(page: str) -> list[Json]:
    def value(row: dict[str, str], metric: str) -> float:
        return float(row[metric].replace(",", ""))

    # The first row holds the units.
    rows = list(csv.DictReader(io.StringIO(page)))[1:]
    return [
        {"cycles": round(value(row, ELAPSED)), "busy": {pipe: round(value(row, BUSY[pipe]), 1) for pipe in BUSY}}
        for row in rows
    ]


def profile(kernels: list[Kernel], built: Path) -> dict[Kernel, Json]:
    names = [kernel.name for kernel in kernels]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "all.ncu-rep"
        metrics = ",".join([ELAPSED, EXECUTED, *BUSY.values()])
        flags = ["--clock-control", "none", "--metrics", metrics, "--kernel-name", f"regex:^({'|'.join(names)})$"]
        program = [sys.executable, str(ROOT.with_suffix(".py")), "launch", "--built", str(built), *names]
        output("ncu", *flags, "--export", report, *program)
        raw = output("ncu", "--import", report, "--csv", "--page", "raw", "--print-units", "base")
        source = output("ncu", "--import", report, "--csv", "--page", "source", "--print-source", "sass")
    launches = [(kernel, build) for kernel in kernels for build in profiled_builds(kernel, built)]
    profiles: dict[Kernel, Json] = {kernel: {} for kernel in kernels}
    for (kernel, build), counted, runs in zip(launches, counters(raw), executed_runs(source), strict=True):
        profiles[kernel][build] = counted | {"executed": runs}
    return profiles


def store(results: Path, heading: Json, timings: dict[Kernel, Json]) -> None:
    """Keeps the other kernels of a file that was made on the same kind of machine."""
    for name in SETS:
        path = results / f"{name}.json"
        rows = {kernel.name: row for kernel, row in timings.items() if kernel.set == name}
        if not rows:
            continue
        old = read_json(path) if path.is_file() else {}
        kept = old["kernels"] if heading.items() <= old.items() else {}
        write_rows(path, heading, "kernels", dict(sorted((kept | rows).items())))


def measure(kernels: list[Kernel], built: Path, results: Path, with_profile: bool) -> None:
    import device

    results.mkdir(parents=True, exist_ok=True)
    heading = device.describe() | {"toolkit": kernels[0].manifest(built)["toolkit"]}
    timings = dict(time_all(device.time_kernel, kernels, built))
    # The timings survive a profiler that fails.
    store(results, heading, timings)
    if with_profile and timings:
        for kernel, profiles in profile(list(timings), built).items():
            timings[kernel]["profiles"] = profiles
        store(results, heading, timings)
    print(f"Timed {len(timings)} of {len(kernels)} kernels on {heading['gpu']}.")
    if len(timings) < len(kernels):
        sys.exit(1)


def measure_units(built: Path, results: Path) -> None:
    import device

    results.mkdir(parents=True, exist_ok=True)
    heading = device.describe() | {"toolkit": read_json(built / "units.json")["toolkit"]}
    units = device.time_units(built)
    write_rows(results / "units.json", heading, "units", units)
    for name, unit in units.items():
        print(f"{name:<32}{unit['cycles']:>8.2f}")
