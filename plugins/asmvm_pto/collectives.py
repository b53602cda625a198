"""Collectives over a list of views, as the loads, stores and flags of their routines."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from asmvm_pto.communication import choice, staging_tiles
from asmvm_pto.lowering import Lowering, Rule, exactly, group, malformed, not_modelled, whole_number
from asmvm_pto.scalars import ONE, ZERO, Scalar, binary, dot, extreme, integer
from asmvm_pto.tiles import current_valid
from asmvm_pto.tree import Operation
from asmvm_pto.values import Scalars, Tile, View
from asmvm_pto.views import declare_view, make_room

_COMBINING = {"sum": "TADD", "max": "TMAX", "min": "TMIN"}


class _Piece(NamedTuple):
    starts: Scalars
    shape: Scalars

    def of_tile(self, tile: Tile) -> Tile:
        return tile._replace(starts=tile.starts or (ZERO, ZERO), valid=self.shape)

    def of_view(self, lowering: Lowering, view: View, rows_before: Scalar = ZERO) -> View:
        strides = view.strides[-len(self.starts) :]
        offset = dot((*self.starts[-len(strides) :], rows_before), (*strides, strides[-2]), view.first.offset)
        return declare_view(lowering, "piece", view.base._replace(offset=offset), self.shape, strides[-2:])


def _matrix(view: View) -> View:
    """A line is one row."""
    if view.is_nz:
        raise not_modelled("a collective on views in the layout `nz`")
    if len(view.shape) > 1:
        return view
    pitch = binary("*", view.sizes[0], view.strides[0])
    return View(
        view.name,
        view.base,
        (ONE, *view.shape),
        (pitch, *view.strides),
        (ZERO, *view.starts),
        (ONE, *view.sizes),
    )


@contextmanager
def _pieces(lowering: Lowering, sizes: Scalars, tile: Tile) -> Iterator[_Piece]:
    """Loops over pieces of the tile's valid shape."""
    steps = (*[ONE] * (len(sizes) - 2), *current_valid(tile))
    if not tile.storage.format.is_dynamic:
        pairs = list(zip(sizes[-2:], steps[-2:], strict=True))
        fits = " && ".join(binary("<=", size, step).within(3) for size, step in pairs)
        divides = " && ".join(binary("==", binary("%", size, step), ZERO).within(3) for size, step in pairs)
        lowering.emit(
            f'ASSERT {fits} || {divides}, "the static valid shape of the tile must divide the window"'
        )
    starts, shape = [], []
    with ExitStack() as loops:
        for size, step in zip(sizes, steps, strict=True):
            start = ZERO
            if size.high > step.low:
                start = Scalar(lowering.names.claim("start"), 0, max(size.high - 1, 1), 0)
                lowering.emit(f"FOR {start}, 0, {size}, {step}")
                loops.callback(lowering.emit, "ENDFOR")
                loops.enter_context(lowering.loop())
            starts.append(start)
            shape.append(extreme("min", step, binary("-", size, start)))
        yield _Piece(tuple(starts), tuple(shape[-2:]))


def _hand_over(lowering: Lowering, source: str, destination: str, event: int = 0) -> None:
    for mnemonic in ("set_flag", "wait_flag"):
        lowering.emit(f"{mnemonic} {source}, {destination}, {event}")


def _members(lowering: Lowering, op: Operation) -> tuple[list[View], int]:
    members, root = (
        [_matrix(lowering.get(each, View)) for each in group(op, "group")],
        whole_number(op, "root"),
    )
    if root >= len(members):
        raise malformed("needs a `root` that is one of its `group`")
    return members, root


def _copy(lowering: Lowering, tile: Tile, event: int, source: View, destinations: Sequence[View]) -> None:
    lowering.emit(f"TLOAD {tile}, {source}")
    _hand_over(lowering, "MTE2", "MTE3", event)
    for destination in destinations:
        lowering.emit(f"TSTORE {destination}, {tile}")
    _hand_over(lowering, "MTE3", "MTE2", event)


def _in_turns(lowering: Lowering, tiles: Sequence[Tile], turn: Scalar | None) -> Iterator[tuple[int, Tile]]:
    """Each tile within the branch that is taken on its turn."""
    if turn is None:
        yield 0, tiles[0]
        return
    for event, line in enumerate((f"IF {turn} == 0", "ELSE")):
        lowering.emit(line)
        with lowering.code.indented():
            yield event, tiles[event]
    lowering.emit("ENDIF")
    lowering.emit(f"{turn} = 1 - {turn}")


def _turn(lowering: Lowering, tiles: Sequence[Tile], sizes: Scalars) -> Scalar | None:
    """Two tiles take turns, unless one piece is all."""
    room = (*[ONE] * (len(sizes) - 2), *current_valid(tiles[0]))
    if len(tiles) == 1 or all(size.high <= most.low for size, most in zip(sizes, room, strict=True)):
        return None
    lowering.emit(f"{(turn := lowering.register('turn'))} = 0")
    return turn


def _broadcast(lowering: Lowering, op: Operation) -> None:
    source, (members, _) = _matrix(lowering.get(exactly(1, op.operands)[0], View)), _members(lowering, op)
    tiles = staging_tiles(lowering, group(op, "recv"))
    turn = _turn(lowering, tiles, source.sizes)
    with _pieces(lowering, source.sizes, tiles[0]) as piece:
        here, *there = [piece.of_view(lowering, each) for each in (source, *members)]
        for event, tile in _in_turns(lowering, tiles, turn):
            _copy(lowering, piece.of_tile(tile), event, here, there)


def _by_rank(lowering: Lowering, op: Operation, *, gathers: bool) -> None:
    """Each member has the next rows of the whole."""
    whole, (members, _) = _matrix(lowering.get(exactly(1, op.operands)[0], View)), _members(lowering, op)
    tiles, sizes = staging_tiles(lowering, group(op, "recv")), members[0].sizes
    turn, reach = _turn(lowering, tiles, sizes), binary("*", sizes[-2], integer(len(members)))
    make_room(
        whole.base._replace(offset=binary("-", dot((reach,), whole.strides[-2:-1], whole.first.offset), ONE))
    )
    for rank, member in enumerate(members):
        with _pieces(lowering, sizes, tiles[0]) as piece:
            part = piece.of_view(lowering, whole, binary("*", sizes[-2], integer(rank)))
            source, destination = (piece.of_view(lowering, member), part)[:: 1 if gathers else -1]
            for event, tile in _in_turns(lowering, tiles, turn):
                _copy(lowering, piece.of_tile(tile), event, source, [destination])


def _reduce(lowering: Lowering, op: Operation) -> None:
    result, accumulator = exactly(2, op.operands)
    destination, (members, root) = _matrix(lowering.get(result, View)), _members(lowering, op)
    total, tiles = lowering.get(accumulator, Tile), staging_tiles(lowering, group(op, "recv"))
    mnemonic, first = _COMBINING[choice(op, "reduceOp", list(_COMBINING))], members.pop(root)
    with _pieces(lowering, first.sizes, total) as piece:
        sums, last_pipe = piece.of_tile(total), "V" if members else "MTE2"
        lowering.emit(f"TLOAD {sums}, {piece.of_view(lowering, first)}")
        if members:
            _hand_over(lowering, "MTE2", "V")
        for number, member in enumerate(members):
            tile = piece.of_tile(tiles[number % len(tiles)])
            lowering.emit(f"TLOAD {tile}, {piece.of_view(lowering, member)}")
            _hand_over(lowering, "MTE2", "V", 1 + number % len(tiles))
            lowering.emit(f"{mnemonic} {sums}, {sums}, {tile}")
            _hand_over(lowering, "V", "MTE2")
        _hand_over(lowering, last_pipe, "MTE3")
        lowering.emit(f"TSTORE {piece.of_view(lowering, destination)}, {sums}")
        _hand_over(lowering, "MTE3", "MTE2")


RULES: dict[str, Rule] = {
    "pto.comm.tbroadcast": _broadcast,
    "pto.comm.tgather": partial(_by_rank, gathers=True),
    "pto.comm.tscatter": partial(_by_rank, gathers=False),
    "pto.comm.treduce": _reduce,
}
