"""The rules for floats.

The assembly computes in f64, which is wide enough that rounding its sum, product, quotient or square root
again gives the correctly rounded result of each narrower type.
"""

from collections.abc import Callable

from asmvm_cpp.ir.model import Instruction, Type
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.state import Lowering, Rule
from asmvm_cpp.lowering.terms import FLOAT_TYPES, bare

_WHOLE = 2.0**52
"""From here on every f64 is an integer, so adding it rounds to the nearest even one."""
_TESTS = {
    "oeq": "({a} == {b})",
    "ogt": "({a} > {b})",
    "oge": "({a} >= {b})",
    "olt": "({a} < {b})",
    "ole": "({a} <= {b})",
    "one": "({a} < {b} || {a} > {b})",
    "ord": "({a} == {a} && {b} == {b})",
    "true": "1",
}
_NEGATIONS = {
    "une": "oeq",
    "ule": "ogt",
    "ult": "oge",
    "uge": "olt",
    "ugt": "ole",
    "ueq": "one",
    "uno": "ord",
}
_NEGATIONS |= {"false": "true"}


def _rounded(term: str, type_: Type) -> str:
    if type_.name == "double":
        return term
    return f"{terms.register_type(type_)}({bare(term)})"


def _rule(formula: Callable[..., str], *, rounds: bool = False) -> Rule:
    def rule(core: Lowering, instruction: Instruction) -> None:
        term = formula(*map(core.term, instruction.operands))
        core.define(instruction, _rounded(term, instruction.type) if rounds else term)

    return rule


def _is_negative(a: str) -> str:
    return f"(bitcast(i64, {bare(a)}) < 0)"


def _with_sign(magnitude: str, sign: str) -> str:
    return f"({_is_negative(sign)} ? -abs({bare(magnitude)}) : abs({bare(magnitude)}))"


def _to_whole(formula: str) -> Rule:
    """`formula` is for a number `x` that an i64 can hold, whose whole part is `n`."""

    def whole(a: str) -> str:
        exact = formula.format(x=a, n=f"i64({bare(a)})", big=_WHOLE)
        return f"(abs({bare(a)}) < {_WHOLE} ? {_with_sign(f'(({exact}) * 1.0)', a)} : {a})"

    return _rule(whole)


def _compare(core: Lowering, instruction: Instruction) -> None:
    a, b = map(core.term, instruction.operands)
    [predicate] = instruction.flags & {*_TESTS, *_NEGATIONS}
    test = _TESTS[_NEGATIONS.get(predicate, predicate)].format(a=a, b=b)
    core.define(instruction, terms.negated(test) if predicate in _NEGATIONS else test)


def _classify(core: Lowering, instruction: Instruction) -> None:
    value, mask = instruction.operands
    a, classes = core.term(value), core.constant(mask) or 0
    least_normal = 2.0 ** {"half": -14, "double": -1022}.get(value.type.name, -126)
    if classes & 3 in (1, 2):
        raise terms.not_modelled("telling a signalling NaN from a quiet one")
    size = f"({a} == 0 ? 0 : abs({a}) < {least_normal} ? 1 : abs({a}) < inf ? 2 : 3)"
    bit = f"({a} != {a} ? 0 : {_is_negative(a)} ? 5 - {size} : 6 + {size})"
    core.define(instruction, f"({classes} >> {bit} & 1)")


def _from_integer(core: Lowering, instruction: Instruction) -> None:
    [source], type_ = instruction.operands, instruction.type
    a, bits, is_signed = core.term(source), source.type.bits, instruction.opcode == "sitofp"

    def converted(term: str) -> str:
        return f"({term} * 1.0)" if type_.name == "double" else _rounded(term, type_)

    term = converted(terms.signed(a, bits) if is_signed else terms.unsigned(a, bits))
    if bits == 64 and not is_signed:
        # Halved, with the bit that is lost kept in the last one so that it rounds the same way.
        term = f"({a} < 0 ? {converted(f'(lshr({a}, 1) | {a} & 1)')} * 2.0 : {term})"
    core.define(instruction, term)


def _to_integer(core: Lowering, instruction: Instruction) -> None:
    a, bits = core.term(instruction.operands[0]), instruction.type.bits
    terms.register_type(instruction.type)
    term = f"i64({bare(a)})"
    if bits == 64 and instruction.opcode == "fptoui":
        term = f"({a} < {2.0**63} ? {term} : i64({a} - {2.0**64}))"
    core.define(instruction, terms.wrapped(term, bits))


def _bitcast(core: Lowering, instruction: Instruction) -> None:
    [source], type_ = instruction.operands, instruction.type
    term = core.term(source)
    if not terms.is_number(type_):
        raise terms.not_modelled(f"a value of the type `{type_.name}`")
    if source.type.name == "bfloat":
        term = f"(bitcast(i32, {bare(term)}) >> 16)"
    elif source.type.kind == "float":
        term = f"bitcast(i{type_.bits}, {bare(term)})"
    if type_.kind == "float":
        term = f"bitcast({FLOAT_TYPES.get(type_.name, 'f64')}, {bare(term)})"
    core.define(instruction, term)


_FUNCTIONS = {
    "fabs": _rule(lambda a: f"abs({bare(a)})"),
    "sqrt": _rule(lambda a: f"sqrt({bare(a)})", rounds=True),
    "copysign": _rule(_with_sign),
    "trunc": _to_whole("{n}"),
    "floor": _to_whole("{n} - ({x} < {n})"),
    "ceil": _to_whole("{n} + ({x} > {n})"),
    "round": _to_whole("abs({n}) + (abs({x} - {n}) >= 0.5)"),
    **dict.fromkeys(["rint", "nearbyint", "roundeven"], _to_whole("abs({x}) + {big} - {big}")),
    "fmin": _rule(lambda a, b: f"({a} < {b} || {b} != {b} ? {a} : {b})"),
    "fmax": _rule(lambda a, b: f"({a} > {b} || {b} != {b} ? {a} : {b})"),
    "fmod": _rule("({} % {})".format),
}

RULES: dict[str, Rule] = {
    **{f"llvm.{name}": rule for name, rule in _FUNCTIONS.items()},
    **{f"@{name}{suffix}": rule for name, rule in _FUNCTIONS.items() for suffix in ("", "f")},
    "llvm.minnum": _FUNCTIONS["fmin"],
    "llvm.maxnum": _FUNCTIONS["fmax"],
    "llvm.is.fpclass": _classify,
    "fadd": _rule("({} + {})".format, rounds=True),
    "fsub": _rule("({} - {})".format, rounds=True),
    "fmul": _rule("({} * {})".format, rounds=True),
    "fdiv": _rule("({} / {})".format, rounds=True),
    "frem": _FUNCTIONS["fmod"],
    "fneg": _rule("(-({}))".format),
    "fcmp": _compare,
    "fpext": _rule(str),
    "fptrunc": _rule(str, rounds=True),
    "sitofp": _from_integer,
    "uitofp": _from_integer,
    "fptosi": _to_integer,
    "fptoui": _to_integer,
    "bitcast": _bitcast,
}
