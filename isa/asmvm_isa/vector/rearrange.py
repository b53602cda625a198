"""Transposing and interleaving flat storage, and filling it with a sequence."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    Array,
    ControlRegister,
    Fault,
    InstructionSet,
    MultipleOf,
    OneOf,
    Region,
    Rules,
    SetControl,
    Target,
    Tile,
    Within,
    Work,
    measures,
    move,
)
from asmvm_isa.conditions import of_size
from asmvm_isa.libraries import memory_units, vector_units
from asmvm_isa.operands import AnyVec, Vec, nothing, scratch_bytes
from asmvm_isa.steps import MOST_REPEATS
from asmvm_isa.tile.irregular.rearrange import Result, rearranged, unweave, weave
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, consecutive, require_within, with_extent
from asmvm_isa.vector.repeats import lane_by_lane
from asmvm_isa.vector.rules import extent_rules

instructions = InstructionSet("Vector rearrangement")

_SIDE = 16
_VA_REGISTERS = _VA_ENTRIES = 8
_MOST_CHANNELS = _MOST_PIXELS = 4095

AddressLists = Annotated[
    tuple[tuple[int, ...], ...], ControlRegister("the address registers", ((),) * _VA_REGISTERS)
]

_HALVES = measures.value("dst_high src_high")
_BLOCK_RULES: Rules = [
    of_size("dst", 1, 2, 4, code="unsupported-dtype"),
    OneOf(_HALVES, (0, 1)),
    vector_units.when(
        of_size("dst", 2, 4),
        OneOf(_HALVES, (0,), code=DEBUG_ASSERT, why="only bytes are taken by half blocks"),
    ),
]
_PAIRS: Rules = [Within(measures.value("count"), least=0), MultipleOf(measures.value("count"), 2)]


@instructions.define("VTRANSPOSE", pipe="V", rules=[of_size("dst", 2, code="unsupported-dtype")])
def transpose(target: Target, dst: Vec, src: Vec) -> Work:
    """Transpose 16 rows of 16 elements of 2 bytes, which follow one another. It may work in place."""
    result, source = (consecutive(tile, _SIDE * _SIDE).reshaped(_SIDE, _SIDE) for tile in (dst, src))
    work = rearranged(lambda square: [square.T.copy()], [source], [result])
    work.overlap = "exact"
    return work


@instructions.define("VTRANSPOSE_4D", pipe="V")
def transpose_images(
    target: Target,
    dst: Vec,
    src: Vec,
    tmp: AnyVec,
    to: Literal["nhwc", "nchw"],
    *,
    shape: tuple[int, ...] = (1, _SIDE, 1, _SIDE),
) -> Work:
    """Turn NCHW into `nhwc`, or NHWC into `nchw`. Either way `shape` is `[n, c, h, w]`.

    `h * w` elements must be whole blocks. It works in `c + 2` units of `tmp` for `nhwc`, and `2 * c + 1`
    for `nchw`; a unit is 512 bytes, or 1,024 for a type of one byte. One channel is a copy, and needs none.
    """
    images, channels, pixels = _checked_shape(shape, dst)
    result, source = (consecutive(tile, images * channels * pixels) for tile in (dst, src))
    if not result.size:
        return nothing()
    if channels == 1:
        return move(result, source)
    axes = (channels, pixels) if to == "nhwc" else (pixels, channels)
    work = rearranged(lambda each: [each.reshape(images, *axes).swapaxes(1, 2).ravel()], [source], [result])
    units = channels + 2 if to == "nhwc" else 2 * channels + 1
    work.scratch = [scratch_bytes(tmp, units * BLOCK_BYTES * max(_SIDE, BLOCK_BYTES // dst.dtype.size))]
    if memory_units.is_on(target.arch):
        work.barrier_before, work.read_early, work.written_early = True, [source], work.scratch
    return work


@instructions.define("SET_VA", rules=[Within(measures.value("va"), least=0, most=_VA_REGISTERS - 1)])
def set_addresses(
    target: Target, va: int, low: tuple[int, ...], high: tuple[int, ...] = (), *, lists: AddressLists
) -> SetControl:
    """Put 8 offsets in bytes, `low` and then `high`, in one of `VTRANSPOSE_BLOCKS`'s 8 address registers."""
    entries = (*low, *high)
    if len(entries) != _VA_ENTRIES:
        message = f"an address register holds {_VA_ENTRIES} offsets, not {len(entries)}"
        raise Fault("operand", message, help="write `SET_VA 0, [0, 32, 64, 96, 128, 160, 192, 224]`")
    if stray := [entry for entry in entries if entry % BLOCK_BYTES]:
        message = f"the offset {stray[0]} is no multiple of {BLOCK_BYTES}"
        raise Fault("misaligned", message, help="each entry is the start of a block, in bytes")
    return SetControl((*lists[:va], entries, *lists[va + 1 :]))


@instructions.define("VTRANSPOSE_BLOCKS", pipe="V", rules=_BLOCK_RULES)
def transpose_blocks(
    target: Target,
    dst: Vec,
    src: Vec,
    *,
    va: tuple[int, ...] | None = None,
    blk: tuple[int, ...] = (1, 1),
    repeat: int = 1,
    rep: tuple[int, ...] = (0, 0),
    dst_high: int = 0,
    src_high: int = 0,
    lists: AddressLists,
) -> Work:
    """In each repeat, take 16 blocks of `src` as rows, and write the columns, in turn, to 16 blocks of `dst`.

    The blocks are `blk=[d, s]` apart. With `va=[d, s]` they are at the offsets in the address registers
    `d` and `d + 1`, and `s` and `s + 1`. Each repeat moves on by `rep=[d, s]` blocks; as on the chip, a
    single repeat does so before it starts. A type of one byte uses half of each block: the upper one
    with `dst_high=1` or `src_high=1`.
    """
    size = dst.dtype.size
    width = min(_SIDE, BLOCK_BYTES // size)
    repeats = np.arange(require_within("repeat", repeat, MOST_REPEATS)) + (repeat == 1)

    def region(place: int, tile: Tile, is_high: int) -> Region:
        if va is None:
            starts = np.arange(_SIDE) * BLOCK_BYTES * _one_of_two("blk", blk, place, WIDE_FIELD)
        else:
            starts = _listed(lists, _one_of_two("va", va, place, _VA_REGISTERS - 2))
        blocks = np.add.outer(repeats * BLOCK_BYTES * _one_of_two("rep", rep, place, WIDE_FIELD), starts)
        return tile.picked(np.add.outer(blocks, np.arange(width) * size + _SIDE * (size == 1 and is_high)))

    result, source = region(0, dst, dst_high), region(1, src, src_high)
    work = rearranged(lambda rows: [rows.swapaxes(1, 2).reshape(rows.shape)], [source], [result])
    work.overlap = lambda _: repeats[:, None, None]
    return work


@instructions.define("VINTLV", pipe="V", rules=_PAIRS)
def interleave(
    target: Target, dst0: Vec, dst1: Result, src0: Vec, src1: Vec, *, count: int | None = None
) -> Work:
    """Alternate `count` elements of each source. The first half goes to `dst0`, the rest to `dst1`."""
    return _woven(weave, [dst0, dst1], [src0, src1], count)


@instructions.define("VDINTLV", pipe="V", rules=_PAIRS)
def deinterleave(
    target: Target, dst0: Vec, dst1: Result, src0: Vec, src1: Vec | None = None, *, count: int | None = None
) -> Work:
    """Join `count` elements of each source. `dst0` gets the even ones, and `dst1` the odd ones."""
    return _woven(unweave, [dst0, dst1], [src0, src1] if src1 else [src0], count)


@instructions.define("VCI", pipe="V", rules=extent_rules("dst"))
@with_extent
def count_up(target: Target, dst: Vec, start: float, *, extent: Extent) -> Work:
    """Set each lane to `start` plus its number, which goes on from one repeat to the next.

    Each repeat adds to the values of the one before, so a float is rounded each time.
    """
    sweep, first = extent.over(dst, most_blk=WIDE_FIELD), dst.dtype.scalar(start)
    sweep.destination()  # Its bounds also limit the table below.
    steps = np.full((max(sweep.repeats, 1), sweep.lanes), sweep.lanes).astype(first.dtype)
    with np.errstate(over="ignore"):
        steps[0] = first + np.arange(sweep.lanes).astype(first.dtype)
        values = np.add.accumulate(steps, dtype=first.dtype).ravel()[sweep.positions]
    return lane_by_lane(lambda out: np.copyto(out, values), sweep)


def _checked_shape(shape: tuple[int, ...], dst: Tile) -> tuple[int, int, int]:
    if len(shape) != 4:
        raise Fault("operand", f"`shape` has 4 lengths, not {len(shape)}", help="write `shape=[n, c, h, w]`")
    images, channels, height, width = (require_within("shape", length, WIDE_FIELD) for length in shape)
    pixels = height * width
    if channels > _MOST_CHANNELS or (channels > 1 and pixels > _MOST_PIXELS):
        message = f"an image has at most {_MOST_CHANNELS} channels of {_MOST_PIXELS} pixels"
        raise Fault(
            "operand", f"{message}, not {channels} of {pixels}", help="transpose it in parts", at="shape"
        )
    run = pixels * dst.dtype.size * (images if channels == 1 else 1)
    if images and channels and run % BLOCK_BYTES:
        message = f"{pixels} pixels of {dst.dtype} are no whole number of blocks"
        raise Fault("operand", message, help=f"pad `h * w` to a multiple of {BLOCK_BYTES} bytes", at="shape")
    return images, channels, pixels


def _one_of_two(option: str, pair: tuple[int, ...], place: int, most: int) -> int:
    if len(pair) != 2:
        message = f"`{option}` has 2 entries, not {len(pair)}"
        raise Fault("operand", message, help="give the destination's, and then the source's", at=option)
    return require_within(option, pair[place], most)


def _listed(lists: AddressLists, first: int) -> Array:
    for register in (first, first + 1):
        if not lists[register]:
            message = f"nothing has set the address register {register}"
            raise Fault("uninit", message, help=f"add `SET_VA {register}, [...]`", at="va")
    return np.array(lists[first] + lists[first + 1])


def _woven(
    arrange: Callable[..., Sequence[Array]], results: list[Tile], sources: list[Tile], count: int | None
) -> Work:
    count = Extent(count).over(*sources).count
    if count % 2:
        raise Fault("operand", f"{count} elements are no whole number of pairs", help="give an even `count`")
    outputs = [consecutive(tile, count * len(sources) // 2) for tile in results]
    return rearranged(arrange, [consecutive(tile, count) for tile in sources], outputs)
