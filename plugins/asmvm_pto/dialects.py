"""Refuses the files that are written, as a whole, in something other than today's tile dialect."""

import re

from asmvm.plugin import Fault, Location, Source, Untranslatable
from asmvm_pto.lexer import without_comments

_OBSOLETE = "is an obsolete spelling, which asmvm does not read"
_REFUSED = (
    (
        r"!(?:pto\.(?:vmi\.|vreg|mask\b|align\b)|a5vm\.)\w*",
        "belongs to the register-level dialect, which asmvm does not read",
        "give the kernel at the tile level, or write it in assembly with `VF` and the `R` instructions",
    ),
    (
        r"pto\.(?:mte_\w+|vecscope\b|vmi\.\w+)",
        "belongs to the register-level dialect, which asmvm does not read",
        "give the kernel at the tile level, with `pto.tload` and `pto.tstore`",
    ),
    (r"!pto\.tile_view\b", _OBSOLETE, "write `pto.partition_view` and `!pto.partition_tensor_view`"),
    (r"!pto\.tile_buf<\d\w*", _OBSOLETE, "start with the space, as in `!pto.tile_buf<vec, 16x64xf32>`"),
    (
        r"shape = \[[^\],]{1,200},[^:]{1,400}: (!pto\.tensor_view<\dx[a-z]+\d+>)",
        "gives only a rank, and so " + _OBSOLETE,
        "write each dimension, as in `!pto.tensor_view<?x?xf32>`",
    ),
)


def refuse_others(source: Source) -> None:
    """Raises `Untranslatable` at a word that gives such a file away."""
    text = without_comments(source)
    for pattern, problem, hint in _REFUSED:
        if found := re.search(pattern, text):
            start, end = found.span(found.lastindex or 0)
            line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
            fault = Fault("not-modelled", f"`{text[start:end]}` {problem}", help=hint)
            raise Untranslatable(fault.located(Location(source, line, column, end - start)))
