"""`asmvm import`: a kernel of another language, as assembly."""

from typing import Any

import click

from asmvm import registry
from asmvm.api import datafiles
from asmvm.assembler import Settings
from asmvm.assembler.translation import read_program
from asmvm.cli import options
from asmvm.cli.outcome import Outcome, Status
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.front_ends import Translated
from asmvm.program.results import BadCall, KernelError


@click.command("import")
@click.argument("file")
@click.option("-o", "--output", metavar="OUT", help="Write to this file, not to standard output.")
@click.option("--arch", metavar="NAME", help="Translate for this architecture, whatever the file names.")
@options.entry
@options.assignments(
    "-D", "defines", metavar="NAME=VALUE", help="Define a name for the file's own language.", may_be_bare=True
)
@options.include
@options.library
def command(file: str, output: str | None, entry: str | None, **settings: Any) -> Status:
    """Write a C++ or .pto kernel as assembly, which runs to the same bits.

    The assembly is written even if it has faults; `asmvm check` finds those.
    """
    settings["defines"] = options.defines_for(file, settings["defines"])
    try:
        source, untaken = read_program(file, entry, Settings(**settings), registry.installed())
    except KernelError as error:
        status = Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
        Outcome(status, error.diagnostics).show(as_json=False)
        return status
    if not isinstance(source, Translated):
        suffixes = wording.listing(registry.installed().front_ends, "or")
        raise Fault("input", f"there is nothing to import from `{file}`", help=f"give a {suffixes} file")
    if untaken.defines:
        message = f"the front end for `{file}` does not take `-D {min(untaken.defines)}`"
        raise Fault("input", message, help="to override a `.const`, give it when you run the assembly")
    if output is None:
        click.echo(source.text, nl=False)
    else:
        datafiles.refuse_overwriting([output], [file, *source.files])
        options.require_assembly_path(output)
        datafiles.write_whole({output: source.text.encode()})
    return Status.CLEAN
