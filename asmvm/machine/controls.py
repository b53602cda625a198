"""What an instruction that drives the machine itself can have it do."""

from collections.abc import Callable

from asmvm.checks.races import compiler_edges
from asmvm.diagnostics.model import Fault
from asmvm.hardware.clocks import NOTHING
from asmvm.hardware.cores import Core
from asmvm.hardware.flags import Flag, flag_of
from asmvm.hardware.moments import trips_reader
from asmvm.hardware.pipes import Awaitable, Pipe, Task, always
from asmvm.machine.run import Run
from asmvm.model.dtypes import Number
from asmvm.model.program import Issue
from asmvm.model.references import Element
from asmvm.model.symbols import Register
from asmvm.model.work import Action


class Controls:
    """The controls of one core, for one instruction. Each method returns what to do at issue."""

    def __init__(self, run: Run, core: Core, site: Issue) -> None:
        self.run = run
        self.core = core
        self.site = site

    def submit(
        self,
        pipe: Pipe,
        attempt: Callable[[], bool],
        awaits: Awaitable | None = None,
        posts: Awaitable | None = None,
    ) -> None:
        task = Task(self.core.moment(self.site, pipe), attempt, None, awaits, posts)
        self.run.agenda.submit(self.core, pipe, task)

    def nothing(self) -> Action:
        return lambda: None

    def set_flag(self, source: str, destination: str, event: int) -> Action:
        core, site, agenda, checked = self.core, self.site, self.run.agenda, self.run.checker is not None
        flag, pipe = flag_of(core, source, destination, event), core.pipes[source]
        slots, trips_of, append = core.slots, trips_reader(site), flag.tokens.append
        others, fire = pipe.others, always(lambda: flag.post(pipe.token()))

        def set_flag() -> None:
            if flag.unanswered > 0 and checked:
                self._report_double_set(flag)
            flag.unanswered += 1
            flag.set_at = site, trips_of(slots)
            if pipe.busy:
                return self.submit(pipe, fire, posts=flag)
            append((pipe.known & others | pipe.stamp, pipe.far) if checked else NOTHING)
            if flag.waiting:
                flag.wake()
                agenda.settle()
            return None

        return set_flag

    def _report_double_set(self, flag: Flag) -> None:
        earlier = flag.latest_set
        assert earlier
        self.run.findings.at(
            self.core.moment(self.site),
            "double-set",
            lambda: Fault(
                "double-set",
                f"flag `{flag}` is set again before anything has waited for it",
                help=f"a flag is one bit; put `wait_flag {flag}` between the two, or use another id",
                notes=earlier.notes("it was set here"),
            ),
        )

    def wait_flag(self, source: str, destination: str, event: int) -> Action:
        core, checked = self.core, self.run.checker is not None
        flag, pipe = flag_of(core, source, destination, event), core.pipes[destination]
        tokens = flag.tokens
        learn = (lambda token: core.learn(pipe, token)) if pipe is core.scalar else pipe.learn

        def attempt() -> bool:
            if token := flag.take(pipe):
                learn(token)
            return bool(token)

        def wait_flag() -> None:
            flag.unanswered -= 1
            if pipe.busy or not tokens:
                self.submit(pipe, attempt, flag)
            elif checked:
                learn(tokens.popleft())
            else:
                tokens.pop()

        return wait_flag

    def barrier(self, name: str) -> Action:
        pipe = self.core.pipes[name]
        attempt = always(pipe.barrier)
        if self.run.checker is None and not pipe.is_held:
            return self.nothing()
        others = pipe.others

        def barrier() -> None:
            if pipe.busy:
                self.submit(pipe, attempt)
            else:
                pipe.known = pipe.known & others | pipe.stamp

        return barrier

    def barrier_all(self) -> Action:
        return lambda: self.submit(self.core.scalar, self.core.join_pipes)

    def load(self, register: Register, element: Element) -> Action:
        def load() -> None:
            if self.run.checker:
                self.run.checker.scalar_access(self.core, self.site, element, writes=False)
            value = element.view(self.run.memory_of(self.core, element)).item()
            self.core.slots[register.slot.index] = register.dtype.narrow(value)

        return self._scalar_access(element, load, writes=False)

    def store(self, element: Element, value: Number) -> Action:
        def store() -> None:
            if self.run.checker:
                self.run.checker.scalar_access(self.core, self.site, element, writes=True)
            element.view(self.run.memory_of(self.core, element))[0] = element.dtype.scalar(value)

        return self._scalar_access(element, store, writes=True)

    def _scalar_access(self, element: Element, access: Callable[[], None], *, writes: bool) -> Action:
        core = self.core
        edges = compiler_edges(core)
        if not edges and not core.scalar.busy:
            return access

        def attempt() -> bool:
            # The compiler's flag would stall issue until conflicting work has left its queue.
            for pipe in core.pipes.values():
                if (pipe.name, core.scalar.name) in edges and any(
                    task.work and task.work.may_conflict(element, writes) for task in pipe.queue
                ):
                    return False
            access()
            return True

        return lambda: self.submit(core.scalar, attempt)
