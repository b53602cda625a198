"""FIXPIPE, which copies sums out of L0C on flat addresses, and the registers that it obeys."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    FRACTAL_ROWS,
    Array,
    DType,
    Handshake,
    InstructionSet,
    MultipleOf,
    OneOf,
    Reference,
    Region,
    Rules,
    Same,
    SetControl,
    Takes,
    Target,
    Tile,
    Work,
    flows,
    measures,
    misalignment,
    when,
)
from asmvm_isa.atomic_stores import KeptAtomic, atomically
from asmvm_isa.conditions import given, left_out, lies_in, of_type, set_to
from asmvm_isa.cube.fractals import PHASES, UNIT_FLAG, distinct, fields, sums
from asmvm_isa.dtypes import U64
from asmvm_isa.numeric import casts
from asmvm_isa.numeric.quantization import TABLE_ALIGNMENT, quantizer
from asmvm_isa.operands import assign, nothing, round_up
from asmvm_isa.tile.cube.fixpipe import UNIT_FLAG_BYTES, Receiver, check_receivers, sent_to, with_unit_flag
from asmvm_isa.tile.cube.fixpipe_settings import Kept, Settings, kept_word
from asmvm_isa.traits import CubeUnit

instructions = InstructionSet("Copies out of L0C")

Layout = Literal["nd", "nz", "dn"]
Quantization = Literal["none", "scalar", "vector"]

_LINE_BYTES = 64
"""Of one row of a fractal of sums."""


@instructions.define("SET_FIX_QUANT")
def set_quant(target: Target, word: int, *, kept: Kept) -> SetControl:
    """Set the word by which `FIXPIPE` quantises with `quant=scalar`.

    Bits 13 to 31 are the top of an f32, the scale. For a result of 8 bits, bits 37 to 45 are a signed offset,
    and bit 46 says that the result is signed. On 2201, bit 36 first shifts an integer sum right, by one more
    than bits 32 to 35 say, and clamps it to i16. A result of i16 is always shifted so, and not scaled.
    """
    return SetControl(kept._replace(word=word % 2**64))


@instructions.define(
    "SET_FIX_TABLE", rules=[fields(15, "offset"), MultipleOf(measures.value("offset"), TABLE_ALIGNMENT)]
)
def set_table(target: Target, offset: int, *, kept: Kept) -> SetControl:
    """Set how many bytes into its `table` `FIXPIPE` finds its first word. A core starts with 0."""
    return SetControl(kept._replace(table_offset=offset))


@instructions.define("SET_FIX_MATRICES", rules=[fields(16, "count src_stride"), fields(32, "dst_stride")])
def set_matrices(
    target: Target, count: int, *, src_stride: int = 0, dst_stride: int = 0, kept: Kept
) -> SetControl:
    """Have `FIXPIPE` copy `count` matrices, unless its layout is `nz`. A core starts with one.

    From the start of one to the next there are `src_stride` rows of 16 sums, and `dst_stride` elements.
    """
    return SetControl(
        kept._replace(matrices=count, src_matrix_stride=src_stride, dst_matrix_stride=dst_stride)
    )


def _is(option: str, value: int) -> OneOf:
    return OneOf(measures.value(option), (value,))


_RULES: Rules = [
    fields(12, "n"),
    fields(16, "m src_stride"),
    fields(32, "dst_stride"),
    fields(1, "relu channel_split"),
    UNIT_FLAG,
    *when(set_to("quant", "vector"), given("table")),
    *when(set_to("quant", "none scalar"), left_out("table")),
    *when((set_to("quant", "none"), of_type("src", "f32")), of_type("dst", "f32 f16 bf16")),
    *when((set_to("quant", "none"), of_type("src", "i32")), of_type("dst", "i32")),
    *when(
        (set_to("quant", "scalar vector"), of_type("src", "f32")), of_type("dst", "i8 u8 f16 bf16 f32 f8e4m3")
    ),
    *when((set_to("quant", "scalar vector"), of_type("src", "i32")), of_type("dst", "i8 u8 i16 f16 bf16")),
    *when((set_to("layout", "nz"), _is("channel_split", 0)), MultipleOf(measures.value("n"), FRACTAL_ROWS)),
    *when(
        _is("channel_split", 1),
        set_to("layout", "nz"),
        of_type("dst src", "f32"),
        MultipleOf(measures.value("n"), FRACTAL_ROWS // 2),
    ),
    *when(
        set_to("split", "rows cols"),
        lies_in("dst", "ub"),
        Same(measures.dtype("dst src")),
        set_to("quant", "none"),
        set_to("layout", "nd nz"),
    ),
    *when(set_to("split", "rows"), MultipleOf(measures.value("m"), 2)),
    *when(set_to("split", "cols"), MultipleOf(measures.value("n"), 2 * FRACTAL_ROWS)),
]


@instructions.define("FIXPIPE", pipe=BY_PATH, rules=_RULES)
def fixpipe(
    target: Target,
    dst: Annotated[Reference, Takes(typed=False)],
    src: Annotated[Tile, Takes("l0c", aligned=False)],
    table: Annotated[Tile, Takes("fb", typed=False)] | None = None,
    *,
    m: int,
    n: int,
    src_stride: int,
    dst_stride: int,
    layout: Layout = "nd",
    relu: int = 0,
    quant: Quantization = "none",
    channel_split: int = 0,
    unit_flag: int = 0,
    to: Receiver = "vector0",
    split: Literal["none", "rows", "cols"] = "none",
    kept: Kept,
    atomic: KeptAtomic,
) -> Work:
    """Copy `m` rows and `n` columns of sums out of L0C, whatever the layouts and valid shapes.

    In `src`, the columns of fractals lie `src_stride` rows apart. `dst_stride` is in elements: from row to
    row for `nd`, from column to column for `dn`, and from one column of fractals to the next for `nz`. Those
    fractals are 16 wide, or 32 for 8-bit types, or 8 with `channel_split=1`.

    `relu=1` first makes negative sums 0. Then f32 is rounded to the type of `dst`, or the sums are quantised:
    by the word of `SET_FIX_QUANT` with `quant=scalar`, or by a word of `table` for each column with
    `quant=vector`. A quantised result saturates. A store to global memory obeys `SET_ATOMIC`.

    A `unit_flag` of 2 waits until `MMAD` has marked its part of L0C full, and 3 also marks it empty. In UB,
    the result lands in the vector core that `to` names, or each gets a half by `split`.
    """
    check_receivers(target, dst, src, to if split == "none" else "vector1")
    if fault := misalignment(src.owner, src.offset, f"`{src.name}`", _LINE_BYTES):
        raise fault
    matrices = 1 if layout == "nz" else kept.matrices
    if not (m and n and matrices):
        return nothing()
    rows, columns = m // (1 + (split == "rows")), n // (1 + (split == "cols"))
    result = _destination(dst, layout, matrices, rows, columns, dst_stride, bool(channel_split), kept)
    words = [] if table is None else [table.flat(n, skip=kept.table_offset, dtype=U64).reshaped(1, n)]
    convert = _converter(target, src.dtype, dst.dtype, quant, kept.word)

    def kernel(values: Array, *rest: Array) -> None:
        values = values[:, :columns]
        convert(np.maximum(values, values.dtype.type(0)) if relu else values, *rest)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return flows.by_element([undefined[0][:, :columns], *undefined[1:]], values)

    def source(height: int, width: int, skip: int = 0) -> Region:
        return sums(
            src, height, round_up(width, FRACTAL_ROWS), src_stride, (matrices, kept.src_matrix_stride), skip
        )

    work = sent_to(
        Work(kernel, [source(rows, columns), *words], [result], flow), to if split == "none" else ""
    )
    if split != "none":
        second = source(rows, columns, rows if split == "rows" else columns // FRACTAL_ROWS * src_stride)
        work.twin = sent_to(replace(work, inputs=[second]), "vector1")
    if unit_flag:
        with_unit_flag(work, source(round_up(m, FRACTAL_ROWS), n), PHASES[unit_flag], reads=True)
    return work if isinstance(dst, Tile) else atomically(target, work, atomic)


@instructions.define("CLEAR_UNIT_FLAGS", pipe="FIX")
def clear_unit_flags(target: Target, c: Annotated[Tile, Takes("l0c", typed=False)]) -> Work:
    """Mark the bytes of `c` empty, as after a product of which `FIXPIPE` has copied only a part."""
    work = nothing()
    marks = c.strided([(-(-c.capacity_bytes // UNIT_FLAG_BYTES), UNIT_FLAG_BYTES)])
    work.handshake = Handshake(marks, UNIT_FLAG_BYTES, needs_full=True, flips=True, waits=False)
    return work


def _destination(
    dst: Reference, layout: Layout, matrices: int, m: int, n: int, stride: int, is_split: bool, kept: Settings
) -> Region:
    size = dst.dtype.size
    if layout != "nz":
        down, across = (stride * size, size) if layout == "nd" else (size, stride * size)
        region = dst.strided([(matrices, kept.dst_matrix_stride * size), (m, down), (n, across)])
        return distinct(region, "`dst_stride`").reshaped(matrices * m, n)
    width = FRACTAL_ROWS // 2 if is_split else max(FRACTAL_ROWS, BLOCK_BYTES // size)
    if n % width == 0:
        region = dst.strided([(m, width * size), (n // width, stride * size), (width, size)])
    else:
        # Fractals of bytes merge in pairs, and a last one that has no partner stays narrow.
        fractal, column = np.divmod(np.arange(n), width)
        row_length = np.where(fractal < n // width, width, n % width)
        region = dst.picked((fractal * stride + np.arange(m)[:, None] * row_length + column) * size)
    return distinct(region, "`dst_stride`").reshaped(m, n)


def _converter(
    target: Target, source: DType, result: DType, quant: Quantization, word: int | None
) -> Callable[..., object]:
    if quant == "none":
        return assign if source is result else casts.converter(source, result, saturate=target.saturate)
    quantize = quantizer(source, result, shifts=target.arch.trait(CubeUnit).shifts_sums)
    if quant == "vector":
        return quantize
    words = kept_word(word)
    return lambda values, out: quantize(values, words, out)
