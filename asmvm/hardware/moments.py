"""One issue of an instruction, and how a diagnostic describes it."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

from asmvm.diagnostics.model import Note
from asmvm.hardware.clocks import Agent
from asmvm.model.expressions import Variables
from asmvm.program.sites import Site

Trips = Any
"""The values of the enclosing loops' counters: nothing, one integer, or a tuple. None if unknown."""


def trips_reader(site: Site) -> Callable[[Variables], Trips]:
    indices = [counter.variable.index for counter in site.surroundings.counters]
    return itemgetter(*indices) if indices else lambda variables: ()


class Moment(NamedTuple):
    site: Site
    trips: Trips
    agent: Agent

    @property
    def counters(self) -> list[tuple[str, int]]:
        if self.trips is None:
            return []
        values = self.trips if isinstance(self.trips, tuple) else (self.trips,)
        return [(counter.name, n) for counter, n in zip(self.site.surroundings.counters, values, strict=True)]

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
