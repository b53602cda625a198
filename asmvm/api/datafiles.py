"""Arrays in files: numpy's `.npy`, and raw `.bin`, which is little-endian and row-major."""

import contextlib
import io
import itertools
import math
import os
import re
import stat
import tempfile
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from asmvm import limits
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import Array, DType, Number
from asmvm.model.expressions import Const
from asmvm.model.overflow import overflows, range_hint
from asmvm.model.symbols import Buffer

_HEADER_BYTES = 16 << 10
"""More than the longest `.npy` header that numpy reads."""
_TYPE_CODE = re.compile(rb"'descr': *'([<>|=][Vf]1)'")
"""In a header, of a one-byte type that numpy lacks. Once numpy has parsed it, they all look alike."""


def is_raw(path: str) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix not in (".npy", ".bin"):
        message = f"the name of `{path}` does not say what format it has"
        raise Fault(
            "input", message, help="end it in `.npy` for numpy's format, or in `.bin` for raw elements"
        )
    return suffix == ".bin"


def read(path: str, dtype: DType) -> Array:
    """The array in a file. `dtype` is its type if the file names none; a raw file gives a flat array."""
    with _explaining("read", path):
        status = os.stat(path)
        _require_file(path, status)
        raw = is_raw(path)
        if status.st_size > limits.GM_BYTES + _HEADER_BYTES:
            message = f"`{path}` is larger than global memory, which has {wording.size(limits.GM_BYTES)}"
            raise Fault("limit", message, help="use less data")
        data = Path(path).read_bytes()
    array = _decode_raw(path, data, dtype) if raw else _decode_npy(path, data, dtype)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def read_buffer(path: str, buffer: Buffer, defined: Collection[str] = ()) -> Array:
    """A buffer's content. A raw file's length may settle one dimension that `defined` leaves open."""
    array = read(path, buffer.dtype)
    return array.reshape(_raw_shape(path, array.size, buffer, defined)) if is_raw(path) else array


def filled(buffer: Buffer, value: Number) -> Array:
    """A buffer's content that is `value` throughout."""
    dtype, shape = buffer.dtype, [n for n in _declared_shape(buffer) if n is not None]
    if len(shape) < len(buffer.shape):
        message = f"one number does not say how large `{buffer.name}` is, which is {_declaration(buffer)}"
        raise Fault("input", message, help=f"give it a file: `--in {buffer.name}=PATH`")
    if dtype.is_float and overflows(dtype, value):
        message = f"`{buffer.name}` holds {dtype}, which {value!r:.60} overflows"
        raise Fault("input", message, help=range_hint(dtype))
    if isinstance(value, int):
        fits = value.bit_length() <= 64 if dtype.is_float else dtype.lowest <= value <= dtype.highest
    else:
        fits = dtype.is_float
    if not fits:
        hint = "write it with an exponent" if dtype.is_float else range_hint(dtype)
        raise Fault("input", f"`{buffer.name}` holds {dtype}, which {value} is not", help=hint)
    return np.full(() if buffer.is_guess else shape, dtype.scalar(value))


def check_destinations(paths: Iterable[str]) -> None:
    """Refuse paths that `write` could not use."""
    seen: list[Path] = []
    for path in paths:
        target = _destination(path)
        is_raw(path)
        with _explaining("write", path):
            is_taken = any(_is_same_destination(target, other) for other in seen)
        if is_taken:
            raise Fault("input", f"two outputs would be written to `{path}`", help="give each its own file")
        seen.append(target)


def _is_same_destination(first: Path, second: Path) -> bool:
    if first == second or is_same_file(str(first), str(second)):
        return True
    if first.name.casefold() != second.name.casefold() or not first.parent.samefile(second.parent):
        return False
    # Only the file system knows whether it tells letter cases apart.
    with tempfile.TemporaryDirectory(dir=first.parent, prefix=".asmvm-") as folder:
        Path(folder, first.name).touch()
        return Path(folder, second.name).exists()


def refuse_overwriting(written: Iterable[str], read: Iterable[str]) -> None:
    """Refuse to write a file that is also read, by whatever name or link."""
    for output, source in itertools.product(written, read):
        if is_same_file(output, source):
            what = f"`{source}`" if output == source else f"`{source}` (as `{output}`)"
            message = f"the output would replace {what}, which is read too"
            raise Fault("input", message, help="write it to another file")


def is_same_file(first: str, second: str) -> bool:
    """Whether both paths lead to one existing file."""
    try:
        # As in `_destination`, which takes `missing/../a.npy` for `a.npy`.
        return os.path.samefile(os.path.realpath(first), os.path.realpath(second))
    except (OSError, ValueError):
        return False


def write(arrays: Mapping[str, Array]) -> None:
    """Write each array to its path. No file is touched until all are complete."""
    write_whole({path: _encode(array, raw=is_raw(path)) for path, array in arrays.items()})


def write_whole(contents: Mapping[str, bytes]) -> None:
    """Write each file beside its place, and then move them all in."""
    targets = {path: _destination(path) for path in contents}
    drafts = {path: target.with_name(f".asmvm-{os.urandom(8).hex()}") for path, target in targets.items()}
    try:
        for path, data in contents.items():
            with _explaining("write", path):
                drafts[path].write_bytes(data)
                with contextlib.suppress(FileNotFoundError):
                    drafts[path].chmod(stat.S_IMODE(targets[path].stat().st_mode))
        for path, draft in drafts.items():
            with _explaining("write", path):
                draft.replace(targets[path])
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _destination(path: str) -> Path:
    """The file behind a path. Moving a draft in would replace anything, even a device or a read-only file."""
    with _explaining("write", path):
        target = Path(os.path.realpath(path))
        target.parent.stat()
        with contextlib.suppress(FileNotFoundError):
            _require_file(path, os.stat(path))
        if any(place.exists() and not os.access(place, os.W_OK) for place in (target.parent, target)):
            raise PermissionError("permission denied")
    return target


@contextlib.contextmanager
def _explaining(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise Fault("input", f"cannot {verb} `{path}`: {cause}", help="check the path") from None


def _require_file(path: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        found = "a directory" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
        raise Fault("input", f"`{path}` is {found}, not a file", help="name an ordinary file")


def _decode_raw(path: str, data: bytes, dtype: DType) -> Array:
    if data.startswith(npy.MAGIC_PREFIX):
        raise Fault("input", f"`{path}` is in numpy's format, not raw", help="end its name in `.npy`")
    if len(data) % dtype.size:
        raise Fault(
            "input",
            f"`{path}` has {wording.count(len(data), 'byte')}, but each {dtype} element takes {dtype.size}",
            help="check the type that it was written with",
        )
    return np.frombuffer(data, f"<u{dtype.size}").astype(dtype.bits, copy=False).view(dtype.numpy)


def _decode_npy(path: str, data: bytes, dtype: DType) -> Array:
    shape, is_fortran, stored, start = _npy_header(path, data)
    is_foreign = stored.kind == "V" and _holds_foreign(path, data[:start], stored, dtype)
    if stored.kind not in "biuf" and not is_foreign:
        found = (
            "Python objects, which are never unpickled" if stored.hasobject else f"elements of type {stored}"
        )
        raise Fault("input", f"`{path}` holds {found}", help=f"save an array of {dtype}")
    count = math.prod(shape)
    surplus = len(data) - start - count * stored.itemsize
    if surplus > 0:
        extra = wording.count(surplus, "byte")
        message = f"`{path}` has {extra} more than its {wording.shape(shape)} elements take"
        hint = "save one array to a file, and copy it as binary: converting line endings shifts the elements"
        raise Fault("input", message, help=hint)
    if surplus < 0:
        message = (
            f"`{path}` is cut short: it lacks some of the {wording.shape(shape)} elements that it announces"
        )
        raise Fault("input", message, help="write it again")
    flat = np.frombuffer(data, dtype.numpy if is_foreign else stored, count, start)
    return flat.reshape(shape, order="F" if is_fortran else "C")


def _holds_foreign(path: str, header: bytes, stored: np.dtype[Any], dtype: DType) -> bool:
    """Whether elements that numpy takes for plain bytes are of `dtype`. If they may not be, say why."""
    if not _is_foreign(dtype.numpy) or stored.itemsize != dtype.size:
        return False
    if stored == _stand_in(dtype.numpy):
        return True
    if dtype.size > 1 or len(stored.names or ()) > 1:
        return False
    code = found[1].decode() if (found := _TYPE_CODE.search(header)) else ""
    # Bare bytes name no type, and so have the declared one, as a raw file does.
    if code in (dtype.numpy.str, "|V1"):
        return True
    held = stored.names[0] if stored.names else "another 8-bit type"
    hint = f"convert it with `.astype(ml_dtypes.{dtype.numpy})`, or change the declaration"
    raise Fault("input", f"`{path}` holds {held}, not {dtype}", help=hint)


def _npy_header(path: str, data: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """The shape, whether it is column-major, the type, and where the elements start."""
    # `np.save` calls f8e5m2 `<f1`, a name that numpy itself cannot read back.
    file = io.BytesIO(data[:_HEADER_BYTES].replace(b"'<f1'", b"'|V1'", 1))
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            shape, is_fortran, stored = read_header(file)
        np.broadcast_to(np.empty((), stored), shape)  # Refuses a shape that no array can have.
    except Exception:  # On a damaged header numpy lets through whatever its parsers raise.
        hint = "write it with `numpy.save`; if it holds raw elements, end its name in `.bin`"
        raise Fault("input", f"`{path}` is not a `.npy` file, or is damaged", help=hint) from None
    return shape, is_fortran, stored, file.tell()


def _is_foreign(dtype: np.dtype[Any]) -> bool:
    """Whether it is a type such as bf16, which `.npy` has no name for and stores as plain bytes."""
    return not issubclass(dtype.type, np.number)


def _stand_in(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """What a foreign type is saved as. There are several of one byte, so a field's name says which."""
    return np.dtype([(dtype.name, "V1")] if dtype.itemsize == 1 else f"V{dtype.itemsize}")


def _encode(array: Array, *, raw: bool) -> bytes:
    if raw:
        return array.view(f"u{array.itemsize}").astype(f"<u{array.itemsize}", copy=False).tobytes()
    file = io.BytesIO()
    np.save(
        file, array.view(_stand_in(array.dtype)) if _is_foreign(array.dtype) else array, allow_pickle=False
    )
    return file.getvalue()


def _declared_shape(buffer: Buffer) -> list[int | None]:
    return [int(extent.value) if isinstance(extent, Const) else None for extent in buffer.shape]


def _declaration(buffer: Buffer) -> str:
    return f"{buffer.dtype}{wording.shape(['?' if n is None else n for n in _declared_shape(buffer)])}"


def _raw_shape(path: str, count: int, buffer: Buffer, defined: Collection[str]) -> list[int]:
    declared = _declared_shape(buffer)
    known = [n for n in declared if n is not None]
    if len(known) == len(declared) and math.prod(known) == count:
        return known
    names = {axis: name for axis, name in enumerate(buffer.size_names) if name and name not in defined}
    unknown = [axis for axis, n in enumerate(declared) if n is None]
    open_axes = unknown or list(names)
    unit = math.prod(n for axis, n in enumerate(declared) if n is not None and axis not in open_axes)
    if len(open_axes) == 1 and count and unit and count % unit == 0:
        return [count // unit if n is None or axis in open_axes else n for axis, n in enumerate(declared)]
    size = buffer.dtype.size
    needed = f"{'a multiple of ' * bool(unknown)}{wording.count(math.prod(known) * size, 'byte')}"
    hint = "a raw file has no header, so check the type and the shape that it was written with"
    if len(open_axes) > 1:
        settings = " ".join(f"-D {name}=..." for name in dict.fromkeys(names.values()))
        hint = "its length can settle only one dimension; use a `.npy` file"
        hint += "" if unknown else f", or give the sizes with `{settings}`"
    raise Fault(
        "input",
        f"`{path}` has {wording.count(count * size, 'byte')}, "
        f"but `{buffer.name}` is {_declaration(buffer)}, which takes {needed}",
        help=hint,
    )
