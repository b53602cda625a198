"""Clang's errors as diagnostics."""

import re
from typing import NamedTuple

from asmvm.plugin import Diagnostic, Fault, Location, Untranslatable
from asmvm_cpp.compiler.sources import Sources, is_users

_MESSAGE = re.compile(r"^(?:(.+?):(\d+):(\d+): )?(?:fatal )?(error|note): (.*)$", re.MULTILINE)


class _Message(NamedTuple):
    path: str
    line: int
    column: int
    text: str


def refusal(messages: str, sources: Sources) -> Untranslatable:
    errors: list[list[_Message]] = []
    for path, line, column, severity, text in _MESSAGE.findall(messages):
        if severity == "error" or not errors:
            errors.append([])
        errors[-1].append(_Message(path, int(line or 0), int(column or 0), text))
    errors = [each for each in errors if not each[0].text.startswith("too many errors")]
    errors = errors or [[_Message("", 0, 0, f"the compiler failed: {messages.strip()[:200]}")]]
    return Untranslatable(*(_diagnostic(each, sources) for each in errors))


def _diagnostic(messages: list[_Message], sources: Sources) -> Diagnostic:
    error = messages[0]
    blamed = next((each for each in messages if each.path and is_users(each.path)), error)
    fault = Fault("syntax", error.text)
    for each in messages[:5]:
        if each.path and (each is not error or blamed is not error):
            fault.notes.append(Fault("syntax", "", label=each.text).located(_place(each, sources)).place)
    return fault.located(_place(blamed, sources))


def _place(message: _Message, sources: Sources) -> Location:
    if not message.path or message.path.startswith("<"):
        return Location(sources.main)
    source = sources.read(message.path)
    if not 0 < message.line <= len(source.lines):
        return Location(source)
    word = re.compile(r"\w+").match(source.lines[message.line - 1], message.column - 1)
    return Location(source, message.line, message.column, len(word[0]) if word else 1)
