"""`asmvm sync`: add the flags and barriers that a kernel lacks."""

import os
import sys

import click

from asmvm import registry
from asmvm.api import datafiles
from asmvm.api.kernel import Kernel
from asmvm.cli import options, progress, terminal
from asmvm.cli.outcome import Outcome, Status
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.render import printable
from asmvm.model.dtypes import Number
from asmvm.model.symbols import Parameter
from asmvm.program.results import BadCall, KernelError
from asmvm.tools.sync import amending, files, patches
from asmvm.tools.sync.mending import mend
from asmvm.tools.sync.result import SyncResult

_LIMITS = {
    "race": "sync orders the pipes of one core: not a race between cores, nor within an included file, "
    "nor with no event id free",
    **dict.fromkeys(
        ("deadlock", "double-set", "leftover-flag"),
        "no added line pairs the existing sets and waits: correct them, or delete them and sync again",
    ),
    **dict.fromkeys(("stale-cache", "lost-update", "missing-dsb"), "sync adds no `{flush}` or `{drain}`"),
}


@click.command("sync")
@click.argument("file")
@click.option(
    "-o", "output", metavar="OUT", help="Write the program there, or with `-` print it. Else print a diff."
)
@click.option("--trim", is_flag=True, help="Also drop the flags and barriers that the others imply.")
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
    path = None if output == "-" else output
    try:
        kernel = assembly.load(file)
        if path:
            _require_language(path, kernel)
            files.check_destination(path, kernel, options.files_read(kernel))
        with progress.status_line() as show:
            mended = mend(kernel, _parameters(kernel, numbers), blocks, trim, show)
    except KernelError as error:
        Outcome(diagnostics=error.diagnostics).show(as_json=False)
        return Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
    name, before = files.old_text(kernel, file)
    after = patches.in_style_of(before, mended.text)
    if path:
        datafiles.write_whole({path: after.encode()})
    elif output:
        _print(after)
    else:
        _print("".join(patches.unified(before, after, name)))
    terminal.show_diagnostics(mended.remaining)
    for line in _summary(mended, patches.counts(before, after), kernel):
        click.echo(printable(line), err=not path)
    for included in files.left_behind(kernel, path) if path else ():
        click.echo(printable(f"warning: `{path}` includes `{included}`: copy that file beside it"), err=True)
    return Status.FAULT if any(fault.severity == "error" for fault in mended.remaining) else Status.CLEAN


def _require_language(path: str, kernel: Kernel) -> None:
    if not (original := amending.original_of(kernel)):
        options.require_assembly_path(path)
        return
    front_ends, suffix = registry.installed().front_ends, os.path.splitext(original.name)[1]
    for name in (path, os.path.realpath(path)):
        if front_ends.get(os.path.splitext(name)[1].lower()) is not front_ends[suffix.lower()]:
            message = f"this writes the language of `{original.name}`, so it cannot go to `{name}`"
            raise Fault("input", message, help=f"give OUT the ending `{suffix}`")


def _print(text: str) -> None:
    if sys.stdout.isatty():
        click.echo(printable(text.expandtabs(4)), nl=False)
    else:
        # A file's name need not be UTF-8, and `patch` wants its very bytes.
        click.echo(text.encode(errors="surrogateescape"), nl=False)


def _parameters(kernel: Kernel, texts: dict[str, str]) -> dict[str, Number]:
    scalars = [each for each in kernel.parameters if isinstance(each, Parameter)]
    numbers = {}
    for name, text in texts.items():
        if (number := options.number(text)) is None:
            raise Fault("input", f"`{text}` is not a number", help=f"write for example `--in {name}=1`")
        numbers[options.named(name, scalars, "parameter").name] = number
    return numbers


def _summary(mended: SyncResult, counts: tuple[int, int], kernel: Kernel) -> list[str]:
    added, dropped = counts
    changes = (
        f"added {wording.count(added, 'line')} and dropped {dropped:,}" if any(counts) else "changed nothing"
    )
    lines = [changes, f"checked on {kernel.arch}: {'; '.join(map(str, mended.trials))}"]
    if not mended.checked_as_written:
        lines.append("not checked as written: on those sizes it has another fault, which `asmvm run` shows")
    if mended.data_codes:
        named = wording.listing(f"`{code}`" for code in mended.data_codes)
        lines.append(f"as written it also has {named}, which no flag mends and `asmvm run` shows")
    if mended.gaps:
        lines.append("not exercised by any size, so it may still race (lines of the new text):")
        own = options.files_read(kernel)[0]
        for gap in mended.gaps:
            where = f"line {gap.line}" if gap.file == own else f"{gap.file}:{gap.line}"
            lines.append(f"  {where}: `{gap.text}`: {gap.reason}")
        lines.append("  give a size that reaches it with `--in` or `-D`")
    if mended.unproven:
        lines.append("kept, since a size or data that was not exercised may need it (lines of the new text):")
        text = mended.text.split("\n")
        lines += [f"  line {line}: `{text[line - 1].strip()}`" for line in mended.unproven]
    if mended.remaining:
        lines.append(
            f"cannot mend {wording.count(len(mended.remaining), 'fault')}, shown at the new text's lines:"
        )
        codes = {fault.code for fault in mended.remaining}
        role = kernel._program.spelling.role
        limits = {_LIMITS.get(code, "sync mends nothing but ordering") for code in codes}
        lines += sorted(f"  {each.format(flush=role('flush'), drain=role('drain'))}" for each in limits)
    return lines
