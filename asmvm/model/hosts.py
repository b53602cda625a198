"""Host programs, which a plugin builds and runs natively for `asmvm exec`, and the device that they use."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from asmvm.diagnostics.source import Location
from asmvm.model.architecture import Architecture

Stream = int | None
"""Any number names a stream. None is the host itself, whose calls wait for no stream."""


class Launch(NamedTuple):
    file: str
    entry: str
    """As `asmvm.load` takes it."""
    arguments: Sequence[int | bytes]
    """For each of the kernel's parameters, a device address or the bytes of a value."""
    blocks: int
    stream: int
    place: Location


class Device(Protocol):
    """It reports every misuse itself, at `place`. A call that it refuses returns None or False."""

    def allocate(self, size: int, padding: int, place: Location) -> int | None:
        """An address from 0x12 << 40 up, which no process maps. A kernel may stray into the padding."""

    def free(self, address: int, place: Location) -> bool: ...

    def write(self, address: int, data: bytes, stream: Stream, place: Location) -> bool: ...

    def read(self, address: int, size: int, stream: Stream, place: Location) -> bytes | None: ...

    def copy(self, to: int, address: int, size: int, stream: Stream, place: Location) -> bool: ...

    def fill(self, address: int, byte: int, size: int, stream: Stream, place: Location) -> bool: ...

    def launch(self, launch: Launch) -> None: ...

    def wait(self, waiter: Stream, stream: Stream) -> None:
        """Orders what `waiter` does next after all that is queued on `stream`; with None, on any stream."""


class HostProgram(NamedTuple):
    files: Sequence[str]
    arguments: Sequence[str]
    arch: Architecture
    defines: Mapping[str, object]
    include: Sequence[str]
    library: str | None = None


class Host(NamedTuple):
    suffixes: Sequence[str]
    """Of the files that it builds, with the dot."""
    run: Callable[[HostProgram, Device], int]
    """Gives the program's exit status, or minus the signal that ended it. It refuses as a front end does."""
