"""Turns an instruction and the state of the variables into a checked plan.

The assembler does this for operands that are constant, and the machine for the others.
"""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model import rules
from asmvm.model.checklists import Checklist
from asmvm.model.controls import SetControl
from asmvm.model.expressions import Variables
from asmvm.model.plans import OnPipe, Plan, Series
from asmvm.model.references import Element, Tile
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Rebind, Work
from asmvm.program.aliasing import overlaps
from asmvm.program.arguments import TileArgument
from asmvm.program.sites import Issue, Program


def bind(site: Issue, variables: Variables, program: Program) -> tuple[Plan, list[Any]]:
    """The plan, and the operands that it was made from."""
    values = [argument.evaluate(variables) for argument in site.arguments]
    return plan_for(site, values, program), values


def plan_for(site: Issue, values: list[Any], program: Program) -> Plan:
    for value in values:
        # A definition allocates by its tiles' shapes, so it must never see an impossible one.
        if isinstance(value, Tile) and value.owner.size > value.owner.space.size:
            raise outside_memory(value.owner, value.offset, value.offset + value.owner.size, program)
    for fault in _breaches(site, site.form.rules_on(program.arch).errors, values):
        raise fault
    plan = site.form(site.target, values)
    if isinstance(plan, Rebind):
        check_rebinding(plan, program)
    elif isinstance(plan, Work):
        if not plan.is_empty:
            _check_alignment(site, values)
            for region in plan.regions:
                check_within_memory(region, program)
            plan.faults = (*plan.faults, *overlaps(plan, site.shown))
    elif isinstance(plan, Series):
        _check_alignment(site, values)
        for work in [step.work for step in plan.steps if isinstance(step, OnPipe)]:
            for region in work.regions:
                check_within_memory(region, program)
    else:
        for value in values:
            if isinstance(value, Element):
                check_within_memory(value, program)
    return plan


def changes_of(site: Issue, plan: Rebind | SetControl, program: Program) -> dict[int, Any]:
    """The new value of each variable that a plan sets."""
    if isinstance(plan, Rebind):
        return plan.changes
    if not site.form.sets_control:
        hint = "annotate its return as `SetControl`, and one of its parameters with the register"
        raise Fault("plugin", f"{site.mnemonic} does not say which control register it sets", help=hint)
    value, setter = program.controls[site.form.sets_control]
    return {value.index: plan.value, setter.index: site.pc}


def warnings_for(site: Issue, plan: Plan, values: list[Any]) -> list[Fault]:
    """The breaches of rules that only a debug build checks. Work that does nothing breaks none."""
    if isinstance(plan, Work) and plan.is_empty:
        return []
    return list(_breaches(site, site.form.rules_on(site.target.arch).warnings, values))


def _breaches(site: Issue, checked: Checklist, values: list[Any]) -> Iterable[Fault]:
    if not checked or checked.has_passed(operands := site.form.named(values)):
        return ()
    instruction = f"{site.mnemonic} on {site.target.arch.name}"
    tile = next((each for each in site.arguments if isinstance(each, TileArgument)), None)
    set_valid = tile.spelling.role("set valid shape") if tile else ""
    try:
        faults = list(rules.faults(checked, operands, instruction, set_valid))
    except Fault:
        raise
    except Exception as error:  # A plugin's property may raise anything.
        message = f"a rule of {instruction} failed: {type(error).__name__}: {error}"
        raise Fault("plugin", message, help="each property must suit the operand that it reads") from error
    if not faults:
        checked.note_passed(operands)
    return faults


def _check_alignment(site: Issue, values: list[Any]) -> None:
    faults = [
        fault
        for operand, tile in zip(site.form.operands, values, strict=True)
        if isinstance(tile, Tile) and operand.takes.aligned
        if (fault := misalignment(tile.owner, tile.offset, f"this part of `{tile.name}`"))
    ]
    if faults:
        faults[0].others = faults[1:]
        raise faults[0]


def misalignment(tile: DeclaredTile, address: int, what: str, alignment: int | None = None) -> Fault | None:
    space = tile.space
    needed = alignment or space.alignment_for(tile.dtype.size)
    if address % needed == 0:
        return None
    below = address - address % needed
    for_type = "" if alignment or isinstance(space.alignment, int) else f" for {tile.dtype} elements"
    who = "this instruction" if alignment else space.name.upper()
    return Fault(
        "misaligned",
        f"{what} starts at {address:#x}, but {who} needs a multiple of {needed} bytes{for_type}",
        help=f"the nearest are {below:#x} and {below + needed:#x}; "
        f"{needed} bytes are {wording.count(needed // tile.dtype.size, 'element')} of {tile.dtype}",
        at=tile.name,
    )


def check_within_memory(region: Region, program: Program) -> None:
    if isinstance(region.owner, DeclaredTile) and region.span[1] > region.owner.space.size:
        raise outside_memory(region.owner, *region.span, program)


def check_rebinding(change: Rebind, program: Program) -> None:
    tile, address = change.tile, change.address
    if change.valid and not all(0 <= n <= most for n, most in zip(change.valid, tile.capacity, strict=True)):
        raise Fault(
            "operand",
            f"the valid shape {wording.shape(change.valid)} does not fit `{tile.name}`, "
            f"which is {wording.shape(tile.capacity)}",
            help="limit it with `min` and `max`",
            at=tile.name,
        )
    if address is None or change.is_alias:
        return
    check_address(tile, address, program)
    size = tile.size if change.slot is None else tile.extent
    placed = program.placed_in.get(tile.space.name, [])
    for index in reversed(range(bisect_left(placed, address + size, key=program.placed.__getitem__))):
        other = placed[index]
        start = program.placed[other]
        if start + other.size <= address:
            break
        if other.family is not tile.family:
            raise Fault(
                "operand",
                f"this puts `{tile.name}` on top of `{other.name}`, which the assembler placed at {start:#x}",
                help=f"give `{other.name}` an address of its own with `@`, "
                f"or declare `{tile.name}` with `@ {other.name}` if they are meant to share",
                at=tile.name,
            )


def check_address(tile: DeclaredTile, address: int, program: Program) -> None:
    if address < 0 or address + tile.extent > tile.space.size:
        raise outside_memory(tile, address, address + tile.extent, program)
    # Each instruction checks where it starts in a tile of open length, and a scalar access needs no more.
    if fault := misalignment(tile, address, f"`{tile.name}`", tile.dtype.size if tile.end_variable else None):
        raise fault


def outside_memory(tile: DeclaredTile, start: int, end: int, program: Program) -> Fault:
    space = tile.space
    return Fault(
        "out-of-bounds",
        f"`{tile.name}` would cover {start:#x} to {end:#x}, but {space.name.upper()} "
        f"on {program.arch.name} ends at {space.size:#x} ({wording.size(space.size)})",
        help=f"use a lower address or smaller tiles; {occupants(tile, program)}",
        at=tile.name,
    )


def occupants(tile: DeclaredTile, program: Program) -> str:
    """What fills the memory of `tile`, largest first."""
    tiles = [other for other in program.tiles if other.space is tile.space]
    tiles.sort(key=lambda other: -other.size)
    lines = [
        f"{other.name}: {wording.size(other.size)}"
        + (f" at {program.homes[other]:#x}" if other in program.homes else "")
        for other in tiles[:10]
    ]
    more = [f"and {len(tiles) - 10} more"] if len(tiles) > 10 else []
    return "\n".join([f"{tile.space.name.upper()} holds", *lines, *more])
