"""What the definition of an instruction on vector registers returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from asmvm.model import flows
from asmvm.model.dtypes import Array, DType
from asmvm.model.symbols import DeclaredTile, MaskRegister, Register, VectorRegister

AccessKind = Literal["vector load", "vector store", "scalar load", "scalar store"]


@dataclass
class Lanes:
    """A register as a kernel sees it: elements of a type, or one boolean for each such element.

    A mask has a bit for each byte. Writing it through a wider type clears the bits in between.
    """

    register: VectorRegister | MaskRegister
    dtype: DType

    def __post_init__(self) -> None:
        self.register = self.register.same_as or self.register


class Address(NamedTuple):
    """An operand that points into a tile. Where it points is found at issue, so a loop binds once."""

    tile: DeclaredTile
    cursor: Register | None
    """Its last index, if that is a register alone."""


class Advance(NamedTuple):
    """Adds to a scalar register at issue, after the operands have been read."""

    register: Register
    step: int


@dataclass(eq=False)
class Compute:
    """From registers to registers. The kernel is called like a ufunc; an output may be an input."""

    kernel: Callable[..., object]
    inputs: Sequence[Lanes]
    outputs: Sequence[Lanes]
    mask: Lanes | None = None
    """Where it is off, the one output is cleared. It has as many lanes as that output."""
    merging: bool = False
    """Whether those lanes keep their values instead."""
    flow: flows.Flow = flows.by_element
    countdown: Advance | None = None
    """The kernel first gets this register's value, which then goes down by the step, to 0 at least."""
    by_block: bool = False
    """Whether each block of 32 bytes comes from that block of the inputs alone. The flows `by_element` and
    `unchanged` imply it. It shows which bytes of a load go unused, and so cannot race."""
    selector: Lanes | None = None
    """A mask among the inputs. Where it is off, the others do not matter."""
    only_block: int | None = None
    """The one block of its input that it reads, if it reads no other."""


@dataclass(eq=False)
class Load:
    """From `size` bytes of memory to registers. It may read past its tile."""

    at: Address
    size: int
    alignment: int
    outputs: Sequence[Lanes]
    kernel: Callable[..., object] | None = None
    """Gets the bytes and then the outputs, and may only move bytes or write zeros. `None` copies."""
    advance: Advance | None = None
    in_order: bool = False
    """Whether the kernel fills each block of the outputs from the next equal share of the bytes."""


@dataclass(eq=False)
class Store:
    """From registers to `size` bytes of memory."""

    at: Address
    size: int
    alignment: int
    inputs: Sequence[Lanes]
    kernel: Callable[..., object] | None = None
    """Gets the inputs and then the bytes, and may only move bytes. `None` copies the first `size`."""
    mask: Lanes | None = None
    """Each of its lanes lets an equal share of the bytes be written."""
    advance: Advance | None = None
    stream: int | None = None
    """The state register in which the bytes past the last whole block wait for the next store."""


@dataclass(eq=False)
class Scattered:
    """A load or store in which each byte of the register has a place of its own."""

    at: Address
    alignment: int
    data: Lanes
    guides: Sequence[Lanes]
    """The indices and masks."""
    locate: Callable[..., Array]
    """Gets the guides, and gives each byte's offset from `at`. It is negative for a byte that is not
    stored, or is loaded as 0."""
    flow: flows.Flow = flows.spoils_all
    """Of the guides. Whatever it leaves undefined is an error."""
    writes: bool = False


@dataclass(eq=False)
class Count:
    """Puts the number of lanes that a mask has on in a scalar register. Issue waits for the pipe."""

    mask: Lanes
    into: Register


@dataclass(eq=False)
class Flush:
    """Writes the bytes that wait in a stream."""

    stream: int


@dataclass(eq=False)
class Fence:
    """Orders a vector function's earlier accesses of some kinds before its later ones of others."""

    earlier: Sequence[AccessKind]
    later: Sequence[AccessKind]


RegisterWork = Compute | Load | Store | Scattered | Count | Flush | Fence
