"""Vector functions, and the declarations that stand for the registers of C++.

A register is an object that holds only an identity. It is declared under its variable's name, and once more
for each other type that the code reads it as.
"""

from functools import partial
from itertools import count

from asmvm_cpp.ir.model import Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.addresses import branches
from asmvm_cpp.lowering.memory.families import variable_name
from asmvm_cpp.lowering.memory.targets import Identity, PointsTo
from asmvm_cpp.lowering.state import Lowering, Rule

_STREAMS = 4


class Registers:
    def __init__(self, core: Lowering, points_to: PointsTo) -> None:
        self._core, self._points_to = core, points_to
        made = (each for each in core.function.instructions() if each.callee == "asmvm_new_register")
        self._numbers = {Identity(call): number for number, call in enumerate(made, 1)}
        self._names: dict[Identity, dict[str, str]] = {}
        """By type. The first is the register's own declaration."""
        self._streams: dict[Identity, int] = {}
        self._flushed: list[Identity] = []
        self._kept: dict[str, str] = {}
        self._depth = 0

    @property
    def rules(self) -> dict[str, Rule]:
        return {
            "asmvm_begin_function": self._begin,
            "asmvm_end_function": self._end,
            "asmvm_drain": self._drain,
            "asmvm_new_register": lambda core, call: core.define(call, str(self._numbers[Identity(call)])),
            "asmvm_move_mask": self._move_mask,
            "asmvm_keep": self._keep,
            "asmvm_recall": self._recall,
        }

    def _begin(self, core: Lowering, call: Instruction) -> None:
        """A function that another calls is a part of it."""
        self._depth += 1
        if self._depth == 1:
            self._streams.clear()
            self._flushed.clear()
            core.emit("VF spill")

    def _end(self, core: Lowering, call: Instruction) -> None:
        self._depth -= 1
        if self._depth == 0:
            core.emit("ENDVF")

    def _drain(self, core: Lowering, call: Instruction) -> None:
        if self._depth == 0:
            core.emit("pipe_barrier ALL")

    def _each(self, value: Value) -> list[tuple[str, Identity]]:
        """The registers that a value may stand for, each with the condition under which it does."""
        found = [each for each in self._points_to.identities(value) if each in self._numbers]
        if not found:
            raise terms.not_modelled("a register that is no variable", "declare it in the vector function")
        return [(terms.binary(self._core.term(value), "==", self._numbers[each]), each) for each in found]

    def operand(self, call: Instruction) -> list[tuple[str, partial[str]]]:
        """What a call of `asmvm_vector` or `asmvm_mask` may name."""
        directive = ".vreg" if call.callee == "asmvm_vector" else ".preg"
        dtype = self._points_to.text(call.operands[1])
        value = _destination(call) or call.operands[0]
        return [(when, partial(self._name, each, directive, dtype)) for when, each in self._each(value)]

    def _name(self, register: Identity, directive: str, dtype: str) -> str:
        names = self._names.setdefault(register, {})
        own = next(iter(names.values()), None)
        if own and not dtype:
            return own
        dtype = dtype or "u8"
        if dtype not in names:
            shown = variable_name(self._core, register.call)
            names[dtype] = self._core.names.claim(f"{shown}_{dtype}" if own else shown, shown)
            self._core.emit(
                f"{directive} {dtype} {names[dtype]}" + f" = {own}" * bool(own), self._core.prologue
            )
        return names[dtype]

    def _move_mask(self, core: Lowering, call: Instruction) -> None:
        if any(_destination(user) for user in _users(call.operands[1])):
            return
        cases = [
            (terms.every([first, second]), (to, source))
            for first, to in self._each(call.operands[0])
            for second, source in self._each(call.operands[1])
        ]
        for pair in branches(core, cases):
            core.emit(f"RMASK_MOV {', '.join(self._name(each, '.preg', '') for each in pair)}")

    def stream(self, call: Instruction) -> list[tuple[str, partial[str]]]:
        is_last = bool(self._core.constant(call.operands[1]))
        return [(when, partial(self._stream, each, is_last)) for when, each in self._each(call.operands[0])]

    def _stream(self, register: Identity, is_last: bool) -> str:
        """Once all are given out, one that has been flushed is used again."""
        if register not in self._streams:
            if len(self._streams) >= _STREAMS and self._flushed:
                del self._streams[self._flushed.pop(0)]
            self._streams[register] = next(each for each in count() if each not in self._streams.values())
        self._flushed = [each for each in self._flushed if each != register] + [register] * is_last
        return str(self._streams[register])

    def counter(self, call: Instruction) -> str:
        name = self._core.register("left", "u32")
        self._core.emit(f"{name} = {terms.bare(self._core.term(call.operands[0]))}")
        return name

    def _kept_register(self, call: Instruction) -> str:
        name = self._points_to.text(call.operands[0])
        if name not in self._kept:
            self._kept[name] = self._core.register(name)
        return self._kept[name]

    def _keep(self, core: Lowering, call: Instruction) -> None:
        core.assign(self._kept_register(call), core.term(call.operands[1]))

    def _recall(self, core: Lowering, call: Instruction) -> None:
        core.assign(core.result(call), self._kept_register(call))


def _users(value: Value) -> list[Instruction]:
    return value.users if isinstance(value, Instruction) and value.callee == "asmvm_new_register" else []


def _destination(operand: Instruction) -> Value | None:
    """The `p` of `p = CreateMask<T>()`, whose instruction then needs no temporary register."""
    users = _users(operand.operands[0]) if operand.callee == "asmvm_mask" else []
    moves = [each for each in users if each.callee == "asmvm_move_mask" and each.block is operand.block]
    if len(users) != 2 or len(moves) != 1 or operand.block is None:
        return None
    code, to = operand.block.instructions, moves[0].operands[0]
    start = code.index(operand)
    between = code[start + 1 : code.index(moves[0])]
    ends = sum(each.callee.startswith("asmvm_end") for each in between)
    is_result = code[start - 1].callee == "asmvm_begin"
    return to if is_result and ends == 1 and to not in between and to is not operand.operands[0] else None
