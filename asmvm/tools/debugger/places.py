"""What typed text refers to: values in the scope of a site, and the sites that a place names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from asmvm.assembler.prompt import Prompt
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import CallChain, Location, Source
from asmvm.hardware.cores import Core
from asmvm.machine.machine import Machine
from asmvm.program.arguments import Argument
from asmvm.program.results import KernelError
from asmvm.program.sites import Jump, Program, Site

TYPED = "<typed>"
"""The file name of whatever is typed."""


class Focus(NamedTuple):
    """The point of view from which names are read."""

    machine: Machine
    core: Core

    def argument(self, text: str) -> Argument:
        """Parses text in the core's scope. A vector or mask register gives a `RegisterArgument`."""
        with mistakes_in(text):
            return Prompt(self.machine.program, self.core.pc).argument(text)


class Where(NamedTuple):
    """The instruction that a core issues next."""

    file: str
    line: int
    source: str
    core: str
    """Its name; empty if there is only one."""
    counters: list[tuple[str, int]]
    calls: CallChain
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


def is_within(site: Site, calls: CallChain) -> bool:
    return site.surroundings.calls[: len(calls)] == calls


def calls_begun(sites: list[Site], pc: int) -> list[CallChain]:
    """The macro calls whose first site this is, outermost first, each with the calls around it."""
    calls = sites[pc].surroundings.calls
    chains = [calls[: depth + 1] for depth in range(len(calls))]
    return [chain for chain in chains if not is_within(sites[pc - 1], chain)]


def sites_named(program: Program, where: int | str) -> list[int]:
    """The sites at a line, a `file:line`, a label, a macro's calls or a mnemonic."""
    text, sites = str(where).strip(), program.sites
    file, _, line = text.rpartition(":")
    if line.isdecimal() and len(line) < 10:
        return _sites_from_line(program, file, int(line))
    known = program.labels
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


def _line_of(site: Site) -> tuple[Source, int, CallChain]:
    return site.location.source, site.location.line, site.surroundings.calls


def _sites_from_line(program: Program, file: str, line: int) -> list[int]:
    starts, main = list(_line_starts(program.sites)), program.source.name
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
