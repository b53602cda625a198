"""Pointers as integers. Each buffer and variable has a range of its own; on-chip memory starts at 0."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeVar

from asmvm_cpp.ir.model import Argument, Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.contexts import DEVICE_BITS, devices_away
from asmvm_cpp.lowering.memory.offsets import ANYWHERE, Offsets
from asmvm_cpp.lowering.memory.targets import (
    ANY_UB,
    TENSORS,
    Loaded,
    OnChip,
    PointsTo,
    Target,
    Targets,
    loads_behind,
)
from asmvm_cpp.lowering.state import Lowering

_Case = TypeVar("_Case")

RANGE_BITS = 40
_TRUE_RANGES = 64
"""The ranges below this are left to the addresses that a caller gives."""


class Sum(NamedTuple):
    """A constant, plus terms with their factors."""

    constant: int = 0
    parts: tuple[tuple[str, int], ...] = ()

    def plus(self, term: str | int, factor: int = 1) -> "Sum":
        if (number := terms.known(str(term))) is not None:
            return self._replace(constant=self.constant + number * factor)
        return self._replace(parts=(*self.parts, (str(term), factor)))

    def minus(self, term: str) -> "Sum":
        if (term, 1) not in self.parts:
            return self.plus(term, -1)
        position = self.parts.index((term, 1))
        return self._replace(parts=self.parts[:position] + self.parts[position + 1 :])

    def is_multiple(self, unit: int) -> bool:
        return not any(number % unit for number in (self.constant, *(factor for _, factor in self.parts)))

    def stays_within(self, highest: int) -> bool:
        """Whether it is sure to lie from 0 to `highest`, as where each term is masked."""
        most = self.constant
        for part, factor in self.parts:
            masked = re.fullmatch(r"\(\w+ & (\d+)\)", part)
            if not masked or factor < 0:
                return False
            most += int(masked[1]) * factor
        return self.constant >= 0 and most <= highest

    def term(self, unit: int = 1) -> str:
        """In units, of which the caller knows it to be a whole number."""
        if not self.is_multiple(unit):
            return terms.binary(self.term(), "/", unit)
        total = "0"
        for part, factor in self.parts:
            total = terms.binary(total, "+", terms.binary(part, "*", factor // unit))
        return terms.binary(total, "+", self.constant // unit)


class Place(NamedTuple):
    """Where an access goes, once it is settled what its pointer points into."""

    target: Target
    offset: Sum
    """In bytes."""
    offsets: Offsets
    """What is known of that before the run."""
    rivals: tuple[OnChip, ...] = ()
    """The other tiles that an on-chip pointer may have come from."""
    tensor: Instruction | None = None
    """The call that made a tensor, if the pointer is sure to come from its latest run."""
    device: str | None = None
    """If that may be another than the core's own."""

    def plus(self, term: str | int, step: int = 1) -> "Place":
        """A `term` that is not constant must be a multiple of `step`."""
        number = terms.known(str(term))
        offsets = self.offsets.moved(0, step) if number is None else self.offsets.moved(number)
        return self._replace(offset=self.offset.plus(term), offsets=offsets)

    def is_aligned(self, unit: int) -> bool:
        return self.offset.is_multiple(unit) or self.offsets.alignment % unit == 0


class Addresses:
    def __init__(self, core: Lowering, points_to: PointsTo) -> None:
        self._core, self._points_to = core, points_to
        self._ranges: dict[Target, int] = {}
        self._extents: dict[Target, tuple[str, str]] = {}
        """The address and the bytes of each buffer whose address is a parameter."""

    def allot(self, owner: Value) -> None:
        given = len(self._core.program.addresses)
        self._ranges[owner] = len(self._ranges) + 1 + (given and given + _TRUE_RANGES)
        self._core.terms[owner] = str(self._ranges[owner] << RANGE_BITS)

    def locate(self, buffer: Target, address: str, size: str) -> None:
        self._extents[buffer] = address, size
        if isinstance(buffer, Value):
            self._core.terms[buffer] = address

    def lower_offset(self, core: Lowering, instruction: Instruction) -> None:
        base = Sum().plus(core.term(instruction.operands[0]))
        core.define(instruction, self._indexed(base, instruction).term())

    def cases(self, pointer: Value, space: str = "") -> list[tuple[str, Place]]:
        """The places that a pointer may mean, each with the condition under which it does.

        Some intrinsics take addresses in two memories packed into one pointer; `space` then tells which.
        """
        targets, total = self._points_to.places(pointer) or {ANY_UB: Offsets(0, 1)}, self._sum(pointer)
        device = None
        if self._core.program.reaches_peers and any(each.type.size == 8 for each in loads_behind(pointer)):
            device, total = self._on_own_device(total, targets, space)
        if Loaded() in targets or (space == "gm" and self._extents and ANY_UB in targets):
            targets = self._followed(total, targets, space)
        on_chip = [target for target in targets if isinstance(target, OnChip)]
        if named := [target for target in on_chip if target.space == space]:
            targets = {each: at for each, at in targets.items() if each in named or each not in on_chip}
            on_chip = named
        if len({target.space for target in on_chip}) > 1:
            raise terms.not_modelled("a pointer that may lead into either of two on-chip memories")
        cases = []
        for target, offsets in targets.items():
            if target not in on_chip[1:]:
                offset = self._within(total, target)
                offsets = offsets if offset.parts else Offsets(offset.constant)
                place = Place(target, offset, offsets, tuple(on_chip), _tensor_behind(pointer), device)
                cases.append((self._leads_into(total, target), place))
        return cases

    def _on_own_device(self, total: Sum, targets: Targets, space: str) -> tuple[str | None, Sum]:
        """The device that a pointer leads to, and the address of the same place on the core's own."""
        if space != "gm" and not any(isinstance(each, Argument | Loaded) for each in targets):
            return None, total
        self._core.assign(away := self._core.register("away"), devices_away(total.term()))
        return terms.binary("DEVICE_IDX", "+", away), total.plus(away, -(1 << DEVICE_BITS))

    def _followed(self, total: Sum, targets: Targets, space: str) -> Targets:
        """A pointer that comes from memory may lead into any buffer."""
        if space not in ("", "gm"):
            hint = "keep an offset, and add it to the start of the tile"
            raise terms.not_modelled("following a pointer to on-chip memory that is kept in memory", hint)
        others = {each: at for each, at in targets.items() if each not in (Loaded(), ANY_UB)}
        found = others | dict.fromkeys(self._extents, ANYWHERE)
        if not found:
            raise terms.not_modelled("following a pointer that is kept outside global memory")
        is_known = reduce(terms.either, (self._leads_into(total, each) for each in found))
        reason = "this pointer was read from memory, and leads into none of the kernel's buffers"
        self._core.emit(f'ASSERT {terms.bare(is_known)}, "{reason}"')
        return found

    def _within(self, total: Sum, target: Target) -> Sum:
        if target in self._extents:
            return total.minus(self._extents[target][0])
        return total.plus(-(self._ranges.get(target, 0) << RANGE_BITS))

    def is_into(self, pointer: Value, target: Target) -> str:
        return self._leads_into(self._sum(pointer), target)

    def _leads_into(self, total: Sum, target: Target) -> str:
        """A pointer may stray to either side of its target, where an access is out of bounds."""
        if target in self._extents:
            offset, size = self._within(total, target).term(), self._extents[target][1]
            return terms.every([terms.binary(offset, ">=", 0), terms.binary(offset, "<=", size)])
        middle = total.plus(1 << RANGE_BITS - 1).term()
        return terms.binary(terms.binary(middle, ">>", RANGE_BITS), "==", self._ranges.get(target, 0))

    def _sum(self, pointer: Value) -> Sum:
        is_open = isinstance(pointer, Instruction) and pointer not in self._core.needs_register
        if isinstance(pointer, Instruction) and is_open and pointer.opcode == "getelementptr":
            return self._indexed(self._sum(pointer.operands[0]), pointer)
        return Sum().plus(self._core.term(pointer))

    def _indexed(self, total: Sum, instruction: Instruction) -> Sum:
        for index, scale in zip(instruction.operands[1:], instruction.scales, strict=True):
            total = total.plus(terms.signed(self._core.term(index), index.type.bits), scale)
        return total.plus(instruction.offset)


def _tensor_behind(pointer: Value) -> Instruction | None:
    while isinstance(pointer, Instruction) and pointer.opcode in ("getelementptr", "inttoptr", "ptrtoint"):
        pointer = pointer.operands[0]
    return pointer if isinstance(pointer, Instruction) and pointer.callee in TENSORS else None


def branches(core: Lowering, cases: Sequence[tuple[str, _Case]]) -> Iterator[_Case]:
    """Gives each case within a branch of its own. The last is taken if no other is."""
    cases = [each for each in cases if each[0] != "0"] or cases[-1:]
    if len(cases) == 1:
        yield cases[0][1]
        return
    for number, (condition, case) in enumerate(cases, 1):
        keyword = "ELIF" if number > 1 else "IF"
        core.emit("ELSE" if number == len(cases) else f"{keyword} {terms.bare(condition)}")
        core.depth += 1
        yield case
        core.depth -= 1
    core.emit("ENDIF")
