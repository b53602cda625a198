"""Lowers optimised LLVM IR to assembly."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from asmvm.plugin import Architecture, Source, Translation, Untranslatable
from asmvm_cpp.ir.debug import DebugInfo
from asmvm_cpp.ir.parser import parse_function
from asmvm_cpp.lowering import control, floats, memory, output, saturation, scalars
from asmvm_cpp.lowering.state import Lowering, Program


class Build(NamedTuple):
    ir: str
    """Optimised, with everything inlined."""
    entry: str
    """The symbol of the function to lower."""


def lower(
    builds: Mapping[str | None, Build],
    arch: Architecture,
    read: Callable[[str], Source],
    settings: Sequence[str] = (),
    vector_cores: int = 2,
    pointees: int = 0,
) -> Translation:
    """`builds` has one for each kind of core, or one for all under `None`. `settings` are directives."""
    program = Program(arch, read)
    cores = [
        Lowering(program, kind, parse_function(build.ir, build.entry), DebugInfo(build.ir))
        for kind, build in builds.items()
    ]
    for directive in settings:
        cores[0].emit(directive, program.declarations)
    for core in cores:
        core.rules |= scalars.RULES | floats.RULES
    memory.prepare(cores, pointees)
    for core in cores:
        core.rules |= saturation.rules(core)
        control.lower_function(core)
    if program.faults:
        raise Untranslatable(*sorted(program.faults.values(), key=lambda fault: fault.line))
    lines = output.lines(program, cores, vector_cores)
    return Translation(
        lines,
        program.notes,
        program.helps,
        program.names.shown,
        records=program.records,
        addresses=program.addresses,
    )
