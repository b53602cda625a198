"""`asmvm check`: verdicts alone, for several kernels and several architectures at once."""

import contextlib
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import click

from asmvm import registry
from asmvm.cli import options, progress, schedules, terminal
from asmvm.cli.outcome import Outcome, Status, about_the_call
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.render import Span
from asmvm.results import BadCall, KernelError, Result

_ROLES = {"clean": "success", "warns": "warning", "fails": "error"}


@dataclass
class Verdict:
    """How one kernel fared on one architecture."""

    file: str
    arch: str | None
    """`None` if the choice was left to a program that then did not assemble."""
    status: Status
    diagnostics: list[Diagnostic]
    result: Result | None
    comparison: schedules.Comparison | None = None

    @property
    def word(self) -> str:
        if self.status is not Status.CLEAN:
            return "fails"
        return "warns" if self.has_doubts else "clean"

    @property
    def has_doubts(self) -> bool:
        return bool(self.diagnostics or (self.comparison and self.comparison.differences))

    @property
    def reason(self) -> Diagnostic | None:
        """The first error, or else the first warning."""
        return min(self.diagnostics, key=lambda diagnostic: diagnostic.severity != "error", default=None)

    @property
    def caveats(self) -> list[str]:
        if self.result is None:
            return []
        waived = [f"waived: {count} {code}" for code, count in self.result.waived.items()]
        return [*(f"assumed: {assumption}" for assumption in self.result.assumptions), *waived]

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "arch": self.arch,
            "ok": self.status is Status.CLEAN,
            "reason": self.reason and self.reason.as_json(),
            "diagnostics": [diagnostic.as_json() for diagnostic in self.diagnostics],
            "assumptions": self.result.assumptions if self.result else [],
            "waived": dict(self.result.waived) if self.result else {},
            "schedules": self.comparison and self.comparison.as_json(),
        }


@click.command("check")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--arch", "archs", metavar="NAME", multiple=True, help="Override .arch; repeat it, or say all.")
@options.defines
@options.sync
@options.saturate
@options.entry
@options.blocks
@click.option("--seed", type=int, metavar="N", default=0, help="Of the random inputs; 0 by default.")
@click.option(
    "--schedules",
    "schedule_count",
    type=click.IntRange(min=1),
    metavar="K",
    help="Also run in the unkind orders 1 to K, and say whether the outputs differ.",
)
@options.no_flush
@options.allow
@options.max_steps
@click.option("--strict", is_flag=True, help="Let warnings fail the check.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
def command(
    *,
    files: Sequence[str],
    archs: Sequence[str],
    defines: dict[str, str],
    sync: str | None,
    saturate: bool | None,
    entry: str | None,
    schedule_count: int | None,
    strict: bool,
    as_json: bool,
    **settings: Any,
) -> Status:
    """Say where kernels run, and why not elsewhere.

    Each FILE is a program, or a name that `asmvm examples` lists, and runs on random inputs. With one
    architecture every diagnostic is shown; with several, a table gives the first for each.
    """
    chosen: Sequence[str | None] = _architectures(archs) if archs else [None]
    assemblies = [options.Assembly(arch, defines, sync, saturate, entry) for arch in chosen]
    launch = options.Launch(inputs={}, no_check=False, **settings)
    everything: list[Verdict] = []
    for file in files:
        verdicts = [_judge(file, assembly, launch, schedule_count, strict=strict) for assembly in assemblies]
        everything += verdicts
        if not as_json:
            _show(verdicts)
    status = max(verdict.status for verdict in everything)
    if as_json:
        fields = {"verdicts": [verdict.as_json() for verdict in everything]}
        Outcome(status, _distinct_diagnostics(everything), fields=fields).show(as_json=True)
    return status


def _architectures(names: Sequence[str]) -> list[str]:
    """The proper name of each architecture that is asked for, once."""
    installed = registry.installed()
    everywhere = installed.architectures.values()
    groups = (everywhere if name.lower() == "all" else [installed.architecture(name)] for name in names)
    return list(dict.fromkeys(chip.name for group in groups for chip in group))


def _judge(
    file: str, assembly: options.Assembly, launch: options.Launch, schedule_count: int | None, *, strict: bool
) -> Verdict:
    arch = assembly.arch
    try:
        # What the kernel prints is no part of its verdict.
        with contextlib.redirect_stdout(io.StringIO()):
            kernel = assembly.load(file)
            arch = kernel.arch
            machine = launch.start(kernel, assembly)
            progress.finish(machine)
            result = machine.result()
            comparison = None
            if schedule_count:
                comparison = schedules.compare(
                    machine, schedule_count, lambda n: replace(launch, schedule=n).start(kernel, assembly)
                )
    except KernelError as error:
        status = Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
        return Verdict(file, arch, status, error.diagnostics, error.result)
    except Fault as fault:
        return Verdict(file, arch, Status.BAD_CALL, [about_the_call(fault)], None)
    except MemoryError:
        limit = Fault("limit", "this computer ran out of memory", help="use smaller buffers or fewer blocks")
        return Verdict(file, arch, Status.FAULT, [about_the_call(limit)], None)
    # The outputs are dropped, so that many runs need no more memory than one.
    result.outputs.clear()
    verdict = Verdict(file, arch, Status.CLEAN, result.diagnostics, result, comparison)
    if machine.report.failed or (strict and verdict.has_doubts):
        verdict.status = Status.FAULT
    return verdict


def _distinct_diagnostics(verdicts: Sequence[Verdict]) -> list[Diagnostic]:
    return list({str(each): each for verdict in verdicts for each in verdict.diagnostics}.values())


def _show(verdicts: Sequence[Verdict]) -> None:
    """Those of one file."""
    first = verdicts[0]
    if all(verdict.status is Status.BAD_CALL for verdict in verdicts):
        terminal.show_diagnostics(_distinct_diagnostics(verdicts))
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
    for caveat in dict.fromkeys(caveat for verdict in verdicts for caveat in verdict.caveats):
        terminal.say(f"  {caveat}")


def _show_comparison(verdict: Verdict, indent: str) -> None:
    for line in verdict.comparison.lines() if verdict.comparison else ():
        terminal.say(indent + line)


def _verdict_and_reason(verdict: Verdict) -> list[Span]:
    word = verdict.word, _ROLES[verdict.word]
    if (reason := verdict.reason) is None:
        return [word]
    place = f" at {os.path.basename(reason.file)}:{reason.line}" if reason.line else ""
    others = len(verdict.diagnostics) - 1
    return [
        word,
        (f"  {reason.code}{place}: {reason.message}{f' (and {others} more)' if others else ''}", ""),
    ]
