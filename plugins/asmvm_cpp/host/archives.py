"""Finds the sources of a library's host functions, so that only those that a program calls are built."""

import re
from collections.abc import Iterable, Mapping


def defining(symbols: Iterable[str], sources: Mapping[str, str]) -> list[str]:
    """The paths of those `sources` that seem to define any of the symbols, as a linker spells them."""
    patterns = []
    for symbol in symbols:
        table, _, name = symbol.partition("(")[0].rpartition(" for ")
        # A source opens the outermost namespace, and starts a definition in the first column.
        inner = re.escape(name.partition("[abi:")[0].split("::", 1)[-1]) + r"::~?\w+" * bool(table)
        patterns.append(rf"^(?:\w.*[ *&])?{inner}(?:\(| =)")
    if not patterns:
        return []
    definition = re.compile("|".join(patterns), re.MULTILINE)
    return [path for path, text in sources.items() if definition.search(text)]
