"""Which bytes of a vector function's loads anything uses.

A load takes a whole vector, so the last one of a loop often runs on into the next buffer, and a mask drops
the excess later. That is no race. Liveness is followed backwards, with a bit for each block of a register.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache

from asmvm.checks.races.register_order import Accessor, Computation, Step
from asmvm.model.dtypes import Array

Use = tuple[Accessor, int, int]
"""A load, the index of one of its records, and a bit for each byte of that which is used."""

_ALL = -1


def blocks_on(active: Array, blocks: int) -> int:
    """A bit for each block in which a mask has any lane on."""
    return _blocks_on(active.tobytes(), blocks)


@lru_cache(maxsize=256)
def _blocks_on(lanes: bytes, blocks: int) -> int:
    each = len(lanes) // blocks
    return sum(1 << block for block in range(blocks) if 1 in lanes[block * each : (block + 1) * each])


def partial_uses(trace: Sequence[Step], chosen: Mapping[int, int], blocks: int) -> Iterator[Use]:
    """`chosen` has, by position, the blocks of the steps that take only some.

    A value that nothing reads is taken to be wanted.
    """
    needed: dict[Hashable, int] = {}
    seen: Counter[Accessor] = Counter()
    first = min(chosen)

    def need(registers: Sequence[Hashable], wanted: int) -> None:
        for register in registers:
            needed[register] = needed.get(register, 0) | wanted

    for position in reversed(range(len(trace))):
        if position < first and all(each == _ALL for each in needed.values()):
            return
        step, taken = trace[position], chosen.get(position, _ALL)
        if isinstance(step, Computation):
            wanted = _wanted(needed, step.writes)
            need(step.writes if step.merges else (), wanted)
            wanted = wanted if step.by_block else _ALL
            need(step.reads, wanted & taken)
            need(step.masks, _ALL)
        elif isinstance(step, Accessor):
            seen[step] += 1
            if step.writes:
                need(step.registers, taken)
            elif (wanted := _wanted(needed, step.registers)) != _ALL and step.share:
                ones = (1 << step.share) - 1
                used = sum(ones << block * step.share for block in range(blocks) if wanted >> block & 1)
                yield step, -seen[step], used
            need(step.masks, _ALL)


def _wanted(needed: dict[Hashable, int], written: Sequence[Hashable]) -> int:
    found = [needed.pop(register) for register in written if register in needed]
    wanted = 0 if found else _ALL
    for each in found:
        wanted |= each
    return wanted
