"""Runs the middle of a long loop without judging the same trip over and over.

Once a few trips have issued the same instructions on the same on-chip bytes, found no fault, and
moved every clock by the same amount twice, the next such trips must do so too: ordering depends
only on differences between clocks. So each further period needs only its scalar arithmetic, to see
that it is the same again, its numpy calls, and the checks of global memory. The clocks and records
are then moved forward in one go, to exactly what stepping would have left.

Trips that read undefined data are always stepped: where it flows may depend on their values.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from operator import call, itemgetter
from typing import Any, NamedTuple

from asmvm.checks.races.accesses import Access
from asmvm.checks.races.cells import Shadow
from asmvm.checks.races.conflicts import compiler_edges
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, trips_reader
from asmvm.hardware.pipes import TaskFailed
from asmvm.machine.execute.global_operands import has_several_tensors
from asmvm.machine.execute.local_queues import variables_set_by
from asmvm.machine.execute.numpy_calls import Effect, effect_of
from asmvm.machine.execute.remote_copies import is_remote
from asmvm.machine.execute.work import assignment, locator, varying_parts
from asmvm.machine.fast import batching, projection
from asmvm.machine.fast.projection import Timing, projected
from asmvm.machine.linker import link
from asmvm.machine.run import Run
from asmvm.model.architecture import SCALAR_PIPE
from asmvm.model.controls import SetControl
from asmvm.model.expressions import Expr, Variable, Variables, compile_all
from asmvm.model.plans import LocalPlan, LocalQueuePlan
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action, Rebind, Work
from asmvm.program.arguments import TensorArgument
from asmvm.program.binding import changes_of
from asmvm.program.sites import (
    DeclareQueue,
    EnterLoop,
    Issue,
    Jump,
    Print,
    Program,
    RepeatLoop,
    Return,
    Site,
    VectorBoundary,
)

_LONGEST_PERIOD = 4
"""In trips: enough for buffers that rotate through four slots."""
_MOST_TRIPS_WATCHED = 3 * _LONGEST_PERIOD + 2
_LONGEST_TRIP = 1000
_MOST_CELLS = 256
LEAST_STEPS = 2000
"""Fewer would not repay the watching."""

Check = Callable[[int, int], None]
"""Judges an access to global memory, given how many periods later it comes and its shift."""


class Step(NamedTuple):
    """One issue of a watched trip."""

    pc: int
    next_pc: int
    key: Any
    variables: Variables
    """As they were before it."""
    afterwards: Variables
    in_memory: tuple[Callable[[Access, int], None], Access] | None
    """Its check of global memory, and the access that was checked."""


class PeriodSearch:
    def __init__(self, run: Run, core: Core, loop: EnterLoop, issue_one: Callable[[], bool]) -> None:
        """`issue_one` steps the machine, and says whether this core may go on."""
        self.run, self.core, self.loop, self.issue_one = run, core, loop, issue_one
        self.keys: dict[int, Callable[[Variables], Any] | None] = {}

    def find_period(self) -> "Period | None":
        """Step through a few trips, until they repeat."""
        core, findings, version = self.core, self.run.findings.total, self.run.memory.version
        if core.pc != self.loop.pc + 1 and self._trip() is None:
            return None
        trips: list[list[Step]] = []
        shapes: list[list[tuple[Any, ...]]] = []
        states: list[Timing] = []
        while len(trips) < _MOST_TRIPS_WATCHED:
            shadow = core.find(Shadow)
            if self.run.findings.total != findings or (shadow and len(shadow.cells) > _MOST_CELLS):
                return None
            states.append(projection.read(core, self.run.checker))
            for length in range(1, min(_LONGEST_PERIOD, len(trips) // 2) + 1):
                three = states[-1 - 2 * length :: length]
                if shapes[-length:] == shapes[-2 * length : -length] and projection.is_steady(*three):
                    before, latest = trips[-2 * length : -length], trips[-length:]
                    # The last trip leaves the loop, and so is like no other.
                    likely = (_trips_left(self.loop, core.variables) - 1) // length
                    period = Period(self.run, core, *three[1:], likely=likely)
                    is_whole = all(map(period.add, chain(*before), chain(*latest)))
                    return period if is_whole and self._is_hidden_from_polls(period, version) else None
            if (trip := self._trip()) is None:
                return None
            trips.append(trip)
            shapes.append([step[:3] for step in trip])
        return None

    def _is_hidden_from_polls(self, period: "Period", version: int) -> bool:
        """Repeats bypass the cache checks, and wake no polling core that the watched trips have not."""
        program = self.run.program
        if not program.can_poll:
            return True
        regions = [region for work in period.works for region in work.regions]
        buffers = {region.owner for region in regions if isinstance(region.owner, Buffer)}
        cached = _scalar_buffers(program)
        if any(buffer.signal or (buffer in cached and buffer.role != "in") for buffer in buffers):
            return False
        stores = any(isinstance(region.owner, Buffer) for work in period.works for region in work.outputs)
        return not stores or self.run.memory.version != version

    def _trip(self) -> list[Step] | None:
        """To the top of the loop. Nothing if it ends, or if anything has to queue."""
        core, checker, loop = self.core, self.run.checker, self.loop
        steps: list[Step] = []
        queues = [pipe.queue for pipe in core.pipes.values()]
        afterwards = list(core.variables)
        while len(steps) < _LONGEST_TRIP and loop.pc < core.pc < loop.exit:
            pc, variables, latest = core.pc, afterwards, checker and checker.latest_in_memory
            if not self.issue_one() or any(queues):
                return None
            key_of = self.keys[pc] if pc in self.keys else self._key_reader(pc)
            in_memory = (
                checker.latest_in_memory if checker and checker.latest_in_memory is not latest else None
            )
            afterwards = list(core.variables)
            steps.append(Step(pc, core.pc, key_of and key_of(variables), variables, afterwards, in_memory))
            if pc == loop.exit - 1:
                return steps if core.pc == loop.pc + 1 else None
        return None

    def _key_reader(self, pc: int) -> Callable[[Variables], Any] | None:
        site = self.run.program.sites[pc]
        parts = varying_parts(site) if isinstance(site, Issue) else []
        self.keys[pc] = compile_all(parts) if parts else None
        return self.keys[pc]


class Period:
    """Some trips that repeat, taken apart into scalar steps and effects."""

    def __init__(self, run: Run, core: Core, before: Timing, latest: Timing, *, likely: int) -> None:
        """`likely` is how often it can be repeated if the loop stays as it is."""
        self.run, self.core, self.likely, self.length = run, core, likely, 0
        self.before, self.latest = before, latest
        self.scalar_steps: list[Callable[[], Any]] = [int]
        """They change nothing but variables. The first gives the 0 that an effect without a shift takes."""
        self.expected = {0: 0}
        self.works: list[Work] = []
        self.effects: list[Effect] = []
        self.shifts: list[int] = []
        """For each effect, the scalar step that finds its place in global memory."""
        self.steps: list[tuple[Step, Step]] = []
        """For each effect, its issues in the last two periods."""
        self.positions: list[tuple[int, int]] = []
        """For each effect, how many issues and how many scalar steps of the period it completes."""
        self.actions: dict[int, Action] = {}
        self.done = 0
        """How many times it has been repeated."""
        self.issued = 0
        self._variables_before: Variables = []
        self._compared: set[int] = set()

    def add(self, earlier: Step, step: Step) -> bool:
        """Take in the next issue, as the last two periods saw it. False if it must be stepped."""
        self.length += 1
        core, site = self.core, self.run.program.sites[step.pc]
        for listener in self.run.listeners.all:
            if guard := listener.guard(core, site):
                self._expect(guard, False)
        if not isinstance(site, Issue):
            self._compared.clear()
            is_jump = isinstance(site, Jump) and site.target == step.next_pc
            outcome = step.next_pc if is_jump or step.next_pc != step.pc + 1 else None
            self._expect(self.actions.get(step.pc) or self._link(site), outcome)
            return True
        self._compare_operands(site, earlier, step)
        plan, values = site.plans.get(step.key, (None, []))
        if isinstance(plan, Rebind | SetControl | LocalQueuePlan):
            if isinstance(plan, LocalQueuePlan):
                # Each period leaves the queues as it found them, so they give the same answers again.
                changes = {index: step.afterwards[index] for index in variables_set_by(plan)}
            else:
                changes = changes_of(site, plan, self.run.program)
            self._compared.update(changes)
            self._expect(assignment(core.variables, changes), None)
            return True
        if not isinstance(plan, Work) or has_several_tensors(values):
            return isinstance(plan, LocalPlan)
        if plan.faults or plan.handshake or plan.narrow or plan.flags_before or plan.flags_after:
            return False
        if is_remote(core, plan):
            return False
        # A conflict in global memory on a late trip would have the compiler add an edge, and move a clock.
        if step.in_memory and any(
            later == site.pipe and first != SCALAR_PIPE for first, later in compiler_edges(core)
        ):
            return False
        if not plan.is_empty:
            locate = locator(self.run, site, plan, values)
            self.shifts.append(len(self.scalar_steps) if locate else 0)
            self.scalar_steps += [partial(locate, core.variables)] if locate else []
            self.works.append(plan)
            self.effects.append(effect_of(plan, partial(self.run.memory_of, core)))
            self.steps.append((earlier, step))
            self.positions.append((self.length, len(self.scalar_steps)))
        return True

    def _link(self, site: Site) -> Action:
        """Without a listener's wrapping, and without the notice that a long loop gives."""
        self.actions[site.pc] = link(self.run, self.core, site)
        return self.actions[site.pc]

    def _expect(self, scalar_step: Callable[[], Any], outcome: Any) -> None:
        self.expected[len(self.scalar_steps)] = outcome
        self.scalar_steps.append(scalar_step)

    def _compare_operands(self, site: Issue, earlier: Step, step: Step) -> None:
        """A variable is compared only once, until a scalar step may have changed it."""
        parts: list[Expr] = []
        for part in chain(
            *(_witnesses(each, earlier.variables, step.variables) for each in varying_parts(site))
        ):
            if not isinstance(part, Variable):
                parts.append(part)
            elif part.index not in self._compared:
                self._compared.add(part.index)
                parts.append(part)
        if parts:
            key_of = compile_all(parts)
            self._expect(partial(key_of, self.core.variables), key_of(step.variables))

    def repeat(self, budget: int) -> None:
        """Run as many periods as are the same and fit the budget."""
        checks = [
            _checking(earlier.in_memory[1], *step.in_memory) if earlier.in_memory and step.in_memory else None
            for earlier, step in self.steps
        ]
        if layers := batching.layers_for(self.works, min(self.likely, budget // self.length)):
            self._repeat_batched(budget, checks, layers)
        else:
            self._repeat_in_turn(budget, checks)
        self._arrive(self.done)

    def _periods(self, budget: int) -> Iterator[Sequence[int]]:
        """Take the scalar steps of each period that is the same, and give the shifts of its effects."""
        variables, scalar_steps = self.core.variables, self.scalar_steps
        outcomes, expected = itemgetter(0, *self.expected), (0, *self.expected.values())
        shifts_of = itemgetter(*self.shifts, 0, 0)
        for done in range(1, budget // self.length + 1):
            self._variables_before = list(variables)
            try:
                found = list(map(call, scalar_steps))
            except Fault:
                found = []
            if not found or outcomes(found) != expected:
                variables[:] = self._variables_before
                return
            self.done = done
            yield shifts_of(found)

    def _repeat_batched(self, budget: int, checks: Sequence[Check | None], layers: int) -> None:
        batcher = batching.Batcher(self.works, self.effects, layers, partial(self.run.memory_of, self.core))
        numbered = [(effect, check) for effect, check in enumerate(checks) if check]
        try:
            for shifts in self._periods(budget):
                for effect, check in numbered:
                    check(self.done, shifts[effect])
                batcher.add(shifts)
        finally:
            batcher.finish()

    def _repeat_in_turn(self, budget: int, checks: Sequence[Check | None]) -> None:
        numbered, position = list(zip(count(), checks, self.effects)), 0
        try:
            for shifts in self._periods(budget):
                for position, check, effect in numbered:
                    if check:
                        check(self.done, shifts[position])
                    effect(shifts[position])
        except Fault as fault:
            self._stop_at(position)
            raise TaskFailed(fault, self._moment(position)) from None

    def _arrive(self, periods: int) -> None:
        projection.write(self.core, projected(self.before, self.latest, periods))
        self.issued = periods * self.length

    def _stop_at(self, effect: int) -> None:
        """Take the core back from the end of the period to the issue that failed."""
        issues, scalar_steps = self.positions[effect]
        self._arrive(self.done - 1)
        self.issued += issues
        self.core.pc, self.core.variables[:] = self.steps[effect][1].pc, self._variables_before
        for scalar_step in self.scalar_steps[:scalar_steps]:
            scalar_step()

    def _moment(self, effect: int) -> Moment:
        earlier, step = self.steps[effect]
        site = self.run.program.sites[step.pc]
        assert isinstance(site, Issue) and site.pipe
        trips = projected(
            trips_reader(site)(earlier.variables), trips_reader(site)(step.variables), self.done
        )
        return Moment(site, trips, self.core.pipe_for_work(site.pipe).agent)


def _witnesses(part: Expr, earlier: Variables, latest: Variables) -> list[Expr]:
    """What shows that `part` is as before. If its integer variables repeat too, they spare its arithmetic."""
    indices = list(part.variables())
    if all(isinstance(latest[index], int) and latest[index] == earlier[index] for index in indices):
        return [Variable(index) for index in indices]
    return [part]


def _checking(earlier: Access, check: Callable[[Access, int], None], latest: Access) -> Check:
    stamp, mask, known, use, trips, agent, far = latest
    old_stamp, _, old_known, _, old_trips, _, _ = earlier
    stamp_step, known_step = stamp - old_stamp, known - old_known

    def check_later(periods: int, shift: int) -> None:
        later_trips = projected(old_trips, trips, periods)
        check(
            (stamp + stamp_step * periods, mask, known + known_step * periods, use, later_trips, agent, far),
            shift,
        )

    return check_later


def _scalar_buffers(program: Program) -> set[Buffer]:
    sites = [site for site in program.sites if isinstance(site, Issue) and site.pipe == SCALAR_PIPE]
    return {each.view.buffer for site in sites for each in site.arguments if isinstance(each, TensorArgument)}


def plain_loops(program: Program) -> Iterator[EnterLoop]:
    """The FOR loops, innermost first, with no call, print, scalar access or vector function."""
    last_odd = 0
    for site in program.sites if program.jumps_back else ():
        match site:
            case Print() | DeclareQueue() | Return() | VectorBoundary() | Jump(is_call=True):
                last_odd = site.pc
            case Issue() if site.pipe == SCALAR_PIPE:
                last_odd = site.pc
            case RepeatLoop() if site.loop.pc > last_odd and not site.surroundings.in_vector_function:
                yield site.loop


def _trips_left(loop: EnterLoop, variables: Variables) -> int:
    stop, step = variables[loop.bounds : loop.bounds + 2]
    return int((stop - variables[loop.counter.variable.index]) // step) if step else 0


def is_worth_trying(loop: EnterLoop, variables: Variables, budget: int) -> bool:
    trips = _trips_left(loop, variables)
    return trips > _MOST_TRIPS_WATCHED and min(trips * (loop.exit - loop.pc), budget) >= LEAST_STEPS
