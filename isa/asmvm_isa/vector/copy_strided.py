"""Copies into UB that follow a stride for each axis, or the lanes of a vector instruction."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, Fault, InstructionSet, Target, Tensor, Work, flows, move
from asmvm_isa.operands import Vec, assign, nothing, round_up
from asmvm_isa.vector.addressing import NARROW_FIELD, WIDE_FIELD, Extent, Sweep, require_within, with_extent
from asmvm_isa.vector.copy_rules import written_once
from asmvm_isa.vector.repeats import lane_by_lane
from asmvm_isa.vector.rules import extent_rules

instructions = InstructionSet("Strided copies")

_MOST_AXES = 5
_MOST_ON_CHIP = 2**20 - 1
_MOST_IN_MEMORY = 2**40 - 1
_MOST_REPEAT_STRIDE = 2**12 - 1


@instructions.define("VCOPY", pipe="V", rules=extent_rules("dst"))
@with_extent
def vector_copy(target: Target, dst: Vec, src: Vec, *, extent: Extent) -> Work:
    """`dst = src`, lane by lane, with the options of VADD.

    Unlike the others it heeds `repeat` when the kept mask is a count: each repeat then has that many lanes.
    """
    sweep = extent.over(dst, src, most_blk=WIDE_FIELD, most_rep=_MOST_REPEAT_STRIDE)
    if extent.repeat is not None and extent.mask is None and extent.kept.is_count and sweep.count:
        count = require_within("count", sweep.count, dst.owner.space.size // dst.dtype.size)
        lanes = round_up(count, BLOCK_BYTES // dst.dtype.size)
        repeats = require_within("repeat", extent.repeat, NARROW_FIELD)
        sweep = Sweep(sweep.tiles, sweep.blk, sweep.rep, lanes, repeats * lanes, np.arange(lanes) < count)
    return lane_by_lane(assign, sweep, flows.unchanged)


@instructions.define("COPY_ND", pipe="MTE2")
def copy_nd(
    target: Target,
    dst: Vec,
    src: Tensor,
    *,
    shape: tuple[int, ...],
    src_strides: tuple[int, ...],
    dst_strides: tuple[int, ...],
    left: tuple[int, ...] | None = None,
    right: tuple[int, ...] | None = None,
    pad: float = 0,
    pad_mode: Literal["constant", "edge"] = "constant",
) -> Work:
    """Copy an array of up to five axes from global memory into flat storage in UB, element by element.

    Each list has a number for each axis. Strides are in elements, and one of 0 in `src_strides` broadcasts.
    Along each axis, `left` elements come before the data and `right` after it. They hold `pad`, or with
    `pad_mode=edge` the nearest element of the data.
    """
    axes, size = len(shape), dst.dtype.size
    if not 1 <= axes <= _MOST_AXES:
        raise Fault("operand", f"`shape` has {axes} axes, but the chip takes 1 to {_MOST_AXES}", at="shape")
    left, right = left or (0,) * axes, right or (0,) * axes
    _check_list("shape", shape, axes, _MOST_ON_CHIP)
    _check_list("src_strides", src_strides, axes, _MOST_IN_MEMORY)
    _check_list("dst_strides", dst_strides, axes, _MOST_ON_CHIP)
    _check_list("left", left, axes, NARROW_FIELD)
    _check_list("right", right, axes, NARROW_FIELD)
    if not all(shape):
        return nothing()
    margins = list(zip(left, right, strict=True))
    padded = [extent + sum(margin) for extent, margin in zip(shape, margins, strict=True)]
    source = src.strided([(extent, stride * size) for extent, stride in zip(shape, src_strides, strict=True)])
    out = dst.strided([(extent, stride * size) for extent, stride in zip(padded, dst_strides, strict=True)])
    if out.size == source.size:
        return written_once(target, move(out, source))
    if size == 8 and (pad or pad_mode == "edge"):
        raise Fault("operand", f"{dst.dtype} can be padded only with 0", help="drop `pad` and `pad_mode`")

    def surrounded(values: Array, filler: Array | int) -> Array:
        if pad_mode == "edge":
            return np.pad(values, margins, "edge")
        whole = np.full(padded, filler, values.dtype)
        whole[tuple(slice(first, first + extent) for first, extent in zip(left, shape, strict=True))] = values
        return whole

    value = dst.dtype.scalar(pad)
    work = Work(
        lambda values, result: assign(surrounded(values, value), result),
        [source],
        [out],
        lambda undefined, _: surrounded(np.broadcast_to(undefined[0], shape), 0),
    )
    return written_once(target, work)


def _check_list(option: str, values: Sequence[int], axes: int, most: int) -> None:
    if len(values) != axes:
        message = f"`{option}` has {len(values)} numbers, but `shape` has {axes}"
        raise Fault("operand", message, help="give one for each axis", at=option)
    for value in values:
        require_within(option, value, most)
