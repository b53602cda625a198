"""Copies and signals between devices."""

from collections.abc import Sequence
from functools import partial

from asmvm_pto.lowering import (
    Lowering,
    Rule,
    exactly,
    group,
    malformed,
    not_modelled,
    only_attributes,
    whole_number,
)
from asmvm_pto.placement import bytes_of
from asmvm_pto.scalars import ONE, Scalar, binary, bounds_of, integer
from asmvm_pto.tiles import declare_tile
from asmvm_pto.tree import Attribute, Operation
from asmvm_pto.values import Format, Pointer, Session, Tile, View, listed
from asmvm_pto.views import declare_view

_LOWEST_SIGNAL, _HIGHEST_SIGNAL = bounds_of("i32")
_PREFETCH_SCRATCH_BYTES = 256
_COMPARISONS = ("eq", "ne", "gt", "ge", "lt", "le")


def choice(op: Operation, attribute: str, words: Sequence[str], default: str | None = None) -> str:
    word = str(op.attributes.get(attribute, default)).removeprefix("atomic_")
    if word not in words:
        raise malformed(f"needs one of {', '.join(words)} for `{attribute}`")
    return word


def staging_tiles(lowering: Lowering, items: Sequence[Attribute]) -> list[Tile]:
    if len(items) not in (1, 2):
        raise malformed("needs one staging tile, or two")
    return [lowering.get(item, Tile) for item in items]


def _note_staging(tile: Tile) -> None:
    """A copy in pieces leaves a dynamic valid shape at that of the last piece."""
    if not tile.storage.format.is_dynamic:
        tile.storage.is_static = True
    elif tile.starts is None:
        if tile.is_tracked:
            raise not_modelled("a copy through a tile whose valid shape is both set and read")
        tile.storage.is_reshaped = True


def _copy(mnemonic: str, lowering: Lowering, op: Operation) -> None:
    only_attributes(op, *["atomicType"] * (mnemonic == "TPUT"))
    destination, source = (lowering.get(each, View) for each in exactly(2, op.operands))
    tiles = staging_tiles(lowering, group(op, "buf"))
    for tile in tiles:
        _note_staging(tile)
    atomic = ["atomic=add"] * (choice(op, "atomicType", ("none", "add"), "none") == "add")
    lowering.emit(f"{mnemonic} {listed([destination, source, *tiles, *atomic])}")


def _signal(lowering: Lowering, op: Operation) -> tuple[View, Scalar]:
    signal, value = exactly(2, op.operands)
    return lowering.get(signal, View), lowering.get(value, Scalar)


def _notify(lowering: Lowering, op: Operation) -> None:
    signal, value = _signal(lowering, op)
    buffer = signal.base.buffer.declared
    buffer.default, buffer.is_notified = 0, True
    lowering.emit(f"TNOTIFY {signal.address}, {value}, {choice(op, 'notifyOp', ('set', 'add'))}")


def _wait(lowering: Lowering, op: Operation) -> None:
    (signal, value), comparison = _signal(lowering, op), choice(op, "cmp", _COMPARISONS)
    if not (buffer := signal.base.buffer.declared).is_notified:
        # Unless this kernel turns out to send them, the signals are those of another.
        below = comparison in ("lt", "le")
        buffer.default = value.sample if comparison == "eq" else _LOWEST_SIGNAL if below else _HIGHEST_SIGNAL
    lowering.emit(f"TWAIT {signal}, {value}, {comparison}")


def _result(lowering: Lowering, op: Operation, dtype: str) -> Scalar:
    return lowering.register(exactly(1, op.results, "result")[0], dtype)


def _test(lowering: Lowering, op: Operation) -> Scalar:
    (signal, value), result = _signal(lowering, op), _result(lowering, op, "i1")
    lowering.emit(f"TTEST {result}, {signal}, {value}, {choice(op, 'cmp', _COMPARISONS)}")
    return result


def _build_session(lowering: Lowering, op: Operation) -> Session:
    only_attributes(op, "sync_id", "block_bytes", "comm_block_offset", "queue_num", "channel_group_idx")
    scratch, workspace = exactly(2, op.operands)
    lowering.get(workspace, Pointer)
    is_automatic = op.attributes.get("channel_group_idx", -1) == -1
    session = Session(
        lowering.get(scratch, Tile),
        "BLOCK_IDX" if is_automatic else str(whole_number(op, "channel_group_idx")),
        whole_number(op, "sync_id", 0),
        whole_number(op, "queue_num", 1),
        whole_number(op, "comm_block_offset", 0),
    )
    lowering.emit(f"ASYNC_SESSION {session.scratch}, id={session.event_id}")
    return session


def _session(lowering: Lowering, item: Attribute) -> Session:
    session = lowering.get(item, Session)
    lowering.keep_alive(session.scratch.storage)
    return session


def _shifted(lowering: Lowering, view: View, distance: int) -> View:
    if not distance:
        return view
    size = bytes_of(view.base.buffer.dtype)
    if distance % size:
        raise not_modelled("a `comm_block_offset` that is no whole number of elements")
    start = view.first._replace(offset=binary("+", view.first.offset, integer(distance // size)))
    return declare_view(lowering, "shifted", start, view.sizes, view.strides)


def _start(mnemonic: str, lowering: Lowering, op: Operation) -> Scalar:
    *windows, handle = exactly(3, op.operands)
    session, event = _session(lowering, handle), _result(lowering, op, "i64")
    views = [_shifted(lowering, lowering.get(each, View), session.offset) for each in windows]
    options = f"session={session.channel}, id={session.event_id}, queues={session.queues}"
    lowering.emit(f"{mnemonic} {listed([event, *views, session.scratch, options])}")
    return event


def _make_context(lowering: Lowering, op: Operation) -> Session:
    """A context is its session. The library keeps that one's scratch at the start of UB."""
    lowering.get(exactly(1, op.operands)[0], Pointer)
    form = Format("ub", "u8", 1, _PREFETCH_SCRATCH_BYTES, "row")
    scratch = declare_tile(lowering, "prefetch_scratch", form, (ONE, integer(form.columns)), 0)
    return Session(scratch, "BLOCK_IDX", event_id=0, queues=1, offset=0)


def _prefetch(lowering: Lowering, op: Operation) -> Scalar:
    window, context = exactly(2, op.operands)
    session, event = _session(lowering, context), _result(lowering, op, "i64")
    operands = listed([event, lowering.get(window, View), session.scratch])
    lowering.emit(f"TPREFETCH_ASYNC {operands}, session={session.channel}")
    return event


def _finish(lowering: Lowering, op: Operation, *, blocks: bool) -> Scalar:
    event, handle = exactly(2, op.operands)
    session = _session(lowering, handle)
    operands = f"{lowering.get(event, Scalar)}, {session.scratch}, session={session.channel}"
    if blocks:
        lowering.emit(f"WAIT_ASYNC {operands}")
        return ONE
    result = _result(lowering, op, "i1")
    lowering.emit(f"TEST_ASYNC {result}, {operands}")
    return result


RULES: dict[str, Rule] = {
    "pto.comm.tput": partial(_copy, "TPUT"),
    "pto.comm.tget": partial(_copy, "TGET"),
    "pto.comm.tnotify": _notify,
    "pto.comm.twait": _wait,
    "pto.comm.ttest": _test,
    "pto.comm.build_async_session": _build_session,
    "pto.make_prefetch_async_context": _make_context,
    "pto.get_prefetch_async_session": lambda lowering, op: _session(lowering, exactly(1, op.operands)[0]),
    "pto.tprefetch_async": _prefetch,
    "pto.comm.tput_async": partial(_start, "TPUT_ASYNC"),
    "pto.comm.tget_async": partial(_start, "TGET_ASYNC"),
    "pto.comm.wait_async_event": partial(_finish, blocks=True),
    "pto.comm.test_async_event": partial(_finish, blocks=False),
}
