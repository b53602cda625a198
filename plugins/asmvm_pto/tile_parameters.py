"""Tiles as a kernel's parameters. A buffer stands for the caller: it fills the tile, and takes the result."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asmvm_pto import tiles, types
from asmvm_pto.accesses import Access, Branches, Event, Loop
from asmvm_pto.lowering import Lowering, not_modelled
from asmvm_pto.scalars import ONE, integer
from asmvm_pto.values import Buffer, Format, Pointer, Storage, Tile, View
from asmvm_pto.views import declare_view

_OPERAND_SPACES = ("l0a", "l0b")
_LAYOUTS = {"ub": ("row", "col"), "l1": ("row", "col", "nz", "zn")}
"""Those that a load can fill."""


class TileParameter(NamedTuple):
    buffer: Buffer
    kind: types.Tile


def _view(lowering: Lowering, buffer: Buffer, tile: Tile) -> View:
    """The buffer has the tile's whole shape, in the order in which a chip can move it."""
    form = tile.storage.format
    is_by_columns = form.space not in _OPERAND_SPACES and form.layout in ("col", "zn")
    strides = (ONE, integer(form.rows)) if is_by_columns else (integer(form.columns), ONE)
    return declare_view(lowering, f"{buffer.name}_content", Pointer(buffer), tile.valid, strides)


def _declare(lowering: Lowering, name: str, form: Format, kind: types.Tile) -> Tile:
    tile = tiles.declare_tile(lowering, name, form, tiles.valid_shape(kind, ()), None)
    lowering.keep_alive(tile.storage)
    return tile


def fill(lowering: Lowering, parameter: TileParameter) -> Tile:
    """Nothing but a product writes L0C, so an accumulator starts undefined."""
    buffer, kind = parameter
    form = tiles.format_of(lowering, kind)
    if form.space not in (*_OPERAND_SPACES, "l0c") and form.layout not in _LAYOUTS.get(form.space, ()):
        raise not_modelled(f"a kernel's parameter that is a `{form.layout}` tile in `{kind.space}`")
    tile = _declare(lowering, f"{buffer.name}_tile", form, kind)
    if form.space in _OPERAND_SPACES:
        in_l1 = form._replace(space="l1", layout="row" if form.rows == 1 else "nz")
        staged = _declare(lowering, f"{buffer.name}_staged", in_l1, kind)
        lowering.emit(f"TLOAD {staged}, {_view(lowering, buffer, tile)}")
        lowering.emit("pipe_barrier ALL")
        lowering.keep_alive(staged.storage)
        lowering.emit(f"TMOV {tile}, {staged}")
    elif form.space != "l0c":
        lowering.emit(f"TLOAD {tile}, {_view(lowering, buffer, tile)}")
    lowering.emit("pipe_barrier ALL")
    return tile


def _written(events: Sequence[Event]) -> Iterator[Storage]:
    for event in events:
        if isinstance(event, Access):
            yield from (each for tile in event.writes for each in (tile.storage, *tile.storage.shares))
        elif isinstance(event, Loop | Branches):
            for body in event:
                yield from _written(body)


def hand_back(lowering: Lowering, parameter: TileParameter, tile: Tile) -> None:
    """Each core has a tile of its own, and the buffer gets the first core's."""
    if tile.storage.format.space not in ("ub", "l0c") or tile.storage not in _written(
        lowering.accesses.events
    ):
        return
    lowering.emit("pipe_barrier ALL")
    with lowering.code.under("IF BLOCK_IDX == 0 && SUBBLOCK_IDX == 0", lowering.location):
        lowering.emit(f"TSTORE {_view(lowering, parameter.buffer, tile).address}, {tile}")
    lowering.keep_alive(tile.storage)
    lowering.emit("ENDIF")
