"""The counting step of a radix sort."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Region, Target, Work, common_shape
from asmvm_isa.dtypes import U8, U16, U32
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout

instructions = InstructionSet("Tile histogram")

_BINS = 256


@instructions.define("THISTOGRAM", pipe="V", domain="integer")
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
    if (dst.dtype, idx.dtype) != (U32, U8) or src.dtype not in (U16, U32):
        message = f"THISTOGRAM cannot count {src.dtype} into {dst.dtype} with a filter of {idx.dtype}"
        raise Fault("operand", message, help="it counts u16 or u32 into u32, and `idx` is u8", certain=True)
    if higher < 0:
        message = f"{src.dtype} has no `{byte}`"
        raise Fault("operand", message, help="choose `BYTE_0` or `BYTE_1`", at="byte", certain=True)
    require_row_layout(target, dst, src)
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
