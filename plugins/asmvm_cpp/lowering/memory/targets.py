"""What each value may point into, and which tiles it may stand for.

The analysis ignores the order of instructions, so it may find too many targets but never too few.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from asmvm_cpp.ir.model import Aggregate, Characters, Constant, Function, Global, Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.contexts import RANK_OFFSET
from asmvm_cpp.lowering.memory.offsets import ANYWHERE, Offsets, Path

COPIES = ("llvm.memcpy", "llvm.memmove", "@memcpy", "@memmove")
FILLS = ("llvm.memset", "@memset")
TENSORS = ("asmvm_new_tensor", "asmvm_end_with_tensor")
_SAME_ADDRESS = frozenset(["ptrtoint", "inttoptr", "addrspacecast", "bitcast", "freeze", "phi", "select"])
_ARITHMETIC = frozenset(["add", "and", "or", "xor", "shl", "lshr", "ashr", "mul", "zext", "sext", "trunc"])
_KEEPING_DIVISORS = frozenset(["phi", "select", "add", "sub", "sext", "zext"])
_DEEPEST = 4


class Identity(NamedTuple):
    """What one call of `asmvm_new_tile`, `asmvm_new_name` or `asmvm_new_register` constructs."""

    call: Instruction

    @property
    def is_only_name(self) -> bool:
        return self.call.callee == "asmvm_new_name"


class OnChip(NamedTuple):
    space: str
    owner: Identity | None = None

    @property
    def unnamed(self) -> "OnChip":
        """Without an owner that gives it only a name."""
        return OnChip(self.space) if self.owner and self.owner.is_only_name else self


class Loaded(NamedTuple):
    """Wherever a pointer leads that the kernel has read from a buffer."""


class Pointee(NamedTuple):
    """A buffer to which only such a pointer leads."""

    number: int


Target = Value | Identity | OnChip | Loaded | Pointee
"""As a value it is a parameter, an `alloca` or a global."""
Targets = Mapping[Target, Offsets]

ANY_UB = OnChip("ub")


def is_local(target: Target) -> bool:
    """Whether it is a variable of the program, whose contents are followed."""
    return isinstance(target, Instruction | Global)


def size_of(variable: Target) -> int:
    assert isinstance(variable, Instruction | Global)
    counts = variable.operands if isinstance(variable, Instruction) else []
    return variable.content.size * math.prod(int(n.number) for n in counts if isinstance(n, Constant))


def calls(instruction: Instruction, names: Iterable[str]) -> bool:
    """The names are keys of rules."""
    return any(
        f"@{instruction.callee}" == name or instruction.callee.startswith(f"{name}.") for name in names
    )


def scalars_of(value: Value, offset: int = 0) -> Iterator[tuple[int, Value]]:
    """The parts of a constant, each with its offset."""
    if isinstance(value, Aggregate):
        for index, item in enumerate(value.items):
            yield from scalars_of(item, offset + value.type.offset(index))
    else:
        yield offset, value


def loads_behind(value: Value) -> list[Instruction]:
    """The loads from whose results a value is worked out."""
    sources, seen = [value], {value}
    for each in sources:
        if isinstance(each, Instruction) and each.opcode != "load":
            sources += [operand for operand in each.operands if operand not in seen]
            seen.update(each.operands)
    return [each for each in sources if isinstance(each, Instruction) and each.opcode == "load"]


def analyse(function: Function) -> "PointsTo":
    """The optimiser forgets which member of an object an index belongs to, so it may reach any.

    Only if that mixes up pointers into different memories, as with a class that has an array of local
    tensors beside its global ones, is an index taken to stay in the array where it starts.
    """
    found = PointsTo(function, Offsets())
    for load in (each for each in function.instructions() if each.opcode == "load"):
        if len(set(map(_memory_of, found.places(load)))) > 1:
            return PointsTo(function, Offsets(paths=frozenset([Path()])))
    return found


def _memory_of(target: Target) -> str:
    return target.space if isinstance(target, OnChip) else "variables" if is_local(target) else "gm"


class PointsTo:
    def __init__(self, function: Function, start: Offsets) -> None:
        """`start` stands for the first byte of a variable."""
        self._start = start
        self._found: dict[Value, dict[Target, Offsets]] = {
            each: {each: start if is_local(each) else Offsets()}
            for each in (*function.arguments, *function.globals.values())
            if each.type.kind == "ptr"
        }
        self._stored: dict[Target, dict[int, dict[Target, Offsets]]] = {}
        self._has_grown = True
        for variable in function.globals.values():
            for offset, part in scalars_of(variable.initializer) if variable.initializer else ():
                self._store(variable, Offsets(offset), self.of(part))
        instructions = list(function.instructions())
        self._stores = [each for each in instructions if each.opcode == "store"]
        self._settle(instructions)
        self.contexts = {each for each in function.arguments if self._is_context(each, instructions)}
        """The parameters that are communication contexts."""
        for cast in instructions:
            if cast.opcode == "inttoptr" and not self.places(cast):
                is_window = self.contexts and any(
                    self.contexts & {*self.places(load.operands[0])} for load in loads_behind(cast)
                )
                self._merge(self._found.setdefault(cast, {}), {Loaded() if is_window else ANY_UB: ANYWHERE})
        self._settle(instructions)

    def _is_context(self, argument: Value, instructions: list[Instruction]) -> bool:
        """Whether the word where a context has the rank picks a window, which is then subtracted."""

        def reads(load: Instruction) -> Offsets | None:
            return self.of(load.operands[0]).get(argument)

        return any(
            (at := reads(rank)) and not at.step and at.first == RANK_OFFSET
            for window in instructions
            if window.opcode == "load"
            and window.type.size == 8
            and (table := reads(window))
            and table.step == 8
            if any(user.opcode == "sub" and user.operands[1] is window for user in window.users)
            for rank in loads_behind(window.operands[0])
        )

    def of(self, value: Value) -> Targets:
        if isinstance(value, Instruction) and value.block is None:
            return self._step(value) or ({ANY_UB: ANYWHERE} if value.type.kind == "ptr" else {})
        return self._found.get(value, {})

    def places(self, pointer: Value) -> Targets:
        return {target: at for target, at in self.of(pointer).items() if not isinstance(target, Identity)}

    def identities(self, value: Value) -> list[Identity]:
        return [target for target in self.of(value) if isinstance(target, Identity)]

    def owners(self, address: Value) -> list[Identity]:
        """The tiles from whose addresses an address is worked out."""
        return [each.owner for each in self.of(address) if isinstance(each, OnChip) and each.owner]

    def constants(self, value: Value) -> set[int] | None:
        """The numbers that a value may be, if it only chooses among constants."""
        sources = [value]
        for each in sources:
            if isinstance(each, Instruction) and each.opcode in ("phi", "select"):
                more = each.operands[each.opcode == "select" :]
            elif isinstance(each, Instruction) and each.opcode == "load":
                more = self._stored_for(each)
            else:
                more = [each] * isinstance(each, Constant)
            if not more:
                return None
            sources += [source for source in dict.fromkeys(more) if source not in sources]
        return {int(each.number) for each in sources if isinstance(each, Constant)}

    def _stored_for(self, load: Instruction) -> list[Value]:
        """What plain stores put where a load reads a variable."""
        return [
            store.operands[0]
            for variable, read in self.places(load.operands[0]).items()
            if is_local(variable)
            for store in self._stores
            if (written := self.of(store.operands[1]).get(variable))
            if not set(written.within(size_of(variable))).isdisjoint(read.within(size_of(variable)))
        ]

    def texts(self, pointer: Value) -> dict[Global, str]:
        """The string literals that a pointer may be."""
        places = self.places(pointer)
        found = {each: text for each, at in places.items() if (text := _text(each, at)) is not None}
        if not places or len(found) < len(places):
            raise terms.not_modelled("a name that is worked out during the run")
        return {each: text for each, text in found.items() if isinstance(each, Global)}

    def text(self, pointer: Value) -> str:
        first, *others = self.texts(pointer).values()
        if others:
            raise terms.not_modelled("a name that is chosen during the run")
        return first

    def _settle(self, instructions: list[Instruction]) -> None:
        while self._has_grown:
            self._has_grown = False
            for instruction in instructions:
                if targets := self._step(instruction):
                    self._merge(self._found.setdefault(instruction, {}), targets)

    def _merge(self, into: dict[Target, Offsets], targets: Targets) -> None:
        for target, offsets in list(targets.items()):
            joined = into[target].joined(offsets) if target in into else offsets
            self._has_grown |= into.get(target) != joined
            into[target] = joined

    def _step(self, instruction: Instruction) -> Targets:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode == "alloca":
            return {instruction: self._start}
        if opcode == "getelementptr":
            if base := self.of(operands[0]):
                if self._start.paths and (shifts := _chosen_shifts(instruction)):
                    return _union({target: at.moved(by) for target, at in base.items()} for by in shifts)
                step = math.gcd(*instruction.scales and map(_multiple, operands[1:], instruction.scales))
                return {target: at.moved(instruction.offset, step) for target, at in base.items()}
            # The optimiser writes some casts of integers as offsets from null.
            return self._computed(operands[1:]) if isinstance(operands[0], Constant) else {}
        if opcode in _SAME_ADDRESS:
            return _union(map(self.of, operands[opcode == "select" :]))
        if opcode in _ARITHMETIC or opcode == "sub":
            return self._computed(operands[:1] if opcode == "sub" else operands)
        if opcode == "load":
            return self._load(instruction)
        if opcode == "store" and (stored := self.of(operands[0])):
            for variable, offsets in list(self.of(operands[1]).items()):
                self._store(variable, offsets, stored)
        return self._call(instruction) if instruction.callee else {}

    def _computed(self, operands: Iterable[Value]) -> Targets:
        return {target: ANYWHERE for each in operands for target in self.of(each)}

    def _call(self, call: Instruction) -> Targets:
        if call.callee in ("asmvm_new_tile", "asmvm_new_name", "asmvm_new_register"):
            return {Identity(call): Offsets()}
        if call.callee in TENSORS:
            spaces = [_text(*each) or "" for each in self.of(call.operands[0]).items()]
            return {OnChip(space, Identity(call)): ANYWHERE for space in spaces}
        if call.callee == "asmvm_on_chip":
            spaces = [_text(*each) or "" for each in self.of(call.operands[0]).items()]
            owners = self.identities(call.operands[2])
            is_anonymous = isinstance(call.operands[2], Constant)
            return {
                OnChip(space, each): ANYWHERE for space in spaces for each in [None] * is_anonymous or owners
            }
        if calls(call, COPIES):
            self._copy(*call.operands[:3])
        if calls(call, COPIES + FILLS):
            return self.of(call.operands[0]) if call.type.kind == "ptr" else {}
        return self._computed(call.operands) if call.callee.startswith("llvm.") and call.type.bits else {}

    def _load(self, load: Instruction) -> Targets:
        found: list[Targets] = []
        for source, offsets in self.places(load.operands[0]).items():
            if source in self._stored:
                starts = _starts(source, offsets)
                found += [held for start, held in self._stored[source].items() if start in starts]
            elif load.type.kind == "ptr" and not is_local(source):
                found.append({Loaded(): ANYWHERE})
        return _union(found)

    def _store(self, variable: Target, offsets: Offsets, stored: Targets) -> None:
        for start in _starts(variable, offsets) if stored and is_local(variable) else ():
            self._merge(self._stored.setdefault(variable, {}).setdefault(start, {}), stored)

    def _copy(self, destination: Value, source: Value, length: Value) -> None:
        for variable, offsets in self.places(source).items():
            contents = list(self._stored.get(variable, {}).items())
            for start in _starts(variable, offsets) if contents else ():
                for held_at, held in contents:
                    if 0 <= held_at - start < (length.number if isinstance(length, Constant) else math.inf):
                        for other, at in self.places(destination).items():
                            self._store(other, at.moved(held_at - start), held)


def _starts(variable: Target, offsets: Offsets) -> Sequence[int]:
    assert isinstance(variable, Instruction | Global)
    return offsets.within_members(variable.content, size_of(variable))


def _chosen_shifts(address: Instruction) -> list[int]:
    """The optimiser writes a choice between members as an index that is one of a few constants."""
    index = address.operands[-1]
    if (
        len(address.scales) != 1
        or not isinstance(index, Instruction)
        or index.opcode not in ("phi", "select")
    ):
        return []
    choices = index.operands[index.opcode == "select" :]
    numbers = [int(each.number) for each in choices if isinstance(each, Constant)]
    return [address.offset + n * address.scales[0] for n in numbers] if len(numbers) == len(choices) else []


def _multiple(index: Value, scale: int) -> int:
    """What is sure to divide `index * scale`."""
    return _divisor(index, ()) * scale


def _divisor(number: Value, path: tuple[Value, ...]) -> int:
    """A value that comes round to itself stays a multiple of whatever divides the rest."""
    if isinstance(number, Constant):
        found = int(number.number)
    elif number in path:
        found = 0
    elif not isinstance(number, Instruction) or len(path) > _DEEPEST or len(number.operands) > _DEEPEST:
        found = 1
    elif number.opcode in _KEEPING_DIVISORS:
        operands = number.operands[number.opcode == "select" :]
        found = math.gcd(*(_divisor(each, (*path, number)) for each in operands))
    elif number.opcode in ("shl", "mul", "and") and isinstance(right := number.operands[1], Constant):
        factor = 1 << int(right.number) % 64 if number.opcode == "shl" else int(right.number)
        found = factor & -factor if number.opcode == "and" else factor
    else:
        found = 1
    # A narrow integer may wrap, which keeps only powers of two.
    return abs(found) if number.type.bits == 64 else found & -found


def _union(parts: Iterable[Targets]) -> Targets:
    found: dict[Target, Offsets] = {}
    for part in parts:
        for target, offsets in part.items():
            found[target] = found.get(target, offsets).joined(offsets)
    return found


def _text(target: Target, offsets: Offsets) -> str | None:
    if not (isinstance(target, Global) and target.is_constant) or offsets.step:
        return None
    data = target.initializer.data if isinstance(target.initializer, Characters) else b""
    return data[offsets.first :].partition(b"\0")[0].decode(errors="replace")
