"""The types of C++, from the debug information, as element types and as numpy's records."""

from typing import Any

import ml_dtypes
import numpy as np

from asmvm_cpp.ir.debug import Node

_UNSIGNED = ("DW_ATE_unsigned", "DW_ATE_unsigned_char", "DW_ATE_boolean", "DW_ATE_UTF")
_FLOATS = {"float": "f32", "_Float16": "f16", "__bf16": "bf16"}
_SMALL_FLOATS = {"float8_e4m3_t": "f8e4m3", "float8_e5m2_t": "f8e5m2"}
_STRUCTS = ("DW_TAG_structure_type", "DW_TAG_class_type")


def element_type(kind: Node | None) -> str | None:
    """The element type that a type of C++ is, if it is one."""
    if kind and kind.text("tag") == "DW_TAG_enumeration_type":
        base = kind.child("baseType")
        kind = base and base.unqualified()
    if kind is None or kind.kind != "DIBasicType":
        return _SMALL_FLOATS.get(kind.text("name")) if kind else None
    encoding, bits = kind.text("encoding"), kind.number("size")
    if encoding == "DW_ATE_float" or bits not in (8, 16, 32, 64):
        return _FLOATS.get(kind.text("name"))
    return f"{'u' if encoding in _UNSIGNED else 'i'}{bits}"


def record_of(kind: Node | None) -> np.dtype[Any] | None:
    """The layout of a struct, if it is made of numbers, arrays and other such structs."""
    if kind is None or kind.text("tag") not in _STRUCTS or not kind.number("size") or element_type(kind):
        return None
    fields: dict[str, tuple[np.dtype[Any], int]] = {}
    for member in filter(None, kind.children("elements")):
        if member.text("tag") not in ("DW_TAG_member", "DW_TAG_inheritance") or "Static" in member.text(
            "flags"
        ):
            continue
        layout, offset = _layout(member.child("baseType")), member.number("offset") // 8
        if layout is None or "BitField" in member.text("flags"):
            return None
        if member.text("name"):
            fields[member.text("name")] = layout, offset
        else:
            fields |= {name: (each[0], offset + each[1]) for name, each in (layout.fields or {}).items()}
    formats, offsets = [each for each, _ in fields.values()], [each for _, each in fields.values()]
    return np.dtype(
        {"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": kind.number("size") // 8}
    )


def _layout(written: Node | None) -> np.dtype[Any] | None:
    if (kind := written and written.unqualified()) is None:
        return None
    if kind.text("tag") == "DW_TAG_array_type":
        element = _layout(kind.child("baseType"))
        shape = tuple(each.number("count") for each in kind.children("elements") if each)
        return None if element is None or min(shape) < 1 else np.dtype((element, shape))
    if kind.text("name") in ("double", "__bf16"):
        return np.dtype(float if kind.text("name") == "double" else ml_dtypes.bfloat16)
    if (name := element_type(kind)) and name[1:].isdigit():
        return np.dtype(f"{name[0]}{int(name[1:]) // 8}")
    return record_of(kind)
