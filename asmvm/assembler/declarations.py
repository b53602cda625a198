"""The directives that declare names."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from asmvm import limits
from asmvm.assembler import storage
from asmvm.assembler.builder import Builder
from asmvm.assembler.scope import Broken, Scope, Term
from asmvm.assembler.values import Resolver, keyword, known
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import Space
from asmvm.model.arguments import require_copy
from asmvm.model.binding import check_address, check_rebinding
from asmvm.model.dtypes import I64, DType, Number, wrap64
from asmvm.model.expressions import ZERO, Const, Expr, Slot, binary, choose
from asmvm.model.layout import BLOCK_BYTES, LAYOUTS, lay_out
from asmvm.model.program import Assign
from asmvm.model.symbols import UNPLACED, Buffer, Constant, DeclaredTile, Parameter, Register, Symbol, View
from asmvm.model.work import Rebind
from asmvm.syntax import nodes
from asmvm.syntax.nodes import Item
from asmvm.syntax.parser import parse_operands


class Declaration:
    """One declaring statement: `.word NAME ... [@ at] [= value], options`."""

    def __init__(self, builder: Builder, scope: Scope, items: Sequence[Item], usage: str) -> None:
        self.builder = builder
        self.scope = scope
        self.items = items
        self.usage = usage
        self.resolver = Resolver(builder)
        if not items:
            raise self.malformed()
        self.head = items[0]
        self.terms = [
            *(scope.term(nodes.Name(word)) for word in self.head.words),
            scope.term(self.head.value),
        ]

    def malformed(self) -> Fault:
        return Fault("syntax", "this declaration cannot be read", help=f"write `{self.usage}`")

    def expect(self, terms: int, *, at: bool = False, value: bool = False) -> list[Term]:
        unwanted = (self.head.at is not None and not at) or (self.head.assigned is not None and not value)
        if len(self.terms) != terms or unwanted:
            raise self.malformed()
        return self.terms

    def options(self, valued: Collection[str] = (), flags: Collection[str] = ()) -> dict[str, Term]:
        found = {}
        for item in self.items[1:]:
            name = item.option or (
                item.value.text if item.is_bare and isinstance(item.value, nodes.Name) else ""
            )
            if name.lower() not in (valued if item.option else flags) or name.lower() in found:
                problem = "is given twice" if name.lower() in found else "is not an option here"
                raise Fault(
                    "operand",
                    f"`{name}` {problem}" if name else "expected an option",
                    help=f"write `{self.usage}`",
                    at=name,
                )
            found[name.lower()] = self.scope.term(item.value if item.assigned is None else item.assigned)
        return found

    def content(self, term: Term, dtype: DType) -> Number:
        """A value to start with. An integer may be given by its bits, signed or not."""
        value, span = self.resolver.constant(term), 1 << 8 * dtype.size
        if not dtype.is_float and (value % 1 != 0 or not -span // 2 <= value < span):
            raise Fault("operand", f"{dtype} cannot hold {value}", help="change the value or the type")
        return value

    def default(self, dtype: DType) -> Number | None:
        return (
            None if self.head.assigned is None else self.content(self.scope.term(self.head.assigned), dtype)
        )

    def dtype(self, term: Term) -> DType:
        types = self.builder.registry.types
        words = [(each.word or "").lower() for each in (term, *self.terms)]
        if words[0] not in types and not term.symbol() and any(word in types for word in words):
            raise Fault(
                "syntax", "the type and the name are in the wrong order", help=f"write `{self.usage}`"
            )
        return self.resolver.dtype(term)

    def typed_shape(self, term: Term) -> tuple[DType, list[Term]]:
        root, brackets = storage.unpack(term)
        if len(brackets) != 1:
            raise self.malformed()
        if len(brackets[0]) > limits.RANK:
            raise Fault("limit", f"there may be {limits.RANK} dimensions at most", help="merge some of them")
        return self.dtype(root), brackets[0]

    def declare(self, term: Term, make: Callable[[str], Symbol]) -> None:
        """If `make` fails, the name is still taken, so that its uses add no errors of their own."""
        if term.word is None:
            raise self.malformed()
        try:
            symbol = make(term.word)
        except Exception:
            term.scope.symbols.setdefault(term.word, Broken(term.word, self.builder.location))
            raise
        term.scope.declare(symbol)

    def held(self, values: Sequence[Expr], check: Callable[..., None]) -> list[Slot]:
        """Slots that take these values when control passes here, or from the start if they are constant."""
        if all(isinstance(value, Const) for value in values):
            check(*map(known, values))
            return [self.builder.slot(known(value)) for value in values]
        slots = [self.builder.slot(known(value) if isinstance(value, Const) else 0) for value in values]
        self.builder.changing.update(
            s.index for s, v in zip(slots, values, strict=True) if not isinstance(v, Const)
        )
        self.builder.emit(Assign([slot.index for slot in slots], values, check))
        return slots


def _constant(d: Declaration, name: str) -> Symbol:
    d.expect(1, value=True)
    if d.head.assigned is None or len(d.items) > 1:
        raise d.malformed()
    if d.terms[0].scope is d.builder.globals and name in d.builder.settings.defines:
        value = d.builder.defined[name] = _override(d.builder, name)
    else:
        resolved = d.resolver.value(d.scope.term(d.head.assigned))
        value = resolved if isinstance(resolved, DType) else known(resolved)
    return Constant(name, d.builder.location, value)


def _override(builder: Builder, name: str) -> Number | DType:
    given = builder.settings.defines[name]
    if isinstance(given, int | np.integer):
        return wrap64(int(given))
    if isinstance(given, float | np.floating):
        return float(given)
    for dtype in builder.registry.types.values():
        if (
            given is dtype
            or given is dtype.numpy.type
            or (isinstance(given, np.dtype) and given == dtype.numpy)
        ):
            return dtype
    try:
        items = parse_operands(given) if isinstance(given, str) else ()
        if len(items) == 1 and items[0].is_bare:
            value = Resolver(builder).value(builder.globals.term(items[0].value))
            return value if isinstance(value, DType) else known(value)
        cause = "give a number or a type"
    except Fault as fault:
        cause = fault.message
    raise Fault("input", f"`{name}` cannot be set to {given!r}", help=cause, at=name)


def _buffer(role: str, d: Declaration, name: str) -> Symbol:
    _, typed = d.expect(2, value=role == "inout")
    options = d.options(flags=["signal"] if role != "in" else [])
    dtype, dimensions = d.typed_shape(typed)
    shape: list[Expr] = []
    for term in dimensions:
        if not isinstance(term.node, nodes.Unknown):
            shape.append(Const(d.resolver.constant_integer(term, "a dimension", 0)))
        elif role in ("in", "inout"):
            shape.append(d.builder.slot(changing=True))
        else:
            hint = "use a `.const` that an input's declaration uses too; the array then sets it"
            raise Fault("operand", f"a `.{role}` buffer has no array to take a `?` from", help=hint, at=name)
    size_names = tuple(
        term.word
        if isinstance(symbol := term.symbol(), Constant)
        and d.builder.program.names.get(symbol.name) is symbol
        else None
        for term in dimensions
    )
    buffer = Buffer(
        name, d.builder.location, role, dtype, tuple(shape), size_names, d.default(dtype), "signal" in options
    )
    if math.prod(max(n.value, 1) for n in shape if isinstance(n, Const)) * dtype.size > limits.GM_BYTES:
        raise Fault(
            "limit",
            f"global memory holds {wording.size(limits.GM_BYTES)} at most",
            help="use a smaller size",
            at=name,
        )
    d.builder.program.buffers.append(buffer)
    if role in ("in", "inout"):
        d.builder.program.parameters.append(buffer)
    return buffer


def _parameter(d: Declaration, name: str) -> Symbol:
    dtype = d.dtype(d.expect(2, value=True)[1])
    d.options()
    parameter = Parameter(
        name, d.builder.location, dtype, d.builder.slot(dtype.narrow(0), changing=True), d.default(dtype)
    )
    d.builder.program.parameters.append(parameter)
    return parameter


def _view(d: Declaration, name: str) -> Symbol:
    _, typed = d.expect(2, at=True)
    options = d.options(["strides"])
    dtype, dimensions = d.typed_shape(typed)
    if d.head.at is None:
        raise d.malformed()
    root, brackets = storage.unpack(d.scope.term(d.head.at))
    symbol = root.word and root.scope.require(root.word)
    if not isinstance(symbol, Buffer | View) or [len(b) for b in brackets] not in ([], [len(symbol.shape)]):
        raise Fault(
            "operand",
            "a view starts at a buffer, or at an address in one",
            help=f"write `{d.usage}`",
            at=root.word,
        )
    base = storage.whole_view(symbol)
    offset = base.offset
    for index, stride in zip(brackets[0] if brackets else [], base.strides, strict=False):
        offset = binary("+", offset, binary("*", d.resolver.integer(index), stride))
    shape = [d.resolver.integer(term) for term in dimensions]
    strides = storage.row_major(shape, dtype.size)
    if "strides" in options:
        strides = tuple(
            binary("*", step, Const(dtype.size)) for step in _integers(d, options["strides"], len(shape))
        )

    def check(start: int, *geometry: int) -> None:
        if min(geometry) < 0 or max(geometry) > limits.GM_BYTES:
            raise Fault(
                "operand", f"`{name}` has a negative or enormous size or stride", help="check them", at=name
            )

    first, *slots = d.held([offset, *shape, *strides], check)
    sizes = [size if isinstance(size, Const) else slot for size, slot in zip(shape, slots, strict=False)]
    return View(name, d.builder.location, base.buffer, dtype, first, tuple(sizes), tuple(slots[len(shape) :]))


def _integers(d: Declaration, term: Term, count: int) -> list[Expr]:
    items = term.node.items if isinstance(term.node, nodes.Bracketed) else ()
    if len(items) != count:
        raise Fault(
            "operand", f"expected a list of {wording.count(count, 'integer')}", help=f"write `{d.usage}`"
        )
    return [d.resolver.integer(term.within(item)) for item in items]


def _space(d: Declaration, term: Term) -> Space:
    arch, word = d.builder.arch, (term.word or "").lower()
    others = [chip.name for chip in d.builder.registry.architectures.values() if chip.space(word)]
    if others and not arch.space(word):
        raise Fault(
            "operand",
            f"{arch.name} has no {word.upper()}",
            help=f"{wording.listing(others)} have one",
            at=term.word,
        )
    name = keyword(term, [space.name for space in arch.spaces], f"a memory of {arch.name}")
    return next(space for space in arch.spaces if space.name == name)


def _tile(d: Declaration, name: str) -> Symbol:
    builder, resolver = d.builder, d.resolver
    _, where, typed = d.expect(3, at=True)
    options = d.options(["valid", "pad", "layout", "slots", "fill"])
    space, (dtype, dimensions) = _space(d, where), d.typed_shape(typed)
    if len(dimensions) > 2:
        raise Fault(
            "operand", "a tile has one dimension or two", help="use `slots=` for several copies", at=name
        )
    rows, columns = [1, *(resolver.constant_integer(term, "a tile's dimension", 1) for term in dimensions)][
        -2:
    ]
    layout = keyword(options["layout"], LAYOUTS, "a layout") if "layout" in options else space.layout
    _check_whole_blocks(name, layout, rows if layout == "col" else columns, dtype, (rows, columns))
    copies = (
        resolver.constant_integer(options["slots"], "the number of slots", 1, limits.TILE_SLOTS)
        if "slots" in options
        else 1
    )
    address = builder.slot(UNPLACED)
    tile = DeclaredTile(
        name,
        builder.location,
        space,
        dtype,
        rank=len(dimensions),
        capacity=(rows, columns),
        layout=lay_out(layout, rows, columns, dtype.size, space.fractal_columns),
        copies=copies,
        pad=keyword(options["pad"], ("zero", "min", "max"), "a pad value") if "pad" in options else None,
        fill=d.content(options["fill"], dtype) if "fill" in options else None,
        address_slot=address,
        address=address,
        valid_slots=(),
    )
    valid: list[Expr] = [Const(rows), Const(columns)]
    if "valid" in options:
        is_pair = isinstance(options["valid"].node, nodes.Bracketed) and len(options["valid"].node.items) == 2
        valid = [Const(1), *_integers(d, options["valid"], 2 if is_pair else tile.rank)][-2:]
    slots = d.held(
        valid * copies, lambda r, c, *_: check_rebinding(Rebind(tile, valid=(r, c)), builder.program)
    )
    tile.valid_slots = tuple(zip(slots[::2], slots[1::2], strict=True))
    if d.head.at is not None:
        _place(d, tile, d.scope.term(d.head.at))
    builder.program.tiles.append(tile)
    return tile


def _check_whole_blocks(name: str, layout: str, length: int, dtype: DType, shape: tuple[int, int]) -> None:
    per_block = BLOCK_BYTES // dtype.size
    if layout in ("row", "col") and length % per_block:
        line = "column" if layout == "col" else "row"
        rounded = -(-length // per_block) * per_block
        hint = f"round {length} up to {rounded}, and add `valid={wording.shape(shape)}`"
        raise Fault(
            "operand",
            f"a {line} of `{name}` is {wording.count(length * dtype.size, 'byte')}, "
            f"but must be whole {BLOCK_BYTES}-byte blocks",
            help="add `layout=col`" if shape[1] == 1 and shape[0] % per_block == 0 else hint,
            at=name,
        )


def _place(d: Declaration, tile: DeclaredTile, at: Term) -> None:
    """`@ address`, `@ other`, `@ other[slot]`, or either of those plus an offset."""
    builder, base = d.builder, at
    offset: Expr = ZERO
    for _ in range(limits.EXPRESSION_DEPTH):
        if not (isinstance(base.node, nodes.Binary) and base.node.operator in "+-"):
            break
        offset = binary(base.node.operator, offset, d.resolver.integer(base.within(base.node.right)))
        base = base.within(base.node.left)
    parent = storage.root_symbol(base)
    check = partial(check_address, tile, program=builder.program)
    if not isinstance(parent, DeclaredTile):
        address = d.resolver.integer(at)
        if isinstance(address, Const):
            builder.program.slots[tile.address_slot.index] = builder.program.homes[tile] = int(address.value)
            builder.at_end(partial(check, int(address.value)))
        else:
            builder.changing.add(tile.address_slot.index)
            builder.emit(Assign([tile.address_slot.index], [address], check))
        return
    if parent.space is not tile.space:
        raise Fault(
            "operand",
            f"`{parent.name}` is in another memory",
            help="an alias shares its parent's",
            at=parent.name,
        )
    for copy in storage.tile_name(d.resolver, base)[1].parts:
        if isinstance(copy, Const):
            require_copy(parent, int(copy.value))
        offset = binary("+", offset, binary("*", copy, Const(parent.layout.size)))
    tile.join_family(parent)
    tile.follows = parent
    (distance,) = d.held([offset], lambda _: None)
    inherited = binary("+", parent.address, distance)
    if sum(1 for _ in inherited.slots()) > limits.EXPRESSION_DEPTH:
        raise Fault(
            "limit", "aliases are chained too deep", help="declare each one from the first tile", at=tile.name
        )
    tile.address = choose(binary("<", tile.address_slot, ZERO), inherited, tile.address_slot)


def _registers(d: Declaration) -> None:
    if (
        len(d.terms) > 2
        or d.head.at is not None
        or d.head.assigned is not None
        or not all(i.is_bare for i in d.items[1:])
    ):
        raise d.malformed()

    def make(name: str) -> Symbol:
        dtype = d.dtype(d.terms[0]) if len(d.terms) == 2 else I64
        return Register(name, d.builder.location, dtype, d.builder.slot(dtype.narrow(0), changing=True))

    for term in (d.terms[-1], *(d.scope.term(item.value) for item in d.items[1:])):
        d.declare(term, make)


def _one(make: Callable[[Declaration, str], Symbol]) -> Callable[[Declaration], None]:
    return lambda d: d.declare(d.terms[0], partial(make, d))


DECLARATIONS: dict[str, tuple[str, Callable[[Declaration], None]]] = {
    ".const": (".const NAME = VALUE", _one(_constant)),
    ".in": (".in NAME TYPE[DIMENSIONS]", _one(partial(_buffer, "in"))),
    ".out": (".out NAME TYPE[DIMENSIONS]", _one(partial(_buffer, "out"))),
    ".inout": (".inout NAME TYPE[DIMENSIONS] = DEFAULT, signal", _one(partial(_buffer, "inout"))),
    ".work": (".work NAME TYPE[DIMENSIONS]", _one(partial(_buffer, "work"))),
    ".param": (".param NAME TYPE = DEFAULT", _one(_parameter)),
    ".view": (".view NAME TYPE[DIMENSIONS] @ BUFFER[INDICES], strides=[...]", _one(_view)),
    ".tile": (
        ".tile NAME SPACE TYPE[ROWS, COLUMNS] @ ADDRESS, valid=[r, c], layout=, pad=, slots=, fill=",
        _one(_tile),
    ),
    ".reg": (".reg TYPE NAME, NAME", _registers),
}
