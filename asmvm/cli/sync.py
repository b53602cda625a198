"""`asmvm sync`: add the flags and barriers that a kernel lacks."""

import difflib

import click

from asmvm import datafiles
from asmvm.cli import options, terminal
from asmvm.cli.outcome import Outcome, Status
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.render import printable
from asmvm.kernel import Kernel
from asmvm.model.dtypes import Number
from asmvm.model.symbols import Parameter
from asmvm.results import BadCall, KernelError
from asmvm.synchronise.mending import Mended, mend


@click.command("sync")
@click.argument("file")
@click.option("-o", "output", metavar="OUT", help="Write the program there. Without it, print a diff.")
@click.option("--trim", is_flag=True, help="Also drop the flags and barriers that order nothing.")
@options.assembly
@click.option("--blocks", type=click.IntRange(1), metavar="N", help="Override .blocks.")
@options.assignments("--in", "numbers", metavar="NAME=NUMBER", help="A typical value of a parameter.")
def command(
    file: str,
    output: str | None,
    trim: bool,
    assembly: options.Assembly,
    blocks: int | None,
    numbers: dict[str, str],
) -> Status:
    """Add the flags and barriers that a kernel lacks.

    The result is checked on several sizes. The exit status is 1 if a fault remains.
    """
    if assembly.sync == "auto":
        raise Fault("input", "under `--sync auto` nothing needs a flag", help="leave the option out")
    try:
        kernel = assembly.load(file)
        mended = mend(kernel, _parameters(kernel, numbers), blocks, trim=trim)
    except KernelError as error:
        Outcome(diagnostics=error.diagnostics).show(as_json=False)
        return Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
    before, after = kernel._source.lines, mended.text.split("\n")
    diff = list(difflib.unified_diff(before, after, file, output or file, lineterm=""))
    if output:
        datafiles.write_whole({output: mended.text.encode()})
    else:
        click.echo(printable("".join(line.expandtabs(4) + "\n" for line in diff)), nl=False)
    terminal.show_diagnostics(mended.remaining)
    for line in _summary(mended, diff):
        click.echo(printable(line), err=not output)
    return Status.FAULT if any(fault.severity == "error" for fault in mended.remaining) else Status.CLEAN


def _parameters(kernel: Kernel, texts: dict[str, str]) -> dict[str, Number]:
    scalars = [each for each in kernel.parameters if isinstance(each, Parameter)]
    numbers = {}
    for name, text in texts.items():
        if (number := options.number(text)) is None:
            raise Fault("input", f"`{text}` is not a number", help=f"write for example `--in {name}=1`")
        numbers[options.named(name, scalars, "parameter").name] = number
    return numbers


def _summary(mended: Mended, diff: list[str]) -> list[str]:
    added, dropped = (sum(line.startswith(sign) for line in diff[2:]) for sign in "+-")
    changes = f"added {wording.count(added, 'line')} and dropped {dropped:,}" if diff else "nothing to change"
    lines = [changes, f"checked {'; '.join(map(str, mended.trials))}"]
    if mended.remaining:
        lines.append(
            f"{wording.count(len(mended.remaining), 'fault')} remain, at lines of the new text: "
            "sync orders the pipes of one core, in this file; it does not order cores, flush caches "
            "or repair existing flags"
        )
    return lines
