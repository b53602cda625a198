"""Asserts against undefined behaviour that the optimiser would otherwise turn into some plausible value.

They are added to the user's functions before any pass has run. Nearly all are then proved and vanish.
"""

import re
from collections.abc import Collection, Iterator

from asmvm_cpp.compiler.index import DEFINITION, SYMBOL, Index

_VALUE = r"%[\w.]+"
_SCALAR = re.compile(rf"^  ({_VALUE}) = alloca (?:i\d+|half|bfloat|float|double|ptr), align", re.MULTILINE)
_ARRAY = re.compile(rf"^  ({_VALUE}) = alloca \[", re.MULTILINE)
_DECLARED = re.compile(rf"#dbg_declare\(ptr ({_VALUE}), (!\d+)")
_ACCESS = re.compile(rf"  (?:{_VALUE} = (load) \w+|(store) \w+ [^,]+), ptr ({_VALUE}), align")
_LIFETIME = re.compile(rf"  call void @llvm\.lifetime\.(start|end)\.p0\(i64 \d+, ptr ({_VALUE})\)")
_ELEMENT = re.compile(
    rf"  ({_VALUE}) = getelementptr inbounds (?:nuw )?\[(\d+) x .*\], "
    rf"ptr ({_VALUE}), i64 0, i64 ([^,]+), !dbg"
)
_CHECK = """
define internal void @asmvm.check(i1 %holds, ptr %reason) alwaysinline nounwind convergent {
  br i1 %holds, label %done, label %failed
failed:
  call void @asmvm_assert(i1 zeroext false, ptr %reason) nomerge nounwind
  br label %done
done:
  ret void
}
"""
_ASSERT = "declare void @asmvm_assert(i1 zeroext, ptr) nomerge nounwind nocallback\n"


def with_checks(module: str, symbols: Collection[str], index: Index) -> str:
    """Checks the functions with these symbols. `index` has the module's debug information."""
    reasons: dict[str, str] = {}

    def checked(found: re.Match[str]) -> str:
        symbol = re.search(SYMBOL, found[0])
        if not symbol or symbol[1] not in symbols:
            return found[0]
        return "\n".join(_Function(found[0], index, reasons).lines())

    module = DEFINITION.sub(checked, module)
    for reason, name in reasons.items():
        data = reason.encode() + b"\0"
        escaped = "".join(chr(byte) if 32 <= byte < 127 else f"\\{byte:02X}" for byte in data)
        module += f'{name} = private unnamed_addr constant [{len(data)} x i8] c"{escaped}"\n'
    return module + _CHECK + ("" if "@asmvm_assert(" in module else _ASSERT)


class _Function:
    def __init__(self, text: str, index: Index, reasons: dict[str, str]) -> None:
        self._text, self._lines, self._reasons = text, text.split("\n"), reasons
        self._names = {
            value: name[1]
            for value, node in _DECLARED.findall(text)
            if (name := re.match(r'.*\(name: "(\w+)", (?!arg:)', index.items.get(node, "")))
        }
        self._arrays = self._names.keys() & _ARRAY.findall(text)
        # Only a variable whose address is never taken has all its stores in sight.
        self._scalars = self._names.keys() & _SCALAR.findall(text)
        for line in self._lines:
            if not (" = alloca " in line or "#dbg_" in line or _LIFETIME.match(line)):
                access = _ACCESS.match(line)
                self._scalars -= set(re.findall(_VALUE, line[: access.start(3)] if access else line))

    def lines(self) -> Iterator[str]:
        for number, line in enumerate(self._lines):
            place = "".join(re.findall(r", !dbg !\d+", line))
            if place:
                yield from (f"  {each}{place}" for each in self._before(line, f"%check.{number}"))
            yield line
            if (variable := _SCALAR.match(line)) and variable[1] in self._scalars:
                yield f"  {variable[1]}.is.set = alloca i1"
                yield f"  store i1 false, ptr {variable[1]}.is.set"
            elif (access := _ACCESS.match(line)) and access[2] and access[3] in self._scalars:
                yield f"  store i1 true, ptr {access[3]}.is.set"
            elif (life := _LIFETIME.match(line)) and life[1] == "start" and life[2] in self._scalars:
                yield f"  store i1 false, ptr {life[2]}.is.set"

    def _before(self, line: str, holds: str) -> Iterator[str]:
        if (access := _ACCESS.match(line)) and access[1] and access[3] in self._scalars:
            yield f"{holds} = load i1, ptr {access[3]}.is.set"
            yield self._check(holds, f"`{self._names[access[3]]}` is read before it is given a value")
        elif (element := _ELEMENT.match(line)) and element[3] in self._arrays:
            result, length, array, subscript = element.groups()
            # An address just past the end is allowed, so long as nothing is reached through it.
            use = (
                rf", ptr {re.escape(result)}, (?:align|i32 0)|dereferenceable\(\d+\) {re.escape(result)}[,)]"
            )
            yield f"{holds} = icmp {'ult' if re.search(use, self._text) else 'ule'} i64 {subscript}, {length}"
            yield self._check(holds, f"this index is outside `{self._names[array]}`")
        elif line.startswith("  unreachable"):
            yield self._check("false", "the function ends without a `return`, or this is marked unreachable")

    def _check(self, holds: str, reason: str) -> str:
        name = self._reasons.setdefault(reason, f"@asmvm.reason.{len(self._reasons)}")
        return f"call void @asmvm.check(i1 {holds}, ptr {name})"
