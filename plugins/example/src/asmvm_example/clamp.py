"""The instruction TCLAMP."""

from typing import Annotated

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Takes, Target, Tile, Work, common_shape, flows

Vec = Annotated[Tile, Takes("ub")]

instructions = InstructionSet("Clamping")


@instructions.define("TCLAMP", pipe="V", domain="float")
def tclamp(target: Target, dst: Vec, src: Vec, low: float = 0.0, high: float = 1.0) -> Work:
    """Limit each element of `src` to the range from `low` to `high`. A NaN stays a NaN."""
    if not low <= high:
        raise Fault("operand", f"the range from {low} to {high} is empty", help="put the lower limit first")
    limits = dst.dtype.scalar(low), dst.dtype.scalar(high)

    def clamp(source: Array, result: Array) -> None:
        np.clip(source, *limits, out=result)

    shape = common_shape(dst, src)
    return Work(clamp, [src.shaped(*shape)], [dst.shaped(*shape)], flows.by_element)
