"""Vector instructions that do two or three steps of arithmetic at once."""

import numpy as np

from asmvm.plugin import Array, DType, InstructionSet, Rule, Same, Target, Tile, Work, measures, when
from asmvm_isa.conditions import supported
from asmvm_isa.dtypes import F16, F32
from asmvm_isa.numeric import arithmetic, casts
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import AnyVec, Vec, require_accumulable
from asmvm_isa.traits import VectorUnit
from asmvm_isa.vector.addressing import Extent, Sweep, with_extent
from asmvm_isa.vector.convert import bearable_overlap
from asmvm_isa.vector.repeats import lane_by_lane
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
    dst, a, b = sweep.tiles
    narrow = casts.converter(wide, dst.dtype, saturate=True)

    def kernel(x: Array, y: Array, out: Array) -> None:
        result = np.empty(x.shape, wide.numpy)
        compute(x, y, result)
        narrow(result, out)

    # Each source that the result meets must bear it.
    met = [source for place, source in ((1, a), (2, b)) if sweep.region(place).may_meet(sweep.region(0))]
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
