"""What is fuzzed. Each target takes any text, and may raise only `KernelError`."""

import contextlib
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import mutations

import asmvm
from asmvm.assembler import Settings
from asmvm.assembler.files import read_source
from asmvm.assembler.translation import translate
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location, Source
from asmvm.machine.fast import cycles, replay, stretches
from asmvm.model.expressions import Const
from asmvm.model.front_ends import Translated, Untranslatable
from asmvm.model.symbols import Buffer
from asmvm.registry import installed
from asmvm.syntax import lines
from asmvm_cpp import lowering
from asmvm_cpp.compiler import builds, entries, rewriting, toolchain
from asmvm_cpp.compiler.modules import compile_module
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.compiler.specialising import specialise
from asmvm_cpp.lowering.memory.spaces import with_memories
from asmvm_cpp.statements import Statements

STEPS = 300
STEPS_FOR_REPLAY = 2500
ELEMENTS = 1 << 18
"""A program with a larger buffer is assembled but not run."""
CPP = (".cpp", ".asc")


def parse(text: str) -> None:
    """The assembly parser alone."""
    for statement in lines.statements(Source("fuzz.asm", text)):
        try:
            statement.operands()
        except Fault as fault:
            raise asmvm.KernelError([fault.located(statement.place_of(fault))]) from None


def run(text: str) -> None:
    """The assembler, then the machine."""
    _run_briefly(asmvm.assemble(text))


def devices(text: str) -> None:
    """The same on three devices, in an unkind order."""
    _run_briefly(asmvm.assemble(text, devices=3), schedule=1)


def fast(text: str) -> None:
    """Replayed loops must give what stepped ones do. Replay starts early, so that short runs reach it."""
    kernel = asmvm.assemble(text)
    with (
        mock.patch.object(stretches, "WARM_UP", 20),
        mock.patch.object(replay, "SIGHTINGS", 2),
        mock.patch.object(cycles, "_LEAST_TRIPS", 8),
    ):
        replayed = _outcome(kernel, fast=True)
    stepped = _outcome(kernel, fast=False)
    differing = [name for name in replayed | stepped if replayed.get(name) != stepped.get(name)]
    assert not differing, f"replay changes {differing}"


def pto(text: str) -> None:
    """The `.pto` parser and its lowering, then the assembler and the machine on what comes out."""
    _run_briefly(asmvm.Kernel(*translate(Source("fuzz.pto", text), None, Settings(), installed())))


def cpp(text: str) -> None:
    """All that reads C++ without clang: the rewriting, and the search for statements behind each help."""
    source = Source("fuzz.cpp", text)
    rewritten = rewriting.rewrite(source.text)
    assert rewritten.count("\n") == source.text.count("\n"), "the rewriting moves lines"
    assert len(rewriting.code_of(source.text)) == len(source.text), "blanking moves offsets"
    places = [Location(source, line, 1) for line in range(1, len(source.lines) + 1)]
    sample = places[len(text) % 7 :: 7]
    amended = Statements(source).with_lines((each, each.line % 2 == 0, ["added();"]) for each in sample)
    remaining = iter(amended)
    assert all(character in remaining for character in source.text), "adding lines loses text"


def ir(text: str) -> None:
    """The LLVM IR parser and its lowering, then the machine. Only what clang accepts can be a finding."""
    entry = re.search(r'^define dso_local [^@\n]*@"?([^"(]+)', text, re.MULTILINE)
    try:
        _run_briefly(_lowered(text, entry[1] if entry else ""))
    except asmvm.KernelError:
        raise
    except Exception:
        if toolchain.clang(["-cc1", *toolchain.TARGET, "-emit-llvm-only", "-x", "ir", "-"], text).succeeded:
            raise


def _lowered(text: str, entry: str) -> asmvm.Kernel:
    source = Source("fuzz.cpp", "")
    chip = installed().architecture(builds.DEFAULT_ARCH)
    try:
        translation = lowering.lower({None: lowering.Build(text, entry)}, chip, Sources(source, ()).read)
    except Fault as fault:
        raise asmvm.KernelError([fault.located(Location(source))]) from None
    except Untranslatable as refusal:
        raise asmvm.KernelError(refusal.diagnostics) from None
    return asmvm.Kernel(Translated(source, translation, None, {}), Settings())


def _text_of(path: Path) -> Iterator[str]:
    yield path.read_text("utf-8", "replace")


def _modules_of(path: Path) -> Iterator[str]:
    """The optimised IR of each kernel in a C++ file, if that compiles by itself."""
    macros = builds.chip_macros(installed().architecture(builds.DEFAULT_ARCH), None)
    with contextlib.suppress(Fault, Untranslatable):
        module = compile_module(Sources(read_source(path), ()), macros)
        for function in entries.functions_of(module):
            if function.is_kernel:
                yield specialise(module, function.symbol, with_memories)


class Target(NamedTuple):
    test: Callable[[str], None]
    suffixes: tuple[str, ...] = (".asm",)
    """Of the files that it starts from."""
    read: Callable[[Path], Iterator[str]] = _text_of
    mutate: Callable[..., str] = mutations.mutate

    def seeds(self, *folders: Path) -> list[str]:
        paths = sorted(path for folder in folders for path in folder.rglob("*"))
        return [text for path in paths if path.suffix in self.suffixes for text in self.read(path)]

    def attempt(self, text: str) -> None:
        """Returns if the text is accepted, or refused with diagnostics that can be shown."""
        try:
            self.test(text)
        except asmvm.KernelError as error:
            _require_refusal(error)


TARGETS = {
    "parse": Target(parse),
    "run": Target(run),
    "devices": Target(devices),
    "fast": Target(fast),
    "pto": Target(pto, (".pto",)),
    "cpp": Target(cpp, CPP),
    "ir": Target(ir, CPP, _modules_of, mutations.mutate_ir),
}


def _require_refusal(error: asmvm.KernelError) -> None:
    assert error.diagnostics and str(error)
    # Instructions and front ends are plugins, so their exceptions come out as this code.
    crashes = [each.message for each in error.diagnostics if each.code == "plugin"]
    assert not crashes, crashes[0]


def _run_briefly(kernel: asmvm.Kernel, max_steps: int = STEPS, **options: Any) -> asmvm.Result | None:
    shapes = [buffer.shape for buffer in kernel._program.buffers if isinstance(buffer, Buffer)]
    if any(math.prod(n.value if isinstance(n, Const) else 64 for n in shape) > ELEMENTS for shape in shapes):
        return None
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore", asmvm.KernelWarning)
        return kernel.run(seed=0, max_steps=max_steps, **options)


def _outcome(kernel: asmvm.Kernel, *, fast: bool) -> dict[str, object]:
    """All that a caller sees of a run, in a form that compares bit for bit."""
    try:
        result = _run_briefly(kernel, STEPS_FOR_REPLAY, fast=fast)
    except asmvm.KernelError as error:
        _require_refusal(error)
        result = error.result
    if result is None:
        return {}
    return vars(result) | {
        "outputs": {name: array.tobytes() for name, array in result.outputs.items()},
        "diagnostics": [str(each) for each in result.diagnostics],
    }
