"""Loops, conditions, calls and sections, and the values that flow out of them."""

from collections.abc import Sequence
from functools import partial

from asmvm.plugin import Fault, limits, wording
from asmvm_pto.accesses import Branches
from asmvm_pto.arith import as_unsigned, require
from asmvm_pto.carried import advance, assign, parts_of, rebuilt, registers_for
from asmvm_pto.lowering import (
    Frame,
    Lowering,
    Rule,
    dtype_of,
    exactly,
    group,
    malformed,
    not_modelled,
    operations_of,
)
from asmvm_pto.scalars import ZERO, Scalar, binary, extreme, wrapped
from asmvm_pto.tree import Function, Module, Operation, Region
from asmvm_pto.values import Meaning, Tile, listed

KINDS = ("cube", "vector")
_TERMINATORS = ("scf.yield", "scf.condition", "func.return")


def kind_of(function: Function) -> str | None:
    kind = function.attributes.get("pto.kernel_kind")
    return str(kind) if kind in KINDS else None


def _callee_name(op: Operation) -> str:
    return str(op.items[0]).removeprefix("@") if op.items else ""


def callees(module: Module, function: Function) -> list[Function]:
    """One for each of its calls to a function of the file."""
    names = (_callee_name(op) for op in operations_of(function) if op.name == "func.call")
    return [module.functions[name] for name in names if name in module.functions]


def _lower_region(lowering: Lowering, region: Region) -> list[Meaning]:
    """Returns what it yields."""
    operations = region.operations
    has_end = bool(operations) and operations[-1].name in _TERMINATORS
    if lowering.depth >= limits.BLOCK_DEPTH:
        raise Fault("limit", f"regions and calls may nest {limits.BLOCK_DEPTH} deep", help="nest less")
    with lowering.region(region.end):
        lowering.lower(operations[:-1] if has_end else operations)
        return [lowering.meaning(value) for value in operations[-1].operands] if has_end else []


def lower_function(lowering: Lowering, frame: Frame, arguments: Sequence[Meaning | None]) -> list[Meaning]:
    function = frame.function
    assert function.body
    lowering.callers.append(frame)
    lowering.frame = frame
    try:
        frame.meanings.update(zip((each.name for each in function.arguments), arguments, strict=False))
        return _lower_region(lowering, function.body)
    finally:
        lowering.callers.pop()
        lowering.frame = lowering.callers[-1] if lowering.callers else frame


def _written_size(lowering: Lowering, function: Function, depth: int = 0) -> int:
    """How many operations a call stands for. It is told beforehand, so that a refusal is quick."""
    sizes = lowering.sizes
    if function.name not in sizes and depth <= limits.MACRO_DEPTH:
        sizes[function.name] = 0
        called = sum(_written_size(lowering, each, depth + 1) for each in callees(lowering.module, function))
        sizes[function.name] = len(list(operations_of(function))) + called
    return sizes.get(function.name, 0)


def _call(lowering: Lowering, op: Operation) -> list[Meaning]:
    name, functions = _callee_name(op), lowering.module.functions
    if name not in functions:
        hint = f"the file has {wording.listing(functions)}"
        raise Fault("name", f"there is no function `{name}`", help=hint)
    function = functions[name]
    if function.body is None:
        raise not_modelled(f"a call of `{name}`, whose body is in another file")
    if any(frame.function is function for frame in lowering.callers):
        raise not_modelled("recursion")
    size = lowering.lowered + _written_size(lowering, function)
    if len(lowering.callers) > limits.MACRO_DEPTH or size > limits.TRANSLATED_OPERATIONS:
        raise Fault("limit", "the calls are too many or too deep to write out", help="use a loop")
    if kind_of(function) not in (None, lowering.kind) and not op.results:
        return []
    arguments = [lowering.meaning(value) for value in exactly(len(function.arguments), op.operands)]
    return lower_function(lowering, Frame(function), arguments)


def _section(kind: str, lowering: Lowering, op: Operation) -> None:
    """A function is lowered once for each kind of core, which skips the other's sections."""
    if kind == lowering.kind:
        _lower_region(lowering, exactly(1, op.regions, "region")[0])


def _if(lowering: Lowering, op: Operation) -> list[Meaning]:
    condition = lowering.get(exactly(1, op.operands)[0], Scalar)
    if len(op.regions) not in ((2,) if op.results else (1, 2)):
        raise malformed("needs a body, and an `else` if it has results")
    if condition.constant is not None:
        taken = op.regions[:1] if condition.constant else op.regions[1:]
        return _lower_region(lowering, taken[0]) if taken else []
    yields, ends, declared = [], [], len(lowering.storages)
    lowering.accesses.add(branches := Branches([], []))
    for opening, region, events in zip((f"IF {condition}", "ELSE"), op.regions, branches, strict=False):
        is_else = region is not op.regions[0]
        with (
            lowering.code.under(opening, op.regions[0].end if is_else else op.location, is_optional=is_else),
            lowering.accesses.within(events),
        ):
            yields.append(exactly(len(op.results), _lower_region(lowering, region), "yielded value"))
            ends.append(lowering.code.gap(region.end))
    lowering.code.add("ENDIF", op.regions[-1].end)
    results = []
    exactly(len(op.results), op.result_types, "result type")
    for name, type_, *choices in zip(op.results, op.result_types, *yields, strict=True):
        if choices[0] == choices[1]:
            results.append(choices[0])
            continue
        registers = registers_for(lowering, name, choices[0], type_)
        for end, region, choice in zip(ends, op.regions, choices, strict=True):
            assign(end, region.operations[-1], registers, parts_of(choice, choices[0]))
        results.append(rebuilt(lowering, name, registers, choices, lowering.storages[:declared]))
    return results


def _for(lowering: Lowering, op: Operation) -> list[Meaning]:
    counter, *bounds = exactly(4, op.operands)
    (body,), (start, stop, step) = exactly(1, op.regions, "region"), lowering.scalars(bounds)
    if step.high <= 0:
        hint = "count up, and subtract the counter from its bound"
        raise Fault("operand", "the step of an `scf.for` must be positive", help=hint)
    if step.low <= 0:
        require(lowering, binary(">", step, ZERO), "the step of an scf.for must be positive")
    dtype = dtype_of(op.types[-1]) if op.types else "i64"
    if "unsigned" in op.items:
        start, stop = as_unsigned(start, dtype), as_unsigned(stop, dtype)
        require(lowering, binary(">=", binary("|", start, stop), ZERO), "bounds from 2^63 are not modelled")
    pairs = exactly(2 * len(op.results), group(op, "iter_args"))
    names, results = [str(name) for name in pairs[::2]], [lowering.meaning(value) for value in pairs[1::2]]
    type_list = op.result_types or (op.groups["iter_args"].result_types if pairs else [])
    exactly(len(names), type_list, "result type")
    yielded = exactly(len(names), body.operations[-1].operands if body.operations and names else [])
    carried = {
        index: registers_for(lowering, names[index], results[index], type_list[index])
        for index in range(len(names))
        if yielded[index] not in pairs[2 * index : 2 * index + 2]
    }
    for index, registers in carried.items():
        assign(lowering.code, op, registers, parts_of(results[index], results[index]))
    count, since = lowering.names.claim(counter, "i"), len(lowering.code)
    lowering.emit(f"FOR {listed((count, start, stop) if step.constant == 1 else (count, start, stop, step))}")
    lowering.frame.meanings[counter] = wrapped(_counter(count, start, stop, step), dtype)
    declared = len(lowering.storages)
    with lowering.loop():
        for i, (name, first) in enumerate(zip(names, results, strict=True)):
            lowering.bind(name, rebuilt(lowering, name, carried[i], [first]) if i in carried else first)
        following = _lower_region(lowering, body)
        exactly(len(names), following, "yielded value")
        moves = [(carried[i], parts_of(following[i], results[i]), type_list[i]) for i in carried]
        advance(lowering, body, moves)
    lowering.code.add("ENDFOR", body.end)
    for index, registers in carried.items():
        if isinstance(last := following[index], Tile):
            lowering.keep_alive(last.storage, since)
        earlier = lowering.storages[:declared]
        results[index] = rebuilt(lowering, op.results[index], registers, [results[index], last], earlier)
    return results


def _while(lowering: Lowering, op: Operation) -> list[Meaning]:
    """Its results are what the first region passed on when the condition failed."""
    before, after = exactly(2, op.regions, "region")
    pairs = exactly(2 * len(op.types), op.operands)
    names, initial = pairs[::2], [lowering.meaning(value) for value in pairs[1::2]]
    if not before.operations or before.operations[-1].name != "scf.condition":
        raise malformed("needs an `scf.condition` at the end of its first region")
    test = before.operations[-1]
    exactly(1 + len(after.arguments), test.operands, "`scf.condition` operand")
    carried = [registers_for(lowering, *each) for each in zip(names, initial, op.types, strict=True)]
    for registers, first in zip(carried, initial, strict=True):
        assign(lowering.code, op, registers, parts_of(first, first))
    since = len(lowering.code)
    lowering.emit("WHILE 1")
    with lowering.loop():
        current = [rebuilt(lowering, names[i], carried[i], [first]) for i, first in enumerate(initial)]
        lowering.frame.meanings.update(zip(names, current, strict=True))
        _, *results = _lower_region(lowering, before)
        ends = binary("==", lowering.get(test.operands[0], Scalar), ZERO)
        with lowering.code.under(f"IF {ends}", test.location):
            lowering.code.add("BREAK", test.location)
        lowering.code.add("ENDIF", test.location)
        for argument, meaning in zip(after.arguments, results, strict=True):
            lowering.bind(argument.name, meaning)
        following = exactly(len(names), _lower_region(lowering, after), "yielded value")
        parts = map(parts_of, following, initial)
        advance(lowering, after, list(zip(carried, parts, op.types, strict=True)))
    lowering.code.add("ENDWHILE", after.end)
    for tile, last in zip(current, following, strict=True):
        if isinstance(tile, Tile) and isinstance(last, Tile) and last.storage is not tile.storage:
            lowering.keep_alive(last.storage, since)
            tile.storage.choices.append(last.storage)
            tile.storage.shares += [last.storage, *last.storage.shares]
    return results


def _counter(name: str, start: Scalar, stop: Scalar, step: Scalar) -> Scalar:
    """Its sample is its last value, which reaches furthest into a buffer."""
    last = extreme("max", start, binary("-", stop, step)).sample
    return Scalar(name, start.low, max(stop.high - 1, start.low), last if start.low < stop.high - 1 else None)


def _built_in(name: str, lowest: int, lowering: Lowering, op: Operation) -> Scalar:
    return Scalar(name, lowest, limits.BLOCKS, lowest)


RULES: dict[str, Rule] = {
    "scf.for": _for,
    "scf.while": _while,
    "scf.if": _if,
    "func.call": _call,
    **{f"pto.section.{kind}": partial(_section, kind) for kind in KINDS},
    "pto.get_block_idx": partial(_built_in, "BLOCK_IDX", 0),
    "pto.get_block_num": partial(_built_in, "BLOCK_NUM", 1),
    "pto.get_subblock_idx": partial(_built_in, "SUBBLOCK_IDX", 0),
    "pto.get_subblock_num": partial(_built_in, "SUBBLOCK_NUM", 1),
    "pto.trap": lambda lowering, _: lowering.emit('ASSERT 0, "the kernel trapped"'),
}
