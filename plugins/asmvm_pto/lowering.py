"""The state of a translation, and what every kind of operation needs of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from asmvm.plugin import Architecture, Diagnostic, Fault, Location, Request, wording
from asmvm_pto import scalars, types
from asmvm_pto.accesses import Accesses, Loop
from asmvm_pto.listing import Listing, Names, Text
from asmvm_pto.scalars import Scalar
from asmvm_pto.tree import Attribute, Function, Group, Module, Operation, Value
from asmvm_pto.values import (
    Declared,
    LocalArray,
    Meaning,
    MultiTile,
    PeerOffset,
    Pipe,
    Pointer,
    Session,
    Storage,
    Tile,
    View,
)

_T = TypeVar("_T")

Rule = Callable[["Lowering", Operation], Meaning | list[Meaning] | None]
"""Lowers one operation. It returns the meaning of its result, or a list of them."""

_DTYPES = {"index": "i64", "f8E4M3FN": "f8e4m3", "f8E4M3": "f8e4m3", "f8E5M2": "f8e5m2"}
_DTYPES |= {"!pto.async_event": "i64"}
_DTYPES |= {f"!pto.{name}": name.lower() for name in ("f8E8M0", "hif8", "f4E2M1x2", "f4E1M2x2")}
_DTYPES |= {name: name for name in ("i1", "f16", "bf16", "f32")}
_DTYPES |= {f"{sign}{bits}": f"{'u' if sign == 'ui' else 'i'}{bits}"
            for sign in ("i", "si", "ui") for bits in (8, 16, 32, 64)}  # fmt: skip
_NOUNS = {Scalar: "a scalar", Pointer: "a pointer", View: "a view", Tile: "a tile", LocalArray: "an array"}
_NOUNS |= {MultiTile: "a multi-tile", Pipe: "a pipe", Declared: "a view with no address"}
_NOUNS |= {PeerOffset: "the offset of a peer's window", Session: "a session"}
_LONGEST_INLINE = 48
"""An expression with more characters gets a name."""


class AlreadyReported(Exception):
    """An operand comes from an operation that was refused."""


def not_modelled(what: str, hint: str = "the guide to `.pto` files lists what is read") -> Fault:
    return Fault("not-modelled", f"asmvm does not model {what}", help=hint)


def malformed(problem: str) -> Fault:
    return Fault("operand", f"this operation {problem}", help="write it as the compiler prints it")


def exactly(count: int, items: Sequence[_T], noun: str = "operand") -> Sequence[_T]:
    if len(items) != count:
        raise malformed(f"needs {wording.count(count, noun)}, but has {len(items)}")
    return items


def dtype_of(name: str) -> str:
    """The assembly's name for an element type."""
    if name not in _DTYPES:
        raise not_modelled(f"the type `{name[:60]}`")
    return _DTYPES[name]


def result_type(op: Operation) -> str:
    if not (op.result_types or op.types):
        raise malformed("has no type")
    return (op.result_types or op.types)[-1]


def decoded(text: str, kind: type[_T]) -> _T:
    found = types.decode(text)
    if not isinstance(found, kind):
        raise not_modelled(f"the type `{text[:60]}` here")
    return found


def group(op: Group, keyword: str) -> list[Attribute]:
    return op.groups[keyword].items if keyword in op.groups else []


def whole_number(op: Operation, attribute: str, default: int | None = None) -> int:
    value = op.attributes.get(attribute, default)
    if not isinstance(value, int) or value < 0:
        raise malformed(f"needs a whole number for `{attribute}`")
    return value


def only_attributes(op: Operation, *known: str) -> None:
    for name in op.attributes:
        if name not in known:
            raise not_modelled(f"`{name}` on `{op.name}`")


def mentions(op: Group) -> Iterator[Value]:
    yield from op.operands
    for inner in op.groups.values():
        yield from mentions(inner)


def operations_of(function: Function) -> Iterator[Operation]:
    for operation in function.body.operations if function.body else ():
        yield from operation.walk()


class Frame:
    """One call of a function."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.meanings: dict[str, Meaning | None] = {}
        self.users: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """For each value, the names of the operations that mention it."""
        self.entry_depths: dict[str, int] = {}
        """For each declared view, the depth of the region in which a pipe last gave it a slot."""
        for op in operations_of(function):
            for value in mentions(op):
                self.users[value][op.name] += 1


@dataclass
class Channel:
    """One direction of a pipe between the cube function and the vector function."""

    slots: int
    flag: int
    """The first of its two cross-core flags."""
    landing: range | None = None
    """The bytes that the consumer has reserved for what it pops."""
    slot_bytes: int = 0
    landed: int = 0
    queues: dict[str, str] = field(default_factory=dict)
    """The name of a queue for each type of slot."""
    unfreed: list[str] = field(default_factory=list)
    latest: str | None = None

    def next_landing(self) -> int | None:
        """The pops of a function take the reserved slots in turn."""
        if not self.landing or not self.slot_bytes:
            return None
        addresses = self.landing[:: self.slot_bytes]
        self.landed += 1
        return addresses[(self.landed - 1) % len(addresses)]


class Lowering:
    frame: Frame

    def __init__(
        self, module: Module, arch: Architecture, request: Request, rule_for: Callable[[str], Rule]
    ) -> None:
        self.module, self.arch, self._rule_for = module, arch, rule_for
        self.instructions = request.instructions
        self.names, self.declarations, self.code = Names(), Listing(), Listing()
        self.location = module.location
        self.kind: str | None = None
        """The kind of core whose code is being written."""
        self.kinds_needed: set[str] = set()
        """By the tile operations of a function that names no kind."""
        self.callers: list[Frame] = []
        self.loops: list[list[Storage]] = []
        """For each open loop, the tiles from outside it that it uses."""
        self.storages: list[Storage] = []
        self.channels: dict[tuple[str, int | str], Channel] = {}
        self.ends: dict[tuple[str, str, int], Pipe] = {}
        """By kind of core, direction and `id`."""
        self.has_direct_paths = ("l0c", "ub") in arch.paths
        """Whether pipes work as on a chip whose cube core can write a vector core's UB."""
        self.reserved: dict[tuple[str, int], range] = {}
        """The bytes set aside for queues, by memory and address."""
        self.assigned: list[tuple[str, range]] = []
        """The memories and bytes to which tiles are moved, as far as they are constant."""
        self.lowered = 0
        """How many operations, counting each call anew."""
        self.sizes: dict[str, int] = {}
        """The same for one call of each function that has been measured."""
        self._deferred: list[list[Callable[[], None]]] = []
        """For each open region, what is to be done at its end."""
        self.orders_pipes = False
        """Whether it has a flag, a mutex or a barrier. Fences and cross-core flags have other jobs."""
        self.communicates = False
        """If so, its barriers are there for its signals, and say nothing of who adds the flags."""
        self.devices = 1
        self.accesses = Accesses()
        self.faults: dict[tuple[int, str], Diagnostic] = {}

    @property
    def depth(self) -> int:
        """How many regions are open, those of the callers included."""
        return len(self._deferred)

    @contextmanager
    def region(self, end: Location) -> Iterator[None]:
        self._deferred.append([])
        try:
            yield
        finally:
            with self.at(end):
                for action in reversed(self._deferred.pop()):
                    action()

    def defer(self, action: Callable[[], None]) -> None:
        self._deferred[-1].append(action)

    @contextmanager
    def at(self, location: Location) -> Iterator[None]:
        """Lines and faults belong to that place. A fault ends the block, and the translation goes on."""
        outer, self.location = self.location, location
        try:
            with suppress(AlreadyReported):
                yield
        except Fault as fault:
            self.faults.setdefault((location.line, fault.message), fault.located(location))
        finally:
            self.location = outer

    def lower(self, operations: Sequence[Operation]) -> None:
        self.lowered += len(operations)
        for op in operations:
            self.frame.meanings.update(dict.fromkeys(op.results))
            with self.at(op.location):
                if op.is_generic:
                    raise not_modelled("operations in the generic, quoted form", "print the custom form")
                made = self._rule_for(op.name)(self, op)
                results = made if isinstance(made, list) else [] if made is None else [made]
                exactly(len(results), op.results, "result")
                for name, meaning in zip(op.results, results, strict=True):
                    self.bind(name, meaning)

    def bind(self, name: str, meaning: Meaning) -> None:
        """An integer that is used once is written where it is used; others are computed here."""
        if isinstance(meaning, Scalar) and (uses := self.users(name).total()):
            meaning = self.held(meaning, name, longest=_LONGEST_INLINE if uses == 1 else 0)
        self.frame.meanings[name] = meaning

    def users(self, name: str) -> Counter[str]:
        return self.frame.users[name]

    def held(self, value: Scalar, name: str, longest: int = 0) -> Scalar:
        """The value in a register, unless it is short enough to repeat."""
        if value.is_simple or len(value.text) <= longest:
            return value
        register = self.register(name)
        self.emit(f"{register} = {value}")
        return value.named(register.text)

    def register(self, name: str, dtype: str = "i64") -> Scalar:
        name = self.names.claim(name)
        text = f".reg {name}" if dtype in ("i64", "i1") else f".reg {dtype} {name}"
        self.declarations.add(text, self.location)
        return Scalar(name, *scalars.bounds_of(dtype))

    def emit(self, text: Text) -> None:
        self.code.add(text, self.location)

    def meaning(self, item: Attribute) -> Meaning:
        if isinstance(item, int):
            return scalars.integer(int(item))
        if not isinstance(item, Value):
            raise not_modelled(f"`{str(item)[:40]}` as an operand of this operation")
        if item not in self.frame.meanings:
            hint = wording.suggestion(item, self.frame.meanings) or "define it on an earlier line"
            raise Fault("name", f"`{item}` is not defined", help=hint, at=item)
        if (found := self.frame.meanings[item]) is None:
            raise AlreadyReported
        if isinstance(found, Tile | LocalArray):
            self.keep_alive(found.storage)
        return found

    def get(self, item: Attribute, kind: type[_T]) -> _T:
        found = self.meaning(item)
        if not isinstance(found, kind):
            nouns: Mapping[type, str] = _NOUNS
            noun = nouns[Pipe if isinstance(found, Pipe) else type(found)]
            raise not_modelled(f"this operation on {noun}", f"`{item}` must be {nouns[kind]}")
        return found

    def scalars(self, items: Sequence[Attribute]) -> tuple[Scalar, ...]:
        return tuple(self.get(item, Scalar) for item in items)

    def keep_alive(self, storage: Storage, since: int | None = None) -> None:
        """Its content matters here, and so throughout any loop that it was declared outside of."""
        now = len(self.code)
        for each in (storage, *storage.shares):
            each.uses.append(range(now if since is None else since, now + 1))
            if each.loops < len(self.loops):
                self.loops[each.loops].append(each)

    @contextmanager
    def loop(self) -> Iterator[None]:
        start = len(self.code)
        self.loops.append([])
        self.accesses.add(loop := Loop([]))
        try:
            with self.code.indented(), self.accesses.within(loop.body):
                yield
        finally:
            for storage in self.loops.pop():
                storage.uses.append(range(start, len(self.code) + 1))
