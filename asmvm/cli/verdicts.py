"""What `asmvm check` found, and how it is shown."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from asmvm.api.schedules import Comparison
from asmvm.cli import summary, terminal
from asmvm.cli.outcome import Status
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic
from asmvm.diagnostics.render import Span
from asmvm.program.results import Result

_UNORDERED = "finished, ordering not checked"
_ROLES = {"clean": "success", _UNORDERED: "warning", "warns": "warning", "fails": "error"}


@dataclass
class Verdict:
    """How one kernel fared on one architecture."""

    file: str
    arch: str | None
    """`None` if the choice was left to a program that then did not assemble."""
    status: Status
    diagnostics: list[Diagnostic]
    result: Result | None
    comparison: Comparison | None = None

    @property
    def word(self) -> str:
        if self.status is not Status.CLEAN:
            return "fails"
        if self.has_doubts:
            return "warns"
        return "clean" if self.result and self.result.ordering_checked else _UNORDERED

    @property
    def has_doubts(self) -> bool:
        return bool(self.diagnostics or (self.comparison and self.comparison.differences))

    @property
    def reason(self) -> Diagnostic | None:
        """The first error, or else the first warning."""
        return min(self.diagnostics, key=lambda diagnostic: diagnostic.severity != "error", default=None)

    @property
    def caveats(self) -> list[str]:
        return summary.caveats(self.result) if self.result else []

    def as_json(self) -> dict[str, Any]:
        comparison = self.comparison
        return {
            "file": self.file,
            "arch": self.arch,
            "ok": self.status is Status.CLEAN,
            "reason": self.reason and self.reason.as_json(),
            "diagnostics": [diagnostic.as_json() for diagnostic in self.diagnostics],
            **summary.caveats_as_json(self.result or Result({}, [], ordering_checked=False)),
            "schedules": comparison
            and {
                "tried": comparison.tried,
                "differences": [each._asdict() for each in comparison.differences],
            },
        }


def distinct_diagnostics(verdicts: Sequence[Verdict]) -> list[Diagnostic]:
    return list({str(each): each for verdict in verdicts for each in verdict.diagnostics}.values())


def show(verdicts: Sequence[Verdict]) -> None:
    """Those of one file."""
    first = verdicts[0]
    if all(verdict.status is Status.BAD_CALL for verdict in verdicts):
        terminal.show_diagnostics(distinct_diagnostics(verdicts))
    elif len(verdicts) == 1:
        terminal.show_diagnostics(first.diagnostics)
        where = f" on {first.arch}" if first.arch else ""
        terminal.write([(f"{first.file}{where}: ", ""), *_verdict_and_reason(first)])
        _show_comparison(first, "  ")
    else:
        passed = sum(verdict.status is Status.CLEAN for verdict in verdicts)
        terminal.say(f"{first.file} passes on {passed} of {len(verdicts)} architectures", "message")
        width = max(len(str(verdict.arch)) for verdict in verdicts)
        for verdict in verdicts:
            terminal.write([(f"  {verdict.arch:{width}}  ", ""), *_verdict_and_reason(verdict)])
            _show_comparison(verdict, " " * (width + 4))
    _show_caveats(verdicts)


def _show_caveats(verdicts: Sequence[Verdict]) -> None:
    """Each once, with its architectures unless it holds on all that pass."""
    passing = {verdict.arch for verdict in verdicts if verdict.status is Status.CLEAN}
    holders: dict[str, list[str | None]] = {}
    for verdict in verdicts:
        for caveat in verdict.caveats:
            holders.setdefault(caveat, []).append(verdict.arch)
    for caveat, archs in holders.items():
        where = "" if passing.issubset(archs) else f" (on {wording.listing(archs)})"
        terminal.say(f"  {caveat}{where}")


def _show_comparison(verdict: Verdict, indent: str) -> None:
    if (comparison := verdict.comparison) is None:
        return
    for each in comparison.differences:
        terminal.say(f"{indent}with --schedule {each.schedule}, {each.message}")
    if not comparison.tried:
        terminal.say(f"{indent}no schedule was tried, because the run stopped")
    elif not comparison.differences:
        terminal.say(f"{indent}the outputs are the same under {wording.count(comparison.tried, 'schedule')}")


def _verdict_and_reason(verdict: Verdict) -> list[Span]:
    word = verdict.word, _ROLES[verdict.word]
    if (reason := verdict.reason) is None:
        return [word]
    place = f" at {os.path.basename(reason.file)}:{reason.line}" if reason.line else ""
    others = len(verdict.diagnostics) - 1
    more = f" (and {others} more)" if others else ""
    return [word, (f"  {reason.code}{place}: {reason.message}{more}", "")]
