"""Printing from the chip."""

from typing import Annotated

from asmvm.machine.execute.flags import Controls
from asmvm.machine.view import formatted, peek
from asmvm.model.work import Action, Control
from asmvm.plugin import InstructionSet, Reference, Takes, Target

instructions = InstructionSet("Tile printing")


@instructions.define("TPRINT")
def tprint(target: Target, src: Annotated[Reference, Takes("ub gm", written=False)]) -> Control:
    """Wait for every pipe, then print a tile's valid region or a part of global memory, as `PRINT` does.

    That wait can hide a race; `PRINT` orders nothing.
    """

    def link(controls: Controls) -> Action:
        run, core = controls.run, controls.core

        def attempt() -> bool:
            if not core.join_pipes():
                return False
            text = formatted(peek(run, core, controls.site.arguments[0]))
            run.observer.print(f"[{core.name}] {text}" if core.name else text)
            return True

        return lambda: controls.submit(core.scalar, attempt)

    return link
