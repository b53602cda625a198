"""The declarations that stand for C++ tiles.

A C++ tile is an object with an address and a valid shape, which may be copied, moved and kept in arrays. Each
use gets a `.tile` that has those values, and all that stand for one object, or share its bytes on purpose,
are one family.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from asmvm.plugin import BLOCK_BYTES, FRACTAL_ROWS, Fault
from asmvm_cpp.ir.debug import Node
from asmvm_cpp.ir.model import Binding, Block, Constant, Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.addresses import Place, Sum
from asmvm_cpp.lowering.memory.families import Families, Member, name_of, variable_name
from asmvm_cpp.lowering.memory.parameters import bytes_of
from asmvm_cpp.lowering.memory.records import element_type
from asmvm_cpp.lowering.memory.targets import ANY_UB, Identity, OnChip, PointsTo
from asmvm_cpp.lowering.memory.tensors import Tensors
from asmvm_cpp.lowering.state import Lowering

_UNPLACED = 1 << 30
"""Where a library's tile points until it is given an address; see `include/asmvm/library.h`."""


class _Form(NamedTuple):
    """What one declaration fixes."""

    owners: tuple[Member, ...]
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
        self._families = Families(core, points_to)
        self._first_of_family: dict[Member, str] = {}
        self._declared: dict[_Form, list[_Declared]] = {}
        self._in_row: list[_Declared] = []
        self._latest: dict[Member, str] = {}
        self.tensors = Tensors(core, points_to, self._sharing)

    def lower_construction(self, core: Lowering, call: Instruction) -> None:
        core.define(call, str(self._number(Identity(call))))

    def is_destination(self, call: Instruction) -> bool:
        return call in self._families.destinations

    def start_row(self) -> None:
        self._in_row.clear()

    def operand(self, call: Instruction) -> list[tuple[str, str]]:
        """Sets up the tiles that a call of `asmvm_tile` may mean, and gives each with its condition."""
        owners = self._points_to.identities(call.operands[0])
        if call not in self._families.told_apart:
            return [("1", self._set_up(call, tuple(owners)))]
        which = self._core.term(call.operands[0])
        return [
            (terms.binary(which, "==", self._number(each)), self._set_up(call, (each,))) for each in owners
        ]

    def _number(self, identity: Identity) -> int:
        return self._families.identities.index(identity) + 1

    def _set_up(self, call: Instruction, owners: tuple[Member, ...]) -> str:
        form, settings = self._form(call, owners)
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
            kind = (written := variable.child("type")) and written.unqualified()
            is_tensor = kind and kind.text("name").startswith("LocalTensor<")
            return self.tensors.latest.get(variable.text("name")) if is_tensor else None
        kind = (written := variable.child("type")) and written.unqualified()
        is_array = bool(kind and kind.text("tag") == "DW_TAG_array_type")
        first = self._families.first_uses.get(identity)
        if kind and not first and self._core.origins.has_library:
            # Its name in the assembly stands for the whole memory, which is not what the user means.
            form = self._library_form(identity, kind)
            return self._free(form, {}).name if form else ""
        if identity not in self._latest and first:
            address, *valid = (isinstance(each, Constant) for each in first.operands[6:])
            # The debugger gives a tile of an array its address itself.
            if all(valid) and (address or is_array):
                self._latest[identity] = self._free(
                    *self._form(first, (identity,), is_early=not address)
                ).name
        return self._latest.get(identity)

    def _library_form(self, identity: Identity, kind: Node) -> _Form | None:
        """Of a library's tile, from its template arguments, if it has one address in UB and no boxes."""
        space, placements = self._core.arch.space(ANY_UB.space), self._placements[identity]
        if not space or any(self._points_to.text(call.operands[0]) != space.name for call in placements):
            return None
        addresses = (call.operands[1] for call in placements)
        # Until it is placed, its address lies beyond the memory.
        starts = {at.number if isinstance(at, Constant) else -1 for at in addresses}
        starts = {start for start in starts if start < space.size}
        arguments = {each.text("name"): each for each in kind.children("templateParams") if each}
        element = arguments["Element_"].child("type") if "Element_" in arguments else None
        dtype = element_type(element and element.unqualified())
        rows, columns, is_by_columns, has_boxes = (
            int(arguments[name].text("value").rpartition(" ")[2]) if name in arguments else 0
            for name in ("Rows_", "Cols_", "BFractal_", "SFractal_")
        )
        if not (dtype and rows and columns and len(starts) == 1) or has_boxes:
            return None
        start, size = int(starts.pop()), bytes_of(dtype)
        if start not in range(0, space.size - rows * columns * size + 1, space.alignment_for(size)):
            return None
        options = f"layout={'col' if is_by_columns else 'row'}"
        return _Form((identity,), space.name, dtype, (rows, columns), options, start, None, is_apart=True)

    @cached_property
    def _placements(self) -> dict[Identity, list[Instruction]]:
        found = defaultdict(list)
        for call in self._core.function.instructions():
            for identity in (
                self._points_to.identities(call.operands[2]) if call.callee == "asmvm_on_chip" else ()
            ):
                found[identity].append(call)
        return found

    @cached_property
    def _by_variable(self) -> dict[tuple[str, Node, Node | None], Identity]:
        core = self._core
        return {
            (variable_name(core, each.call), frame.function, frame.place.child("inlinedAt")): each
            for each in self._families.identities
            for frame in core.origins.frames(core.debug.node(each.call.location))[-1:]
        }

    def _form(
        self, call: Instruction, owners: tuple[Member, ...], *, is_early: bool = False
    ) -> tuple[_Form, dict[str, str]]:
        """Also gives the operands of the instructions that set the rest.

        If it `is_early`, the address has not been lowered yet. Any will do, but with none the assembler
        would find room for the tile.
        """
        core, text = self._core, self._points_to.text
        _, space, dtype, rows, columns, options, *varying = call.operands
        owners = owners or (text(space),)
        address, valid = "0" if is_early else core.term(varying[0]), [*map(core.term, varying[1:])]
        start = terms.known(address)
        if start is not None and start < 0:
            name = name_of(self._core, owners)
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
            call not in self._families.destinations and not self._families.inheriting.isdisjoint(owners),
        )
        if form.space in ("l0a", "l0b") and all(map(self._families.is_packed, owners)):
            form = self._compact(form)
        settings = {} if start is not None else {"TASSIGN": terms.bare(address)}
        settings |= {} if form.valid else {"TSETVALID": ", ".join(map(terms.bare, valid))}
        return form, settings

    def _compact(self, form: _Form) -> _Form:
        """A factor whose declared shape no routine goes by. That may even pass the end of its memory."""
        space, size = self._core.arch.space(form.space), bytes_of(form.dtype)
        if not space or form.shape[0] == 1:
            return form
        if form.valid and all(form.valid) and (form.address or 0) + math.prod(form.shape) * size > space.size:
            fractal = (FRACTAL_ROWS, BLOCK_BYTES // size)[:: 1 if form.space == "l0a" else -1]
            shape = tuple(n + -n % unit for n, unit in zip(form.valid, fractal, strict=True))
            form = form._replace(shape=shape)
        return form if "compact" in form.options else form._replace(options=f"{form.options}, compact")

    def element(self, place: Place, dtype: str, *, writes: bool, count: str = "") -> str:
        """A pointer may leave the tile that it came from, so it is an index into the whole memory.

        With a `count`, it is a window of so many elements.
        """
        core, size = self._core, bytes_of(dtype)
        assert isinstance(place.target, OnChip)
        space = core.arch.space(place.target.space)
        if space is None:
            raise terms.not_modelled(f"the memory `{place.target.space}` on {core.arch.name}")
        tile, offset = self.tensors.locate(place, dtype) or ("", place.offset)
        if abs(offset.constant - _UNPLACED) < space.size:
            name = name_of(core, tuple(each.owner or each.space for each in place.rivals))
            core.emit(f'ASSERT 0, "`{name}` is used before it has an address; call TASSIGN first"')
            offset = Sum()
        if not (offset.is_multiple(size) if tile else place.is_aligned(size)):
            is_aligned = terms.binary(terms.binary(offset.term(), "%", size), "==", 0)
            core.emit(f'ASSERT {terms.bare(is_aligned)}, "this address is not a multiple of {size} bytes"')
        owners = tuple(each.owner or each.space for each in place.rivals)
        is_apart = not writes and not self._families.inheriting.isdisjoint(owners)
        options = "layout=row" + ", queued" * (bool(owners) and all(map(_is_from_queue, owners)))
        form = _Form(owners, space.name, dtype, (space.size // size,), options, 0, None, is_apart)
        start = offset.term(size)
        end = count and f":{terms.bare(terms.binary(start, '+', count))}"
        return f"{tile or self._free(form, {}).name}[{terms.bare(start)}{end}]"

    def _free(self, form: _Form, settings: dict[str, str]) -> _Declared:
        """Two elements of an array may be operands of one instruction, and then need a declaration each."""
        declared = self._declared.setdefault(form, [])
        for tile in declared:
            if tile.settings == settings or not any(tile is each for each in self._in_row):
                return tile
        declared.append(_Declared(self._declare(form)))
        return declared[-1]

    def _declare(self, form: _Form) -> str:
        shown = name_of(self._core, form.owners)
        name = self._core.names.claim(shown, shown)
        parts = [f".tile {name} {form.space} {form.dtype}{list(form.shape)}"]
        parts[0] += "" if form.address is None else f" @ {form.address:#x}"
        parts += [f"valid={list(form.valid)}"] if form.valid and form.valid != form.shape else []
        owner = form.owners[0]
        member = form.space if isinstance(owner, Identity) and owner.is_only_name else owner
        parts += [form.options.strip(", "), "" if form.is_apart else self._sharing(member, name)]
        self._core.emit(", ".join(filter(None, parts)), self._core.prologue)
        return name

    def _sharing(self, member: Member, name: str) -> str:
        first = self._first_of_family.setdefault(self._families.head(member), name)
        return f"shares={first}" * (first != name)

    def _constant(self, value: Value) -> int:
        number = self._core.constant(value)
        if number is None:
            raise terms.not_modelled("a tile whose declared shape is chosen during the run")
        return number


def _is_from_queue(member: Member) -> bool:
    return isinstance(member, Identity) and member.call.callee == "asmvm_end_with_tensor"
