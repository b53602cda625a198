"""Decides what each line of input means, and survives whatever it is."""

import difflib
import re
import signal
from collections.abc import Callable, Iterable

from asmvm import registry
from asmvm.diagnostics.model import Fault, OpenBlock
from asmvm.program.results import KernelError
from asmvm.syntax.statements import STATEMENTS
from asmvm.tools.debugger import commands, completion
from asmvm.tools.debugger.console import Console
from asmvm.tools.debugger.scratchpad import Scratchpad

Reader = Callable[[str], str]
"""Like `input`: takes a prompt, and raises `EOFError` at the end."""

_PROMPT, _CONTINUATION = "(asmvm) ", "    ... "
_HEAD = re.compile(r"([\w-]*)\s*(.*)", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+(?:(?P<indexed>\[.*\])\s*|\s*(?:[-+*/%&|^]|<<|>>)?)=(?!=)")
_OPERANDS = re.compile(r"\w+(?:\[.*\])?\s*,")
_VERY_NEAR = 0.8
_COMMENT = re.compile(r"#(?!\S)|;|//")
_STRING_OR_TRAILING_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|\s(?:;|#(?!\S)).*""")


class Repl:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._last_move = ""
        self._open_block: list[str] = []
        self._was_interrupted = False

    def run(self, readers: Iterable[Reader]) -> None:
        """Obey each reader in turn, until `quit` or the end of the last."""
        # An exception in the middle of an instruction would leave the machine half changed.
        previous = signal.signal(signal.SIGINT, self._interrupt)
        try:
            all(self._drain(read) for read in readers)
        finally:
            signal.signal(signal.SIGINT, previous)

    def _interrupt(self, *_: object) -> None:
        self._was_interrupted = True
        self._console.debugger.cancel()

    def _drain(self, read: Reader) -> bool:
        """False after `quit`."""
        console = self._console
        while True:
            prompt = _CONTINUATION if self._open_block or console.recording else _PROMPT
            if self._was_interrupted:
                console.scripts.close()
            scripted = console.scripts.next_line()
            try:
                line = read(prompt) if scripted is None else scripted
            except KeyboardInterrupt:
                self._open_block, self._last_move, console.recording = [], "", None
                continue
            except EOFError:
                self._drop_open_block()
                return True
            last_move = self._last_move
            if scripted is None:
                self._was_interrupted = False
            elif console.scripts.is_in_file:
                console.say((prompt + line).rstrip())
            try:
                self._obey(line.strip())
            except EOFError:
                return False
            except (Fault, KernelError) as mistake:
                console.complain(mistake)
            if scripted is not None:
                self._last_move = last_move

    def _drop_open_block(self) -> None:
        if self._open_block:
            message = f"the input ended inside `{self._open_block[0]}`, which was not run"
            self._console.complain(Fault("syntax", message, help="close the block"))
        elif self._console.recording:
            message = "the input ended inside `commands`, which were dropped"
            self._console.complain(Fault("syntax", message, help="close them with `end`"))
        self._open_block, self._console.recording = [], None

    def _obey(self, line: str) -> None:
        if self._console.recording:
            point, lines = self._console.recording
            if _without_comment(line) == "end":
                point.commands, self._console.recording = lines, None
            elif line and not _COMMENT.match(line):
                lines.append(line)
            return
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
            if word in self._console.debugger.names() and command.name == "x" and rest[:1] in ("", "["):
                raise _not_a_command(word, line)
            command.run(self._console, _without_comment(rest))
            self._last_move = line if command.group == commands.MOVING else "list" * (command.name == "list")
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
            elif len(lines) == 1 and (fault := self._mistyped(line)):
                raise fault from None
            else:
                # In a scratchpad, what is typed is the kernel.
                self._console.has_shown_error |= isinstance(self._console.debugger, Scratchpad)
                raise

    def _mistyped(self, line: str) -> Fault | None:
        """What to say instead, if the line was hardly meant as an instruction."""
        (word, rest), debugger = _split(line), self._console.debugger
        instructions = {*registry.installed().mnemonics, *map(str.lower, STATEMENTS)}
        is_macro = debugger._focus.prompt().is_macro(word)
        if word.lower() in instructions or is_macro or _ASSIGNMENT.match(line) or rest.startswith(":"):
            return None
        if word in debugger.names():
            return _not_a_command(word, line)
        if not word.islower() or "_" in word:
            return None
        # Instructions may be written in lower case too, so a list of operands or a very near miss means one.
        command = difflib.get_close_matches(word, commands.BY_WORD, n=1, cutoff=_VERY_NEAR)
        instruction = rest and difflib.get_close_matches(word, instructions, n=1, cutoff=_VERY_NEAR)
        return None if not command and (instruction or _OPERANDS.match(rest)) else commands.unknown(word)

    def candidates(self, text: str) -> list[tuple[str, int]]:
        return completion.completions(self._console.debugger, text)


def _not_a_command(word: str, line: str) -> Fault:
    return Fault("input", f"`{word}` is a name of the program", help=f"to see it, write `print {line}`")


def _without_comment(text: str) -> str:
    return _STRING_OR_TRAILING_COMMENT.sub(r"\1", f" {text}").strip()


def _split(line: str) -> tuple[str, str]:
    head = _HEAD.match(line)
    assert head
    return head[1], head[2]
