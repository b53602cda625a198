"""Carries the lines that were added to a translated kernel's assembly over to its original."""

import re
from collections.abc import Iterable, Sequence
from typing import cast

from asmvm import registry
from asmvm.api.kernel import Kernel
from asmvm.assembler.translation import translate
from asmvm.diagnostics.source import Location, Source
from asmvm.model.fixes import Fix, Turn
from asmvm.model.front_ends import Translated
from asmvm.model.plans import FlagPlan, Plan
from asmvm.tools.sync import patches
from asmvm.tools.sync.exercise import work_sites
from asmvm.tools.sync.ordering import ComputedId, ordering_plan
from asmvm.tools.sync.outline import Node, Outline
from asmvm.tools.sync.recording import shared_depth
from asmvm.tools.sync.trials import Draft

Place = tuple[Location, bool]
"""A statement of the original, and whether lines go after it."""


def original_of(kernel: Kernel) -> Source | None:
    """The file that the kernel was translated from, if its front end can write lines into it."""
    is_amendable = isinstance(kernel._source, Translated) and kernel._program.spelling.amends
    return kernel._program.source if is_amendable else None


def amended(kernel: Kernel, fixes: Sequence[Fix]) -> Kernel:
    """The kernel with these fixes in its original, and with nothing ordered automatically."""
    source, settings = kernel._source, kernel._settings
    assert isinstance(source, Translated)
    if kernel._program.sync == "auto":
        settings = settings._replace(sync="manual")
    if not fixes:
        return Kernel(source, settings)
    edited = Source(source.name, kernel._program.spelling.amended(source.original, fixes))
    settings = settings._replace(defines=source.defines)
    return Kernel(*translate(edited, source.entry, settings, registry.installed()))


def carried(kernel: Kernel, mended: Draft, *, is_innermost: bool) -> list[Fix]:
    """The lines that `mended` has more, as fixes in the original. Those for other files are left out.

    A line between two calls goes into their caller, or with `is_innermost` into the later one's function.
    """
    source = kernel._source
    assert isinstance(source, Translated)
    gaps = _Gaps(source, mended.with_text(source.text))
    known: dict[str, Plan | Turn] = {**mended.writer.plans, **mended.writer.turns}
    declarations: list[Fix] = []
    fixes: dict[tuple[Place, tuple[str, ...]], Fix] = {}
    for position, added in patches.insertions(source.lines, mended.program.source.lines):
        texts = []
        for text in (line.strip() for line in added if line.strip() in known):
            if isinstance(turn := known[text], Turn) and not turn.advances:
                declarations.append(Fix([turn], gaps.before_loops(position)))
            else:
                texts.append(text)
        if texts and (place := gaps.place(position, is_innermost)):
            # The calls of one function may each need the same lines.
            fixes[place, tuple(texts)] = Fix(
                [gaps.as_written(known[text], position) for text in texts], *place
            )
    own = [fix for fix in (*declarations, *fixes.values()) if fix.location.source is source.original]
    return sorted(own, key=lambda fix: (fix.location[1:3], fix.after))


class _Gaps:
    """Says where in the original a gap between two lines of the assembly lies."""

    def __init__(self, source: Translated, draft: Draft) -> None:
        self._source = source
        self._outline: Outline = draft.outline
        # An optimiser moves scalar work about, so only the instructions tell where a gap is.
        sites = [*work_sites(draft.program), *filter(ordering_plan, draft.program.sites)]
        self._anchors = {node for site in sites for node in self._outline.path(site)}

    def place(self, position: int, is_innermost: bool) -> Place | None:
        """For the gap below that many lines."""
        parent, body = self._block_at(position)
        earlier = self._first(node for node in reversed(body) if node.last_line <= position)
        later = self._first(node for node in body if node.line > position)
        if not (anchor := later or earlier):
            return None
        frames = self._frames(anchor)
        if later and earlier and self._frames(earlier) == frames:
            # It falls within one statement, or one macro. What a part of a call needs goes before all of it.
            is_in_call = later.word == ".routine" and frames[-1].source is self._source.original
            return (frames[-1], False) if is_in_call else None
        neighbour = (later and earlier) or parent
        shared = shared_depth(frames[:-1], self._frames(neighbour or anchor)[:-1])
        choices = [frames[-1]] * (is_innermost and later is not None) + [frames[shared]]
        return next(((at, not later) for at in choices if at.source is self._source.original), None)

    def before_loops(self, position: int) -> Location:
        """The outermost loop of one function around the loop that follows the gap."""
        parent, body = self._block_at(position)
        frames = self._frames(next(node for node in body if node.line > position))
        while parent:
            if parent.is_loop and self._frames(parent)[:-1] == frames[:-1]:
                frames = self._frames(parent)
            parent = parent.parent
        return frames[-1]

    def as_written(self, plan: Plan | Turn, position: int) -> Plan | Turn:
        """An id that the author computes is put as the nearest flag that has it does, as its last operand."""
        event: object = getattr(plan, "event", None)
        if not (isinstance(plan, FlagPlan) and isinstance(event, ComputedId)) or event.cycle:
            return plan
        written = self._source.names.get(event.expression, event.expression)
        for node in sorted(self._anchors, key=lambda node: -abs(node.line - position)):
            call = re.fullmatch(r"\w+\([^,]*,[^,]*,(.*)\)", self._frames(node)[-1].text)
            if call and node.statement.rest.split(",", 2)[-1].strip() == event.expression:
                written = call[1].strip()
        return type(plan)(plan.source, plan.destination, cast(int, ComputedId(written)))

    def _block_at(self, position: int) -> tuple[Node | None, list[Node]]:
        """The block that holds a gap, and the statements of its arm."""
        at_line = self._outline.at_line
        below = min((line for line in at_line if line > position), default=0)
        above = max((line for line in at_line if line <= position), default=0)
        if below and at_line[below].line == below:
            return at_line[below].parent, at_line[below].siblings
        if at_line[above].last_line <= position:
            return at_line[above].parent, at_line[above].siblings
        return at_line[above], []

    def _first(self, nodes: Iterable[Node]) -> Node | None:
        """Of one kind of core's section."""
        for node in nodes:
            if node.word == ".core":
                break
            if node in self._anchors:
                return node
        return None

    def _frames(self, node: Node) -> list[Location]:
        line = self._source.origins[node.line - 1]
        return [*(call for _, call in line.calls), line.origin]
