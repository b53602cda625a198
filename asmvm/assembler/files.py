"""Reads a program's files, and remembers them so that it can be assembled again."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from asmvm import limits
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Source, packaged_programs
from asmvm.model.front_ends import Translated

Folders = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def folder_names(folders: Folders) -> tuple[str, ...]:
    return tuple(
        os.fspath(each) for each in ([folders] if isinstance(folders, str | os.PathLike) else folders)
    )


def check_size(text: str) -> None:
    """Refuse what is too large to be a program, before it is cut into lines."""
    if len(text) > limits.SOURCE_BYTES:
        raise too_much_text()
    ending = max("\n\r", key=text.count)
    if text.count(ending) > limits.FILE_LINES:
        raise Fault("limit", f"a file may have {limits.FILE_LINES:,} lines", help="use loops")
    if max(map(len, text.split(ending))) > limits.LINE_CHARACTERS:
        raise Fault("limit", f"a line may have {limits.LINE_CHARACTERS:,} characters", help="split it")


def too_much_text() -> Fault:
    return Fault("limit", f"a program may have {wording.size(limits.SOURCE_BYTES)} of text", help="use loops")


def read_source(path: str | os.PathLike[str]) -> Source:
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            data = file.read(limits.SOURCE_BYTES + 1)
        if len(data) > limits.SOURCE_BYTES:
            raise too_much_text()
        text = data.decode("utf-8")
        if "\0" in text:
            raise _not_utf8(name, data, data.index(0))
        check_size(text)
        return Source(name, text)
    except UnicodeDecodeError as error:
        raise _not_utf8(name, data, error.start) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Fault("input", f"cannot read `{name}`: {cause.lower()}", help="check the path") from None


def _not_utf8(name: str, data: bytes, position: int) -> Fault:
    line = len(data[: position + 1].splitlines())
    message = f"`{name}` is not UTF-8: byte {data[position]:#04x} on line {line} cannot be read"
    return Fault("syntax", message, help="save it as UTF-8; GBK and UTF-16 are the usual culprits")


class Includes:
    """Finds included files: beside the file that includes them, in `folders`, then in the package."""

    def __init__(self, folders: Sequence[str] = ()) -> None:
        self._folders = folders
        self._found: dict[tuple[str, str], Source] = {}

    def __call__(self, name: str, including: Source) -> Source:
        key = name, including.name
        if key not in self._found:
            folders = Path(including.name).parent, *map(Path, self._folders), packaged_programs()
            path = next((folder / name for folder in folders if os.path.isfile(folder / name)), None)
            if path is None:
                given = "".join(f"in `{folder}`, " for folder in self._folders)
                hint = f"it is looked for beside this file, {given}then among the packaged programs"
                raise Fault("name", f"there is no file `{name}` to include", help=hint)
            self._found[key] = read_source(path)
        return self._found[key]

    def files_read(self, main: Source) -> list[str]:
        translated = main.files if isinstance(main, Translated) else []
        return [main.name, *translated, *(source.name for source in self._found.values())]
