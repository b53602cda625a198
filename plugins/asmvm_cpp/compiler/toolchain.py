"""Finds clang in the ziglang wheel, and runs it within limits."""

import contextlib
import functools
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from asmvm.plugin import Fault, wording

HEADERS = Path(__file__).parent.parent / "include"
SECONDS = 120
"""Of processor time, for one run of clang."""
MEMORY_BYTES = 4 << 30
_WAITING_FACTOR = 5
"""How much longer than `SECONDS` a run may take by the clock, as on a busy machine."""

# One target on every machine, so that a kernel's IR is the same everywhere.
TARGET = ("-triple", "x86_64-unknown-linux-musl", "-target-cpu", "x86-64")
_SYSTEM_HEADERS = (
    "libcxx/include",
    "libcxxabi/include",
    "include",
    "libc/include/x86_64-linux-musl",
    "libc/include/generic-musl",
    "libc/include/x86-linux-any",
    "libc/include/any-linux-any",
)
# The wheel's libc++ has no __config_site, and takes its configuration from the command line.
_LIBRARY_SETTINGS = (
    "ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=1 HAS_MONOTONIC_CLOCK HAS_TERMINAL HAS_MUSL_LIBC=1 "
    "DISABLE_VISIBILITY_ANNOTATIONS HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0 HAS_FILESYSTEM=1 HAS_RANDOM_DEVICE "
    "HAS_LOCALIZATION HAS_UNICODE HAS_WIDE_CHARACTERS HAS_NO_STD_MODULES HAS_TIME_ZONE_DATABASE "
    "PSTL_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE"
)


class Crash(Fault):
    """Clang ended by a signal, within its limits."""


class Outcome(NamedTuple):
    succeeded: bool
    output: str
    messages: str


@functools.cache
def zig() -> Path:
    """The program of the ziglang wheel. `zig clang` is clang."""
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise Fault("input", 'C++ needs a compiler; install it with `pip install "asmvm[cpp]"`')
    return Path(package.origin).with_name("zig.exe" if os.name == "nt" else "zig")


def identity() -> str:
    """Changes when the compiler is replaced."""
    status = zig().stat()
    return f"{zig()} {status.st_size} {status.st_mtime_ns}"


def system_flags() -> list[str]:
    """The C and C++ libraries of `TARGET`."""
    folders = [f"-isystem{zig().parent / 'lib' / folder}" for folder in _SYSTEM_HEADERS]
    settings = [f"-D_LIBCPP_{setting}" for setting in _LIBRARY_SETTINGS.split()]
    return ["-nostdsysteminc", "-nobuiltininc", "-D_GNU_SOURCE", *folders, *settings]


@contextlib.contextmanager
def remapped(texts: Mapping[str, str]) -> Iterator[list[str]]:
    """Arguments with which `clang -cc1` reads each of these texts in place of its file."""
    with tempfile.TemporaryDirectory(prefix="asmvm-") as scratch:
        arguments = []
        for number, (path, text) in enumerate(texts.items()):
            if ";" in path:
                hint = "take the `;` out of the path"
                raise Fault("input", f"the compiler cannot read `{path}`", help=hint)
            copy = Path(scratch, str(number))
            copy.write_text(text, "utf-8", "replace")
            arguments += ["-remap-file", f"{path};{copy}"]
        yield arguments


@contextlib.contextmanager
def overlaid(texts: Mapping[str, str]) -> Iterator[list[str]]:
    """As `remapped`, for files that a precompiled header may hold: clang refuses to remap those."""
    with tempfile.TemporaryDirectory(prefix="asmvm-") as scratch:
        files = []
        for number, (path, text) in enumerate(texts.items()):
            copy = Path(scratch, str(number))
            copy.write_text(text, "utf-8", "replace")
            os.utime(copy, (1, 1))  # The precompiled header knows an earlier copy.
            files.append({"type": "file", "name": path, "external-contents": str(copy)})
        overlay = Path(scratch, "overlay.json")
        listing = {"version": 0, "use-external-names": False, "roots": files}
        overlay.write_text(json.dumps(listing, ensure_ascii=False), "utf-8", "surrogateescape")
        yield ["-ivfsoverlay", str(overlay)] if files else []


def clang(arguments: Sequence[str], text: str = "") -> Outcome:
    """Runs `clang ARGUMENTS` with `text` as its standard input. Passing a limit is a `Fault`."""
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen([zig(), "clang", *arguments], stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        hint = 'install it again with `pip install --force-reinstall "asmvm[cpp]"`'
        raise Fault("input", f"cannot start the compiler `{zig()}`: {error.strerror}", help=hint) from None
    with process:
        try:
            _confine(process.pid)
            streams = process.communicate(text.encode(errors="surrogateescape"), SECONDS * _WAITING_FACTOR)
        except subprocess.TimeoutExpired:
            raise _too_slow() from None
        finally:
            process.kill()
    output, messages = (stream.decode(errors="surrogateescape") for stream in streams)
    if process.returncode not in (0, 1):
        raise _stopped(process.returncode, messages)
    return Outcome(process.returncode == 0, output, messages)


def _confine(pid: int) -> None:
    if sys.platform == "linux":
        import resource

        wanted = {resource.RLIMIT_CPU: SECONDS, resource.RLIMIT_AS: MEMORY_BYTES, resource.RLIMIT_CORE: 0}
        for kind, most in wanted.items():
            # It may have ended already, or be under a lower limit of the user's.
            with contextlib.suppress(OSError, ValueError):
                resource.prlimit(pid, kind, (most, resource.getrlimit(kind)[1]))


def _too_slow() -> Fault:
    hint = "look for a template or a constexpr function that expands without end, or split the file"
    return Fault("limit", f"compiling took more than {wording.count(SECONDS, 'second')}", help=hint)


def _stopped(status: int, messages: str) -> Fault:
    import signal

    if -status == getattr(signal, "SIGXCPU", None):
        return _too_slow()
    if any(sign in messages for sign in ("out of memory", "bad_alloc", "Allocation failed")):
        hint = "look for a huge array, or a macro or template that expands without end"
        return Fault("limit", f"compiling needs more than {wording.size(MEMORY_BYTES)} of memory", help=hint)
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    hint = "\n".join(messages.splitlines()[:3]) or "very deep nesting can exhaust its stack"
    return Crash("limit", f"the compiler stopped abnormally ({how})", help=hint)
