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
    if entry.code == "syntax":
        terminal.say("\nA comment that reads like code is waived by `.allow syntax` or `--allow syntax`.")
    elif entry.waivable:
        means = f"`.allow {entry.code}` or `--allow {entry.code}`"
        terminal.say(f"\nIf it is meant, it can be waived with {means}.")
    example = catalog.example(entry.code)
    faulty, mended = example.faulty(), example.mended()
    _show_version("Faulty", faulty, mended, "error")
    _show_version("Mended", mended, faulty, "success")


def _show_version(heading: str, version: catalog.Example, other: catalog.Example, role: str) -> None:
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
