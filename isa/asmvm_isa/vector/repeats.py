"""How one instruction may overlap its operands: no repeat reads another's result, unless they accumulate."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np

from asmvm.plugin import Array, Fault, Region, Stackable, Steps, Tile, Work, flows
from asmvm_isa.numeric.arithmetic import Kernel
from asmvm_isa.vector.addressing import Sweep


def lane_by_lane(
    kernel: Kernel,
    sweep: Sweep,
    flow: flows.Flow = flows.by_element,
    *,
    overlap: Literal["exact", "never", "any"] | Steps = "exact",
    reads_destination: bool = False,
) -> Work:
    """All repeats at once. If the kernel reads the destination, that is its last input."""
    result = sweep.destination()
    inputs = [*sweep.sources(), *[result] * reads_destination]
    work = Work(Stackable(kernel), inputs, [result], flow, overlap=overlap)
    if overlap == "exact" and _is_displaced(result, inputs):
        work.kernel, work.overlap = buffered(kernel), sweep.blocks_in_order
    if all(map(sweep.is_contiguous, range(len(sweep.tiles)))) or overlap == "never":
        return work
    if stale := next((source for source in inputs if _reads_earlier_result(sweep, result, source)), None):
        fault = Fault(
            "alias",
            f"a repeat reads bytes of `{stale.name}` that an earlier repeat wrote to `{result.name}`",
            help="write the result elsewhere; only VADD, VSUB, VMUL, VMAX and VMIN on f16, f32 and i32 "
            "accumulate, through their second source, with a repeat stride of 0",
            at=stale.name,
        )
        work.faults, work.overlap = [fault], "any"
    return work


def fed_with(work: Work, element: Tile) -> Work:
    """The work of a kernel that takes the first element of a tile before its other inputs.

    The element is read before anything is written, so it may lie anywhere.
    """
    one, kernel, flow = element.flat(1), work.kernel, work.flow
    assert kernel
    steps = work.overlap

    def in_order(region: Region) -> Array:
        if region is one:
            return np.array(-1)
        return steps(region) if callable(steps) else np.arange(region.size)

    def spoiling(undefined: Sequence[Array], values: Sequence[Array]) -> Array | tuple[Array, ...]:
        return np.array(True) if undefined[0].any() else flow(undefined[1:], values[1:])

    return replace(
        work,
        kernel=lambda value, *arrays: kernel(value.copy(), *arrays),
        inputs=[one, *work.inputs],
        flow=spoiling if work.inputs else flows.spoils_all,
        overlap=in_order if one.may_meet(work.outputs[0]) and steps != "any" else steps,
    )


def buffered(kernel: Callable[..., object]) -> Callable[..., None]:
    """The kernel, made to read all its inputs before it writes."""

    def on_copies(*arrays: Array) -> None:
        *inputs, out = arrays
        kernel(*[each.copy() for each in inputs], out)

    return on_copies


def _is_displaced(result: Region, inputs: list[Region]) -> bool:
    """Whether the result lies among sources of its own element size, other than exactly in place."""
    near = [source for source in inputs if source.may_meet(result) and source.geometry() != result.geometry()]
    return bool(near) and all(source.dtype.size == result.dtype.size for source in near)


def accumulating(kernel: Kernel, sweep: Sweep) -> Work | None:
    """The repeats in turn, if they accumulate through the second of two sources as the chips allow."""
    if sweep.repeats < 2 or 0 not in (sweep.rep[0], sweep.rep[2]):
        return None
    result, (first, second) = sweep.destination(), sweep.sources()
    if not _shares(result, second):
        return None
    if _shares(result, first) and (first.geometry() != result.geometry() or sweep.revisits(0)):
        return None
    # Number the elements that the second source and the result have between them.
    cells, numbers = np.unique([second.element_offsets(), result.element_offsets()], return_inverse=True)
    read, written = numbers.reshape(2, -1)
    bounds = np.searchsorted(sweep.positions, np.arange(sweep.repeats + 1) * sweep.lanes)
    turns = [slice(start, end) for start, end in pairwise(bounds)]
    if any(_partly_shared(read[turn], written[turn]) for turn in turns):
        return None

    def in_turn(step: Callable[..., object], a: Array, b: Array) -> Array:
        held = np.empty(len(cells), b.dtype)
        held[read] = b
        for turn in turns:
            running = held[read[turn]]
            step(a[turn], running, running)
            held[written[turn]] = running
        return np.asarray(held[written])

    return Work(
        lambda a, b, out: np.copyto(out, in_turn(kernel, a, b)),
        [first, second],
        [result],
        lambda undefined, values: in_turn(np.logical_or, undefined[0] != 0, undefined[1] != 0),
        overlap="any",
    )


def _shares(one: Region, other: Region) -> bool:
    return one.may_meet(other) and bool(np.isin(one.element_offsets(), other.element_offsets()).any())


def _partly_shared(read: Array, written: Array) -> bool:
    return not np.array_equal(read, written) and bool(np.isin(read, written).any())


def _reads_earlier_result(sweep: Sweep, result: Region, source: Region) -> bool:
    if not result.may_meet(source):
        return False
    repeat, size = sweep.positions // sweep.lanes, source.dtype.size
    written, read = result.element_offsets() // size, source.element_offsets() // size
    first_writer = np.full(max(written.max(), read.max()) + 1, sweep.repeats)
    np.minimum.at(first_writer, written, repeat)
    return bool((first_writer[read] < repeat).any())
