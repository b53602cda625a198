"""Mutexes, and work that waits for the unit flag."""

from collections.abc import Callable

import numpy as np

from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.locks import FullBits, Mutex, Release
from asmvm.hardware.pipes import Pipe, always
from asmvm.machine.execute.core_site import CoreSite
from asmvm.model.plans import AcquireLock, ReleaseLock
from asmvm.model.work import Action, Handshake


def acquire(at: CoreSite, plan: AcquireLock) -> Action:
    core, pipe_name, number = at.core, plan.pipe, plan.number
    pipe, mutex = core.pipes[pipe_name], core.part((Mutex, number), lambda: Mutex(number))

    def issue() -> None:
        if holder := mutex.holder:
            raise Fault(
                "deadlock",
                f"{pipe_name} waits for ever for buffer id {number}, which {holder.agent.pipe} still holds",
                help=f"before this line, add\n{at.spelled(ReleaseLock(holder.agent.pipe, number))}",
                notes=holder.notes("taken here"),
            )
        mutex.holder, release = core.moment(at.site, pipe), mutex.release
        if release is None or release.moment.agent.pipe == pipe_name:
            return

        def attempt() -> bool:
            if token := release.take(pipe):
                core.learn(pipe, token)
            return bool(token)

        at.submit(pipe, attempt, release)

    return issue


def release(at: CoreSite, plan: ReleaseLock) -> Action:
    core, pipe_name, number = at.core, plan.pipe, plan.number
    mutex, post = core.part((Mutex, number), lambda: Mutex(number)), hand_on(at, plan)

    def issue() -> None:
        holder = mutex.holder
        if holder is None or holder.agent.pipe != pipe_name:
            raise Fault(
                "operand",
                f"{pipe_name} does not hold buffer id {number}",
                help=f"pair it with an earlier `{at.spelled(AcquireLock(pipe_name, number))}`",
                notes=holder.notes(f"{holder.agent.pipe} took it here") if holder else [],
            )
        mutex.holder = None
        post()

    return issue


def hand_on(at: CoreSite, plan: ReleaseLock) -> Action:
    """A release by a pipe that has not waited for the lock."""
    pipe, mutex = at.core.pipes[plan.pipe], at.core.part((Mutex, plan.number), lambda: Mutex(plan.number))

    def issue() -> None:
        mutex.release = released = Release(at.core.moment(at.site, pipe))
        at.submit(pipe, always(lambda: released.post(pipe.token())))

    return issue


class Gate:
    """Holds a work back until its granules are full, or empty."""

    def __init__(self, core: Core, pipe: Pipe, handshake: Handshake) -> None:
        self.core, self.pipe, self.handshake = core, pipe, handshake
        self.bits = core.part(FullBits, FullBits)
        self.granules = np.unique(handshake.region.element_offsets() // handshake.granule).tolist()

    def attempt(self, perform: Callable[[], object]) -> bool:
        awaited = self.granules if self.handshake.waits else []
        tokens = self.bits.tokens(awaited, self.handshake.needs_full, self.pipe)
        if tokens is None:
            return False
        for token in tokens:
            self.core.learn(self.pipe, token)
        perform()
        if self.handshake.flips:
            self.bits.flip(self.granules, not self.handshake.needs_full, self.pipe.token())
        return True
