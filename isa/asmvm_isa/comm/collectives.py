"""Collectives. One core runs each, on the same window of every device; the other devices take no part."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from asmvm.plugin import (
    SCALAR_PIPE,
    Fault,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
    move,
    plans,
    wording,
)
from asmvm_isa.atomic_stores import AtomicMode, KeptAtomic, atomically
from asmvm_isa.comm.pieces import (
    handover,
    matched_windows,
    part_of,
    piece_shape,
    pieces_of,
    require_whole_lines,
)
from asmvm_isa.operands import Vec
from asmvm_isa.tile.elementwise.arithmetic import instructions as arithmetic
from asmvm_isa.tile.movement.transfer import loaded

instructions = InstructionSet("Collectives")

Sources = Annotated[Tensor, Takes(written=False)]

_COMBINING = {"sum": "TADD", "max": "TMAX", "min": "TMIN"}


@instructions.define("TBROADCAST", pipe=SCALAR_PIPE)
def broadcast(
    target: Target, group: Tensor, src: Tensor, ping: Vec, pong: Vec | None = None, *, kept_atomic: KeptAtomic
) -> plans.Series:
    """Copy a window to `group` on every device, this one included, in pieces as TPUT does.

    Only one device runs a collective. It orders nothing on the others: signals must say when their
    windows are ready, and when it is done.
    """
    source, _ = matched_windows(group, src, piece_shape(ping))
    members = [each.shaped(*source.shape) for each in _members(group)]
    pieces = zip(*(_pieces(target, each, source, ping) for each in (source, *members)), strict=True)
    return plans.Series(_copies(target, pieces, ping, pong, kept_atomic), [source, *members])


@instructions.define("TGATHER_DEVICES", pipe=SCALAR_PIPE)
def gather(
    target: Target,
    dst: Tensor,
    group: Sources,
    ping: Vec,
    pong: Vec | None = None,
    *,
    kept_atomic: KeptAtomic,
) -> plans.Series:
    """Copy `group` of each device to the next rows of `dst`. It is the library's `comm::TGATHER`."""
    pairs, extents = _by_device(target, dst, group, ping)
    return plans.Series(_copies(target, pairs, ping, pong, kept_atomic), extents)


@instructions.define("TSCATTER_DEVICES", pipe=SCALAR_PIPE)
def scatter(
    target: Target, group: Tensor, src: Tensor, ping: Vec, pong: Vec | None = None, *, kept_atomic: KeptAtomic
) -> plans.Series:
    """Copy the next rows of `src` to `group` of each device. It is the library's `comm::TSCATTER`."""
    pairs, extents = _by_device(target, src, group, ping)
    return plans.Series(_copies(target, [pair[::-1] for pair in pairs], ping, pong, kept_atomic), extents)


@instructions.define("TREDUCE", pipe=SCALAR_PIPE)
def reduce(
    target: Target,
    dst: Tensor,
    group: Sources,
    acc: Vec,
    ping: Vec,
    pong: Vec | None = None,
    *,
    op: Literal["sum", "max", "min"] = "sum",
    kept_atomic: KeptAtomic,
) -> plans.Series:
    """Combine `group` of all devices, element by element, and store the result in `dst`.

    Each piece starts in `acc` with the values of the device that `group` lies on. The others follow by
    their numbers, through `ping` and `pong` in turn, and each step rounds. It uses event 0 between MTE2,
    V and MTE3, and from MTE2 to V also event 1, and event 2 for `pong`.
    """
    source, destination = matched_windows(dst, group, piece_shape(acc))
    others = [each.shaped(*source.shape) for each in _members(group) if each.owner is not group.owner]
    form = next(each for each in arithmetic if each.mnemonic == _COMBINING[op] and not each.symbol)
    if not form.takes(acc.dtype, target.arch):
        message = f"TREDUCE runs {form.mnemonic}, which on {target.arch.name} does not take {acc.dtype}"
        raise Fault("unsupported-dtype", message, help="convert the data first", at=acc.name)
    tiles = [ping, pong] if pong else [ping]
    steps: list[plans.Step] = []
    windows = [destination, source, *others]
    for result, own, *theirs in zip(*(_pieces(target, each, source, acc) for each in windows), strict=True):
        total = acc.shaped(*own.shape)
        steps += [
            plans.OnPipe("MTE2", loaded(target, total, own)),
            *(handover("MTE2", "V", 0) if theirs else []),
        ]
        for number, piece in enumerate(theirs):
            turn = number % len(tiles)
            tile = tiles[turn].shaped(*own.shape)
            combined = form(target._replace(mnemonic=form.mnemonic), [total, total, tile])
            assert isinstance(combined, Work)
            steps += [plans.OnPipe("MTE2", loaded(target, tile, piece)), *handover("MTE2", "V", 1 + turn)]
            steps += [plans.OnPipe("V", combined), *handover("V", "MTE2", 0)]
        steps += handover("V" if theirs else "MTE2", "MTE3", 0)
        steps += [_store(target, result, total, kept_atomic), *handover("MTE3", "MTE2", 0)]
    return plans.Series(steps, windows)


def _members(group: Tensor) -> list[Tensor]:
    return [group.on(device) for device in range(len(group.owner.copies))]


def _pieces(target: Target, window: Region, like: Region, tile: Tile) -> Iterable[Region]:
    if not like.size:
        return []
    if like.shape[0] > tile.rows or like.shape[1] > tile.columns:
        return pieces_of(window, like, tile)
    require_whole_lines(target, tile, like)
    return [window]


def _by_device(
    target: Target, whole: Tensor, group: Tensor, tile: Tile
) -> tuple[list[Sequence[Region]], list[Region]]:
    """Each piece of each device's window with its place in the whole, and all that they cover."""
    tile_shape = piece_shape(tile)
    rows, columns = tile_shape if group.is_address else group.shape
    members = [each.shaped(rows, columns) for each in _members(group)]
    shape = rows * len(members), columns
    if not (whole.is_address or whole.has_shape(*shape)):
        raise Fault(
            "operand",
            f"this part of `{whole.name}` is {wording.shape(whole.shape)}, "
            f"but the windows of {wording.count(len(members), 'device')} make {wording.shape(shape)}",
            help="make the shapes agree, or give it as an address",
            at=whole.name,
        )
    stacked = whole.shaped(*shape)
    pairs: list[Sequence[Region]] = []
    for device, member in enumerate(members if stacked.size else []):
        part = part_of(stacked, device * rows, 0, rows, columns)
        pairs += zip(_pieces(target, member, member, tile), _pieces(target, part, member, tile), strict=True)
    return pairs, [stacked, *members]


def _store(target: Target, piece: Region, tile: Tile, mode: AtomicMode) -> plans.Step:
    return plans.OnPipe("MTE3", atomically(target, move(piece, tile), mode))


def _copies(
    target: Target, pieces: Iterable[Sequence[Region]], ping: Tile, pong: Tile | None, mode: AtomicMode
) -> list[plans.Step]:
    """Each of `pieces` is a source and its destinations."""
    tiles = [ping, pong] if pong else [ping]
    steps: list[plans.Step] = []
    for number, (source, *destinations) in enumerate(pieces):
        event = number % len(tiles)
        tile = tiles[event].shaped(*source.shape)
        steps += [plans.OnPipe("MTE2", loaded(target, tile, source)), *handover("MTE2", "MTE3", event)]
        steps += [
            *(_store(target, each, tile, mode) for each in destinations),
            *handover("MTE3", "MTE2", event),
        ]
    return steps
