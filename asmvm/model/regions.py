"""A set of elements in one memory, arranged as an array."""

import math
from functools import lru_cache
from operator import itemgetter
from typing import Any, Self

import numpy as np

from asmvm.model.dtypes import Array, DType
from asmvm.model.layout import Dim
from asmvm.model.symbols import Buffer, DeclaredTile


class Region:
    """Which elements an instruction touches, and the shape in which its kernel sees them.

    Taken in row-major order, the elements lie at `offset` plus the steps of `dims`, or, where no
    strides describe them, at `offset` plus `picks`. In global memory `offset` counts from the
    element that the operand names, so that one region serves every trip of a loop.
    """

    def __init__(
        self,
        owner: DeclaredTile | Buffer,
        dtype: DType,
        shape: tuple[int, ...],
        offset: int,
        dims: tuple[Dim, ...] = (),
        picks: Array | None = None,
    ) -> None:
        self.owner = owner
        self.dtype = dtype
        self.shape = shape
        self.size = math.prod(shape)
        self.offset = offset
        self.dims = dims
        self.picks = picks
        self.reach: tuple[int, ...] | None = None
        """In global memory, how far it extends along each dimension of its operand, if it follows them."""
        self.alignment = 1
        """In global memory, what the byte at which its operand starts must be a multiple of."""

    @property
    def name(self) -> str:
        return self.owner.name

    @property
    def is_plain(self) -> bool:
        """Whether `view` has the region's own shape."""
        return self.picks is None and tuple([extent for extent, _ in self.dims]) == self.shape

    @property
    def span(self) -> tuple[int, int]:
        """The first byte, and the one after the last."""
        if self.size == 0:
            return self.offset, self.offset
        if self.picks is not None:
            return self.offset + int(self.picks.min()), self.offset + int(self.picks.max()) + self.dtype.size
        end = self.offset + self.dtype.size
        for extent, stride in self.dims:
            end += (extent - 1) * stride
        return self.offset, end

    def may_meet(self, other: "Region") -> bool:
        """False if the two surely share no byte."""
        if isinstance(self.owner, Buffer) or isinstance(other.owner, Buffer):
            return self.owner is other.owner
        (start, end), (other_start, other_end) = self.span, other.span
        return self.owner.space is other.owner.space and start < other_end and other_start < end

    def view(self, memory: Array, dtype: np.dtype[Any] | None = None, shift: int = 0) -> Array:
        """The elements in place, in the shape of `dims`."""
        extents, strides = zip(*self.dims, strict=True)
        return np.ndarray(extents, dtype or self.dtype.numpy, memory, self.offset + shift, strides)

    def read(self, memory: Array, dtype: np.dtype[Any] | None = None, shift: int = 0) -> Array:
        """The elements in the region's shape: in place if strides allow it, else a copy."""
        if self.size == 0:
            return np.empty(self.shape, dtype or self.dtype.numpy)
        if self.picks is None:
            return self.view(memory, dtype, shift).reshape(self.shape)
        return np.reshape(self._at_every_byte(memory, dtype)[self.picks + (self.offset + shift)], self.shape)

    def write(self, memory: Array, values: Array, shift: int = 0) -> None:
        if self.size == 0:
            return
        if self.picks is None:
            view = self.view(memory, values.dtype, shift)
            view[...] = values.reshape(view.shape) if values.ndim else values
        else:
            self._at_every_byte(memory, values.dtype)[self.picks + (self.offset + shift)] = values.ravel()

    def _at_every_byte(self, memory: Array, dtype: np.dtype[Any] | None) -> Array:
        return np.ndarray((memory.size - self.dtype.size + 1,), dtype or self.dtype.numpy, memory, 0, (1,))

    def element_offsets(self) -> Array:
        """The address of each element, in row-major order."""
        if self.picks is not None:
            return self.picks + self.offset
        offsets = np.array([self.offset])
        for extent, stride in self.dims:
            offsets = (offsets[:, None] + np.arange(extent) * stride).ravel()
        return offsets

    def each_byte(self, table: Array) -> tuple[Array, Any]:
        """An array and an index into it that select each of its bytes once, in a table of bytes."""
        axes = _byte_axes(self.dims, self.dtype.size, table.itemsize) if self.picks is None else None
        if axes is None:
            return table, (np.unique(self.element_offsets())[:, None] + np.arange(self.dtype.size)).ravel()
        shape, strides = axes
        return np.ndarray(shape, table.dtype, table, self.offset * table.itemsize, strides), ...

    def geometry(self) -> tuple[Any, ...]:
        """Equal for two regions of one memory that have the same elements in the same order."""
        return self.offset, self.dtype.size, self.dims, None if self.picks is None else self.picks.tobytes()

    def _changed(self, **changes: Any) -> Self:
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    def reshaped(self, *shape: int) -> "Region":
        """The same elements in the same order under another shape."""
        return self._changed(shape=shape)

    def viewed_as(self, dtype: DType) -> "Region":
        """The same bytes as elements of another type of the same size."""
        return self._changed(dtype=dtype)

    def where(self, chosen: Array) -> "Region":
        """The elements at which a boolean array of the same size is true, as one dimension."""
        if chosen.all():
            return self.reshaped(self.size)
        picks = self.element_offsets()[chosen.ravel()] - self.offset
        return Region(self.owner, self.dtype, (len(picks),), self.offset, picks=picks)

    def transposed(self) -> "Region":
        rows, columns = self.shape
        split, covered = 0, 1
        while covered < rows and split < len(self.dims):
            covered, split = covered * self.dims[split][0], split + 1
        if self.picks is None and covered == rows:
            split = max(split, 1) if self.dims[0][0] == rows else split
            return self._changed(shape=(columns, rows), dims=self.dims[split:] + self.dims[:split])
        picks = (self.element_offsets() - self.offset).reshape(rows, columns).T.ravel()
        return self._changed(shape=(columns, rows), dims=(), picks=picks)


@lru_cache(256)
def _byte_axes(dims: tuple[Dim, ...], size: int, unit: int) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """A shape and strides for `each_byte`, in a table of `unit`-byte items. None if elements may overlap."""
    axes, covered = [(size, 1)], size
    for extent, stride in sorted([dim for dim in dims if dim[0] > 1], key=itemgetter(1)):
        if stride < covered:
            return None
        covered += (extent - 1) * stride
        inner, step = axes[0]
        axes[:1] = [(extent * inner, step)] if stride == inner * step else [(extent, stride), axes[0]]
    return tuple([extent for extent, _ in axes]), tuple([stride * unit for _, stride in axes])


def dense_dims(shape: tuple[int, ...], element: int) -> tuple[Dim, ...]:
    return tuple((extent, element * math.prod(shape[axis + 1 :])) for axis, extent in enumerate(shape))
