"""Cuts a file into statements: takes off comments and labels, and joins continued lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from asmvm import limits
from asmvm.diagnostics.model import Fault, Unclosed
from asmvm.diagnostics.source import Location, Source
from asmvm.model.front_ends import Line, Translated
from asmvm.syntax.nodes import Group, Item
from asmvm.syntax.parser import Unparsable, parse_operands, stray_character

_STRING = r'"(?:\\.|[^"\\\n]++)*+"'
COMMENT_OR_STRING = re.compile(rf'{_STRING}|".*|/\*(?s:.*?)(?:\*/|\Z)|(?:;|//|#(?!\S)).*')
_HEAD = re.compile(
    r"""\s*(?: (?P<label>[^\W\d]\w*+) \s*:(?!:) \s* )?
        (?: (?:[^\W\d]\w*+::)*+ (?P<word>[.\#]?[^\W\d]\w*+)
            (?: \s*(?P<operator>(?:[-+*/%&|^]|<<|>>)?=)(?!=) )? )?""",
    re.VERBOSE,
)
_MOST_CONTINUED_LINES = 200
_PREPROCESSOR = {
    **{word: f".{word}" for word in ("if", "elif", "else", "endif", "include")},
    "ifdef": ".if",
    "ifndef": ".if",
    "define": ".const` or `.macro",
}


class Statement(NamedTuple):
    location: Location
    label: str | None
    word: str
    """The mnemonic, the directive with its dot, or the name that is assigned to; may be empty."""
    operator: str | None
    """`=`, `+=` or the like, in an assignment."""
    rest: str
    comment: str = ""
    """What follows the code behind `;` or `//`, with any blanks before that mark."""
    problem: Fault | None = None
    """Why it cannot be read; it counts only if the statement is assembled."""
    translated: Line | None = None
    """What a front end said of it; `location` is then in the other language."""

    def operands(self) -> tuple[Item, ...]:
        try:
            items = parse_operands(self.rest)
        except Unparsable as fault:
            if self.comment.lstrip().startswith("//") and _open_brackets(self.rest) > 0:
                fault.help = "`//` starts a comment; to divide, write `/`, which truncates on integers"
            elif self.rest.startswith("<"):
                fault.help = "leave out the `<...>`; template arguments are options, written `name=value`"
            raise
        is_call = len(items) == 1 and items[0].is_bare and not self.operator
        return items[0].value.items if is_call and isinstance(items[0].value, Group) else items

    def place_of(self, fault: Fault) -> Location:
        if self.translated or not isinstance(fault, Unparsable):
            return self.location
        source, line, column, _ = self.location
        head = _HEAD.match(COMMENT_OR_STRING.sub(_blank, self.location.text))
        before = self.rest[: fault.position]
        if "\n" in before:
            return Location(source, line + before.count("\n"), len(before) - before.rindex("\n"), 1)
        return Location(source, line, column + (head.end() if head else 0) + len(before), 1)


def statements(source: Source) -> Iterator[Statement]:
    """Every statement of a file. Operands are parsed later, so a branch not taken may hold anything."""
    code = COMMENT_OR_STRING.sub(_blank, source.text).split("\n")
    index = 0
    while index < len(code):
        first = code[index].rstrip()
        if not first:
            index += 1
            continue
        end, text = index + 1, first
        if "(" in first or "[" in first:
            end = _end_of_statement(code, index)
            text = "\n".join(code[index:end]).rstrip()
        if isinstance(source, Translated):
            yield split(text, source.origins[index].origin)._replace(translated=source.origins[index])
        else:
            indent = len(first) - len(first.lstrip())
            location = Location(source, index + 1, indent + 1, len(first) - indent)
            yield split(text, location, source.lines[end - 1][len(code[end - 1].rstrip()) :])
        index = end


def _blank(match: re.Match[str]) -> str:
    text = match[0]
    if text.startswith('"'):
        return text
    if text.startswith("/*"):
        blanks = "\n".join(" " * len(line) for line in text.split("\n"))
        return blanks if text.endswith("*/") and len(text) > 3 else "/*" + blanks[2:]
    return ""


def _open_brackets(line: str) -> int:
    if '"' in line:
        line = re.sub(rf'{_STRING}|".*', "", line)
    return line.count("(") + line.count("[") - line.count(")") - line.count("]")


def _end_of_statement(code: list[str], start: int) -> int:
    """A bracket that is never closed spoils only its own line."""
    depth = 0
    for index in range(start, min(start + _MOST_CONTINUED_LINES, len(code))):
        depth += _open_brackets(code[index])
        if depth <= 0:
            return index + 1
    return start + 1


def split(text: str, location: Location, comment: str = "") -> Statement:
    head = _HEAD.match(text)
    assert head, "every part of the pattern is optional"
    label, word, operator = head.groups()
    word, rest = word or "", text[head.end() :]
    problem: Fault | None = None
    if len(text) > limits.STATEMENT_CHARACTERS:
        problem = Fault(
            "limit", f"a statement may have {limits.STATEMENT_CHARACTERS:,} characters", help="split it"
        )
    elif "/*" in rest and "/*" in re.sub(_STRING, "", rest):
        problem = Unclosed("comment", help="end it with `*/`", at="/*")
    elif word.startswith("#"):
        instead = _PREPROCESSOR.get(word[1:].lower())
        hint = f"write `{instead}` instead" if instead else "put a blank after `#` to start a comment"
        problem = Fault(
            "syntax", f"`{word}` is for C's preprocessor, which does not run here", help=hint, at=word
        )
    elif rest and not word:
        problem = stray_character(rest[0], 0)
        if not problem.help or rest[0] in "\"'":
            problem.help = "a line starts with a mnemonic, a directive, a label or a register"
    return Statement(location, label, word, operator, rest, comment, problem)
