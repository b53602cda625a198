"""Finds each tile's first constant address, and places the tiles that have none."""

from contextlib import suppress

from asmvm.assembler.builder import Builder, Reach
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.binding import check_address, occupants
from asmvm.model.expressions import Const
from asmvm.model.instructions import Kind
from asmvm.model.program import Issue, Surroundings
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Rebind


def place_tiles(builder: Builder) -> None:
    program = builder.program
    taken = [*program.homes.items(), *_constant_assignments(builder)]
    for tile, address in taken:
        program.homes.setdefault(tile, address)
    for space in program.arch.spaces:
        obstacles = sorted({(address, address + tile.size) for tile, address in taken if tile.space is space})
        top = space.size - space.reserved
        for tile in program.tiles:
            if tile.space is space and not (tile.follows or tile in program.homes or _moves(builder, tile)):
                with builder.reporting(tile.location, Surroundings()):
                    top = _place(builder, tile, top, obstacles)
    for tile in program.tiles:
        with builder.reporting(tile.location, Surroundings()):
            _settle_alias(builder, tile)
            if tile.fill is not None and tile not in program.homes and not builder.report.failed:
                message = f"`{tile.name}` has a `fill=` but no constant address to put it at"
                raise Fault("operand", message, help="give it one with `@`", at="fill")


def _moves(builder: Builder, tile: DeclaredTile) -> bool:
    return tile.address_slot.index in builder.changing


def _constant_assignments(builder: Builder) -> list[tuple[DeclaredTile, int]]:
    found = []
    for site, reach in zip(builder.program.sites, builder.reaches, strict=True):
        if (
            not isinstance(site, Issue)
            or not site.form.operands
            or site.form.operands[0].kind is not Kind.TILE_NAME
        ):
            continue
        if reach is not Reach.NEVER and all(
            isinstance(part, Const) for each in site.arguments for part in each.parts
        ):
            with suppress(Fault):
                plan = site.form(site.target, [argument.evaluate([]) for argument in site.arguments])
                if isinstance(plan, Rebind) and plan.address is not None:
                    found.append((plan.tile, plan.address))
    return found


def _place(builder: Builder, tile: DeclaredTile, top: int, obstacles: list[tuple[int, int]]) -> int:
    """Put a tile as high as it fits, and say where the search for the next one starts."""
    program, space = builder.program, tile.space
    alignment = space.alignment_for(tile.dtype.size)
    address = (top - tile.size) // alignment * alignment
    flush = True
    for start, end in reversed(obstacles):
        if start < address + tile.size and address < end:
            address, flush = (start - tile.size) // alignment * alignment, False
    if address < 0:
        usable = wording.size(space.size - space.reserved)
        raise Fault(
            "out-of-bounds",
            f"there is no room for `{tile.name}` ({wording.size(tile.size)}) in the {usable} "
            f"of {space.name.upper()} that {program.arch.name} leaves to the assembler",
            help=f"use smaller tiles, or share bytes with `@`; {occupants(tile, program)}",
            at=tile.name,
        )
    program.slots[tile.address_slot.index] = program.homes[tile] = program.placed[tile] = address
    if flush:
        return address
    # It had to pass an obstacle, and a smaller tile may yet fit above that.
    obstacles.append((address, address + tile.size))
    obstacles.sort()
    return top


def _settle_alias(builder: Builder, tile: DeclaredTile) -> None:
    program = builder.program
    if tile.follows is None or tile.follows not in program.homes or tile in program.homes:
        return
    known = {index: program.slots[index] for index in tile.address.slots()}
    ancestor: DeclaredTile | None = tile.follows
    while ancestor:
        known[ancestor.address_slot.index] = program.homes.get(ancestor, known[ancestor.address_slot.index])
        ancestor = ancestor.follows
    address = tile.address.fold(known)
    assert isinstance(address, Const)
    program.homes[tile] = int(address.value)
    check_address(tile, int(address.value), program)
