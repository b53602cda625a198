"""Which function of a module to run."""

import functools
import os
import re
from typing import NamedTuple

from asmvm.plugin import Fault, wording
from asmvm_cpp.compiler.index import SYMBOL, index_of
from asmvm_cpp.compiler.sources import is_users

_LISTED = 12
# The debug information spells the arguments of a template without their aliases.
_ALIASES = {
    "half": "_Float16",
    "float16_t": "_Float16",
    "bfloat16_t": "__bf16",
    "float32_t": "float",
    "aclFloat16": "unsigned short",
    "int8_t": "signed char",
    "uint8_t": "unsigned char",
    "int16_t": "short",
    "uint16_t": "unsigned short",
    "int32_t": "int",
    "uint32_t": "unsigned int",
    "int64_t": "long",
    "uint64_t": "unsigned long",
}


class Function(NamedTuple):
    symbol: str
    name: str
    """With its namespaces and the arguments of its template."""
    is_kernel: bool
    is_root: bool
    """Other files can call it, and no function of the user's in this one does."""


@functools.lru_cache(maxsize=2)
def functions_of(module: str) -> list[Function]:
    """Those that the user's files define."""
    index = index_of(module)
    nodes = index.items

    def field(node: str, name: str) -> str:
        found = re.search(rf'[( ]{name}: (?:"([^"]*)"|(!\d+))', nodes.get(node, ""))
        return _unescaped(found[1] or found[2] or "") if found else ""

    def qualified(node: str) -> str:
        outer = qualified(field(node, "scope")) if field(node, "scope") in nodes else ""
        return "::".join(filter(None, (outer, field(node, "name"))))

    found, used = [], set()
    for symbol, text in index.functions.items():
        linkage, _, rest = text[: text.index("\n")].partition("@")
        node = "".join(re.findall(r"!dbg (!\d+)", rest))
        file = field(node, "file")
        path = os.path.join(field(file, "directory"), field(file, "filename"))
        if field(node, "name") and is_users(path) and "DIFlagArtificial" not in nodes[node]:
            used |= set(re.findall(SYMBOL, text)) - {symbol}
            is_exported = not re.search("internal|linkonce", linkage)
            found.append(Function(symbol, qualified(node), 'section "asmvm_kernel"' in rest, is_exported))
    return [each._replace(is_root=each.is_root and each.symbol not in used) for each in found]


def choose(functions: list[Function], wanted: str | None) -> Function:
    kernels = [each for each in functions if each.is_kernel]
    roots = [each for each in functions if each.is_root and not each.is_kernel and each.name != "main"]
    if wanted is None:
        matches = kernels or roots
        if not matches:
            hint = "mark one `__global__`; a template needs an instance: `template void k<float>(float*);`"
            raise Fault("input", "the file defines no kernel", help=hint)
    elif not (matches := _matching(functions, wanted)):
        names = {each.name.partition("<")[0] for each in functions}
        close = "" if wanted.partition("<")[0] in names else wording.suggestion(wanted, names)
        hint = "\n".join(filter(None, (close, _choices(kernels + roots or functions))))
        raise Fault("input", f"the file defines no function `{wanted}`", help=hint)
    if len(matches) > 1:
        what = (
            f"`{wanted}` fits {len(matches)} functions" if wanted else f"the file has {len(matches)} kernels"
        )
        raise Fault("input", what, help=_choices(matches if wanted else kernels + roots))
    return matches[0]


def _matching(functions: list[Function], wanted: str) -> list[Function]:
    if exact := [each for each in functions if each.symbol.strip('"') == wanted]:
        return exact
    name = _plain(wanted)
    # An argument is matched whole, so that `k<1` does not fit `k<16>`.
    start = re.escape(name) + (r"(?!\w)" if name[-1:].isalnum() else "")
    for pattern in (
        rf"{re.escape(name)}$",
        rf"(\w+::)*{start if '<' in name else re.escape(name) + '(<|$)'}",
    ):
        if found := [each for each in functions if re.match(pattern, _plain(each.name))]:
            return found
    return []


def _plain(name: str) -> str:
    name = re.sub(r"\w+", lambda word: _ALIASES.get(word[0], word[0]), name)
    return re.sub(r"\s+|(?<=\d)[UL]+\b", "", name)


def _choices(functions: list[Function]) -> str:
    names = [each.name for each in functions]
    shown = [each.name if names.count(each.name) == 1 else each.symbol for each in functions[:_LISTED]]
    lines = [f"  {name.replace('_Float16', 'half').replace('__bf16', 'bfloat16_t')}" for name in shown]
    more = [f"  and {len(functions) - _LISTED} more"] if len(functions) > _LISTED else []
    return "\n".join(["choose with `--entry`, by a name or its start:", *lines, *more]) if lines else ""


def _unescaped(text: str) -> str:
    data = re.sub(rb"\\(\\|\w\w)", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode())
    return os.fsdecode(data)
