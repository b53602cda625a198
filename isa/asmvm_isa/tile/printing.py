"""Printing from the chip."""

from typing import Annotated

from asmvm.plugin import InstructionSet, Reference, Takes, Target, plans

instructions = InstructionSet("Tile printing")


@instructions.define("TPRINT")
def tprint(target: Target, src: Annotated[Reference, Takes("ub gm", written=False)]) -> plans.PrintOperand:
    """Wait for every pipe, then print a tile's valid region or a part of global memory, as `PRINT` does.

    That wait can hide a race; `PRINT` orders nothing.
    """
    return plans.PrintOperand()
