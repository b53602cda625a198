"""Reads MLIR-style text into the tree of `tree.py`."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import lark

from asmvm.plugin import Fault, Location, Source, Untranslatable, limits, stray_character
from asmvm_pto import types
from asmvm_pto.tree import Argument, Attribute, Function, Group, Module, Operation, Region, Value

_COMMENT_OR_STRING = re.compile(r'("(?:\\.|[^"\\\n])*+")|//.*')
_VALUE = re.compile(r"%[\w$.#-]+")
_RESULT = re.compile(r"(%[\w$.-]+)(?::(\d+))?")
_ENUMERATOR = re.compile(r"(?:#[\w.]+)?<\s*(?:\w+\s+)?\"?(\w+)\"?\s*>")
_ALIAS = re.compile(r"![\w.]+")
_FULL_NAMES = {"return": "func.return", "call": "func.call", "module": "builtin.module"}
_CONTINUATIONS = frozenset({"else", "do", "to", "step", "ins", "outs", "case", "default"})
_OPENERS = frozenset({"OPEN", "KEYWORD_OPEN", "REGION_OPEN", "DICTIONARY_OPEN"})
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def parse(source: Source) -> Module:
    """Raises `Untranslatable` for text that cannot be read."""
    operations = _Reading(source).operations()
    module = Module({}, {}, operations[0].location if operations else Location(source))
    _gather(module, operations, {})
    return module


def without_comments(source: Source) -> str:
    return _COMMENT_OR_STRING.sub(lambda found: found[1] or "", source.text)


def _gather(module: Module, operations: Iterable[Operation], inherited: dict[str, Attribute]) -> None:
    for operation in operations:
        attributes = inherited | operation.attributes
        if operation.name == "builtin.module":
            module.attributes.update(attributes | module.attributes)
            for region in operation.regions:
                _gather(module, region.operations, attributes)
        elif operation.name == "func.func":
            function = _function(operation, attributes)
            # Nested modules may each declare a name that one of them defines.
            earlier = module.functions.get(function.name)
            if earlier is None or earlier.body is None:
                module.functions[function.name] = function
            elif function.body is not None:
                module.functions[f"{function.name}.{len(module.functions)}"] = function
        elif operation.name.startswith(("pto.", "arith.", "scf.", "func.")):
            message = f"`{operation.name}` is outside any function"
            raise _refusal(operation.location, message, "put it in a `func.func @name(...) { ... }`")


def _function(operation: Operation, attributes: dict[str, Attribute]) -> Function:
    symbols = (item for item in operation.items if isinstance(item, str) and item.startswith("@"))
    name = str(attributes.get("sym_name") or next(symbols, "")).removeprefix("@").strip('"')
    if not name or (not operation.is_generic and len(operation.operands) != len(operation.types)):
        hint = "write for example `func.func @add(%x: !pto.ptr<f32>, %n: index) {`"
        raise _refusal(operation.location, "a function needs a name, and a type for each argument", hint)
    body = operation.regions[-1] if operation.regions else None
    arguments = list(map(Argument, operation.operands, operation.types))
    if body:
        arguments = body.arguments = arguments or body.arguments
    is_private = "private" in operation.items or attributes.get("sym_visibility") == "private"
    return Function(name, arguments, operation.result_types, attributes, body, is_private, operation.location)


def _refusal(location: Location, message: str, hint: str, code: str = "syntax") -> Untranslatable:
    return Untranslatable(Fault(code, message, help=hint).located(location))


class _Reading:
    """Feeds one file to the grammar. It watches the brackets, and gives tokens their places and aliases."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = without_comments(source)
        self._open: list[lark.Token] = []
        self._aliases: dict[str, str] = {}

    def operations(self) -> list[Operation]:
        parser = _parser().parse_interactive(self._text)
        try:
            for token in parser.iter_parse():
                self._watch(token)
            if self._open:
                raise self._unclosed()
            operations: list[Operation] = parser.feed_token(lark.Token("$END", ""))
        except lark.UnexpectedCharacters as error:
            raise self._unreadable(error.line, error.column, error.char) from None
        except lark.UnexpectedToken as error:
            if error.token.type == "$END":
                line = self._source.text.rstrip().count("\n") + 1
                raise _refusal(self._place(line, 1), "the file ends too early", "finish this line") from None
            raise self._unreadable(error.line, error.column, error.token.split()[0]) from None
        return operations

    def _watch(self, token: lark.Token) -> None:
        kind = token.type
        if kind == "HEAD":
            if self._open and self._open[-1].type in ("OPEN", "KEYWORD_OPEN"):
                raise self._unclosed()
            token.value = self._place(token.line, token.column)
        elif kind in _OPENERS:
            self._open.append(token)
            if len(self._open) > limits.BLOCK_DEPTH:
                message = f"brackets and regions may nest {limits.BLOCK_DEPTH} deep"
                raise _refusal(self._place(token.line, token.column), message, "nest less", "limit")
        elif kind in ("_CLOSE", "BRACE_CLOSE") and self._open:
            if kind == "_CLOSE" and self._open[-1].type == "REGION_OPEN":
                raise self._unreadable(token.line or 1, token.column or 1, token)
            if _CLOSERS[self._open[-1][-1]] != token[0]:
                raise self._unclosed()
            self._open.pop()
            if kind == "BRACE_CLOSE":
                token.value = self._place(token.line, token.column)
        elif kind == "ATOM" and self._is_stray(token):
            message = f"`{token[:40]}` is not the name of an operation"
            hint = f"start it with its dialect, as in `pto.{token[:40]}`"
            raise _refusal(self._place(token.line, token.column).narrowed(token), message, hint)
        elif kind == "ALIAS":
            name, _, meaning = token.partition("=")
            self._aliases[name.strip()] = self._expanded(meaning.strip(), token)
        elif self._aliases:
            token.value = self._expanded(token, token)

    def _is_stray(self, token: lark.Token) -> bool:
        """Whether a word starts a line as an operation does, yet would be taken for more of the last one."""
        if not token.isidentifier() or token in _CONTINUATIONS:
            return False
        if self._open and self._open[-1].type != "REGION_OPEN":
            return False
        start = token.start_pos or 0
        before = self._text[max(0, start - 200) : start].rstrip(" \t")
        return before.endswith("\n") and not before.rstrip().endswith((",", "="))

    def _expanded(self, text: str, token: lark.Token) -> str:
        added = sum(len(self._aliases.get(name, "")) for name in _ALIAS.findall(text))
        if added > limits.STATEMENT_CHARACTERS:
            message = f"aliases may stand for {limits.STATEMENT_CHARACTERS:,} characters in one place"
            raise _refusal(self._place(token.line, token.column), message, "use shorter types", "limit")
        return _ALIAS.sub(lambda name: self._aliases.get(name[0], name[0]), text)

    def _place(self, line: int | None, column: int | None) -> Location:
        line, column = line or 1, column or 1
        return Location(self._source, line, column, len(self._source.lines[line - 1].rstrip()) - column + 1)

    def _unclosed(self) -> Untranslatable:
        token = self._open[-1]
        place = self._place(token.line, token.column)._replace(length=len(token))
        return _refusal(place, f"this `{token[-1]}` is never closed", f"end it with `{_CLOSERS[token[-1]]}`")

    def _unreadable(self, line: int, column: int, text: str) -> Untranslatable:
        hints = {
            ":": "a type follows `:`, such as `index`, `f32` or `!pto.ptr<f32>`",
            "<": "end the type with `>`",
            '"': 'end the string with `"`',
            **dict.fromkeys(")]}", "no bracket is open here; remove it"),
        }
        hint = hints.get(text, "an operation looks like `%sum = arith.addi %a, %b : index`")
        place = self._place(line, column)._replace(length=len(text))
        if text and not (text[0].isascii() and text[0].isprintable()):
            stray = stray_character(text[0], column)
            return _refusal(place, stray.message, stray.help)
        return _refusal(place, f"unexpected `{text[:40]}`", hint)


class _Bracket(NamedTuple):
    keyword: str
    group: Group
    regions: list[Region]


class _Keyword(NamedTuple):
    name: str
    value: Any


@functools.lru_cache(maxsize=4096)
def _atom(text: str) -> Attribute:
    if text[0] == '"':
        return text[1:-1]
    if re.fullmatch(r"[-+]?(?:[0-9]{1,40}|0x[0-9a-fA-F]{1,40})", text):
        return int(text, 16 if "x" in text else 10)
    if re.fullmatch(r"[-+]?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?", text):
        return float(text)
    if enumerator := _ENUMERATOR.fullmatch(text):
        return enumerator[1]
    return {"true": True, "false": False}.get(text, text)


@functools.lru_cache(maxsize=4096)
def _type_list(text: str) -> tuple[str, ...]:
    listed = re.sub(r"^(?::|->|to)\s*", "", text)
    return types.split(listed[1:-1] if listed.startswith("(") else listed)


def _fill(group: Group, parts: Iterable[Any], regions: list[Region]) -> None:
    for part in parts:
        if isinstance(part, lark.Token):
            if part.type == "VALUES":
                group.items += map(Value, _VALUE.findall(part))
            elif part.type == "TYPES":
                group.types += _type_list(part.value)
            elif part.type == "RESULT_TYPES":
                group.result_types += _type_list(part.value)
            else:
                group.items.append(_atom(part.value))
        elif isinstance(part, Region):
            regions.append(part)
        elif isinstance(part, dict):
            group.attributes.update(part)
        elif isinstance(part, _Keyword):
            inner = group.groups[part.name] = Group()
            _fill(inner, [part.value], regions)
            if isinstance(part.value, lark.Token):
                # In `key = %a, %b`, only `%a` is the key's.
                group.items += inner.items[1:]
                del inner.items[1:]
        else:
            keyword, inner = part.keyword, part.group
            regions += part.regions
            group.attributes.update(inner.attributes)
            if keyword:
                group.groups[keyword] = inner
            else:
                group.items += inner.items
                group.groups.update(inner.groups)
                group.types += inner.types
                group.result_types += inner.result_types


def _attribute(part: Any) -> Attribute:
    if isinstance(part, _Bracket):
        return tuple(part.group.items)
    return part if isinstance(part, dict) else _atom(part.value)


def _results(text: str) -> Iterator[Value]:
    for name, count in _RESULT.findall(text):
        yield from (Value(f"{name}#{n}") for n in range(int(count))) if count else (Value(name),)


class _Trees(lark.Transformer[lark.Token, Any]):
    def start(self, parts: list[Any]) -> list[Operation]:
        return [part for part in parts if isinstance(part, Operation)]

    def operation(self, parts: list[Any]) -> Operation:
        results, _, spelling = parts[0].rpartition("=")
        name = spelling.strip().strip('"')
        operation = Operation(
            name=_FULL_NAMES.get(name, name),
            results=list(_results(results)) if results else [],
            location=parts[0].value,
            is_generic=spelling.endswith('"'),
        )
        _fill(operation, parts[1:], operation.regions)
        return operation

    def bracket(self, parts: list[Any]) -> _Bracket:
        bracket = _Bracket(parts[0].rstrip("([< "), Group(), [])
        _fill(bracket.group, parts[1:], bracket.regions)
        return bracket

    def keyword(self, parts: list[Any]) -> _Keyword:
        return _Keyword(parts[0][:-1].strip().strip('"'), parts[1])

    def dictionary(self, parts: list[Any]) -> dict[str, Attribute]:
        attributes: dict[str, Attribute] = {}
        for part in parts[1:-1]:
            if isinstance(part, _Keyword):
                attributes[part.name] = _attribute(part.value)
            elif part.type in ("ATOM", "HEAD"):
                attributes[part.strip('"')] = True
        return attributes

    def region(self, parts: list[Any]) -> Region:
        label = parts[1] if isinstance(parts[1], lark.Token) and parts[1].type == "BLOCK" else None
        declared = types.split(label.value.partition("(")[2].rpartition(")")[0]) if label else ()
        pairs = (text.partition(":") for text in declared)
        arguments = [Argument(Value(name.strip()), type_.strip()) for name, _, type_ in pairs]
        return Region(arguments, [part for part in parts if isinstance(part, Operation)], parts[-1].value)


@functools.cache
def _parser() -> lark.Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", lexer="basic", transformer=_Trees())
