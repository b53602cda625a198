"""Conversions that come with arithmetic: quantization, its inverse, and a narrowed ReLU."""

from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    Array,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    Rule,
    Same,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    flows,
    measures,
    when,
)
from asmvm_isa.conditions import alike, laid_out, left_out, same_valid_shape, set_to, several_rows, supported
from asmvm_isa.conversion import conversion_steps, wider_lanes
from asmvm_isa.dtypes import F16, F32, I32, U8
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.numeric import arithmetic, casts
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import AnyVec, Vec, nothing, round_up, style_of, works_in_memory
from asmvm_isa.steps import by_repeats
from asmvm_isa.tile.elementwise.rules import BINARY
from asmvm_isa.tile.routines import THROUGH_SCALAR_UNIT, flat_scratch, row_scratch

instructions = InstructionSet("Quantization of tiles")

_ROWS_IN_A_BROADCAST = 8
"""One repeat spreads this many scales, each over a block."""
_MOST_ROWS_BROADCAST = 256


_PARAMETERS_ALIKE = [Same(measures.layout("scale offset")), Same(measures.shape("scale offset"))]


@instructions.family(
    {"TADDRELUCONV": arithmetic.ADD_RELU, "TSUBRELUCONV": arithmetic.SUB_RELU},
    pipe="V",
    rules=[
        supported("a", "f32 f16 i16"),
        *when(supported("a", "f32"), supported("dst", "f16")),
        *when(supported("a", "f16 i16"), supported("dst", "i8")),
        *BINARY,
    ],
)
def relu_and_narrow(operation: Operation, target: Target, dst: AnyVec, a: Vec, b: Vec) -> Work:
    """`dst = {.formula}`, computed in the sources' type and narrowed: f32 to f16, f16 or i16 to i8.

    The result is rounded to nearest with ties to even, and stops at the largest finite value.
    """
    compute = operation.kernel(a.dtype, target.saturate)
    narrow = casts.converter(a.dtype, dst.dtype, saturate=True)

    def kernel(x: Array, y: Array, out: Array) -> None:
        wide = np.empty(x.shape, x.dtype)
        compute(x, y, wide)
        narrow(wide, out)

    return _narrowing(target, kernel, dst, a, b)


@instructions.define(
    "TADDDEQRELU",
    pipe="V",
    domain="integer",
    rules=[
        supported("dst", "f16"),
        supported("a", "i32"),
        *BINARY,
        memory_routines(
            supported("tmp", "i32"),
            laid_out("tmp", "row"),
            Within(measures.valid_rows("tmp"), least=measures.valid_rows("dst"), code=DEBUG_ASSERT),
            Within(measures.valid_columns("tmp"), least=measures.valid_columns("dst"), code=DEBUG_ASSERT),
        ),
    ],
)
def add_and_dequantize(target: Target, dst: AnyVec, a: Vec, b: Vec, scale: float, tmp: AnyVec) -> Work:
    """`dst = max((a + b) * scale, 0)`: the sum in i32, the product in f32, and the result in f16.

    The result stops at the largest finite value, but on 2201 only in a run that saturates. 2201 works in
    `tmp`, `a` and `b`, leaves all three undefined, and ends in a barrier on V.
    """
    factor, relu = F32.scalar(scale), arithmetic.RELU.kernel(F32)
    narrow = casts.converter(F32, F16, saturate=target.saturate or not works_in_memory(target))

    def kernel(x: Array, y: Array, out: Array) -> None:
        scaled = (x + y).astype(F32.numpy) * factor
        relu(scaled, scaled)
        narrow(scaled, out)

    work = _narrowing(target, kernel, dst, a, b)
    if works_in_memory(target) and not work.is_empty:
        rows, columns = work.outputs[0].shape
        if work.inputs[0].geometry() == work.inputs[1].geometry():
            # The same bytes twice are one region to destroy, not two that overlap.
            work.inputs = [work.inputs[0]] * 2
        work.scratch = [row_scratch(target, tmp, rows, columns * I32.size), *_worked_in(work, *work.inputs)]
        work.read_early, work.written_early, work.barrier_after = work.inputs, work.scratch[:1], True
    return work


def _in_one_column(parameter: str) -> list[Rule]:
    return when(
        several_rows(f"src {parameter}"),
        laid_out(
            parameter,
            "col",
            why="the routine reads one value for each row from consecutive addresses",
            help=f"declare `{{{parameter}}}` with one column and `layout=col`",
        ),
    )


_TO_INTEGERS = (supported("src scale", "f32"), set_to("quant_type", "by_type int8_sym int8_asym"))
"""The other forms are those of microscaling."""


@instructions.define(
    "TQUANT",
    pipe="V",
    domain="float",
    rules=[
        *when(set_to("quant_type", "int8_sym"), supported("dst", "i8"), supported("src", "f32")),
        *when(set_to("quant_type", "int8_asym"), supported("dst", "u8"), supported("src", "f32")),
        *when(_TO_INTEGERS, supported("dst", "i8 u8")),
        tile_routines.when(
            _TO_INTEGERS, laid_out("dst src", "row"), *_in_one_column("scale"), *_PARAMETERS_ALIKE
        ),
        register_routines.when(
            (*_TO_INTEGERS, supported("dst", "u8"), left_out("offset")), *_in_one_column("tmp")
        ),
        memory_routines.when(
            _TO_INTEGERS,
            laid_out("scale", "col", code=DEBUG_ASSERT),
            OneOf(measures.valid_columns("scale offset"), (1,), code=DEBUG_ASSERT),
            alike(measures.valid_rows("src scale offset")),
        ),
    ],
)
def quantize(
    target: Target,
    dst: AnyVec,
    src: Vec,
    scale: AnyVec,
    tmp: AnyVec | None = None,
    offset: AnyVec | None = None,
    *,
    quant_type: Literal["by_type", "int8_sym", "int8_asym", "mxfp8", "mxfp4_e2m1"] = "by_type",
) -> Work:
    """`dst = src * scale` as i8, or `src * scale + offset` as u8, rounded to even and clamped.

    `scale` and `offset` have one f32 for each row, in column 0. `scale` multiplies, as in the vendor's
    routines, so it is the reciprocal of the step. A u8 result's `offset` may take the place of `tmp`.
    The register-based chips cover the valid shape of `src`. 2201 needs a `tmp` as large as `src`, leaves
    both undefined, and ends in a barrier on V. For the MX formats, see `TQUANT_MX`.
    """
    if quant_type.startswith("mx") or src.dtype is not F32 or scale.dtype.size == 1:
        raise Fault(
            "operand",
            "TQUANT quantizes f32 to i8 or u8, with an f32 scale for each row",
            help="for an MX format, write `TQUANT_MX dst, src, exp, max, scaling`",
        )
    if dst.dtype is U8 and offset is None:
        tmp, offset = None, tmp
    if (offset is None) == (dst.dtype is U8):
        message = "TQUANT takes an offset for a u8 result, and none for an i8 one"
        raise Fault(
            "operand", message, help="write `TQUANT u, src, scale, tmp, offset` or `i, src, scale, tmp`"
        )
    shape = common_shape(src, dst) if style_of(target) == "register" else common_shape(dst, src)
    if 0 in shape:
        return nothing()
    source = src.shaped(*shape)
    parameters = [_for_each_row(target, each, source.rows) for each in (scale, offset) if each is not None]
    narrow = casts.converter(F32, dst.dtype)

    def kernel(values: Array, factors: Array, *rest: Array) -> None:
        *offsets, out = rest
        narrow(sum(offsets, values * factors), out)

    steps = by_repeats(wider_lanes(dst, src))
    work = Work(kernel, [source, *parameters], [dst.shaped(*shape)], flows.by_element, overlap=steps)
    if works_in_memory(target):
        blocks, whole = _quantization_scratch(target, source, tmp)
        work.scratch = [whole, *_worked_in(work, source, *_staged_halves(source))]
        work.read_early, work.written_early, work.barrier_after = parameters[:1], [blocks], True
    return work


@instructions.define(
    "TDEQUANT",
    pipe="V",
    domain="integer",
    rules=[
        supported("dst scale offset", "f32"),
        supported("src", "i8 i16"),
        tile_routines(laid_out("dst src", "row"), *_PARAMETERS_ALIKE, same_valid_shape("dst src")),
        register_routines(alike(measures.valid_rows("dst scale offset"))),
    ],
)
def dequantize(target: Target, dst: AnyVec, src: Vec, scale: AnyVec, offset: AnyVec) -> Work:
    """`dst = (src - offset) * scale` in f32, from i8 or i16.

    `scale` and `offset` have one f32 for each row, in column 0. 2201 reads them on S, between flags of
    event 0 from V and back, and ends in a barrier on V. The register-based chips write a row of more
    than 64 elements in whole vectors of 64, and leave the tile's columns past the valid ones undefined.
    """
    shape = common_shape(dst, src)
    if 0 in shape:
        return nothing()
    result, parameters = dst.shaped(*shape), [each.shaped(shape[0], 1) for each in (scale, offset)]
    lanes = wider_lanes(dst, src)
    work = Work(
        lambda codes, factors, offsets, out: np.multiply(codes - offsets, factors, out),
        [src.shaped(*shape), *parameters],
        [result],
        flows.by_element,
        overlap="never" if works_in_memory(target) else by_repeats(lanes),
    )
    if works_in_memory(target):
        work.flags_before, work.barrier_after = THROUGH_SCALAR_UNIT, True
        work.read_early, work.written_early, work.early_before_flags = work.inputs[:1], [result], True
    elif style_of(target) == "register" and result.columns > lanes and result.columns % lanes:
        rest = _rest_of_vectors(result, lanes)
        work.scratch = [rest] if rest.size else []
    return work


def _narrowing(target: Target, kernel: Kernel, dst: Tile, a: Tile, b: Tile) -> Work:
    shape = common_shape(dst, a, b)
    inputs, steps = [a.shaped(*shape), b.shaped(*shape)], conversion_steps(target, dst, a)
    return Work(kernel, inputs, [dst.shaped(*shape)], flows.by_element, overlap=steps)


def _worked_in(work: Work, *sources: Region) -> list[Region]:
    """The sources that a routine destroys, but for one that then holds its result."""
    return [source for source in sources if not source.may_meet(work.outputs[0])]


def _for_each_row(target: Target, parameter: Tile, rows: int) -> Region:
    if parameter.dtype is not F32:
        message = f"`{parameter.name}` is {parameter.dtype}, but TQUANT needs f32 there"
        raise Fault("unsupported-dtype", message, help="declare it as f32", at=parameter.name, certain=True)
    if style_of(target) == "ideal" or parameter.layout == "col":
        return parameter.shaped(rows, 1)
    return parameter.flat(rows).reshaped(rows, 1)


def _quantization_scratch(target: Target, source: Tile, tmp: Tile | None) -> tuple[Region, Region]:
    """The part that first holds a block for each scale, and all of it, once it holds the source as i32."""
    pitch = source.owner.capacity[1]
    if tmp is None:
        rows = max(source.rows, _ROWS_IN_A_BROADCAST)
        raise Fault(
            "operand",
            f"TQUANT on {target.arch.name} needs a scratch tile",
            help=f"declare `.tile tmp ub f32[{rows}, {pitch}]` and name it fourth",
        )
    blocks = min(round_up(source.rows, _ROWS_IN_A_BROADCAST), _MOST_ROWS_BROADCAST)
    integers = (source.rows - 1) * pitch + source.columns
    whole = flat_scratch(target, tmp, max(blocks * BLOCK_BYTES, integers * I32.size))
    return flat_scratch(target, tmp, blocks * BLOCK_BYTES), whole


def _staged_halves(source: Tile) -> list[Region]:
    """What the routine overwrites outside the valid region when it keeps f16 rows at the source's address."""
    pitch, rows = source.owner.capacity[1], np.arange(source.rows)[:, None]
    staged = rows * (round_up(pitch, BLOCK_BYTES // F16.size) // 2) + np.arange(-(-source.columns // 2))
    rest = np.setdiff1d(staged, rows * pitch + np.arange(source.columns))
    return [source.picked(rest * F32.size)] if rest.size else []


def _rest_of_vectors(result: Tile, lanes: int) -> Region:
    """What each row's last vector covers outside the result."""
    pitch, width = result.owner.capacity[1], round_up(result.columns, lanes)
    covered = np.arange(result.rows)[:, None] * pitch + np.arange(width)
    rest = np.setdiff1d(covered, covered[:, : result.columns]) * F32.size
    # The vendor's own test lets the last row run past its tile, so those bytes are not followed.
    return result.picked(rest[rest < result.address + result.owner.layout.size - result.offset])
