"""A slow, plain reference for the ordering rules in docs/machine.md. It shares no code with asmvm.

Each operation has three events: it is issued, it starts, it is done. Each rule is an edge between two
events. An event that lies on or behind a cycle never happens, which is a deadlock. Two operations race
if they touch a common byte, one of them writes it, and neither is done before the other starts.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, pairwise

NEVER = ("never", None)
"""The set of a wait that has none."""


@dataclass(frozen=True, eq=False)
class Operation:
    """One issued instruction. A byte is any hashable name, such as `("ub", core, address)`."""

    line: int
    kind: str  # access, set, wait or barrier
    pipe: str  # ALL for the barrier on every pipe
    reads: frozenset = frozenset()
    writes: frozenset = frozenset()
    flag: tuple = ()  # A set pairs with a wait of equal `flag`, so a core's own flags name that core.
    atomic: bool = False
    # Between cores, and for mutexes, one set may serve several waits and one wait need several sets.
    gives: frozenset = frozenset()  # (sender, receiver, id) of each credit
    takes: frozenset = frozenset()
    optional: bool = False  # Nothing need take what it gives.


@dataclass(frozen=True)
class Verdict:
    deadlock: bool
    races: set  # of frozensets of lines; a line that races with itself is a set of one
    double_set: bool
    leftover_flag: bool


def issue(operation):
    return ("issue", operation)


def start(operation):
    return ("start", operation)


def done(operation):
    return ("done", operation)


def stalls_issue(operation):
    scalar = operation.pipe == "S"
    return operation.pipe == "ALL" or (scalar and (operation.kind == "wait" or bool(operation.reads)))


def is_work(operation):
    """What `.sync auto` keeps in order: all but the core's own flags and barriers."""
    return operation.kind == "access" or bool(operation.gives or operation.takes)


def edges_within_core(operations, ordered_pipes, sync):
    for operation in operations:
        yield issue(operation), start(operation)
        yield start(operation), done(operation)
    for earlier, later in pairwise(operations):
        yield (done if stalls_issue(earlier) else issue)(earlier), issue(later)
    for earlier, later in combinations(operations, 2):
        both_access = earlier.kind == later.kind == "access"
        if later.pipe == "ALL" or (sync == "auto" and is_work(earlier) and is_work(later)):
            yield done(earlier), start(later)
        if earlier.pipe != later.pipe:
            continue
        yield start(earlier), start(later)
        if later.kind == "barrier" or (both_access and later.pipe in ordered_pipes):
            yield done(earlier), start(later)
        if later.kind == "set":  # It fires after the earlier work, but does not hold its pipe back.
            yield done(earlier), done(later)


def names_of(operation):
    return [operation.flag] if operation.flag else operation.gives | operation.takes


def edges_of_flags(operations):
    sets = defaultdict(list)
    for operation in operations:
        for name in names_of(operation) if operation.kind == "set" else ():
            sets[name].append(done(operation))
    yield NEVER, NEVER
    for operation in operations:
        for name in names_of(operation) if operation.kind == "wait" else ():
            unpaired = sets[name]
            yield (unpaired.pop(0) if unpaired else NEVER), start(operation)


def histories(edges):
    """For each event that can happen, all the events before it."""
    causes = defaultdict(set)
    for cause, effect in edges:
        causes.setdefault(cause, set())
        causes[effect].add(cause)
    history = {}
    while ready := [event for event in causes if event not in history and causes[event] <= history.keys()]:
        for event in ready:
            history[event] = causes[event].union(*(history[cause] for cause in causes[event]))
    return history


def conflict(one, other):
    if one.atomic and other.atomic:
        return False
    return bool(one.writes & (other.reads | other.writes) or other.writes & one.reads)


def judge(cores, *, ordered_pipes=(), sync="manual"):
    """The verdict on a run, given each core's operations in issue order."""
    operations = [operation for core in cores for operation in core]
    edges = [edge for core in cores for edge in edges_within_core(core, ordered_pipes, sync)]
    history = histories([*edges, *edges_of_flags(operations)])
    finished = [operation for operation in operations if done(operation) in history]

    def ordered(one, other):
        # Not an edge: a scalar store is before a later scalar load, but not before what follows that load.
        if one.pipe == other.pipe == "S" and any(one in core and other in core for core in cores):
            return True
        return done(one) in history[start(other)] or done(other) in history[start(one)]

    races = {
        frozenset({one.line, other.line})
        for one, other in combinations(finished, 2)
        if conflict(one, other) and not ordered(one, other)
    }

    surplus, double_set = Counter(), False
    for operation in operations:
        if operation.flag and issue(operation) in history:
            double_set |= operation.kind == "set" and surplus[operation.flag] > 0
            surplus[operation.flag] += 1 if operation.kind == "set" else -1
        if not operation.optional:
            surplus.update(operation.gives)
            surplus.subtract(operation.takes)

    deadlock = len(finished) < len(operations)
    return Verdict(deadlock, races, double_set, leftover_flag=not deadlock and bool(+surplus))
