"""Adds to a kernel's module the device functions that it calls in the program's other files."""

import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from asmvm.plugin import Fault
from asmvm_cpp.compiler import cache, rewriting, toolchain
from asmvm_cpp.compiler.index import SYMBOL, index_of
from asmvm_cpp.compiler.sources import Sources

_DEVICE_FUNCTION = re.compile(r"(?:__aicore__|AICORE|\[aicore\]|__simd_\w+__)[^;{}()]*?(\w+)\s*\([^;{]*\{")
_DECLARED = re.compile(rf"^declare [^@\n]*{SYMBOL}", re.MULTILINE)
_FLAGS = ("-cc1", *toolchain.TARGET, "-O1", "-disable-llvm-passes", "-w", "-x", "ir")


def linked(module: str, entry: str, others: Sequence[Sources], compiled: Callable[[Sources], str]) -> str:
    """Only a file that seems to define a missing function is compiled, since most hold the host's code."""
    left = list(others)
    while left:
        missing = _DECLARED.findall(index_of(module).reached_from([f"@{entry}"]))
        if not (other := next((each for each in left if _may_define(each, missing)), None)):
            break
        left.remove(other)
        module = _joined(module, compiled(other))
    return module


def _may_define(sources: Sources, symbols: Sequence[str]) -> bool:
    names = _DEVICE_FUNCTION.findall(rewriting.code_of(sources.main.text))
    return any(symbol == name or f"{len(name)}{name}" in symbol for name in names for symbol in symbols)


def _joined(module: str, other: str) -> str:
    def join() -> str:
        with tempfile.TemporaryDirectory(prefix="asmvm-") as scratch:
            bitcode = str(Path(scratch, "other.bc"))
            outcome = toolchain.clang([*_FLAGS, "-emit-llvm-bc", "-o", bitcode, "-"], other)
            if outcome.succeeded:
                more = ["-mlink-bitcode-file", bitcode, "-emit-llvm", "-o", "-", "-"]
                outcome = toolchain.clang([*_FLAGS, *more], module)
        if not outcome.succeeded:
            raise Fault("name", "the kernel's files cannot be linked", help=outcome.messages[:300])
        return outcome.output

    return cache.remembered(cache.key(toolchain.identity(), "linked", module, other), join)
