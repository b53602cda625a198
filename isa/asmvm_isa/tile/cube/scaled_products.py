"""MX products of tiles, in which every 32 numbers along `k` share a scale."""

from dataclasses import replace
from typing import Annotated

from asmvm.plugin import (
    Fault,
    InstructionSet,
    MultipleOf,
    Rebind,
    Region,
    Rules,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    measures,
)
from asmvm_isa.conditions import laid_out, of_type, supported
from asmvm_isa.libraries import tile_routines
from asmvm_isa.numeric import microscaling as mx
from asmvm_isa.operands import round_up, style_of
from asmvm_isa.tile.cube import matrix
from asmvm_isa.tile.cube.fixpipe import Phase
from asmvm_isa.tile.cube.products import Accumulator, Bias, Left, Right
from asmvm_isa.tile.movement.scales import packed_scales
from asmvm_isa.tile.placement import Moved

instructions = InstructionSet("Products of tiles with MX scales")

LeftScales = Annotated[Tile, Takes("l0a_mx", typed=False)]
RightScales = Annotated[Tile, Takes("l0b_mx", typed=False)]

_depth = measures.Property(
    "declared depth, in numbers,",
    measures.declared(lambda tile: tile.capacity[1] * tile.dtype.packing),
    "declare `{name}` {wanted} numbers deep, and pad it with zeros",
)
_TYPES: Rules = [
    supported("a b", "f8e4m3 f8e5m2 f4e2m1x2 f4e1m2x2"),
    of_type("a_scales b_scales", "f8e8m0"),
    laid_out("a_scales", "zz"),
    laid_out("b_scales", "nn"),
    tile_routines(MultipleOf(_depth("a"), mx.STEP)),
]
_RULES: Rules = [*_TYPES, *matrix.MATRICES]


@instructions.define("TMATMUL_MX", pipe="M", rules=_RULES)
def tmatmul_mx(
    target: Target,
    c: Accumulator,
    a: Left,
    a_scales: LeftScales,
    b: Right,
    b_scales: RightScales,
    *,
    phase: Phase = "unspecified",
) -> Work:
    """As `TMATMUL`, but every 32 numbers along `k` are first multiplied by their scale.

    The factors are both floats of 8 bits, or both of 4, which are paired along `k`. `a_scales` is
    `[m, k / 32]` and `b_scales` is `[k / 32, n]`. A chip looks for a factor's scales at a sixteenth of
    its address, so place them with `TGET_SCALE_ADDR` before filling them.
    """
    return _product(target, c, None, a, a_scales, b, b_scales, phase)


@instructions.define("TMATMUL_MX_ACC", pipe="M", rules=[*_RULES, matrix.IN_PLACE])
def tmatmul_mx_acc(
    target: Target,
    c: Accumulator,
    start: Accumulator,
    a: Left,
    a_scales: LeftScales,
    b: Right,
    b_scales: RightScales,
    *,
    phase: Phase = "unspecified",
) -> Work:
    """Add the product of `TMATMUL_MX` to `start`, which on a chip must lie where `c` does."""
    return _product(target, c, start, a, a_scales, b, b_scales, phase)


@instructions.define("TMATMUL_MX_BIAS", pipe="M", rules=[*_RULES, matrix.ONE_ROW])
def tmatmul_mx_bias(
    target: Target,
    c: Accumulator,
    a: Left,
    a_scales: LeftScales,
    b: Right,
    b_scales: RightScales,
    bias: Bias,
    *,
    phase: Phase = "unspecified",
) -> Work:
    """Add `bias`, one row of f32, to every row of the product of `TMATMUL_MX`."""
    return _product(target, c, bias, a, a_scales, b, b_scales, phase)


@instructions.define("TGEMV_MX", pipe="M", rules=_RULES)
def tgemv_mx(
    target: Target,
    c: Accumulator,
    a: Left,
    a_scales: LeftScales,
    b: Right,
    b_scales: RightScales,
    *,
    phase: Phase = "unspecified",
) -> Work:
    """Compute row 0 of `TMATMUL_MX`. A chip reads `a` and its scales consecutively, so give each one row."""
    return _product(target, c, None, a, a_scales, b, b_scales, phase, is_vector=True)


@instructions.define("TGEMV_MX_ACC", pipe="M", rules=[*_RULES, matrix.IN_PLACE])
def tgemv_mx_acc(
    target: Target,
    c: Accumulator,
    start: Accumulator,
    a: Left,
    a_scales: LeftScales,
    b: Right,
    b_scales: RightScales,
    *,
    phase: Phase = "unspecified",
) -> Work:
    """Add the product of `TGEMV_MX` to `start`, which on a chip must lie where `c` does."""
    return _product(target, c, start, a, a_scales, b, b_scales, phase, is_vector=True)


@instructions.define("TGEMV_MX_BIAS", pipe="M", rules=[*_RULES, matrix.ONE_ROW])
def tgemv_mx_bias(
    target: Target,
    c: Accumulator,
    a: Left,
    a_scales: LeftScales,
    b: Right,
    b_scales: RightScales,
    bias: Bias,
    *,
    phase: Phase = "unspecified",
) -> Work:
    """Add `bias`, one row of f32, to the product of `TGEMV_MX`."""
    return _product(target, c, bias, a, a_scales, b, b_scales, phase, is_vector=True)


@instructions.define("TGET_SCALE_ADDR")
def tget_scale_addr(
    target: Target, scales: Moved, factor: Annotated[Tile, Takes("l0a l0b", typed=False)]
) -> Rebind:
    """Place `scales` where an MX product looks for those of `factor`: at a sixteenth of its address."""
    tile, wanted = scales.tile, f"{factor.space}_mx"
    if tile.space.name != wanted:
        message = f"the scales of `{factor.name}` lie in {wanted.upper()}, but `{tile.name}` does not"
        raise Fault("operand", message, help=f"declare `{tile.name}` in {wanted}", at=tile.name, certain=True)
    if tile.slots > 1 and not tile.slot_addresses:
        message = f"`{tile.name}` has slots, which cannot be placed one by one"
        raise Fault(
            "operand", message, help="declare it with a list of addresses", at=tile.name, certain=True
        )
    slot = scales.slot if tile.slot_addresses else None
    return Rebind(tile, address=factor.offset // mx.ADDRESS_RATIO, slot=slot)


def _product(
    target: Target,
    c: Tile,
    start: Tile | None,
    a: Tile,
    a_scales: Tile,
    b: Tile,
    b_scales: Tile,
    phase: Phase,
    *,
    is_vector: bool = False,
) -> Work:
    depth = common_shape(a)[1]
    work = matrix.product(target, c, start, a, b, phase, is_vector=is_vector, vector_depth=depth)
    if not work.inputs:
        return work
    left, right, *starts = work.inputs
    groups = round_up(depth * a.dtype.packing, mx.GROUP) // mx.GROUP
    scales = [
        _scales(target, a_scales, a, left.shape[0], groups, is_vector=is_vector),
        _scales(target, b_scales, b, right.shape[0], groups),
    ]
    kernel = mx.product_kernel(a.dtype, b.dtype)
    return replace(work, kernel=kernel, inputs=[left, right, *scales, *starts], flow=mx.product_flow)


def _scales(
    target: Target, scales: Tile, factor: Tile, lines: int, groups: int, *, is_vector: bool = False
) -> Region:
    """A row of them for each row of `a`, or column of `b`."""
    is_left = factor.space == "l0a"
    shape = (lines, groups) if is_left else (groups, lines)
    if style_of(target) != "ideal":
        _require_beside(target, scales, factor)
        if is_left and is_vector != (scales.owner.capacity[0] == 1) and groups > mx.PAIR:
            form = "one row" if is_vector else "whole fractals"
            message = f"{target.mnemonic} reads `{scales.name}` as {form}, which is not how it is declared"
            raise Fault("operand", message, help=f"declare `{scales.name}` with {form}", at=scales.name)
    stored = packed_scales(target, scales, *shape)
    return stored if is_left else stored.transposed()


def _require_beside(target: Target, scales: Tile, factor: Tile) -> None:
    wanted = factor.offset // mx.ADDRESS_RATIO
    if scales.offset != wanted:
        raise Fault(
            "operand",
            f"{target.mnemonic} reads the scales of `{factor.name}` at {wanted:#x}, a sixteenth of its "
            f"address, but `{scales.name}` is at {scales.offset:#x}",
            help=f"write `TGET_SCALE_ADDR {scales.name}, {factor.name}` before `{scales.name}` is filled",
            at=scales.name,
        )
