"""What Tab offers."""

import glob
import os
import re
from collections.abc import Iterable

from asmvm import registry
from asmvm.tools.debugger import commands
from asmvm.tools.debugger.session import Debugger


def completions(debugger: Debugger, text: str) -> list[tuple[str, int]]:
    """The words that could end `text`, each with how many of its last characters they replace."""
    # A hyphen is part of a command, but a minus among the arguments.
    word = (re.fullmatch(r"[\w-]*", text.lstrip()) or re.search(r"\w*$", text) or [""])[0]
    before = text.removesuffix(word).strip()
    command = commands.BY_WORD.get(re.split(r"[^\w-]", before)[0])
    name = command.name if command else ""
    *earlier, path = re.split(r'[\s"]+', text.lstrip())
    takes_path = name == "source" or (name in ("save", "diff") and len(earlier) > 1)
    found = [(each, len(path)) for each in _paths(path)] if takes_path else []
    if not takes_path or (name == "diff" and path == word):
        words = _words(debugger, name, is_first=not before)
        found += [(each, len(word)) for each in sorted(set(words)) if each.startswith(word)]
    return found


def _words(debugger: Debugger, command: str, *, is_first: bool) -> Iterable[str]:
    if command == "help" or is_first:
        yield from (each.name for each in commands.TABLE)
    if command in ("break", "tbreak", "until") or is_first:
        yield from registry.installed().mnemonics.values()
    if command != "help":
        yield from debugger.names()


def _paths(start: str) -> list[str]:
    return [path + os.sep * os.path.isdir(path) for path in sorted(glob.glob(glob.escape(start) + "*"))]
