"""`asmvm explain`: what a diagnostic's code means."""

import click

from asmvm.cli import terminal
from asmvm.diagnostics import catalog


@click.command("explain")
@click.argument("code", required=False)
def command(code: str | None) -> None:
    """Explain a diagnostic's code, such as `race`, or list them."""
    if code is None:
        terminal.show_table([(each.code, each.severity, each.title) for each in catalog.entries().values()])
        return
    entry = catalog.entry(code)
    terminal.write([(f"{entry.severity}[{entry.code}]", entry.severity), (f": {entry.title}", "message")])
    terminal.say(f"\n{entry.cause}")
    terminal.say("What to do", "help")
    terminal.say(entry.remedy.rstrip())
    if entry.stops:
        terminal.say("\nIt stops the run.")
