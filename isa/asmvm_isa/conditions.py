"""The rules that many instructions state, which also serve as conditions. Each takes operands' names."""

from typing import Unpack

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    Either,
    MultipleOf,
    OneOf,
    Remarks,
    Rule,
    Same,
    Within,
    measures,
    when,
)

height = measures.rows._replace(read=measures.declared(lambda tile: tile.capacity[0]))
"""Unlike `rows`, it sees through a window."""
width = measures.columns._replace(read=measures.declared(lambda tile: tile.capacity[1]))
packing = measures.Property("count of numbers in an element", lambda operand: operand.dtype.packing)


def laid_out(tiles: str, layouts: str, **remarks: Unpack[Remarks]) -> Rule:
    return OneOf(measures.layout(tiles), layouts, **remarks)


def lies_in(operands: str, spaces: str, **remarks: Unpack[Remarks]) -> Rule:
    return OneOf(measures.space(operands), spaces, **remarks)


def of_type(operands: str, types: str | tuple[str, ...], **remarks: Unpack[Remarks]) -> Rule:
    return OneOf(measures.dtype(operands), types, **remarks)


def supported(operands: str, types: str | tuple[str, ...], help: str = "") -> Rule:
    """The types for which there is a routine at all."""
    return of_type(operands, types, code="unsupported-dtype", help=help)


def of_size(operands: str, *sizes: int, **remarks: Unpack[Remarks]) -> Rule:
    return OneOf(measures.element_size(operands), sizes, **remarks)


def set_to(option: str, words: str | tuple[str, ...], **remarks: Unpack[Remarks]) -> Rule:
    return OneOf(measures.keyword(option), words, **remarks)


def given(operands: str, **remarks: Unpack[Remarks]) -> Rule:
    return OneOf(measures.given(operands), ("given",), **remarks)


def left_out(operands: str, **remarks: Unpack[Remarks]) -> Rule:
    return OneOf(measures.given(operands), ("left out",), **remarks)


def several_rows(tiles: str) -> Rule:
    return Within(measures.valid_rows(tiles), least=2)


def alike(sizes: measures.Measures) -> Rule:
    """Only a debug build asserts that they are equal."""
    return Same(sizes, code=DEBUG_ASSERT)


def same_valid_shape(tiles: str) -> Rule:
    return alike(measures.valid_shape(tiles))


def all_columns_valid(tile: str, **remarks: Unpack[Remarks]) -> Rule:
    return Same(measures.columns(tile), measures.valid_columns(tile), **remarks)


def pairs_in_blocks(tile: str) -> list[Rule]:
    """A row of 4-bit floats may be declared half a block long, but only one run can cover such rows."""
    whole_blocks = MultipleOf(measures.row_bytes(tile), BLOCK_BYTES)
    return when(
        (Within(packing(tile), least=2), laid_out(tile, "row"), several_rows(tile)),
        Either(whole_blocks, all_columns_valid(tile), why="each row must start on a 32-byte boundary"),
    )


def constant_shape(tiles: str) -> Rule:
    """The library knows their valid shapes at compile time."""
    return OneOf(measures.valid_shape_kind(tiles), "constant")


def full_width(tile: str) -> tuple[Rule, Rule]:
    """A routine knows that all the tile's columns are valid."""
    return constant_shape(tile), all_columns_valid(tile)
