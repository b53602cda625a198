"""Carries a change over to a file as its author saved it."""

import difflib
import re

_MARK = "\ufeff"


def in_style_of(original: str, text: str) -> str:
    """`text` with the byte-order mark and line endings of `original`. A new line ends like its neighbour."""
    parts = re.split(r"(\r\n|\r|\n)", original.removeprefix(_MARK))
    old, new = parts[::2], text.split("\n")
    endings = parts[1::2] or ["\n"]
    styled = []
    for tag, start, _, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        for offset, line in enumerate(new[first:last]):
            styled += [line, endings[min(start + offset * (tag == "equal"), len(endings) - 1)]]
    return _MARK * original.startswith(_MARK) + "".join(styled[:-1])


def unified(before: str, after: str, name: str) -> list[str]:
    """The lines of a diff that `patch` applies."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    # A tab ends a name that has blanks in it.
    label = f"{name}\t" if " " in name else name
    lines = difflib.unified_diff(old, new, label, label)
    return [line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines]
