"""`asmvm explain`: what a diagnostic's code means."""

import click

from asmvm.cli import terminal
from asmvm.diagnostics.codes import Example
from asmvm.registry import catalog


@click.command("explain")
@click.argument("code", required=False)
def command(code: str | None) -> None:
    """Explain a diagnostic's code, such as `race`, or list them."""
    if code is None:
        terminal.show_table([(each.name, each.severity, each.title) for each in catalog.entries().values()])
        return
    entry = catalog.entry(code)
    terminal.write([(f"{entry.severity}[{entry.name}]", entry.severity), (f": {entry.title}", "message")])
    if entry.cause:
        terminal.say(f"\n{entry.cause.rstrip()}")
    if entry.remedy:
        terminal.say("\nWhat to do", "help")
        terminal.say(entry.remedy.rstrip())
    if entry.stops:
        terminal.say("\nIt stops the run.")
    if entry.name == "syntax":
        terminal.say("\nA comment that reads like code is waived by `.allow syntax` or `--allow syntax`.")
    elif entry.waivable:
        means = f"`.allow {entry.name}` or `--allow {entry.name}`"
        terminal.say(f"\nIf it is meant, it can be waived with {means}.")
    if entry.example:
        faulty, mended = entry.example.faulty(), entry.example.mended()
        _show_version("Faulty", faulty, mended, "error")
        _show_version("Mended", mended, faulty, "success")


def _show_version(heading: str, version: Example, other: Example, role: str) -> None:
    """The lines that the other version lacks stand out."""
    terminal.say(f"\n{heading}", "help")
    shared = "\n".join(other).splitlines()
    for title, text in (
        ("In a plugin", version.plugin),
        ("kernel.asm", version.kernel),
        ("Run", version.commands),
    ):
        if text:
            terminal.say(f"  {title}:")
        for line in text.splitlines():
            terminal.say(f"    {line}".rstrip(), "" if line in shared else role)
