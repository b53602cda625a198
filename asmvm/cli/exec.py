"""`asmvm exec`: build a whole program, run it, and check each kernel that it launches."""

import contextlib
import dataclasses
import functools
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import click

from asmvm import registry
from asmvm.api.kernel import Kernel, start
from asmvm.assembler.files import read_source
from asmvm.cli import options, progress, terminal
from asmvm.cli.outcome import Status, about_the_call, out_of_memory
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.machine.machine import Machine
from asmvm.machine.options import RunOptions
from asmvm.model.front_ends import POINTEES, Untranslatable
from asmvm.model.hosts import Host, HostProgram
from asmvm.program.results import KernelError
from asmvm.tools.device.launches import SimulatedDevice


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.obj = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGUMENTS]"]


@click.command("exec", cls=_Command)
@click.argument("files", nargs=-1, required=True)
@click.option("--arch", metavar="NAME", help="The chip; `asmvm archs` lists the choices.")
@options.defines
@options.include
@options.library
@options.sync
@options.saturate
@click.option("--schedule", type=int, metavar="N", help="Run in an unkind order, so that races show.")
@options.allow
@options.max_steps
@click.option("--debug", type=click.IntRange(1), metavar="N", help="Open the debugger on the Nth launch.")
@click.option("--strict", is_flag=True, help="Let warnings fail the run.")
@click.pass_obj
def command(
    arguments: Sequence[str],
    /,
    files: Sequence[str],
    arch: str | None,
    defines: dict[str, str],
    include: Sequence[str],
    library: str | None,
    sync: str | None,
    saturate: bool | None,
    debug: int | None,
    strict: bool,
    **settings: Any,
) -> Status:
    """Build a whole program, run it, and check each launch.

    FILES are its C++ files, with `main` or with gtest cases; ARGUMENTS go to the program. The status is 1 if
    a launch has a fault or the program fails.

    This is the only command that runs native code: the host's part runs on this computer with your rights,
    so give it only programs that you trust. Kernels run in asmvm.
    """
    RunOptions(**settings)  # A wrong option should not cost a build.
    chip = registry.installed().architecture(arch)
    host = _host_for(files, include)
    defines = options.defines_for(files[0], defines)
    assembly = options.Assembly(chip.name, defines, sync, saturate, None, include, library)
    session = _Session(files, assembly, settings, debug)
    try:
        with _ending_on_signals():
            status = host.run(HostProgram(files, arguments, chip, defines, include, library), session.device)
    except (Untranslatable, KernelError) as refusal:
        terminal.show_diagnostics(refusal.diagnostics)
        return Status.BAD_CALL if any(each.code == "input" for each in refusal.diagnostics) else Status.FAULT
    except MemoryError:
        terminal.show_diagnostics([out_of_memory()])
        return Status.FAULT
    except KeyboardInterrupt:
        terminal.show_diagnostics([about_the_call(Fault("interrupted", "stopped by Ctrl-C"))])
        return Status.INTERRUPTED
    return session.conclude(status, strict=strict)


def _host_for(files: Sequence[str], include: Sequence[str]) -> Host:
    hosts = registry.installed().hosts
    for folder in include:
        if not os.path.isdir(folder):
            raise Fault("input", f"there is no folder `{folder}` to include from", help="check the path")
    found = []
    for file in files:
        read_source(file)
        found.append(hosts.get(os.path.splitext(file)[1].lower()))
        if found[-1] is None or found[-1] != found[0]:
            hint = f"give {wording.listing(hosts, 'or')} files; a kernel alone goes to `asmvm run`"
            raise Fault("input", f"`{file}` cannot be built into the program", help=hint)
    assert found[0]
    return found[0]


@contextlib.contextmanager
def _ending_on_signals() -> Iterator[None]:
    """Unwinds, so that the program is stopped and the build's files are removed."""

    def end(number: int, _frame: object) -> NoReturn:
        sys.exit(128 + number)

    before = signal.signal(signal.SIGTERM, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class _Session:
    """Runs the launches of one program, and keeps count."""

    def __init__(
        self, files: Sequence[str], assembly: options.Assembly, settings: dict[str, Any], debugged: int | None
    ) -> None:
        self._files, self._assembly, self._settings, self._debugged = files, assembly, settings, debugged
        self._load = functools.cache(self._load_once)
        self._shown: dict[tuple[object, ...], Diagnostic] = {}
        self.device = SimulatedDevice(self._load, self._run, self._report, settings["allow"])

    def _load_once(self, file: str, entry: str, pointees: int) -> Kernel:
        others = [each for each in self._files if each != file]
        defines = self._assembly.defines | ({POINTEES: str(pointees)} if pointees else {})
        return dataclasses.replace(self._assembly, entry=entry, defines=defines).load(file, others)

    def _run(self, kernel: Kernel, inputs: dict[str, Any], settings: dict[str, Any]) -> Machine:
        if self.device.launches == self._debugged:
            machine = self._debug(kernel, inputs, settings | self._settings)
        else:
            machine = start(kernel, inputs, **settings, **self._settings)
            machine.memory.undefined_stores = {}
        progress.finish(machine)
        sys.stdout.flush()
        return machine

    def _debug(self, kernel: Kernel, inputs: dict[str, Any], settings: dict[str, Any]) -> Machine:
        """The launch goes on from wherever the debugger is left."""
        from asmvm.cli.debug import readers
        from asmvm.tools.debugger.console import Console
        from asmvm.tools.debugger.files import SessionFiles
        from asmvm.tools.debugger.repl import Repl
        from asmvm.tools.debugger.session import Debugger

        debugger = Debugger(kernel, inputs, **settings)
        files = SessionFiles([*self._files, *options.files_read(kernel)])
        finished = functools.partial(terminal.say, "the launch has finished; `quit` goes on with the program")
        console = Console(debugger, terminal.write, terminal.show_diagnostics, finished, files)
        console.show_place()
        repl = Repl(console)
        repl.run(readers([], repl))
        return debugger._machine

    def _report(self, diagnostic: Diagnostic) -> None:
        """A fault that a later launch repeats is shown once."""
        key = diagnostic.code, diagnostic.message, diagnostic.file, diagnostic.line
        if self._shown.setdefault(key, diagnostic) is diagnostic:
            terminal.show_diagnostics([diagnostic])

    def conclude(self, status: int, *, strict: bool) -> Status:
        severities = [each.severity for each in self._shown.values()]
        found = wording.listing(wording.count(severities.count(each), each) for each in sorted({*severities}))
        has_failed = "error" in severities or (strict and bool(severities))
        verdict = (f"failed with {found}", "error") if has_failed else (found, "warning")
        if not severities:
            verdict = ("clean", "success") if self.device.launches else ("nothing was checked", "warning")
        launches = f"{self.device.launches:,} launch{'es' * (self.device.launches != 1)}"
        terminal.write([(f"{launches} on {self._assembly.arch}: ", ""), verdict], err=True)
        lines = [f"assumed: {each}" for each in self.device.assumptions]
        if waived := self.device.waived:
            lines.append(f"waived: {wording.listing(f'{n} {code}' for code, n in waived.items())}")
        if self._debugged and self._debugged > self.device.launches:
            lines.append(f"there was no launch {self._debugged} to debug")
        if status > 0:
            lines.append(f"the program exited with status {status}")
        elif status < 0:
            lines.append(f"the program was ended by a signal: {signal.strsignal(-status)}")
        for line in lines:
            terminal.write([(f"  {line}", "")], err=True)
        return Status.FAULT if has_failed or status else Status.CLEAN
