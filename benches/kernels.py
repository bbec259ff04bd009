"""Generates kernels of any size: listings that strain one part of the analysis each, and PTX to rebuild."""

from collections.abc import Callable, Iterator
from pathlib import Path

# Yields labels and about that many instructions.
Shape = Callable[[int], Iterator[str]]

VALUES = range(24, 124)


def value(index: int) -> str:
    return f"R{VALUES[index % len(VALUES)]}"


def arithmetic(index: int, count: int) -> Iterator[str]:
    for at in range(index, index + count):
        yield f"FFMA {value(at)}, {value(at * 7 + 1)}, {value(at * 3 + 2)}, {value(at)}"


def test(index: int) -> str:
    return f"FSETP.GT.AND P{index % 4}, PT, {value(index)}, RZ, PT"


def spill(index: int, slot: int) -> Iterator[str]:
    yield f'STL [R1+{slot * 4:#x}], {value(index)} (*"SpillRefill"*)'
    yield from arithmetic(index + 1, 2)
    yield f'LDL.LU {value(index)}, [R1+{slot * 4:#x}] (*"SpillRefill"*)'


def call(index: int, callee: int) -> Iterator[str]:
    yield from [f"MOV R4, {value(index)}", "MOV R20, 0x0", f"CALL.REL.NOINC `(helper{callee})"]
    yield f"MOV {value(index)}, R5"


def finish(callees: int = 0) -> Iterator[str]:
    """Keeps every value live to the end, where the callees follow."""
    yield from (f"STS [RZ+{index * 4:#x}], {value(index)}" for index in range(len(VALUES)))
    yield "EXIT"
    for callee in range(callees):
        yield from [f"helper{callee}:", "MUFU.RCP R6, R4", "FMUL R7, R6, R4", "FFMA R5, R6, R7, R4"]
        yield from ["MOV R21, 0x0", "RET.REL.NODEC R20 `(generated)"]


def branches(size: int) -> Iterator[str]:
    """Short skips, and early exits that all cross the rest of the kernel."""
    for index in range(size // 8):
        yield from [test(index), f"@P{index % 4} BRA `(.L_x_{index})", *arithmetic(index, 4), f".L_x_{index}:"]
        yield from [test(index + 1), f"@P{(index + 1) % 4} BRA `(.L_end)"]
    yield ".L_end:"
    yield from finish()


def calls(size: int) -> Iterator[str]:
    """Half of the calls share one callee, and the others have one to every five."""
    count = size // 10
    for index in range(count):
        yield from [*arithmetic(index, 4), *call(index, index // 10 * (index % 2))]
    yield from finish(count // 10)


def loops(size: int) -> Iterator[str]:
    """One nest, whose depth grows with the size."""
    depth = size // 200
    for level in range(depth):
        yield from [f".L_x_{level}:", *arithmetic(level, 99)]
    for level in reversed(range(depth)):
        yield from [*arithmetic(level, 99), test(level), f"@P{level % 4} BRA `(.L_x_{level})"]
    yield from finish()


def spills(size: int) -> Iterator[str]:
    """Each in a slot and a branch of its own, all in one loop."""
    yield ".L_top:"
    for index in range(size // 20):
        yield from [test(index), f"@P{index % 4} BRA `(.L_x_{index})", *spill(index, index), f".L_x_{index}:"]
        yield from arithmetic(index, 14)
    yield from [test(0), "@P0 BRA `(.L_top)", *finish()]


def mixed(size: int) -> Iterator[str]:
    """A run of loops, each with a branch, a call and a spill."""
    for index in range(size // 40):
        yield from [f".L_top_{index}:", f"LDS {value(index)}, [RZ]", *arithmetic(index, 20), *spill(index, index % 64)]
        yield from [test(index), f"@P{index % 4} BRA `(.L_x_{index})", *call(index, index % 8), f".L_x_{index}:"]
        yield from [*arithmetic(index, 7), test(index), f"@P{index % 4} BRA `(.L_top_{index})"]
    yield from finish(8)


def write_listing(path: Path, shape: Shape, size: int) -> Path:
    """As `nvdisasm -c -g` prints it, with a new source line for every eight instructions."""
    loads = (f"LDS {value(index)}, [RZ+{index * 4:#x}]" for index in range(len(VALUES)))
    with path.open("w") as out:
        out.write('\t.target\tsm_90\n\t.section\t.text.generated,"ax",@progbits\ngenerated:\n')
        row = 0
        for part in (["LDC R1, c[0x0][0x28]"], loads, shape(size)):
            for line in part:
                if line.endswith(":"):
                    out.write(f"{line}\n")
                    continue
                if row % 8 == 0:
                    out.write(f'\t//## File "generated.cu", line {row // 8 + 1}\n')
                out.write(f"        /*{row * 16:04x}*/                   {line} ;\n")
                row += 1
    return path


def ptx(lengths: list[int]) -> str:
    """One kernel for each length, which is its number of multiply-adds."""
    text = ".version 8.0\n.target sm_90\n.address_size 64\n"
    for index, length in enumerate(lengths):
        steps = "".join(f"fma.rn.f32 %x, %x, %x, {index + step + 1}.0;\n" for step in range(length))
        text += (
            f".visible .entry kernel{index:02}(.param .u64 data) {{\n.reg .u64 %p;\n.reg .f32 %x;\n"
            f"ld.param.u64 %p, [data];\nld.global.f32 %x, [%p];\n{steps}st.global.f32 [%p], %x;\nret;\n}}\n"
        )
    return text
