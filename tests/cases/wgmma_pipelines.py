#!/usr/bin/env python3
"""Prints kernels that use wgmma well and badly, for sm_90a.  usage: wgmma_pipelines.py tuning|held-out SEED COPIES

Each is named after its pattern. Whether ptxas serialises it is for ptxas to say.
"""

import random
import sys
from collections.abc import Callable
from dataclasses import dataclass

FENCE = 'asm volatile("wgmma.fence.sync.aligned;" ::: "memory");'
COMMIT = 'asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");'
WAIT = 'asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");'
WAIT_FOR_OLDER = WAIT.replace(" 0;", " 1;")
# The type of the inputs, with the depth and the last operands that go with it.
TYPES = [
    ("f16", 16, "1, 1, 0, 0"),
    ("bf16", 16, "1, 1, 0, 0"),
    ("tf32", 8, "1, 1"),
    ("e4m3", 32, "1, 1"),
]
PRELUDE = """#include <cassert>
#include <cstdint>
#include <cstdio>
__device__ __noinline__ void note(float* out, int t) { out[t] = 1.0f / (t + out[0]); }
"""


@dataclass
class Shape:
    columns: int
    steps: int
    inputs: tuple[str, int, str]
    unroll: int
    cap: int = 255

    def mma(self, step: int, into: str = "d", from_registers: bool = False) -> str:
        name, depth, last = self.inputs
        size = self.columns // 2
        results = ",".join(f"%{i}" for i in range(size))
        tied = ",".join(f'"+f"({into}[{i}])' for i in range(size))
        if from_registers:
            a = "{" + ",".join(f"%{size + 1 + i}" for i in range(4)) + "}"
            given, last = (
                ",".join(f'"r"(x[{i}])' for i in range(4)),
                last.replace("0, 0", "0"),
            )
        else:
            a, given = f"%{size + 1}", f'"l"(a + {2 * step})'
        opcode = f"wgmma.mma_async.sync.aligned.m64n{self.columns}k{depth}.f32.{name}.{name}"
        return (
            f'asm volatile("{opcode} {{{results}}}, {a}, %{size}, 1, {last};" : {tied} : "l"(b + {2 * step}), {given});'
        )

    def batch(self, into: str = "d", from_registers: bool = False) -> list[str]:
        return [self.mma(step, into, from_registers) for step in range(self.steps)]

    def around(self, statement: str) -> list[str]:
        first, *rest = self.batch()
        return [FENCE, first, statement, *rest, COMMIT, WAIT]

    def each(self, statement: str) -> str:
        return f'_Pragma("unroll") for (int i = 0; i < {self.columns // 2}; ++i) {statement}'


Pattern = Callable[[Shape], list[str]]


def starved(shape: Shape) -> list[str]:
    shape.columns, shape.cap = max(shape.columns, 96), max(shape.columns, 96)
    return [FENCE, *shape.batch(), *shape.batch("e"), COMMIT, WAIT]


def input_rewritten(shape: Shape) -> list[str]:
    first, *rest = shape.batch(from_registers=True)
    return [FENCE, first, "x[0] = x[1] * t + x[0];", *rest, COMMIT, WAIT]


def one_at_a_time(shape: Shape, between: str) -> list[str]:
    return [line for mma in shape.batch() for line in (FENCE, mma, COMMIT, WAIT, between)]


TUNING: dict[str, Pattern] = {
    "print_inside": lambda s: s.around('if (t == 99999) printf("%d", t);'),
    "assert_outside": lambda s: ["assert(t < 99999);", *s.around("")],
    "call_inside": lambda s: s.around("if (t == 99999) note(out, t);"),
    "starved": starved,
    "sum_read": lambda s: s.around("out[t] = d[1];"),
    "sum_written": lambda s: s.around("d[1] *= out[t];"),
    "read_before_wait": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        WAIT_FOR_OLDER,
        "out[t] = d[0];",
    ],
    "input_rewritten": input_rewritten,
    "divergent_unfenced": lambda s: [
        "if (out[threadIdx.x + t] > 0) {",
        *s.batch(),
        COMMIT,
        WAIT,
        "}",
    ],
    "divergent_wait": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        f"if (out[threadIdx.x] > 0) {{ {WAIT} }}",
        "out[t] = d[0];",
    ],
    "batch": lambda s: s.around(""),
    "overlapped": lambda s: [FENCE, *s.batch(), COMMIT, WAIT_FOR_OLDER],
    "two_sums": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        *s.batch("e"),
        COMMIT,
        WAIT,
        s.each("d[i] *= e[i];"),
    ],
    "from_registers": lambda s: [
        "x[0] += t;",
        FENCE,
        *s.batch(from_registers=True),
        COMMIT,
        WAIT,
    ],
    "call_outside": lambda s: ["if (t == 99999) note(out, t);", *s.around("")],
    "single": lambda s: [FENCE, s.mma(0), COMMIT, WAIT],
    "single_synced": lambda s: one_at_a_time(s, "__syncthreads();"),
    "single_promoted": lambda s: one_at_a_time(s, s.each("e[i] += d[i] * out[0];")),
    "single_repeated": lambda s: one_at_a_time(s, ""),
}

# Written after the diagnosis was finished, and never used to change it.
HELD_OUT: dict[str, Pattern] = {
    "pointer_call": lambda s: [*s.around(""), "((void (*)(float*))b)(out);"],
    "malloc_after": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        WAIT_FOR_OLDER,
        "if (t == 9999) *(void**)out = malloc(t);",
    ],
    "print_two_sums": lambda s: [
        FENCE,
        *s.batch(),
        *s.batch("e"),
        COMMIT,
        WAIT,
        'if (d[0] < 0) printf("!");',
    ],
    "scaled_early": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        s.each("d[i] *= out[t];"),
        WAIT,
    ],
    "wrong_group": lambda s: [
        FENCE,
        *s.batch("e"),
        COMMIT,
        *s.batch(),
        COMMIT,
        WAIT_FOR_OLDER,
        "out[t] = d[2];",
    ],
    "maximum_inside": lambda s: s.around(s.each("e[0] = fmaxf(e[0], d[i]);")),
    "input_loaded": lambda s: [
        FENCE,
        *[f"x[{i % 4}] = out[t + {i}]; {mma}" for i, mma in enumerate(s.batch(from_registers=True))],
        COMMIT,
        WAIT_FOR_OLDER,
    ],
    "one_in_flight_read": lambda s: [
        FENCE,
        s.mma(0),
        COMMIT,
        WAIT_FOR_OLDER,
        "out[t] = d[0];",
    ],
    "divergent_half": lambda s: [
        FENCE,
        s.mma(0),
        "if (out[threadIdx.x] > t) {",
        *s.batch("e"),
        "}",
        COMMIT,
        WAIT,
    ],
    "never_committed": lambda s: [FENCE, *s.batch(), "out[t] = d[0];"],
    "copied_in_flight": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        s.each("e[i] = d[i];"),
        WAIT_FOR_OLDER,
    ],
    "ping_pong": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        *s.batch("e"),
        COMMIT,
        WAIT_FOR_OLDER,
        "out[t] = d[0];",
        WAIT,
    ],
    "work_meanwhile": lambda s: [
        FENCE,
        *s.batch(),
        COMMIT,
        s.each("e[i] = __expf(e[i]);"),
        WAIT,
    ],
    "division_inside": lambda s: s.around("out[t] = out[t + 1] / out[t + 2];"),
    "uniform_branch": lambda s: ["if (t & 1) {", *s.around(""), "}"],
    "one_in_flight": lambda s: [FENCE, s.mma(0), COMMIT, WAIT_FOR_OLDER],
    "commit_each": lambda s: [FENCE, *[mma + COMMIT for mma in s.batch()], WAIT],
    "single_then_batch": lambda s: [FENCE, s.mma(0, "e"), COMMIT, WAIT, *s.around("")],
    "single_stored": lambda s: one_at_a_time(s, s.each("out[t * 999 + i] = d[i];")),
    "single_fed": lambda s: [
        "x[1] = d[0];",
        FENCE,
        s.mma(0, from_registers=True),
        COMMIT,
        WAIT,
    ],
    "single_meanwhile": lambda s: [
        FENCE,
        s.mma(0),
        COMMIT,
        s.each("e[i] *= e[i];"),
        WAIT,
    ],
}


def kernel(name: str, pattern: Pattern, dice: random.Random) -> str:
    shape = Shape(
        dice.choice([16, 32, 64, 96, 128]),
        dice.randint(2, 4),
        dice.choice(TYPES),
        dice.choice([1, 1, 2]),
    )
    body = "\n    ".join(
        [
            dice.choice(["", "__syncthreads();"]),
            *pattern(shape),
            dice.choice(["", "a += 8; b += 8;"]),
        ]
    )
    size = shape.columns // 2
    return f"""extern "C" __global__ void __maxnreg__({shape.cap}) {name}(float* out, uint64_t a, uint64_t b, int n) {{
  float d[{size}], e[{size}];
  [[maybe_unused]] uint32_t x[4];
  for (int i = 0; i < 4; ++i) x[i] = __float_as_uint(out[i * 640 + threadIdx.x]);
  {shape.each("{ d[i] = out[i * 128 + threadIdx.x]; e[i] = out[i * 256 + threadIdx.x + n]; }")}
#pragma unroll {shape.unroll}
  for (int t = 0; t < n; ++t) {{
    {body}
  }}
  {WAIT if WAIT_FOR_OLDER in body else ""}
  {shape.each("out[i * 128 + threadIdx.x] = d[i] + e[i];")}
}}"""


def main() -> None:
    patterns = {"tuning": TUNING, "held-out": HELD_OUT}[sys.argv[1]]
    seed, copies = map(int, sys.argv[2:])
    dice = random.Random(seed)
    print(PRELUDE)
    for copy in range(copies):
        for name, pattern in patterns.items():
            print(kernel(f"{name}_{copy}", pattern, dice))


if __name__ == "__main__":
    main()
