"""The types, values and blocks of one function of LLVM IR, laid out as on a 64-bit target."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Type(NamedTuple):
    kind: Literal["int", "float", "ptr", "void", "array", "vector", "struct"]
    name: str
    """As IR spells it: `i32`, `half`, `ptr`."""
    bits: int = 0
    """Of a scalar."""
    members: tuple["Type", ...] = ()
    """Of a struct; or the one element of an array or a vector."""
    length: int = 0
    is_packed: bool = False

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("int", "float", "ptr")

    @property
    def alignment(self) -> int:
        if self.kind in ("array", "struct"):
            return 1 if self.is_packed else max((member.alignment for member in self.members), default=1)
        return max(self.size, 1)

    @property
    def size(self) -> int:
        """In bytes, with the padding that an array of it has."""
        if self.kind == "array":
            return self.length * self.members[0].size
        if self.kind == "struct":
            return _aligned(self.offset(len(self.members)), self.alignment)
        bits = self.length * self.members[0].bits if self.kind == "vector" else self.bits
        return bits and 1 << ((bits - 1) // 8).bit_length()

    def member(self, index: int) -> "Type":
        return self.members[index if self.kind == "struct" else 0]

    def offset(self, index: int) -> int:
        """Where a member or an element starts, in bytes."""
        if self.kind != "struct":
            return index * self.members[0].size
        offset = 0
        for position, member in enumerate(self.members[: index + 1]):
            offset = offset if self.is_packed else _aligned(offset, member.alignment)
            offset += member.size if position < index else 0
        return offset


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def integer(bits: int) -> Type:
    return Type("int", f"i{bits}", bits)


VOID, POINTER, BOOL, INT64 = Type("void", "void"), Type("ptr", "ptr", 64), integer(1), integer(64)


@dataclass(eq=False)
class Value:
    """Values are equal only if they are the same object."""

    type: Type


@dataclass(eq=False)
class Constant(Value):
    """A scalar. An integer is signed, but an `i1` is 0 or 1; a null pointer is 0."""

    number: int | float


@dataclass(eq=False)
class Undefined(Value):
    """`undef` or `poison`."""


@dataclass(eq=False)
class Zeros(Value):
    """An array, a vector or a struct of zeros."""


@dataclass(eq=False)
class Characters(Value):
    data: bytes


@dataclass(eq=False)
class Aggregate(Value):
    items: list[Value]


@dataclass(eq=False)
class Global(Value):
    """The address of a variable or a function."""

    name: str
    content: Type = VOID
    initializer: Value | None = None
    is_constant: bool = False
    debug: str | None = None


@dataclass(eq=False)
class Argument(Value):
    name: str
    attributes: frozenset[str] = frozenset()
    """Such as `zeroext`, `readonly` and `byval`."""
    content: Type = VOID
    """What it points to, if it is `byval`."""


class Binding(NamedTuple):
    """A debug record: from here on, a variable of the source is this expression of these values."""

    kind: str
    """`value`; or `declare`, if the value is the variable's address."""
    variable: str
    values: tuple[Value, ...]
    expression: tuple[str, ...]
    location: str
    address: Value | None = None
    """Of the variable's memory, where the record tells it."""


@dataclass(eq=False, repr=False)
class Instruction(Value):
    """An instruction, or a constant expression, which has no block.

    Operands are in the order of the text: `store` has the value and then the address, and `call` only its
    arguments. A `getelementptr` is `operands[0] + offset + sum(scales[k] * operands[k + 1])`, in bytes.
    """

    opcode: str = ""
    name: str = ""
    operands: list[Value] = field(default_factory=list)
    flags: frozenset[str] = frozenset()
    """Such as `nsw`, `volatile`, and a comparison's predicate."""
    callee: str = ""
    """Empty for a call through a pointer, and `asm` for inline assembly."""
    content: Type = VOID
    """What an `alloca` reserves."""
    offset: int = 0
    scales: tuple[int, ...] = ()
    indices: tuple[int, ...] = ()
    """Of `extractvalue` and `insertvalue`."""
    blocks: list["Block"] = field(default_factory=list)
    """Where each operand of a `phi` comes from, or where a branch goes; a `switch` has its default first."""
    block: "Block | None" = None
    location: str | None = None
    """Its `!dbg` node."""
    loop: str | None = None
    """Its `!llvm.loop` node."""
    bindings: list[Binding] = field(default_factory=list)
    """Those that come just before it."""
    users: list["Instruction"] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"%{self.name} = {self.opcode} {self.callee}"


@dataclass(eq=False, repr=False)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list)
    predecessors: list["Block"] = field(default_factory=list)

    @property
    def phis(self) -> list[Instruction]:
        return [each for each in self.instructions if each.opcode == "phi"]

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def successors(self) -> list["Block"]:
        return list(dict.fromkeys(self.terminator.blocks))


@dataclass(eq=False)
class Function:
    name: str
    arguments: list[Argument]
    blocks: list[Block]
    debug: str | None
    """Its `DISubprogram` node."""
    globals: dict[str, Global]
    """Those that it mentions, and those that they do."""

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions
