"""What a load or a store covers in global memory, as measures for rules.

Each takes the name of the operand in global memory, and a `line`: "row" or "column".
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from asmvm.plugin import Tensor, Tile, measures


class _Lines(NamedTuple):
    """The rows, or the columns, that a transfer covers in global memory."""

    bursts: int
    """How many of them one copy instruction moves; the routine loops over any further dimensions."""
    stride: int | None
    """In elements, if there are several."""
    length: int
    """In elements."""
    element: int
    dimensions: int = 1
    """How many dimensions of the window are folded into them."""
    excess: int = 0
    """How many elements longer the window's own lines are."""

    @property
    def gap(self) -> int | None:
        """The bytes between one burst and the next."""
        if self.stride is None or self.bursts == 1:
            return None
        return (self.stride - self.length - self.excess) * self.element


def _lines(tile: Tile, tensor: Tensor, line: str) -> _Lines | None:
    rows, columns = tensor.shape if tile.is_address else tile.shape
    if not rows * columns or (tile.is_address and tensor.is_address):
        return None
    size, dims = tensor.dtype.size, tensor.dims
    if tensor.is_address:
        dims = tensor.shaped(rows, columns).dims
    elif tensor.shape != (rows, columns) and tensor.has_shape(rows, columns):
        _, step = max(dims)
        dims = (rows, step), (columns, step)
    *leading, last = dims
    own, length = (leading, columns) if line == "row" else ([last], rows)
    strides = [step // size for extent, step in own if extent > 1]
    excess = tensor.shape[line == "row"] - length if differ_in_shape(tile, tensor) else 0
    bursts = own[-1][0] if own else 1
    return _Lines(bursts, strides[-1] if strides else None, length, size, len(strides), excess)


class _OfTransfer(measures.Measure):
    """Reads both operands, because one that is an address takes its extent from the other."""

    def value(self, operands: measures.Operands) -> Any:
        dst, src = operands["dst"], operands["src"]
        return self.property.read((dst, src) if isinstance(dst, Tile) else (src, dst))


def _measure(
    operand: str, noun: str, line: str, read: Callable[[_Lines], Any], fix: str = ""
) -> measures.Measures:
    def of_pair(pair: tuple[Tile, Tensor]) -> Any:
        lines = _lines(*pair, line)
        return lines and read(lines)

    return (_OfTransfer(measures.Property(noun, of_pair, fix, is_declared=False), operand),)


def stride(tensor: str, line: str) -> measures.Measures:
    fix = f"give `{{name}}` a {line} stride of {{wanted}} elements, or move one {line} at a time"
    return _measure(tensor, f"{line} stride", line, lambda lines: lines.stride, fix)


def gap(tensor: str, line: str) -> measures.Measures:
    fix = f"move one {line} at a time"
    return _measure(tensor, f"gap in bytes between {line}s", line, lambda lines: lines.gap, fix)


def bursts(tensor: str, line: str) -> measures.Measures:
    fix = f"move {{wanted}} {line}s at a time"
    return _measure(tensor, f"number of moved {line}s", line, lambda lines: lines.bursts, fix)


def length(tensor: str, line: str) -> measures.Measures:
    fix = f"move {line}s of {{wanted}} elements"
    return _measure(tensor, f"length of a moved {line}", line, lambda lines: lines.length, fix)


def length_in_bytes(tensor: str, line: str) -> measures.Measures:
    noun, fix = f"length in bytes of a moved {line}", f"move {line}s of {{wanted}} bytes"
    return _measure(tensor, noun, line, lambda lines: lines.length * lines.element, fix)


def row_dimensions(tensor: str) -> measures.Measures:
    noun = "number of dimensions that make up the rows"
    fix = "declare a `.view` of `{name}` with two dimensions"
    return _measure(tensor, noun, "row", lambda lines: lines.dimensions, fix)


def differ_in_shape(tile: Tile, tensor: Tensor) -> bool:
    """Whether a window and the valid region of a whole tile in UB or L1 differ, neither being empty."""
    if tile.is_address or tile.is_window or tensor.is_address or tile.space not in ("ub", "l1"):
        return False
    return bool(tile.size and tensor.size) and not tensor.has_shape(tile.rows, tile.columns)


def _of_window(tensor: str, noun: str, read: Callable[[tuple[int, ...]], Any]) -> measures.Measures:
    """It has a value only where the shapes differ."""
    fix = "make the shapes agree, or give an address in `{name}` to take the tile's shape"
    window = measures.Property(
        noun, lambda pair: read(pair[1].shape) if differ_in_shape(*pair) else None, fix, is_declared=False
    )
    return (_OfTransfer(window, tensor),)


def window_shape(tensor: str) -> measures.Measures:
    return _of_window(tensor, "shape", tuple)


def window_extent(tensor: str, line: str) -> measures.Measures:
    return _of_window(tensor, f"number of {line}s", lambda shape: shape[line == "column"])
