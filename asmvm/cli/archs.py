"""`asmvm archs`: the architectures."""

import textwrap

import click

from asmvm import registry
from asmvm.cli import terminal
from asmvm.diagnostics import wording
from asmvm.model.architecture import Architecture, Space


@click.command("archs")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the architectures, or describe one."""
    installed = registry.installed()
    if name is None:
        chips = installed.architectures.values()
        rows = [(chip.name, " ".join(chip.aliases), chip.summary) for chip in chips]
        terminal.show_table([("name", "aliases", ""), *rows])
    else:
        _describe(installed.architecture(name))
    for problem in installed.problems.values():
        terminal.write([("warning", "warning"), (f": {problem}", "")], err=True)


def _describe(chip: Architecture) -> None:
    terminal.say(f"{chip.name}: {chip.summary}", "message")
    cores = [
        (f"{kind.name} core", f"{' '.join(kind.pipes)}; {kind.per_block} in a block")
        for kind in chip.core_kinds
    ]
    facts = [
        ("aliases", " ".join(chip.aliases) or "none"),
        *(cores or [("pipes", " ".join(chip.pipes))]),
        ("ordered pipes", " ".join(sorted(chip.ordered_pipes)) or "none"),
        ("event ids", f"0 to {chip.event_ids - 1}"),
        ("vector length", wording.size(chip.vector_bytes)),
        ("instructions", f"see `asmvm ops --arch {chip.name}`"),
    ]
    terminal.show_table(facts, "  ")
    terminal.say("\nMemories", "message")
    spaces = [
        (space.name, wording.size(space.size), space.layout, _alignment(space)) for space in chip.spaces
    ]
    terminal.show_table([("space", "size", "layout", "alignment in bytes"), *spaces], "  ")
    terminal.say("\nPaths", "message")
    terminal.show_table([(f"{start} -> {end}", pipe) for (start, end), pipe in chip.paths.items()], "  ")
    if chip.notes:
        terminal.say("\nNotes", "message")
    for note in chip.notes:
        terminal.say(textwrap.fill(note, 100, initial_indent="  - ", subsequent_indent="    "))


def _alignment(space: Space) -> str:
    if isinstance(space.alignment, int):
        return str(space.alignment)
    sizes, alignments = (", ".join(map(str, row)) for row in zip(*space.alignment.items(), strict=True))
    return f"{alignments} for elements of {sizes}"
