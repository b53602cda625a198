"""How far an instruction reaches from an address in global memory. Only its plan can tell."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from asmvm.diagnostics.model import Fault
from asmvm.model.controls import SetControl
from asmvm.model.expressions import Variables
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work
from asmvm.program.arguments import Argument, TensorArgument, TileArgument
from asmvm.program.binding import changes_of, plan_for
from asmvm.program.sites import Issue, Program


class Footprint(NamedTuple):
    ends: Mapping[Buffer, int] = {}
    """The bytes from where the operand starts to the end of what is touched."""
    is_empty: bool = False
    is_faulty: bool = False


_NONE = Footprint()


class Footprints:
    def __init__(self, program: Program) -> None:
        self._program = program
        issues = [site for site in program.sites if isinstance(site, Issue)]
        addressing = [site for site in issues if any(map(_is_open_address, site.arguments))]
        obeyed = {operand.control for site in addressing for operand in site.form.operands if operand.control}
        setting = [site for site in issues if site.form.sets_control in obeyed]
        self._parts = {
            site.pc: [[part.compile() for part in argument.parts] for argument in site.arguments]
            for site in (*addressing, *setting)
        }
        self._known: dict[tuple[Any, ...], tuple[Footprint, dict[int, Any]]] = {}

    def __contains__(self, pc: int) -> bool:
        """Whether that instruction may have a footprint, or a say in one."""
        return pc in self._parts

    def of(self, site: Issue, variables: Variables) -> Footprint:
        """It also sets the control registers on which later footprints depend."""
        if site.pc not in self._parts:
            return _NONE
        try:
            parts = [tuple(part(variables) for part in argument) for argument in self._parts[site.pc]]
        except Fault:
            return Footprint(is_faulty=True)
        for position, argument in enumerate(site.arguments):
            if isinstance(argument, TileArgument):
                # A survey does not follow where tiles are placed.
                parts[position] = (0, *parts[position][1:])
        if (key := (site.pc, *parts)) not in self._known:
            self._known[key] = self._bind(site, parts)
        footprint, changes = self._known[key]
        for variable, value in changes.items():
            variables[variable] = value
        return footprint

    def _bind(self, site: Issue, parts: list[tuple[Any, ...]]) -> tuple[Footprint, dict[int, Any]]:
        try:
            values = [argument.build(*each) for argument, each in zip(site.arguments, parts, strict=True)]
            plan = plan_for(site, values, self._program)
        except Fault:
            return Footprint(is_faulty=True), {}
        if not isinstance(plan, Work):
            return Footprint(), changes_of(site, plan, self._program) if isinstance(plan, SetControl) else {}
        ends: dict[Buffer, int] = {}
        # With a `narrow`, the regions say only how far indices might lead.
        for region in () if plan.narrow else plan.regions:
            if isinstance(region.owner, Buffer):
                declared = region.owner.copies[0]
                ends[declared] = max(ends.get(declared, 0), region.span[1])
        return Footprint(ends, plan.is_empty and not plan.faults, bool(plan.faults)), {}


def _is_open_address(argument: Argument) -> bool:
    """Whether it is an address in a buffer of no set length, and more than a scalar's one element."""
    if not isinstance(argument, TensorArgument):
        return False
    return argument.is_address and argument.view.buffer.is_guess and not argument.is_element
