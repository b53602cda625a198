"""Runs a host program's launches on its device memory."""

import itertools
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from asmvm.api.kernel import Kernel
from asmvm.checks.races.stripes import StripeIndex
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault, Note
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array
from asmvm.model.front_ends import Translated
from asmvm.model.hosts import Launch
from asmvm.model.symbols import Buffer, Parameter
from asmvm.program.results import KernelError
from asmvm.tools.device.aliases import Alias, with_aliases
from asmvm.tools.device.memory import Allocation, DeviceMemory, Use

_WORD = 8


class _Pointer(NamedTuple):
    buffer: Buffer
    allocation: Allocation
    start: int


class SimulatedDevice(DeviceMemory):
    def __init__(
        self,
        load: Callable[[str, str, int], Kernel],
        run: Callable[[Kernel, dict[str, Any], dict[str, Any]], Machine],
        report: Callable[[Diagnostic], None],
        allow: Collection[str],
    ) -> None:
        """`load` takes a file, an entry and `POINTEES`. `run` is `start`, but finishes the machine."""
        super().__init__(report, allow)
        self._load, self._run = load, run
        self.launches = 0
        self.assumptions: dict[str, None] = {}

    def launch(self, launch: Launch) -> None:
        self.launches += 1
        strays: list[str] = []
        try:
            kernel = self._load(launch.file, launch.entry, 0)
            if _addresses(kernel):
                pointees = [each.address for each in self.reachable(launch.arguments)]
                kernel = self._load(launch.file, launch.entry, len(pointees))
                launch = launch._replace(arguments=[*launch.arguments, *pointees])
            inputs, pointers = self._bind(kernel, launch, strays)
            if aliases := _aliases(pointers, inputs):
                kernel = with_aliases(kernel, aliases)
                for alias in aliases:
                    del inputs[alias.buffer.name]
                pointers = [each for each in pointers if each.buffer.name in inputs]
            flags = {buffer.name: each.written[start:] for buffer, each, start in pointers}
            written = {name: each[: inputs[name].nbytes] for name, each in flags.items() if not each.all()}
            machine = self._run(kernel, inputs, {"blocks": launch.blocks, "written": written})
        except Fault as fault:
            found = [fault.located(launch.place)]
        except KernelError as error:
            if any(each.code == "syntax" for each in error.diagnostics):
                raise
            found = [self._numbered(each, launch) for each in error.diagnostics]
        else:
            result = machine.result()
            self.waived.update(result.waived)
            self.assumptions |= dict.fromkeys(
                each for each in result.assumptions if "size of an input" not in each
            )
            found = [self._numbered(each, launch) for each in result.diagnostics]
            for each in found:
                each.notes += _earlier_stores(machine, pointers) if each.code == "uninit" else []
            self._write_back(machine, pointers, launch)
            found = [each for each in found if not _withhold(each, machine, pointers)]
            machine.discard()
        for diagnostic in found:
            if diagnostic.code == "out-of-bounds":
                diagnostic.notes += [Note(each) for each in strays if each.split()[0] in diagnostic.message]
            self.report(diagnostic)
        if any(each.severity == "error" for each in found):
            # What a faulty kernel left unwritten is no news.
            for argument in launch.arguments:
                if isinstance(argument, int) and (allocation := self.allocation_at(argument)):
                    allocation.written[:] = True

    def _numbered(self, diagnostic: Diagnostic, launch: Launch) -> Diagnostic:
        return replace(
            diagnostic, notes=[*diagnostic.notes, Note.at(launch.place, f"in launch {self.launches}")]
        )

    def _bind(
        self, kernel: Kernel, launch: Launch, strays: list[str]
    ) -> tuple[dict[str, Any], list[_Pointer]]:
        inputs: dict[str, Any] = {}
        pointers = []
        for parameter, argument in self._paired(kernel, launch):
            if isinstance(argument, int) and isinstance(parameter, Buffer):
                if address := _addresses(kernel).get(parameter.name):
                    inputs[address] = argument - (argument >> 63 << 64)
                # A kernel may be given any pointer, as long as it does not use it.
                data = np.zeros(0, "u1")
                if (allocation := self.allocation_at(argument)) and not allocation.freed_at:
                    pointers.append(_Pointer(parameter, allocation, argument - allocation.address))
                    data = allocation.data[pointers[-1].start :]
                else:
                    strays.append(
                        f"`{parameter.name}` is {_why_stray(argument, allocation)}, so it has no bytes"
                    )
                inputs[parameter.name] = _elements(data, parameter)
            elif isinstance(argument, int):
                raise _unfit()
            elif isinstance(parameter, Buffer):
                inputs[parameter.name] = _elements(np.frombuffer(argument, "u1"), parameter)
            else:
                inputs[parameter.name] = np.frombuffer(
                    argument.ljust(_WORD, b"\0"), parameter.dtype.numpy, 1
                ).item()
        return inputs, pointers

    def _paired(self, kernel: Kernel, launch: Launch) -> Iterator[tuple[Buffer | Parameter, int | bytes]]:
        """A struct is either one buffer of its bytes, or a parameter for each of its one or two words."""
        waiting = [each for each in kernel.parameters[::-1] if each.name not in _addresses(kernel).values()]
        for argument in launch.arguments:
            pieces = [argument]
            if isinstance(argument, bytes) and len(argument) <= 2 * _WORD and waiting:
                words = [argument[start : start + _WORD] for start in range(0, len(argument), _WORD)]
                numbers = [int.from_bytes(word, sys.byteorder) for word in words]
                if not isinstance(waiting[-1], Buffer) or self.allocation_at(numbers[0]):
                    pieces = [
                        number if isinstance(parameter, Buffer) else word
                        for parameter, word, number in zip(reversed(waiting), words, numbers, strict=False)
                    ]
            if not waiting:
                raise _unfit()
            yield from ((waiting.pop(), piece) for piece in pieces)
        if waiting:
            raise _unfit()

    def _write_back(self, machine: Machine, pointers: list[_Pointer], launch: Launch) -> None:
        assert machine.checker
        call = self.streams.enqueue("launch", launch.place, launch.stream)
        buffers = {buffer.name: buffer for buffer in machine.memory.arrays}
        uses = []
        for pointer in pointers:
            _, allocation, start = pointer
            buffer = buffers[pointer.buffer.name]
            data, history = machine.memory.bytes_of(buffer), machine.checker.histories[buffer]
            stored, updated = _flags(history.writes, data.size), _flags(history.atomics, data.size)
            if (updated & ~stored & ~allocation.written[start : start + data.size]).any():
                message = f"this launch accumulates into bytes of `{buffer.name}` that nothing has written"
                hint = "device memory starts undefined; clear it before the launch"
                self.complain(Fault("uninit", message, help=hint, notes=[allocation.note]), launch.place)
            stored |= updated
            np.copyto(allocation.data[start : start + data.size], data, where=stored)
            allocation.written[start : start + data.size] |= stored
            for use in (
                Use(call, start, stored, True),
                Use(call, start, _flags(history.reads, data.size), False),
            ):
                self.use(allocation, use)
                uses.append((pointer, use))
                if (strays := np.flatnonzero(use.touched[allocation.size - start :])).size:
                    self.complain(_in_padding(pointer, int(strays[-1]) + 1, writes=use.writes), launch.place)
        for (one, use), (other, other_use) in itertools.combinations(uses, 2):
            if one is not other and one.allocation is other.allocation and use.meets(other_use):
                message = f"`{one.buffer.name}` and `{other.buffer.name}` share bytes, and only one is polled"
                hint = "give each memory of its own, or pass one pointer and derive the other in the kernel"
                self.complain(Fault("not-modelled", message, help=hint), launch.place)


def _addresses(kernel: Kernel) -> dict[str, str]:
    return kernel._source.addresses if isinstance(kernel._source, Translated) else {}


def _aliases(pointers: list[_Pointer], inputs: dict[str, Any]) -> list[Alias]:
    """A polled buffer stays apart from the others, since races on it are not reported."""
    owners: dict[tuple[Allocation, bool], _Pointer] = {}
    aliases = []
    for pointer in sorted(pointers, key=lambda each: each.start):
        buffer = pointer.buffer
        owner = owners.setdefault((pointer.allocation, buffer.signal), pointer)
        if owner is not pointer and (length := inputs[buffer.name].size):
            aliases.append(Alias(buffer, owner.buffer, pointer.start - owner.start, length))
    return aliases


def _withhold(diagnostic: Diagnostic, machine: Machine, pointers: list[_Pointer]) -> bool:
    """A store of undefined data does no harm until something reads it, which a whole program shows."""
    if diagnostic.code != "uninit" or not diagnostic.message.startswith("this stores"):
        return False
    assert machine.checker
    by_name = {pointer.buffer.name: pointer for pointer in pointers}
    stores = [
        (by_name[buffer.name], machine.checker.histories[buffer], undefined)
        for (buffer, *place), undefined in (machine.memory.undefined_stores or {}).items()
        if place == [diagnostic.file, diagnostic.line]
    ]
    # Within a launch, what was stored counts as defined, so a buffer that is also read cannot wait.
    allocations = [pointer.allocation for pointer in pointers]
    if not stores or any(
        history.reads.end or history.buffer.signal or allocations.count(pointer.allocation) > 1
        for pointer, history, _ in stores
    ):
        return False
    for (_, allocation, start), _, undefined in stores:
        flags = np.pad(undefined, (start, allocation.data.size - start - undefined.size))
        allocation.written &= ~flags
        allocation.withheld.append((diagnostic, flags))
    return True


def _earlier_stores(machine: Machine, pointers: list[_Pointer]) -> list[Note]:
    """Where other launches stored the undefined data that this one may have read."""
    assert machine.checker
    histories = {buffer.name: history for buffer, history in machine.checker.histories.items()}
    notes = []
    for buffer, allocation, start in pointers:
        for diagnostic, undefined in allocation.withheld:
            reach = slice(start, start + histories[buffer.name].reads.end)
            if (undefined[reach] & ~allocation.written[reach]).any():
                message = f"an earlier launch stored undefined data to `{buffer.name}` here"
                notes.append(replace(diagnostic.place, message=message))
    return notes


def _in_padding(pointer: _Pointer, excess: int, *, writes: bool) -> Fault:
    verb, amount = "writes" if writes else "reads", wording.count(excess, "byte")
    return Fault(
        "out-of-bounds",
        f"this launch {verb} up to {amount} past the end of `{pointer.buffer.name}`",
        help="the runtime pads it that far, with bytes that are zero here but anything on the chip",
        notes=[pointer.allocation.note],
        severity="warning",
    )


def _why_stray(address: int, allocation: Allocation | None) -> str:
    if allocation:
        return "in memory that has been freed"
    return "not in device memory" if address else "null"


def _unfit() -> Fault:
    hint = "pass each pointer as a parameter of its own, not within a struct or as an integer"
    return Fault("not-modelled", "the arguments of this launch cannot be handed to the kernel", help=hint)


def _elements(data: Array, buffer: Buffer) -> Array:
    return data[: data.size - data.size % buffer.dtype.size].view(buffer.dtype.numpy)


def _flags(index: StripeIndex[Any], size: int) -> Array:
    flags = np.zeros(size, bool)
    for start, length, stride, runs in index.stripes():
        np.ndarray((runs, length), bool, flags, start, (stride, 1)).fill(True)
    return flags
