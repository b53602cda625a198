"""Loads, stores and copies through raw pointers."""

import math
from collections.abc import Mapping

from asmvm_cpp.ir.model import Constant, Global, Instruction, Undefined, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory import contexts
from asmvm_cpp.lowering.memory.addresses import Addresses, Place, branches
from asmvm_cpp.lowering.memory.parameters import Buffer, dtype_of
from asmvm_cpp.lowering.memory.targets import COPIES, FILLS, OnChip, Pointee, PointsTo, Target, is_local
from asmvm_cpp.lowering.memory.tiles import Tiles
from asmvm_cpp.lowering.memory.variables import WORD_BYTES, Variable
from asmvm_cpp.lowering.state import Lowering, Rule

_ADDRESS_WORD = 1
"""Where a tile keeps its address: see `Placed` in the headers."""
_MOST_PIECES = 64
"""A longer copy is a loop, unless it is between variables, whose cells would then be chosen at each trip."""


class Accesses:
    def __init__(
        self,
        core: Lowering,
        points_to: PointsTo,
        addresses: Addresses,
        buffers: Mapping[Target, Buffer],
        tiles: Tiles,
    ) -> None:
        self._core, self._points_to, self._addresses = core, points_to, addresses
        self._buffers, self._tiles = buffers, tiles
        self._variables: dict[Target, Variable] = {}

    @property
    def rules(self) -> dict[str, Rule]:
        rules: dict[str, Rule] = {"load": self._load, "store": self._store}
        return rules | dict.fromkeys(COPIES, self._copy) | dict.fromkeys(FILLS, self._fill)

    def element(self, place: Place, dtype: str, *, writes: bool = False, keeps_sign: bool = False) -> str:
        """As an operand. A scalar access takes an integer of either sign, and other instructions do not."""
        if isinstance(place.target, OnChip):
            return self._tiles.element(place, dtype, writes=writes)
        if place.target not in self._buffers:
            raise terms.not_modelled("this instruction on a variable", "give it an address in global memory")
        return self._buffers[place.target].element(self._core, place, dtype, keeps_sign=keeps_sign)

    def tile_addresses(self, pointer: Value) -> list[str]:
        storage = next(iter(self._points_to.of(pointer)), None)
        if not isinstance(storage, Instruction) or storage.opcode != "alloca":
            return []
        array = storage.content
        if array.kind != "array" or array.members[0].kind != "struct":
            return []
        starts = range(0, array.size, array.members[0].size)
        return [self._variable(storage).cell(start // WORD_BYTES + _ADDRESS_WORD) for start in starts]

    def _load(self, core: Lowering, load: Instruction) -> None:
        type_, dtype = load.type, dtype_of(load.type)
        size, is_whole = -(-type_.bits // 8), type_.bits == 8 * type_.size
        register = core.result(load, dtype if type_.kind == "float" or is_whole else "i64")
        for place in branches(core, self._addresses.cases(load.operands[0])):
            if type_.kind != "float":
                self._read(register, place, size)
            elif is_local(place.target):
                self._read(bits := core.register("bits"), place, size)
                core.assign(register, f"bitcast({dtype}, {bits})")
            else:
                core.emit(f"LD {register}, {self.element(place, dtype)}")
        if not is_whole:
            core.assign(register, terms.wrapped(register, type_.bits))

    def _store(self, core: Lowering, store: Instruction) -> None:
        value, pointer = store.operands
        if isinstance(value, Undefined):
            return
        dtype, term = dtype_of(value.type), core.term(value)
        for place in branches(core, self._addresses.cases(pointer)):
            if not is_local(place.target) and value.type.kind == "ptr" and self._is_made_up(value):
                raise terms.not_modelled(
                    "keeping this pointer in global or on-chip memory", "store an offset"
                )
            if value.type.kind != "float":
                self._write(place, -(-value.type.bits // 8), term)
            elif is_local(place.target):
                core.assign(typed := core.register("real", dtype), term)
                self._write(place, value.type.size, f"bitcast(i{value.type.bits}, {typed})")
            else:
                core.emit(f"ST {self.element(place, dtype, writes=True)}, {terms.bare(term)}")

    def _is_made_up(self, pointer: Value) -> bool:
        """Whether its number differs from what it would be on a chip."""
        return any(
            is_local(each) or (each in self._buffers and not self._buffers[each].address)
            for each in self._points_to.places(pointer)
        )

    def _read(self, register: str, place: Place, size: int) -> None:
        """Loads an integer, sign-extended."""
        core, piece = self._core, self._piece_bytes(place, size)
        if piece < size:
            total = "0"
            for start in range(0, size, piece):
                self._read(part := core.register("piece"), place.plus(start), piece)
                total = terms.binary(
                    total, "|", terms.binary(terms.unsigned(part, 8 * piece), "<<", 8 * start)
                )
            core.assign(register, terms.wrapped(total, 8 * size))
        elif is_local(place.target):
            self._variable(place.target).read(register, place, size)
        else:
            core.registers[register] = f"i{8 * size}"
            if place.target in self._buffers and self._buffers[place.target].is_context:
                self._read_context(register, place, size)
            else:
                core.emit(f"LD {register}, {self.element(place, f'i{8 * size}')}")

    def _read_context(self, register: str, place: Place, size: int) -> None:
        """On a single device, what the caller has filled in stands."""
        core, offset, window = self._core, place.offset.term(), self._buffers.get(Pointee(0))
        is_supplied = contexts.is_supplied(offset)
        is_read = terms.either(terms.negated(is_supplied), terms.binary("DEVICE_NUM", "==", 1))
        for reads in branches(core, [(is_read, True), ("1", False)]):
            core.emit(f"LD {register}, {self.element(place, f'i{8 * size}')}" if reads else f"{register} = 0")
        value = contexts.supplied(offset, size, (window and window.address) or "0")
        core.assign(register, terms.choice(terms.every([is_supplied, f"({register} == 0)"]), value, register))

    def _write(self, place: Place, size: int, term: str) -> None:
        piece = self._piece_bytes(place, size)
        if piece < size:
            for start in range(0, size, piece):
                self._write(
                    place.plus(start), piece, terms.wrapped(terms.binary(term, ">>", 8 * start), 8 * piece)
                )
        elif is_local(place.target):
            self._variable(place.target).write(place, size, term)
        else:
            self._core.emit(f"ST {self.element(place, f'i{8 * size}', writes=True)}, {terms.bare(term)}")

    def _piece_bytes(self, place: Place, size: int) -> int:
        if is_local(place.target):
            return self._variable(place.target).piece_bytes(place, size)
        # The optimiser joins neighbouring members into one integer, which is then aligned only as they are.
        if isinstance(place.target, OnChip) and size == WORD_BYTES and not place.is_aligned(size):
            return size // 2
        return math.gcd(size, WORD_BYTES)

    def _variable(self, storage: Target) -> Variable:
        assert isinstance(storage, Instruction | Global)
        if storage not in self._variables:
            self._variables[storage] = Variable(self._core, storage)
        return self._variables[storage]

    def _copy(self, core: Lowering, call: Instruction) -> None:
        destination, source, length = call.operands[:3]
        for to in branches(core, self._addresses.cases(destination)):
            for start in branches(core, self._addresses.cases(source)):
                piece, offsets = self._pieces(length, to, start)
                if offsets is not None:
                    parts = {offset: core.register("copied") for offset in offsets}
                    for offset, part in parts.items():
                        self._read(part, start.plus(offset), piece)
                    for offset, part in parts.items():
                        self._write(to.plus(offset), piece, part)
                    continue
                offset_term, part = self._open_loop(length, piece), core.register("copied")
                if "memmove" in call.callee:
                    is_behind = terms.binary(core.term(destination), ">", core.term(source))
                    mirrored = terms.binary(terms.binary(core.term(length), "-", piece), "-", offset_term)
                    offset_term = terms.choice(is_behind, mirrored, offset_term)
                self._read(part, start.plus(offset_term, piece), piece)
                self._write(to.plus(offset_term, piece), piece, part)
                self._close_loop()
        self._return_destination(call)

    def _fill(self, core: Lowering, call: Instruction) -> None:
        destination, byte, length = call.operands[:3]
        for to in branches(core, self._addresses.cases(destination)):
            piece, offsets = self._pieces(length, to)
            ones = int.from_bytes(b"\1" * piece)
            pattern = terms.wrapped(terms.binary(terms.unsigned(core.term(byte), 8), "*", ones), 8 * piece)
            for offset in [self._open_loop(length, piece)] if offsets is None else offsets:
                self._write(to.plus(offset, piece), piece, pattern)
            if offsets is None:
                self._close_loop()
        self._return_destination(call)

    def _pieces(self, length: Value, *places: Place) -> tuple[int, range | None]:
        """Their size, and their offsets unless there is to be a loop."""
        if not isinstance(length, Constant):
            return 1, None
        piece = math.gcd(int(length.number), WORD_BYTES)
        while not all(place.is_aligned(piece) for place in places):
            piece //= 2
        offsets = range(0, int(length.number), piece)
        is_short = len(offsets) <= _MOST_PIECES * (_MOST_PIECES if is_local(places[0].target) else 1)
        return piece, offsets if is_short else None

    def _open_loop(self, length: Value, step: int) -> str:
        counter = self._core.names.claim("byte", "byte")
        self._core.emit(f"FOR {counter}, 0, {terms.bare(self._core.term(length))}, {step}")
        self._core.depth += 1
        return counter

    def _close_loop(self) -> None:
        self._core.depth -= 1
        self._core.emit("ENDFOR")

    def _return_destination(self, call: Instruction) -> None:
        if call.type.kind == "ptr":
            self._core.define(call, self._core.term(call.operands[0]))
