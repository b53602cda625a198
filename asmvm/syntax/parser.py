"""Parses the operands of one statement.

`lines.py` has already taken off comments, the label and the first word. No mnemonic, type, space or pipe
appears in the grammar, since they come from plugins. One shape of item serves every statement:
`a[i, 0]`, `round=rint`, `a ub f32[64] @ 0x40`, `n i32 = 1`.

    items      = [item {"," item}]
    item       = (expression | NAME {NAME} NAME subscripts) ["@" expression] ["=" expression]
    expression = unary {OPERATOR unary} ["?" expression ":" expression]
    unary      = {PREFIX} (group (NAME | NUMBER | group) | primary subscripts)
    primary    = atom | NAME group | "[" expression {"," expression} "]"
    atom       = NAME | NUMBER | STRING | group
    group      = "(" items ")"
    subscripts = {"[" index {"," index} "]"}
    index      = expression | [expression] ":" [expression] | "?"
"""

import functools
import math
import re
import unicodedata
from itertools import accumulate, islice

from asmvm import limits
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import wrap64
from asmvm.syntax import nodes
from asmvm.syntax.nodes import Item, Node

_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LOOSEST_FIRST) for symbol in symbols.split()}

_TOKEN_KINDS = {
    "name": r"[^\W\d]\w*(?:::[^\W\d]\w*)*",
    "number": r"0[xX]\w*|\.?[0-9](?:[eE][+-](?=[0-9])|[\w.])*",
    "string": r'"(?:\\.|[^"\\])*+"',
    "mark": r"<<|>>|[<>=!]=|&&|\|\||[-+*/%<>&^|!~,()[\]?:@=]",
    "stray": r"\S",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _TOKEN_KINDS.items()))
_TOKEN_TEXT = re.compile("|".join(_TOKEN_KINDS.values()))
_END = ""
_PREFIXES = frozenset("+-!~")
_AFTER_EXPRESSION = frozenset([_END, *",)]:@="])
_AFTER_NUMBER = _AFTER_EXPRESSION | {*PRECEDENCE, "?", "["}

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


def _number(token: str) -> int | float:
    """Its fault has the position 0, which the parser corrects."""
    try:
        if not (integer := _INTEGER.fullmatch(token)):
            if math.isinf(real := float(token.lower().removesuffix("f"))):
                raise Unparsable(f"`{token[:40]}` overflows every type", 0, "write `inf` for an infinity")
            return real
        value = int(integer[1], 0)
    except ValueError:
        hint = "numbers look like `10`, `0x40`, `0b11` or `1e-6`, and a name starts with a letter"
        if re.fullmatch(r"0\d+", token):
            hint = "C reads a leading zero as octal; leave it out"
        raise Unparsable(f"`{token[:40]}` is not a number", 0, hint) from None
    if value >= 1 << 64:
        raise Unparsable(f"`{token}` does not fit in 64 bits", 0, "write a float, such as `1e20`")
    return wrap64(value)


@functools.lru_cache(maxsize=4096)
def _leaf(token: str) -> nodes.Name | nodes.Literal | nodes.String | Unparsable | None:
    """What a token stands for on its own: nothing if it is a mark, and a fault if it is a bad number."""
    match = _TOKEN.match(token)
    kind = match and match.lastgroup
    if kind == "name":
        return nodes.Name(token)
    if kind == "string":
        return nodes.String(re.sub(r"\\(.)", r"\1", token[1:-1]))
    try:
        return nodes.Literal(_number(token)) if kind == "number" else None
    except Unparsable as fault:
        return fault.with_traceback(None)


class _Parser:
    """Recursive descent. Only brackets recurse, since only their depth is limited beforehand."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [*_TOKEN_TEXT.findall(text), _END]
        self._next = 0

    def items(self, closer: str) -> tuple[Item, ...]:
        """Up to `closer`, which is taken too."""
        tokens, found = self._tokens, []
        if tokens[self._next] == closer:
            self._next += 1
            return ()
        while True:
            first, at, assigned = self._next, None, None
            while type(_leaf(tokens[self._next])) is nodes.Name is type(_leaf(tokens[self._next + 1])):
                self._next += 1
            if words := tuple(tokens[first : self._next]):
                value = self._subscripted(self._atom())
            else:
                value = self._expression()
            if tokens[self._next] == "@":
                self._next += 1
                at = self._expression()
            if tokens[self._next] == "=":
                self._next += 1
                assigned = self._expression()
            found.append(Item(words, value, at, assigned))
            if not self._continues(closer):
                return tuple(found)

    def _continues(self, closer: str) -> bool:
        """Takes what follows a member of a list: a comma, or the list's end."""
        token = self._tokens[self._next]
        if token != "," and token != closer:
            raise self._unexpected()
        self._next += 1
        return token == ","

    def _expression(self) -> Node:
        tokens = self._tokens
        leaf = _leaf(tokens[self._next])
        if isinstance(leaf, tuple) and tokens[self._next + 1] in _AFTER_EXPRESSION:
            self._next += 1  # Most are one token.
            return leaf
        conditionals: list[list[Node]] = []  # The parts so far of each that is open.
        while True:
            node = self._unary()
            if tokens[self._next] in PRECEDENCE:
                node = self._chain(node)
            if tokens[self._next] == "?":
                conditionals.append([node])
            else:
                while conditionals and len(conditionals[-1]) == 2:
                    condition, then = conditionals.pop()
                    node = nodes.Conditional(condition, then, node)
                if not conditionals:
                    return node
                if tokens[self._next] != ":":
                    raise self._unexpected()
                conditionals[-1].append(node)
            self._next += 1

    def _chain(self, first: Node) -> Node:
        """Groups binary operators by C's precedence."""
        operands = [first]
        operators: list[str] = []
        while True:
            symbol = self._tokens[self._next]
            while operators and PRECEDENCE[operators[-1]] >= PRECEDENCE.get(symbol, 0):
                right = operands.pop()
                operands[-1] = nodes.Binary(operators.pop(), operands[-1], right)
            if symbol not in PRECEDENCE:
                return operands[0]
            self._next += 1
            operators.append(symbol)
            operands.append(self._unary())

    def _unary(self) -> Node:
        tokens, first = self._tokens, self._next
        while tokens[self._next] in _PREFIXES:
            self._next += 1
        prefixes, token = tokens[first : self._next], tokens[self._next]
        node = self._bracketed() if token == "[" else self._atom()
        if token == "(" and _starts_cast_operand(tokens[self._next]):
            node = nodes.Cast(node, self._atom())
        else:
            if tokens[self._next] == "(" and type(node) is nodes.Name:
                self._next += 1
                node = nodes.Call(token, self.items(")"))
            node = self._subscripted(node)
        while prefixes:
            node = nodes.Prefixed(prefixes.pop(), node)
        return node

    def _atom(self) -> Node:
        token = self._tokens[self._next]
        leaf = _leaf(token)
        if leaf is None and token != "(":
            raise self._unexpected(lacks_operand=True)
        self._next += 1
        if leaf is None:
            items = self.items(")")
            return items[0].value if len(items) == 1 and items[0].is_bare else nodes.Group(items)
        if isinstance(leaf, Unparsable):
            if self._tokens[self._next] not in _AFTER_NUMBER:
                raise self._unexpected()
            raise Unparsable(leaf.message, self._match(self._next - 1).start(), leaf.help)
        return leaf

    def _bracketed(self) -> Node:
        self._next += 1
        members = [self._expression()]
        while self._continues("]"):
            members.append(self._expression())
        return nodes.Bracketed(tuple(members))

    def _subscripted(self, node: Node) -> Node:
        while self._tokens[self._next] == "[":
            self._next += 1
            indices = [self._index()]
            while self._continues("]"):
                indices.append(self._index())
            node = nodes.Subscript(node, tuple(indices))
        return node

    def _index(self) -> Node:
        tokens = self._tokens
        if tokens[self._next] == "?":
            self._next += 1
            return nodes.Unknown()
        start = None if tokens[self._next] == ":" else self._expression()
        if start is not None and tokens[self._next] != ":":
            return start
        self._next += 1
        return nodes.Slice(start, None if tokens[self._next] in (",", "]") else self._expression())

    def _match(self, index: int) -> re.Match[str]:
        """Only a fault needs to know where a token is."""
        return next(islice(_TOKEN.finditer(self._text), index, None))

    def _unexpected(self, *, lacks_operand: bool = False) -> Unparsable:
        text, token = self._text, self._tokens[self._next]
        if token == _END:
            end = len(text.rstrip()) - 1
            hint = "remove the comma" if text[end] == "," else "finish the operand or close the bracket"
            return Unparsable("the line ends too early", end, hint)
        match = self._match(self._next)
        if match.lastgroup == "stray":
            return stray_character(token, match.start())
        hint = "an operand is missing before it" if lacks_operand else ""
        if token == ":" and text.count(":") > 1 and "[" in text:
            hint = "a window has no step"
        elif token in (")", "]") and text.count("(") + text.count("[") < text.count(")") + text.count("]"):
            hint = "no bracket is open here; remove it"
        return Unparsable(f"unexpected `{token[:40]}`", match.start(), hint)


def _starts_cast_operand(token: str) -> bool:
    return token == "(" or not isinstance(_leaf(token), nodes.String | None)


def _check_nesting(text: str) -> None:
    marks = re.findall(r'"(?:\\.|[^"\\])*+"|[][()]', text)
    steps = ((mark in "([") - (mark in ")]") for mark in marks)
    if max(accumulate(steps), default=0) > limits.EXPRESSION_DEPTH:
        message = f"brackets may nest {limits.EXPRESSION_DEPTH} deep"
        raise Fault("limit", message, help="compute a part of it into a register first")


@functools.lru_cache(maxsize=4096)
def parse_operands(text: str) -> tuple[Item, ...]:
    if len(text) > limits.EXPRESSION_DEPTH:
        _check_nesting(text)
    return _Parser(text).items(_END)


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
