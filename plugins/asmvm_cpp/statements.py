"""Finds where C++ statements begin and end, so that lines can be written next to them.

It knows brackets and the keywords of control flow, and no more. Whatever it writes is compiled again.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from asmvm.plugin import Location, Source

_TOKEN = re.compile(
    r"""(?P<skipped> //(?:\\\n|.)* | /\*(?s:.*?)\*/ | ^[ \t]*\#(?:\\\n|.)* )
        | R"(?P<fence>[^(\s]{0,16})\((?s:.*?)\)(?P=fence)" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
        | \d[\w']* | \w+ | :: | \S""",
    re.VERBOSE | re.MULTILINE,
)
_LOOP_PRAGMA = re.compile(r"[ \t]*#\s*pragma\s+(?:unroll|nounroll|clang\s+loop|GCC\s+unroll)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LONGEST_QUOTE = 30


class Statement(NamedTuple):
    start: int
    end: int
    """Offsets in the text."""
    lacks_braces: bool
    """Whether it is by itself the body of an `if` or a loop."""


class Statements:
    def __init__(self, source: Source) -> None:
        self._text, self._lines = source.text, source.lines
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.lines)]
        self._tokens = [match for match in _TOKEN.finditer(source.text) if not match["skipped"]]
        self._starts = [token.start() for token in self._tokens]
        self._closer: dict[int, int] = {}
        opened: list[int] = []
        for index, token in enumerate(self._tokens):
            if token[0] in _CLOSERS:
                opened.append(index)
            elif opened and token[0] == _CLOSERS[self._word(opened[-1])]:
                self._closer[opened.pop()] = index

    def at(self, location: Location) -> Statement | None:
        """The innermost statement that holds a place."""
        if not location.line:
            return None
        target = bisect_left(self._starts, self._line_starts[location.line - 1] + max(0, location.column - 1))
        blocks = [
            first
            for first, last in self._closer.items()
            if first < target < last and self._word(first) == "{" and self._holds_statements(first, last)
        ]
        if not blocks:
            return None
        first, lacks_braces = max(blocks) + 1, False
        while (end := self._end(first)) <= target:
            first = end
        while body := next((each for each in self._bodies(first) if each <= target < self._end(each)), None):
            first, lacks_braces = body, True
        return Statement(self._start(first), self._tokens[self._end(first) - 1].end(), lacks_braces)

    def line_of(self, offset: int) -> int:
        return bisect_left(self._line_starts, offset + 1)

    def has_own_lines(self, statement: Statement) -> bool:
        return self._begins_line(statement.start) and self._ends_line(statement.end)

    def opening(self, statement: Statement) -> str:
        text = " ".join(self._text[statement.start : statement.end].split())
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."

    def with_lines(self, additions: Iterable[tuple[Location, bool, Sequence[str]]]) -> str:
        """The text with lines before, or after, the statement at each place. A body gains braces."""
        around: dict[Statement, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for location, after, lines in additions:
            if statement := self.at(location):
                around[statement][after].extend(lines)
        insertions = []
        for statement, (above, below) in around.items():
            if statement.lacks_braces:
                above, below = ["{", *above], [*below, "}"]
            # At one offset, what ends comes before what begins, and an inner statement ends first.
            insertions.append((*self._below(statement, below), (0, -statement.start)))
            insertions.append((*self._above(statement, above), (1, -statement.end)))
        text = self._text
        for offset, added, _ in sorted(insertions, key=lambda each: (each[0], each[2]), reverse=True):
            text = text[:offset] + added + text[offset:]
        return text

    def _above(self, statement: Statement, lines: Sequence[str]) -> tuple[int, str]:
        if not self._begins_line(statement.start):
            return statement.start, "".join(f"{line} " for line in lines)
        start = self._line_starts[self.line_of(statement.start) - 1]
        return start, "".join(f"{self._indent(statement)}{line}\n" for line in lines)

    def _below(self, statement: Statement, lines: Sequence[str]) -> tuple[int, str]:
        if not self.has_own_lines(statement):
            return statement.end, "".join(f" {line}" for line in lines)
        end = self._line_starts[self.line_of(statement.end)] - 1
        return end, "".join(f"\n{self._indent(statement)}{line}" for line in lines)

    def _indent(self, statement: Statement) -> str:
        line = self._lines[self.line_of(self._starts[bisect_left(self._starts, statement.start)]) - 1]
        return line.removesuffix(line.lstrip())

    def _begins_line(self, offset: int) -> bool:
        return not self._text[self._line_starts[self.line_of(offset) - 1] : offset].strip()

    def _ends_line(self, offset: int) -> bool:
        rest = self._text[offset : self._line_starts[self.line_of(offset)]].strip()
        return not rest or (rest.startswith("//") and not rest.endswith("\\"))

    def _start(self, first: int) -> int:
        """A loop's pragmas must stay next to it."""
        start = self._starts[first]
        while self._begins_line(start) and _LOOP_PRAGMA.match(self._lines[self.line_of(start) - 2]):
            start = self._line_starts[self.line_of(start) - 2]
        return start

    def _word(self, index: int) -> str:
        return self._tokens[index][0] if index < len(self._tokens) else "}"

    def _holds_statements(self, first: int, last: int) -> bool:
        """As opposed to an initialiser's values."""
        return self._word(first - 1) == ")" or any(self._word(index) == ";" for index in range(first, last))

    def _bodies(self, first: int) -> Iterator[int]:
        """The first token of each statement that the one at `first` controls."""
        word = self._word(first)
        if word == "do":
            yield first + 1
        elif word in ("if", "for", "while", "switch"):
            condition = first + 1 + (self._word(first + 1) == "constexpr")
            body = self._closer.get(condition, condition) + 1
            yield body
            if word == "if" and self._word(end := self._end(body)) == "else":
                yield end + 1

    def _end(self, first: int) -> int:
        """The token after the statement, or the label, that begins at `first`."""
        # A loop, since a chain of `else if` may be longer than Python's stack is deep.
        while self._word(first) != "do" and (bodies := list(self._bodies(first))):
            first = bodies[-1]
        word = self._word(first)
        if word == "{":
            return self._closer.get(first, first) + 1
        index = self._end(first + 1) if word == "do" else first
        terminator = ":" if word == "case" or self._word(first + 1) == ":" else ";"
        while self._word(index) not in (terminator, "}"):
            index = self._closer.get(index, index) + 1
        return max(first + 1, index + (self._word(index) == terminator))
