"""The machine's ordering checks against the naive reference, on random programs."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asmvm
from naive_checker import judge
from random_blocks import block_programs
from random_programs import (
    ORDERED_PIPES,
    TILES,
    Barrier,
    Flag,
    Loop,
    Place,
    Program,
    ScalarAccess,
    Storage,
    TileAccess,
    programs,
)

EXAMPLES = 400
BLOCK_EXAMPLES = 120
# Tiles overlap and differ in shape at random, which these checks rightly dislike. None of them stops a run.
BESIDE_THE_POINT = {"alias", "clobbered", "debug-assert", "uninit"}


def diagnose(program, schedule):
    try:
        return asmvm.assemble(program.text()).run(schedule=schedule).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def assert_agreement(program, schedule=None):
    """Returns the ordering faults that both checkers found."""
    cores = program.operations()
    verdict = judge(cores, ordered_pipes=ORDERED_PIPES[program.arch], sync=program.sync)
    expected = {
        "race": verdict.races,
        "deadlock": verdict.deadlock,
        "double-set": verdict.double_set,
        "leftover-flag": verdict.leftover_flag,
    }
    diagnostics = diagnose(program, schedule)
    codes = {diagnostic.code for diagnostic in diagnostics} - BESIDE_THE_POINT
    assert codes == {code for code, found in expected.items() if found}, (verdict, diagnostics)

    # asmvm forgets accesses that later ones cover, so it may report fewer pairs, but never others.
    access_lines = {operation.line for core in cores for operation in core if operation.kind == "access"}
    for race in (diagnostic for diagnostic in diagnostics if diagnostic.code == "race"):
        lines = {place.line for place in (race, *race.notes)} & access_lines
        assert lines in verdict.races, str(race)
    return codes


def test_asmvm_agrees_with_the_naive_checker():
    seen = Counter()

    @settings(max_examples=EXAMPLES)
    @given(programs())
    def agree(program):
        codes = assert_agreement(program)
        seen.update(codes or ["clean" if program.sync == "manual" else "auto"])

    agree()
    # Agreement means little unless the programs fall on both sides of the verdicts.
    assert min(seen["clean"], seen["race"]) >= EXAMPLES // 10, seen
    assert seen["deadlock"] and seen["auto"], seen


def test_they_agree_on_several_cores_under_any_schedule():
    seen = Counter()

    @settings(max_examples=BLOCK_EXAMPLES)
    @given(block_programs(), st.sampled_from((None, None, 1, 2, 3)))
    def agree(program, schedule):
        seen.update(assert_agreement(program, schedule) or ["clean"])

    agree()
    assert min(seen["clean"], seen["race"]) >= BLOCK_EXAMPLES // 10, seen
    assert seen["deadlock"], seen


LOAD = TileAccess("TLOAD", "MTE2", (Place("a"), Place("x")), None)
SCALE = TileAccess("TMULS", "V", (Place("a"), Place("a")), None)
READ = ScalarAccess("LD", Place("a"))
WRITE = ScalarAccess("ST", Place("a"))


def flag_pair(source, destination):
    return [Flag(kind, source, destination, 0) for kind in ("set", "wait")]


SET, WAIT = flag_pair("MTE2", "V")
KNOWN_VERDICTS = {
    "no flag": ([LOAD, SCALE], {"race"}),
    "flag": ([LOAD, SET, WAIT, SCALE], set()),
    "set before the work": ([SET, LOAD, WAIT, SCALE], {"race"}),
    "wait issued first": ([WAIT, SCALE, LOAD, SET], set()),
    "wait without a set": ([WAIT, SCALE], {"deadlock"}),
    "set stuck behind its wait": ([WAIT, Barrier("ALL"), SET], {"deadlock"}),
    "set does not stall its pipe": ([LOAD, SET, WAIT, LOAD], {"race"}),
    "flags there and back": ([LOAD, SET, WAIT, *flag_pair("V", "MTE2"), LOAD], set()),
    "through the scalar unit": ([LOAD, *flag_pair("MTE2", "S"), SCALE], set()),
    "barrier on another pipe": ([LOAD, Barrier("V"), SCALE], {"race"}),
    "line against itself": ([Loop("i", 2, [LOAD])], {"race"}),
    "scalar load": ([READ, SCALE], set()),
    "scalar store, not published by a load": ([WRITE, READ, SCALE], {"race"}),
    "scalar store, published": ([WRITE, Barrier("ALL"), SCALE], set()),
    "two sets": ([SET, SET, WAIT], {"double-set", "leftover-flag"}),
}


@pytest.mark.parametrize("arch", ORDERED_PIPES)
@pytest.mark.parametrize("case", KNOWN_VERDICTS)
def test_both_checkers_give_the_known_verdict(case, arch):
    body, codes = KNOWN_VERDICTS[case]
    storage = {name: Storage("ub", 256 * n, 16, (4, 16)) for n, name in enumerate(TILES)}
    assert assert_agreement(Program(arch, "manual", storage | {"x": Storage("gm", 0, 24)}, body)) == codes
