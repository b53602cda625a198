"""Loads and stores at strides and at indices."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, Fault, InstructionSet, Lanes, Scattered, Target, flows
from asmvm_isa.dtypes import U8, U16, U32
from asmvm_isa.register.operands import AnyReg, Mask, Pointer, Reg, lanes

instructions = InstructionSet("Register gathers and scatters")

_NOWHERE = -1
_MOST_STRIDE = 0xFFFF


def _bytes_of(starts: Array, active: Array, size: int, room: int | None = None) -> Array:
    """For each byte of a register, where it lies: pieces of `size` bytes, each in `room` bytes of its own."""
    places = np.full((active.size, room or size), _NOWHERE)
    places[:, :size] = np.where(active[:, None], starts[:, None] + np.arange(size), _NOWHERE)
    return places.reshape(-1)


def _block_starts(target: Target, stride: int) -> Array:
    if not 0 <= stride <= _MOST_STRIDE:
        raise Fault("operand", f"a stride of {stride} blocks does not fit", help=f"use 0 to {_MOST_STRIDE}")
    return np.arange(0, target.arch.vector_bytes, BLOCK_BYTES) * stride


@instructions.define("RLOAD_BLOCKS", pipe="V")
def load_blocks(target: Target, v: Reg, src: Pointer, p: Mask, stride: int = 1) -> Scattered:
    """Load blocks of 32 bytes that start `stride` blocks apart.

    A block is loaded whole if `p` has any of its bits on. Otherwise it is cleared, and nothing is read.
    """
    starts = _block_starts(target, stride)

    def locate(bits: Array) -> Array:
        return _bytes_of(starts, np.asarray(bits.reshape(-1, BLOCK_BYTES).any(-1)), BLOCK_BYTES)

    return Scattered(src, BLOCK_BYTES, lanes(v), [Lanes(p, U8)], locate)


@instructions.define("RSTORE_BLOCKS", pipe="V")
def store_blocks(target: Target, dst: Pointer, v: Reg, p: Mask, stride: int = 1) -> Scattered:
    """Store the lanes that `p` has on, in blocks of 32 bytes that start `stride` blocks apart."""
    size = v.dtype.size
    starts = (_block_starts(target, stride)[:, None] + np.arange(0, BLOCK_BYTES, size)).reshape(-1)
    return Scattered(
        dst, BLOCK_BYTES, lanes(v), [Lanes(p, v.dtype)], lambda on: _bytes_of(starts, on, size), writes=True
    )


def _require_indices(indices: AnyReg, *allowed: str) -> None:
    if indices.dtype.name not in allowed:
        raise Fault(
            "operand",
            f"these indices must be {' or '.join(allowed)}, but `{indices.name}` is {indices.dtype}",
            help=f"name it anew with `.vreg {allowed[0]} NAME = {indices.name}`, or convert it",
            at=indices.name,
        )


def _first_indices(count: int) -> flows.Flow:
    """Only those that the mask has on matter."""

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return np.asarray(((undefined[0][:count] != 0) & values[1][:count]) | (undefined[1][:count] != 0))

    return flow


def _indexed(
    target: Target, at: Pointer, v: Reg, indices: AnyReg, p: Mask, size: int, writes: bool
) -> Scattered:
    lane = U16 if v.dtype.size == 1 else v.dtype
    _require_indices(indices, *{2: ["u16"], 4: ["u32"], 8: ["u32", "u64"]}[lane.size])
    count = target.arch.vector_bytes // lane.size

    def locate(numbers: Array, active: Array) -> Array:
        # The chip takes the low half of an index of 64 bits.
        starts = numbers[:count].astype(np.uint32).astype(np.int64) * size
        return _bytes_of(starts, active, size, lane.size)

    return Scattered(
        at, size, lanes(v), [lanes(indices), Lanes(p, lane)], locate, _first_indices(count), writes
    )


@instructions.define("RGATHER", pipe="V")
def gather(
    target: Target, v: Reg, src: Pointer, indices: AnyReg, p: Mask, dist: Literal["norm", "unpack"] = "norm"
) -> Scattered:
    """`v[i] = src[indices[i]]` in the lanes that `p` has on, and 0 in the others.

    The indices are unsigned and as wide as the lanes; u32 also serves 64 bits. With `unpack`, the elements
    are bytes, which are extended with zeros to lanes of 16 bits.
    """
    if v.dtype.size == 1 or (dist == "unpack" and v.dtype.size != 2):
        hint = "gather bytes into a register of u16, with `dist=unpack`"
        raise Fault(
            "operand", f"this cannot gather into `{v.name}`, which is {v.dtype}", help=hint, at=v.name
        )
    return _indexed(target, src, v, indices, p, 1 if dist == "unpack" else v.dtype.size, writes=False)


@instructions.define("RSCATTER", pipe="V")
def scatter(target: Target, dst: Pointer, v: Reg, indices: AnyReg, p: Mask) -> Scattered:
    """`dst[indices[i]] = v[i]` in the lanes that `p` has on. Lanes with one index must have one value.

    The indices are as for RGATHER. Of bytes, the even lanes are stored, by indices of u16.
    """
    return _indexed(target, dst, v, indices, p, v.dtype.size, writes=True)


@instructions.define("RGATHER_BLOCKS", pipe="V")
def gather_blocks(target: Target, v: Reg, src: Pointer, offsets: AnyReg, p: Mask) -> Scattered:
    """Load block `i` from `offsets[i]` bytes past `src`, a multiple of 32, or clear it.

    `offsets` is u32, and lane `i` of `p`, as a mask for that type, says whether the block is loaded.
    """
    _require_indices(offsets, "u32")
    count = target.arch.vector_bytes // BLOCK_BYTES

    def locate(numbers: Array, active: Array) -> Array:
        starts, active = numbers[:count].astype(np.int64), active[:count]
        if (odd := starts[active & (starts % BLOCK_BYTES != 0)]).size:
            message = f"`{offsets.name}` holds {odd[0]}, which is no multiple of {BLOCK_BYTES}"
            raise Fault("misaligned", message, help="give each block's offset in bytes", at=offsets.name)
        return _bytes_of(starts, active, BLOCK_BYTES)

    return Scattered(
        src, BLOCK_BYTES, lanes(v), [lanes(offsets), Lanes(p, U32)], locate, _first_indices(count)
    )
