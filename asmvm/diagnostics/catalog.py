"""What each diagnostic code means. The text is in codes.toml."""

import functools
import tomllib
from importlib.resources import files
from typing import NamedTuple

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


@functools.cache
def entries() -> dict[str, Entry]:
    text = files("asmvm.diagnostics").joinpath("codes.toml").read_text("utf-8")
    return {code: Entry(code, **fields) for code, fields in tomllib.loads(text).items()}


def entry(code: str) -> Entry:
    """The entry for `race`, or for `error[race]` as it is copied from a report."""
    known = entries()
    if found := known.get(code.lower().rpartition("[")[2].rstrip("]:")):
        return found
    hint = wording.suggestion(code, known) or "`asmvm explain` lists the codes"
    raise Fault("name", f"there is no diagnostic code `{code}`", help=hint)
