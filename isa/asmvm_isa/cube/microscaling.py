"""MX products, in which every 32 elements along `k` share a scale that is a power of two."""

from typing import Annotated, Literal

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Fault,
    InstructionSet,
    MultipleOf,
    Region,
    Rules,
    Takes,
    Target,
    Tile,
    Work,
    measures,
    misalignment,
    move,
    when,
)
from asmvm_isa.conditions import of_type, set_to
from asmvm_isa.cube.fractals import FRACTAL_BYTES, distinct, factor, fields
from asmvm_isa.cube.mmad import PRODUCT_RULES, summed_into
from asmvm_isa.dtypes import F4E1M2X2, F4E2M1X2, U8
from asmvm_isa.numeric.microscaling import ADDRESS_RATIO, GROUP, PAIR, STEP, product_flow, product_kernel
from asmvm_isa.numeric.nibbles import PER_BYTE
from asmvm_isa.operands import nothing, round_up
from asmvm_isa.tile.cube.products import Accumulator, Bias

instructions = InstructionSet("Matrix products with MX scales")

Format = Literal["declared", "e2m1", "e1m2"]

_FORMATS = {"e2m1": F4E2M1X2, "e1m2": F4E1M2X2}


@instructions.define(
    "LOAD2D_MX",
    pipe="MTE1",
    rules=[fields(16, "x_start y_start src_stride dst_stride"), fields(8, "x_step y_step")],
)
def load2d_mx(
    target: Target,
    dst: Annotated[Tile, Takes("l0a_mx l0b_mx")],
    src: Annotated[Tile, Takes("l1")],
    *,
    x_step: int,
    y_step: int,
    src_stride: int,
    dst_stride: int,
    x_start: int = 0,
    y_start: int = 0,
) -> Work:
    """Copy the scales of a factor: `x_step` runs of `y_step` fractals, from `y_start` in run `x_start`.

    A fractal of scales is 32 bytes: two scales for each of 16 rows of `a`, or columns of `b`. A run goes
    along `k`, and a stride is the number of fractals from the start of one run to that of the next.
    """
    if not (x_step and y_step):
        return nothing()
    run, skip = (y_step * BLOCK_BYTES, 1), (x_start * src_stride + y_start) * BLOCK_BYTES
    runs = distinct(dst.strided([(x_step, dst_stride * BLOCK_BYTES), run]), "`dst_stride`")
    return move(runs, src.strided([(x_step, src_stride * BLOCK_BYTES), run], skip=skip))


_RULES: Rules = [
    *PRODUCT_RULES,
    fields(1, "gemv"),
    MultipleOf(measures.value("k"), STEP, help="pad both factors with zeros"),
    of_type("c bias", "f32"),
    *when(set_to("a_format", "declared"), of_type("a b", "f8e4m3 f8e5m2"), set_to("b_format", "declared")),
    *when(set_to("a_format", "e2m1 e1m2"), of_type("a b", "u8"), set_to("b_format", "e2m1 e1m2")),
]


@instructions.define("MMAD_MX", pipe="M", rules=_RULES)
def mmad_mx(
    target: Target,
    c: Accumulator,
    a: Annotated[Tile, Takes("l0a", aligned=False)],
    b: Annotated[Tile, Takes("l0b", typed=False, aligned=False)],
    a_scales: Annotated[Tile, Takes("l0a_mx", typed=False)],
    b_scales: Annotated[Tile, Takes("l0b_mx", typed=False)],
    bias: Bias | None = None,
    *,
    m: int,
    k: int,
    n: int,
    a_format: Format = "declared",
    b_format: Format = "declared",
    accumulate: int = 0,
    unit_flag: int = 0,
    gemv: int = 1,
) -> Work:
    """As `MMAD`, but every 32 elements along `k` are first multiplied by `2 ** (scale - 127)`. 255 is NaN.

    The factors are both floats of 8 bits, or both of 4. Those lie two to a `u8`, the first one lowest, and
    `a_format` and `b_format` name their kinds. `a_scales` and `b_scales` stand for their whole memories:
    a factor's scales are at a sixteenth of its address, in runs as for `LOAD2D_MX` with no gaps between.
    """
    if not (m and k and n):
        return nothing()
    if m == 1 and gemv:
        message = "an MX product of one row of consecutive elements is not modelled"
        raise Fault("not-modelled", message, help="lay the row out in fractals, and give `gemv=0`", at="m")
    depth = k if a_format == "declared" else k // PER_BYTE
    for tile in a, b:
        unit = FRACTAL_BYTES * (2 if a_format == "declared" else 1)
        if fault := misalignment(tile.owner, tile.offset, f"this part of `{tile.name}`", unit):
            raise fault
    rows, columns = round_up(m, FRACTAL_ROWS), round_up(n, FRACTAL_ROWS)
    a_type, b_type = _FORMATS.get(a_format, a.dtype), _FORMATS.get(b_format, b.dtype)

    factors = [factor(a, rows, depth), factor(b, columns, depth)]
    scales = [_scales(a_scales, a, rows, k), _scales(b_scales, b, columns, k)]
    return summed_into(
        Work(product_kernel(a_type, b_type), factors + scales, [], product_flow),
        c,
        bias,
        m,
        n,
        accumulate,
        unit_flag,
    )


def _scales(memory: Tile, of: Tile, lines: int, k: int) -> Region:
    run = k // STEP
    down = [(lines // FRACTAL_ROWS, run * BLOCK_BYTES), (FRACTAL_ROWS, PAIR)]
    across = [(run, BLOCK_BYTES), (PAIR, 1)]
    return memory.strided(down + across, skip=of.offset // ADDRESS_RATIO, dtype=U8).reshaped(
        lines, k // GROUP
    )
