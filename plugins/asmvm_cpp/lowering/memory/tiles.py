"""The declarations that stand for C++ tiles.

A C++ tile is an object with an address and a valid shape, which may be copied, moved and kept in arrays. Each
use gets a `.tile` that has those values, and all that stand for one object, or share its bytes on purpose,
are one family.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from asmvm.plugin import Fault
from asmvm_cpp.ir.debug import Node
from asmvm_cpp.ir.graph import Graph
from asmvm_cpp.ir.model import Binding, Block, Constant, Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.addresses import Place
from asmvm_cpp.lowering.memory.parameters import bytes_of
from asmvm_cpp.lowering.memory.targets import COPIES, FILLS, Identity, OnChip, PointsTo, calls
from asmvm_cpp.lowering.state import Lowering

_Member = Identity | str
"""A tile, or the name of a memory for what no tile accounts for."""


class _Form(NamedTuple):
    """What one declaration fixes."""

    owners: tuple[_Member, ...]
    space: str
    dtype: str
    shape: tuple[int, ...]
    options: str
    address: int | None
    valid: tuple[int, ...] | None
    is_apart: bool
    """Whether it only reads, and belongs to no family."""


@dataclass
class _Declared:
    name: str
    block: Block | None = None
    settings: dict[str, str] = field(default_factory=dict)
    """The operands of its latest TASSIGN and TSETVALID in that block."""


class Tiles:
    def __init__(self, core: Lowering, points_to: PointsTo) -> None:
        self._core, self._points_to = core, points_to
        self._parents: dict[_Member, _Member] = {}
        self._first_of_family: dict[_Member, str] = {}
        self._declared: dict[_Form, list[_Declared]] = {}
        self._in_row: list[_Declared] = []
        self._identities = [
            Identity(each) for each in core.function.instructions() if each.callee == "asmvm_new_tile"
        ]
        for instruction in core.function.instructions():
            self._join(self._related(instruction))
        self._first_uses: dict[Identity, Instruction] = {}
        self._destinations: set[Instruction] = set()
        self._inheriting = self._find_inheriting()
        self._latest: dict[_Member, str] = {}

    def lower_construction(self, core: Lowering, call: Instruction) -> None:
        core.define(call, str(self._identities.index(Identity(call)) + 1))

    def start_row(self) -> None:
        self._in_row.clear()

    def operand(self, call: Instruction) -> str:
        """Sets up the tile of a call of `asmvm_tile`."""
        form, settings = self._form(call)
        tile = self._free(form, settings)
        for mnemonic, operands in settings.items():
            if tile.block is not call.block or tile.settings[mnemonic] != operands:
                self._core.emit(f"{mnemonic} {tile.name}, {operands}")
        tile.block, tile.settings = call.block, settings
        self._in_row.append(tile)
        self._latest |= dict.fromkeys(form.owners, tile.name)
        return tile.name

    def describe(self, variable: Node, binding: Binding) -> str | None:
        """For the debugger, a tile variable as its latest use has it, or else as its first will."""
        place = self._core.debug.node(binding.location)
        key = variable.text("name"), [*variable.scopes()][-1], place and place.child("inlinedAt")
        identity = self._by_variable.get(key)
        if identity is None:
            return None
        kind = (written := variable.child("type")) and written.unqualified()
        is_array = bool(kind and kind.text("tag") == "DW_TAG_array_type")
        first = self._first_uses.get(identity)
        if identity not in self._latest and first:
            address, *valid = (isinstance(each, Constant) for each in first.operands[6:])
            # The debugger gives a tile of an array its address itself.
            if all(valid) and (address or is_array):
                self._latest[identity] = self._free(*self._form(first, is_early=not address)).name
        return self._latest.get(identity)

    @cached_property
    def _by_variable(self) -> dict[tuple[str, Node, Node | None], Identity]:
        core = self._core
        return {
            (variable_name(core, each.call), frame.function, frame.place.child("inlinedAt")): each
            for each in self._identities
            for frame in core.origins.frames(core.debug.node(each.call.location))[-1:]
        }

    def _form(self, call: Instruction, *, is_early: bool = False) -> tuple[_Form, dict[str, str]]:
        """Also gives the operands of the instructions that set the rest.

        If it `is_early`, the address has not been lowered yet.
        """
        core, text = self._core, self._points_to.text
        identity, space, dtype, rows, columns, options, *varying = call.operands
        owners = tuple(self._points_to.identities(identity)) or (text(space),)
        address, valid = "unknown" if is_early else core.term(varying[0]), [*map(core.term, varying[1:])]
        start = terms.known(address)
        if start is not None and start < 0:
            name = self._name(owners)
            raise Fault(
                "operand",
                f"`{name}` is used before it has an address",
                help=f"call `TASSIGN({name}, ...)` first",
            )
        extents = tuple(extent for extent in map(terms.known, valid) if extent is not None)
        shape = tuple(map(self._constant, (rows, columns)))
        form = _Form(
            owners,
            text(space),
            text(dtype),
            shape,
            text(options),
            start,
            extents if len(extents) == 2 else None,
            call not in self._destinations and not self._inheriting.isdisjoint(owners),
        )
        settings = {} if start is not None else {"TASSIGN": terms.bare(address)}
        settings |= {} if form.valid else {"TSETVALID": ", ".join(map(terms.bare, valid))}
        return form, settings

    def element(self, place: Place, dtype: str, *, writes: bool) -> str:
        """A pointer may leave the tile that it came from, so it is an index into the whole memory."""
        core, size = self._core, bytes_of(dtype)
        assert isinstance(place.target, OnChip)
        space = core.arch.space(place.target.space)
        if space is None:
            raise terms.not_modelled(f"the memory `{place.target.space}` on {core.arch.name}")
        if not place.is_aligned(size):
            is_aligned = terms.binary(terms.binary(place.offset.term(), "%", size), "==", 0)
            core.emit(f'ASSERT {terms.bare(is_aligned)}, "this address is not a multiple of {size} bytes"')
        owners = tuple(each.owner or each.space for each in place.rivals)
        is_apart = not writes and not self._inheriting.isdisjoint(owners)
        form = _Form(owners, space.name, dtype, (space.size // size,), "layout=row", 0, None, is_apart)
        return f"{self._free(form, {}).name}[{terms.bare(place.offset.term(size))}]"

    def _free(self, form: _Form, settings: dict[str, str]) -> _Declared:
        """Two elements of an array may be operands of one instruction, and then need a declaration each."""
        declared = self._declared.setdefault(form, [])
        for tile in declared:
            if tile.settings == settings or not any(tile is each for each in self._in_row):
                return tile
        declared.append(_Declared(self._declare(form)))
        return declared[-1]

    def _declare(self, form: _Form) -> str:
        shown = self._name(form.owners)
        name = self._core.names.claim(shown, shown)
        first = (
            name if form.is_apart else self._first_of_family.setdefault(self._family(form.owners[0]), name)
        )
        parts = [f".tile {name} {form.space} {form.dtype}{list(form.shape)}"]
        parts[0] += "" if form.address is None else f" @ {form.address:#x}"
        parts += [f"valid={list(form.valid)}"] if form.valid and form.valid != form.shape else []
        parts += [form.options.strip(", "), f"shares={first}" * (first != name)]
        self._core.emit(", ".join(filter(None, parts)), self._core.prologue)
        return name

    def _constant(self, value: Value) -> int:
        number = self._core.constant(value)
        if number is None:
            raise terms.not_modelled("a tile whose declared shape is chosen during the run")
        return number

    def _name(self, owners: tuple[_Member, ...]) -> str:
        names = (each if isinstance(each, str) else variable_name(self._core, each.call) for each in owners)
        return "|".join(dict.fromkeys(names))

    def _find_inheriting(self) -> set[Identity]:
        """The tiles that a loop constructs anew, and reads before it writes them.

        Such a tile takes over whatever its bytes hold, so what the last trip's tile wrote there is no concern.
        """
        graph, written_first = Graph(self._core.function), set()
        builtins = [
            each for block in graph.order for each in block.instructions if each.callee.startswith("asmvm_")
        ]
        destination = None
        for before, call in pairwise(builtins):
            if before.callee == "asmvm_begin":
                self._destinations.add(destination := call)
            for identity in (
                self._points_to.identities(call.operands[0]) if call.callee == "asmvm_tile" else ()
            ):
                first = self._first_uses.setdefault(identity, call)
                if first is call is destination:
                    written_first.add(identity)
                elif first is destination:
                    written_first.discard(identity)
        return {each for each in self._identities if each.call.block in graph.innermost} - written_first

    def _related(self, instruction: Instruction) -> list[_Member]:
        """The tiles that an instruction shows to be the same, or to share bytes on purpose."""
        found, operands = self._points_to, instruction.operands
        if instruction.callee == "asmvm_alias":
            return [*found.identities(operands[0]), *found.identities(operands[1])]
        if instruction.callee in ("asmvm_tile", "asmvm_on_chip"):
            identity, address = (
                (operands[0], operands[6]) if len(operands) > 3 else (operands[2], operands[1])
            )
            return [*found.identities(identity), *found.owners(address)]
        is_store = instruction.opcode == "store"
        if not (is_store or calls(instruction, COPIES + FILLS)):
            return []
        places = found.places(operands[is_store]) or [OnChip("ub")]
        on_chip = [each for each in places if isinstance(each, OnChip)]
        # A store to a bare address may be meant for any tile.
        is_bare = any(each.owner is None for each in on_chip)
        return [*(each.owner or each.space for each in on_chip), *self._identities * is_bare]

    def _join(self, members: list[_Member]) -> None:
        for member in members[1:]:
            if (family := self._family(member)) != (first := self._family(members[0])):
                self._parents[family] = first

    def _family(self, member: _Member) -> _Member:
        while member in self._parents:
            member = self._parents[member]
        return member


def variable_name(core: Lowering, construction: Instruction) -> str:
    """The compiler places a constructor's call at the variable's name, or at the expression after its `=`."""
    frames = core.origins.frames(core.debug.node(construction.location))
    origin = core.origins.of(core.debug.node(construction.location))
    if origin is None:
        return "tile"
    source, line, column, _ = origin.location
    text = source.lines[line - 1]
    here = re.match(r"\w+", text[column - 1 :])
    variables = {each.text("name") for each in frames[-1].function.children("retainedNodes") if each}
    assigned = re.search(r"(\w+)\s*(?:\[[^\]]*\]\s*)*=[^=;]*$", text[: column - 1])
    if assigned and not (here and here[0] in variables):
        return assigned[1]
    return here[0] if here else "tile"
