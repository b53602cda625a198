"""Scalar loads and stores."""

from typing import Annotated

from asmvm.model.architecture import SCALAR_PIPE
from asmvm.model.references import Element
from asmvm.model.symbols import Register
from asmvm.model.work import Control
from asmvm.plugin import InstructionSet, Takes, Target

instructions = InstructionSet("Scalar memory access")

Reachable = Annotated[Element, Takes("ub gm")]


@instructions.define("LD", pipe=SCALAR_PIPE)
def load(target: Target, r: Register, src: Reachable) -> Control:
    """Load one element into a register. Everything issued later follows the load."""
    return lambda controls: controls.load(r, src)


@instructions.define("ST", pipe=SCALAR_PIPE)
def store(target: Target, dst: Reachable, e: float) -> Control:
    """Store a number into one element. Another pipe needs a flag from S before it may use it."""
    return lambda controls: controls.store(dst, e)


@instructions.define("NOP")
def nop(target: Target, cycles: int = 1) -> Control:
    """Do nothing, and order nothing."""
    return lambda controls: controls.nothing()
