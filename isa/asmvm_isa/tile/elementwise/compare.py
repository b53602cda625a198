"""Comparing tiles into packed bits, and selecting by them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    InstructionSet,
    Region,
    Same,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    measures,
    when,
)
from asmvm_isa.conditions import alike, of_size, of_type, same_valid_shape, set_to, several_rows
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.numeric import bits
from asmvm_isa.numeric.arithmetic import COMPARISONS, Comparison, with_constant
from asmvm_isa.operands import AnyVec, Vec, round_up, rows_of_bits, scratch_bytes, style_of, works_in_memory
from asmvm_isa.steps import REPEAT_BYTES
from asmvm_isa.tile.elementwise.rules import row_major, row_major_and_alike
from asmvm_isa.tile.routines import S_TO_V, V_TO_S

instructions = InstructionSet("Comparing and selecting on tiles")

_LEAST_BITS_STORED = 128
"""By one store of a mask register."""

_ROW_FOR_ROW = alike(measures.valid_rows("a mask"))
_COMPARING = memory_routines(
    of_size("mask", 1, help="declare `{mask}` as u8"),
    *when(
        of_type("a", "i16 u16 i32"),
        set_to("mode", "eq ne", code="unsupported-dtype", help="convert `{a}` to f32 first, with TCVT"),
    ),
)
_WITH_SCALAR = [row_major("mask a"), _COMPARING, tile_routines(_ROW_FOR_ROW)]


def _compare(
    target: Target, mode: Comparison, mask: Tile, a: Tile, b: Region | float, shape: tuple[int, int]
) -> Work:
    test = COMPARISONS[mode]
    as_f16 = works_in_memory(target) and a.dtype.size == np.float16().itemsize and not a.dtype.is_float
    result = rows_of_bits(mask, *shape)
    stored = _mask_bytes_stored(target, mode, mask, a, shape)
    pads_with_zeros = style_of(target) == "register" and stored > result.shape[1]

    def packed(truths: Array) -> Array:
        return np.pad(bits.pack(truths), [(0, 0), (0, stored - result.shape[1])])

    kernel, flow = bits.comparing(
        (lambda x, y: test(x.view(np.float16), y.view(np.float16))) if as_f16 else test,
        packed if pads_with_zeros else bits.pack,
    )
    inputs: list[Region] = [a.shaped(*_compared_shape(target, shape, a))]
    if isinstance(b, Region):
        inputs.append(b)
    else:
        kernel = with_constant(kernel, 1, a.dtype.scalar(b))
    output = rows_of_bits(mask, shape[0], 8 * stored) if pads_with_zeros else result
    is_valid = np.arange(inputs[0].shape[1]) < shape[1]

    def valid_flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array | tuple[Array, ...]:
        # Whole bytes of a mask are stored, so its spare bits must not count as undefined data.
        return flow([each * is_valid for each in undefined], values)

    work = Work(kernel, inputs, [output], valid_flow, overlap="never")
    if mask.offset in (each.offset for each in inputs):
        # Like a narrowing cast, it writes only over what it has read.
        work.overlap = "any"
    elif works_in_memory(target) and stored > result.shape[1]:
        work.scratch = [mask.window(0, result.shape[1], shape[0], stored - result.shape[1])]
    if works_in_memory(target) and mode == "ne":
        # Such a routine makes `ne` by inverting `eq`, after a barrier.
        work.read_early, work.written_early = inputs, [output, *work.scratch]
    return work


def _compared_shape(target: Target, shape: tuple[int, int], a: Tile) -> tuple[int, int]:
    """A `memory` routine has no mask, so the columns after the valid ones fill up the last byte."""
    return (shape[0], min(round_up(shape[1], 8), a.capacity[1])) if works_in_memory(target) else shape


def _mask_bytes_stored(target: Target, mode: Comparison, mask: Tile, a: Tile, shape: tuple[int, int]) -> int:
    """In each row. A routine stores the bits of whole repeats, and a `memory` one inverts whole rows."""
    room = (mask.columns if mask.is_window else mask.capacity[1]) * mask.dtype.size
    lanes = REPEAT_BYTES // a.dtype.size
    if 0 in shape:
        return 0
    if not works_in_memory(target):
        lanes = max(lanes, _LEAST_BITS_STORED)
    elif mode == "ne":
        return room
    return min(room, (shape[1] + -shape[1] % lanes) // 8)


@instructions.define(
    "TCMP",
    pipe="V",
    rules=[
        row_major("mask a b"),
        _COMPARING,
        memory_routines(same_valid_shape("a b"), _ROW_FOR_ROW),
        register_routines.when(
            (of_size("a", 4), several_rows("a")),
            Same(measures.row_bytes("a b"), why="the routine steps through each by the rows of the other"),
        ),
    ],
)
def compare_tiles(target: Target, mask: AnyVec, a: Vec, b: Vec, mode: Comparison = "eq") -> Work:
    """Compare over the valid region of `a`. Column k gives bit k % 8 of byte k / 8 in that row of `mask`.

    A chip writes on to the end of a repeat: 3510 with zeros, and 2201 with undefined bits. There the
    spare bits of the last byte compare the columns that follow the valid ones.
    """
    shape = common_shape(a, b)
    return _compare(target, mode, mask, a, b.shaped(*_compared_shape(target, shape, a)), shape)


@instructions.define("TCMPS", pipe="V", rules=_WITH_SCALAR)
def compare_with_scalar(target: Target, mask: AnyVec, a: Vec, b: float, mode: Comparison = "eq") -> Work:
    """TCMP against a number. 2201 compares the bits of 16-bit integers as if they were f16."""
    return _compare(target, mode, mask, a, b, common_shape(a))


@instructions.define("TCMPS", pipe="V", rules=_WITH_SCALAR)
def compare_with_element(target: Target, mask: AnyVec, a: Vec, b: Vec, mode: Comparison = "eq") -> Work:
    """The same against the first element of `b`. 3510 compares 64-bit tiles element by element, as TCMP does.

    On 2201 it is S that reads the element, after flags 0 from V and from MTE2.
    """
    shape = common_shape(a)
    by_element = style_of(target) == "register" and a.dtype.size == np.int64().itemsize
    work = _compare(target, mode, mask, a, b.shaped(*shape) if by_element else b.window(0, 0, 1, 1), shape)
    if works_in_memory(target):
        work.barrier_before, work.flags_before = True, [V_TO_S, ("MTE2", "S", 0)]
    return work


def _select(target: Target, dst: Tile, mask: Tile, a: Tile, b: Tile | float, tmp: Tile | None) -> Work:
    tiles = [a, b] if isinstance(b, Tile) else [a]
    shape = common_shape(dst, *tiles)
    kernel, flow = bits.selecting(partial(bits.unpack, count=shape[1]))
    if not isinstance(b, Tile):
        kernel = with_constant(kernel, 2, dst.dtype.scalar(b))
    work = Work(kernel, [tile.shaped(*shape) for tile in tiles], [dst.shaped(*shape)], flow)
    if work.is_empty:
        return work
    work.inputs = [rows_of_bits(mask, *shape), *work.inputs]
    if works_in_memory(target):
        if tmp is not None:
            work.scratch = _select_scratch(tmp, work, holds_scalar=not isinstance(b, Tile))
        work.written_early, work.is_scratch_early, work.barrier_before = work.scratch, True, not work.scratch
        if not isinstance(b, Tile):
            work.flags_before = [S_TO_V]
    return work


def _select_scratch(tmp: Tile, work: Work, *, holds_scalar: bool) -> list[Region]:
    """`tmp` passes the number once, or else the address of the mask before each row."""
    (result,) = work.outputs
    size = result.dtype.size
    scratch = scratch_bytes(tmp, size if holds_scalar else BLOCK_BYTES // size)
    is_used_once = holds_scalar or result.shape[0] == 1
    # What it passes is latched before any of the result is written, so the result may cover it.
    is_covered = scratch.may_meet(result) and not any(map(scratch.may_meet, work.inputs))
    return [] if is_used_once and is_covered else [scratch]


_SELECTING_A_SCALAR = row_major_and_alike("dst a")


@instructions.define(
    "TSEL",
    pipe="V",
    rules=[
        row_major("dst a b"),
        tile_routines(
            Same(measures.shape("dst a b"), why="the library takes the three as tiles of one C++ type")
        ),
        register_routines(
            *when(
                (of_size("dst", 1, 2, 4), several_rows("dst")),
                of_size(
                    "mask",
                    1,
                    why="the routine takes the mask's columns for its bytes",
                    help="declare `{mask}` as u8",
                ),
            ),
            *when(
                of_size("dst", 1),
                Within(
                    measures.valid_columns("dst"),
                    most=REPEAT_BYTES,
                    why="the routine reads the wrong bits for further columns",
                ),
            ),
        ),
    ],
)
def select(target: Target, dst: Vec, mask: AnyVec, a: Vec, b: Vec, tmp: AnyVec | None = None) -> Work:
    """Take `a` where the bit of `mask`, packed as by TCMP, is set, and `b` elsewhere."""
    return _select(target, dst, mask, a, b, tmp)


@instructions.define("TSELS", pipe="V", rules=_SELECTING_A_SCALAR)
def select_scalar(target: Target, dst: Vec, mask: AnyVec, a: Vec, tmp: AnyVec | None, b: float) -> Work:
    """TSEL with a number for `b`."""
    return _select(target, dst, mask, a, b, tmp)


@instructions.define("TSELS", pipe="V", rules=_SELECTING_A_SCALAR)
def select_scalar_without_tmp(target: Target, dst: Vec, mask: AnyVec, a: Vec, b: float) -> Work:
    """The same with no scratch tile."""
    return _select(target, dst, mask, a, b, None)
