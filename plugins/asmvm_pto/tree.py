"""An MLIR-style file as a tree that knows no dialect. Types stay text; `types.decode` reads one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from asmvm.plugin import Location


class Value(str):
    """The name of an SSA value, with its `%`. The results of `%r:2` are `%r#0` and `%r#1`."""

    __slots__ = ()


Attribute = bool | int | float | str | tuple["Attribute", ...] | dict[str, "Attribute"]
"""A name with no value is `True`. A number loses its `: type`, and a symbol keeps its `@`. An enumerator
is its last word: `<PIPE_V>`, `#pto.pipe<PIPE_V>` and `#pto<pipe PIPE_V>` are all `PIPE_V`."""


@dataclass(slots=True)
class Group:
    """What an operation holds, or a bracket or `keyword = ...` within it."""

    items: list[Attribute] = field(default_factory=list)
    """Values, numbers, words and strings in order. Those of a bracket with no keyword are included, as in
    `%p[%i]` and `set_flag[...]`; so are the words of `%a to %b step %c`, and both sides of `%i = %a`."""
    groups: dict[str, "Group"] = field(default_factory=dict)
    """By keyword: `ins(...)`, `shape = [...]`, `sizes [...]`, `addr = %a`, `iter_args(%x = %a)`."""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    """From `{...}` and `<{...}>`; an operation's include those of its groups."""
    types: list[str] = field(default_factory=list)
    """Those behind `:`, up to any `->` or `to`."""
    result_types: list[str] = field(default_factory=list)
    """Those behind `->` or `to`."""

    @property
    def operands(self) -> list[Value]:
        """The items that are values."""
        return [item for item in self.items if isinstance(item, Value)]


class Argument(NamedTuple):
    name: Value
    type: str


@dataclass(slots=True)
class Region:
    arguments: list[Argument]
    """Of its `^bb0(...)`, or of the function whose body it is."""
    operations: list["Operation"]
    end: Location
    """The closing brace."""


@dataclass(slots=True, kw_only=True)
class Operation(Group):
    """`scf.for %i = %a to %b step %c iter_args(%x = %y)` has the operands `%i %a %b %c`, and its group
    `iter_args` has `%x %y`. `func.call @f(%a)` has the items `@f %a`. An `else` is a second region."""

    name: str
    """With its dialect: `return` is `func.return`, and `call` is `func.call`."""
    results: list[Value]
    location: Location
    """Its first line."""
    regions: list[Region] = field(default_factory=list)
    is_generic: bool = False
    """Whether it is in the quoted form, in which inputs and outputs alike are plain operands."""

    def walk(self) -> Iterator["Operation"]:
        """This operation and all within it."""
        yield self
        for region in self.regions:
            for operation in region.operations:
                yield from operation.walk()


class Function(NamedTuple):
    name: str
    """Without the `@`."""
    arguments: list[Argument]
    result_types: list[str]
    attributes: dict[str, Attribute]
    """Its own, over those of the modules around it."""
    body: Region | None
    """None in a declaration."""
    is_private: bool
    location: Location


class Module(NamedTuple):
    """A file, with any nested modules flattened."""

    attributes: dict[str, Attribute]
    functions: dict[str, Function]
    location: Location
