"""Pipes that carry tiles, as queues.

A pipe may carry tiles of several types in turn. A queue has one, so each type gets a queue of its own.
"""

from asmvm_pto.lowering import AlreadyReported, Channel, Lowering, malformed
from asmvm_pto.values import Format, Tile


def queue_for(lowering: Lowering, channel: Channel, direction: str, split: str, form: Format) -> str:
    rows, columns = form.shape
    if form.space == "ub":
        rows, columns = rows * (1 + (split == "rows")), columns * (1 + (split == "cols"))
    slot = f"{direction} {form.dtype}[{rows}, {columns}], slots={channel.slots}, split={split}"
    if slot not in channel.queues:
        channel.queues[slot] = lowering.names.claim("to_vector" if direction == "c2v" else "to_cube")
        lowering.declarations.add(f".queue {channel.queues[slot]} {slot}", lowering.location)
    return channel.queues[slot]


def pop(lowering: Lowering, channel: Channel, direction: str, split: str, tile: Tile) -> None:
    queue = channel.latest = queue_for(lowering, channel, direction, split, tile.storage.format)
    channel.unfreed.append(queue)
    lowering.emit(f"TPOP {tile}, {queue}")


def free(lowering: Lowering, channel: Channel) -> None:
    if channel.latest is None:
        raise AlreadyReported if lowering.faults else malformed("frees a slot before any was popped")
    lowering.emit(f"TFREE {channel.unfreed.pop(0) if channel.unfreed else channel.latest}")
