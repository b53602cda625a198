"""Undefined data in vector and mask registers. A register is undefined until its function writes it."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from asmvm.checks.definedness.memory import ALL_BITS, Contents, defined_bits, defined_bytes, outputs_of
from asmvm.checks.definedness.provenance import Trail
from asmvm.checks.races.cells import Holding
from asmvm.hardware.moments import Moment
from asmvm.model import flows
from asmvm.model.architecture import Space
from asmvm.model.dtypes import Array
from asmvm.model.register_work import Compute, Lanes, Load, Scattered, Store
from asmvm.model.symbols import DeclaredTile, MaskRegister, Symbol
from asmvm.support.state import Cache, State

Taint = tuple[bytes, Trail]
"""A register's undefined bits, of which there are some, and where they came from."""
Outcome = list[bytes | None]
"""The undefined bits of each output, if it has any."""

_IGNORE_VALUES = (flows.by_element, flows.by_bit, flows.unchanged)


class RegisterTaints(State):
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.size = contents.core.block.program.arch.vector_bytes
        self.unwritten: dict[Symbol, Taint] = {}
        self.taints: dict[Symbol, Taint] = {}
        self.stored: dict[DeclaredTile, Trail] = {}
        """For each tile that this function has stored undefined data to."""
        # The last vector of every row has the same lanes undefined, so the same few cases recur.
        self._computed: Cache[Hashable, Outcome] = Cache()
        self._loads: Cache[tuple[Load, bytes], tuple[int, Outcome]] = Cache()
        self._never_written: Cache[DeclaredTile, Trail] = Cache()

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
                bits = bytes([ALL_BITS]) * self.size
                self.unwritten[register] = self.taints[register] = bits, trail
        return registers

    def _bits(self, lanes: Lanes) -> bytes:
        taint = self.taints.get(lanes.register)
        return taint[0] if taint else bytes(self.size)

    def _array(self, lanes: Lanes) -> Array:
        return np.frombuffer(self._bits(lanes), np.uint8)

    def _undefined(self, lanes: Lanes) -> Array:
        return _as_lanes(self._array(lanes), lanes)

    def _trail(self, operands: Sequence[Lanes | None]) -> Trail | None:
        for lanes in operands:
            if lanes and (taint := self.taints.get(lanes.register)):
                # A mask that is read through a wide type may skip all its undefined bits.
                is_mask = isinstance(lanes.register, MaskRegister)
                if not is_mask or any(taint[0][:: lanes.dtype.size]):
                    return taint[1]
        return None

    def _packed(self, lanes: Lanes, undefined: Array) -> bytes | None:
        if not undefined.any():
            return None
        bits = np.zeros(self.size, np.uint8)
        view = _as_lanes(bits, lanes)
        view[...] = (
            undefined if undefined.dtype == view.dtype else np.where(undefined, ~np.zeros_like(view), 0)
        )
        return bits.tobytes()

    def _set(self, lanes: Lanes, bits: bytes | None, trail: Trail | None) -> None:
        if bits and trail:
            self.taints[lanes.register] = bits, trail
        else:
            self.taints.pop(lanes.register, None)

    def compute(self, plan: Compute, moment: Moment, inputs: Sequence[Array], active: Array) -> None:
        """Called before the kernel, whose outputs may be its inputs. `active` is the mask, if it has one."""
        scalar = self.contents.scalars.pop((moment.site, moment.trips), None)
        read = [*plan.inputs, plan.mask, plan.outputs[0] if plan.merging and plan.mask else None]
        trail = scalar or self._trail(read)
        if not trail:
            outcome: Outcome = [None] * len(plan.outputs)
        elif scalar or plan.flow not in _IGNORE_VALUES:
            outcome = self._flow(plan, inputs, active, bool(scalar))
        else:
            key = plan, plan.mask and active.tobytes(), *[self._bits(lanes) for lanes in read if lanes]
            outcome = self._computed.get(key) or self._computed.keep(key, self._flow(plan, inputs, active))
        for lanes, bits in zip(plan.outputs, outcome, strict=True):
            self._set(lanes, bits, trail.through(moment) if bits and trail else None)

    def _flow(self, plan: Compute, inputs: Sequence[Array], active: Array, spoiled: bool = False) -> Outcome:
        flowed = [np.array(spoiled)] * len(plan.outputs)
        if not spoiled and self._trail(plan.inputs):
            flowed = outputs_of(plan.flow, [*map(self._undefined, plan.inputs)], inputs, len(flowed))
        if plan.mask:
            elsewhere = self._undefined(plan.outputs[0]) != 0 if plan.merging else False
            flowed = [np.where(active, flowed[0] != 0, elsewhere) | (self._undefined(plan.mask) != 0)]
        return [self._packed(*pair) for pair in zip(plan.outputs, flowed, strict=True)]

    def load(self, plan: Load, moment: Moment, start: int) -> None:
        tile = plan.at.tile
        key = plan, bytes(defined_bytes(self.contents.core, tile.space)[start : start + plan.size])
        first, outcome = self._loads.get(key) or self._loads.keep(key, self._spread(*key))
        trail = self._loaded(tile, start + first, moment) if any(outcome) else None
        for lanes, bits in zip(plan.outputs, outcome, strict=True):
            self._set(lanes, bits, trail)

    def _spread(self, plan: Load, defined: bytes) -> tuple[int, Outcome]:
        """The first undefined byte that a load reads, and where it puts them all."""
        undefined = ~np.frombuffer(defined, np.uint8)
        results = [np.zeros(self.size, np.uint8) for _ in plan.outputs]
        if plan.kernel:
            plan.kernel(undefined, *map(_as_values, results, plan.outputs))
        else:
            results[0][:] = undefined
        pairs = zip(plan.outputs, results, strict=True)
        outcome = [self._packed(lanes, _as_lanes(bits, lanes)) for lanes, bits in pairs]
        return int(np.argmax(undefined != 0)), outcome if undefined.any() else [None] * len(outcome)

    def _loaded(self, tile: DeclaredTile, address: int, moment: Moment) -> Trail:
        cell = self.contents.shadow.cell_at(tile.space, address)
        trail = self.stored.get(tile) or cell.trail or self._never_written.get(tile)
        if not trail:
            hint = "mask off the lanes past the data, or write that part of the tile first"
            what = f"this part of `{tile.name}`, or what lies past it"
            trail = self._never_written.keep(tile, Trail.never_written(tile, what, hint))
        return trail.through(moment)

    def doubt(
        self, inputs: Sequence[Lanes], flow: flows.Flow, view: Callable[[Lanes], Array]
    ) -> Trail | None:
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
        self._set(plan.data, self._packed(plan.data, _as_lanes(bits, plan.data)), trail)

    def scatter(self, plan: Scattered, moment: Moment, moved: Array, addresses: Array) -> None:
        defined, undefined = (
            defined_bits(self.contents.core, plan.at.tile.space),
            self._array(plan.data)[moved],
        )
        defined[addresses] = ALL_BITS
        if undefined.any():
            np.bitwise_and.at(defined, addresses, ~undefined)
            self.stored[plan.at.tile] = self.taints[plan.data.register][1].through(moment)

    def store(self, plan: Store, moment: Moment, start: int, chosen: Array | None) -> None:
        """`chosen` marks the bytes that the mask lets through."""
        tile = plan.at.tile
        inputs = [self._array(lanes) for lanes in plan.inputs]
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
