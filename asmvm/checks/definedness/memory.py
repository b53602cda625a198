"""What on-chip bytes hold: whether it is defined, and whose it is.

A shadow bit for each bit goes through each work's flow, and is reported only where it reaches global memory
or decides something. Each cell sums up its bytes, so an instruction that finds all as it would leave it is
passed over until some cell changes. A defined but wrong value is not seen, nor is a path that did not run.
"""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from asmvm.checks.definedness import causes, windows
from asmvm.checks.definedness.provenance import Trail
from asmvm.checks.definedness.reserved import Borrowed, overwritten, reserve_of
from asmvm.checks.findings import Findings
from asmvm.checks.races.accesses import moment_of
from asmvm.checks.races.cells import Cell, Holding, Shadow, is_on_chip, space_of
from asmvm.checks.races.global_memory import BufferHistory
from asmvm.checks.races.on_chip import shadow_of
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Moment
from asmvm.model.architecture import Space
from asmvm.model.dtypes import Array
from asmvm.model.references import Tile
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer, DeclaredTile, Queue
from asmvm.model.work import Work
from asmvm.program.sites import Site
from asmvm.support.state import State

ALL_BITS = 0xFF


class FreedSlot(Trail):
    """Marks the bytes of a popped tile whose slot has gone back to the producer."""


class DefinedBits(State):
    """For each byte of one memory, which of its bits are defined."""

    def __init__(self, core: Core, space: Space) -> None:
        self.bits = np.frombuffer(bytearray(space.size), np.uint8)
        self._filled = [part for part, _ in core.block.program.fills(space)]
        self._fill()

    def restart(self) -> None:
        self.bits.fill(0)
        self._fill()

    def _fill(self) -> None:
        for part in self._filled:
            self.bits[part] = ALL_BITS


def defined_bits(core: Core, space: Space) -> Array:
    return core.part((DefinedBits, space.name), lambda: DefinedBits(core, space)).bits


def defined_bytes(core: Core, space: Space) -> bytearray:
    """The same memory as `defined_bits`, for accesses too small to be worth a numpy call."""
    behind = defined_bits(core, space).base
    assert isinstance(behind, memoryview) and isinstance(behind.obj, bytearray)
    return behind.obj


class Contents(State):
    """The contents of one core's memories."""

    def __init__(
        self, core: Core, findings: Findings, memory: GlobalMemory, histories: dict[Buffer, BufferHistory]
    ) -> None:
        self.core, self.findings, self.memory, self.histories = core, findings, memory, histories
        self.shadow: Shadow = shadow_of(core)
        self.scalars: dict[Hashable, Trail] = {}
        """Issued instructions whose scalar operand is undefined, by site and trips."""
        self.has_freed = False

    def restart(self) -> None:
        self.scalars.clear()
        self.has_freed = False

    def cells(self, region: Region) -> list[Cell]:
        footprint = self.shadow.footprint(region)
        footprint.refresh(self.shadow)
        return footprint.cells

    def undefined(self, region: Region, shift: int = 0) -> Array:
        """An unsigned array in the region's shape, with a bit set for each that is undefined."""
        owner, bits = region.owner, region.dtype.bits
        if isinstance(owner, DeclaredTile):
            return ~region.read(defined_bits(self.core, owner.space), bits)
        if self.memory.starts_defined(owner):
            return np.zeros(region.shape, bits)
        return ~region.read(self.histories[owner].defined_bits(), bits, shift)

    def read(self, region: Region, moment: Moment, shift: int = 0) -> Trail | None:
        """Check a read. If it meets undefined data, say where that came from."""
        owner = region.owner
        if not region.size or (isinstance(owner, Buffer) and self.memory.starts_defined(owner)):
            return None
        if isinstance(owner, Buffer):
            if not self.undefined(region, shift).any():
                return None
            hint = f"write that part of `{owner.name}` first, or declare it `.inout {owner.name} ... = 0`"
            if owner in self.memory.written:
                hint = "device memory starts undefined; copy data there or clear it before the launch"
            return Trail.never_written(owner, f"this part of `{owner.name}`", hint)
        doubtful = [cell for cell in self.check_owner(region, moment) if cell.holding is not Holding.DEFINED]
        if not doubtful:
            return None
        undefined = self.undefined(region)
        if undefined.any():
            return self._trail(region, undefined)
        for cell in doubtful:
            self.shadow.mark(cell, Holding.DEFINED)
        return None

    def check_owner(self, region: Region, moment: Moment) -> list[Cell]:
        """The cells that a read meets, after reporting those that another tile has taken over."""
        tile, cells = region.owner, self.cells(region)
        assert isinstance(tile, DeclaredTile)
        for cell in cells:
            if cell.displaced and tile.family in cell.displaced and cell.write:
                self._report_clobbered(tile, moment, cell)
            if isinstance(cell.trail, FreedSlot):
                self._report_freed(tile, moment, cell.trail)
            elif isinstance(cell.trail, Borrowed):
                self._report_borrowed(tile, cell.trail.steps[0], moment)
        return cells

    def _borrow(self, work: Work, space: str, moment: Moment) -> bool:
        """Mark what tiles hold in the reserved top, and say whether any tile lies there."""
        parts = reserve_of(self.core, space).parts()
        for part in parts:
            assert isinstance(part.owner, DeclaredTile)
            if any(each.owner is part.owner and each.may_meet(part) for each in work.outputs):
                self._report_borrowed(part.owner, moment, moment)
            for cell in self.cells(part):
                if cell.holding is not Holding.UNDEFINED:
                    self.shadow.mark(cell, Holding.MIXED, Borrowed.by(moment))
        return bool(parts)

    def _report_borrowed(self, tile: DeclaredTile, routine: Moment, use: Moment) -> None:
        # An alias is mended with the tile that it follows, so a family is reported once.
        self.findings.at(routine, "clobbered", lambda: overwritten(tile, routine, use), key=tile.family)

    def _report_freed(self, tile: DeclaredTile, moment: Moment, slot: FreedSlot) -> None:
        message = f"`{tile.name}` is used after its slot has been freed"
        fault = Fault("race", message, help=slot.hint, at=tile.name, notes=[slot.origin])
        self.findings.between(moment, slot.steps[0], fault.code, lambda: fault)

    def freed_cells(self, region: Region) -> list[Cell]:
        """A popped tile goes on naming its slot. Another tile may take its bytes, which slots do not need."""
        cells = self.cells(region) if is_on_chip(region) else []
        return [cell for cell in cells if isinstance(cell.trail, FreedSlot) and cell.owner is region.owner]

    def _check_written(self, region: Region, moment: Moment) -> None:
        for cell in self.freed_cells(region):
            assert cell.owner and isinstance(cell.trail, FreedSlot)
            self._report_freed(cell.owner, moment, cell.trail)

    def free_slot(self, region: Region, free: Moment, queue: Queue) -> None:
        origin = Note.at(free.site.location, f"from here on, a push to `{queue.name}` may overwrite it")
        late = self.core.block.program.spelling.role("free", queue.name)
        hint = f"on this chip a popped tile is the slot itself; move `{late}` after its last use"
        self.has_freed = True
        self.written_in_place(region, FreedSlot(origin, hint, (free,)))

    def written_in_place(self, region: Region, trail: Trail | None) -> None:
        """Record a write whose defined bits the caller has set."""
        for cell in self.claim(region):
            self.shadow.mark(cell, Holding.MIXED, trail)

    def _trail(self, region: Region, undefined: Array) -> Trail:
        owner, space = region.owner, space_of(region)
        offsets = region.element_offsets()[np.flatnonzero(undefined)]
        address = int(offsets[0])
        bits = defined_bits(self.core, space)[address : address + region.dtype.size]
        address += int(np.argmax(bits != ALL_BITS))
        if trail := self.shadow.cell_at(space, address).trail:
            return Trail(*trail)  # Only the slot's own bytes are a `FreedSlot`.
        what = f"this part of `{owner.name}`"
        if isinstance(region, Tile) and region.shape == (region.rows, region.columns):
            places = [axis + start for axis, start in zip(np.nonzero(undefined), region.origin, strict=True)]
            what = windows.Window.around(owner.name, places[-region.owner.rank :]).text
        if cause := causes.of_gap(self.shadow, self.core.block.program, region, offsets):
            return Trail.never_written(owner, what, cause.hint)._replace(cause=cause.note)
        clear = self.core.block.program.spelling.role("clear tile")
        hint = f"load or compute that part first, clear the tile with `{clear}`, or shrink the valid region"
        return Trail.never_written(owner, what, hint)

    def _report_clobbered(self, tile: DeclaredTile, moment: Moment, cell: Cell) -> None:
        write, owner = cell.write, cell.owner
        assert write and owner
        writer, other = moment_of(write), owner.name

        def fault() -> Fault:
            deed = f"writes `{other}`"
            hint = (
                "give the two addresses that do not overlap; if the sharing is meant, "
                f"declare `{other}` with `@ {tile.name}`"
            )
            if overrun := causes.overrun(write, owner, self.shadow.addresses(cell)):
                deed += overrun
                hint = (
                    f"that instruction writes more than the valid region; move `{tile.name}` out of `{other}`"
                )
            return Fault(
                "clobbered",
                f"`{tile.name}` is read after `{other}` has overwritten it",
                help=hint,
                at=tile.name,
                label=moment.label(f"reads `{tile.name}`"),
                notes=writer.notes(f"{deed}, in the same bytes"),
            )

        self.findings.between(moment, writer, "clobbered", fault)

    def claim(self, region: Region) -> list[Cell]:
        """The region's cells, which now belong to its tile."""
        tile, cells = region.owner, self.cells(region)
        assert isinstance(tile, DeclaredTile)
        for cell in cells:
            if cell.owner is not tile or cell.sharers:
                self.shadow.hand_over(cell, tile)
        return cells

    def _share(self, region: Region) -> None:
        """Record a write that changes no bit."""
        tile = region.owner
        assert isinstance(tile, DeclaredTile)
        for cell in self.cells(region):
            if cell.owner is not tile:
                self.shadow.share(cell, tile)

    def disown(self, region: Region) -> None:
        """Let any tile read these bytes, whichever held them before."""
        for cell in self.cells(region):
            cell.displaced = frozenset()
        self.shadow.contents_version = object()

    def fill(self, region: Region, trail: Trail | None = None) -> None:
        """Record a write that is wholly defined, or with a `trail` wholly undefined."""
        holding = Holding.UNDEFINED if trail else Holding.DEFINED
        changed = [
            cell for cell in self.claim(region) if cell.holding is not holding or (trail and not cell.trail)
        ]
        if changed:
            table, index = region.each_byte(defined_bits(self.core, space_of(region)))
            table[index] = 0 if trail else ALL_BITS
        for cell in changed:
            self.shadow.mark(cell, holding, trail)

    def write(
        self,
        region: Region,
        undefined: Array,
        trail: Trail,
        moment: Moment,
        shift: int,
        sources: Sequence[Region] = (),
    ) -> None:
        """Record a write that may be undefined in part. `undefined` is what a flow returned."""
        bits = region.dtype.bits
        if undefined.dtype != bits:
            undefined = np.where(undefined != 0, ~np.zeros((), bits), np.zeros((), bits))
        undefined = np.broadcast_to(undefined, region.shape)
        if isinstance(region.owner, Buffer):
            if undefined.any():
                self._note_undefined_store(region, undefined, moment, shift)
                self.findings.at(
                    moment, "uninit", lambda: self._reaches_memory(region, undefined, trail, shift, sources)
                )
        elif undefined.any():
            region.write(defined_bits(self.core, space_of(region)), ~undefined)
            self.written_in_place(region, trail.through(moment))
        else:
            self.fill(region)

    def _note_undefined_store(self, region: Region, undefined: Array, moment: Moment, shift: int) -> None:
        stores, buffer, place = self.memory.undefined_stores, region.owner, moment.site.location
        if stores is not None:
            assert isinstance(buffer, Buffer)
            if (key := (buffer, place.source.name, place.line)) not in stores:
                stores[key] = np.zeros(self.memory.arrays[buffer].nbytes, bool)
            offsets = region.element_offsets()[np.flatnonzero(undefined)] + shift
            stores[key][offsets[:, None] + np.arange(region.dtype.size)] = True

    def _reaches_memory(
        self, region: Region, undefined: Array, trail: Trail, shift: int, sources: Sequence[Region]
    ) -> Fault:
        buffer = region.owner
        assert isinstance(buffer, Buffer)
        offsets = region.element_offsets()[np.flatnonzero(undefined)] + shift
        history = self.histories[buffer]
        target = windows.in_buffer(buffer, history.shape, offsets)
        if not target.is_full and len(history.shape) < undefined.ndim:
            # A flat buffer has rows and columns only as the store's view sees it.
            part = windows.Window.around("", np.nonzero(undefined))
            start = history.element_at(region.offset + shift)
            target = part._replace(text=f"{part.text} of the window at {start}")
        source = next(filter(None, map(self._undefined_window, sources)), None)
        count = wording.count(len(offsets), "undefined element")
        origin = f" from {source}" if source else ""
        return trail.fault(f"this stores {count}{origin} to {target}", may_be_padding=True)

    def _undefined_window(self, region: Region) -> windows.Window | None:
        """Where in its tile a region is undefined."""
        tile = region.owner
        if not isinstance(tile, DeclaredTile) or not region.size:
            return None
        offsets = region.element_offsets()[np.flatnonzero(self.undefined(region))]
        if not offsets.size:
            return None
        if isinstance(region, Tile):
            return windows.in_tile(tile, offsets - region.address)
        first_slot = int(tile.address.compile()(self.core.variables))
        slot, _ = divmod(region.offset - first_slot, tile.layout.size)
        is_inside = 0 <= region.offset - first_slot < tile.size
        return windows.in_tile(tile, offsets - first_slot - slot * tile.layout.size) if is_inside else None

    def follow(self, work: Work, moment: Moment, shift: int) -> bool:
        """Carry a work's inputs to its outputs. True if running it again would find and change nothing."""
        before, findings_before = self.shadow.contents_version, self.findings.total
        at_risk = self._borrow(work, work.borrows, moment) if work.borrows else False
        trails = [self.read(region, moment, shift) for region in work.inputs]
        for region in work.outputs if self.has_freed else ():
            self._check_written(region, moment)
        scalar = self.scalars.pop((moment.site, moment.trips), None)
        trail = scalar or next(filter(None, trails), None)
        if not scalar and copies_onto_itself(work):
            self._share(work.outputs[0])
        elif trail:
            flowed = [np.array(True)] * len(work.outputs) if scalar else self.flow(work, shift)
            for region, undefined in zip(work.outputs, flowed, strict=True):
                self.write(region, undefined, trail, moment, shift, work.inputs)
        else:
            for region in filter(is_on_chip, work.outputs):
                self.fill(region)
        for region in filter(is_on_chip, work.scratch):
            self.fill(region, scratch_trail(region, work, moment.site))
        may_vary = any(
            isinstance(r.owner, Buffer) and not self.memory.starts_defined(r.owner) for r in work.inputs
        )
        is_unchanged = before is self.shadow.contents_version and findings_before == self.findings.total
        return is_unchanged and not (trail or at_risk or may_vary or self.scalars)

    def flow(self, work: Work, shift: int) -> Sequence[Array]:
        """What is undefined in each of a work's outputs."""
        inputs = [(region, shift * isinstance(region.owner, Buffer)) for region in work.inputs]
        undefined = [self.undefined(region, by) for region, by in inputs]
        values = [region.read(self._memory_of(region), shift=by) for region, by in inputs]
        return outputs_of(work.flow, undefined, values, len(work.outputs))

    def _memory_of(self, region: Region) -> Array:
        owner = region.owner
        return self.memory.bytes_of(owner) if isinstance(owner, Buffer) else self.core.memory(owner.space)


def outputs_of(
    flow: Callable[..., object], undefined: Sequence[Array], values: Sequence[Array], count: int
) -> list[Array]:
    """What a flow says of each of `count` outputs. One answer serves them all."""
    flowed = flow(undefined, values)
    return [np.asarray(each) for each in (flowed if isinstance(flowed, tuple) else (flowed,) * count)]


def copies_onto_itself(work: Work) -> bool:
    if work.kernel is not None or len(work.inputs) != 1 or len(work.outputs) != 1:
        return False
    (source,), (result,) = work.inputs, work.outputs
    is_in_one_memory = is_on_chip(source) and is_on_chip(result) and space_of(source) is space_of(result)
    return is_in_one_memory and source.geometry() == result.geometry()


def scratch_trail(region: Region, work: Work, site: Site) -> Trail:
    origin = Note.at(site.location, f"this leaves part of `{region.name}` undefined")
    if result := next((output for output in work.outputs if output.owner is region.owner), None):
        if isinstance(result, Tile):
            edge = "its result in" if result.is_window else "the valid region of"
            text = f"this writes past {edge} `{region.name}`, and leaves undefined data there"
            origin = Note.at(site.location, text)
        return Trail(origin, "give that instruction a value to pad with, or leave that part out from then on")
    return Trail(origin, f"keep nothing in `{region.name}` across that instruction, or write it again first")
