"""Copies between the global memories of two devices, which go through a tile piece by piece."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from asmvm.plugin import (
    SCALAR_PIPE,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    Rule,
    Target,
    Tensor,
    Tile,
    Work,
    common_shape,
    measures,
    move,
    plans,
    when,
    wording,
)
from asmvm_isa.atomic_stores import AtomicMode, KeptAtomic, atomically
from asmvm_isa.conditions import laid_out, set_to, supported
from asmvm_isa.libraries import tile_routines
from asmvm_isa.operands import Vec, style_of
from asmvm_isa.tile.movement.transfer import loaded
from asmvm_isa.tile.movement.transfer_rules import ATOMIC_TYPES

instructions = InstructionSet("Copies between devices")

_LOAD, _STORE = "MTE2", "MTE3"
_BARRIER = plans.Barrier(plans.ALL_PIPES)
_MOST_PIECES = 1 << 16
_PIECES_THAT_SPLIT_THE_TILE = {"TPUT": range(8, 17), "TGET": range(8, _MOST_PIECES + 1)}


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
    ping: Vec,
    pong: Vec | None = None,
    *,
    atomic: Literal["none", "add"] = "none",
    kept_atomic: KeptAtomic,
) -> plans.Series:
    """Copy a window of global memory, as a rule to a view on another device.

    MTE2 loads it into `ping`, in pieces of that tile's valid shape, and MTE3 stores each. With `pong` the
    two tiles take turns. An address takes the shape of the other operand, or else of the tile. It uses
    event 0 both ways between MTE2 and MTE3, and event 1 too when pieces take turns. Later work of MTE2
    follows the last store, but a signal does not. With `atomic=add`, it adds to what is there.
    """
    return _copy(target, dst, src, ping, pong, kept_atomic.unless(atomic))


@instructions.define("TGET", pipe=SCALAR_PIPE, rules=(_STAGING,))
def get(
    target: Target, dst: Tensor, src: Tensor, ping: Vec, pong: Vec | None = None, *, kept_atomic: KeptAtomic
) -> plans.Series:
    """As TPUT, but as a rule it is `src` that lies on another device."""
    return _copy(target, dst, src, ping, pong, kept_atomic)


def _copy(
    target: Target, dst: Tensor, src: Tensor, ping: Tile, pong: Tile | None, mode: AtomicMode
) -> plans.Series:
    rows, columns = common_shape(ping)
    if pong and (pong.capacity, pong.layout) != (ping.capacity, ping.layout):
        message = f"`{ping.name}` and `{pong.name}` differ in shape or layout"
        raise Fault("operand", message, help="declare them alike", at=pong.name)
    if not rows * columns:
        message = f"`{ping.name}` has an empty valid region, so nothing can go through it"
        raise Fault("operand", message, help="give it at least one row and one column", at=ping.name)
    source, destination = _windows(dst, src, (rows, columns))
    if not source.size:
        return plans.Series([], [])

    def piece(tile: Tile, there: Region, here: Region) -> _Piece:
        part = tile.shaped(*here.shape)
        store: Work = atomically(target, move(there, part), mode)
        return _Piece(plans.OnPipe(_LOAD, loaded(target, part, here)), plans.OnPipe(_STORE, store))

    steps: list[plans.Step] = []
    if source.shape[0] <= rows and source.shape[1] <= columns:
        _require_whole_lines(target, ping, source)
        # TGET, and a copy with two tiles, have a barrier even here.
        steps += _alone(piece(ping, destination, source), has_barrier=bool(pong) or target.mnemonic == "TGET")
        return plans.Series(steps, [destination, source])
    pairs = list(zip(_cut(destination, source, ping), _cut(source, source, ping), strict=True))
    if pong:
        steps += _in_turns([piece((ping, pong)[n % 2], *pair) for n, pair in enumerate(pairs)])
        return plans.Series(steps, [destination, source])
    splits = ping.layout == "row" and ping.shape == ping.capacity and rows % 2 == 0
    for there, here in pairs:
        if splits and len(pairs) in _PIECES_THAT_SPLIT_THE_TILE[target.mnemonic] and here.shape == ping.shape:
            halves = [ping.window(top, 0, rows // 2, columns) for top in (0, rows // 2)]
            parts = zip(halves, _cut(there, there, halves[0]), _cut(here, here, halves[0]), strict=True)
            steps += _in_turns([piece(*part) for part in parts])
        else:
            steps += _alone(piece(ping, there, here), has_barrier=True)
    return plans.Series(steps, [destination, source])


def _windows(dst: Tensor, src: Tensor, tile_shape: tuple[int, int]) -> tuple[Region, Region]:
    """The source and the destination, in one shape."""
    shape = next((each.shape for each in (src, dst) if not each.is_address), tile_shape)
    if not (dst.is_address or dst.has_shape(*shape)):
        raise Fault(
            "operand",
            f"this part of `{src.name}` is {wording.shape(shape)}, "
            f"but that of `{dst.name}` is {wording.shape(dst.shape)}",
            help="make the shapes agree, or give one of them as an address",
            at=dst.name,
        )
    return src.shaped(*shape), dst.shaped(*shape)


def _cut(window: Region, source: Region, tile: Tile) -> Iterator[Region]:
    """The pieces of a window. None crosses from one matrix of the source into the next."""
    (height, width), (rows, columns) = source.shape, tile.shape
    per_matrix = source.dims[-2][0] if len(source.dims) > 1 and source.dims[-1][0] == width else 1
    _require_whole_pieces(tile, per_matrix, width)
    tops = [
        (first + top, min(rows, per_matrix - top))
        for first in range(0, height, per_matrix)
        for top in range(0, per_matrix, rows)
    ]
    if len(tops) * -(-width // columns) > _MOST_PIECES:
        message = f"a copy goes in {_MOST_PIECES:,} pieces at most"
        raise Fault("limit", message, help=f"make `{tile.name}` larger, or copy in a loop", at=tile.name)
    for (top, count), left in product(tops, range(0, width, columns)):
        yield _part(window, top, left, count, min(columns, width - left))


def _part(window: Region, top: int, left: int, rows: int, columns: int) -> Region:
    """Its rows may span several dimensions of the window, and so lie unevenly."""
    extents, strides = zip(*window.dims, strict=True)
    step = next((stride for extent, stride in reversed(window.dims) if extent > 1), window.dtype.size)
    starts = np.dot(strides, np.unravel_index(np.arange(top, top + rows) * window.shape[1] + left, extents))
    pitch = int(starts[1] - starts[0]) if rows > 1 else columns * step
    if pitch >= 0 and (np.diff(starts) == pitch).all():
        dims = (rows, pitch), (columns, step)
        return Region(window.owner, window.dtype, (rows, columns), window.offset + int(starts[0]), dims)
    picks = np.add.outer(starts, np.arange(columns) * step).ravel()
    return Region(window.owner, window.dtype, (rows, columns), window.offset, picks=picks)


def _require_whole_lines(target: Target, tile: Tile, window: Region) -> None:
    """A window that fits the tile goes in one piece, for which the routine does not shrink the tile."""
    axis, line = (0, "column") if tile.layout == "col" else (1, "row")
    if style_of(target) != "ideal" and window.shape[axis] < tile.shape[axis]:
        raise Fault(
            "operand",
            f"{target.mnemonic} moves whole valid {line}s of `{tile.name}`, "
            f"which is {wording.shape(tile.shape)}, "
            f"and would pass the end of a window of {wording.shape(window.shape)}",
            help=f"first give `{tile.name}` the valid shape of the window",
            at=tile.name,
        )


def _require_whole_pieces(tile: Tile, rows: int, columns: int) -> None:
    if tile.owner.is_static and (rows % tile.rows or columns % tile.columns):
        raise Fault(
            "operand",
            f"{wording.shape((rows, columns))} does not divide into pieces of {wording.shape(tile.shape)}, "
            f"and the valid shape of `{tile.name}` is static",
            help="choose a valid shape that divides it, or make that shape dynamic",
            at=tile.name,
        )


def _flag(source: str, destination: str, event: int) -> list[plans.Step]:
    return [plans.SetFlag(source, destination, event), plans.WaitFlag(source, destination, event)]


def _alone(piece: _Piece, *, has_barrier: bool) -> list[plans.Step]:
    barrier = [_BARRIER] * has_barrier
    return [piece.load, *_flag(_LOAD, _STORE, 0), *barrier, piece.store, *_flag(_STORE, _LOAD, 0)]


def _in_turns(pieces: Sequence[_Piece]) -> list[plans.Step]:
    """Each piece is stored while the next is loaded."""
    steps: list[plans.Step] = [pieces[0].load, plans.SetFlag(_LOAD, _STORE, 0)]
    for number, piece in enumerate(pieces):
        event = number % 2
        steps += [plans.WaitFlag(_LOAD, _STORE, event), _BARRIER, piece.store]
        if number + 1 < len(pieces):
            steps += [pieces[number + 1].load, plans.SetFlag(_LOAD, _STORE, 1 - event)]
        steps += _flag(_STORE, _LOAD, event)
    return steps
