"""How a copy of a tile out of L0C quantises: by one word, or by a table with a word for each column."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from asmvm.plugin import (
    Architecture,
    Array,
    DType,
    Fault,
    Region,
    Rule,
    Target,
    Tile,
    Work,
    flows,
    misalignment,
    when,
)
from asmvm_isa.conditions import given, lies_in, of_type, set_to, supported
from asmvm_isa.dtypes import F8E4M3, F32, I16, I32, U64
from asmvm_isa.libraries import Library, memory_routines, register_routines
from asmvm_isa.numeric.quantization import TABLE_ALIGNMENT, quantizer
from asmvm_isa.tile.cube.fixpipe import (
    Activation,
    activated,
    rectified,
    sum_type,
)
from asmvm_isa.traits import CubeUnit

_TIMES_ONE = 0x3F800000
_FROM_F32, _FROM_I32 = of_type("src", "f32"), of_type("src", "i32")
_TO_GM, _ON_CHIP = lies_in("dst", "gm"), lies_in("dst", "l1 ub")
_sums_in_f32 = Library(lambda arch: sum_type(arch) == "f32")


def result_types(arch: Architecture) -> Iterable[Rule]:
    if not _sums_in_f32.is_on(arch):
        return [supported("dst", "i8 u8 i16 i32 f16")]
    if memory_routines.is_on(arch):
        return [
            *when((_FROM_F32, _TO_GM), supported("dst", "i8 u8")),
            *when((_FROM_F32, _ON_CHIP), supported("dst", "i8")),
            *when((_FROM_I32, _TO_GM), supported("dst", "i8 u8 f16")),
            *when((_FROM_I32, _ON_CHIP), supported("dst", "i8 u8 i16 f16")),
        ]
    shifted = "" if register_routines.is_on(arch) else " i16"
    return [
        supported("src", "f32 i32"),
        *when(_FROM_F32, supported("dst", "i8 u8 f16 bf16 f32 f8e4m3 hif8")),
        *when(_FROM_I32, supported("dst", "i8 u8 f16 bf16" + shifted)),
    ]


def by_word(arch: Architecture) -> Iterable[Rule]:
    """For an instruction with the option `quant`."""
    return when(given("quant"), lies_in("src", "l0c", help="drop `quant`"), *result_types(arch))


TO_ONE_CORE = when(
    given("quant"), set_to("to", "vector0 vector1", why="a copy that feeds both vector cores cannot quantise")
)


def converted(target: Target, copy: Work, src: Tile, word: int | None, activation: Activation) -> Work:
    return activated(copy, src, activation) if word is None else quantized(target, copy, word, activation)


def require_aligned(fp: Tile) -> None:
    if fault := misalignment(fp.owner, fp.offset, f"`{fp.name}`", TABLE_ALIGNMENT):
        raise fault


def words_of(fp: Tile, columns: int, first: int = 0) -> Region:
    require_aligned(fp)
    return fp.flat(columns, skip=first * U64.size, dtype=U64).reshaped(1, columns)


def quantizing_kernel(
    target: Target, source: DType, result: DType, activation: Activation
) -> Callable[[Array, Array, Array], None]:
    """A kernel `(words, sums, out)`."""
    quantize = quantizer(source, result, shifts=target.arch.trait(CubeUnit).shifts_sums)
    return lambda words, sums, out: quantize(rectified(sums, activation), words, out)


def quantized(target: Target, copy: Work, by: int | Tile, activation: Activation, first: int = 0) -> Work:
    """The copy with another conversion. A table's words, from the `first` on, come before the sums."""
    if copy.is_empty:
        return copy
    [sums], [result] = copy.inputs, copy.outputs
    if not _sums_in_f32.is_on(target.arch) and result.dtype in (I16, I32):
        raise Fault("not-modelled", f"quantising to {result.dtype} on {target.arch.name} is not modelled")
    if register_routines.is_on(target.arch) and not target.mnemonic.startswith("TSTORE"):
        if result.dtype is F32:
            copy, by = replace(copy, faults=[*copy.faults, _unscaled(target, result.name)]), _TIMES_ONE
        if result.dtype is F8E4M3 and isinstance(by, int):
            raise _takes_a_table(target, result.name)
    kernel = quantizing_kernel(target, sums.dtype, result.dtype, activation)
    if isinstance(by, Tile):
        table = words_of(by, sums.shape[1], first)
        return replace(copy, kernel=kernel, inputs=[table, sums], flow=flows.by_element)
    return replace(copy, kernel=partial(kernel, np.array([by % 2**64], np.uint64)), flow=flows.by_element)


def _unscaled(target: Target, dst: str) -> Fault:
    message = f"{target.mnemonic} on {target.arch.name} has no mode that scales to f32, and copies the sums"
    return Fault("operand", message, help="scale them in UB, with `TMULS`", at=dst, severity="warning")


def _takes_a_table(target: Target, dst: str) -> Fault:
    message = f"for f8e4m3, {target.mnemonic} on {target.arch.name} ignores the word and reads some table"
    return Fault("operand", message, help=f"use `{target.mnemonic}_FP`", at=dst)
