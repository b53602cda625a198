"""A core's clocks, flags and access records as plain data, which can be carried forward in time."""

from typing import Any

from asmvm.checks.checker import Checker
from asmvm.checks.races.cells import Shadow
from asmvm.hardware.cores import Core
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import local_queues_of
from asmvm.hardware.locks import Mutex

Timing = tuple[Any, ...]


class Irregular(Exception):
    """Two states differ in more than their numbers."""


def projected(old: Any, new: Any, periods: int) -> Any:
    """What `new` becomes if it goes on changing as it did since `old`."""
    if old is new:
        return new
    if type(old) is int and type(new) is int:
        return new + (new - old) * periods
    if type(old) is tuple and type(new) is tuple and len(old) == len(new):
        return tuple([projected(a, b, periods) for a, b in zip(old, new, strict=True)])
    if old != new:
        raise Irregular
    return new


def is_steady(first: Timing, second: Timing, third: Timing) -> bool:
    try:
        return bool(projected(first, second, 1) == third)
    except Irregular:
        return False


def read(core: Core, checker: Checker | None) -> Timing:
    shadow, queues = core.find(Shadow), local_queues_of(core)
    return (
        tuple([(pipe.stamp, pipe.known, pipe.far) for pipe in core.pipes.values()]),
        tuple([(flag, tuple(flag.tokens), flag.set_at) for flag in core.parts_of(Flag)]),
        tuple(
            [(cell, cell.write, tuple(cell.reads.items())) for cell in shadow.cells.values()]
            if shadow
            else ()
        ),
        tuple([(slot, slot.since) for slot in queues.slots()]),
        tuple(
            [
                (mutex, release.moment.site, release.moment.trips, tuple(release.tokens))
                for mutex in core.parts_of(Mutex)
                if (release := mutex.release)
            ]
        ),
        queues.outline(),
        shadow and shadow.contents_version,
        checker and checker.latest_unsettled,
    )


def write(core: Core, timing: Timing) -> None:
    pipes, flags, cells, slots, releases, *_ = timing
    for pipe, (stamp, known, _) in zip(core.pipes.values(), pipes, strict=True):
        pipe.stamp, pipe.known = stamp, known
    for flag, tokens, flag.set_at in flags:
        flag.tokens.clear()
        flag.tokens.extend(tokens)
    for cell, cell.write, reads in cells:
        cell.reads.update(reads)
    for slot, since in slots:
        slot.since = since
    for mutex, _, trips, tokens in releases:
        mutex.release.moment = mutex.release.moment._replace(trips=trips)
        mutex.release.tokens.clear()
        mutex.release.tokens.extend(tokens)
