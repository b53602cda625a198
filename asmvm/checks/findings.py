"""The diagnostics of a run, each at the moment that caused it."""

from collections.abc import Callable, Collection, Hashable
from functools import partial
from typing import Protocol

from asmvm.checks.races.accesses import Access
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.report import Report
from asmvm.hardware.moments import Moment


class FindingsListener(Protocol):
    def raced(self, earlier: Access, later: Access) -> bool: ...

    def reported(self, code: str, moments: tuple[Moment, ...]) -> None: ...


class Findings(Report):
    def __init__(self, listener: FindingsListener, allowed: frozenset[str] = frozenset()) -> None:
        super().__init__()
        self.allowed = allowed
        """What the caller waives on every line."""
        self.listener = listener
        self.total = 0
        """Repeats and waived faults included."""

    def add(
        self,
        code: str,
        key: Hashable,
        describe: Callable[[], Diagnostic],
        allowed: Collection[str] | None = (),
        moments: tuple[Moment, ...] = (),
    ) -> None:
        """If `allowed` is `None`, nothing waives it."""
        known, self.total = len(self.found), self.total + 1
        waived = () if allowed is None else self.allowed if code in self.allowed else allowed
        super().add(code, key, describe, waived)
        if len(self.found) > known:
            self.listener.reported(code, moments)

    def fatal(self, fault: Fault, moment: Moment) -> None:
        """Report what stops the run, which cannot be waived."""
        for each in (fault, *fault.others):
            describe = partial(each.located, moment.site.location, moment.context())
            self.add(each.code, (moment.site.pc, each.message), describe, None)

    def at(self, moment: Moment, code: str, describe: Callable[[], Fault], key: Hashable = None) -> None:
        """Report a fault that the run survives, once for each instruction and `key`."""
        site = moment.site
        self.add(
            code,
            (site.culprit, key),
            lambda: describe().located(site.location, moment.context()),
            site.surroundings.allowed,
        )

    def between(
        self, moment: Moment, other: Moment, code: str, describe: Callable[[], Fault], key: Hashable = None
    ) -> None:
        """Report a fault of two instructions once, whichever comes first. Either may waive it."""
        # Within a call, only one operand overwriting another is the caller's doing.
        if code != "clobbered" and moment.shares_call(other):
            return
        site = moment.site
        self.add(
            code,
            (frozenset((site.culprit, other.site.culprit)), key),
            lambda: describe().located(site.location, site.surroundings.call_notes()),
            site.surroundings.allowed | other.site.surroundings.allowed,
            (moment, other),
        )
