"""Follows the debug records, to tell the debugger the user's variables at each line."""

from collections.abc import Iterator
from typing import NamedTuple

from asmvm.plugin import Fault
from asmvm_cpp.compiler.sources import is_users
from asmvm_cpp.ir.debug import Frame, Node
from asmvm_cpp.ir.graph import Graph
from asmvm_cpp.ir.model import Binding, Block, Constant, Instruction, Undefined, Value
from asmvm_cpp.lowering import scopes, terms
from asmvm_cpp.lowering.state import Lowering

_OPERATORS = {
    "plus": "+",
    "minus": "-",
    "mul": "*",
    "div": "/",
    "mod": "%",
    "and": "&",
    "or": "|",
    "xor": "^",
}
_OPERATORS |= {"shl": "<<", "shra": ">>", "eq": "==", "ne": "!="}


class _Variable(NamedTuple):
    node: Node
    call: Node | None
    """Which inlined copy of its function it belongs to."""


_Bound = dict[_Variable, Binding]


class Variables:
    def __init__(self, core: Lowering, graph: Graph) -> None:
        self.core, self.graph = core, graph
        self.records: dict[Instruction, _Bound] = {}
        for instruction in core.function.instructions():
            for binding in instruction.bindings:
                self._record(instruction, binding)
        self.at_start, self.at_end = self._flow()
        self._forget_mislabelled_phis()
        self._restore_widened_counters()
        for variable, binding in (each for bound in self.records.values() for each in bound.items()):
            if binding.kind == "value" and len(binding.values) == 1 and not binding.expression:
                core.variable_names.setdefault(binding.values[0], variable.node.text("name"))

    def _record(self, instruction: Instruction, binding: Binding) -> None:
        node, place = self.core.debug.node(binding.variable), self.core.debug.node(binding.location)
        if node and place and node.text("name") and is_users(node.path):
            self.records.setdefault(instruction, {})[_Variable(node, place.child("inlinedAt"))] = binding

    def _forget_mislabelled_phis(self) -> None:
        """The optimiser folds arithmetic into a phi of constants, and leaves the variable on the result."""
        wrong = {
            (variable, phi)
            for bound in self.records.values()
            for variable, binding in bound.items()
            for phi in binding.values
            if isinstance(phi, Instruction) and not binding.expression and self._disagrees(variable, phi)
        }
        if wrong:
            for bound in self.records.values():
                for variable, binding in bound.items():
                    if any((variable, value) in wrong for value in binding.values):
                        bound[variable] = binding._replace(values=())
            self.at_start, self.at_end = self._flow()

    def _restore_widened_counters(self) -> None:
        """The optimiser may lose the variable of a narrow counter that it widens."""
        lost = [
            (bound, variable, phi)
            for instruction, bound in self.records.items()
            for variable, binding in bound.items()
            if instruction.block and _is_lost(binding) and not binding.expression
            for phi in instruction.block.phis
            if self._counts_like(variable, phi)
        ]
        for bound, variable, phi in lost:
            bound[variable] = bound[variable]._replace(values=(phi,))
        if lost:
            self.at_start, self.at_end = self._flow()

    def _counts_like(self, variable: _Variable, phi: Instruction) -> bool:
        """Whether the two start alike, and the variable's only change in the loop is the phi's step."""
        loop = self.graph.innermost.get(phi.block) if phi.block else None
        if not (loop and loop.header is phi.block and phi.name.startswith("indvars.iv")):
            return False
        changes = [
            binding.expression
            for instruction, bound in self.records.items()
            if instruction.block in loop.blocks and (binding := bound.get(variable)) and binding.expression
        ]
        for block, taken in zip(phi.blocks, phi.operands, strict=True):
            if block in loop.blocks:
                if [each[:2] for each in changes] != [("DW_OP_plus_uconst", _step(phi, taken))]:
                    return False
            else:
                start = self.at_end.get(block, {}).get(variable)
                if not (start and _are_alike(start._replace(values=(taken,), expression=()), start)):
                    return False
        return True

    def _disagrees(self, variable: _Variable, phi: Instruction) -> bool:
        """Whether on some way in the variable is another constant than the phi takes."""
        if phi.opcode != "phi" or phi.type.kind != "int" or phi.block not in self.graph.rank:
            return False
        ways = sorted(
            zip(phi.blocks, phi.operands, strict=True), key=lambda way: self.graph.rank.get(way[0], 0)
        )
        for block, taken in ways:
            binding = self.at_end.get(block, {}).get(variable)
            if binding and isinstance(taken, Constant):
                values = [ways[0][1] if each is phi else each for each in binding.values]
                numbers = [str(each.number) for each in values if isinstance(each, Constant)]
                held = numbers and len(numbers) == len(values) and _evaluated(binding.expression, numbers)
                if held and terms.known(held) not in (None, taken.number):
                    return True
        return False

    def _flow(self) -> tuple[dict[Block, _Bound], dict[Block, _Bound]]:
        """What is bound at the start and at the end of each block, whichever way it is reached."""
        at_start: dict[Block, _Bound] = {}
        at_end: dict[Block, _Bound] = {}
        is_settled = False
        while not is_settled:
            is_settled = True
            for block in self.graph.order:
                first, *others = [at_end[p] for p in self.graph.predecessors[block] if p in at_end] or [{}]
                others += [at_start[block]] if block in at_start else []
                bound = {v: b for v, b in first.items() if all(_are_alike(b, each.get(v)) for each in others)}
                if block not in at_start or len(bound) != len(at_start[block]):
                    at_start[block], at_end[block], is_settled = bound, dict(bound), False
                    for instruction in block.instructions:
                        at_end[block] |= self.records.get(instruction, {})
        return at_start, at_end

    def through(self, block: Block) -> Iterator[Instruction]:
        """Gives each instruction, once the lowering has the variables that are in scope before it."""
        core, bound = self.core, dict(self.at_start[block])
        operands: dict[_Variable, str | None] = {}

        def operand(variable: Node, frame: Frame) -> str | None:
            key = _Variable(variable, frame.place.child("inlinedAt"))
            if key not in operands:
                operands[key] = self._operand(variable, bound[key], block) if key in bound else None
            return operands[key]

        def addresses(variable: Node, frame: Frame) -> list[str]:
            binding = bound.get(_Variable(variable, frame.place.child("inlinedAt")))
            return core.tile_addresses(binding.address) if binding and binding.address else []

        shown_for = None
        for instruction in block.instructions:
            for variable, binding in self.records.get(instruction, {}).items():
                bound[variable], shown_for = binding, None
                operands.pop(variable, None)
            frames = core.origins.frames(core.debug.node(instruction.location))
            if frames and frames[-1].line and (line := _line_of(frames[-1])) != shown_for:
                shown_for = line
                origin = core.origins.of(core.debug.node(instruction.location))
                assert origin
                core.variables = scopes.in_scope(
                    frames, [call for _, call in origin.calls], operand, addresses
                )
            yield instruction

    def _operand(self, variable: Node, binding: Binding, block: Block) -> str | None:
        declared = variable.child("type")
        type_ = declared and declared.unqualified()
        is_number = scopes.is_number(variable)
        try:
            if not (
                type_ and is_number and binding.kind == "value" and "DW_OP_deref" not in binding.expression
            ):
                return self.core.describe(variable, binding)
            if not binding.values or not all(self._is_available(value, block) for value in binding.values):
                return None
            term = _evaluated(binding.expression, [self.core.term(value) for value in binding.values])
        except Fault:
            return None
        bits, encoding = type_.number("size"), type_.text("encoding")
        if term and binding.values[0].type.kind == "int" and 0 < bits <= 64:
            if encoding == "DW_ATE_float":
                return f"bitcast(f32, {term})" if bits == 32 else None
            if "unsigned" in encoding:
                term = terms.unsigned(term, bits)
            elif binding.expression:
                term = terms.wrapped(term, bits)
        return term and terms.bare(term)

    def _is_available(self, value: Value, block: Block) -> bool:
        if isinstance(value, Instruction) and value.block:
            loop = self.graph.innermost.get(value.block)
            is_current = not loop or block in loop.blocks or value in self.core.needs_register
            return is_current and value in self.core.terms and self.graph.dominates(value.block, block)
        return not isinstance(value, Undefined)


def _is_lost(binding: Binding) -> bool:
    return len(binding.values) == 1 and isinstance(binding.values[0], Undefined)


def _step(phi: Instruction, stepped: Value) -> str | None:
    if not (isinstance(stepped, Instruction) and stepped.opcode == "add" and stepped.operands[0] is phi):
        return None
    step = stepped.operands[1]
    return str(step.number) if isinstance(step, Constant) else None


def _line_of(frame: Frame) -> tuple[int, Node | None, Node | None]:
    return frame.line, frame.place.child("scope"), frame.place.child("inlinedAt")


def _are_alike(first: Binding, second: Binding | None) -> bool:
    def key(binding: Binding) -> object:
        return binding.expression, [
            each.number if isinstance(each, Constant) else each for each in binding.values
        ]

    return first is second or (second is not None and key(first) == key(second))


def _evaluated(expression: tuple[str, ...], values: list[str]) -> str | None:
    """Runs a DWARF expression on terms. Nothing if it has an operation that is not known here."""
    stack = [] if "DW_OP_LLVM_arg" in expression else values[:1]
    words = (word.removeprefix("DW_OP_") for word in expression)
    for word in words:
        if word == "LLVM_arg":
            stack.append(values[int(next(words))])
        elif word in ("constu", "consts"):
            stack.append(terms.binary(next(words), "+", 0))
        elif word == "plus_uconst":
            stack.append(terms.binary(stack.pop(), "+", next(words)))
        elif word == "LLVM_convert":
            bits, is_signed = int(next(words)), next(words) == "DW_ATE_signed"
            stack.append((terms.wrapped if is_signed else terms.unsigned)(stack.pop(), min(bits, 64)))
        elif word in _OPERATORS and len(stack) > 1:
            right = stack.pop()
            stack.append(terms.binary(stack.pop(), _OPERATORS[word], right))
        elif word != "stack_value":
            return None
    return stack[-1] if stack else None
