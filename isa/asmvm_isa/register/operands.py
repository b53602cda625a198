"""Operand annotations that the register instructions share."""

from typing import Annotated

from asmvm.model.register_work import Address, Lanes
from asmvm.model.symbols import MaskRegister, VectorRegister
from asmvm.plugin import Takes

Reg = VectorRegister
"""A vector register that has the instruction's type."""
AnyReg = Annotated[VectorRegister, Takes(typed=False)]
Mask = MaskRegister
Pointer = Annotated[Address, Takes("ub", typed=False)]


def lanes(register: VectorRegister | MaskRegister) -> Lanes:
    """A register in the type that it was declared with."""
    return Lanes(register, register.dtype)
