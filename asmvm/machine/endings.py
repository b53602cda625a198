"""What is reported when nothing can move, and when a run has ended."""

from collections.abc import Iterable

from asmvm.checks.findings import Findings
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Block
from asmvm.hardware.flags import Flag
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Awaitable


def report_deadlock(findings: Findings, blocks: Iterable[Block]) -> None:
    """One diagnostic at each stuck wait. What merely queues behind one is no fault of its own."""
    for block in blocks:
        for core in block.cores:
            for pipe in core.pipes.values():
                task = pipe.queue[0] if pipe.queue else None
                if task and task.moment and task.awaits:
                    _report_stuck(findings, task.moment, task.awaits)


def _report_stuck(findings: Findings, moment: Moment, awaited: Awaitable) -> None:
    what, hint, notes = awaited.explain(moment)
    fault = Fault("deadlock", f"{moment.agent.pipe} waits for ever for {what}", help=hint, notes=notes)
    findings.add("deadlock", moment.site.pc, lambda: fault.located(moment.site.location, moment.context()))


def leftover_flags(block: Block) -> list[tuple[Moment, Fault]]:
    return [
        (
            flag.latest_set,
            Fault(
                "leftover-flag",
                f"flag `{flag}` is still set when the kernel ends",
                help=f"add `wait_flag {flag}`; on the chip the next kernel would take this set for its own",
                severity="warning",
            ),
        )
        for core in block.cores
        for flag in core.parts_of(Flag)
        if flag.tokens and flag.latest_set
    ]
