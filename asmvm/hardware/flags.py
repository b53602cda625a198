"""The flags between the pipes of one core."""

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Note
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Semaphore
from asmvm.program.sites import Site


class Flag(Semaphore):
    def __init__(self, core: Core, source: str, destination: str, event: int) -> None:
        super().__init__()
        self.core = core
        self.source, self.destination, self.event = source, destination, event
        self.restart()

    def restart(self) -> None:
        self.tokens.clear()
        self.unanswered = 0
        """Sets less waits, in the order of issue."""
        self.set_at: tuple[Site, Trips] | None = None

    def __str__(self) -> str:
        return f"{self.source}, {self.destination}, {self.event}"

    @property
    def latest_set(self) -> Moment | None:
        return self.set_at and Moment(*self.set_at, self.core.pipes[self.source].agent)

    def explain(self, waiter: Moment) -> tuple[str, str, list[Note]]:
        awaited, latest = f"flag `{self}`", self.latest_set
        if latest and self.unanswered >= 0:
            hint = (
                f"the set is queued behind a wait on {self.source} that is stuck too; if the two pipes take "
                "turns in a loop, set the first turn's flag before the loop and wait for the last after it"
            )
            return awaited, hint, (self._first_queued_set() or latest).notes("this set has not run")
        notes = latest.notes("the last matching set; an earlier wait took it") if latest else []
        hint = f"every wait needs a `set_flag {self}` of its own"
        hint += "; does a loop need one before its first trip?" if waiter.counters else ""
        for other in self.core.parts_of(Flag):
            if other.tokens and other.latest_set and self._resembles(other):
                notes += other.latest_set.notes(f"`{other}` is set here and never waited for")
                hint = f"did you mean `wait_flag {other}`? If not, add `set_flag {self}`"
                break
        if self.unanswered < -1:
            notes.append(Note(f"{wording.count(-self.unanswered, 'wait')} for this flag have no set"))
        return awaited, hint, notes

    def _first_queued_set(self) -> Moment | None:
        return next((task.moment for task in self.core.pipes[self.source].queue if task.posts is self), None)

    def _resembles(self, other: "Flag") -> bool:
        same_pipes = {self.source, self.destination} == {other.source, other.destination}
        return same_pipes or (self.destination, self.event) == (other.destination, other.event)


def flag_of(core: Core, source: str, destination: str, event: int) -> Flag:
    return core.part((Flag, source, destination, event), lambda: Flag(core, source, destination, event))
