"""Moving data between UB and registers."""

from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    AccessKind,
    Address,
    Advance,
    Array,
    Fault,
    Fence,
    Flush,
    InstructionSet,
    Lanes,
    Load,
    Rule,
    Store,
    Target,
    Within,
    measures,
    when,
    wording,
)
from asmvm_isa.conditions import set_to
from asmvm_isa.dtypes import U8, U16, U32, U64
from asmvm_isa.libraries import register_units
from asmvm_isa.register.operands import Mask, Pointer, Reg, lanes

instructions = InstructionSet("Register loads and stores")

LoadDist = Literal[
    "norm", "brc", "blk", "e2b", "us", "ds", "unpack", "unpack4",
    "brc_b8", "brc_b16", "brc_b32", "e2b_b16", "e2b_b32", "us_b8", "us_b16", "ds_b8", "ds_b16",
    "unpack_b8", "unpack_b16", "unpack_b32", "unpack4_b8",
]  # fmt: skip
StoreDist = Literal[
    "norm", "first_element", "pack", "pack4",
    "norm_b8", "norm_b16", "norm_b32", "first_element_b8", "first_element_b16", "first_element_b32",
    "pack_b16", "pack_b32", "pack_b64", "pack4_b32",
]  # fmt: skip
Deinterleaved = Literal["dintlv", "dintlv_b8", "dintlv_b16", "dintlv_b32"]
Interleaved = Literal["intlv", "intlv_b8", "intlv_b16", "intlv_b32"]
Accesses = Literal["VEC_STORE", "VEC_LOAD", "VEC_ALL", "SCALAR_STORE", "SCALAR_LOAD", "SCALAR_ALL"]

_UNSIGNED = {dtype.size: dtype for dtype in (U8, U16, U32, U64)}
_WIDTH_RATIOS = {"unpack": 2, "unpack4": 4, "pack": 2, "pack4": 4}
_WIDTHS = {
    "e2b": (2, 4),
    "us": (1, 2),
    "ds": (1, 2),
    "unpack": (1, 2, 4),
    "unpack4": (1,),
    "pack": (2, 4, 8),
    "pack4": (4,),
}
"""The element sizes of the distributions that do not take them all."""
_STREAMS = 4


def _no_64_bit_form(dist: str, instead: str) -> list[Rule]:
    return when(set_to("dist", dist), Within(measures.element_size("v"), most=4, help=instead))


_BROADCAST_WIDTH = _no_64_bit_form("brc", "load the element with RLOADU, and spread it with RDUP")
_FIRST_ELEMENT_WIDTH = _no_64_bit_form("first_element", "store under a mask of `vl1`, or with RSTOREU")


def _decode(dist: str, v: Reg, at: Address) -> tuple[str, int]:
    """A distribution's name, and the size of the elements that it reads."""
    name, _, bits = dist.partition("_b")
    width = int(bits) // 8 if bits else v.dtype.size
    if not bits and name.startswith("unpack") and width == at.tile.dtype.size * _WIDTH_RATIOS[name]:
        width = at.tile.dtype.size
    if width not in _WIDTHS.get(name, _UNSIGNED):
        spellings = wording.listing((f"`{name}_b{8 * size}`" for size in _WIDTHS[name]), "or")
        message = f"`{name}` does not move elements of {8 * width} bits, which `{v.name}` has"
        raise Fault("operand", message, help=f"name the width: {spellings}", at=v.name)
    return name, width


def _advance(at: Address, step: int) -> Advance | None:
    if not step:
        return None
    if at.cursor is None or at.cursor.implicit:
        raise Fault(
            "operand",
            "a post-update needs a register of its own as the last index",
            help=f"declare `.reg i32 at` and write `{at.tile.name}[at]`",
            at=at.tile.name,
        )
    return Advance(at.cursor, step)


@instructions.define("RLOAD", pipe="V", rules=[register_units(*_BROADCAST_WIDTH)])
def load(target: Target, v: Reg, src: Pointer, dist: LoadDist = "norm", *, post: int = 0) -> Load:
    """Load a vector, and then add `post` to the index register. It may read past its tile.

    `brc` puts one element in every lane, `blk` repeats one block, and `e2b` fills each block with one
    element. `us` takes each element twice, and `ds` the even ones. `unpack` and `unpack4` extend each
    with zeros to two or four times its width. An ending such as `_b16` gives the elements' width;
    without one it is the register's, or the tile's where unpacking makes the one into the other.
    """
    name, width = _decode(dist, v, src)
    vector, advance = target.arch.vector_bytes, _advance(src, post)
    if name == "norm":
        return Load(src, vector, BLOCK_BYTES, [lanes(v)], advance=advance)
    lane = _UNSIGNED[width * _WIDTH_RATIOS.get(name, 1)]
    each, per_block, element = np.arange(vector // lane.size), BLOCK_BYTES // width, _UNSIGNED[width].numpy
    sources = {"brc": each * 0, "blk": each % per_block, "e2b": each // per_block, "us": each // 2}
    picks = each * 2 if name == "ds" else sources.get(name, each)
    size = 2 * vector if name == "ds" else (int(picks.max()) + 1) * width

    def spread(data: Array, out: Array) -> None:
        out[:] = data.view(element)[picks]

    in_order = name not in ("brc", "blk")
    return Load(src, size, min(size, BLOCK_BYTES), [Lanes(v, lane)], spread, advance, in_order)


@instructions.define("RLOAD", pipe="V")
def load_pair(
    target: Target, even: Reg, odd: Reg, src: Pointer, dist: Deinterleaved = "dintlv", *, post: int = 0
) -> Load:
    """Load two vectors' worth: the even elements to one register, and the odd ones to another."""
    if lanes(even).register is lanes(odd).register:
        raise Fault("operand", f"both results go to `{odd.name}`", help="use two registers", at=odd.name)
    lane = _UNSIGNED[_decode(dist, even, src)[1]]

    def split(data: Array, first: Array, second: Array) -> None:
        first[:], second[:] = data.view(lane.numpy).reshape(-1, 2).T

    outputs = [Lanes(even, lane), Lanes(odd, lane)]
    return Load(
        src, 2 * target.arch.vector_bytes, BLOCK_BYTES, outputs, split, _advance(src, post), in_order=True
    )


@instructions.define("RLOADU", pipe="V")
def load_unaligned(target: Target, v: Reg, src: Pointer, *, post: int = 0) -> Load:
    """Load a vector that starts at any element, and then add `post` to the index register."""
    return Load(src, target.arch.vector_bytes, v.dtype.size, [lanes(v)], advance=_advance(src, post))


@instructions.define("RSTORE", pipe="V", rules=[register_units(*_FIRST_ELEMENT_WIDTH)])
def store(
    target: Target, dst: Pointer, v: Reg, p: Mask | None = None, dist: StoreDist = "norm", *, post: int = 0
) -> Store:
    """Store the lanes that `p` has on, and then add `post` to the index register.

    `first_element` stores lane 0 whatever the mask says. `pack` stores the low half of each lane, and
    `pack4` the low quarter. An ending such as `_b32` gives the lanes' width, in place of the register's.
    """
    name, width = _decode(dist, v, dst)
    vector, advance, lane = target.arch.vector_bytes, _advance(dst, post), _UNSIGNED[width]
    if name == "first_element":
        return Store(dst, width, width, [lanes(v)], advance=advance)
    mask = Lanes(p, lane) if p else None
    if name == "norm":
        return Store(dst, vector, BLOCK_BYTES, [lanes(v)], mask=mask, advance=advance)
    ratio = _WIDTH_RATIOS[name]
    part = _UNSIGNED[width // ratio]

    def pack(parts: Array, data: Array) -> None:
        data.view(part.numpy)[:] = parts[::ratio]

    return Store(dst, vector // ratio, BLOCK_BYTES, [Lanes(v, part)], pack, mask, advance)


@instructions.define("RSTORE", pipe="V")
def store_pair(
    target: Target,
    dst: Pointer,
    even: Reg,
    odd: Reg,
    p: Mask | None = None,
    dist: Interleaved = "intlv",
    *,
    post: int = 0,
) -> Store:
    """Store two registers, a lane of each in turn. The mask is ignored."""
    lane = _UNSIGNED[_decode(dist, even, dst)[1]]

    def weave(first: Array, second: Array, data: Array) -> None:
        elements = data.view(lane.numpy)
        elements[::2], elements[1::2] = first, second

    inputs = [Lanes(even, lane), Lanes(odd, lane)]
    return Store(dst, 2 * target.arch.vector_bytes, BLOCK_BYTES, inputs, weave, advance=_advance(dst, post))


def _stream(number: int) -> int:
    if not 0 <= number < _STREAMS:
        raise Fault("operand", f"there is no stream {number}", help=f"use 0 to {_STREAMS - 1}")
    return number


@instructions.define("RSTOREU", pipe="V")
def store_unaligned(
    target: Target, dst: Pointer, v: Reg, n: int, stream: int = 0, *, post: int | None = None
) -> Store:
    """Store the first `n` lanes at any element. An index that is a `.reg` moves past them, or by `post`.

    The bytes past the last whole block wait in the stream for the store that continues them, or for
    `RSTOREU_FLUSH`.
    """
    most, size = target.arch.vector_bytes // v.dtype.size, n * v.dtype.size
    if not 0 <= n <= most:
        raise Fault("operand", f"`{v.name}` has {most} lanes, not {n}", help=f"store 0 to {most} at a time")
    if post is None:
        post = size // dst.tile.dtype.size if dst.cursor and not dst.cursor.implicit else 0
    return Store(dst, size, v.dtype.size, [lanes(v)], advance=_advance(dst, post), stream=_stream(stream))


@instructions.define("RSTOREU_FLUSH", pipe="V")
def flush(target: Target, stream: int = 0) -> Flush:
    """Write the bytes that wait in a stream. Without this they never reach UB."""
    return Flush(_stream(stream))


@instructions.define("RLOAD_MASK", pipe="V")
def load_mask(
    target: Target, p: Mask, src: Pointer, dist: Literal["norm", "us", "ds"] = "norm", *, post: int = 0
) -> Load:
    """Load a mask, lowest bit first. `us` takes each bit twice, and `ds` the even ones."""
    bits = target.arch.vector_bytes
    read = {"norm": bits, "us": bits // 2, "ds": bits * 2}[dist]
    picks = np.arange(bits) * read // bits

    def spread(data: Array, out: Array) -> None:
        out[:] = np.unpackbits(data, bitorder="little")[picks]

    return Load(src, read // 8, min(read // 8, BLOCK_BYTES), [Lanes(p, U8)], spread, _advance(src, post))


def _pack_bits(bits: Array, data: Array) -> None:
    data[:] = np.packbits(bits, bitorder="little")


@instructions.define("RSTORE_MASK", pipe="V")
def store_mask(
    target: Target, dst: Pointer, p: Mask, dist: Literal["norm", "pack"] = "norm", *, post: int = 0
) -> Store:
    """Store a mask, lowest bit first. `pack` drops the odd bits."""
    lane = U8 if dist == "norm" else U16
    size = target.arch.vector_bytes // lane.size // 8
    return Store(dst, size, min(size, BLOCK_BYTES), [Lanes(p, lane)], _pack_bits, advance=_advance(dst, post))


@instructions.define("RSTOREU_MASK", pipe="V")
def store_mask_unaligned(target: Target, dst: Pointer, p: Mask, stream: int = 0) -> Store:
    """Store a bit for each lane of `p`, lowest first, through a stream as RSTOREU does."""
    size = target.arch.vector_bytes // p.dtype.size // 8
    return Store(dst, size, size, [lanes(p)], _pack_bits, stream=_stream(stream))


_KINDS: dict[Accesses, tuple[AccessKind, ...]] = {
    "VEC_STORE": ("vector store",),
    "VEC_LOAD": ("vector load",),
    "VEC_ALL": ("vector load", "vector store"),
    "SCALAR_STORE": ("scalar store",),
    "SCALAR_LOAD": ("scalar load",),
    "SCALAR_ALL": ("scalar load", "scalar store"),
}
_MAY_FOLLOW = {
    "VEC_STORE": ("VEC_LOAD", "VEC_STORE", "SCALAR_LOAD", "SCALAR_STORE"),
    "VEC_LOAD": ("VEC_STORE", "SCALAR_STORE"),
    "VEC_ALL": ("VEC_ALL", "SCALAR_ALL"),
    "SCALAR_STORE": ("VEC_LOAD", "VEC_STORE"),
    "SCALAR_LOAD": ("VEC_STORE",),
    "SCALAR_ALL": ("VEC_ALL",),
}


@instructions.define("mem_bar", pipe="V")
def fence(target: Target, earlier: Accesses, later: Accesses) -> Fence:
    """Order a function's earlier accesses of one kind before its later ones of another.

    One kind is a vector's, and not both are loads. An `_ALL` pairs only with an `_ALL`.
    """
    if later not in _MAY_FOLLOW[earlier]:
        hint = f"after {earlier}, write {wording.listing(_MAY_FOLLOW[earlier], 'or')}"
        raise Fault("operand", f"there is no barrier from {earlier} to {later}", help=hint)
    return Fence(_KINDS[earlier], _KINDS[later])
