"""The things that a program declares."""

from dataclasses import KW_ONLY, dataclass, field, replace

from asmvm.diagnostics.source import Location
from asmvm.model.architecture import Space
from asmvm.model.dtypes import DType, Number
from asmvm.model.expressions import Expr, Variable, among
from asmvm.model.layout import Layout

UNPLACED = -(1 << 62)
"""The address of a tile that has none yet; it stays negative whatever offset an alias adds."""


@dataclass(eq=False, repr=False)
class Symbol:
    name: str
    location: Location

    noun = "a name"
    """What messages call this kind of thing."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


@dataclass(eq=False, repr=False)
class Constant(Symbol):
    value: Number | DType

    noun = "a constant"


@dataclass(eq=False, repr=False)
class Register(Symbol):
    """A scalar register."""

    dtype: DType
    variable: Variable
    implicit: bool = False
    """Whether a FOR declared it."""

    noun = "a register"


@dataclass(eq=False, repr=False)
class VectorRegister(Symbol):
    dtype: DType
    same_as: "VectorRegister | MaskRegister | None" = None
    """The register for which it is only another name and type."""

    noun = "a vector register"


@dataclass(eq=False, repr=False)
class MaskRegister(Symbol):
    dtype: DType
    """Gives the width of the lanes that it is built for."""
    same_as: "VectorRegister | MaskRegister | None" = None

    noun = "a mask register"


@dataclass(eq=False, repr=False)
class Parameter(Symbol):
    """A read-only scalar: a `.param`, or a built-in such as `BLOCK_IDX`."""

    dtype: DType
    variable: Variable
    default: Number | None = None
    is_guess: bool = False
    """Whether a run may replace the default with a value that suits the kernel better."""

    noun = "a parameter"


@dataclass(eq=False, repr=False)
class Buffer(Symbol):
    """An allocation in global memory."""

    role: str
    """The directive that declared it: `in`, `out`, `inout` or `work`."""
    dtype: DType
    shape: tuple[Expr, ...]
    """A dimension is a constant, or the variable that will hold the array's size."""
    size_names: tuple[str | None, ...]
    """For each dimension, the constant that an array may override."""
    default: Number | None = None
    signal: bool = False
    allowed: frozenset[str] = frozenset()
    """The diagnostics that are waived where it is declared."""
    is_guess: bool = False
    """Whether, with no array, its length is what the kernel's accesses need."""
    is_untyped: bool = False
    """Whether it takes the bytes of an array of any type."""
    device: int = 0
    copies: "list[Buffer]" = field(default_factory=list)
    """The same buffer on each device. The first is the one that the program names."""

    noun = "a GM buffer"

    def __post_init__(self) -> None:
        self.copies = self.copies or [self]

    def replicate(self, devices: int) -> None:
        self.copies += [replace(self, device=device) for device in range(1, devices)]

    @property
    def whereabouts(self) -> str:
        """What a message puts after its name."""
        return f" on device {self.device}" if len(self.copies) > 1 else ""


@dataclass(eq=False, repr=False)
class View(Symbol):
    """A buffer's bytes under a type, a shape and strides. Offset and strides are in bytes."""

    buffer: Buffer
    dtype: DType
    offset: Expr
    shape: tuple[Expr, ...]
    strides: tuple[Expr, ...]
    device: Expr | None = None
    """Whose copy of the buffer it shows, if not that of the core's own device."""

    noun = "a view"


@dataclass(eq=False, repr=False)
class Queue(Symbol):
    """A ring of slots between the cores of two kinds in each block."""

    direction: str
    """The initials of the producer and the consumer, with a 2 between."""
    producer: str
    consumer: str
    sharer: str
    """Of those two kinds of core, the one that a block has two of."""
    dtype: DType
    shape: tuple[int, int]
    """Of a whole slot."""
    slots: int
    split: str
    """How those share a slot: `none`, `rows` or `cols`."""

    noun = "a queue"

    def share(self, kind: str) -> tuple[int, int]:
        """How much of a slot one core of that kind pushes or pops."""
        rows, columns = self.shape
        halves = {"rows": (rows // 2, columns), "cols": (rows, columns // 2)}
        return halves.get(self.split, self.shape) if kind == self.sharer else self.shape


@dataclass(eq=False, repr=False)
class LocalQueue(Parameter):
    """A queue within a core. Its name is a number, so a register can say which queue is meant."""

    _: KW_ONLY
    space: Space
    pipes: tuple[str, str] | None
    """The one that fills a buffer and the one that empties it. With none, it is one plain buffer."""
    depth: int
    """How many buffers may be enqueued at once. With 0 any may, and each keeps its event ids."""

    noun = "a queue within a core"


@dataclass(eq=False, repr=False)
class DeclaredTile(Symbol):
    """A `.tile`. Its address and its valid shape live in variables, since instructions change them."""

    space: Space
    dtype: DType
    rank: int
    capacity: tuple[int, int]
    layout: Layout
    slots: int
    pad: str | None
    fill: Number | None
    address_variable: Variable
    address: Expr
    """The address variable's value; while that is `UNPLACED`, an alias follows its parent."""
    valid_variables: tuple[tuple[Variable, Variable], ...]
    """Rows and columns, for each slot."""
    compact: str | None = None
    """How a routine that packs it by its valid shape does so; `None` is by its declared shape."""
    is_static: bool = False
    """Whether the program says that its valid shape is part of its type."""
    fixed_valid_shape: tuple[int, int] | None = None
    """Its valid shape, unless that is `dynamic` or set during the run; known once all is assembled."""
    has_dynamic_columns: bool = False
    """Whether a compiler cannot know how many of its columns are valid; known at the same time."""
    follows: "DeclaredTile | None" = None
    """The tile named after its `@`."""
    alias_of: "DeclaredTile | None" = None
    """A step towards the tile that stands for its family."""
    slot_addresses: tuple[Variable, ...] = ()
    """If each slot has an address of its own. The first is `address_variable`."""
    end_variable: Variable | None = None
    """For a tile of open length, the address at which its buffer ends, or else its memory."""
    is_queued: bool = False
    """Whether a queue gives it buffers."""
    spans_buffers: bool = False
    """Whether each access through it is meant for the queue's buffer in which that starts."""

    noun = "a tile"

    @property
    def size(self) -> int:
        return self.layout.size * self.slots

    @property
    def extent(self) -> int:
        """How many bytes from its address must lie in its memory."""
        return 0 if self.end_variable else self.layout.size if self.slot_addresses else self.size

    @property
    def slot_stride(self) -> int:
        """What a slot's number adds to `address_for` that slot."""
        return 0 if self.slot_addresses else self.layout.size

    def address_for(self, slot: Expr) -> Expr:
        return among(self.slot_addresses, slot) if self.slot_addresses else self.address

    def bytes_at(self, address: int) -> int:
        """Of one slot. A tile of open length reaches to the end of its memory."""
        return self.space.size - address if self.end_variable else self.layout.size

    @property
    def buffer_variables(self) -> tuple[Variable, ...]:
        """What a queue sets: its address and, if its length is open, its end and its valid columns."""
        length = (self.end_variable, self.valid_variables[0][1]) if self.end_variable else ()
        return self.address_variable, *length

    @property
    def leader(self) -> "DeclaredTile":
        """The tile with which it moves: itself, unless it is declared `@` another."""
        return self.follows.leader if self.follows and not self.is_queued else self

    @property
    def family(self) -> "DeclaredTile":
        """The same tile for all that are declared aliases of one another."""
        tile = self
        while tile.alias_of:
            # Halving the path keeps a long chain of aliases from being walked again and again.
            tile.alias_of = tile.alias_of.alias_of or tile.alias_of
            tile = tile.alias_of
        return tile

    def join_family(self, other: "DeclaredTile") -> None:
        if self.family is not other.family:
            self.family.alias_of = other.family
