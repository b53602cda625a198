"""Conversion of vectors to another element type."""

from asmvm.plugin import InstructionSet, Target, Work
from asmvm_isa.conversion import Switch, bearable_overlap, kernel_for, require_pair
from asmvm_isa.numeric.casts import Rounding
from asmvm_isa.operands import AnyVec
from asmvm_isa.traits import VectorUnit
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, with_extent
from asmvm_isa.vector.repeats import lane_by_lane

instructions = InstructionSet("Conversion of vectors")


@instructions.define("VCAST", pipe="V")
@with_extent
def convert(
    target: Target,
    dst: AnyVec,
    src: AnyVec,
    round_: Rounding = "rint",
    sat: Switch | None = None,
    *,
    extent: Extent,
) -> Work:
    """Convert `src` to the type of `dst`; `round` and `sat` are those of TCVT.

    A repeat has the lanes of the wider type, and the narrower side stays packed: f16 to i32 is
    contiguous with `rep=[8, 4]`, the default. A narrower result may start at its source's address.
    """
    unit = target.arch.trait(VectorUnit)
    require_pair(target, unit.casts, dst, src)
    sweep = extent.over(dst, src, most_blk=WIDE_FIELD)
    kernel = kernel_for(target, dst, src, round_, sat, in_memory=not unit.uses_registers)
    return lane_by_lane(kernel, sweep, overlap=bearable_overlap(dst, src))
