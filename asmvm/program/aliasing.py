"""Overlaps among one instruction's operands that it cannot bear."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Steps, Work


def overlaps(work: Work, mnemonic: str, within: type = DeclaredTile) -> Iterator[Fault]:
    """Among the regions whose owner is of that type. Those of a `Buffer` must have their true offsets."""
    for scratch in work.scratch:
        for other in (*work.inputs, *work.outputs):
            if other is not scratch and _share_bytes(scratch, other, within):
                message = f"{mnemonic} works in `{scratch.name}`, which overlaps its operand `{other.name}`"
                yield Fault("alias", message, help="give the scratch tile bytes of its own", at=scratch.name)
    for first, second in combinations(work.outputs, 2):
        if _share_bytes(first, second, within):
            message = f"{mnemonic} writes both `{first.name}` and `{second.name}`, which overlap"
            yield Fault("alias", message, help="give each result bytes of its own", at=second.name)
    for output in () if work.overlap == "any" else work.outputs:
        for source in work.inputs:
            may_conflict = work.overlap == "never" or not _coincide(output, source)
            if may_conflict and _share_bytes(output, source, within):
                if not callable(work.overlap):
                    yield _overlap(mnemonic, output, source, in_place=work.overlap == "exact")
                elif fault := _overtaking(mnemonic, output, source, work.overlap):
                    yield fault


def _overtaking(mnemonic: str, output: Region, source: Region, steps: Steps) -> Fault | None:
    """The fault, if some step reads a byte of `source` that an earlier one has overwritten."""
    written, writing_steps = _bytes_and_steps(output, steps)
    read, reading_steps = _bytes_and_steps(source, steps)
    first_write = np.full(max(output.span[1], source.span[1]), np.iinfo(np.int32).max, np.int32)
    np.minimum.at(first_write, written, writing_steps)
    too_late = first_write[read] < reading_steps
    if not too_late.any():
        return None
    theirs = "its source" if source.name == output.name else f"its source `{source.name}`"
    fault = Fault(
        "alias",
        f"{mnemonic} writes `{output.name}` over a part of {theirs} that it has yet to read",
        help="work exactly in place, or apart",
        at=output.name,
    )
    fault.remark(f"the first such byte is at {read[too_late].min():#x}")
    return fault


def _bytes_and_steps(region: Region, steps: Steps) -> tuple[Array, Array]:
    size = region.dtype.size
    offsets = (region.element_offsets()[:, None] + np.arange(size)).ravel()
    return offsets, np.broadcast_to(steps(region), region.shape).astype(np.int32).ravel().repeat(size)


def _overlap(mnemonic: str, output: Region, source: Region, *, in_place: bool) -> Fault:
    theirs = "its source" if source.name == output.name else f"its source `{source.name}`"
    if in_place:
        message = f"{mnemonic} writes `{output.name}`, which overlaps {theirs} without coinciding with it"
        hint = "the chip may overwrite elements before it has read them; work exactly in place, or apart"
    else:
        message = f"{mnemonic} cannot work in place, but `{output.name}` overlaps {theirs}"
        hint = f"give the result {'a tile' if isinstance(output.owner, DeclaredTile) else 'bytes'} of its own"
    return Fault("alias", message, help=hint, at=output.name)


def _coincide(a: Region, b: Region) -> bool:
    """Whether they are the same elements in the same order."""
    if a.geometry() == b.geometry():
        return True
    is_alike = (a.size, a.dtype.size, a.span) == (b.size, b.dtype.size, b.span)
    return is_alike and np.array_equal(a.element_offsets(), b.element_offsets())


def _share_bytes(a: Region, b: Region, within: type) -> bool:
    if not (isinstance(a.owner, within) and a.size and b.size and a.may_meet(b)):
        return False
    marks = np.zeros(max(a.span[1], b.span[1]), bool)
    table, index = a.each_byte(marks)
    table[index] = True
    table, index = b.each_byte(marks)
    return bool(table[index].any())
