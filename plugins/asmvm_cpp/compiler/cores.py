"""Which cores a kernel asks for: by `__vector__`, `__cube__`, `__mix__` or `KERNEL_TASK_TYPE_DEFAULT`."""

import re
from typing import NamedTuple

from asmvm.plugin import Fault
from asmvm_cpp.compiler.index import index_of
from asmvm_cpp.compiler.sources import Sources

_MIXED = r"__mix__|KERNEL_TYPE_MIX_AIC_1_[12]"
_MARKS = {
    "cube": rf"\b(?:__cube__|KERNEL_TYPE_(?:AIC_ONLY|MIX_AIC_1_0)|{_MIXED})\b",
    "vector": rf"\b(?:__vector__|KERNEL_TYPE_(?:AIV_ONLY|MIX_AIV_1_0)|{_MIXED})\b",
}
_CALL = re.compile(r"@asmvm_cores\(i32 \w* ?(\d+), i32 \w* ?(\d+)\)")


class Block(NamedTuple):
    cubes: int
    vectors: int

    @property
    def kinds(self) -> list[str]:
        return ["cube"] * bool(self.cubes) + ["vector"] * bool(self.vectors)


def mentioned(sources: Sources) -> list[str]:
    """The kinds of core that any kernel of these files may ask for."""
    return [kind for kind, mark in _MARKS.items() if sources.mention(mark)]


def asked_by(symbol: str, module: str) -> Block | None:
    """What a function of the module asks for, if it does."""
    index = index_of(module)
    entry = rf"\{{ ptr @{re.escape(symbol)}, ptr (@[\w.]+), [^}}]* ptr (@[\w.]+) \}}"
    counts = _CALL.findall(index.functions[symbol]) or [
        re.findall(r"i32 (-?\d+)", index.items[arguments].replace("zeroinitializer", "i32 0, i32 0"))
        for name, arguments in re.findall(entry, index.items.get("@llvm.global.annotations", ""))
        if "asmvm_cores" in index.items[name]
    ]
    if not counts:
        return None
    block = Block(*map(int, counts[0]))
    if block not in ((0, 1), (1, 0), (1, 1), (1, 2)):
        hint = "the ratios are `__mix__(1, 2)`, `(1, 1)`, `(1, 0)` and `(0, 1)`"
        raise Fault("operand", f"no block has {block.cubes} cube and {block.vectors} vector cores", help=hint)
    return block
