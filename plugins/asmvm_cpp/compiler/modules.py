"""Compiles a translation unit to LLVM IR, with no passes run."""

import contextlib
import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from asmvm.plugin import Fault
from asmvm_cpp.compiler import cache, errors, headers, rewriting, toolchain
from asmvm_cpp.compiler.sources import Sources, absolute

_LANGUAGE = (
    "-std=gnu++20 -fgnuc-version=4.2.1 -fcxx-exceptions -fexceptions -fignore-exceptions -fno-builtin "
    "-fno-delete-null-pointer-checks -fno-threadsafe-statics -ffp-contract=off "
    "-ffloat16-excess-precision=none -fbfloat16-excess-precision=none"
)
_CODE = (
    "-O1 -disable-llvm-passes -disable-llvm-verifier -relaxed-aliasing -fno-jump-tables "
    "-mrelocation-model static -debug-info-kind=constructor -dwarf-version=4 "
    "-fdebug-compilation-dir=/ -disable-free"
)
_MESSAGES = "-w -Wno-c++11-narrowing -ferror-limit 10 -fno-caret-diagnostics -fno-diagnostics-fixit-info"
_UNUSABLE = re.compile(r"error: .*(?:PCH|AST|precompiled) (?:file|header)")


def macro_flags(macros: Mapping[str, object]) -> list[str]:
    return [f"-D{name}={value}" for name, value in _spelled(macros).items()]


def _spelled(macros: Mapping[str, object]) -> dict[str, str]:
    for name, value in macros.items():
        if not re.fullmatch(r"(?!defined$)[A-Za-z_]\w*", str(name)) or not _is_one_line(str(value)):
            hint = "a macro has a C++ name, and a value of one line that leaves no comment open"
            raise Fault("input", f"cannot define the macro {name!r} as {value!r}", help=hint)
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in macros.items()}


def _is_one_line(value: str) -> bool:
    """Whether the line after its `#define` is still code."""
    return not re.search(r"[\n\r\0]|\\\s*$", value) and rewriting.code_of(f"{value}\n;").endswith(";")


def compile_module(sources: Sources, macros: Mapping[str, object]) -> str:
    values = _spelled(macros)
    early = {name: value for name, value in values.items() if headers.depend_on(name, sources.library)}
    # The other macros are defined after the preamble, so that `-D T=half` cannot spoil a template in it.
    late = "".join(f"#define {name} {value}\n" for name, value in values.items() if name not in early)
    common = ["-cc1", *toolchain.TARGET, *f"{_LANGUAGE} {_CODE} {_MESSAGES}".split()]
    library = sources.library
    common += [
        *toolchain.system_flags(),
        *(library.flags if library else []),
        f"-I{toolchain.HEADERS}",
        *macro_flags(early),
    ]
    flags = [*common, *(f"-I{folder}" for folder in sources.folders)]
    preamble, texts = headers.preamble(sources), sources.rewritten()
    key = cache.key(
        headers.digest(), library.digest if library else "", preamble, late, json.dumps([flags, texts])
    )
    if (module := cache.load(key)) is not None:
        return module
    outcome = None
    adjusted = library.rewritten if library else {}
    if precompiled := headers.precompiled(preamble, common, library):
        # Its key vouches for it; clang's own check would refuse it when a header has merely been touched.
        more = ["-fno-validate-pch", "-include-pch", str(precompiled)]
        with contextlib.suppress(toolchain.Crash):
            outcome, opened = _compile(late, texts, adjusted, [*flags, *more])
        if outcome is None or _UNUSABLE.search(outcome.messages):
            outcome = None
            with contextlib.suppress(OSError):
                precompiled.unlink()
    if outcome is None:
        outcome, opened = _compile(preamble + late, texts, adjusted, flags)
    # The key must cover every file, so it is found only once these have been added.
    if unforeseen := [path for path in opened if sources.is_users(path) and path not in sources.files]:
        sources.add(unforeseen)
        return compile_module(sources, macros)
    if not outcome.succeeded:
        raise errors.refusal(outcome.messages, sources, values)
    if not sources.mention(r"#\s*embed\b"):
        cache.store(key, outcome.output)
    return outcome.output


def _compile(
    head: str, texts: Mapping[str, str], adjusted: Mapping[str, str], flags: Sequence[str]
) -> tuple[toolchain.Outcome, list[str]]:
    """Compiles `head` and the first of `texts`, and lists the files that it included.

    `adjusted` are a library's texts.
    Clang reads copies, so a file that is saved meanwhile cannot be cached under its old content.
    """
    with (
        tempfile.TemporaryDirectory(prefix="asmvm-") as scratch,
        toolchain.remapped(texts) as copies,
        toolchain.overlaid(adjusted) as overlay,
    ):
        listing = Path(scratch, "included")
        forced = Path(scratch, "head")
        forced.write_text(f'#line 1 "<command line>"\n{head}', "utf-8", "replace")
        arguments = [
            *flags,
            "-include",
            str(forced),
            "-header-include-file",
            str(listing),
            "-emit-llvm",
            "-o",
            "-",
        ]
        outcome = toolchain.clang([*arguments, *copies, *overlay, "-x", "c++", next(iter(texts))])
        lines = listing.read_text("utf-8", "surrogateescape").splitlines() if listing.exists() else []
    return outcome, [absolute(re.sub(r"\\(.)", r"\1", line)) for line in lines if scratch not in line]
