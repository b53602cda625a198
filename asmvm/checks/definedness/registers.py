"""Undefined data in vector and mask registers. A register is undefined until its function writes it."""

from collections.abc import Callable, Sequence

import numpy as np

from asmvm.checks.definedness.memory import ALL_BITS, Contents, defined_bits, outputs_of
from asmvm.checks.definedness.provenance import Trail
from asmvm.checks.races.cells import Holding
from asmvm.hardware.moments import Moment
from asmvm.model.architecture import Space
from asmvm.model.dtypes import Array
from asmvm.model.flows import Flow
from asmvm.model.register_work import Compute, Lanes, Load, Scattered, Store
from asmvm.model.symbols import DeclaredTile, MaskRegister, Symbol
from asmvm.support.state import State

Taint = tuple[Array, Trail]
"""A register's undefined bits, which are never changed, and where they came from."""


class RegisterTaints(State):
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.size = contents.core.block.program.arch.vector_bytes
        self.unwritten: dict[Symbol, Taint] = {}
        self.taints: dict[Symbol, Taint] = {}
        self.stored: dict[DeclaredTile, Trail] = {}
        """For each tile that this function has stored undefined data to."""

    def restart(self) -> None:
        self.taints.update(self.unwritten)
        self.stored.clear()

    def registers(self, *operands: Lanes | None) -> tuple[Symbol, ...]:
        """An instruction needs following only while one of these is in `taints`."""
        registers = tuple(lanes.register for lanes in operands if lanes)
        for register in registers:
            if register not in self.unwritten:
                hint = "write the register first; it keeps no value from one VF to the next"
                trail = Trail.never_written(register, f"`{register.name}` in this VF", hint)
                bits = np.full(self.size, ALL_BITS, np.uint8)
                self.unwritten[register] = self.taints[register] = bits, trail
        return registers

    def _undefined(self, lanes: Lanes) -> Array:
        taint = self.taints.get(lanes.register)
        return _as_lanes(taint[0] if taint else np.zeros(self.size, np.uint8), lanes)

    def _trail(self, operands: Sequence[Lanes | None]) -> Trail | None:
        tainted = [lanes for lanes in operands if lanes and self._undefined(lanes).any()]
        return self.taints[tainted[0].register][1] if tainted else None

    def _set(self, lanes: Lanes, undefined: Array, trail: Trail | None) -> None:
        if trail is None or not undefined.any():
            self.taints.pop(lanes.register, None)
            return
        bits = np.zeros(self.size, np.uint8)
        view = _as_lanes(bits, lanes)
        view[...] = (
            undefined if undefined.dtype == view.dtype else np.where(undefined, ~np.zeros_like(view), 0)
        )
        self.taints[lanes.register] = bits, trail

    def compute(self, plan: Compute, moment: Moment, view: Callable[[Lanes], Array]) -> None:
        """Called before the kernel, whose outputs may be its inputs."""
        scalar = self.contents.scalars.pop((moment.site, moment.trips), None)
        trail = scalar or self._trail(plan.inputs)
        flowed = [np.array(bool(scalar))] * len(plan.outputs)
        if trail and not scalar:
            undefined = [self._undefined(lanes) for lanes in plan.inputs]
            flowed = outputs_of(plan.flow, undefined, [view(lanes) for lanes in plan.inputs], len(flowed))
        if plan.mask:
            kept = plan.outputs[0] if plan.merging else None
            elsewhere = self._undefined(kept) != 0 if kept else False
            flowed = [
                np.where(view(plan.mask), flowed[0] != 0, elsewhere) | (self._undefined(plan.mask) != 0)
            ]
            trail = trail or self._trail([plan.mask, kept])
        for lanes, undefined_lanes in zip(plan.outputs, flowed, strict=True):
            self._set(lanes, undefined_lanes, trail and trail.through(moment))

    def load(self, plan: Load, moment: Moment, start: int) -> None:
        tile, contents = plan.at.tile, self.contents
        undefined = ~defined_bits(contents.core, tile.space)[start : start + plan.size]
        trail = (
            self._loaded(tile, start + int(np.argmax(undefined != 0)), moment) if undefined.any() else None
        )
        results = [np.zeros(self.size, np.uint8) for _ in plan.outputs]
        if plan.kernel:
            plan.kernel(undefined, *map(_as_values, results, plan.outputs))
        else:
            results[0][:] = undefined
        for lanes, bits in zip(plan.outputs, results, strict=True):
            self._set(lanes, _as_lanes(bits, lanes), trail)

    def _loaded(self, tile: DeclaredTile, address: int, moment: Moment) -> Trail:
        hint = "mask off the lanes past the data, or write that part of the tile first"
        never = Trail.never_written(tile, f"this part of `{tile.name}`, or what lies past it", hint)
        cell = self.contents.shadow.cell_at(tile.space, address)
        return (self.stored.get(tile) or cell.trail or never).through(moment)

    def doubt(self, inputs: Sequence[Lanes], flow: Flow, view: Callable[[Lanes], Array]) -> Trail | None:
        """Why a result of these inputs is undefined, if any of it is."""
        trail = self._trail(inputs)
        matters = trail and np.any(flow([*map(self._undefined, inputs)], [*map(view, inputs)]))
        return trail if matters else None

    def gather(self, plan: Scattered, moment: Moment, moved: Array, addresses: Array) -> None:
        """The bytes `moved` of the register come from `addresses`."""
        bits, tile = np.zeros(self.size, np.uint8), plan.at.tile
        bits[moved] = ~defined_bits(self.contents.core, tile.space)[addresses]
        undefined = addresses[bits[moved] != 0]
        trail = self._loaded(tile, int(undefined[0]), moment) if undefined.size else None
        self._set(plan.data, _as_lanes(bits, plan.data), trail)

    def scatter(self, plan: Scattered, moment: Moment, moved: Array, addresses: Array) -> None:
        defined, taint = (
            defined_bits(self.contents.core, plan.at.tile.space),
            self.taints.get(plan.data.register),
        )
        defined[addresses] = ALL_BITS
        if taint and taint[0][moved].any():
            np.bitwise_and.at(defined, addresses, ~taint[0][moved])
            self.stored[plan.at.tile] = taint[1].through(moment)

    def store(self, plan: Store, moment: Moment, start: int, chosen: Array | None) -> None:
        """`chosen` marks the bytes that the mask lets through."""
        tile = plan.at.tile
        inputs = [
            self.taints.get(lanes.register, (np.zeros(self.size, np.uint8),))[0] for lanes in plan.inputs
        ]
        undefined = np.zeros(plan.size, np.uint8)
        if plan.kernel:
            plan.kernel(*map(_as_values, inputs, plan.inputs), undefined)
        else:
            undefined[:] = inputs[0][: plan.size]
        if plan.mask and (mask_trail := self._trail([plan.mask])):
            unsure = (self._undefined(plan.mask) != 0).repeat(plan.size * plan.mask.dtype.size // self.size)
            undefined[unsure], chosen = ALL_BITS, None if chosen is None else chosen | unsure
            self._doubt(tile.space, start + np.flatnonzero(unsure), mask_trail.through(moment))
        place = defined_bits(self.contents.core, tile.space)[start : start + plan.size]
        np.copyto(place, ~undefined[: place.size], where=True if chosen is None else chosen[: place.size])
        trail = self._trail([*plan.inputs, plan.mask])
        if trail and (undefined if chosen is None else undefined[chosen]).any():
            self.stored[tile] = trail.through(moment)

    def _doubt(self, space: Space, addresses: Array, trail: Trail) -> None:
        """Bytes that an undefined mask may let through, although the store's footprint may lack them."""
        shadow = self.contents.shadow
        for cell in {shadow.cell_at(space, each) for each in addresses.tolist() if each < space.size}:
            shadow.mark(cell, Holding.MIXED, trail)


def _as_lanes(bits: Array, lanes: Lanes) -> Array:
    is_mask = isinstance(lanes.register, MaskRegister)
    return bits[:: lanes.dtype.size] if is_mask else bits.view(lanes.dtype.bits)


def _as_values(bits: Array, lanes: Lanes) -> Array:
    """In the form that a kernel which only moves bytes expects."""
    is_mask = isinstance(lanes.register, MaskRegister)
    return bits.view(bool)[:: lanes.dtype.size] if is_mask else bits.view(lanes.dtype.numpy)
