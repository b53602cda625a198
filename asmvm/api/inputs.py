"""Checks a caller's arguments against a program's declarations, and lays out global memory."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import ml_dtypes
import numpy as np

from asmvm import limits, registry
from asmvm.api import records
from asmvm.api.periodic import PERIOD_BYTES, periodic
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location
from asmvm.hardware.cores import UNDEFINED_BYTE
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.model.dtypes import Array, DType, Number
from asmvm.model.expressions import Const, Variable
from asmvm.model.overflow import overflows, range_hint
from asmvm.model.symbols import Buffer, Constant, Parameter, Symbol
from asmvm.program.results import BadCall
from asmvm.program.sites import Program

Inputs = Mapping[str, Any] | Sequence[Any] | None

RANDOM_INTEGERS = 8
"""Random integers lie below this, so that they are harmless as indices and in sums."""
RANDOM_EXTENT = 64
"""The size that a `?` takes in a random array."""


def _refusal(place: Program | Symbol, message: str, hint: str, code: str = "input") -> BadCall:
    if isinstance(place, Program):
        return BadCall([Fault(code, message, help=hint).located(Location(place.source))])
    return BadCall([Fault(code, message, help=hint, at=place.name).located(place.location)])


def by_name(program: Program, inputs: Inputs) -> dict[str, Any]:
    """The arguments that were given, with an array for each buffer. `x@1` is that of one device."""
    declared = {symbol.name: symbol for symbol in program.parameters}
    takes = f"it takes {wording.listing(f'`{name}`' for name in declared)}"
    if inputs is None:
        return {}
    if _is_by_device(inputs, program):
        if len(inputs) != program.devices:
            counted = wording.count(len(inputs), "device")
            message = f"there are inputs for {counted}, but the run has {program.devices}"
            raise _refusal(program, message, "give one dict for each device")
        inputs = {f"{name}@{n}": value for n, each in enumerate(inputs) for name, value in each.items()}
    if isinstance(inputs, list | tuple):
        if len(inputs) > len(declared):
            raise _refusal(program, f"{wording.count(len(inputs), 'input')} are too many", takes)
        inputs = dict(zip(declared, inputs, strict=False))
    if not isinstance(inputs, Mapping):
        raise _refusal(program, "the inputs must be a dict or a list", takes)
    symbols = {}
    for key in inputs:
        try:
            name, _ = split_device(str(key), program.devices)
        except Fault as fault:
            raise _refusal(program, fault.message, fault.help) from None
        if name not in declared:
            hint = wording.suggestion(str(name), declared) or takes
            raise _refusal(program, f"the kernel has no input `{name}`", hint)
        symbols[key] = declared[name]
    return {
        key: _as_array(program, symbol, value) if isinstance(symbol := symbols[key], Buffer) else value
        for key, value in inputs.items()
        if value is not None
    }


def _is_by_device(inputs: Inputs, program: Program) -> TypeGuard[Sequence[Mapping[str, Any]]]:
    """Whether it is a list of dicts. One such dict may also be a struct, for a buffer that is untyped."""
    if not (
        isinstance(inputs, list | tuple) and inputs and all(isinstance(each, Mapping) for each in inputs)
    ):
        return False
    first = next(iter(program.parameters), None)
    return program.devices > 1 or not (isinstance(first, Buffer) and first.is_untyped)


def split_device(key: str, devices: int) -> tuple[str, int | None]:
    """The name and the device of `x@1`. A plain name has no device."""
    name, at, number = key.partition("@")
    if at and number not in map(str, range(devices)):
        message = f"`{key}` names no device: the run has {wording.count(devices, 'device')}"
        hint = "devices are numbered from 0; set their number with `.devices`, `--devices` or `devices=`"
        raise Fault("input", message, help=hint)
    return name, int(number) if at else None


def on_device(given: Mapping[str, Any], device: int) -> dict[str, Any]:
    """The arguments of one device, by their plain names."""
    suffix = f"@{device}"
    own = {key.removesuffix(suffix): value for key, value in given.items() if key.endswith(suffix)}
    return {key: value for key, value in given.items() if "@" not in key} | own


def on_any_device(given: Mapping[str, Any]) -> dict[str, Any]:
    """One argument for each name that has any, from which sizes can be told."""
    return {key.partition("@")[0]: given[key] for key in sorted(given, reverse=True)} | on_device(given, 0)


def as_numpy(value: Any) -> Array:
    """A tensor, or anything with `__array__`, `__dlpack__` or the buffer protocol, as an array."""
    # Whoever holds a tensor has imported torch already.
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        narrow_float = getattr(ml_dtypes, str(value.dtype).removeprefix("torch."), None)
        if narrow_float is None:
            return np.asarray(value.numpy(force=True))
        # torch hands over only the types that numpy has, so the others cross as their bits.
        bits = value.detach().view(torch.int16 if value.element_size() == 2 else torch.uint8)
        return np.asarray(bits.numpy(force=True).view(narrow_float))
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(memoryview(value) if isinstance(value, bytes) else value)


def _as_array(program: Program, buffer: Buffer, value: Any) -> Array:
    dtype = buffer.dtype
    if buffer.is_untyped and records.is_record(value):
        try:
            value = records.bytes_of(buffer.name, value, program.records.get(buffer.name))
        except Fault as fault:
            raise BadCall([fault.located(buffer.location)]) from None
    try:
        array = as_numpy(value)
    except (TypeError, ValueError, RuntimeError, BufferError) as error:
        raise _refusal(buffer, f"`{buffer.name}` is not an array: {error}", "give a numpy array") from None
    if isinstance(value, list | tuple) and array.dtype.kind in "iuf":
        # Python's numbers have no width of their own.
        with np.errstate(all="ignore"):
            converted = array.astype(dtype.numpy)
        for number in np.unique(array[~np.isfinite(converted)]).tolist():
            if overflows(dtype, number):
                raise _refusal(
                    buffer, f"`{buffer.name}` holds {dtype}, which {number} overflows", range_hint(dtype)
                )
        array = converted if dtype.is_float or np.array_equal(converted, array) else array
    if array.dtype.hasobject and not array.ndim:
        message = f"`{buffer.name}` is not an array, but a {type(value).__name__}"
        raise _refusal(buffer, message, "give a numpy array")
    if buffer.is_untyped and array.ndim and array.dtype != dtype.numpy and _is_element_type(array.dtype):
        if array.nbytes % dtype.size:
            message = f"`{buffer.name}` is read as {dtype}, but has {wording.count(array.nbytes, 'byte')}"
            raise _refusal(buffer, message, f"pad the array to a multiple of {dtype.size} bytes")
    elif array.dtype not in (dtype.numpy, dtype.numpy.newbyteorder()):
        message = f"`{buffer.name}` is declared {dtype}, but the array holds {array.dtype.name}"
        hint = f"convert it with `.astype('{dtype.numpy.name}')`, or change the declaration"
        raise _refusal(buffer, message, hint)
    return array


def _is_element_type(numpy_type: np.dtype[Any]) -> bool:
    return any(each.numpy == numpy_type for each in registry.installed().types.values())


def flattened(program: Program, given: Mapping[str, Any]) -> dict[str, Array]:
    """The arrays of `guess` buffers that have another shape or type, as those buffers hold them."""
    flat = {}
    buffers = {buffer.name: buffer for buffer in program.buffers}
    for key, array in given.items():
        buffer = buffers.get(key.partition("@")[0])
        if buffer is None or not buffer.is_guess or is_fill(buffer, array):
            continue
        if array.dtype != buffer.dtype.numpy and _is_element_type(array.dtype):
            flat[key] = array.ravel().view(buffer.dtype.numpy)
        elif array.ndim > 1:
            flat[key] = array.ravel()
    return flat


def is_fill(buffer: Buffer, array: Array) -> bool:
    """Whether it is one value for all of a buffer whose length is still to be guessed."""
    return buffer.is_guess and not array.ndim


def inferred_sizes(program: Program, given: Mapping[str, Any]) -> dict[str, int]:
    """The constants that the arrays set; none if they agree with the program as it stands."""
    sizes: dict[str, tuple[int, Buffer]] = {}
    for buffer in program.buffers:
        if buffer.name not in given or given[buffer.name].ndim != len(buffer.shape):
            continue
        for name, size in zip(buffer.size_names, given[buffer.name].shape, strict=True):
            if name is None or name in program.defines:
                continue
            earlier, other = sizes.setdefault(name, (size, buffer))
            if earlier != size:
                message = f"`{other.name}` makes {name} {earlier}, but `{buffer.name}` makes it {size}"
                raise _refusal(buffer, message, "give arrays whose sizes agree")
    declared = {name: symbol.value for name in sizes if isinstance(symbol := program.names[name], Constant)}
    found = {name: size for name, (size, _) in sizes.items()}
    return {} if found == declared else found


def bind(
    program: Program,
    given: Mapping[str, Any],
    seed: int | None,
    *,
    blank: bool = False,
    floors: Mapping[str, int] | None = None,
    members: Mapping[str, Mapping[int, DType]] | None = None,
) -> GlobalMemory:
    """`blank` makes every buffer zero, which costs nothing until it is touched.

    `floors` raises the random integers of the buffers that it names. `members` has the scalars that are
    read from buffers of bytes, by their offsets, so that those are as small as other random integers.
    """
    shapes = {buffer: _shape(buffer, on_any_device(given).get(buffer.name)) for buffer in program.buffers}
    if sum(math.prod(shape) * buffer.dtype.size for buffer, shape in shapes.items()) > limits.GM_BYTES:
        message = f"global memory holds {wording.size(limits.GM_BYTES)} at most"
        raise _refusal(program, message, "use smaller buffers", "limit")
    memory = GlobalMemory({}, [], [])
    for device in range(program.devices):
        own = on_device(given, device)
        for buffer, shape in shapes.items():
            if buffer.name in own and _shape(buffer, own[buffer.name]) != shape:
                here, there = wording.shape(own[buffer.name].shape), wording.shape(shape)
                message = f"`{buffer.name}` is {here} on device {device}, but {there} on another"
                raise _refusal(buffer, message, "give it one shape on all devices")
        _add_device(memory, program, own, shapes, seed, blank, floors or {}, members or {})
    return memory


def _add_device(
    memory: GlobalMemory,
    program: Program,
    given: Mapping[str, Any],
    shapes: Mapping[Buffer, tuple[int, ...]],
    seed: int | None,
    blank: bool,
    floors: Mapping[str, int],
    members: Mapping[str, Mapping[int, DType]],
) -> None:
    device, variables = len(memory.variables), list(program.variables)
    missing = [each for each in program.parameters if each.name not in given and each.default is None]
    if missing and seed is None:
        hint = "pass it, or give a seed to fill the missing inputs with random values"
        where = f" on device {device}" * (program.devices > 1)
        raise BadCall(
            [d for s in missing for d in _refusal(s, f"`{s.name}` is missing{where}", hint).diagnostics]
        )
    try:
        drawn = _random([] if blank else missing, shapes, seed, floors)
        if device and not blank:
            # Devices must agree on their sizes and counts, so only their data differs.
            data = [each for each in missing if isinstance(each, Buffer) and each.dtype.is_float]
            drawn |= _random(data, shapes, (seed or 0) + (device << 32), floors)
        for name, types in members.items():
            if name in drawn:
                _widen_members(drawn[name], types)
        values = {**given, **drawn}
        memory.arrays |= {
            buffer.copies[device]: np.zeros(shape, buffer.dtype.numpy)
            if blank
            else _contents(buffer, shape, values.get(buffer.name), is_callers=buffer.name in given)
            for buffer, shape in shapes.items()
        }
    except MemoryError:
        message = "the buffers do not fit this computer's memory"
        raise _refusal(program, message, "use smaller buffers", "limit") from None
    except OSError as error:
        message = f"there is no room for the random inputs: {error.strerror}"
        hint = "use smaller buffers, or set TMPDIR to a folder that can take a file of 2 MiB"
        raise _refusal(program, message, hint, "limit") from None
    for buffer, shape in shapes.items():
        for dimension, size in zip(buffer.shape, shape, strict=True):
            if isinstance(dimension, Variable):
                variables[dimension.index] = size
    for symbol in program.parameters:
        if isinstance(symbol, Parameter):
            variables[symbol.variable.index] = scalar_value(symbol, values.get(symbol.name, symbol.default))
    names = wording.listing(symbol.name for symbol in missing)
    assumptions = [f"random values in {names} (seed {seed})"] if missing else []
    assumptions += [
        f"{name} holds {floor} to {floor + RANDOM_INTEGERS - 1}, since the kernel faults on smaller values"
        for name, floor in floors.items()
        if name in drawn
    ]
    memory.variables.append(variables)
    memory.assumptions += [each for each in assumptions if each not in memory.assumptions]


def _shape(buffer: Buffer, array: Array | None) -> tuple[int, ...]:
    declared = [int(size.value) if isinstance(size, Const) else None for size in buffer.shape]
    if array is None or is_fill(buffer, array):
        return tuple(RANDOM_EXTENT if size is None else size for size in declared)
    if array.ndim != len(declared) or any(
        size not in (None, actual) for size, actual in zip(declared, array.shape, strict=True)
    ):
        wanted = wording.shape(["?" if size is None else size for size in declared])
        message = f"`{buffer.name}` is declared {wanted}, but the array is {wording.shape(array.shape)}"
        raise _refusal(buffer, message, "reshape the array, or change the declaration")
    return array.shape


def _random(
    missing: Sequence[Buffer | Parameter],
    shapes: Mapping[Buffer, tuple[int, ...]],
    seed: int | None,
    floors: Mapping[str, int],
) -> dict[str, Array]:
    """A model's weights may take gigabytes, of which a kernel reads a few rows, so long arrays repeat."""
    if not missing:
        return {}
    generator = np.random.default_rng(seed)

    def draw(symbol: Buffer | Parameter) -> Array:
        dtype, shape = symbol.dtype, shapes[symbol] if isinstance(symbol, Buffer) else ()
        size = math.prod(shape)
        count = min(size, PERIOD_BYTES // dtype.size)
        if dtype.is_float:
            values = generator.standard_normal(count, np.float32)
            is_unsigned = math.isnan(dtype.narrow(-1))
            values = (np.abs(values) if is_unsigned else values).astype(dtype.numpy, copy=False)
        else:
            values = generator.integers(0, RANDOM_INTEGERS, count, np.uint8).astype(dtype.numpy)
        if symbol.name in floors:
            values += floors[symbol.name]
        return (values if count == size else periodic(values, size)).reshape(shape)

    return {each.name: draw(each) for each in missing}


def _widen_members(drawn: Array, types: Mapping[int, DType]) -> None:
    """Each member takes the value of its first byte."""
    firsts = {at: drawn[at] for at, dtype in types.items() if 0 <= at <= drawn.size - dtype.size}
    for offset, first in firsts.items():
        drawn[offset : offset + types[offset].size].view(types[offset].numpy)[0] = first


def _contents(buffer: Buffer, shape: tuple[int, ...], array: Array | None, *, is_callers: bool) -> Array:
    dtype = buffer.dtype
    if array is not None and is_fill(buffer, array):
        array = np.broadcast_to(array, shape)
    if array is not None and buffer.role == "in":
        contents = np.ascontiguousarray(array, dtype.numpy).view()
        contents.flags.writeable = False
        return contents
    if array is not None:
        return np.array(array, dtype.numpy, order="C") if is_callers else array
    if buffer.default is None:
        return np.full(math.prod(shape) * dtype.size, UNDEFINED_BYTE, "u1").view(dtype.numpy).reshape(shape)
    value = dtype.scalar(buffer.default)
    # Zeroed pages cost nothing until they are touched.
    return np.full(shape, value) if any(value.tobytes()) else np.zeros(shape, dtype.numpy)


def scalar_value(parameter: Parameter, value: Any) -> Number:
    """What the parameter holds when it is given that."""
    dtype = parameter.dtype
    number = value.item() if getattr(value, "shape", None) in ((), (1,)) else value
    if isinstance(number, float) and not dtype.is_float and number.is_integer():
        number = int(number)
    if isinstance(number, int | float) and dtype.is_float and overflows(dtype, number):
        raise _refusal(
            parameter, f"`{parameter.name}` is {dtype}, which {number!r:.60} overflows", range_hint(dtype)
        )
    if isinstance(number, float) and dtype.is_float:
        return dtype.narrow(number)
    if isinstance(number, int) and (dtype.lowest <= number <= dtype.highest and number.bit_length() < 1024):
        return dtype.narrow(number)
    wanted = "a number" if dtype.is_float else f"an integer from {dtype.lowest} to {dtype.highest}"
    raise _refusal(parameter, f"`{parameter.name}` is {dtype} and cannot be {value!r:.60}", f"give {wanted}")
