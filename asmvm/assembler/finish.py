"""What can be done only when the whole program is known."""

from asmvm.assembler.builder import Builder
from asmvm.assembler.foresight import check_sites
from asmvm.assembler.placement import place_tiles
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.model.program import Issue, Surroundings
from asmvm.source import Location


def finish(builder: Builder) -> None:
    _check_overrides(builder)
    place_tiles(builder)
    for location, surroundings, check in builder.later:
        with builder.reporting(location, surroundings):
            check()
    _choose_cores(builder)
    check_sites(builder)


def _check_overrides(builder: Builder) -> None:
    for name in builder.settings.defines:
        if name not in builder.defined and not (name in builder.globals.symbols and builder.report.failed):
            hint = (
                wording.suggestion(name, builder.globals.symbols) or f"declare it with `.const {name} = ...`"
            )
            fault = Fault(
                "name", f"`{name}` cannot be overridden: the program has no such `.const`", help=hint
            )
            builder.add(fault, Location(builder.program.source), Surroundings())


def _choose_cores(builder: Builder) -> None:
    """On a chip with several kinds of core, a program runs on the kind that its instructions need."""
    program = builder.program
    kinds = [kind.name for kind in program.arch.core_kinds]
    decider: Issue | None = None
    for site in program.sites:
        if not isinstance(site, Issue) or site.kinds is None:
            continue
        if able := [kind for kind in kinds if kind in site.kinds]:
            kinds, decider = able, decider or site
            continue
        assert decider
        fault = Fault(
            "operand",
            f"{site.mnemonic} needs a {wording.listing(site.kinds, 'or')} core, "
            f"but {decider.mnemonic} needs a {wording.listing(kinds, 'or')} core",
            help=f"{program.arch.name} has them apart; split the program with "
            + wording.listing(f"`.core {kind.name}`" for kind in program.arch.core_kinds),
            notes=[Note.at(decider.location, f"this needs a {kinds[0]} core")],
        )
        builder.add(fault, site.location, site.surroundings)
        break
    program.kinds = (kinds[-1] if kinds else None,)
