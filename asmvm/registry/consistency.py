"""Checks that chips, definitions and plans are sound, and agree with one another."""

import dataclasses
import functools
import inspect
import re
import typing
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any

from asmvm.model.architecture import GM, SCALAR_PIPE, Architecture, CoreKind, Space
from asmvm.model.costs import Costs
from asmvm.model.instructions import BY_PATH, Form, Target
from asmvm.model.layout import LAYOUTS
from asmvm.model.plans import ALL_PIPES, Barrier, Plan
from asmvm.model.register_work import RegisterWork
from asmvm.model.rules import Rule
from asmvm.model.work import Work
from asmvm.syntax.statements import STATEMENTS

EVERY_ARCHITECTURE = "all"
"""What the command line takes for every chip, and so no chip's name."""

_TUPLES = {"aliases": str, "pipes": str, "notes": str, "spaces": Space, "core_kinds": CoreKind}


@dataclass(frozen=True)
class NotModelled:
    """A trait: instructions of the chip's op set that are meant to have no definition."""

    mnemonics: tuple[str, ...] = ()


def malformations(arch: Architecture) -> Iterator[str]:
    """Fields of the wrong kind, which the other checks could not even read."""
    for field, kind in _TUPLES.items():
        if not _is_tuple_of(getattr(arch, field), kind):
            yield f"`{field}` must be a tuple of `{kind.__name__}`"
    for name in (arch.name, *(arch.aliases if _is_tuple_of(arch.aliases, str) else ())):
        if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name)):
            yield f"the name {name!r} must be a string of letters, digits, `_`, `.` and `-`"
        elif name.lower() == EVERY_ARCHITECTURE:
            yield f"the name `{name}` stands for every architecture"
    if not isinstance(arch.summary, str):
        yield "`summary` must be a string"
    if not isinstance(arch.costs, Costs):
        yield "`costs` must be a `Costs`"
    if not isinstance(arch.paths, Mapping) or not all(
        _is_tuple_of(path, str) and len(path) == 2 for path in arch.paths
    ):
        yield '`paths` must map pairs of spaces to pipes, as in {("gm", "ub"): "MTE2"}'
    if not isinstance(arch.rules, Mapping) or not all(
        _is_tuple_of(each, Rule) for each in arch.rules.values()
    ):
        yield "`rules` must map mnemonics to lists of rules"
    if arch.ops is not None and not (
        isinstance(arch.ops, Mapping) and {tuple, list}.issuperset(map(type, arch.ops.values()))
    ):
        yield '`ops` must map mnemonics to tuples of types, as in {"NAME": ("f16",)}'


def idle_rules(arch: Architecture, mnemonic: str, forms: Sequence[Form]) -> Iterator[str]:
    """The chip's own rules for a mnemonic that apply to no form, as a misspelled name would make them."""
    rules = arch.rules.get(mnemonic, ())
    if mnemonic == ".tile":
        in_force = [rule for rule in rules if all(each.operand == "tile" for each in rule.measures)]
    else:
        in_force = [rule for form in forms for kind in form.rules_on(arch) for rule in kind]
    for rule in rules:
        if rule not in in_force:
            yield f"no form of {mnemonic} has the operands of its rule that {rule.statement()}"


def _is_tuple_of(value: object, kind: type) -> bool:
    return isinstance(value, (tuple, list)) and all(isinstance(item, kind) for item in value)


def definition_problems(form: Form) -> Iterator[str]:
    if not re.fullmatch(r"[A-Za-z_]\w*", form.mnemonic, re.ASCII):
        yield "a mnemonic is one word of letters, digits and `_`"
    if form.mnemonic.upper() in STATEMENTS:
        yield f"there is already an instruction named `{form.mnemonic.upper()}`"
    try:
        parameters = list(form.signature.parameters.values())
        if not parameters or parameters[0].annotation not in (Target, inspect.Parameter.empty):
            yield "its first parameter must be `target: Target`"
        elif any(each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) for each in parameters):
            yield "each operand must be a plain named parameter, with no `*args`, `**options` or `/`"
        elif len(form.operands) < 2 and form.pipe == BY_PATH:
            yield "a path needs two operands"
    except (NameError, TypeError, ValueError) as error:
        yield str(error)


def misfits(arch: Architecture, forms: Sequence[Form]) -> Iterator[str]:
    """What a chip lacks for the forms of an instruction of its op set."""
    if not forms[0].symbol:
        yield from idle_rules(arch, forms[0].mnemonic, forms)
    for form in forms:
        if form.pipe not in (None, BY_PATH, *arch.pipes):
            yield f"{form.mnemonic} runs on the unknown pipe `{form.pipe}`"
        named = {each.operand for rules in form.rules_on(arch) for rule in rules for each in rule.measures}
        for name in sorted(named - {operand.name for operand in form.operands}):
            yield f"a rule of {form.mnemonic} names the unknown operand `{name}`"
        for operand in form.operands:
            spaces = operand.takes.spaces.split()
            # A chip may lack the memory of an operand that can be left out.
            is_needed = spaces and operand.default is not None
            if is_needed and not any(name == GM or arch.space(name) for name in spaces):
                yield f"operand `{operand.name}` of {form.mnemonic} lies in the unknown space `{spaces[0]}`"


def plan_problems(plan: Any, form: Form, target: Target) -> Iterator[str]:
    """What the machine could not carry out of what a definition returned."""
    record: Any = type(plan)
    if not isinstance(plan, Plan):
        yield f"it must return a `Work` or another plan, not `{record.__name__}`"
        return
    for name, default, kind, item in _field_types(record):
        if (value := getattr(plan, name)) is default:
            continue
        if not (_is_tuple_of(value, kind) if item else isinstance(value, kind)):
            expected = getattr(kind, "__name__", "another type")
            yield f"the `{name}` of its `{record.__name__}` must be {'a list of ' * item}`{expected}`"
        elif name in ("pipe", "source", "destination") and value not in target.arch.pipes:
            if plan != Barrier(ALL_PIPES):
                yield f"{target.arch.name} has no pipe `{value}`"
        elif name == "event" and not 0 <= value < target.arch.event_ids:
            yield f"{target.arch.name} has no event id {value}"
        elif name in ("rendezvous", "channels") and len(value) != len(target.cores):
            yield f"its `{name}` must have an entry for each of `target.cores`"
    if isinstance(plan, RegisterWork) != form.uses_registers:
        yield "its return annotation must be a plan on vector registers if, and only if, it returns one"
    if form.pipe is None and isinstance(plan, Work | RegisterWork):
        yield 'it needs a pipe, such as `pipe="V"`'
    is_copy = isinstance(plan, Work) and plan.kernel is None and plan.narrow is None
    if is_copy and (len(plan.inputs), len(plan.outputs)) != (1, 1):
        yield "work with no kernel needs one input and one output"


@functools.cache
def _field_types(record: Any) -> list[tuple[str, object, Any, bool]]:
    """Each field that `isinstance` can check, its default, its class or its items', and which of the two."""
    found = []
    for field in dataclasses.fields(record):
        is_list = typing.get_origin(field.type) is Sequence
        kind = typing.get_args(field.type)[0] if is_list else field.type
        if kind is not bool and all(isinstance(each, type) for each in _choices(kind)):
            found.append((field.name, field.default, kind, is_list))
    return found


def _choices(kind: Any) -> tuple[Any, ...]:
    return typing.get_args(kind) if isinstance(kind, UnionType) else (kind,)


def inconsistencies(arch: Architecture, type_names: Collection[str]) -> Iterator[str]:
    spaces = [space.name for space in arch.spaces]
    if len(set(spaces)) < len(spaces) or any(name != name.lower() or name == GM for name in spaces):
        yield "its spaces need distinct names in lower case, none of them `gm`"
    if SCALAR_PIPE not in arch.pipes:
        yield f"it has no pipe `{SCALAR_PIPE}`"
    if arch.event_ids < 1:
        yield "it has no event ids"
    if arch.vector_bytes < 1:
        yield "its vector length must be positive"
    for pipe in sorted(set(arch.ordered_pipes) - set(arch.pipes)):
        yield f"its ordered pipes name the unknown pipe `{pipe}`"
    alignments = {GM: arch.gm_alignment} | {space.name: space.alignment for space in arch.spaces}
    for name, table in alignments.items():
        figures = [table.get(size) for size in (1, 2, 4, 8)] if isinstance(table, Mapping) else [table]
        if not all(isinstance(figure, int) and figure > 0 for figure in figures):
            yield f"space `{name}` needs a positive alignment for elements of 1, 2, 4 and 8 bytes"
    for space in arch.spaces:
        if not 0 <= space.reserved < space.size:
            yield f"space `{space.name}` has no usable bytes: {space.reserved} of {space.size} are reserved"
        if space.layout not in LAYOUTS:
            yield f"space `{space.name}` has the unknown layout `{space.layout}`"
        if arch.core_kinds and space.core not in (None, *(kind.name for kind in arch.core_kinds)):
            yield f"space `{space.name}` belongs to the unknown kind of core `{space.core}`"
    for (source, destination), pipe in arch.paths.items():
        for end in {source, destination} - {GM, *spaces}:
            yield f"the path from {source} to {destination} names the unknown space `{end}`"
        if pipe not in arch.pipes:
            yield f"the path from {source} to {destination} names the unknown pipe `{pipe}`"
    for kind in arch.core_kinds:
        for pipe in {*kind.pipes, *kind.idle_pipes} - set(arch.pipes):
            yield f"its {kind.name} cores name the unknown pipe `{pipe}`"
    ops = arch.ops or {}
    for name in sorted(set[str]().union(*ops.values()).difference(type_names)):
        yield f"{next(op for op in ops if name in ops[op])} names the unknown type `{name}`"
