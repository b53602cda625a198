"""Views of where data lies: the memories and the data cache."""

import numpy as np

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.data_cache import DataCache
from asmvm.model.architecture import GM, Space
from asmvm.model.symbols import DeclaredTile
from asmvm.tools.debugger.heatmap import Line
from asmvm.tools.debugger.places import Focus
from asmvm.tools.debugger.views import phrases


def cache(focus: Focus) -> list[Line]:
    memory, rows = focus.machine.memory, []
    for line in [line for each in focus.core.parts_of(DataCache) for line in each.lines.values()]:
        buffer, held = line.buffer, line.data.view(line.buffer.dtype.numpy)
        first, array = line.start // buffer.dtype.size, memory.arrays[buffer]
        start, end = (wording.shape(np.unravel_index(n, array.shape)) for n in (first, first + held.size - 1))
        home = array.reshape(-1)[first : first + held.size]
        changed = np.flatnonzero(held.view(buffer.dtype.bits) != home.view(buffer.dtype.bits)).tolist()
        state = "dirty" if line.is_dirty else "stale" if changed else "clean"
        detail = [
            f"{wording.shape(np.unravel_index(first + n, array.shape))} is {phrases.decimal(held[n])} here, "
            f"{phrases.decimal(home[n])} in GM"
            for n in changed[:1]
        ]
        detail += [f"{len(changed):,} differ"] * (len(changed) > 1)
        rows.append((f"{buffer.name}{start} to {end}{buffer.whereabouts}", state, "; ".join(detail)))
    return phrases.table(rows) or [phrases.line("the data cache is empty")]


def memory_map(focus: Focus, space: str | None = None) -> list[Line]:
    program, wanted = focus.machine.program, space and space.lower()
    names = [*[each.name for each in program.arch.spaces], GM]
    if wanted and wanted not in names:
        message = f"{program.arch.name} has no memory `{space}`"
        raise Fault("name", message, help=f"choose from {wording.listing(names, 'or')}")
    lines: list[Line] = []
    for each in program.arch.spaces:
        tiles = [tile for tile in program.tiles if tile.space is each]
        if wanted == each.name or (tiles and not wanted):
            lines += _space_map(focus.core, each, tiles)
    if wanted == GM or (program.buffers and not wanted):
        rows = [
            (
                f"  {buffer.name}",
                f".{buffer.role}",
                f"{buffer.dtype}{wording.shape(array.shape)}",
                wording.size(array.nbytes),
            )
            for buffer, array in focus.machine.memory.arrays.items()
            if buffer.device == focus.core.block.device
        ]
        lines += [phrases.line("GM", "message"), *phrases.table(rows)]
    return lines or [phrases.line("the program declares no tile and no buffer")]


def _space_map(core: Core, space: Space, tiles: list[DeclaredTile]) -> list[Line]:
    starts = {tile: int(tile.address.compile()(core.variables)) for tile in tiles}
    spans = {tile: range(at, at + tile.size) for tile, at in starts.items() if at >= 0}
    rows: list[tuple[str, ...]] = []
    reached = free = 0

    def add(span: range, name: str, kind: str = "", remark: str = "") -> None:
        rows.append((f"  {span.start:#07x} to {span.stop:#07x}", name, wording.size(len(span)), kind, remark))

    def skip_to(address: int) -> None:
        nonlocal free
        if address > reached:
            add(range(reached, address), "(free)")
            free += address - reached

    for tile, span in sorted(spans.items(), key=lambda item: item[1].start):
        skip_to(span.start)
        met = [
            f"{'alias of' if other.family is tile.family else 'overlaps'} {other.name}"
            for other, theirs in spans.items()
            if other is not tile and span.start < theirs.stop and theirs.start < span.stop
        ]
        add(span, tile.name, _declaration(tile), ", ".join(met))
        reached = max(reached, span.stop)
    skip_to(space.size)
    rows += [
        ("  no address yet", t.name, wording.size(t.size), _declaration(t), "")
        for t in tiles
        if t not in spans
    ]
    title = f"{space.name.upper()}: {wording.size(space.size)}, {wording.size(free)} free"
    title += f"; the assembler leaves the top {wording.size(space.reserved)} alone" * (space.reserved > 0)
    return [phrases.line(title, "message"), *phrases.table(rows)]


def _declaration(tile: DeclaredTile) -> str:
    slots = f", {tile.slots} slots" * (tile.slots > 1)
    return f"{tile.dtype}{wording.shape(tile.capacity[-tile.rank :])}{slots}"
