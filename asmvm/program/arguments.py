"""Operands with their names resolved, ready to be evaluated at issue."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import GM
from asmvm.model.dtypes import DType, Number
from asmvm.model.expressions import (
    ZERO,
    Const,
    Evaluator,
    Expr,
    Variable,
    Variables,
    apply,
    binary,
    choose,
    fold_all,
)
from asmvm.model.fixes import Spelling
from asmvm.model.layout import Axis
from asmvm.model.references import Element, Tensor, Tile
from asmvm.model.regions import Region
from asmvm.model.register_work import Address
from asmvm.model.symbols import DeclaredTile, MaskRegister, Register, VectorRegister, View

CORE_VALUES = ("BLOCK_IDX", "BLOCK_NUM", "SUBBLOCK_IDX", "SUBBLOCK_NUM", "DEVICE_IDX")
"""The names of the first variables."""
_OWN_DEVICE = Variable(CORE_VALUES.index("DEVICE_IDX"))


class Argument:
    """Builds an operand's value from the values of some expressions."""

    def __init__(self, build: Callable[..., Any], parts: Sequence[Expr] = ()) -> None:
        self.build = build
        self.parts = tuple(parts)
        self._evaluators: list[Evaluator] | None = None

    @classmethod
    def fixed(cls, value: object) -> "Argument":
        return cls(lambda: value)

    def fold(self, fixed: Mapping[int, Number]) -> None:
        self.parts = fold_all(self.parts, fixed)

    def evaluate(self, variables: Variables) -> Any:
        if self._evaluators is None:
            self._evaluators = [part.compile() for part in self.parts]
        return self.build(*[evaluate(variables) for evaluate in self._evaluators])


class StorageArgument(Argument):
    name: str
    space: str
    dtype: DType


class TileArgument(StorageArgument):
    """Its parts are the tile's address, the slot, the first row and column, and the rows and columns."""

    def __init__(
        self,
        tile: DeclaredTile,
        parts: Sequence[Expr],
        spelling: Spelling,
        *,
        is_address: bool,
        is_window: bool,
        element: bool,
    ) -> None:
        super().__init__(self._element if element else self._tile, parts)
        self.tile, self.spelling = tile, spelling
        self.name, self.space, self.dtype = tile.name, tile.space.name, tile.dtype
        self.is_address = is_address
        self.is_window = is_window

    def start(self, address: int, slot: int) -> int:
        tile = self.tile
        if address < 0:
            raise Fault(
                "operand",
                f"`{tile.name}` is used before it has an address",
                help=f"run its `{self.spelling.role('place tile')}` first, or declare it with `@ ADDRESS`",
                at=tile.name,
            )
        require_slot(tile, slot)
        return address + slot * tile.slot_stride

    def _tile(self, address: int, slot: int, row: int, column: int, rows: int, columns: int) -> Tile:
        address = self.start(address, slot)
        if self.is_address or self.is_window:
            Tile(self.tile, address, (0, 0), (0, 0)).window(row, column, rows, columns)
        origin, shape = (row, column), (rows, columns)
        return Tile(
            self.tile, address, origin, shape, is_address=self.is_address, is_window=self.is_window, slot=slot
        )

    def _element(self, address: int, slot: int, row: int, column: int, *_: int) -> Element:
        tile = self.tile
        if not (0 <= row < tile.capacity[0] and 0 <= column < tile.capacity[1]):
            raise _outside(tile.name, (row, column)[-tile.rank :], tile.capacity[-tile.rank :])
        offset = self.start(address, slot) + tile.layout.rows.offset(row) + tile.layout.columns.offset(column)
        return Element(tile, tile.dtype, offset)

    def element_locator(self, size: int) -> Callable[[Variables], int | None]:
        """Finds the offset of its element in a memory of `size` bytes; `None` if it is out of bounds."""
        tile, last = self.tile, size - self.dtype.size
        (rows, columns), slots, slot_stride = tile.capacity, tile.slots, tile.slot_stride
        address_of, slot_of, row_of, column_of = [part.compile() for part in self.parts[:4]]
        down, across = tile.layout.rows, tile.layout.columns

        def locate(variables: Variables) -> int | None:
            address, slot = address_of(variables), slot_of(variables)
            row, column = row_of(variables), column_of(variables)
            if not (address >= 0 and 0 <= slot < slots and 0 <= row < rows and 0 <= column < columns):
                return None
            offset: int = address + slot * slot_stride + down.offset(row) + across.offset(column)
            return offset if offset <= last else None

        fixed = [part.value for part in self.parts[:3] if isinstance(part, Const)]
        if len(fixed) < 3 or not (across.is_even or columns <= across.period):
            return locate
        address, slot, row = map(int, fixed)
        if not (address >= 0 and 0 <= slot < slots and 0 <= row < rows):
            return locate
        origin, stride = address + slot * slot_stride + down.offset(row), across.inner
        end = min(columns, (last - origin) // stride + 1)

        def locate_in_row(variables: Variables) -> int | None:
            column: int = column_of(variables)
            return origin + column * stride if 0 <= column < end else None

        return locate_in_row


class SomeLanes(NamedTuple):
    """A part of a register, to be shown."""

    register: VectorRegister | MaskRegister
    lanes: slice


class RegisterArgument(Argument):
    def __init__(self, register: VectorRegister | MaskRegister) -> None:
        super().__init__(lambda: register)
        self.name, self.dtype = register.name, register.dtype


class AddressArgument(StorageArgument):
    """Where a reference to a tile starts. It has no parts, so that no plan depends on it."""

    def __init__(self, place: TileArgument, index: Register | None) -> None:
        tile = place.tile
        super().__init__(lambda: Address(tile, index))
        self.name, self.space, self.dtype = place.name, place.space, place.dtype
        self.place = place
        address, slot, row, column = place.parts[:4]
        is_valid = binary("&", binary(">=", slot, ZERO), binary("<", slot, Const(tile.slots)))
        start = binary("+", address, binary("*", slot, Const(tile.slot_stride)))
        self.base = choose(is_valid, start, Const(-1))
        """Of the tile or its slot; negative if there is none."""
        self.offset = binary("+", _along(tile.layout.rows, row), _along(tile.layout.columns, column))

    def fold(self, fixed: Mapping[int, Number]) -> None:
        self.base, self.offset = self.base.fold(fixed), self.offset.fold(fixed)

    def check(self, variables: Variables) -> None:
        """Refuse a tile that has no address, or no such slot."""
        self.place.start(*[part.compile()(variables) for part in self.place.parts[:2]])


def _along(axis: Axis, position: Expr) -> Expr:
    return binary("*", position, Const(axis.inner)) if axis.is_even else apply(axis.offset, position)


def require_slot(tile: DeclaredTile, slot: int) -> None:
    if not 0 <= slot < tile.slots:
        raise Fault(
            "out-of-bounds",
            f"`{tile.name}` has {wording.count(tile.slots, 'slot')}, so there is no slot {slot}",
            help=f"take the index modulo {tile.slots}",
            at=tile.name,
        )


class TensorArgument(StorageArgument):
    """A part of global memory.

    Its parts are its shape, strides and extents, and its device if there are several. Where it starts is
    kept apart, in `position`, so that a loop which slides a window binds its instruction only once.
    """

    space = GM

    def __init__(
        self,
        view: View,
        indices: Sequence[Expr],
        extents: Sequence[Expr],
        spelling: Spelling,
        *,
        is_address: bool,
        element: bool,
    ) -> None:
        self.view, self.spelling = view, spelling
        self.name, self.dtype = view.name, view.dtype
        self.is_address, self.is_element = is_address, element
        self.position = (view.offset, *indices)
        build: Callable[..., Any] = self._element if element else self._tensor
        parts = (*view.shape, *view.strides, *((*self.position, *view.buffer.shape) if element else extents))
        if len(view.buffer.copies) == 1:
            super().__init__(build, parts)
        else:
            device = view.device or _OWN_DEVICE
            super().__init__(lambda *values: build(*values[:-1], device=values[-1]), (*parts, device))

    def fold(self, fixed: Mapping[int, Number]) -> None:
        super().fold(fixed)
        self.position = fold_all(self.position, fixed)

    def _tensor(self, *values: int, device: int = 0) -> Tensor:
        rank = len(self.view.shape)
        shape, strides, extents = values[:rank], values[rank : 2 * rank], values[2 * rank :]
        if min(extents) < 0:
            message = f"this window of `{self.name}` ends before it starts"
            raise Fault("out-of-bounds", message, help="a window is never clamped or wrapped", at=self.name)
        return Tensor(self.view, shape, strides, extents, self.is_address, device)

    def _element(self, *values: int, device: int = 0) -> Element:
        rank = len(self.view.shape)
        shape, strides, offset = values[:rank], values[rank : 2 * rank], values[2 * rank]
        indices, buffer = values[2 * rank + 1 : 3 * rank + 1], self.view.buffer.copies[device]
        for index, extent, stride in zip(indices, shape, strides, strict=True):
            if not 0 <= index < extent:
                raise _outside(self.name, indices, shape)
            offset += index * stride
        size = math.prod(values[3 * rank + 1 :]) * buffer.dtype.size
        if not 0 <= offset <= size - self.dtype.size:
            raise self._past_buffer(offset, offset + self.dtype.size, size)
        return Element(buffer, self.dtype, offset)

    def element_locator(self, size: int) -> Callable[[Variables], int | None]:
        """Finds the offset of its element in a buffer of `size` bytes; `None` if it is out of bounds."""
        rank, last = len(self.view.shape), size - self.dtype.size
        parts = [part.compile() for part in self.parts]
        base, indices = parts[2 * rank], parts[2 * rank + 1 : 3 * rank + 1]
        axes = list(zip(indices, parts[:rank], parts[rank : 2 * rank], strict=True))

        def locate(variables: Variables) -> int | None:
            offset: int = base(variables)
            for index_of, extent_of, stride_of in axes:
                index = index_of(variables)
                if not 0 <= index < extent_of(variables):
                    return None
                offset += index * stride_of(variables)
            return offset if 0 <= offset <= last else None

        return locate

    def locator(self, tensor: Tensor, region: Region, size: int) -> Callable[[Variables], int]:
        """Finds the byte at which the operand starts, and checks that `region` fits from there."""
        reach = region.reach if tensor.is_address and region.reach else tensor.reach
        assert reach is not None
        strides = [stride for _, stride in tensor.dims]
        most = [extent - covered for extent, covered in zip(tensor.bounds, reach, strict=True)]
        (start, end), alignment = region.span, region.alignment
        base, *indices = [part.compile() for part in self.position]
        axes = list(zip(indices, most, strides, strict=True))

        def locate(variables: Variables) -> int:
            shift: int = base(variables)
            for index_of, highest, stride in axes:
                index = index_of(variables)
                if not 0 <= index <= highest:
                    raise self._window_outside([at(variables) for at in indices], reach, tensor.bounds)
                shift += index * stride
            if start < end and (shift + start < 0 or shift + end > size):
                raise self._past_buffer(shift + start, shift + end, size)
            if start < end and shift % alignment:
                raise self._misaligned(shift, alignment)
            return shift

        moving = [axis for axis, part in enumerate(self.position[1:]) if not isinstance(part, Const)]
        fixed = [part.value if isinstance(part, Const) else 0 for part in self.position]
        if not moving and not any(fixed[1:]) and min(most) >= 0:
            lowest, last = -start, size - end

            def locate_by_start(variables: Variables) -> int:
                shift: int = base(variables)
                return shift if lowest <= shift <= last and not shift % alignment else locate(variables)

            return locate_by_start
        if len(moving) != 1 or not isinstance(self.position[0], Const) or fixed[0] + start < 0:
            return locate
        index_of, highest, stride = axes[moving[0]]
        origin = int(fixed[0] + sum(index * step for index, step in zip(fixed[1:], strides, strict=True)))
        if stride == 0 or not all(0 <= index <= top for index, top in zip(fixed[1:], most, strict=True)):
            return locate
        if origin % alignment or stride % alignment:
            return locate
        highest = min(highest, (size - end - origin) // stride)

        def locate_along_one_axis(variables: Variables) -> int:
            index: int = index_of(variables)
            return origin + index * stride if 0 <= index <= highest else locate(variables)

        return locate_along_one_axis

    def _window_outside(self, indices: Sequence[int], reach: Sequence[int], shape: Sequence[int]) -> Fault:
        shrink = self.spelling.role("set valid shape")
        hint = f"nothing is clamped; for a last, partial tile, shrink its valid region first with `{shrink}`"
        window = [f"{start}:{start + n}" for start, n in zip(indices, reach, strict=True)]
        return _outside(self.name, window, shape, hint)

    def _misaligned(self, start: int, alignment: int) -> Fault:
        return Fault(
            "misaligned",
            f"this starts at byte {start:,} of `{self.view.buffer.name}`, "
            f"but the instruction needs a multiple of {alignment} bytes",
            help=f"start `{self.name}` on such a byte, or use an instruction that copies to the byte",
            at=self.name,
        )

    def _past_buffer(self, start: int, end: int, size: int) -> Fault:
        buffer = self.view.buffer.name
        return Fault(
            "out-of-bounds",
            f"this covers bytes {start:,} to {end:,} of `{buffer}`, which has {wording.count(size, 'byte')}",
            help=f"cover less, or declare `{buffer}` larger",
            at=self.name,
        )


def _outside(
    name: str,
    indices: Sequence[object],
    shape: Sequence[int],
    hint: str = "indices start at 0 and are never wrapped",
) -> Fault:
    message = f"`{name}{wording.shape(indices)}` is outside `{name}`, which is {wording.shape(shape)}"
    return Fault("out-of-bounds", message, help=hint, at=name)
