"""Pointers and views of global memory, and the scalar unit's accesses to it."""

from functools import partial

from asmvm_pto import types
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
from asmvm_pto.scalars import ONE, ZERO, Scalar, binary, dot
from asmvm_pto.tree import Operation
from asmvm_pto.values import Pointer, Scalars, View, listed

LONGEST_BOUND = 14
"""A window's start is written twice, so one with more characters gets a name."""
_UNKNOWN_LENGTH = 4096
"""The elements that a buffer gets by default when its indices depend on data."""
_LARGEST_PLAUSIBLE_INDEX = 2**24


def make_room(last: Pointer) -> None:
    """Make the buffer's default length reach that element."""
    index = last.offset
    if abs(index.high) < _LARGEST_PLAUSIBLE_INDEX:
        length = index.high + 1
    else:
        length = _UNKNOWN_LENGTH if index.sample is None else index.sample + 1
    last.buffer.declared.length = max(last.buffer.declared.length, length)


def dense_strides(shape: Scalars) -> Scalars:
    strides = [ONE]
    for extent in reversed(shape[1:]):
        strides.insert(0, binary("*", strides[0], extent))
    return tuple(strides)


def declare_view(
    lowering: Lowering, name: str, base: Pointer, shape: Scalars, strides: Scalars, dtype: str = ""
) -> View:
    """With a `dtype` that is not its buffer's, it is good only as a whole."""
    name, dense = lowering.names.claim(name, "view"), dense_strides(shape)
    start = base.buffer.name + ("" if base.offset.constant == 0 else f"[{base.offset}]")
    options = "" if listed(dense) == listed(strides) else f", strides=[{listed(strides)}]"
    lowering.emit(f".view {name} {dtype or base.buffer.dtype}[{listed(shape)}] @ {start}{options}")
    return View(name, base, shape, strides, (ZERO,) * len(shape), shape)


def _make_view(lowering: Lowering, op: Operation) -> View:
    base = lowering.get(exactly(1, op.operands)[0], Pointer)
    shape = lowering.scalars(group(op, "shape"))
    strides = lowering.scalars(exactly(len(shape), group(op, "strides"), "stride"))
    if not shape:
        raise malformed("needs a `shape`")
    if op.attributes.get("layout", "nd") not in ("nd", "dn", "nz", "mx_a_zz", "mx_b_nn"):
        raise not_modelled(f"views in the layout `{op.attributes['layout']}`")
    declared = decoded(result_type(op), types.View)
    if len(declared.shape) != len(shape):
        raise not_modelled("a view whose type has another rank than its shape, an obsolete spelling")
    if dtype_of(declared.dtype) != base.buffer.dtype:
        raise not_modelled("a view of another type than its pointer")
    last = tuple(binary("-", extent, ONE) for extent in shape)
    make_room(base._replace(offset=dot(last, strides, base.offset)))
    (name,) = exactly(1, op.results, "result")
    if not lowering.users(name):
        return View(name, base, shape, strides, (ZERO,) * len(shape), shape)
    return declare_view(lowering, name, base, shape, strides)._replace(
        is_nz=op.attributes.get("layout") == "nz"
    )


def _partition(lowering: Lowering, op: Operation) -> View:
    view = lowering.get(exactly(1, op.operands)[0], View)
    offsets, sizes = (
        lowering.scalars(exactly(len(view.shape), group(op, f"{noun}s"), noun)) for noun in ("offset", "size")
    )
    starts = [binary("+", *pair) for pair in zip(view.starts, offsets, strict=True)]
    axes = [*["index"] * len(starts), "row", "column"][-len(starts) :]
    held = (lowering.held(start, axis, LONGEST_BOUND) for start, axis in zip(starts, axes, strict=True))
    return view._replace(starts=tuple(held), sizes=sizes)


def _measure(field: str, lowering: Lowering, op: Operation) -> Scalar:
    source, index = exactly(2, op.operands)
    values: Scalars = getattr(lowering.get(source, View), field)
    axis = lowering.get(index, Scalar).constant
    if axis is None or not 0 <= axis < len(values):
        raise not_modelled("an axis that is not a constant below the view's rank")
    return values[axis]


def _advanced(lowering: Lowering, base: str, offset: str) -> Pointer:
    pointer = lowering.get(base, Pointer)
    return pointer._replace(offset=binary("+", pointer.offset, lowering.get(offset, Scalar)))


def _add_pointer(lowering: Lowering, op: Operation) -> Pointer:
    return _advanced(lowering, *exactly(2, op.operands))


def _element(pointer: Pointer) -> str:
    make_room(pointer)
    return f"{pointer.buffer.name}[{pointer.offset}]"


def _load(lowering: Lowering, op: Operation) -> Scalar:
    pointer = _add_pointer(lowering, op)
    register = lowering.register(exactly(1, op.results, "result")[0], pointer.buffer.dtype)
    lowering.emit(f"LD {register}, {_element(pointer)}")
    return register


def _store(lowering: Lowering, op: Operation) -> None:
    value, base, offset = exactly(3, op.operands)
    lowering.emit(f"ST {_element(_advanced(lowering, base, offset))}, {lowering.get(value, Scalar)}")


def _invalidate(lowering: Lowering, op: Operation) -> None:
    if "all" in op.items or "all" in op.groups:
        lowering.emit("DCCI ENTIRE")
        return
    (operand,) = exactly(1, op.operands)
    line = lowering.meaning(operand)
    address = line.address if isinstance(line, View) else _element(lowering.get(operand, Pointer))
    lowering.emit(f"DCCI {address}")


RULES: dict[str, Rule] = {
    "pto.make_tensor_view": _make_view,
    "pto.partition_view": _partition,
    "pto.get_tensor_view_dim": partial(_measure, "sizes"),
    "pto.get_tensor_view_stride": partial(_measure, "strides"),
    "pto.addptr": _add_pointer,
    "pto.load_scalar": _load,
    "pto.store_scalar": _store,
    "pto.cmo.cacheinvalid": _invalidate,
}
