"""The rules for integers, and for the operations that take a scalar of any type."""

import re
from collections.abc import Callable
from functools import partial, reduce

from asmvm_cpp.ir.model import Aggregate, Instruction
from asmvm_cpp.lowering import guards, terms
from asmvm_cpp.lowering.state import Lowering, Rule
from asmvm_cpp.lowering.terms import bare, binary, choice, extreme, known, signed, unsigned, wrapped

Formula = Callable[..., str]
"""Takes the width of the operands, and then their terms."""

_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_SIGN = -(1 << 63)


def _rule(formula: Formula, arity: int) -> Rule:
    def rule(core: Lowering, instruction: Instruction) -> None:
        operands = instruction.operands[:arity]
        core.define(instruction, formula(operands[0].type.bits, *map(core.term, operands)))

    return rule


def _wrapping(symbol: str, bits: int, a: str, b: str) -> str:
    return wrapped(binary(a, symbol, b), bits)


def _count(term: str) -> str:
    """The optimiser may shift by any count where it does not use the result."""
    return unsigned(term, 6)


def _shift_left(bits: int, a: str, count: str) -> str:
    places = known(_count(count))
    if places is None or places == 63:
        return _wrapping("<<", bits, a, _count(count))
    return _wrapping("*", bits, a, str(1 << places))


def _shift_right(bits: int, a: str, count: str) -> str:
    if bits == 64 and terms.bounds(a)[0] < 0:
        return f"lshr({bare(a)}, {bare(_count(count))})"
    shifted = binary(unsigned(a, bits), ">>", _count(count))
    return shifted if known(count) else wrapped(shifted, bits)


def _divide_unsigned(symbol: str, bits: int, a: str, b: str) -> str:
    if bits == 64 and min(*terms.bounds(a), *terms.bounds(b)) < 0:
        return f"{'udiv' if symbol == '/' else 'urem'}({bare(a)}, {bare(b)})"
    result = binary(unsigned(a, bits), symbol, unsigned(b, bits))
    return result if (known(b) or 0) > 1 else wrapped(result, bits)


def _compare(predicate: str, bits: int, a: str, b: str) -> str:
    if predicate[0] == "s":
        a, b = signed(a, bits), signed(b, bits)
    elif predicate[0] == "u" and min(*terms.bounds(a), *terms.bounds(b)) < 0:
        a, b = (binary(each, "^", _SIGN) if bits == 64 else unsigned(each, bits) for each in (a, b))
    return binary(a, _RELATIONS[predicate[-2:]], b)


def _extreme(predicate: str, bits: int, a: str, b: str) -> str:
    if predicate[0] == "s" and bits > 1:
        return extreme("min" if predicate == "slt" else "max", a, b)
    return choice(_compare(predicate, bits, a, b), a, b)


def _three_way(kind: str, bits: int, a: str, b: str) -> str:
    return binary(_compare(f"{kind}gt", bits, a, b), "-", _compare(f"{kind}lt", bits, a, b))


def _overflows(operation: str, bits: int, a: str, b: str) -> str:
    """`operation` is such as `uadd` or `smul`."""
    symbol = {"add": "+", "sub": "-", "mul": "*"}[operation[1:]]
    result = _wrapping(symbol, bits, a, b)
    if operation == "uadd":
        return _compare("ult", bits, result, a)
    if operation == "usub":
        return _compare("ult", bits, a, b)
    if operation == "umul":
        return f"({a} != 0 && {_divide_unsigned('/', bits, result, a)} != {b})"
    if operation == "smul":
        return f"({a} == -1 ? {b} == {-(1 << bits - 1)} : {a} != 0 && {result} / {a} != {b})"
    return binary(binary(result, "<", a), "!=", binary(b, "<" if symbol == "+" else ">", 0))


def _saturating(operation: str, bits: int, a: str, b: str) -> str:
    limit = {"uadd": "-1", "usub": "0"}.get(operation) or binary(
        binary(a, ">>", 63), "^", (1 << bits - 1) - 1
    )
    return choice(
        _overflows(operation, bits, a, b), limit, _wrapping("+" if "add" in operation else "-", bits, a, b)
    )


def _funnel(is_left: bool, bits: int, high: str, low: str, count: str) -> str:
    count = _divide_unsigned("%", bits, count, str(bits)) if known(count) is None else str(int(count) % bits)
    left = count if is_left else binary(bits, "-", count)
    return wrapped(f"({high} << {left} | lshr({unsigned(low, bits)}, {binary(bits, '-', left)}))", bits)


def _leading_zeros(bits: int, a: str) -> str:
    return binary(f"clz({bare(unsigned(a, bits))})", "-", 64 - bits)


def _trailing_zeros(bits: int, a: str) -> str:
    return f"min(64 - clz(~{a} & ({a} - 1)), {bits})"


def _reversed(unit: int, bits: int, a: str) -> str:
    parts = (f"({a} >> {at} & {(1 << unit) - 1}) << {bits - unit - at}" for at in range(0, bits, unit))
    return wrapped(f"({' | '.join(parts)})", bits)


def _population(bits: int, a: str) -> str:
    nibbles = " + ".join(
        f"({a} >> {at} & {0x1111111111111111 & (1 << bits - at) - 1})" for at in range(min(bits, 4))
    )
    return f"((({nibbles}) * 17 >> 4 & {0x0F0F0F0F0F0F0F0F}) * {0x0101010101010101} >> 56)"


def _icmp(core: Lowering, instruction: Instruction) -> None:
    [predicate] = instruction.flags - {"samesign"}
    _rule(partial(_compare, predicate), 2)(core, instruction)


def _resize(core: Lowering, instruction: Instruction) -> None:
    [source] = instruction.operands
    terms.register_type(instruction.type)
    term, bits = core.term(source), source.type.bits
    if instruction.type.bits < bits:
        term = wrapped(term, instruction.type.bits)
    else:
        term = guards.widened(term, source, instruction.block, is_signed=instruction.opcode == "sext")
    core.define(instruction, term)


def _select(core: Lowering, instruction: Instruction) -> None:
    core.define(instruction, choice(*map(core.term, instruction.operands)))


def _extract(core: Lowering, instruction: Instruction) -> None:
    [whole], indices = instruction.operands, instruction.indices
    while isinstance(whole, Instruction) and whole.opcode == "insertvalue" and whole.indices != indices:
        whole = whole.operands[0]
    if isinstance(whole, Instruction) and whole.opcode == "insertvalue":
        term = core.term(whole.operands[1])
    elif isinstance(whole, Instruction) and ".with.overflow" in whole.callee:
        operation, bits = whole.callee.split(".")[1], whole.operands[0].type.bits
        formula = partial(_overflows, operation) if indices[0] else _FORMULAS[operation[1:]]
        term = formula(bits, *map(core.term, whole.operands))
    else:
        term = core.term(reduce(lambda v, i: v.items[i] if isinstance(v, Aggregate) else v, indices, whole))
    core.define(instruction, term)


def _nothing(core: Lowering, instruction: Instruction) -> None:
    """For hints to the optimiser, and for structs whose members are worked out where they are taken."""


def _call(core: Lowering, instruction: Instruction) -> None:
    callee = instruction.callee
    if callee == "asm":
        raise terms.not_modelled("inline assembly")
    if not callee:
        raise terms.not_modelled("a call through a pointer", "call the function by its name")
    if callee.startswith("llvm."):
        raise terms.not_modelled(f"the compiler's built-in `{callee.split('.')[1]}`")
    hint = "a kernel can call only functions that do not recurse, in its own files or those of `asmvm exec`"
    raise terms.not_modelled(f"the call of `{_name_in_source(callee)}`", hint)


def _name_in_source(symbol: str) -> str:
    """A mangled name starts with its scopes and its own name, each after its length."""
    start = re.match(r"_Z(N?)K?L?(?:St)?", symbol)
    names: list[str] = []
    rest = symbol[start.end() :] if start else ""
    while start and (length := re.match(r"\d+", rest)) and (start[1] or not names):
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(names) or symbol


def _trap(core: Lowering, instruction: Instruction) -> None:
    core.emit('ASSERT 0, "the kernel traps here"')


_FORMULAS: dict[str, Formula] = {
    "add": partial(_wrapping, "+"),
    "sub": partial(_wrapping, "-"),
    "mul": partial(_wrapping, "*"),
    "sdiv": lambda bits, a, b: binary(a, "/", b) if known(b) else _wrapping("/", bits, a, b),
    "srem": lambda bits, a, b: binary(a, "%", b),
    "udiv": partial(_divide_unsigned, "/"),
    "urem": partial(_divide_unsigned, "%"),
    "and": lambda bits, a, b: binary(a, "&", b),
    "or": lambda bits, a, b: binary(a, "|", b),
    "xor": lambda bits, a, b: terms.negated(a) if (bits, b) == (1, "1") else binary(a, "^", b),
    "shl": _shift_left,
    "ashr": lambda bits, a, b: binary(a, ">>", _count(b)),
    "lshr": _shift_right,
    **{f"llvm.{kind}min": partial(_extreme, f"{kind}lt") for kind in "su"},
    **{f"llvm.{kind}max": partial(_extreme, f"{kind}gt") for kind in "su"},
    **{f"llvm.{kind}cmp": partial(_three_way, kind) for kind in "su"},
    **{f"llvm.{each}.sat": partial(_saturating, each) for each in ("sadd", "ssub", "uadd", "usub")},
}
_UNARY_FORMULAS: dict[str, Formula] = {
    "freeze": lambda bits, a: a,
    "llvm.expect": lambda bits, a: a,
    "llvm.abs": lambda bits, a: wrapped(f"abs({bare(a)})", bits),
    "llvm.ctlz": _leading_zeros,
    "llvm.cttz": _trailing_zeros,
    "llvm.ctpop": _population,
    "llvm.bswap": partial(_reversed, 8),
    "llvm.bitreverse": partial(_reversed, 1),
}
_HINTS = "lifetime assume experimental.noalias invariant prefetch donothing sideeffect var.annotation"

RULES: dict[str, Rule] = {
    **{name: _rule(formula, 2) for name, formula in _FORMULAS.items()},
    **{name: _rule(formula, 1) for name, formula in _UNARY_FORMULAS.items()},
    **{f"llvm.{name}": _nothing for name in _HINTS.split()},
    **{f"llvm.{kind}{name}.with.overflow": _nothing for kind in "su" for name in ("add", "sub", "mul")},
    **dict.fromkeys(["trunc", "zext", "sext"], _resize),
    "llvm.fshl": _rule(partial(_funnel, True), 3),
    "llvm.fshr": _rule(partial(_funnel, False), 3),
    "llvm.trap": _trap,
    "icmp": _icmp,
    "select": _select,
    "insertvalue": _nothing,
    "extractvalue": _extract,
    "call": _call,
    "invoke": _call,
}
