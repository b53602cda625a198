"""Refuses an operand whose type is not the one that its operation states or implies, as MLIR does.

A value whose type cannot be told is not judged. Other mistakes are left to the lowering.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from asmvm.plugin import Diagnostic, Fault
from asmvm_pto import types
from asmvm_pto.tree import Function, Group, Module, Operation, Region, Value

_KEYWORD_TYPES = dict.fromkeys(("shape", "strides", "offsets", "sizes", "valid_row", "valid_col"), "index")
_KEYWORD_TYPES |= {"addr": "i64"}
_INDEXED = {"pto.addptr", "pto.load_scalar", "pto.subview", "pto.set_validshape", "pto.multi_tile_get"}
"""Only their first operand has its type written; the others are of the type `index`."""
_STATING_RESULT = {"pto.alloc_tile", "pto.alloc_multi_tile", "pto.make_tensor_view"}
"""The type behind their `:` is the result's."""
_CORE_NUMBERS = {f"pto.get_{core}_{number}" for core in ("block", "subblock") for number in ("idx", "num")}
_COMPARISONS = ("arith.cmpi", "arith.cmpf")


def mismatches(module: Module) -> list[Diagnostic]:
    found = []
    for function in module.functions.values():
        if function.body:
            verifier = _Verifier(module)
            verifier.region(function.body, function.result_types)
            found += verifier.faults
    return found


def _agree(one: str, other: str) -> bool:
    if one == other:
        return True
    with suppress(Fault):
        first, second = types.decode(one), types.decode(other)
        if isinstance(first, types.Other) and isinstance(second, types.Other):
            # Their parameters have several spellings.
            return first.name == second.name
        names = {text.partition("<")[0] for text in (one, other)} - {""}
        return first == second and len(names) <= 1
    return True


def _paired(values: Sequence[Value], stated: Sequence[str]) -> list[tuple[Value, str]]:
    return list(zip(values, stated, strict=True)) if len(values) == len(stated) else []


def _keyword_operands(group: Group) -> Iterator[tuple[Value, str]]:
    for keyword, inner in group.groups.items():
        if keyword in _KEYWORD_TYPES:
            yield from ((value, _KEYWORD_TYPES[keyword]) for value in inner.operands)
        elif not inner.groups:
            yield from _paired(inner.operands, inner.types)


def _carried_types(op: Operation) -> list[str]:
    return op.result_types or (op.groups["iter_args"].result_types if "iter_args" in op.groups else [])


def _operands(op: Operation) -> list[tuple[Value, str]]:
    """The operands outside its keywords, each with the type that it must have."""
    values, stated = op.operands, op.types
    match op.name:
        case "arith.select":
            return _paired(values, ["i1", *stated[-1:] * 2])
        case "scf.if" | "scf.condition":
            return _paired(values, ["i1", *stated])
        case "scf.for":
            initial = op.groups["iter_args"].operands[1::2] if "iter_args" in op.groups else []
            return _paired(values[1:], (stated[-1:] or ["index"]) * 3) + _paired(initial, _carried_types(op))
        case "scf.while":
            return _paired(values[1::2], stated)
        case "pto.store_scalar":
            return _paired(values, [*stated[::-1], "index"])
        case name if name in _INDEXED:
            return _paired(values, [*stated[:1], *["index"] * (len(values) - 1)])
        case name if name.startswith("arith."):
            return _paired(values, stated * len(values))
    return [] if op.results and not op.result_types else _paired(values, stated)


def _result_types(op: Operation) -> list[str]:
    if op.name in _COMPARISONS or (op.name == "arith.constant" and not op.types):
        return ["i1"]
    if op.name in _CORE_NUMBERS:
        return ["i64"]
    if op.name in _STATING_RESULT or op.name.startswith("arith."):
        return op.result_types or op.types[-1:]
    return _carried_types(op)


class _Verifier:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._types: dict[Value, str] = {}
        self.faults: list[Diagnostic] = []

    def region(self, region: Region, yielded: Sequence[str]) -> None:
        self._types.update(region.arguments)
        for op in region.operations:
            if not op.is_generic:
                self._operation(op)
            self._define(op.results, [] if op.is_generic else _result_types(op))
        for last in region.operations[-1:]:
            if last.name in ("scf.yield", "scf.condition", "func.return"):
                self._require(last, _paired(last.operands[last.name == "scf.condition" :], yielded))

    def _define(self, values: Sequence[Value], stated: Sequence[str]) -> None:
        for value in values:
            self._types.pop(value, None)
        self._types.update(_paired(values, stated))

    def _operation(self, op: Operation) -> None:
        self._require(op, [*_operands(op), *_keyword_operands(op)])
        yielded = [_carried_types(op)] * len(op.regions)
        if op.name == "scf.for":
            self._define(op.operands[:1], op.types[-1:] or ["index"])
            self._define(op.groups.get("iter_args", Group()).operands[::2], _carried_types(op))
        elif op.name == "scf.while":
            self._define(op.operands[::2], op.types)
            yielded = [op.result_types, op.types]
        elif op.name == "func.call" and op.items:
            self._call(op, self._module.functions.get(str(op.items[0]).removeprefix("@")))
        elif op.name.startswith("arith.") and len(op.operands) == 2 and op.types:
            self._require_class(op)
        for region, wanted in zip(op.regions, yielded, strict=False):
            self.region(region, wanted)

    def _call(self, op: Operation, callee: Function | None) -> None:
        if callee:
            self._require(op, _paired(op.operands, [argument.type for argument in callee.arguments]))

    def _require_class(self, op: Operation) -> None:
        """The last letter of a binary operation of `arith` tells floats from integers."""
        stated, takes_floats = op.types[0], op.name.endswith("f")
        if "<" not in stated and takes_floats == stated.startswith(("i", "si", "ui")):
            message = f"`{op.name}` takes {'floats' if takes_floats else 'integers'}, not `{stated[:40]}`"
            hint = "the operations on floats end in `f`, as `arith.addf` does, and those on integers in `i`"
            self.faults.append(Fault("operand", message, help=hint).located(op.location))

    def _require(self, op: Operation, wanted: Sequence[tuple[Value, str]]) -> None:
        for value, stated in wanted:
            actual = self._types.get(value, stated)
            if not _agree(actual, stated):
                message = f"`{value}` is `{actual[:200]}`, but `{op.name}` takes it as `{stated[:200]}`"
                hint = "MLIR converts nothing by itself: correct the type, or convert the value first"
                fault = Fault("operand", message, help=hint, at=value).located(op.location)
                if fault not in self.faults[-1:]:
                    self.faults.append(fault)
                return
