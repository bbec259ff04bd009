"""Everything that touches the GPU. Needs CuPy."""

import statistics
from pathlib import Path
from typing import Any

import cupy  # type: ignore[import-not-found]
import numpy  # type: ignore[import-not-found, unused-ignore]
from corpus import Argument, Buffer, Json, Kernel, Scalar, Struct, read_json

ROUNDS = 9
# Builds faster than this many milliseconds run twice in a row, and only the second launch is timed.
QUICK = 10
CHECKSUM_TOLERANCE = 1e-5
THREADS = {"rate": 512, "warpgroups": 256, "latency": 32}
ITERATIONS = 64
SCHEDULERS = 4
WORDS_PER_LINE = 16
# How many 128-byte lines a chase goes round. One launch visits 16,384.
RING_LINES = {"ldg_l1_latency": 2**6, "ldg_l2_latency": 2**14, "ldg_dram_latency": 2**21}

# Without a pool, a profiler has only live buffers to save, and a checker sees where each ends.
cupy.cuda.set_allocator(None)


def describe() -> Json:
    properties = cupy.cuda.runtime.getDeviceProperties(0)
    driver = cupy.cuda.runtime.driverGetVersion()
    return {
        "gpu": properties["name"].decode(),
        "multiprocessors": properties["multiProcessorCount"],
        "driver": f"{driver // 1000}.{driver % 1000 // 10}",
    }


def make_struct(struct: Struct, random: Any) -> Any:
    """CuPy passes a NumPy array of one record by value."""
    fields = [cupy.asnumpy(make(field, random)) for field in struct.fields]
    layout = numpy.dtype([("", field.dtype, field.shape) for field in fields], align=True)
    return numpy.array([tuple(fields)], layout)


def make(argument: Argument, random: Any) -> Any:
    if isinstance(argument, Struct):
        return make_struct(argument, random)
    dtype = cupy.dtype(argument.dtype)
    if isinstance(argument, Scalar):
        return dtype.type(argument.value)
    if argument.is_output:
        return cupy.zeros(argument.count, dtype)
    whole_range = (-1, 1) if dtype.kind == "f" else (cupy.iinfo(dtype).min, cupy.iinfo(dtype).max + 1)
    low, high = argument.bounds or whole_range
    values = random.random_sample(argument.count) * float(high - low) + float(low)
    return (values if dtype.kind == "f" else cupy.floor(values)).astype(dtype)


class Launcher:
    """One kernel's random inputs, which all its builds share."""

    def __init__(self, kernel: Kernel, built: Path, builds: list[str], symbol: str | None = None) -> None:
        random = cupy.random.RandomState(1)
        self.kernel = kernel
        self.arguments = tuple(make(argument, random) for argument in kernel.arguments)
        pairs = zip(self.arguments, kernel.arguments, strict=True)
        self.outputs = [array for array, stated in pairs if isinstance(stated, Buffer) and stated.is_output]
        modules = {build: cupy.RawModule(path=str(kernel.cubin(built, build))) for build in builds}
        self.functions = {build: module.get_function(symbol or kernel.name) for build, module in modules.items()}
        for function in self.functions.values():
            function.max_dynamic_shared_size_bytes = kernel.shared

    def launch(self, build: str) -> None:
        self.functions[build](self.kernel.grid, self.kernel.block, self.arguments, shared_mem=self.kernel.shared)

    def milliseconds(self, build: str, is_quick: bool) -> float:
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        if is_quick:
            # While this one runs the next is queued, so the host's delay is not timed.
            self.launch(build)
        start.record()
        self.launch(build)
        end.record()
        end.synchronize()
        return float(cupy.cuda.get_elapsed_time(start, end))

    def timings(self) -> Json:
        is_quick = {build: self.milliseconds(build, False) < QUICK for build in self.functions}
        # The builds take turns, so that a drifting clock treats them alike.
        rounds = [{build: self.milliseconds(build, quick) for build, quick in is_quick.items()} for _ in range(ROUNDS)]
        timings = {}
        for build in self.functions:
            low, median, high = statistics.quantiles([times[build] for times in rounds], n=4)
            timings[build] = {"ms": round(median, 4), "spread": round((high - low) / median, 3)}
        return timings

    def checksum(self, build: str) -> float:
        for array in self.outputs:
            array.fill(0)
        self.launch(build)
        return sum(float(cupy.abs(array.astype("float64")).sum()) for array in self.outputs)


def time_kernel(kernel: Kernel, built: Path) -> Json:
    builds = kernel.manifest(built)["builds"]
    launcher = Launcher(kernel, built, list(builds))
    checksums = {build: launcher.checksum(build) for build in builds}
    checksum = statistics.median(checksums.values())
    # The comparison also fails for NaN, for infinity, and if nothing was written.
    if not all(abs(other - checksum) < CHECKSUM_TOLERANCE * checksum for other in checksums.values()):
        raise ValueError(f"its builds do not agree on one finite result: {checksums}")
    for build, timing in launcher.timings().items():
        builds[build] |= timing
    return {"checksum": float(f"{checksum:.7g}"), "builds": builds}


def buffers_after(kernel: Kernel, built: Path, build: str, symbol: str) -> list[Any]:
    """Every buffer after one launch on fresh inputs, since a kernel may work in place."""
    launcher = Launcher(kernel, built, [build], symbol)
    launcher.launch(build)
    if not all(array.any() for array in launcher.outputs):
        raise ValueError(f"its {build} build left an output empty")
    buffers = [array for array in launcher.arguments if isinstance(array, cupy.ndarray)]
    if not all(cupy.isfinite(array).all() for array in buffers):
        raise ValueError(f"its {build} build gave results that are not finite")
    return buffers


def are_identical(ours: list[Any], theirs: list[Any]) -> bool:
    return all(
        cupy.array_equal(one.view("uint8"), other.view("uint8")) for one, other in zip(ours, theirs, strict=True)
    )


def largest_difference(ours: list[Any], theirs: list[Any]) -> float:
    """As a share of the largest value in its buffer."""
    pairs = ((one.astype("float64"), other.astype("float64")) for one, other in zip(ours, theirs, strict=True))
    return max(float(cupy.abs(one - other).max() / cupy.abs(one).max()) for one, other in pairs)


def launch_once(kernel: Kernel, built: Path, builds: list[str]) -> None:
    launcher = Launcher(kernel, built, builds)
    for build in builds:
        launcher.launch(build)
    cupy.cuda.Device().synchronize()


def make_ring(lines: int) -> Any:
    ring = cupy.zeros(lines * WORDS_PER_LINE, "uint64")
    following = (cupy.arange(lines, dtype="uint64") * 1664525 + 1013904223) % lines
    ring[::WORDS_PER_LINE] = following * (WORDS_PER_LINE * 8) + ring.data.ptr
    return ring


def time_unit(module: Any, name: str, unit: Json) -> float:
    """Cycles of a scheduler for each instruction, which along one chain is its latency."""
    threads = THREADS[unit["kind"]]
    blocks = 1 if unit["kind"] == "latency" else describe()["multiprocessors"]
    data = cupy.random.RandomState(1).random_sample(2**20).astype("float32")
    cycles = cupy.zeros(blocks, "int64")
    arguments = (data, make_ring(RING_LINES.get(name, 1)), cycles, cupy.int32(ITERATIONS))
    function = module.get_function(name)
    function((blocks,), (threads,), arguments)
    if name == "ldg_dram_latency":
        # Pushes the ring out of L2.
        cupy.ones(2**27, "float64").sum()
    cycles.fill(0)
    function((blocks,), (threads,), arguments)
    warps = max(1, threads // 32 // SCHEDULERS)
    return float(statistics.median(cycles.tolist()) / (ITERATIONS * unit["count"] * warps))


def time_units(built: Path) -> Json:
    module = cupy.RawModule(path=str(built / "units.cubin"))
    units = read_json(built / "units.json")["units"]
    return {name: {"cycles": round(time_unit(module, name, unit), 2), **unit} for name, unit in units.items()}
