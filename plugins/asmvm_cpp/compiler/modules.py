"""Compiles a translation unit to LLVM IR, with no passes run."""

import contextlib
import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from asmvm.plugin import Fault
from asmvm_cpp.compiler import cache, errors, headers, toolchain
from asmvm_cpp.compiler.sources import Sources, absolute, is_users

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
_UNUSABLE = re.compile(r"error: .*(?:PCH|AST|precompiled) (?:file|header)")


def macro_flags(macros: Mapping[str, object]) -> list[str]:
    return [f"-D{name}={value}" for name, value in _spelled(macros).items()]


def _spelled(macros: Mapping[str, object]) -> dict[str, str]:
    for name, value in macros.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name)) or re.search(r"[\n\r\0]", str(value)):
            hint = "a macro has a C++ name, and a value of one line"
            raise Fault("input", f"cannot define the macro {name!r} as {value!r}", help=hint)
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in macros.items()}


def compile_module(sources: Sources, macros: Mapping[str, object]) -> str:
    common = ["-cc1", *toolchain.TARGET, *f"{_LANGUAGE} {_CODE} {_MESSAGES}".split()]
    common += [*toolchain.system_flags(), f"-I{toolchain.HEADERS}"]
    flags = [*common, *macro_flags(macros), *(f"-I{folder}" for folder in sources.folders)]
    texts = sources.rewritten()
    forced = headers.forced(sources)
    key = cache.key(headers.digest(), *forced, json.dumps([flags, texts]))
    if (module := cache.load(key)) is not None:
        return module
    outcome = None
    if precompiled := headers.precompiled(sources, common, _spelled(macros)):
        # Its key vouches for it; clang's own check would refuse it when a header has merely been touched.
        with contextlib.suppress(toolchain.Crash):
            outcome, opened = _compile(texts, [*flags, "-fno-validate-pch", "-include-pch", str(precompiled)])
        if outcome is None or _UNUSABLE.search(outcome.messages):
            outcome = None
            with contextlib.suppress(OSError):
                precompiled.unlink()
    if outcome is None:
        outcome, opened = _compile(texts, [*flags, *(f"-include{name}" for name in forced)])
    # The key must cover every file, so it is found only once these have been added.
    if unforeseen := [path for path in opened if is_users(path) and path not in sources.files]:
        sources.add(unforeseen)
        return compile_module(sources, macros)
    if not outcome.succeeded:
        raise errors.refusal(outcome.messages, sources)
    if not sources.mention(r"#\s*embed\b"):
        cache.store(key, outcome.output)
    return outcome.output


def _compile(texts: Mapping[str, str], flags: Sequence[str]) -> tuple[toolchain.Outcome, list[str]]:
    """Compiles the first of `texts`, and lists the files that it included.

    Clang reads copies, so a file that is saved meanwhile cannot be cached under its old content.
    """
    with tempfile.TemporaryDirectory(prefix="asmvm-") as scratch:
        listing = Path(scratch, "included")
        arguments = [*flags, "-header-include-file", str(listing), "-emit-llvm", "-o", "-"]
        for number, (path, text) in enumerate(texts.items()):
            if ";" in path:
                raise Fault(
                    "input", f"the compiler cannot read `{path}`", help="take the `;` out of the path"
                )
            copy = Path(scratch, str(number))
            copy.write_text(text, "utf-8", "replace")
            arguments += ["-remap-file", f"{path};{copy}"]
        outcome = toolchain.clang([*arguments, "-x", "c++", next(iter(texts))])
        lines = listing.read_text("utf-8", "surrogateescape").splitlines() if listing.exists() else []
    return outcome, [absolute(re.sub(r"\\(.)", r"\1", line)) for line in lines]
