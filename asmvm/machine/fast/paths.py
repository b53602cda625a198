"""Runs the scalar code along one path through a stretch, and finds what is known of those operands.

The operands that vary are the keys of a trie. Each node also holds, by the number of a step, what the keys so
far determine: the values that a plan gives to variables, or what locates an operand in global memory.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from asmvm.checks.definedness.reserved import reserve_of
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import trips_variables
from asmvm.machine.execute.work import varying_parts
from asmvm.machine.fast.codegen import FunctionBuilder, tuple_of
from asmvm.machine.fast.stretches import Step, ends_stretch
from asmvm.machine.linker import link
from asmvm.machine.run import Run
from asmvm.model.expressions import Apply, Choice, Const, Expr, Variable
from asmvm.model.work import Work
from asmvm.program.sites import Assert, Assign, Issue, Jump

TRACE = -1
"""The key under which a leaf holds its trace."""
_DEEPEST_EXPRESSION = 20

Node = dict[Hashable, Any]


def outline(steps: Sequence[Step]) -> Hashable:
    """Equal for the passes that can share a `Path`."""
    last = steps[-1]
    borrowed = [step.plan.borrows for step in steps if isinstance(step.plan, Work)]
    shapes = [(step.site, step.changed, step.effect is None, step.locate is None) for step in steps]
    return *shapes, *borrowed, ends_stretch(last.site) or last.next_pc


class Path:
    """`walk(variables, root, state of the queues)` gives a leaf, the trips of `trips_indices`, the shift of
    each effect, and where control goes next. On another path or other operands it raises `KeyError`."""

    def __init__(self, run: Run, core: Core, steps: Sequence[Step]) -> None:
        self.root: Node = {}
        writer = _Writer(run, core, steps)
        self.trips_indices = [writer.step(number, step) for number, step in enumerate(steps)]
        """For each step, which of the trips is its own."""
        self.walk = writer.finish(steps[-1].next_pc if steps else 0)

    def leaf_for(self, core: Core, steps: Sequence[Step], queues: int) -> Node:
        """Walk recorded steps again, from the variables that they began with, and file their keys."""
        leaf: Node = self.walk(core.variables, _GrowingNode(self.root, steps), queues)[0].node
        return leaf


class _GrowingNode:
    """Adds whatever is looked up."""

    def __init__(self, node: Node, steps: Sequence[Step]) -> None:
        self.node, self.steps = node, steps

    def __getitem__(self, key: Hashable) -> Any:
        if isinstance(key, int):
            return self.node.setdefault(key, self.steps[key].locate or self.steps[key].values)
        return _GrowingNode(self.node.setdefault(key, {}), self.steps)


def _named_variables(steps: Sequence[Step]) -> list[frozenset[int]]:
    """For each step, the integer variables that are operands there or later, before anything changes them."""
    named, found = frozenset[int](), []
    for site, changed in reversed([(step.site, step.changed) for step in steps]):
        named = named.difference(site.variables if isinstance(site, Assign) else changed)
        parts = varying_parts(site) if isinstance(site, Issue) else []
        named = named.union(
            [part.index for part in parts if isinstance(part, Variable) and not part.is_float]
        )
        found.append(named)
    return found[::-1]


class _Writer:
    def __init__(self, run: Run, core: Core, steps: Sequence[Step]) -> None:
        self.run, self.core, self.code = run, core, FunctionBuilder("v, node, queues")
        self.named = _named_variables(steps)
        self.keys = ["queues"]
        """The locals that have not been looked up yet."""
        self.keyed: dict[str, set[int]] = {}
        """The expressions that are keys and have not changed since, with their variables."""
        self.determined: set[int] = set()
        """The variables whose values follow from the keys."""
        self.trips: list[str] = []
        self.current_trips: dict[tuple[int, ...], int] = {}
        self.shifts: list[str] = []
        self.next_pc: str | None = None

    def step(self, number: int, step: Step) -> int:
        code, site, trips = self.code, step.site, 0
        for listener in self.run.listeners.all:
            if guard := listener.guard(self.core, site):
                code.add(f"if {code.name(guard)}(): raise KeyError")
        if ends_stretch(site):
            self.next_pc = f"{code.name(link(self.run, self.core, site))}() or {code.name(site.pc + 1)}"
        elif isinstance(site, Issue):
            trips = self._trips(trips_variables(site))
            self._issue(number, site, step)
        elif isinstance(site, Assign):
            if site.check or len(site.values) > 1:
                code.add(f"{code.name(link(self.run, self.core, site))}()")
            else:
                code.add(f"v[{site.variables[0]:d}] = {self._source(site.values[0])}")
            self._forget(site.variables)
        elif isinstance(site, Assert):
            code.add(f"if not {self._source(site.condition)}: raise KeyError")
        elif isinstance(site, Jump) and site.condition:
            negation = "not " * (step.next_pc == site.target)
            code.add(f"if {negation}{self._source(site.condition)}: raise KeyError")
        return trips

    def finish(self, next_pc: int) -> Any:
        self._look_up()
        target = self.next_pc or self.code.name(next_pc)
        self.code.add(f"return node, {tuple_of(self.trips)}, {tuple_of(self.shifts)}, {target}")
        return self.code.build()

    def _issue(self, number: int, site: Issue, step: Step) -> None:
        code = self.code
        for part in varying_parts(site):
            # Variables that must be keys anyway spare the arithmetic of what follows from them.
            variables = sorted(set(part.variables()))
            for key in map(Variable, variables) if self.named[number].issuperset(variables) else [part]:
                self._key(key)
        if isinstance(step.plan, Work) and step.plan.borrows:
            code.add(f"if {code.name(reserve_of(self.core, step.plan.borrows))}.parts(): raise KeyError")
        if step.changed or step.locate:
            self._look_up()
        if step.changed:
            code.add(f"{tuple_of([f'v[{index:d}]' for index in step.changed])} = node[{number}]")
            self._forget(step.changed)
            self.determined.update(step.changed)
        if step.effect:
            self.shifts.append(code.local(f"node[{number}](v)") if step.locate else "0")

    def _key(self, part: Expr) -> None:
        variables = set(part.variables())
        if variables <= self.determined or (source := self._source(part)) in self.keyed:
            return
        self.keyed[source] = variables
        # As keys, 0.0 and -0.0 would be one and a NaN would never be found again.
        self.keys.append(self.code.local(f"repr({source})" if part.is_float else source))
        if isinstance(part, Variable):
            self.determined.add(part.index)

    def _look_up(self) -> None:
        if self.keys:
            self.code.add(f"node = node[{tuple_of(self.keys)}]")
            self.keys = []

    def _forget(self, changed: Iterable[int]) -> None:
        gone = set(changed)
        self.determined -= gone
        self.keyed = {source: used for source, used in self.keyed.items() if gone.isdisjoint(used)}
        self.current_trips = {used: n for used, n in self.current_trips.items() if gone.isdisjoint(used)}

    def _trips(self, indices: tuple[int, ...]) -> int:
        if indices not in self.current_trips:
            self.current_trips[indices] = len(self.trips)
            counters = [f"v[{index:d}]" for index in indices]
            self.trips.append(self.code.local(counters[0] if len(counters) == 1 else tuple_of(counters)))
        return self.current_trips[indices]

    def _source(self, expression: Expr, depth: int = 0) -> str:
        if isinstance(expression, Variable):
            return f"v[{expression.index:d}]"
        if isinstance(expression, Const):
            return self.code.name(expression.value)
        if depth == _DEEPEST_EXPRESSION or not isinstance(expression, Apply | Choice):
            return f"{self.code.name(expression.compile())}(v)"
        operands = [self._source(operand, depth + 1) for operand in expression.operands]
        if isinstance(expression, Apply):
            return f"{self.code.name(expression.function)}({', '.join(operands)})"
        return "({1} if {0} else {2})".format(*operands)
