"""`asmvm run`: run a kernel, check it, and compare or save its outputs."""

import contextlib
import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import click
import numpy as np

from asmvm import registry
from asmvm.api import compare, datafiles, patterns
from asmvm.api.inputs import split_device
from asmvm.api.kernel import Kernel, conclude
from asmvm.cli import options, progress, summary
from asmvm.cli.outcome import Outcome, Status, about_the_call, out_of_memory
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault, Note
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array, DType
from asmvm.model.references import Element
from asmvm.model.symbols import Buffer
from asmvm.program.results import BadCall, KernelError

_PLACES_SHOWN = 4


@dataclass(frozen=True)
class Judging:
    """What a run must achieve, and where its outputs then go."""

    saved: dict[str, str]
    expected: dict[str, str]
    rtol: float | None
    atol: float | None
    strict: bool


class Output(NamedTuple):
    """What `--out` or `--expect` names: `y`, or `y@1` for one device's."""

    key: str
    buffer: Buffer
    device: int | None

    @classmethod
    def named(cls, machine: Machine, key: str) -> "Output":
        name, device = split_device(key, machine.program.devices)
        return cls(key, options.named(name, summary.output_buffers(machine.program), "output"), device)

    def array(self, machine: Machine) -> Array:
        if self.device is None:
            return machine.memory.outputs()[self.buffer.name]
        return machine.memory.output(self.buffer.copies[self.device])


def _tolerance(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise click.BadParameter(f"a tolerance is a finite number that is not negative, unlike {value}")
    return value


judging_options = options.bundle(
    "judging",
    Judging,
    options.assignments(
        "--out", "saved", metavar="NAME=PATH", help="Write an output to .npy or raw .bin, if the run passes."
    ),
    options.assignments("--expect", "expected", metavar="NAME=PATH", help="Compare an output with a file."),
    click.option(
        "--rtol", type=float, callback=_tolerance, help="Relative tolerance; see `asmvm explain expect`."
    ),
    click.option("--atol", type=float, callback=_tolerance, help="Absolute tolerance."),
    click.option("--strict", is_flag=True, help="Let warnings fail the run."),
)


@click.command("run")
@click.argument("file")
@options.assembly
@options.launch
@judging_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
def command(
    file: str, assembly: options.Assembly, launch: options.Launch, judging: Judging, as_json: bool
) -> Status:
    """Run a kernel and check it.

    FILE is a program, or a name that `asmvm examples` lists.
    """
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed) if as_json else contextlib.nullcontext():
        outcome = _attempt(file, assembly, launch, judging)
    outcome.fields["printed"] = printed.getvalue()
    outcome.show(as_json=as_json)
    return outcome.status


def _attempt(file: str, assembly: options.Assembly, launch: options.Launch, judging: Judging) -> Outcome:
    machine = None
    try:
        kernel = assembly.load(file)
        machine = launch.start(kernel, assembly)
        protect(judging, *files_read(kernel, launch, judging))
        return finish(machine, judging)
    except KernelError as error:
        return Outcome(Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT, error.diagnostics)
    except MemoryError:
        return Outcome(Status.FAULT, [out_of_memory()])
    except KeyboardInterrupt:
        so_far = machine.findings.diagnostics() if machine else []
        return Outcome(Status.INTERRUPTED, [*so_far, _interruption(machine)])


def files_read(kernel: Kernel, launch: options.Launch, judging: Judging) -> tuple[list[str], dict[str, str]]:
    """The files that nothing may replace, and by name those that their own `.inout` buffer may."""
    inout = {each.name for each in kernel.parameters if isinstance(each, Buffer) and each.role == "inout"}
    updatable = {name: path for name, path in launch.files().items() if name.partition("@")[0] in inout}
    inputs = [path for name, path in launch.files().items() if name not in updatable]
    return [*options.files_read(kernel), *inputs, *judging.expected.values()], updatable


def protect(judging: Judging, read: Iterable[str], updatable: dict[str, str]) -> None:
    """Refuse an `--out` that would replace one of `files_read`."""
    datafiles.refuse_overwriting(judging.saved.values(), read)
    for name, path in judging.saved.items():
        datafiles.refuse_overwriting([path], [file for owner, file in updatable.items() if owner != name])


def skipped_comparisons(judging: Judging, reason: str) -> list[str]:
    return [
        f"--expect was skipped: {name} was not compared with {path}, because {reason}"
        for name, path in judging.expected.items()
    ]


def expectations(machine: Machine, judging: Judging) -> dict[Output, Array]:
    """Read first, because a mistyped name or path should not cost a whole run."""
    named = {name: Output.named(machine, name) for name in (*judging.saved, *judging.expected)}
    datafiles.check_destinations(judging.saved.values())
    return {
        named[name]: datafiles.read(path, _given_type(machine, named[name].buffer))
        for name, path in judging.expected.items()
    }


def _given_type(machine: Machine, buffer: Buffer) -> DType:
    """An untyped buffer has the type of its array."""
    given = machine.memory.output(buffer).dtype
    return next(each for each in (buffer.dtype, *registry.installed().types.values()) if each.numpy == given)


def finish(machine: Machine, judging: Judging) -> Outcome:
    expected = expectations(machine, judging)
    progress.finish(machine)
    try:
        result = conclude(machine)
    except KernelError as error:
        assert error.result is not None
        result = error.result
    outcome = Outcome(diagnostics=list(result.diagnostics))
    if expected and machine.findings.failed:
        outcome.summary += [[(f"  {line}", "")] for line in skipped_comparisons(judging, "the run failed")]
        outcome.fields["not_compared"] = judging.expected
    else:
        for output, array in expected.items():
            _compare(outcome, machine, output, array, judging)
    if any(judging.strict or diagnostic.severity == "error" for diagnostic in outcome.diagnostics):
        outcome.status = Status.FAULT
    _save(outcome, machine, judging.saved)
    summary.summarise(outcome, machine.program, result, checked=machine.options.check)
    return outcome


def _compare(outcome: Outcome, machine: Machine, output: Output, expected: Array, judging: Judging) -> None:
    buffer, path, got = output.buffer, judging.expected[output.key], output.array(machine)
    if (datafiles.is_raw(path) or buffer.is_guess) and expected.size == got.size:
        expected = expected.reshape(got.shape)
    dtype = _given_type(machine, buffer)
    tolerance = compare.tolerance(dtype, expected, judging.rtol, judging.atol)
    if difference := compare.difference(got, expected, tolerance):
        fault = Fault("expect", f"`{output.key}` does not match `{path}`: {difference}", at=buffer.name)
        if got.shape == expected.shape:
            wrong = compare.mismatches(got, expected, tolerance)
            fault.help = patterns.describe(wrong)
            if compare.may_be_rounding(dtype, got, expected, wrong):
                fault.help += "\nthe differences are small; if they are only rounding, widen --rtol or --atol"
            first = int(np.argmax(wrong))
            device, first = divmod(first, machine.memory.output(buffer).size)
            fault.notes += _blame(machine, buffer.copies[output.device or device], first)
        outcome.diagnostics.append(fault.located(buffer.location))
    else:
        outcome.summary.append([(f"  {output.key} matches {path} ({tolerance})", "")])


def _blame(machine: Machine, buffer: Buffer, position: int) -> list[Note]:
    """Notes on what wrote the first wrong element, which is at that position in row-major order."""
    from asmvm.checks.races import last_writer

    indices = np.unravel_index(position, machine.memory.output(buffer).shape)
    what = f"the first wrong element, `{buffer.name}{wording.shape(indices)}`{buffer.whereabouts}"
    if not machine.checker:
        return [Note(f"run without --no-check to see what wrote {what}")]
    dtype = _given_type(machine, buffer)
    element = Element(buffer, dtype, position * dtype.size)
    found = last_writer.in_buffer(machine.checker, machine.program, element)
    notes = [note for author in found[:_PLACES_SHOWN] for note in author.notes(what)]
    more = len(found) - _PLACES_SHOWN
    return [*notes, Note(f"{more:,} more wrote it too")] if more > 0 else notes


def _save(outcome: Outcome, machine: Machine, paths: dict[str, str]) -> None:
    passed = outcome.status is Status.CLEAN
    if passed:
        datafiles.write({path: Output.named(machine, name).array(machine) for name, path in paths.items()})
    verb = "was written" if passed else "was not written"
    outcome.summary += [[(f"  {name} {verb} to {path}", "")] for name, path in paths.items()]
    outcome.fields["written"] = paths if passed else {}


def _interruption(machine: Machine | None) -> Diagnostic:
    if machine is None:
        return about_the_call(Fault("interrupted", "stopped by Ctrl-C before the run began"))
    message = f"stopped by Ctrl-C after {machine.steps:,} instructions"
    if not (places := machine.whereabouts()):
        return about_the_call(Fault("interrupted", message))
    hint = "if it should have ended by now, look at the condition of the loop around this line"
    return Diagnostic("interrupted", "error", message, places[0], hint, places[1:_PLACES_SHOWN])
