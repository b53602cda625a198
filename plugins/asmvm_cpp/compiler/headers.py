"""Our own headers, and the precompiled form that spares clang from reading them after every edit."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from asmvm_cpp.compiler import cache, rewriting, toolchain
from asmvm_cpp.compiler.libraries import Library
from asmvm_cpp.compiler.sources import Sources

_DEFINE = re.compile(r"#\s*define\s+(\w+)")
_GUARD = re.compile(r"\A\s*#\s*ifndef\s+(\w+)\s*#\s*define\s+\1[ \t]*$", re.MULTILINE)
_INCLUDE = re.compile(r'#\s*include\s*([<"])([^">]+)[">]')
# The vendor's headers bring these in. They are slow to read, so ours leave them to the files that use them.
_IMPLIED = {
    "algorithm": r"std::(?:m(?:in|ax)\w*|fill\w*|copy\w*|clamp|swap|sort|reverse|find\w*|transform|equal)\b",
    "array": r"std::array\b",
    "climits": r"\b(?:U?(?:INT|LONG|LLONG|SHRT|CHAR)_M(?:IN|AX)|CHAR_BIT)\b",
    "cmath": r"std::(?:f?abs|ceil|floor|round|sqrt|pow|exp|log2?|isnan|isinf)\b|\b(?:INFINITY|NAN)\b",
    "cstring": r"std::mem\w+",
    "limits": r"std::numeric_limits\b",
    "utility": r"std::(?:move|forward|pair|make_pair|declval|\w*(?:index|integer)_sequence)\b",
}


@functools.cache
def _texts() -> dict[str, str]:
    paths = sorted(os.path.join(top, name) for top, _, names in os.walk(toolchain.HEADERS) for name in names)
    return {path: Path(path).read_text("utf-8", "replace") for path in paths}


@functools.cache
def digest() -> str:
    return cache.key(toolchain.identity(), *(part for pair in _texts().items() for part in pair))


@functools.cache
def public_names() -> frozenset[str]:
    """Roughly: the types, functions and instructions that they declare."""
    code = rewriting.code_of("".join(_texts().values()))
    found = re.findall(
        r"\b(?:struct|class|namespace) (\w+) [{:]|\b(\w{3,})\(|\b([TM][A-Z][A-Z0-9_]+)\b", code
    )
    return frozenset("".join(each) for each in found)


def is_ours(path: str) -> bool:
    return os.path.normpath(path) in _texts()


@functools.cache
def _conditions() -> str:
    return " ".join(re.findall(r"# *(?:el)?if(?:\\\n|.)*", "".join(_texts().values())))


def depend_on(macro: str, library: Library | None) -> bool:
    """Whether our headers, the library's or the standard ones may test it."""
    if library and library.depends_on(macro):
        return True
    return macro.startswith("_") or macro == "NDEBUG" or bool(re.search(rf"\b{macro}\b", _conditions()))


def preamble(sources: Sources) -> str:
    """What is read before the file's first line: the prelude, and the headers that the file starts with."""
    implied = [name for name, use in _IMPLIED.items() if sources.mention(use)]
    # Ascend C usually follows a header with code of the host's, and is too slow to read after every edit.
    library = ["kernel_operator.h"] * sources.is_ascend_c
    names = dict.fromkeys(
        [
            "asmvm/prelude.h",
            *([sources.library.layout.prelude] if sources.library else []),
            *["asmvm/intrinsics.h"] * sources.has_only_intrinsics,
            *implied,
            *library,
            *sources.slow_headers,
            *_leading_includes(sources),
        ]
    )
    return "".join(f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in names)


def precompiled(text: str, flags: Sequence[str], library: Library | None) -> Path | None:
    """A preamble in precompiled form, or None if that cannot be made or kept."""
    key = cache.key(digest(), library.digest if library else "", *flags, text)
    if not cache.find(key):
        texts = library.rewritten if library else {}
        with contextlib.suppress(OSError), cache.writing(key) as path, toolchain.overlaid(texts) as copies:
            more = ["-emit-pch", "-fpch-instantiate-templates", "-fno-temp-file", "-o", str(path)]
            if not toolchain.clang([*flags, *more, *copies, "-x", "c++-header", "-"], text).succeeded:
                path.unlink(missing_ok=True)
    return cache.find(key)


def _leading_includes(sources: Sources) -> Iterator[str]:
    """The headers, ours or standard, that come before anything of the user's that could change them."""
    pending = _directives(sources.main.text, sources.path)
    opened = {sources.path}
    while pending:
        line, path = pending.pop()
        if included := _INCLUDE.fullmatch(line):
            found = sources.find(included[2], path if included[1] == '"' else None)
            if found not in sources.files:
                yield included[2]
            elif found not in opened:
                opened.add(found)
                pending += _directives(sources.files[found].text, found)
        elif line != "#pragma once" and (
            not (defined := _DEFINE.match(line)) or depend_on(defined[1], sources.library)
        ):
            return


def _directives(text: str, path: str) -> list[tuple[str, str]]:
    """The lines that say anything, last first."""
    code = _GUARD.sub("", rewriting.without_comments(text).replace("\\\n", " "))
    return [(line.strip(), path) for line in reversed(code.split("\n")) if line.strip()]
