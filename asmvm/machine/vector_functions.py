"""Links the instructions of a vector function. They issue like any others, to the registers' pipe."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np

from asmvm.checks.register_order import Accessor, Computation
from asmvm.checks.vector_functions import Function
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, Trips, trips_reader
from asmvm.hardware.pipes import Pipe, Task, always
from asmvm.hardware.registers import Held, Streams, contents_of
from asmvm.machine.run import Run
from asmvm.model.arguments import AddressArgument
from asmvm.model.binding import misalignment
from asmvm.model.dtypes import Array
from asmvm.model.expressions import Const
from asmvm.model.layout import BLOCK_BYTES
from asmvm.model.program import Issue, Site
from asmvm.model.register_work import AccessKind, Compute, Fence, Flush, Lanes, Load, RegisterWork, Store
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Action, Work

Move = Callable[[int, int, Trips], None]
"""A load or store taking effect, given where its tile starts, where it starts itself, and its trips."""

_SCALAR_UNIT = "the scalar unit"
"""Stands for all scalar registers in a dependence."""


class _UnknownFootprint(Work):
    def may_conflict(self, other: object, writes: bool) -> bool:
        return True


class Linker:
    def __init__(self, run: Run, core: Core, site: Site) -> None:
        self.run, self.core, self.site = run, core, site
        self.pipe: Pipe = core.pipe_for_work(run.program.arch.registers.pipe)
        checker = run.checker
        self.function = checker and core.part(Function, lambda: Function(checker, core, self.pipe))

    def submit(self, effect: Callable[..., object], *arguments: object, work: Work | None = None) -> None:
        task = Task(self.core.moment(self.site, self.pipe), always(effect, *arguments), work)
        self.run.agenda.submit(self.core, self.pipe, task)

    def boundary(self) -> Action:
        """VF and ENDVF alike, since a jump may have left the previous function open."""
        streams, work = self.core.part(Streams, Streams), _UnknownFootprint(None, (), (), barrier_before=True)

        def close() -> None:
            while streams.held:
                self._report_lost(streams.held.popitem()[1])
            if self.function:
                self.function.end()

        return lambda: self.submit(close, work=work) if self.pipe.busy else close()

    def _report_lost(self, held: Held) -> None:
        fault = Fault(
            "truncated",
            f"the last {wording.count(held.data.size, 'byte')} of this store never reach `{held.tile.name}`",
            help="flush the stream after its last store, and before storing elsewhere through it",
            severity="warning",
        )
        self.run.findings.at(held.moment, fault.code, lambda: fault)

    def link(self, plan: RegisterWork) -> Action:
        match plan:
            case Compute():
                return self._compute(plan)
            case Load():
                return self._addressed(plan, self._loader(plan))
            case Store():
                return self._addressed(plan, self._storer(plan))
            case Flush():
                return lambda: self.submit(self._flush, plan.stream, trips_reader(self.site)(self.core.slots))
        return lambda: self.submit(self._fence, plan) if self.pipe.busy else self._fence(plan)

    def _fence(self, fence: Fence) -> None:
        if self.function:
            self.function.trace.append(fence)

    def view(self, lanes: Lanes) -> Array:
        return contents_of(self.core, lanes.register).view(lanes)

    def _compute(self, plan: Compute) -> Action:
        pipe, slots, compute = self.pipe, self.core.slots, self._computer(plan)
        if plan.countdown is None:
            return lambda: self.submit(compute) if pipe.busy else compute()
        index, step = plan.countdown.register.slot.index, plan.countdown.step

        def count_down() -> None:
            left = slots[index]
            slots[index] = left - step if left > step else 0
            self.submit(compute, left) if pipe.busy else compute(left)

        return count_down

    def _computer(self, plan: Compute) -> Callable[..., None]:
        kernel, inputs = plan.kernel, [self.view(lanes) for lanes in plan.inputs]
        arrays = [*inputs, *(self.view(lanes) for lanes in plan.outputs)]
        step = Computation(
            (*_registers([*plan.inputs, plan.mask]), *self._scalars()), _registers(plan.outputs)
        )
        trace = self.function.trace if self.function else None
        tidy = self._mask_tidier(plan)
        mask = contents_of(self.core, plan.mask.register) if plan.mask else None
        size = plan.mask.dtype.size if plan.mask else 0
        active, result = self.view(plan.mask or plan.outputs[0]), np.empty_like(arrays[-1])
        bits = f"u{result.itemsize}"
        kept = arrays[-1].view(bits) if plan.merging else np.zeros(result.shape, bits)

        def compute(*count: int) -> None:
            if trace is not None:
                trace.append(step)
            if mask is None or mask.full_from <= size:
                kernel(*count, *arrays) if count else kernel(*arrays)
            else:
                kernel(*count, *inputs, result)
                arrays[-1].view(bits)[...] = np.where(active, result.view(bits), kept)
            if tidy:
                tidy()

        return compute

    def _scalars(self) -> tuple[Hashable, ...]:
        """A number that is found at run time may have come from a scalar load."""
        assert isinstance(self.site, Issue)
        parts = [part for argument in self.site.arguments for part in argument.parts]
        return () if all(isinstance(part, Const) for part in parts) else (_SCALAR_UNIT,)

    def _mask_tidier(self, plan: Compute | Load) -> Callable[[], None] | None:
        masks = [
            (contents, contents.bytes.reshape(-1, lanes.dtype.size)[:, 1:])
            for lanes in plan.outputs
            if (contents := contents_of(self.core, lanes.register)).is_mask
        ]

        def tidy() -> None:
            for contents, between in masks:
                between.fill(0)
                contents.note_mask()

        return tidy if masks else None

    def _addressed(self, plan: Load | Store, move: Move) -> Action:
        assert isinstance(self.site, Issue)
        (argument,) = (each for each in self.site.arguments if isinstance(each, AddressArgument))
        base_of, offset_of = argument.base.compile(), argument.offset.compile()
        fixed_base = int(argument.base.value) if isinstance(argument.base, Const) else 0
        slots, pipe, trips_of = self.core.slots, self.pipe, trips_reader(self.site)
        tile, alignment, advance = plan.at.tile, plan.alignment, plan.advance

        def issue() -> None:
            base, offset = fixed_base or base_of(slots), offset_of(slots)
            start = base + offset
            if start % alignment or base < 0 or offset < 0:
                argument.check(slots)
                raise misalignment(tile, start, f"this part of `{tile.name}`", alignment) or _outside(
                    tile, offset, plan.size
                )
            if advance:
                register = advance.register
                slots[register.slot.index] = register.dtype.narrow(slots[register.slot.index] + advance.step)
            if pipe.busy:
                self.submit(move, base, start, trips_of(slots))
            else:
                move(base, start, trips_of(slots))

        return issue

    def _accessor(
        self, tile: DeclaredTile, kind: AccessKind, registers: tuple[Hashable, ...], mask: Lanes | None = None
    ) -> Accessor | None:
        assert isinstance(self.site, Issue)
        return self.function and self.function.accessor(self.site, tile, kind, registers, _registers([mask]))

    def _log(self, accessor: Accessor | None, start: int, size: int, trips: Trips) -> None:
        if self.function and accessor:
            self.function.trace.append(accessor)
            accessor.records.append((start, (1 << size) - 1, trips))

    def _loader(self, plan: Load) -> Move:
        tile, size, kernel = plan.at.tile, plan.size, plan.kernel
        memory, tile_bytes, whole = self.core.memory(tile.space), tile.layout.size, (1 << plan.size) - 1
        outputs, tidy = [self.view(lanes) for lanes in plan.outputs], self._mask_tidier(plan)
        source, into = memory.data, contents_of(self.core, plan.outputs[0].register).bytes.data
        accessor, last = self._accessor(tile, "vector load", _registers(plan.outputs)), memory.size - size
        trace = self.function.trace if self.function else []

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
        accessor = self._accessor(tile, "vector store", _registers(plan.inputs), plan.mask)
        trace = self.function.trace if self.function else []

        def store(base: int, start: int, trips: Trips) -> None:
            if kernel:
                kernel(*inputs, data)
            if plan.stream is not None:
                return self._stream(plan, base, start, data, trips)
            chosen, covered = None, whole
            if mask and mask.full_from > lane_size:
                chosen = active.repeat(size // active.size)
                covered = int.from_bytes(np.packbits(chosen, bitorder="little").data, "little")
            reach = covered.bit_length()
            if reach and start + reach > base + tile_bytes:
                raise _outside(tile, start - base, reach)
            if accessor:
                trace.append(accessor)
                accessor.records.append((start, covered, trips))
            if chosen is None:
                into[start : start + size] = source
            else:
                np.copyto(memory[start : start + reach], data[:reach], where=chosen[:reach])
            return None

        return store

    def _stream(self, plan: Store, base: int, start: int, data: Array, trips: Trips) -> None:
        assert plan.stream is not None
        tile, streams = plan.at.tile, self.core.part(Streams, Streams).held
        if start + data.size > base + tile.layout.size:
            raise _outside(tile, start - base, data.size)
        held = streams.pop(plan.stream, None)
        if held and held.start + held.data.size == start:
            start, data = held.start, np.concatenate([held.data, data])
        elif held:
            self._report_lost(held)
        ready = max(0, (start + data.size) // BLOCK_BYTES * BLOCK_BYTES - start)
        moment = Moment(self.site, trips, self.pipe.agent)
        self._write(
            Held(moment, tile, base, start, data[:ready]), (plan.stream, *_registers(plan.inputs)), trips
        )
        if ready < data.size:
            streams[plan.stream] = Held(moment, tile, base, start + ready, data[ready:].copy())

    def _flush(self, stream: int, trips: Trips) -> None:
        if held := self.core.part(Streams, Streams).held.pop(stream, None):
            self._write(held, (stream,), trips)

    def _write(self, held: Held, registers: tuple[Hashable, ...], trips: Trips) -> None:
        """A stream counts among the registers, since the bytes pass through it."""
        self._log(self._accessor(held.tile, "vector store", registers), held.start, held.data.size, trips)
        self.core.memory(held.tile.space)[held.start : held.start + held.data.size] = held.data

    def scalar_access(
        self, tile: DeclaredTile, start: int, size: int, writes: bool, effect: Callable[[], None]
    ) -> None:
        """LD or ST inside a function. It belongs to the function, so issue waits for the pipe."""

        def attempt() -> bool:
            if self.pipe.queue and self.pipe is not self.core.scalar:
                return False
            accessor = self._accessor(tile, "scalar store" if writes else "scalar load", (_SCALAR_UNIT,))
            self._log(accessor, start, size, moment.trips)
            effect()
            return True

        moment = self.core.moment(self.site)
        self.run.agenda.submit(self.core, self.core.scalar, Task(moment, attempt))


def _registers(operands: Iterable[Lanes | None]) -> tuple[Hashable, ...]:
    return tuple(lanes.register for lanes in operands if lanes)


def _outside(tile: DeclaredTile, offset: int, size: int) -> Fault:
    return Fault(
        "out-of-bounds",
        f"this covers bytes {offset} to {offset + size} of `{tile.name}`, "
        f"which has {wording.count(tile.layout.size, 'byte')}",
        help=f"mask off the lanes past the end, or declare `{tile.name}` larger",
        at=tile.name,
    )
