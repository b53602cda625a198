"""Copies between the global memories of two devices, which go through a tile piece by piece."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from asmvm.plugin import (
    SCALAR_PIPE,
    Fault,
    InstructionSet,
    OneOf,
    Rebind,
    Region,
    Rule,
    Sets,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
    measures,
    move,
    plans,
    when,
)
from asmvm_isa.atomic_stores import AtomicMode, KeptAtomic, atomically
from asmvm_isa.comm.pieces import (
    MOST_PIECES,
    handover,
    matched_windows,
    piece_shape,
    pieces_of,
    require_whole_lines,
)
from asmvm_isa.conditions import laid_out, set_to, supported
from asmvm_isa.libraries import tile_routines
from asmvm_isa.tile.movement.transfer import loaded
from asmvm_isa.tile.movement.transfer_rules import ATOMIC_TYPES

instructions = InstructionSet("Copies between devices")

Staging = Annotated[Tile, Takes("ub"), Sets(valid=True)]

_LOAD, _STORE = "MTE2", "MTE3"
_BARRIER = plans.Barrier(plans.ALL_PIPES)
_PIECES_THAT_SPLIT_THE_TILE = {"TPUT": range(8, 17), "TGET": range(8, MOST_PIECES + 1)}


def _consecutive(layout: str, line: str, axis: int) -> list[Rule]:
    def read(window: Tensor) -> int | None:
        extent, stride = window.dims[axis] if len(window.dims) >= -axis else (1, 0)
        return stride // window.dtype.size if extent > 1 or (window.is_address and stride) else None

    fix = "give `{name}` that stride, or use a tile of the other layout"
    stride = measures.Property(f"stride within a {line}", read, fix, is_declared=False)
    why = f"the routine moves each {line} as one run of bytes"
    return when(laid_out("ping", layout), OneOf(stride("dst src"), (1,), why=why))


_STAGING = tile_routines(
    laid_out("ping", "row col"), *_consecutive("row", "row", -1), *_consecutive("col", "column", -2)
)
_ATOMIC = tile_routines.when(set_to("atomic", "add"), supported("dst", ATOMIC_TYPES))


class _Piece(NamedTuple):
    load: plans.OnPipe
    store: plans.OnPipe


@instructions.define("TPUT", pipe=SCALAR_PIPE, rules=(_STAGING, _ATOMIC))
def put(
    target: Target,
    dst: Tensor,
    src: Tensor,
    ping: Staging,
    pong: Staging | None = None,
    *,
    atomic: Literal["none", "add"] = "none",
    kept_atomic: KeptAtomic,
) -> plans.Series:
    """Copy a window of global memory, as a rule to a view on another device.

    MTE2 loads it into `ping`, in pieces of that tile's valid shape, and MTE3 stores each. With `pong` the
    two tiles take turns. An address takes the shape of the other operand, or else of the tile. It uses
    event 0 both ways between MTE2 and MTE3, and event 1 too when pieces take turns. Later work of MTE2
    follows the last store, but a signal does not. With `atomic=add`, it adds to what is there.

    After several pieces, a tile that is not `static` has the valid shape of the last that went through it.
    """
    return _copy(target, dst, src, ping, pong, kept_atomic.unless(atomic))


@instructions.define("TGET", pipe=SCALAR_PIPE, rules=(_STAGING,))
def get(
    target: Target,
    dst: Tensor,
    src: Tensor,
    ping: Staging,
    pong: Staging | None = None,
    *,
    kept_atomic: KeptAtomic,
) -> plans.Series:
    """As TPUT, but as a rule it is `src` that lies on another device."""
    return _copy(target, dst, src, ping, pong, kept_atomic)


def _copy(
    target: Target, dst: Tensor, src: Tensor, ping: Tile, pong: Tile | None, mode: AtomicMode
) -> plans.Series:
    rows, columns = piece_shape(ping)
    if pong and (pong.capacity, pong.layout) != (ping.capacity, ping.layout):
        message = f"`{ping.name}` and `{pong.name}` differ in shape or layout"
        raise Fault("operand", message, help="declare them alike", at=pong.name)
    source, destination = matched_windows(dst, src, (rows, columns))
    if not source.size:
        return plans.Series([], [])

    def piece(tile: Tile, there: Region, here: Region) -> _Piece:
        part = tile.shaped(*here.shape)
        store: Work = atomically(target, move(there, part), mode)
        return _Piece(plans.OnPipe(_LOAD, loaded(target, part, here)), plans.OnPipe(_STORE, store))

    steps: list[plans.Step] = []
    if source.shape[0] <= rows and source.shape[1] <= columns:
        require_whole_lines(target, ping, source)
        # TGET, and a copy with two tiles, have a barrier even here.
        steps += _alone(piece(ping, destination, source), has_barrier=bool(pong) or target.mnemonic == "TGET")
        return plans.Series(steps, [destination, source])
    pairs = list(zip(pieces_of(destination, source, ping), pieces_of(source, source, ping), strict=True))
    if pong:
        steps += _in_turns([piece((ping, pong)[n % 2], *pair) for n, pair in enumerate(pairs)])
        steps += [*_left_by(ping, pairs[::2]), *_left_by(pong, pairs[1::2])]
        return plans.Series(steps, [destination, source])
    splits = ping.layout == "row" and ping.shape == ping.capacity and rows % 2 == 0
    for there, here in pairs:
        if splits and len(pairs) in _PIECES_THAT_SPLIT_THE_TILE[target.mnemonic] and here.shape == ping.shape:
            halves = [ping.window(top, 0, rows // 2, columns) for top in (0, rows // 2)]
            parts = zip(
                halves, pieces_of(there, there, halves[0]), pieces_of(here, here, halves[0]), strict=True
            )
            steps += _in_turns([piece(*part) for part in parts])
        else:
            steps += _alone(piece(ping, there, here), has_barrier=True)
    return plans.Series([*steps, *_left_by(ping, pairs)], [destination, source])


def _left_by(tile: Tile, pairs: Sequence[tuple[Region, Region]]) -> list[Rebind]:
    """The routine gives a tile the shape of each piece in turn, and does not restore its own."""
    if not pairs or tile.is_window or tile.is_address or tile.owner.is_static:
        return []
    rows, columns = pairs[-1][1].shape
    return [Rebind(tile.owner, valid=(rows, columns), slot=tile.slot)]


def _alone(piece: _Piece, *, has_barrier: bool) -> list[plans.Step]:
    barrier = [_BARRIER] * has_barrier
    return [piece.load, *handover(_LOAD, _STORE, 0), *barrier, piece.store, *handover(_STORE, _LOAD, 0)]


def _in_turns(pieces: Sequence[_Piece]) -> list[plans.Step]:
    """Each piece is stored while the next is loaded."""
    steps: list[plans.Step] = [pieces[0].load, plans.SetFlag(_LOAD, _STORE, 0)]
    for number, piece in enumerate(pieces):
        event = number % 2
        steps += [plans.WaitFlag(_LOAD, _STORE, event), _BARRIER, piece.store]
        if number + 1 < len(pieces):
            steps += [pieces[number + 1].load, plans.SetFlag(_LOAD, _STORE, 1 - event)]
        steps += handover(_STORE, _LOAD, event)
    return steps
