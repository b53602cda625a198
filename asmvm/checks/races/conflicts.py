"""Reports two conflicting accesses that nothing orders, unless the vendor's compiler would order them."""

from collections.abc import Callable, Hashable

from asmvm.checks import fixes
from asmvm.checks.findings import Findings
from asmvm.checks.races.accesses import NEVER, Access, Side, agent_of, moment_of, pipe_of, share_core, use_of
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.support.state import State


class Races(State):
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.counted: dict[Hashable, Access] = {}
        """For each pair of instructions, the latest access that was counted; it may race in many cells."""

    def conflict(
        self, core: Core, earlier: Access, later: Access, describe: Callable[[], tuple[Side, Side, str]]
    ) -> None:
        """`later` is running on `core`. `describe` gives the two sides and the bytes that they share."""
        first, second = moment_of(earlier), moment_of(later)
        if _compiler_orders(core, earlier, later) or second.shares_call(first):
            return
        if self.findings.listener.raced(earlier, later):
            return
        # Kept apart, or a warning would stand for a later error of the same two instructions.
        is_doubtful = _is_doubtful(core, earlier, later)
        pair = first.site.culprit, second.site.culprit, is_doubtful
        if (counted := self.counted.get(pair)) and (
            counted is later or second.shares_call(moment_of(counted))
        ):
            return
        self.counted[pair] = later
        was_overtaken = (
            core.pipes[second.agent.pipe].queue
            and share_core(earlier, later)
            and second.is_issued_before(first)
        )

        def fault() -> Fault:
            one, other, where = describe()
            return _race(core, other, one, where) if was_overtaken else _race(core, one, other, where)

        moments = (first, second) if was_overtaken else (second, first)
        self.findings.between(*moments, "race", fault, key=is_doubtful)


def _is_doubtful(core: Core, a: Access, b: Access) -> bool:
    """Whether both are on one pipe, of which no source says if it keeps its own order."""
    arch = core.block.program.arch
    doubtful_pipes = arch.doubtful_pipes if use_of(a).reads else arch.doubtful_pipes | arch.doubtful_fills
    return share_core(a, b) and pipe_of(a) == pipe_of(b) in doubtful_pipes


def _compiler_orders(core: Core, earlier: Access, later: Access) -> bool:
    """Under `.sync ascendc`, add the edge that the vendor's compiler would."""
    stamp, mask, known, use, _, agent, far = earlier
    pipe = core.pipes[agent_of(later).pipe]
    if (agent.pipe, pipe.name) not in compiler_edges(core) or not share_core(earlier, later):
        return False
    if use.is_hidden or use_of(later).is_hidden:
        return False
    if publication := use.publication:
        # The compiler's flag stands just before the later access, so it follows any flush.
        stamp = max(each for each in (stamp, publication.written_back, publication.drained) if each != NEVER)
    core.learn(pipe, (known & ~mask | stamp, far))
    return True


def compiler_edges(core: Core) -> frozenset[tuple[str, str]]:
    """The compiler works only on the kind of core that has all the pipes of its edges."""
    program = core.block.program
    edges = program.arch.compiler_edges
    applies = program.sync == "ascendc" and all(set(edge) <= core.own_pipes for edge in edges)
    return edges if applies else frozenset()


def _race(core: Core, earlier: Side, later: Side, where: str) -> Fault:
    first, second = earlier.moment, later.moment
    same_core = share_core(earlier.access, later.access) or first.agent.core_name == second.agent.core_name
    doubtful = _is_doubtful(core, earlier.access, later.access)
    theirs = "it" if earlier.name == later.name else f"`{earlier.name}`, in the same bytes"
    whose = "another core" if first.agent.device == second.agent.device else f"device {first.agent.device}"
    other = f"{first.site.shown} on {earlier.pipe}" + ("" if same_core else f" of {whose}")
    doing = "writing" if earlier.writes else "reading"
    advice = fixes.for_race(core, earlier, later)
    fault = Fault(
        "race",
        f"{second.site.shown} on {later.pipe} {later.verb} `{later.name}` "
        f"while {other} may still be {doing} {theirs}",
        help=advice.text,
        fixes=advice.fixes,
        label=second.label(later.deed),
        notes=[*first.notes(earlier.deed), *advice.notes],
        severity="warning" if doubtful else "error",
    )
    fault.remark(f"both touch {where}, and nothing orders them")
    if doubtful:
        if later.pipe in core.block.program.arch.doubtful_pipes:
            fault.remark(f"the vendor's documents do not say whether {later.pipe} keeps its own order")
        else:
            fault.remark(f"the vendor's documents disagree on whether work on {later.pipe} follows a fill")
    return fault
