"""Moving tiles and their parts from one place on the chip to another."""

from dataclasses import replace
from typing import Annotated, Literal

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    DEBUG_ASSERT,
    FRACTAL_ROWS,
    Fault,
    InstructionSet,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    move,
)
from asmvm_isa.operands import AnyTile, Vec, copy_of_two, is_one_element, nothing, round_up, style_of
from asmvm_isa.steps import REPEAT_BYTES, by_repeats
from asmvm_isa.tile.cube.fixpipe import (
    Activation,
    Phase,
    Receiver,
    activated,
    awaiting_product,
    check_conversion,
    check_receivers,
    converting_copy,
    sent_to,
    with_unit_flag,
)
from asmvm_isa.tile.cube.packing import (
    as_stored,
    is_compact,
    packed,
    pitch_clash,
    pitch_fault,
    require_packed,
    whole_fractals,
)
from asmvm_isa.tile.cube.quantization import TO_ONE_CORE, by_word, converted
from asmvm_isa.tile.movement.move_rules import (
    EXTRACT_PAIR_RULES,
    EXTRACT_RULES,
    EXTRACTED_SUMS,
    INSERT_RULES,
    MOVE_RULES,
    ROUNDED_INTO_L1,
)
from asmvm_isa.tile.movement.nibbles import transposes_pairs, transposing_move
from asmvm_isa.tile.movement.scales import into_scale_memory
from asmvm_isa.tile.routines import S_TO_V, V_TO_S

instructions = InstructionSet("Tile moves")

Receivers = Literal["vector0", "vector1", "rows", "cols"]

SCALE_MEMORIES = "l0a_mx", "l0b_mx"


@instructions.define("TMOV", pipe=BY_PATH, rules=(by_word, *TO_ONE_CORE, *MOVE_RULES, ROUNDED_INTO_L1))
def tmov(
    target: Target,
    dst: AnyTile,
    src: Tile,
    *,
    phase: Phase = "unspecified",
    activation: Activation = "none",
    quant: int | None = None,
    to: Receivers = "vector0",
) -> Work:
    """Copy `src` to `dst`. The two spaces choose the pipe, and the changes of layout that a chip makes.

    From L0C, f32 may be rounded to f16 or bf16; into BIAS, 16-bit floats may be widened to f32; within
    UB, the bits of a type may become another type of its size.

    `cpu` copies the valid region of `dst`. A chip copies from L1 the declared shape, or the valid
    fractals of a compact `dst`; from L0C the valid region of `src`, with all its rows if `dst` is `nz`;
    and within UB what is valid in both, on 2201 to the end of each row's last 32-byte block.

    MX scales go from L1 into L0A_MX in the layout `zz`, and into L0B_MX in `nn`. Floats of 4 bits are
    paired along the columns in `nz` and along the rows in `zn`, so a transposing move changes their shape.

    A copy out of L0C may apply an `activation` before it converts. Where cube and vector cores are
    apart, a copy into UB lands in the vector core that `to` names; `rows` and `cols` give each of the
    two its half of `src`, unconverted. A copy from UB into L1 lands in the cube core.

    `quant` is as for `TSTORE`, except that 3510 ignores it if `dst` is f32, and cannot apply it to f8e4m3.
    """
    check_receivers(target, dst, src, to)
    if to in ("rows", "cols"):
        return _dealt(target, dst, src, to, phase, activation)
    is_within_ub = dst.space == src.space == "ub"
    if quant is None and not (is_within_ub and dst.dtype.size == src.dtype.size):
        check_conversion(target, dst, src)
    copy = converted(target, whole_tile(target, dst, src), src, quant, activation)
    return awaiting_product(sent_to(copy, to), src, phase)


def whole_tile(target: Target, dst: Tile, src: Tile) -> Work:
    if transposes_pairs(dst, src) or dst.space in SCALE_MEMORIES:
        return part_out(target, dst, src, 0, 0)
    if style_of(target) == "ideal":
        return _exact_copy(target, dst.shaped(*common_shape(dst, src)), src)
    if dst.space == src.space == "ub":
        return _move_within_ub(target, dst, src)
    if src.space == "l0c":
        return _from_l0c(target, dst, src.shaped(*common_shape(src, dst)))
    return _extract(target, dst.shaped(*common_shape(dst, src)), src, 0, 0)


def _dealt(target: Target, dst: Tile, src: Tile, split: str, phase: Phase, activation: Activation) -> Work:
    """Each vector core gets a half of `src`, at the start of its own `dst`."""
    if dst.dtype is not src.dtype:
        message = f"a copy that feeds both vector cores cannot convert, but `{dst.name}` is {dst.dtype}"
        raise Fault("operand", message, help=f"declare it as {src.dtype}, and add a `TCVT`", at=dst.name)
    if not src.size:
        return nothing()
    rows, columns = src.rows, src.columns
    if dst.layout == "nz":
        _require_declared_pitch(target, src)
        rows, columns = src.capacity[0], round_up(columns, FRACTAL_ROWS * (1 + (split == "cols")))
    whole = src.shaped(rows, columns) if dst.layout == "nz" else as_stored(src)
    side, unit = (rows, 2) if split == "rows" else (columns, 2 * FRACTAL_ROWS)
    if side % unit:
        message = f"`{src.name}` has {side} valid {split}, but FIX can halve only a multiple of {unit}"
        raise Fault("operand", message, help="pad the product, or copy it to one vector core", at=src.name)
    down, across = (rows // 2, 0) if split == "rows" else (0, columns // 2)
    half = rows - down, columns - across
    first, second = (
        sent_to(activated(move(dst.shaped(*half), whole.window(*start, *half)), src, activation), to)
        for start, to in (((0, 0), "vector0"), ((down, across), "vector1"))
    )
    return with_unit_flag(replace(first, twin=second), whole, phase, reads=True)


@instructions.define(
    "TEXTRACT", pipe=BY_PATH, rules=(by_word, *EXTRACT_RULES, EXTRACTED_SUMS, ROUNDED_INTO_L1)
)
def textract(
    target: Target,
    dst: AnyTile,
    src: Tile,
    row: int = 0,
    col: int = 0,
    *,
    activation: Activation = "none",
    quant: int | None = None,
    to: Receiver = "vector0",
) -> Work:
    """Copy the valid region of `dst` from the part of `src` that starts at `row` and `col`.

    Conversions are those of `TMOV`, and so is how much of L0A or L0B it fills. `dst` may lie within
    `src`, if no element is overwritten before it is read. Within UB, a chip copies a single element
    on S, between flags with the event id 0. The options are as for `TMOV`.
    """
    check_receivers(target, dst, src, to)
    if quant is None:
        check_conversion(target, dst, src)
    return sent_to(converted(target, part_out(target, dst, src, row, col), src, quant, activation), to)


def part_out(target: Target, dst: Tile, src: Tile, row: int, col: int) -> Work:
    if not dst.size:
        return nothing()
    if transposes_pairs(dst, src):
        return transposing_move(target, dst, src, row, col)
    src.window(row, col, *common_shape(dst))  # Refuses a part that lies outside.
    if dst.space in SCALE_MEMORIES:
        return into_scale_memory(target, dst, src, row, col)
    if style_of(target) == "ideal":
        return replace(_exact_copy(target, dst, src, row, col), overlap="any")
    work = _extract(target, dst, src, row, col)
    if src.space != "ub" and style_of(target) == "memory":
        work.faults = _overhang(target, dst, src, row, col)
    return work


@instructions.define("TEXTRACT", pipe="V", rules=EXTRACT_PAIR_RULES)
def textract_pair(
    target: Target,
    first: Vec,
    second: Annotated[Tile, Takes("ub", written=True)],
    src: Vec,
    row0: int,
    col0: int,
    row1: int,
    col1: int,
) -> Work:
    """Copy two parts of a `row` tile in UB to the valid regions of two `nz` tiles.

    A chip copies a single element on S, between flags with the event id 0, and so does 2201 with a
    part that does not start on a 32-byte boundary.
    """
    parts = [
        (dst, src.window(row, col, *common_shape(dst)), col)
        for dst, row, col in ((first, row0, col0), (second, row1, col1))
    ]
    style, block = style_of(target), BLOCK_BYTES // src.dtype.size
    for dst, _, _ in parts:
        if style == "register" and dst.size > 1:
            _require_pitch_of_valid_rows(target, dst)
    work = copy_of_two([part for _, part, _ in parts], [dst for dst, _, _ in parts])
    work.overlap = "never"
    by_scalar_unit = [dst.size == 1 or (style == "memory" and col % block != 0) for dst, _, col in parts]
    if style != "ideal" and any(by_scalar_unit):
        work.flags_before, work.flags_after, work.barrier_after = [V_TO_S], [S_TO_V], by_scalar_unit[1]
    if (
        style == "memory"
        and src.dtype.size == 1
        and any(
            dst.columns % 2 and not scalar for (dst, _, _), scalar in zip(parts, by_scalar_unit, strict=True)
        )
    ):
        work.borrows = "ub"  # An odd number of bytes goes by way of f16.
    return work


@instructions.define("TINSERT", pipe=BY_PATH, rules=(by_word, *TO_ONE_CORE, *INSERT_RULES, ROUNDED_INTO_L1))
def tinsert(
    target: Target,
    dst: AnyTile,
    src: Tile,
    row: int = 0,
    col: int = 0,
    *,
    activation: Activation = "none",
    quant: int | None = None,
    to: Receivers = "vector0",
) -> Work:
    """Copy the valid region of `src` to the part of `dst` that starts at `row` and `col`.

    Conversions are those of `TMOV`. The rest of `dst` is left alone, except that a chip fills the
    32-byte blocks of an `nz` tile to their ends, and from L0C copies every declared row into one.
    A single element is copied as `TEXTRACT` does. The options are as for `TMOV`.
    """
    check_receivers(target, dst, src, to)
    if to in ("rows", "cols"):
        return _dealt(target, dst.window(row, col, 1, 1), src, to, "unspecified", activation)
    if quant is None:
        check_conversion(target, dst, src)
    return sent_to(converted(target, part_in(target, dst, src, row, col), src, quant, activation), to)


def part_in(target: Target, dst: Tile, src: Tile, row: int, col: int) -> Work:
    shape = common_shape(src)
    if not src.size:
        return nothing()
    part = dst.window(row, col, *shape)
    if style_of(target) == "ideal":
        return _exact_copy(target, part, src)
    if src.space == "l0c":
        if dst.layout != "nz" and not is_compact(src):
            require_packed(src, shape, target.mnemonic)
        work = _from_l0c(target, part, src)
        if style_of(target) == "memory":
            work.faults = _overhang(target, src, dst, row, col)
        return work
    if dst.space == "l1":
        return move(*(_to_ends_of_blocks(part, src) if src.layout != "zn" else (part, src)))
    by_scalar_unit = src.layout == "row" or style_of(target) == "memory"
    return (
        _single(part, src) if is_one_element(src) and by_scalar_unit else _part_within_ub(target, part, src)
    )


def _exact_copy(target: Target, dst: Tile, src: Tile, row: int = 0, col: int = 0) -> Work:
    """The valid region of `dst` and no more."""
    src = as_stored(src)
    part = src.window(row, col, dst.rows, dst.columns) if row or col else src.shaped(dst.rows, dst.columns)
    if dst.space == src.space == "ub":
        return move(dst, part)
    return converting_copy(target, as_stored(dst), part)


def _extract(target: Target, dst: Tile, src: Tile, row: int, col: int) -> Work:
    if not dst.size:
        return nothing()
    if dst.space in ("l0a", "l0b"):
        return _into_l0(target, dst, src, row, col)
    if dst.space in ("bias", "fb"):
        shape = dst.shape if dst.is_window or src.is_window else dst.capacity
        return converting_copy(target, dst.shaped(*shape), src.shaped(*shape))
    if src.space == "l0c":
        if dst.space == "l1":
            _require_declared_pitch(target, src)
        part = (as_stored(src) if dst.space == "ub" else src).window(row, col, dst.rows, dst.columns)
        return converting_copy(target, *_to_ends_of_blocks(dst, part))
    part = src.window(row, col, dst.rows, dst.columns)
    if dst.space == "ub":
        return _single(dst, part) if is_one_element(dst) else _part_within_ub(target, dst, part)
    if dst.layout == "row":
        return move(dst, part)
    require_packed(dst, (dst.rows, dst.columns), target.mnemonic, may_be_compact=False)
    return move(*_grown(dst, part, *whole_fractals(dst).shape))


def _into_l0(target: Target, dst: Tile, src: Tile, row: int, col: int) -> Work:
    shape = dst.rows, dst.columns
    part = src.window(row, col, *shape) if row or col else src.shaped(*shape)
    if src.owner.capacity[0] == 1:
        if dst.owner.capacity[0] > 1:
            message = f"{target.mnemonic} keeps a vector in one run, but `{dst.name}` is in fractals"
            raise Fault("operand", message, help=f"declare `{dst.name}` with one row", at=dst.name)
        return move(
            *_grown(dst, part, 1, round_up(dst.columns, FRACTAL_ROWS * BLOCK_BYTES // dst.dtype.size))
        )
    transposes = src.layout[1] != dst.layout[1]
    is_memory_l0a = style_of(target) == "memory" and dst.space == "l0a"
    packs_unasked = (
        transposes and dst.dtype.size == 1 and not (is_memory_l0a and target.mnemonic == "TEXTRACT")
    )
    if is_compact(dst) or (packs_unasked and not dst.is_window and dst.layout == dst.owner.space.layout):
        if transposes and is_memory_l0a:
            _require_depth_of_squares(target, dst)
        dst = packed(dst, *shape)
        return move(*_grown(dst, part, *dst.capacity))
    if dst.is_window:
        require_packed(dst, shape, target.mnemonic)
        return move(dst, part)
    if dst.dtype.size == 1:
        require_packed(dst, shape, "a product")
    return move(*_grown(dst, part, *dst.capacity))


def _require_depth_of_squares(target: Target, dst: Tile) -> None:
    """f32 is transposed in squares of two fractals, but a product steps by single ones."""
    depth = round_up(dst.columns, FRACTAL_ROWS)
    if clash := pitch_clash(dst, (dst.rows, dst.columns), (dst.rows, depth)):
        raise Fault(
            "operand",
            f"{target.mnemonic} transposes into `{dst.name}` at a pitch of {depth} columns, but a product "
            f"reads it at a pitch of {clash[0]}",
            help=f"give `{dst.name}` {depth} valid columns, padded with zeros, or keep the source in `nz`",
            at=dst.name,
        )


def _from_l0c(target: Target, dst: Tile, src: Tile) -> Work:
    if not src.size:
        return nothing()
    if dst.layout != "nz":
        return converting_copy(target, dst.shaped(src.rows, src.columns), as_stored(src))
    _require_declared_pitch(target, src)
    shape = src.rows if src.is_window else src.capacity[0], src.columns
    return converting_copy(target, *_to_ends_of_blocks(dst.shaped(*shape), src.shaped(*shape)))


def _require_declared_pitch(target: Target, src: Tile) -> None:
    if is_compact(src) and (clash := pitch_clash(src, (src.rows, src.columns))):
        raise Fault(
            "operand",
            f"`{src.name}` is packed at a pitch of {clash[0]} rows, but on this path {target.mnemonic} "
            f"ignores `compact` and reads at a pitch of {clash[1]}",
            help=f"declare `{src.name}` with {clash[0]} rows",
            at=src.name,
        )


def _move_within_ub(target: Target, dst: Tile, src: Tile) -> Work:
    (rows, columns), (src_rows, src_columns) = common_shape(dst, src), common_shape(src, dst)
    if style_of(target) == "register" and src.layout == "row" and dst.layout in ("nz", "zn"):
        if dst.layout == "nz" and rows and columns:
            _require_pitch_of_valid_rows(target, dst.shaped(rows, columns))
            rows = src_rows
        return move(dst.shaped(rows, columns), src.shaped(rows, columns))
    shape = min(rows, src_rows), min(columns, src_columns)
    dst, src = dst.shaped(*shape), src.shaped(*shape)
    if style_of(target) == "memory" and dst.layout == src.layout == "row":
        dst, src = _to_ends_of_blocks(dst, src)
    elif style_of(target) == "memory" and dst.layout == "col" and dst.columns == 1:
        dst, src = _grown(dst, src, round_up(dst.rows, BLOCK_BYTES // dst.dtype.size), 1)
    return _in_order(target, dst, src)


def _require_pitch_of_valid_rows(target: Target, dst: Tile) -> None:
    pitch = round_up(dst.rows, FRACTAL_ROWS) + (dst.owner.compact == "row_plus_one")
    if pitch != dst.owner.capacity[0] and dst.columns * dst.dtype.size > BLOCK_BYTES:
        raise pitch_fault(dst, target.mnemonic, (pitch, dst.owner.capacity[0], "rows"))


def _part_within_ub(target: Target, dst: Tile, src: Tile) -> Work:
    if dst.layout == "nz" and style_of(target) == "register":
        dst, src = _to_ends_of_blocks(dst, src)
    return _in_order(target, dst, src)


def _in_order(target: Target, dst: Tile, src: Tile) -> Work:
    work = move(dst, src)
    if dst.layout == src.layout == "row":
        step = BLOCK_BYTES if style_of(target) == "memory" else REPEAT_BYTES
        work.overlap = by_repeats(step // dst.dtype.size)
    return work


def _single(dst: Tile, src: Tile) -> Work:
    return replace(move(dst, src), flags_before=[V_TO_S], flags_after=[S_TO_V], barrier_after=True)


def _to_ends_of_blocks(dst: Tile, src: Tile) -> tuple[Tile, Tile]:
    return _grown(dst, src, dst.rows, round_up(dst.columns, BLOCK_BYTES // dst.dtype.size))


def _grown(dst: Tile, src: Tile, rows: int, columns: int) -> tuple[Tile, Tile]:
    """Both in that shape, as far as both tiles reach."""
    shape = min(rows, dst.capacity[0], src.capacity[0]), min(columns, dst.capacity[1], src.capacity[1])
    return dst.shaped(*shape), src.shaped(*shape)


def _overhang(target: Target, part: Tile, whole: Tile, row: int, col: int) -> list[Fault]:
    """A debug build wants the declared shape of the part to fit, and not only its valid region."""
    rows, columns = part.shape if part.is_window else part.capacity
    if row + rows <= whole.capacity[0] and col + columns <= whole.capacity[1]:
        return []
    message = (
        f"from [{row}, {col}], the declared shape of `{part.name}` reaches outside `{whole.name}`, "
        f"which {target.mnemonic} on {target.arch.name} asserts against"
    )
    hint = f"declare `{part.name}` smaller, or `{whole.name}` larger"
    return [Fault(DEBUG_ASSERT, message, help=hint, at=part.name, severity="warning")]
