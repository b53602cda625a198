"""`asmvm ops`: the instruction reference."""

import click

from asmvm import registry
from asmvm.cli import terminal
from asmvm.registry.pages import Reference


@click.command("ops")
@click.argument("mnemonic", required=False)
@click.option("--arch", metavar="NAME", help="Show only what this architecture has.")
@click.option("--markdown", is_flag=True, help="Print the whole reference as Markdown.")
def command(mnemonic: str | None, arch: str | None, markdown: bool) -> None:
    """List the instructions, or describe one."""
    if markdown and mnemonic:
        raise click.UsageError("--markdown prints the whole reference, so it takes no MNEMONIC")
    installed = registry.installed()
    reference = Reference(installed, installed.architecture(arch) if arch else None)
    if markdown:
        terminal.say(reference.markdown())
    else:
        terminal.say(reference.describe(mnemonic) if mnemonic else reference.index())
