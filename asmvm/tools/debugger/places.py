"""What typed text refers to: values in the scope of a site, and the sites that a place names."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import NamedTuple

from asmvm.assembler.prompt import Prompt
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import CallChain, Location, Source
from asmvm.hardware.cores import Core
from asmvm.machine.machine import Machine
from asmvm.machine.view import element_of
from asmvm.model.dtypes import Number
from asmvm.model.expressions import Variables
from asmvm.program.arguments import Argument
from asmvm.program.results import KernelError
from asmvm.program.sites import Jump, Program, Site
from asmvm.tools.debugger.frames import Start

TYPED = "<typed>"
"""The file name of whatever is typed."""


class Focus(NamedTuple):
    """The point of view from which names are read."""

    machine: Machine
    core: Core
    pc: int
    """The site whose names are meant."""
    depth: int | None = None
    """How many calls lead to the function or macro whose names are meant; by default, all."""

    def prompt(self, on_read: Callable[[Argument], object] | None = None) -> Prompt:
        """`on_read` hears of each element that an expression reads."""
        core = self.core

        def read(element: Argument, variables: Variables) -> Number:
            nonlocal core
            # A breakpoint's condition is evaluated on every core that comes to it.
            if core.variables is not variables:
                core = next((each for each in self.machine.cores() if each.variables is variables), self.core)
            number = element_of(self.machine, core, element)
            if on_read:
                on_read(element)
            return number

        return Prompt(self.machine.program, self.pc, self.depth, read)

    def argument(self, text: str, on_read: Callable[[Argument], object] | None = None) -> Argument:
        """Parses text in the core's scope. A vector or mask register gives a `RegisterArgument`."""
        with mistakes_in(text):
            return self.prompt(on_read).argument(text)


class Where(NamedTuple):
    """The instruction that a core issues next."""

    file: str
    line: int
    source: str
    core: str
    """Its name; empty if there is only one."""
    counters: list[tuple[str, int]]
    calls: CallChain
    """The name and place of each call that led here, outermost first."""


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


def starts(sites: list[Site]) -> Iterator[Start]:
    """In assembly, the first site of each statement and of each macro call."""
    previous = None
    for site in sites[1:]:
        for chain in calls_begun(sites, site.pc):
            yield from (Start(site.pc, len(chain) - 1, place) for place in chain[-1])
        # ELIF and ELSE begin with the jump that ends the branch before them.
        if isinstance(site, Jump) and site.condition is None and site.mnemonic in ("ELIF", "ELSE"):
            continue
        if (statement := _line_of(site)) != previous:
            yield Start(site.pc, len(site.surroundings.calls), site.location)
        previous = statement


def rest_of_line(sites: list[Site], pc: int) -> range:
    """The sites that follow this one on its line, as when one statement became several."""
    end = pc + 1
    while end < len(sites) and _line_of(sites[end]) == _line_of(sites[pc]):
        end += 1
    return range(pc + 1, end)


def _line_of(site: Site) -> tuple[Source, int, CallChain]:
    return site.location.source, site.location.line, site.surroundings.calls


def sites_named(program: Program, begun: Sequence[Start], where: int | str) -> dict[int, int]:
    """The sites at a line, a `file:line`, a label, a mnemonic, or the calls of a macro or a function.

    With each comes the number of calls that lead to that place.
    """
    text, sites = str(where).strip(), program.sites
    file, _, line = text.rpartition(":")
    if line.isdecimal() and len(line) < 10:
        return _sites_from_line(program, begun, file, int(line))
    # Calls are known by the bare name, without a namespace or template arguments.
    name = re.sub(r"[<(].*", "", text).rpartition("::")[2]
    functions = {start.place for start in begun if isinstance(start.place, str)}
    if name in functions and text not in program.labels:
        return {pc: depth for pc, depth, place in sorted(begun, key=itemgetter(0)) if place == name}
    found = program.labels.get(text) or [
        each.pc for each in sites[1:] if each.mnemonic.lower() == text.lower()
    ]
    if not found:
        known = {*program.labels, *functions, *(site.mnemonic for site in sites[1:])}
        hint = (
            wording.suggestion(text, known - {text})
            or "give a line, `file:line`, a label, a function or a mnemonic"
        )
        raise Fault("name", f"the program has no instruction at `{text}`", help=hint)
    return {pc: len(sites[pc].surroundings.calls) if pc < len(sites) else 0 for pc in found}


def _sites_from_line(program: Program, begun: Sequence[Start], file: str, line: int) -> dict[int, int]:
    lines = [(place, pc, depth) for pc, depth, place in begun if isinstance(place, Location)]
    files = dict.fromkeys([program.source.name, *(place.source.name for place, *_ in lines)])
    name = next((each for each in files if not file or each == file or each.endswith(os.sep + file)), None)
    if name is None:
        message = f"the program has no code from a file `{file}`"
        raise Fault("name", message, help=f"its files are {wording.listing(files)}")
    later = sorted(
        (at.line, pc, depth) for at, pc, depth in lines if at.source.name == name and at.line >= line
    )
    if not later:
        raise Fault("operand", f"{name} has no instruction from line {line} on", help="give an earlier line")
    return {pc: depth for number, pc, depth in later if number == later[0][0]}
