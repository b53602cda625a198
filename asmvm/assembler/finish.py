"""What can be done only when the whole program is known."""

from asmvm.assembler.builder import Builder
from asmvm.assembler.placement import place_tiles
from asmvm.assembler.sections import choose_cores
from asmvm.assembler.static_checks import check_sites
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location
from asmvm.program.sites import Surroundings


def finish(builder: Builder) -> None:
    _check_overrides(builder)
    place_tiles(builder)
    builder.run_deferred()
    choose_cores(builder)
    check_sites(builder)


def _check_overrides(builder: Builder) -> None:
    for name in builder.settings.defines:
        if name not in builder.program.defines and not (
            name in builder.globals.symbols and builder.report.failed
        ):
            hint = (
                wording.suggestion(name, builder.globals.symbols) or f"declare it with `.const {name} = ...`"
            )
            fault = Fault(
                "name", f"`{name}` cannot be overridden: the program has no such `.const`", help=hint
            )
            builder.add(fault, Location(builder.program.source), Surroundings())
