"""The sizes on which a program is tried, and the running of one trial."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from asmvm import registry
from asmvm.api import inputs
from asmvm.api.guesses.search import guess
from asmvm.api.kernel import Kernel, rewritten
from asmvm.diagnostics.model import Diagnostic
from asmvm.hardware.cores import Core
from asmvm.machine.events import Listener
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.machine import Machine
from asmvm.machine.options import RunOptions
from asmvm.model.dtypes import Number
from asmvm.model.front_ends import Translated
from asmvm.model.symbols import Parameter
from asmvm.model.work import Work
from asmvm.program.sites import Issue, Program
from asmvm.tools.sync.ordering import Writer
from asmvm.tools.sync.outline import Outline

ORDERING_CODES = frozenset(
    {"race", "deadlock", "double-set", "leftover-flag", "stale-cache", "lost-update", "missing-dsb"}
)
DATA_CODES = frozenset({"uninit", "unwritten", "truncated", "clobbered"})
"""A made-up size may cause these in a right kernel. They neither stop a run nor hide a race."""
_STEPS_BETWEEN_REPORTS = 20_000


class Trial(NamedTuple):
    sizes: tuple[tuple[str, int], ...] = ()
    """The constants and parameters that differ from what was given."""
    coin: int | None = None
    """If given, it decides every IF in place of its condition, to reach what no size does."""
    seed: int | None = 0
    """Of the random inputs, where values matter. With none, they are all zero."""

    def __str__(self) -> str:
        sizes = ", ".join(f"{name}={value}" for name, value in self.sizes) or "as written"
        return sizes + {0: "", None: " with zero data"}.get(self.seed, f" with seed {self.seed}")

    def with_sizes(self, sizes: Mapping[str, int]) -> "Trial":
        return self._replace(sizes=tuple(sorted({**dict(self.sizes), **sizes}.items())))


def works_of(site: Issue) -> list[Work]:
    """What it has been bound to in the runs so far."""
    return [plan for plan, _ in site.plans.values() if isinstance(plan, Work)]


def is_indexed(site: Issue) -> bool:
    """Whether values may choose the bytes that it touches, as in a gather."""
    return site.surroundings.in_vector_function or any(work.narrow for work in works_of(site))


class _Quiet(Listener):
    """Computes no values, unless they could steer the program or serve as indices."""

    def __init__(self, needs_values: bool) -> None:
        self.needs_values = needs_values

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        return effect if self.needs_values else lambda shift: None

    def printed(self, text: str) -> bool:
        return True


class Progress:
    """Tells of the stage and of the runs so far."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show, self._stage, self.runs = show, "starting", 0

    def begin(self, stage: str) -> None:
        self._stage = stage
        self.report()

    def report(self, steps: int = 0) -> None:
        self._show(f"{self._stage}; run {self.runs:,}" + f", {steps:,} instructions so far" * bool(steps))


class Draft:
    """One text of a program, ready to be run in any trial."""

    def __init__(
        self, kernel: Kernel, numbers: Mapping[str, Number], options: RunOptions, progress: Progress
    ) -> None:
        self.kernel, self.numbers, self.options = kernel, numbers, options
        self.program, self.progress = kernel._program, progress
        self.needs_values = self.program.can_poll
        """Also set once a run has met an instruction that takes indices."""
        self.writer = Writer(registry.installed().assembly)
        self._programs: dict[tuple[tuple[str, int], ...], Program] = {(): self.program}
        self._found: dict[Trial, list[Diagnostic]] = {}

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.program.source)

    def with_text(self, text: str) -> "Draft":
        # An unchanged text needs no second assembly, unless its lines point into an original.
        if text == self.program.source.text and not isinstance(self.kernel._source, Translated):
            return self
        return self.with_kernel(rewritten(self.kernel, text))

    def with_kernel(self, kernel: Kernel) -> "Draft":
        draft = Draft(kernel, self.numbers, self.options, self.progress)
        draft.needs_values, draft.writer = self.needs_values, self.writer
        return draft

    def program_for(self, trial: Trial) -> Program:
        names = {each.name for each in self.program.parameters}
        return self._assembled({name: size for name, size in trial.sizes if name not in names})

    def _assembled(self, sizes: Mapping[str, int]) -> Program:
        key = tuple(sizes.items())
        if key not in self._programs:
            self._programs[key] = self.kernel._assemble(sizes)
        return self._programs[key]

    def start(self, trial: Trial) -> Machine:
        self.progress.runs += 1
        self.progress.report()
        program = self.program_for(trial)
        names = {each.name for each in program.parameters}
        scalars = {
            each.name: 0
            for each in program.parameters
            if isinstance(each, Parameter) and each.default is None
        }
        given = {**scalars, **self.numbers, **{name: n for name, n in trial.sizes if name in names}}
        # A pointer's buffer is as long as this size needs.
        guessed = guess(program, given, self.options.blocks or program.blocks)
        if lengths := guessed.lengths:
            program = self._assembled(lengths | {name: n for name, n in trial.sizes if name not in names})
        blank = trial.seed is None or not self.needs_values
        options = replace(self.options, allow=DATA_CODES) if trial.sizes else self.options
        memory = inputs.bind(program, given, trial.seed or 0, blank=blank, members=guessed.members)
        machine = Machine(program, memory, options)
        machine.listen(_Quiet(self.needs_values))
        return machine

    def finish(self, machine: Machine) -> None:
        while not machine.finished:
            machine.advance(_STEPS_BETWEEN_REPORTS)
            self.progress.report(machine.steps)
        machine.discard()

    def faults(self, trial: Trial) -> list[Diagnostic]:
        """What is wrong with the ordering in a trial, or stops it."""
        return [
            fault for fault in self._diagnostics(trial) if fault.code in ORDERING_CODES or is_fatal(fault)
        ]

    def data_codes(self, trial: Trial) -> list[str]:
        return sorted({fault.code for fault in self._diagnostics(trial)} & DATA_CODES)

    def _diagnostics(self, trial: Trial) -> list[Diagnostic]:
        if trial not in self._found:
            machine = self.start(trial)
            self.finish(machine)
            self._found[trial] = machine.findings.diagnostics()
        return self._found[trial]


def is_fatal(fault: Diagnostic) -> bool:
    """Whether it makes a trial useless for judging the order."""
    return fault.severity == "error" and fault.code not in ORDERING_CODES | DATA_CODES
