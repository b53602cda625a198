"""Finds each tile's first constant address, and places the tiles that have none."""

from bisect import bisect_left, insort
from contextlib import suppress

from asmvm.assembler.builder import Builder, Reach
from asmvm.assembler.values import known
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.expressions import Const
from asmvm.model.instructions import Kind
from asmvm.model.symbols import UNPLACED, DeclaredTile
from asmvm.model.work import Rebind
from asmvm.program.binding import check_address, occupants
from asmvm.program.sites import Issue, Surroundings


def place_tiles(builder: Builder) -> None:
    program = builder.program
    taken = [*program.homes.items(), *_constant_assignments(builder)]
    for tile, address in taken:
        program.homes.setdefault(tile, address)
    taken += _aliases_of(taken, builder)
    taken += [(tile, program.variables[each.index]) for tile in program.tiles for each in tile.slot_addresses]
    for space in program.arch.spaces:
        spans = [(address, address + tile.extent) for tile, address in taken if tile.space is space]
        tiles = [
            tile
            for tile in program.tiles
            if tile.space is space and tile.extent
            if not (tile.follows or tile in program.homes or _moves(builder, tile))
        ]
        for top in space.tops:
            room = _Room(top, spans)
            addresses = [room.take(tile.size, space.alignment_for(tile.dtype.size)) for tile in tiles]
            if min(addresses, default=0) >= 0:
                break
        placed = []
        for tile, address in zip(tiles, addresses, strict=True):
            with builder.reporting(tile.location, Surroundings()):
                _place(builder, tile, address)
                placed.append(tile)
        program.placed_in[space.name] = sorted(placed, key=program.placed.__getitem__)
    for tile in program.tiles:
        with builder.reporting(tile.location, Surroundings()):
            _settle_alias(builder, tile)
            if tile.fill is not None and tile not in program.homes and not builder.report.failed:
                message = f"`{tile.name}` has a `fill=` but no constant address to put it at"
                raise Fault("operand", message, help="give it one with `@`", at="fill")


def _moves(builder: Builder, tile: DeclaredTile) -> bool:
    return tile.address_variable.index in builder.changing


def _constant_assignments(builder: Builder) -> list[tuple[DeclaredTile, int]]:
    found = []
    settled = {
        tile.address_variable.index: address
        for tile, address in builder.program.homes.items()
        if not _moves(builder, tile)
    }
    for site, reach in zip(builder.program.sites, builder.reaches, strict=True):
        if not isinstance(site, Issue) or not site.form.operands:
            continue
        if site.form.operands[0].kind is not Kind.TILE_NAME:
            continue
        site.fold(settled)
        parts = [part for argument in site.arguments for part in argument.parts]
        if reach is not Reach.NEVER and all(isinstance(part, Const) for part in parts):
            with suppress(Fault):
                values = [argument.build(*map(known, argument.parts)) for argument in site.arguments]
                plan = site.form(site.target, values)
                if isinstance(plan, Rebind) and plan.address is not None:
                    found.append((plan.tile, plan.address))
    return found


def _aliases_of(taken: list[tuple[DeclaredTile, int]], builder: Builder) -> list[tuple[DeclaredTile, int]]:
    """Where the aliases of tiles at constant addresses lie, since one may reach past its parent."""
    addresses: dict[DeclaredTile, set[int]] = {tile: set() for tile in builder.program.tiles}
    for tile, address in taken:
        addresses.setdefault(tile, set()).add(address)
    found = []
    for tile in builder.program.tiles:
        if tile.follows:
            inherited = {_follow(builder, tile, address) for address in addresses[tile.follows]}
            addresses[tile] |= inherited
            found += [(tile, address) for address in inherited]
    return found


def _follow(builder: Builder, alias: DeclaredTile, parent_address: int) -> int:
    assert alias.follows
    values = {index: builder.program.variables[index] for index in alias.address.variables()}
    values |= {alias.address_variable.index: UNPLACED, alias.follows.address_variable.index: parent_address}
    return int(known(alias.address.fold(values)))


class _Room:
    """What is left of one memory."""

    def __init__(self, top: int, taken: list[tuple[int, int]]) -> None:
        self._top = top
        self._obstacles: list[tuple[int, int]] = []
        """Sorted, and disjoint."""
        for start, end in sorted(taken):
            if self._obstacles and start <= self._obstacles[-1][1]:
                self._obstacles[-1] = self._obstacles[-1][0], max(end, self._obstacles[-1][1])
            else:
                self._obstacles.append((start, end))
        self._ceilings: dict[tuple[int, int], int] = {}
        """For each size and alignment, the address above which it is known not to fit."""

    def take(self, size: int, alignment: int) -> int:
        """The highest address that fits, which is negative if none does."""

        def below(ceiling: int) -> int:
            return (ceiling - size) // alignment * alignment

        address = below(min(self._top, self._ceilings.get((size, alignment), self._top)))
        for index in reversed(range(bisect_left(self._obstacles, (address + size,)))):
            start, end = self._obstacles[index]
            if end <= address:
                break
            if start < address + size:
                address = below(start)
        self._ceilings[size, alignment] = address
        if address >= 0 and address == below(self._top):
            self._top = address
        elif address >= 0:
            # It had to pass an obstacle, and a smaller tile may yet fit above that.
            insort(self._obstacles, (address, address + size))
        return address


def _place(builder: Builder, tile: DeclaredTile, address: int) -> None:
    program, space = builder.program, tile.space
    if address < 0:
        usable = wording.size(space.tops[-1])
        raise Fault(
            "out-of-bounds",
            f"there is no room for `{tile.name}` ({wording.size(tile.size)}) in the {usable} "
            f"of {space.name.upper()} that {program.arch.name} leaves to the assembler",
            help=f"use smaller tiles, or share bytes with `@`; {occupants(tile, program)}",
            at=tile.name,
        )
    program.variables[tile.address_variable.index] = program.homes[tile] = program.placed[tile] = address


def _settle_alias(builder: Builder, tile: DeclaredTile) -> None:
    program = builder.program
    if tile.follows is None or tile.follows not in program.homes or tile in program.homes:
        return
    program.homes[tile] = _follow(builder, tile, program.homes[tile.follows])
    check_address(tile, program.homes[tile], program)
