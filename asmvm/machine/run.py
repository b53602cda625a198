"""What all the cores of one run share."""

from collections.abc import Callable, Hashable

from asmvm.checks.checker import Checker
from asmvm.checks.findings import Findings
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core, Parts
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Moment
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.scheduler import Agenda
from asmvm.machine.unkind_scheduler import UnkindAgenda
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action, Work
from asmvm.program.sites import Issue, Program, Site


class Observer:
    """A tool that looks on. It can wrap what is linked, and by default changes nothing."""

    def action(self, core: Core, site: Site, action: Action) -> Action:
        return action

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        return effect

    @property
    def sees_every_step(self) -> bool:
        """If not, the steady trips of a long loop bypass `action` and `effect`, and only `guard` is asked."""
        return type(self) is not Observer

    def guard(self, core: Core, site: Site) -> Callable[[], bool] | None:
        """Says from the variables alone whether the observer must see the site's next issue."""
        return None

    def print(self, text: str) -> None:
        print(text)

    def reported(self) -> None:
        """A diagnostic has been reported for the first time."""


class PairedFindings(Findings):
    """Remembers the two moments of each diagnostic that has two."""

    def __init__(self, on_new: Callable[[], None], allowed: frozenset[str]) -> None:
        super().__init__(on_new, allowed)
        self.pairs: list[tuple[str, Moment, Moment]] = []

    def between(
        self, moment: Moment, other: Moment, code: str, describe: Callable[[], Fault], key: Hashable = None
    ) -> None:
        known = len(self.found)
        super().between(moment, other, code, describe, key)
        if len(self.found) > known:
            self.pairs.append((code, moment, other))


class Run(Parts):
    def __init__(
        self,
        program: Program,
        memory: GlobalMemory,
        *,
        check: bool,
        flush_at_end: bool,
        schedule: int | None,
        allow: frozenset[str],
    ) -> None:
        super().__init__()
        self.flush_at_end = flush_at_end
        self.flushed_at_end: set[Buffer] = set()
        """The buffers of which a core still had a dirty line when it ended."""
        self.observer = Observer()
        self.program = program
        self.memory = memory
        self.findings = PairedFindings(lambda: self.observer.reported(), allow)
        self.agenda = Agenda(memory) if schedule is None else UnkindAgenda(memory, schedule)
        self.checker = Checker(program, memory, self.findings) if check else None
        self.keeps_clocks = check or schedule is not None
        """Whether flags must carry what they order."""

    @property
    def checks_ordering(self) -> bool:
        return self.checker is not None and self.program.sync != "auto"

    def unlink(self) -> None:
        """Have every site linked afresh when control next reaches it."""
        raise NotImplementedError

    def memory_of(self, core: Core, region: Region) -> Array:
        owner = region.owner
        return self.memory.bytes_of(owner) if isinstance(owner, Buffer) else core.memory(owner.space)
