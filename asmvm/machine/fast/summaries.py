"""Sums up what a recorded pass does to a core's clocks, flags and access records, as one function.

A conflict within the pass that its own flags order is ordered in every pass, since knowing more at the start
only adds order. So the function compares only the first touch of each cell with what came before, and keeps
only the last. It works on locals until all is judged: it either raises `Mismatch` and has changed nothing, or
leaves exactly what stepping would have.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from asmvm.checks.checker import Checker
from asmvm.checks.races.accesses import Access, Use, agent_of, moment_of, pipe_of
from asmvm.checks.races.cells import Cell
from asmvm.checks.races.conflicts import compiler_edges
from asmvm.hardware.cores import Core
from asmvm.hardware.pipes import Pipe
from asmvm.machine.fast import preconditions
from asmvm.machine.fast.clocks import Clock, ClockWriter
from asmvm.machine.fast.codegen import FunctionBuilder
from asmvm.machine.fast.preconditions import CellGroups, GlobalAccess, Group, Mismatch
from asmvm.machine.fast.stretches import Step
from asmvm.machine.run import Run
from asmvm.model.work import Work


class _Record(NamedTuple):
    """An access of the pass."""

    name: str
    use: Use
    pipe: Pipe
    count: int
    """Its stamp, counted from the start of the pass."""


@dataclass
class _History:
    """What the pass has done to a group of cells so far."""

    write: _Record | None = None
    reads: dict[Use, _Record] = field(default_factory=dict)


def uses_of(checker: Checker, core: Core, step: Step) -> list[Use]:
    """Of a work: what it touches early, if anything, and then the rest."""
    work = step.plan
    assert isinstance(work, Work)
    parts = (True, False) if work.read_early or work.written_early else (False,)
    uses = [use for is_early in parts if (use := checker.uses.get((core, step.site, work, is_early)))]
    if len(uses) < len(parts):
        raise Mismatch
    return uses


def summarize(
    run: Run, core: Core, steps: Sequence[Step], trips_indices: Sequence[int], groups: CellGroups | None
) -> Callable[..., None]:
    """The function takes the trips and shifts that the path has found, and the queues' buffers."""
    code = FunctionBuilder("trips, shifts, slots")
    clocks = ClockWriter(code, core, run.keeps_clocks)
    accesses = _AccessWriter(run.checker, clocks, groups) if run.checker and groups else None
    effects, phases = 0, {}
    for step, index in zip(steps, trips_indices, strict=True):
        plan, site, trips = step.plan, step.site, f"trips[{index}]"
        if isinstance(plan, Work):
            is_auto = run.program.sync == "auto"
            clocks.hand_over(() if is_auto else plan.flags_before, site, trips)
            if accesses:
                accesses.work(step, trips, f"shifts[{effects}]")
            clocks.hand_over(() if is_auto else plan.flags_after, site, trips)
            effects += 1
        elif plan:
            clocks.synchronize(plan, site, trips)
        for handover in step.handovers:
            clocks.synchronize(handover, site, trips, by_queue=True)
        phases.update(dict.fromkeys(step.slots, f"{code.name(site)}, {trips}") if step.slots else {})
    clocks.commit()
    if accesses:
        accesses.commit()
    code.add(*[f"slots[{slot:d}].since = {since}" for slot, since in phases.items()])
    return code.build()


class _AccessWriter:
    def __init__(self, checker: Checker, clocks: ClockWriter, groups: CellGroups) -> None:
        self.checker, self.clocks, self.groups = checker, clocks, groups
        self.code, self.core = clocks.code, clocks.core
        self.histories: dict[Group, _History] = {}
        self.in_memory: list[tuple[GlobalAccess, str, _Record]] = []
        self.excuse = self.code.name(partial(_excuse, self.core, compiler_edges(self.core)))

    def work(self, step: Step, trips: str, shift: str) -> None:
        code, work = self.code, step.plan
        assert isinstance(work, Work)
        *early, use = uses_of(self.checker, self.core, step)
        assert use.site.pipe
        pipe = self.core.pipe_for_work(use.site.pipe)
        for history, stripe in preconditions.doubtful_loads(self.checker, work):
            code.add(
                f"if not {code.name(history)}.is_defined({code.name(stripe)}, {shift}): {self.clocks.refuse}"
            )
        if work.barrier_before:
            self.clocks.barrier(pipe)
        for each in early:
            self._access(pipe, each, trips)
            self.clocks.barrier(pipe)
        record, known = self._access(pipe, use, trips)
        for access in preconditions.global_accesses(self.checker, use, work.atomic):
            self._in_global_memory(access, shift, record, known)
        if work.barrier_after or pipe.in_order:
            self.clocks.barrier(pipe)

    def _access(self, pipe: Pipe, use: Use, trips: str) -> tuple[_Record, Clock]:
        code, known, stamp = self.code, self.clocks.known(pipe), self.clocks.tick(pipe)
        fields = (
            stamp.name,
            code.name(pipe.mask),
            known.name,
            code.name(use),
            trips,
            f"{code.name(pipe)}.agent",
        )
        record = _Record(code.local(f"{', '.join(fields)}, far"), use, pipe, stamp.least)
        written = self.groups.within(use.writes)
        read = [group for group in self.groups.within(use.reads) if group not in written]
        earlier: list[_Record] = []
        first_read, first_written = list[Group](), list[Group]()
        for group in read:
            history = self.histories.setdefault(group, _History())
            if history.write:
                earlier.append(history.write)
            elif _kind(record) not in map(_kind, history.reads.values()):
                first_read.append(group)
            history.reads[use] = record
        for group in written:
            history = self.histories.get(group, _History())
            others = [*history.reads.values(), *filter(None, [history.write])]
            is_ordered = self.groups.orders_writes(group)
            earlier += [each for each in others if not (is_ordered and each.use.site.pipe == use.site.pipe)]
            first_written += [] if history.write else [group]
            self.histories[group] = _History(record)
        self._compare(record, known, earlier, first_read, first_written)
        return record, known

    def _compare(
        self, record: _Record, known: Clock, earlier: list[_Record], read: list[Group], written: list[Group]
    ) -> None:
        code = self.code
        unordered = [each for each in earlier if known.least & each.pipe.mask < each.count]
        latest = {_kind(each): each.name for each in sorted(unordered, key=lambda each: each.count)}
        if not (latest or read or written):
            return
        learned = self.clocks.fork(record.pipe)

        def judge(other: str, cell: str = "None") -> str:
            excuse = f"{learned} = {self.excuse}({other}, {record.name}, {learned}, {cell})"
            return f"if {other} and {known.name} & {other}[1] < {other}[0]: {excuse}"

        code.add(*map(judge, latest.values()))
        if read:
            cells = code.name(self.groups.cells(read))
            code.add(f"for cell in {cells}:", " other = cell.write", f" {judge('other')}")
        if written:
            cells, judged = code.name(self.groups.cells(written)), judge("other", "cell")
            code.add(f"for cell in {cells}:", " other = cell.write", f" {judged}")
            code.add(" for other in cell.reads.values():", f"  {judged}")

    def _in_global_memory(self, access: GlobalAccess, shift: str, record: _Record, known: Clock) -> None:
        code = self.code
        start, *rest = map(code.name, access.stripe)
        stripe = code.local(f"{start} + {shift}, {', '.join(rest)}")
        ends = [f"{stripe}[0] < {code.name(each)}.end" for each in access.rivals]
        code.add(f"if {' or '.join(ends)}: {code.name(access.require_ordered)}({stripe}, {record.name})")
        for other, other_stripe, earlier in self.in_memory:
            is_unordered = earlier is not record and known.least & earlier.pipe.mask < earlier.count
            if is_unordered and access.may_conflict(other):
                code.add(f"{code.name(preconditions.require_disjoint)}({stripe}, {other_stripe})")
        self.in_memory.append((access, stripe, record))

    def commit(self) -> None:
        code = self.code
        outcomes: dict[tuple[str, ...], list[Group]] = {}
        for group, history in self.histories.items():
            reads = [(code.name(use), record.name) for use, record in history.reads.items()]
            if history.write:
                entries = ", ".join([f"{use}: {record}" for use, record in reads])
                lines = [f" cell.write = {history.write.name}", f" cell.reads = {{{entries}}}"]
            else:
                lines = [f" cell.reads[{use}] = {record}" for use, record in reads]
            outcomes.setdefault(tuple(lines), []).append(group)
        for outcome, groups in outcomes.items():
            code.add(f"for cell in {code.name(self.groups.cells(groups))}:", *outcome)
        for access, stripe, record in self.in_memory:
            keep = code.name(getattr(access.history, access.kind))
            code.add(f"{keep}({code.name(self.core)}, {stripe}, {record.name})")


def _kind(record: _Record) -> Hashable:
    """Of two accesses of one kind, what follows the later follows both. A call excuses only its own."""
    return record.name if record.use.site.surroundings.routine else record.pipe


def _excuse(
    core: Core,
    edges: frozenset[tuple[str, str]],
    earlier: Access,
    later: Access,
    known: int,
    written: Cell | None,
) -> int:
    """The pipe's clock after a conflict that `Races` would not report."""
    if written and written.space.orders_writes and pipe_of(earlier) == pipe_of(later):
        return known
    stamp, mask, seen, use, _, agent, _ = earlier
    pipe = agent_of(later).pipe
    if (pipe, pipe) in edges:
        if agent == agent_of(later) and not (use.is_hidden or use.publication):
            return core.block.clocks.join(known, seen & ~mask | stamp)
    elif (agent.pipe, pipe) not in edges and moment_of(later).shares_call(moment_of(earlier)):
        return known
    raise Mismatch
