#!/usr/bin/env python3
"""Sets sasscope's estimates of time against kernels that were timed at every register cap.

    build     compiles each kernel with ptxas left alone and at every cap that `sweep` lists. Needs nvcc on PATH
    measure   times those cubins, and profiles two of each kernel. Needs an H100 or H200, CuPy and ncu
    units     times the instructions of time/units.cu. Needs that GPU and CuPy
    launch    runs the profiled builds once, for a profiler or a checker to watch
    score     compares the estimates with the timings in time/results. Needs no GPU

The kernels in time/held_out were set aside before any was timed: tune on time/tuning only. Each file holds one kernel
of its own name, and states its launch in comments. Inputs are uniformly random, by default in -1..1 or over the whole
integer type. The outputs of all builds must have the same checksum.

    // family: tiles
    // grid: 64, 64
    // block: 256
    // shared: 65536
    // arguments: f32[3*2^20], i32[512] in 0..2^20, out f32[2^20], i32 512, f64 0.01

A build's `ms` is the median of nine launches, and its `spread` is their interquartile range over that. A profile has
the elapsed `cycles` of an SM, how `busy` each unit was in percent, and how often warps `executed` the instructions from
each address on. A unit's `cycles` are a scheduler's, for one warp's instruction.
"""

import argparse
import importlib.util
import sys
from pathlib import Path

# That folder cannot be imported as a package, because Python has a `time` of its own.
sys.path.insert(0, str(Path(__file__).resolve().with_suffix("")))

import building
import corpus
import measuring
import scoring
import units

GPU_STEPS = ("measure", "units", "launch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["build", *GPU_STEPS, "score"])
    parser.add_argument("patterns", nargs="*", help="only kernels whose name contains one of these")
    parser.add_argument("--set", choices=corpus.SETS, help="by default tuning for `score`, and both otherwise")
    parser.add_argument("--sasscope", type=Path, default=Path("target/release/sasscope"))
    parser.add_argument("--built", type=Path, default=Path("target/time"), help="the cubins, kept between runs")
    parser.add_argument("--results", type=Path, default=corpus.ROOT / "results/h100", help="the timings")
    parser.add_argument("--no-profile", action="store_true", help="measure without ncu")
    parser.add_argument("--fast", action="store_true", help="score the built cubins with `report`, and sweep nothing")
    parser.add_argument("--verbose", action="store_true", help="print measured against estimated for each build")
    arguments = parser.parse_intermixed_args()

    default_sets = ["tuning"] if arguments.step == "score" else list(corpus.SETS)
    kernels = corpus.kernels([arguments.set] if arguments.set else default_sets, arguments.patterns)
    if not kernels:
        parser.error("no kernel matches")
    if arguments.step in GPU_STEPS and not importlib.util.find_spec("cupy"):
        sys.exit(f"`{arguments.step}` needs CuPy. Install it with `pip install cupy-cuda13x`.")
    match arguments.step:
        case "build":
            building.build(arguments.sasscope, kernels, arguments.built)
            if not arguments.patterns:
                units.build_units(arguments.sasscope, arguments.built)
        case "measure":
            measuring.measure(kernels, arguments.built, arguments.results, not arguments.no_profile)
        case "units":
            measuring.measure_units(arguments.built, arguments.results)
        case "launch":
            measuring.launch(kernels, arguments.built)
        case "score":
            options = scoring.Options(arguments.sasscope, arguments.built, arguments.fast, arguments.verbose)
            scoring.score(kernels, arguments.results, options)


if __name__ == "__main__":
    main()
