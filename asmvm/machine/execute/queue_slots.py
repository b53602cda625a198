"""Where in a queue's slot each core puts or takes its tile, and whether the cores agree on it."""

from functools import lru_cache

import numpy as np

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.hardware.queues import Parcel, Place
from asmvm.model.dtypes import Array
from asmvm.model.layout import Layout
from asmvm.model.symbols import Queue


def place_in_slot(queue: Queue, shape: tuple[int, int], sub_block: int) -> Place:
    """The second vector core's part starts as far in as its own tile is large."""
    rows, columns = shape
    top, left = rows * sub_block * (queue.split == "rows"), columns * sub_block * (queue.split == "cols")
    return Place(range(top, top + rows), range(left, left + columns))


def delivered(queue: Queue, parcel: Parcel, sub_block: int) -> Parcel:
    """What lands in a vector core's own memory: its half of the valid region that was pushed."""
    rows, columns = parcel.bits.shape
    half = rows // (1 + (queue.split == "rows")), columns // (1 + (queue.split == "cols"))
    source = place_in_slot(queue, half, sub_block).slices
    return parcel._replace(
        place=place_in_slot(queue, half, 0),
        bits=parcel.bits[source],
        undefined=None if parcel.undefined is None else parcel.undefined[source],
    )


@lru_cache(maxsize=256)
def _agree(first: Layout, second: Layout, place: Place) -> bool:
    def offsets(layout: Layout) -> Array:
        down = layout.rows.offsets(place.rows.start, len(place.rows))
        return down[:, None] + layout.columns.offsets(place.columns.start, len(place.columns))

    return first == second or np.array_equal(offsets(first), offsets(second))


def check_layout(queue: Queue, parcel: Parcel, place: Place, layout: Layout, name: str, hint: str) -> None:
    """A pop must look for each element where the push has put it."""
    if parcel.layout is None or _agree(parcel.layout, layout, place.common(parcel.place)):
        return
    raise Fault(
        "operand",
        f"`{name}` reads the slot of `{queue.name}` {_described(layout, queue)}, "
        f"but the push wrote it {_described(parcel.layout, queue)}",
        help=hint,
        at=name,
        notes=parcel.moment.notes(f"this pushes {wording.shape(parcel.bits.shape)}"),
    )


def _described(layout: Layout, queue: Queue) -> str:
    step = layout.rows.offset(1) if layout.name == "row" else layout.columns.offset(1)
    if layout.name in ("row", "col"):
        return f"by {'rows' if layout.name == 'row' else 'columns'} at a pitch of {step // queue.dtype.size}"
    return f"in the layout `{layout.name}` with {wording.count(layout.size, 'byte')}"


def clash(queue: Queue, first: Parcel, second: Parcel) -> Fault | None:
    """Nothing orders the pushes of the two vector cores, so they must not differ where they overlap."""
    common = first.place.common(second.place)
    ours, theirs = (each.bits[common.within(each.place).slices] for each in (first, second))
    if np.array_equal(ours, theirs):
        return None
    return Fault(
        "race",
        f"both vector cores push to {common} of one slot of `{queue.name}`, with different values",
        help="give the second core an empty valid region, or declare the queue with `split=`"
        if queue.split == "none"
        else _EQUAL_PARTS,
        notes=first.moment.notes(f"the first core pushes {first.place}"),
    )


def check_parts(queue: Queue, first: Place, second: Place) -> None:
    """The parts that the vector cores pop from a split slot must not overlap."""
    if common := first.common(second):
        message = f"both vector cores pop {common} of one slot of `{queue.name}`, which is split"
        raise Fault("operand", message, help=_EQUAL_PARTS, at=queue.name)


_EQUAL_PARTS = "the second core's part starts at its own valid extent; give both cores the same valid shape"
