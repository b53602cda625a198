"""Builds a host program. Each object and the program itself are cached by content."""

import contextlib
import functools
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from asmvm.plugin import Fault, HostProgram, Location, Untranslatable
from asmvm_cpp.compiler import cache, errors, headers, toolchain
from asmvm_cpp.compiler.builds import chip_macros
from asmvm_cpp.compiler.libraries import Library
from asmvm_cpp.compiler.modules import macro_flags
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.host import archives, selection, stubs

_FLAGS = (
    "-std=gnu++20 -O0 -fPIE -ffunction-sections -fdata-sections -ffp-contract=off -fno-strict-aliasing "
    "-DASMVM_HOST -w -Wno-c++11-narrowing -ferror-limit=10 -fno-caret-diagnostics -fno-diagnostics-fixit-info"
)
_FORCED = ("asmvm/prelude.h", "asmvm/host.h")
_COMMON = ("gtest/gtest.h", "fstream")
"""What is precompiled. With the standard headers that they bring, they are most of a test's text."""
_GTEST_MAIN = (
    "\n__attribute__((weak)) int main(int count, char** words) { return asmvm_gtest_main(count, words); }\n"
)


@functools.cache
def _system_compiler() -> str | None:
    """Its C++ library and its linker are used, since zig takes minutes to build a library of its own."""
    return (shutil.which("g++") or shutil.which("c++")) if sys.platform == "linux" else None


def build(program: HostProgram, units: Sequence[Sources], scratch: Path) -> Path:
    """The executable, in `scratch` if the cache cannot keep it."""
    builder = _Builder(program, units[0].library, scratch)
    objects = [builder.compile(sources, number) for number, sources in enumerate(units)]
    return builder.link(objects, units[0])


class _Builder:
    def __init__(self, program: HostProgram, library: Library | None, scratch: Path) -> None:
        self._flags = [*_FLAGS.split(), *(library.flags if library else []), f"-I{toolchain.HEADERS}"]
        self._chip = program.arch
        self._macros = {"__NPU_ARCH__": program.arch.name, **program.defines}
        self._arguments, self._scratch = program.arguments, scratch
        system = _system_compiler()
        self._identity = toolchain.identity() + (f" {system} {os.stat(system).st_mtime_ns}" if system else "")

    def _clang(self, arguments: Sequence[str], text: str = "") -> toolchain.Outcome:
        if _system_compiler():
            own = [
                "-target",
                f"{platform.machine()}-linux-gnu",
                "-resource-dir",
                str(toolchain.zig().parent / "lib"),
            ]
            return toolchain.clang([*own, *self._flags, *arguments], text)
        source = self._scratch / "unit.cpp"
        source.write_text(text, "utf-8", "surrogateescape")
        arguments = [str(source) if each == "-" else each for each in arguments]
        return _run([str(toolchain.zig()), "c++", "-g0", "-fno-sanitize=undefined", *self._flags, *arguments])

    def _made(self, key: str, arguments: Sequence[str], text: str = "", *, link: bool = False) -> Path | str:
        """The file that the command makes, or its messages if it fails."""
        path = self._scratch / key
        if not (kept := cache.find(key)):
            command = [*arguments, "-o", str(path)]
            outcome = _run(command) if link else self._clang(command, text)
            if not outcome.succeeded:
                return outcome.messages
            with contextlib.suppress(OSError), cache.writing(key) as partial:
                shutil.copy(path, partial)
        return kept or cache.find(key) or path

    def _precompiled(
        self, library: Library | None, copies: Sequence[str], slow: Sequence[str]
    ) -> tuple[Path, Path] | None:
        """The common headers, and a file of the macros that they define, whose guards keep them out."""
        if not _system_compiler():
            return None
        text = self._opening(library) if library else f"#include <{_FORCED[1]}>\n"
        text += "".join(f"#include <{name}>\n" for name in (*_COMMON, *slow))
        tested = {name: value for name, value in self._macros.items() if library and library.depends_on(name)}
        flags = macro_flags({**tested, "__NPU_ARCH__": self._chip.name} if library else {})
        key = cache.key(
            self._identity, *self._flags, *flags, text, headers.digest(), library.digest if library else ""
        )
        flags += copies
        header = self._made(key, [*flags, "-fpch-instantiate-templates", "-x", "c++-header", "-"], text)
        macros = self._made(cache.key(key, "macros"), [*flags, "-E", "-dM", "-x", "c++", "-"], text)
        return (header, macros) if isinstance(header, Path) and isinstance(macros, Path) else None

    def _opening(self, library: Library | None) -> str:
        """What is read before a file's first line."""
        lines = [f"#include <{name}>" for name in _FORCED]
        if library:
            # Without the device's macros a library declares too little for the functions that kernels call.
            macros = chip_macros(self._chip, None)
            lines += [f'#pragma push_macro("{name}")\n#define {name} {macros[name]}' for name in macros]
            lines += [f"#include <{name}>" for name in (library.layout.prelude, library.layout.header)]
            lines += [f'#pragma pop_macro("{name}")' for name in macros]
        return "\n".join([*lines, ""])

    def compile(self, sources: Sources, number: int) -> Path:
        library = sources.library if sources.includes_library else None
        opening = self._scratch / "opening.h"
        intrinsics = "#include <asmvm/intrinsics.h>\n" * sources.has_only_intrinsics
        opening.write_text(self._opening(library) + intrinsics, "utf-8")
        forced = ["-include", str(opening)]
        with toolchain.overlaid(library.rewritten if library else {}) as copies:
            if precompiled := self._precompiled(library, copies, sources.slow_headers if library else []):
                header, macros = precompiled
                before = ["-include", str(macros), *forced * (not library)]
                after = ["-Xclang", "-fno-validate-pch", "-include-pch", str(header)]
                # A name of the program's may clash with a header that it never asked for.
                with contextlib.suppress(Untranslatable, toolchain.Crash):
                    return self._compile(sources, number, copies, before, after)
            return self._compile(sources, number, copies, forced, [])

    def _compile(
        self, sources: Sources, number: int, copies: list[str], before: list[str], after: list[str]
    ) -> Path:
        folders = [f"-I{folder}" for folder in sources.folders]
        outcome = self._clang(
            [*copies, *before, *macro_flags(self._macros), *folders, "-E", "-x", "c++", sources.path]
        )
        if not outcome.succeeded:
            raise errors.refusal(outcome.messages, sources, self._macros)
        # The scratch folder's name would spoil the key.
        text = outcome.output.replace(str(self._scratch), "<scratch>")
        text = stubs.rewrite(selection.prune(text, self._arguments), number)
        if selection.has_cases(text) and not re.search(r"\bint\s+main\s*\(", text):
            text += _GTEST_MAIN
        key = cache.key(self._identity, *self._flags, *after, text)
        made = self._made(key, [*copies, *after, "-c", "-x", "c++", "-"], text)
        if isinstance(made, str):
            raise errors.refusal(made, sources, self._macros)
        return made

    def link(self, objects: Sequence[Path], first: Sources) -> Path:
        archive = first.library.host_sources() if first.library and first.includes_library else {}
        parts = [*(each.name.partition(".")[0] for each in objects), *archive.values()]
        key = cache.key(
            "program", *parts, *([first.library.digest, headers.digest()] if first.library else [])
        )
        if kept := cache.find(key):
            return kept
        # A linker goes by the ending of a name.
        names = [str(shutil.copy(each, self._scratch / f"{number}.o")) for number, each in enumerate(objects)]
        if system := _system_compiler():
            command = [
                system,
                "-pthread",
                "-Wl,--gc-sections",
                *["-fuse-ld=gold"] * bool(shutil.which("ld.gold")),
            ]
        else:
            print(
                "linking with zig, whose first link builds the C++ library and takes minutes", file=sys.stderr
            )
            command = [str(toolchain.zig()), "c++", "-w", "-Wl,--gc-sections"]
        while isinstance(made := self._made(key, [*command, *names], link=True), str):
            needed = archives.defining(_undefined(made), archive)
            if not needed:
                raise Untranslatable(_link_fault(made).located(Location(first.main)))
            for path in needed:
                del archive[path]
                built = self._library_object(path, first)
                names.append(str(shutil.copy(built, self._scratch / f"{len(names)}.o")))
        return made

    def _library_object(self, path: str, first: Sources) -> Path:
        """One of the library's own sources, which sees nothing of the device or of the user's macros."""
        assert first.library
        key = cache.key(self._identity, *self._flags, first.library.digest, headers.digest(), path)
        key = cache.key(key, Path(path).read_bytes())
        forced = [word for name in _FORCED for word in ("-include", str(toolchain.HEADERS / name))]
        with toolchain.overlaid(first.library.rewritten) as copies:
            made = self._made(key, [*copies, *forced * headers.is_ours(path), "-c", path])
        if isinstance(made, str):
            raise errors.refusal(made, first)
        return made


def _run(command: Sequence[str]) -> toolchain.Outcome:
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="surrogateescape",
        env=os.environ | {"LC_ALL": "C"},
    )
    return toolchain.Outcome(done.returncode == 0, done.stdout, done.stderr)


def _undefined(messages: str) -> list[str]:
    found = re.findall(r"undefined (?:reference to [`']|symbol: )(.*?)'?$", messages, re.MULTILINE)
    return list(dict.fromkeys(found))


def _link_fault(messages: str) -> Fault:
    missing = _undefined(messages)
    if "main" in missing:
        hint = "add the file with `main` or the gtest cases; a kernel alone goes to `asmvm run`"
        return Fault("name", "the program has no `main`", help=hint)
    if any(name.startswith("asmvm_") for name in missing):
        hint = "only a `__global__` function, launched with `<<<...>>>`, runs on the device"
        return Fault("name", "host code calls an instruction of the device", help=hint)
    if missing:
        more = f", and {len(missing) - 1} more" * (len(missing) > 1)
        hint = "add the file that defines it; a template needs an explicit instance there"
        return Fault("name", f"no file defines `{missing[0]}`{more}", help=hint)
    if twice := re.search(r"(?:multiple definition of [`']|duplicate symbol: )([^'\n]+)", messages):
        hint = "give only one file that defines it; a function in a header needs `inline`"
        return Fault("name", f"more than one file defines `{twice[1]}`", help=hint)
    return Fault("name", "the program cannot be linked", help="\n".join(messages.splitlines()[:6]))
