"""Resolves operand trees to expressions, types and keywords."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial, reduce

import numpy as np

from asmvm import limits
from asmvm.assembler.builder import DEVICE_COUNT, Builder
from asmvm.assembler.scope import Term
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model import arithmetic
from asmvm.model.dtypes import DType, Number, wrap64
from asmvm.model.expressions import ONE, ZERO, Const, Expr, apply, binary, choose, constant
from asmvm.model.symbols import Buffer, Constant, DeclaredTile, Parameter, Register, View
from asmvm.program.arguments import require_slot
from asmvm.syntax import nodes
from asmvm.syntax.statements import STATEMENTS

Value = Expr | DType

_F64 = DType("f64", np.float64)
"""Expressions have it but no storage does, so only `bitcast` takes its name."""

_VENDOR_SPELLING = re.compile(
    r"""(?: (?:\w+::)* (?:PIPE|CAST|DSB)_     # PIPE_V, RoundMode::CAST_RINT
          | (?:\w+::)+ (?:[A-Z]+_|Atomic)?    # LoadDist::DIST_NORM, AtomicType::AtomicAdd
        ) (\w+?) (?:Major)?                   # BLayout::RowMajor""",
    re.VERBOSE | re.IGNORECASE,
)


def keyword(term: Term, choices: Collection[str], what: str) -> str:
    """One of `choices`, in any case, or as the vendor spells it."""
    word = term.word or ""
    if word in choices:
        return word
    vendor = _VENDOR_SPELLING.fullmatch(word)
    for spelling in (word.rpartition("::")[2].lower(), vendor and vendor[1].lower()):
        for choice in choices:
            if choice.lower() == spelling:
                return choice
    hint = f"write {wording.listing((f'`{choice}`' for choice in choices), 'or')}"
    raise Fault("operand", f"`{word}` is not {what}" if word else f"expected {what}", help=hint, at=word)


class Resolver:
    """Resolves what stands for a number or a type."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.mentioned: list[Register | Parameter] = []
        """The registers and parameters met so far."""

    def value(self, term: Term, depth: int = 0) -> Value:
        self.builder.terms += 1
        if depth > limits.EXPRESSION_DEPTH or self.builder.terms > limits.EXPRESSION_TERMS:
            raise Fault(
                "limit",
                f"an expression may nest {limits.EXPRESSION_DEPTH} deep "
                f"and a statement may have {limits.EXPRESSION_TERMS:,} terms",
                help="compute a part of it into a register first",
            )
        depth += 1
        # Most terms are leaves, and a class pattern is slow.
        if type(node := term.node) is nodes.Literal:
            return constant(node.value)
        if type(node) is nodes.Name:
            return self._named(node.text, term)
        match node:
            case nodes.Binary(symbol, left, right):
                first, second = self.value(term.within(left), depth), self.value(term.within(right), depth)
                return self._binary(symbol, first, second)
            case nodes.Prefixed(symbol, operand):
                return operate(symbol, arithmetic.UNARY[symbol], [self.number(term.within(operand), depth)])
            case nodes.Conditional(condition, then, otherwise):
                test = self.number(term.within(condition), depth)
                sides = self.value(term.within(then), depth), self.value(term.within(otherwise), depth)
                if isinstance(test, Const) and isinstance(sides[0], DType):
                    return sides[0] if test.value else sides[1]
                return choose(test, *map(_numeric, sides))
            case nodes.Call(function, items):
                if not all(item.is_bare for item in items):
                    raise Fault(
                        "syntax", f"`{function}` takes plain arguments", help="separate them by commas"
                    )
                arguments = [term.within(item.value) for item in items]
                return self._call(term.within(nodes.Name(function)), arguments, depth)
            case nodes.Cast(to, operand):
                uncast = self.number(term.within(operand), depth)
                if term.within(to).word == "event_t":
                    return uncast
                return converted(uncast, self.dtype(term.within(to), depth))
            case nodes.Subscript(base, _):
                while (
                    isinstance((root := term.within(base)).node, nodes.Subscript)
                    and depth < limits.EXPRESSION_DEPTH
                ):
                    term, base, depth = root, root.node.base, depth + 1
                if root.word:
                    root.scope.require(root.word)
                load = self.builder.registry.assembly.role("load")
                hint = f"read the element into a register first, with `{load} r, x[i]`"
                raise Fault("operand", "expected a number, but this is a reference", help=hint, at=root.word)
        raise Fault("operand", "expected a number here", help="write a literal, a name or an expression")

    def number(self, term: Term, depth: int = 0) -> Expr:
        return _numeric(self.value(term, depth))

    def integer(self, term: Term, depth: int = 0) -> Expr:
        expression = _numeric(self.value(term, depth))
        if expression.is_float:
            message = "expected an integer, but this is a float"
            raise Fault("operand", message, help="convert it with `i64(...)`", at=term.word)
        return expression

    def constant(self, term: Term) -> Number:
        return self._known(self.number(term))

    def _known(self, expression: Expr) -> Number:
        if not isinstance(expression, Const) and self.mentioned:
            symbol = self.mentioned[-1]
            message = f"this must be known at assembly, but `{symbol.name}` has a value only during the run"
            raise Fault("operand", message, help="use literals and `.const` names here", at=symbol.name)
        return known(expression)

    def constant_integer(self, term: Term, what: str, lowest: int, highest: int | None = None) -> int:
        expression = self.integer(term)
        value = int(expression.value if type(expression) is Const else self._known(expression))
        if value < lowest:
            raise Fault("operand", f"{what} is {value}", help=f"it must be at least {lowest}", at=term.word)
        if highest is not None and value > highest:
            raise Fault(
                "limit", f"{what} is {value:,}, and the limit is {highest:,}", help="use fewer", at=term.word
            )
        return value

    def dtype(self, term: Term, depth: int = 0) -> DType:
        types = self.builder.registry.types
        symbol = term.symbol()
        if isinstance(symbol, Constant) and isinstance(symbol.value, DType):
            return symbol.value
        if term.word and term.word.lower() in types:
            return types[term.word.lower()]
        if term.word and not symbol:
            names = dict.fromkeys(dtype.name for dtype in types.values())
            message = f"`{term.word}` is not a type"
            raise Fault("name", message, help=f"the types are {wording.listing(names)}", at=term.word)
        value = self.value(term, depth)
        if isinstance(value, DType):
            return value
        raise Fault("operand", "expected a type here", help="write one such as `f32`", at=term.word)

    def _named(self, name: str, term: Term) -> Value:
        symbol = term.scope.find(name)
        if symbol is None:
            if name.upper() in ("ARCH", "VL"):
                arch = self.builder.arch
                return Const(arch.number if name.upper() == "ARCH" else arch.vector_bytes)
            if dtype := self.builder.registry.types.get(name.lower()):
                return dtype
            builtins = self.builder.builtins.symbols
            symbol = builtins.get(name.lower()) or builtins.get(name.upper()) or term.scope.require(name)
        if isinstance(symbol, Constant):
            self.builder.device_count_was_used |= symbol is self.builder.builtins.symbols[DEVICE_COUNT]
            return symbol.value if isinstance(symbol.value, DType) else Const(symbol.value)
        if isinstance(symbol, Register | Parameter):
            self.mentioned.append(symbol)
            return symbol.variable
        is_tile = isinstance(symbol, DeclaredTile)
        hint = f"`addr({name})` is its address" if is_tile else "write a number or a register"
        raise Fault("operand", f"expected a number, but `{name}` is {symbol.noun}", help=hint, at=name)

    def _binary(self, symbol: str, left: Value, right: Value) -> Expr:
        if isinstance(left, DType) and isinstance(right, DType) and symbol in ("==", "!="):
            return Const(int((left.name == right.name) == (symbol == "==")))
        first, second = _numeric(left), _numeric(right)
        if symbol in ("&&", "||"):
            truth = choose(second, ONE, ZERO)
            return choose(first, truth, ZERO) if symbol == "&&" else choose(first, ONE, truth)
        return operate(symbol, arithmetic.BINARY[symbol], [first, second])

    def _call(self, callee: Term, arguments: list[Term], depth: int) -> Value:
        name = (callee.word or "").lower()
        special: dict[str, tuple[Callable[..., Expr], Collection[int]]] = {
            "addr": (partial(self._address, depth), [1]),
            "sizeof": (partial(self._size, depth), [1]),
            "dim": (partial(self._dimension, depth), [2]),
            "has": (partial(self._has, depth), [1, 2]),
            "bitcast": (partial(self._bitcast, depth), [2]),
        }
        if name in special:
            _require_arity(callee, arguments, special[name][1])
            return special[name][0](*arguments)
        if operator := arithmetic.FUNCTIONS.get(name):
            _require_arity(callee, arguments, [operator.arity])
            return operate(name, operator, [self.number(argument, depth) for argument in arguments])
        if callee.word and not callee.symbol() and name not in self.builder.registry.types:
            functions = [*arithmetic.FUNCTIONS, *special]
            hint = wording.suggestion(name, functions) or f"there are {wording.listing(functions)}"
            raise Fault("name", f"there is no function `{callee.word}`", help=hint, at=callee.word)
        _require_arity(callee, arguments, [1])
        return converted(self.number(arguments[0], depth), self.dtype(callee, depth))

    def _address(self, depth: int, term: Term) -> Expr:
        node = term.node
        indices = node.indices if isinstance(node, nodes.Subscript) else ()
        root = term.within(node.base) if isinstance(node, nodes.Subscript) else term
        tile = root.word and root.scope.require(root.word)
        is_slot = len(indices) == 1 and not isinstance(indices[0], nodes.Slice)
        if not isinstance(tile, DeclaredTile) or (indices and not (is_slot and tile.slots > 1)):
            message = "`addr` takes a tile's name, or one of its slots"
            raise Fault("operand", message, help="add any offset outside the brackets", at=root.word)
        if not indices:
            return tile.address
        slot = apply(partial(_existing_slot, tile), self.integer(term.within(indices[0]), depth))
        return binary("+", tile.address_for(slot), binary("*", slot, Const(tile.slot_stride)))

    def _size(self, depth: int, term: Term) -> Expr:
        symbol = term.symbol()
        if isinstance(symbol, Buffer | View):
            return reduce(partial(binary, "*"), [*symbol.shape, Const(symbol.dtype.size)])
        if isinstance(symbol, DeclaredTile):
            return Const(symbol.size)
        if symbol is None and (space := self.builder.arch.space((term.word or "").lower())):
            return Const(space.size)
        return Const(self.dtype(term, depth).size)

    def _dimension(self, depth: int, term: Term, axis: Term) -> Expr:
        symbol, index = term.word and term.scope.require(term.word), int(known(self.integer(axis, depth)))
        if not isinstance(symbol, Buffer | View) or not 0 <= index < len(symbol.shape):
            raise Fault(
                "operand", "`dim` takes a buffer or a view, and one of its axes", help="write `dim(x, 0)`"
            )
        return symbol.shape[index]

    def _has(self, depth: int, mnemonic: Term, dtype: Term | None = None) -> Expr:
        registry, arch, word = self.builder.registry, self.builder.arch, mnemonic.word or ""
        forms = [form for form in registry.instructions.get(word.lower(), ()) if arch.offers(form.mnemonic)]
        if dtype is None:
            return Const(int(bool(forms) or word.upper() in STATEMENTS))
        wanted = self.dtype(dtype, depth)
        return Const(int(any(wanted in registry.types_of(form, arch) for form in forms)))

    def _bitcast(self, depth: int, to: Term, term: Term) -> Expr:
        dtype = _F64 if to.word == _F64.name and not to.symbol() else self.dtype(to, depth)
        value, symbol = self.number(term, depth), term.symbol()
        source = dtype.bits
        if isinstance(symbol, Register | Parameter) and symbol.dtype.size == dtype.size and value.is_float:
            source = symbol.dtype.numpy
        elif value.is_float and dtype.size == 1:
            raise Fault(
                "operand", "which 8-bit float this is cannot be told", help="put it in a typed register first"
            )
        elif value.is_float:
            source = np.dtype(f"f{dtype.size}")

        def reinterpret(number: Number) -> Number:
            with np.errstate(all="ignore"):
                result = np.array(number).astype(source).view(dtype.numpy)
                return float(result) if dtype.is_float else wrap64(int(result))

        return apply(reinterpret, value, is_float=dtype.is_float)


def operate(name: str, operator: arithmetic.Operator, operands: Sequence[Expr]) -> Expr:
    if not any(operand.is_float for operand in operands):
        return apply(operator.on_integers, *operands, is_float=operator.is_real)
    if operator.on_floats is None:
        raise Fault(
            "operand", f"`{name}` takes integers", help="convert with `i64(...)` or `bitcast(u32, ...)`"
        )
    return apply(operator.on_floats, *operands, is_float=not operator.is_test)


def converted(expression: Expr, dtype: DType) -> Expr:
    if dtype.size == 8 and not (dtype.is_float or expression.is_float):
        return expression
    return apply(dtype.narrow, expression, is_float=dtype.is_float)


def known(expression: Expr) -> Number:
    if isinstance(expression, Const):
        return expression.value
    if not any(True for _ in expression.variables()):
        expression.compile()([])  # Raises whatever kept it from being folded.
    hint = "use only literals and `.const` names here; registers and parameters have no value yet"
    raise Fault("operand", "this must be known at assembly", help=hint)


def _numeric(value: Value) -> Expr:
    if isinstance(value, DType):
        raise Fault(
            "operand", f"expected a number, but `{value}` is a type", help=f"`sizeof({value})` is its size"
        )
    return value


def _require_arity(callee: Term, arguments: Sequence[Term], allowed: Collection[int]) -> None:
    if len(arguments) not in allowed:
        message = f"`{callee.word}` takes {wording.listing(allowed, 'or')} argument{'s' * (max(allowed) > 1)}"
        raise Fault("operand", f"{message}, not {len(arguments)}", help="check its commas", at=callee.word)


def _existing_slot(tile: DeclaredTile, slot: int) -> int:
    require_slot(tile, slot)
    return slot
