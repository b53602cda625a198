"""The flags between the pipes of one core."""

from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Semaphore
from asmvm.program.sites import Site


class Flag(Semaphore):
    def __init__(self, core: Core, source: str, destination: str, event: int) -> None:
        super().__init__()
        self.core = core
        self.source, self.destination, self.event = self.name = source, destination, event
        self.title = f"flag `{self}`"
        self.named_at: set[int] = set()
        """The sites that have set it or waited for it."""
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

    @property
    def queued_set(self) -> Moment | None:
        """The first set that has been issued and has not run."""
        return next((task.moment for task in self.core.pipes[self.source].queue if task.posts is self), None)


def flag_of(core: Core, source: str, destination: str, event: int) -> Flag:
    return core.part((Flag, source, destination, event), lambda: Flag(core, source, destination, event))
