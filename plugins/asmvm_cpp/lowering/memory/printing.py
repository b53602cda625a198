"""The C library's `printf`, and the call that a failed `assert` makes."""

import re
from collections.abc import Iterator

from asmvm.plugin import Fault
from asmvm_cpp.ir.model import Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.targets import PointsTo
from asmvm_cpp.lowering.state import Lowering

_CONVERSION = re.compile(r"%([-+ #0-9.]*)[hlzjt]*(.?)")


def quoted(text: str) -> str:
    """As a string of the assembly, which has no control characters."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", re.sub(r"[\0-\x1f]", " ", text)) + '"'


def lower_printf(points_to: PointsTo, core: Lowering, call: Instruction) -> None:
    values = iter(call.operands[1:])
    for line in points_to.text(call.operands[0]).removesuffix("\n").split("\n"):
        operands = [
            _operand(points_to, core, letter, values)
            for _, letter in _CONVERSION.findall(line)
            if letter != "%"
        ]
        template = _CONVERSION.sub(lambda found: f"%{found[1]}{found[2]}".replace("p", "#x"), line)
        core.emit(f"PRINTF {', '.join([quoted(template), *operands])}")
    core.define(call, "0")


def _operand(points_to: PointsTo, core: Lowering, letter: str, values: Iterator[Value]) -> str:
    if (value := next(values, None)) is None:
        raise Fault(
            "operand", f"`printf` has no value for a `%{letter}`", help="give one for each conversion"
        )
    if letter == "s":
        return quoted(points_to.text(value))
    is_unsigned = letter in "uxXo" and value.type.kind == "int"
    return terms.bare(terms.unsigned(core.term(value), value.type.bits) if is_unsigned else core.term(value))


def lower_failed_assertion(points_to: PointsTo, core: Lowering, call: Instruction) -> None:
    core.emit(f"ASSERT 0, {quoted(points_to.text(call.operands[0]))}")
