"""Puts the listings together, without the registers that nothing reads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from asmvm.plugin import Line
from asmvm_cpp.lowering.listing import Entry
from asmvm_cpp.lowering.routines import with_routines
from asmvm_cpp.lowering.state import Lowering, Program

_WORD = re.compile(r"\b[A-Za-z_]\w*")
_INDENT = "    "
_REGISTERS_A_LINE = 8


def lines(program: Program, cores: Sequence[Lowering], vector_cores: int) -> list[Line]:
    start = cores[0].start
    # The code goes first, as writing a line late may add a declaration.
    codes = [with_routines(core, core.code.entries()) for core in cores]
    bodies = [[*core.prologue.entries(), *code] for core, code in zip(cores, codes, strict=True)]
    entries = [Entry(f".arch {program.arch.name}", start), *program.declarations.entries()]
    read = _words_read([*entries, *(entry for body in bodies for entry in body)])
    unread = {register for core in cores for register in core.registers} - read
    for core, body in zip(cores, bodies, strict=True):
        options = _vector_options(body, vector_cores) if core.kind == "vector" and len(cores) > 1 else ""
        entries += [Entry(f".core {core.kind}{options}", core.start)] if core.kind else []
        entries += [Entry(text, core.start) for text in _registers(core, read)]
        entries += [entry for entry in body if entry.assigns not in unread]
    operands = {operand for entry in entries for operand in entry.variables.values()}
    lost = {operand for operand in operands if not unread.isdisjoint(_WORD.findall(operand))}
    return [
        Line(
            _INDENT * entry.depth + str(entry.text),
            entry.origin.location,
            entry.origin.calls,
            {name: "" if operand in lost else operand for name, operand in entry.variables.items()},
            entry.origin.library,
        )
        for entry in entries
    ]


def _vector_options(body: list[Entry], vector_cores: int) -> str:
    if vector_cores == 1:
        return ", 1"
    # Code that never asks which vector core it is on does everything twice, as many shipped kernels do.
    return "" if "SUBBLOCK_IDX" in _words_read(body) else ", mirrored"


def _words_read(entries: list[Entry]) -> set[str]:
    words: dict[str | None, list[str]] = defaultdict(list)
    for entry in entries:
        words[entry.assigns] += _WORD.findall(str(entry.text))
    read, left = set(), words.pop(None, [])
    while left:
        read.add(word := left.pop())
        left += words.pop(word, [])
    return read


def _registers(core: Lowering, read: set[str]) -> Iterator[str]:
    for dtype in dict.fromkeys(core.registers.values()):
        names = (name for name, each in core.registers.items() if each == dtype and name in read)
        while some := list(islice(names, _REGISTERS_A_LINE)):
            yield f".reg {dtype} {', '.join(some)}"
