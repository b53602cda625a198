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
_DEVICE_COUNT = Scalar("DEVICE_NUM", 1, limits.DEVICES, 2)
_RANK_WORD, _FIRST_WINDOW = 2, 4
_LEAST_DEVICES = 2
_DEEPEST_CALL = 3


def _derived(function: Function, values: Collection[str], through: tuple[str, ...] = ("arith.",)) -> set[str]:
    found = set(values)
    for op in operations_of(function):
        if op.name.startswith(through) and not found.isdisjoint(op.operands):
            found.update(op.results)
    return found


def is_context(module: Module, function: Function, pointer: str, callers: Collection[str] = ()) -> bool:
    """Whether it subtracts one word behind that pointer from another, and the rank word tells which."""
    operations = list(operations_of(function))
    loads = {
        op.results[0]: op.operands[-1]
        for op in operations
        if op.name == "pto.load_scalar" and op.results and op.operands[:1] == [pointer]
    }
    rank_word = {each for op in operations if _is_rank_word(op) for each in op.results}
    ranks = [value for value, index in loads.items() if index in rank_word]
    indices = _derived(function, ranks) if ranks else set()
    for op in operations:
        is_distance = op.name == "arith.subi" and op.operands and all(each in loads for each in op.operands)
        if is_distance and loads[op.operands[-1]] in indices:
            return True
        if (
            op.name == "func.call"
            and pointer in op.operands
            and pointer in _contexts_given(module, op, callers)
        ):
            return True
    return False


def _contexts_given(module: Module, call: Operation, callers: Collection[str]) -> list[str]:
    callee = module.functions.get(str(call.items[0])[1:]) if call.items else None
    if callee is None or callee.name in callers or len(callers) >= _DEEPEST_CALL:
        return []
    return [
        given
        for (name, kind), given in zip(callee.arguments, call.operands, strict=False)
        if "ptr<i64" in kind and is_context(module, callee, name, [*callers, callee.name])
    ]


def _is_rank_word(op: Operation) -> bool:
    return op.name == "arith.constant" and op.items[:1] == [_RANK_WORD]


def default_of(module: Module, function: Function, scalar: str) -> Scalar | None:
    """The device's number or their count, if that is what a kernel that communicates uses a parameter as."""
    operations = list(operations_of(function))
    calls = [op for op in operations if op.name == "func.call" and _contexts_given(module, op, [])]
    peers = {value for op in calls for value in op.operands}
    loops = [
        op for op in operations if op.name == "scf.for" and len(op.operands) > 2 and _has_peers(op, calls)
    ]
    copies = _derived(function, [scalar], ("arith.index_cast",))
    divisions = [
        op for op in operations if op.name == "arith.remsi" and op.operands[1:] and op.operands[1] in copies
    ]
    counted = [op.operands[0] for op in loops if op.operands[2] in copies]
    if peers & _derived(function, [*counted, *(value for op in divisions for value in op.results)]):
        return _DEVICE_COUNT
    places = _derived(function, [scalar], ("arith.index_cast", "arith.remsi"))
    skipped = ({*op.operands} for op in operations if op.name == "arith.cmpi" and "ne" in op.items)
    reached = _derived(function, [scalar])
    dividing = [op for op in operations if op.name in ("arith.divsi", "arith.remsi") and op.operands]
    groups = [value for op in dividing if op.operands[0] in reached for value in op.results]
    is_rank = (
        any(re.fullmatch(r"%((my|local|self)_?rank(_\w*)?|rank)", each) for each in copies)
        or any(pair & places and pair & {op.operands[0] for op in loops} for pair in skipped)
        or (peers & _derived(function, groups) and "block" not in scalar)
    )
    return OWN_DEVICE if is_rank else None


def _has_peers(loop: Operation, calls: list[Operation]) -> bool:
    signals = ("pto.comm.tnotify", "pto.comm.twait")
    return any(op.name in signals or any(op is call for call in calls) for op in loop.walk())


def _load(lowering: Lowering, op: Operation) -> Meaning | list[Meaning] | None:
    base, offset = exactly(2, op.operands)
    pointer = lowering.get(base, Pointer)
    if not pointer.buffer.is_context:
        return views.RULES[op.name](lowering, op)
    index = binary("+", pointer.offset, lowering.get(offset, Scalar))
    if index.constant == _RANK_WORD:
        return binary("|", OWN_DEVICE, binary("<<", _DEVICE_COUNT, integer(32)))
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
    highest = [each.high for each in (peer, *_counters_of_peers(lowering)) if each.high < limits.DEVICES - 1]
    lowering.devices = max(lowering.devices, max(highest, default=0) + 1, _LEAST_DEVICES)
    return pointer._replace(buffer=Buffer(name, home.dtype, home=home))


def _counters_of_peers(lowering: Lowering) -> list[Scalar]:
    """Those of the loops so far from which the function in hand works out a peer."""
    function = lowering.frame.function
    operations = list(operations_of(function))
    calls = [op for op in operations if op.name == "func.call" and _contexts_given(lowering.module, op, [])]
    peers = {value for op in calls for value in op.operands}
    counters = [op.operands[0] for op in operations if op.name == "scf.for" and op.operands]
    found = (lowering.frame.meanings.get(each) for each in counters if peers & _derived(function, [each]))
    return [each for each in found if isinstance(each, Scalar)]


RULES: dict[str, Rule] = {
    "pto.load_scalar": _load,
    "pto.addptr": _add_pointer,
    **{
        name: partial(_arithmetic, arith.RULES[name])
        for name in ("arith.subi", "arith.divsi", "arith.index_cast")
    },
}
