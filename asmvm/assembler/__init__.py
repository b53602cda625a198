"""From statements to a checked `Program`."""

from contextlib import suppress

from asmvm.assembler.builder import Builder, Settings
from asmvm.assembler.driver import Driver
from asmvm.assembler.files import Includes
from asmvm.assembler.finish import finish
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.report import Stopped
from asmvm.diagnostics.source import Location, Source
from asmvm.model.front_ends import Translated
from asmvm.program.results import BadCall, KernelError
from asmvm.program.sites import SYNC_MODES, Program
from asmvm.registry import Registry
from asmvm.support.collector import collecting_seldom
from asmvm.syntax import lines


def assemble_program(source: Source, settings: Settings, registry: Registry, includes: Includes) -> Program:
    """Assemble a whole program, or raise all its errors at once."""
    try:
        arch = registry.architecture(settings.arch or None)
    except Fault as fault:
        raise BadCall([fault.located(Location(source))]) from None
    program = Program(source, arch, settings.sync or SYNC_MODES[0], saturate=bool(settings.saturate))
    program.devices = settings.devices or 1
    program.spelling = (isinstance(source, Translated) and source.spelling) or registry.assembly
    builder = Builder(program, settings, registry)
    with suppress(Stopped), collecting_seldom():
        _require_statement(builder, source)
        Driver(builder, includes).run_all(lines.statements(source), builder.globals)
        builder.globals.repeats.sites.clear()
        builder.whole_tiles.clear()
        finish(builder)
    if builder.report.failed:
        # One of these may be the cause of the others.
        with suppress(Stopped):
            for place, (each, surroundings) in program.waivable_faults.items():
                if each.code not in surroundings.allowed:
                    builder.add(each, place, surroundings)
        found = sorted(
            builder.report.diagnostics(), key=lambda d: (d.code == "limit", d.file != source.name, d.line)
        )
        # An override that does not fit is the caller's fault; it has the code `input`, or no line.
        is_callers = any(d.code == "input" or (d.code == "name" and not d.line) for d in found)
        raise (BadCall if is_callers else KernelError)(found)
    if isinstance(source, Translated):
        program.source, program.records, program.library = source.original, source.records, source.library
    return program


def _require_statement(builder: Builder, source: Source) -> None:
    if not any(each.word or each.label or each.problem for each in lines.statements(source)):
        hint = "it is empty, or all comments; is this the right file, and was it saved?"
        fault = Fault("input", "the program has no statement", help=hint)
        builder.add(fault, Location(source), builder.surroundings)
        raise Stopped


__all__ = ["Settings", "assemble_program"]
