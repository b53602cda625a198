"""Tile operations. Each becomes the instruction of the same name, with its outputs and then its inputs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from asmvm_isa.traits import TileRoutines
from asmvm_pto import epilogues, fractal_views, microscaling
from asmvm_pto.accesses import Access
from asmvm_pto.lowering import Lowering, exactly, group, malformed, not_modelled
from asmvm_pto.scalars import ZERO, Scalar, integer
from asmvm_pto.tiles import byte_offset, declare_tile
from asmvm_pto.tree import Attribute, Operation
from asmvm_pto.values import Format, Meaning, Tile, View, listed


class Option(NamedTuple):
    """The option that an attribute becomes."""

    name: str
    default: str = ""
    """The value that need not be written."""
    words: Mapping[str, str] = {}
    """The values that are spelled otherwise."""


_PHASE = Option("phase", "unspecified")
_RECEIVERS = {"single_mode_vec0": "vector0", "single_mode_vec1": "vector1"}
_RECEIVERS |= {"dual_mode_split_m": "rows", "dual_mode_split_n": "cols"}
_OPTIONS = {
    "rmode": Option("round", "rint", {"cast_rint": "rint"}),
    "satmode": Option("sat"),
    "sat_mode": Option("sat"),
    "precisionType": Option("precision", "default"),
    "cmpMode": Option("mode"),
    "atomicType": Option("atomic", "none", {"atomic_none": "none", "atomic_add": "add"}),
    "accPhase": _PHASE,
    "stPhase": _PHASE,
    "isBinary": Option("binary", "false"),
    "descending": Option("descending", "false"),
    "exhausted": Option("exhausted", "0", {"false": "0", "true": "1"}),
    "upperOrLower": Option("upper", "0"),
    "maskPattern": Option("pattern"),
    "rounds": Option("rounds", "10"),
    "quant_type": Option("quant_type"),
    "reluPreMode": Option("activation", "none", {"no_relu": "none", "normal_relu": "relu"}),
    "quantScaleAlg": Option("scale_alg", "ocp"),
    "interleave": Option("interleave", "0", {"false": "0", "true": "1"}),
    "accToVecMode": Option("to", "vector0", _RECEIVERS),
    "coalesce": Option("coalesce"),
    "gatherOob": Option("oob"),
    "scatterOob": Option("oob"),
    "scatterAtomicOp": Option("atomic"),
}
_RENAMED = {"TCONCATIDX": "TCONCAT"}
_WITH_SCRATCH = {"TTRANS", "TCOLARGMAX", "TCOLARGMIN"}
_WITH_SCRATCH |= {f"TROW{name}" for name in ("SUM", "PROD", "MAX", "MIN", "ARGMAX", "ARGMIN")}
"""If their scratch tile is left out, the compiler adds one."""
_IGNORING_SCRATCH = (
    "TROWARG",
    "TROWM",
    "TROWSUM",
    "TROWPROD",
    "TROWEXPAND",
    "TCOLEXPAND",
    "TXOR",
    "TPRELU",
    "TSEL",
)
"""Prefixes of the instructions whose `tmp` the compiler gives no bytes, beside `register` routines."""
_COPIES = ("TEXTRACT", "TMOV", "TFILLPAD", "TFILLPAD_INPLACE")
_SORTED_GROUP = 32
_AXES = ("row", "col")
_OUTPUTS_APART = ("TPARTARGMAX", "TPARTARGMIN")
"""Their second output comes after their first two inputs."""
_OUTPUT_PLACES = dict.fromkeys(_OUTPUTS_APART, (0, 3)) | dict.fromkeys(
    ("TQUANT_MX", "TQUANT_DN"), (0, 2, 3, 4)
)
_NEUTRAL = {"pto.inferred_layout": "true", "layout": "nd"}
"""Attributes that are not modelled, with the value that asks for nothing."""


def tile_operation(lowering: Lowering, op: Operation) -> None:
    mnemonic = op.name.removeprefix("pto.").replace(".", "_").upper()
    mnemonic = _RENAMED.get(mnemonic, mnemonic)
    if not op.name.startswith("pto.") or "ins" not in op.groups or op.results or op.regions:
        raise not_modelled(f"`{op.name}`")
    if mnemonic == "TPRINT":
        lowering.emit(f"PRINT {_operand(lowering, exactly(1, group(op, 'ins')[:1])[0])}")
        return
    if mnemonic.lower() not in lowering.instructions:
        raise not_modelled(f"`{op.name}`")
    for keyword in (*op.groups, *op.groups["ins"].groups, *map(str, op.items)):
        if keyword not in ("ins", "outs"):
            raise not_modelled(f"`{keyword}` on `{op.name}`")
    outputs, inputs = group(op, "outs"), group(op, "ins")
    if mnemonic in _OUTPUTS_APART:
        outputs, inputs = [*outputs[:1], *inputs[:2], *outputs[1:]], inputs[2:]
    elif mnemonic == "TMRGSORT" and len(outputs) == 2:
        _merge_lists(lowering, op)
        return
    elif mnemonic == "TQUANT_MX" and len(outputs) == 4:
        outputs, inputs = [outputs[0], *inputs, *outputs[1:]], []
        mnemonic = "TQUANT_DN" if op.attributes.get("grpAxis") == "axis0" else mnemonic
    elif mnemonic == "TRANDOM":
        _random(lowering, op)
        return
    elif len(outputs) > 1:
        raise not_modelled(f"`{op.name}` with several outputs")
    axes = [f"axis={item}" for item in inputs if item in _AXES]
    items = [item for item in (*outputs, *inputs) if item not in (*_AXES, *epilogues.KEYWORDS)]
    idle = _idle_scratch(lowering, mnemonic)
    operands = [_operand(lowering, item, is_idle=place == idle) for place, item in enumerate(items)]
    _require_one_kind(lowering, operands)
    match mnemonic, operands:
        case "TGET_SCALE_ADDR", [Tile(storage=scales), Tile(storage=factor)]:
            # The compiler binds the two for the whole function, so this may follow the move into `scales`.
            scales.factor = scales.factor or factor
            lowering.emit(f"{mnemonic} {listed(operands)}")
            return
    _record(lowering, mnemonic, operands, _OUTPUT_PLACES.get(mnemonic, range(len(outputs))))
    match operands:
        case [Tile(storage=padded), Tile(storage=source)] if mnemonic == "TFILLPAD":
            mnemonic += "_EXPAND" * (padded.format.shape != source.format.shape)
    _supply_scratch(lowering, op, mnemonic, operands)
    mnemonic, operands, options = epilogues.copy_form(mnemonic, operands)
    options += _options(op)
    if mnemonic == "TMOV" and len(operands) == 3:
        mnemonic, options = (
            "TMOV_MX",
            [f"groups={'rows' if op.attributes.get('grpAxis') == 'axis0' else 'cols'}"],
        )
    match mnemonic, operands:
        case ("TLOAD", [Tile() as tile, View() as view, *rest]) | (
            "TSTORE",
            [View() as view, Tile() as tile, *rest],
        ):
            microscaling.require_one_row_of_pairs(tile)
            if mnemonic == "TLOAD" and microscaling.has_fractals(tile.storage.format):
                microscaling.load(lowering, tile, view)
                return
            if view.is_nz or op.attributes.get("layout") == "nz":
                fractal_views.transfer(lowering, mnemonic, tile, view, [*map(str, rest), *options])
                return
        case "TSTORE_FP", [View() as view, *_] if view.is_nz:
            raise not_modelled("a store by a table to an `nz` view")
    if mnemonic == "TCVT" and not any(option.startswith("sat=") for option in options):
        # The compiler always passes a mode, and this is its default.
        options.append("sat=off")
    lowering.emit(f"{mnemonic} {listed([*_references(operands), *options, *axes])}")


def _merge_lists(lowering: Lowering, op: Operation) -> None:
    """`tmp` follows the lists, unless `no_tmp` leaves it to the compiler. The counts are not kept."""
    result = lowering.get(group(op, "outs")[0], Tile)
    lists = [lowering.get(value, Tile) for value in op.groups["ins"].operands]
    scratch = lists.pop() if lists and "no_tmp" not in group(op, "ins") else None
    if not 2 <= len(lists) <= 4:
        raise malformed(f"merges 2 to 4 lists, but has {len(lists)} before its `tmp`")
    if scratch is None:
        columns = max(sum(each.storage.format.columns for each in lists), result.storage.format.columns)
        scratch = _scratch(lowering, Format("ub", result.storage.format.dtype, 1, columns, "row"))
        for each in (result, *lists):
            lowering.keep_alive(each.storage)
    operands: list[Meaning] = [result, scratch, *lists]
    _require_one_kind(lowering, operands)
    _record(lowering, "TMRGSORT", operands, [0])
    lowering.emit(f"TMRGSORT {listed([*operands, *_options(op)])}")


def _random(lowering: Lowering, op: Operation) -> None:
    """Its inputs are two words of the key, and then four of the counter."""
    result = lowering.get(exactly(1, group(op, "outs"))[0], Tile)
    words = [lowering.get(value, Scalar) for value in exactly(6, op.groups["ins"].operands)]
    _require_one_kind(lowering, [result])
    _record(lowering, "TRANDOM", [result], [0])
    options = [f"key=[{listed(words[:2])}]", f"counter=[{listed(words[2:])}]", *_options(op)]
    lowering.emit(f"TRANDOM {listed([result, *options])}")


def _idle_scratch(lowering: Lowering, mnemonic: str) -> int | None:
    """The place among its operands of a `tmp` that is never touched."""
    if lowering.arch.trait(TileRoutines).style != "register" or not mnemonic.startswith(_IGNORING_SCRATCH):
        return None
    return min(_scratch_places(lowering, mnemonic), default=None)


def _scratch_places(lowering: Lowering, mnemonic: str) -> set[int]:
    forms = lowering.instructions[mnemonic.lower()]
    return {place for form in forms for place, operand in enumerate(form.operands) if operand.name == "tmp"}


def _record(lowering: Lowering, mnemonic: str, operands: list[Meaning], outputs: Sequence[int]) -> None:
    tiles = {place: each for place, each in enumerate(operands) if isinstance(each, Tile)}
    unread = {*outputs, *_scratch_places(lowering, mnemonic)}
    reads = [tile for place, tile in tiles.items() if place not in unread]
    lowering.accesses.add(Access(reads, [tile for place, tile in tiles.items() if place in outputs]))
    match operands:
        case [Tile() as copy, Tile() as source, *starts] if mnemonic in _COPIES:
            if _lands_on_itself(copy, source, starts):
                copy.storage.copied_onto.append(source.storage)


def _lands_on_itself(copy: Tile, source: Tile, starts: Sequence[Meaning]) -> bool:
    """Whether copying `source`, from that row and column on, leaves every byte as it is."""
    form, other = source.storage.format, copy.storage.format
    if (other.space, other.dtype, other.layout) != (form.space, form.dtype, form.layout):
        return False
    corner = tuple(each for each in starts if isinstance(each, Scalar)) or (ZERO, ZERO)
    if len(corner) != 2:
        return False
    if form.layout not in ("row", "col"):
        is_whole = copy.starts is source.starts is None and corner == (ZERO, ZERO)
        return (
            is_whole
            and other.shape == form.shape
            and copy.storage.address == source.storage.address is not None
        )
    lines, pitch = (0, "columns") if form.layout == "row" else (1, "rows")
    if copy.valid[lines].constant != 1 and getattr(other, pitch) != getattr(form, pitch):
        return False
    to, *parts = (byte_offset(each).constant for each in (copy, source, source._replace(starts=corner)))
    match copy.storage.address, to, source.storage.address, *parts:
        case int(address), int(offset), int(base), int(window), int(part):
            return address + offset == base + window + part
    return False


def _require_one_kind(lowering: Lowering, operands: list[Meaning]) -> None:
    """Nothing says how the cores would share such a function, or how they would keep in step."""
    spaces = {each.storage.format.space for each in operands if isinstance(each, Tile)}
    kinds = {"vector" if space == "ub" else "cube" for space in spaces}
    if lowering.kind or not lowering.arch.core_kinds or len(kinds) != 1 or kinds <= lowering.kinds_needed:
        return
    lowering.kinds_needed |= kinds
    if len(lowering.kinds_needed) > 1:
        raise not_modelled(
            f"cube and vector operations in one function with no sections, on {lowering.arch.name}",
            "put them in `pto.section.cube` and `pto.section.vector`",
        )


def _supply_scratch(lowering: Lowering, op: Operation, mnemonic: str, operands: list[Meaning]) -> None:
    match mnemonic, operands:
        case _, [Tile(), Tile(storage=source)] if mnemonic in _WITH_SCRATCH:
            is_idle = bool(_idle_scratch(lowering, mnemonic))
            operands.append(_scratch(lowering, source.format, is_idle=is_idle))
        case "TCOLSUM", [Tile(), Tile(storage=source)] if op.attributes.get("isBinary"):
            operands.append(_scratch(lowering, source.format))
        case "TQUANT", [Tile(storage=result), Tile(storage=source), _, *rest]:
            offsets = int(result.format.dtype == "u8")
            if len(rest) == offsets and lowering.arch.trait(TileRoutines).style == "memory":
                operands.insert(3, _scratch(lowering, source.format))
        case "TSORT32", [Tile(), Tile(storage=source, valid=(_, width)), _]:
            if width.constant is None or width.constant % _SORTED_GROUP:
                columns = source.format.columns + -source.format.columns % _SORTED_GROUP
                operands.append(_scratch(lowering, source.format._replace(rows=1, columns=columns)))


def _operand(lowering: Lowering, item: Attribute, *, is_idle: bool = False) -> Meaning:
    scratch = lowering.frame.meanings.get(str(item)) if is_idle else None
    if isinstance(scratch, Tile) and not scratch.storage.shares:
        scratch.storage.is_idle_scratch = True
        return scratch
    found = lowering.meaning(item)
    return found if isinstance(found, Scalar | View) else lowering.get(item, Tile)


def _scratch(lowering: Lowering, like: Format, *, is_idle: bool = False) -> Tile:
    tile = declare_tile(lowering, "scratch", like, (integer(like.rows), integer(like.columns)), None)
    tile.storage.is_idle_scratch = is_idle
    if not is_idle:
        lowering.keep_alive(tile.storage)
    return tile


def _references(operands: list[Meaning]) -> list[str]:
    """An idle core repeats its partner's transfers with empty tiles, whatever the window."""
    is_idle = any(isinstance(each, Tile) and 0 in [n.constant for n in each.valid] for each in operands)
    return [each.address if is_idle and isinstance(each, View) else str(each) for each in operands]


def _options(op: Operation) -> list[str]:
    found = []
    for attribute, value in op.attributes.items():
        word = str(value).lower()
        if _NEUTRAL.get(attribute) == word or (attribute, word) == ("layout", "nz"):
            continue
        if attribute == "grpAxis" and word in ("axis0", "axis1"):
            continue  # It has chosen the instruction.
        if attribute not in _OPTIONS or not word.replace("_", "").isalnum():
            raise not_modelled(f"`{attribute} = {str(value)[:40]}` on `{op.name}`")
        option = _OPTIONS[attribute]
        if (word := option.words.get(word, word)) != option.default:
            found.append(f"{option.name}={word}")
    return found
