"""A replay must leave exactly what stepping does."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmvm
from asmvm.api.kernel import start
from asmvm.checks.races.cells import Shadow
from asmvm.diagnostics.model import Fault
from asmvm.machine.execute import numpy_calls, work
from asmvm.machine.fast.replay import Replayer

pytestmark = pytest.mark.usefixtures("replay_in_short_loops")

TRIPS = 60
HEAD = f"""
.in    x f32[{TRIPS + 1}, 8]
.inout z f32[{TRIPS + 1}, 8] = 0
.tile  a ub f32[1, 8], slots=3, fill=1
.tile  b ub f32[1, 8], fill=2
.reg   n
"""
ROWS = ["i", "i", "i", "i + 1", f"{TRIPS} - i", "min(i, 40)", "i % 50"]
SLOTS = ["0", "i % 2", "(i + 1) % 2", "i % 3", "i > 45"]


@st.composite
def bodies(draw):
    def pick(choices):
        return draw(st.sampled_from(choices))

    def work():
        tile, row = f"a[{pick(SLOTS)}]", pick(ROWS)
        return pick(
            [
                ("MTE2", f"TLOAD {tile}, {pick('xxz')}[{row}, 0]"),
                ("V", f"TADD {tile}, {tile}, b"),
                ("V", f"TMAX b, b, {tile}"),
                ("MTE3", f"TSTORE z[{row}, 0], {tile}"),
            ]
        )

    works, lines = [work() for _ in range(draw(st.integers(1, 4)))], ["n += i"]
    for (pipe, line), (following, _) in zip(works, works[1:] + works[:1], strict=True):
        flag = f"{pipe}, {following}, {pick(['0', 'i % 2'])}"
        order = f"pipe_barrier {pipe}" if pipe == following else f"set_flag {flag}\nwait_flag {flag}"
        lines += [line, pick([order] * 6 + ["pipe_barrier ALL", "", f"IF i != 50\n{order}\nENDIF"])]
    return "\n".join(lines)


def outcome(kernel, fast, check):
    machine = start(kernel, seed=0, check=check, fast=fast)
    machine.run()
    core, result = machine.cores()[0], machine.result()
    cells = core.parts[Shadow].cells.values() if check else ()
    records = [
        [each[:3] + each[4:6] for each in (cell.write, *cell.reads.values()) if each] for cell in cells
    ]
    clocks = [(pipe.stamp, pipe.known) for pipe in core.pipes.values()]
    return (
        result.outputs["z"].tobytes(),
        list(map(str, result.diagnostics)),
        result.steps,
        core.variables,
        clocks,
        records,
    )


@pytest.fixture
def replayed(monkeypatch):
    """How many instructions each run of replays has issued."""
    counts, replay = [], Replayer.replay

    def counted(replayer, budget):
        try:
            replay(replayer, budget)
        finally:
            counts.append(replayer.issued)

    monkeypatch.setattr(Replayer, "replay", counted)
    return counts


@given(
    bodies(), st.sampled_from(["2201", "3510"]), st.sampled_from(["manual", "ascendc", "auto"]), st.booleans()
)
def test_the_fast_path_changes_nothing(body, arch, sync, check):
    text = f"{HEAD}FOR i, 0, {TRIPS}\n{body}\nENDFOR\nTLOAD b, z[30, 0]\nTABS a[0], a[1]"
    kernel = asmvm.assemble(text, arch=arch, sync=sync)
    assert outcome(kernel, True, check) == outcome(kernel, False, check)


SCALAR_CODE = [
    "",
    "LD n, tiling[0]",
    "ST status[0], 1",
    "LD n, z[50, 0]",
    "ST z[50, 0], 1",
    "ST z[3, 0], 1\npipe_barrier ALL",
    "ST z[50, 0], 1\nDCCI z[50, 0]\npipe_barrier ALL",
    "LD n, a[0][0, 0]",
    "ST b[0, 0], 3",
]
SCALAR_HEAD = f"{HEAD}.in tiling i32[1]\n.inout status i32[1] = 0\n"


@given(bodies(), *[st.sampled_from(SCALAR_CODE)] * 2, st.sampled_from(["manual", "ascendc", "auto"]))
def test_nor_does_it_among_scalar_accesses(body, before, after, sync):
    text = f"{SCALAR_HEAD}{before}\nFOR i, 0, {TRIPS}\n{body}\nENDFOR\n{after}\nLD n, status[0]"
    kernel = asmvm.assemble(text, arch="3510", sync=sync)
    assert verdict(kernel, {}, True, lambda: 10**6) == verdict(kernel, {}, False, lambda: 10**6)


def storing_loop(before):
    loop = f"FOR i, 0, {TRIPS}\nTSTORE z[i, 0], b\npipe_barrier ALL\nENDFOR"
    return asmvm.assemble(f"{SCALAR_HEAD}{before}\n{loop}", arch="3510")


@pytest.mark.parametrize(
    ("before", "is_fast"), [("LD n, tiling[0]", True), ("ST status[0], 1", True), ("LD n, z[50, 0]", False)]
)
def test_a_scalar_access_slows_only_the_loops_that_share_its_buffer(replayed, before, is_fast):
    storing_loop(before).run(seed=0)
    assert any(replayed) == is_fast


def test_the_fast_path_can_be_switched_off(replayed, monkeypatch):
    storing_loop("").run(seed=0, fast=False)
    monkeypatch.setenv("ASMVM_FAST", "0")
    storing_loop("").run(seed=0)
    assert not replayed
    monkeypatch.delenv("ASMVM_FAST")
    storing_loop("").run(seed=0)
    assert replayed


def test_a_double_buffered_loop_takes_the_fast_path(replayed):
    x = np.arange(64 * 64 * 100 - 64, dtype=np.float32).reshape(-1, 64)
    result = asmvm.load(asmvm.diagnostics.source.packaged_programs() / "add.asm").run([x, x])
    assert sum(replayed) > 0.8 * result.steps
    assert not result.diagnostics
    np.testing.assert_array_equal(result.outputs["z"], x + x)


DATA = f"""
.in    x     f32[{TRIPS}, 64]
.out   z     f32[{TRIPS}, 64]
.inout w     f32[{TRIPS}, 64] = 0
.work  spill f32[{TRIPS}, 64]
.tile  count ub f32[1, 64] @ 0
.tile  never ub f32[1, 64] @ 256
.tile  half  ub f32[1, 64] @ 512
.tile  a     ub f32[1, 64] @ 768
.tile  d     ub f32[1, 64] @ 1024
.tile  over  ub f32[1, 64] @ 1024
.tile  m     ub u8[1, 32] @ 1280, valid=[1, 8]
.tile  bits  ub i16[1, 64] @ 1536
.tile  junk  ub i16[1, 64] @ 1792
.reg   r
"""
STATEMENTS = [
    "TLOAD a, x[i, 0]",
    "TADD d, a, count",
    "TMOV d, a",
    "TCMPS m, count, {late}, mode=ne\nTSEL d, m, a, never",
    "TCMPS m, count, {late}, mode=lt\nTSEL d, m, count, half",
    "TCMPS m, count, {late}, mode=ne\nTSEL a, m, count, d",
    "TSUBS d, count, {late}\nTRELU d, d\nTCVT bits, d\nTAND bits, bits, junk\nTCVT d, bits",
    "IF i == {late}\nTMOV d, never\nENDIF",
    "IF i == {late}\nTMOV over, a\nENDIF",
    "IF i > {late}\nTABS a, a\nENDIF",
    "IF i == 1000\nTABS a, a\nENDIF",
    "FOR j, 0, 1 + (i == {late})\nTABS a, a\nENDFOR",
    "TSTORE w[min(i, {late}), 0], a",
    "TSTORE w[min(i, {late}), 0], a\nTLOAD a, w[{late} + 1, 0]",
    "IF i != {late}\nTSTORE spill[i, 0], a\nENDIF\nTLOAD d, spill[i, 0]",
]
RARE_STATEMENTS = ["LD r, junk[0, 0]\nTADDS d, a, (i == {late} ? r : 0)", "TADD d, d, half"]


def generated_loop(rng):
    """A loop whose data is defined on most trips, with the options of its run."""
    chosen = rng.sample(STATEMENTS + RARE_STATEMENTS * (rng.random() < 0.3), rng.randint(1, 2))
    body = [line for each in chosen for line in each.format(late=rng.randint(25, TRIPS - 2)).split("\n")]
    start_up = ["TEXPANDS count, 0", "TEXPANDS a, 1", "TEXPANDS d, 2", "TEXPANDS half[0:1, 0:32], 3"]
    lines = [*start_up, f"FOR i, 0, {TRIPS}", *body, "TSTORE z[i, 0], d", "TADDS count, count, 1", "ENDFOR"]
    sync = rng.choice(["auto", "auto", "manual", "ascendc"])
    separator = "\n" if sync == "auto" else "\npipe_barrier ALL\n"
    kernel = asmvm.assemble(DATA + separator.join(lines), arch="3510", sync=sync)
    return kernel, {"allow": rng.choice([(), (), ("uninit", "clobbered")])}


def verdict(kernel, options, fast, slice_length):
    machine = start(kernel, seed=0, fast=fast, **options)
    while not machine.finished:
        machine.advance(slice_length())
    result, core = machine.result(), machine.cores()[0]
    return vars(result) | {
        "outputs": {name: array.tobytes() for name, array in result.outputs.items()},
        "diagnostics": [(each.code, str(each), each.count) for each in result.diagnostics],
        "core": (core.pc, core.variables),
    }


def test_fast_sliced_and_stepped_runs_agree_on_loops_with_undefined_data(replayed):
    loops, seen = 50, Counter()
    for seed in range(loops):
        rng = random.Random(seed)
        kernel, options = generated_loop(rng)
        stepped = verdict(kernel, options, False, lambda: 10**6)
        assert not replayed
        assert verdict(kernel, options, True, lambda: 10**6) == stepped, seed
        seen["fast"] += any(replayed)
        assert verdict(kernel, options, True, lambda: rng.randint(1, 400)) == stepped, seed  # noqa: B023
        seen.update({*stepped["waived"], *(code for code, _, _ in stepped["diagnostics"])})
        replayed.clear()
    assert seen["fast"] >= loops // 3, seen
    assert min(seen["uninit"], seen["clobbered"]) >= 3, seen


def test_undefined_data_that_one_late_trip_selects_is_reported():
    body = STATEMENTS[3].format(late=50)
    loop = f"FOR i, 0, {TRIPS}\n{body}\nTSTORE z[i, 0], d\nTADDS count, count, 1\nENDFOR"
    text = f"TEXPANDS count, 0\nTEXPANDS a, 0\n{loop}"
    kernel = asmvm.assemble(DATA + text, arch="3510", sync="auto")
    ((code, report, count),) = verdict(kernel, {}, True, lambda: 10**6)["diagnostics"]
    assert (code, count) == ("uninit", 1)
    assert "z[50, 0:64]" in report


@pytest.mark.parametrize("sync", ["auto", "manual"])
def test_a_kernel_that_fails_on_a_late_trip_stops_where_stepping_does(monkeypatch, replayed, sync):
    def failing_in_row_50(work, memory_of):
        effect = numpy_calls.effect_of(work, memory_of)

        def carry_out(shift):
            if shift == 50 * 64 * 4:
                raise Fault("operand", "a plugin's kernel refuses its data")
            effect(shift)

        return carry_out

    monkeypatch.setattr(work, "effect_of", failing_in_row_50)
    body = ["r += i", "TSTORE z[i, 0], a", "TADDS a, a, 1", "r += 1"]
    lines = ["TEXPANDS a, 0", f"FOR i, 0, {TRIPS}", *body, "ENDFOR"]
    kernel = asmvm.assemble(DATA + "\npipe_barrier ALL\n".join(lines), arch="3510", sync=sync)
    fast = verdict(kernel, {}, True, lambda: 10**6)
    assert [code for code, _, _ in fast["diagnostics"]] == ["operand"]
    assert replayed[-1]
    assert fast == verdict(kernel, {}, False, lambda: 10**6)
