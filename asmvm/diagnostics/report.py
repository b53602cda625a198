"""Collects the diagnostics of one assembly or one run."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable

from asmvm import limits
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.support.state import State


class Stopped(Exception):
    """The work cannot go on; the reason has been reported."""


class Report(State):
    """Keeps each fault once, with a count."""

    def __init__(self) -> None:
        self.found: dict[Hashable, Diagnostic] = {}
        self.counts: dict[Hashable, int] = {}
        self.waived: dict[Hashable, str] = {}

    def add(
        self, code: str, key: Hashable, describe: Callable[[], Diagnostic], allowed: Collection[str] = ()
    ) -> None:
        """Count a fault. `describe` is called only the first time that `code` meets `key`."""
        key = code, key
        if code in allowed:
            self.waived[key] = code
        elif key in self.found:
            self.counts[key] += 1
        elif len(self.found) < limits.DIAGNOSTICS:
            self.found[key], self.counts[key] = describe(), 1
        else:
            fault = Fault("limit", f"stopped after {limits.DIAGNOSTICS} diagnostics", help="mend these first")
            last = Diagnostic(fault.code, "error", fault.message, describe().place, fault.help)
            self.found["limit", None], self.counts["limit", None] = last, 1
            raise Stopped

    @property
    def failed(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.found.values())

    def diagnostics(self) -> list[Diagnostic]:
        for key, diagnostic in self.found.items():
            diagnostic.count = self.counts[key]
        return list(self.found.values())

    def waived_counts(self) -> Counter[str]:
        return Counter(self.waived.values())
