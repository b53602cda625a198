"""Recognises the loops that count, which run faster as a `FOR` and give reports their counters.

The optimiser tests a loop at its end, so the first trip is always taken.
"""

from typing import NamedTuple

from asmvm_cpp.ir.graph import Loop
from asmvm_cpp.ir.model import Block, Constant, Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.state import Lowering
from asmvm_cpp.lowering.terms import binary, choice, known

_OPPOSITE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_FAR = 1 << 62
"""Further than any run can count, and near enough to add to."""


class Count(NamedTuple):
    phi: Instruction
    start: str
    stop: str
    step: str
    wraps: bool = False
    """Whether the counter may leave the signed range of the phi's type."""
    condition: str = "1"
    """It holds unless the loop never ends, or ends only after its counter has overflowed."""
    ends_loop: bool = True
    """If not, it only counts, and the loop's own branches leave it."""

    @property
    def bounds(self) -> tuple[int, int]:
        """Of the counter."""
        start, stop = terms.bounds(self.start), terms.bounds(self.stop)
        return (stop[0] + 1, start[1]) if (known(self.step) or 1) < 0 else (start[0], stop[1] - 1)


class _Induction(NamedTuple):
    """A phi that is stepped, and the test that lets the loop go on."""

    phi: Instruction
    bits: int
    """Of the test, which may see only the low bits of a phi that the optimiser has widened."""
    start: str
    step: str
    flags: frozenset[str]
    """Those that say in which sense stepping it cannot overflow these bits."""
    relation: str
    is_unsigned: bool
    bound: str
    is_tested_after_step: bool


def incoming(phi: Instruction, block: Block) -> Value:
    return phi.operands[phi.blocks.index(block)]


def count_of(
    core: Lowering, loop: Loop, carried: dict[Instruction, str], *, has_own_latch: bool
) -> Count | None:
    """`carried` has the value that each phi of the header starts with."""
    bounded = _bounded(core, loop, carried) if has_own_latch else None
    return bounded or next(filter(None, (_unbounded(core, loop, *each) for each in carried.items())), None)


def _addition(loop: Loop, phi: Instruction) -> tuple[Instruction, Value] | None:
    """What steps a phi on every way back, and the step, if that is the same on each trip."""
    stepped, *others = {incoming(phi, latch) for latch in loop.latches}
    if (
        others
        or not isinstance(stepped, Instruction)
        or stepped.opcode != "add"
        or phi not in stepped.operands
    ):
        return None
    step = stepped.operands[stepped.operands[0] is phi]
    return (stepped, step) if _is_invariant(loop, step) and phi.type.bits > 1 else None


def _is_invariant(loop: Loop, value: Value) -> bool:
    return not isinstance(value, Instruction) or value.block not in loop.blocks


def _unbounded(core: Lowering, loop: Loop, phi: Instruction, start: str) -> Count | None:
    if phi not in core.variable_names or (addition := _addition(loop, phi)) is None:
        return None
    stepped, step = addition
    stride, first = core.constant(step), known(start)
    is_near = phi.type.bits <= 32 or (first is not None and abs(first) < _FAR // 2)
    if not (stride and abs(stride) < 1 << 24 and is_near):
        return None
    wraps = "nsw" not in stepped.flags and phi.type.bits < 64
    return Count(phi, start, str(_FAR if stride > 0 else -_FAR), str(stride), wraps, ends_loop=False)


def _bounded(core: Lowering, loop: Loop, carried: dict[Instruction, str]) -> Count | None:
    latch, branch = loop.latches[0], loop.latches[0].terminator
    if len(loop.latches) > 1 or branch.opcode != "br" or all(each in loop.blocks for each in branch.blocks):
        return None
    test, goes_on_if = branch.operands[0], branch.blocks[0] is loop.header
    if not isinstance(test, Instruction):
        return None
    if test in carried:
        return _two_trips(core, latch, carried, test, goes_on_if)
    if test.opcode != "icmp":
        return None
    inductions = (_induction(core, loop, carried, test, goes_on_if, side) for side in (0, 1))
    if (induction := next(filter(None, inductions), None)) is None:
        return None
    count = _until_equal if induction.relation == "ne" else _until_past
    found = count(induction, len(loop.exits) == 1)
    return found._replace(wraps=False) if found and induction.bits < found.phi.type.bits else found


def _two_trips(
    core: Lowering, latch: Block, carried: dict[Instruction, str], test: Instruction, goes_on_if: bool
) -> Count | None:
    """Such a loop is left with a flag that tells its first trip, and with constants for its counter."""
    values = {
        phi: (first, int(second.number))
        for phi, term in carried.items()
        if (first := known(term)) is not None and isinstance(second := incoming(phi, latch), Constant)
    }
    if values.get(test) != (goes_on_if, not goes_on_if):
        return None
    for phi, (first, then) in values.items():
        if phi in core.variable_names and first != then and max(abs(first), abs(then)) < _FAR // 2:
            return Count(phi, str(first), str(2 * then - first), str(then - first))
    return None


def _induction(
    core: Lowering,
    loop: Loop,
    carried: dict[Instruction, str],
    test: Instruction,
    goes_on_if: bool,
    side: int,
) -> _Induction | None:
    tested, bound = test.operands[side], test.operands[1 - side]
    [predicate] = test.flags - {"samesign"}
    relation = predicate[-2:] if goes_on_if else _OPPOSITE[predicate[-2:]]
    relation = _MIRRORED[relation] if side else relation
    bits, narrowing = tested.type.bits, None
    if isinstance(tested, Instruction) and tested.opcode == "trunc":
        narrowing, tested = tested, tested.operands[0]
    for phi, start in carried.items():
        if (addition := _addition(loop, phi)) is None:
            continue
        stepped, step = addition
        if tested not in (phi, stepped) or not _is_invariant(loop, bound):
            continue
        if narrowing and not all(_is_small(term, bits) for term in (start, core.term(step))):
            continue
        test_of = relation, predicate[0] == "u", core.term(bound), tested is stepped
        return _Induction(phi, bits, start, core.term(step), (narrowing or stepped).flags, *test_of)
    return None


def _is_small(term: str, bits: int) -> bool:
    value = known(term)
    return value is not None and 0 <= value < 1 << bits - 1


def _until_equal(induction: _Induction, has_one_exit: bool) -> Count | None:
    phi, bits, start, step, flags, _, _, bound, is_tested_after_step = induction
    stride = known(step)
    if not stride:
        return None
    if not is_tested_after_step:
        bound = terms.wrapped(binary(bound, "+", step), bits)
    low, high = (start, bound) if stride > 0 else (bound, start)
    distance = known(binary(high, "-", low))
    if distance is not None and known(binary(low, "<", high)):
        return None if distance % stride else Count(phi, start, bound, step)
    if abs(stride) > 1 and not (has_one_exit and "nsw" in flags):
        return None
    if bits == 64:
        first = known(start)
        if "nsw" not in flags and (first is None or abs(first) >= _FAR // 2):
            return None
        endless = (1 << 63) - 1 if stride > 0 else 1 - (1 << 63)
        return Count(phi, start, choice(binary(low, "<", high), bound, str(endless)), step)
    around = binary(bound, "+", (1 << bits) * (1 if stride > 0 else -1))
    return Count(phi, start, choice(binary(low, "<", high), bound, around), step, "nsw" not in flags)


def _until_past(induction: _Induction, has_one_exit: bool) -> Count | None:
    phi, bits, start, step, flags, relation, is_unsigned, bound, is_tested_after_step = induction
    stride, sign = known(step), -1 if relation in ("gt", "ge") else 1
    if relation == "eq" or (sign < 0 if stride is None else stride * sign <= 0):
        return None
    if is_unsigned:
        start, bound = terms.unsigned(start, bits), terms.unsigned(bound, bits)
    is_plain = is_tested_after_step and relation in ("lt", "gt")
    stop = binary(bound, "+", sign * (relation in ("le", "ge")))
    stop = stop if is_tested_after_step else binary(stop, "+", step)
    conditions = (
        [] if stride else [terms.either(binary(step, ">", 0), binary(binary(start, "+", step), ">=", stop))]
    )
    stop = terms.extreme("max" if sign > 0 else "min", stop, binary(start, "+", sign))
    positive_step = step if stride else terms.extreme("max", step, "1")
    cannot_overflow = "nsw" in flags and not is_unsigned
    lowest = 0 if is_unsigned else -(1 << min(bits, 63) - 1)
    if bits == 64 and not (cannot_overflow and is_plain):
        for term in (start, bound, positive_step if sign > 0 else binary(0, "-", step)):
            conditions += [binary(term, ">=", lowest), binary(term, "<", _FAR // 2)]
    if not cannot_overflow and (bits < 64 or sign < 0):
        # Where the counter is when the loop ends, at the furthest.
        last = binary(stop, "+", binary(positive_step, "-", sign))
        last = last if is_tested_after_step else binary(last, "-", positive_step)
        conditions.append(binary(last, "<", lowest + (1 << bits)) if sign > 0 else binary(last, ">=", lowest))
    condition = terms.every(conditions)
    # A narrow counter may wrap on purpose, and another exit may be what ends the loop.
    if condition != "1" and (condition == "0" or bits < 32 or not has_one_exit):
        return None
    first = known(start)
    stays_signed = bits == 64 or ("nsw" in flags and first is not None and first < 1 << bits - 1)
    return Count(phi, start, stop, positive_step, is_unsigned and not stays_signed, condition)
