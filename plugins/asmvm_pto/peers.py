"""Pointers into the memory of other devices.

A compiled kernel finds them through its communication context: 64-bit words with the rank in the third, and
from the fifth on the address of each device's window. It adds the distance between two windows to a pointer.
"""

import re
from collections.abc import Collection
from functools import partial

from asmvm.plugin import limits
from asmvm_pto import arith, views
from asmvm_pto.lowering import Lowering, Rule, exactly, not_modelled, operations_of
from asmvm_pto.placement import bytes_of
from asmvm_pto.scalars import Scalar, binary, integer
from asmvm_pto.tree import Function, Module, Operation
from asmvm_pto.values import Buffer, Meaning, PeerOffset, Pointer

OWN_DEVICE = Scalar("DEVICE_IDX", 0, limits.DEVICES - 1, 0)
_RANK_WORD, _FIRST_WINDOW = 2, 4
_LEAST_DEVICES = 2


def _derived(function: Function, values: Collection[str], through: str = "arith.") -> set[str]:
    found = set(values)
    for op in operations_of(function):
        if op.name.startswith(through) and not found.isdisjoint(op.operands):
            found.update(op.results)
    return found


def is_context(module: Module, function: Function, pointer: str, callers: Collection[str] = ()) -> bool:
    """Whether it subtracts one word behind that pointer from another, and a third tells which to subtract."""
    operations = list(operations_of(function))
    loads = {
        op.results[0]: op.operands[-1]
        for op in operations
        if op.name == "pto.load_scalar" and op.results and op.operands[:1] == [pointer]
    }
    indices = _derived(function, loads) if loads else set()
    for op in operations:
        is_distance = op.name == "arith.subi" and op.operands and all(each in loads for each in op.operands)
        if is_distance and loads[op.operands[-1]] in indices and any(map(_is_rank_word, operations)):
            return True
        callee = op.name == "func.call" and op.items and module.functions.get(str(op.items[0])[1:])
        if callee and callee.name not in callers and len(callers) < limits.MACRO_DEPTH:
            names = [
                each.name
                for each, given in zip(callee.arguments, op.operands, strict=False)
                if given == pointer
            ]
            if any(is_context(module, callee, name, [*callers, callee.name]) for name in names):
                return True
    return False


def _is_rank_word(op: Operation) -> bool:
    return op.name == "arith.constant" and op.items[:1] == [_RANK_WORD]


def is_rank(function: Function, scalar: str) -> bool:
    """Whether a kernel that communicates calls it so, or skips it in a loop over its peers."""
    operations = list(operations_of(function))
    copies = _derived(function, [scalar], "arith.index_cast")
    if any(re.fullmatch(r"%(my|local|self)_?rank(_\w*)?", each) for each in copies):
        return True
    peers = {
        loop.operands[0]
        for loop in operations
        if loop.name == "scf.for" and loop.operands
        if any(op.name in ("pto.comm.tnotify", "pto.comm.twait") for op in loop.walk())
    }
    return any(
        op.name == "arith.cmpi" and "ne" in op.items and copies & {*op.operands} and peers & {*op.operands}
        for op in operations
    )


def _load(lowering: Lowering, op: Operation) -> Meaning | list[Meaning] | None:
    base, offset = exactly(2, op.operands)
    pointer = lowering.get(base, Pointer)
    if not pointer.buffer.is_context:
        return views.RULES[op.name](lowering, op)
    index = binary("+", pointer.offset, lowering.get(offset, Scalar))
    if index.constant == _RANK_WORD:
        return binary("|", OWN_DEVICE, binary("<<", Scalar("DEVICE_NUM"), integer(32)))
    if index.high < _FIRST_WINDOW:
        raise not_modelled("this word of a communication context")
    return PeerOffset(binary("-", index, integer(_FIRST_WINDOW)))


def _arithmetic(ordinary: Rule, lowering: Lowering, op: Operation) -> Meaning | list[Meaning] | None:
    match op.name, *map(lowering.meaning, op.operands):
        case "arith.subi", PeerOffset(peer, None), PeerOffset(_, None):
            return PeerOffset(peer, 1)
        case "arith.divsi", PeerOffset(peer, int(unit)), Scalar(constant=int(divisor)):
            return PeerOffset(peer, unit * divisor)
        case "arith.index_cast", PeerOffset() as offset:
            return offset
    return ordinary(lowering, op)


def _add_pointer(lowering: Lowering, op: Operation) -> Meaning | list[Meaning] | None:
    base, distance = exactly(2, op.operands)
    if not isinstance(offset := lowering.meaning(distance), PeerOffset):
        return views.RULES[op.name](lowering, op)
    pointer, peer = lowering.get(base, Pointer), offset.device
    home = pointer.buffer
    if home.home or offset.unit != bytes_of(home.dtype):
        hint = "add it once, to a local pointer, after dividing it by the size of an element"
        raise not_modelled("this use of the distance to another device's window", hint)
    name = lowering.names.claim(f"{home.name}_peer", "view")
    lowering.emit(f".view {name} {home.dtype}[{home.length_name}] @ {home.name}, device={peer}")
    named = peer.high + 1 if peer.high < limits.DEVICES - 1 else 0
    lowering.devices = max(lowering.devices, named, _LEAST_DEVICES)
    return pointer._replace(buffer=Buffer(name, home.dtype, home=home))


RULES: dict[str, Rule] = {
    "pto.load_scalar": _load,
    "pto.addptr": _add_pointer,
    **{
        name: partial(_arithmetic, arith.RULES[name])
        for name in ("arith.subi", "arith.divsi", "arith.index_cast")
    },
}
