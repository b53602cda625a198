"""Lets several pointers of one launch reach the same allocation, by making views of all but the lowest."""

import copy
import re
from collections.abc import Sequence
from typing import NamedTuple

from asmvm.api.kernel import Kernel
from asmvm.diagnostics.source import Source
from asmvm.model.front_ends import Translated
from asmvm.model.symbols import Buffer


class Alias(NamedTuple):
    buffer: Buffer
    owner: Buffer
    offset: int
    """In bytes."""
    length: int


def with_aliases(kernel: Kernel, aliases: Sequence[Alias]) -> Kernel:
    source = kernel._source
    assert isinstance(source, Translated)
    lines = [origin._replace(text=text) for origin, text in zip(source.origins, source.lines, strict=False)]

    def declaration(buffer: Buffer) -> int:
        pattern = re.compile(rf"\s*\.inout {re.escape(buffer.name)} ")
        return next(number for number, line in enumerate(lines) if pattern.match(line.text))

    names = dict(source.names)
    for buffer, owner, offset, length in aliases:
        line = lines.pop(place := declaration(buffer))
        whole = f"{buffer.name}__owner"
        names[whole] = names.get(owner.name, owner.name)
        place = max(place, declaration(owner) + 1)
        lines[place:place] = [
            line._replace(text=f".view {whole} u8[1] @ {owner.name}"),
            line._replace(text=f".view {buffer.name} {buffer.dtype}[{length}] @ {whole}[{offset}]"),
        ]
    changed = copy.copy(source)
    Source.__init__(changed, source.name, "".join(f"{line.text}\n" for line in lines))
    changed.origins, changed.names = lines, names
    return Kernel(changed, kernel._settings, kernel._includes)
