"""`asmvm check`: verdicts alone, for several kernels and several architectures at once."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from asmvm import limits, registry
from asmvm.api import schedules
from asmvm.cli import options, progress
from asmvm.cli.outcome import Outcome, Status, about_the_call, out_of_memory
from asmvm.cli.verdicts import Verdict, distinct_diagnostics, show
from asmvm.diagnostics.model import Fault
from asmvm.machine.machine import Machine
from asmvm.program.results import BadCall, KernelError


@click.command("check")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--arch", "archs", metavar="NAME", multiple=True, help="Override .arch; repeat it, or say all.")
@options.defines
@options.sync
@options.saturate
@options.entry
@options.include
@options.library
@options.blocks
@options.devices
@options.inputs
@click.option(
    "--seed", type=int, metavar="N", default=0, help="Of the inputs that --in leaves out; 0 by default."
)
@click.option(
    "--schedules",
    "schedule_count",
    type=click.IntRange(min=1),
    metavar="K",
    help=f"Also run in the unkind orders 1 to K, up to {limits.SCHEDULES:,}; fail if the outputs differ.",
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
    include: Sequence[str],
    library: str | None,
    devices: int | None,
    schedule_count: int | None,
    strict: bool,
    as_json: bool,
    **settings: Any,
) -> Status:
    """Say where kernels run, and why not elsewhere.

    Each FILE is a program, or a name that `asmvm examples` lists, and runs on random inputs, apart from
    those of --in. With one architecture every diagnostic is shown; with several, a table gives the first
    for each.
    """
    if schedule_count and schedule_count > limits.SCHEDULES:
        message = f"`--schedules` may be {limits.SCHEDULES:,} at most"
        raise Fault("limit", message, help="give fewer, since each is a whole run")
    chosen: Sequence[str | None] = _architectures(archs) if archs else [None]
    assemblies = [
        options.Assembly(arch, defines, sync, saturate, entry, include, library, devices) for arch in chosen
    ]
    launch = options.Launch(no_check=False, **settings)
    everything: list[Verdict] = []
    for file in files:
        verdicts = [_judge(file, assembly, launch, schedule_count, strict=strict) for assembly in assemblies]
        everything += verdicts
        if not as_json:
            show(verdicts)
    status = max(verdict.status for verdict in everything)
    if as_json:
        fields = {"verdicts": [verdict.as_json() for verdict in everything]}
        Outcome(status, distinct_diagnostics(everything), fields=fields).show(as_json=True)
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
    def finished(schedule: int | None) -> Machine:
        machine = replace(launch, schedule=schedule).start(kernel, assembly)
        progress.finish(machine)
        return machine

    arch = assembly.arch
    try:
        # What the kernel prints is no part of its verdict.
        with contextlib.redirect_stdout(io.StringIO()):
            kernel = assembly.load(file)
            arch = kernel.arch
            machine = finished(None)
            result = machine.result()
            comparison = schedules.compare(machine, schedule_count, finished) if schedule_count else None
    except KernelError as error:
        status = Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
        return Verdict(file, arch, status, error.diagnostics, error.result)
    except Fault as fault:
        return Verdict(file, arch, Status.BAD_CALL, [about_the_call(fault)], None)
    except MemoryError:
        return Verdict(file, arch, Status.FAULT, [out_of_memory()], None)
    # The outputs are dropped, so that many runs need no more memory than one.
    result.outputs.clear()
    verdict = Verdict(file, arch, Status.CLEAN, result.diagnostics, result, comparison)
    if machine.findings.failed or (comparison and comparison.has_failed) or (strict and verdict.has_doubts):
        verdict.status = Status.FAULT
    return verdict
