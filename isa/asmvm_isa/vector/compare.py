"""Comparing vectors into packed bits, and selecting by them."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    Fault,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tile,
    Work,
    misalignment,
    move,
)
from asmvm_isa.conditions import lies_in, of_type
from asmvm_isa.conversion import Switch
from asmvm_isa.dtypes import U8
from asmvm_isa.libraries import memory_units
from asmvm_isa.numeric import bits
from asmvm_isa.numeric.arithmetic import COMPARISONS, Comparison, Kernel, swapped, with_constant
from asmvm_isa.operands import AnyVec, OneElement, Vec
from asmvm_isa.steps import REPEAT_BYTES
from asmvm_isa.tile.irregular.gather import reachable
from asmvm_isa.traits import VectorRoutines, VectorUnit
from asmvm_isa.vector.addressing import NARROW_FIELD, WIDE_FIELD, Extent, Sweep, with_extent, within_window
from asmvm_isa.vector.repeats import buffered, fed_with, lane_by_lane
from asmvm_isa.vector.rules import ELEMENT_RULES, SWAP_RULES, extent_rules, packed_bits_rules

instructions = InstructionSet("Comparing and selecting on vectors")

Bits = Annotated[Tile, Takes("ub spr", typed=False)]
"""Packed bits, in UB or in the compare mask register."""
_MaskBytes = Annotated[Tile, Takes("ub spr", typed=False, aligned=False)]
_MASK_REGISTER_BYTES = 16

_MIRRORED: dict[Comparison, Comparison] = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_REUSED_BITS, _FRESH_BITS_WITH_SCALAR, _FRESH_BITS = range(3)
"""The modes of VSEL."""

_SELECT_RULES = [*extent_rules("dst"), *packed_bits_rules("bits", "u8 u16 u32 u64")]
_NO_FLOATS = memory_units(
    of_type(
        "dst",
        "u8 i8 u16 i16 u32 i32 u64 i64",
        code="unsupported-dtype",
        why="a compare writes one bit for each lane, not a number",
        help="declare `{dst}` as u8",
    )
)


def _tiles(a: Tile, b: Tile | float | None) -> list[Tile]:
    return [a, b] if isinstance(b, Tile) else [a]


def _first_bits(tile: Tile, count: int) -> Region:
    return within_window(tile, tile.flat(-(-count // 8), dtype=U8))


def _ordered_and_unequal(a: Array, b: Array) -> Array:
    return (a < b) | (a > b)


def _spread_and_pack(positions: Array, count: int, truths: Array) -> Array:
    spread = np.zeros(count, bool)
    spread[positions] = truths
    return bits.pack(spread)


def _compare(target: Target, mode: Comparison, dst: Tile, b: Tile | float | None, sweep: Sweep) -> Work:
    """Write the bits of whole repeats, which are 0 for the lanes that do not run.

    With no `b`, the kernel takes that before `a`.
    """
    unit, a, count = target.arch.trait(VectorUnit), sweep.tiles[0], sweep.repeats * sweep.lanes
    if a.dtype.name in unit.equality_only and mode != "eq":
        raise Fault(
            "unsupported-dtype",
            f"{target.arch.name} compares {a.dtype} only with `eq`",
            help=f"convert `{a.name}` to f32 first, with VCAST",
            at=a.name,
        )
    if dst.space == "spr":
        if sweep.repeats > 1:
            message = f"the compare mask holds the bits of one repeat, not of {sweep.repeats}"
            raise Fault("operand", message, help="compare into a tile in UB", at=dst.name)
        count = max(count, 8 * _MASK_REGISTER_BYTES)
    inputs = [sweep.region(place) for place in range(len(sweep.tiles))]
    result = _first_bits(dst, count if inputs[0].size else 0)
    kernel, flow = bits.comparing(
        _ordered_and_unequal if mode == "ne" and not unit.nan_is_unequal else COMPARISONS[mode],
        bits.pack if inputs[0].size == count else partial(_spread_and_pack, sweep.positions, count),
    )
    if b is None:
        kernel = swapped(kernel)
    elif not isinstance(b, Tile):
        kernel = with_constant(kernel, 1, a.dtype.scalar(b))

    def repeats_in_order(region: Region) -> Array:
        return (8 * np.arange(result.size) if region is result else sweep.positions) // sweep.lanes

    return Work(kernel, inputs, [result], flow, overlap=repeats_in_order)


def compare_repeats(
    target: Target, mode: Comparison, dst: Tile, a: Tile, b: Tile | float | None, extent: Extent
) -> Work:
    tiles = _tiles(a, b)
    most_blk = NARROW_FIELD if isinstance(b, Tile) else WIDE_FIELD
    sweep = extent.skipping(0, len(tiles) + 1).over(*tiles, most_blk=most_blk)
    if target.arch.trait(VectorUnit).uses_registers or dst.space == "spr":
        return _compare(target, mode, dst, b, sweep)
    if extent.kept.is_count and not extent.is_counted:
        # The vendor's TREMS compares rows of 16 elements in counter mode, and its test passes on a chip.
        return _compare(target, mode, dst, b, sweep)
    compared = sweep.count - sweep.count % sweep.lanes
    work = _compare(target, mode, dst, b, replace(sweep, count=compared, mask=None))
    if compared < sweep.count:
        dropped = Fault(
            "truncated",
            f"{target.arch.name} compares whole repeats of {REPEAT_BYTES} bytes, so only {compared:,} of "
            f"{sweep.count:,} elements of `{a.name}` get a bit in `{dst.name}`",
            help=f"compare a multiple of {sweep.lanes} elements of {a.dtype}",
        )
        work.faults = [dropped]
    return work


@instructions.define(
    "VCMP", pipe="V", rules=[*extent_rules("a"), *packed_bits_rules("dst", "u8 i8"), _NO_FLOATS]
)
@with_extent
def compare(target: Target, dst: Bits, a: Vec, b: Vec, mode: Comparison = "eq", *, extent: Extent) -> Work:
    """Compare lane by lane, by default over all of `a`. Lane k gives bit k % 8 of byte k / 8 of `dst`.

    It writes the bits of whole repeats, one after another, whatever the strides of `dst`. A chip
    with vector registers writes 0 for a lane that is masked off or past `count`. The others ignore
    the mask and drop a partial repeat, which is the error `truncated`, except in counter mode.
    Whether `ne` holds for a NaN depends on the chip.

    A `dst` in `spr` is the compare mask register: it takes 128 bits from one repeat, under the mask.
    """
    return compare_repeats(target, mode, dst, a, b, extent)


@instructions.define(
    "VCMPS", pipe="V", rules=[*extent_rules("a"), *packed_bits_rules("dst", "u8"), _NO_FLOATS, SWAP_RULES]
)
@with_extent
def compare_with_scalar(
    target: Target,
    dst: AnyVec,
    a: Vec,
    b: float,
    mode: Comparison = "eq",
    *,
    swap: Switch | None = None,
    extent: Extent,
) -> Work:
    """VCMP against a number. With `swap=on`, `a` and `b` change places."""
    return compare_repeats(target, _as_written(mode, swap), dst, a, b, extent)


@instructions.define(
    "VCMPS", pipe="V", rules=[*extent_rules("a"), *packed_bits_rules("dst", "u8"), ELEMENT_RULES]
)
@with_extent
def compare_with_element(
    target: Target,
    dst: AnyVec,
    a: Vec,
    *,
    element: OneElement,
    mode: Comparison = "eq",
    swap: Switch | None = None,
    extent: Extent,
) -> Work:
    """The same, where `b` is the first element of `element`. Only a chip with vector registers can."""
    return fed_with(compare_repeats(target, _as_written(mode, swap), dst, a, None, extent), element)


def _as_written(mode: Comparison, swap: Switch | None) -> Comparison:
    return _MIRRORED.get(mode, mode) if swap == "on" else mode


@instructions.define("VMOVMASK", pipe="V")
def move_mask(target: Target, dst: _MaskBytes, src: _MaskBytes) -> Work:
    """Copy the 16 bytes of the compare mask register, which lies in `spr`, to UB or from it."""
    if dst.space == src.space:
        raise Fault(
            "operand",
            f"VMOVMASK copies between UB and SPR, but both operands lie in {dst.space.upper()}",
            help="copy within UB with COPY",
            at=src.name,
        )
    for tile in (dst, src):
        if fault := misalignment(
            tile.owner, tile.offset, f"this part of `{tile.name}`", _MASK_REGISTER_BYTES
        ):
            raise fault
    return move(*(_first_bits(tile, 8 * _MASK_REGISTER_BYTES) for tile in (dst, src)))


def _require_mode(target: Target, mode: int, fitting: tuple[int, ...]) -> None:
    if mode not in fitting:
        raise Fault(
            "operand",
            f"these operands do not fit mode {mode} of VSEL",
            help="modes 0 and 2 take a tile for `b`, and mode 1 a number",
            at="mode",
        )
    offered = target.arch.trait(VectorUnit).select_modes
    if mode not in offered:
        raise Fault(
            "unsupported-op",
            f"VSEL on {target.arch.name} has no mode {mode}, only {', '.join(map(str, offered))}",
            help="select between two tiles, one repeat of 256 bytes at a time",
        )


def _bits_of_lanes(tile: Tile, sweep: Sweep, mode: int, first_byte: int) -> tuple[Region, bits.Packer]:
    """The bytes that the running lanes consult, and how to get each lane's bit from them."""
    if sweep.is_unmasked and mode != _REUSED_BITS and not first_byte:
        return _first_bits(tile, sweep.count), partial(bits.unpack, count=sweep.count)
    byte, bit = np.divmod(sweep.positions % sweep.lanes if mode == _REUSED_BITS else sweep.positions, 8)
    needed, index = np.unique(byte, return_inverse=True)
    places = 8 * index + bit
    return within_window(tile, tile.picked(first_byte + needed, U8)), lambda packed: bits.unpack(packed)[
        places
    ]


def _last_input_first(kernel: Kernel) -> Kernel:
    return lambda b, packed, a, out: kernel(packed, a, b, out)


def _select(
    target: Target,
    mask: Tile,
    b: Tile | float | None,
    sweep: Sweep,
    mode: int,
    swap: Switch | None = None,
    first_byte: int = 0,
) -> Work:
    """With no `b`, the kernel takes that before its other inputs."""
    # The tiles' bounds are checked first, since they limit the count.
    work = lane_by_lane(np.copyto, sweep)
    consulted, unpacked = _bits_of_lanes(mask, sweep, mode, first_byte)
    kernel, flow = bits.selecting(unpacked, swapped=swap == "on")
    if b is None:
        kernel = _last_input_first(kernel)
    elif not isinstance(b, Tile):
        kernel = with_constant(kernel, 2, sweep.tiles[0].dtype.scalar(b))
    if callable(work.overlap):
        # The bits are read throughout, so no block may overwrite any.
        kernel = buffered(kernel)
        work.overlap = lambda region: (
            np.array(sweep.count) if region is consulted else sweep.blocks_in_order(region)
        )
    return replace(work, kernel=kernel, inputs=[consulted, *work.inputs], flow=flow)


def _as_routine(target: Target, work: Work, mode: int, extent: Extent) -> Work:
    """The routine loads a register with the bits, their address or the number, and then runs a barrier."""
    if not target.arch.trait(VectorUnit).uses_registers:
        closing = target.arch.trait(VectorRoutines).select_modes_with_barrier
        work.barrier_after = extent.is_counted and mode in closing
        if mode == _REUSED_BITS:
            work.read_early = [work.inputs[0]]
        else:
            work.barrier_before, work.borrows = True, "ub"
    return work


@instructions.define("VSEL", pipe="V", rules=_SELECT_RULES)
@with_extent
def select(
    target: Target, dst: Vec, bits: Bits, a: Vec, b: Vec, mode: int | None = None, *, extent: Extent
) -> Work:
    """Take `a` where the lane's bit, packed as by VCMP, is set, and `b` elsewhere.

    In mode 2, the default, each repeat takes fresh bits; in mode 0 all use those of the first.
    Strides for `bits` have no effect and may be left out. On a chip with no vector registers, modes 1
    and 2 work in the reserved top of UB, and every mode runs a barrier on V before it selects; mode 0
    reads `bits` before that barrier. On 2201 and 2002, the form with `count` also ends with a barrier.

    `bits` in `spr` are the compare mask register, which serves mode 0 with no barrier.
    """
    sweep = extent.skipping(1, 4).over(dst, a, b)
    if mode is None:
        # For one repeat the two choose alike, and every chip has mode 0.
        lacks_default = _FRESH_BITS not in target.arch.trait(VectorUnit).select_modes
        is_reused = bits.space == "spr" or (lacks_default and sweep.repeats <= 1)
        mode = _REUSED_BITS if is_reused else _FRESH_BITS
    _require_mode(target, mode, (_REUSED_BITS,) if bits.space == "spr" else (_REUSED_BITS, _FRESH_BITS))
    work = _select(target, bits, b, sweep, mode)
    return work if bits.space == "spr" else _as_routine(target, work, mode, extent)


@instructions.define("VSEL", pipe="V", rules=[*_SELECT_RULES, of_type("offset", "u32")])
@with_extent
def select_at_offset(
    target: Target, dst: Vec, bits: AnyVec, a: Vec, b: Vec, *, offset: _MaskBytes, extent: Extent
) -> Work:
    """Mode 2 with no barrier. The bits start as many bytes into `bits` as the first element of `offset` says.

    A chip takes that from the compare mask register. It must be a multiple of 32.
    """
    _require_mode(target, _FRESH_BITS, (_FRESH_BITS,))
    sweep, start = extent.skipping(1, 4).over(dst, a, b), offset.flat(1)

    def narrow(values: Array) -> Work:
        first = int(values[0])
        if fault := misalignment(bits.owner, bits.offset + first, "the address of the bits", BLOCK_BYTES):
            raise fault
        work = _select(target, bits, b, sweep, _FRESH_BITS, first_byte=first)
        kernel, flow = work.kernel, work.flow
        assert kernel
        return replace(
            work,
            kernel=lambda _, *arrays: kernel(*arrays),
            inputs=[start, *work.inputs],
            flow=lambda undefined, values: flow(undefined[1:], values[1:]),
        )

    inputs = [start, reachable(bits), *sweep.sources()]
    return Work(None, inputs, [sweep.destination()], overlap="any", narrow=narrow)


@instructions.define("VSEL", pipe="V", rules=[*_SELECT_RULES, SWAP_RULES])
@with_extent
def select_scalar(
    target: Target,
    dst: Vec,
    bits: AnyVec,
    a: Vec,
    b: float,
    mode: int = 1,
    *,
    swap: Switch | None = None,
    extent: Extent,
) -> Work:
    """Mode 1: a number for `b`, and fresh bits for each repeat. On 2201 no barrier follows.

    With `swap=on`, `a` and `b` change places.
    """
    _require_mode(target, mode, (_FRESH_BITS_WITH_SCALAR,))
    work = _select(target, bits, b, extent.skipping(1, 3).over(dst, a), mode, swap)
    return _as_routine(target, work, mode, extent)


@instructions.define(
    "VSEL", pipe="V", rules=[*_SELECT_RULES, SWAP_RULES, memory_units(lies_in("element", "spr"))]
)
@with_extent
def select_element(
    target: Target,
    dst: Vec,
    bits: AnyVec,
    a: Vec,
    *,
    element: OneElement,
    mode: int = 1,
    swap: Switch | None = None,
    extent: Extent,
) -> Work:
    """The same, where `b` is the first element of `element`, and no barrier runs.

    On a chip with no vector registers, that must be the compare mask register.
    """
    _require_mode(target, mode, (_FRESH_BITS_WITH_SCALAR,))
    sweep = extent.skipping(1, 3).over(dst, a)
    return fed_with(_select(target, bits, None, sweep, mode, swap), element)
