"""What typed text refers to: values in the scope of a site, and the sites that a place names."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from asmvm.assembler.builder import Builder
from asmvm.assembler.scalar import printable
from asmvm.assembler.scope import Scope, Term
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location, Source
from asmvm.hardware.cores import Core
from asmvm.machine.machine import Machine
from asmvm.model.symbols import MaskRegister, VectorRegister
from asmvm.program.arguments import Argument, RegisterArgument
from asmvm.program.results import KernelError
from asmvm.program.sites import Jump, Site
from asmvm.syntax.parser import parse_operands

TYPED = "<typed>"
"""The file name of whatever is typed."""
MacroCalls = tuple[tuple[str, Location], ...]


class Focus(NamedTuple):
    """The point of view from which names are read."""

    machine: Machine
    core: Core
    argument: Callable[[str], Argument]
    """Parses text in the core's scope. A vector or mask register gives a `RegisterArgument`."""


class Where(NamedTuple):
    """The instruction that a core issues next."""

    file: str
    line: int
    source: str
    core: str
    """Its name; empty if there is only one."""
    counters: list[tuple[str, int]]
    calls: MacroCalls
    """The name and place of each macro call that led here, outermost first."""


@contextmanager
def mistakes_in(text: object = "") -> Iterator[None]:
    """Turns a `Fault` into a `KernelError` that points at the text."""
    try:
        yield
    except Fault as fault:
        source = Source(TYPED, str(text))
        place = Location(source, 1, 1, len(source.lines[0])) if source.text else Location(source)
        raise KernelError([each.located(place) for each in (fault, *fault.others)]) from None


def scope_at(builder: Builder, pc: int) -> Scope:
    return builder.scopes[pc] if pc < len(builder.scopes) else builder.globals


def term_at(builder: Builder, pc: int, text: str) -> Term:
    items = parse_operands(text)
    if len(items) != 1 or not items[0].is_bare:
        assigns = len(items) == 1 and items[0].assigned is not None
        hint = "compare with `==`" if assigns else "write one such as `i + 1` or `x[0:8]`"
        raise Fault("syntax", "expected one expression or reference", help=hint)
    builder.terms = 0
    return scope_at(builder, pc).term(items[0].value)


def argument_at(builder: Builder, pc: int, text: str) -> Argument:
    with mistakes_in(text):
        term = term_at(builder, pc, text)
        symbol = term.symbol()
        if isinstance(symbol, VectorRegister | MaskRegister):
            return RegisterArgument(symbol)
        return printable(builder, term)


def is_within(site: Site, calls: MacroCalls) -> bool:
    return site.surroundings.calls[: len(calls)] == calls


def calls_begun(sites: list[Site], pc: int) -> list[MacroCalls]:
    """The macro calls whose first site this is, outermost first, each with the calls around it."""
    calls = sites[pc].surroundings.calls
    chains = [calls[: depth + 1] for depth in range(len(calls))]
    return [chain for chain in chains if not is_within(sites[pc - 1], chain)]


def labels(builder: Builder) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for scope in dict.fromkeys([builder.globals, *builder.scopes]):
        for name, (pc, _) in scope.labels.items():
            found.setdefault(name, []).extend([pc] * (pc < builder.next_pc))
    return found


def sites_named(builder: Builder, where: int | str) -> list[int]:
    """The sites at a line, a `file:line`, a label, a macro's calls or a mnemonic."""
    text, sites = str(where).strip(), builder.program.sites
    file, _, line = text.rpartition(":")
    if line.isdecimal() and len(line) < 10:
        return _sites_from_line(builder, file, int(line))
    known = labels(builder)
    found = known.get(text) or [
        site.pc
        for site in sites[1:]
        if site.mnemonic.lower() == text.lower()
        or any(chain[-1][0] == text for chain in calls_begun(sites, site.pc))
    ]
    if not found:
        hint = wording.suggestion(text, {*known, *(site.mnemonic for site in sites[1:])} - {text})
        message = f"the program has no instruction at `{text}`"
        raise Fault("name", message, help=hint or "give a line, `file:line`, a label or a mnemonic")
    return found


def _line_starts(sites: list[Site]) -> Iterator[tuple[Location, int]]:
    """The first site of each statement and of each macro call."""
    previous = None
    for site in sites[1:]:
        for chain in calls_begun(sites, site.pc):
            yield chain[-1][1], site.pc
        # ELIF and ELSE begin with the jump that ends the branch before them.
        if isinstance(site, Jump) and site.condition is None and site.mnemonic in ("ELIF", "ELSE"):
            continue
        if (statement := _line_of(site)) != previous:
            yield site.location, site.pc
        previous = statement


def rest_of_line(sites: list[Site], pc: int) -> range:
    """The sites that follow this one on its line, as when a line of another language became several."""
    end = pc + 1
    while end < len(sites) and _line_of(sites[end]) == _line_of(sites[pc]):
        end += 1
    return range(pc + 1, end)


def _line_of(site: Site) -> tuple[Source, int, MacroCalls]:
    return site.location.source, site.location.line, site.surroundings.calls


def _sites_from_line(builder: Builder, file: str, line: int) -> list[int]:
    starts, main = list(_line_starts(builder.program.sites)), builder.program.source.name
    files = dict.fromkeys([main, *(place.source.name for place, _ in starts)])
    name = next((each for each in files if not file or each == file or each.endswith(os.sep + file)), None)
    if name is None:
        message = f"the program has no code from a file `{file}`"
        raise Fault("name", message, help=f"its files are {wording.listing(files)}")
    later = [(place.line, pc) for place, pc in starts if place.source.name == name and place.line >= line]
    if not later:
        raise Fault("operand", f"{name} has no instruction from line {line} on", help="give an earlier line")
    first = min(later)[0]
    return [pc for number, pc in later if number == first]
