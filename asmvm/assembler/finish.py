"""What can be done only when the whole program is known."""

from collections.abc import Iterator

from asmvm.assembler.builder import Builder, Reach
from asmvm.assembler.placement import place_tiles
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.model.arguments import TileArgument
from asmvm.model.binding import bind
from asmvm.model.expressions import Const, Expr, Slots
from asmvm.model.program import Assign, Issue, Site, Surroundings
from asmvm.model.work import Rebind
from asmvm.source import Location


def finish(builder: Builder) -> None:
    program = builder.program
    _check_overrides(builder)
    place_tiles(builder)
    for location, surroundings, check in builder.later:
        with builder.reporting(location, surroundings):
            check()
    _choose_cores(builder)
    fixed = {index: value for index, value in enumerate(program.slots) if index not in builder.changing}
    sample = list(program.slots)
    for tile in program.tiles:
        if sample[tile.address_slot.index] < 0 and not tile.follows:
            sample[tile.address_slot.index] = 0
    misplaced = {
        d.place.line for d in builder.report.found.values() if d.code in ("misaligned", "out-of-bounds")
    }
    for site, reach in zip(program.sites, builder.reaches, strict=True):
        site.fold(fixed)
        try:
            _try(builder, site, sample)
        except Fault as fault:
            if fault.certain or (
                _is_constant(site) and _is_sure(fault, reach) and not _uses_any(site, misplaced)
            ):
                builder.add(fault, site.location, site.surroundings)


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


def _try(builder: Builder, site: Site, sample: Slots) -> None:
    """Bind with stand-ins for the values that are not known, to find what is wrong whatever they are."""
    if isinstance(site, Issue):
        plan, values = bind(site, sample, builder.program)
        if _is_constant(site):
            site.plans[None] = plan, values
        if isinstance(plan, Rebind) and plan.address is not None:
            sample[plan.tile.address_slot.index] = plan.address
    elif isinstance(site, Assign):
        for value in site.values:
            value.compile()(sample)


def _expressions(site: Site) -> Iterator[Expr]:
    if isinstance(site, Issue):
        yield from (part for argument in site.arguments for part in argument.parts)
    elif isinstance(site, Assign):
        yield from site.values


def _is_constant(site: Site) -> bool:
    return all(isinstance(part, Const) or next(part.slots(), None) is None for part in _expressions(site))


def _is_sure(fault: Fault, reach: Reach) -> bool:
    """A guard that keeps an access in bounds is common; one that avoids a wrong shape is not."""
    return reach is Reach.ALWAYS or (reach is Reach.MAYBE and fault.code == "operand")


def _uses_any(site: Site, declaration_lines: set[int]) -> bool:
    """Whether it names a tile whose address has been reported already."""
    tiles = (
        [each.tile for each in site.arguments if isinstance(each, TileArgument)]
        if isinstance(site, Issue)
        else []
    )
    for tile in tiles:
        while tile.follows and tile.location.line not in declaration_lines:
            tile = tile.follows
        if tile.location.line in declaration_lines:
            return True
    return False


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
