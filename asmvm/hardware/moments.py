"""One issue of an instruction, and how a diagnostic describes it."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

from asmvm.diagnostics.model import Note
from asmvm.hardware.clocks import Agent
from asmvm.model.expressions import Variables
from asmvm.program.sites import Site

Trips = Any
"""The values of the enclosing loops' counters: nothing, one integer, or a tuple. None if unknown.

Within a routine, the number of its call comes last."""


def trips_variables(site: Site) -> tuple[int, ...]:
    indices = [counter.variable.index for counter in site.surroundings.counters]
    if routine := site.surroundings.routine:
        indices.append(routine.call_number)
    return tuple(indices)


def trips_reader(site: Site) -> Callable[[Variables], Trips]:
    indices = trips_variables(site)
    return itemgetter(*indices) if indices else lambda variables: ()


class Moment(NamedTuple):
    site: Site
    trips: Trips
    agent: Agent

    @property
    def counters(self) -> list[tuple[str, int]]:
        pairs = zip(self.site.surroundings.counters, self._values, strict=False)
        return [(counter.name, n) for counter, n in pairs]

    @property
    def _values(self) -> tuple[int, ...]:
        return () if self.trips is None else self.trips if isinstance(self.trips, tuple) else (self.trips,)

    def shares_call(self, other: "Moment") -> bool:
        """Whether both are the work of one call of a routine."""
        routine = self.site.surroundings.routine
        return (
            routine is not None
            and routine is other.site.surroundings.routine
            and self._values[-1:] == other._values[-1:]
            and self.agent.core_key == other.agent.core_key
        )

    def is_issued_before(self, other: "Moment") -> bool:
        """Judged from the text and the loop counters, so it decides only how a fault is shown."""
        shared = [(x[1], y[1]) for x, y in zip(self.counters, other.counters, strict=False) if x[0] == y[0]]
        return [*(x for x, _ in shared), self.site.pc] < [*(y for _, y in shared), other.site.pc]

    @property
    def circumstances(self) -> str:
        """The core and the loop counters; empty if there is nothing to tell apart."""
        counters = [f"{name} = {value}" for name, value in self.counters]
        return ", ".join(filter(None, [self.agent.core_name, *counters]))

    def label(self, text: str) -> str:
        return f"{text} ({self.circumstances})" if self.circumstances else text

    def notes(self, text: str) -> list[Note]:
        """A note at the instruction, and one at each macro call that led to it."""
        return [Note.at(self.site.location, self.label(text)), *self.site.surroundings.call_notes()]

    def context(self) -> list[Note]:
        where = [Note(f"with {self.circumstances}")] if self.circumstances else []
        return [*self.site.surroundings.call_notes(), *where]
