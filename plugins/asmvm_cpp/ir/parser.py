"""Reads one function, and the globals that it needs, from the text of a module."""

import re
import struct
from collections.abc import Callable
from typing import TypeVar

from asmvm.plugin import Fault
from asmvm_cpp.ir.model import (
    BOOL,
    POINTER,
    VOID,
    Aggregate,
    Argument,
    Binding,
    Block,
    Characters,
    Constant,
    Function,
    Global,
    Instruction,
    Type,
    Undefined,
    Value,
    Zeros,
    integer,
)

_Item = TypeVar("_Item")

_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_TOKEN = re.compile(rf'[%@!#]{_NAME}|c?"[^"]*"|[-+\w.$]+|;.*|\S')
_DEFINITION = re.compile(rf"^([%@]{_NAME}) = (.*)", re.MULTILINE)
_LABEL = re.compile(rf"({_NAME}):")
_TYPE_START = re.compile(r"i\d+|ptr|void|half|bfloat|float|double|x86_fp80|fp128|metadata|[\[{<]|%.*")
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}
_WORDS = {"true": 1, "false": 0, "null": 0}
CASTS = frozenset(
    ["trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "ptrtoint",
     "inttoptr", "bitcast", "addrspacecast"]
)  # fmt: skip
_BINARY = frozenset(
    ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor", "fadd",
     "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"]
)  # fmt: skip
_LISTS = frozenset(
    ["select", "store", "fneg", "freeze", "extractelement", "insertelement", "shufflevector", "atomicrmw",
     "cmpxchg"]
)  # fmt: skip
_EXPRESSIONS = CASTS | _BINARY | {"getelementptr"}
_VALUE_WORDS = _EXPRESSIONS | {*_WORDS, "undef", "poison", "zeroinitializer", "splat", "asm"}


def unescaped(text: str) -> bytes:
    """The bytes of a string, given without its quotes."""
    return re.sub(rb"\\(\\|\w\w)", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode())


def parse_function(text: str, symbol: str) -> Function:
    name = re.escape(symbol)
    start = re.search(rf'^define [^@\n]*@(?:{name}|"{name}")\(', text, re.MULTILINE)
    if start is None:
        raise Fault("input", f"the compiler left no code for `{symbol}`", help="choose another entry")
    body = text[start.start() : text.index("\n}", start.start())]
    # The cases of a switch and the targets of an invoke have lines of their own.
    heading, *lines = re.sub(r"\n(?: {4,}(?=[a-z])| +(?=\]))", " ", body).split("\n")
    return _Parser(dict(_DEFINITION.findall(text))).function(symbol, heading, lines)


class _Tokens:
    def __init__(self, line: str) -> None:
        self.line = line
        self.left = ["", *(token for token in reversed(_TOKEN.findall(line)) if token[0] != ";")]

    @property
    def next(self) -> str:
        return self.left[-1]

    def take(self) -> str:
        if not self.next:
            raise self.unreadable()
        return self.left.pop()

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.left.pop())

    def expect(self, *tokens: str) -> None:
        if not all(map(self.accept, tokens)):
            raise self.unreadable()

    def unreadable(self) -> Fault:
        message = f"the compiler made code that asmvm cannot read: `{self.line.strip()[:100]}`"
        return Fault("not-modelled", message, help="write this part of the kernel more plainly")

    def until(self, closer: str, item: Callable[[], _Item]) -> list[_Item]:
        items = []
        while not self.accept(closer):
            items.append(item())
            self.accept(",")
        return items

    def skip_brackets(self) -> None:
        depth = self.accept("(") + 0
        while depth:
            depth += {"(": 1, ")": -1}.get(self.take(), 0)

    def flags(self) -> frozenset[str]:
        """The words before a type."""
        words = []
        while self.next and not _TYPE_START.fullmatch(self.next):
            words.append(self.take())
            self.skip_brackets()
        return frozenset(words)

    def attachment(self, kind: str) -> str | None:
        return self.left[self.left.index(kind) - 1] if kind in self.left else None


class _Parser:
    def __init__(self, definitions: dict[str, str]) -> None:
        self.definitions = definitions
        self.types: dict[str, Type] = {"ptr": POINTER, "void": VOID, "metadata": VOID, "opaque": VOID}
        self.types |= {name: Type("float", name, bits) for name, bits in _FLOAT_BITS.items()}
        self.globals: dict[str, Global] = {}
        self.locals: dict[str, Value] = {}
        self.blocks: dict[str, Block] = {}

    def function(self, symbol: str, heading: str, lines: list[str]) -> Function:
        tokens = _Tokens(heading[heading.index("@") :])
        tokens.take()
        tokens.expect("(")
        arguments = tokens.until(")", lambda: self.argument(tokens))
        blocks: list[Block] = []
        bindings: list[Binding] = []
        for line in filter(None, lines):
            if label := _LABEL.match(line):
                blocks.append(self.block(f"%{label[1]}"))
                continue
            if not blocks:
                blocks.append(self.block(f"%{sum(each.name.isdigit() for each in arguments)}"))
            if line.startswith("    #dbg_"):
                bindings += self.binding(_Tokens(line))
            elif not line.lstrip().startswith(";"):
                instruction = self.instruction(_Tokens(line))
                instruction.block, instruction.bindings, bindings = blocks[-1], bindings, []
                blocks[-1].instructions.append(instruction)
        for block in blocks:
            for successor in block.successors:
                successor.predecessors.append(block)
            for instruction in block.instructions:
                for operand in instruction.operands:
                    if isinstance(operand, Instruction):
                        operand.users.append(instruction)
        return Function(symbol, arguments, blocks, tokens.attachment("!dbg"), self.globals)

    def argument(self, tokens: _Tokens) -> Argument:
        type_, attributes, content = self.type(tokens), set(), VOID
        while not (word := tokens.take()).startswith("%"):
            attributes.add(word)
            if word == "byval":
                tokens.expect("(")
                [content] = tokens.until(")", lambda: self.type(tokens))
            tokens.skip_brackets()
        self.locals[word] = argument = Argument(type_, word[1:].strip('"'), frozenset(attributes), content)
        return argument

    def block(self, name: str) -> Block:
        return self.blocks.setdefault(name, Block(name[1:].strip('"')))

    def label(self, tokens: _Tokens) -> Block:
        tokens.accept(",")
        tokens.expect("label")
        return self.block(tokens.take())

    def type(self, tokens: _Tokens) -> Type:
        word = tokens.take()
        if word == "ptr" and tokens.accept("addrspace"):
            tokens.skip_brackets()
        if word in self.types:
            return self.types[word]
        if word == "{" or (word == "<" and tokens.accept("{")):
            members = tuple(tokens.until("}", lambda: self.type(tokens)))
            return Type("struct", "struct", members=members, is_packed=word == "<" and tokens.accept(">"))
        if word in ("[", "<"):
            length = int(tokens.take())
            tokens.expect("x")
            [element] = tokens.until("]" if word == "[" else ">", lambda: self.type(tokens))
            name = f"{length} x {element.name}"
            return Type("array" if word == "[" else "vector", name, members=(element,), length=length)
        if word in self.definitions:
            self.types[word] = self.type(_Tokens(self.definitions[word].removeprefix("type ")))
        elif re.fullmatch(r"i\d+", word):
            self.types[word] = integer(int(word[1:]))
        else:
            raise tokens.unreadable()
        return self.types[word]

    def typed(self, tokens: _Tokens) -> Value:
        type_ = self.type(tokens)
        if tokens.next.startswith("!"):
            tokens.take()
            return Undefined(type_)
        while re.fullmatch(r"[a-z_]+", tokens.next) and tokens.next not in _VALUE_WORDS:
            if tokens.take() == "align":
                tokens.take()
            tokens.skip_brackets()
        return self.value(tokens, type_)

    def value(self, tokens: _Tokens, type_: Type) -> Value:
        word = tokens.take()
        if word[0] == "%":
            if word not in self.locals:
                self.locals[word] = Instruction(type_)
            return self.locals[word]
        if word[0] == "@":
            return self.global_(word)
        if word in _WORDS:
            return Constant(type_, _WORDS[word])
        if word in ("undef", "poison"):
            return Undefined(type_)
        if word == "zeroinitializer":
            return Zeros(type_)
        if word.startswith('c"'):
            return Characters(type_, unescaped(word[2:-1]))
        if word in _EXPRESSIONS:
            return self.expression(tokens, Instruction(type_, word))
        if word == "splat":
            tokens.expect("(")
            return Aggregate(type_, tokens.until(")", lambda: self.typed(tokens)) * type_.length)
        if word in ("[", "{", "<"):
            is_packed = word == "<" and tokens.accept("{")
            closer = "}" if is_packed else {"[": "]", "{": "}", "<": ">"}[word]
            items = tokens.until(closer, lambda: self.typed(tokens))
            tokens.expect(*">" * is_packed)
            return Aggregate(type_, items)
        try:
            return Constant(type_, _real(word) if type_.kind == "float" else int(word))
        except (ValueError, struct.error):
            raise tokens.unreadable() from None

    def global_(self, word: str) -> Global:
        name = word[1:].strip('"')
        if name not in self.globals:
            self.globals[name] = made = Global(POINTER, name)
            tokens = _Tokens(self.definitions.get(word, ""))
            flags = tokens.flags()
            if flags & {"global", "constant"}:
                made.content, made.is_constant = self.type(tokens), "constant" in flags
                if tokens.next not in ("", ","):
                    made.initializer = self.value(tokens, made.content)
                made.debug = tokens.attachment("!dbg")
        return self.globals[name]

    def expression(self, tokens: _Tokens, made: Instruction) -> Instruction:
        while not tokens.accept("("):
            if tokens.take() == "inrange":
                tokens.skip_brackets()
        if made.opcode in _BINARY:
            made.operands = tokens.until(")", lambda: self.typed(tokens))
        else:
            self.operands(tokens, made)
            tokens.expect(")")
        return made

    def instruction(self, tokens: _Tokens) -> Instruction:
        made = Instruction(VOID)
        if tokens.next.startswith("%"):
            name = tokens.take()
            tokens.expect("=")
            known = self.locals.setdefault(name, made)
            assert isinstance(known, Instruction)
            made, made.name = known, name[1:].strip('"')
        if tokens.next in ("tail", "musttail", "notail"):
            tokens.take()
        made.opcode = tokens.take()
        made.location, made.loop = tokens.attachment("!dbg"), tokens.attachment("!llvm.loop")
        if made.opcode == "br" and tokens.next == "label":
            made.blocks = [self.label(tokens)]
        elif made.opcode != "unreachable":
            made.flags = tokens.flags()
            self.operands(tokens, made)
        return made

    def operands(self, tokens: _Tokens, made: Instruction) -> None:
        """Also finds the type of the result. An opcode that is not known is left without operands."""
        opcode = made.opcode
        if opcode in _BINARY:
            first = self.typed(tokens)
            tokens.expect(",")
            made.operands = [first, self.value(tokens, first.type)]
            made.type = BOOL if opcode in ("icmp", "fcmp") else first.type
        elif opcode in CASTS:
            made.operands = [self.typed(tokens)]
            tokens.expect("to")
            made.type = self.type(tokens)
        elif opcode in _LISTS:
            made.operands = [self.typed(tokens), *self.further(tokens)]
            if opcode != "store":
                made.type = made.operands[opcode in ("select", "atomicrmw")].type
            if opcode == "extractelement":
                made.type = made.type.member(0)
        elif opcode == "load":
            made.type, made.operands = self.type(tokens), self.further(tokens)
        elif opcode == "alloca":
            made.type, made.content, made.operands = POINTER, self.type(tokens), self.further(tokens)
        elif opcode == "getelementptr":
            _flatten(made, self.type(tokens), *self.further(tokens))
        elif opcode in ("extractvalue", "insertvalue"):
            made.operands = [self.typed(tokens), *self.further(tokens)]
            made.type = made.operands[0].type
            while tokens.accept(",") and tokens.next.isdigit():
                made.indices += (int(tokens.take()),)
                made.type = made.type.member(made.indices[-1]) if opcode == "extractvalue" else made.type
        elif opcode in ("call", "invoke"):
            self.call(tokens, made)
        elif opcode == "phi":
            made.type = self.type(tokens)
            while tokens.accept("["):
                made.operands.append(self.value(tokens, made.type))
                tokens.expect(",")
                made.blocks.append(self.block(tokens.take()))
                tokens.expect("]")
                tokens.accept(",")
        elif opcode == "br":
            made.operands, made.blocks = [self.typed(tokens)], [self.label(tokens), self.label(tokens)]
        elif opcode == "switch":
            made.operands, made.blocks = [self.typed(tokens)], [self.label(tokens)]
            tokens.expect("[")
            while not tokens.accept("]"):
                made.operands.append(self.typed(tokens))
                made.blocks.append(self.label(tokens))

    def further(self, tokens: _Tokens) -> list[Value]:
        values = []
        while tokens.next == "," and _TYPE_START.fullmatch(tokens.left[-2]):
            tokens.take()
            values.append(self.typed(tokens))
        return values

    def call(self, tokens: _Tokens, made: Instruction) -> None:
        made.type = self.type(tokens)
        tokens.skip_brackets()
        callee = tokens.take()
        made.callee = "" if callee[0] == "%" else callee.lstrip("@").strip('"')
        words = []
        while not tokens.accept("("):
            words.append(tokens.take())
        if callee == "asm" and made.type == VOID and words[-3] == '""':
            made.callee = "llvm.sideeffect"  # With no instruction in it, it only holds the optimiser back.
        made.operands = tokens.until(")", lambda: self.typed(tokens))
        if made.opcode == "invoke":
            while tokens.take() != "to":
                pass
            made.blocks = [self.label(tokens)]

    def binding(self, tokens: _Tokens) -> list[Binding]:
        kind = tokens.take().removeprefix("#dbg_")
        if kind == "label":
            return []
        tokens.expect("(")
        if tokens.accept("!DIArgList"):
            tokens.expect("(")
            values = tokens.until(")", lambda: self.typed(tokens))
        else:
            values = self.described(tokens)
        tokens.expect(",")
        variable = tokens.take()
        tokens.expect(",", "!DIExpression", "(")
        expression = tuple(tokens.until(")", tokens.take))
        location, address = tokens.left[2], values[0] if values and kind == "declare" else None
        if kind == "assign":
            del tokens.left[-3:]
            kind, address = "value", next(iter(self.described(tokens)), None)
        return [Binding(kind, variable, tuple(values), expression, location, address)]

    def described(self, tokens: _Tokens) -> list[Value]:
        """The value of a debug record, if the optimiser has left one."""
        if not tokens.next.startswith("!"):
            return [self.typed(tokens)]
        if tokens.take() == "!":
            tokens.expect("{", "}")
        return []


def _flatten(made: Instruction, pointee: Type, base: Value, *indices: Value) -> None:
    """Turns the indices of a `getelementptr` into bytes."""
    made.type, made.operands = base.type, [base]
    within = Type("array", "", members=(pointee,))
    for index in indices:
        position = int(index.number) if isinstance(index, Constant) else 0
        made.offset += within.offset(position)
        within = within.member(position)
        if not isinstance(index, Constant):
            made.operands.append(index)
            made.scales += (within.size,)


def _real(word: str) -> float:
    if not word.startswith("0x"):
        return float(word)
    if word[2] in "KL":
        return float("nan")  # A long double, which nothing lowers.
    form, digits = {"H": (">e", word[3:]), "R": (">f", f"{word[3:]}0000")}.get(
        word[2], (">d", word[2:].zfill(16))
    )
    return float(struct.unpack(form, bytes.fromhex(digits))[0])
