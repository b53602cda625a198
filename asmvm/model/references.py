"""The operands that name storage, as an instruction's definition receives them."""

import math
from collections.abc import Sequence
from functools import cached_property

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import GM
from asmvm.model.dtypes import Array, DType
from asmvm.model.layout import Dim
from asmvm.model.regions import Region, dense_dims
from asmvm.model.symbols import Buffer, DeclaredTile, View


class Reference(Region):
    """A tile or a part of global memory, as written in an operand; also the region that it names."""

    is_address: bool
    """Whether it was written `x[i, j]`, so that its extent must come from elsewhere."""
    space: str
    capacity_bytes: int
    """How much flat storage it names."""

    def shaped(self, rows: int, columns: int) -> Region:
        """That many rows and columns from where it starts."""
        raise NotImplementedError

    def strided(self, dims: Sequence[Dim], *, skip: int = 0, dtype: DType | None = None) -> Region:
        """Flat storage from `skip` bytes past its start, whatever its layout and valid shape."""
        shape = tuple(extent for extent, _ in dims)
        return self._bounded(Region(self.owner, dtype or self.dtype, shape, self.offset + skip, tuple(dims)))

    def flat(self, count: int, *, skip: int = 0, dtype: DType | None = None) -> Region:
        """`count` consecutive elements of flat storage."""
        return self.strided([(count, (dtype or self.dtype).size)], skip=skip, dtype=dtype)

    def picked(self, byte_offsets: Array, dtype: DType | None = None) -> Region:
        """The elements at these distances from its start, in their shape."""
        picks = byte_offsets.astype("i8").ravel()
        return self._bounded(
            Region(self.owner, dtype or self.dtype, byte_offsets.shape, self.offset, (), picks)
        )

    def _bounded(self, region: Region) -> Region:
        return region


class Tile(Reference):
    """A tile's valid region, a window of a tile, or an address in one."""

    owner: DeclaredTile

    def __init__(
        self,
        tile: DeclaredTile,
        address: int,
        origin: tuple[int, int],
        shape: tuple[int, int],
        *,
        is_address: bool = False,
        is_window: bool = False,
        slot: int = 0,
    ) -> None:
        layout = tile.layout
        down, across = layout.rows.dims(origin[0], shape[0]), layout.columns.dims(origin[1], shape[1])
        offset = address + layout.rows.offset(origin[0]) + layout.columns.offset(origin[1])
        if down and across:
            super().__init__(tile, tile.dtype, shape, offset, down + across)
        else:
            picks = layout.rows.offsets(origin[0], shape[0])[:, None] + layout.columns.offsets(
                origin[1], shape[1]
            )
            super().__init__(tile, tile.dtype, shape, offset, picks=picks.ravel() + (address - offset))
        self.rows, self.columns = shape
        self.address = address
        """Of the whole tile."""
        self.slot = slot
        """Which of the tile's slots the operand names."""
        self.origin = origin
        self.is_address = is_address
        self.is_window = is_window
        self.space = tile.space.name
        self.layout = layout.name
        self.pad = tile.pad
        size = tile.bytes_at(address)
        columns = size // tile.dtype.size if tile.end_variable else tile.capacity[1]
        self.capacity = tile.capacity[0] - origin[0], columns - origin[1]
        """The rows and columns that there are from where it starts."""
        self.capacity_bytes = self.size * tile.dtype.size if is_window else address + size - offset

    def window(self, row: int, column: int, rows: int, columns: int) -> "Tile":
        """A part of the tile, counted from where this reference starts."""
        if (
            min(row, column, rows, columns) < 0
            or row + rows > self.capacity[0]
            or column + columns > self.capacity[1]
        ):
            top, left = self.origin[0] + row, self.origin[1] + column
            raise Fault(
                "out-of-bounds",
                f"`{self.name}[{top}:{top + rows}, {left}:{left + columns}]` is outside `{self.name}`, "
                f"which is {wording.shape(self.owner.capacity)}",
                help="a window is never clamped or wrapped; keep it within the declared shape",
                at=self.name,
            )
        origin = self.origin[0] + row, self.origin[1] + column
        return Tile(self.owner, self.address, origin, (rows, columns), is_window=True)

    def shaped(self, rows: int, columns: int) -> "Tile":
        if (rows, columns) == self.shape:
            return self
        if not (self.is_address or self.is_window) and (
            rows > self.capacity[0] or columns > self.capacity[1]
        ):
            raise Fault(
                "operand",
                f"`{self.name}` is {wording.shape(self.capacity)}, "
                f"but this instruction covers {wording.shape((rows, columns))}",
                help=f"declare `{self.name}` at least that large, or shrink the other operand's valid region",
                at=self.name,
            )
        return self.window(0, 0, rows, columns)

    def _bounded(self, region: Region) -> Region:
        (start, end), size = region.span, self.owner.bytes_at(self.address)
        if region.size and not self.address <= start <= end <= self.address + size:
            raise Fault(
                "out-of-bounds",
                f"this covers bytes {start - self.address} to {end - self.address} of `{self.name}`, "
                f"which has {wording.count(size, 'byte')}",
                help=f"cover less, or declare `{self.name}` larger",
                at=self.name,
            )
        return region


class Tensor(Reference):
    """A buffer or view in global memory, a window of one, or an address in one."""

    owner: Buffer
    space = GM

    def __init__(
        self,
        view: View,
        bounds: tuple[int, ...],
        strides: tuple[int, ...],
        extents: tuple[int, ...],
        is_address: bool,
        device: int = 0,
    ) -> None:
        rows = math.prod(extents[:-1])
        super().__init__(
            view.buffer.copies[device],
            view.dtype,
            (rows, extents[-1]),
            0,
            tuple(zip(extents, strides, strict=True)),
        )
        self.reach = extents
        self.bounds = bounds
        """The shape of the whole buffer or view."""
        self.is_address = is_address
        self.capacity_bytes = self.size * view.dtype.size
        self._name = view.name

    @property
    def name(self) -> str:
        return self._name

    def on(self, device: int) -> "Tensor":
        """The same part of another device's copy of the buffer."""
        return self._changed(owner=self.owner.copies[device])

    @property
    def is_dense(self) -> bool:
        """Whether its elements follow one another with no gap."""
        dense = dense_dims(tuple(extent for extent, _ in self.dims), self.dtype.size)
        return all(dim[0] == 1 or dim == expected for dim, expected in zip(self.dims, dense, strict=True))

    def shaped(self, rows: int, columns: int) -> Region:
        if not self.is_address:
            self._must_have(rows, columns)
            return self.reshaped(rows, columns)
        strides = [stride for _, stride in self.dims]
        reach: tuple[int, ...]
        if len(strides) == 1:
            reach, dims = (rows * columns,), ((rows, columns * strides[0]), (columns, strides[0]))
        else:
            reach, dims = (
                (*[1] * (len(strides) - 2), rows, columns),
                ((rows, strides[-2]), (columns, strides[-1])),
            )
        region = Region(self.owner, self.dtype, (rows, columns), 0, dims)
        region.reach = reach
        return region

    def has_shape(self, rows: int, columns: int) -> bool:
        """A single line of elements serves as a row or as a column."""
        one_line = 1 in (rows, columns) and sum(extent != 1 for extent, _ in self.dims) <= 1
        return self.shape == (rows, columns) or (self.size == rows * columns and (one_line or not self.size))

    def corner(self, rows: int, columns: int) -> Region:
        """The top left part of a window. If that has fewer rows, they must lie along one dimension."""
        *leading, (_, stride) = self.dims
        if rows != self.shape[0]:
            leading = [(min(extent, rows), step) for extent, step in leading]
        return Region(self.owner, self.dtype, (rows, columns), 0, (*leading, (columns, stride)))

    def _must_have(self, rows: int, columns: int) -> None:
        if self.has_shape(rows, columns):
            return
        address = f"{self.name}[{', '.join('0' * len(self.dims))}]"
        raise Fault(
            "operand",
            f"this part of `{self.name}` is {wording.shape([extent for extent, _ in self.dims])}, "
            f"but the tile's valid region is {wording.shape((rows, columns))}",
            help=f"make the shapes agree, or give an address such as `{address}` to take the tile's shape",
            at=self.name,
        )


class Element(Region):
    """One element of a tile or of global memory. Its offset counts from the start of its memory."""

    # One is made for every scalar access, so what they all share is not set each time.
    shape, size, picks, reach, alignment = (1,), 1, None, None, 1

    def __init__(self, owner: DeclaredTile | Buffer, dtype: DType, offset: int) -> None:
        self.owner = owner
        self.dtype = dtype
        self.offset = offset

    @cached_property
    def dims(self) -> tuple[Dim, ...]:  # type: ignore[override]
        return ((1, self.dtype.size),)


def common_shape(*tiles: Tile) -> tuple[int, int]:
    """The shape of the first operand that has one of its own."""
    for tile in tiles:
        if not tile.is_address:
            return tile.rows, tile.columns
    raise Fault(
        "operand",
        "every operand is an address, so nothing says how much to cover",
        help=f"write one of them as a window, such as `{tiles[0].name}[0:8, 0:64]`",
        certain=True,
    )
