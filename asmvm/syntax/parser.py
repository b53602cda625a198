"""Parses the operands of one statement."""

import functools
import math
import re
import unicodedata
from itertools import accumulate
from pathlib import Path
from typing import Any

import lark

from asmvm import limits
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import wrap64
from asmvm.syntax import nodes
from asmvm.syntax.nodes import Item, Node
from asmvm.syntax.plain import read_plain

_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LOOSEST_FIRST) for symbol in symbols.split()}

_INTEGER = re.compile(r"(?i)(0x[0-9a-f_]{1,40}|0b[01_]{1,100}|[0-9][0-9_]{0,40})(?:u?l{0,2}|l{1,2}u)")
_HABITS = {
    "#": "write a number without `#`; to start a comment, put a blank after it",
    "'": 'a string is written in double quotes: `"text"`',
    "\\": "write a macro's parameter by its bare name; a line continues while a bracket is open",
    **dict.fromkeys("{}", "a block ends with `ENDFOR`, `ENDWHILE` or `ENDIF`; a list is written `[a, b]`"),
}
"""What to write, for characters that other languages use."""


class Unparsable(Fault):
    """A syntax error, `position` characters into the text. Whoever knows the statement may add the help."""

    def __init__(self, message: str, position: int, help: str = "") -> None:
        super().__init__("syntax", message, help=help)
        self.position = position


def _number(token: lark.Token) -> int | float:
    position = token.start_pos or 0
    try:
        if not (integer := _INTEGER.fullmatch(token)):
            if math.isinf(real := float(token.lower().removesuffix("f"))):
                raise Unparsable(
                    f"`{token[:40]}` overflows every type", position, "write `inf` for an infinity"
                )
            return real
        value = int(integer[1], 0)
    except ValueError:
        hint = "numbers look like `10`, `0x40`, `0b11` or `1e-6`, and a name starts with a letter"
        if re.fullmatch(r"0\d+", token):
            hint = "C reads a leading zero as octal; leave it out"
        raise Unparsable(f"`{token[:40]}` is not a number", position, hint) from None
    if value >= 1 << 64:
        raise Unparsable(f"`{token}` does not fit in 64 bits", position, "write a float, such as `1e20`")
    return wrap64(value)


class _Trees(lark.Transformer[lark.Token, Any]):
    def start(self, items: list[Item]) -> tuple[Item, ...]:
        return tuple(items)

    def item(self, parts: list[Any]) -> Item:
        (words, value), at, assigned = parts
        return Item(words, value, at, assigned)

    def subject(self, parts: list[Any]) -> tuple[tuple[str, ...], Node]:
        return parts[0] if len(parts) == 2 else (), parts[-1]

    def words(self, parts: list[Any]) -> tuple[str, ...]:
        return (*parts[0], str(parts[1])) if len(parts) == 2 else (str(parts[0]),)

    def chain(self, parts: list[Any]) -> Node:
        operands: list[Node] = [parts[0]]
        operators: list[str] = []

        def reduce_down_to(level: int) -> None:
            while operators and PRECEDENCE[operators[-1]] >= level:
                right = operands.pop()
                operands[-1] = nodes.Binary(operators.pop(), operands[-1], right)

        for operator, operand in zip(parts[1::2], parts[2::2], strict=True):
            reduce_down_to(PRECEDENCE[operator])
            operators.append(str(operator))
            operands.append(operand)
        reduce_down_to(0)
        return operands[0]

    def conditional(self, parts: list[Node]) -> Node:
        return nodes.Conditional(*parts)

    def prefixed(self, parts: list[Any]) -> Node:
        return nodes.Prefixed(str(parts[0]), parts[1])

    def subscript(self, parts: list[Any]) -> Node:
        return nodes.Subscript(*parts)

    def indices(self, parts: list[Node]) -> tuple[Node, ...]:
        return tuple(parts)

    def call(self, parts: list[Any]) -> Node:
        return nodes.Call(str(parts[0]), parts[1])

    def cast(self, parts: list[Node]) -> Node:
        return nodes.Cast(*parts)

    def slice(self, parts: list[Node | None]) -> Node:
        return nodes.Slice(*parts)

    def unknown(self, parts: list[Any]) -> Node:
        return nodes.Unknown()

    def name(self, parts: list[lark.Token]) -> Node:
        return nodes.Name(str(parts[0]))

    def number(self, parts: list[lark.Token]) -> Node:
        return nodes.Literal(_number(parts[0]))

    def string(self, parts: list[lark.Token]) -> Node:
        return nodes.String(re.sub(r"\\(.)", r"\1", parts[0][1:-1]))

    def group(self, parts: list[tuple[Item, ...]]) -> Node:
        (items,) = parts
        return items[0].value if len(items) == 1 and items[0].is_bare else nodes.Group(items)

    def bracketed(self, parts: list[Node]) -> Node:
        return nodes.Bracketed(tuple(parts))


@functools.cache
def _parser() -> lark.Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", lexer="basic", transformer=_Trees())


def _check_nesting(text: str) -> None:
    marks = re.findall(r'"(?:\\.|[^"\\])*+"|[][()]', text)
    steps = ((mark in "([") - (mark in ")]") for mark in marks)
    if max(accumulate(steps), default=0) > limits.EXPRESSION_DEPTH:
        message = f"brackets may nest {limits.EXPRESSION_DEPTH} deep"
        raise Fault("limit", message, help="compute a part of it into a register first")


@functools.lru_cache(maxsize=4096)
def parse_operands(text: str) -> tuple[Item, ...]:
    return read_plain(text) or parse_by_grammar(text)


def parse_by_grammar(text: str) -> tuple[Item, ...]:
    if len(text) > limits.EXPRESSION_DEPTH:
        _check_nesting(text)
    try:
        items: Any = _parser().parse(text)
    except lark.UnexpectedCharacters as error:
        raise stray_character(error.char, error.pos_in_stream or 0) from None
    except lark.UnexpectedToken as error:
        if error.token.type == "$END":
            end = len(text.rstrip()) - 1
            raise Unparsable(
                "the line ends too early",
                end,
                "remove the comma" if text[end] == "," else "finish the operand or close the bracket",
            ) from None
        hint = ""
        if error.token == ":" and text.count(":") > 1 and "[" in text:
            hint = "a window has no step"
        elif error.token in (")", "]") and text.count("(") + text.count("[") < text.count(")") + text.count(
            "]"
        ):
            hint = "no bracket is open here; remove it"
        elif "NUMBER" in error.expected and "OPERATOR" not in error.expected:
            hint = "an operand is missing before it"
        raise Unparsable(f"unexpected `{error.token[:40]}`", error.token.start_pos or 0, hint) from None
    return items  # type: ignore[no-any-return]


def stray_character(character: str, position: int) -> Unparsable:
    if character == '"':
        return Unparsable("this string is never closed", position, 'end it with `"`')
    if character.isascii() and character.isprintable():
        return Unparsable(f"unexpected `{character}`", position, _HABITS.get(character, ""))
    name = unicodedata.name(character, "a control character").lower()
    ordinary = unicodedata.normalize("NFKC", character)
    if ordinary != character and ordinary.isascii():
        hint = f"write the ASCII `{ordinary}`; an input method probably typed this one"
    else:
        hint = "save the file as UTF-8" if character == "\0" else "outside comments and strings, use ASCII"
    return Unparsable(f"unexpected U+{ord(character):04X} ({name})", position, hint)
