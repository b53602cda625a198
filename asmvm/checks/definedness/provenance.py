"""Where undefined data came from, and what it has passed through."""

from typing import NamedTuple

from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.moments import Moment
from asmvm.model.symbols import Symbol

_MOST_STEPS = 5
_PADDING_HINT = (
    "if it is padding that nothing reads, put this line between `.allow uninit` and `.endallow`, "
    "or pass `--allow uninit`"
)


class Trail(NamedTuple):
    origin: Note
    hint: str
    steps: tuple[Moment, ...] = ()
    """The first few and the latest."""
    cause: Note | None = None
    """The write that stopped short of it."""

    @classmethod
    def never_written(cls, symbol: Symbol, what: str, hint: str) -> "Trail":
        return cls(Note.at(symbol.location.narrowed(symbol.name), f"nothing has written {what}"), hint)

    def through(self, moment: Moment) -> "Trail":
        for step in self.steps:
            if step.site is moment.site:
                return self
        return type(self)(self.origin, self.hint, (*self.steps[: _MOST_STEPS - 1], moment), self.cause)

    def fault(self, message: str, *, may_be_padding: bool = False) -> Fault:
        notes = [
            Note.at(
                step.site.location,
                step.label("it passes through here" if number else "it is first read here"),
            )
            for number, step in enumerate(self.steps)
        ]
        hint = f"{self.hint}\n{_PADDING_HINT}" if may_be_padding else self.hint
        return Fault("uninit", message, help=hint, notes=[self.origin, *filter(None, [self.cause]), *notes])
