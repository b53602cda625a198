"""What an SSA value stands for while a function is lowered."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from asmvm.plugin import Location
from asmvm_pto.scalars import ZERO, Scalar, binary, dot

Scalars = tuple[Scalar, ...]


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def window(name: str, starts: Scalars, sizes: Scalars, whole: Scalars) -> str:
    def axis(start: Scalar, size: Scalar, extent: Scalar) -> str:
        if start.constant == 0 and size.text == extent.text:
            return ":"
        return f"{start.within(1)}:{binary('+', start, size).within(1)}"

    return f"{name}[{listed(map(axis, starts, sizes, whole))}]"


@dataclass(eq=False)
class Buffer:
    """The global memory behind a pointer parameter."""

    name: str
    dtype: str
    length: int = 0
    """The elements that its accesses are known to need."""
    length_name: str = ""
    default: int | None = None
    """What it is filled with unless it is given."""
    is_notified: bool = False
    is_polled: bool = False
    is_context: bool = False
    """Whether it is a communication context, whose words the machine supplies."""
    home: "Buffer | None" = None
    """If it is a view of all of a buffer on another device: that buffer."""

    @property
    def declared(self) -> "Buffer":
        return self.home or self


class Pointer(NamedTuple):
    buffer: Buffer
    offset: Scalar = ZERO


class View(NamedTuple):
    """A declared view, or a window of one."""

    name: str
    base: Pointer
    shape: Scalars
    strides: Scalars
    starts: Scalars
    sizes: Scalars
    is_nz: bool = False

    @property
    def first(self) -> Pointer:
        return Pointer(self.base.buffer, dot(self.starts, self.strides, self.base.offset))

    @property
    def address(self) -> str:
        return f"{self.name}[{listed(self.starts)}]"

    def __str__(self) -> str:
        return window(self.name, self.starts, self.sizes, self.shape)


class Format(NamedTuple):
    """What a `.tile` says of a tile, apart from where it is and how much of it is valid."""

    space: str
    dtype: str
    rows: int
    columns: int
    layout: str
    pad: str | None = None
    compact: str | None = None
    is_dynamic: bool = False
    has_dynamic_columns: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns


@dataclass(eq=False)
class Storage:
    """A declared tile."""

    name: str
    format: Format
    location: Location
    address: int | str | None
    """A constant, an expression, or None until it is placed."""
    loops: int
    """How many loops are open at its declaration."""
    shares: "list[Storage]" = field(default_factory=list)
    """The tiles whose bytes it may name, which live as long as it does."""
    is_view: bool = False
    """Whether it is declared on the first of `shares`."""
    choices: "list[Storage]" = field(default_factory=list)
    """The tiles of which control flow makes it one."""
    has_live_choices: bool = False
    """Whether those are two that were both declared before the choice."""
    copied_onto: "list[Storage]" = field(default_factory=list)
    """The tiles that it is copied from with each element landing on itself."""
    factor: "Storage | None" = None
    """The tile whose MX scales it holds, and beside which it is placed."""
    anchor: str | None = None
    """The name of a tile at address 0 to declare its family on, if its own address is computed."""
    uses: list[range] = field(default_factory=list)
    """The stretches of the listing over which its content matters."""
    is_idle_scratch: bool = False
    """Whether it is the `tmp` of a routine that never touches it. That alone takes no bytes."""
    is_reshaped: bool = False
    """Whether an instruction may change its valid shape."""
    is_static: bool = False
    """Whether an instruction needs to know that its valid shape is part of its type."""
    is_moved: bool = False
    """Whether a `TASSIGN` names it."""
    has_parts: bool = False
    """Whether a view or a window has been made of it so far."""


class Tile(NamedTuple):
    """A declared tile, or a window of one."""

    storage: Storage
    valid: Scalars
    starts: Scalars | None = None
    """Of a window."""
    is_tracked: bool = False
    """Whether `valid` is a pair of registers that follow each change of the valid shape."""

    def __str__(self) -> str:
        if self.starts is None:
            return self.storage.name
        whole = Scalar(str(self.storage.format.rows)), Scalar(str(self.storage.format.columns))
        return window(self.storage.name, self.starts, self.valid, whole)


class MultiTile(NamedTuple):
    slots: tuple[Tile, ...]


class LocalArray(NamedTuple):
    storage: Storage
    shape: tuple[int, ...]


class Pipe:
    """The handle of a pipe between cores, or one of its ends."""


class Declared:
    """A view that has no address until a pipe gives it a slot."""


class PeerOffset(NamedTuple):
    """The address of a device's window, or the distance to it from that of the core's own device."""

    device: Scalar
    unit: int | None = None
    """Of a distance, in bytes."""


class Session(NamedTuple):
    """Of asynchronous copies."""

    scratch: Tile
    channel: str
    event_id: int
    queues: int
    offset: int
    """In bytes, added to both ends of each copy."""


Meaning = PeerOffset | Session | Pipe | Declared | Scalar | Pointer | View | Tile | MultiTile | LocalArray
