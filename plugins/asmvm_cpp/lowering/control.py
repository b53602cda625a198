"""Writes a function's blocks as `IF`, `FOR` and `WHILE`, with jumps for whatever does not nest.

A block with one way in is written where the branch to it is. Any other follows the block or the loop that
dominates it. A phi is a register, which is assigned on each edge.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from asmvm_cpp.compiler.libraries import is_librarys
from asmvm_cpp.compiler.sources import is_users
from asmvm_cpp.ir.graph import Graph, Loop
from asmvm_cpp.ir.model import Block, Instruction, Value
from asmvm_cpp.lowering import routines, terms
from asmvm_cpp.lowering.counting import Count, count_of, incoming
from asmvm_cpp.lowering.listing import Origin
from asmvm_cpp.lowering.state import Lowering
from asmvm_cpp.lowering.variables import Variables

_DEEPEST = 40
_END = Block("end")


@dataclass(frozen=True)
class _Open:
    """A loop that is being written."""

    loop: Loop
    count: Count | None
    after: Block | None
    """Where a `BREAK` leads."""
    origin: Origin

    @property
    def is_counted(self) -> bool:
        """Whether its `FOR` stands for the test at its end."""
        return self.count is not None and self.count.ends_loop


def lower_function(core: Lowering) -> None:
    graph = Graph(core.function)
    _keep_values_that_cross_loops(core, graph)
    _Writer(core, graph).sequence([graph.order[0]], _END)


def _keep_values_that_cross_loops(core: Lowering, graph: Graph) -> None:
    """Into a loop, lest they be worked out on each trip; out of one, as its phis have moved on by then."""
    for instruction in (each for block in reversed(graph.order) for each in reversed(block.instructions)):
        loop = graph.innermost.get(instruction.block)
        if any(graph.innermost.get(user.block) is not loop for user in instruction.users):
            core.needs_register.add(instruction)
        if instruction in core.needs_register and not terms.is_number(instruction.type):
            core.needs_register.update(instruction.operands)


def _only_returns(block: Block) -> bool:
    *others, last = block.instructions
    return last.opcode == "ret" and all(each.callee.startswith("llvm.lifetime") for each in others)


class _Writer:
    def __init__(self, core: Lowering, graph: Graph) -> None:
        self.core, self.graph, self.variables = core, graph, Variables(core, graph)
        self.open: list[_Open] = []
        self.labels: dict[Block | Loop, str] = {}
        """That of a loop starts its next trip."""
        self.phi_registers: dict[Instruction, str] = {}
        self.starts: dict[Instruction, str] = {}
        """The first value of each phi of a loop that has one way in."""
        self.nested: set[tuple[Block, Block]] = set()
        """The edges whose target is written in place."""
        self.after: dict[Block | Loop, list[Block]] = defaultdict(list)
        dominators = set(graph.dominator.values())
        for block in graph.order[1:]:
            self._place(block, is_leaf=block not in dominators)

    def _ways_in(self, block: Block) -> list[Block]:
        loop = self.graph.loops.get(block)
        return [each for each in self.graph.predecessors[block] if not (loop and each in loop.latches)]

    def _place(self, block: Block, *, is_leaf: bool) -> None:
        graph, dominator = self.graph, self.graph.dominator[block]
        left, loop = None, graph.innermost.get(dominator)
        while loop and block not in loop.blocks:
            left, loop = loop, loop.parent
        if _only_returns(block):
            return
        # What a `break` or a `return` does first stays in its loop.
        is_early_exit = (
            left is not None
            and is_leaf
            and any(source in left.latches for source, _ in left.exits)
            and not any(graph.goes_back(each) for each in (dominator, block))
        )
        if len(self._ways_in(block)) == 1 and (left is None or is_early_exit):
            self.nested.add((dominator, block))
        else:
            self.after[left or dominator].append(block)

    def sequence(self, blocks: list[Block], follow: Block, opened: Loop | None = None) -> None:
        """Writes blocks, and those that they dominate. Running off the end leads to `follow`."""
        left = [follow, *reversed(blocks)]
        while len(left) > 1:
            block = left.pop()
            loop = self.graph.loops.get(block)
            if loop and loop is not opened:
                left += reversed(self.after[loop])
                self._loop(loop, left[-1])
            else:
                if loop is None:
                    self._label(block)
                    if self._is_jumped_back_to(block):
                        routines.count_calls(self.core)
                left += reversed(self.after[block])
                left += self._block(block, left[-1])

    def _is_jumped_back_to(self, block: Block) -> bool:
        """By the user's code, in a cycle that has several ways in and so is no `Loop`."""
        core, rank = self.core, self.graph.rank
        sources = (each for each in self._ways_in(block) if rank[each] >= rank[block])
        origins = (core.origins.of(core.debug.node(each.terminator.location)) for each in sources)
        return any(not (origin and origin.routine) for origin in origins)

    def _label(self, place: Block | Loop) -> None:
        self.core.emit(lambda: f"{self.labels[place]}:" if place in self.labels else "")

    def _block(self, block: Block, follow: Block) -> list[Block]:
        """Returns the block to write next, if it leaves that to the caller."""
        core = self.core
        for instruction in self.variables.through(block):
            with core.at(core.origin_of(instruction)):
                if instruction.opcode == "phi":
                    self._register(instruction)
                elif instruction is block.terminator:
                    return self._leave(block, follow)
                else:
                    core.lower(instruction)
        return []

    def _leave(self, block: Block, follow: Block) -> list[Block]:
        core, branch = self.core, block.terminator
        if self.open and (current := self.open[-1]).is_counted and block in current.loop.latches:
            core.origin = current.origin
            if current.after and len(current.loop.exits) > 1:
                self._copy(block, current.after)
            return self._edge(block, current.loop.header, follow)
        if branch.opcode == "ret":
            self._jump(_END, follow)
        elif branch.opcode == "unreachable":
            core.emit(
                'ASSERT 0, "the compiler took it that this is never reached: its behaviour is undefined"'
            )
        elif branch.opcode not in ("br", "switch"):
            core.lower(branch)
        elif len(block.successors) == 1:
            return self._edge(block, branch.blocks[0], follow)
        elif branch.opcode == "br":
            condition = core.term(branch.operands[0])
            return self._choose(block, [(condition, branch.blocks[0])], branch.blocks[1], follow)
        else:
            tested, *cases = map(core.term, branch.operands)
            tests: dict[Block, list[str]] = defaultdict(list)
            for case, target in zip(cases, branch.blocks[1:], strict=True):
                tests[target].append(f"{tested} == {case}")
            arms = [(f"({' || '.join(tests[to])})", to) for to in tests if to is not branch.blocks[0]]
            return self._choose(block, arms, branch.blocks[0], follow)
        return []

    def _choose(
        self, block: Block, arms: list[tuple[str, Block]], default: Block, follow: Block
    ) -> list[Block]:
        core = self.core
        origin, variables = core.origin, core.variables

        def is_idle(target: Block) -> bool:
            return self._falls_to(target, follow) and not target.phis

        def jumps(target: Block) -> bool:
            return (block, target) not in self.nested and not self._falls_to(target, follow)

        def write(heading: str, target: Block, then: Block) -> None:
            core.emit(heading)
            with self._indented():
                self.sequence(self._edge(block, target, then), then)
            core.origin, core.variables = origin, variables

        is_deep = core.depth > _DEEPEST
        if len(arms) == 1:
            [(condition, target)] = arms
            is_light = (block, target) in self.nested and (block, default) not in self.nested
            if is_light if is_deep else is_idle(target) or (jumps(default) and not jumps(target)):
                arms, default = [(terms.negated(condition), default)], target
        # If every arm jumps away, the rest needs no `ELSE`.
        is_flat = is_deep or all(jumps(target) for _, target in arms)
        for position, (condition, target) in enumerate(arms):
            write(
                f"{'ELIF' if position else 'IF'} {terms.bare(condition)}",
                target,
                Block("") if is_flat else follow,
            )
        if not is_flat and not is_idle(default):
            write("ELSE", default, follow)
        core.emit("ENDIF")
        return self._edge(block, default, follow) if is_flat else []

    def _edge(self, source: Block, target: Block, follow: Block) -> list[Block]:
        self._copy(source, target)
        if (source, target) in self.nested:
            return [target]
        self._jump(target, follow)
        return []

    def _falls_to(self, target: Block, follow: Block) -> bool:
        return target is follow or (follow is _END and _only_returns(target))

    def _jump(self, target: Block, follow: Block) -> None:
        current = self.open[-1] if self.open else None
        if target is follow or self._falls_to(target, follow):
            return
        if target is _END or _only_returns(target):
            self.core.emit("HALT")
        elif current and target in (current.loop.header, current.after):
            self.core.emit("BREAK" if target is current.after else "CONTINUE")
        else:
            place = next((each.loop for each in self.open if each.loop.header is target), target)
            if place not in self.labels:
                self.labels[place] = self.core.names.claim(target.name)
            self.core.emit(f"JMP {self.labels[place]}")

    def _register(self, phi: Instruction) -> str:
        if phi not in self.phi_registers:
            self.phi_registers[phi] = self.core.result(phi)
        return self.phi_registers[phi]

    def _copy(self, source: Block, target: Block) -> None:
        """Assigns the phis of an edge as if all at once."""
        core = self.core
        if _only_returns(target):
            return
        if target in self.graph.loops and (source, target) in self.nested:
            self.starts |= {phi: core.term(incoming(phi, source)) for phi in target.phis}
            return
        counters = [each.count.phi for each in self.open if each.count]
        phis = {self._register(phi): phi for phi in target.phis if phi not in counters}
        copies = {register: core.term(incoming(phi, source)) for register, phi in phis.items()}
        reads = {register: set(re.findall(r"\w+", term)) - {register} for register, term in copies.items()}
        while copies:
            needed = set().union(*(reads[register] for register in copies))
            if free := [register for register in copies if register not in needed]:
                for register in free:
                    if (term := copies.pop(register)) != register:
                        core.assign(register, term)
            else:
                register = next(each for each in copies if reads[each] & copies.keys())
                spare = Instruction(phis[register].type, name=f"{register}_next")
                core.assign(core.result(spare), copies[register])
                copies[register], reads[register] = core.term(spare), set()

    def _loop(self, loop: Loop, follow: Block) -> None:
        core, latch = self.core, loop.latches[0]
        origin, is_written_out = self._origin(loop)
        count = None
        with core.at(origin):
            count = self._count(loop, is_written_out=is_written_out)
            for phi in loop.header.phis:
                if phi in self.starts and not (count and phi is count.phi):
                    core.assign(self._register(phi), self.starts[phi])
            self._label(loop.header)
            core.emit(self._heading(count) if count else "WHILE 1")
        current = _Open(loop, count, follow, origin)
        if current.is_counted:
            [exit_] = (each for each in latch.successors if each is not loop.header)
            # With other exits, every trip assigns the exit's phis, unless they may still be in use.
            is_forward = self.graph.rank[exit_] > self.graph.rank[latch] and exit_ not in self.graph.loops
            current = replace(current, after=exit_ if is_forward else None)
        self.open.append(current)
        with self._indented():
            if current.is_counted:
                with core.at(origin):
                    self._keep_phis(loop)
            if routines.repeats_calls(core, loop, origin.routine):
                routines.count_calls(core)
            self.sequence([loop.header], loop.header, loop)
            self._label(loop)
        self.open.pop()
        with core.at(origin):
            core.emit("ENDFOR" if count else "ENDWHILE")
            if current.is_counted:
                if not (current.after and len(loop.exits) > 1):
                    self._copy(latch, exit_)
                self._jump(exit_, follow)

    def _count(self, loop: Loop, *, is_written_out: bool) -> Count | None:
        graph = self.graph
        if any(graph.rank[each] > graph.rank[loop.header] for each in self._ways_in(loop.header)):
            return None
        starts = {phi: self.starts.get(phi) or self._start(loop, phi) for phi in loop.header.phis}
        count = count_of(self.core, loop, starts, has_own_latch=graph.innermost[loop.latches[0]] is loop)
        return count if count and (is_written_out or count.phi in self.core.variable_names) else None

    def _start(self, loop: Loop, phi: Instruction) -> str:
        """A constant if every way in gives the same, and otherwise the register that they assign."""
        values = {self.core.term(incoming(phi, block)) for block in self._ways_in(loop.header)}
        only = values.pop()
        return only if not values and terms.known(only) is not None else self._register(phi)

    def _origin(self, loop: Loop) -> tuple[Origin, bool]:
        """Also says whether it is a loop in the text of the user or of a library."""
        origins = [self._origin_at(latch.terminator) for latch in loop.latches]
        (origin, is_written_out), *others = origins
        # The optimiser may have joined a loop of the library with the user's around it.
        if any(other.routine is not origin.routine for other, _ in others):
            origin = origin._replace(routine=None)
        return origin, is_written_out

    def _origin_at(self, branch: Instruction) -> tuple[Origin, bool]:
        core = self.core
        properties = core.debug.node(branch.loop)
        marks = (
            each for each in (properties.items() if properties else []) if each and each.kind == "DILocation"
        )
        place = next(marks, None) or core.debug.node(branch.location)
        frames = core.debug.frames(place)
        origin = core.origins.of(place) or core.origin._replace(routine=None)
        return origin, bool(
            properties and frames and (is_users(frames[-1].path) or is_librarys(frames[-1].path))
        )

    def _heading(self, count: Count) -> str:
        core = self.core
        if count.condition != "1":
            reason = "this loop never ends, or its counter overflows"
            core.emit(f'ASSERT {terms.bare(count.condition)}, "{reason}"')
        shown = core.variable_names.get(count.phi, "counter")
        counter = self.phi_registers[count.phi] = core.register(shown, shown=shown)
        counter = terms.within(counter, *count.bounds)
        core.terms[count.phi] = terms.wrapped(counter, count.phi.type.bits) if count.wraps else counter
        bounds = count.start, count.stop, *([count.step] if count.step != "1" else [])
        return f"FOR {counter}, {', '.join(map(terms.bare, bounds))}"

    def _keep_phis(self, loop: Loop) -> None:
        """A `FOR` moves its phis on before it knows that it ends, so what is read after it is a copy."""
        core = self.core

        def is_read_after(value: Value) -> bool:
            return isinstance(value, Instruction) and any(
                user.block not in loop.blocks or (not terms.is_number(user.type) and is_read_after(user))
                for user in value.users
                if user.opcode != "phi" or terms.is_number(user.type)
            )

        for phi in loop.header.phis:
            self._register(phi)
            if is_read_after(phi):
                carried = core.term(phi)
                core.assign(core.result(phi), carried)

    @contextmanager
    def _indented(self) -> Iterator[None]:
        self.core.depth += 1
        try:
            yield
        finally:
            self.core.depth -= 1
