"""The operations on pipes between a cube function and a vector function, in both of their spellings.

The front end's name a pipe by its `id`, and the lowered ones by a handle. Either way a pipe is a queue, or a
ring in global memory.
"""

from dataclasses import dataclass, field
from functools import partial

from asmvm_pto import placement, queues, tiles, types
from asmvm_pto.accesses import Access
from asmvm_pto.epilogues import Epilogue
from asmvm_pto.lowering import (
    Channel,
    Lowering,
    Rule,
    decoded,
    dtype_of,
    exactly,
    group,
    malformed,
    not_modelled,
    only_attributes,
    operations_of,
    result_type,
    whole_number,
)
from asmvm_pto.rings import Ring
from asmvm_pto.scalars import ONE, ZERO, Scalar, binary, integer
from asmvm_pto.tree import Operation, Value
from asmvm_pto.values import Declared, Meaning, Pipe, Pointer, Tile, View, listed
from asmvm_pto.views import dense_strides

_DIRECTIONS = {"c2v": 1, "v2c": 2}
"""Their bits in `dir_mask`."""
_PRODUCERS = {"c2v": "cube", "v2c": "vector"}
_LANDING_SPACES = {"c2v": "ub", "v2c": "l1"}
_SPLITS = ("none", "rows", "cols")
_DEFAULT_SLOTS = 8
"""A pipe that runs both ways gives half to each."""
_FLAGS_EACH_WAY = 2
_SETTINGS = ("dir_mask", "slot_size", "slot_num", "local_slot_num", "nosplit", "acc_push_epilogue")


@dataclass
class End(Pipe):
    """One core's end of one direction of a pipe."""

    direction: str
    channel: Channel
    ring: Ring | None = None
    entries: View | None = None
    """The view whose strides its entries have."""
    carries_tiles: bool = True
    epilogue: Epilogue = field(default_factory=Epilogue)


def _reserve(lowering: Lowering, op: Operation) -> Scalar:
    """With no `base`, the popped tiles are placed like any others."""
    if "base" not in op.attributes:
        return ZERO
    base, space = whole_number(op, "base"), "l1" if op.attributes.get("location") == "mat" else "ub"
    lowering.reserved[space, base] = range(base, base + whole_number(op, "size"))
    return integer(base)


def _directions(op: Operation) -> list[str]:
    if whole_number(op, "dir_mask") not in (1, 2, 3):
        raise malformed("needs a `dir_mask` of 1, 2 or 3")
    return [name for name, bit in _DIRECTIONS.items() if whole_number(op, "dir_mask") & bit]


def _open(
    lowering: Lowering,
    op: Operation,
    kind: str,
    key: tuple[str, int | str],
    landing: Value | None,
    memory: Meaning | None,
) -> End:
    """`memory` is where the slots lie, if the pipe is a ring."""
    direction, directions = key[0], _directions(op)
    slots, slot_bytes = (
        whole_number(op, "slot_num", _DEFAULT_SLOTS // len(directions)),
        whole_number(op, "slot_size"),
    )
    if not slots:
        raise malformed("needs at least one slot")
    flag = _FLAGS_EACH_WAY * len(lowering.channels)
    if "flag_base" in op.attributes:
        flag = whole_number(op, "flag_base") + _FLAGS_EACH_WAY * directions.index(direction)
    channel = lowering.channels.setdefault(key, Channel(slots, flag))
    end = End(direction, channel, carries_tiles=landing is not None or memory is None)
    if direction == "c2v":
        end.epilogue = Epilogue.of(op)
    if kind != _PRODUCERS[direction]:
        channel.slot_bytes = slot_bytes
        if landing:
            channel.landing = lowering.reserved.get(
                (_LANDING_SPACES[direction], lowering.get(landing, Scalar).low)
            )
    if memory is None:
        return end
    if isinstance(memory, View):
        end.entries, memory = memory, memory.first
    if not isinstance(memory, Pointer):
        raise not_modelled("a pipe whose slots are not given by a pointer or a view")
    if end.carries_tiles and directions.index(direction):
        # The tiles on their way to the cube core follow the others.
        others = integer(slots * slot_bytes // placement.bytes_of(memory.buffer.dtype))
        memory = memory._replace(offset=binary("+", memory.offset, others))
    end.ring = Ring(lowering, memory, slots, slot_bytes, channel.flag)
    if kind == _PRODUCERS[direction]:
        lowering.defer(end.ring.drain)
    return end


def _keyword(op: Operation, keyword: str) -> Value | None:
    return next((item for item in group(op, keyword) if isinstance(item, Value)), None)


def _initialize(kind: str, lowering: Lowering, op: Operation) -> None:
    entries, number = _keyword(op, "gm_slot_tensor"), whole_number(op, "id", 0)
    for direction in _directions(op):
        landing = None if entries else _keyword(op, f"{direction}_consumer_buf")
        memory = lowering.get(entries, View) if entries else None
        lowering.ends[kind, direction, number] = _open(
            lowering, op, kind, (direction, number), landing, memory
        )
    only_attributes(op, "id", *_SETTINGS)


def _identity(lowering: Lowering, op: Operation, landing: Value | None) -> str:
    """What the two ends of a lowered pipe have in common: its reserved buffer, its flags, or its turn."""
    operations = list(operations_of(lowering.frame.function))
    for each in operations:
        if landing in each.results and "name" in each.attributes:
            return f"buffer {each.attributes['name']}"
    if "flag_base" in op.attributes:
        return f"flag {op.attributes['flag_base']}"
    if landing:
        raise malformed("needs a `flag_base`, or an address that comes from a reserved buffer")
    alike = (each for each in operations if each.name == op.name and len(each.operands) == 1)
    return f"turn {next(turn for turn, each in enumerate(alike) if each is op)}"


@dataclass
class Handle(Pipe):
    ends: list[End]


def _initialize_handle(lowering: Lowering, op: Operation, *, is_global: bool) -> Handle:
    only_attributes(op, "flag_base", *_SETTINGS)
    if lowering.kind is None:
        raise not_modelled("a pipe in a function of no kind", "give the function a `pto.kernel_kind`")
    directions, landings = _directions(op), op.operands[is_global:]
    memory = lowering.meaning(exactly(1, op.operands[:1])[0]) if is_global else None
    if landings or not is_global:
        exactly(len(directions), landings, "local buffer")
        # Without direct paths, a queue has its slots in global memory already.
        memory = memory if lowering.has_direct_paths else None
    ends = []
    for place, direction in enumerate(directions):
        landing = landings[place] if landings else None
        key = direction, _identity(lowering, op, landing)
        ends.append(_open(lowering, op, lowering.kind, key, landing, memory))
    return Handle(ends)


def _split(op: Operation) -> str:
    if op.groups:
        raise not_modelled(f"`{next(iter(op.groups))}` on `{op.name}`")
    only_attributes(op, "id", "split")
    if (code := whole_number(op, "split", 0)) >= len(_SPLITS):
        raise not_modelled(f"`split = {code}`")
    return _SPLITS[code]


def _end(lowering: Lowering, op: Operation) -> End:
    """The end that it works on. A front end's operation names the other kind of core."""
    produces = op.name.startswith(("pto.talloc", "pto.tpush"))
    kind = {"_aiv": "cube", "_aic": "vector"}.get(op.name[-4:])
    direction = "c2v" if ((kind or lowering.kind) == "cube") == produces else "v2c"
    if kind:
        found = [lowering.ends.get((kind, direction, whole_number(op, "id", 0)))]
    else:
        handle = lowering.get(exactly(1, op.operands[-1:])[0], Pipe)
        found = list(handle.ends) if isinstance(handle, Handle) else []
    for end in found:
        if isinstance(end, End) and end.direction == direction:
            return end
    if kind:
        raise malformed("comes before the `initialize_pipe` of its pipe and direction")
    raise malformed(f"needs a pipe whose `dir_mask` includes {direction}")


def _entry_ring(end: End) -> Ring:
    if end.ring is None or end.carries_tiles:
        raise malformed("has a view, but its pipe carries tiles")
    return end.ring


def _take_entry(lowering: Lowering, op: Operation, name: str, type_: str) -> View:
    """A `talloc`, or the pop of an entry."""
    end, kind = _end(lowering, op), decoded(type_, types.View)
    ring = _entry_ring(end)
    ring.require_type(dtype_of(kind.dtype))
    if end.entries:
        shape, strides = end.entries.sizes, end.entries.strides
        pairs = zip(exactly(len(shape), kind.shape, "dimension"), shape, strict=True)
        if any(fixed is not None and extent.constant not in (None, fixed) for fixed, extent in pairs):
            raise malformed("has an entry of another shape than the view of its pipe")
    elif None in kind.shape or not kind.shape:
        raise not_modelled("an entry of no fixed shape in a pipe that has no view")
    else:
        shape = tuple(integer(extent or 0) for extent in kind.shape)
        strides = dense_strides(shape)
    (ring.await_room if op.name.startswith("pto.talloc") else ring.await_slot)(_split(op))
    return ring.take(name, dtype_of(kind.dtype), shape, strides)


def _slot_of(ring: Ring, tile: Tile, split: str) -> View:
    """Rows are packed at their valid length."""
    form, (rows, columns) = tile.storage.format, tiles.current_valid(tile)
    pitch = binary("*", columns, integer(2)) if split == "cols" and form.space == "ub" else columns
    return ring.take("slot", form.dtype, (rows, columns), (pitch, ONE))


def _require_tiles(end: End) -> None:
    if not end.carries_tiles:
        raise malformed("has a tile, but its pipe carries views of global memory")


def _push(lowering: Lowering, op: Operation) -> None:
    end, split = _end(lowering, op), _split(op)
    source = exactly(1 + (op.name == "pto.tpush"), op.operands)[0]
    if isinstance(lowering.meaning(source), View):
        _entry_ring(end).announce(split)
        return
    _require_tiles(end)
    tile = lowering.get(source, Tile)
    lowering.accesses.add(Access([tile], []))
    if end.ring:
        if end.epilogue != Epilogue():
            raise not_modelled("an epilogue on a pipe whose slots are in global memory")
        end.ring.await_room(split)
        lowering.emit(f"TSTORE {_slot_of(end.ring, tile, split)}, {tile}")
        end.ring.announce(split)
        return
    form = tile.storage.format
    if tile.starts is not None:
        form = tiles.format_of(lowering, decoded(exactly(1, op.types[:1], "type")[0], types.Tile))
    form = form._replace(dtype=end.epilogue.dtype or form.dtype)
    queue = queues.queue_for(lowering, end.channel, end.direction, split, form)
    lowering.emit(f"TPUSH {listed([queue, tile, *end.epilogue.prepare(lowering)])}")


def _set_quantization(lowering: Lowering, op: Operation) -> None:
    only_attributes(op, "id")
    end = lowering.ends.get(("cube", "c2v", whole_number(op, "id", 0)))
    if not isinstance(end, End) or end.epilogue.needs != op.name:
        raise malformed("needs a pipe of that `id` whose epilogue quantises in this way")
    (value,), epilogue = exactly(1, op.operands), end.epilogue
    epilogue.setting = (
        lowering.get(value, Scalar) if op.name.endswith("scalar") else lowering.get(value, Tile)
    )
    # The setting is taken as the file is read, so it must not outlive its region.
    lowering.defer(partial(setattr, epilogue, "setting", None))


def _pop_into(lowering: Lowering, op: Operation, tile: Tile) -> None:
    end, split = _end(lowering, op), _split(op)
    _require_tiles(end)
    if end.epilogue.dtype not in ("", tile.storage.format.dtype):
        raise malformed(f"needs a tile of {end.epilogue.dtype}, which the epilogue of its pipe gives")
    if tile.storage.address is None:
        tile.storage.address = end.channel.next_landing()
    lowering.keep_alive(tile.storage)
    lowering.accesses.add(Access([], [tile]))
    if end.ring:
        end.ring.await_slot(split)
        lowering.emit(f"TLOAD {tile}, {_slot_of(end.ring, tile, split)}")
        end.ring.free(split)
    else:
        queues.pop(lowering, end.channel, end.direction, split, tile)


def _take(lowering: Lowering, op: Operation) -> Meaning:
    """A front end's `talloc` or `tpop`, which has a result."""
    (name,), type_ = exactly(1, op.results, "result"), result_type(op)
    if op.name.startswith("pto.talloc") or isinstance(types.decode(type_), types.View):
        return _take_entry(lowering, op, name, type_)
    kind = decoded(type_, types.Tile)
    valid = tiles.valid_shape(kind, lowering.scalars(exactly(2, op.operands) if op.operands else ()))
    tile = tiles.declare_tile(lowering, name, tiles.format_of(lowering, kind), valid, None)
    _pop_into(lowering, op, tile)
    return tiles.tracked(lowering, name, tile)


def _declare_tile(lowering: Lowering, op: Operation) -> Tile:
    (name,), kind = exactly(1, op.results, "result"), decoded(result_type(op), types.Tile)
    if (users := lowering.users(name)) and not (users["pto.tpop"] or users["pto.tassign"]):
        raise not_modelled(
            "a declared tile that gets its address from no `pto.tpop` or `pto.tassign`",
            "use `pto.alloc_tile`",
        )
    tile = tiles.declare_tile(
        lowering, name, tiles.format_of(lowering, kind), tiles.valid_shape(kind, ()), None
    )
    return tiles.tracked(lowering, name, tile)


def _bind(lowering: Lowering, op: Operation) -> None:
    """A lowered `talloc` or `tpop`, which points its operand at the slot."""
    name, meanings = exactly(2, op.operands)[0], lowering.frame.meanings
    earlier = lowering.meaning(name)
    if op.name == "pto.tpop" and isinstance(earlier, Tile):
        _pop_into(lowering, op, earlier)
        return
    # The name is bound as the file is read, so it must not depend on the path that a run takes.
    if not isinstance(earlier, Declared) and lowering.frame.entry_depths.get(name) != lowering.depth:
        raise not_modelled("an entry that is taken anew in an inner region", "declare another in that region")
    meanings[name] = _take_entry(lowering, op, name, exactly(2, op.types, "type")[0])
    lowering.frame.entry_depths[name] = lowering.depth
    lowering.defer(partial(meanings.__setitem__, name, Declared()))


def _free(lowering: Lowering, op: Operation) -> None:
    end, split = _end(lowering, op), _split(op)
    if len(op.operands) > (op.name == "pto.tfree") and not end.carries_tiles:
        _entry_ring(end).free(split)
    elif end.ring is None:
        queues.free(lowering, end.channel)
    elif not end.carries_tiles:
        raise malformed("needs the entry that it frees")


RULES: dict[str, Rule] = {
    "pto.reserve_buffer": _reserve,
    # The producer needs the consumer's address only to reach it, which a queue does by itself.
    "pto.import_reserved_buffer": lambda lowering, op: ZERO,
    "pto.aic_initialize_pipe": partial(_initialize, "cube"),
    "pto.aiv_initialize_pipe": partial(_initialize, "vector"),
    "pto.initialize_l2l_pipe": partial(_initialize_handle, is_global=False),
    "pto.initialize_l2g2l_pipe": partial(_initialize_handle, is_global=True),
    "pto.set_quant_scalar": _set_quantization,
    "pto.set_quant_vector": _set_quantization,
    "pto.declare_tile": _declare_tile,
    "pto.declare_global": lambda lowering, op: Declared(),
    "pto.talloc": _bind,
    "pto.tpush": _push,
    "pto.tpop": _bind,
    "pto.tfree": _free,
    **{
        f"pto.{verb}_{core}": rule
        for verb, rule in {
            "talloc_to": _take,
            "tpush_to": _push,
            "tpop_from": _take,
            "tfree_from": _free,
        }.items()
        for core in ("aic", "aiv")
    },
}
