"""The copies of tiles out of L0C that quantise by a table, and the settings that a push quantises by."""

from typing import Annotated

import numpy as np

from asmvm.plugin import (
    BY_PATH,
    InstructionSet,
    Rules,
    SetControl,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
)
from asmvm_isa.atomic_stores import Atomic, KeptAtomic, atomically
from asmvm_isa.dtypes import F32
from asmvm_isa.numeric.quantization import SIGNED
from asmvm_isa.operands import style_of
from asmvm_isa.tile.cube.fixpipe import (
    Activation,
    Phase,
    Receiver,
    awaiting_product,
    check_receivers,
    converting_copy,
    leaving_l0c,
    sent_to,
)
from asmvm_isa.tile.cube.fixpipe_settings import Kept
from asmvm_isa.tile.cube.quantization import quantized, require_aligned, result_types
from asmvm_isa.tile.movement import move, move_rules, transfer

instructions = InstructionSet("Quantising copies of tiles")

Sums = Annotated[Tile, Takes("l0c")]
Table = Annotated[Tile, Takes("fb", typed=False)]
OnChip = Annotated[Tile, Takes("l1 ub", typed=False)]
InMemory = Annotated[Tensor, Takes(typed=False)]

_STORE_RULES: Rules = (result_types, *transfer.STORE_RULES)
_MOVE_RULES: Rules = (result_types, *move_rules.MOVE_RULES)
_EXTRACT_RULES: Rules = (result_types, *move_rules.EXTRACT_RULES)
_INSERT_RULES: Rules = (result_types, *move_rules.INSERT_RULES)


@instructions.define("TSTORE_FP", pipe=BY_PATH, rules=_STORE_RULES)
def store_by_table(
    target: Target,
    dst: InMemory,
    src: Sums,
    fp: Table,
    *,
    atomic: Atomic = "none",
    activation: Activation = "none",
    kept_atomic: KeptAtomic,
) -> Work:
    """As `TSTORE` with `quant`, but `fp` has one for each column. 2201 starts with a barrier on FIX."""
    tile, window = transfer.matched(target, src, dst)
    store = quantized(target, converting_copy(target, window, tile), fp, activation)
    store.barrier_before = style_of(target) == "memory"
    return leaving_l0c(atomically(target, store, kept_atomic.unless(atomic)), src, "unspecified")


@instructions.define("TMOV_FP", pipe=BY_PATH, rules=_MOVE_RULES)
def move_by_table(
    target: Target,
    dst: OnChip,
    src: Sums,
    fp: Table,
    *,
    phase: Phase = "unspecified",
    activation: Activation = "none",
    to: Receiver = "vector0",
) -> Work:
    """As `TMOV` with `quant`, but `fp` has one for each column."""
    check_receivers(target, dst, src, to)
    copy = quantized(target, move.whole_tile(target, dst, src), fp, activation)
    return awaiting_product(sent_to(copy, to), src, phase)


@instructions.define("TEXTRACT_FP", pipe=BY_PATH, rules=_EXTRACT_RULES)
def extract_by_table(
    target: Target,
    dst: OnChip,
    src: Sums,
    fp: Table,
    row: int,
    col: int,
    *,
    activation: Activation = "none",
    to: Receiver = "vector0",
) -> Work:
    """As `TEXTRACT` with `quant`, but `fp` has one for each column of `src`, so it is read from `col` on."""
    check_receivers(target, dst, src, to)
    return sent_to(quantized(target, move.part_out(target, dst, src, row, col), fp, activation, col), to)


@instructions.define("TINSERT_FP", pipe=BY_PATH, rules=_INSERT_RULES)
def insert_by_table(
    target: Target,
    dst: OnChip,
    src: Sums,
    fp: Table,
    row: int,
    col: int,
    *,
    activation: Activation = "none",
    to: Receiver = "vector0",
) -> Work:
    """As `TINSERT` with `quant`, but `fp` has one for each column of `src`, whatever `col` is."""
    check_receivers(target, dst, src, to)
    return sent_to(quantized(target, move.part_in(target, dst, src, row, col), fp, activation), to)


@instructions.define("SET_QUANT_SCALAR")
def set_quant_scalar(target: Target, scale: float, *, signed: int = 0, kept: Kept) -> SetControl:
    """`SET_FIX_QUANT` with the bits of an f32 `scale`, for an 8-bit result that is `signed` or not.

    The routine extends the sign, so a negative scale also sets the shift, and an offset of -1.
    """
    bits = int(F32.scalar(scale).view(np.int32)) % 2**64
    return SetControl(kept._replace(word=bits & ~SIGNED | SIGNED * bool(signed)))


@instructions.define("SET_QUANT_VECTOR")
def set_quant_vector(
    target: Target, fp: Annotated[Tile, Takes("fb", written=False)], *, kept: Kept
) -> SetControl:
    """`SET_FIX_TABLE` with the address of `fp`, for a `FIXPIPE` whose `table` is at the start of FB."""
    require_aligned(fp)
    return SetControl(kept._replace(table_offset=fp.offset))
