"""Operand annotations that the register instructions share."""

from typing import Annotated, Literal

from asmvm.plugin import Address, Fault, Lanes, MaskRegister, Takes, Target, VectorRegister

Reg = VectorRegister
"""A vector register that has the instruction's type."""
AnyReg = Annotated[VectorRegister, Takes(typed=False)]
Mask = MaskRegister
Pointer = Annotated[Address, Takes("ub", typed=False)]
Merge = Literal["zeroing", "merging"]
"""Whether the lanes that a mask has off are cleared or kept."""


def lanes(register: VectorRegister | MaskRegister) -> Lanes:
    """A register in the type that it was declared with."""
    return Lanes(register, register.dtype)


def lane_count(target: Target, register: VectorRegister | MaskRegister) -> int:
    return target.arch.vector_bytes // register.dtype.size


def require_integers(target: Target, register: VectorRegister, size: int) -> None:
    if register.dtype.is_float or register.dtype.size != size:
        raise Fault(
            "operand",
            f"{target.mnemonic} needs {8 * size}-bit integers; `{register.name}` is {register.dtype}",
            help=f"declare it `.vreg i{8 * size}` or `.vreg u{8 * size}`; RMOV moves bits between types",
            at=register.name,
        )


def require_two(
    target: Target, first: VectorRegister | MaskRegister, second: VectorRegister | MaskRegister
) -> None:
    if lanes(first).register is lanes(second).register:
        raise Fault(
            "operand",
            f"{target.mnemonic} writes both of its results to `{first.name}`",
            help="give it two different destinations; either may also be a source",
            at=second.name,
        )
