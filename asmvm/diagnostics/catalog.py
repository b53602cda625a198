"""What each diagnostic code means. The text is in codes.toml, and the examples in examples.toml."""

import functools
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any, NamedTuple

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Severity


class Entry(NamedTuple):
    code: str
    severity: Severity
    title: str
    cause: str
    remedy: str
    stops: bool = False
    """Whether a run ends at this fault."""
    waivable: bool = False


class Example(NamedTuple):
    """A line that starts with `-` belongs to the faulty version alone, and one with `+` to the mended."""

    kernel: str
    commands: str = "asmvm run kernel.asm"
    plugin: str = ""

    def faulty(self) -> "Example":
        return Example(*(_version(text, "-", "+") for text in self))

    def mended(self) -> "Example":
        return Example(*(_version(text, "+", "-") for text in self))


def _version(text: str, kept: str, dropped: str) -> str:
    return "\n".join(line.removeprefix(kept) for line in text.splitlines() if not line.startswith(dropped))


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files("asmvm.diagnostics").joinpath(name).read_text("utf-8"))


@functools.cache
def entries() -> dict[str, Entry]:
    return {code: Entry(code, **fields) for code, fields in _read("codes.toml").items()}


def example(code: str) -> Example:
    return Example(**_read("examples.toml")[code])


def entry(code: str) -> Entry:
    """The entry for `race`, or for `error[race]` as it is copied from a report."""
    known = entries()
    if found := known.get(code.lower().rpartition("[")[2].rstrip("]:")):
        return found
    hint = wording.suggestion(code, known) or "`asmvm explain` lists the codes"
    raise Fault("name", f"there is no diagnostic code `{code}`", help=hint)


def waivers(codes: Iterable[str]) -> frozenset[str]:
    """The proper spellings of codes that are to be waived. Each text may list several, with commas."""
    chosen = [entry(code.strip()) for text in codes for code in text.split(",")]
    for each in chosen:
        if not each.waivable:
            why = "it stops the run" if each.stops else "nothing can go on after it"
            others = wording.listing(other.code for other in entries().values() if other.waivable)
            message = f"`{each.code}` cannot be waived: {why}"
            raise Fault("operand", message, help=f"mend the fault; what can be waived is {others}")
    return frozenset(each.code for each in chosen)
