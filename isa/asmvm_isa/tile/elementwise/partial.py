"""Combining two tiles of which one may have a smaller valid region."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    Fault,
    InstructionSet,
    Region,
    Same,
    Target,
    Tile,
    Work,
    common_shape,
    flows,
    measures,
    when,
    wording,
)
from asmvm_isa.conditions import laid_out, of_size, of_type, same_valid_shape
from asmvm_isa.libraries import memory_routines, register_routines
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import AnyResult, AnyVec, Vec, nothing, works_in_memory
from asmvm_isa.tile.elementwise.rules import DOES_NOTHING, any_one_layout, row_major

instructions = InstructionSet("Tiles of unequal valid regions")

_VALUES_AND_INDICES = ("dst dst_index", "a a_index", "b b_index")


@instructions.family(
    {
        "TPARTADD": arithmetic.ADD,
        "TPARTMUL": arithmetic.MUL,
        "TPARTMAX": arithmetic.MAX,
        "TPARTMIN": arithmetic.MIN,
    },
    pipe="V",
    rules=[
        memory_routines(laid_out("dst a b", "row")),
        register_routines(
            *any_one_layout("dst a b"),
            *when(
                laid_out("dst", "col nz"),
                Same(
                    measures.valid_shape("dst a b"), why="the routine steps by rows unless the shapes agree"
                ),
            ),
        ),
    ],
)
def combine(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """`dst = {.formula}` where both sources are valid, and the valid one's element elsewhere.

    One source has the valid shape of `dst`, and the other is no larger.
    On 2201 a source with fewer valid columns cannot be `dst`.
    """
    return _partial(target, operation.kernel(dst.dtype, target.saturate), flows.by_element, [dst], [a], [b])


@instructions.family(
    {"TPARTARGMAX": ">", "TPARTARGMIN": "<"},
    pipe="V",
    rules=[
        of_type("dst_index", "i16 u16 i32 u32"),
        *when(of_size("dst", 1, 4, 8), of_type("dst_index", "i32 u32")),
        Same(measures.dtype("dst_index a_index b_index")),
        row_major("dst a b dst_index a_index b_index"),
        memory_routines(
            *(Same(measures.valid_shape(pair), why=DOES_NOTHING) for pair in _VALUES_AND_INDICES)
        ),
        register_routines(*map(same_valid_shape, _VALUES_AND_INDICES)),
    ],
)
def choose(
    relation: str,
    target: Target,
    dst: Vec,
    a: Vec,
    b: Vec,
    dst_index: AnyResult,
    a_index: AnyVec,
    b_index: AnyVec,
) -> Work:
    """Take an element and its index from `b` if `b {} a` or only `b` is valid there, and else from `a`.

    The valid shapes are as for `TPARTADD`. Indices have 32 bits, or 16 if the elements do.
    Where either element is a NaN, 2201 takes `b` and the other chips take `a`.
    """
    in_memory = works_in_memory(target)

    def beats(y: Array, x: Array) -> Array:
        better = y > x if relation == ">" else y < x
        return better | (x != x) | (y != y) if in_memory else better

    def kernel(x: Array, y: Array, x_index: Array, y_index: Array, out: Array, out_index: Array) -> None:
        second = beats(y, x)
        out[...], out_index[...] = np.where(second, y, x), np.where(second, y_index, x_index)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, Array]:
        undecided = flows.by_element(undefined[:2], values[:2])
        chosen = np.where(beats(values[1], values[0]), undefined[3], undefined[2])
        return undecided, undecided | (chosen != 0)

    work = _partial(target, kernel, flow, [dst, dst_index], [a, a_index], [b, b_index])
    ends_in_a_copy = 0 in (a.size, b.size) or (a.columns == b.columns and a.rows != b.rows)
    return replace(work, barrier_after=in_memory and not ends_in_a_copy)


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

    work = Work(kernel, [*sources, *kept], [*results, *copies], flow)
    if works_in_memory(target) and margins:
        _copy_as_in_memory(work, dst, full, b if full is a else a, whole, (height, width))
    return work


def _copy_as_in_memory(
    work: Work,
    dst: list[Tile],
    full: list[Tile],
    part: list[Tile],
    whole: tuple[int, int],
    shared: tuple[int, int],
) -> None:
    """A `memory` routine copies whole rows of the full source; if the other is narrower, all, and first."""
    rows, columns = whole
    first_row = shared[0] if shared[1] == columns else 0
    padding: list[Region] = []
    for result, source, other in zip(dst, full, part, strict=True):
        if result.offset == source.offset:
            continue
        if 0 < shared[1] < columns and result.offset == other.offset:
            work.overlap = "never"
        is_one_copy = result.owner.capacity[1] == source.owner.capacity[1]
        end = result.capacity[1] if is_one_copy else columns + -columns % (BLOCK_BYTES // result.dtype.size)
        if (end := min(end, result.capacity[1])) > columns:
            padding.append(result.window(first_row, columns, rows - first_row, end - columns))
    work.scratch = padding
    if 0 < shared[1] < columns:
        # A barrier follows the copy, and only then is the narrower source read, or else its indices.
        narrower = part[-1].shaped(*shared).geometry()
        work.read_early = [each for each in work.inputs if each.geometry() != narrower]
        work.written_early = [*work.outputs, *padding]


def _full_source_and_shared_shape(
    target: Target, whole: tuple[int, int], a: list[Tile], b: list[Tile]
) -> tuple[list[Tile], tuple[int, int]]:
    first, second = (whole if tile.is_address else (tile.rows, tile.columns) for tile in (a[0], b[0]))
    full, part = (a, second) if first == whole else (b, first)
    if whole not in (first, second) or part[0] > whole[0] or part[1] > whole[1]:
        raise Fault(
            "operand",
            f"{target.mnemonic} cannot make a result of {wording.shape(whole)} from sources of "
            f"{wording.shape(first)} and {wording.shape(second)}",
            help="give one source the result's valid shape, and the other one that is no larger",
            at=b[0].name,
        )
    return full, (0, 0) if 0 in part else part
