"""Compares sasscope's estimates with the stored timings and profiles."""

import statistics
import sys
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from building import build_kernel, by_build, shape, sweep
from corpus import ALONE, Json, Kernel, read_json

SCHEDULERS = 4
CLEAR_DIFFERENCE = 1.1
LOOP_TOLERANCE = 1.05
COMPUTE_BOUND_PERCENT = 60
# The bound that stands for each of Nsight Compute's pipes.
BOUNDS = {
    "issue": "issue",
    "fma": "fma",
    "fmaheavy": "fma",
    "alu": "alu",
    "fp64": "fp64",
    "xu": "special",
    "tensor": "tensor",
    "shared": "shared",
}


@dataclass(frozen=True)
class Options:
    sasscope: Path
    built: Path
    is_fast: bool
    is_verbose: bool


@dataclass
class Score:
    pick: str | None
    fastest: str
    # Times over the fastest cap's.
    pick_ratio: float | None
    alone_ratio: float
    pairs_in_order: list[bool]
    # Each loop's least cycles over its measured ones.
    loop_ratios: list[float] = field(default_factory=list)
    bounds_agree: list[bool] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def warn(kernel: Kernel, text: str) -> None:
    print(f"warning: {kernel.name}: {text}", file=sys.stderr)


def ask(kernel: Kernel, options: Options, command: str, builds: list[str]) -> Json:
    cubins = [kernel.cubin(options.built, build) for build in builds]
    return by_build(options.sasscope, command, cubins, *kernel.launch_flags)


def estimated_cycles(report: Json) -> float | None:
    return float(report["estimate"]["cycles"]) if report.get("estimate") else None


def estimate(kernel: Kernel, options: Options, caps: list[str]) -> tuple[Json, str | None]:
    """The report on each cap, and the pick."""
    if options.is_fast:
        reports = ask(kernel, options, "report", caps)
        cycles = {cap: known for cap, report in reports.items() if (known := estimated_cycles(report)) is not None}
        return reports, min(cycles, key=lambda cap: (cycles[cap], -int(cap)), default=None)
    swept = sweep(options.sasscope, kernel, kernel.source)
    pick = None if swept["time_first"] is None else str(swept["time_first"])
    return {str(step["cap"]): step for step in swept["steps"]}, pick


def pairs_in_order(times: dict[str, float], reports: Json) -> list[bool]:
    """A tie is out of order, and so is a pair that lacks an estimate."""
    verdicts = []
    for faster, slower in combinations(sorted(times, key=times.__getitem__), 2):
        if times[slower] > CLEAR_DIFFERENCE * times[faster]:
            low, high = (estimated_cycles(reports.get(cap, {})) for cap in (faster, slower))
            verdicts.append(low is not None and high is not None and low < high)
    return verdicts


def executions(profile: Json, address: int) -> int:
    runs = profile["executed"]
    return int(runs[bisect_right(runs, address, key=lambda run: int(run[0])) - 1][1])


def check_loops(score: Score, build: str, explained: Json, profile: Json, multiprocessors: int, show: bool) -> None:
    for loop in explained["loops"]:
        iterations = executions(profile, loop["address"])
        if loop.get("cycles") is None or iterations == 0:
            continue
        measured = profile["cycles"] * SCHEDULERS * multiprocessors / iterations
        score.loop_ratios.append(loop["cycles"] / measured)
        is_over = score.loop_ratios[-1] > LOOP_TOLERANCE
        if is_over or show:
            place = f"{loop['kind']} loop {loop['header']:#x}-{loop['address']:#x}, depth {loop['depth']}"
            figures = f"least {loop['cycles']:.0f} ({loop['bound']}), measured {measured:.0f}"
            score.notes.append(f"{build}: {place}: {figures}{', OVER' if is_over else ''}")


def check_bound(score: Score, build: str, explained: Json, profile: Json, show: bool) -> None:
    busy = profile["busy"]
    busiest = max(BOUNDS, key=busy.__getitem__)
    bound = (explained.get("estimate") or {}).get("bound")
    verdict = "not compute-bound"
    is_wrong = False
    # Shared memory's own wavefronts are among the L1 cache's.
    memory = max(busy["dram"], busy["l2"], 0 if busiest == "shared" else busy["wavefronts"])
    if busy[busiest] >= COMPUTE_BOUND_PERCENT and busy[busiest] > memory:
        is_wrong = bound != BOUNDS[busiest]
        score.bounds_agree.append(not is_wrong)
        verdict = "WRONG" if is_wrong else "agrees"
    if is_wrong or show:
        loads = ", ".join(f"{pipe} {busy[pipe]:.0f}" for pipe in sorted(busy, key=busy.__getitem__, reverse=True)[:7])
        score.notes.append(f"{build}: bound {bound}, {verdict}: {loads}")


def describe_builds(timed: Json, reports: Json, fastest: str) -> list[str]:
    lines = [f"{'cap':>6}{'regs':>6}{'warps':>6}{'frame':>6}{'ms':>9}{'spread':>8}{'measured':>10}{'estimated':>10}"]
    reference = estimated_cycles(reports.get(fastest, {}))
    for build, facts in timed.items():
        report = reports.get(build, {})
        warps = (report.get("occupancy") or {}).get("warps_per_sm", "")
        line = f"{build:>6}{facts['registers']:>6}{warps:>6}{facts['frame_bytes']:>6}{facts['ms']:>9.3f}"
        line += f"{facts['spread']:>8.1%}{facts['ms'] / timed[fastest]['ms']:>10.2f}"
        if reference and (cycles := estimated_cycles(report)):
            line += f"{cycles / reference:>10.2f}  {cycles:.0f} cycles, {report['estimate']['bound']}"
        lines.append(line)
    return lines


def score_kernel(kernel: Kernel, timing: Json, multiprocessors: int, options: Options) -> Score:
    timed = timing["builds"]
    built = build_kernel(options.sasscope, kernel, options.built)["builds"]
    unchanged = [build for build in timed if built.get(build, {}).get("code") == timed[build]["code"]]
    reports, pick = estimate(kernel, options, [build for build in built if build != ALONE])
    reshaped = [cap for cap, report in reports.items() if cap not in timed or shape(report) != shape(timed[cap])]
    if changed := sorted({*timed} - {*unchanged} | {*reshaped}):
        warn(kernel, f"the code of {', '.join(changed)} is not what was timed. Use the same toolkit, or measure again.")

    times = {cap: facts["ms"] for cap, facts in timed.items() if cap != ALONE}
    fastest = min(times, key=times.__getitem__)
    pick_ratio = times[pick] / times[fastest] if pick in times else None
    score = Score(pick, fastest, pick_ratio, timed[ALONE]["ms"] / times[fastest], pairs_in_order(times, reports))

    # A profile's addresses mean nothing in other code.
    profiles = {build: profile for build, profile in timing.get("profiles", {}).items() if build in unchanged}
    explained = ask(kernel, options, "explain", list(profiles)) if profiles else {}
    if options.is_verbose:
        score.notes += describe_builds(timed, explained | reports, fastest)
    for build, kernel_json in explained.items():
        check_bound(score, build, kernel_json, profiles[build], options.is_verbose)
        check_loops(score, build, kernel_json, profiles[build], multiprocessors, options.is_verbose)
    return score


def share(verdicts: list[bool]) -> str:
    return f"{sum(verdicts)} of {len(verdicts)}" + (f" ({statistics.mean(verdicts):.1%})" if verdicts else "")


def mean_and_worst(ratios: list[float]) -> str:
    return f"geometric mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.2f}" if ratios else "none"


def print_totals(scores: list[Score]) -> None:
    picks = [score.pick_ratio for score in scores if score.pick_ratio is not None]
    loops = [ratio for score in scores for ratio in score.loop_ratios]
    loops_within = share([ratio <= LOOP_TOLERANCE for ratio in loops])
    totals = {
        f"The pick over the fastest cap, {len(picks)} of {len(scores)} kernels": mean_and_worst(picks),
        "ptxas left alone over the fastest cap": mean_and_worst([score.alone_ratio for score in scores]),
        "Pairs over 10% apart in the right order": share([right for s in scores for right in s.pairs_in_order]),
        "Loops at most 5% over their measured cycles": loops_within + (f", highest {max(loops):.2f}" if loops else ""),
        "Compute-bound builds whose bound agrees": share([right for s in scores for right in s.bounds_agree]),
    }
    print()
    for title, text in totals.items():
        print(f"{title:<52}{text}")


def score(kernels: list[Kernel], results: Path, options: Options) -> None:
    path = results / f"{kernels[0].set}.json"
    if not path.is_file():
        sys.exit(f"{path} is missing. Run the `measure` step, or name its folder with --results.")
    stored = read_json(path)
    print(f"{stored['gpu']}, CUDA {stored['toolkit']}")
    print(f"{'':<22}{'':<16}{'fastest':>8}{'pick':>6}{'time':>7}{'alone':>7}  pairs in order")
    scores = []
    for kernel in kernels:
        if kernel.name not in stored["kernels"]:
            warn(kernel, "it has not been timed. Run the `measure` step.")
            continue
        result = score_kernel(kernel, stored["kernels"][kernel.name], stored["multiprocessors"], options)
        scores.append(result)
        ratio = "-" if result.pick_ratio is None else f"{result.pick_ratio:.2f}"
        figures = f"{result.fastest:>8}{result.pick or '-':>6}{ratio:>7}{result.alone_ratio:>7.2f}"
        print(f"{kernel.name:<22}{kernel.family:<16}{figures}  {share(result.pairs_in_order)}")
        print("".join(f"    {note}\n" for note in result.notes), end="", flush=True)
    print_totals(scores)
