"""The user's files that a translation unit is made of."""

import functools
import os
import re
from collections.abc import Iterable, Sequence

from asmvm.plugin import Fault, Source, limits, wording
from asmvm_cpp.compiler import rewriting, toolchain
from asmvm_cpp.compiler.libraries import DEBUG_PREFIX, Library

_INCLUDE = re.compile(r'(?:#[ \t]*include(?:_next)?|__has_include[ \t]*\()[ \t]*([<"])([^">\n]+)[">]')
_ASCEND_C = re.compile(r"(?:basic_api/)?kernel_(?:operator|basic_intf)\w*\.h")


class Sources:
    """The main file and all that it may include, whatever its conditions say, by absolute path."""

    def __init__(self, main: Source, include: Sequence[str], library: Library | None = None) -> None:
        self.main, self.library = main, library
        self.path = absolute(main.name)
        self.folders = [absolute(os.path.join(folder, "")) for folder in include]
        self.files = {self.path: main}
        self.is_ascend_c = False
        """Whether any of them includes that library."""
        self.includes_library = False
        """Whether any of them includes a file of `library`."""
        self._includes_pto = False
        self.slow_headers: list[str] = []
        """Those of the library's that they include, and that are precompiled wherever the line stands."""
        self._others: dict[str, Source] = {}
        self._follow(self.path)

    @property
    def has_only_intrinsics(self) -> bool:
        """Whether there is code for a core, but no library's header to bring the intrinsics in."""
        has_library = self.is_ascend_c or self._includes_pto or self.includes_library
        return not has_library and self.mention(r"\b(?:__global__|__aicore__|aicore|AICORE)\b")

    def add(self, paths: Iterable[str]) -> None:
        """Takes in files that only the preprocessor could find, as through `#include MACRO`."""
        for path in paths:
            if path not in self.files:
                self.files[path] = self.read(path)
                self._follow(path)

    def read(self, path: str) -> Source:
        """Any file that the compiler names; one that cannot be read is empty."""
        path = absolute(path.removeprefix(DEBUG_PREFIX))
        if path not in self.files and path not in self._others:
            self._others[path] = Source(self._shown(path), _text_of(path))
        return self.files.get(path) or self._others[path]

    def is_users(self, path: str) -> bool:
        """For a path in the compiler's messages, where nothing marks the library's."""
        return is_users(path) and not (self.library and self.library.holds(path))

    def rewritten(self) -> dict[str, str]:
        """What the compiler is to see of each file."""
        return {path: rewriting.rewrite(source.text) for path, source in self.files.items()}

    def mention(self, pattern: str) -> bool:
        texts = (source.text for source in self.files.values() if re.search(pattern, source.text))
        return any(re.search(pattern, rewriting.code_of(text)) for text in texts)

    def _follow(self, first: str) -> None:
        pending = [first]
        for path in pending:
            for bracket, name in _INCLUDE.findall(self.files[path].text):
                found = self.find(name, path if bracket == '"' else None)
                self.includes_library |= bool(found and self.library and self.library.holds(found))
                self._includes_pto |= name.startswith("pto/")
                if self.library and name in self.library.layout.slow and name not in self.slow_headers:
                    self.slow_headers.append(name)
                if found and found not in self.files and self.is_users(found):
                    self.files[found] = self.read(found)
                    pending.append(found)
                elif found not in self.files and _ASCEND_C.fullmatch(name):
                    self.is_ascend_c = True
            if len(self.files) > limits.INCLUDES:
                raise Fault("limit", f"the file includes more than {limits.INCLUDES} others")

    def find(self, name: str, beside: str | None) -> str | None:
        """As clang does. Our headers come before the user's folders, which may well hold the vendor's."""
        first = self.library.folders if self.library else []
        folders = [
            *([os.path.dirname(beside)] if beside else []),
            *first,
            str(toolchain.HEADERS),
            *self.folders,
        ]
        paths = (os.path.join(folder, name) for folder in folders)
        return next((absolute(path) for path in paths if os.path.isfile(path)), None)

    def _shown(self, path: str) -> str:
        is_near = not os.path.isabs(self.main.name) and path.startswith(os.path.join(os.getcwd(), ""))
        return os.path.relpath(path) if is_near else path


def absolute(path: str) -> str:
    """Links are kept, except before a `..`, which leaves the folder that a link leads to."""
    before, up, after = path.rpartition(f"..{os.sep}")
    return os.path.abspath(os.path.join(os.path.realpath(before + up), after) if up else path)


@functools.cache
def is_users(path: str) -> bool:
    """Whether a file in debug information is neither one of our headers, a library's nor the compiler's."""
    ours = (os.path.join(folder, "") for folder in (toolchain.HEADERS, toolchain.zig().parent))
    return not path.startswith(("<", DEBUG_PREFIX, *ours))


def _text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    if os.path.getsize(path) > limits.SOURCE_BYTES:
        raise Fault("limit", f"`{path}` is larger than {wording.size(limits.SOURCE_BYTES)}")
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError as error:
        raise Fault("input", f"cannot read `{path}`: {error.strerror}") from None
