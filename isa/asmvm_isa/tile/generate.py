"""Tiles whose values follow from their positions."""

from functools import partial

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Target, Tile, Work, common_shape
from asmvm_isa.operands import AnyVec, Vec, require_row_layout, works_in_memory
from asmvm_isa.tile.scratch import flat_scratch

instructions = InstructionSet("Tile generation")

_SEQUENCE_SCRATCH_BYTES = {2: 1792, 4: 768}


@instructions.define("TCI", pipe="S")
def tci(target: Target, dst: Vec, start: float, *, descending: int = 0) -> Work:
    """Write `start`, `start + 1`, ... to the valid columns of the first row, or count down.

    This form is a loop of scalar stores, so another pipe needs a flag from S to see them.
    """
    row = dst.shaped(1, common_shape(dst)[1])
    steps = np.arange(row.size) * (-1 if _switch("descending", descending) else 1)
    first = dst.dtype.scalar(start)
    return _constant(
        row, first + steps.astype(first.dtype) if first.dtype.kind in "iu" else float(first) + steps
    )


@instructions.define("TCI", pipe="V")
def tci_vector(target: Target, dst: Vec, start: float, tmp: AnyVec, *, descending: int = 0) -> Work:
    """With `tmp` it runs on V. On 2201 it works in 768 bytes of `tmp`, or 1,792 for a 16-bit type.

    Counting down follows the vendor's page; the routine of 2201 reads as if it gave `-start - k`.
    """
    work = tci(target, dst, start, descending=descending)
    if works_in_memory(target):
        work.scratch = [flat_scratch(target, tmp, _SEQUENCE_SCRATCH_BYTES[dst.dtype.size])]
        work.barrier_before, work.barrier_after = True, not descending
    return work


@instructions.define("TTRI", pipe="V")
def ttri(target: Target, dst: Vec, diagonal: int, *, upper: int = 0) -> Work:
    """Write 1 where `column <= row + diagonal`, or with `upper=1` where it is `>=`, and 0 elsewhere."""
    require_row_layout(target, dst)
    rows, columns = common_shape(dst)
    distance = np.arange(columns) - np.arange(rows)[:, None]
    return _constant(dst, distance >= diagonal if _switch("upper", upper) else distance <= diagonal)


def _constant(dst: Tile, values: Array) -> Work:
    return Work(partial(_assign, values.astype(dst.dtype.numpy)), [], [dst])


def _assign(values: Array, out: Array) -> None:
    out[...] = values


def _switch(name: str, value: int) -> bool:
    if value not in (0, 1):
        raise Fault("operand", f"`{name}` is {value}", help=f"write `{name}=0` or `{name}=1`", at=name)
    return bool(value)
