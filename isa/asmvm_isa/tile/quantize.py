"""Conversions that come with arithmetic: quantization, its inverse, and a narrowed ReLU."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Target, Tile, Work, common_shape, flows
from asmvm_isa.conversion import bearable_overlap, require_pair
from asmvm_isa.dtypes import F16, F32, I8, I16, I32, U8
from asmvm_isa.numeric import arithmetic, casts
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout, works_in_memory
from asmvm_isa.tile.element_types import require_type
from asmvm_isa.tile.scratch import flat_scratch

instructions = InstructionSet("Quantization of tiles")

_NARROWINGS = {"f32": ("f16",), "f16": ("i8",), "i16": ("i8",)}
_QUANTIZED = {"int8_sym": I8, "int8_asym": U8}


@instructions.family({"TADDRELUCONV": arithmetic.ADD_RELU, "TSUBRELUCONV": arithmetic.SUB_RELU}, pipe="V")
def relu_and_narrow(operation: Operation, target: Target, dst: AnyVec, a: Vec, b: Vec) -> Work:
    """`dst = {.formula}`, computed in the sources' type and narrowed: f32 to f16, f16 or i16 to i8.

    The result is rounded to nearest with ties to even, and stops at the largest finite value.
    """
    require_pair(target, _NARROWINGS, dst, a)
    compute = operation.kernel(a.dtype, target.saturate)
    narrow = casts.converter(a.dtype, dst.dtype, saturate=True)

    def kernel(x: Array, y: Array, out: Array) -> None:
        wide = np.empty(x.shape, x.dtype)
        compute(x, y, wide)
        narrow(wide, out)

    return _narrowing(kernel, dst, a, b)


@instructions.define("TADDDEQRELU", pipe="V", domain="integer")
def add_and_dequantize(target: Target, dst: AnyVec, a: Vec, b: Vec, scale: float, tmp: AnyVec) -> Work:
    """`dst = max((a + b) * scale, 0)`: the sum in i32, the product in f32, and the result in f16.

    The result stops at the largest finite value. 2201 works in `tmp`, and ends in a barrier on V.
    """
    require_type(target, dst, F16)
    require_type(target, a, I32)
    factor, relu = F32.scalar(scale), arithmetic.RELU.kernel(F32)
    narrow = casts.converter(F32, F16, saturate=True)

    def kernel(x: Array, y: Array, out: Array) -> None:
        scaled = (x + y).astype(F32.numpy) * factor
        relu(scaled, scaled)
        narrow(scaled, out)

    work = _narrowing(kernel, dst, a, b)
    if works_in_memory(target) and not work.is_empty:
        work.scratch = [flat_scratch(target, tmp, work.outputs[0].size * I32.size)]
        work.read_early, work.barrier_after = work.inputs, True
    return work


@instructions.define("TQUANT", pipe="V", domain="float")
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
    2201 needs a `tmp` as large as `src`, destroys `src`, which then reads as NaN, and ends in a barrier
    on V. The microscaling formats are not modelled.
    """
    if quant_type.startswith("mx") or src.dtype is not F32 or scale.dtype.size == 1:
        raise Fault(
            "not-modelled",
            "asmvm does not model the microscaling forms of TQUANT",
            help="it quantizes f32 to i8 or u8, with an f32 scale for each row",
        )
    require_type(target, dst, *([_QUANTIZED[quant_type]] if quant_type in _QUANTIZED else (I8, U8)))
    if dst.dtype is U8 and offset is None:
        tmp, offset = None, tmp
    if (offset is None) == (dst.dtype is U8):
        message = "TQUANT takes an offset for a u8 result, and none for an i8 one"
        raise Fault(
            "operand", message, help="write `TQUANT u, src, scale, tmp, offset` or `i, src, scale, tmp`"
        )
    shape = common_shape(dst, src)
    if 0 in shape:
        return nothing()
    require_row_layout(target, dst, src)
    source = src.shaped(*shape)
    inputs = [source, *_for_each_row(target, source, scale, *([] if offset is None else [offset]))]
    narrow = casts.converter(F32, dst.dtype)

    def kernel(*arrays: Array) -> None:
        (values, factors, *offsets), (out, *destroyed) = arrays[: len(inputs)], arrays[len(inputs) :]
        narrow(sum(offsets, values * factors), out)
        for array in destroyed:
            array[...] = np.nan

    work = Work(kernel, inputs, [dst.shaped(*shape)], flows.by_element, overlap=bearable_overlap(dst, src))
    if works_in_memory(target):
        _quantize_in_memory(target, work, source, tmp)
    return work


@instructions.define("TDEQUANT", pipe="V", domain="integer")
def dequantize(target: Target, dst: AnyVec, src: Vec, scale: AnyVec, offset: AnyVec) -> Work:
    """`dst = (src - offset) * scale` in f32, from i8 or i16.

    `scale` and `offset` have one f32 for each row, in column 0. On 2201 it ends in a barrier on V.
    """
    require_type(target, dst, F32)
    require_type(target, src, I8, I16)
    shape = common_shape(dst, src)
    if 0 in shape:
        return nothing()
    require_row_layout(target, dst, src)
    source = src.shaped(*shape)
    return Work(
        lambda codes, factors, offsets, out: np.multiply(codes - offsets, factors, out),
        [source, *_for_each_row(target, source, scale, offset)],
        [dst.shaped(*shape)],
        flows.by_element,
        overlap="never",
        barrier_after=works_in_memory(target),
    )


def _narrowing(kernel: Kernel, dst: Tile, a: Tile, b: Tile) -> Work:
    """The result may start where a source does, as in `TCVT`."""
    shape = common_shape(dst, a, b)
    out, inputs = dst.shaped(*shape), [a.shaped(*shape), b.shaped(*shape)]
    is_safe = all(bearable_overlap(dst, source) == "any" for source in inputs if out.may_meet(source))
    return Work(kernel, inputs, [out], flows.by_element, overlap="any" if is_safe else "never")


def _for_each_row(target: Target, source: Tile, *parameters: Tile) -> list[Tile]:
    for tile in parameters:
        require_type(target, tile, F32)
    return [tile.shaped(source.rows, 1) for tile in parameters]


def _quantize_in_memory(target: Target, work: Work, source: Tile, tmp: Tile | None) -> None:
    """The routine scales its source in place, and rounds it by way of `tmp`."""
    if tmp is None:
        raise Fault(
            "operand",
            f"TQUANT on {target.arch.name} needs a scratch tile",
            help=f"declare `.tile tmp ub f32[{source.rows}, {source.capacity[1]}]` and name it fourth",
        )

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, Array]:
        return flows.by_element(undefined, values), np.array(False)

    work.scratch = [flat_scratch(target, tmp, source.size * F32.size)]
    work.barrier_after = True
    if work.overlap != "any":
        work.outputs, work.flow, work.overlap = [*work.outputs, source], flow, "exact"
