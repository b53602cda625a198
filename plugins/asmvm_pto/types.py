"""Decodes the types of tiles, pointers and views. Element types keep their MLIR names, such as `ui32`."""

import functools
import re
from typing import NamedTuple

from asmvm.plugin import Fault

Extent = int | None
"""None is `?`."""


class Scalar(NamedTuple):
    name: str
    """`index`, `i1`, `ui32`, `bf16` and their kin."""


class Pointer(NamedTuple):
    dtype: str
    space: str = "gm"


class View(NamedTuple):
    """A `tensor_view` or a `partition_tensor_view`."""

    dtype: str
    shape: tuple[Extent, ...]


class Tile(NamedTuple):
    space: str
    """`vec`, `mat`, `left`, `right`, `acc`, `bias` or `scaling`."""
    dtype: str
    shape: tuple[int, int]
    valid: tuple[Extent, Extent]
    blayout: str
    slayout: str
    fractal: int
    pad: str | None
    """`zero`, `max` or `min`."""
    compact: str | None


class MultiTile(NamedTuple):
    tile: Tile
    slots: int


class Other(NamedTuple):
    """Any other type, such as `pto.local_array` or `memref`, with what is between its angle brackets."""

    name: str
    parameters: tuple[str, ...]


Type = Scalar | Pointer | View | Tile | MultiTile | Other

_PADS = {"0": None, "1": "zero", "2": "max", "3": "min"}
_COMPACT_MODES = {"0": None, "1": "normal", "2": "row_plus_one", "3": "row_aligned_padding"}
_LAYOUTS = ("row_major", "col_major", "none_box")
_SHAPED = re.compile(r"((?:(?:\d{1,18}|\?)\s*x\s*)*)(\S.*)", re.DOTALL)
_TILE_HELP = "write for example `!pto.tile_buf<vec, 16x64xf32, valid=16x?>`"


@functools.lru_cache(maxsize=4096)
def split(text: str) -> tuple[str, ...]:
    """The parts of a list, cut at the commas that are in no bracket."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"->|[<>()\[\]{},]", text):
        depth += (mark[0] in "<([{") - (mark[0] in ">)]}")
        if mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return tuple(" ".join(part.split()) for part in (*parts, text[start:]) if part.strip())


@functools.lru_cache(maxsize=4096)
def decode(text: str) -> Type:
    """Raises a `Fault` for a type that is malformed."""
    name, bracket, rest = text.removeprefix("!").partition("<")
    parameters = split(rest.removesuffix(">"))
    if not bracket and not text.startswith("!"):
        return Scalar(name)
    if name == "pto.tile_buf":
        return _tile(parameters)
    if name == "pto.multi_tile_buf":
        return _multi_tile(parameters)
    if not parameters:
        return Other(name, ())
    shape, dtype = _shaped(parameters[0])
    # MLIR leaves out the name of a type where the operation implies it.
    if name == "pto.ptr" or not (name or shape or "=" in rest or len(parameters) > 2):
        return Pointer(parameters[0], *re.findall(r"\w+", " ".join(parameters[1:]))[-1:])
    if name == "memref" and len(shape) == 1 and all(part.endswith("<gm>") for part in parameters[1:]):
        return Pointer(dtype)
    if name in ("pto.tensor_view", "pto.partition_tensor_view") or (not name and shape):
        return View(dtype, shape)
    return Other(name, parameters)


def _shaped(text: str) -> tuple[tuple[Extent, ...], str]:
    match = _SHAPED.fullmatch(text)
    assert match, "`split` leaves no blank part"
    return tuple(map(_extent, match[1].split("x")[:-1])), match[2]


def _extent(text: str) -> Extent:
    return None if text.strip() in ("?", "-1") else _count(text)


def _count(text: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,18}\s*", text):
        raise _malformed(f"has `{text[:40]}` where a whole number belongs")
    return int(text)


def _tile(parameters: tuple[str, ...]) -> Tile:
    plain = [part for part in parameters if "=" not in part]
    keys = {k.strip(): v.strip() for k, mark, v in (part.partition("=") for part in parameters) if mark}
    if len(plain) == 2:
        space, (shape, dtype) = plain[0], _shaped(plain[1])
        valid = tuple(map(_extent, keys["valid"].split("x"))) if "valid" in keys else shape
    elif missing := [key for key in ("loc", "dtype", "rows", "cols", "v_row", "v_col") if key not in keys]:
        raise _malformed(f"has no `{missing[0]}`")
    else:
        space, dtype = keys["loc"], keys["dtype"]
        shape = _count(keys["rows"]), _count(keys["cols"])
        valid = _extent(keys["v_row"]), _extent(keys["v_col"])
    if len(shape) != 2 or len(valid) != 2 or shape[0] is None or shape[1] is None:
        raise _malformed("needs two dimensions of a fixed size")
    blayout, slayout = keys.get("blayout", "row_major"), keys.get("slayout", "none_box")
    if blayout not in _LAYOUTS[:2] or slayout not in _LAYOUTS:
        raise _malformed("has a layout that is not `row_major`, `col_major` or, in `slayout`, `none_box`")
    for key, known in (("pad", _PADS), ("compact", _COMPACT_MODES)):
        if keys.get(key, "0") not in known:
            raise _malformed(f"has a `{key}` that is not 0, 1, 2 or 3")
    return Tile(
        space,
        dtype,
        (shape[0], shape[1]),
        (valid[0], valid[1]),
        blayout,
        slayout,
        _count(keys.get("fractal", "512")),
        _PADS[keys.get("pad", "0")],
        _COMPACT_MODES[keys.get("compact", "0")],
    )


def _multi_tile(parameters: tuple[str, ...]) -> MultiTile:
    """The type of a slot is either nested, or written out before the count."""
    key, _, count = "".join(parameters[-1:]).partition("=")
    if key.strip() != "count" or len(parameters) < 2:
        raise _malformed("needs a tile, and then a `count`")
    name, _, nested = parameters[0].partition("<")
    slot = split(nested.removesuffix(">")) if name == "!pto.tile_buf" else parameters[:-1]
    return MultiTile(_tile(slot), _count(count))


def _malformed(problem: str) -> Fault:
    return Fault("syntax", f"a type here {problem}", help=_TILE_HELP)
