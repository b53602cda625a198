"""Clang's errors as diagnostics, each at a line of the user's."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from asmvm.plugin import Diagnostic, Fault, Location, Untranslatable, wording
from asmvm_cpp.compiler import headers
from asmvm_cpp.compiler.sources import Sources

_MESSAGE = re.compile(r"^(?:(.+?):(\d+):(\d+): )?(?:fatal )?(error|note): (.*)$", re.MULTILINE)
_UNDECLARED = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no (?:member|template|type) named|call to function"
    r"(?= '\w+' that is neither)) '(\w+)'(?: in (?:namespace )?'([^']*)')?"
)
# How the vendor names instructions, intrinsics, and the calls and constants of its runtime.
_VENDORS_NAME = re.compile(
    r"[TM][A-Z]{2,}[A-Z0-9_]*|(?:__|acl|ACL_|CCE_|PTO_|rt[A-Z]|copy_|load_|set_|get_|wait_)\w+|AscendC"
    r"|v(?:abs|add|and|brc|c|div|dup|exp|gather|ld|ln|max|min|mov|mul|or|re|sel|sh|sqrt|st|sub)\w*"
    r"|CCE_\w+|RegTensor|(?:Mask|Unalign|Addr)Reg|CreatePredicate"
)
_VENDORS_HEADER = re.compile(
    r"'((?:pto|acl|runtime|tiling|lib|ascendc|kernel_tiling|utils/(?:debug|std|base)|(?:c|adv|basic|simt|tensor)_api)"
    r"/.*|kernel_\w+\.h)' file not found"
)
_OTHER_LIBRARIES = {
    "advanced API": r"(?:lib|adv_api|kernel_tiling)/|tiling/(?!platform)|(?:Matmul|TCubeTiling|Hccl|matmul)",
    "tensor API": r"tensor_api/|Te$",
    "SIMT API": r"simt_api/|Simt$|__simt_|(?:thread|block)Idx$",
}
"""The parts of Ascend C that are not modelled, by how their headers and chief names start."""
_ONLY_BASIC = "of Ascend C, asmvm has the basic API and the register API; `--library` runs the advanced API"
_ASSERTION = re.compile(r"static assertion failed(?: due to requirement '(.*?)')?(?:: (.*))?")
_ABSENT = "if it is the vendor's, asmvm does not model it; otherwise declare it"
_MOST_NOTES = 4


class _Message(NamedTuple):
    path: str
    line: int
    column: int
    text: str
    is_users: bool = False


def refusal(messages: str, sources: Sources, macros: Mapping[str, object] = {}) -> Untranslatable:
    """From what clang wrote to its standard error. `macros` are those that no file defines."""
    errors: list[list[_Message]] = []
    for path, line, column, severity, text in _MESSAGE.findall(messages):
        if severity == "error" or not errors:
            errors.append([])
        errors[-1].append(
            _Message(path, int(line or 0), int(column or 0), text, bool(path) and sources.is_users(path))
        )
    errors = [each for each in errors if not each[0].text.startswith("too many errors")]
    errors = errors or [[_Message("", 0, 0, f"the compiler failed: {messages.strip()[:200]}")]]
    found: dict[object, Diagnostic] = {}
    for error, *notes in errors:
        diagnostic = _diagnostic(error, notes, sources, macros)
        # A template repeats its error for each instance, and one error in our headers brings on others.
        what = diagnostic.message if error.is_users else ""
        found.setdefault((diagnostic.file, diagnostic.line, what), diagnostic)
    return Untranslatable(*found.values())


def _diagnostic(
    error: _Message, notes: list[_Message], sources: Sources, macros: Mapping[str, object]
) -> Diagnostic:
    fault = _fault(error, notes, sources)
    blamed = next((each for each in (error, *notes) if each.is_users), error)
    if blamed is not error and error.path:
        fault.remark(f"the compiler found this at {error.path}:{error.line}")
    for note in [each for each in notes if each is not blamed][:_MOST_NOTES]:
        if note.is_users:
            fault.notes.append(
                Fault("syntax", "", label=_quoted(note.text)).located(_place(note, sources)).place
            )
        elif note.text.startswith("candidate"):
            fault.remark(_quoted(note.text))
    place = _place(blamed, sources)
    if not place.text[:1].isprintable():
        fault.remark(f"U+{ord(place.text[0]):04X} stands here, which is invisible; delete it")
    if place.text in macros:
        fault.remark(f"`{place.text}` is replaced here, because of `-D {place.text}={macros[place.text]}`")
    return fault.located(place)


def _fault(error: _Message, notes: list[_Message], sources: Sources) -> Fault:
    text = _quoted(error.text)
    if sources.includes_library and (fault := _absent_from_library(error, text, sources)):
        return fault
    if header := _VENDORS_HEADER.match(error.text):
        if fault := _other_library(header[1]):
            return fault
        whole = (
            "Ascend C is in <kernel_operator.h>" if sources.is_ascend_c else "PTO is in <pto/pto-inst.hpp>"
        )
        hint = f"asmvm compiles against headers of its own, and all of {whole}"
        return Fault("not-modelled", f"`{header[1]}` is not among asmvm's headers", help=hint)
    if error.text == "expected namespace name" and (place := _place(error, sources)).line:
        name = place.source.lines[place.line - 1][place.column - 1 :][: place.length]
        return _other_library(name) or Fault("syntax", text)
    if error.text.endswith("file not found"):
        return Fault("name", text, help="give its folder with `-I`")
    if undeclared := _UNDECLARED.match(error.text):
        return _undeclared(undeclared[1], undeclared[2], text, _place(error, sources), sources)
    if assertion := _ASSERTION.fullmatch(error.text):
        condition, reason = assertion.groups()
        fault = Fault("assert" if error.is_users else "operand", reason or text)
        if condition and reason:
            fault.remark(f"a `static_assert` requires `{condition}`")
        return fault
    candidates = [each for each in notes if each.text.startswith("candidate")]
    if candidates and not any(each.is_users or not headers.is_ours(each.path) for each in candidates):
        hint = "check the operands; if the vendor's library takes them, asmvm's headers lack that form"
        return Fault("operand", text, help=hint)
    return Fault("syntax", text)


def _absent_from_library(error: _Message, text: str, sources: Sources) -> Fault | None:
    """What the checkout should declare and does not is no limit of asmvm's, as a missing intrinsic is."""
    assert sources.library
    undeclared = _UNDECLARED.match(error.text)
    is_member = undeclared and re.match(r"(?:pto|AscendC)\b", undeclared[2] or "")
    if error.is_users and (is_member or re.match(r"'pto/.*' file not found", error.text)):
        hint = f"check the name, and that the kernel is for the version in {sources.library.root}"
        return Fault("name", text, help=hint)
    return None


def _other_library(name: str) -> Fault | None:
    for library, start in _OTHER_LIBRARIES.items():
        if re.match(start, name):
            return Fault(
                "not-modelled", f"`{name}` is of the {library}, which is not modelled", help=_ONLY_BASIC
            )
    return None


def _undeclared(name: str, scope: str | None, text: str, place: Location, sources: Sources) -> Fault:
    if sources.is_ascend_c and (fault := _undeclared_in_ascend_c(name, scope, text, sources)):
        return fault
    sees_pto = sources.mention(r"using\s+namespace\s+pto\b")
    if scope is None and not (sees_pto or sources.is_ascend_c) and name in headers.public_names():
        if "did you mean" in text:
            return Fault("name", text)
        return Fault("name", text, help="it needs `#include <pto/pto-inst.hpp>` and `using namespace pto;`")
    after = place.source.lines[place.line - 1][place.column - 1 + place.length :] if place.line else ""
    # A constant such as TILE looks like an instruction, but is not called.
    is_used_as_such = not re.fullmatch(r"[TMv]\w+", name) or re.match(r"\s*(\(|<.*>\s*\()", after)
    is_vendors = re.match(r"pto\b", scope) if scope else _VENDORS_NAME.fullmatch(name) and is_used_as_such
    if not is_vendors:
        return Fault("name", text, help=f"if it is a macro, give `-D {name}=VALUE`" if name.isupper() else "")
    alike = (each for each in headers.public_names() - {name} if each.isupper() == name.isupper())
    hint = "\n".join(filter(None, (wording.suggestion(name, alike), _ABSENT)))
    owner = f"{scope.partition('<')[0]}::" if scope else ""
    return Fault("not-modelled", f"`{owner}{name}` is not in asmvm's headers", help=hint)


def _undeclared_in_ascend_c(name: str, scope: str | None, text: str, sources: Sources) -> Fault | None:
    is_opened = sources.mention(r"using\s+namespace\s+AscendC\b")
    if "did you mean `AscendC::" in text and not is_opened:
        return Fault("name", text)
    if not scope and (fault := _other_library(name)):
        return fault
    if not (re.match(r"AscendC\b", scope) if scope else is_opened and re.match("[A-Z][a-z]", name)):
        return None
    close = wording.suggestion(name, headers.public_names() - {name})
    hint = "\n".join(filter(None, (close, _ONLY_BASIC if scope else _ABSENT)))
    return _other_library(name) or Fault("not-modelled", f"`{name}` is not in asmvm's headers", help=hint)


def _quoted(text: str) -> str:
    return re.sub(r"(?<!\w)'([^']+)'", r"`\1`", text)


def _place(message: _Message, sources: Sources) -> Location:
    if not message.path or message.path.startswith("<"):
        return Location(sources.main)
    source = sources.read(message.path)
    if not 0 < message.line <= len(source.lines):
        return Location(source)
    line = source.lines[message.line - 1]
    start = len(line.encode(errors="replace")[: message.column - 1].decode(errors="ignore"))
    word = re.match(r'\w+|"[^"]*"|<[\w/.-]+>', line[start:])
    return Location(source, message.line, start + 1, len(word[0]) if word else 1)
