"""The shape of a function's control flow: the order of its blocks, their dominators and the loops."""

from dataclasses import dataclass

from asmvm_cpp.ir.model import Block, Function


@dataclass(eq=False)
class Loop:
    header: Block
    latches: list[Block]
    """The blocks that go back to the header."""
    blocks: set[Block]
    parent: "Loop | None"
    exits: list[tuple[Block, Block]]
    """The edges that leave it."""


class Graph:
    """Of the blocks that can be reached."""

    def __init__(self, function: Function) -> None:
        self.order = _reverse_postorder(function.blocks[0])
        """A block comes after its dominators."""
        self.rank = {block: rank for rank, block in enumerate(self.order)}
        self.predecessors = {b: [each for each in b.predecessors if each in self.rank] for b in self.order}
        self.dominator: dict[Block, Block] = {}
        """The nearest one; the entry has none."""
        self._find_dominators()
        self.loops: dict[Block, Loop] = {}
        """By header."""
        self.innermost: dict[Block | None, Loop] = {}
        for block in self.order:
            if latches := [each for each in self.predecessors[block] if self.dominates(block, each)]:
                self._add_loop(block, latches)

    def dominates(self, first: Block, second: Block) -> bool:
        while self.rank[second] > self.rank[first]:
            second = self.dominator[second]
        return first is second

    def goes_back(self, block: Block) -> bool:
        return any(self.rank[successor] <= self.rank[block] for successor in block.successors)

    def _find_dominators(self) -> None:
        """By the iteration of Cooper, Harvey and Kennedy."""
        before = None
        while before != self.dominator:
            before = dict(self.dominator)
            for block in self.order[1:]:
                common, *others = (
                    p for p in self.predecessors[block] if p in self.dominator or not self.rank[p]
                )
                for other in others:
                    while not self.dominates(common, other):
                        common = self.dominator[common]
                self.dominator[block] = common

    def _add_loop(self, header: Block, latches: list[Block]) -> None:
        blocks, left = {header}, list(latches)
        while left:
            if (block := left.pop()) not in blocks:
                blocks.add(block)
                left += self.predecessors[block]
        ordered = sorted(blocks, key=self.rank.__getitem__)
        exits = [(block, target) for block in ordered for target in block.successors if target not in blocks]
        self.loops[header] = loop = Loop(header, latches, blocks, self.innermost.get(header), exits)
        self.innermost.update(dict.fromkeys(blocks, loop))


def _reverse_postorder(entry: Block) -> list[Block]:
    finished: list[Block] = []
    seen, path = {entry}, [(entry, entry.successors)]
    while path:
        _, successors = path[-1]
        if not successors:
            finished.append(path.pop()[0])
        elif (successor := successors.pop()) not in seen:
            seen.add(successor)
            path.append((successor, successor.successors))
    return finished[::-1]
