"""`asmvm debug`: step through a kernel, forwards and backwards."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence

import click

from asmvm.assembler.files import read_source
from asmvm.assembler.translation import no_library
from asmvm.cli import options, run, terminal
from asmvm.cli.outcome import Status
from asmvm.diagnostics.model import Fault
from asmvm.program.results import BadCall, KernelError
from asmvm.tools.debugger.console import Console
from asmvm.tools.debugger.files import SessionFiles
from asmvm.tools.debugger.repl import Reader, Repl
from asmvm.tools.debugger.scratchpad import Scratchpad
from asmvm.tools.debugger.session import Debugger


@click.command("debug")
@click.argument("file", required=False)
@click.option("-x", "scripts", metavar="FILE", multiple=True, help="Obey the commands in this file first.")
@options.assembly
@options.launch
@run.judging_options
def command(
    file: str | None,
    scripts: Sequence[str],
    assembly: options.Assembly,
    launch: options.Launch,
    judging: run.Judging,
) -> Status:
    """Step through a kernel, forwards and backwards.

    FILE is a program, or a name that `asmvm examples` lists. Without one, this is a scratchpad for
    declarations and instructions. Commands come from the terminal or a pipe; `help` lists them.
    """
    texts = [read_source(path).text for path in scripts]
    files = SessionFiles(list(scripts), outputs=list(judging.saved.values()))
    try:
        debugger = (
            _open(file, assembly, launch, judging, files) if file else _scratchpad(assembly, launch, judging)
        )
    except KernelError as error:
        terminal.show_diagnostics(error.diagnostics)
        return Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
    endings: list[Status] = []

    def conclude() -> None:
        endings.append(Status.BAD_CALL)  # It stays so if an output cannot be written.
        run.protect(judging, files.read, files.updatable)
        outcome = run.finish(debugger._machine, judging)
        # The run's own diagnostics were shown as it came to them.
        del outcome.diagnostics[: len(debugger._machine.result().diagnostics)]
        outcome.show(as_json=False)
        endings[-1] = outcome.status
        files.saved += outcome.fields["written"].values()

    console = Console(debugger, terminal.write, terminal.show_diagnostics, conclude, files)
    console.has_shown_error = any(each.severity == "error" for each in debugger.diagnostics)
    console.report(debugger.diagnostics)
    for assumption in debugger.result().assumptions:
        console.say(f"assumed: {assumption}")
    if file:
        console.show_place()
    else:
        console.say("a scratchpad: type declarations and instructions, or `help`")
    repl = Repl(console)
    repl.run(readers(texts, repl))
    if not endings:
        for line in run.skipped_comparisons(judging, "the run did not reach its end"):
            console.say(line)
        for name, path in judging.saved.items():
            console.say(f"{name} was not written to {path}")
    if console.has_shown_error or Status.FAULT in endings:
        return Status.FAULT
    return Status.BAD_CALL if console.has_failed_to_save or Status.BAD_CALL in endings else Status.CLEAN


def _open(
    file: str, assembly: options.Assembly, launch: options.Launch, judging: run.Judging, files: SessionFiles
) -> Debugger:
    kernel = assembly.load(file)
    debugger = Debugger(kernel, launch.arguments(kernel, assembly), **launch.settings())
    read, files.updatable = run.files_read(kernel, launch, judging)
    files.read += read
    run.protect(judging, files.read, files.updatable)
    run.expectations(debugger._machine, judging)
    return debugger


def _scratchpad(assembly: options.Assembly, launch: options.Launch, judging: run.Judging) -> Debugger:
    if launch.inputs or judging.saved or judging.expected:
        message = "--in, --out and --expect need a program"
        raise Fault("input", message, help="name a file; a scratchpad has `set`, `save` and `diff`")
    settings = dict(vars(assembly))
    if settings.pop("entry") is not None:
        raise Fault("input", "`--entry` picks a function of a file", help="name a .cpp or .pto file too")
    if settings.pop("library") is not None:
        raise no_library("a scratchpad")
    settings["defines"] = options.defines_for("", assembly.defines)
    return Scratchpad(**settings, **launch.settings())


def readers(scripts: Iterable[str], repl: Repl) -> Iterator[Reader]:
    for text in scripts:
        # At the prompt an empty line repeats the last move; in a file it is only spacing.
        yield _echoing(filter(str.strip, io.StringIO(text)))
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from asmvm.tools.debugger import prompt

        yield prompt.reader(repl.candidates)
    elif sys.stdin:
        yield _echoing(io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace"))


def _echoing(lines: Iterable[str]) -> Reader:
    """Shows each line behind its prompt, so that the output reads as a transcript."""
    remaining = iter(lines)

    def read(prompt: str) -> str:
        if (line := next(remaining, None)) is None:
            raise EOFError
        terminal.say((prompt + line).rstrip())
        return line

    return read
