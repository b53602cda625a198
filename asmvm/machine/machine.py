"""Runs a program: starts its blocks, gives their cores turns, and concludes."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from asmvm import limits
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.diagnostics.report import Stopped
from asmvm.hardware.clocks import Clocks
from asmvm.hardware.cores import Block, Core, fields_per_core
from asmvm.hardware.cross_flags import Meeting
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Task, TaskFailed
from asmvm.hardware.registers import Streams
from asmvm.machine import deadlock
from asmvm.machine.coverage import Coverage
from asmvm.machine.events import Interrupt, Listener
from asmvm.machine.execute import scalar_memory
from asmvm.machine.execute.work import register_linker
from asmvm.machine.fast.stretches import Stretches
from asmvm.machine.linker import link
from asmvm.machine.options import RunOptions
from asmvm.machine.polling import GiveWay, after_the_pollers, publishes_a_signal
from asmvm.machine.run import Run
from asmvm.machine.scheduler import Pause
from asmvm.model.work import Action
from asmvm.program.results import Result
from asmvm.program.sites import Program, Site

if TYPE_CHECKING:
    from asmvm.machine.fast.replay import Replayer


class _Unlinked(Exception):
    """Control has reached a site that has no closure yet, or the end of the program."""


class _Replay(Exception):
    """The instruction in hand starts a stretch that may be replayed, and has not been issued."""


def _unlinked() -> NoReturn:
    raise _Unlinked


def _fail(fault: Fault) -> NoReturn:
    raise fault


def _following_taints(taints: ScalarTaints, site: Site, action: Action) -> int | None:
    if taints.trails:
        taints.before(site)
    return action()


def blocks_at_once(program: Program) -> int:
    arch = program.arch
    if arch.cores is None:
        return limits.RUNNING_BLOCKS
    alone = [kind.per_block for kind in arch.core_kinds if (kind.name,) == program.kinds]
    return arch.cores * (alone[0] if alone else 1)


class Machine(Run):
    """Between calls it rests just before an instruction. How a run is sliced changes nothing."""

    def __init__(self, program: Program, memory: GlobalMemory, options: RunOptions) -> None:
        super().__init__(program, memory, options)
        for place, (fault, around) in program.waivable_faults.items():
            self.findings.add(
                fault.code, place, partial(fault.located, place, around.call_notes()), around.allowed
            )
        self.block_count = options.blocks or program.blocks
        self.steps = 0
        self.finished = False
        self.current: Core | None = None
        """The core that issues next."""
        self.coverage = Coverage(program)
        self.listeners.all.append(self.coverage)
        self._turn = 0
        self._started = [0] * program.devices
        """How many blocks have started on each device."""
        self._running = [0] * program.devices
        self._stretches = (
            Stretches(program) if options.uses_fast_paths and not program.signals_overtake_auto else None
        )
        self._replayers: dict[Core, Replayer] = {}
        self._may_replay = False
        self._most_blocks = blocks_at_once(program)
        self._spare: list[Block] = []
        self._last_linked: dict[Core, int] = {}
        self.leftovers: list[tuple[Moment, Fault]] = []
        self.stuck: list[Moment] = []
        """After a deadlock, the waits that were reported."""
        self._clocks = Clocks(len(program.kinds) * fields_per_core(program))
        for _ in range(self.scheduler.BLOCKS_AHEAD * program.devices):
            self._start_block()
        self.advance(0)

    def listen(self, listener: Listener) -> None:
        """Attach a tool. One that sees every task must come before the first step."""
        # Coverage stays outermost, since it replaces its own wrapper in the linked code.
        self.listeners.all.insert(-1, listener)
        if listener.sees_every_task:
            self.scheduler.show_tasks_to(listener)
        for block in self.scheduler.blocks.values():
            listener.block_started(block)
        self.unlink()

    def run(self) -> None:
        self.advance(self.options.max_steps + 1)

    def advance(self, steps: int) -> bool:
        """Issue that many instructions, or fewer if the run ends. False if it was interrupted."""
        goal, self._is_interrupted = self.steps + steps, False
        try:
            with np.errstate(all="ignore"):
                while (core := self._next_core()) and self.steps < goal and not self._is_interrupted:
                    if self.steps >= self.options.max_steps:
                        self._stop(self._step_limit(), core.moment(self.program.sites[core.pc]))
                    budget = min(self._turn, min(goal, self.options.max_steps) - self.steps)
                    self._issue(core, budget)
        except TaskFailed as failure:
            with suppress(Stopped):
                self._stop(failure.fault, failure.moment)
        except Stopped:
            self.finished = True
        return not self._is_interrupted

    def issue_extra(self, core: Core, sites: list[Site], is_cancelled: Callable[[], bool]) -> None:
        """Issue sites that are numbered on from the program's end. They are no steps, and cannot wait.

        After an exception the machine must be restored; `core.pc` is then the site that failed.
        """
        before, limit = (core.pc, self.steps, self._turn), self.steps + self.options.max_steps
        self._may_replay = False
        core.pc, numbered = sites[0].pc, sites[:1] * sites[0].pc + sites
        core.code += [_unlinked] * (len(numbered) + 1 - len(core.code))
        while core.pc < len(numbered):
            if is_cancelled() or self.steps >= limit:
                raise Fault("step-limit", "this was stopped, and undone", help="is a loop endless?")
            self._is_interrupted = False
            with np.errstate(all="ignore"):
                self._issue_from(numbered, core, 1)
            if core.is_stalled:
                core.pc -= 1
                message = "this would have to wait, so it cannot run now"
                raise Fault("deadlock", message, help="`pipes` shows what is queued")
        core.pc, self.steps, self._turn = before
        self.unlink()

    def interrupt(self) -> None:
        """End the current `advance` once the instruction in hand has issued."""
        self._is_interrupted = True
        self.unlink()

    def unlink(self) -> None:
        self._replayers.clear()
        for core in self.cores():
            core.code[:] = [_unlinked] * len(core.code)

    def discard(self) -> None:
        """Free its memory now. Linked code forms cycles, which would otherwise wait for the collector."""
        for core in self.cores():
            core.code.clear()
            core.parts.clear()
        self._replayers.clear()
        self.linked_works.clear()
        self.memory.arrays.clear()
        self.checker = None

    @property
    def core_count(self) -> int:
        """Of all blocks of all devices."""
        return self.program.devices * self.block_count * len(self.program.kinds)

    def cores(self) -> list[Core]:
        """Those of the running blocks, and of ended blocks whose state is still there."""
        blocks = sorted([*self.scheduler.blocks.values(), *self._spare], key=lambda block: block.index)
        return [core for block in blocks for core in block.cores]

    def _stop(self, fault: Fault, moment: Moment) -> NoReturn:
        self.finished = True
        # Work that a schedule has held back may be the race that led here.
        with suppress(TaskFailed):
            self.scheduler.catch_up()
        self.findings.fatal(fault, moment)
        self._salvage()
        raise Stopped

    def _salvage(self) -> None:
        for core in self.cores() if self.options.flush_at_end else ():
            scalar_memory.salvage(self, core)

    def _step_limit(self) -> Fault:
        hint = "if no loop is endless, raise the limit with `--max-steps` or `max_steps=`"
        return Fault("step-limit", f"the run passed {self.options.max_steps:,} instructions", help=hint)

    def _issue(self, core: Core, budget: int) -> None:
        end, self._may_replay = self.steps + budget, budget > 1
        try:
            try:
                return self._issue_from(self.program.sites, core, budget)
            except _Replay:
                pass
            self._replay(core, end)
        except Fault as fault:
            self._stop(fault, core.moment(self.program.sites[core.pc]))

    def _replay(self, core: Core, end: int) -> None:
        def issue_one() -> bool:
            self._issue_from(self.program.sites, core, 1)
            return self.steps < end and self._turn > 0 and not self._is_interrupted

        self._may_replay, replayer = False, self._replayers[core]
        try:
            replayer.replay(end - self.steps)
        finally:
            self.steps, self._turn = self.steps + replayer.issued, self._turn - replayer.issued
        if self.steps < end and core.pc in replayer.heads and not self._is_interrupted:
            replayer.record(issue_one)

    def _issue_from(self, sites: list[Site], core: Core, budget: int) -> None:
        code, pc, issued = core.code, core.pc, 0
        try:
            while issued < budget and pc < len(sites) and not self._is_interrupted:
                try:
                    for issued in range(issued + 1, budget + 1):  # noqa: B007, B020
                        pc = code[pc]() or pc + 1
                except _Unlinked:
                    issued -= 1
                    if pc < len(sites) and not self._is_interrupted:
                        code[pc] = self._link(core, sites[pc])
                        self._release_spent(core, pc)
        except Interrupt:
            issued, self._is_interrupted = issued - 1, True
        except _Replay:
            issued -= 1
            raise
        except GiveWay:
            issued, self._turn = issued - 1, 0
            while self._start_block():
                pass
        except Pause:
            pc, self._turn = pc + 1, 0
        finally:
            core.pc = pc
            self.steps += issued
            self._turn -= issued

    def _release_spent(self, core: Core, pc: int) -> None:
        """Unlink the site linked before this one if it cannot run again; closures outweigh the program."""
        spent = self._last_linked.get(core)
        if spent is not None and spent < pc < len(self.program.sites) and self.program.runs_once[spent]:
            core.code[spent] = _unlinked
        if self.block_count == 1:  # Otherwise a later block takes over the core and its code.
            self._last_linked[core] = pc

    def _link(self, core: Core, site: Site) -> Action:
        try:
            action = link(self, core, site)
        except Fault as fault:
            # It is the instruction that fails, so that it counts as a step and a breakpoint comes first.
            action = partial(_fail, fault)
        if taints := core.find(ScalarTaints):
            action = partial(_following_taints, taints, site, action)
        if site.pc >= len(self.program.sites):
            return action
        for listener in self.listeners.all:
            if listener is self.coverage and publishes_a_signal(site):
                # Outside the tools, which must not see an issue that is put off.
                action = partial(after_the_pollers, core, action)
            if listener is self.coverage and self._stretches and site.pc in self._stretches.heads:
                action = self._offering(core, self._stretches, site.pc, action)
            action = listener.action(core, site, action)
        return action

    def _offering(self, core: Core, stretches: Stretches, pc: int, action: Action) -> Action:
        """Has the first site of a stretch leave the step loop when a replay is worth trying."""
        head = stretches.heads_of(core)[pc]

        def offer() -> int | None:
            if head.pause:
                head.pause -= 1
            elif self._may_replay and head.is_warm(core.variables) and self._replayer(core).is_ready(head):
                raise _Replay
            return action()

        return offer

    def _replayer(self, core: Core) -> "Replayer":
        if core not in self._replayers:
            # Most runs have no loop that is long enough, and start sooner without this module.
            from asmvm.machine.fast.replay import Replayer

            assert self._stretches
            self._replayers[core] = Replayer(self, core, self._stretches)
        return self._replayers[core]

    def _next_core(self) -> Core | None:
        while not self.finished:
            core = self.current
            if core and (core.is_stalled or core in self.scheduler.sleeping):
                pass
            elif core and core.pc >= len(self.program.sites):
                self._end(core)
            elif core and self._turn > 0:
                return core
            elif core:
                self._start_block()
                self.scheduler.runnable.append(core)
            self.current = None
            if turn := self.scheduler.next_turn():
                self.current, self._turn = turn
            elif not self._start_block():
                self._conclude()
        return None

    def _start_block(self) -> bool:
        """Blocks start one by one, as the earlier ones end or wait, so that most can reuse linked code."""
        devices = [device for device in range(len(self._started)) if self._has_room(device)]
        if not devices:
            return False
        device = min(devices, key=self._started.__getitem__)
        block = next((each for each in reversed(self._spare) if each.device == device), None)
        if block:
            self._spare.remove(block)
        else:
            block = Block(self.program, device, self.block_count, self._clocks, self.scheduler.woken)
            for core in block.cores:
                core.code[:] = [_unlinked] * (len(self.program.sites) + 1)
        block.restart(self._started[device], self.memory.variables[device])
        self._started[device] += 1
        self._running[device] += 1
        for listener in self.listeners.all:
            listener.block_started(block)
        self.scheduler.admit(block)
        return True

    def _has_room(self, device: int) -> bool:
        return self._started[device] < self.block_count and self._running[device] < self._most_blocks

    def _end(self, core: Core) -> None:
        with suppress(Pause):
            if not core.is_drained:
                self.scheduler.submit(core, core.scalar, Task(None, lambda: core.is_drained))
            if Streams in core.parts:
                # A HALT or a jump may have left a vector function open.
                register_linker(self, core, self.program.sites[0]).close()
            scalar_memory.end(self, core)
            core.has_ended = True
            block = core.block
            if all(each.has_ended for each in block.cores):
                self.leftovers += deadlock.leftovers(block) if self.checker else []
                self._running[block.device] -= 1
                self._spare.append(self.scheduler.blocks.pop(block.index))

    def _conclude(self) -> None:
        self.finished = True
        if self.scheduler.blocks:
            for moment, fault in deadlock.deadlock(
                self, self._most_blocks, self.block_count - min(self._started)
            ):
                self.findings.fatal(fault, moment)
                self.stuck.append(moment)
            self._salvage()
            return
        self.leftovers += deadlock.unanswered(self.parts_of(Meeting)) if self.checker else []
        for moment, fault in self.leftovers:
            self.findings.at(moment, fault.code, lambda: fault, fault.message)  # noqa: B023
        if self.checker:
            self.checker.conclude()

    def whereabouts(self) -> list[Note]:
        """Where each core that has not ended is."""
        sites = self.program.sites
        return [
            core.moment(sites[core.pc]).notes("stalled before this" if core.is_stalled else "here")[0]
            for block in self.scheduler.blocks.values()
            for core in block.cores
            if core.pc < len(sites)
        ]

    def result(self) -> Result:
        program = self.program
        fills = [
            f"`{tile.name}` starts as fill={tile.fill}" for tile in program.tiles if tile.fill is not None
        ]
        unchecked = ["`.sync auto`: the order of each core's pipes was not checked"] * (
            program.sync == "auto"
        )
        outputs = self.memory.outputs()
        dirty = {buffer.name for buffer in self.flushed_at_end}
        flushed = [name for name in outputs if name in dirty]
        flush = [
            f"a flush of the scalar cache at the end, for stores to {wording.listing(flushed)}; "
            "a persistent runtime does none"
        ] * bool(flushed)
        return Result(
            outputs,
            self.findings.diagnostics(),
            self.steps,
            [*self.memory.assumptions, *fills, *unchecked, *flush],
            dict(self.findings.waived_counts()),
            self.checks_ordering,
            self.coverage.lines_not_run(),
            self.coverage.loops_not_repeated(),
            flushed,
            program.library,
        )
