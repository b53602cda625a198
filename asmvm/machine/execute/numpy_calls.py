"""Turns a `Work` into the numpy calls that carry it out, with every view made beforehand."""

import functools
import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from asmvm.model.dtypes import Array
from asmvm.model.layout import BLOCK_BYTES, Dim
from asmvm.model.regions import Region, dense_dims
from asmvm.model.symbols import Buffer
from asmvm.model.work import Stackable, Work, unguarded

Effect = Callable[[int], object]
"""Called with the byte at which the instruction's operand in global memory starts, or with 0."""
MemoryOf = Callable[[Region], Array]

_Axis = tuple[int, int, int]
"""An extent, with its strides in the destination and in the source."""

_BLOCK = np.dtype((np.void, BLOCK_BYTES))
_LONGEST_BLOCK = 128
"""numpy copies a short run of bytes faster as one opaque element than as a row of its own."""


def effect_of(work: Work, memory_of: MemoryOf) -> Effect:
    if work.kernel is None:
        (source,), (destination,) = work.inputs, work.outputs
        return _mover(destination, memory_of(destination), source, memory_of(source))
    kernel = work.kernel.single if isinstance(work.kernel, Stackable) else work.kernel
    arrays: list[Array] = []
    gathers: list[Effect] = []
    scatters: list[Effect] = []
    for position, region in enumerate((*work.inputs, *work.outputs)):
        is_exposed = position < len(work.inputs) and _is_overwritten_in_part(region, work)
        if region.size == 0 or (region.is_plain and not _slides(region) and not is_exposed):
            arrays.append((region.view if region.size else region.read)(memory_of(region)))
            continue
        arrays.append(_staging(position, region.shape, region.dtype.numpy))
        staged, staged_bytes = _dense(region), arrays[-1].reshape(-1).view(np.uint8)
        if position < len(work.inputs):
            gathers.append(_mover(staged, staged_bytes, region, memory_of(region)))
        else:
            scatters.append(_mover(region, memory_of(region), staged, staged_bytes))
    compute = _bound(kernel, arrays)
    if not gathers and not scatters:
        return compute

    def staged_effect(shift: int) -> None:
        for gather in gathers:
            gather(shift)
        compute(shift)
        for scatter in scatters:
            scatter(shift)

    return staged_effect


def _is_overwritten_in_part(source: Region, work: Work) -> bool:
    """The kernel need not keep the order in which the chip reads and writes, so it gets a copy."""
    return callable(work.overlap) and any(
        source.may_meet(output) and source.geometry() != output.geometry() for output in work.outputs
    )


def _bound(kernel: Callable[..., object], arrays: list[Array]) -> Effect:
    """Naming the arguments is much faster than unpacking them, and catching here spares the guard's call."""
    if len(arrays) not in (2, 3):
        return lambda shift: kernel(*arrays)
    function, reraise = unguarded(kernel)
    a, b, out = arrays[0], arrays[1] if len(arrays) == 3 else None, arrays[-1]

    def compute(shift: int) -> object:
        try:
            return function(a, out) if b is None else function(a, b, out)
        except Exception as error:
            reraise(error)

    return compute


class _Staged(Region):
    """The dense copy of a region that a kernel works on."""


def _dense(region: Region) -> Region:
    return _Staged(region.owner, region.dtype, region.shape, 0, dense_dims((region.size,), region.dtype.size))


def _slides(region: Region) -> bool:
    return isinstance(region.owner, Buffer) and not isinstance(region, _Staged)


def _staging(position: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return _shared_staging(threading.get_ident(), position, shape, dtype)


@functools.lru_cache(64)
def _shared_staging(thread: int, position: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """It holds nothing from one instruction to the next, so all those of one thread can share it."""
    return np.empty(shape, dtype)


def _mover(destination: Region, to_memory: Array, source: Region, from_memory: Array) -> Effect:
    axes = None
    if destination.picks is None and source.picks is None and not (_slides(destination) and _slides(source)):
        axes = _common_axes(destination.dims, source.dims)
    if axes is None:
        bits, to_slides, from_slides = source.dtype.bits, _slides(destination), _slides(source)
        return lambda shift: destination.write(
            to_memory, np.array(source.read(from_memory, bits, shift * from_slides)), shift * to_slides
        )
    element: np.dtype[Any] = source.dtype.bits
    run = axes[-1][0] * element.itemsize
    if len(axes) > 1 and axes[-1][1:] == (element.itemsize,) * 2 and run <= _LONGEST_BLOCK:
        axes, element = axes[:-1], np.dtype((np.void, run))
        if not _slides(destination) and (order := _block_order(axes, run)) is not None:
            return _block_gather(destination, to_memory, source, from_memory, order)
    extents, to_strides, from_strides = zip(*axes, strict=True)
    into = placements(destination, to_memory, element, extents, to_strides)
    out_of = placements(source, from_memory, element, extents, from_strides)
    offset = destination.offset if _slides(destination) else source.offset

    def load(shift: int) -> None:
        into[...] = out_of[shift + offset]

    def store(shift: int) -> None:
        into[shift + offset] = out_of

    def copy(shift: int) -> None:
        into[...] = out_of

    return store if _slides(destination) else load if _slides(source) else copy


@functools.lru_cache(64)
def _block_order(axes: tuple[_Axis, ...], run: int) -> Array | None:
    """Where each block comes from, if these axes, over runs of bytes, fill a destination without gaps."""
    extents, to_strides, from_strides = zip(*axes, strict=True)
    is_dense = to_strides == tuple([stride for _, stride in dense_dims(extents, run)])
    if not is_dense or any(step % BLOCK_BYTES for step in (run, *from_strides)):
        return None
    order = np.zeros(1, np.intp)
    for extent, stride in zip((*extents, run // BLOCK_BYTES), (*from_strides, BLOCK_BYTES), strict=True):
        order = (order[:, None] + np.arange(extent) * (stride // BLOCK_BYTES)).ravel()
    return order


def _block_gather(
    destination: Region, to_memory: Array, source: Region, from_memory: Array, order: Array
) -> Effect:
    """`take` has a loop of its own for elements of a block's size. Its mode spares a check and a copy."""
    start, end = source.span
    into = np.ndarray(order.shape, _BLOCK, to_memory, destination.offset)
    out_of = placements(source, from_memory, _BLOCK, ((end - start) // BLOCK_BYTES,), (BLOCK_BYTES,))
    if _slides(source):
        return lambda shift: out_of[shift + start].take(order, 0, into, "wrap")
    return lambda shift: out_of.take(order, 0, into, "wrap")


def placements(
    region: Region, memory: Array, element: np.dtype[Any], extents: tuple[int, ...], strides: tuple[int, ...]
) -> Array:
    """The region's view; in global memory, one for each byte at which it could start."""
    if not _slides(region):
        return np.ndarray(extents, element, memory, region.offset, strides)
    start, end = region.span
    return np.ndarray((max(0, memory.size - (end - start) + 1), *extents), element, memory, 0, (1, *strides))


@functools.lru_cache(256)
def _common_axes(a: tuple[Dim, ...], b: tuple[Dim, ...]) -> tuple[_Axis, ...] | None:
    """One shape that walks both sets of strides in step."""
    left, right = _merged(a), _merged(b)
    axes = []
    while left and right:
        extent = min(left[-1][0], right[-1][0])
        if math.gcd(left[-1][0], right[-1][0]) != extent:
            return None
        axes.append((extent, left[-1][1], right[-1][1]))
        for dims in (left, right):
            whole, stride = dims.pop()
            if whole > extent:
                dims.append((whole // extent, stride * extent))
    axes.sort(key=lambda axis: -axis[1])
    return tuple(axes) or ((1, 0, 0),)


def _merged(dims: tuple[Dim, ...]) -> list[Dim]:
    merged: list[Dim] = []
    for extent, stride in dims:
        if extent > 1 and merged and merged[-1][1] == extent * stride:
            merged[-1] = merged[-1][0] * extent, stride
        elif extent > 1:
            merged.append((extent, stride))
    return merged
