"""The vector mask that a core keeps, for the instructions that give `repeat` and no `mask` of their own."""

from typing import Annotated, Literal, NamedTuple

from asmvm.plugin import ControlRegister, Fault, InstructionSet, SetControl, Target

instructions = InstructionSet("The kept vector mask")

MOST_COUNTED = 0xFFFF_FFFF


class Mask(NamedTuple):
    is_count: bool = False
    low: int = -1
    high: int = -1

    @property
    def count_(self) -> int:
        """How many elements it covers in counter mode."""
        if not 0 <= self.low <= MOST_COUNTED:
            raise Fault(
                "mask-mode",
                f"the vector mask is in counter mode, but holds the bitmap {self.low % 2**64:#x}",
                help="set a count with `SET_MASK`, or go back with `SET_MASK_MODE normal`",
            )
        return self.low


def _left_counting(mask: Mask) -> Fault | None:
    if not mask.is_count:
        return None
    return Fault(
        "leftover-mode",
        "the vector mask is still in counter mode when the kernel ends",
        help="add `SET_MASK_MODE normal`; on the chip the next kernel would find it so",
    )


KeptMask = Annotated[Mask, ControlRegister("the vector mask", Mask(), _left_counting)]


@instructions.define("SET_MASK")
def set_mask(target: Target, low: int, high: int = 0, *, kept: KeptMask) -> SetControl:
    """Set the kept mask: a bit for each lane of a repeat, or in counter mode `low` elements in all.

    A vector instruction obeys it if it has `repeat` and no `mask`. A core starts with every lane on.
    """
    return SetControl(kept._replace(low=low, high=high))


@instructions.define("SET_MASK_MODE")
def set_mask_mode(target: Target, mode: Literal["normal", "counter"], *, kept: KeptMask) -> SetControl:
    """Choose what the kept mask means. In counter mode, `repeat` is ignored.

    A core starts in normal mode, and must end in it.
    """
    return SetControl(kept._replace(is_count=mode == "counter"))


@instructions.define("RESET_MASK")
def reset_mask(target: Target, *, kept: KeptMask) -> SetControl:
    """Return to normal mode with every lane on, as a library call with a count does on 2201."""
    return SetControl(Mask())
