"""Who last wrote a place, as the shadows of the race checks remember it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from asmvm.checks.checker import Checker
from asmvm.checks.races.accesses import NEVER, Access, moment_of, precedes, use_of
from asmvm.checks.races.cells import space_of
from asmvm.checks.races.global_memory import BufferHistory
from asmvm.checks.races.on_chip import shadow_of
from asmvm.checks.races.register_order import Accessor
from asmvm.checks.races.stripes import Stripe, end_of
from asmvm.checks.vector_functions import Function
from asmvm.diagnostics.model import Note
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.program.sites import Program, VectorBoundary


class Author(NamedTuple):
    """One issue of an instruction that last wrote some elements, or what else they hold."""

    kind: str
    """`write`, `atomic`, `cached` (a store not yet written back), `fill`, `input` or `nothing`."""
    elements: Array
    """Their positions in row-major order, ascending."""
    moment: Moment | None = None
    counters: tuple[tuple[str, int], ...] = ()
    """The loop counters that are known. A finished vector function forgets those of its own loops."""

    @property
    def line(self) -> int | None:
        return self.moment and self.moment.site.location.line

    @property
    def circumstances(self) -> str:
        core = self.moment.agent.core_name if self.moment else ""
        return ", ".join(filter(None, [core, *[f"{name} = {value}" for name, value in self.counters]]))

    def sentence(self, what: str) -> str:
        mnemonic = self.moment.site.shown if self.moment else ""
        text = _SENTENCES[self.kind].format(what=what, mnemonic=mnemonic)
        return f"{text} ({self.circumstances})" if self.circumstances else text

    def notes(self, what: str) -> list[Note]:
        if not self.moment:
            return [Note(self.sentence(what))]
        site = self.moment.site
        return [Note.at(site.location, self.sentence(what)), *site.surroundings.call_notes()]


_SENTENCES = {
    "write": "{mnemonic} wrote {what}",
    "atomic": "{mnemonic} atomically updated {what}",
    "cached": "{mnemonic} wrote {what}, but only to the data cache",
    "fill": "nothing has written {what} since the `fill=`",
    "input": "nothing has written {what} since it was passed in",
    "nothing": "nothing has written {what}",
}


def in_buffer(checker: Checker, program: Program, region: Region, shift: int = 0) -> list[Author]:
    """An element has several authors if they raced, were atomic, or each wrote some of its bytes."""
    buffer = region.owner
    assert isinstance(buffer, Buffer)
    unwritten = "input" if buffer.role in ("in", "inout") else "nothing"
    if not region.size:
        return []
    if buffer not in checker.histories:
        return [Author(unwritten, np.arange(region.size))]
    found: dict[tuple[str, Moment | None], list[Array]] = {}
    for writes, elements in _last_writes(checker.histories[buffer], region, shift):
        keys: list[tuple[str, Moment | None]] = [
            (_kind(access, is_atomic), moment_of(access)) for access, is_atomic in writes
        ]
        for key in keys or [(unwritten, None)]:
            found.setdefault(key, []).append(elements)
    return _in_order(
        Author(kind, np.unique(np.concatenate(parts)), moment, _known_counters(program, moment))
        for (kind, moment), parts in found.items()
    )


def on_chip(core: Core, region: Region) -> list[Author]:
    program, space, shadow = core.block.program, space_of(region), shadow_of(core)
    causes = [Author("nothing", np.empty(0)), Author("fill", np.empty(0))]
    cause_of = np.zeros(space.size, np.intp)
    for part, _ in program.fills(space):
        cause_of[part] = 1
    addresses = (region.element_offsets()[:, None] + np.arange(region.dtype.size)).ravel()
    known: dict[Moment, int] = {}

    def cause(moment: Moment, counters: tuple[tuple[str, int], ...]) -> int:
        if moment not in known:
            known[moment] = len(causes)
            causes.append(Author("write", np.empty(0), moment, counters))
        return known[moment]

    for label, places in _groups(shadow.labels[space.name][addresses]) if space.name in shadow.labels else ():
        if write := shadow.cells[space.name, label].write:
            moment = moment_of(write)
            cause_of[addresses[places]] = cause(moment, _known_counters(program, moment))
    for moment, written in _running_stores(core, space.name):
        cause_of[written] = cause(moment, tuple(moment.counters))
    return _in_order(
        causes[index]._replace(elements=np.unique(places // region.dtype.size))
        for index, places in _groups(cause_of[addresses])
    )


def _running_stores(core: Core, space: str) -> Iterator[tuple[Moment, Array]]:
    """Those of a vector function that has not ended, which the shadow has not seen yet."""
    for function in core.parts_of(Function):
        stores = [step for step in function.trace if isinstance(step, Accessor) and step.writes]
        records = {store: iter(store.records) for store in stores}
        for store in stores:
            start, covered, trips = next(records[store])
            if store.tile.space.name == space:
                written = [start + byte for byte in range(covered.bit_length()) if covered >> byte & 1]
                yield Moment(store.site, trips, function.pipe.agent), np.array(written, np.intp)


def _known_counters(program: Program, moment: Moment | None) -> tuple[tuple[str, int], ...]:
    if moment is None:
        return ()
    site = moment.site
    if site.surroundings.in_vector_function:
        site = next(each for each in program.sites[site.pc :: -1] if isinstance(each, VectorBoundary))
    return tuple(moment.counters[: len(site.surroundings.counters)])


def _kind(access: Access, is_atomic: bool) -> str:
    publication = use_of(access).publication
    if publication and publication.written_back == NEVER:
        return "cached"
    return "atomic" if is_atomic else "write"


_Writes = list[tuple[Access, bool]]
"""Accesses, each with whether it was atomic."""


def _last_writes(history: BufferHistory, region: Region, shift: int) -> Iterator[tuple[_Writes, Array]]:
    """The history keeps a write that later ones cover only in part, so the ordering must pick the last."""
    low, high = region.span
    entries = [
        (stripe, access, index is history.atomics)
        for index in (history.writes, history.atomics)
        for stripe, _, access, _ in index.meeting((low + shift, high - low, 0, 1))
    ]
    size, offsets = region.dtype.size, region.element_offsets() + shift
    unit = math.gcd(size, int(np.gcd.reduce(offsets)), *[n for stripe, _, _ in entries for n in stripe[:3]])
    addresses = (offsets[:, None] + np.arange(0, size, unit)).ravel()
    order = np.argsort(addresses, kind="stable")
    addresses = addresses[order]
    states: list[_Writes] = [[]]
    state_of = np.zeros(addresses.size, np.intp)
    for stripe, access, is_atomic in entries:
        hit = _within(stripe, addresses)
        for state, places in _groups(state_of[hit]):
            before = states[state]
            if not any(precedes(access, other) for other, atomic in before if not atomic):
                kept = [each for each in before if is_atomic or not precedes(each[0], access)]
                state_of[hit[places]] = len(states)
                states.append([*kept, (access, is_atomic)])
    for state, places in _groups(state_of):
        yield states[state], order[places] // (size // unit)


def _within(stripe: Stripe, addresses: Array) -> Array:
    """The positions of those ascending addresses that a stripe holds."""
    start, length, stride, _ = stripe
    first, last = np.searchsorted(addresses, [start, end_of(stripe)])
    positions = np.arange(first, last)
    return positions[(addresses[first:last] - start) % stride < length] if stride else positions


def _groups(labels: Array) -> Iterator[tuple[int, Array]]:
    """Each label with its positions."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def _in_order(authors: Iterable[Author]) -> list[Author]:
    return sorted(authors, key=lambda author: int(author.elements[0]))
