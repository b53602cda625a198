"""Random small kernels, each both as assembly text and as operations for the naive checker.

A statement renders itself with `lines()`, and `trace(core, line)` adds what it issues to a `Core`.
Programs start out well synchronised and are then damaged a little, so most lie near the border
between clean and faulty.
"""

from dataclasses import dataclass, field, replace

from hypothesis import strategies as st

from naive_checker import Operation

PIPES = ("MTE2", "V", "MTE3", "S")
ORDERED_PIPES = {"2201": (), "3510": ("V",)}
TILES = ("a", "b", "c")
VIEWS = ("x", "y")
RAW = "raw"  # All of the UB in use, as bytes.
TILE_ROWS = 4
MAX_VALID_COLUMNS = 16
ROW_OFFSETS = 3
UB_BYTES = 1024


@dataclass(frozen=True)
class Storage:
    """A row-major tile or GM view. `address` is in bytes; `pitch` is in elements."""

    space: str
    address: int
    pitch: int
    valid: tuple = ()
    element_bytes: int = 4

    def declaration(self, name):
        if self.space == "gm":
            return f".view {name} f32[8, 24] @ gm[{self.address // 4}], strides=[{self.pitch}, 1]"
        return f".tile {name} ub f32[{TILE_ROWS}, {self.pitch}], valid={list(self.valid)}"


@dataclass
class Core:
    """What one scalar unit knows while it issues."""

    index: int
    storage: dict
    counter: int = 0  # of the innermost loop
    operations: list = field(default_factory=list)


@dataclass(frozen=True)
class Place:
    """An operand's first element. Inside a loop, its row may follow the loop's `counter`."""

    name: str
    row: int = 0
    column: int = 0
    counter: str = ""

    def row_text(self):
        return f"({self.row} + {self.counter}) % {ROW_OFFSETS}" if self.counter else str(self.row)

    def element_text(self):
        return f"{self.name}[{self.row_text()}, {self.column}]"

    def window_text(self, shape):
        rows = f"{self.row_text()} : {self.row_text()} + {shape[0]}"
        return f"{self.name}[{rows}, {self.column} : {self.column + shape[1]}]"

    def bytes(self, core, shape):
        storage = core.storage[self.name]
        top = (self.row + core.counter) % ROW_OFFSETS if self.counter else self.row
        owner = None if storage.space == "gm" else core.index
        return frozenset(
            (
                storage.space,
                owner,
                storage.address + (row * storage.pitch + column) * storage.element_bytes + k,
            )
            for row in range(top, top + shape[0])
            for column in range(self.column, self.column + shape[1])
            for k in range(storage.element_bytes)
        )


@dataclass(frozen=True)
class TileAccess:
    """Covers windows of one `shape`, or with no shape the valid region of its first tile."""

    mnemonic: str
    pipe: str
    places: tuple  # destination first
    shape: tuple | None

    def lines(self):
        operands = [self._operand_text(place) for place in self.places]
        scalar = ["1.0"] if self.mnemonic.endswith("S") else []
        return [f"{self.mnemonic} {', '.join(operands + scalar)}"]

    def _operand_text(self, place):
        if self.shape:
            return place.window_text(self.shape)
        return place.name if place.name in TILES else place.element_text()

    def trace(self, core, line):
        first_tile = next(place.name for place in self.places if place.name in TILES)
        shape = self.shape or core.storage[first_tile].valid
        writes, *reads = (place.bytes(core, shape) for place in self.places)
        if self.mnemonic == "TLOAD":  # It writes whole blocks of eight elements.
            writes = self.places[0].bytes(core, (shape[0], -(-shape[1] // 8) * 8))
        core.operations.append(Operation(line, "access", self.pipe, frozenset().union(*reads), writes))


@dataclass(frozen=True)
class ScalarAccess:
    mnemonic: str
    place: Place
    pipe = "S"

    def lines(self):
        element = self.place.element_text()
        register = "byte" if self.place.name == RAW else "value"
        return [f"LD {register}, {element}" if self.mnemonic == "LD" else f"ST {element}, 1"]

    def trace(self, core, line):
        touched = {"reads" if self.mnemonic == "LD" else "writes": self.place.bytes(core, (1, 1))}
        core.operations.append(Operation(line, "access", "S", **touched))


@dataclass(frozen=True)
class Flag:
    kind: str  # set or wait
    source: str
    destination: str
    event: int

    def lines(self):
        return [f"{self.kind}_flag {self.source}, {self.destination}, {self.event}"]

    def trace(self, core, line):
        pipe = self.source if self.kind == "set" else self.destination
        flag = (core.index, self.source, self.destination, self.event)
        core.operations.append(Operation(line, self.kind, pipe, flag=flag))


@dataclass(frozen=True)
class Barrier:
    scope: str

    def lines(self):
        return [f"pipe_barrier {self.scope}"]

    def trace(self, core, line):
        core.operations.append(Operation(line, "barrier", self.scope))


@dataclass(frozen=True)
class Assign:
    tile: str
    address: int

    def lines(self):
        return [f"TASSIGN {self.tile}, {self.address}"]

    def trace(self, core, line):
        core.storage[self.tile] = replace(core.storage[self.tile], address=self.address)


@dataclass(frozen=True)
class SetValid:
    tile: str
    valid: tuple

    def lines(self):
        return [f"TSETVALID {self.tile}, {self.valid[0]}, {self.valid[1]}"]

    def trace(self, core, line):
        core.storage[self.tile] = replace(core.storage[self.tile], valid=self.valid)


@dataclass(frozen=True)
class Loop:
    counter: str
    trips: int
    body: list

    def lines(self):
        return [
            f"FOR {self.counter}, 0, {self.trips}",
            *(f"    {line}" for line in render(self.body)),
            "ENDFOR",
        ]

    def trace(self, core, line):
        outer = core.counter
        for trip in range(self.trips):
            core.counter = trip
            trace_all(self.body, core, line + 1)
        core.counter = outer


def render(statements):
    return [line for statement in statements for line in statement.lines()]


def trace_all(statements, core, line):
    for statement in statements:
        statement.trace(core, line)
        line += len(statement.lines())


@dataclass(frozen=True)
class Program:
    arch: str
    sync: str
    storage: dict
    body: list
    blocks: int = 1

    def header(self):
        return [
            f".arch {self.arch}",
            f".sync {self.sync}",
            f".blocks {self.blocks}",
            ".inout gm f32[400] = 0",
            ".reg f32 value",
            ".reg u8 byte",
            f".tile {RAW} ub u8[1, {UB_BYTES}] @ 0, fill=0",
            *(storage.declaration(name) for name, storage in self.storage.items()),
            *render(Assign(name, self.storage[name].address) for name in TILES),
        ]

    def text(self):
        return "\n".join(self.header() + render(self.body)) + "\n"

    def operations(self):
        """What each core issues, in order."""
        raw = Storage("ub", 0, UB_BYTES, element_bytes=1)
        cores = [Core(index, {**self.storage, RAW: raw}) for index in range(self.blocks)]
        for core in cores:
            trace_all(self.body, core, len(self.header()) + 1)
        return [core.operations for core in cores]

    def __repr__(self):
        return "".join(f"\n{number:3} {line}" for number, line in enumerate(self.text().splitlines(), 1))


one_of = st.sampled_from
tile_addresses = one_of(range(0, 608, 32))
valid_shapes = st.tuples(one_of((4, 3, 2, 1)), one_of((MAX_VALID_COLUMNS, 9, 8, 3)))
tiles = st.builds(Storage, st.just("ub"), tile_addresses, one_of((16, 24)), valid_shapes)
views = st.builds(Storage, st.just("gm"), one_of(range(0, 200, 4)), one_of((24, 25, 32, 40)))
tile_changes = st.builds(Assign, one_of(TILES), tile_addresses) | st.builds(
    SetValid, one_of(TILES), valid_shapes
)

FORMS = (
    ("TLOAD", "MTE2", (TILES, VIEWS)),
    ("TSTORE", "MTE3", (VIEWS, TILES)),
    ("TADD", "V", (TILES, TILES, TILES)),
    ("TMULS", "V", (TILES, TILES)),
    ("TEXPANDS", "V", (TILES,)),
)


def rarely(draw, odds):
    """True once in `odds`; shrinks to false."""
    return draw(one_of(range(odds))) == odds - 1


def draw_place(draw, names, columns, counter):
    row = draw(one_of(range(ROW_OFFSETS)))
    return Place(draw(one_of(names)), row, draw(one_of(columns)), draw(one_of(("", counter))))


def draw_access(draw, counter):
    form = draw(one_of((*FORMS, *FORMS[:2], "LD", "ST")))
    if isinstance(form, str):
        if draw(st.booleans()):
            return ScalarAccess(form, Place(RAW, 0, draw(st.integers(0, UB_BYTES - 1))))
        return ScalarAccess(form, draw_place(draw, TILES, range(MAX_VALID_COLUMNS), counter))
    mnemonic, pipe, operands = form
    shape = draw(one_of((None, None, None, (2, 8), (1, 8), (2, 3), (2, 1))))
    places = []
    for names in operands:
        if names is VIEWS:
            places.append(draw_place(draw, names, range(9), counter))
        else:  # A window of a tile starts on a 32-byte block.
            places.append(draw_place(draw, names, (0, 8), counter) if shape else Place(draw(one_of(names))))
    return TileAccess(mnemonic, pipe, tuple(places), shape)


def draw_handover(draw, source, destination):
    """Statements that order the work of one pipe before that of another, or of the same."""

    def flag_pair(source, destination):
        event = draw(one_of((0, 1)))
        return [Flag("set", source, destination, event), Flag("wait", source, destination, event)]

    way = draw(one_of(("direct",) * 5 + ("detour", "detour", "all")))
    if way == "all":
        return [Barrier("ALL")]
    if way == "detour":
        via = draw(one_of([pipe for pipe in PIPES if pipe not in (source, destination)]))
        return flag_pair(source, via) + flag_pair(via, destination)
    if source != destination:
        return flag_pair(source, destination)
    return [] if source == "S" else [Barrier(source)]


def draw_body(draw, sync, counters=("", "i", "j")):
    """Statements that begin and end on one pipe, so that they can be repeated; and that pipe."""
    counter, *inner_counters = counters
    groups = []
    for _ in range(draw(one_of((2, 3) if counter else (2, 3, 4, 5)))):
        if inner_counters and rarely(draw, 6):
            body, pipe = draw_body(draw, sync, inner_counters)
            groups.append((Loop(inner_counters[0], draw(one_of((2, 3, 1, 0))), body), pipe))
        else:
            access = draw_access(draw, counter)
            groups.append((access, access.pipe))

    statements = []
    for (statement, pipe), (_, next_pipe) in zip(groups, groups[1:] + groups[:1], strict=True):
        statements.append(statement)
        if rarely(draw, 6):
            statements.append(draw(tile_changes))
        if draw(one_of(range(4))) < (3 if sync == "manual" else 1):
            statements += draw_handover(draw, pipe, next_pipe)
    # Moving a line can put a wait before its set, which has no meaning when all runs as written.
    if sync == "manual":
        for _ in range(draw(one_of((0, 0, 0, 1, 1, 2)))):
            positions = one_of(range(len(statements)))
            statements.insert(draw(positions), statements.pop(draw(positions)))
        if rarely(draw, 5):
            statements.insert(draw(one_of(range(len(statements)))), draw(one_of(statements)))
        if rarely(draw, 8):
            del statements[draw(one_of(range(len(statements))))]
    return statements, groups[0][1]


@st.composite
def programs(draw):
    arch = draw(one_of(list(ORDERED_PIPES)))
    sync = draw(one_of(("manual",) * 7 + ("auto",)))
    storage = {name: draw(tiles) for name in TILES} | {name: draw(views) for name in VIEWS}
    body, _ = draw_body(draw, sync)
    return Program(arch, sync, storage, body, blocks=2 if rarely(draw, 8) else 1)
