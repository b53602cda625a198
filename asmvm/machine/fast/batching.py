"""Gives effect to many trips of a loop with one numpy call for each instruction.

On a tile, starting a numpy call costs as much as its arithmetic. If no trip reads what another wrote,
the trips can run side by side, each on one layer of a stack of tiles. On-chip memory is left alone:
the last trip always runs in the usual way, and overwrites all that the others would have written.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asmvm.machine.execute.numpy_calls import Effect, MemoryOf, placements
from asmvm.model import flows
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Stackable, Work

_STACK_BYTES = 1 << 20
"""Of all the stacks together, so that they stay in the processor's cache."""
_LEAST_LAYERS = 4
_MOST_LAYERS = 32

Shifts = Sequence[int]
"""For each work of a trip, what its effect is called with."""


class Batcher:
    """Collects trips, and carries them out when it has enough."""

    def __init__(
        self, works: Sequence[Work], effects: Sequence[Effect], layers: int, memory_of: MemoryOf
    ) -> None:
        self.works, self.effects, self.layers, self.memory_of = works, effects, layers, memory_of
        self.waiting: list[Shifts] = []

    def add(self, shifts: Shifts) -> None:
        if len(self.waiting) == self.layers:
            if not self._stacks.carry_out(self.waiting):
                self.finish()
            self.waiting.clear()
        self.waiting.append(shifts)

    def finish(self) -> None:
        """Carry out the waiting trips one after another."""
        for shifts in self.waiting:
            for effect, shift in zip(self.effects, shifts, strict=False):
                effect(shift)

    @cached_property
    def _stacks(self) -> "_Stacks":
        return _Stacks(self.works, self.layers, self.memory_of)


class _Stacks:
    """What is copied is never overwritten, so that all the loads can go first and all the stores last."""

    def __init__(self, works: Sequence[Work], layers: int, memory_of: MemoryOf) -> None:
        self.layers, self.memory_of = layers, memory_of
        self.arrays: list[Array] = []
        self.latest: dict[Hashable, int] = {}
        """For each tile, the index in `arrays` of what it holds."""
        self.overwritable: set[int] = set()
        self.loads: list[_Transfer] = []
        self.calls: list[tuple[Callable[..., object], list[tuple[int, tuple[int, ...]]]]] = []
        self.stores: list[_Transfer] = []
        for position, work in enumerate(works):
            self._plan(position, work)

    def carry_out(self, trips: Sequence[Shifts]) -> bool:
        """False if they must run in the usual way after all."""
        arrays = self.arrays
        for work, stack, places in self.loads:
            arrays[stack] = _gathered(places, [shifts[work] for shifts in trips]).view(arrays[stack].dtype)
        for kernel, operands in self.calls:
            kernel(*[arrays[stack].reshape(shape) for stack, shape in operands])
        # Which of two NaNs an operation passes on depends on the length of numpy's loop.
        if any(np.isnan(arrays[stack]).any() for _, stack, _ in self.stores):
            return False
        stores = [
            (work, arrays[stack].view(places.dtype).reshape(-1, *places.shape[1:]), places)
            for work, stack, places in self.stores
        ]
        for layer, shifts in enumerate(trips):
            for work, tiles, places in stores:
                places[shifts[work]] = tiles[layer]
        return True

    def _plan(self, position: int, work: Work) -> None:
        if isinstance(work.kernel, Stackable):
            stacks = [*map(self._read, work.inputs), *map(self._result, work.outputs)]
            shapes = [(self.layers, *region.shape) for region in (*work.inputs, *work.outputs)]
            self.calls.append((work.kernel.stacked(self.layers), list(zip(stacks, shapes, strict=True))))
            return
        (source,), (destination,) = work.inputs, work.outputs
        if _is_global(source):
            self.loads.append(_Transfer(position, self._written(destination), self._places(source)))
        elif _is_global(destination):
            self.stores.append(_Transfer(position, self._read(source), self._places(destination)))
        else:
            self.latest[_identity(destination)] = self._read(source)
        if not _is_global(source):
            self.overwritable.discard(self._read(source))

    def _result(self, tile: Region) -> int:
        if self.latest.get(_identity(tile)) not in self.overwritable:
            self.overwritable.add(self._written(tile))
        return self.latest[_identity(tile)]

    def _read(self, tile: Region) -> int:
        if _identity(tile) not in self.latest:
            self.arrays[self._written(tile)][...] = tile.read(self.memory_of(tile))
        return self.latest[_identity(tile)]

    def _written(self, tile: Region) -> int:
        stack = self.latest[_identity(tile)] = len(self.arrays)
        self.arrays.append(np.empty((self.layers, *tile.shape), tile.dtype.numpy))
        return stack

    def _places(self, window: Region) -> Array:
        extents, strides = zip(*window.dims, strict=True)
        return placements(window, self.memory_of(window), window.dtype.bits, extents, strides)[
            window.offset :
        ]


class _Transfer(NamedTuple):
    """A copy between global memory and a stack."""

    work: int
    stack: int
    places: Array
    """The window in global memory, by shift."""


def _gathered(places: Array, shifts: list[int]) -> Array:
    """Dense windows at even steps need no copy."""
    even = range(shifts[0], shifts[-1] + 1, max(1, shifts[1] - shifts[0]))
    is_even = len(even) == len(shifts) and list(even) == shifts
    windows = places[even.start : even.stop : even.step] if is_even else places[shifts]
    return windows if windows[0].flags.c_contiguous else np.ascontiguousarray(windows)


def layers_for(works: Sequence[Work], trips: int) -> int:
    """How many of the trips, which each do these works, should run side by side; 0 if none."""
    results = [region for work in works for region in work.outputs if not _is_global(region)]
    trip_bytes = sum(region.size * region.dtype.size for region in results)
    most = min(_MOST_LAYERS, _STACK_BYTES // max(1, trip_bytes), trips // 2)
    if most < _LEAST_LAYERS or not all(map(_is_stackable, works)) or not _are_independent(works):
        return 0
    # The trips that are left over run one by one.
    return min(range(most, most // 2, -1), key=lambda layers: (trips - 1) % layers)


def _are_independent(works: Sequence[Work]) -> bool:
    """Whether every input is either made earlier in the same trip, or written in no trip."""
    outputs = [region for work in works for region in work.outputs]
    fresh: list[Region] = []
    for work in works:
        for region in work.inputs:
            is_fresh = not _is_global(region) and _identity(region) in map(_identity, fresh)
            if not is_fresh and any(map(region.may_meet, outputs)):
                return False
        for region in work.outputs:
            fresh = [each for each in fresh if not each.may_meet(region)]
            fresh += [] if _is_global(region) else [region]
    return True


def _is_stackable(work: Work) -> bool:
    regions = (*work.inputs, *work.outputs)
    tiles = [region for region in regions if not _is_global(region)]
    # numpy has other loops, with other last bits, for strided arrays and for single elements.
    if not tiles or not all(tile.size > 1 and _is_dense(tile) for tile in tiles):
        return False
    if work.kernel is None:
        return all(region.picks is None and region.dtype is tiles[0].dtype for region in regions)
    # A bitwise operation could make a number of a NaN's bits, and so hide that they differ.
    return isinstance(work.kernel, Stackable) and len(tiles) == len(regions) and work.flow is not flows.by_bit


def _is_global(region: Region) -> bool:
    return isinstance(region.owner, Buffer)


def _is_dense(region: Region) -> bool:
    covered = region.dtype.size
    for extent, stride in reversed(region.dims):
        if extent > 1 and stride != covered:
            return False
        covered *= extent
    return region.picks is None


def _identity(tile: Region) -> Hashable:
    assert not isinstance(tile.owner, Buffer)
    return tile.owner.space, tile.offset, tile.size, tile.dtype
