"""Reads commands from a terminal, with history, completion and colour. Slow to import."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from asmvm.syntax.lexer import AsmvmLexer

Candidates = Callable[[str], Iterable[tuple[str, int]]]
"""The words that could end the text so far, each with how many characters it replaces."""

# The terminal's own palette, which suits its background.
_COLOURS = {
    "pygments.keyword": "ansimagenta",
    "pygments.name.function": "ansiblue bold",
    "pygments.literal": "ansicyan",
}


class _Words(Completer):
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        for candidate, length in self._candidates(document.text_before_cursor):
            yield Completion(candidate, -length)


def reader(candidates: Candidates) -> Callable[[str], str]:
    """A function like `input`."""
    session: PromptSession[str] = PromptSession(
        history=_history(),
        completer=_Words(candidates),
        complete_while_typing=False,
        auto_suggest=AutoSuggestFromHistory(),
        lexer=None if os.environ.get("NO_COLOR") else PygmentsLexer(AsmvmLexer),
        style=Style.from_dict(_COLOURS),
        include_default_pygments_style=False,
    )
    return lambda prompt: session.prompt(prompt, handle_sigint=False)


def _history() -> History:
    path = Path(os.environ.get("ASMVM_HISTORY") or Path(click.get_app_dir("asmvm"), "history"))
    # A home that cannot be written is no reason not to debug.
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
        return FileHistory(path)
    return InMemoryHistory()
