"""`asmvm sync`: add the flags and barriers that a kernel lacks."""

import re
import sys
from pathlib import Path

import click

from asmvm import datafiles
from asmvm.assembler.files import Includes
from asmvm.cli import options, terminal
from asmvm.cli.outcome import Outcome, Status
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.render import printable
from asmvm.front_ends import Translated
from asmvm.kernel import Kernel
from asmvm.model.dtypes import Number
from asmvm.model.symbols import Parameter
from asmvm.results import BadCall, KernelError
from asmvm.source import Source
from asmvm.synchronise import patches
from asmvm.synchronise.mending import Mended, mend
from asmvm.synchronise.outline import Outline
from asmvm.synchronise.trials import Trial

_LIMITS = {
    "race": "sync orders the pipes of one core: not a race between cores, nor within an included file, "
    "nor with no event id free",
    **dict.fromkeys(
        ("deadlock", "double-set", "leftover-flag"),
        "no added line pairs the existing sets and waits: correct them, or delete them and sync again",
    ),
    **dict.fromkeys(("stale-cache", "lost-update", "missing-dsb"), "sync adds no `DCCI` or `DSB`"),
}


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
    if output and output.endswith(".pto"):
        raise Fault("input", "sync writes assembly, not `.pto`", help="give OUT the ending `.asm`")
    try:
        kernel = assembly.load(file)
        mended = mend(kernel, _parameters(kernel, numbers), blocks, trim=trim)
    except KernelError as error:
        Outcome(diagnostics=error.diagnostics).show(as_json=False)
        return Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
    is_translated = isinstance(kernel._source, Translated)
    before = (
        kernel._source.text if is_translated or not Path(file).is_file() else Path(file).read_bytes().decode()
    )
    after = patches.in_style_of(before, mended.text)
    diff = patches.unified(before, after, str(Path(file).with_suffix(".asm")) if is_translated else file)
    if output:
        datafiles.write_whole({output: after.encode()})
    elif sys.stdout.isatty():
        click.echo(printable("".join(line.expandtabs(4) for line in diff)), nl=False)
    else:
        click.echo("".join(diff).encode(), nl=False)
    terminal.show_diagnostics(mended.remaining)
    for line in _summary(mended, diff, kernel.arch):
        click.echo(printable(line), err=not output)
    for name in _left_behind(kernel._source, output) if output else ():
        click.echo(printable(f"warning: `{output}` includes `{name}`: copy that file beside it"), err=True)
    return Status.FAULT if any(fault.severity == "error" for fault in mended.remaining) else Status.CLEAN


def _parameters(kernel: Kernel, texts: dict[str, str]) -> dict[str, Number]:
    scalars = [each for each in kernel.parameters if isinstance(each, Parameter)]
    numbers = {}
    for name, text in texts.items():
        if (number := options.number(text)) is None:
            raise Fault("input", f"`{text}` is not a number", help=f"write for example `--in {name}=1`")
        numbers[options.named(name, scalars, "parameter").name] = number
    return numbers


def _left_behind(source: Source, output: str) -> list[str]:
    """The included files that `output` would not find, or would find with other text."""

    def found(name: str, including: Source) -> str | None:
        try:
            return Includes()(name, including).text
        except Fault:
            return None

    lines = [node.statement.rest for node in Outline(source).at_line.values() if node.word == ".include"]
    names = [name for line in lines for name in re.findall(r'"(.*?)"', line)]
    return [name for name in names if found(name, source) != found(name, Source(output, ""))]


def _summary(mended: Mended, diff: list[str], arch: str) -> list[str]:
    added, dropped = (sum(line.startswith(sign) for line in diff[2:]) for sign in "+-")
    changes = f"added {wording.count(added, 'line')} and dropped {dropped:,}" if diff else "changed nothing"
    lines = [changes, f"checked on {arch}: {'; '.join(map(str, mended.trials))}"]
    if Trial() not in mended.trials:
        lines.append("not checked as written: on those sizes it has another fault, which `asmvm run` shows")
    if mended.remaining:
        lines.append(
            f"cannot mend {wording.count(len(mended.remaining), 'fault')}, shown at the new text's lines:"
        )
        codes = {fault.code for fault in mended.remaining}
        lines += sorted({f"  {_LIMITS.get(code, 'sync mends nothing but ordering')}" for code in codes})
    return lines
