"""Translates a C++ file to assembly."""

import re
from collections.abc import Mapping

from asmvm.plugin import Architecture, Fault, Request, Source, Translation
from asmvm_cpp import lowering
from asmvm_cpp.compiler import entries
from asmvm_cpp.compiler.modules import compile_module
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.compiler.specialising import specialise

DEFAULT_ARCH = "2201"
_FAMILIES = {"2201": (220, "C220"), "3510": (310, "C310")}
"""For each chip that the headers know, `__CCE_AICORE__` and the name in its `__DAV_` macros."""
_KINDS = {"cube": "CUBE", "vector": "VEC"}
_KIND_MACRO = r"\b__DAV_(?:C\d+_)?(?:CUBE|VEC)__\b"


def translate(source: Source, entry: str | None, arch: str | None, request: Request) -> Translation:
    chip = request.architecture(arch or DEFAULT_ARCH)
    sources = Sources(source, request.include)
    builds = build(sources, entry, chip, request.defines)
    translation = lowering.lower(builds, chip, sources.read)
    included = [each.name for each in sources.files.values() if each is not source]
    return translation._replace(files=[*translation.files, *included], defines=list(request.defines))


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


def build(
    sources: Sources, entry: str | None, chip: Architecture, defines: Mapping[str, object]
) -> dict[str | None, lowering.Build]:
    """The entry as each kind of core runs it, or under None if the instructions are to decide the kind."""
    kinds: list[str | None] = [*_KINDS] if sources.mention(_KIND_MACRO) else [None]
    modules = {kind: compile_module(sources, chip_macros(chip, kind) | dict(defines)) for kind in kinds}
    defined = {kind: {each.symbol: each for each in entries.functions_of(modules[kind])} for kind in kinds}
    functions = {symbol: each for kind in kinds for symbol, each in defined[kind].items()}
    symbol = entries.choose(list(functions.values()), entry).symbol
    texts = {kind: specialise(modules[kind], symbol) for kind in kinds if symbol in defined[kind]}
    bodies = {kind: _body(text, symbol) for kind, text in texts.items()}
    if len(texts) > 1 and len(set(bodies.values())) == 1:
        texts = {None: texts["vector"]}
    elif busy := [kind for kind, body in bodies.items() if re.search(r"\b(store|call) ", body)]:
        texts = {kind: texts[kind] for kind in busy}
    return {kind: lowering.Build(text, symbol.strip('"')) for kind, text in texts.items()}


def _body(ir: str, symbol: str) -> str:
    """The entry's instructions, without what differs between two builds of the same code."""
    start = re.search(rf"^define [^@\n]*@{re.escape(symbol)}\(.*$", ir, re.MULTILINE)
    assert start
    body = ir[start.end() : ir.index("\n}", start.end())]
    strings = dict(re.findall(r'^(@[\w.]+) = .* constant .* (c".*")', ir, re.MULTILINE))
    body = re.sub(r"\n *#dbg_.*|.*@asmvm_(?:launch|new_tile)\(.*|.*@llvm\.lifetime.*|[!#]\d+", "", body)
    return re.sub(r"@[\w.]+", lambda found: strings.get(found[0], found[0]), body)
