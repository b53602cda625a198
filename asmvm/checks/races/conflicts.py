"""Judges two conflicting accesses that nothing orders, and says what would order them."""

from collections.abc import Callable
from typing import NamedTuple

from asmvm.checks.findings import Findings
from asmvm.checks.races.accesses import NEVER, Access, has_seen, moment_of
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Counter
from asmvm.hardware.flags import Flag
from asmvm.hardware.moments import Moment
from asmvm.model.layout import BLOCK_BYTES
from asmvm.support.state import State

_CROSS_IDS_TO_SUGGEST = range(10, -1, -1)
"""Kernels count up from 0, and the vendor's barrier uses the ids above these."""


class Side(NamedTuple):
    """One of the two accesses."""

    access: Access
    name: str
    writes: bool

    @property
    def moment(self) -> Moment:
        return moment_of(self.access)

    @property
    def pipe(self) -> str:
        return _pipe_of(self.access)

    @property
    def verb(self) -> str:
        return "writes" if self.writes else "reads"

    @property
    def deed(self) -> str:
        return f"{self.pipe} {self.verb} `{self.name}`"


class Races(State):
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.counted: dict[tuple[int, int, bool], Access] = {}
        """For each pair of instructions, the latest access that was counted; it may race in many cells."""
        self.listener: Callable[[Access, Access], None] | None = None
        """Is told of each race in place of a report."""

    def conflict(
        self, core: Core, earlier: Access, later: Access, describe: Callable[[], tuple[Side, Side, str]]
    ) -> None:
        """`later` is running on `core`. `describe` gives the two sides and the bytes that they share."""
        first, second = moment_of(earlier), moment_of(later)
        if _compiler_orders(core, earlier, later):
            return None
        if self.listener:
            return self.listener(earlier, later)
        # Kept apart, or a warning would stand for a later error of the same two instructions.
        is_doubtful = _is_doubtful(core, earlier, later)
        pair = first.site.pc, second.site.pc, is_doubtful
        if self.counted.get(pair) is later:
            return None
        self.counted[pair] = later
        was_overtaken = core.pipes[second.agent.pipe].queue and _is_issued_before(second, first)

        def fault() -> Fault:
            one, other, where = describe()
            return _race(core, other, one, where) if was_overtaken else _race(core, one, other, where)

        moments = (first, second) if was_overtaken else (second, first)
        self.findings.between(*moments, "race", fault, key=is_doubtful)
        return None


def _pipe_of(access: Access) -> str:
    """The instruction's own pipe, which under `.sync auto` is not the agent that ran it."""
    return access[3].site.pipe or access[5].pipe


def _share_core(a: Moment, b: Moment) -> bool:
    return a.agent[:2] == b.agent[:2]


def _is_doubtful(core: Core, a: Access, b: Access) -> bool:
    """Whether both are on one pipe, of which no source says if it keeps its own order."""
    doubtful_pipes = core.block.program.arch.doubtful_pipes
    return _share_core(moment_of(a), moment_of(b)) and _pipe_of(a) == _pipe_of(b) in doubtful_pipes


def _compiler_orders(core: Core, earlier: Access, later: Access) -> bool:
    """Under `.sync ascendc`, add the edge that the vendor's compiler would."""
    stamp, mask, known, use, _, agent, far = earlier
    if (agent.pipe, later[5].pipe) not in compiler_edges(core) or agent[:2] != later[5][:2]:
        return False
    if publication := use.publication:
        # The compiler's flag stands just before the later access, so it follows any flush.
        stamp = max(each for each in (stamp, publication.written_back, publication.drained) if each != NEVER)
    core.learn(core.pipes[later[5].pipe], (known & ~mask | stamp, far))
    return True


def compiler_edges(core: Core) -> frozenset[tuple[str, str]]:
    """The compiler works only on the kind of core that has all the pipes of its edges."""
    program = core.block.program
    edges = program.arch.compiler_edges
    applies = program.sync == "ascendc" and all(set(edge) <= core.own_pipes for edge in edges)
    return edges if applies else frozenset()


def _is_issued_before(a: Moment, b: Moment) -> bool:
    """Judged from the text and the loop counters; it decides only which of the two is shown first."""
    shared = [(x[1], y[1]) for x, y in zip(a.counters, b.counters, strict=False) if x[0] == y[0]]
    return _share_core(a, b) and [*(x for x, _ in shared), a.site.pc] < [*(y for _, y in shared), b.site.pc]


def _race(core: Core, earlier: Side, later: Side, where: str) -> Fault:
    first, second = earlier.moment, later.moment
    same_core = _share_core(first, second)
    doubtful = _is_doubtful(core, earlier.access, later.access)
    theirs = "it" if earlier.name == later.name else f"`{earlier.name}`, in the same bytes"
    other = f"{first.site.mnemonic} on {earlier.pipe}" + ("" if same_core else " of another core")
    doing = "writing" if earlier.writes else "reading"
    fault = Fault(
        "race",
        f"{second.site.mnemonic} on {later.pipe} {later.verb} `{later.name}` "
        f"while {other} may still be {doing} {theirs}",
        help=_within_core(core, earlier, later) if same_core else _between_cores(core, earlier, later),
        label=second.label(later.deed),
        notes=first.notes(earlier.deed),
        severity="warning" if doubtful else "error",
    )
    fault.remark(f"both touch {where}, and nothing orders them")
    if doubtful:
        fault.remark(f"the vendor's documents do not say whether {later.pipe} keeps its own order")
    return fault


def _within_core(core: Core, earlier: Side, later: Side) -> str:
    source, destination, arch = earlier.pipe, later.pipe, core.block.program.arch
    here = later.moment.site.location
    line = f"line {here.line}"
    if source == destination:
        return f"before {line}, add\npipe_barrier {source}"
    flags = [flag for flag in core.parts_of(Flag) if (flag.source, flag.destination) == (source, destination)]
    stamp, mask, *_ = earlier.access
    for flag in flags:
        if flag.latest_set and any(near & mask >= stamp for near, _ in flag.tokens):
            there = flag.latest_set.site.location.seen_from(here)
            return f"nothing has waited for the `set_flag` on {there}; before {line}, add\nwait_flag {flag}"
    used = {flag.event: flag.unanswered for flag in flags}
    free = [event for event in range(arch.event_ids) if not used.get(event)]
    if (source, destination) in arch.barred_flags or not free:
        return f"no flag from {source} to {destination} is free; before {line}, add\npipe_barrier ALL"
    operands = f"{source}, {destination}, {min(free, key=lambda event: event in used)}"
    return f"before {line}, add\nset_flag  {operands}\nwait_flag {operands}"


def _between_cores(core: Core, earlier: Side, later: Side) -> str:
    one, other = earlier.moment, later.moment
    if hint := _wait_on_another_pipe(core, earlier, later):
        return hint
    if one.agent.block != other.agent.block:
        hints = ["give each block its own part, chosen by `BLOCK_IDX`, or put `SYNCALL` between the two"]
    elif one.site is other.site:
        hints = ["both vector cores of a block run this line; give each its own part, by `SUBBLOCK_IDX`"]
    else:
        hints = [_cross_flag(core, earlier, later)]
    reads = [side.access[3].reads[0] for side in (earlier, later) if not side.writes]
    if any(region.size * region.dtype.size <= BLOCK_BYTES for region in reads):
        hints.append(f"if `{later.name}` is polled on purpose, declare its buffer with `, signal`")
    elif earlier.writes and later.writes:
        hints.append("to accumulate, store with `atomic=add` on every core")
    return "\n".join(hints)


def _wait_on_another_pipe(core: Core, earlier: Side, later: Side) -> str | None:
    """The advice if a wait covers the earlier access, but does not hold back the later one."""
    for counter in core.parts_of(Counter):
        if counter.latest_wait:
            wait, (near, far) = counter.latest_wait
            waited: Access = (0, 0, near, later.access[3], wait.trips, wait.agent, far)
            if wait.agent.pipe != later.pipe and has_seen(waited, earlier.access, earlier.access[0]):
                there = wait.site.location.seen_from(later.moment.site.location)
                return (
                    f"the `wait_cross_flag` on {there} holds back only {wait.agent.pipe}; "
                    f"name {later.pipe} there, or add a flag from {wait.agent.pipe} to {later.pipe}"
                )
    return None


def _cross_flag(core: Core, earlier: Side, later: Side) -> str:
    """Which ran first is chance, so the write is taken to be meant first, unless it is of a later trip."""
    first, second = (earlier, later) if earlier.writes else (later, earlier)
    trips = [[trip for _, trip in side.moment.counters] for side in (first, second)]
    is_reuse = not second.writes and trips[0] > trips[1] > [] and has_seen(second.access, first.access, 1)
    if is_reuse:
        first, second = second, first
    cores = core.block.cores
    used = {counter.channel.event for each in cores for counter in each.parts_of(Counter)}
    event = next((event for event in _CROSS_IDS_TO_SUGGEST if event not in used), 0)
    mode = ", mode=1" * (cores[first.moment.agent.core].kind == cores[second.moment.agent.core].kind)
    source, destination = (f"line {side.moment.site.location.line}" for side in (first, second))
    wait_at = f"on each trip, before {destination} comes round to those bytes again" * is_reuse
    return (
        f"after {source}, add\nset_cross_flag {first.pipe}, {event}{mode}\n"
        f"and {wait_at or f'before {destination}'}, add\nwait_cross_flag {second.pipe}, {event}{mode}"
    )
