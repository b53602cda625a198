"""Where undefined data came from, and what it has passed through."""

from typing import NamedTuple

import numpy as np

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.moments import Moment
from asmvm.model.dtypes import Array
from asmvm.model.symbols import Symbol

_MOST_STEPS = 5


class Trail(NamedTuple):
    origin: Note
    hint: str
    steps: tuple[Moment, ...] = ()
    """The first few and the latest."""

    @classmethod
    def never_written(cls, symbol: Symbol, what: str, hint: str) -> "Trail":
        return cls(Note.at(symbol.location.narrowed(symbol.name), f"nothing has written {what}"), hint)

    def through(self, moment: Moment) -> "Trail":
        if any(step.site is moment.site for step in self.steps):
            return self
        return self._replace(steps=(*self.steps[: _MOST_STEPS - 1], moment))

    def fault(self, message: str) -> Fault:
        notes = [
            Note.at(
                step.site.location,
                step.label("it passes through here" if number else "it is first read here"),
            )
            for number, step in enumerate(self.steps)
        ]
        return Fault("uninit", message, help=self.hint, notes=[self.origin, *notes], severity="warning")


def bounding_slice(name: str, marked: Array, origin: tuple[int, ...] | None = None) -> str:
    """The smallest window that holds all the marked elements, as a program would write it."""
    places = np.nonzero(marked)
    starts = origin or (0,) * marked.ndim
    bounds = [
        (start + int(axis.min()), start + int(axis.max()) + 1)
        for axis, start in zip(places, starts, strict=True)
    ]
    return f"`{name}{wording.shape([low if high == low + 1 else f'{low}:{high}' for low, high in bounds])}`"
