"""Random kernels for blocks of one cube core and two vector cores, in the manner of `random_programs`.

Accesses are coarse here: whole tiles, and whole rows of global memory. Each cross-core handover has an
id of its own, because the hardware does not say which wait gets which set if several pipes share one.
"""

from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

from hypothesis import strategies as st

from naive_checker import Operation
from random_programs import Barrier, Flag, Loop, one_of, rarely, render, trace_all

ROWS = 16
STORE_PIPE = {"cube": "FIX", "vector": "MTE3"}
TILES = {
    ("cube", "MTE2"): "matrix",
    ("cube", "FIX"): "product",
    ("vector", "MTE2"): "a",
    ("vector", "MTE3"): "b",
}


class Name(NamedTuple):
    block: int
    kind: str
    sub_block: int


@dataclass
class Core:
    index: Name
    everyone: list
    arch: str
    counter: int = 0
    operations: list = field(default_factory=list)
    releases: list = field(default_factory=list)  # the pipe of each `rls_buf` so far

    def peers(self, mode):
        """Those that it signals, which are also those that it waits for."""
        block, kind, _ = self.index
        return [
            other
            for other in self.everyone
            if (other.kind == kind) == (mode in (0, 1)) and (mode == 0 or other.block == block)
        ]

    def give(self, line, pipe, receivers, event):
        credits = frozenset((self.index, other, event) for other in receivers)
        self.operations.append(Operation(line, "set", pipe, gives=credits))

    def take(self, line, pipe, senders, event):
        credits = frozenset((other, self.index, event) for other in senders)
        self.operations.append(Operation(line, "wait", pipe, takes=credits))


@dataclass(frozen=True)
class Transfer:
    kind: str
    pipe: str
    row: int
    block_step: int
    sub_block_step: int
    atomic: bool

    def lines(self):
        place = f"gm[{self.row} + BLOCK_IDX * {self.block_step} + SUBBLOCK_IDX * {self.sub_block_step}, 0]"
        tile = TILES[self.kind, self.pipe]
        if self.pipe == "MTE2":
            return [f"TLOAD {tile}, {place}"]
        return [f"TSTORE {place}, {tile}" + ", atomic=add" * self.atomic]

    def trace(self, core, line):
        top = self.row + core.index.block * self.block_step + core.index.sub_block * self.sub_block_step
        rows, tile = frozenset(range(top, top + ROWS)), frozenset({(core.index, self.pipe)})
        reads, writes = (rows, tile) if self.pipe == "MTE2" else (tile, rows)
        core.operations.append(Operation(line, "access", self.pipe, reads, writes, atomic=self.atomic))


@dataclass(frozen=True)
class CrossFlag:
    kind: str  # set or wait
    pipe: str
    event: int
    mode: int

    def lines(self):
        return [f"{self.kind}_cross_flag {self.pipe}, {self.event}, mode={self.mode}"]

    def trace(self, core, line):
        peers = core.peers(self.mode)
        if self.mode == 4 and core.index.kind == "cube":
            peers = [peers[self.event // 16]]
        if self.kind == "set":
            core.give(line, self.pipe, peers, self.event % 16)
        else:
            core.take(line, "S" if core.arch == "2201" else self.pipe, peers, self.event % 16)


class SyncAll:
    def lines(self):
        return ["SYNCALL"]

    def trace(self, core, line):
        Barrier("ALL").trace(core, line)
        core.give(line, "S", core.everyone, "all")
        core.take(line, "S", core.everyone, "all")


@dataclass(frozen=True)
class Locked:
    """A transfer between `get_buf` and `rls_buf`."""

    transfer: Transfer

    def lines(self):
        pipe = self.transfer.pipe
        return [f"get_buf {pipe}, 0", *self.transfer.lines(), f"rls_buf {pipe}, 0"]

    def trace(self, core, line):
        pipe, earlier = self.transfer.pipe, len(core.releases)
        if earlier and core.releases[-1] != pipe:
            core.take(line, pipe, [core.index], ("release", earlier))
        self.transfer.trace(core, line + 1)
        core.releases.append(pipe)
        release = frozenset({(core.index, core.index, ("release", earlier + 1))})
        core.operations.append(Operation(line + 2, "set", pipe, gives=release, optional=True))


@dataclass(frozen=True)
class Only:
    """A statement that only the first block runs, or only the first core of its kind in each block."""

    value: str  # BLOCK_IDX or SUBBLOCK_IDX
    statement: object

    def lines(self):
        return [f"IF {self.value} == 0", *self.statement.lines(), "ENDIF"]

    def trace(self, core, line):
        if (core.index.block if self.value == "BLOCK_IDX" else core.index.sub_block) == 0:
            self.statement.trace(core, line + 1)


@dataclass(frozen=True)
class Section:
    kind: str
    body: list

    def lines(self):
        return [f".core {self.kind}", *render(self.body)]

    def trace(self, core, line):
        if core.index.kind == self.kind:
            trace_all(self.body, core, line + 1)


@dataclass(frozen=True)
class BlockProgram:
    arch: str
    sync: str
    blocks: int
    sections: list

    def header(self):
        return [
            f".arch {self.arch}",
            f".sync {self.sync}",
            f".blocks {self.blocks}",
            ".inout gm f32[160, 16] = 0",
            ".tile matrix l1 f32[16, 16]",
            ".tile product l0c f32[16, 16], fill=1",
            ".tile a ub f32[16, 16]",
            ".tile b ub f32[16, 16], fill=1",
        ]

    def text(self):
        return "\n".join(self.header() + render(self.sections)) + "\n"

    def operations(self):
        members = ("cube", 0), ("vector", 0), ("vector", 1)
        names = [Name(block, *member) for block in range(self.blocks) for member in members]
        cores = [Core(name, names, self.arch) for name in names]
        for core in cores:
            trace_all(self.sections, core, len(self.header()) + 1)
        return [core.operations for core in cores]

    def __repr__(self):
        return "".join(f"\n{number:3} {line}" for number, line in enumerate(self.text().splitlines(), 1))


def draw_transfer(draw):
    kind = draw(one_of(("vector", "cube")))
    pipe = draw(one_of((STORE_PIPE[kind], "MTE2")))
    steps = draw(one_of(((32, 16),) * 6 + ((0, 16), (32, 0), (24, 16))))
    return Transfer(kind, pipe, draw(one_of((0, 0, 8, 16, 32))), *steps, pipe != "MTE2" and rarely(draw, 3))


def draw_handover(draw, arch, event, source, target):
    """Pairs of a kind of core and a statement, which order `source` before `target` on some cores."""
    ways = (0, 1, "own") if source.kind == target.kind else (2, 2, 4 if arch == "3510" else 2)
    way = draw(one_of((*ways, "all")))
    if way == "all":
        return [("cube", SyncAll()), ("vector", SyncAll())]
    if way == "own" or (way == 1 and source.kind == "cube"):
        if source.pipe == target.pipe:
            return [(source.kind, Barrier(source.pipe))]
        return [(source.kind, Flag(verb, source.pipe, target.pipe, event)) for verb in ("set", "wait")]
    return [
        (side.kind, CrossFlag(verb, side.pipe, event + offset, way))
        for verb, side in (("set", source), ("wait", target))
        for offset in ((0, 16) if way == 4 and side.kind == "cube" else (0,))
    ]


def damage(draw, body):
    position = draw(one_of(range(len(body))))
    statement = body.pop(position)
    way = draw(one_of(("drop", "move", "move", "BLOCK_IDX", "SUBBLOCK_IDX")))
    if way == "move":
        body.insert(draw(one_of(range(len(body) + 1))), statement)
    elif way != "drop":
        body.insert(position, Only(way, statement))


@st.composite
def block_programs(draw):
    arch = draw(one_of(("3510", "2201")))
    sync = draw(one_of(("manual",) * 4 + ("ascendc", "auto")))
    transfers = [draw_transfer(draw) for _ in range(draw(one_of((2, 3, 4))))]
    bodies, events = {"cube": [], "vector": []}, count()
    for transfer, following in pairwise([*transfers, transfers[0]]):
        is_locked = arch == "3510" and sync != "auto" and draw(st.booleans())
        bodies[transfer.kind].append(Locked(transfer) if is_locked else transfer)
        if not rarely(draw, 5):
            for kind, statement in draw_handover(draw, arch, next(events), transfer, following):
                # Under `.sync auto` a core's own flags have no meaning.
                if sync != "auto" or not isinstance(statement, Flag):
                    bodies[kind].append(statement)
    for body in bodies.values():
        if body and rarely(draw, 4):
            damage(draw, body)
    trips = draw(one_of((1, 2)))
    sections = [Section(kind, [Loop("i", trips, body)]) for kind, body in bodies.items()]
    return BlockProgram(arch, sync, draw(one_of((1, 2))), draw(st.permutations(sections)))
