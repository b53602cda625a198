"""How `asmvm sync` grows with a program, and what mending one flag costs beside a run.

Run `python benchmarks/sync.py [NAME...]`. It exits with 1 if a target is missed.
"""

from harness import Figure, report

# isort: split
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from speed import PROGRAMS

import asmvm

LINES = 200
GROWTH_TARGET = 15.0
MENDING_TARGET = 5.0
HEAD = """.arch a5
.in x f32[64, 8]
.inout z f32[64, 8] = 0
.tile a ub f32[1, 8], fill=0
.tile b ub f32[1, 8], fill=0
.reg r
"""
Writer = Callable[[int], Iterator[str]]


def straight_code(lines: int) -> Iterator[str]:
    for n in range(lines // 4):
        yield f"TLOAD a, x[{n % 64}, 0]\nTADDS b, a, {n}\nTADD b, b, a\nTSTORE z[{n % 64}, 0], b"


def barriers(lines: int) -> Iterator[str]:
    """Half are needed."""
    for n in range(lines // 4):
        yield f"TLOAD a, x[{n % 64}, 0]\npipe_barrier ALL\nTADDS b, a, {n}\npipe_barrier ALL\npipe_barrier V"


def tiles(lines: int) -> Iterator[str]:
    """All are in flight at once, and are used again on the next trip."""
    numbers = range(lines // 3)
    yield from (f".tile t{n} ub f32[1, 8]" for n in numbers)
    yield "FOR i, 0, 3"
    yield from (f"TLOAD t{n}, x[{n % 64}, 0]" for n in numbers)
    yield from (f"TADDS t{n}, t{n}, 1" for n in numbers)
    yield "ENDFOR"


def labels(lines: int) -> Iterator[str]:
    for n in range(lines // 3):
        yield f"BEQ r, {n}, skip{n}\nTLOAD a, x[{n % 64}, 0]\nskip{n}: TADDS b, a, 1"


def macros(lines: int) -> Iterator[str]:
    for n in range(lines // 6):
        yield f".macro step{n} tile\nTLOAD tile, x[0, 0]\nTADDS tile, tile, 1\n.endm\nstep{n} a\nstep{n} b"


def seconds_to_sync(write: Writer, lines: int, trim: bool) -> float:
    kernel = asmvm.assemble(HEAD + "\n".join(write(lines)))
    start = time.process_time()
    assert not asmvm.sync(kernel, trim=trim).remaining
    return time.process_time() - start


def growth(write: Writer) -> Iterator[Figure]:
    for trim in (False, True):
        small = min(seconds_to_sync(write, LINES, trim) for _ in range(2))
        name = write.__name__.replace("_", " ") + ", trimmed" * trim
        yield Figure(name, seconds_to_sync(write, 10 * LINES, trim) / small, GROWTH_TARGET)


def seconds_of_command(*words: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "asmvm", *words], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def mending(name: str) -> Figure:
    """The kernel's middle flag is dropped."""
    path = PROGRAMS / f"{name}.asm"
    lines = path.read_text("utf-8").split("\n")
    flags = [n for n, line in enumerate(lines) if re.match(r"\s*(set_flag|wait_flag|handoff)\b", line)]
    del lines[flags[len(flags) // 2]]
    with tempfile.TemporaryDirectory() as folder:
        broken = Path(folder, path.name)
        broken.write_text("\n".join(lines), "utf-8")
        turns = [(seconds_of_command("run", path), seconds_of_command("sync", broken)) for _ in range(2)]
    run, sync = map(min, zip(*turns, strict=True))
    return Figure(f"one flag of {name}", sync / run, MENDING_TARGET)


def figures(names: list[str]) -> Iterator[Figure]:
    for write in (straight_code, barriers, tiles, labels, macros):
        if write.__name__ in names or not names:
            yield from growth(write)
    for name in ("add", "softmax", "rmsnorm", "gemm", "matmul_relu"):
        if name in names or not names:
            yield mending(name)


if __name__ == "__main__":
    sys.exit(report(figures(sys.argv[1:])))
