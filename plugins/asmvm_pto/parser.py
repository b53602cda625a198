"""Reads MLIR-style text into the tree of `tree.py`, by recursive descent.

    file:        (operation | ALIAS)*
    operation:   HEAD part*
    part:        VALUES | TYPES | ATOM | bracket | keyword | dictionary | region
    bracket:     OPEN part* CLOSE
    keyword:     KEY (VALUES | ATOM | bracket | dictionary)
    dictionary:  DICTIONARY_OPEN (keyword | TYPES | ATOM | HEAD)* BRACE_CLOSE
    region:      REGION_OPEN (operation | BLOCK)* BRACE_CLOSE

A parser generator would take longer to build its tables than most kernels take to run.
"""

import functools
import re
from collections.abc import Iterable, Iterator

from asmvm.plugin import Location, Source
from asmvm_pto import types
from asmvm_pto.lexer import Lexer, Token, refusal
from asmvm_pto.tree import Argument, Attribute, Function, Group, Module, Operation, Region, Value

_VALUE = re.compile(r"%[\w$.#-]+")
_RESULT = re.compile(r"(%[\w$.-]+)(?::(\d+))?")
_ENUMERATOR = re.compile(r"(?:#[\w.]+)?<\s*(?:\w+\s+)?\"?(\w+)\"?\s*>")
_FULL_NAMES = {"return": "func.return", "call": "func.call", "module": "builtin.module"}
_KEYWORD_VALUES = frozenset({"VALUES", "ATOM", "OPEN", "DICTIONARY_OPEN"})
_PARTS = _KEYWORD_VALUES | {"TYPES", "KEY", "REGION_OPEN"}


def parse(source: Source) -> Module:
    """Raises `Untranslatable` for text that cannot be read."""
    operations = _Parser(source).file()
    module = Module({}, {}, operations[0].location if operations else Location(source))
    _gather(module, operations, {})
    return module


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
            raise refusal(operation.location, message, "put it in a `func.func @name(...) { ... }`")


def _function(operation: Operation, attributes: dict[str, Attribute]) -> Function:
    symbols = (item for item in operation.items if isinstance(item, str) and item.startswith("@"))
    name = str(attributes.get("sym_name") or next(symbols, "")).removeprefix("@").strip('"')
    if not name or (not operation.is_generic and len(operation.operands) != len(operation.types)):
        hint = "write for example `func.func @add(%x: !pto.ptr<f32>, %n: index) {`"
        raise refusal(operation.location, "a function needs a name, and a type for each argument", hint)
    body = operation.regions[-1] if operation.regions else None
    arguments = list(map(Argument, operation.operands, operation.types))
    if body:
        arguments = body.arguments = arguments or body.arguments
    is_private = "private" in operation.items or attributes.get("sym_visibility") == "private"
    return Function(name, arguments, operation.result_types, attributes, body, is_private, operation.location)


class _Parser:
    def __init__(self, source: Source) -> None:
        self._lexer = Lexer(source)
        self._tokens = self._lexer.tokens()
        self._next = next(self._tokens)

    def file(self) -> list[Operation]:
        return self._operations(ignored="ALIAS", end="END")

    def _take(self) -> Token:
        token, self._next = self._next, next(self._tokens)
        return token

    def _expect(self, *kinds: str) -> None:
        if self._next.kind not in kinds:
            raise self._lexer.unexpected(self._next)

    def _operations(self, ignored: str, end: str) -> list[Operation]:
        operations = []
        while self._next.kind != end:
            self._expect("HEAD", ignored)
            if (token := self._take()).kind == "HEAD":
                operations.append(self._operation(token))
        return operations

    def _operation(self, head: Token) -> Operation:
        results, _, spelling = head.text.rpartition("=")
        name = spelling.strip().strip('"')
        operation = Operation(
            name=_FULL_NAMES.get(name, name),
            results=list(_results(results)) if results else [],
            location=self._lexer.place(head),
            is_generic=spelling.endswith('"'),
        )
        while self._next.kind in _PARTS:
            self._part(operation, operation.regions)
        return operation

    def _part(self, group: Group, regions: list[Region]) -> None:
        """Adds it to `group`. Regions belong to the operation, however deep in its brackets they are."""
        token = self._take()
        match token.kind:
            case "VALUES":
                group.items += map(Value, _VALUE.findall(token.text))
            case "TYPES":
                (group.types if token.text[0] == ":" else group.result_types).extend(
                    _type_list(token.expanded)
                )
            case "ATOM":
                group.items.append(_atom(token.expanded))
            case "OPEN":
                _add_bracket(group, token.text.rstrip("([< "), self._bracket(regions))
            case "KEY":
                self._keyword(_key(token), group, regions)
            case "DICTIONARY_OPEN":
                group.attributes.update(self._dictionary())
            case "REGION_OPEN":
                regions.append(self._region())

    def _bracket(self, regions: list[Region]) -> Group:
        group = Group()
        while self._next.kind in _PARTS:
            self._part(group, regions)
        self._expect("CLOSE")
        self._take()
        return group

    def _keyword(self, name: str, group: Group, regions: list[Region]) -> None:
        self._expect(*_KEYWORD_VALUES)
        is_list = self._next.kind == "VALUES"
        inner = group.groups[name] = Group()
        self._part(inner, regions)
        if is_list:
            # In `key = %a, %b`, only `%a` is the key's.
            group.items += inner.items[1:]
            del inner.items[1:]

    def _dictionary(self) -> dict[str, Attribute]:
        attributes: dict[str, Attribute] = {}
        while self._next.kind != "BRACE_CLOSE":
            self._expect("KEY", "TYPES", "ATOM", "HEAD")
            if (token := self._take()).kind == "KEY":
                attributes[_key(token)] = self._attribute()
            elif token.kind != "TYPES":
                attributes[token.text.strip('"')] = True
        self._take()
        return attributes

    def _attribute(self) -> Attribute:
        self._expect(*_KEYWORD_VALUES)
        if (token := self._take()).kind == "OPEN":
            return tuple(self._bracket([]).items)
        return self._dictionary() if token.kind == "DICTIONARY_OPEN" else _atom(token.expanded)

    def _region(self) -> Region:
        label = self._take().expanded if self._next.kind == "BLOCK" else ""
        pairs = (text.partition(":") for text in types.split(label.partition("(")[2].rpartition(")")[0]))
        arguments = [Argument(Value(name.strip()), type_.strip()) for name, _, type_ in pairs]
        operations = self._operations(ignored="BLOCK", end="BRACE_CLOSE")
        return Region(arguments, operations, self._lexer.place(self._take()))


def _add_bracket(group: Group, keyword: str, inner: Group) -> None:
    group.attributes.update(inner.attributes)
    if keyword:
        group.groups[keyword] = inner
    else:
        group.items += inner.items
        group.groups.update(inner.groups)
        group.types += inner.types
        group.result_types += inner.result_types


def _key(token: Token) -> str:
    return token.text[:-1].strip().strip('"')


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


def _results(text: str) -> Iterator[Value]:
    for name, count in _RESULT.findall(text):
        yield from (Value(f"{name}#{n}") for n in range(int(count))) if count else (Value(name),)
