"""Declaring tiles and parts of them, their valid shapes, and the scalar unit's accesses to them."""

import math
import re
from functools import partial

from asmvm.plugin import limits
from asmvm_pto import placement, types
from asmvm_pto.accesses import Access, Declaration
from asmvm_pto.lowering import (
    Lowering,
    Rule,
    decoded,
    dtype_of,
    exactly,
    group,
    malformed,
    not_modelled,
    result_type,
)
from asmvm_pto.scalars import ZERO, Scalar, binary, dot, integer
from asmvm_pto.tree import Attribute, Operation
from asmvm_pto.values import Format, LocalArray, Meaning, Scalars, Storage, Tile, listed
from asmvm_pto.views import LONGEST_BOUND

_SPACES = {"vec": "ub", "mat": "l1", "left": "l0a", "right": "l0b", "acc": "l0c", "bias": "bias"}
_SPACES |= {"scaling": "fb"}
_SCALES = {"row_major": "l0a_mx", "col_major": "l0b_mx"}
_LAYOUTS = {
    ("row_major", "none_box"): "row",
    ("col_major", "none_box"): "col",
    ("col_major", "row_major"): "nz",
    ("row_major", "col_major"): "zn",
    ("row_major", "row_major"): "zz",
    ("col_major", "col_major"): "nn",
}
_FIXED_LAYOUTS = ("l0a", "l0b", "l0c")
"""The memories whose layout the chip decides, whatever a type says."""
_READERS_OF_SHAPE = {
    "pto.get_validshape",
    "pto.tile_valid_rows",
    "pto.tile_valid_cols",
    "scf.yield",
    "scf.for",
    "scf.while",
    "scf.condition",
}
_ARRAY_GRANULE = 32
_ARRAY_EXTENT = re.compile("[1-9][0-9]{0,8}")


def format_of(lowering: Lowering, kind: types.Tile) -> Format:
    holds_scales = kind.dtype == "!pto.f8E8M0" and kind.blayout == kind.slayout and kind.fractal == 32
    is_beside_factor = holds_scales and kind.space == "scaling"
    space = lowering.arch.space(_SCALES[kind.blayout] if is_beside_factor else _SPACES.get(kind.space, ""))
    if space is None:
        raise not_modelled(f"tiles in `{kind.space}` on {lowering.arch.name}")
    if 0 in kind.shape:
        raise malformed("has a tile with no rows or no columns")
    if kind.slayout != "none_box" and kind.fractal not in (512, 1024) and not holds_scales:
        raise not_modelled(f"fractals of {kind.fractal} bytes")
    layout = space.layout if space.name in _FIXED_LAYOUTS else _LAYOUTS[kind.blayout, kind.slayout]
    if (dtype := dtype_of(kind.dtype)) == "i1":
        raise not_modelled("tiles of `i1`")
    if dtype.startswith("f4") and kind.slayout != "none_box":
        raise not_modelled(
            "4-bit floats in fractals, which the compiler pairs along another axis than the chip"
        )
    return Format(
        space.name,
        dtype,
        *kind.shape,
        layout,
        kind.pad,
        kind.compact,
        None in kind.valid,
        kind.valid[-1] is None,
    )


def valid_shape(
    kind: types.Tile, given: tuple[Scalar | None, ...], otherwise: Scalars | None = None
) -> Scalars:
    """An operand decides, or else the type; a `?` with no operand is the whole tile."""
    whole = otherwise or tuple(map(integer, kind.shape))
    return tuple(
        operand or (extent if fixed is None else integer(fixed))
        for operand, fixed, extent in zip(given or (None, None), kind.valid, whole, strict=True)
    )


def declare_tile(
    lowering: Lowering, name: str, form: Format, valid: Scalars, address: int | str | None
) -> Tile:
    storage = Storage(lowering.names.claim(name, "t"), form, lowering.location, address, len(lowering.loops))
    lowering.storages.append(storage)
    lowering.accesses.add(Declaration(storage))
    space = lowering.arch.space(form.space)
    options = {
        "valid": listed(valid) != listed(form.shape) and f"[{listed(valid)}]",
        "layout": space and form.layout != space.layout and form.layout,
        "pad": form.pad,
        "compact": form.compact,
    }
    shape = f"{form.space} {form.dtype}[{form.rows}, {form.columns}]"
    tail = "".join(f", {option}={value}" for option, value in options.items() if value)
    is_constant = all(extent.constant is not None for extent in valid)

    def declaration() -> str:
        text = f".tile {storage.name} {shape}{placement.clause(storage)}{tail}"
        if form.is_dynamic and not form.has_dynamic_columns:
            return f"{text}, dynamic_rows"
        kind = ", dynamic" if form.is_dynamic else ", static" * bool(options["valid"] or storage.is_static)
        return text + kind if is_constant and not storage.is_reshaped else text

    lowering.emit(lambda: f".tile {storage.anchor} {shape} @ 0{tail}" if storage.anchor else "")
    lowering.emit(lambda: declaration() if storage.uses or storage.is_idle_scratch else "")
    if lowering.loops and is_constant:
        # A declaration of constants is not run, so the next trip would keep this one's shape.
        lowering.emit(lambda: f"TSETVALID {storage.name}, {listed(valid)}" if storage.is_reshaped else "")
    if lowering.loops and isinstance(address, int):
        lowering.emit(lambda: f"TASSIGN {storage.name}, {address:#x}" if storage.is_moved else "")
    return Tile(storage, valid)


def tracked(lowering: Lowering, name: str, tile: Tile) -> Tile:
    """Keep the valid shape in registers if it changes and something other than the tile needs it."""
    users = lowering.users(name)
    is_needed = tile.starts is not None or not _READERS_OF_SHAPE.isdisjoint(users)
    if not (users["pto.set_validshape"] and is_needed):
        return tile
    registers = tuple(lowering.register(f"{name}_{axis}") for axis in ("rows", "columns"))
    for register, extent in zip(registers, tile.valid, strict=True):
        lowering.emit(f"{register} = {extent}")
    return tile._replace(valid=registers, is_tracked=True)


def declare_on(lowering: Lowering, name: str, source: Tile, form: Format, valid: Scalars) -> Tile:
    """A tile that starts where `source` does, and is meant to share its bytes."""
    offset = byte_offset(source)
    address = source.storage.name + ("" if offset.constant == 0 else f" + ({offset})")
    tile = declare_tile(lowering, name, form, valid, address)
    tile.storage.shares = [source.storage, *source.storage.shares]
    tile.storage.is_view = source.storage.has_parts = True
    return tile


def address_and_valid_shape(
    lowering: Lowering, op: Operation, kind: types.Tile
) -> tuple[Scalar | None, Scalars]:
    """What the keywords of an allocation give."""
    at, *given = (
        lowering.get(exactly(1, group(op, keyword))[0], Scalar) if keyword in op.groups else None
        for keyword in ("addr", "valid_row", "valid_col")
    )
    return at, valid_shape(kind, tuple(given))


def as_address(at: Scalar | None) -> int | str | None:
    return at and (at.text if at.constant is None else at.constant)


def _allocate(lowering: Lowering, op: Operation) -> Tile:
    (name,) = exactly(1, op.results, "result")
    kind = decoded(result_type(op), types.Tile)
    at, valid = address_and_valid_shape(lowering, op, kind)
    return tracked(
        lowering, name, declare_tile(lowering, name, format_of(lowering, kind), valid, as_address(at))
    )


def _subview(lowering: Lowering, op: Operation) -> Tile:
    (name,) = exactly(1, op.results, "result")
    if "offsets" in op.groups:
        raise not_modelled("this obsolete spelling of `pto.subview`", "write `pto.partition_view`")
    source, *offsets = exactly(3, op.items)
    parent = lowering.get(source, Tile)
    parent.storage.has_parts = True
    valid = sizes = lowering.scalars(exactly(2, group(op, "sizes"), "size"))
    if "valid" in op.groups:
        valid = lowering.scalars(exactly(2, group(op, "valid")))
    elif op.result_types:
        valid = valid_shape(decoded(result_type(op), types.Tile), (), sizes)
    pairs = zip(parent.starts or (ZERO, ZERO), lowering.scalars(offsets), ("row", "column"), strict=True)
    starts = tuple(
        lowering.held(binary("+", start, step), axis, LONGEST_BOUND) for start, step, axis in pairs
    )
    return tracked(lowering, name, Tile(parent.storage, valid, starts))


def byte_offset(tile: Tile) -> Scalar:
    """How far a window starts from the start of its tile."""
    form = tile.storage.format
    if tile.starts is None or all(start.constant == 0 for start in tile.starts):
        return ZERO
    if form.layout not in ("row", "col"):
        raise not_modelled("this use of a subview of a fractal tile")
    strides = (form.columns, 1) if form.layout == "row" else (1, form.rows)
    return dot(tile.starts, tuple(integer(stride * placement.element_bytes(form)) for stride in strides))


def _reinterpret(lowering: Lowering, op: Operation) -> Tile:
    (name,) = exactly(1, op.results, "result")
    source, kind = lowering.get(exactly(1, op.operands)[0], Tile), decoded(result_type(op), types.Tile)
    form = format_of(lowering, kind)
    valid = valid_shape(kind, (), source.valid if kind.shape == source.storage.format.shape else None)
    return tracked(lowering, name, declare_on(lowering, name, source, form, valid))


def _assign(lowering: Lowering, op: Operation) -> Tile:
    """The compiler moves the operand itself, so the result is one more name for it."""
    target, address = exactly(2, op.operands)
    tile, at = lowering.get(target, Tile), lowering.get(address, Scalar)
    storage = tile.storage
    if storage.has_parts or storage.shares or storage.choices:
        raise not_modelled(
            "moving a tile that is a view of another, or has one", "use `pto.alloc_tile` with `addr`"
        )
    storage.is_moved, storage.address = True, storage.address or 0
    if at.constant is not None and (space := lowering.arch.space(storage.format.space)):
        span = range(at.constant, at.constant + placement.size_of(storage.format, space))
        lowering.assigned.append((space.name, span))
    lowering.emit(f"TASSIGN {tile}, {at}")
    return tile


def _set_valid(lowering: Lowering, op: Operation) -> None:
    target, *extents = exactly(3, op.operands)
    tile, valid = lowering.get(target, Tile), lowering.scalars(extents)
    if tile.starts is None:
        tile.storage.is_reshaped = True
        lowering.emit(f"TSETVALID {tile}, {listed(valid)}")
    elif not tile.is_tracked:
        raise not_modelled("changing the valid shape of a subview under another name")
    if tile.is_tracked:
        for register, extent in zip(tile.valid, valid, strict=True):
            lowering.emit(f"{register} = {extent}")


def current_valid(tile: Tile) -> Scalars:
    if tile.storage.is_reshaped and tile.starts is None and not tile.is_tracked:
        raise not_modelled("reading a valid shape that was changed under another name")
    return tile.valid


def _get_valid(axes: slice, lowering: Lowering, op: Operation) -> list[Meaning]:
    tile = lowering.get(exactly(1, op.operands)[0], Tile)
    valid = current_valid(tile)[axes]
    if not tile.is_tracked:
        return list(valid)
    copies = [lowering.register(name) for name in exactly(len(valid), op.results, "result")]
    for copy, extent in zip(copies, valid, strict=True):
        lowering.emit(f"{copy} = {extent}")
    return list(copies)


def _element(lowering: Lowering, source: Attribute, offset: Attribute) -> str:
    """An offset counts elements in the order in which they are stored."""
    tile, index = lowering.get(source, Tile), lowering.get(offset, Scalar)
    form = tile.storage.format
    if form.layout not in ("row", "col"):
        raise not_modelled("scalar access to a fractal tile")
    lines, length = (form.rows, form.columns) if form.layout == "row" else (form.columns, form.rows)
    place = (ZERO, index) if lines == 1 else tuple(binary(symbol, index, integer(length)) for symbol in "/%")
    pairs = zip(tile.starts or (ZERO, ZERO), place if form.layout == "row" else place[::-1], strict=True)
    return f"{tile.storage.name}[{listed(binary('+', *pair) for pair in pairs)}]"


def _get_value(lowering: Lowering, op: Operation) -> Scalar:
    source, offset = exactly(2, group(op, "ins"))
    dtype = lowering.get(source, Tile).storage.format.dtype
    register = lowering.register(exactly(1, op.results, "result")[0], dtype)
    lowering.accesses.add(Access([lowering.get(source, Tile)], []))
    lowering.emit(f"LD {register}, {_element(lowering, source, offset)}")
    return register


def _set_value(lowering: Lowering, op: Operation) -> None:
    (offset, value), (target,) = exactly(2, group(op, "ins")), exactly(1, group(op, "outs"))
    element = Tile(lowering.get(target, Tile).storage, (integer(1),) * 2, (ZERO, ZERO))
    lowering.accesses.add(Access([], [element]))
    lowering.emit(f"ST {_element(lowering, target, offset)}, {lowering.get(value, Scalar)}")


def _declare_array(lowering: Lowering, op: Operation) -> LocalArray:
    """The assembly has no stack, so the array lies in a free part of UB."""
    *extents, element = exactly(1, decoded(result_type(op), types.Other).parameters, "shape")[0].split("x")
    if not 0 < len(extents) <= limits.RANK or not all(map(_ARRAY_EXTENT.fullmatch, extents)):
        raise not_modelled(f"the type `{result_type(op)[:60]}`")
    if lowering.kind == "cube":
        raise not_modelled("local arrays on a cube core")
    shape = tuple(map(int, extents))
    length = math.prod(shape) + -math.prod(shape) % _ARRAY_GRANULE
    form = Format("ub", "u8" if element == "i1" else dtype_of(element), 1, length, "row")
    name = exactly(1, op.results, "result")[0]
    return LocalArray(declare_tile(lowering, name, form, (integer(1), integer(length)), None).storage, shape)


def _array_element(lowering: Lowering, array: LocalArray, indices: list[Attribute]) -> str:
    strides = tuple(integer(math.prod(array.shape[axis + 1 :])) for axis in range(len(array.shape)))
    return f"{array.storage.name}[0, {dot(lowering.scalars(exactly(len(strides), indices)), strides)}]"


def _array_get(lowering: Lowering, op: Operation) -> Scalar:
    array = lowering.get(exactly(1, op.operands[:1])[0], LocalArray)
    register = lowering.register(exactly(1, op.results, "result")[0], array.storage.format.dtype)
    lowering.emit(f"LD {register}, {_array_element(lowering, array, op.items[1:])}")
    return register


def _array_set(lowering: Lowering, op: Operation) -> None:
    array = lowering.get(exactly(1, op.operands[:1])[0], LocalArray)
    element = _array_element(lowering, array, op.items[1:-1])
    lowering.emit(f"ST {element}, {lowering.get(op.items[-1], Scalar)}")


RULES: dict[str, Rule] = {
    "pto.alloc_tile": _allocate,
    "pto.subview": _subview,
    "pto.subset": _subview,
    "pto.treshape": _reinterpret,
    "pto.bitcast": _reinterpret,
    "pto.tassign": _assign,
    "pto.set_validshape": _set_valid,
    "pto.get_validshape": partial(_get_valid, slice(0, 2)),
    "pto.tile_valid_rows": partial(_get_valid, slice(0, 1)),
    "pto.tile_valid_cols": partial(_get_valid, slice(1, 2)),
    "pto.tgetval": _get_value,
    "pto.tsetval": _set_value,
    "pto.declare_local_array": _declare_array,
    "pto.local_array_get": _array_get,
    "pto.local_array_set": _array_set,
}
