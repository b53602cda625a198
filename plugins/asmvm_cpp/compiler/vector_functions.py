"""Marks where each `__simd_vf__` function starts and ends, since it will be inlined like any other."""

import re

from asmvm_cpp.compiler.index import DEFINITION

_SECTION = ' section "asmvm_vector_function"'
_BEGIN, _END = "asmvm_begin_function", "asmvm_end_function"
_PLACE = re.compile(r", !dbg !\d+")
_ENTRY = re.compile(r"\{\n(?:[\w.]+:.*\n)?(?:  %[\w.]+ = alloca .*\n)*")
_RETURN = re.compile(r"^  ret .*", re.MULTILINE)


def with_boundaries(module: str) -> str:
    if _SECTION not in module:
        return module
    missing = [name for name in (_BEGIN, _END) if f"@{name}(" not in module]
    declarations = (f"declare void @{name}() nomerge nounwind nocallback convergent\n" for name in missing)
    return DEFINITION.sub(lambda found: _marked(found[0]), module) + "".join(declarations)


def _marked(function: str) -> str:
    if _SECTION not in function:
        return function

    def call(name: str, near: str) -> str:
        place = _PLACE.search(near)
        return f"  call void @{name}() nomerge nounwind convergent{place[0] if place else ''}\n"

    function = _RETURN.sub(lambda found: call(_END, found[0]) + found[0], function.replace(_SECTION, ""))
    return _ENTRY.sub(lambda found: found[0] + call(_BEGIN, function[found.end() :]), function, count=1)
