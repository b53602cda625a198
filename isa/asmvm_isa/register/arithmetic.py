"""Arithmetic, lane by lane."""

from asmvm.model.register_work import Compute, Lanes
from asmvm.plugin import InstructionSet, Target
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Operation
from asmvm_isa.register.operands import Mask, Reg, lanes

instructions = InstructionSet("Register arithmetic")


@instructions.family({"RADD": arithmetic.ADD}, pipe="V")
def binary(operation: Operation, target: Target, d: Reg, a: Reg, b: Reg, p: Mask) -> Compute:
    """Compute `{.formula}` in the lanes that `p` has on, and clear the others."""
    kernel = operation.kernel(d.dtype, target.saturate)
    return Compute(kernel, [lanes(a), lanes(b)], [lanes(d)], Lanes(p, d.dtype))
