"""Decides what each line of input means, and survives whatever it is."""

import re
import signal
from collections.abc import Callable, Iterable

from asmvm import registry
from asmvm.diagnostics.model import Fault, OpenBlock
from asmvm.program.results import KernelError
from asmvm.tools.debugger import commands
from asmvm.tools.debugger.console import Console
from asmvm.tools.debugger.scratchpad import Scratchpad

Reader = Callable[[str], str]
"""Like `input`: takes a prompt, and raises `EOFError` at the end."""

_PROMPT, _CONTINUATION = "(asmvm) ", "    ... "
_HEAD = re.compile(r"([\w-]*)\s*(.*)", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+(?:(?P<indexed>\[.*\])\s*|\s*(?:[-+*/%&|^]|<<|>>)?)=(?!=)")
_COMMENT = re.compile(r"#(?!\S)|;|//")
_STRING_OR_TRAILING_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|\s(?:;|#(?!\S)).*""")


class Repl:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._last_move = ""
        self._open_block: list[str] = []

    def run(self, readers: Iterable[Reader]) -> None:
        """Obey each reader in turn, until `quit` or the end of the last."""
        # An exception in the middle of an instruction would leave the machine half changed.
        previous = signal.signal(signal.SIGINT, lambda *_: self._console.debugger.cancel())
        try:
            all(self._drain(read) for read in readers)
        finally:
            signal.signal(signal.SIGINT, previous)

    def _drain(self, read: Reader) -> bool:
        """False after `quit`."""
        while True:
            try:
                line = read(_CONTINUATION if self._open_block else _PROMPT)
            except KeyboardInterrupt:
                self._open_block, self._last_move = [], ""
                continue
            except EOFError:
                if self._open_block:
                    message = f"the input ended inside `{self._open_block[0]}`, which was not run"
                    self._console.complain(Fault("syntax", message, help="close the block"))
                    self._open_block = []
                return True
            try:
                self._obey(line.strip())
            except EOFError:
                return False
            except (Fault, KernelError) as mistake:
                self._console.complain(mistake)

    def _obey(self, line: str) -> None:
        if self._open_block:
            self._execute(line)
            return
        line = line or self._last_move
        if not line or _COMMENT.match(line):
            return
        self._last_move = ""
        word, rest = _split(line)
        # A register may well be called `n` or `c`, so an assignment goes before a command.
        assignment = _ASSIGNMENT.match(line)
        if assignment and assignment["indexed"]:
            commands.BY_WORD["set"].run(self._console, line)
        elif not assignment and (command := commands.BY_WORD.get(word)):
            command.run(self._console, _STRING_OR_TRAILING_COMMENT.sub(r"\1", f" {rest}").strip())
            self._last_move = line if command.group == commands.MOVING else ""
        else:
            self._execute(line)

    def _execute(self, line: str) -> None:
        lines, self._open_block = [*self._open_block, line], []
        try:
            self._console.execute("\n".join(lines))
        except KernelError as error:
            errors = [each for each in error.diagnostics if each.severity == "error"]
            if errors and all(isinstance(each, OpenBlock) for each in errors):
                self._open_block = lines
            elif len(lines) == 1 and (fault := self._mistyped(line, error)):
                raise fault from None
            else:
                # In a scratchpad, what is typed is the kernel.
                self._console.has_shown_error |= isinstance(self._console.debugger, Scratchpad)
                raise

    def _mistyped(self, line: str, error: KernelError) -> Fault | None:
        """What to say instead, if the line was hardly meant as an instruction."""
        word, _ = _split(line)
        first = error.diagnostics[0]
        if first.code != "unknown-op" and "-" not in word[1:]:
            return None
        if word in self._console.debugger.names():
            return Fault("input", f"`{word}` is not a command", help=f"to see it, write `print {line}`")
        fault = commands.unknown(word)
        is_near_mnemonic = "did you mean" in first.help and "did you mean" not in fault.help
        return None if is_near_mnemonic or not word.islower() else fault

    def candidates(self, before: str) -> Iterable[str]:
        """The words that could follow `before`."""
        command = commands.BY_WORD.get(_split(before.strip())[0])
        verbs = [each.name for each in commands.TABLE]
        if command and command.name == "help":
            return verbs
        names = self._console.debugger.names()
        if before.strip() and not (command and command.name in ("break", "until")):
            return names
        return [*names, *registry.installed().mnemonics.values(), *(() if command else verbs)]


def _split(line: str) -> tuple[str, str]:
    head = _HEAD.match(line)
    assert head
    return head[1], head[2]
