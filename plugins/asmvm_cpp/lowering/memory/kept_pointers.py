"""Pointers that a kernel keeps in memory, or reads from it. Its buffers then need their true addresses."""

from collections.abc import Sequence

from asmvm_cpp.ir.model import Argument, Function, Instruction
from asmvm_cpp.lowering.memory.addresses import RANGE_BITS
from asmvm_cpp.lowering.memory.parameters import Buffer, declare_untyped
from asmvm_cpp.lowering.memory.targets import ANY_UB, Loaded, PointsTo
from asmvm_cpp.lowering.state import Lowering


def needs_addresses(function: Function, points_to: PointsTo) -> bool:
    def is_in_buffer(access: Instruction) -> bool:
        return any(isinstance(each, Argument) for each in points_to.places(access.operands[-1]))

    instructions = list(function.instructions())
    reads_word = any(
        each.opcode == "load" and each.type.name == "i64" and is_in_buffer(each) for each in instructions
    )
    for each in instructions:
        first = points_to.places(each.operands[0]) if each.operands else {}
        is_stored = each.opcode == "store" and each.operands[0].type.size == 8 and is_in_buffer(each)
        keeps = is_stored and any(isinstance(target, Argument) for target in first)
        casts = reads_word and ANY_UB in first and _takes_global_memory(each, points_to)
        if keeps or casts or Loaded() in points_to.places(each):
            return True
    return False


def _takes_global_memory(call: Instruction, points_to: PointsTo) -> bool:
    if call.callee in ("asmvm_destination", "asmvm_source"):
        return "gm" in points_to.texts(call.operands[1]).values()
    return call.callee == "asmvm_tensor"


def declare(core: Lowering, buffers: Sequence[Buffer], pointees: int, *, has_window: bool) -> list[Buffer]:
    """Gives each buffer a parameter for its address. Returns further ones, which no parameter leads to."""
    names = [f"pointee{n}" for n in range(pointees)] or ["window"] * has_window
    further = [declare_untyped(core, core.names.claim(name)) for name in names]
    for number, buffer in enumerate([*buffers, *further], 1):
        buffer.address = core.program.addresses[buffer.name] = core.names.claim(f"{buffer.name}_address")
        core.emit(f".param {buffer.address} i64 = {number << RANGE_BITS:#x}", core.program.declarations)
    return further
