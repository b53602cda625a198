"""Reduces a module to one entry, with every call inlined and optimised."""

import itertools
import re
from collections.abc import Callable

from asmvm.plugin import Fault, limits, wording
from asmvm_cpp.compiler import cache, structs, toolchain
from asmvm_cpp.compiler.entries import functions_of
from asmvm_cpp.compiler.index import SYMBOL, index_of
from asmvm_cpp.compiler.libraries import DEBUG_PREFIX
from asmvm_cpp.compiler.undefined import with_checks
from asmvm_cpp.compiler.vector_functions import with_boundaries

_PASSES = "-O2 -fno-unroll-loops -fno-builtin -disable-free -mllvm -enable-load-pre=false"
_LINKAGE = (
    r"(?:(?:internal|private|linkonce_odr|weak_odr|weak|available_externally|dso_local|hidden|protected) )*"
)
_HEAD = re.compile(rf"^define {_LINKAGE}([^@\n]*){SYMBOL}(\(.*?) (#\d+)(.*)$", re.MULTILINE)
_COMDAT = re.compile(r", comdat(?:\([^)]*\))?(?=, align)")
_PLACEMENT = re.compile(r' comdat(?:\([^)]*\))?| section "asmvm_kernel"')
_ARRAY_CONSTRUCTION = re.compile(r"^  br i1 %arrayctor\.done.*", re.MULTILINE)
_UNROLL_HINT = re.compile(r'!"llvm\.loop\.unroll\.(?:enable"|full"|count", i32 \d+)')
_UNROLLED = 1 << 30
"""A number for metadata that no module reaches."""
_ATTRIBUTES = re.compile(r"^attributes #.*$", re.MULTILINE)


Folder = Callable[[str, str], str]
"""Given optimised IR and its entry, it writes in the constants that the optimiser cannot find."""


def specialise(module: str, entry: str, fold: Folder) -> str:
    # Without its initialiser, a variable outside any function would be taken for a constant zero.
    reached = index_of(module).reached_from([f"@{entry}", "@llvm.global_ctors"])
    definition = index_of(module).functions[entry]
    reached = with_boundaries(reached.replace(definition, structs.taken_by_address(definition)))
    if DEBUG_PREFIX in reached:
        # The copies of a call in an unrolled loop would look like one call.
        reached = _UNROLL_HINT.sub('!"llvm.loop.unroll.disable"', reached)
    users = {each.symbol for each in functions_of(module)}
    text = _with_arrays_unrolled(_inlinable(with_checks(reached, users, index_of(module)), entry))
    optimised = _optimised(text)
    folded = fold(optimised, entry)
    return optimised if folded == optimised else _optimised(folded)


def _optimised(text: str) -> str:
    flags = ["-cc1", *toolchain.TARGET, *_PASSES.split(), "-w", "-emit-llvm", "-o", "-", "-x", "ir", "-"]

    def optimise() -> str:
        outcome = toolchain.clang(flags, text)
        if not outcome.succeeded:
            raise Fault("not-modelled", f"the compiler cannot optimise this kernel: {outcome.messages[:300]}")
        if outcome.output.count("\n  ") - outcome.output.count("\n    #dbg_") > limits.EXPANDED_STATEMENTS:
            most = wording.count(limits.EXPANDED_STATEMENTS, "operation")
            hint = "use a loop in place of repeated calls or `#pragma unroll`"
            raise Fault("limit", f"with its calls written out, the kernel has more than {most}", help=hint)
        return outcome.output

    return cache.remembered(cache.key(toolchain.identity(), *flags, text), optimise)


def _inlinable(module: str, entry: str) -> str:
    """Only the entry is visible from outside, so the optimiser drops the rest once it is inlined."""

    def head(found: re.Match[str]) -> str:
        result, symbol, parameters, attributes, rest = found.groups()
        linkage, inlining = ("dso_local", "") if symbol == entry else ("internal", " alwaysinline")
        return (
            f"define {linkage} {result}@{symbol}{parameters}{inlining} {attributes}{_PLACEMENT.sub('', rest)}"
        )

    module = _ATTRIBUTES.sub(lambda found: re.sub(r" (?:noinline|optnone)\b", "", found[0]), module)
    return _HEAD.sub(head, _COMDAT.sub("", module))


def _with_arrays_unrolled(module: str) -> str:
    """Constructs an array element by element, so that the fields of its tiles can become constants."""
    loops = itertools.count(_UNROLLED)
    module, count = _ARRAY_CONSTRUCTION.subn(lambda found: f"{found[0]}, !llvm.loop !{next(loops)}", module)
    numbers = range(_UNROLLED, _UNROLLED + count)
    return module + "".join(f'!{n} = distinct !{{!{n}, !{{!"llvm.loop.unroll.full"}}}}\n' for n in numbers)
