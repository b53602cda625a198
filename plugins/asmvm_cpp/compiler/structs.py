"""Makes each struct that an entry takes by value one pointer to its bytes, from which the entry copies it.

Clang passes a large struct in memory, and cuts a small one into one or two words.
"""

import re

SUFFIX = ".bytes"
"""Ends the name of such a pointer."""

_IN_MEMORY = re.compile(r'ptr (?:\w+ )*byval\((%"[^"]*"|[^()]+)\) align (\d+) %(\w+)(?=[,)])')
_WORD = r"(i\d+|half|bfloat|float|double|<\d x \w+>)"
_IN_WORDS = re.compile(rf"(?<=[( ]){_WORD} %(\w+)\.coerce(?:0, {_WORD} %\2\.coerce1)?(?=[,)])")
_VECTOR = re.compile(r"<(\d) x (half|bfloat|float)>(?= %\w+\.coerce)")


def taken_by_address(definition: str) -> str:
    # Floats that share a word are only stored, and the lowering knows no vectors.
    definition = _VECTOR.sub(lambda at: f"i{int(at[1]) * (32 if at[2] == 'float' else 16)}", definition)
    head, label, body = definition.split("\n", 2)
    copies: list[str] = []

    def from_memory(found: re.Match[str]) -> str:
        type_, alignment, name = found.groups()
        size = f"ptrtoint (ptr getelementptr ({type_}, ptr null, i32 1) to i64)"
        ends = f"ptr align {alignment} %{name}, ptr align {alignment} %{name}{SUFFIX}"
        copies.append(f"  %{name} = alloca {type_}, align {alignment}")
        copies.append(f"  call void @llvm.memcpy.p0.p0.i64({ends}, i64 {size}, i1 false)")
        return f"ptr %{name}{SUFFIX}"

    def from_words(found: re.Match[str]) -> str:
        first, name, second = found.groups()
        copies.append(f"  %{name}.coerce{'0' * bool(second)} = load {first}, ptr %{name}{SUFFIX}, align 8")
        if second:
            copies.append(f"  %{name}.second = getelementptr i8, ptr %{name}{SUFFIX}, i64 8")
            copies.append(f"  %{name}.coerce1 = load {second}, ptr %{name}.second, align 8")
        return f"ptr %{name}{SUFFIX}"

    head = _IN_WORDS.sub(from_words, _IN_MEMORY.sub(from_memory, head))
    return "\n".join([head, label, *copies, body])
