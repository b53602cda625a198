"""Lowers what has to do with memory: parameters, pointers, tiles, and the builtins that the headers call."""

from collections.abc import Sequence
from functools import partial

from asmvm.plugin import Fault
from asmvm_cpp.ir.model import Constant, Instruction
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory import kept_pointers, parameters, printing
from asmvm_cpp.lowering.memory.accesses import Accesses
from asmvm_cpp.lowering.memory.addresses import Addresses
from asmvm_cpp.lowering.memory.parameters import Buffer, bytes_of
from asmvm_cpp.lowering.memory.rows import Rows
from asmvm_cpp.lowering.memory.targets import Pointee, PointsTo, Target, analyse
from asmvm_cpp.lowering.memory.tiles import Tiles
from asmvm_cpp.lowering.state import Lowering


def prepare(cores: Sequence[Lowering], pointees: int) -> None:
    """Declares the parameters, and gives each core their terms and its rules."""
    builds = [(core, analyse(core.function)) for core in cores]
    declared = parameters.declare(builds)
    has_context = any(isinstance(each, Buffer) and each.is_context for each in declared)
    cores[0].program.reaches_peers = has_context
    further: list[Buffer] = []
    if any(kept_pointers.needs_addresses(core.function, points_to) for core, points_to in builds):
        named = [each for each in declared if isinstance(each, Buffer) and not each.is_by_value]
        further = kept_pointers.declare(cores[0], named, pointees, has_window=has_context)
    for core, points_to in builds:
        addresses, tiles = Addresses(core, points_to), Tiles(core, points_to)
        buffers: dict[Target, Buffer] = {Pointee(n): each for n, each in enumerate(further)}
        for argument, meaning in zip(core.function.arguments, declared, strict=True):
            if isinstance(meaning, Buffer):
                buffers[argument] = meaning
                addresses.allot(argument)
            else:
                core.terms[argument] = meaning
        for target, buffer in buffers.items():
            if buffer.address:
                addresses.locate(target, buffer.address, f"({buffer.length} * {bytes_of(buffer.dtype)})")
        for variable in core.function.globals.values():
            addresses.allot(variable)
        accesses = Accesses(core, points_to, addresses, buffers, tiles)
        core.describe = tiles.describe
        core.rules |= accesses.rules | Rows(core, points_to, addresses, buffers, tiles, accesses).rules
        core.rules |= {
            "alloca": partial(_reserve, addresses),
            "getelementptr": addresses.lower_offset,
            **dict.fromkeys(("ptrtoint", "inttoptr", "addrspacecast"), _cast),
            "asmvm_new_tile": tiles.lower_construction,
            "asmvm_new_name": lambda core, call: core.define(call, "0"),
            "asmvm_new_tensor": tiles.tensors.lower_construction,
            "asmvm_new_queue": tiles.tensors.lower_queue,
            "asmvm_alias": lambda core, call: None,
            "asmvm_on_chip": lambda core, call: core.define(call, core.term(call.operands[1])),
            "asmvm_core_value": partial(_core_value, points_to),
            "asmvm_assert": partial(_require, "ASSERT", points_to),
            "asmvm_debug_assert": partial(_require, "DEBUG_ASSERT", points_to),
            "@printf": partial(printing.lower_printf, points_to),
            "@__assert_fail": partial(printing.lower_failed_assertion, points_to),
            "asmvm_not_modelled": partial(_refuse, points_to),
            "asmvm_launch": partial(_launch, is_first_core=core is cores[0]),
        }
        core.tile_addresses = accesses.tile_addresses


def _reserve(addresses: Addresses, core: Lowering, alloca: Instruction) -> None:
    addresses.allot(alloca)
    if not all(isinstance(count, Constant) for count in alloca.operands):
        raise terms.not_modelled(
            "an array whose length is chosen during the run", "give it a constant length"
        )


def _cast(core: Lowering, cast: Instruction) -> None:
    (source,) = cast.operands
    core.define(cast, terms.wrapped(terms.unsigned(core.term(source), source.type.bits), cast.type.bits))


def _core_value(points_to: PointsTo, core: Lowering, call: Instruction) -> None:
    core.define(call, points_to.text(call.operands[0]))


def _require(statement: str, points_to: PointsTo, core: Lowering, call: Instruction) -> None:
    holds, reason = call.operands
    if core.constant(holds) != 1:
        text = printing.quoted(points_to.text(reason))
        core.emit(f"{statement} {terms.bare(core.term(holds))}, {text}")


def _refuse(points_to: PointsTo, core: Lowering, call: Instruction) -> None:
    raise terms.not_modelled(points_to.text(call.operands[0]))


def _launch(core: Lowering, call: Instruction, *, is_first_core: bool) -> None:
    """The entry is a host function, whose launch says how many blocks there are."""
    if any(each.callee == call.callee and each is not call for each in core.function.instructions()):
        hint = "choose a kernel with `--entry`, or run the whole program with `asmvm exec`"
        raise Fault("not-modelled", "a host function with several launches is not modelled", help=hint)
    blocks = core.term(call.operands[0])
    if terms.known(blocks) is None:
        reason = "the launch asks for another number of blocks; give it with --blocks"
        core.emit(f'ASSERT BLOCK_NUM == {blocks}, "{reason}"')
    elif is_first_core:
        core.emit(f".blocks {blocks}", core.program.declarations)
