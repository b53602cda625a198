"""What is fuzzed, and how text is mutated. Each target takes any text and may raise only `KernelError`."""

import contextlib
import io
import math
import re
from collections.abc import Callable, Sequence
from random import Random

import asmvm
from asmvm.assembler import Settings
from asmvm.assembler.translation import translate
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Source
from asmvm.model.expressions import Const
from asmvm.model.symbols import Buffer
from asmvm.registry import installed
from asmvm.syntax import lines

STEPS = 300
ELEMENTS = 1 << 18
"""A program with a larger buffer is assembled but not run."""

_TOKEN = re.compile(r'"[^"\n]*"|\d+|[%@!#.]?[^\W\d][\w.]*|\S')
_NUMBERS = [0, 1, 2, 3, 7, 8, 16, 31, 32, 64, 255, 256, 4096, 65536, -1, 1 << 31, (1 << 63) - 1, -(1 << 63)]
_ODDITIES = [*map(str, _NUMBERS), "0.5", "1e999", "9" * 5000, "?", '""', "[]", "()", "\0", "\u00b2", "\uff0c"]


def parse(text: str) -> None:
    """The assembly parser alone."""
    for statement in lines.statements(Source("fuzz.asm", text)):
        try:
            statement.operands()
        except Fault as fault:
            raise asmvm.KernelError([fault.located(statement.place_of(fault))]) from None


def run(text: str) -> None:
    """The assembler, then the machine."""
    _run_briefly(asmvm.assemble(text))


def pto(text: str) -> None:
    """The `.pto` parser and its lowering, then the assembler and the machine on what comes out."""
    _run_briefly(asmvm.Kernel(*translate(Source("fuzz.pto", text), None, Settings(), installed())))


TARGETS = {target.__name__: target for target in (parse, run, pto)}


def _run_briefly(kernel: asmvm.Kernel) -> None:
    shapes = [buffer.shape for buffer in kernel._program.buffers if isinstance(buffer, Buffer)]
    if all(math.prod(n.value if isinstance(n, Const) else 64 for n in shape) <= ELEMENTS for shape in shapes):
        with contextlib.redirect_stdout(io.StringIO()):
            kernel.run(seed=0, max_steps=STEPS)


def attempt(target: Callable[[str], None], text: str) -> None:
    """Returns if the text is accepted, or refused with diagnostics that can be shown."""
    try:
        target(text)
    except asmvm.KernelError as error:
        assert error.diagnostics and str(error)


def mutate(text: str, donors: Sequence[str], random: Random) -> str:
    """Change a few tokens or lines, mostly for others of their kind, so that the text still gets far."""
    for _ in range(random.choice((1, 1, 1, 2, 3))):
        donor = random.choice((text, random.choice(donors)))
        change = _change_line if random.random() < 0.25 else _change_token
        text = change(text, donor, random)
    return text


def _change_line(text: str, donor: str, random: Random) -> str:
    rows = text.split("\n")
    at = random.randrange(len(rows))
    rows[at : at + random.randrange(2)] = random.choices(donor.split("\n"), k=random.randrange(2))
    return "\n".join(rows)


def _change_token(text: str, donor: str, random: Random) -> str:
    tokens, offered = list(_TOKEN.finditer(text)), _TOKEN.findall(donor) or _ODDITIES
    if not tokens:
        return random.choice(offered)
    token = random.choice(tokens)
    alike = [each for each in offered if _kind(each) == _kind(token[0])] or offered
    other, odd = random.choice(offered), random.choice(_ODDITIES)
    similar = str(random.choice(_NUMBERS)) if token[0].isdigit() else random.choice(alike)
    choices = {similar: 6, other: 1, odd: 2, "": 1, f"{token[0]} {other}": 1, f"{token[0]}, {other}": 1}
    (new,) = random.choices(list(choices), list(choices.values()))
    return text[: token.start()] + new + text[token.end() :]


def _kind(token: str) -> object:
    return (token.isupper(), "." in token) if token[0].isalpha() else token[0]
