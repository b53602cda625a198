"""Which C++ tiles share bytes on purpose, and what they are called."""

import re
from itertools import pairwise

from asmvm_cpp.ir.graph import Graph
from asmvm_cpp.ir.model import Constant, Instruction
from asmvm_cpp.lowering.memory.parameters import bytes_of
from asmvm_cpp.lowering.memory.targets import (
    ANY_UB,
    COPIES,
    FILLS,
    TENSORS,
    Identity,
    OnChip,
    PointsTo,
    calls,
)
from asmvm_cpp.lowering.state import Lowering

Member = Identity | str
"""A tile, or the name of a memory for what no tile accounts for."""

_MOST_TOLD_APART = 4
_POINTERS = ("asmvm_element", "asmvm_destination", "asmvm_source")


class Families:
    def __init__(self, core: Lowering, points_to: PointsTo) -> None:
        self._core, self._points_to = core, points_to
        self._parents: dict[Member, Member] = {}
        graph = Graph(core.function)
        instructions = [each for block in graph.order for each in block.instructions]
        self.identities = [Identity(each) for each in instructions if each.callee == "asmvm_new_tile"]
        self.told_apart = {each for each in instructions if self._may_choose_among_overlapping(each)}
        """The operands for which it matters which tile they are. Otherwise the candidates are one family."""
        builtins = [each for each in instructions if each.callee.startswith("asmvm_")]
        self.destinations = {call for before, call in pairwise(builtins) if before.callee == "asmvm_begin"}
        """The first operands of instructions."""
        for instruction in instructions:
            self._join(self._related(instruction))
        self._packed = self._filled_only_packed(builtins)
        self.first_uses: dict[Identity, Instruction] = {}
        in_loops = {each for each in self.identities if each.call.block in graph.innermost}
        self.inheriting = in_loops - self._written_first(builtins)
        """The tiles that a loop constructs anew, and reads before it writes them.

        Such a tile takes over whatever its bytes hold, so what the last trip wrote there is no concern.
        """

    def head(self, member: Member) -> Member:
        """The same for all of a family."""
        while member in self._parents:
            member = self._parents[member]
        return member

    def is_packed(self, member: Member) -> bool:
        """Whether its family is filled, and only by routines and intrinsics that ignore declared shapes."""
        return self.head(member) in self._packed

    def _filled_only_packed(self, builtins: list[Instruction]) -> set[Member]:
        found = self._points_to
        packed: list[Member] = []
        by_shape: list[Member] = []
        for before, call in pairwise(builtins):
            if call.callee == "asmvm_destination":
                packed += found.owners(call.operands[0])
            elif call.callee == "asmvm_tile" and call in self.destinations:
                packs = set(found.texts(before.operands[0]).values()) == {"TIMG2COL"}
                (packed if packs else by_shape).extend(found.identities(call.operands[0]))
        return {*map(self.head, packed)} - {*map(self.head, by_shape)}

    def _join(self, members: list[Member]) -> None:
        for member in members[1:]:
            if (head := self.head(member)) != (first := self.head(members[0])):
                self._parents[head] = first

    def _may_choose_among_overlapping(self, call: Instruction) -> bool:
        if call.callee != "asmvm_tile":
            return False
        identity, _, dtype, rows, columns, _, address, *_ = call.operands
        count = len(self._points_to.identities(identity))
        if not (
            1 < count <= _MOST_TOLD_APART and isinstance(rows, Constant) and isinstance(columns, Constant)
        ):
            return False
        starts = sorted(each for each in self._points_to.constants(address) or () if each >= 0)
        size = rows.number * columns.number * bytes_of(self._points_to.text(dtype))
        return 0 < len(starts) < count or any(high - low < size for low, high in pairwise(starts))

    def _related(self, instruction: Instruction) -> list[Member]:
        """The tiles that an instruction shows to be the same, or to share bytes on purpose."""
        found, operands = self._points_to, instruction.operands
        if instruction.callee == "asmvm_alias":
            return [*found.identities(operands[0]), *found.identities(operands[1])]
        if instruction.callee in TENSORS:
            # Ascend C lets any tensor take over the bytes of any other.
            return [Identity(instruction), *found.texts(operands[0]).values()]
        if instruction.callee == "asmvm_on_chip":
            return [*found.identities(operands[2]), *found.owners(operands[1])]
        if instruction.callee == "asmvm_tile" and instruction not in self.told_apart:
            return [*found.identities(operands[0]), *found.owners(operands[6])]
        is_store = instruction.opcode == "store"
        is_intrinsic = instruction.callee == "asmvm_destination" and found.text(operands[1]) != "gm"
        # A library's scratch at a bare address is meant for no tile.
        is_users = instruction.callee == "asmvm_element" and not self._core.origin_of(instruction).routine
        if is_users and instruction in self.destinations and not found.owners(operands[0]):
            is_on_chip = all(isinstance(each, OnChip) for each in found.places(operands[0]))
            return [ANY_UB.space, *self.identities] * is_on_chip
        if not (is_store or is_intrinsic or calls(instruction, COPIES + FILLS)):
            return []
        places = found.places(operands[is_store]) or [ANY_UB]
        on_chip = [each.unnamed for each in places if isinstance(each, OnChip)]
        if is_intrinsic:
            on_chip = [each._replace(space=found.text(operands[1])) for each in on_chip]
        # A store to a bare address may be meant for any tile.
        is_bare = any(each.owner is None for each in on_chip)
        return [*(each.owner or each.space for each in on_chip), *self.identities * is_bare]

    def _written_first(self, builtins: list[Instruction]) -> set[Identity]:
        found, destination = set(), None
        firsts: dict[Identity, Instruction] = {}
        for call in builtins:
            destination = call if call in self.destinations else destination
            if call.callee == "asmvm_tile":
                used = self._points_to.identities(call.operands[0])
                for identity in used:
                    self.first_uses.setdefault(identity, call)
            else:
                used = self._points_to.owners(call.operands[0]) if call.callee in _POINTERS else []
            for identity in used:
                first = firsts.setdefault(identity, call)
                if first is call is destination:
                    found.add(identity)
                elif first is destination:
                    found.discard(identity)
        return found


def name_of(core: Lowering, members: tuple[Member, ...]) -> str:
    names = (each if isinstance(each, str) else variable_name(core, each.call) for each in members)
    return "|".join(dict.fromkeys(names))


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
    before = source.lines[line - 2].rstrip() if line > 1 else ""
    before = before * before.endswith("=") + text[: column - 1]
    assigned = re.search(r"(\w+)\s*(?:\[[^\]]*\]\s*)*=[^=;]*$", before)
    if assigned and not (here and here[0] in variables):
        return assigned[1]
    if owner := re.search(r"(\w+)(?:\[[^\]]*\])*(?:\.|->)(?:template )?$", before):
        return owner[1]
    return here[0] if here else "tile"
