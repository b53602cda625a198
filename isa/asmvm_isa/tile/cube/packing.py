"""How far apart the lines of fractals lie: the pitch of a tile in L0A, L0B or L0C.

The cube unit knows only m, k and n, and takes each operand to be packed to the fractals that those
cover. A move goes by the tile's declared shape, unless the tile is compact.
"""

from dataclasses import replace

from asmvm.plugin import Fault, Layout, Region, Tile, lay_out
from asmvm_isa.operands import round_up


def is_compact(tile: Tile) -> bool:
    return tile.owner.compact == "normal" and tile.space in ("l0a", "l0b", "l0c")


def packed_layout(tile: Tile, rows: int, columns: int) -> Layout:
    """The layout in which hardware keeps that many rows and columns in the memory of `tile`."""
    space = tile.owner.space
    name = tile.layout if space.layout == "row" else space.layout
    # `lay_out` makes a vector of a single row, which here has a line of fractals to itself.
    return lay_out(name, max(rows, 2), columns, tile.dtype.size, space.fractal_columns)


def packed(tile: Tile, rows: int, columns: int) -> Tile:
    """A tile of that shape, packed from where `tile` starts. It may be cut into windows."""
    tile.shaped(rows, columns)  # Refuses a shape that does not fit.
    if tile.owner.capacity[0] == 1:
        return tile.shaped(rows, columns)
    layout = packed_layout(tile, rows, columns)
    capacity = round_up(rows, layout.rows.period), round_up(columns, layout.columns.period)
    return Tile(
        replace(tile.owner, layout=layout, capacity=capacity, alias_of=tile.owner),
        tile.offset,
        (0, 0),
        (rows, columns),
    )


def as_stored(tile: Tile) -> Tile:
    """The valid region, where a routine that honours `compact` looks for it."""
    return packed(tile, tile.rows, tile.columns) if is_compact(tile) and tile.size else tile


def whole_fractals(tile: Tile) -> Region:
    """The valid region, grown to the edges of the fractals that it touches."""
    layout = tile.owner.layout
    rows, columns = round_up(tile.rows, layout.rows.period), round_up(tile.columns, layout.columns.period)
    return tile.shaped(min(rows, tile.capacity[0]), min(columns, tile.capacity[1]))


def pitch_clash(
    tile: Tile, covered: tuple[int, int], stored: tuple[int, int] | None = None
) -> tuple[int, int, str] | None:
    """The pitch of `covered` when packed, that of `stored`, and their unit, if some element then moves.

    `stored` is the declared shape by default.
    """
    stored = stored or tile.owner.capacity
    layout = packed_layout(tile, *covered)
    periods = layout.rows.period, layout.columns.period
    along = 0 if layout.name[0] == "n" else 1
    if covered[1 - along] <= periods[1 - along]:
        return None
    tight, loose = (round_up(shape[along], periods[along]) for shape in (covered, stored))
    if along == 0 and tile.owner.capacity[0] == 1:
        loose = 1
    return None if tight == loose else (tight, loose, ("rows", "columns")[along])


def require_packed(tile: Tile, covered: tuple[int, int], who: str, *, may_be_compact: bool = True) -> None:
    """Refuse a tile whose declared pitch is not the one at which `who` packs `covered`."""
    if clash := pitch_clash(tile, covered):
        raise pitch_fault(tile, who, clash, may_be_compact=may_be_compact and not tile.is_window)


def pitch_fault(tile: Tile, who: str, clash: tuple[int, int, str], *, may_be_compact: bool = False) -> Fault:
    tight, loose, unit = clash
    other = ", or with `compact=normal`" if may_be_compact else ""
    fault = Fault(
        "operand",
        f"{who} packs `{tile.name}` at a pitch of {tight} {unit}, but its declared pitch is {loose}",
        help=f"declare `{tile.name}` with {tight} {unit}{other}",
        at=tile.name,
    )
    fault.remark("other routines go by the declared shape, so only the first line of fractals would agree")
    return fault
