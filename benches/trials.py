#!/usr/bin/env python3
"""Measures `sasscope try` on kernels with one known fault, and on kernels with nothing to gain.

    score     counts the first trials that fix the fault, and compiles every trial again from its patch and arguments
              to check its figures. Keeps the cubins of the original and the first trial. Needs nvcc and git on PATH
    measure   times each pair of cubins, and compares their results bit for bit. Needs an H100 or H200, and CuPy

Each file in trials/ states its launch as `time.py --help` shows, where `{f32[64]; i32 3}` is a struct passed by value.
The faults, and what counts as fixing them, are model-labelled. These comments may be added:

    // fixed: more warps, no spills     all must hold of the first trial. A kernel in trials/clean has none
    // source: samples/divide.cu        a kernel that is kept elsewhere
    // flags: -DSIZE=6, -O3             for nvcc
    // kernel: project<double           which of several
    // compared grid: 1                 results are compared at this launch, where the stated one races or cannot run
    // compared block: 256
"""

import argparse
import importlib.util
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

CORPUS = Path(__file__).resolve().with_suffix("")
sys.path.insert(0, str(CORPUS.with_name("time")))

import measuring
from building import toolkit
from corpus import Json, Kernel, output, read_kernel, sizes, stated, write_rows

REPOSITORY = CORPUS.parents[1]
ARCH = "sm_90"
ORIGINAL, FIRST = "original", "first"
SLOWDOWN = 1.03


def warps(build: Json) -> int:
    return int(build["occupancy"]["warps_per_sm"])


def spill_bytes(build: Json) -> int:
    return sum(build["spills"][f"{place}{way}_bytes"] for place in ("", "shared_") for way in ("store", "load"))


def global_loads(build: Json) -> int:
    return sum("LDG" in row["text"] for row in build["instructions"])


def can_launch(build: Json) -> bool:
    return "cannot_launch" not in build["finding_kinds"]


# Of the original and a trial, each as `dump` gives it.
FIXED: dict[str, Callable[[Json, Json], bool]] = {
    "no spills": lambda _, trial: spill_bytes(trial) == 0,
    "no stack": lambda _, trial: trial["stack_bytes"] == 0,
    "no fp64": lambda _, trial: "fp64" not in trial["finding_kinds"],
    "can launch": lambda _, trial: can_launch(trial),
    "more warps": lambda original, trial: warps(trial) > warps(original),
    "fewer loads": lambda original, trial: global_loads(trial) < global_loads(original),
}


def is_fixed(kernel: Kernel, original: Json, trial: Json) -> bool:
    return all(FIXED[condition](original, trial) for condition in stated(kernel.source, "fixed"))


def is_clean(kernel: Kernel) -> bool:
    return kernel.set == "clean"


def source_of(kernel: Kernel) -> Path:
    """From the repository's root, as patches name it."""
    elsewhere = stated(kernel.source, "source")
    return Path(elsewhere[0]) if elsewhere else kernel.source.relative_to(REPOSITORY)


def run_try(sasscope: Path, kernel: Kernel) -> Json:
    only = [f"--kernel={pattern}" for pattern in stated(kernel.source, "kernel")]
    options = ["--arch", ARCH, *only, *kernel.launch_flags, "--format", "json"]
    text = output(sasscope, "try", source_of(kernel), *options, "--", *stated(kernel.source, "flags"), cwd=REPOSITORY)
    tried: list[Json] = json.loads(text)["kernels"]
    if len(tried) != 1:
        sys.exit(f"{kernel.source} has {len(tried)} kernels. Choose one with a `// kernel:` comment.")
    return tried[0]


def compile_as_a_user(kernel: Kernel, cubin: Path, patch: str | None, arguments: list[str]) -> None:
    source = source_of(kernel)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(REPOSITORY / source.parent, folder / source.parent)
        if patch:
            (folder / "trial.patch").write_text(patch)
            output("git", "apply", "trial.patch", cwd=folder)
        flags = [f"-arch={ARCH}", *stated(kernel.source, "flags"), *arguments]
        output("nvcc", "-cubin", *flags, source, "-o", cubin, cwd=folder)


def dump(sasscope: Path, kernel: Kernel, cubin: Path, symbol: str) -> Json:
    text = output(sasscope, "dump", cubin, *kernel.launch_flags, "--format", "json")
    builds: list[Json] = json.loads(text)["kernels"]
    return next(build for build in builds if build["name"] == symbol)


def figures(build: Json) -> Json:
    spills = {key: value for key, value in build["spills"].items() if key.endswith(("store_bytes", "load_bytes"))}
    return {key: build[key] for key in ("registers", "stack_bytes", "instruction_count")} | spills


def score_kernel(sasscope: Path, kernel: Kernel, built: Path) -> Json:
    tried = run_try(sasscope, kernel)
    symbol, trials = tried["name"], tried["trials"]
    folder = kernel.folder(built)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    compile_as_a_user(kernel, kernel.cubin(built, ORIGINAL), None, [])
    original = dump(sasscope, kernel, kernel.cubin(built, ORIGINAL), symbol)
    if not is_clean(kernel) and is_fixed(kernel, original, original):
        sys.exit(f"{kernel.source} has no fault with this compiler. Correct it, or its `// fixed:` comment.")

    record: Json = {"symbol": symbol, "can_launch": can_launch(original), "trials": []}
    for rank, trial in enumerate(trials):
        cubin = kernel.cubin(built, "later" if rank else FIRST)
        compile_as_a_user(kernel, cubin, trial["patch"], trial["arguments"])
        compiled = dump(sasscope, kernel, cubin, symbol)
        promised, given = figures(trial["result"]), figures(compiled)
        if promised != given:
            print(f"{kernel.source}: `{trial['title']}` promised {promised}, but nvcc gave {given}", file=sys.stderr)
        verdict = {"fixes": is_fixed(kernel, original, compiled), "is_as_promised": promised == given}
        record["trials"].append({key: trial[key] for key in ("title", "time_ratio", "changes_results")} | verdict)
    kernel.cubin(built, "later").unlink(missing_ok=True)
    (folder / "builds.json").write_text(json.dumps(record))
    return record


def is_right(kernel: Kernel, trials: list[Json]) -> bool:
    if is_clean(kernel):
        return not trials
    return bool(trials and trials[0]["fixes"])


def score(sasscope: Path, kernels: list[Kernel], built: Path) -> bool:
    trials = {}
    for kernel in kernels:
        found = trials[kernel] = score_kernel(sasscope, kernel, built)["trials"]
        verdict = "right" if is_right(kernel, found) else "MISS"
        print(f"{kernel.name:<20}{kernel.family:<17}{verdict:<7}{found[0]['title'] if found else '-'}", flush=True)
    faulty = [is_right(kernel, trials[kernel]) for kernel in kernels if not is_clean(kernel)]
    clean = [is_right(kernel, trials[kernel]) for kernel in kernels if is_clean(kernel)]
    promises = [trial["is_as_promised"] for found in trials.values() for trial in found]
    print(f"\nWith CUDA {toolkit()}, the first trial fixes {sum(faulty)} of {len(faulty)} faults.")
    print(f"{sum(clean)} of {len(clean)} clean kernels get no trial.")
    print(f"All {len(promises)} trials apply and compile, and {sum(promises)} give the figures promised.")
    return all(promises)


def measure_kernel(kernel: Kernel, built: Path) -> Json:
    import device

    record = kernel.manifest(built)
    symbol = record["symbol"]
    grid = sizes(kernel.source, "compared grid") or kernel.grid
    block = sizes(kernel.source, "compared block") or kernel.block
    compared = replace(kernel, grid=grid, block=block)
    expected = device.buffers_after(compared, built, ORIGINAL, symbol)
    if not device.are_identical(expected, device.buffers_after(compared, built, ORIGINAL, symbol)):
        raise ValueError("two launches of the original differ. State a `// compared grid:` at which it has no race")
    result = device.buffers_after(compared, built, FIRST, symbol)
    builds = [ORIGINAL, FIRST] if record["can_launch"] else [FIRST]
    return {
        **{key: record["trials"][0][key] for key in ("title", "time_ratio", "changes_results")},
        "is_identical": device.are_identical(expected, result),
        "difference": float(f"{device.largest_difference(expected, result):.2g}"),
        **device.Launcher(kernel, built, builds, symbol).timings(),
    }


def measured_ratio(row: Json) -> float | None:
    """None where the original cannot launch."""
    return float(row[FIRST]["ms"] / row[ORIGINAL]["ms"]) if ORIGINAL in row else None


def changed_unannounced(row: Json) -> bool:
    return not row["is_identical"] and not row["changes_results"]


def print_row(name: str, row: Json) -> None:
    estimated, measured = (
        "-" if ratio is None else f"{ratio:.3f}" for ratio in (row["time_ratio"], measured_ratio(row))
    )
    results = "identical" if row["is_identical"] else f"{row['difference']:g}"
    warning = " CHANGED UNANNOUNCED" if changed_unannounced(row) else ""
    print(f"{name:<20}{row[FIRST]['ms']:>8.3f}{estimated:>10}{measured:>10}  {results:<11}{row['title']}{warning}")


def measure(kernels: list[Kernel], built: Path, results: Path) -> bool:
    import device

    tried = [kernel for kernel in kernels if kernel.manifest(built)["trials"]]
    rows = {}
    print(f"{'kernel':<20}{'trial ms':>8}{'estimated':>10}{'measured':>10}  {'results':<11}first trial")
    for kernel, row in measuring.time_all(measure_kernel, tried, built):
        rows[kernel.name] = row
        print_row(kernel.name, row)
    heading = device.describe()
    results.parent.mkdir(parents=True, exist_ok=True)
    write_rows(results, heading, "kernels", rows)

    print(f"\nMeasured {len(rows)} of {len(tried)} first trials on {heading['gpu']}.")
    ratios = [ratio for ratio in map(measured_ratio, rows.values()) if ratio is not None]
    slower = sum(ratio > SLOWDOWN for ratio in ratios)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"Trial over original, of {len(ratios)}: geometric mean {mean:.3f}, worst {max(ratios):.3f}.")
    changed = sum(map(changed_unannounced, rows.values()))
    print(f"{slower} are over {SLOWDOWN - 1:.0%} slower, and {changed} change results without saying so.")
    return len(rows) == len(tried) and not slower and not changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["score", "measure"])
    parser.add_argument("patterns", nargs="*", help="only kernels whose name contains one of these")
    parser.add_argument("--sasscope", type=Path, default=Path("target/release/sasscope"))
    parser.add_argument("--built", type=Path, default=Path("target/trials"), help="the cubins, kept for `measure`")
    parser.add_argument("--results", type=Path, default=Path("target/trials/timings.json"), help="`measure` writes it")
    arguments = parser.parse_intermixed_args()

    sources = sorted([*CORPUS.glob("*/*.cu"), *CORPUS.glob("*/*.launch")])
    kernels = [read_kernel(path) for path in sources if any(part in path.stem for part in arguments.patterns or [""])]
    if not kernels:
        parser.error("no kernel matches")
    for kernel in kernels:
        if unknown := set(stated(kernel.source, "fixed")) - FIXED.keys():
            sys.exit(f"{kernel.source}: `{unknown.pop()}` is no condition. Use one of: {', '.join(FIXED)}.")
    if arguments.step == "score":
        passed = score(arguments.sasscope.resolve(), kernels, arguments.built.resolve())
    elif importlib.util.find_spec("cupy"):
        passed = measure(kernels, arguments.built, arguments.results)
    else:
        sys.exit("`measure` needs CuPy. Install it with `pip install cupy-cuda13x`.")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
