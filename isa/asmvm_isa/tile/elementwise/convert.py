"""Conversion of a tile to another element type."""

from collections.abc import Sequence

import numpy as np

from asmvm.plugin import (
    Array,
    Either,
    Fault,
    InstructionSet,
    OneOf,
    Rules,
    Same,
    Stackable,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    flows,
    measures,
    when,
)
from asmvm_isa.conditions import all_columns_valid, laid_out, packing, pairs_in_blocks, several_rows
from asmvm_isa.conversion import (
    Switch,
    conversion_steps,
    kernel_for,
    mode_rules,
    require_pair,
    saturates,
    wider_lanes,
)
from asmvm_isa.dtypes import F16, F32, I8, I16, I32, I64, U8
from asmvm_isa.libraries import memory_routines, register_routines
from asmvm_isa.numeric.casts import Converter, converter
from asmvm_isa.numeric.nibbles import PER_BYTE, paired, unpacked
from asmvm_isa.operands import AnyVec, style_of, works_in_memory
from asmvm_isa.steps import MOST_REPEATS, by_flat_repeats
from asmvm_isa.tile.routines import flat_scratch
from asmvm_isa.traits import Rounding, TileRoutines

instructions = InstructionSet("Conversion of tiles")

_WRAPPED_BY_WAY_OF_I32 = ((F32, I16), (F16, I16), (F16, I8))
"""What the routines wrap in two steps, as PyTorch does. `memory` routines need `tmp` for that."""
_WRAPPED_BY_DEFAULT = (*_WRAPPED_BY_WAY_OF_I32, (F16, U8), (I64, I32), (I32, I16))
_I32_LANES = 64

_AS_FLAT_STORAGE = "the routine converts such tiles as flat storage"
_RULES: Rules = [
    lambda arch: mode_rules(arch.trait(TileRoutines).casts, "dst", "src"),
    *when(Within(packing("dst"), least=2), laid_out("dst src", "row"), OneOf(packing("src"), (1,))),
    *when(Within(packing("src"), least=2), laid_out("dst src", "row")),
    memory_routines(
        Either(
            laid_out("dst src", "row"),
            OneOf(measures.valid_shape("dst"), ((1, 1),)),
            why="the routine steps through its operands as rows of consecutive elements",
        )
    ),
    register_routines(
        *pairs_in_blocks("dst"),
        *pairs_in_blocks("src"),
        Either(Same(measures.layout("dst src")), OneOf(measures.valid_shape("dst"), ((1, 1),))),
        *when(
            (laid_out("dst", "col nz zn zz nn"), Within(measures.columns("dst"), least=2)),
            Same(measures.shape("dst src"), why=_AS_FLAT_STORAGE),
            all_columns_valid("dst", why=_AS_FLAT_STORAGE),
        ),
        *when(
            (
                all_columns_valid("dst"),
                all_columns_valid("src"),
                several_rows("dst"),
                Same(packing("dst src")),
            ),
            Same(
                measures.columns("dst src"),
                why=_AS_FLAT_STORAGE,
                help="give `{src}` the valid shape of `{dst}`, with `valid=`, `TSETVALID` or a window",
            ),
        ),
    ),
]


@instructions.define("TCVT", pipe="V", rules=_RULES)
def convert(
    target: Target, dst: AnyVec, src: AnyVec, round_: Rounding = "rint", sat: Switch | None = None
) -> Work:
    """Convert `src` to the type of `dst`, rounding once.

    `rint` rounds to nearest with ties to even, `round` with ties away from zero; `floor`, `ceil` and
    `trunc` round down, up and toward zero; `odd` truncates and sets the last bit if anything was lost.
    `none` is `trunc` from a float to an integer, except on the Kirins, and otherwise `rint`. The chips
    have `odd` only for f32 to f16, and elsewhere take it as `none`; they ignore the mode for 8-bit
    floats and for i32 to f16. f32 to f32 rounds to a whole number.

    A chip always rounds to hif8 as `round` does. A tile of 4-bit pairs is half as wide as the other; they
    always saturate, NaN gives 0, and a chip zeroes the rest of each row of pairs that it writes.

    With `sat=on` an integer result is clamped, and with `sat=off` it keeps the low bits of a finite
    value; NaN gives 0. Left out, it is `off` for f16 to i8, u8 or i16, f32 or i32 to i16, and i64 to
    i32, and otherwise `on`. Without `tmp`, 2201 obeys `off` only for those six pairs.

    On the register-based chips `sat` also decides whether an f16 or bf16 result stops at the largest
    finite value, with 0 for NaN. Their other float results, and all on 2201, do so only in a run that
    saturates. On 2201, i32 to f16 starts with a barrier on V.
    """
    return _convert(target, dst, src, None, round_, sat)


@instructions.define("TCVT", pipe="V", rules=_RULES)
def convert_with_tmp(
    target: Target,
    dst: AnyVec,
    src: AnyVec,
    tmp: AnyVec,
    round_: Rounding = "rint",
    sat: Switch | None = None,
) -> Work:
    """The same. 2201 works in `tmp` to wrap f32 to i16, and f16 to i16 or i8, by way of i32.

    Infinity then gives -1, and its negative 0, as they do without `tmp` on the register-based chips.
    From f16, the routine ends in a barrier on V.
    """
    return _convert(target, dst, src, tmp, round_, sat)


def _convert(
    target: Target, dst: Tile, src: Tile, tmp: Tile | None, mode: Rounding, sat: Switch | None
) -> Work:
    pair, style, in_memory = (src.dtype, dst.dtype), style_of(target), works_in_memory(target)
    if cast := require_pair(target, target.arch.trait(TileRoutines).casts, dst, src):
        mode = cast.modes[mode]
    elif mode == "none" and not dst.dtype.is_float:
        mode = "trunc"
    if sat is None or (in_memory and tmp is None and sat == "off"):
        wraps = pair in _WRAPPED_BY_DEFAULT
    else:
        wraps = sat == "off"
    by_way_of_i32 = (
        wraps and pair in _WRAPPED_BY_WAY_OF_I32 and (tmp is not None if in_memory else bool(cast))
    )
    if by_way_of_i32:
        kernel = _by_way_of_i32(src, mode, clamp=in_memory)
    else:
        saturate = _saturates_floats(target, dst, sat)
        kernel = kernel_for(dst, src, mode, saturate=saturate, clamp=not wraps, in_memory=in_memory)
    if dst.dtype.packing != src.dtype.packing:
        return _repacking(target, dst, src, kernel)
    shape = common_shape(dst, src)
    source, result = src.shaped(*shape), dst.shaped(*shape)
    is_flat = style != "memory" and shape[1] == dst.owner.capacity[1] == src.owner.capacity[1]
    steps = by_flat_repeats(wider_lanes(dst, src)) if is_flat else conversion_steps(target, dst, src)
    work = Work(Stackable(kernel), [source], [result], flows.by_element, overlap=steps)
    if in_memory and not work.is_empty:
        work.barrier_before = pair == (I32, F16)
        if by_way_of_i32 and tmp is not None:
            work.scratch = work.written_early = [flat_scratch(target, tmp, _scratch_size(result, source))]
            work.read_early, work.barrier_after = work.inputs, src.dtype is F16
    return work


def _repacking(target: Target, dst: Tile, src: Tile, convert: Converter) -> Work:
    """To or from floats of 4 bits, whose tile is half as wide as the other."""
    (rows, columns), packs = common_shape(dst), dst.dtype.packing > 1
    result = dst.shaped(rows, columns)
    source = src.shaped(rows, columns * PER_BYTE if packs else -(-columns // PER_BYTE))
    on_chip = style_of(target) != "ideal"
    is_flat = all(tile.columns == tile.owner.capacity[1] for tile in (dst, src))
    if on_chip and is_flat and rows > 1 and source.columns != src.columns:
        message = f"`{dst.name}` and `{src.name}` differ in their numbers to a row, but {_AS_FLAT_STORAGE}"
        raise Fault("operand", message, help="make the tile of pairs half as wide as the other", at=src.name)

    def widen(pairs: Array, out: Array) -> None:
        numbers = np.empty((rows, pairs.shape[1] * PER_BYTE), out.dtype)
        convert(pairs, numbers)
        out[...] = numbers[:, :columns]

    def narrow(numbers: Array, out: Array) -> None:
        convert(numbers, out[:, :columns])
        out[:, columns:] = 0

    if not packs:
        return Work(
            widen, [source], [result], lambda masks, _: unpacked(masks[0])[:, :columns] != 0, overlap="never"
        )
    width = dst.capacity[1] if on_chip and not dst.is_window else columns

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return np.pad(paired((undefined[0] != 0) * np.uint8(0xF)), ((0, 0), (0, width - columns)))

    return Work(narrow, [source], [dst.shaped(rows, width)], flow, overlap="never")


def _saturates_floats(target: Target, dst: Tile, sat: Switch | None) -> bool:
    if style_of(target) == "ideal":
        return saturates(target, sat)
    obeys_sat = not works_in_memory(target) and dst.dtype.size == F16.size
    return sat != "off" if obeys_sat else target.saturate


def _by_way_of_i32(src: Tile, mode: Rounding, *, clamp: bool) -> Converter:
    to_i32 = converter(src.dtype, I32, mode, clamp=clamp)

    def kernel(values: Array, out: Array) -> None:
        wide = np.empty(values.shape, I32.numpy)
        to_i32(values, wide)
        out[...] = wide

    return kernel


def _scratch_size(dst: Tile, src: Tile) -> int:
    """The bytes of `tmp` that a `memory` routine reaches."""
    if src.dtype is F16:
        lanes = min(dst.columns, _I32_LANES)
        # On the way to i8, the second half of a repeat holds a mask of 16-bit lanes.
        return max(lanes * I32.size, (_I32_LANES + lanes) * I16.size if dst.dtype is I8 else 0)
    repeats, rest = divmod(dst.columns, _I32_LANES)
    # The rests of many rows are converted at once, and keep the pitch of the source.
    rests = rest and (min(dst.rows, MOST_REPEATS) - 1) * src.owner.capacity[1] + rest
    return I32.size * max(min(repeats, MOST_REPEATS) * _I32_LANES, rests)
