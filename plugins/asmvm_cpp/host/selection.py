"""Leaves out the bodies of the gtest cases that a run will not reach, which are most of a build's time."""

import fnmatch
import re
from collections.abc import Sequence

from asmvm_cpp.host import stubs

_CASE = re.compile(r'::asmvm_info\(\s*"(\w+)",\s*"(\w+)",[^;]*;[^;{]*::TestBody\(\)')
_OPTION = "--gtest_filter="
_LEFT_OUT = "{ ::testing::internal::left_out();"


def has_cases(text: str) -> bool:
    return bool(_CASE.search(text))


def prune(text: str, arguments: Sequence[str]) -> str:
    """`text` is preprocessed, and keeps its lines."""
    filters = [each.removeprefix(_OPTION) for each in arguments if each.startswith(_OPTION)]
    if not filters:
        return text
    pieces, done = [], 0
    for case in _CASE.finditer(text):
        word, start, end = next(stubs.outermost(text, case.end()), ("", 0, 0))
        if word == "{" and not _is_selected(f"{case[1]}.{case[2]}", filters[-1]):
            pieces += [text[done:start], _LEFT_OUT, stubs.only_lines(text[start:end]), "}"]
            done = end
    return "".join([*pieces, text[done:]])


def _is_selected(name: str, patterns: str) -> bool:
    def matches(some: str) -> bool:
        return any(fnmatch.fnmatchcase(name, each) for each in some.split(":"))

    wanted, _, unwanted = patterns.partition("-")
    return matches(wanted or "*") and not matches(unwanted)
