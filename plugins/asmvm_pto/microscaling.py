"""The scales of MX products: their memories, their loads, and their places beside their factors."""

from asmvm.plugin import BLOCK_BYTES, FRACTAL_ROWS
from asmvm_isa.numeric.microscaling import PAIR
from asmvm_pto.lowering import Lowering, not_modelled
from asmvm_pto.scalars import ONE, binary, integer
from asmvm_pto.values import Format, Tile, View
from asmvm_pto.views import declare_view, make_room


def has_fractals(form: Format) -> bool:
    """Whether it holds scales, and more than one row of them."""
    return form.dtype == "f8e8m0" and form.layout in ("zz", "nn") and form.rows > 1


def load(lowering: Lowering, tile: Tile, view: View) -> None:
    """The compiler takes the window to be dense and in fractals already, whatever its strides."""
    is_left = tile.storage.format.layout == "zz"
    sizes = [size.constant for size in view.sizes]
    match sizes if is_left else sizes[::-1]:
        case [int(lines), int(groups)]:
            runs, pairs = -(-lines // FRACTAL_ROWS), -(-groups // PAIR)
        case _:
            raise not_modelled("a load of MX scales from a window that is not a matrix of constant sizes")
    shape = tuple(map(integer, (runs, pairs, FRACTAL_ROWS, PAIR)))
    strides = (*map(integer, (pairs * BLOCK_BYTES, BLOCK_BYTES, PAIR)), ONE)
    make_room(
        view.first._replace(offset=binary("+", view.first.offset, integer(runs * pairs * BLOCK_BYTES - 1)))
    )
    fractals = declare_view(lowering, f"{view.name}_fractals", view.first, shape, strides)
    lowering.emit(f"TLOAD_MX {tile}, {fractals}, {'a_zz' if is_left else 'b_nn'}")


def require_one_row_of_pairs(tile: Tile) -> None:
    """The compiler's manual counts the strides of a view in pairs, but its output counts single numbers."""
    if tile.storage.format.dtype.startswith("f4") and tile.storage.format.rows > 1:
        raise not_modelled(
            "a transfer of several rows of 4-bit floats", "move them as `ui8`, and bitcast the tile"
        )
