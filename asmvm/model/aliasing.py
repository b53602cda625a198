"""Overlaps among one instruction's operands that it cannot bear."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from asmvm.diagnostics.model import Fault
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Work


def overlaps(work: Work, mnemonic: str) -> Iterator[Fault]:
    for scratch in work.scratch:
        for other in (*work.inputs, *work.outputs):
            if _share_bytes(scratch, other):
                message = f"{mnemonic} works in `{scratch.name}`, which overlaps its operand `{other.name}`"
                yield Fault("alias", message, help="give the scratch tile bytes of its own", at=scratch.name)
    for first, second in combinations(work.outputs, 2):
        if _share_bytes(first, second):
            message = f"{mnemonic} writes both `{first.name}` and `{second.name}`, which overlap"
            yield Fault("alias", message, help="give each result bytes of its own", at=second.name)
    for output in () if work.overlap == "any" else work.outputs:
        for source in work.inputs:
            if (work.overlap == "never" or not _coincide(output, source)) and _share_bytes(output, source):
                yield _overlap(mnemonic, output, source, in_place=work.overlap == "exact")


def _overlap(mnemonic: str, output: Region, source: Region, *, in_place: bool) -> Fault:
    theirs = "its source" if source.name == output.name else f"its source `{source.name}`"
    if in_place:
        message = f"{mnemonic} writes `{output.name}`, which overlaps {theirs} without coinciding with it"
        hint = "the chip may overwrite elements before it has read them; work exactly in place, or apart"
    else:
        message = f"{mnemonic} cannot work in place, but `{output.name}` overlaps {theirs}"
        hint = "give the result a tile of its own"
    return Fault("alias", message, help=hint, at=output.name)


def _coincide(a: Region, b: Region) -> bool:
    """Whether they are the same elements in the same order."""
    if a.geometry() == b.geometry():
        return True
    is_alike = (a.size, a.dtype.size, a.span) == (b.size, b.dtype.size, b.span)
    return is_alike and np.array_equal(a.element_offsets(), b.element_offsets())


def _share_bytes(a: Region, b: Region) -> bool:
    if not (isinstance(a.owner, DeclaredTile) and a.size and b.size and a.may_meet(b)):
        return False
    marks = np.zeros(max(a.span[1], b.span[1]), bool)
    table, index = a.each_byte(marks)
    table[index] = True
    table, index = b.each_byte(marks)
    return bool(table[index].any())
