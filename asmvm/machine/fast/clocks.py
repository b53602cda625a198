"""Writes the part of a summary that follows flags, barriers and buffer ids."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from asmvm.checks.coherence import Unflushed
from asmvm.hardware.clocks import COUNT_BITS, NO_BLOCKS, Far, Token
from asmvm.hardware.cores import Core
from asmvm.hardware.flags import Flag, flag_of
from asmvm.hardware.locks import Mutex, Release
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Pipe
from asmvm.machine.fast.codegen import FunctionBuilder
from asmvm.machine.fast.preconditions import Mismatch
from asmvm.model import plans
from asmvm.model.work import FlagName
from asmvm.program.sites import Site


class Clock(NamedTuple):
    name: str
    """Of the local that holds it."""
    least: int = 0
    """What it covers of the pass's own work, whatever came before; counted from the start of the pass."""


class ClockWriter:
    """All that takes part must know the same of other blocks, so that only the near clocks change."""

    def __init__(self, code: FunctionBuilder, core: Core, keeps_clocks: bool) -> None:
        self.code, self.core, self.keeps_clocks = code, core, keeps_clocks
        self.refuse = f"raise {code.name(Mismatch)}"
        self.knowns: dict[Pipe, Clock] = {}
        self.stamps: dict[Pipe, Clock] = {}
        self.tokens: dict[Flag, Clock | None] = {}
        self.started_set: set[Flag] = set()
        self.set_at: dict[Flag, str] = {}
        self.held: dict[Mutex, Pipe] = {}
        self.releases: dict[Mutex, tuple[Pipe, Clock, str]] = {}
        self.behind_barrier: str | None = None
        self.has_far = False
        code.add(f"far = {code.name(NO_BLOCKS)}")

    def known(self, pipe: Pipe) -> Clock:
        if pipe not in self.knowns:
            code, name = self.code, self.code.name(pipe)
            self._share_far(f"{name}.far")
            self.knowns[pipe] = Clock(code.local(f"{name}.known"))
            self.stamps[pipe] = Clock(code.local(f"{name}.stamp"))
        return self.knowns[pipe]

    def fork(self, pipe: Pipe) -> str:
        """A local that the caller may add to, and that is the pipe's clock from then on."""
        known = self.known(pipe)
        self.knowns[pipe] = Clock(self.code.local(known.name), known.least)
        return self.knowns[pipe].name

    def tick(self, pipe: Pipe) -> Clock:
        self.known(pipe)
        name, least = self.stamps[pipe]
        self.stamps[pipe] = Clock(self.code.local(f"{name} + {self.code.name(pipe.unit)}"), least + pipe.unit)
        return self.stamps[pipe]

    def barrier(self, pipe: Pipe) -> None:
        if self.keeps_clocks:
            self.knowns[pipe] = self._token(pipe)

    def hand_over(self, flags: Iterable[FlagName], site: Site, trips: str) -> None:
        for flag in flags:
            self.synchronize(plans.SetFlag(*flag), site, trips)
            self.synchronize(plans.WaitFlag(*flag), site, trips)

    def synchronize(self, plan: plans.Plan, site: Site, trips: str, *, by_queue: bool = False) -> None:
        core = self.core
        match plan:
            case plans.SetFlag():
                flag = flag_of(core, plan.source, plan.destination, plan.event)
                self._set(flag, f"{self.code.name(site)}, {trips}")
            case plans.WaitFlag():
                self._wait(flag_of(core, plan.source, plan.destination, plan.event))
            case plans.Barrier(pipe=plans.ALL_PIPES):
                self._join_pipes()
            case plans.Barrier():
                self.barrier(core.pipes[plan.pipe])
            case plans.AcquireLock():
                self._acquire(self._mutex(plan.number), core.pipes[plan.pipe])
            case plans.ReleaseLock():
                mutex, pipe = self._mutex(plan.number), core.pipes[plan.pipe]
                if self.held.get(mutex) is pipe:
                    del self.held[mutex]
                elif mutex in self.held or not by_queue:
                    raise Mismatch
                self.releases[mutex] = pipe, self._token(pipe), f"{self.code.name(site)}, {trips}"

    def commit(self) -> None:
        code = self.code
        if self.held:
            raise Mismatch
        for pipe, known in self.knowns.items():
            code.add(f"{code.name(pipe)}.known = {known.name}")
            if self.stamps[pipe].least:
                code.add(f"{code.name(pipe)}.stamp = {self.stamps[pipe].name}")
        for flag, token in self.tokens.items():
            name = code.name(flag)
            if token and flag in self.started_set:
                code.add(f"{name}.tokens[0] = {token.name}, far")
            elif token:
                code.add(f"{name}.tokens.append(({token.name}, far))", f"{name}.unanswered = 1")
            elif flag in self.started_set:
                code.add(f"{name}.tokens.clear()", f"{name}.unanswered = 0")
        code.add(*[f"{code.name(flag)}.set_at = {moment}" for flag, moment in self.set_at.items()])
        for mutex, (pipe, token, moment) in self.releases.items():
            release = f"{code.name(_released)}({code.name(pipe)}, {moment}, ({token.name}, far))"
            code.add(f"{code.name(mutex)}.release = {release}")
        if self.behind_barrier:
            code.add(
                f"{code.name(self.core.part(Unflushed, Unflushed))}.behind_barrier = {self.behind_barrier}"
            )

    def _share_far(self, far: str) -> None:
        self.code.add(
            f"if {far} is not far and {far} != far: {self.refuse}" if self.has_far else f"far = {far}"
        )
        self.has_far = True

    def _token(self, pipe: Pipe) -> Clock:
        if not self.keeps_clocks:
            return Clock("0")
        known, stamp = self.known(pipe), self.stamps[pipe]
        name = self.code.local(f"{known.name} & {self.code.name(pipe.others)} | {stamp.name}")
        return Clock(name, known.least & pipe.others | stamp.least)

    def _join(self, a: Clock, b: Clock) -> Clock:
        # This is `Clocks.join`, written out.
        code, clocks = self.code, self.core.block.clocks
        guards = code.name(clocks.guards)
        ahead = code.local(f"(({a.name} | {guards}) - {b.name}) & {guards}")
        name = code.local(f"{b.name} ^ (({a.name} ^ {b.name}) & ({ahead} - ({ahead} >> {COUNT_BITS})))")
        return Clock(name, clocks.join(a.least, b.least))

    def _learn(self, pipe: Pipe, token: Clock) -> None:
        if self.keeps_clocks:
            for each in self.core.pipes.values() if pipe is self.core.scalar else [pipe]:
                self.knowns[each] = self._join(self.known(each), token)

    def _join_pipes(self) -> None:
        if self.keeps_clocks:
            pipes = self.core.pipes.values()
            self.knowns.update(
                dict.fromkeys(pipes, reduce(self._join, [self._token(each) for each in pipes]))
            )
            self.behind_barrier = self.stamps[self.core.scalar].name

    def _set(self, flag: Flag, moment: str) -> None:
        if flag not in self.tokens:
            self.code.add(f"if {self.code.name(flag)}.unanswered: {self.refuse}")
        elif self.tokens[flag]:
            raise Mismatch
        self.tokens[flag], self.set_at[flag] = self._token(self.core.pipes[flag.source]), moment

    def _wait(self, flag: Flag) -> None:
        code, name = self.code, self.code.name(flag)
        if flag not in self.tokens:
            self.started_set.add(flag)
            code.add(f"if {name}.unanswered != 1: {self.refuse}")
            self.tokens[flag] = Clock("0")
            if self.keeps_clocks:
                token = code.local(f"{name}.tokens[0]")
                self._share_far(f"{token}[1]")
                self.tokens[flag] = Clock(code.local(f"{token}[0]"))
        if not (posted := self.tokens[flag]):
            raise Mismatch
        self._learn(self.core.pipes[flag.destination], posted)
        self.tokens[flag] = None

    def _mutex(self, number: int) -> Mutex:
        return self.core.part((Mutex, number), lambda: Mutex(number))

    def _acquire(self, mutex: Mutex, pipe: Pipe) -> None:
        code = self.code
        code.add(f"if {code.name(mutex)}.holder: {self.refuse}")
        self.held[mutex] = pipe
        if mutex not in self.releases:
            self.known(pipe)
            awaited = f"{code.name(_awaited)}({code.name(mutex)}, {code.name(pipe)}, far)"
            self._learn(pipe, Clock(code.local(awaited)))
        elif self.releases[mutex][0] is not pipe:
            self._learn(pipe, self.releases[mutex][1])


def _awaited(mutex: Mutex, pipe: Pipe, far: Far) -> int:
    """What a pipe learns by acquiring a buffer id that was released before the pass."""
    release = mutex.release
    if release is None or release.moment.agent.pipe == pipe.name:
        return 0
    if not release.tokens or release.tokens[0][1] != far:
        raise Mismatch
    return release.tokens[0][0]


def _released(pipe: Pipe, site: Site, trips: Trips, token: Token) -> Release:
    release = Release(Moment(site, trips, pipe.agent))
    release.post(token)
    return release
