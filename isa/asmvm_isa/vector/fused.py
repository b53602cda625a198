"""Vector instructions that do two or three steps of arithmetic at once."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    Array,
    DType,
    InstructionSet,
    Rule,
    Same,
    Takes,
    Target,
    Tile,
    Work,
    measures,
    when,
)
from asmvm_isa.conditions import supported
from asmvm_isa.dtypes import F16, F32
from asmvm_isa.numeric import arithmetic, casts
from asmvm_isa.numeric.arithmetic import Kernel, Operation, with_constant
from asmvm_isa.operands import AnyVec, OneElement, Vec, require_accumulable
from asmvm_isa.traits import VectorUnit
from asmvm_isa.vector.addressing import Extent, Sweep, with_extent
from asmvm_isa.vector.convert import bearable_overlap
from asmvm_isa.vector.repeats import fed_with, lane_by_lane
from asmvm_isa.vector.rules import extent_rules
from asmvm_isa.vector.scale import KeptScale, factor_of

instructions = InstructionSet("Fused arithmetic on vectors")


@instructions.family(
    {
        "VADDRELU": arithmetic.ADD_RELU,
        "VSUBRELU": arithmetic.SUB_RELU,
        "VABSSUB": arithmetic.ABS_SUB,
        "VPRELU": arithmetic.LEAKY_RELU,
    },
    pipe="V",
    rules=extent_rules("dst"),
)
@with_extent
def fused(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec, *, extent: Extent) -> Work:
    """`dst = {0.formula}`, lane by lane."""
    return lane_by_lane(operation.kernel(dst.dtype, target.saturate), extent.over(dst, a, b))


def _multiply_add(operation: Operation, target: Target, dst: Tile) -> Kernel:
    in_memory = not target.arch.trait(VectorUnit).uses_registers
    return arithmetic.as_rounded(operation, dst.dtype, in_memory=in_memory).kernel(dst.dtype, target.saturate)


@instructions.define("VMLA", pipe="V", rules=[*extent_rules("dst"), Same(measures.dtype("a b"))])
@with_extent
def accumulate_product(target: Target, dst: Vec, a: AnyVec, b: AnyVec, *, extent: Extent) -> Work:
    """`dst = a * b + dst`, rounded as VAXPY is. An f32 `dst` may accumulate products of f16."""
    require_accumulable(target, dst, a)
    kernel = _multiply_add(arithmetic.MUL_ADD, target, dst)
    return lane_by_lane(kernel, extent.over(dst, a, b), reads_destination=True)


@instructions.family(
    {"VMADD": arithmetic.MUL_ADD, "VMADDRELU": arithmetic.MUL_ADD_RELU}, pipe="V", rules=extent_rules("dst")
)
@with_extent
def scale_and_add(operation: Operation, target: Target, dst: Vec, a: Vec, c: Vec, *, extent: Extent) -> Work:
    """`dst = {0.formula}`, where `b` is what `dst` held. It is rounded as VAXPY is."""
    kernel = _multiply_add(operation, target, dst)
    return lane_by_lane(
        lambda x, addend, held, out: kernel(x, held, addend, out),
        extent.over(dst, a, c),
        reads_destination=True,
    )


def _narrowing_rules(**results: str) -> list[Rule]:
    """For each type of the sources, the types that `dst` may have."""
    pairs = [when(supported("a", source), supported("dst", types)) for source, types in results.items()]
    return [supported("a", " ".join(results)), *(rule for rules in pairs for rule in rules)]


def _narrowed(compute: Kernel, sweep: Sweep, wide: DType) -> Work:
    dst = sweep.tiles[0]
    narrow = casts.converter(wide, dst.dtype, saturate=True)

    def kernel(x: Array, y: Array, out: Array) -> None:
        result = np.empty(x.shape, wide.numpy)
        compute(x, y, result)
        narrow(result, out)

    # Each source that the result meets must bear it.
    met = [sweep.tiles[place] for place in (1, 2) if sweep.region(place).may_meet(sweep.region(0))]
    is_bearable = all(bearable_overlap(dst, source) == "any" for source in met)
    return lane_by_lane(kernel, sweep, overlap="any" if is_bearable else "never")


@instructions.family(
    {"VADDRELUCONV": arithmetic.ADD_RELU, "VSUBRELUCONV": arithmetic.SUB_RELU},
    pipe="V",
    rules=[*extent_rules("a"), *_narrowing_rules(f32="f16", f16="i8", i16="i8")],
)
@with_extent
def relu_and_narrow(
    operation: Operation, target: Target, dst: AnyVec, a: Vec, b: Vec, *, extent: Extent
) -> Work:
    """`dst = {0.formula}`, computed in the sources' type and narrowed: f32 to f16, f16 or i16 to i8.

    The result is rounded to nearest with ties to even, stops at the largest finite value, and is packed
    as that of VCAST is.
    """
    return _narrowed(operation.kernel(a.dtype, target.saturate), extent.over(dst, a, b), a.dtype)


@instructions.define("VMULCONV", pipe="V", rules=[*extent_rules("a"), *_narrowing_rules(f16="i8 u8")])
@with_extent
def multiply_and_narrow(target: Target, dst: AnyVec, a: Vec, b: Vec, *, extent: Extent) -> Work:
    """`dst = a * b`, computed in f16 and narrowed to i8 or u8 as by VADDRELUCONV."""
    return _narrowed(arithmetic.MUL.kernel(F16, target.saturate), extent.over(dst, a, b), F16)


@instructions.define(
    "VADDDEQRELU", pipe="V", domain="integer", rules=[*extent_rules("a"), *_narrowing_rules(i32="f16")]
)
@with_extent
def add_and_dequantize(
    target: Target,
    dst: AnyVec,
    a: Vec,
    b: Vec,
    *,
    scale: float | None = None,
    kept_scale: KeptScale,
    extent: Extent,
) -> Work:
    """`dst = max((a + b) * scale, 0)`: the sum in i32, the product in f32, and the result in f16.

    `scale` is an f16, by default the kept one. A chip with no vector registers works in the reserved top
    of UB and in both sources, which it leaves undefined.
    """
    factor, relu = factor_of(target, scale, kept_scale), arithmetic.RELU.kernel(F32)
    work = _narrowed(
        lambda x, y, out: relu((x + y).astype(F32.numpy) * factor, out), extent.over(dst, a, b), F32
    )
    if not target.arch.trait(VectorUnit).uses_registers:
        first, second = work.inputs
        if first.geometry() == second.geometry():
            work.inputs = [first, first]
        spoiled = [source for source in dict.fromkeys(work.inputs) if not source.may_meet(work.outputs[0])]
        work.scratch, work.borrows = spoiled, "ub"
    return work


@instructions.define(
    "VEXPSUB",
    pipe="V",
    domain="float",
    rules=[*extent_rules("dst"), supported("dst", "f32"), supported("a", "f16 f32")],
)
@with_extent
def exponential_of_difference(target: Target, dst: AnyVec, a: Vec, b: Vec, *, extent: Extent) -> Work:
    """`dst = exp(a - b)`, worked out in f32, which is the type of `dst`."""
    return lane_by_lane(
        lambda x, y, out: np.exp(x.astype(F32.numpy) - y.astype(F32.numpy), out),
        extent.over(dst, a, b),
        overlap=bearable_overlap(dst, a),
    )


_SCALING_RULES = [*extent_rules("a"), *_narrowing_rules(f32="f16")]


def _scale_and_narrow(target: Target) -> Kernel:
    narrow = casts.converter(F32, F16, "round", saturate=target.saturate)
    return lambda factor, values, out: narrow(values * factor, out)


@instructions.define("VMULSCAST", pipe="V", rules=_SCALING_RULES)
@with_extent
def scale_and_narrow(target: Target, dst: AnyVec, a: Vec, b: float, *, extent: Extent) -> Work:
    """VMULS of f32, and then VCAST to f16 with `round=round`."""
    kernel = with_constant(_scale_and_narrow(target), 0, F32.scalar(b))
    return lane_by_lane(kernel, extent.over(dst, a), overlap=bearable_overlap(dst, a))


@instructions.define("VMULSCAST", pipe="V", rules=_SCALING_RULES)
@with_extent
def scale_by_element(target: Target, dst: AnyVec, a: Vec, *, element: OneElement, extent: Extent) -> Work:
    """The same, where `b` is the first element of `element`."""
    work = lane_by_lane(_scale_and_narrow(target), extent.over(dst, a), overlap=bearable_overlap(dst, a))
    return fed_with(work, element)


@instructions.define("VMULL", pipe="V", domain="integer", rules=[supported("a", "i32 u32")])
def long_product(
    target: Target,
    low: Vec,
    high: Annotated[Tile, Takes("ub", written=True)],
    a: Vec,
    b: Vec,
    *,
    count: int | None = None,
) -> Work:
    """The two halves of the 64-bit product `a * b`, for `count` elements, by default all of `low`."""
    sweep, wide = Extent(count).over(low, high, a, b), np.dtype(f"{a.dtype.numpy.kind}8")
    lower, upper, *sources = map(sweep.region, range(4))

    def kernel(x: Array, y: Array, low_out: Array, high_out: Array) -> None:
        product = x.astype(wide) * y.astype(wide)
        low_out[...], high_out[...] = product, product >> 32

    def flow(undefined: Sequence[Array], _: Sequence[Array]) -> tuple[Array, ...]:
        return ((undefined[0] != 0) | (undefined[1] != 0),) * 2

    return Work(kernel, sources, [lower, upper], flow, overlap="exact")
