"""Conversion between f16 and signed integers of 4 bits, which lie two to a byte."""

from dataclasses import replace

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, Fault, InstructionSet, Region, Target, Tile, Work
from asmvm_isa.conditions import set_to, supported
from asmvm_isa.dtypes import F16, I8
from asmvm_isa.libraries import vector_units
from asmvm_isa.numeric.casts import converter
from asmvm_isa.numeric.nibbles import paired, unpacked
from asmvm_isa.operands import AnyVec, Vec
from asmvm_isa.traits import Rounding
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, with_extent
from asmvm_isa.vector.convert import bearable_overlap
from asmvm_isa.vector.rules import mask_rules

instructions = InstructionSet("Conversion of 4-bit integers")

_LEAST, _MOST = -8, 7


def _regions(extent: Extent, dst: Tile, src: Tile) -> tuple[Region, Region]:
    """Those of `dst` and `src`. An element of the one that holds bytes stands for two lanes."""
    lanes = extent.over(dst, src, most_blk=WIDE_FIELD)
    if (lanes.active[:, ::2] != lanes.active[:, 1::2]).any():
        raise Fault(
            "operand",
            "two 4-bit integers share a byte, but this covers only one of such a pair",
            help="make the count or the mask even; in a bitmap, set lanes 2k and 2k + 1 alike",
        )
    pairs = replace(
        lanes,
        lanes=lanes.lanes // 2,
        count=lanes.count // 2,
        mask=None if lanes.mask is None else lanes.mask[::2],
        rep=extent.rep or [lanes.lanes // 2 // BLOCK_BYTES] * 2,
    )
    if src.dtype is F16:
        return pairs.destination(), lanes.region(1)
    return lanes.destination(), pairs.region(1)


@instructions.define(
    "VCAST_TO_I4",
    pipe="V",
    rules=[
        mask_rules("src"),
        supported("src", "f16"),
        supported("dst", "i8 u8"),
        vector_units(set_to("round", "none rint round floor ceil trunc")),
    ],
)
@with_extent
def pack(target: Target, dst: AnyVec, src: Vec, round_: Rounding = "rint", *, extent: Extent) -> Work:
    """VCAST from f16 to integers of -8 to 7. Each byte of `dst` takes two, the first in its low half.

    A repeat is contiguous with `rep=[2, 8]`, the default. Both lanes of a byte must run, or neither.
    """
    if extent.is_counted and extent.count_ is None and not src.is_address:
        extent = extent._replace(count_=src.size)
    result, source = _regions(extent, dst, src)
    to_bytes = converter(F16, I8, round_)

    def kernel(values: Array, out: Array) -> None:
        whole = np.empty(values.shape, I8.numpy)
        to_bytes(values, whole)
        out.view(I8.numpy)[...] = paired(whole.clip(_LEAST, _MOST))

    return Work(
        kernel,
        [source],
        [result],
        lambda undefined, _: (undefined[0][::2] != 0) | (undefined[0][1::2] != 0),
        overlap=bearable_overlap(dst, src),
    )


@instructions.define(
    "VCAST_FROM_I4",
    pipe="V",
    rules=[
        mask_rules("dst"),
        supported("dst", "f16"),
        supported("src", "i8 u8"),
        vector_units(set_to("round", "none")),
    ],
)
@with_extent
def unpack(target: Target, dst: Vec, src: AnyVec, round_: Rounding = "none", *, extent: Extent) -> Work:
    """The reverse of VCAST_TO_I4, which is exact."""
    result, source = _regions(extent, dst, src)

    def kernel(packed: Array, out: Array) -> None:
        out[...] = unpacked(packed.view(I8.numpy))

    return Work(
        kernel, [source], [result], lambda undefined, _: np.repeat(undefined[0] != 0, 2), overlap="never"
    )
