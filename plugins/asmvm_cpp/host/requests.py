"""Runs the native program, and answers what it asks through include/asmvm/host.h."""

import contextlib
import enum
import os
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from asmvm.plugin import Device, Fault, HostProgram, Launch, Location, Source
from asmvm_cpp.host import stubs

Kind = enum.IntEnum(
    "Kind",
    "ALLOCATE FREE WRITE READ COPY FILL KERNEL POINTER VALUE LAUNCH WAIT FOLLOW CORES CAPACITY KEEP",
    start=0,
)
_HEAD = struct.Struct("=7Q")
_WORD = struct.Struct("=Q")
_AT_ONCE = 2**64 - 1
_SPARE_BYTES = {"2201": 32}
"""What `aclrtMalloc` adds after it has rounded a size up to 32 bytes."""
_INVALID_PARAMETER = 100_000


class _Ended(Exception):
    """The program has closed its end of a pipe."""


def serve(executable: Path, program: HostProgram, device: Device, read: Callable[[str], Source]) -> int:
    """The program's exit status. However this ends, the program has ended too."""
    with contextlib.ExitStack() as stack:
        requests, their_requests = os.pipe()
        their_replies, replies = os.pipe()
        reader = stack.enter_context(open(requests, "rb"))
        stack.callback(os.close, replies)
        theirs = their_requests, their_replies
        try:
            process = subprocess.Popen(
                [Path(program.files[0]).stem, *program.arguments],
                executable=executable,
                pass_fds=theirs,
                env=os.environ | {"ASMVM_PIPES": f"{their_requests},{their_replies}"},
            )
        except OSError as error:
            hint = "set ASMVM_CACHE_DIR to a folder from which programs may run"
            raise Fault("input", f"cannot start the program: {error.strerror}", help=hint) from None
        finally:
            for pipe in theirs:
                os.close(pipe)
        stack.callback(process.wait)
        stack.callback(process.kill)
        server = _Server(program, device, read)
        with contextlib.suppress(_Ended):
            while True:
                _give(replies, server.answer(reader))
        return process.wait()


def _take(reader: BinaryIO, size: int) -> bytes:
    if len(data := reader.read(size)) < size:
        raise _Ended
    return data


def _give(pipe: int, data: bytes) -> None:
    rest = memoryview(data)
    try:
        while rest:
            rest = rest[os.write(pipe, rest) :]
    except BrokenPipeError:
        raise _Ended from None


def _stream(handle: int) -> int | None:
    return None if handle == _AT_ONCE else handle


class _Server:
    def __init__(self, program: HostProgram, device: Device, read: Callable[[str], Source]) -> None:
        self._program, self._device, self._read = program, device, read
        self._kernel: tuple[str, str] | None = None
        """The file and entry of the stub that has just been called."""
        self._arguments: list[int | bytes] = []
        self._kept: dict[int, Launch] = {}
        """The launches that graphs have captured, numbered from 1."""

    def answer(self, reader: BinaryIO) -> bytes:
        kind, a, b, c, line, path_size, size = _HEAD.unpack(_take(reader, _HEAD.size))
        path, data = os.fsdecode(_take(reader, path_size)), _take(reader, size)
        device = self._device
        if self._kernel and kind not in (Kind.POINTER, Kind.VALUE, Kind.LAUNCH, Kind.KEEP):
            hint = "launch it, as in `kernel<<<1, nullptr, stream>>>(...)`"
            raise Fault("input", f"the program calls the kernel `{self._kernel[1]}` as a function", help=hint)
        is_done = True
        match kind:
            case Kind.ALLOCATE:
                padding = -a % 32 + (_SPARE_BYTES.get(self._program.arch.name, 0) if b else 0)
                return _WORD.pack(device.allocate(a, padding, self._place(path, line)) or 0)
            case Kind.FREE:
                is_done = device.free(a, self._place(path, line))
            case Kind.WRITE:
                is_done = device.write(a, data, _stream(b), self._place(path, line))
            case Kind.READ:
                if (found := device.read(a, b, _stream(c), self._place(path, line))) is not None:
                    return _WORD.pack(0) + found
                is_done = False
            case Kind.COPY | Kind.FILL:
                act = device.copy if kind == Kind.COPY else device.fill
                is_done = act(a, b, c, _stream(*_WORD.unpack(data)), self._place(path, line))
            case Kind.KERNEL:
                self._kernel, self._arguments = (self._program.files[a], stubs.symbol(data.decode())), []
            case Kind.POINTER | Kind.VALUE:
                self._arguments.append(a if kind == Kind.POINTER else data)
            case Kind.LAUNCH if c in self._kept:
                device.launch(self._kept[c]._replace(stream=b))
            case Kind.LAUNCH:
                device.launch(self._launch(a, b, self._place(path, line)))
            case Kind.KEEP:
                self._kept[len(self._kept) + 1] = self._launch(a, b, self._place(path, line))
                return _WORD.pack(len(self._kept))
            case Kind.WAIT:
                device.wait(None, _stream(a))
            case Kind.FOLLOW:
                device.wait(a, b)
            case Kind.CORES:
                return _WORD.pack(self._program.arch.cores or 1)
            case Kind.CAPACITY:
                if (space := self._program.arch.space(name := data.decode(errors="replace"))) is None:
                    raise Fault("not-modelled", f"the size of {name.upper()} is not modelled")
                return _WORD.pack(space.size)
            case _:
                raise Fault("input", "the program wrote to the pipe that connects it to asmvm")
        return _WORD.pack(0 if is_done else _INVALID_PARAMETER)

    def _launch(self, blocks: int, stream: int, place: Location) -> Launch:
        if self._kernel is None:
            raise Fault(
                "input", f"{place.source.name}:{place.line} launches a function that is not `__global__`"
            )
        kernel, self._kernel = self._kernel, None
        return Launch(*kernel, self._arguments, blocks, stream, place)

    def _place(self, path: str, line: int) -> Location:
        source = self._read(path)
        if not 0 < line <= len(source.lines):
            return Location(source)
        text = source.lines[line - 1]
        return Location(source, line, len(text) - len(text.lstrip()) + 1, len(text.strip()))
