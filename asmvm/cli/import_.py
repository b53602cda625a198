"""`asmvm import`: a kernel of another language, as assembly."""

import click

from asmvm import registry
from asmvm.api import datafiles
from asmvm.api.kernel import read_program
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
def command(file: str, output: str | None, arch: str | None, entry: str | None) -> Status:
    """Write a .pto kernel as assembly, which runs to the same bits.

    The assembly is written even if it has faults; `asmvm check` finds those.
    """
    try:
        source = read_program(file, entry, arch)
    except KernelError as error:
        status = Status.BAD_CALL if isinstance(error, BadCall) else Status.FAULT
        Outcome(status, error.diagnostics).show(as_json=False)
        return status
    if not isinstance(source, Translated):
        suffixes = wording.listing(registry.installed().front_ends, "or")
        raise Fault("input", f"there is nothing to import from `{file}`", help=f"give a {suffixes} file")
    if output is None:
        click.echo(source.text, nl=False)
    else:
        datafiles.refuse_overwriting([output], [file])
        options.require_assembly_path(output)
        datafiles.write_whole({output: source.text.encode()})
    return Status.CLEAN
