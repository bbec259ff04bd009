#!/usr/bin/env python3
"""Prints PTX that exercises rare opcodes: `generate.py sm_90a > opcodes.ptx`.

The instructions come from the .txt files beside this script:

  [name 80]        starts a kernel for sm_80 and later; also `70-89`, or a list such as `100a 103a`
  <a,b>            one instruction for each alternative
  $r  =r  +r       a value that is read, written, or both; `$r4` is a vector of four
  p b h r l q      a predicate, or 8, 16, 32, 64 or 128 bits

Each kernel comes twice, with per-thread and with uniform inputs, as ptxas picks other opcodes for those.
"""

import argparse
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

TYPES = {"p": "pred", "b": "b8", "h": "b16", "r": "b32", "l": "b64", "q": "b128"}
VALUE = re.compile(r"([$=+])([pbhrlq])(\d*)\b")
PARAMETER_BYTES = 2048


def selects(spec: str, target: str) -> bool:
    if spec.endswith("a"):
        return spec == target
    first, _, last = spec.partition("-")
    return int(first) <= int(target.rstrip("a")) <= int(last or 999)


def alternatives(line: str) -> Iterator[str]:
    parts = re.split(r"<(.*?)>", line)
    choices = [part.split(",") if at % 2 else [part] for at, part in enumerate(parts)]
    return map("".join, itertools.product(*choices))


def kernels(target: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    lines: list[str] = []
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for line in path.read_text().splitlines():
            if line.startswith("["):
                name, *specs = line.strip("[]").split()
                lines = found.setdefault(name, []) if any(selects(spec, target) for spec in specs) else []
            elif line and not line.startswith("#"):
                lines.extend(alternatives(line))
    return found


def block(instruction: str, uniform: bool, slots: Iterator[int]) -> str:
    """One instruction between loads and stores that keep it from being folded or dropped."""
    before: list[str] = []
    after: list[str] = []

    def load(name: str, kind: str) -> str:
        if kind == "p":
            return f"{load('word', 'r')} setp.gt.s32 {name}, word, 7;"
        if kind == "q":
            return f"{load('low', 'l')} {load('high', 'l')} mov.b128 {name}, {{low, high}};"
        source = "param.{} {}, [values+{}]" if uniform else "volatile.shared.{} {}, [mine+{}]"
        return f"ld.{source.format(TYPES[kind], name, next(slots) * 8 % PARAMETER_BYTES)};"

    def store(name: str, kind: str) -> str:
        if kind == "p":
            return f"selp.b32 word, 3, 5, {name}; {store('word', 'r')}"
        if kind == "q":
            return f"mov.b128 {{low, high}}, {name}; {store('low', 'l')} {store('high', 'l')}"
        if uniform and kind in "rl":  # an address is what ptxas likes to compute in uniform registers
            fold = f"mov.b64 {{word, top}}, {name}; xor.b32 word, word, top;"
            low = f"mov.b32 word, {name};" if kind == "r" else fold
            return f"{low} st.volatile.shared.b32 [word], mine;"
        return f"st.volatile.shared.{TYPES[kind]} [mine], {name};"

    def value(match: re.Match[str]) -> str:
        role, kind, count = match.groups()
        names = [f"v{len(before)}_{at}" for at in range(int(count or 1))]
        before.append(f".reg .{TYPES[kind]} {', '.join(names)};")
        before.extend(load(name, kind) for name in names if role != "=")
        after.extend(store(name, kind) for name in names if role != "$")
        return f"{{{', '.join(names)}}}" if count else names[0]

    filled = VALUE.sub(value, instruction)
    return f"  {{ {' '.join(before)} {filled}; {' '.join(after)} }} // {instruction}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", help="such as sm_90a")
    target = parser.parse_args().target.removeprefix("sm_")
    # CUDA 12.4, which is needed before sm_75, reads no later PTX than 8.4.
    print(f".version {'8.4' if int(target.rstrip('a')) < 90 else '9.4'}\n.target sm_{target}\n.address_size 64")
    for (name, lines), uniform in itertools.product(kernels(target).items(), (False, True)):
        print(f".entry {name}{'_uniform' * uniform}(.param .align 16 .b8 values[{PARAMETER_BYTES}]) {{")
        print("  .reg .b32 mine, word, top; .reg .b64 low, high; mov.b32 mine, %tid.x; shl.b32 mine, mine, 3;")
        slots = itertools.count()
        print(*(block(line, uniform, slots) for line in lines), "  ret;\n}", sep="\n")


if __name__ == "__main__":
    main()
