"""Carries a change over to a file as its author saved it."""

import re
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from typing import Any

_MARK = "\ufeff"
_CONTEXT = 3
_MOST_EDITS = 100


class _Matcher(SequenceMatcher[str]):
    """Finds a short edit in linear time. difflib's own loses its way among repeated lines."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        if (pairs := _embedding(old, new)) is None and (swapped := _embedding(new, old)) is not None:
            pairs = [(a, b) for b, a in swapped]
        blocks: list[Match] = []
        for a, b in _myers(old, new) if pairs is None else pairs:
            if blocks and (last := blocks[-1]) and (last.a + last.size, last.b + last.size) == (a, b):
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(old), len(new), 0)]


def _embedding(part: Sequence[str], whole: Sequence[str]) -> list[tuple[int, int]] | None:
    """The matching lines, if `whole` has in their order all those of `part` that it has at all."""
    present, rest, pairs = set(whole), enumerate(whole), []
    for a, line in enumerate(part):
        if line in present:
            if (b := next((b for b, other in rest if other == line), None)) is None:
                return None
            pairs.append((a, b))
    return pairs


def _myers(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The matching lines. The search is quadratic, so it often starts anew from its furthest path."""
    x = y = 0
    while x < len(old) and y < len(new):
        # For each diagonal: how far along `old` a path has come, and its blocks as a linked list.
        origin = x - y
        paths: dict[int, tuple[int, Any]] = {origin + 1: (x, None)}
        for diagonal in (origin + n for edits in range(_MOST_EDITS) for n in range(-edits, edits + 1, 2)):
            adding, dropping = paths.get(diagonal + 1, (-1, None)), paths.get(diagonal - 1, (-2, None))
            start, blocks = adding if adding[0] > dropping[0] else (dropping[0] + 1, dropping[1])
            end = start
            while end < len(old) and end - diagonal < len(new) and old[end] == new[end - diagonal]:
                end += 1
            if end > start:
                blocks = Match(start, start - diagonal, end - start), blocks
            paths[diagonal] = end, blocks
            if end >= len(old) and end - diagonal >= len(new):
                break
        else:
            diagonal = max(paths, key=lambda n: min(paths[n][0], len(old)) + min(paths[n][0] - n, len(new)))
        x, blocks = paths[diagonal]
        y = x - diagonal
        yield from ((a + n, b + n) for a, b, size in _unlinked(blocks) for n in range(size))


def _unlinked(blocks: Any) -> list[Match]:
    found = []
    while blocks:
        block, blocks = blocks
        found.append(block)
    return found[::-1]


def in_style_of(original: str, text: str) -> str:
    """`text` with the byte-order mark and line endings of `original`. A new line ends like its neighbour."""
    parts = re.split(r"(\r\n|\r|\n)", original.removeprefix(_MARK))
    old, new = parts[::2], text.split("\n")
    endings = parts[1::2] or ["\n"]
    styled = []
    for tag, start, _, first, last in _Matcher(old, new).get_opcodes():
        for offset, line in enumerate(new[first:last]):
            styled += [line, endings[min(start + offset * (tag == "equal"), len(endings) - 1)]]
    return _MARK * original.startswith(_MARK) + "".join(styled[:-1])


def unified(before: str, after: str, name: str) -> list[str]:
    """The lines of a diff that `patch` applies."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    # A tab ends a name that has blanks in it.
    label = f"{name}\t" if " " in name else name
    lines = []
    for hunk in _Matcher(old, new).get_grouped_opcodes(_CONTEXT):
        lines.append(f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n")
        for tag, start, end, first, last in hunk:
            lines += [(" " if tag == "equal" else "-") + line for line in old[start:end]]
            lines += [f"+{line}" for line in new[first:last] if tag != "equal"]
    lines[:0] = [f"--- {label}\n", f"+++ {label}\n"] if lines else []
    return [line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines]


def counts(before: str, after: str) -> tuple[int, int]:
    """How many lines were added, and how many dropped. A line that only gained its ending is neither."""
    old, new = (re.split(r"\r\n|\r|\n", text.removeprefix(_MARK)) for text in (before, after))
    kept = sum(block.size for block in _Matcher(old, new).get_matching_blocks())
    return len(new) - kept, len(old) - kept


def insertions(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, Sequence[str]]]:
    """Each run of new lines, with the number of old lines above it."""
    changes = _Matcher(old, new).get_opcodes()
    return [(start, new[first:last]) for tag, start, _, first, last in changes if tag != "equal"]


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
