"""Matrix products on the cube unit."""

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    Same,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    measures,
)
from asmvm_isa.conditions import laid_out
from asmvm_isa.libraries import register_routines, tile_routines
from asmvm_isa.operands import nothing, style_of
from asmvm_isa.tile.cube.fixpipe import Phase, with_unit_flag
from asmvm_isa.tile.cube.fractal_rules import in_layout_of_memory
from asmvm_isa.tile.cube.packing import is_compact, packed, pitch_clash, require_packed, whole_fractals
from asmvm_isa.tile.cube.products import (
    Accumulator,
    Bias,
    Left,
    Right,
    check_types,
    orders_itself,
    product_kernel,
    rows_and_columns,
)

instructions = InstructionSet("Matrix products")

_address = measures.Property(
    "address", lambda tile: tile.offset if tile.size or tile.is_address else None, is_declared=False
)


def _sides(sides: measures.Measures) -> Within:
    return Within(sides, most=4095, why="the cube unit takes each side in 12 bits", help="split the product")


_LAYOUTS = register_routines(*in_layout_of_memory("a b c"))
MATRICES = [_LAYOUTS, tile_routines(_sides(measures.valid_rows("a") + measures.valid_columns("a b")))]
_VECTOR = [_LAYOUTS, tile_routines(_sides(measures.valid_rows("b") + measures.valid_columns("b")))]
IN_PLACE = tile_routines(
    Same(
        _address("c start"),
        why="the routine ignores its second operand, and adds to what the first holds",
        help="accumulate in place: name `{start}` twice, or declare `{c}` with `@ {start}`",
    )
)
ONE_ROW = tile_routines(OneOf(measures.rows("bias"), (1,), help="declare `{bias}` with one row"))
_BIAS_BY_ROWS = register_routines(laid_out("bias", "row zz zn", help="declare `{bias}` with `layout=row`"))


@instructions.define("TMATMUL", pipe="M", rules=MATRICES)
def tmatmul(target: Target, c: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified") -> Work:
    """Compute `c = a @ b`, over the valid rows and columns of `a` and the valid columns of `b`.

    Floats accumulate in f32 and integers in i32, unless the architecture says otherwise. The order of
    the additions within a product is not the chip's. A result of fewer than ten whole 16 by 16
    fractals needs a `pipe_barrier M` before the next product that touches it. `phase` turns on the unit
    flag, which takes the place of the flags between M and FIX: `final` marks the last product.

    A chip takes each tile to be packed to the fractals that the product covers. A tile that is declared
    larger than that, in the direction of its pitch, needs `compact=normal`. 2201 leaves the rest of those
    fractals of `c` undefined, unless it accumulates.
    """
    return product(target, c, None, a, b, phase)


@instructions.define("TMATMUL_ACC", pipe="M", rules=[*MATRICES, IN_PLACE])
def tmatmul_acc(
    target: Target, c: Accumulator, start: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified"
) -> Work:
    """Compute `c = start + a @ b`, as `TMATMUL` does. On a chip, `start` must lie where `c` does."""
    return product(target, c, start, a, b, phase)


@instructions.define("TMATMUL_ACC", pipe="M", rules=MATRICES)
def tmatmul_onto(target: Target, c: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified") -> Work:
    """Compute `c += a @ b`."""
    return tmatmul_acc(target, c, c, a, b, phase=phase)


@instructions.define("TMATMUL_BIAS", pipe="M", rules=[*MATRICES, ONE_ROW, _BIAS_BY_ROWS])
def tmatmul_bias(
    target: Target, c: Accumulator, a: Left, b: Right, bias: Bias, *, phase: Phase = "unspecified"
) -> Work:
    """Compute `c = a @ b + bias`, as `TMATMUL` does. `bias` is one row, of the type of `c`, for every row."""
    return product(target, c, bias, a, b, phase)


@instructions.define("TGEMV", pipe="M", rules=_VECTOR)
def tgemv(target: Target, c: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified") -> Work:
    """Compute row 0 of `c = a @ b`, over the valid rows and columns of `b`, as `TMATMUL` does.

    A chip reads `a` as consecutive elements, so declare it with one row.
    """
    return product(target, c, None, a, b, phase, is_vector=True)


@instructions.define("TGEMV_ACC", pipe="M", rules=[*_VECTOR, IN_PLACE])
def tgemv_acc(
    target: Target, c: Accumulator, start: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified"
) -> Work:
    """Compute row 0 of `c = start + a @ b`, as `TGEMV` does."""
    return product(target, c, start, a, b, phase, is_vector=True)


@instructions.define("TGEMV_BIAS", pipe="M", rules=[*_VECTOR, ONE_ROW])
def tgemv_bias(
    target: Target, c: Accumulator, a: Left, b: Right, bias: Bias, *, phase: Phase = "unspecified"
) -> Work:
    """Compute row 0 of `c = a @ b + bias`, as `TGEMV` does. `bias` is one row, of the type of `c`."""
    return product(target, c, bias, a, b, phase, is_vector=True)


def product(
    target: Target,
    c: Tile,
    start: Tile | None,
    a: Tile,
    b: Tile,
    phase: Phase,
    *,
    is_vector: bool = False,
    vector_depth: int | None = None,
) -> Work:
    """Its inputs are `a`, `b` transposed, and any `start`. A vector is as deep as `b`, unless told."""
    starts = [] if start is None else [start]
    check_types(target, a, b, [c, *starts])
    depth, n = common_shape(b)
    m, k = (1, depth if vector_depth is None else vector_depth) if is_vector else common_shape(a)
    if not (m and k and n and c.size):
        return nothing()
    if is_vector:
        left = _vector(target, a, k)
    else:
        _check_depth(a, b)
        if m == 1 and style_of(target) == "memory":
            # One row would put the cube unit in its vector mode, so the routine asks for a whole fractal.
            m = min(FRACTAL_ROWS, a.capacity[0], c.capacity[0])
        left = _factor(target, a, m, k)
    result = _accumulator(target, c, m, n)
    # Transposed, the usual `zn` layout has contiguous rows, which are gathered a block at a time.
    inputs: list[Region] = [left, _factor(target, b, k, n).transposed()]
    if start is not None and start.space == "bias":
        inputs.append(start.shaped(1, n))
    elif start is not None:
        inputs.append(_accumulator(target, start, m, n) if style_of(target) == "ideal" else result)
    ordered = orders_itself(m, n)
    work = Work(
        product_kernel(a.dtype, c.dtype, accumulates=bool(starts)),
        inputs,
        [result],
        rows_and_columns,
        barrier_before=ordered,
        barrier_after=ordered,
    )
    if style_of(target) == "memory" and (start is None or start.space == "bias"):
        work.scratch = _rest_of_fractals(result, is_vector=is_vector)
    return with_unit_flag(work, work.outputs[0], phase, reads=False)


def _rest_of_fractals(result: Tile, *, is_vector: bool) -> list[Region]:
    """The cube unit writes whole fractals, or in its vector mode their first row."""
    (m, n), (height, width) = result.shape, whole_fractals(result).shape
    rest = [result.window(0, n, m, width - n), result.window(m, 0, 0 if is_vector else height - m, width)]
    return [part for part in rest if part.size]


def _vector(target: Target, a: Tile, k: int) -> Tile:
    if style_of(target) == "ideal":
        return packed(a, a.rows, k).shaped(1, k) if is_compact(a) and a.size else a.shaped(1, k)
    if a.owner.capacity[0] > 1 and k * a.dtype.size > BLOCK_BYTES:
        raise Fault(
            "operand",
            f"{target.mnemonic} reads {k} consecutive elements of `{a.name}`, whose first row is in fractals",
            help=f"declare `{a.name}` with one row, or use `TMATMUL`",
            at=a.name,
        )
    return a.shaped(1, k)


def _factor(target: Target, tile: Tile, rows: int, columns: int) -> Tile:
    on_chip = style_of(target) != "ideal"
    if (
        on_chip
        and tile.owner.capacity[0] == 1 < columns * tile.dtype.size / BLOCK_BYTES
        and tile.space == "l0a"
    ):
        raise Fault(
            "operand",
            f"{target.mnemonic} reads `{tile.name}` in fractals, but a tile of one row has none",
            help=f"use `TGEMV`, or declare `{tile.name}` with {FRACTAL_ROWS} rows, of which one is valid",
            at=tile.name,
        )
    # Some moves pack 8-bit tiles unasked, so for those it is the move that checks the pitch.
    if is_compact(tile) or (
        on_chip and tile.dtype.size == 1 and not tile.is_window and tile.layout == tile.owner.space.layout
    ):
        return packed(tile, rows, columns)
    if on_chip:
        require_packed(tile, (rows, columns), target.mnemonic)
    return tile.shaped(rows, columns)


def _accumulator(target: Target, c: Tile, m: int, n: int) -> Tile:
    if not is_compact(c):
        if style_of(target) != "ideal":
            require_packed(c, (m, n), target.mnemonic)
        return c.shaped(m, n)
    # A tile that is wholly valid may get its valid shape later, before it is read.
    if not c.is_address and c.rows < c.capacity[0] and (clash := pitch_clash(c, (m, n), (c.rows, n))):
        raise Fault(
            "operand",
            f"{target.mnemonic} packs `{c.name}` at a pitch of {clash[0]} rows, but its valid rows give it "
            f"a pitch of {clash[1]}",
            help=f"give `{c.name}` {m} valid rows, as the product has",
            at=c.name,
        )
    return packed(c, m, n)


def _check_depth(a: Tile, b: Tile) -> None:
    # The chip takes the depth from `a` alone, so tiles that were declared to match always do.
    declared_to_match = a.capacity[1] == b.capacity[0] and not (a.is_window or b.is_window)
    if a.columns != b.rows and not declared_to_match:
        raise Fault(
            "operand",
            f"`{a.name}` has {a.columns} columns but `{b.name}` has {b.rows} rows",
            help="a product takes [m, k] and [k, n]; make the two agree",
            at=b.name,
        )
