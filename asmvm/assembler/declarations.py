"""The directives that declare names."""

import math
import re
from collections.abc import Callable
from functools import partial

import numpy as np

from asmvm import limits
from asmvm.assembler import storage
from asmvm.assembler.builder import Builder
from asmvm.assembler.declaration import Declaration, reserve
from asmvm.assembler.local_queues import declare_local_queue
from asmvm.assembler.scope import Scope, Term
from asmvm.assembler.sections import queue_directions
from asmvm.assembler.tiles import declare_tile
from asmvm.assembler.values import Resolver, keyword, known
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import I64, DType, Number, wrap64
from asmvm.model.expressions import Const, Expr, binary, constants
from asmvm.model.symbols import (
    Buffer,
    Constant,
    MaskRegister,
    Parameter,
    Queue,
    Register,
    Symbol,
    VectorRegister,
    View,
)
from asmvm.program.sites import Assign
from asmvm.syntax import nodes
from asmvm.syntax.lines import Statement
from asmvm.syntax.parser import parse_operands


def _constant(d: Declaration, name: str) -> Symbol:
    d.expect(1, value=True)
    if d.head.assigned is None or len(d.items) > 1:
        raise d.malformed()
    if d.terms[0].scope is d.builder.globals and name in d.builder.settings.defines:
        value = d.builder.program.defines[name] = _override(d.builder, name)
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
        is_numpys = given is dtype.numpy.type or (isinstance(given, np.dtype) and given == dtype.numpy)
        if given is dtype or is_numpys:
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
    flags = {"in": ["guess", "untyped"], "inout": ["signal", "guess", "untyped"]}
    options = d.options(flags=flags.get(role, ["signal"]))
    dtype, dimensions = d.typed_shape(typed)
    shape: list[Expr] = []
    for term in dimensions:
        if not isinstance(term.node, nodes.Unknown):
            shape.append(Const(d.resolver.constant_integer(term, "a dimension", 0)))
        elif role in ("in", "inout"):
            shape.append(d.builder.variable(changing=True))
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
    if "guess" in options and (len(size_names) != 1 or size_names[0] is None):
        hint = f"declare `.const LENGTH = 1`, and write `{name} {dtype}[LENGTH]`"
        raise Fault("operand", "`guess` needs one dimension, which is a constant's name", help=hint, at=name)
    if "untyped" in options and "guess" not in options:
        raise Fault("operand", "`untyped` needs a length that the array sets", help="add `guess`", at=name)
    buffer = Buffer(
        name,
        d.builder.location,
        role,
        dtype,
        tuple(shape),
        size_names,
        d.default(dtype),
        "signal" in options,
        d.builder.surroundings.allowed,
        "guess" in options,
        "untyped" in options,
    )
    if math.prod(max(n.value, 1) for n in shape if isinstance(n, Const)) * dtype.size > limits.GM_BYTES:
        message = f"global memory holds {wording.size(limits.GM_BYTES)} at most"
        raise Fault("limit", message, help="use a smaller size", at=name)
    buffer.replicate(d.builder.program.devices)
    d.builder.program.buffers.append(buffer)
    if role in ("in", "inout"):
        d.builder.program.parameters.append(buffer)
    return buffer


def _parameter(d: Declaration, name: str) -> Symbol:
    dtype = d.dtype(d.expect(2, value=True)[1])
    is_guess = "guess" in d.options(flags=["guess"])
    variable = d.builder.variable(dtype.narrow(0), changing=True)
    parameter = Parameter(name, d.builder.location, dtype, variable, d.default(dtype), is_guess)
    d.builder.program.parameters.append(parameter)
    return parameter


def _view(d: Declaration, name: str) -> Symbol:
    _, typed = d.expect(2, at=True)
    options = d.options(["strides", "device"])
    dtype, dimensions = d.typed_shape(typed)
    if d.head.at is None:
        raise d.malformed()
    root, brackets = storage.unpack(d.scope.term(d.head.at))
    symbol = root.word and root.scope.require(root.word)
    if not isinstance(symbol, Buffer | View) or [len(b) for b in brackets] not in ([], [len(symbol.shape)]):
        message = "a view starts at a buffer, or at an address in one"
        raise Fault("operand", message, help=f"write `{d.usage}`", at=root.word)
    base = storage.whole_view(symbol)
    device = _device(d, options["device"], name) if "device" in options else base.device
    offset = base.offset
    for index, stride in zip(brackets[0] if brackets else [], base.strides, strict=False):
        offset = binary("+", offset, binary("*", d.resolver.integer(index), stride))
    shape = [d.resolver.integer(term) for term in dimensions]
    strides = storage.row_major(shape, dtype.size)
    if "strides" in options:
        steps = d.integers(options["strides"], len(shape))
        strides = tuple(binary("*", step, Const(dtype.size)) for step in steps)

    def check(start: int, *geometry: int) -> None:
        if min(geometry) < 0 or max(geometry) > limits.GM_BYTES:
            raise Fault(
                "operand", f"`{name}` has a negative or enormous size or stride", help="check them", at=name
            )

    if (geometry := constants((*shape, *strides))) is not None:
        # A loop that slides a view along a buffer then sets one variable a trip, and checks nothing.
        check(0, *map(int, geometry))
        [first] = d.held([offset], int)
        return View(name, d.builder.location, base.buffer, dtype, first, tuple(shape), strides, device)
    first, *variables = d.held([offset, *shape, *strides], check)
    sizes = [
        size if isinstance(size, Const) else variable
        for size, variable in zip(shape, variables, strict=False)
    ]
    return View(
        name,
        d.builder.location,
        base.buffer,
        dtype,
        first,
        tuple(sizes),
        tuple(variables[len(shape) :]),
        device,
    )


def _device(d: Declaration, term: Term, name: str) -> Expr:
    count = d.builder.program.devices

    def check(device: int) -> None:
        if not 0 <= device < count:
            message = (
                f"`{name}` is a view on device {device}, but the run has {wording.count(count, 'device')}"
            )
            hint = "devices are numbered from 0; set their number with `.devices`, `--devices` or `devices=`"
            raise Fault("out-of-bounds", message, help=hint, at=name)

    # Checked when it runs, even if constant: `devices=` may yet change the count.
    device = d.builder.variable(changing=True)
    d.builder.emit(Assign([device.index], [d.resolver.integer(term)], check))
    return device


def _queue(d: Declaration, name: str) -> Symbol:
    if len(d.terms) == 3 and (space := d.builder.arch.space((d.terms[1].word or "").lower())):
        return declare_local_queue(d, name, space)
    _, way, typed = d.expect(3)
    options = d.options(["slots", "split"])
    directions = queue_directions(d.builder)
    direction = keyword(way, directions, "a direction")
    producer, consumer = directions[direction]
    sharer = max(consumer, producer, key=lambda kind: kind.per_block).name
    split = keyword(options["split"], ("none", "rows", "cols"), "a split") if "split" in options else "none"
    slots = d.resolver.constant_integer(options["slots"], "`slots`", 1) if "slots" in options else 2
    dtype, dimensions = d.typed_shape(typed)
    if len(dimensions) != 2:
        raise d.malformed()
    rows, columns = (d.resolver.constant_integer(term, "a dimension", 1) for term in dimensions)
    if {"rows": rows, "cols": columns}.get(split, 0) % 2:
        message = f"two {sharer} cores cannot halve {wording.shape((rows, columns))} by {split}"
        raise Fault("operand", message, help="make that dimension even", at=name)
    largest = 2 * max(space.size for space in d.builder.arch.spaces)
    if slots > limits.QUEUE_SLOTS or rows * columns * dtype.size > largest:
        message = f"a queue has at most {limits.QUEUE_SLOTS:,} slots of {wording.size(largest)}"
        raise Fault("limit", message, help="use fewer or smaller slots", at=name)
    kinds = producer.name, consumer.name, sharer
    return Queue(name, d.builder.location, direction, *kinds, dtype, (rows, columns), slots, split)


def _registers(d: Declaration, kind: type[VectorRegister | MaskRegister] | None = None) -> None:
    if (
        len(d.terms) not in ((2,) if kind else (1, 2))
        or d.head.at is not None
        or (d.head.assigned is not None and (not kind or len(d.items) > 1))
        or not all(i.is_bare for i in d.items[1:])
    ):
        raise d.malformed()

    def original(kind: type[VectorRegister | MaskRegister]) -> VectorRegister | MaskRegister | None:
        if d.head.assigned is None:
            return None
        term = d.scope.term(d.head.assigned)
        if not isinstance(symbol := term.word and term.scope.require(term.word), kind):
            hint = f"after `=`, name {kind.noun} that is declared earlier"
            raise Fault("operand", f"this is not {kind.noun}", help=hint, at=term.word)
        return symbol.same_as or symbol

    def make(word: str) -> Symbol:
        name, dtype = d.builder.shown(word), d.dtype(d.terms[0]) if len(d.terms) == 2 else I64
        if kind:
            return kind(name, d.builder.location, dtype, original(kind))
        return Register(name, d.builder.location, dtype, d.builder.variable(dtype.narrow(0), changing=True))

    for term in (d.terms[-1], *(d.scope.term(item.value) for item in d.items[1:])):
        d.declare(term, make)


def _public(make: Callable[[Declaration, str], Symbol]) -> Callable[[Declaration], None]:
    """Callers give these by name, so a front end cannot show them under another."""
    return lambda d: d.declare(d.terms[0], partial(make, d))


def _private(make: Callable[[Declaration, str], Symbol]) -> Callable[[Declaration], None]:
    return _public(lambda d, word: make(d, d.builder.shown(word)))


DECLARATIONS: dict[str, tuple[str, Callable[[Declaration], None]]] = {
    ".const": (".const NAME = VALUE", _public(_constant)),
    ".in": (".in NAME TYPE[DIMENSIONS]", _public(partial(_buffer, "in"))),
    ".out": (".out NAME TYPE[DIMENSIONS]", _public(partial(_buffer, "out"))),
    ".inout": (
        ".inout NAME TYPE[DIMENSIONS] = DEFAULT, signal, guess, untyped",
        _public(partial(_buffer, "inout")),
    ),
    ".work": (".work NAME TYPE[DIMENSIONS]", _public(partial(_buffer, "work"))),
    ".param": (".param NAME TYPE = DEFAULT, guess", _public(_parameter)),
    ".view": (".view NAME TYPE[DIMENSIONS] @ BUFFER[INDICES], strides=[...], device=N", _private(_view)),
    ".tile": (
        ".tile NAME SPACE TYPE[ROWS, COLUMNS] @ ADDRESS, valid=[r, c], layout=, pad=, slots=, fill=, "
        "compact, static|dynamic, shares=TILE, queued",
        _private(declare_tile),
    ),
    ".queue": (".queue NAME DIRECTION TYPE[ROWS, COLUMNS], slots=N, split=none|rows|cols", _private(_queue)),
    ".reg": (".reg TYPE NAME, NAME", _registers),
    ".vreg": (".vreg TYPE NAME, NAME", partial(_registers, kind=VectorRegister)),
    ".preg": (".preg TYPE NAME, NAME", partial(_registers, kind=MaskRegister)),
}


def usage(builder: Builder, word: str) -> str:
    text = DECLARATIONS[word][0]
    return text.replace("DIRECTION", "|".join(queue_directions(builder))) if word == ".queue" else text


def declare(builder: Builder, scope: Scope, statement: Statement) -> None:
    word = statement.word.lower()
    try:
        DECLARATIONS[word][1](Declaration(builder, scope, statement.operands(), usage(builder, word)))
    except Fault as fault:
        if fault.code == "syntax":
            # The name can still be guessed, which spares an error at each use.
            for word in re.findall(r"\w+", statement.rest)[:2]:
                if reserve(builder, scope.term(nodes.Name(word))):
                    break
        raise
