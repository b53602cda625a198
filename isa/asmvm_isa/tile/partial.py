"""Combining two tiles of which one may have a smaller valid region."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from asmvm.diagnostics import wording
from asmvm.plugin import Array, Fault, InstructionSet, Takes, Target, Tile, Work, common_shape, flows
from asmvm_isa.dtypes import I16, I32, U16, U32
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import AnyVec, Vec, nothing, works_in_memory
from asmvm_isa.tile.element_types import require_type

instructions = InstructionSet("Tiles of unequal valid regions")


@instructions.family(
    {
        "TPARTADD": arithmetic.ADD,
        "TPARTMUL": arithmetic.MUL,
        "TPARTMAX": arithmetic.MAX,
        "TPARTMIN": arithmetic.MIN,
    },
    pipe="V",
)
def combine(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """`dst = {.formula}` where both sources are valid, and the valid one's element elsewhere.

    One source has the valid shape of `dst`, and the other is no larger; other shapes are not modelled.
    """
    return _partial(target, operation.kernel(dst.dtype, target.saturate), flows.by_element, [dst], [a], [b])


@instructions.family({"TPARTARGMAX": ">", "TPARTARGMIN": "<"}, pipe="V")
def choose(
    relation: str,
    target: Target,
    dst: Vec,
    a: Vec,
    b: Vec,
    dst_index: Annotated[Tile, Takes("ub", typed=False, written=True)],
    a_index: AnyVec,
    b_index: AnyVec,
) -> Work:
    """Take an element and its index from `b` if `b {} a` or only `b` is valid there, and else from `a`.

    The valid shapes are as for `TPARTADD`. Indices have 32 bits, or 16 if the elements do.
    """
    require_type(target, dst_index, I32, U32, *((I16, U16) if dst.dtype.size == I16.size else ()))
    require_type(target, a_index, dst_index.dtype)
    require_type(target, b_index, dst_index.dtype)
    beats = np.greater if relation == ">" else np.less

    def kernel(x: Array, y: Array, x_index: Array, y_index: Array, out: Array, out_index: Array) -> None:
        second = beats(y, x)
        out[...], out_index[...] = np.where(second, y, x), np.where(second, y_index, x_index)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, Array]:
        undecided = flows.by_element(undefined[:2], values[:2])
        chosen = np.where(beats(values[1], values[0]), undefined[3], undefined[2])
        return undecided, undecided | (chosen != 0)

    work = _partial(target, kernel, flow, [dst, dst_index], [a, a_index], [b, b_index])
    return replace(work, barrier_after=works_in_memory(target))


def _partial(
    target: Target, inner: Kernel, inner_flow: flows.Flow, dst: list[Tile], a: list[Tile], b: list[Tile]
) -> Work:
    """Each list has an operand's values, and then its indices if there are any.

    The region is cut into what both sources cover and the margins to its right and below, so that
    either source may be the destination.
    """
    rows, columns = whole = common_shape(dst[0], a[0], b[0])
    if 0 in whole:
        return nothing()
    full, (height, width) = _full_source_and_shared_shape(target, whole, a, b)
    margins = [(0, width, height, columns - width), (height, 0, rows - height, columns)]
    margins = [margin for margin in margins if 0 not in margin[2:]]
    sources = [tile.shaped(height, width) for pair in zip(a, b, strict=True) for tile in pair if height]
    results = [tile.shaped(height, width) for tile in dst if height]
    kept, copies = (
        [tile.shaped(*whole).window(*margin) for tile in tiles for margin in margins] for tiles in (full, dst)
    )

    def kernel(*arrays: Array) -> None:
        inputs, outputs = arrays[: len(sources) + len(kept)], arrays[len(sources) + len(kept) :]
        if results:
            inner(*inputs[: len(sources)], *outputs[: len(results)])
        for source, out in zip(inputs[len(sources) :], outputs[len(results) :], strict=True):
            out[...] = source

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, ...]:
        shared = inner_flow(undefined[: len(sources)], values[: len(sources)]) if results else ()
        return *(shared if isinstance(shared, tuple) else [shared]), *undefined[len(sources) :]

    return Work(kernel, [*sources, *kept], [*results, *copies], flow)


def _full_source_and_shared_shape(
    target: Target, whole: tuple[int, int], a: list[Tile], b: list[Tile]
) -> tuple[list[Tile], tuple[int, int]]:
    first, second = (whole if tile.is_address else (tile.rows, tile.columns) for tile in (a[0], b[0]))
    full, part = (a, second) if first == whole else (b, first)
    if whole not in (first, second) or part[0] > whole[0] or part[1] > whole[1]:
        raise Fault(
            "not-modelled",
            f"{target.mnemonic} is not documented for sources of {wording.shape(first)} and "
            f"{wording.shape(second)} and a result of {wording.shape(whole)}",
            help="give one source the result's valid shape, and the other one that is no larger",
            at=b[0].name,
        )
    return full, (0, 0) if 0 in part else part
