"""What a core sees, as data. Nothing here has an effect on the run."""

import math
import os
import re
from typing import Any, NamedTuple

import numpy as np

from asmvm.api import compare, datafiles
from asmvm.checks.races import last_writer
from asmvm.checks.races.last_writer import Author
from asmvm.checks.vector_functions import Function
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.hardware.registers import contents_of
from asmvm.machine.view import located
from asmvm.model.dtypes import Array, DType
from asmvm.model.references import Tile
from asmvm.model.regions import Region
from asmvm.model.register_work import Lanes
from asmvm.model.symbols import Buffer, MaskRegister, VectorRegister
from asmvm.program.arguments import Argument, SomeLanes, TensorArgument, TileArgument
from asmvm.program.binding import check_within_memory
from asmvm.tools.debugger.places import Focus

_MOST_TRACED = 1 << 24
_RESHAPED = re.compile(r"(.+?)\s+as\s*\[(.*)\]\s*")
_REFERENCE = re.compile(r"(\w+)\s*(?:\[.*\])?(?:\s+as\s*\[.*\])?")


class Reading(NamedTuple):
    """A value, with what is known about each of its elements."""

    values: Array
    undefined: Array
    outside: Array
    """Where it is outside its tile's valid region."""
    origin: tuple[int, ...]
    """The indices of its first element."""
    name: str = ""
    title: str = ""
    """What it is a part of; empty for an expression."""
    dtype: DType | None = None

    @classmethod
    def of(cls, values: Array) -> "Reading":
        nowhere = np.zeros(values.shape, bool)
        return cls(values, nowhere, nowhere, (0,) * values.ndim)

    def element(self, position: int) -> str:
        """How a program names the element at that position in row-major order."""
        return f"{self.name}{wording.shape(self.indices(position))}" if self.origin else self.name

    def indices(self, positions: Any) -> list[Any]:
        shape = (1,) * (len(self.origin) - self.values.ndim) + self.values.shape
        return [n + start for n, start in zip(np.unravel_index(positions, shape), self.origin, strict=True)]


class Difference(NamedTuple):
    """How a value compares with an array. It is true if they differ."""

    summary: str | None
    got: Array
    expected: Array
    wrong: Array
    tolerance: compare.Tolerance

    def __bool__(self) -> bool:
        return self.summary is not None


def value(focus: Focus, text: str) -> Any:
    """A number, or a copy of an array."""
    values = read(focus, text).values
    return values if values.ndim else values.item()


def undefined(focus: Focus, text: str) -> Array:
    """Which elements of a reference are undefined."""
    _require_checks(focus, "what is undefined")
    seen = read(focus, text)
    if not seen.title:
        raise Fault("operand", f"`{text}` is not an array", help="name a tile, a buffer or a vector register")
    return seen.undefined


def who(focus: Focus, text: str) -> list[Author]:
    """What last wrote each element of a reference."""
    _require_checks(focus, "who wrote what")
    region, shift = located(focus.machine, focus.core, focus.argument(text))
    if not isinstance(region, Region):
        hint = "name a tile, a buffer, or a part of one; `watch` follows a register"
        raise Fault("operand", f"`{text}` is not in a memory", help=hint)
    if region.size > _MOST_TRACED:
        raise Fault("limit", f"`{text}` has over {_MOST_TRACED:,} elements", help="ask about a window of it")
    assert focus.machine.checker
    if isinstance(region.owner, Buffer):
        return last_writer.in_buffer(focus.machine.checker, focus.machine.program, region, shift)
    return last_writer.on_chip(focus.core, region)


def diff(focus: Focus, text: str, other: str | os.PathLike[str] | Array) -> Difference:
    """Compare with a file, an array or a reference, within the tolerance that `--expect` uses."""
    seen = read(focus, text)
    got, dtype = seen.values, seen.dtype or DType("number", _numbers(seen.values, text).dtype)
    if isinstance(other, str) and is_reference(focus, other):
        expected = _numbers(read(focus, other).values, other)
        is_flat = min(expected.squeeze().ndim, got.squeeze().ndim) <= 1
    elif isinstance(other, str | os.PathLike):
        expected = datafiles.read(os.fspath(other), dtype)
        is_flat = datafiles.is_raw(os.fspath(other))
    else:
        expected, is_flat = _numbers(np.asarray(other), "what it is compared with"), False
    if expected.size == got.size and (is_flat or expected.squeeze().shape == got.squeeze().shape):
        expected = expected.reshape(got.shape)
    if expected.shape != got.shape:
        shapes = wording.shape(got.shape), wording.shape(expected.shape)
        message = f"`{text}` is {shapes[0]}, but what it is compared with is {shapes[1]}"
        raise Fault("input", message, help="name a window of that shape")
    tolerance = compare.tolerance(dtype, np.atleast_1d(expected))
    summary = compare.difference(np.atleast_1d(got), np.atleast_1d(expected), tolerance)
    return Difference(summary, got, expected, compare.mismatches(got, expected, tolerance), tolerance)


def is_reference(focus: Focus, text: str) -> bool:
    """As opposed to a path. A bare word is a path only if it names a file and nothing in the program."""
    found = _REFERENCE.fullmatch(text.strip())
    return bool(found and (found[1] in focus.prompt().names() or not os.path.exists(text)))


def save(focus: Focus, text: str, path: str | os.PathLike[str]) -> None:
    """Write a value to `.npy` or raw `.bin`."""
    values = _numbers(read(focus, text).values, text)
    datafiles.check_destinations([os.fspath(path)])
    datafiles.write({os.fspath(path): values})


def read(focus: Focus, text: str, *, to_capacity: bool = False) -> Reading:
    """With `to_capacity`, a tile's bare name stands for all of it and not only its valid region."""
    if reshaped := _RESHAPED.fullmatch(text):
        return _reshaped(focus, read(focus, reshaped[1]), *reshaped.groups())
    elements: list[Argument] = []
    machine, core, argument = focus.machine, focus.core, focus.argument(text, elements.append)
    found, shift = located(machine, core, argument)
    if isinstance(found, VectorRegister | MaskRegister):
        return _in_register(found, focus)
    if not isinstance(found, Region):
        is_undefined = np.array(any(_is_undefined(focus, each) for each in tuple(elements)))
        return Reading.of(np.array(found))._replace(name=text.strip(), undefined=is_undefined)
    if to_capacity and isinstance(found, Tile) and found.shape and not found.is_window:
        found = found.window(0, 0, *found.capacity).reshaped(*found.capacity[-found.owner.rank :])
        check_within_memory(found, machine.program)
    seen = Reading.of(found.read(machine.memory_of(core, found), shift=shift).copy())
    seen = seen._replace(name=found.name, dtype=found.dtype)
    if machine.checker:
        seen = seen._replace(
            undefined=np.asarray(machine.checker.contents(core).undefined(found, shift) != 0)
        )
    if isinstance(argument, TileArgument):
        assert isinstance(found, Tile)
        return _in_tile(seen, found, int(argument.parts[1].compile()(core.variables)), focus)
    assert isinstance(argument, TensorArgument)
    origin = tuple(int(index.compile()(core.variables)) for index in argument.position[1:])
    bounds = [extent.compile()(core.variables) for extent in argument.view.shape]
    return seen._replace(origin=origin, title=f"GM {found.dtype}{wording.shape(bounds)}")


def _is_undefined(focus: Focus, element: Argument) -> bool:
    place, checker = element.evaluate(focus.core.variables), focus.machine.checker
    if isinstance(place, SomeLanes):
        return bool(_in_register(place.register, focus).undefined[place.lanes].any())
    return bool(checker and np.any(checker.contents(focus.core).undefined(place, 0)))


def _reshaped(focus: Focus, seen: Reading, text: str, extents: str) -> Reading:
    """The same elements in row-major order, in another shape. One extent may be `?`."""
    if not seen.title:
        raise Fault("operand", f"`{text}` is not an array", help="name a tile, a buffer or a vector register")
    given = [None if each.strip() == "?" else value(focus, each) for each in extents.split(",")]
    known, size = [each for each in given if each is not None], seen.values.size
    if len(given) - len(known) > 1 or len(given) > 8 or not all(type(n) is int and n > 0 for n in known):
        raise Fault("operand", f"[{extents}] is no shape", help="give positive integers, and one `?` at most")
    shape = [size // math.prod(known) if each is None else each for each in given]
    if math.prod(shape) != size:
        message = f"`{text}` has {wording.count(size, 'element')}, which do not fill [{extents}]"
        raise Fault("operand", message, help="name a window of it, or another shape")
    values, undefined, outside = (each.reshape(shape) for each in seen[:3])
    title = f"{seen.title}; as {wording.shape(shape)}, counted from the first element named"
    return Reading(values, undefined, outside, (0,) * len(shape), seen.name, title, seen.dtype)


def _in_register(register: VectorRegister | MaskRegister, focus: Focus) -> Reading:
    contents, dtype = contents_of(focus.core, register), register.dtype
    register = register.same_as or register
    seen = Reading.of(contents.view(Lanes(register, dtype)).copy())
    if focus.machine.checker:
        # The checks meet a register only when an instruction first uses it.
        users = [each.taints for each in focus.core.parts_of(Function) if register in each.taints.unwritten]
        if not users:
            seen = seen._replace(undefined=np.ones(seen.values.shape, bool))
        elif taint := users[0].taints.get(register):
            seen = seen._replace(undefined=np.frombuffer(taint[0], dtype.bits) != 0)
    title = f"{register.noun} of {seen.values.size} {dtype} lanes"
    return seen._replace(name=register.name, title=title, dtype=None if contents.is_mask else dtype)


def _in_tile(seen: Reading, part: Tile, slot: int, focus: Focus) -> Reading:
    tile = part.owner
    valid = [int(variable.compile()(focus.core.variables)) for variable in tile.valid_variables[slot]]
    rows, columns = np.indices((1, 1, *seen.values.shape)[-2:], sparse=True)
    outside = (rows + part.origin[0] >= valid[0]) | (columns + part.origin[1] >= valid[1])
    title = (
        f"{tile.space.name.upper()} {tile.dtype} at {part.address:#x}, {tile.layout.name} layout, "
        f"valid {wording.shape(valid[-tile.rank :])} of {wording.shape(tile.capacity[-tile.rank :])}"
    )
    return seen._replace(
        outside=outside.reshape(seen.values.shape),
        origin=part.origin[-tile.rank :],
        name=f"{tile.name}[{slot}]" if tile.slots > 1 else tile.name,
        title=title,
    )


def _require_checks(focus: Focus, knowledge: str) -> None:
    if not focus.machine.checker:
        hint = "start again without `--no-check` or `check=False`"
        raise Fault("input", f"with checks off, nothing records {knowledge}", help=hint)


def _numbers(values: Array, what: str) -> Array:
    if values.dtype.kind in "USOMmc":
        raise Fault("operand", f"{what} does not consist of real numbers", help="name a number or an array")
    return values.astype(np.uint8) if values.dtype == bool else values
