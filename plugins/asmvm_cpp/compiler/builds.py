"""Decides which kinds of core run a kernel, and builds it for each."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from asmvm.plugin import Architecture, Fault, Untranslatable
from asmvm_cpp.compiler import cores, entries
from asmvm_cpp.compiler.index import SYMBOL
from asmvm_cpp.compiler.linking import linked
from asmvm_cpp.compiler.modules import compile_module
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.compiler.specialising import Folder, specialise

DEFAULT_ARCH = "2201"
_FAMILIES = {"2201": (220, "C220"), "3510": (310, "C310")}
"""For each chip that the headers know, `__CCE_AICORE__` and the name in its `__DAV_` macros."""
_KINDS = {"cube": "CUBE", "vector": "VEC"}
_KIND_MACRO = r"\b__DAV_(?:C\d+_)?(CUBE|VEC)__\b"
_KIND_TEST = rf"{_KIND_MACRO}|\b(?:ASCEND_IS_(?:NOT_)?AI[CV]|g_coreType|EngineType)\b"
_POSITIONS = (r"\b(?:[AB][12]|CO1|L1|L0[ABC])\b", r"\b(?:VEC(?:IN|OUT|CALC)|LCM|UB)\b")
"""How Ascend C names the memories of a cube core, and of a vector core."""
_ANY_EFFECT = r"\b(?:store|call|atomicrmw) "
_OPERAND_IN_MEMORY = r"@asmvm_(?:element|source|destination|tensor|tile)\("
_WITHOUT_EFFECT = re.compile(
    r"\n *#dbg_.*|\n.*@(?:asmvm_launch|asmvm_new_(?:tile|name)|llvm\.lifetime).*|[!#]\d+"
)


class Builds(NamedTuple):
    entry: entries.Function
    ir: dict[str | None, str]
    """By kind of core, or under None if the instructions are to decide the kind."""
    notes: list[str]
    vector_cores: int = 2
    """In a block that has a cube core too."""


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


def require_same_chip(chip: Architecture, defines: Mapping[str, object]) -> None:
    """Otherwise one chip's code would be checked by another's rules."""
    if (named := str(defines.get("__NPU_ARCH__", chip.name))) != chip.name:
        message = f"`-D __NPU_ARCH__={named}` contradicts the chip, which is {chip.name}"
        raise Fault("input", message, help="leave it out, and choose the chip with `--arch`")


def build(
    sources: Sources,
    entry: str | None,
    chip: Architecture,
    defines: Mapping[str, object],
    fold: Folder,
    others: Sequence[Sources] = (),
) -> Builds:
    """`others` may define functions that the entry calls."""

    def specialised(kind: str | None, module: str, symbol: str) -> str:
        def other_module(other: Sources) -> str:
            if kind is None and _tells_kinds_apart(other):
                message = f"`{other.main.name}` tells the kinds of core apart, but the kernel names no kind"
                raise Fault("not-modelled", message, help="mark it `__vector__`, `__cube__` or `__mix__`")
            return compile_module(other, chip_macros(chip, kind) | dict(defines))

        return specialise(linked(module, symbol, others, other_module), symbol, fold)

    def compiled(kinds: Sequence[str | None]) -> dict[str | None, str]:
        return _modules(sources, {kind: chip_macros(chip, kind) | dict(defines) for kind in kinds})

    ir: dict[str | None, str]
    if marked := cores.mentioned(sources):
        function, modules = _choose(compiled(marked), entry)
        block = cores.asked_by(function.symbol, next(iter(modules.values())))
        if block and marked == cores.mentioned(sources):
            wanted = {kind: module for kind, module in modules.items() if kind in block.kinds}
            ir = {kind: specialised(kind, module, function.symbol) for kind, module in wanted.items()}
            return Builds(function, ir, [], block.vectors)

    chosen = set(re.findall(_KIND_MACRO, " ".join(map(str, defines))))
    kinds: list[str | None] = [kind for kind, word in _KINDS.items() if word in chosen]
    kinds = kinds or ([*_KINDS] if _tells_kinds_apart(sources) else [None])
    modules = compiled(kinds)
    if (kinds == [None] and _tells_kinds_apart(sources)) or marked != cores.mentioned(sources):
        # The macro is in a file that only the preprocessor could find.
        return build(sources, entry, chip, defines, fold, others)
    function, modules = _choose(modules, entry)
    ir = {kind: specialised(kind, module, function.symbol) for kind, module in modules.items()}
    if chosen or len(ir) == 1:
        return Builds(function, ir, [])

    bodies = {kind: _body(text, function.symbol) for kind, text in ir.items()}
    if bodies["cube"] == bodies["vector"]:
        return Builds(function, {None: ir["vector"]}, [])
    # Ascend C runs its flags and barriers on both kinds, so they do not show that a kind is needed.
    work = (
        _OPERAND_IN_MEMORY
        if sources.is_ascend_c and re.search(_OPERAND_IN_MEMORY, "".join(bodies.values()))
        else _ANY_EFFECT
    )
    busy = [kind for kind, body in bodies.items() if re.search(work, body)]
    # A PTO kernel that asks which vector core it is on counts on a block's having two.
    if len(busy) == 1 and (sources.is_ascend_c or "SUBBLOCK" not in bodies["vector"]):
        note = f"a block is one {busy[0]} core, since the other kind would have nothing to do"
        return Builds(function, {busy[0]: ir[busy[0]]}, [note])
    return Builds(function, ir, [])


def _tells_kinds_apart(sources: Sources) -> bool:
    if sources.library and sources.is_ascend_c:
        return True  # Each of that library's functions does.
    return sources.mention(_KIND_TEST) or (sources.is_ascend_c and all(map(sources.mention, _POSITIONS)))


def _choose(
    modules: Mapping[str | None, str], entry: str | None
) -> tuple[entries.Function, dict[str | None, str]]:
    """The function to run, and the modules that define it."""
    defined = {kind: {each.symbol: each for each in entries.functions_of(modules[kind])} for kind in modules}
    function = entries.choose([*{s: f for each in defined.values() for s, f in each.items()}.values()], entry)
    return function, {kind: modules[kind] for kind in modules if function.symbol in defined[kind]}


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
