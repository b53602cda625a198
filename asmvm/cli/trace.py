"""`asmvm trace`: estimate when each instruction runs, and show the pipes on a timeline."""

import os

import click

from asmvm.api import datafiles
from asmvm.cli import options, terminal
from asmvm.cli.outcome import Status
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.program.results import BadCall, KernelError
from asmvm.tools.timeline.estimator import trace
from asmvm.tools.timeline.formats import RENDERERS
from asmvm.tools.timeline.timeline import Timeline, quoted

_LINES_SHOWN = 5
_BAR = 20


@click.command("trace")
@click.argument("file")
@click.option("-o", "output", metavar="OUT", help="Write the timeline: .json for Perfetto, or .svg.")
@options.assembly
@options.launch
def command(file: str, output: str | None, assembly: options.Assembly, launch: options.Launch) -> Status:
    """Show the pipes on a timeline, in estimated cycles.

    Prints how busy each pipe is, and where it waits. A kernel with a fault is traced as far as it runs.
    """
    suffix = os.path.splitext(output or "")[1][1:].lower()
    if output is not None and suffix not in RENDERERS:
        message = f"the name of `{output}` does not say what format it has"
        raise Fault("input", message, help="end it in `.json` for Perfetto, or in `.svg` for a picture")
    try:
        kernel = assembly.load(file)
        inputs = launch.arguments(kernel, assembly)
        if output:
            datafiles.refuse_overwriting([output], [*options.files_read(kernel), *launch.files().values()])
        timeline = trace(kernel, inputs, **launch.settings())
    except KernelError as error:
        terminal.show_diagnostics(error.diagnostics)
        return Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
    terminal.show_diagnostics(timeline.diagnostics)
    if output:
        datafiles.write_whole({output: RENDERERS[suffix](timeline).encode()})
    has_failed = any(diagnostic.severity == "error" for diagnostic in timeline.diagnostics)
    terminal.say(
        f"{timeline.title}: {timeline.cycles:,.0f} estimated cycles, "
        f"or {timeline.microseconds:,.1f} us at {timeline.clock_mhz:,g} MHz{', with faults' * has_failed}"
        + ", ordering not checked"
        * (not timeline.ordering_checked),
        "message",
    )
    terminal.say(timeline.basis, "dim")
    _show_loads(timeline)
    _show_stalls(timeline)
    if output:
        terminal.say(f"\nthe timeline was written to {output}")
    return Status.FAULT if has_failed else Status.CLEAN


def _show_loads(timeline: Timeline) -> None:
    if (busiest := timeline.bottleneck) is None:
        return
    rows = [["pipe", "busy", "", "waiting", ""]]
    for pipe, cores, busy, waiting in timeline.loads:
        bar = ("#" * round(busy * _BAR)).ljust(_BAR, ".")
        rows.append([pipe, f"{busy:4.0%}", bar, f"{waiting:7.0%}", f"mean of {cores:,} cores" * (cores > 1)])
    terminal.say("")
    terminal.show_table(rows, "  ")
    name = " of ".join(filter(None, [busiest.pipe, busiest.core]))
    terminal.say(f"\nbottleneck: {name}, busy for {busiest.busy:.0%} of the run", "message")
    _show_costs(timeline)


def _show_costs(timeline: Timeline) -> None:
    costs = timeline.costs
    total = sum(cost.cycles for cost in costs)
    rows = [
        [
            f"{cost.cycles:9,.0f}",
            f"{cost.cycles / total:4.0%}",
            wording.count(cost.issues, "time"),
            ", from ".join(map(quoted, cost.lines)),
        ]
        for cost in costs[:_LINES_SHOWN]
    ]
    if rest := costs[_LINES_SHOWN:]:
        cycles = sum(cost.cycles for cost in rest)
        rows.append([f"{cycles:9,.0f}", f"{cycles / total:4.0%}", "", wording.count(len(rest), "more line")])
    terminal.say("its busy time by line, in estimated cycles:")
    terminal.show_table(rows)


def _show_stalls(timeline: Timeline) -> None:
    rows = [
        [
            f"{stall.cycles:9,.0f}",
            stall.pipe,
            f"{wording.count(stall.waits, 'wait')}, up to {stall.longest:,.0f}",
            ", from ".join(map(quoted, stall.lines)),
        ]
        for stall in timeline.stalls[:_LINES_SHOWN]
    ]
    if rows:
        terminal.say("longest stalls, in estimated cycles:")
        terminal.show_table(rows)
