"""The declarations that stand for Ascend C's local tensors and queues.

Each place that makes a tensor gets a tile of open length, and a pointer that surely comes from there is an
index into that tile. So reports count from the tensor's start, and the machine knows which buffer is meant.
"""

import re
from collections.abc import Callable

from asmvm_cpp.ir.model import Instruction
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.addresses import Place, Sum
from asmvm_cpp.lowering.memory.families import variable_name
from asmvm_cpp.lowering.memory.parameters import bytes_of
from asmvm_cpp.lowering.memory.targets import PointsTo
from asmvm_cpp.lowering.state import Lowering


class Tensors:
    def __init__(self, core: Lowering, points_to: PointsTo, sharing: Callable[[str, str], str]) -> None:
        """`sharing` gives the option that puts a new tile into the family of its whole memory."""
        self._core, self._text, self._sharing = core, points_to.text, sharing
        self._tiles: dict[Instruction, dict[str, str]] = {}
        """For each call that has made a tensor, its tile in each type. The first leads the others."""
        self.latest: dict[str, str] = {}
        """For the debugger, the tile that each name of a variable was last given."""

    def lower_construction(self, core: Lowering, call: Instruction) -> None:
        address, size = core.term(call.operands[2]), core.constant(call.operands[3])
        core.define(call, address)
        space = core.arch.space(self._text(call.operands[0]))
        if space is None or not call.users:
            return
        start, element = terms.known(address), bytes_of(self._text(call.operands[1]))
        # An impossible address is a fault only if control gets here.
        if start is not None and 0 <= start <= space.size and start % element == 0:
            valid = max(0, min(size or 0, (space.size - start) // element))
            self.declare(call, f" @ {start:#x}, valid=[{valid}]")
        else:
            core.emit(f"TASSIGN {self.declare(call)}, {terms.bare(core.term(call))}")

    def declare(self, call: Instruction, placement: str = "") -> str:
        core, (space, dtype) = self._core, map(self._text, call.operands[:2])
        if call not in self._tiles:
            shown = variable_name(core, call)
            name = core.names.claim(shown, shown)
            self._tiles[call] = {dtype: name}
            parts = [f".tile {name} {space} {dtype}[?]{placement}", self._sharing(space, name)]
            core.emit(", ".join(filter(None, parts)), core.prologue)
            self.latest[shown] = name
        return self._tiles[call][dtype]

    def locate(self, place: Place, dtype: str) -> tuple[str, Sum] | None:
        """The tile of the tensor that a pointer surely comes from, and the bytes from its start."""
        core, call = self._core, place.tensor
        if call is None or call not in self._tiles:
            return None
        tiles = self._tiles[call]
        if dtype not in tiles:
            shown, space, leader = variable_name(core, call), self._text(call.operands[0]), next(iter(tiles))
            tiles[dtype] = core.names.claim(shown, shown)
            core.emit(f".tile {tiles[dtype]} {space} {dtype}[?] @ {tiles[leader]}", core.prologue)
        return tiles[dtype], place.offset.minus(core.term(call))

    def lower_queue(self, core: Lowering, call: Instruction) -> None:
        space, source, destination = map(self._text, call.operands[:3])
        depth, size, slots, first_lock, pool, *starts = (terms.bare(core.term(n)) for n in call.operands[3:])
        shown = _first_argument(core)
        name = core.names.claim(shown, shown)
        parts = [f".queue {name} {space} u8[{size}] @ [{', '.join(starts)}]"]
        if source:
            parts += [f"from={source}", f"to={destination}", f"slots={slots}", f"depth={depth}"]
            parts += [f"buffer_id={first_lock}"] * (first_lock != "-1") + [f"pool={pool}"] * (pool != "0")
        core.emit(", ".join(parts))
        # The declaration may run again for another queue of an array.
        core.assign(core.result(call), name)


def _first_argument(core: Lowering) -> str:
    """Of the call that is being lowered, as in `pipe.InitBuffer(this->queues[i], 2, bytes)`."""
    source, line, column, _ = core.origin.location
    text = " ".join(source.lines[line - 1 : line + 1])[column - 1 :]
    found = re.match(r"InitBuffer\b[^(]*\(\s*(?:\w+(?:->|\.))*(\w+)", text)
    return found[1] if found else "queue"
