"""How an instruction is defined: once, as a function whose signature describes its operands."""

import enum
import inspect
import math
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Annotated, Any, Literal, NamedTuple, NewType, TypeVar

from asmvm.model.architecture import Architecture, alignment_for
from asmvm.model.checklists import Checklist
from asmvm.model.controls import ControlRegister, SetControl
from asmvm.model.dtypes import DType
from asmvm.model.plans import Plan
from asmvm.model.references import Element, Reference, Tensor, Tile
from asmvm.model.register_work import Address, RegisterWork
from asmvm.model.rules import DEBUG_ASSERT, Rule
from asmvm.model.symbols import DeclaredTile, MaskRegister, Queue, Register, VectorRegister
from asmvm.model.work import Work

Binder = TypeVar("Binder", bound=Callable[..., Plan])
Domain = Literal["float", "integer"] | None
RulesOfChip = Callable[[Architecture], Iterable[Rule]]
"""Gives the rules that hold on a chip, which it may work out from the chip's traits."""
Rules = Sequence[Rule | RulesOfChip]

BY_PATH = "by path"
"""As a pipe: whichever the architecture's path from the second operand's space to the first's uses."""

PipeName = NewType("PipeName", str)
"""An operand that names one of the architecture's pipes."""
PipeOrAll = NewType("PipeOrAll", str)
"""The same, or `ALL`."""


class Target(NamedTuple):
    """What a definition may know besides its operands."""

    mnemonic: str
    arch: Architecture
    saturate: bool = False
    """Whether 16-bit float results saturate."""
    cores: tuple[str | None, ...] = (None,)
    """The kind of each core of a block; `None` on a chip that has no kinds."""


class Takes(NamedTuple):
    """Annotates a storage operand with what the assembler must check of it."""

    spaces: str = ""
    """The spaces that it may lie in, separated by blanks; any if empty."""
    typed: bool = True
    """Whether it has the instruction's type, which the architecture must offer, and no other."""
    aligned: bool = True
    """Whether its start obeys the architecture's alignment table."""
    written: bool | None = None
    """Whether it is written; unless told otherwise, the first operand is and no other."""
    signal: bool = False
    """Whether the instruction signals through it, or waits on it."""


class Sets(NamedTuple):
    """Annotates a `TileName` operand with what the instruction changes.

    On a `Tile`, `valid` says that a `Series` may end by setting the valid shape, unless the operand is a
    window or an address, or the tile is `static`.
    """

    address: bool = False
    valid: bool = False
    buffer: bool = False
    """Whether the address is that of a queue's buffer."""


class TileName(NamedTuple):
    """An operand that names a tile, or one of its slots, and none of its bytes."""

    tile: DeclaredTile
    slot: int | None


class Kind(enum.Enum):
    """What may be written for an operand. The value is how messages and the reference say it."""

    TILE = "a tile"
    TENSOR = "global memory"
    STORAGE = "a tile or global memory"
    ELEMENT = "one element"
    TILE_NAME = "a tile's name"
    REGISTER = "a register"
    VECTOR = "a vector register"
    MASK = "a mask register"
    ADDRESS = "an address in a tile"
    INTEGER = "an integer"
    NUMBER = "a number"
    INTEGERS = "a list of integers"
    KEYWORD = "a keyword"
    PIPE = "a pipe"
    QUEUE = "a queue"
    CONTROL = "a control register"


_KINDS: dict[Any, Kind] = {
    Tile: Kind.TILE,
    Tensor: Kind.TENSOR,
    Reference: Kind.STORAGE,
    Element: Kind.ELEMENT,
    TileName: Kind.TILE_NAME,
    Register: Kind.REGISTER,
    VectorRegister: Kind.VECTOR,
    MaskRegister: Kind.MASK,
    Address: Kind.ADDRESS,
    int: Kind.INTEGER,
    float: Kind.NUMBER,
    tuple[int, ...]: Kind.INTEGERS,
    PipeName: Kind.PIPE,
    PipeOrAll: Kind.PIPE,
    Queue: Kind.QUEUE,
}
REQUIRED = inspect.Parameter.empty


class Operand(NamedTuple):
    """One parameter of a definition, decoded."""

    name: str
    kind: Kind
    default: Any
    option_only: bool
    words: tuple[str, ...]
    takes: Takes
    sets: Sets
    control: ControlRegister | None = None
    """What it reads, if it is not written in the program."""


def _decode(parameter: inspect.Parameter) -> Operand:
    annotation, extras = parameter.annotation, []
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        (annotation,) = (choice for choice in typing.get_args(annotation) if choice is not type(None))
    if typing.get_origin(annotation) is Annotated:
        annotation, *extras = typing.get_args(annotation)
    if control := next((extra for extra in extras if isinstance(extra, ControlRegister)), None):
        return Operand(parameter.name, Kind.CONTROL, control.initial, True, (), Takes(), Sets(), control)
    words = typing.get_args(annotation) if typing.get_origin(annotation) is Literal else ()
    if not words and annotation not in _KINDS:
        raise TypeError(f"the annotation of operand `{parameter.name}` is not a kind of operand")
    return Operand(
        parameter.name.rstrip("_"),
        Kind.KEYWORD if words else _KINDS[annotation],
        parameter.default,
        parameter.kind is parameter.KEYWORD_ONLY,
        ("ALL",) if annotation is PipeOrAll else words,
        next((extra for extra in reversed(extras) if isinstance(extra, Takes)), Takes()),
        next((extra for extra in extras if isinstance(extra, Sets)), Sets()),
    )


class RulesInForce(NamedTuple):
    """The rules of one form on one chip, by what a breach is."""

    errors: Checklist
    warnings: Checklist


class Form:
    """One way to write an instruction. Most have a single form."""

    def __init__(
        self,
        mnemonic: str,
        family: str,
        bind: Callable[..., Plan],
        pipe: str | None,
        domain: Domain,
        doc: str,
        symbol: str | None = None,
        rules: Rules = (),
        *,
        forwards: bool = False,
    ) -> None:
        self.mnemonic = mnemonic
        self.symbol = symbol
        """The operator, if it is written `d = a + b` and not by its mnemonic."""
        self.family = family
        self.bind = bind
        self.pipe = pipe
        self.domain = domain
        """The types for which it means anything; it matters on a chip that offers everything."""
        self.doc = doc
        self.rules = rules
        self.forwards = forwards
        """Whether it puts its element and its number in a scalar load or store without looking at them."""
        self._rules_in_force: dict[Architecture, RulesInForce] = {}

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.bind, eval_str=True)

    @cached_property
    def parameters(self) -> tuple[inspect.Parameter, ...]:
        return tuple(self.signature.parameters.values())[1:]

    @cached_property
    def _parameter_names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        return tuple(map(_decode, self.parameters))

    @cached_property
    def _operand_names(self) -> tuple[str, ...]:
        return tuple(operand.name for operand in self.operands)

    @cached_property
    def positional_names(self) -> tuple[str, ...]:
        return tuple(operand.name for operand in self.operands if not operand.option_only)

    @cached_property
    def required_names(self) -> tuple[str, ...]:
        return tuple(operand.name for operand in self.operands if operand.default is REQUIRED)

    @cached_property
    def operand_kinds(self) -> tuple[Kind, ...]:
        return tuple(operand.kind for operand in self.operands)

    @cached_property
    def written_operands(self) -> tuple[Operand, ...]:
        return tuple(operand for operand in self.operands if not operand.control)

    @cached_property
    def sets_control(self) -> ControlRegister | None:
        """The control register that it changes, which its return annotation tells."""
        if self.signature.return_annotation is not SetControl:
            return None
        return next((operand.control for operand in self.operands if operand.control), None)

    @cached_property
    def uses_registers(self) -> bool:
        """Whether it belongs in a vector function, which its return annotation tells."""
        returned = self.signature.return_annotation
        return all(each in typing.get_args(RegisterWork) for each in typing.get_args(returned) or [returned])

    def takes(self, dtype: DType, arch: Architecture) -> bool:
        """Whether the chip offers it for that type."""
        if arch.ops is None:
            return self.domain in (None, "float" if dtype.is_float else "integer")
        return arch.offers(self.mnemonic, dtype.name)

    def rules_on(self, arch: Architecture) -> RulesInForce:
        """Its own, and those that the chip gives for its mnemonic and that name only this form's operands."""
        if arch not in self._rules_in_force:
            names = {operand.name for operand in self.operands}
            rules = [
                rule for each in self.rules for rule in ([each] if isinstance(each, Rule) else each(arch))
            ]
            rules += [
                rule
                for rule in arch.rules.get(self.mnemonic, ())
                if names.issuperset(measure.operand for measure in rule.measures)
            ]
            self._rules_in_force[arch] = RulesInForce(
                Checklist(rule for rule in rules if rule.code != DEBUG_ASSERT),
                Checklist(rule for rule in rules if rule.code == DEBUG_ASSERT),
            )
        return self._rules_in_force[arch]

    def named(self, values: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self._operand_names, values, strict=True))

    def __call__(self, target: Target, values: list[Any]) -> Plan:
        plan = self.bind(target, **dict(zip(self._parameter_names, values, strict=True)))
        if target.arch.gm_alignment != 1 and isinstance(plan, Work):
            self._align_global_memory(plan, target.arch, values)
        return plan

    def _align_global_memory(self, work: Work, arch: Architecture, values: list[Any]) -> None:
        """Where an operand starts is known only at issue, so its regions carry the requirement."""
        for operand, value in zip(self.operands, values, strict=True):
            if isinstance(value, Tensor) and operand.takes.aligned:
                needed = alignment_for(arch.gm_alignment, value.dtype.size)
                for region in work.regions:
                    if region.owner is value.owner:
                        region.alignment = math.lcm(region.alignment, needed)

    @property
    def usage(self) -> str:
        if self.symbol:
            return "{} = {} {symbol} {}".format(*(each.name for each in self.operands), symbol=self.symbol)
        written = []
        is_option = False
        for operand in self.written_operands:
            is_required = operand.default is REQUIRED
            # Only options may follow an option.
            is_option |= operand.option_only or (bool(operand.words) and not is_required)
            text = f"{operand.name}={'|'.join(operand.words)}" if is_option else operand.name
            written.append(f", {text}" if is_required else f"[, {text}]")
        return f"{self.mnemonic} {''.join(written).removeprefix(', ')}".replace(" [, ", " [").strip()


class Deferred(NamedTuple):
    """A module that defines `instructions`, to be imported only if a program may need one of them."""

    module: str
    """Its source must have each mnemonic as a string, or its start as that of an f-string."""


class InstructionSet:
    """A titled group of definitions; a plugin hands its groups to the `asmvm_instructions` hook.

    A definition takes a `Target` and then its operands, and returns a `Plan`. It runs once for each
    distinct set of operand values, not once for each execution, so its checks cost nothing in a
    loop. Defining a mnemonic again in the same group adds another form of it.
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self._forms: list[Form] = []

    def __iter__(self) -> Iterator[Form]:
        return iter(self._forms)

    def define(
        self,
        mnemonic: str,
        *,
        pipe: str | None = None,
        domain: Domain = None,
        rules: Rules = (),
        forwards: bool = False,
    ) -> Callable[[Binder], Binder]:
        """Define one instruction; the function's docstring is its reference entry.

        With `forwards`, it promises to put its element and its number in a `ScalarLoad` or a
        `ScalarStore` without looking at them. One call then serves for all their values.
        """

        def register(bind: Binder) -> Binder:
            doc = bind.__doc__ or ""
            self._forms.append(
                Form(mnemonic, self.title, bind, pipe, domain, doc, rules=rules, forwards=forwards)
            )
            return bind

        return register

    def operator(
        self, symbol: str, mnemonic: str, *, pipe: str, domain: Domain = None, rules: Rules = ()
    ) -> Callable[[Binder], Binder]:
        """Define `d = a SYMBOL b` on tiles. A chip offers it as it does the instruction `mnemonic`."""

        def register(bind: Binder) -> Binder:
            self._forms.append(
                Form(mnemonic, self.title, bind, pipe, domain, bind.__doc__ or "", symbol, rules)
            )
            return bind

        return register

    def family(
        self, members: Mapping[str, Any], *, pipe: str | None = None, rules: Rules = ()
    ) -> Callable[[Binder], Binder]:
        """Define several instructions with one function, whose first argument is the member.

        `{}` in the docstring is formatted with the member, whose `domain` and further `rules` are used
        if it has them.
        """

        def register(bind: Binder) -> Binder:
            for mnemonic, member in members.items():
                doc, domain = (bind.__doc__ or "").format(member), getattr(member, "domain", None)
                own = (*rules, *getattr(member, "rules", ()))
                self._forms.append(
                    Form(mnemonic, self.title, partial(bind, member), pipe, domain, doc, rules=own)
                )
            return bind

        return register
