"""The kernels, the launches that their comments state, and the files that hold results."""

import json
import math
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
SETS = ("tuning", "held_out")
ARCH = "sm_90a"
# The build with no cap. Every other one is named after its cap.
ALONE = "alone"
TYPES = {
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "i8": "int8",
    "u8": "uint8",
    "i32": "int32",
    "u32": "uint32",
}
BUFFER = re.compile(r"(?P<out>out )?(?P<type>\w+)\[(?P<count>[^]]+)\](?: in (?P<low>\S+?)\.\.(?P<high>\S+))?")
SCALAR = re.compile(r"(?P<type>\w+) (?P<value>\S+)")

Json = dict[str, Any]


@dataclass(frozen=True)
class Buffer:
    dtype: str
    count: int
    is_output: bool
    bounds: tuple[float, float] | None


@dataclass(frozen=True)
class Scalar:
    dtype: str
    value: float


@dataclass(frozen=True)
class Struct:
    """Passed by value. A buffer in it is an array, not a pointer."""

    fields: tuple["Argument", ...]


Argument = Buffer | Scalar | Struct


@dataclass(frozen=True)
class Kernel:
    source: Path
    family: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared: int
    arguments: tuple[Argument, ...]

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def set(self) -> str:
        return self.source.parent.name

    @property
    def launch_flags(self) -> list[str]:
        return ["--block-size", str(math.prod(self.block)), "--dynamic-shared", str(self.shared)]

    def folder(self, built: Path) -> Path:
        return built / self.set / self.name

    def cubin(self, built: Path, build: str) -> Path:
        return self.folder(built) / f"{build}.cubin"

    def manifest(self, built: Path) -> Json:
        """What `build` recorded about the cubins."""
        path = self.folder(built) / "builds.json"
        if not path.is_file():
            sys.exit(f"{path} is missing. Run the `build` step, or name its folder with --built.")
        return read_json(path)


def number(text: str) -> float:
    """A product of powers, such as `3*2^20`."""
    factors = (factor.partition("^") for factor in text.split("*"))
    return math.prod(math.pow(float(base), int(exponent or 1)) for base, _, exponent in factors)


def argument(text: str) -> Argument:
    if text.startswith("{") and text.endswith("}"):
        return Struct(tuple(map(argument, text[1:-1].split("; "))))
    if found := BUFFER.fullmatch(text):
        bounds = (number(found["low"]), number(found["high"])) if found["low"] else None
        return Buffer(TYPES[found["type"]], int(number(found["count"])), bool(found["out"]), bounds)
    if found := SCALAR.fullmatch(text):
        return Scalar(TYPES[found["type"]], number(found["value"]))
    raise ValueError(text)


def stated(source: Path, key: str) -> list[str]:
    lines = re.findall(rf"^// {key}: (.*)$", source.read_text(), re.MULTILINE)
    return [item for line in lines for item in line.split(", ")]


def sizes(source: Path, key: str) -> tuple[int, ...]:
    return tuple(int(number(item)) for item in stated(source, key))


def read_kernel(source: Path) -> Kernel:
    if missing := [key for key in ("family", "grid", "block", "arguments") if not stated(source, key)]:
        sys.exit(f"{source} does not state its {missing[0]}. Add a `// {missing[0]}:` comment, as --help shows.")
    try:
        arguments = tuple(map(argument, stated(source, "arguments")))
        grid, block, shared = (sizes(source, key) for key in ("grid", "block", "shared"))
        return Kernel(source, stated(source, "family")[0], grid, block, sum(shared), arguments)
    except (KeyError, ValueError) as error:
        sys.exit(f"{source}: cannot read its launch ({error}). Write it as --help shows.")


def kernels(sets: list[str], patterns: list[str]) -> list[Kernel]:
    sources = [source for name in sets for source in sorted((ROOT / name).glob("*.cu"))]
    return [read_kernel(source) for source in sources if any(part in source.stem for part in patterns or [""])]


def output(*command: str | Path, cwd: Path | None = None) -> str:
    try:
        result = subprocess.run(command, cwd=cwd, check=False, capture_output=True, text=True)
    except FileNotFoundError:
        sys.exit(f"{command[0]} was not found. Install it, or correct its path.")
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def read_json(path: Path) -> Json:
    content: Json = json.loads(path.read_text())
    return content


def write_rows(path: Path, heading: Json, key: str, rows: Json) -> None:
    """Writes `heading` with `rows` under `key`, one row to a line."""
    lines = [f"{json.dumps(name)}:{json.dumps(row, separators=(',', ':'))}" for name, row in rows.items()]
    opening = json.dumps({**heading, key: {}}).removesuffix("}}")
    path.write_text(opening + "\n" + ",\n".join(lines) + "\n}}\n")
