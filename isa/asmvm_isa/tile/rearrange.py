"""Joining tiles side by side, and weaving their columns together or apart."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Region, Takes, Target, Tile, Work, common_shape
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout

instructions = InstructionSet("Tile rearrangement")

Result = Annotated[Tile, Takes("ub", written=True)]


def rearranged(
    arrange: Callable[..., Sequence[Array]], inputs: Sequence[Region], outputs: Sequence[Region]
) -> Work:
    """Work that only moves elements and fills in zeros, so that undefined bits move as the data does."""

    def kernel(*arrays: Array) -> None:
        for out, values in zip(arrays[len(inputs) :], arrange(*arrays[: len(inputs)]), strict=True):
            out[...] = values

    return Work(kernel, inputs, outputs, lambda undefined, _: tuple(arrange(*undefined)), overlap="never")


def unmodelled_form(target: Target, form: str, instead: str) -> Fault:
    message = f"{target.mnemonic} {form} exists on the chip, but asmvm does not model it"
    return Fault("not-modelled", message, help=instead, certain=True)


@instructions.define("TCONCAT", pipe="V")
def tconcat(target: Target, dst: Vec, src0: Vec, src1: Vec) -> Work:
    """In each valid row of `dst`, put the valid columns of `src0` and then those of `src1`."""
    require_row_layout(target, dst, src0, src1)
    rows, left, right = common_shape(dst)[0], common_shape(src0)[1], common_shape(src1)[1]
    if not dst.size:
        return nothing()
    joined = dst.shaped(rows, left + right)
    halves = [joined.window(0, 0, rows, left), joined.window(0, left, rows, right)]
    sources = [src0.shaped(rows, left), src1.shaped(rows, right)]
    return replace(rearranged(lambda *parts: parts, sources, halves), overlap="exact")


@instructions.define("TCONCAT", pipe="V")
def tconcat_by_row(
    target: Target, dst: Vec, src0: Vec, src1: Vec, idx0: AnyVec, idx1: AnyVec, idx2: AnyVec | None = None
) -> Work:
    """The forms with a length for each row are not modelled."""
    raise unmodelled_form(target, "with a length for each row", "join one row at a time, with `TSETVALID`")


@instructions.define("TINTERLEAVE", pipe="V")
def tinterleave(target: Target, dst1: Vec, dst0: Result, src1: Vec, src0: Vec) -> Work:
    """Alternate the columns of `src0` and `src1`. `dst0` gets each row's first half, `dst1` its second."""
    rows, columns = _even_shape(target, dst0)

    def weave(even: Array, odd: Array) -> list[Array]:
        return np.hsplit(np.stack([even, odd], axis=-1).reshape(rows, 2 * columns), 2)

    return _between(target, weave, [src0, src1], [dst0, dst1], (rows, columns), (rows, columns))


@instructions.define("TDEINTERLEAVE", pipe="V")
def tdeinterleave(target: Target, dst1: Vec, dst0: Result, src1: Vec, src0: Vec) -> Work:
    """Join each row of `src0` and `src1`. `dst0` gets the even columns and `dst1` the odd ones."""
    shape = _even_shape(target, dst0)
    return _between(target, _unweave, [src0, src1], [dst0, dst1], shape, shape)


@instructions.define("TDEINTERLEAVE", pipe="V")
def tdeinterleave_one(target: Target, dst1: Vec, dst0: Result, src: Vec) -> Work:
    """The same from the valid region of one source, into half as many columns."""
    rows, columns = _even_shape(target, src)
    return _between(target, _unweave, [src], [dst0, dst1], (rows, columns), (rows, columns // 2))


def _unweave(*parts: Array) -> list[Array]:
    joined = np.hstack(parts)
    return [joined[:, 0::2], joined[:, 1::2]]


def _between(
    target: Target,
    arrange: Callable[..., Sequence[Array]],
    sources: list[Tile],
    results: list[Tile],
    source_shape: tuple[int, int],
    result_shape: tuple[int, int],
) -> Work:
    require_row_layout(target, *sources, *results)
    inputs = [tile.shaped(*source_shape) for tile in sources]
    return rearranged(arrange, inputs, [tile.shaped(*result_shape) for tile in results])


def _even_shape(target: Target, tile: Tile) -> tuple[int, int]:
    rows, columns = common_shape(tile)
    if columns % 2:
        message = f"{target.mnemonic} needs an even number of columns, but `{tile.name}` has {columns}"
        raise Fault("operand", message, help="round its valid columns up or down", at=tile.name)
    return rows, columns
