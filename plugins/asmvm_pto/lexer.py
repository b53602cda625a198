"""Cuts MLIR-style text into tokens, with no knowledge of any dialect.

Nothing ends an operation but the start of the next, so that start is one token, its `HEAD`. Lists of values
and of types are one token each too, which halves the work.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from asmvm.plugin import Fault, Location, Source, Untranslatable, limits, stray_character

# A pattern cannot count, so angle brackets nest five deep at most.
_ANGLES = r'<(?:[^<>"-]++|->?+|"[^"\n]*+"|' * 4 + r"<[^<>]*+>" + r")*+>" * 4
_STRING = r'"(?:\\.|[^"\\\n])*+"'
_VALUE = r"%[\w$.-]++(?:#\d++)?"
_RESULT = r"%[\w$.-]++(?::\d{1,3}\b)?"
_WORD = r"[!#^]?[A-Za-z_][\w$.]*+"
_TYPE_NAME = r"![\w.]++|(?:index|[su]?i\d++|[bt]?f\d\w*+)\b"
_TYPE = rf"(?:(?:{_TYPE_NAME}|[a-z_]*+){_ANGLES}|{_TYPE_NAME})"
_TYPES = rf"\s*+{_TYPE}(?:\s*+,\s*+{_TYPE})*"
_DEBUG_LOCATION = r'loc\((?:[^()"]|"[^"\n]*+"|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)'

# The first that matches is taken.
_KINDS = {
    "HEAD": rf"(?:{_RESULT}(?:\s*+,\s*+{_RESULT})*\s*+=\s*+)?"
    r'(?:[a-z]\w*+(?:\.\w++)++|return\b|call\b|module\b|"\w++\.[\w.]++"(?=\s*\())(?![ ]*=|-)',
    "ALIAS": rf"[!#][\w.]++[ \t]*+=(?:[^\n<]++|{_ANGLES})*",
    "VALUES": rf"{_VALUE}(?:\s*+[,=]\s*+{_VALUE})*(?:\s*+=(?=\s*+-?\d))?",
    "TYPES": rf"(?::|->|to(?=\s++[^(]))(?:\s*+\((?:{_TYPES})?\s*+\)|{_TYPES})",
    "BLOCK": r"\^[\w$.-]++(?:\((?:[^()]|\([^()]*+\))*+\))?[ ]*+:",
    "DICTIONARY_OPEN": r"attributes\s*+\{|<\{"
    r'|\{(?=\s*+(?:[\w$.-]++|"[^"\n]*+")\s*+[=,]|[ ]*+(?!return|[\w.]*yield)[\w$.-]++[ ]*+\})',
    "REGION_OPEN": r"\{",
    "BRACE_CLOSE": r"\}>?",
    "OPEN": r"(?!else\b|do\b)[A-Za-z_]\w*+[ ]*+[(\[]|[(\[]|<<<",
    "CLOSE": r"[)\]]|>>>",
    "KEY": rf"(?:[A-Za-z_][\w$.-]*+|{_STRING})(?:\s*+=|:(?=\s*+[\[%]))",
    "ATOM": rf"@?{_STRING}|[-+]?\d(?:[eE][-+]|[\w.])*+|[?*]|@[\w$.:@-]++|(?:{_WORD})?{_ANGLES}|{_WORD}",
    "END": r"\Z",
    "UNREADABLE": r".",
}
_TOKEN = re.compile(
    rf"(?:[\s,]++|{_DEBUG_LOCATION})*+(?:{'|'.join(f'(?P<{kind}>{text})' for kind, text in _KINDS.items())})"
)
_COMMENT_OR_STRING = re.compile(rf"({_STRING})|//.*")
_ALIAS = re.compile(r"![\w.]+")
_CONTINUATIONS = frozenset({"else", "do", "to", "step", "ins", "outs", "case", "default"})
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    expanded: str
    """The text, with each alias of a type written out."""


def without_comments(source: Source) -> str:
    return _COMMENT_OR_STRING.sub(lambda found: found[1] or "", source.text)


def refusal(location: Location, message: str, hint: str, code: str = "syntax") -> Untranslatable:
    return Untranslatable(Fault(code, message, help=hint).located(location))


class Lexer:
    """Reads one file. It matches the brackets, and gives tokens their places and aliases."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = without_comments(source)
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self._text))]
        self._open: list[Token] = []
        self._aliases: dict[str, str] = {}

    def tokens(self) -> Iterator[Token]:
        """The last is of the kind `END`."""
        for found in _TOKEN.finditer(self._text):
            kind = found.lastgroup or ""
            text = found[kind]
            token = Token(kind, text, found.start(kind), text)
            if kind == "HEAD":
                if self._open and self._open[-1].kind == "OPEN":
                    raise self._unclosed()
            elif kind in ("OPEN", "REGION_OPEN", "DICTIONARY_OPEN"):
                self._enter(token)
            elif kind in ("CLOSE", "BRACE_CLOSE") and self._open:
                self._leave(token)
            elif kind == "ATOM" and self._is_stray(token):
                message = f"`{text[:40]}` is not the name of an operation"
                hint = f"start it with its dialect, as in `pto.{text[:40]}`"
                raise refusal(self.place(token).narrowed(text), message, hint)
            elif kind == "ALIAS":
                name, _, meaning = text.partition("=")
                self._aliases[name.strip()] = self._expanded(meaning.strip(), token)
            elif kind == "END" and self._open:
                raise self._unclosed()
            elif self._aliases:
                token = token._replace(expanded=self._expanded(text, token))
            yield token

    def place(self, token: Token) -> Location:
        """From the token to the end of its line."""
        line = bisect_right(self._line_starts, token.start)
        return self._rest_of_line(line, token.start - self._line_starts[line - 1] + 1)

    def unexpected(self, token: Token) -> Untranslatable:
        if token.kind == "END":
            line = self._source.text.rstrip().count("\n") + 1
            return refusal(self._rest_of_line(line, 1), "the file ends too early", "finish this line")
        text = token.text.split()[0]
        place = self.place(token)._replace(length=len(text))
        if not (text[0].isascii() and text[0].isprintable()):
            stray = stray_character(text[0], place.column)
            return refusal(place, stray.message, stray.help)
        hints = {
            ":": "a type follows `:`, such as `index`, `f32` or `!pto.ptr<f32>`",
            "<": "end the type with `>`",
            '"': 'end the string with `"`',
            **dict.fromkeys(")]}", "no bracket is open here; remove it"),
        }
        hint = hints.get(text, "an operation looks like `%sum = arith.addi %a, %b : index`")
        return refusal(place, f"unexpected `{text[:40]}`", hint)

    def _enter(self, opener: Token) -> None:
        self._open.append(opener)
        if len(self._open) > limits.BLOCK_DEPTH:
            message = f"brackets and regions may nest {limits.BLOCK_DEPTH} deep"
            raise refusal(self.place(opener), message, "nest less", "limit")

    def _leave(self, closer: Token) -> None:
        if closer.kind == "CLOSE" and self._open[-1].kind == "REGION_OPEN":
            raise self.unexpected(closer)
        if _CLOSERS[self._open[-1].text[-1]] != closer.text[0]:
            raise self._unclosed()
        self._open.pop()

    def _is_stray(self, token: Token) -> bool:
        """Whether a word starts a line as an operation does, yet would be taken for more of the last one."""
        if not token.text.isidentifier() or token.text in _CONTINUATIONS:
            return False
        if self._open and self._open[-1].kind != "REGION_OPEN":
            return False
        before = self._text[max(0, token.start - 200) : token.start].rstrip(" \t")
        return before.endswith("\n") and not before.rstrip().endswith((",", "="))

    def _expanded(self, text: str, token: Token) -> str:
        added = sum(len(self._aliases.get(name, "")) for name in _ALIAS.findall(text))
        if added > limits.STATEMENT_CHARACTERS:
            message = f"aliases may stand for {limits.STATEMENT_CHARACTERS:,} characters in one place"
            raise refusal(self.place(token), message, "use shorter types", "limit")
        return _ALIAS.sub(lambda name: self._aliases.get(name[0], name[0]), text)

    def _rest_of_line(self, line: int, column: int) -> Location:
        return Location(self._source, line, column, len(self._source.lines[line - 1].rstrip()) - column + 1)

    def _unclosed(self) -> Untranslatable:
        token = self._open[-1]
        place, bracket = self.place(token)._replace(length=len(token.text)), token.text[-1]
        return refusal(place, f"this `{bracket}` is never closed", f"end it with `{_CLOSERS[bracket]}`")
