"""Compiles a translation unit to LLVM IR, with no passes run."""

import functools
import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from asmvm.plugin import Fault
from asmvm_cpp.compiler import cache, errors, toolchain
from asmvm_cpp.compiler.sources import Sources, is_users

_LANGUAGE = (
    "-std=gnu++20 -fgnuc-version=4.2.1 -fcxx-exceptions -fexceptions -fignore-exceptions -fno-builtin "
    "-fno-delete-null-pointer-checks -fno-threadsafe-statics -ffp-contract=off "
    "-ffloat16-excess-precision=none -fbfloat16-excess-precision=none"
)
_CODE = (
    "-O1 -disable-llvm-passes -disable-llvm-verifier -relaxed-aliasing -fno-jump-tables -mrelocation-model static "
    "-debug-info-kind=constructor -dwarf-version=4 -fdebug-compilation-dir=/ -disable-free"
)
_MESSAGES = "-w -Wno-c++11-narrowing -ferror-limit 10 -fno-caret-diagnostics -fno-diagnostics-fixit-info"
_PTO_HEADER = "pto/pto-inst.hpp"


def macro_flags(macros: Mapping[str, object]) -> list[str]:
    for name, value in macros.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or re.search(r"[\n\r\0]", str(value)):
            raise Fault("input", f"cannot define the macro {name!r} as {value!r}", help="write `-D NAME=VALUE`")
    return [f"-D{name}={int(value) if isinstance(value, bool) else value}" for name, value in macros.items()]


def compile_module(sources: Sources, macros: Mapping[str, object]) -> str:
    """Our headers come before the user's folders, which may well hold the vendor's."""
    flags = [
        "-cc1",
        *toolchain.TARGET,
        *f"{_LANGUAGE} {_CODE} {_MESSAGES}".split(),
        *toolchain.system_flags(),
        f"-I{toolchain.HEADERS}",
        *macro_flags(macros),
    ]
    texts = sources.rewritten()
    key = cache.key(toolchain.identity(), _headers_digest(), json.dumps([flags, sources.folders, texts]))
    if (module := cache.load(key)) is not None:
        return module
    outcome, opened = _compile(sources, texts, flags)
    if unforeseen := [path for path in opened if is_users(path) and path not in sources.files]:
        sources.add(unforeseen)
        return compile_module(sources, macros)
    if not outcome.succeeded:
        raise errors.refusal(outcome.messages, sources)
    cache.store(key, outcome.output)
    return outcome.output


def _compile(
    sources: Sources, texts: Mapping[str, str], flags: Sequence[str]
) -> tuple[toolchain.Outcome, list[str]]:
    """Also gives the files that were included. Clang reads copies, so a file saved meanwhile spoils no entry."""
    with tempfile.TemporaryDirectory(prefix="asmvm-") as scratch:
        listing = Path(scratch, "included")
        arguments = [*flags, *(f"-I{folder}" for folder in sources.folders), "-include", str(toolchain.PRELUDE)]
        for number, (path, text) in enumerate(texts.items()):
            copy = Path(scratch, str(number))
            copy.write_text(text, "utf-8", "replace")
            arguments += ["-remap-file", f"{path};{copy}"]
        arguments += ["-header-include-file", str(listing), "-emit-llvm", "-o", "-", "-x", "c++", sources.path]
        outcome = toolchain.clang(arguments)
        lines = listing.read_text("utf-8", "surrogateescape").splitlines() if listing.exists() else []
    return outcome, [os.path.abspath(re.sub(r"\\(.)", r"\1", line)) for line in lines]


@functools.cache
def _headers_digest() -> str:
    paths = sorted(os.path.join(top, name) for top, _, names in os.walk(toolchain.HEADERS) for name in names)
    return cache.key(*(part for path in paths for part in (path, Path(path).read_bytes())))
