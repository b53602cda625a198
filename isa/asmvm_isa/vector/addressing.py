"""Which elements a vector instruction covers: its count, or its mask, repeats and strides."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, NamedTuple

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, Fault, Region, Target, Tile, Work
from asmvm_isa.steps import REPEAT_BYTES
from asmvm_isa.traits import VectorUnit
from asmvm_isa.vector.mask import MOST_COUNTED, KeptMask, Mask

NARROW_FIELD, WIDE_FIELD = 0xFF, 0xFFFF
"""The most that an 8-bit and a 16-bit field of an instruction hold."""


class Extent(NamedTuple):
    """The options that every vector instruction has, as they were written."""

    count_: int | None = None
    mask: tuple[int, ...] | None = None
    """How many of a repeat's first lanes are on, or a bitmap of them as `[low, high]`."""
    repeat: int | None = None
    blk: tuple[int, ...] | None = None
    """For each operand, the blocks from the start of one block to the start of the next."""
    rep: tuple[int, ...] | None = None
    """The same from one repeat to the next."""
    kept: KeptMask = Mask()
    """What the core has, which stands in for `mask` if there is only `repeat`."""

    @property
    def is_counted(self) -> bool:
        """Whether it is the form with `count`, which takes no notice of the kept mask."""
        return self.mask is None and self.repeat is None

    def in_kept_mode(self, target: Target) -> "Extent":
        """In counter mode an instruction's own mask is a count too."""
        if not (self.mask and self.kept.is_count) or self.count_ is not None:
            return self
        count = self.mask[0]
        if len(self.mask) == 1 and count > 1 and not target.arch.trait(VectorUnit).uses_registers:
            raise Fault(
                "mask-mode",
                f"the vector mask is in counter mode, where {target.arch.name} would take the bitmap of "
                f"these {count} lanes for a count",
                help=f"go back with `SET_MASK_MODE normal`, or set the count with `SET_MASK {count}` "
                "and give no mask here",
                at="mask",
            )
        repeat = 1 if self.repeat is None else self.repeat
        return self._replace(mask=None, repeat=repeat, kept=self.kept._replace(low=count))

    def skipping(self, place: int, operands: int) -> "Extent":
        """Without the strides, if it was given any, of the one of that many operands that ignores them."""
        blk, rep = (
            (*strides[:place], *strides[place + 1 :]) if strides and len(strides) == operands else strides
            for strides in (self.blk, self.rep)
        )
        return self._replace(blk=blk, rep=rep)

    def over(
        self,
        *tiles: Tile,
        most_blk: int = NARROW_FIELD,
        most_rep: int = NARROW_FIELD,
        most_repeats: int = NARROW_FIELD,
    ) -> "Sweep":
        """Check the options against the operands that they have strides for."""
        lanes = REPEAT_BYTES // max(tile.dtype.size for tile in tiles)
        blk = _strides("blk", self.blk, tiles, most_blk) or [1] * len(tiles)
        rep = _strides("rep", self.rep, tiles, most_rep) or [_blocks(tile, lanes) for tile in tiles]
        if self.is_counted:
            count = _length(tiles) if self.count_ is None else self.count_
            require_within("count", count, WIDE_FIELD * lanes if self.blk or self.rep else MOST_COUNTED)
            return Sweep(tiles, blk, rep, lanes, count, None)
        if self.count_ is not None:
            raise Fault(
                "operand",
                "`count` already says how much to cover",
                help="give either `count`, or `mask` and `repeat`",
                at="count",
            )
        if self.mask is None and self.kept.is_count:
            return Sweep(tiles, blk, rep, lanes, self.kept.count_, None)
        mask = self.mask or ((lanes,) if self.kept == Mask() else (self.kept.low, self.kept.high))
        repeats = require_within("repeat", 1 if self.repeat is None else self.repeat, most_repeats)
        return Sweep(tiles, blk, rep, lanes, repeats * lanes, _lanes_on(mask, lanes))


def with_extent(define: Callable[..., Work]) -> Callable[..., Work]:
    """Offer the fields of a definition's last parameter, `extent`, as options of the instruction."""

    @wraps(define)
    def bind(*arguments: Any, **operands: Any) -> Work:
        extent = Extent(**{field: operands.pop(field) for field in Extent._fields if field in operands})
        target = next(each for each in arguments if isinstance(each, Target))
        return define(*arguments, **operands, extent=extent.in_kept_mode(target))

    options = [
        inspect.Parameter(field, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for field, annotation in Extent.__annotations__.items()
    ]
    *operands, _ = inspect.signature(define).parameters.values()
    vars(bind)["__signature__"] = inspect.Signature([*operands, *options])
    return bind


@dataclass(frozen=True, eq=False)
class Sweep:
    """The lanes that an instruction runs, and where each lies in each operand."""

    tiles: Sequence[Tile]
    blk: Sequence[int]
    rep: Sequence[int]
    lanes: int
    """Of one repeat; the widest type decides."""
    count: int
    """The lanes of all repeats together, masked off or not."""
    mask: Array | None
    """Which lanes of every repeat are on. `None` is counter mode, where the last repeat may be partial."""

    @property
    def repeats(self) -> int:
        return -(-self.count // self.lanes)

    @property
    def is_unmasked(self) -> bool:
        return self.mask is None or bool(self.mask.all())

    @cached_property
    def active(self) -> Array:
        """Whether each lane of each repeat runs."""
        counted = np.arange(self.repeats * self.lanes).reshape(self.repeats, self.lanes) < self.count
        return counted if self.mask is None else counted & self.mask

    @cached_property
    def positions(self) -> Array:
        """`repeat * lanes + lane` for each lane that runs, which is the order of a region's elements."""
        return np.flatnonzero(self.active)

    def blocks_in_order(self, _: Region) -> Array:
        """For the region of any operand, the number of the block that each element is in, as they run."""
        return self.positions // (self.lanes * BLOCK_BYTES // REPEAT_BYTES)

    def is_contiguous(self, place: int) -> bool:
        """Whether an operand's lanes follow one another with no gap."""
        packed = self.repeats <= 1 or self.rep[place] == _blocks(self.tiles[place], self.lanes)
        return self.is_unmasked and self.blk[place] == 1 and packed

    def offsets(self, place: int) -> Array:
        """How many bytes from an operand's start each lane that runs lies."""
        repeat, lane = np.divmod(self.positions, self.lanes)
        block, byte = np.divmod(lane * self.tiles[place].dtype.size, BLOCK_BYTES)
        return np.asarray(BLOCK_BYTES * (repeat * self.rep[place] + block * self.blk[place]) + byte)

    def revisits(self, place: int) -> bool:
        """Whether two lanes share an element of an operand."""
        return not self.is_contiguous(place) and len(np.unique(self.offsets(place))) < len(self.positions)

    def region(self, place: int) -> Region:
        """The elements of an operand in the lanes that run, in one dimension."""
        tile = self.tiles[place]
        if self.is_contiguous(place):
            return consecutive(tile, self.count)
        offsets = self.offsets(place)
        # numpy copies strided elements faster, but only picked ones are sure to be written in order.
        dims = None if self.revisits(place) else _as_strides(offsets, tile.dtype.size)
        return within_window(
            tile, tile.strided(dims).reshaped(len(offsets)) if dims else tile.picked(offsets)
        )

    def destination(self) -> Region:
        """The region of the first operand, which is written."""
        tile = self.tiles[0]
        if self.blk[0] == 0 and self.active[:, BLOCK_BYTES // tile.dtype.size :].any():
            raise Fault(
                "operand",
                f"the block stride of `{tile.name}` is 0, which is undefined for a destination",
                help="make the first stride in `blk` at least 1",
                at="blk",
            )
        return self.region(0)

    def sources(self) -> list[Region]:
        """The regions of all operands but the first."""
        return [self.region(place) for place in range(1, len(self.tiles))]


def consecutive(tile: Tile, count: int) -> Region:
    """The first elements of flat storage; a window with gaps keeps them."""
    if not _has_gaps(tile):
        return within_window(tile, tile.flat(count))
    if count > tile.size:
        raise _outside_window(tile, count * tile.dtype.size)
    return tile.where(np.arange(tile.size) < count)


def require_within(option: str, value: int, most: int) -> int:
    if not 0 <= value <= most:
        advice = "split the work among several instructions" if value > most else "it cannot be negative"
        if option == "repeat" and value > most:
            advice += ", or use `count`"
        raise Fault("operand", f"`{option}` takes 0 to {most}, not {value}", help=advice, at=option)
    return value


def _blocks(tile: Tile, lanes: int) -> int:
    return lanes * tile.dtype.size // BLOCK_BYTES


def _length(tiles: Sequence[Tile]) -> int:
    for tile in tiles:
        if not tile.is_address:
            return tile.capacity_bytes // tile.dtype.size
    raise Fault(
        "operand",
        "every operand is an address, so nothing says how much to cover",
        help="add `count=`, or `mask=` and `repeat=`",
        certain=True,
    )


def _strides(option: str, given: Sequence[int] | None, tiles: Sequence[Tile], most: int) -> list[int] | None:
    if given is None:
        return None
    if len(given) != len(tiles):
        raise Fault(
            "operand",
            f"`{option}` needs one stride for each of {', '.join(f'`{tile.name}`' for tile in tiles)}, "
            f"but has {len(given)}",
            help=f"write for example `{option}={[1 if option == 'blk' else 8] * len(tiles)}`",
            at=option,
        )
    return [require_within(option, stride, most) for stride in given]


def _lanes_on(mask: Sequence[int], lanes: int) -> Array:
    match mask:
        case [first]:
            return np.arange(lanes) < require_within("mask", min(first, lanes), lanes)
        case [_, _]:
            bitmap = np.array(mask, "<i8").view(np.uint8)
            return np.unpackbits(bitmap, count=lanes, bitorder="little").view(bool)
    raise Fault(
        "operand",
        f"a mask is a number of lanes or two 64-bit words, not {len(mask)}",
        help="write `mask=n`, or `mask=[low, high]` with one bit for each lane",
        at="mask",
    )


def _as_strides(offsets: Array, element: int) -> list[tuple[int, int]] | None:
    """The extents and strides that walk these offsets from 0, if there are any."""
    if not len(offsets) or offsets[0]:
        return None
    dims: list[tuple[int, int]] = []
    while len(offsets) > 1:
        steps = np.diff(offsets)
        run = int(np.argmax(steps != steps[0]) or len(steps)) + 1
        starts = offsets[::run]
        if steps[0] < 0 or not np.array_equal((starts[:, None] + offsets[:run]).ravel(), offsets):
            return None
        dims.insert(0, (run, int(steps[0])))
        offsets = starts
    return dims or [(1, element)]


def _has_gaps(tile: Tile) -> bool:
    start, end = tile.span
    return tile.is_window and end - start > tile.capacity_bytes


def within_window(tile: Tile, region: Region) -> Region:
    if tile.is_window and region.span[1] > tile.span[1]:
        raise _outside_window(tile, region.span[1] - tile.offset)
    return region


def _outside_window(tile: Tile, covered: int) -> Fault:
    return Fault(
        "out-of-bounds",
        f"this covers {covered} bytes from the start of a window of `{tile.name}` "
        f"that has {tile.capacity_bytes}",
        help="cover less, widen the window, or write an address, which has no slice",
        at=tile.name,
    )
