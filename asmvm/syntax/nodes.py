"""Operand trees. They hold no positions, so equal texts share one tree."""

from typing import NamedTuple


class Name(NamedTuple):
    text: str


class Literal(NamedTuple):
    value: int | float


class String(NamedTuple):
    text: str


class Prefixed(NamedTuple):
    operator: str
    operand: "Node"


class Binary(NamedTuple):
    operator: str
    left: "Node"
    right: "Node"


class Conditional(NamedTuple):
    condition: "Node"
    then: "Node"
    otherwise: "Node"


class Call(NamedTuple):
    function: str
    arguments: tuple["Item", ...]


class Cast(NamedTuple):
    """C's `(type)operand`."""

    to: "Node"
    operand: "Node"


class Slice(NamedTuple):
    start: "Node | None"
    stop: "Node | None"


class Unknown:
    """The `?` that stands for a dimension taken from an array."""


class Subscript(NamedTuple):
    base: "Node"
    indices: tuple["Node", ...]


class Group(NamedTuple):
    """Round brackets that hold anything but one expression: the operands of a line pasted from C++."""

    items: tuple["Item", ...]


class Bracketed(NamedTuple):
    items: tuple["Node", ...]


Node = (
    Name
    | Literal
    | String
    | Prefixed
    | Binary
    | Conditional
    | Call
    | Cast
    | Slice
    | Unknown
    | Subscript
    | Group
    | Bracketed
)


class Item(NamedTuple):
    """What stands between two commas: `words... value @ at = assigned`."""

    words: tuple[str, ...]
    value: Node
    at: Node | None = None
    assigned: Node | None = None

    @property
    def is_bare(self) -> bool:
        return not self.words and self.at is None and self.assigned is None

    @property
    def option(self) -> str | None:
        """The `name` of `name=value`."""
        named = not self.words and self.at is None and self.assigned is not None
        return self.value.text if named and isinstance(self.value, Name) else None
