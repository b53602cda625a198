"""The counting step of a radix sort."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import (
    Array,
    InstructionSet,
    OneOf,
    Region,
    Rules,
    Same,
    Target,
    Work,
    common_shape,
    measures,
    when,
)
from asmvm_isa.conditions import laid_out, of_type, set_to, several_rows
from asmvm_isa.dtypes import U16
from asmvm_isa.libraries import tile_routines
from asmvm_isa.operands import AnyVec, Vec, nothing

instructions = InstructionSet("Tile histogram")

_BINS = 256

_OF_U16, _OF_U32 = (of_type("src", name) for name in ("u16", "u32"))
_RULES: Rules = [
    of_type("dst", "u32"),
    of_type("src", "u16 u32"),
    of_type("idx", "u8"),
    *when(_OF_U16, set_to("byte", "BYTE_0 BYTE_1")),
    tile_routines(
        laid_out("dst src", "row"),
        *when(
            several_rows("src"),
            OneOf(
                measures.row_bytes("dst"), (4 * _BINS,), why=f"the routine puts its rows {_BINS} counts apart"
            ),
        ),
        *when(_OF_U16, laid_out("idx", "col"), OneOf(measures.columns("idx"), (1,))),
        *when(
            (_OF_U32, set_to("byte", "BYTE_0 BYTE_1 BYTE_2")),
            laid_out("idx", "row"),
            Same(measures.columns("src idx")),
        ),
        *when((_OF_U32, set_to("byte", "BYTE_0")), OneOf(measures.rows("idx"), (3,))),
        *when((_OF_U32, set_to("byte", "BYTE_1")), OneOf(measures.rows("idx"), (2,))),
        *when((_OF_U32, set_to("byte", "BYTE_2")), OneOf(measures.rows("idx"), (1,))),
    ),
]


@instructions.define("THISTOGRAM", pipe="V", domain="integer", rules=_RULES)
def thistogram(
    target: Target,
    dst: AnyVec,
    src: Vec,
    idx: AnyVec,
    *,
    byte: Literal["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3"],
) -> Work:
    """In column `b` of each row of `dst`, count that row's elements whose chosen byte is at most `b`.

    Only elements whose higher bytes match `idx` count: for u16, `idx[r, 0]` for row `r`; for u32,
    column 0 of `idx`, highest byte first. The counts are cumulative, as in the chip's routine and
    the vendor's tests; the vendor's page has plain counts.
    """
    position = int(byte[-1])
    higher = src.dtype.size - 1 - position
    rows = common_shape(src)[0]
    if not (src.size and dst.size):
        return nothing()
    filters: list[Region] = []
    if higher:
        filters = [idx.shaped(rows, 1) if src.dtype is U16 else idx.shaped(higher, 1).transposed()]

    def kernel(values: Array, *rest: Array) -> None:
        *wanted, out = rest
        counted = np.ones(values.shape, bool)
        for rank in range(higher):
            counted &= (values >> 8 * (src.dtype.size - 1 - rank)) & 0xFF == wanted[0][:, rank, None]
        bins = ((values >> 8 * position) & 0xFF) + _BINS * np.arange(rows)[:, None]
        out[...] = np.bincount(bins[counted], minlength=out.size).reshape(out.shape).cumsum(axis=1)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return np.asarray(sum(mask.any(axis=1, keepdims=True) for mask in undefined), bool)

    return Work(kernel, [src, *filters], [dst.shaped(rows, _BINS)], flow, overlap="never")
