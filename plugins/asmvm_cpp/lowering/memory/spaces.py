"""Answers the headers' `asmvm_memory_of`, so that the optimiser can drop the forms for other memories."""

import re

from asmvm_cpp.ir.parser import parse_function
from asmvm_cpp.lowering.memory.targets import OnChip, analyse

_HARDWARE = ("gm", "ub", "l1", "l0a", "l0b", "l0c", "bias", "fb")
"""In the order of Ascend C's `Hardware`."""
_QUESTION = re.compile(r"^  %(\S+) = .*call .*@asmvm_memory_of\(.*$", re.MULTILINE)


def with_memories(ir: str, entry: str) -> str:
    if not _QUESTION.search(ir):
        return ir
    function = parse_function(ir, entry.strip('"'))
    points_to, answers = analyse(function), {}
    for call in (each for each in function.instructions() if each.callee == "asmvm_memory_of"):
        spaces = {each.space for each in points_to.places(call.operands[0]) if isinstance(each, OnChip)}
        if len(spaces) == 1 and spaces.issubset(_HARDWARE):
            answers[call.name] = _HARDWARE.index(spaces.pop())
    return _QUESTION.sub(lambda call: f"  %{call[1]} = add i32 0, {answers.get(call[1], -1)}", ir)
