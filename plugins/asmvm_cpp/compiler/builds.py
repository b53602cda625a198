"""Decides which kinds of core run a kernel, and builds it for each."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from asmvm.plugin import Architecture, Fault, Untranslatable
from asmvm_cpp.compiler import entries
from asmvm_cpp.compiler.index import SYMBOL
from asmvm_cpp.compiler.modules import compile_module
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.compiler.specialising import specialise

DEFAULT_ARCH = "2201"
_FAMILIES = {"2201": (220, "C220"), "3510": (310, "C310")}
"""For each chip that the headers know, `__CCE_AICORE__` and the name in its `__DAV_` macros."""
_KINDS = {"cube": "CUBE", "vector": "VEC"}
_KIND_MACRO = r"\b__DAV_(?:C\d+_)?(CUBE|VEC)__\b"
_WITHOUT_EFFECT = re.compile(r"\n *#dbg_.*|\n.*@(?:asmvm_launch|asmvm_new_tile|llvm\.lifetime).*|[!#]\d+")


class Builds(NamedTuple):
    entry: entries.Function
    ir: dict[str | None, str]
    """By kind of core, or under None if the instructions are to decide the kind."""
    notes: list[str]


def chip_macros(chip: Architecture, kind: str | None) -> dict[str, object]:
    """What the vendor's compiler defines. A build for no one kind of core has the macros of both."""
    if chip.name not in _FAMILIES:
        hint = f"run it with `--arch {'` or `--arch '.join(_FAMILIES)}`"
        raise Fault("not-modelled", f"C++ kernels are not modelled on {chip.name}", help=hint)
    version, family = _FAMILIES[chip.name]
    macros: dict[str, object] = {"__CCE__": 1, "__CCE_AICORE__": version, "__NPU_ARCH__": chip.name}
    for word in [_KINDS[kind]] if kind else _KINDS.values():
        macros |= {f"__DAV_{word}__": 1, f"__DAV_{family}_{word}__": 1}
    return macros | {f"__DAV_{family}__": 1}


def build(sources: Sources, entry: str | None, chip: Architecture, defines: Mapping[str, object]) -> Builds:
    chosen = set(re.findall(_KIND_MACRO, " ".join(map(str, defines))))
    kinds: list[str | None] = [kind for kind, word in _KINDS.items() if word in chosen]
    kinds = kinds or ([*_KINDS] if sources.mention(_KIND_MACRO) else [None])
    modules = _modules(sources, {kind: chip_macros(chip, kind) | dict(defines) for kind in kinds})
    if kinds == [None] and sources.mention(_KIND_MACRO):
        # The macro is in a file that only the preprocessor could find.
        return build(sources, entry, chip, defines)
    defined = {kind: {each.symbol: each for each in entries.functions_of(modules[kind])} for kind in kinds}
    function = entries.choose([*{s: f for kind in kinds for s, f in defined[kind].items()}.values()], entry)
    ir = {
        kind: specialise(modules[kind], function.symbol) for kind in kinds if function.symbol in defined[kind]
    }
    if chosen or len(ir) == 1:
        return Builds(function, ir, [])

    bodies = {kind: _body(text, function.symbol) for kind, text in ir.items()}
    if bodies["cube"] == bodies["vector"]:
        return Builds(function, {None: ir["vector"]}, [])
    busy = [kind for kind, body in bodies.items() if re.search(r"\b(store|call|atomicrmw) ", body)]
    # A kernel that asks which vector core it is on counts on a block's having two.
    if len(busy) == 1 and "SUBBLOCK" not in bodies["vector"]:
        note = f"a block is one {busy[0]} core, since the other kind would have nothing to do"
        return Builds(function, {busy[0]: ir[busy[0]]}, [note])
    return Builds(function, ir, [])


def _modules(sources: Sources, macros: Mapping[str | None, Mapping[str, object]]) -> dict[str | None, str]:
    modules, refusals = {}, {}
    for kind in macros:
        try:
            modules[kind] = compile_module(sources, macros[kind])
        except Untranslatable as refusal:
            refusals[kind] = refusal.diagnostics
    found = {(each.file, each.line, each.message): each for listed in refusals.values() for each in listed}
    if found and modules:
        [failed], [other] = refusals, modules
        hint = (
            f"only the build for {failed} cores fails; "
            f"if the file is for {other} cores alone, give `-D __DAV_{_KINDS[str(other)]}__=1`"
        )
        for each in found.values():
            each.help = f"{each.help}\n{hint}".strip()
    if found:
        raise Untranslatable(*found.values())
    return modules


def _body(ir: str, symbol: str) -> str:
    """The entry's instructions and the constants that they use, without what only numbers them."""
    [start] = (found.end() for found in re.finditer(rf"\ndefine [^@\n]*@{re.escape(symbol)}\(.*", ir))
    body = _WITHOUT_EFFECT.sub("", ir[start : ir.index("\n}", start)])
    constants = dict(re.findall(rf"^{SYMBOL} = (.*?)(?:, !dbg .*)?$", ir, re.MULTILINE))
    return re.sub(SYMBOL, lambda found: constants.get(found[1], found[0]), body)
