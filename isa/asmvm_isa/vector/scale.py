"""The scale that a core keeps for its conversions from integers."""

from typing import Annotated, NamedTuple

from asmvm.plugin import Array, ControlRegister, Fault, InstructionSet, SetControl, Target
from asmvm_isa.dtypes import F16, F32

instructions = InstructionSet("The kept scale")


class Scale(NamedTuple):
    """The register holds one of the two, or at first nothing that a kernel may rely on."""

    factor: float | None = None
    word: int | None = None


KeptScale = Annotated[Scale, ControlRegister("the scale", Scale())]


def factor_of(target: Target, given: float | None, kept: Scale) -> Array:
    """An instruction's own scale or else the kept one: an f16, widened."""
    factor = kept.factor if given is None else given
    if factor is None:
        fault = Fault(
            "operand",
            f"{target.mnemonic} on {target.arch.name} needs a `scale`, but none is given or kept",
            help="write `scale=1`, or before this add `SET_DEQ_SCALE 1`, which is `SetDeqScale` in C++",
        )
        fault.remark("the chip multiplies the result by whatever `SetDeqScale` last set")
        raise fault
    return F32.scalar(float(F16.scalar(factor)))


@instructions.define("SET_DEQ_SCALE")
def set_factor(target: Target, scale: float, *, kept: KeptScale) -> SetControl:
    """Keep an f16 scale for VCAST from i32 to f16, and for VADDDEQRELU."""
    return SetControl(Scale(factor=float(F16.scalar(scale))))


@instructions.define("SET_DEQ_SCALE")
def set_word(target: Target, *, word: int, kept: KeptScale) -> SetControl:
    """Keep instead the word of parameters that VDEQ takes."""
    return SetControl(Scale(word=word))
