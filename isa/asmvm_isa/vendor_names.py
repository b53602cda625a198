"""What the vendor's names are called here. The tables are in `vendor_names.toml`."""

import functools
import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

_QUOTED = re.compile(r"`[^`]+`")
_ONLY_QUOTED = re.compile(r"`[^`]+`([,;] `[^`]+`)*")
_NAME = re.compile(r"`(?:\w+::)*([A-Za-z_][\w.]*)")
_LINK = re.compile(r"\[([^]]+)\]\([^)]+\)")


class Table(NamedTuple):
    source: str
    """Whose names they are, as a sentence calls it."""
    columns: list[str]
    rows: list[list[str]]
    """In Markdown. The last cell is ours, and the others are the vendor's."""


@functools.cache
def tables() -> list[Table]:
    text = files(__package__).joinpath("vendor_names.toml").read_text("utf-8")
    return [Table(**fields) for fields in tomllib.loads(text)["table"]]


@functools.cache
def counterparts() -> dict[str, list[str]]:
    """For each of the vendor's names, a sentence from each row that has it."""
    found: dict[str, list[str]] = {}
    for table in tables():
        for *cells, ours in table.rows:
            for cell in cells:
                for name, sentence in _sentences(table.source, cell, _LINK.sub(r"\1", ours)):
                    found.setdefault(name, []).append(sentence)
    return found


def _sentences(source: str, theirs: str, ours: str) -> Iterator[tuple[str, str]]:
    """Two plain lists of one length pair up. Any other row is quoted whole."""
    quoted, answers = _QUOTED.findall(theirs), _QUOTED.findall(ours)
    is_paired = (
        _ONLY_QUOTED.fullmatch(theirs) and _ONLY_QUOTED.fullmatch(ours) and len(quoted) == len(answers)
    )
    for place, each in enumerate(quoted):
        if name := _NAME.match(each):
            paired = f"{each} in {source} is {answers[place]} here" if is_paired else ""
            yield name[1], paired or f"{theirs} in {source}: {ours}"
