"""The diagnostics of a run, each at the moment that caused it."""

from collections.abc import Callable, Hashable
from functools import partial

from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.report import Report
from asmvm.hardware.moments import Moment


class Findings(Report):
    def fatal(self, fault: Fault, moment: Moment) -> None:
        """Report what stops the run, which cannot be waived."""
        for each in (fault, *fault.others):
            describe = partial(each.located, moment.site.location, moment.context())
            self.add(each.code, (moment.site.pc, each.message), describe)

    def at(self, moment: Moment, code: str, describe: Callable[[], Fault], key: Hashable = None) -> None:
        """Report a fault that the run survives, once for each instruction and `key`."""
        site = moment.site
        self.add(
            code,
            (site.pc, key),
            lambda: describe().located(site.location, moment.context()),
            site.surroundings.allowed,
        )

    def between(
        self, moment: Moment, other: Moment, code: str, describe: Callable[[], Fault], key: Hashable = None
    ) -> None:
        """Report a fault of two instructions once, whichever comes first. Either may waive it."""
        site = moment.site
        self.add(
            code,
            (frozenset((site.pc, other.site.pc)), key),
            lambda: describe().located(site.location, site.surroundings.call_notes()),
            site.surroundings.allowed | other.site.surroundings.allowed,
        )
