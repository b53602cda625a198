"""Loads and stores through a view in the layout `nz`.

Its five dimensions are a batch, the columns of fractals, the fractals of a column, and a fractal's rows and
columns. The library moves each column of fractals as one run of bytes, whatever the strides within it.
"""

from collections.abc import Sequence

from asmvm.plugin import FRACTAL_ROWS, Fault
from asmvm_isa.traits import TileRoutines
from asmvm_pto import placement, tiles
from asmvm_pto.lowering import Lowering, malformed
from asmvm_pto.scalars import ONE, ZERO, Scalar, binary, integer
from asmvm_pto.values import Scalars, Tile, View, listed
from asmvm_pto.views import declare_view

_RANK = 5
_BLOCK_BYTES = 32


def transfer(lowering: Lowering, mnemonic: str, tile: Tile, view: View, rest: Sequence[str]) -> None:
    """`rest` is the instruction's other operands and its options."""
    form = tile.storage.format
    if len(view.sizes) > _RANK:
        raise malformed(f"has an `nz` view of more than {_RANK} dimensions")
    if form.layout != "nz":
        message = f"an `nz` view goes with a tile in that layout, but this one is `{form.layout}`"
        raise Fault("operand", message, help="give the tile `blayout=col_major, slayout=row_major`")
    sizes, strides = _padded(view.sizes, ONE), _padded(view.strides, ZERO)
    height = binary("*", sizes[2], sizes[3])
    if form.space == "l0c" and mnemonic == "TSTORE":
        _store_accumulator(lowering, tile, view, height, sizes[4], rest)
        return
    width = _BLOCK_BYTES // placement.element_bytes(form)
    if (sizes[3].constant, sizes[4].constant) != (FRACTAL_ROWS, width):
        message = f"the last two sizes of an `nz` view of {form.dtype} must be {FRACTAL_ROWS} and {width}"
        raise Fault("operand", message, help="they are a fractal: 16 rows of 32 bytes")
    rows = tiles.current_valid(tile)[0]
    has_registers = lowering.arch.trait(TileRoutines).style == "register"
    if mnemonic == "TLOAD" and (form.space == "ub" or has_registers):
        height = rows
    as_lines = form._replace(rows=max(form.columns // width, 1), columns=form.rows * width, layout="row")
    valid = binary("*", sizes[0], sizes[1]), binary("*", rows, integer(width))
    lines = tiles.declare_on(lowering, f"{tile.storage.name}_lines", tile, as_lines, valid)
    lowering.keep_alive(lines.storage)
    shape = (*sizes[:2], binary("*", height, integer(width)))
    runs = declare_view(lowering, f"{view.name}_lines", view.first, shape, (*strides[:2], ONE))
    operands = (lines, runs) if mnemonic == "TLOAD" else (runs, lines)
    lowering.emit(f"{mnemonic} {listed((*operands, *rest))}")


def _padded(values: Scalars, filler: Scalar) -> Scalars:
    return (filler,) * (_RANK - len(values)) + values


def _store_accumulator(
    lowering: Lowering, tile: Tile, view: View, height: Scalar, width: Scalar, rest: Sequence[str]
) -> None:
    """FIX writes the columns of fractals one after another, whatever the strides."""
    (rows, columns), (top, left) = tiles.current_valid(tile), tile.starts or (ZERO, ZERO)
    column = Scalar(lowering.names.claim("column"))
    with lowering.code.under(f"FOR {column}, 0, {columns}, {width}", lowering.location):
        start = view.first._replace(offset=binary("+", view.first.offset, binary("*", column, height)))
        target = declare_view(lowering, f"{view.name}_column", start, (rows, width), (width, ONE))
        part = Tile(tile.storage, (rows, width), (top, binary("+", left, column)))
        lowering.emit(f"TSTORE {listed((target, part, *rest))}")
    lowering.emit("ENDFOR")
