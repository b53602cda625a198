"""What an instruction that drives the machine itself can have it do."""

from collections.abc import Callable

from asmvm.checks.coherence import Unflushed
from asmvm.diagnostics.model import Fault
from asmvm.hardware.clocks import NOTHING
from asmvm.hardware.cores import Core
from asmvm.hardware.flags import Flag, flag_of
from asmvm.hardware.moments import trips_reader
from asmvm.hardware.pipes import Awaitable, Pipe, Task, always
from asmvm.machine.run import Run
from asmvm.model.work import Action
from asmvm.program.sites import Issue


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

    def set_flag(self, source: str, destination: str, event: int, *, by_routine: bool = False) -> Action:
        core, site, agenda, checked = self.core, self.site, self.run.agenda, self.run.checker is not None
        flag, pipe = flag_of(core, source, destination, event), core.pipes[source]
        variables, trips_of, append = core.variables, trips_reader(site), flag.tokens.append
        others, fire = pipe.others, always(lambda: flag.post(pipe.token()))
        keeps_clocks = self.run.keeps_clocks

        def set_flag() -> None:
            if flag.unanswered > 0 and checked:
                self._report_double_set(flag, by_routine)
            flag.unanswered += 1
            flag.set_at = site, trips_of(variables)
            if pipe.busy:
                return self.submit(pipe, fire, posts=flag)
            append((pipe.known & others | pipe.stamp, pipe.far) if keeps_clocks else NOTHING)
            if flag.waiting:
                flag.wake()
                agenda.settle()
            return None

        return set_flag

    def _report_double_set(self, flag: Flag, by_routine: bool) -> None:
        earlier = flag.latest_set
        assert earlier
        again = f"by the routine behind {self.site.mnemonic}, " * by_routine
        self.run.findings.at(
            self.core.moment(self.site),
            "double-set",
            lambda: Fault(
                "double-set",
                f"flag `{flag}` is set again {again}before anything has waited for it",
                help=f"a flag is one bit; put `wait_flag {flag}` between the two, or use another id",
                notes=earlier.notes("it was set here"),
            ),
        )

    def wait_flag(self, source: str, destination: str, event: int) -> Action:
        core, keeps_clocks = self.core, self.run.keeps_clocks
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
            elif keeps_clocks:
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
        def barrier_all() -> None:
            self.core.part(Unflushed, Unflushed).behind_barrier = self.core.scalar.stamp
            self.submit(self.core.scalar, self.core.join_pipes)

        return barrier_all
