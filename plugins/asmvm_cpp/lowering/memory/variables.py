"""Variables that the optimiser has left in memory: arrays that are indexed during the run, and tables.

The assembly has no stack, so each is a row of registers, or of constants, and an index chooses among them.
That keeps them out of the chip's memories and away from its checks.
"""

import math
import struct
from collections.abc import Callable, Sequence

from asmvm.plugin import Fault
from asmvm_cpp.compiler.sources import is_users
from asmvm_cpp.ir.model import Characters, Constant, Global, Instruction, Undefined, Value, Zeros
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.addresses import Place, branches
from asmvm_cpp.lowering.memory.targets import scalars_of, size_of
from asmvm_cpp.lowering.state import Lowering

WORD_BYTES = 8
_MOST_CELLS = 4096
_CELLS_IN_A_ROW = 8
"""More than these are first halved by a branch."""


class Variable:
    def __init__(self, core: Lowering, storage: Instruction | Global) -> None:
        self._core, self._storage, self._size = core, storage, size_of(storage)
        self._name = storage.name.partition(".")[0] or storage.name.rpartition(".")[2]
        element = storage.content
        while element.kind == "array":
            element = element.members[0]
        self.cell_bytes = min(element.size, WORD_BYTES) if element.is_scalar else WORD_BYTES
        self._is_constant = isinstance(storage, Global) and storage.is_constant
        self._image = _image(core, storage) if isinstance(storage, Global) else b""
        self._registers: dict[int, str] = {}

    def piece_bytes(self, place: Place, size: int) -> int:
        """The widest pieces of an access that are sure to lie within one cell each."""
        return math.gcd(self.cell_bytes, size, place.offsets.alignment)

    def read(self, register: str, place: Place, size: int) -> None:
        """Loads the bits of a piece."""
        cells, index, shift = self._locate(place, size)

        def read_among(some: Sequence[int]) -> None:
            value = self._chosen(some, index)
            if size < self.cell_bytes:
                value = terms.wrapped(terms.binary(value, ">>", shift), 8 * size)
            self._core.assign(register, value)

        self._halving(cells, index, read_among)

    def write(self, place: Place, size: int, value: str) -> None:
        if self._is_constant:
            self._core.emit(f'ASSERT 0, "this writes to the constant `{self._name}`"')
            return
        cells, index, shift = self._locate(place, size)
        value = self._held(value) if len(cells) > 1 else value
        others = terms.binary(terms.binary((1 << 8 * size) - 1, "<<", shift), "^", -1) if size < 8 else "0"
        placed = terms.binary(terms.unsigned(value, 8 * size), "<<", shift)

        def write_among(some: Sequence[int]) -> None:
            for number in some:
                cell, new = self.cell(number), value
                if size < self.cell_bytes:
                    merged = terms.binary(terms.binary(cell, "&", others), "|", placed)
                    new = terms.wrapped(merged, 8 * self.cell_bytes)
                is_meant = terms.binary(index, "==", number) if len(some) > 1 else "1"
                self._core.assign(cell, terms.choice(is_meant, new, cell))

        self._halving(cells, index, write_among)

    def _locate(self, place: Place, size: int) -> tuple[list[int], str, str]:
        """The cells that may be meant, which of them is, and the bits below the piece in it."""
        starts, unit = place.offsets.within(self._size - size + 1), self.cell_bytes
        cells = list(dict.fromkeys(start // unit for start in starts))
        if len(cells) > _MOST_CELLS:
            message = f"`{self._name}` is indexed during the run, and has more than {_MOST_CELLS:,} elements"
            raise Fault("limit", message, help="keep it in a tile or in global memory")
        offset = place.offset.term()
        if not place.offset.stays_within(self._size - size):
            offset = self._held(offset)
            is_inside = f"{offset} >= 0 && {offset} <= {self._size - size}"
            self._core.emit(f'ASSERT {is_inside}, "this index is outside `{self._name}`"')
        within = (
            place.offsets.first % unit if place.offsets.step % unit == 0 else terms.binary(offset, "%", unit)
        )
        whole = place.offset._replace(constant=place.offset.constant // unit * unit)
        cell = whole.term(unit) if whole.is_multiple(unit) else terms.binary(offset, "/", unit)
        index = self._held(cell) if len(cells) > 1 else "0"
        return cells or [0], index, terms.binary(within, "*", 8)

    def _held(self, term: str) -> str:
        if term.isidentifier() or terms.known(term) is not None:
            return term
        register = self._core.register(f"in_{self._name}")
        self._core.assign(register, term)
        return register

    def _halving(self, cells: Sequence[int], index: str, act: Callable[[Sequence[int]], None]) -> None:
        if len(cells) <= _CELLS_IN_A_ROW:
            act(cells)
            return
        middle = len(cells) // 2
        halves = [(terms.binary(index, "<", cells[middle]), cells[:middle]), ("1", cells[middle:])]
        for half in branches(self._core, halves):
            self._halving(half, index, act)

    def _chosen(self, cells: Sequence[int], index: str) -> str:
        if len(cells) == 1:
            return self.cell(cells[0])
        middle = len(cells) // 2
        low, high = self._chosen(cells[:middle], index), self._chosen(cells[middle:], index)
        return terms.choice(terms.binary(index, "<", cells[middle]), low, high)

    def cell(self, number: int) -> str:
        data = self._image[number * self.cell_bytes :][: self.cell_bytes].ljust(self.cell_bytes, b"\0")
        first = int.from_bytes(data, "little", signed=True)
        if self._is_constant:
            return str(first)
        if number not in self._registers:
            self._registers[number] = self._core.register(f"{self._name}_cell{number}", shown=self._name)
            if first:
                self._core.emit(f"{self._registers[number]} = {first}", self._core.prologue)
        return self._registers[number]


def _image(core: Lowering, variable: Global) -> bytes:
    """The bytes that a global starts with. Our headers keep a core's own state in theirs."""
    described = core.debug.node(variable.debug)
    declaration = described and described.child("var")
    is_ours = declaration is not None and not is_users(declaration.path)
    # The vendor's kernels count on each core's having its own copy of a function's `static`.
    is_local = variable.name.startswith("_ZZ")
    if variable.initializer is None or not (variable.is_constant or is_ours or is_local):
        name = declaration.text("name") if declaration else variable.name
        hint = "make it `constexpr`, a local variable or a parameter"
        raise terms.not_modelled(f"the global variable `{name}`, which is not a constant,", hint)
    image = bytearray(variable.content.size)
    for offset, part in scalars_of(variable.initializer):
        data = _bytes_of(core, part)
        image[offset : offset + len(data)] = data
    return bytes(image)


def _bytes_of(core: Lowering, part: Value) -> bytes:
    if isinstance(part, Zeros | Undefined):
        return b""
    if isinstance(part, Characters):
        return part.data
    if isinstance(part, Constant) and part.type.kind == "float" and part.type.bits <= 64:
        form = {"half": "<e", "double": "<d"}.get(part.type.name, "<f")
        return struct.pack(form, part.number)[-part.type.size :]
    number = core.constant(part)
    if number is None:
        raise terms.not_modelled("the way in which this table is filled")
    return (number % (1 << 8 * part.type.size)).to_bytes(part.type.size, "little")
