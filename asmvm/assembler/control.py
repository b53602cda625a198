"""Labels, jumps, loops and conditions."""

from dataclasses import dataclass, field
from itertools import islice, takewhile

from asmvm import limits
from asmvm.assembler import scalar, vector_functions
from asmvm.assembler.builder import Builder, Reach
from asmvm.assembler.operands import register
from asmvm.assembler.scope import Term, nearest, repeated
from asmvm.assembler.values import Resolver, operate
from asmvm.diagnostics.model import Fault, Note, Unclosed
from asmvm.diagnostics.source import Location
from asmvm.model import arithmetic
from asmvm.model.dtypes import I64
from asmvm.model.expressions import ONE, Const, Expr
from asmvm.model.symbols import Register
from asmvm.program.sites import EnterLoop, Jump, RepeatLoop, Return, Surroundings


@dataclass
class ControlBlock:
    opener: str
    location: Location
    surroundings: Surroundings
    reach: Reach
    """Of the statement that opened it."""
    top: int = 0
    loop: EnterLoop | None = None
    skip: Jump | None = None
    """Taken when the current condition fails."""
    exits: list[Jump] = field(default_factory=list)
    continues: list[Jump] = field(default_factory=list)
    has_else: bool = False
    untaken: Reach = Reach.ALWAYS
    """Whether control gets past the conditions so far, to the next ELIF or ELSE."""


class Control:
    """Assembles control statements, and keeps the blocks that are open."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.blocks: list[ControlBlock] = []
        self.after_jumps = Reach.ALWAYS
        """The most that can be said of any later statement, given the jumps so far."""

    def label(self, term: Term) -> None:
        name = _label_name(term)
        if name in term.scope.labels:
            raise repeated(name, term.scope.labels[name][1])
        term.scope.labels[name] = self.builder.next_pc, self.builder.location

    def close_all(self) -> None:
        """Report the blocks that were left open."""
        while self.blocks:
            block = self.blocks[-1]
            fault = Unclosed(block.opener, help=f"add `END{block.opener}`")
            self.builder.add(fault, block.location, block.surroundings)
            self.close(block.opener)

    def _reach(self, *bounds: Reach) -> None:
        self.builder.reach = max(self.after_jumps, *bounds)

    def _emit_jump(self, jump: Jump) -> Jump:
        self.builder.emit(jump)
        skips = isinstance(jump.condition, Const) and jump.condition.value
        self.after_jumps = max(self.after_jumps, Reach.DOUBTFUL if skips else Reach.MAYBE)
        self._reach(self.builder.reach)
        return jump

    def jump(self, label: Term, condition: Expr | None = None, *, is_call: bool = False) -> None:
        name = _label_name(label)
        jump = self._emit_jump(Jump(condition, is_call=is_call))

        def find_target() -> None:
            known = [scope.labels for scope in label.scope.chain()]
            if labels := next((labels for labels in known if name in labels), None):
                jump.target = labels[name][0]
                return
            hint = nearest(name, [each for labels in known for each in islice(labels, 500)])
            hint = hint or f"write `{name}:` where it should go"
            raise Fault("name", f"there is no label `{name}`", help=hint, at=name)

        self.builder.at_end(find_target)

    def branch(self, left: Term, right: Term, label: Term, *, operator: str) -> None:
        self.jump(label, scalar.combined(self.builder, operator, left, right))

    def come_back(self) -> None:
        self.builder.emit(Return())

    def halt(self) -> None:
        jump = self._emit_jump(Jump())
        self.builder.at_end(lambda: setattr(jump, "target", self.builder.next_pc))

    def open(self, opener: str) -> None:
        builder = self.builder
        if len(self.blocks) >= limits.BLOCK_DEPTH:
            builder.refuse(f"blocks may nest {limits.BLOCK_DEPTH} deep", "is an END... missing?")
        self.blocks.append(
            ControlBlock(opener, builder.location, builder.surroundings, builder.reach, builder.next_pc)
        )

    def _innermost(self, opener: str) -> ControlBlock:
        if self.blocks and self.blocks[-1].opener == opener:
            return self.blocks[-1]
        mnemonic = self.builder.mnemonic
        if not any(block.opener == opener for block in self.blocks):
            raise Fault(
                "syntax", f"this {mnemonic} has no {opener}", help=f"remove it, or open one with `{opener}`"
            )
        block = self.blocks[-1]
        self.close(block.opener)
        fault = Fault(
            "syntax",
            f"{mnemonic} comes before the end of the {block.opener} inside it",
            help=f"add `END{block.opener}` before this line",
            notes=[Note.at(block.location, "opened here")],
        )
        self.builder.add(fault, self.builder.location, self.builder.surroundings)
        return self._innermost(opener)

    def close(self, opener: str) -> None:
        block, builder = self._innermost(opener), self.builder
        self.blocks.pop()
        for jump in block.continues:
            jump.target = builder.next_pc
        if block.loop:
            builder.emit(RepeatLoop(block.loop))
            block.loop.exit = builder.next_pc
        elif opener == "WHILE":
            builder.emit(Jump()).target = block.top
        elif opener == "VF":
            vector_functions.end(builder, block.top)
        for jump in filter(None, [*block.exits, block.skip]):
            jump.target = builder.next_pc
        builder.surroundings = builder.surroundings._replace(
            counters=block.surroundings.counters, in_vector_function=block.surroundings.in_vector_function
        )
        self._reach(block.reach)

    def count(self, name: Term, start: Term, stop: Term, step: Term | None = None) -> None:
        builder, resolver = self.builder, Resolver(self.builder)
        counter, reach = self.counter(name), builder.reach
        self._reach(reach, Reach.MAYBE)  # For the body, should the bounds be unreadable.
        bounds = resolver.integer(start), resolver.integer(stop), resolver.integer(step) if step else ONE
        self._reach(reach)
        first_variable = builder.variable(changing=True).index
        builder.variable(changing=True)
        self.blocks[-1].loop = builder.emit(EnterLoop(counter, first_variable, *bounds))
        # A routine's own counters would mean nothing in a report to its caller.
        if not builder.surroundings.routine:
            counters = (*builder.surroundings.counters, counter)
            builder.surroundings = builder.surroundings._replace(counters=counters)
        values = [bound.value for bound in bounds if isinstance(bound, Const)]
        if len(values) < 3:
            self._reach(reach, Reach.MAYBE)
        elif (values[1] - values[0]) * values[2] <= 0:
            self._reach(Reach.NEVER)

    def counter(self, term: Term) -> Register:
        if term.word is None:
            return register(term)
        symbol, running = term.symbol(), self.builder.surroundings.counters
        # A macro's loop must not take over a counter of the code that calls it.
        is_callers = (
            isinstance(symbol, Register)
            and term.word not in term.scope.symbols
            and (symbol.implicit or symbol in running)
        )
        if symbol is None or is_callers:
            variable = self.builder.variable(changing=True)
            name, place = self.builder.shown(term.word), self.builder.location
            term.scope.declare(term.word, Register(name, place, I64, variable, implicit=True))
        counter = register(term)
        if counter.dtype.is_float or counter in running:
            problem = "is a float" if counter.dtype.is_float else "already counts an enclosing loop"
            raise Fault(
                "operand", f"`{counter.name}` {problem}", help="count with another name", at=counter.name
            )
        return counter

    def test(self, condition: Term) -> None:
        block, builder = self.blocks[-1], self.builder
        reach = max(block.reach, block.untaken)
        # For the branches, should the condition be unreadable.
        block.untaken = max(reach, Reach.MAYBE)
        self._reach(block.untaken)
        fails = operate("!", arithmetic.UNARY["!"], [Resolver(builder).number(condition)])
        self._reach(reach)
        block.skip = builder.emit(Jump(fails))
        if not isinstance(fails, Const):
            self._reach(block.untaken)
        elif fails.value:
            block.untaken = reach
            self._reach(Reach.NEVER)
        else:
            block.untaken = Reach.NEVER

    def otherwise(self, condition: Term | None = None) -> None:
        block, builder = self._innermost("IF"), self.builder
        if block.has_else:
            raise Fault("syntax", f"this {builder.mnemonic} follows the ELSE", help="put the ELSE last")
        block.exits.append(builder.emit(Jump()))
        earlier, block.skip, block.has_else = block.skip, None, condition is None
        if earlier:
            earlier.target = builder.next_pc
        if condition:
            self.test(condition)
        else:
            self._reach(block.reach, block.untaken)

    def leave(self, *, again: bool) -> None:
        loop = next((block for block in reversed(self.blocks) if block.opener in ("FOR", "WHILE")), None)
        if loop is None:
            raise Fault(
                "syntax", f"{self.builder.mnemonic} is outside any loop", help="`HALT` ends the program"
            )
        (loop.continues if again else loop.exits).append(self.builder.emit(Jump()))
        for block in takewhile(lambda block: block is not loop, reversed(self.blocks)):
            block.reach = max(block.reach, Reach.MAYBE)
        self._reach(self.builder.reach, Reach.MAYBE)


def _label_name(term: Term) -> str:
    if term.word is None:
        raise Fault("operand", "expected a label here", help="write a label's name")
    return term.word
