"""What the branches that lead straight to a block say of an integer there.

The optimiser guards each loop with a test that it has a trip, and knowing that keeps its bounds plain.
"""

from collections.abc import Iterator

from asmvm_cpp.ir.model import Block, Constant, Instruction, Value
from asmvm_cpp.lowering import terms

_FURTHEST = 4


def widened(term: str, value: Value, block: Block | None, *, is_signed: bool) -> str:
    """The term of an integer, extended to 64 bits."""
    bits, tests = value.type.bits, list(_tests(value, block))
    for predicate, limit, holds in tests:
        if (predicate, holds) in (("sgt", True), ("slt", False)) and bits > 1:
            term = terms.within(term, limit + holds, terms.signed_range(bits)[1])
    term = (terms.signed if is_signed else terms.unsigned)(term, bits)
    low, high = terms.bounds(term)
    return terms.within(term, 1, high) if low == 0 and ("eq", 0, False) in tests else term


def _tests(value: Value, block: Block | None) -> Iterator[tuple[str, int, bool]]:
    """Comparisons with a constant, each with how it came out."""
    for _ in range(_FURTHEST):
        if block is None or len(block.predecessors) != 1:
            return
        branch = block.predecessors[0].terminator
        test = branch.operands[0] if branch.opcode == "br" and len(set(branch.blocks)) == 2 else None
        if isinstance(test, Instruction) and test.opcode == "icmp" and test.operands[0] is value:
            [predicate], limit = test.flags - {"samesign"}, test.operands[1]
            if isinstance(limit, Constant):
                yield predicate, int(limit.number), branch.blocks[0] is block
        block = branch.block
