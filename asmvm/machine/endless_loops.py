"""Notices a routine that spins on its own registers, as an allocator does that has no buffer left."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.model.expressions import Variables
from asmvm.model.work import Action
from asmvm.program.sites import Assert, Assign, Jump, Site
from asmvm.support.state import State

_TRIPS_BETWEEN_LOOKS = 1024
_TRIPS_FORESEEN = 300
"""Enough for an index of eight bits to come round."""

ScalarLinker = Callable[[Variables, Site], Action]


class _Trips(State):
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.count = 0


def watched(core: Core, end: Jump, jump: Action, link: ScalarLinker) -> Action:
    """The action of a jump, which also looks ahead now and then if it closes such a loop."""
    routine = end.surroundings.routine
    body = core.block.program.sites[end.target : end.pc + 1] if routine else []
    if not (routine and body and all(map(_is_scalar, body))):
        return jump
    trips = core.part(_Trips, _Trips)

    def jump_back() -> int | None:
        trips.count += 1
        if trips.count % _TRIPS_BETWEEN_LOOKS == 0 and _comes_round(body, list(core.variables), link):
            hint = "it waits for what an earlier call should have done, such as freeing a buffer"
            raise Fault("deadlock", f"`{routine.name}` loops for ever", help=hint)
        return jump()

    return jump_back


def _is_scalar(site: Site) -> bool:
    return isinstance(site, Assign | Assert) or (isinstance(site, Jump) and not site.is_call)


def _comes_round(body: Sequence[Site], variables: Variables, link: ScalarLinker) -> bool:
    """Whether the loop, run on from its end on these variables, reaches a state twice."""
    actions, seen = {site.pc: link(variables, site) for site in body}, set[tuple[object, ...]]()
    pc = end = body[-1].pc
    with suppress(Fault):
        for _ in range(_TRIPS_FORESEEN * len(body)):
            if pc == end:
                if tuple(variables) in seen:
                    return True
                seen.add(tuple(variables))
            if pc not in actions or len(seen) > _TRIPS_FORESEEN:
                break
            pc = actions[pc]() or pc + 1
    return False
