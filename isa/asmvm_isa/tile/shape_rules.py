"""Measures and conditions on valid shapes that several families of rules share."""

from asmvm.plugin import OneOf, Rule, Same, measures


def scaled_valid_shape(down: int, across: int) -> measures.Property:
    """The valid shape, with that many times the rows and the columns."""
    return measures.Property(
        f"valid shape, with {max(down, across)} times the {'rows' if down > 1 else 'columns'},",
        lambda tile: (shape := measures.valid_shape.read(tile)) and (shape[0] * down, shape[1] * across),
        is_declared=False,
    )


half_valid_shape = measures.Property(
    "valid shape, with half the columns,",
    lambda tile: (shape := measures.valid_shape.read(tile)) and (shape[0], shape[1] // 2),
    is_declared=False,
)

declared_kind = measures.Property(
    "valid shape", measures.declared(lambda tile: "static" if tile.is_static else None)
)
"""For what goes wrong only with a static one, and so is right in a program that does not say."""


def constant_shape(tiles: str) -> Rule:
    """A condition: the library knows their valid shapes at compile time."""
    return OneOf(measures.valid_shape_kind(tiles), "constant")


def full_width(tile: str) -> tuple[Rule, Rule]:
    """The conditions under which a routine knows that all the tile's columns are valid."""
    return constant_shape(tile), Same(measures.columns(tile), measures.valid_columns(tile))
