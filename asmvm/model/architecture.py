"""A chip, as data."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from asmvm.model.costs import Costs

if TYPE_CHECKING:
    from asmvm.model.rules import Rule

SCALAR_PIPE = "S"
GM = "gm"

Trait = TypeVar("Trait")
Alignment = int | Mapping[int, int]
"""Of start addresses in bytes: one figure, or one for each element size."""


def alignment_for(alignment: Alignment, element_size: int) -> int:
    return alignment if isinstance(alignment, int) else alignment[element_size]


@dataclass(frozen=True)
class Space:
    """An on-chip memory."""

    name: str
    size: int = 0
    alignment: Alignment = 32
    layout: str = "row"
    """Of a tile that names none."""
    reserved: int = 0
    """Bytes at the top that the assembler keeps tiles out of."""
    core: str | None = None
    """The kind of core that it belongs to, on a chip that has several."""
    fractal_columns: int | None = None
    """Columns of a fractal, where that is not 32 bytes' worth."""
    lends_reserved: bool = False
    """Whether tiles that fit in no other way may take the reserved bytes."""
    orders_writes: bool = False
    """Whether a write waits for the earlier accesses of its own pipe, as one to a register does."""

    def __new__(cls, *values: object, **fields: object) -> "Space":
        # `derive` must tell a field that was left out from one that was set to its default.
        space = super().__new__(cls)
        vars(space)["_given"] = (*cls.__match_args__[: len(values)], *fields)
        return space

    def updated(self, changes: "Space") -> "Space":
        """This space, with the fields that were given for `changes`."""
        return dataclasses.replace(self, **{name: getattr(changes, name) for name in vars(changes)["_given"]})

    @property
    def tops(self) -> tuple[int, ...]:
        """The addresses below which tiles are placed, in the order in which to try them."""
        return self.size - self.reserved, *[self.size] * self.lends_reserved

    def alignment_for(self, element_size: int) -> int:
        return alignment_for(self.alignment, element_size)


@dataclass(frozen=True)
class CoreKind:
    """One kind of core on a chip whose cube and vector units are separate cores."""

    name: str
    pipes: tuple[str, ...]
    per_block: int = 1
    """How many of them a block has when a program uses every kind."""
    idle_pipes: tuple[str, ...] = ()
    """Pipes that run nothing on it, but that a flag may pair with a pipe that only this kind has."""


@dataclass(frozen=True)
class RegisterFile:
    """How many vector and mask registers one vector function may use at once."""

    vectors: int = 0
    masks: int = 0
    pipe: str = "V"


@dataclass(frozen=True, eq=False)
class Architecture:
    """Everything that differs from one chip to the next."""

    name: str
    summary: str
    spaces: tuple[Space, ...]
    pipes: tuple[str, ...]
    """The scalar unit, `S`, is one of them."""
    paths: Mapping[tuple[str, str], str]
    """The pipe that moves data from one space to another; global memory is `gm`."""
    ops: Mapping[str, tuple[str, ...]] | None
    """Each mnemonic with its element types, none meaning any. `None` offers everything."""
    aliases: tuple[str, ...] = ()
    number: int = 0
    """The value of `ARCH`."""
    is_default: bool = False
    """Whether a program that names no chip runs on it. The first chip that says so is the one."""
    gm_alignment: Alignment = 1
    """Of the operands in global memory that a pipe works on, counted from the start of their buffer."""
    event_ids: int = 8
    barred_flags: frozenset[tuple[str, str]] = frozenset()
    """Pairs of pipes, from and to, that have no flags although one core has both."""
    ordered_pipes: frozenset[str] = frozenset()
    """Pipes that finish each instruction before they start the next."""
    doubtful_pipes: frozenset[str] = frozenset()
    """Pipes of which that is not known, so that a race within one is only a warning."""
    doubtful_fills: frozenset[str] = frozenset()
    """Pipes of which it is not known whether their work follows an earlier fill, which reads nothing."""
    compiler_edges: frozenset[tuple[str, str]] = frozenset()
    """Pairs of pipes between which `.sync ascendc` orders conflicting accesses."""
    core_kinds: tuple[CoreKind, ...] = ()
    """Empty if one core has all the pipes."""
    cores: int | None = None
    """How many blocks that use every kind of core can run at once, on the largest product; if known."""
    registers: RegisterFile = field(default_factory=RegisterFile)
    cache_line_bytes: int = 64
    has_drain: bool = True
    """Whether a program can wait for its scalar stores to reach memory, and so is expected to."""
    vector_bytes: int = 256
    """The value of `VL`."""
    costs: Costs = field(default_factory=Costs)
    traits: tuple[object, ...] = ()
    """Facts that only an instruction set understands; at most one object of each class."""
    rules: Mapping[str, Sequence["Rule"]] = field(default_factory=dict, repr=False)
    """For each mnemonic, what this chip asks of its operands beyond what the definition does. Those
    under `.tile` hold for every tile declared, which they call `tile`."""
    notes: tuple[str, ...] = field(default=(), repr=False)
    """What was chosen where the sources disagree or are silent."""

    def space(self, name: str) -> Space | None:
        for space in self.spaces:
            if space.name == name:
                return space
        return None

    def trait(self, kind: type[Trait]) -> Trait:
        """The chip's object of that class, or the class's defaults."""
        return next((trait for trait in self.traits if isinstance(trait, kind)), None) or kind()

    def offers(self, mnemonic: str, dtype: str | None = None) -> bool:
        if self.ops is None:
            return True
        types = self.ops.get(mnemonic)
        return types is not None and (dtype is None or not types or dtype in types)

    def derive(self, name: str, summary: str = "", **changes: Any) -> "Architecture":
        """A new chip like this one, with none of its aliases, its number or its notes.

        A space changes only the fields that it gives in the one of its name, and a trait replaces that of
        its class. `ops`, `paths` and `rules` are merged into this chip's, where the value `None` removes an
        entry. Any other field is replaced.
        """
        merged: dict[str, Any] = {"aliases": (), "number": 0, "notes": (), "is_default": False, **changes}
        spaces = {space.name: space for space in self.spaces}
        for space in changes.get("spaces", ()):
            spaces[space.name] = spaces.get(space.name, space).updated(space)
        merged["spaces"] = tuple(spaces.values())
        traits = (*self.traits, *changes.get("traits", ()))
        merged["traits"] = tuple({type(trait): trait for trait in traits}.values())
        for table in ("ops", "paths", "rules"):
            if changes.get(table) is not None:
                entries = {**(getattr(self, table) or {}), **changes[table]}
                merged[table] = {key: value for key, value in entries.items() if value is not None}
        return dataclasses.replace(self, name=name, summary=summary or f"like {self.name}", **merged)


def op_table(mnemonics_by_types: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """An op set from `{"f16 f32": "ONE OTHER"}`. The types `any` put no limit on an instruction."""
    return {
        mnemonic: () if types == "any" else tuple(types.split())
        for types, mnemonics in mnemonics_by_types.items()
        for mnemonic in mnemonics.split()
    }
