"""The pipes between a cube function and a vector function, as queues.

A pipe may carry tiles of several types in turn. A queue has one, so each type gets a queue of its own.
"""

from functools import partial

from asmvm_pto import tiles, types
from asmvm_pto.accesses import Access
from asmvm_pto.lowering import (
    AlreadyReported,
    Channel,
    Lowering,
    Rule,
    decoded,
    exactly,
    group,
    malformed,
    not_modelled,
    only_attributes,
    result_type,
    whole_number,
)
from asmvm_pto.scalars import ZERO, Scalar, integer
from asmvm_pto.tree import Operation
from asmvm_pto.values import Format, Tile

_DIRECTIONS = {"c2v": 1, "v2c": 2}
"""Their bits in `dir_mask`."""
_CONSUMERS = {"c2v": "pto.aiv_initialize_pipe", "v2c": "pto.aic_initialize_pipe"}
_LANDING_SPACES = {"c2v": "ub", "v2c": "l1"}
_SPLITS = ("none", "rows", "cols")
_DEFAULT_SLOTS = 8
"""A pipe that runs both ways gives half to each."""


def _reserve(lowering: Lowering, op: Operation) -> Scalar:
    """With no `base`, the popped tiles are placed like any others."""
    if "base" not in op.attributes:
        return ZERO
    base, space = whole_number(op, "base"), "l1" if op.attributes.get("location") == "mat" else "ub"
    lowering.reserved[space, base] = range(base, base + whole_number(op, "size"))
    return integer(base)


def _initialize(lowering: Lowering, op: Operation) -> None:
    directions = [name for name, bit in _DIRECTIONS.items() if whole_number(op, "dir_mask") & bit]
    for direction in directions:
        slots = whole_number(op, "slot_num", _DEFAULT_SLOTS // len(directions))
        channel = lowering.channels.setdefault((direction, whole_number(op, "id", 0)), Channel(slots))
        if op.name == _CONSUMERS[direction]:
            channel.slot_bytes = whole_number(op, "slot_size")
            for base in lowering.scalars(group(op, f"{direction}_consumer_buf")):
                channel.landing = lowering.reserved.get((_LANDING_SPACES[direction], base.low))
    only_attributes(op, "id", "dir_mask", "slot_size", "slot_num", "local_slot_num", "nosplit")


def _channel(lowering: Lowering, op: Operation, direction: str) -> Channel:
    only_attributes(op, "id", "split")
    if op.groups:
        raise not_modelled(f"`{next(iter(op.groups))}` on `{op.name}`")
    key = direction, whole_number(op, "id", 0)
    if key not in lowering.channels:
        raise malformed("comes before the `initialize_pipe` of its pipe and direction")
    return lowering.channels[key]


def _queue(lowering: Lowering, op: Operation, direction: str, form: Format) -> str:
    channel = _channel(lowering, op, direction)
    if (code := whole_number(op, "split", 0)) >= len(_SPLITS):
        raise not_modelled(f"`split = {code}`")
    split, rows, columns = _SPLITS[code], form.rows, form.columns
    if form.space == "ub":
        rows, columns = rows * (1 + (split == "rows")), columns * (1 + (split == "cols"))
    slot = f"{direction} {form.dtype}[{rows}, {columns}], slots={channel.slots}, split={split}"
    if slot not in channel.queues:
        channel.queues[slot] = lowering.names.claim("to_vector" if direction == "c2v" else "to_cube")
        lowering.declarations.add(f".queue {channel.queues[slot]} {slot}", lowering.location)
    return channel.queues[slot]


def _push(direction: str, lowering: Lowering, op: Operation) -> None:
    tile = lowering.get(exactly(1, op.operands)[0], Tile)
    form = tile.storage.format
    if tile.starts is not None:
        form = tiles.format_of(lowering, decoded(result_type(op), types.Tile))
    lowering.accesses.add(Access([tile], []))
    lowering.emit(f"TPUSH {_queue(lowering, op, direction, form)}, {tile}")


def _pop(direction: str, lowering: Lowering, op: Operation) -> Tile:
    (name,) = exactly(1, op.results, "result")
    kind, channel = decoded(result_type(op), types.Tile), _channel(lowering, op, direction)
    form = tiles.format_of(lowering, kind)
    valid = tiles.valid_shape(kind, lowering.scalars(exactly(2, op.operands) if op.operands else ()))
    queue = channel.latest = _queue(lowering, op, direction, form)
    channel.unfreed.append(queue)
    tile = tiles.declare_tile(lowering, name, form, valid, channel.next_landing())
    lowering.keep_alive(tile.storage)
    lowering.accesses.add(Access([], [tile]))
    lowering.emit(f"TPOP {tile}, {queue}")
    return tiles.tracked(lowering, name, tile)


def _free(direction: str, lowering: Lowering, op: Operation) -> None:
    channel = _channel(lowering, op, direction)
    if channel.latest is None:
        raise AlreadyReported if lowering.faults else malformed("frees a slot before any was popped")
    lowering.emit(f"TFREE {channel.unfreed.pop(0) if channel.unfreed else channel.latest}")


RULES: dict[str, Rule] = {
    "pto.reserve_buffer": _reserve,
    # The producer needs the consumer's address only to reach it, which a queue does by itself.
    "pto.import_reserved_buffer": lambda lowering, op: ZERO,
    **dict.fromkeys(_CONSUMERS.values(), _initialize),
    "pto.tpush_to_aiv": partial(_push, "c2v"),
    "pto.tpush_to_aic": partial(_push, "v2c"),
    "pto.tpop_from_aic": partial(_pop, "c2v"),
    "pto.tpop_from_aiv": partial(_pop, "v2c"),
    "pto.tfree_from_aic": partial(_free, "c2v"),
    "pto.tfree_from_aiv": partial(_free, "v2c"),
}
