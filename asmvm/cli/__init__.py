"""The command line. Each command is a module of its own, imported only when it is called."""

import atexit
import gc
import importlib
import io
import keyword
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from asmvm import __version__
from asmvm.cli.outcome import Outcome, Status, about_the_call
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.support import collector

_COMMANDS = (
    "run",
    "check",
    "debug",
    "exec",
    "sync",
    "trace",
    "import",
    "examples",
    "ops",
    "archs",
    "explain",
    "new-arch",
)
"""In the order of the help. Each names a module of this package that defines `command`."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            nearest = wording.suggestion(cmd_name, _COMMANDS)
            hint = f"to run that file, write `asmvm run {cmd_name}`" if os.path.isfile(cmd_name) else nearest
            raise Fault("input", f"there is no command `{cmd_name}`", help=hint or "see `asmvm --help`")
        module = cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name)
        command: click.Command = importlib.import_module(f"asmvm.cli.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Click would exit with 1, which here blames the kernel.
            _discard_output()
            return Status.CLOSED_PIPE


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="asmvm %(version)s")
def _asmvm() -> None:
    """Run and check Ascend NPU kernels without a chip or a toolkit.

    To begin, try `asmvm run rowsum`.

    The exit status is 0 when all is well, 1 for a fault in the program or a failed --expect,
    and 2 for a wrong call or an unreadable file.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command, and exit with its status."""
    # Collecting garbage on the way out would take a tenth of a short run.
    atexit.register(gc.freeze)
    words = list(sys.argv[1:] if arguments is None else arguments)
    if arguments is None:
        _tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(_asmvm.main(words or ["--help"], "asmvm", standalone_mode=False) or Status.CLEAN)
    except click.Abort:
        sys.exit(Status.INTERRUPTED)
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "asmvm"
        fault = Fault("input", error.format_message(), help=f"see `{path} --help`")
    except Fault as error:
        fault = error
    except OSError as error:
        # Commands explain the files that they open, so what is left is their own output.
        _discard_output()
        fault = Fault(
            "input", f"cannot write the output: {error.strerror or error}", help="send it elsewhere"
        )
    Outcome(Status.BAD_CALL, [about_the_call(fault)]).show(as_json="--json" in words)
    sys.exit(Status.BAD_CALL)


def _tune_process() -> None:
    """Only for a process that is asmvm's own."""
    # Tile-sized products are slower on several threads, and starting those takes time too.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Almost nothing that a command makes is garbage.
    gc.set_threshold(collector.SELDOM)


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail once more."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
