"""What `sync` returns."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from asmvm.api.kernel import Kernel
from asmvm.diagnostics.model import Diagnostic
from asmvm.diagnostics.source import Location, Source
from asmvm.model.fixes import Fix
from asmvm.model.front_ends import Translated
from asmvm.model.plans import Plan
from asmvm.tools.sync import patches
from asmvm.tools.sync.exercise import Gap
from asmvm.tools.sync.outline import Outline
from asmvm.tools.sync.trials import Trial


@dataclass(frozen=True)
class SyncResult:
    kernel: Kernel
    """The new text, assembled with the settings of the old."""
    text: str
    fixes: list[Fix]
    """What was added, from top to bottom, at places in the file that the kernel was read from."""
    trials: list[Trial]
    """The sizes on which `text` was checked."""
    remaining: list[Diagnostic]
    """What could not be mended, at the lines of `text`."""
    gaps: list[Gap]
    """What no size exercised, and so may still race."""
    unproven: list[int]
    """The lines that trimming kept although no size needs them."""
    data_codes: list[str]
    """The faults of the kernel as written that have nothing to do with its order."""

    @property
    def checked_as_written(self) -> bool:
        return Trial() in self.trials


def additions(old: Source, new: Source, plans: Mapping[str, Plan]) -> Iterator[Fix]:
    """A fix for each run of new lines. `plans` has the plan of each line that may have been added."""
    outline = Outline(Source(old.name, old.text))
    # A line that only closes a block or parts its arms is not a place that something can go before.
    starts = {node.line for node in outline.at_line.values()}
    lines = [line for line in outline.at_line if _origin(old, line).line]
    for position, added in patches.insertions(old.lines, new.lines):
        if found := [plans[line.strip()] for line in added if line.strip() in plans]:
            index = bisect_right(lines, position)
            following = lines[index] if index < len(lines) else None
            preceding = lines[index - 1] if index else None
            if following and (following in starts or not preceding):
                yield Fix(found, _origin(old, following))
            elif preceding:
                yield Fix(found, _origin(old, preceding), after=True)


def _origin(source: Source, line: int) -> Location:
    if isinstance(source, Translated):
        return source.origins[line - 1].origin
    text = source.lines[line - 1]
    return Location(source, line, len(text) - len(text.lstrip()) + 1, len(text.strip()))
