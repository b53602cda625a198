"""The diagnostic codes of the core and of the installed plugins."""

from collections.abc import Iterable

from asmvm import registry
from asmvm.diagnostics import wording
from asmvm.diagnostics.codes import Code
from asmvm.diagnostics.model import Fault


def entries() -> dict[str, Code]:
    return registry.installed().codes


def entry(code: str) -> Code:
    """The entry for `race`, or for `error[race]` as it is copied from a report."""
    known = entries()
    if found := known.get(code.lower().rpartition("[")[2].rstrip("]:")):
        return found
    hint = wording.suggestion(code, known) or "`asmvm explain` lists the codes"
    help_text = "\n".join([hint, *registry.installed().problems.values()])
    raise Fault("name", f"there is no diagnostic code `{code}`", help=help_text)


def waivers(codes: Iterable[str]) -> frozenset[str]:
    """The proper spellings of codes that are to be waived. Each text may list several, with commas."""
    chosen = [entry(code.strip()) for text in codes for code in text.split(",")]
    for each in chosen:
        if not each.waivable:
            why = "it stops the run" if each.stops else "nothing can go on after it"
            others = wording.listing(other.name for other in entries().values() if other.waivable)
            message = f"`{each.name}` cannot be waived: {why}"
            raise Fault("operand", message, help=f"mend the fault; what can be waived is {others}")
    return frozenset(each.name for each in chosen)
