"""`.core`: which kinds of core a block has, and which code each runs."""

from itertools import permutations

from asmvm.assembler.builder import Builder, Reach
from asmvm.assembler.scope import Scope
from asmvm.assembler.values import Resolver, keyword
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.model.architecture import CoreKind
from asmvm.program.sites import Issue, Section
from asmvm.syntax.lines import Statement
from asmvm.syntax.nodes import Name


def core_kinds(builder: Builder) -> dict[str, CoreKind]:
    """Those that a program may name. For a chip with none, it may name those of the others."""
    chips = (
        [builder.program.arch] if builder.program.arch.core_kinds else builder.registry.architectures.values()
    )
    return {kind.name: kind for chip in chips for kind in chip.core_kinds}


def queue_directions(builder: Builder) -> dict[str, tuple[CoreKind, CoreKind]]:
    pairs = permutations(core_kinds(builder).values(), 2)
    return {f"{producer.name[0]}2{consumer.name[0]}": (producer, consumer) for producer, consumer in pairs}


def open_section(builder: Builder, statement: Statement, scope: Scope) -> None:
    kind, count, is_mirrored = _operands(builder, statement, scope)
    if is_mirrored:
        builder.program.mirrored_kinds |= {kind}
    earlier = builder.sections[-1] if builder.sections else None
    if earlier:
        earlier.end = builder.next_pc
    builder.sections.append(builder.emit(Section(kind, count)))
    builder.surroundings = builder.surroundings._replace(section=kind)


def _operands(builder: Builder, statement: Statement, scope: Scope) -> tuple[str, int | None, bool]:
    """The kind, the number of cores if it is given, and whether they are mirrored."""
    items, kinds = list(statement.operands()), core_kinds(builder)
    last = items[-1] if len(items) > 1 and items[-1].is_bare else None
    is_mirrored = bool(last and isinstance(last.value, Name) and last.value.text == "mirrored")
    del items[len(items) - is_mirrored :]
    if len(items) not in (1, 2) or not all(item.is_bare for item in items):
        raise Fault(
            "syntax",
            "`.core` must be followed by a kind of core",
            help="write `.core KIND[, COUNT][, mirrored]`",
        )
    kind = keyword(scope.term(items[0].value), kinds, "a kind of core")
    if len(items) == 1:
        return kind, None, is_mirrored
    what = f"the number of {kind} cores"
    count = Resolver(builder).constant_integer(scope.term(items[1].value), what, 1, kinds[kind].per_block)
    if any(each.kind == kind and each.count not in (None, count) for each in builder.sections):
        raise Fault(
            "operand", f"an earlier section gives another number of {kind} cores", help="give it once"
        )
    return kind, count, is_mirrored


def choose_cores(builder: Builder) -> None:
    _choose_kinds(builder)
    for site in builder.program.sites:
        if isinstance(site, Issue):
            site.target = site.target._replace(cores=builder.program.kinds)


def _choose_kinds(builder: Builder) -> None:
    program, sections = builder.program, builder.sections
    if not sections:
        program.kinds = (_kind_needed(builder),)
        return
    sections[-1].end = builder.next_pc
    named = list(dict.fromkeys(section.kind for section in sections))
    program.kinds = (named[0],)
    if len(named) > 1 and not program.arch.core_kinds:
        chips = [chip.name for chip in builder.registry.architectures.values() if chip.core_kinds]
        fault = Fault(
            "unsupported-op",
            f"{program.arch.name} has no separate {wording.listing(named)} cores",
            help=f"drop the sections, or run on {wording.listing(chips, 'or')}",
        )
        second = next(section for section in sections if section.kind == named[1])
        builder.add(fault, second.location, second.surroundings)
    elif len(named) > 1:
        counts = {kind.name: kind.per_block for kind in program.arch.core_kinds}
        counts |= {section.kind: section.count for section in sections if section.count}
        program.kinds = tuple(kind for kind, count in counts.items() for _ in range(count))
    for site, reach in zip(program.sites, builder.reaches, strict=True):
        section = site.surroundings.section
        # Before the first section, a subroutine may hold what only its callers can run.
        # A library chooses by values of the run, among cases for both kinds of core.
        is_sure = reach is Reach.ALWAYS or (section and not site.surroundings.routine)
        if isinstance(site, Issue) and is_sure:
            for kind in [section] if section else named:
                with builder.reporting(site.location, site.surroundings):
                    site.require_core(kind)


def _kind_needed(builder: Builder) -> str | None:
    """With no sections, a program runs on the kind of core that its instructions need."""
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
    return kinds[-1] if kinds else None
