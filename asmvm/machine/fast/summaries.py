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

from asmvm.checks.checker import Checker, Phase
from asmvm.checks.races.accesses import Access, Use, agent_of, moment_of, pipe_of
from asmvm.checks.races.conflicts import compiler_edges
from asmvm.checks.races.global_memory import BufferHistory
from asmvm.checks.races.stripes import Stripe
from asmvm.hardware.cores import Core
from asmvm.hardware.local_queues import Slot
from asmvm.hardware.moments import Trips
from asmvm.hardware.pipes import Pipe
from asmvm.machine.fast import preconditions
from asmvm.machine.fast.clocks import Clock, ClockWriter
from asmvm.machine.fast.codegen import FunctionBuilder, tuple_of
from asmvm.machine.fast.preconditions import CellGroups, GlobalAccess, Group, Mismatch
from asmvm.machine.fast.stretches import Step
from asmvm.machine.run import Run
from asmvm.model.work import Work
from asmvm.program.sites import Issue


class _Record(NamedTuple):
    """An access of the pass."""

    name: str
    use: Use
    pipe: Pipe
    stamp: int
    """Counted from the start of the pass."""


@dataclass
class _History:
    """What the pass has done to a group of cells so far."""

    write: _Record | None = None
    reads: dict[Use, _Record] = field(default_factory=dict)


def uses_of(checker: Checker, core: Core, step: Step) -> list[Use]:
    """Of a work: what it touches early, if anything, and then the rest."""
    site, work = step.site, step.plan
    assert isinstance(site, Issue) and isinstance(work, Work)
    parts: list[Phase] = ["late"]
    if work.read_early or work.written_early:
        parts[:0] = ["early", "between"] if work.read_between else ["early"]
    uses = [use for phase in parts if (use := checker.uses.get((core, site, work, phase)))]
    if len(uses) < len(parts):
        raise Mismatch
    return uses


class Summary(NamedTuple):
    apply: Callable[[Sequence[Trips], Sequence[int] | None, Sequence[Slot]], Sequence[Access]]
    """Takes the trips and shifts that the path has found, and the queues' buffers. It gives the accesses to
    global memory, which without shifts it leaves alone."""
    in_memory: Callable[[Sequence[int], Sequence[Access]], None]
    """The part of `apply` that judges and records those."""
    trips_indices: Sequence[int]
    """Of each of those."""
    follows_clocks: bool
    """Whether the clocks alone decide its verdict on chip, and no conflict there can move them."""


def summarize(
    run: Run, core: Core, steps: Sequence[Step], trips_indices: Sequence[int], groups: CellGroups | None
) -> Summary:
    code = FunctionBuilder("trips, shifts, slots")
    clocks = ClockWriter(code, core, run.keeps_clocks)
    memory = _MemoryWriter(core)
    accesses = _AccessWriter(run.checker, clocks, memory, groups) if run.checker and groups else None
    effects, phases = 0, {}
    for step, index in zip(steps, trips_indices, strict=True):
        plan, site, trips = step.plan, step.site, f"trips[{index}]"
        if isinstance(plan, Work):
            is_auto = run.program.sync == "auto"
            clocks.hand_over(() if is_auto else plan.flags_before, site, trips)
            if accesses:
                accesses.work(step, index, f"shifts[{effects}]")
            clocks.hand_over(() if is_auto else plan.flags_after, site, trips)
            effects += 1
        elif plan:
            clocks.synchronize(plan, site, trips)
        for handover in step.handovers:
            clocks.synchronize(handover, site, trips, by_queue=True)
        phases.update(dict.fromkeys(step.slots, f"{code.name(site)}, {trips}") if step.slots else {})
    in_memory, records = memory.build(), code.local(tuple_of(memory.records))
    if memory.code.lines:
        code.add(f"if shifts: {code.name(in_memory)}(shifts, {records})")
    clocks.commit()
    if accesses:
        accesses.commit()
    code.add(*[f"slots[{slot:d}].since = {since}" for slot, since in phases.items()])
    code.add(f"return {records}")
    edges, sites = (
        compiler_edges(core),
        [step.site for step in steps if step.effect and isinstance(step.site, Issue)],
    )
    may_excuse = any(site.surroundings.routine or (site.pipe, site.pipe) in edges for site in sites)
    return Summary(code.build(), in_memory, memory.trips_indices, not (accesses and may_excuse))


class _MemoryWriter:
    """Writes `Summary.in_memory`."""

    def __init__(self, core: Core) -> None:
        self.core, self.code = core, FunctionBuilder("shifts, records")
        self.records: list[str] = []
        self.trips_indices: list[int] = []
        self.stripes: list[tuple[GlobalAccess, str, _Record]] = []
        self.keeping: list[str] = []
        """The lines that record the accesses, once all are judged."""

    def require_defined(self, history: BufferHistory, stripe: Stripe, shift: str) -> None:
        name = self.code.name
        self.code.add(f"if not {name(history)}.is_defined({name(stripe)}, {shift}): raise {name(Mismatch)}")

    def access(
        self, access: GlobalAccess, shift: str, record: _Record, known: Clock, trips_index: int
    ) -> None:
        code = self.code
        if record.name not in self.records:
            self.records.append(record.name)
            self.trips_indices.append(trips_index)
        start, *rest = map(code.name, access.stripe)
        stripe = code.local(f"{start} + {shift}, {', '.join(rest)}")
        history, arguments = code.name(access.history), f"{stripe}, records[{len(self.records) - 1}]"
        meets = " or ".join([f"{stripe}[0] < {code.name(index)}.end" for index in access.rivals])
        removals = code.local(f"{code.name(access.require_ordered)}({arguments}) if {meets} else ()")
        neighbours = [each for each in self.stripes if access.may_conflict(each[0])]
        for _, other_stripe, earlier in neighbours:
            if earlier is not record and known.least & earlier.pipe.mask < earlier.stamp:
                code.add(f"{code.name(preconditions.require_disjoint)}({stripe}, {other_stripe})")
        self.stripes.append((access, stripe, record))
        if access.kind != "write":
            self.keeping.append(f"{history}.keep_{access.kind}({arguments})")
        elif neighbours:
            # They change what it covers.
            self.keeping.append(f"{history}.write({code.name(self.core)}, {arguments})")
        else:
            self.keeping += [f"for remove in {removals}: remove()", f"{history}.keep_write({arguments})"]

    def build(self) -> Callable[..., None]:
        self.code.add(*self.keeping)
        return self.code.build()


class _AccessWriter:
    def __init__(
        self, checker: Checker, clocks: ClockWriter, memory: _MemoryWriter, groups: CellGroups
    ) -> None:
        self.checker, self.clocks, self.memory, self.groups = checker, clocks, memory, groups
        self.code, self.core = clocks.code, clocks.core
        self.histories: dict[Group, _History] = {}
        self.excuse = self.code.name(partial(_excuse, self.core, compiler_edges(self.core)))

    def work(self, step: Step, trips_index: int, shift: str) -> None:
        work, trips = step.plan, f"trips[{trips_index}]"
        assert isinstance(work, Work)
        *early, use = uses_of(self.checker, self.core, step)
        assert use.site.pipe
        pipe = self.core.pipe_for_work(use.site.pipe)
        for history, stripe in preconditions.doubtful_loads(self.checker, work):
            self.memory.require_defined(history, stripe, shift)
        if work.barrier_before:
            self.clocks.barrier(pipe)
        for each in early:
            self._access(pipe, each, trips)
            self.clocks.barrier(pipe)
        record, known = self._access(pipe, use, trips)
        for access in preconditions.global_accesses(self.checker, use, work.atomic):
            self.memory.access(access, shift, record, known, trips_index)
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
        unordered = [each for each in earlier if known.least & each.pipe.mask < each.stamp]
        latest = {_kind(each): each.name for each in sorted(unordered, key=lambda each: each.stamp)}
        if not (latest or read or written):
            return
        learned = self.clocks.fork(record.pipe)

        def judge(other: str, orders_writes: bool = False) -> str:
            excuse = f"{learned} = {self.excuse}({other}, {record.name}, {learned}, {orders_writes})"
            return f"if {other} and {known.name} & {other}[1] < {other}[0]: {excuse}"

        code.add(*map(judge, latest.values()))
        if read:
            code.add(f"for cell in {code.name(self.groups.cells(read))}:")
            code.add(" write = cell.write", f" {judge('write')}")
        for orders_writes in (False, True):
            if groups := [group for group in written if self.groups.orders_writes(group) == orders_writes]:
                cells = self.groups.cells(groups)
                code.add("write = reads = None", f"for cell in {code.name(cells)}:")
                if len(cells) > 1:
                    # Most cells have the records of the one before.
                    code.add(" if cell.write is write and cell.reads == reads: continue")
                code.add(" write, reads = cell.write, cell.reads", f" {judge('write', orders_writes)}")
                code.add(" for read in reads.values():", f"  {judge('read', orders_writes)}")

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


def _kind(record: _Record) -> Hashable:
    """Of two accesses of one kind, what follows the later follows both. A call excuses only its own."""
    return record.name if record.use.site.surroundings.routine else record.pipe


def _excuse(
    core: Core,
    edges: frozenset[tuple[str, str]],
    earlier: Access,
    later: Access,
    known: int,
    orders_writes: bool,
) -> int:
    """The pipe's clock after a conflict that `Races` would not report."""
    if orders_writes and pipe_of(earlier) == pipe_of(later):
        return known
    stamp, mask, seen, use, _, agent, _ = earlier
    pipe = agent_of(later).pipe
    if (pipe, pipe) in edges:
        if agent == agent_of(later) and not (use.is_hidden or use.publication):
            return core.block.clocks.join(known, seen & ~mask | stamp)
    elif (agent.pipe, pipe) not in edges and moment_of(later).shares_call(moment_of(earlier)):
        return known
    raise Mismatch
