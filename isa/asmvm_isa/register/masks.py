"""Making masks."""

from typing import Literal

import numpy as np

from asmvm.model.register_work import Advance, Compute
from asmvm.model.symbols import Register
from asmvm.plugin import InstructionSet, Target
from asmvm_isa.register.operands import Mask, lanes

instructions = InstructionSet("Register masks")


@instructions.define("RMASK", pipe="V")
def pattern(target: Target, p: Mask, pattern: Literal["all"] = "all") -> Compute:
    """Turn on the lanes of a pattern."""
    return Compute(lambda out: out.fill(True), [], [lanes(p)])


@instructions.define("RMASK_UPDATE", pipe="V")
def count_down(target: Target, p: Mask, n: Register) -> Compute:
    """Turn on the first `n` lanes, and take a vector's worth from `n`, down to 0."""
    positions = np.arange(target.arch.vector_bytes // p.dtype.size)
    return Compute(
        lambda left, out: np.less(positions, left, out), [], [lanes(p)], countdown=Advance(n, positions.size)
    )
