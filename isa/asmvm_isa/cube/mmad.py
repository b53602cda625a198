"""The matrix product on flat addresses."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from asmvm.plugin import (
    FRACTAL_ROWS,
    Array,
    ControlRegister,
    InstructionSet,
    OneOf,
    SetControl,
    Takes,
    Target,
    Tile,
    Work,
    measures,
    when,
)
from asmvm_isa.conditions import given, of_type
from asmvm_isa.cube.fractals import PHASES, UNIT_FLAG, factor, fields, require_aligned, sums
from asmvm_isa.cube.nibbles import HAS_NIBBLES
from asmvm_isa.dtypes import F32
from asmvm_isa.numeric.nibbles import PER_BYTE, unpacked
from asmvm_isa.operands import nothing, round_up
from asmvm_isa.tile.cube.fixpipe import with_unit_flag
from asmvm_isa.tile.cube.products import (
    Accumulator,
    Bias,
    check_types,
    orders_itself,
    product_kernel,
    rows_and_columns,
)
from asmvm_isa.traits import CubeUnit

instructions = InstructionSet("Matrix products on flat addresses")

_F32_FRACTION_BITS = 23


class Hf32(NamedTuple):
    is_on: bool = False
    ties_away: bool = False


KeptHf32 = Annotated[Hf32, ControlRegister("the HF32 mode", Hf32())]


@instructions.define("SET_HF32")
def set_hf32(target: Target, mode: Literal["on", "off"], *, kept: KeptHf32) -> SetControl:
    """Choose whether `MMAD` first rounds factors of f32 to HF32. A core starts with it off.

    HF32 keeps 11 bits of the fraction, or 10 on 3510.
    """
    return SetControl(kept._replace(is_on=mode == "on"))


@instructions.define("SET_HF32_ROUNDING")
def set_hf32_rounding(target: Target, mode: Literal["rint", "round"], *, kept: KeptHf32) -> SetControl:
    """Choose whether a tie in rounding to HF32 goes to even, as at the start, or away from zero."""
    return SetControl(kept._replace(ties_away=mode == "round"))


PRODUCT_RULES = [
    fields(12, "m k n", help="split the product"),
    fields(1, "accumulate"),
    UNIT_FLAG,
    *when(given("bias"), OneOf(measures.value("accumulate"), (0,), why="a sum starts from one or the other")),
]


@instructions.define(
    "MMAD",
    pipe="M",
    rules=[*PRODUCT_RULES, fields(1, "gemv k_align nibbles"), *when(HAS_NIBBLES, of_type("a", "i8"))],
)
def mmad(
    target: Target,
    c: Accumulator,
    a: Annotated[Tile, Takes("l0a", aligned=False)],
    b: Annotated[Tile, Takes("l0b", typed=False, aligned=False)],
    bias: Bias | None = None,
    *,
    m: int,
    k: int,
    n: int,
    accumulate: int = 0,
    unit_flag: int = 0,
    gemv: int = 1,
    k_align: int = 0,
    nibbles: int = 0,
    hf32: KeptHf32,
) -> Work:
    """Compute `c = a @ b`, plus `bias` in every row, or plus `c` with `accumulate=1`.

    Whatever was declared, each matrix is taken to be in the layout of its memory, packed to the fractals
    that `m`, `k` and `n` cover. Whole fractals of `c` are written. With `k_align=1`, a row of f32 in L0A is
    padded to 16 elements and not 8. If `m` is 1, `a` is `k` consecutive elements, unless `gemv=0`.
    With `nibbles=1`, an `i8` is two signed elements of 4 bits, the first one lowest, and `k` counts those.

    Types, the order of sums and the need for a barrier are as for `TMATMUL`. A `unit_flag` of 2 waits until
    its part of L0C is empty, and 3 also marks it full for `FIXPIPE`.
    """
    check_types(target, a, b, [c] if bias is None else [c, bias])
    if not (m and k and n):
        return nothing()
    require_aligned(a, b)
    rows = 1 if m == 1 and gemv else round_up(m, FRACTAL_ROWS)
    depth = -(-k // PER_BYTE) if nibbles else k
    left = a.flat(depth).reshaped(1, depth) if rows == 1 else factor(a, rows, depth, bool(k_align))
    multiply = product_kernel(a.dtype, c.dtype, accumulates=bias is not None or bool(accumulate))
    bits = target.arch.trait(CubeUnit).hf32_bits if hf32.is_on and a.dtype is F32 else None

    def elements(arrays: Sequence[Array]) -> list[Array]:
        return [(unpacked(each) if nibbles else each)[:, :k] for each in arrays[:2]]

    def kernel(*arrays: Array) -> None:
        factors = elements(arrays)
        if bits:
            factors = [_shortened(each, bits, hf32.ties_away) for each in factors]
        multiply(*factors, *arrays[2:])

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return rows_and_columns([*elements(undefined), *undefined[2:]], values)

    product = Work(kernel, [left, factor(b, round_up(n, FRACTAL_ROWS), depth)], [], flow)
    return summed_into(product, c, bias, m, n, accumulate, unit_flag)


def summed_into(
    product: Work, c: Tile, bias: Tile | None, m: int, n: int, accumulate: int, unit_flag: int
) -> Work:
    """Complete a product that has only its factors: add its result, what that starts from, and its order."""
    rows, columns = round_up(m, FRACTAL_ROWS), round_up(n, FRACTAL_ROWS)
    result = sums(c, product.inputs[0].shape[0], columns, rows)
    starts = [result] * accumulate if bias is None else [bias.flat(columns).reshaped(1, columns)]
    product.inputs, product.outputs = [*product.inputs, *starts], [result]
    product.barrier_before = product.barrier_after = orders_itself(m, n)
    return with_unit_flag(product, sums(c, rows, columns, rows), PHASES[unit_flag], reads=False)


def _shortened(values: Array, fraction_bits: int, ties_away: bool) -> Array:
    dropped = _F32_FRACTION_BITS - fraction_bits
    bits = values.view(np.uint32)
    half = (1 << dropped - 1) - 1 + (1 if ties_away else bits >> dropped & 1)
    return np.where(np.isfinite(values), (bits + half >> dropped << dropped).view(np.float32), values)
