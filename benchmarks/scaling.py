"""How time and memory grow when a program, or its data, is ten times the size.

Run `python benchmarks/scaling.py`. It exits with 1 if anything grows much faster than its input.
"""

from harness import Figure, report

# isort: split
import multiprocessing
import resource
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from speed import PROGRAMS, normal

import asmvm

LINES = 10_000
TARGET = 15.0
"""Growth in step with the input gives 10, and quadratic growth 100."""
HEAD = ".arch cpu\n.sync auto\n.in x f32[64, 8]\n.tile a ub f32[8, 8]\n.tile b ub f32[8, 8]\n.reg r\n"


def straight_code(lines: int) -> Iterator[str]:
    for n in range(lines // 4):
        yield f"TLOAD a, x[{n % 56}, 0]\nTADDS b, a, {n}\nTADD b, b, a\nr += {n}"


def tiles(lines: int) -> Iterator[str]:
    """Half are placed by the assembler, and half have an address."""
    for n in range(lines // 4):
        yield f".tile p{n} ub f32[8]\n.tile q{n} ub f32[8] @ {32 * n}\nTEXPANDS p{n}, 1\nTEXP q{n}, p{n}"


def assignments(lines: int) -> Iterator[str]:
    for n in range(lines // 3):
        yield f".tile p{n} ub f32[8]\nTASSIGN a, {32 * n}\nTEXPANDS a, 1"


def labels(lines: int) -> Iterator[str]:
    for n in range(lines // 2):
        yield f"BEQ r, {n}, skip{n}\nskip{n}: r += 1"


def macros(lines: int) -> Iterator[str]:
    for n in range(lines // 5):
        yield f".macro step{n} tile, value\nTEXPANDS tile, value\n.endm\nstep{n} a, {n}\nstep{n} b, r"


def errors(lines: int) -> Iterator[str]:
    """Spread so thinly that all are reported."""
    for n in range(lines):
        yield f".const c{n} = {n}" if n % 1000 else f"r = missing{n}"


class Cost(NamedTuple):
    assembling: float
    running: float
    memory: float
    """The growth of the process's peak, in MiB."""


def peak_memory() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1 << (20 if sys.platform == "darwin" else 10)
    )


def cost_of_text(write: Callable[[int], Iterator[str]], factor: int) -> Cost:
    asmvm.assemble(HEAD + "\n".join(straight_code(4))).run(seed=0)  # Loads the plugins.
    text = HEAD + "\n".join(write(factor * LINES))
    before, start = peak_memory(), time.process_time()
    try:
        kernel = asmvm.assemble(text)
    except asmvm.KernelError:
        if write is not errors:
            raise
        return Cost(time.process_time() - start, 0, peak_memory() - before)
    assembled = time.process_time()
    kernel.run(seed=0)
    return Cost(assembled - start, time.process_time() - assembled, peak_memory() - before)


def cost_of_data(name: str, dtype: str, shapes: list[tuple[int, int]], factor: int) -> Cost:
    """The inputs grow in their rows, except a product's right one."""
    kernel = asmvm.load(PROGRAMS / f"{name}.asm", defines={"T": dtype} if name == "add" else {})
    before = peak_memory()
    growing = 1 if name == "gemm" else len(shapes)
    inputs = [
        np.tile(normal(f"float{dtype[1:]}", *shape)[0], (factor if position < growing else 1, 1))
        for position, shape in enumerate(shapes)
    ]
    times = timeit.repeat(partial(kernel.run, inputs), timer=time.process_time, repeat=3, number=1)
    return Cost(0, min(times), peak_memory() - before)


def growth(name: str, measure: Callable[[int], Cost]) -> Iterator[Figure]:
    with multiprocessing.Pool(1, maxtasksperchild=1) as fresh_processes:
        small, large = fresh_processes.map(measure, (1, 10), chunksize=1)
    for part, one, ten in zip(Cost._fields, small, large, strict=True):
        if one:
            yield Figure(f"{name}, {part}", ten / one, TARGET)
    print(f"  at ten times: {large.assembling:.1f} s + {large.running:.1f} s, {large.memory:.0f} MiB")


def figures() -> Iterator[Figure]:
    for name, dtype, shapes in (
        ("add", "f32", [(65536, 64)] * 2),
        ("add", "f16", [(65536, 64)] * 2),
        ("softmax", "f32", [(4096, 256)]),
        ("gemm", "f16", [(512, 512)] * 2),
    ):
        yield from growth(f"{name} {dtype}", partial(cost_of_data, name, dtype, shapes))
    for write in (straight_code, tiles, assignments, labels, macros, errors):
        yield from growth(write.__name__.replace("_", " "), partial(cost_of_text, write))


if __name__ == "__main__":
    sys.exit(report(figures()))
