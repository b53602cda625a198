"""The properties of operands that rules speak of."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from asmvm.model.references import Tile

Operands = Mapping[str, Any]
"""The value of each operand of one instruction, by its name in the definition."""


class Property(NamedTuple):
    """Something that an operand has. Called with names of operands, it gives a measure of each."""

    noun: str
    """Such as `layout`, or `number of valid rows`. Empty for the operand's own value."""
    read: Callable[[Any], Any]
    """Gives `None` where the operand has no such thing, and the rule then does not apply."""
    fix: str = ""
    """How to change it, with `{name}` for the operand, `{wanted}` for what is allowed, and `{set_valid}`
    for the instruction that sets a valid shape."""
    is_declared: bool = True
    """Whether no run can change it, so that a breach is reported even in code that may never run."""

    def __call__(self, operands: str) -> tuple["Measure", ...]:
        return tuple(Measure(self, operand) for operand in operands.split())


class Measure(NamedTuple):
    """One property of one operand."""

    property: Property
    operand: str

    def value(self, operands: Operands) -> Any:
        value = operands[self.operand]
        return None if value is None and self.property is not given else self.property.read(value)

    def name(self, operands: Operands | None = None) -> str:
        """What the program calls the operand, or else what the definition does."""
        return str(getattr(operands[self.operand], "name", self.operand)) if operands else self.operand

    def phrase(self, operands: Operands | None = None) -> str:
        name = f"`{self.name(operands)}`"
        return f"the {self.property.noun} of {name}" if self.property.noun else name


Measures = tuple[Measure, ...]


def declared(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Applies `read` to the declaration of a tile, however the operand names it."""

    def of_declaration(operand: Any) -> Any:
        tile = operand.owner if isinstance(operand, Tile) else getattr(operand, "tile", None)
        return None if tile is None else read(tile)

    return of_declaration


def _whole(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A window or an address stands for a tile that was never declared, so it has no such shape."""
    of_declaration = declared(read)
    return lambda operand: (
        None
        if isinstance(operand, Tile) and (operand.is_window or operand.is_address)
        else of_declaration(operand)
    )


def _valid(read: Callable[[tuple[int, int]], Any]) -> Callable[[Any], Any]:
    """An address has no extent of its own, and an empty region breaks no rule."""
    return lambda operand: None if operand.is_address or not operand.size else read(operand.shape)


def _dtype(operand: Any) -> Any:
    return getattr(operand, "tile", operand).dtype


_SET_VALID = "give `{name}` {wanted} valid %s, with `valid=`, `{set_valid}` or a window"

value = Property("", lambda operand: operand, "make `{name}` {wanted}", is_declared=False)
keyword = Property("", lambda operand: operand, "make `{name}` {wanted}")
given = Property("", lambda operand: "left out" if operand is None else "given", "`{name}` must be {wanted}")
dtype = Property("type", lambda operand: _dtype(operand).name, "declare `{name}` as {wanted}")
element_size = Property(
    "element size", lambda operand: _dtype(operand).size, "give `{name}` a type of {wanted} bytes"
)
space = Property(
    "memory",
    lambda operand: operand.tile.space.name if hasattr(operand, "tile") else operand.space,
    "declare `{name}` in {wanted}",
)
layout = Property(
    "layout", declared(lambda tile: tile.layout.name), "declare `{name}` with `layout=` {wanted}"
)
pad = Property(
    "pad value", declared(lambda tile: tile.pad or "none"), "declare `{name}` with `pad=` {wanted}"
)
compact = Property(
    "compact mode", declared(lambda tile: tile.compact or "none"), "declare `{name}` with `compact=` {wanted}"
)
shape = Property(
    "declared shape", _whole(lambda tile: tile.capacity), "declare `{name}` with the shape {wanted}"
)
rows = Property(
    "number of rows", _whole(lambda tile: tile.capacity[0]), "declare `{name}` with {wanted} rows"
)
columns = Property(
    "number of columns", _whole(lambda tile: tile.capacity[1]), "declare `{name}` with {wanted} columns"
)
row_bytes = Property(
    "length in bytes of a row",
    declared(lambda tile: tile.capacity[1] * tile.dtype.size),
    "declare `{name}` with rows of {wanted} bytes",
)
valid_shape = Property(
    "valid shape",
    _valid(lambda shape: shape),
    "give `{name}` the valid shape {wanted}, with `valid=`, `{set_valid}` or a window",
    is_declared=False,
)
valid_shape_kind = Property(
    "valid shape",
    declared(lambda tile: "constant" if tile.fixed_valid_shape else "variable"),
    "make the valid shape of `{name}` {wanted}; `dynamic` and `{set_valid}` make it variable",
)
"""A chip's library knows a constant one at compile time, and may then take another path."""
valid_rows = Property("number of valid rows", _valid(lambda shape: shape[0]), _SET_VALID % "rows", False)
valid_columns = Property(
    "number of valid columns", _valid(lambda shape: shape[1]), _SET_VALID % "columns", False
)
valid_row_bytes = Property(
    "length in bytes of a valid row",
    lambda operand: (count := valid_columns.read(operand)) and count * operand.dtype.size,
    "give `{name}` valid rows of {wanted} bytes, with `valid=`, `{set_valid}` or a window",
    is_declared=False,
)
