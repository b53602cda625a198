"""What can be done only when the whole program is known."""

from asmvm.assembler.builder import DEVICE_COUNT, Builder
from asmvm.assembler.placement import place_tiles
from asmvm.assembler.sections import choose_cores
from asmvm.assembler.static_checks import check_sites
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location
from asmvm.model.front_ends import Translated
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
            hint = _how_to_set(name, builder)
            fault = Fault(
                "name", f"`{name}` cannot be overridden: the program has no such `.const`", help=hint
            )
            builder.add(fault, Location(builder.program.source), Surroundings())


def _how_to_set(name: str, builder: Builder) -> str:
    if name == DEVICE_COUNT:
        return "set it with `--devices` or `devices=`"
    if close := wording.suggestion(name, builder.globals.symbols):
        return close
    if isinstance(builder.program.source, Translated):
        return "`asmvm import` shows the constants of this file; a scalar is given with `--in`"
    return f"declare it with `.const {name} = ...`"
