"""Why a write stopped short of some bytes of its tile, or went beyond its valid region.

These only word a report. They judge by the last write that the shadow remembers, so they may find no cause.
"""

from typing import NamedTuple

import numpy as np

from asmvm.checks.races.accesses import Access, moment_of, use_of
from asmvm.checks.races.cells import Shadow, is_on_chip
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Note
from asmvm.model.dtypes import Array
from asmvm.model.references import Tile
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Work
from asmvm.program.sites import Program


class Cause(NamedTuple):
    note: Note
    hint: str


def of_gap(shadow: Shadow, program: Program, read: Region, offsets: Array) -> Cause | None:
    """For the elements of `read` at these offsets, which nothing has written."""
    tile, first = read.owner, int(offsets.min())
    assert isinstance(tile, DeclaredTile)
    for neighbour in (first - 1, read.offset):
        write = shadow.cell_at(tile.space, neighbour).write if 0 <= neighbour < first else None
        if write is None:
            continue
        for written in use_of(write).writes:
            if not (is_on_chip(written) and _is_same_tile(written, read)):
                continue
            if _is_valid_region(written):
                cause = _narrow_region(program, write, written, first)
            else:
                cause = _dropped_repeat(program, write, written, offsets)
            if cause:
                return cause
    return None


def overrun(write: Access, tile: DeclaredTile, addresses: Array) -> str:
    """Words to follow the tile's name, if these bytes lie outside the valid region that the write had."""
    use = use_of(write)
    for plan, operands in use.site.plans.values():
        if isinstance(plan, Work) and any(each in use.writes for each in plan.outputs):
            for operand in operands:
                if isinstance(operand, Tile) and operand.owner is tile and _is_valid_region(operand):
                    shape = wording.shape(operand.shape[-tile.rank :])
                    return "" if _holds_any(operand, addresses) else f" past its valid region {shape}"
    return ""


def _is_same_tile(a: Region, b: Region) -> bool:
    """A translated program makes an alias by giving two tiles one address."""
    assert isinstance(a.owner, DeclaredTile) and isinstance(b.owner, DeclaredTile)
    is_at_one_address = isinstance(a, Tile) and isinstance(b, Tile) and a.address == b.address
    return a.owner.family is b.owner.family or (is_at_one_address and a.owner.space is b.owner.space)


def _is_valid_region(region: Region) -> bool:
    return isinstance(region, Tile) and not (region.is_window or region.is_address)


def _holds_any(region: Region, addresses: Array) -> bool:
    return bool(np.isin(addresses - addresses % region.dtype.size, region.element_offsets()).any())


def _narrow_region(program: Program, write: Access, written: Region, address: int) -> Cause | None:
    assert isinstance(written, Tile)
    tile = written.owner
    is_in_slot = 0 <= address - written.address < tile.layout.size
    if not is_in_slot or _holds_any(written, np.array([address])):
        return None
    shape = wording.shape(written.shape[-tile.rank :])
    return Cause(
        _note(write, f"this writes only the valid region of `{tile.name}`, which is {shape}"),
        f"that part lies past the valid region of `{tile.name}`: widen it before the write, with "
        f"`{program.spelling.role('set valid shape')}`, or read no more than was written",
    )


def _dropped_repeat(program: Program, write: Access, written: Region, offsets: Array) -> Cause | None:
    """The vector unit wrote whole repeats with no gap, and less than one more is missing right behind."""
    (start, end), size, arch = written.span, written.dtype.size, program.arch
    lanes, missing = arch.vector_bytes // size, int(offsets.max()) // size - end // size + 1
    is_whole = end - start == written.size * size and lanes and written.size % lanes == 0
    is_vector_work = use_of(write).site.pipe == arch.registers.pipe and not isinstance(written, Tile)
    if not (is_vector_work and is_whole and offsets.min() == end and missing < lanes):
        return None
    repeats = wording.count(written.size // lanes, "whole repeat")
    return Cause(
        _note(write, f"this writes {repeats} of {lanes} elements, and stops {missing} short"),
        f"a last, partial repeat is dropped when a length is divided by {lanes}: "
        f"cover the other {wording.count(missing, 'element')} too, by a count or under a mask",
    )


def _note(write: Access, text: str) -> Note:
    moment = moment_of(write)
    return Note.at(moment.site.location, moment.label(text))
