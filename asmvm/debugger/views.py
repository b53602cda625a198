"""What a core sees, as lines of spans that can be read without colour."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from asmvm import compare, registry
from asmvm.checks.authors import Author
from asmvm.debugger import heatmap, looking
from asmvm.debugger.heatmap import Line
from asmvm.debugger.looking import Sight
from asmvm.debugger.places import Focus
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.render import printable
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Counter, Meeting
from asmvm.hardware.data_cache import DataCache
from asmvm.hardware.flags import Flag
from asmvm.hardware.locks import Mutex
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Awaitable, Pipe
from asmvm.hardware.queues import Lane
from asmvm.model.architecture import GM, Space
from asmvm.model.dtypes import Array, DType
from asmvm.model.program import Site
from asmvm.model.symbols import DeclaredTile, MaskRegister, Parameter, Register, VectorRegister

_MOST_LISTED = 8
_LANES_LISTED = 6


def printed(focus: Focus, text: str, form: str | None = None) -> list[Line]:
    """`form` is `d` for decimal, `x` for the bits in hex, or a type to read the bytes as."""
    seen = looking.sight(focus, text)
    if seen.values.dtype.kind == "U":
        return [_line(str(seen.values))]
    spell = _hex if form == "x" else _decimal
    if form and form not in ("x", "d"):
        seen = _reinterpreted(seen, _dtype(form))
    if seen.values.ndim == 0:
        marks = [" (undefined)"] * bool(seen.undefined) + [" (outside the valid region)"] * bool(seen.outside)
        return [[*_line(f"{text.strip()} = {spell(seen.values[()])}"), *[(m, "warning") for m in marks]]]
    if not seen.values.size:
        return [_title(seen), _line("no elements")]
    marked = (("? is undefined", seen.undefined), ("( ) is outside the valid region", seen.outside))
    legend = [
        _line(f"{mark} ({np.count_nonzero(where):,})", "warning") for mark, where in marked if where.any()
    ]
    return [_title(seen), *heatmap.table(seen, spell, shutil.get_terminal_size().columns), *legend]


def shown(focus: Focus, text: str) -> list[Line]:
    seen = looking.sight(focus, text, to_capacity=True)
    if not seen.title:
        raise Fault("operand", f"`{text}` is not an array", help=f"use `print {text}`")
    if not seen.values.size:
        return [_title(seen), _line("no elements")]
    width, height = shutil.get_terminal_size()
    return [_title(seen), *heatmap.heat_map(seen, width, max(height - _MOST_LISTED, _MOST_LISTED))]


def authors(focus: Focus, text: str) -> list[Line]:
    found = looking.who(focus, text)
    seen = looking.sight(focus, text)
    lines = [line for author in found[: 2 * _MOST_LISTED] for line in _author(focus, seen, author)]
    if (more := len(found) - 2 * _MOST_LISTED) > 0:
        lines.append(_line(f"and {more:,} more; ask about a smaller window"))
    return lines or [_line(f"`{text}` has no elements")]


def difference(focus: Focus, text: str, path: str) -> list[Line]:
    found = looking.diff(focus, text, path)
    if not found:
        return [_line(f"{text} matches {path} ({found.tolerance})", "success")]
    seen, wrong = looking.sight(focus, text), np.flatnonzero(found.wrong)
    rows = [
        (
            f"  {seen.element(position)}",
            f"is {'undefined' if seen.undefined.flat[position] else _decimal(found.got.flat[position])}",
            f"instead of {_decimal(found.expected.flat[position])}",
        )
        for position in wrong[:_MOST_LISTED].tolist()
    ]
    lines = [_line(f"{text} does not match {path}: {found.summary}", "error"), *_table(rows)]
    return [*lines, _line(f"  in all, {_part(seen, wrong)}")] if wrong.size > _MOST_LISTED else lines


def registers(focus: Focus) -> list[Line]:
    rows = []
    for name, symbol in focus.machine.program.names.items():
        if isinstance(symbol, Register | Parameter):
            number = symbol.dtype.scalar(focus.core.slots[symbol.slot.index])[()]
            rows.append((name, symbol.dtype.name, _decimal(number), _hex(number)))
        elif isinstance(symbol, VectorRegister | MaskRegister):
            lanes = looking.value(focus, name)
            first = " ".join(map(_decimal, lanes[:_LANES_LISTED]))
            on = f"{np.count_nonzero(lanes)} on" if isinstance(symbol, MaskRegister) else ""
            rows.append((name, f"{symbol.dtype} x {lanes.size}", f"{first} ...", on))
    return _table(rows) or [_line("the program declares no registers")]


def pipes(focus: Focus) -> list[Line]:
    core, lines = focus.core, []
    for pipe in core.pipes.values():
        if pipe.name not in core.own_pipes and not pipe.queue:
            continue
        queued = [task.moment for task in pipe.queue if task.moment]
        lines.append([*_line(f"{pipe.name:<5}", "message"), *_line(_pipe_state(focus, pipe))])
        lines += [_line(f"       {_moment(focus, moment)}") for moment in queued[:_MOST_LISTED]]
        if len(queued) > _MOST_LISTED:
            lines.append(_line(f"       and {len(queued) - _MOST_LISTED:,} more"))
    return lines


def flags(focus: Focus) -> list[Line]:
    """Of those that the core has used so far."""
    core, rows = focus.core, []
    for flag in sorted(core.parts_of(Flag), key=str):
        state = {0: "clear", 1: "set"}.get(len(flag.tokens), f"set {len(flag.tokens)} times")
        rows.append((f"flag {flag}", state + _waiters(flag), _at(focus, "last set", flag.latest_set)))
    for counter in core.parts_of(Counter):
        state = wording.count(len(counter.tokens), "credit") + _waiters(counter)
        rows.append((counter.channel.name, state, _at(focus, "last set", counter.latest_set)))
    for mutex in sorted(core.parts_of(Mutex), key=lambda mutex: mutex.number):
        state = f"held by {mutex.holder.agent.pipe}" if mutex.holder else "free"
        state += _waiters(mutex.release) if mutex.release else ""
        rows.append((f"buffer id {mutex.number}", state, _at(focus, "taken", mutex.holder)))
    for lane in core.block.parts_of(Lane):
        if core in (lane.producer, lane.consumer):
            state = (
                f"{len(lane.ready.tokens)} ready, {len(lane.room.tokens)} of {lane.queue.slots} slots free"
            )
            state += _waiters(lane.room if core is lane.producer else lane.ready)
            rows.append(
                (f"queue {lane.queue.name}", state, f"{lane.producer.title} to {lane.consumer.title}")
            )
    for meeting in (*core.block.parts_of(Meeting), *focus.machine.parts_of(Meeting)):
        if meeting.arrivals:
            first = next(iter(meeting.arrivals.values()))[0].moment
            state = f"{len(meeting.arrivals):,} of {meeting.size:,} cores have arrived"
            rows.append((first.site.mnemonic, state, _at(focus, "the first", first)))
    return _table(rows) or [_line("this core has used no flag yet")]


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
            f"{wording.shape(np.unravel_index(first + n, array.shape))} is {_decimal(held[n])} here, "
            f"{_decimal(home[n])} in GM"
            for n in changed[:1]
        ]
        detail += [f"{len(changed):,} differ"] * (len(changed) > 1)
        rows.append((f"{buffer.name}{start} to {end}", state, "; ".join(detail)))
    return _table(rows) or [_line("the data cache is empty")]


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
        ]
        lines += [_line("GM", "message"), *_table(rows)]
    return lines or [_line("the program declares no tile and no buffer")]


def cores(focus: Focus) -> list[Line]:
    """Numbered by block, and then by their position in it. A star marks the one in focus."""
    machine, rows = focus.machine, []
    sites, per_block = machine.program.sites, len(machine.program.kinds)
    for core in machine.cores():
        number = f"{'*' if core is focus.core else ' '} {core.block.index * per_block + core.position}"
        place = _moment(focus, core.moment(sites[core.pc]), own=core) if core.pc < len(sites) else ""
        rows.append((number, core.name or "the core", _core_state(focus, core), place))
    absent = machine.block_count * per_block - len(rows)
    return _table(rows) + [_line(f"{absent:,} more are yet to start, or have ended and given way")] * (
        absent > 0
    )


def _line(text: str, role: str = "") -> Line:
    return [(printable(text), role)]


def _table(rows: Sequence[Sequence[str]]) -> list[Line]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [_line("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows]


def _title(seen: Sight) -> Line:
    return [*_line(seen.name, "message"), *_line(f": {seen.title}" if seen.title else "")]


def _decimal(element: Any) -> str:
    return str(int(element)) if isinstance(element, np.bool_) else compare.format_element(element)


def _hex(element: Any) -> str:
    data = np.array(element).tobytes()
    return f"{int.from_bytes(data, 'little'):#0{2 if len(data) == 8 else 2 + 2 * len(data)}x}"


def _dtype(name: str) -> DType:
    dtypes = registry.installed().types
    if name.lower() not in dtypes:
        hint = wording.suggestion(name, dtypes) or "write `x`, `d`, or a type such as `u16`"
        raise Fault("name", f"there is no format `{name}`", help=hint)
    return dtypes[name.lower()]


def _reinterpreted(seen: Sight, dtype: DType) -> Sight:
    """Each row's bytes as another type. Of a number that is not in memory, the lowest bytes."""
    size, values = seen.values.itemsize, np.ascontiguousarray(seen.values)
    if not seen.title and dtype.size <= size:
        return Sight.of(values.view(dtype.numpy)[0, ...])
    if dtype.size == size:
        title = f"{seen.title}; read as {dtype}"
        return seen._replace(values=values.view(dtype.numpy).reshape(seen.values.shape), title=title)
    if values.shape[-1] * size % dtype.size:
        message = f"{wording.size(values.shape[-1] * size)} in a row are no whole number of {dtype}"
        raise Fault("operand", message, help=f"name a window whose rows are a multiple of {dtype.size} bytes")
    values = values.view(dtype.numpy)

    def spread(marks: Array) -> Array:
        return np.asarray(np.atleast_1d(marks).repeat(size, -1).reshape(*values.shape, dtype.size).any(-1))

    title = f"{seen.title}; read as {dtype}, and counted from the first element named"
    return Sight(values, spread(seen.undefined), spread(seen.outside), (0,) * values.ndim, seen.name, title)


def _part(seen: Sight, positions: Array) -> str:
    """Some elements, by the smallest window that holds them."""
    if positions.size == 1:
        return seen.element(int(positions[0]))
    ranges = [range(axis.min(), axis.max() + 1) for axis in seen.indices(positions)]
    window = seen.name + wording.shape([f"{each.start}:{each.stop}" for each in ranges])
    is_whole = positions.size == np.prod([len(each) for each in ranges])
    return window if is_whole else f"{positions.size:,} elements of {window}"


def _author(focus: Focus, seen: Sight, author: Author) -> Iterator[Line]:
    yield _line(author.sentence(_part(seen, author.elements)))
    if author.moment:
        site = author.moment.site
        yield _line(f"  {_site(focus, site)}", "note")
        for name, call in reversed(site.surroundings.calls):
            yield _line(f"  in the call of `{name}` at {call.seen_from(site.location)}")


def _where(focus: Focus, site: Site) -> str:
    source, line = site.location[:2]
    return f"line {line}" if source is focus.machine.program.source else f"{source.name}:{line}"


def _site(focus: Focus, site: Site) -> str:
    return f"{_where(focus, site)}: {' '.join(site.location.text.split())}"


def _moment(
    focus: Focus, moment: Moment, own: Core | None = None, spell: Callable[[Focus, Site], str] = _site
) -> str:
    """The name of the core is left out where it goes without saying."""
    if moment.agent.core_name == (own or focus.core).name:
        moment = moment._replace(agent=moment.agent._replace(core_name=""))
    return moment.label(spell(focus, moment.site))


def _at(focus: Focus, what: str, moment: Moment | None) -> str:
    return f"{what} at {_moment(focus, moment, spell=_where)}" if moment else ""


def _waiters(awaited: Awaitable) -> str:
    return f", awaited by {wording.listing(pipe.name for pipe in awaited.waiting)}" if awaited.waiting else ""


def _awaited(pipe: Pipe) -> str:
    task = pipe.queue[0] if pipe.queue else None
    if task and task.awaits and task.moment and pipe in task.awaits.waiting:
        return f"waits for {task.awaits.explain(task.moment)[0]}"
    return ""


def _core_state(focus: Focus, core: Core) -> str:
    if core.has_ended:
        return "ended"
    if core in focus.machine.agenda.sleeping:
        return "polls until memory changes"
    if core.is_stalled:
        return _awaited(core.scalar) or "waits for its pipes"
    return "stopped" if focus.machine.finished else "ready"


def _pipe_state(focus: Focus, pipe: Pipe) -> str:
    if pipe is focus.core.scalar:
        return _core_state(focus, focus.core)
    count = sum(task.moment is not None for task in pipe.queue)
    return "; ".join(filter(None, [_awaited(pipe), f"{count:,} queued"])) if count else "idle"


def _space_map(core: Core, space: Space, tiles: list[DeclaredTile]) -> list[Line]:
    starts = {tile: int(tile.address.compile()(core.slots)) for tile in tiles}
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
    return [_line(title, "message"), *_table(rows)]


def _declaration(tile: DeclaredTile) -> str:
    slots = f", {tile.copies} slots" * (tile.copies > 1)
    return f"{tile.dtype}{wording.shape(tile.capacity[-tile.rank :])}{slots}"
