"""`asmvm archs`: the architectures, and the tables of each."""

import dataclasses
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import click

from asmvm import registry
from asmvm.cli import terminal
from asmvm.diagnostics import wording
from asmvm.model.architecture import GM, Alignment, Architecture, Space
from asmvm.registry.consistency import NotModelled
from asmvm.registry.pages import grouped

_WIDTH = 100
_NARROWEST_COLUMN = 40
_PREFACE = """\
# Architectures

<!-- Generated from the plugins: asmvm archs --markdown > docs/architectures.md -->

Choose one by its name or an alias, in any case, with `.arch` or `--arch`. An alias that two share is refused.
`asmvm archs NAME` prints one chip's tables, and `asmvm ops --arch NAME` says which of its instructions are
modelled. The assembler keeps tiles out of a memory's reserved bytes, but a program may put one there; on
some chips so does the assembler, if nothing else is left. The notes say what was chosen where the
sources disagree or are silent."""


class _Table(NamedTuple):
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]


@click.command("archs")
@click.argument("name", required=False)
@click.option("--markdown", is_flag=True, help="Print the tables of every architecture as Markdown.")
def command(name: str | None, markdown: bool) -> None:
    """List the architectures, or describe one."""
    if markdown and name:
        raise click.UsageError("--markdown prints every architecture, so it takes no NAME")
    installed = registry.installed()
    chips = list(installed.architectures.values())
    if markdown:
        terminal.say(manual(chips))
    elif name is None:
        _show([("name", "products"), *((chip.name, chip.summary) for chip in chips)], indent="")
        terminal.say("\n`asmvm archs NAME` shows one's aliases, memories, paths and instructions.")
    else:
        _describe(installed.architecture(name), chips)
    for problem in installed.problems.values():
        terminal.write([("warning", "warning"), (f": {problem}", "")], err=True)


def manual(chips: Sequence[Architecture]) -> str:
    """The page docs/architectures.md."""
    contents = [(f"[{chip.name}](#{chip.name.lower()})", chip.summary) for chip in chips]
    blocks = [_PREFACE, _markdown(("name", "products"), contents)]
    shared = _shared_notes(chips)
    blocks.append("## Notes on several chips")
    for names, notes in grouped(shared).items():
        blocks += [f"On {names}:", _bullets(notes, indent="")]
    for chip in chips:
        blocks += [f"## {chip.name}", chip.summary]
        for table in _tables(chip, chips):
            blocks += [f"### {table.title}", _markdown(table.heading, table.rows)]
        if own := [note for note in chip.notes if note not in shared]:
            blocks += ["### Notes", _bullets(own, indent="")]
    return "\n\n".join(blocks)


def _shared_notes(chips: Sequence[Architecture]) -> dict[str, str]:
    """For each note that several chips have, a listing of those chips."""
    having: dict[str, list[str]] = {}
    for chip in chips:
        for note in chip.notes:
            having.setdefault(note, []).append(chip.name)
    return {note: wording.listing(names) for note, names in having.items() if len(names) > 1}


def _describe(chip: Architecture, chips: Sequence[Architecture]) -> None:
    terminal.say(f"{chip.name}: {chip.summary}", "message")
    for table in _tables(chip, chips):
        terminal.say(f"\n{table.title}", "message")
        _show([table.heading, *table.rows], indent="  ")
    if chip.notes:
        terminal.say("\nNotes", "message")
        terminal.say(_bullets(chip.notes, indent="  "))


def _tables(chip: Architecture, chips: Sequence[Architecture]) -> Iterator[_Table]:
    yield _Table("Overview", ("property", "value"), [*_aliases(chip, chips), *_ordering(chip)])
    heading = ("space", "size", "reserved", "layout", "alignment in bytes")
    gm = [(GM, "-", "none", "row", _alignment(chip.gm_alignment))] * (chip.gm_alignment != 1)
    yield _Table("Memories", heading, [*map(_memory, chip.spaces), *gm])
    paths = grouped({f"{start} -> {end}": pipe for (start, end), pipe in chip.paths.items()})
    yield _Table("Paths", ("pipe", "paths"), [(pipe, ", ".join(ends)) for pipe, ends in paths.items()])
    yield _Table("Estimated costs", ("property", "value"), list(_costs(chip)))
    ops = {"all": ()} if chip.ops is None else chip.ops
    by_types = grouped({mnemonic: " ".join(ops[mnemonic]) or "any" for mnemonic in sorted(ops)})
    rows = [(types, " ".join(mnemonics)) for types, mnemonics in by_types.items()]
    yield _Table("Instructions", ("types", "mnemonics"), sorted(rows, key=lambda row: len(row[0])))
    yield from (_trait(trait) for trait in chip.traits if not isinstance(trait, NotModelled))


def _aliases(chip: Architecture, chips: Sequence[Architecture]) -> Iterator[tuple[str, str]]:
    others = {alias for other in chips if other is not chip for alias in other.aliases}
    yield "aliases", _words(alias for alias in chip.aliases if alias not in others)
    if shared := [alias for alias in chip.aliases if alias in others]:
        yield "refused as ambiguous", _words(shared)


def _ordering(chip: Architecture) -> Iterator[tuple[str, str]]:
    for kind in chip.core_kinds:
        spaces = _words(space.name for space in chip.spaces if space.core == kind.name)
        yield f"{kind.name} core", f"{kind.per_block} in a block; pipes {_words(kind.pipes)}; spaces {spaces}"
    if not chip.core_kinds:
        yield "pipes", _words(chip.pipes)
    yield "pipes that need no barrier", _words(sorted(chip.ordered_pipes))
    yield "pipes where a race only warns", _words(sorted(chip.doubtful_pipes))
    yield "event ids", f"0 to {chip.event_ids - 1}"
    yield "pairs with no flags", _pairs(chip.barred_flags)
    yield "ordered by `.sync ascendc`", _pairs(chip.compiler_edges)
    yield "vector length", wording.size(chip.vector_bytes)


def _costs(chip: Architecture) -> Iterator[tuple[str, str]]:
    costs = chip.costs
    yield "basis", costs.basis(chip.name)
    yield "clock", f"{costs.clock_mhz:g} MHz"
    yield "start-up in cycles", _figures({pipe: costs.startup.get(pipe, 0) for pipe in chip.pipes})
    rates = {" -> ".join(path): costs.bandwidth.get(path, costs.other_bandwidth) for path in chip.paths}
    yield "bytes copied in a cycle", _figures(rates)
    yield "bytes computed on in a cycle", f"{costs.vector_rate:.4g}"
    yield "times slower", _figures({name: n for name, n in costs.slowdowns.items() if chip.offers(name)})
    if costs.cube_pipe in chip.pipes:
        step = "{} rows by {} bytes by {} columns".format(*costs.cube_step)
        yield "cycles for a product", f"{_figures({**costs.cube_cycles, 'any other': 1})}, for each {step}"


def _figures(figures: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {figure:.4g}" for name, figure in figures.items()) or "none"


def _alignment(alignment: Alignment) -> str:
    if isinstance(alignment, int):
        return str(alignment)
    sizes, figures = (", ".join(map(str, row)) for row in zip(*alignment.items(), strict=True))
    return f"{figures} for elements of {sizes}"


def _memory(space: Space) -> tuple[str, ...]:
    reserved = wording.size(space.reserved) if space.reserved else "none"
    return space.name, wording.size(space.size), reserved, space.layout, _alignment(space.alignment)


def _trait(trait: object) -> _Table:
    """A trait belongs to some instruction set, so all that is known of it here is its fields."""
    if not dataclasses.is_dataclass(trait):
        return _Table(type(trait).__name__, ("value",), [(repr(trait),)])
    rows = []
    for field in dataclasses.fields(trait):
        label, value = field.name.replace("_", " "), getattr(trait, field.name)
        if isinstance(value, Mapping):
            rows += [(f"{label} of {key}", _plain(entry)) for key, entry in value.items()]
        elif value is not None:
            rows.append((label, _plain(value)))
    name = type(trait).__name__
    summary = (trait.__doc__ or name).strip().splitlines()[0].rstrip(".")
    # A dataclass with no docstring is given its signature as one.
    return _Table(name if summary.startswith(f"{name}(") else summary, ("property", "value"), rows)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return _words(value) if isinstance(value, tuple | Mapping) else str(value)


def _words(items: Iterable[object]) -> str:
    return " ".join(map(str, items)) or "none"


def _pairs(pairs: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{start} -> {end}" for start, end in sorted(pairs)) or "none"


def _show(rows: Sequence[Sequence[str]], indent: str) -> None:
    """Print a table whose last column wraps."""
    taken = sum(max(map(len, column)) + 2 for column in list(zip(*rows, strict=True))[:-1])
    room = max(_WIDTH - len(indent) - taken, _NARROWEST_COLUMN)
    lines = [
        [*("" if number else cell for cell in first), piece]
        for *first, last in rows
        for number, piece in enumerate(textwrap.wrap(last, room) or [""])
    ]
    terminal.show_table(lines, indent)


def _markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (heading, ["---"] * len(heading), *rows)
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _bullets(notes: Iterable[str], indent: str) -> str:
    return "\n".join(
        textwrap.fill(note, _WIDTH, initial_indent=f"{indent}- ", subsequent_indent=f"{indent}  ")
        for note in notes
    )
