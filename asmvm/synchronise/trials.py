"""The sizes on which a program is tried, and the running of one trial."""

from collections.abc import Mapping
from typing import NamedTuple

from asmvm import inputs
from asmvm.diagnostics.model import Diagnostic
from asmvm.hardware.cores import Core
from asmvm.kernel import Kernel, reassemble, rewritten
from asmvm.machine.machine import Machine
from asmvm.machine.run import Observer
from asmvm.machine.transfers import Effect
from asmvm.model.dtypes import Number
from asmvm.model.program import Issue, Program
from asmvm.model.symbols import Parameter
from asmvm.model.work import Work

ORDERING_CODES = frozenset(
    {"race", "deadlock", "double-set", "leftover-flag", "stale-cache", "lost-update", "missing-dsb"}
)
SET, WAIT, BARRIER = "set_flag", "wait_flag", "pipe_barrier"
_MOST_STEPS = 5_000_000


class Trial(NamedTuple):
    sizes: tuple[tuple[str, int], ...] = ()
    """The constants and parameters that differ from what was given."""
    coin: int | None = None
    """If given, it decides every IF in place of its condition, to reach what no size does."""

    def __str__(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.sizes) or "as written"


class Quiet(Observer):
    """Computes no values, unless a scalar load could let them steer the program."""

    def __init__(self, program: Program) -> None:
        self.needs_values = program.can_poll

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        return effect if self.needs_values else lambda shift: None

    def print(self, text: str) -> None:
        pass


class Bench:
    """One text of a program, ready to be run in any trial."""

    def __init__(self, kernel: Kernel, numbers: Mapping[str, Number], blocks: int | None) -> None:
        self.kernel, self.numbers, self.blocks = kernel, numbers, blocks
        self.program = kernel._program
        self._programs: dict[tuple[tuple[str, int], ...], Program] = {(): self.program}
        self._faults: dict[Trial, list[Diagnostic]] = {}

    def with_text(self, text: str) -> "Bench":
        return Bench(rewritten(self.kernel, text), self.numbers, self.blocks)

    def start(self, trial: Trial) -> Machine:
        names = {each.name for each in self.program.parameters}
        defines = tuple(pair for pair in trial.sizes if pair[0] not in names)
        if defines not in self._programs:
            self._programs[defines] = reassemble(self.kernel, dict(defines)).builder.program
        program = self._programs[defines]
        scalars = {
            each.name: 0
            for each in program.parameters
            if isinstance(each, Parameter) and each.default is None
        }
        given = {**scalars, **self.numbers, **{name: n for name, n in trial.sizes if name in names}}
        machine = Machine(
            program,
            inputs.bind(program, given, seed=0, blank=not program.can_poll),
            blocks=self.blocks or program.blocks,
            check=True,
            max_steps=_MOST_STEPS,
            flush_at_end=True,
            schedule=None,
            allow=frozenset(),
        )
        machine.observer = Quiet(program)
        return machine

    def faults(self, trial: Trial) -> list[Diagnostic]:
        """What is wrong with the ordering in a trial, or stops it."""
        if trial not in self._faults:
            machine = self.start(trial)
            machine.run()
            machine.discard()
            found = machine.findings.diagnostics()
            self._faults[trial] = [d for d in found if d.code in ORDERING_CODES or d.severity == "error"]
        return self._faults[trial]
