"""The debugger as an object, with no input or output of its own."""

from collections.abc import Mapping
from typing import Any

from asmvm.debugger.motion import Motion
from asmvm.inputs import Inputs
from asmvm.kernel import Kernel, reassemble, start
from asmvm.model.program import Program


class Debugger:
    def __init__(self, kernel: Kernel, inputs: Inputs = None, **options: Any) -> None:
        """The arguments are those of `Kernel.run`."""

        def program_for(sizes: Mapping[str, int]) -> Program:
            self._driver = reassemble(kernel, sizes, is_editable=True)
            return self._driver.builder.program

        self._machine = start(kernel, inputs, program_for=program_for, **options)
        self._motion = Motion(self._machine)
