"""Links the loads and stores of vector registers."""

from collections.abc import Callable, Hashable, Set
from functools import lru_cache

import numpy as np

from asmvm.checks.definedness.memory import ALL_BITS, defined_bytes
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.hardware.moments import Trips, trips_reader
from asmvm.hardware.registers import Held, Streams, contents_of
from asmvm.machine.execute.register_sites import RegisterSite, registers_of
from asmvm.model.dtypes import Array
from asmvm.model.expressions import Const
from asmvm.model.layout import BLOCK_BYTES
from asmvm.model.register_work import Load, Scattered, Store
from asmvm.model.symbols import DeclaredTile, Symbol
from asmvm.model.work import Action
from asmvm.program.arguments import AddressArgument
from asmvm.program.binding import misalignment
from asmvm.program.sites import Issue

Move = Callable[[int, int, Trips], None]
"""A load or store taking effect, given where its tile starts, where it starts itself, and its trips."""


class Mover(RegisterSite):
    def link(self, plan: Load | Store) -> Action:
        return self.addressed(plan, self._loader(plan) if isinstance(plan, Load) else self._storer(plan))

    def addressed(self, plan: Load | Store | Scattered, move: Move) -> Action:
        assert isinstance(self.site, Issue)
        (argument,) = (each for each in self.site.arguments if isinstance(each, AddressArgument))
        base_of, offset_of = argument.base.compile(), argument.offset.compile()
        fixed_base = int(argument.base.value) if isinstance(argument.base, Const) else 0
        variables, pipe, trips_of = self.core.variables, self.pipe, trips_reader(self.site)
        tile, alignment = plan.at.tile, plan.alignment
        move = self.run.listeners.register_effect(self.core, self.site, plan, move)
        size, advance = (alignment, None) if isinstance(plan, Scattered) else (plan.size, plan.advance)

        def issue() -> None:
            base, offset = fixed_base or base_of(variables), offset_of(variables)
            start = base + offset
            if start % alignment or base < 0 or offset < 0:
                argument.check(variables)
                raise misalignment(tile, start, f"this part of `{tile.name}`", alignment) or outside(
                    tile, offset, size
                )
            if advance:
                register = advance.register
                variables[register.variable.index] = register.dtype.narrow(
                    variables[register.variable.index] + advance.step
                )
            if pipe.busy:
                self.submit(move, base, start, trips_of(variables))
            else:
                move(base, start, trips_of(variables))

        return issue

    def _loader(self, plan: Load) -> Move:
        tile, size, kernel = plan.at.tile, plan.size, plan.kernel
        memory, tile_bytes, whole = self.core.memory(tile.space), tile.layout.size, (1 << plan.size) - 1
        outputs, tidy = [self.view(lanes) for lanes in plan.outputs], self.mask_tidier(plan)
        source, into = memory.data, contents_of(self.core, plan.outputs[0].register).bytes.data
        accessor, last = self.accessor(tile, "vector load", registers_of(plan.outputs)), memory.size - size
        if self.function and accessor and (kernel is None or plan.in_order):
            accessor.share = size // self.function.blocks
        trace = self.function.trace if self.function else []
        taints = self.function.taints if self.function else None
        registers = taints.registers(*plan.outputs) if taints else ()
        tainted, defined, all_defined = self._definedness(plan)

        def load(base: int, start: int, trips: Trips) -> None:
            if start > last:
                space = tile.space.name.upper()
                message = f"this reads {start:#x} to {start + size:#x}, but {space} ends at {memory.size:#x}"
                hint = f"a load may read past its tile, but not past {space}; place `{tile.name}` lower"
                raise Fault("out-of-bounds", message, help=hint, at=tile.name)
            if accessor:
                # What it reads past its tile is dropped by a later mask, so that cannot race.
                room = base + tile_bytes - start
                trace.append(accessor)
                accessor.records.append((start, whole if room >= size else (1 << max(room, 0)) - 1, trips))
            if taints and not (defined.startswith(all_defined, start) and tainted.isdisjoint(registers)):
                taints.load(plan, self.moment(trips), start)
            if kernel is None:
                into[:] = source[start : start + size]
            else:
                kernel(memory[start : start + size], *outputs)
            if tidy:
                tidy()

        return load

    def _storer(self, plan: Store) -> Move:
        tile, size, kernel = plan.at.tile, plan.size, plan.kernel
        memory, tile_bytes, whole = self.core.memory(tile.space), tile.layout.size, (1 << plan.size) - 1
        inputs = [self.view(lanes) for lanes in plan.inputs]
        data = (
            np.empty(size, np.uint8)
            if kernel
            else contents_of(self.core, plan.inputs[0].register).bytes[:size]
        )
        source, into = data.data, memory.data
        mask = contents_of(self.core, plan.mask.register) if plan.mask else None
        lane_size, active = plan.mask.dtype.size if plan.mask else 0, self.view(plan.mask or plan.inputs[0])
        is_partial = kernel is None and size < self.run.program.arch.vector_bytes
        accessor = self.accessor(tile, "vector store", registers_of(plan.inputs), plan.mask)
        trace = self.function.trace if self.function else []
        taints = self.function.taints if self.function else None
        registers = taints.registers(*plan.inputs, plan.mask) if taints else ()
        tainted, defined, all_defined = self._definedness(plan)

        def store(base: int, start: int, trips: Trips) -> None:
            if kernel:
                kernel(*inputs, data)
            if plan.stream is not None:
                self._stream(plan, base, start, data, trips)
                return taints.store(plan, self.moment(trips), start, None) if taints else None
            chosen, covered = None, whole
            if mask and mask.full_from > lane_size:
                chosen, covered = _bytes_on(active.tobytes(), size)
            reach = covered.bit_length()
            if reach and start + reach > base + tile_bytes:
                raise outside(tile, start - base, reach)
            if accessor:
                trace.append(accessor)
                accessor.records.append((start, covered, trips))
            if self.function and (chosen is not None or is_partial):
                self.function.choose(self._leading(size) if is_partial else active)
            is_prefix = not covered & (covered + 1)
            if taints and is_prefix and tainted.isdisjoint(registers):
                defined[start : start + reach] = all_defined[:reach]
            elif taints:
                taints.store(plan, self.moment(trips), start, chosen)
            if chosen is None or is_prefix:
                into[start : start + reach] = source[:reach]
            else:
                np.copyto(memory[start : start + reach], data[:reach], where=chosen[:reach])
            return None

        return store

    def _leading(self, size: int) -> Array:
        """The blocks of a register that hold its first bytes."""
        return np.arange(0, self.run.program.arch.vector_bytes, BLOCK_BYTES) < size

    def _definedness(self, plan: Load | Store) -> tuple[Set[Symbol], bytearray, bytes]:
        """The tainted registers, the memory's defined bits, and those of a wholly defined access."""
        if not self.function:
            return frozenset(), bytearray(), b""
        defined = defined_bytes(self.core, plan.at.tile.space)
        return self.function.taints.taints.keys(), defined, bytes([ALL_BITS]) * plan.size

    def _stream(self, plan: Store, base: int, start: int, data: Array, trips: Trips) -> None:
        assert plan.stream is not None
        tile, streams = plan.at.tile, self.core.part(Streams, Streams).held
        if start + data.size > base + tile.layout.size:
            raise outside(tile, start - base, data.size)
        held = streams.pop(plan.stream, None)
        if held and held.start + held.data.size == start:
            start, data = held.start, np.concatenate([held.data, data])
        elif held:
            self.report_lost(held)
        ready = max(0, (start + data.size) // BLOCK_BYTES * BLOCK_BYTES - start)
        moment = self.moment(trips)
        self._write(
            Held(moment, tile, base, start, data[:ready]), (plan.stream, *registers_of(plan.inputs)), trips
        )
        if self.function and plan.kernel is None:
            self.function.choose(self._leading(plan.size))
        if ready < data.size:
            streams[plan.stream] = Held(moment, tile, base, start + ready, data[ready:].copy())

    def flush(self, stream: int, trips: Trips) -> None:
        if held := self.core.part(Streams, Streams).held.pop(stream, None):
            self._write(held, (stream,), trips)

    def _write(self, held: Held, registers: tuple[Hashable, ...], trips: Trips) -> None:
        """A stream counts among the registers, since the bytes pass through it."""
        self.log(self.accessor(held.tile, "vector store", registers), held.start, held.data.size, trips)
        self.core.memory(held.tile.space)[held.start : held.start + held.data.size] = held.data


@lru_cache(maxsize=256)
def _bytes_on(lanes: bytes, size: int) -> tuple[Array, int]:
    """Which of `size` bytes a mask's lanes let through: as booleans, and with a bit for each."""
    chosen = np.frombuffer(lanes, bool).repeat(size // len(lanes))
    return chosen, int.from_bytes(np.packbits(chosen, bitorder="little").data, "little")


def outside(tile: DeclaredTile, offset: int, size: int) -> Fault:
    return Fault(
        "out-of-bounds",
        f"this covers bytes {offset} to {offset + size} of `{tile.name}`, "
        f"which has {wording.count(tile.layout.size, 'byte')}",
        help=f"mask off the lanes past the end, or declare `{tile.name}` larger",
        at=tile.name,
    )
