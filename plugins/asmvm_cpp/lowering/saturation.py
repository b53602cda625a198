"""Saturation is a bit of a register in C++, and a property of each line in the assembly."""

from functools import partial

from asmvm_cpp.ir.model import Block, Constant, Instruction
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.state import Lowering, Rule

_SWITCH = "asmvm_saturate"


def rules(core: Lowering) -> dict[str, Rule]:
    """To be added last. In a kernel that switches it, each instruction is given its `.saturate`."""
    if not any(each.callee == _SWITCH for each in core.function.instructions()):
        return {}
    return {_SWITCH: lambda core, call: None, "asmvm_begin": partial(_begin, core.rules["asmvm_begin"])}


def _begin(begin: Rule, core: Lowering, call: Instruction) -> None:
    begin(core, call)
    assert call.block
    settings = _settings_before(call, call.block)
    if len(settings) > 1 or None in settings:
        hint = "set it to a constant on every path that leads here"
        raise terms.not_modelled("a saturation mode that is chosen during the run", hint)
    core.emit(f".saturate {'on' if True in settings else 'off'}")


def _settings_before(call: Instruction, block: Block) -> set[bool | None]:
    """What the latest switch on each path has set; None if that is no constant."""
    found: set[bool | None] = set()
    pending, seen = [(block, block.instructions[: block.instructions.index(call)])], []
    for each, earlier in pending:
        if switches := [one.operands[0] for one in earlier if one.callee == _SWITCH]:
            found.add(bool(switches[-1].number) if isinstance(switches[-1], Constant) else None)
        elif not each.predecessors:
            found.add(False)
        else:
            fresh = [one for one in each.predecessors if one not in seen]
            seen += fresh
            pending += [(one, one.instructions) for one in fresh]
    return found
