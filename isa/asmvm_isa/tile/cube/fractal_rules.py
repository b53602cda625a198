"""Measures and conditions that the rules of products and moves share."""

from collections.abc import Callable

from asmvm.plugin import BLOCK_BYTES, FRACTAL_ROWS, Rule, Same, measures


def _by_element_size(noun: str, elements: Callable[[int], int]) -> measures.Property:
    return measures.Property(noun, lambda tile: elements(tile.dtype.size))


block = _by_element_size("count of elements in 32 bytes", lambda size: BLOCK_BYTES // size)
fractal = _by_element_size("count of elements in 512 bytes", lambda size: FRACTAL_ROWS * BLOCK_BYTES // size)
square = _by_element_size("side of a transposed square", lambda size: max(FRACTAL_ROWS, BLOCK_BYTES // size))

_layout_of_memory = measures.Property("layout of the memory", lambda tile: tile.owner.space.layout)


def in_layout_of_memory(operands: str) -> list[Rule]:
    return [Same(_layout_of_memory(name), measures.layout(name)) for name in operands.split()]
