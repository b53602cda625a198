"""A debugger with no file: the program is whatever has been typed."""

from collections.abc import Mapping
from typing import Any

from asmvm.api.inputs import Inputs
from asmvm.api.kernel import Kernel
from asmvm.assembler import Settings
from asmvm.assembler.files import Folders, folder_names
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Source
from asmvm.model.dtypes import Number
from asmvm.program.results import KernelError
from asmvm.tools.debugger.places import TYPED, mistakes_in
from asmvm.tools.debugger.session import Debugger
from asmvm.tools.debugger.stops import Stop

_RESTING_PLACE = "HALT"


class Scratchpad(Debugger):
    """Each text is added to the program, which then runs afresh and rests at its end."""

    def __init__(
        self,
        arch: str | None = None,
        inputs: Inputs = None,
        *,
        defines: Mapping[str, object] | None = None,
        sync: str | None = None,
        saturate: bool | None = None,
        include: Folders = (),
        **options: Any,
    ) -> None:
        """The options are those of `assemble` and `Kernel.run`. Inputs that are not given are random."""
        self._settings = Settings(arch, sync, dict(defines or {}), saturate, folder_names(include))
        self._inputs, self._options = inputs, options | {"seed": options.get("seed") or 0}
        self._text = ""
        self._edits: list[tuple[int, str, Number | str]] = []
        self._lines_printed = 0
        self._replay("")

    def execute(self, text: str) -> Stop:
        """Also takes declarations and whole blocks. Text that fails is dropped."""
        before, known = dict(vars(self)), {(each.code, each.line, each.message) for each in self.diagnostics}
        try:
            printed = self._replay(f"{self._text}{text.rstrip()}\n")
        except KernelError:
            vars(self).update(before)
            raise
        self._stepper.points.adopt(before["_stepper"].points, self._focus._replace(depth=None))
        self.catch_nan(before["_stepper"].catches_nan)
        found = [each for each in self.diagnostics if (each.code, each.line, each.message) not in known]
        printed, self._lines_printed = printed[self._lines_printed :], len(printed)
        return Stop("diagnostic" if found else "step", diagnostics=found, printed=printed)

    def set(self, target: str, value: Number | str) -> None:
        super().set(target, value)
        self._edits = [*(edit for edit in self._edits if edit[0] <= self.steps), (self.steps, target, value)]

    def _replay(self, text: str) -> list[str]:
        """Gives all that the program prints."""
        kernel = Kernel(Source(TYPED, text + _RESTING_PLACE), self._settings)
        super().__init__(kernel, self._inputs, **self._options)
        last, stops = len(self._machine.program.sites) - 1, [Stop("start")]

        def is_going() -> bool:
            return not self.finished and stops[-1].reason != "interrupted"

        for step, target, value in self._edits:
            while self.steps < step and is_going():
                stops.append(self.step(step - self.steps))
            super().set(target, value)
        while self._core.pc != last and is_going():
            stops.append(self._run_until(lambda core, site: site.pc == last))
        if not is_going():
            with mistakes_in():
                if stops[-1].diagnostics:
                    raise KernelError(stops[-1].diagnostics)
                raise Fault("operand", "this never comes to its end, so it is dropped", help="leave out HALT")
        self._text = text
        return [line for stop in stops for line in stop.printed]
