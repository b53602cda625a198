"""Estimated cycles, against cases worked out by hand."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import asmvm
from asmvm import registry
from asmvm.api.kernel import start
from asmvm.plugin import Costs, built_in
from asmvm.tools.timeline.estimator import estimate

PROGRAMS = Path(__file__).parents[2] / "programs"

# 2201 loads at 100.9 GiB/s and stores at 188.46, with a clock of 1.85 GHz. A tile has 4,096 bytes.
LOAD, STORE = (4096 / (rate * 2**30) * 1.85e9 for rate in (100.9, 188.46))
LOAD_START, STORE_START, VECTOR_START = 214, 107, 24
ADD = 2 * 4096 / 256

TILES = """
.in x f32[16, 64]
.out z f32[16, 64]
.tile a ub f32[16, 64]
.tile b ub f32[16, 64]
"""
CHAIN = """
TLOAD a, x[0, 0]
set_flag MTE2, V, 0
wait_flag MTE2, V, 0
TADD b, a, a
set_flag V, MTE3, 0
wait_flag V, MTE3, 0
TSTORE z[0, 0], b
"""
CHAIN_CYCLES = 1 + LOAD_START + LOAD + VECTOR_START + ADD + STORE_START + STORE


def timeline(text, arch="2201", **options):
    return estimate(start(asmvm.assemble(text, arch=arch), seed=0, **options))


def named(result, mnemonic):
    return [span for span in result.spans if span.mnemonic == mnemonic]


def without_flags(text):
    return re.sub(r"(?m)^\s*(set|wait)_flag.*$", "", text)


@pytest.mark.parametrize("check", [True, False])
def test_a_chain_takes_the_sum_of_its_parts(check):
    result = timeline(TILES + CHAIN, check=check)
    assert result.cycles == pytest.approx(CHAIN_CYCLES)
    assert [(span.pipe, span.kind) for span in result.spans] == [
        ("MTE2", "work"),
        ("MTE2", "signal"),
        ("V", "wait"),
        ("V", "work"),
        ("V", "signal"),
        ("MTE3", "wait"),
        ("MTE3", "work"),
    ]
    assert result.arrows == list(zip(named(result, "set_flag"), named(result, "wait_flag"), strict=True))
    wait = named(result, "wait_flag")[0]
    assert (wait.start, wait.end) == pytest.approx((3, 1 + LOAD_START + LOAD))


def test_only_a_barrier_makes_a_pipe_start_up_again():
    loads = TILES + "TLOAD a, x[0, 0]\n{}\nTLOAD b, x[0, 0]"
    assert timeline(loads.format("")).cycles == pytest.approx(1 + LOAD_START + 2 * LOAD)
    assert timeline(loads.format("pipe_barrier MTE2")).cycles == pytest.approx(1 + 2 * (LOAD_START + LOAD))


def test_automatic_order_is_serial_but_keeps_the_tracks():
    result = timeline(".sync auto" + TILES + without_flags(CHAIN))
    assert [span.pipe for span in result.spans] == ["MTE2", "V", "MTE3"]
    assert result.cycles == pytest.approx(CHAIN_CYCLES + 2)


def test_a_mutex_orders_like_a_flag():
    text = "get_buf MTE2, 0\nTLOAD a, x[0, 0]\nrls_buf MTE2, 0\nget_buf V, 0\nTADD b, a, a\nrls_buf V, 0"
    result = timeline(TILES + text, arch="3510")
    assert named(result, "TADD")[0].end == pytest.approx(2 + LOAD_START + LOAD + 55 + 16 * 1.247)
    assert [(a.moment.site.mnemonic, b.moment.site.mnemonic) for a, b in result.arrows] == [
        ("rls_buf", "get_buf")
    ]


@pytest.mark.parametrize(("dtype", "cycles"), [("f16", 2 * 4 * 3), ("f32", 2 * 8 * 3 * 2)])
def test_a_product_takes_a_step_for_each_fractal(dtype, cycles):
    text = (
        f".tile a l0a {dtype}[32, 64]\n.tile b l0b {dtype}[64, 48]\n.tile c l0c f32[32, 48]\nTMATMUL c, a, b"
    )
    assert timeline(text).cycles == 1 + 6 + cycles


def test_double_buffering_overlaps_and_beats_barriers():
    text = (PROGRAMS / "add.asm").read_text()
    fast = timeline(text)
    slow = timeline(re.sub(r"(?m)^(\s*T(LOAD|ADD|STORE) .*)$", r"\1\npipe_barrier ALL", without_flags(text)))

    def overlaps(result):
        loads, stores = named(result, "TLOAD"), named(result, "TSTORE")
        return any(a.start < b.end and b.start < a.end for a in loads for b in stores)

    assert not fast.diagnostics + slow.diagnostics
    assert (overlaps(fast), overlaps(slow)) == (True, False)
    assert fast.cycles < 0.7 * slow.cycles


@pytest.mark.parametrize(("blocks", "waves"), [(48, 1), (49, 2), (97, 3)])
def test_blocks_beyond_the_cores_wait_for_one_to_end(blocks, waves):
    result = timeline(TILES + "TLOAD a, x[0, 0]", blocks=blocks)
    assert result.cycles == pytest.approx(waves * (1 + LOAD_START + LOAD))


@pytest.mark.parametrize("late", [0, 1])
def test_a_barrier_between_blocks_waits_for_the_last(late):
    result = timeline(TILES + f"IF BLOCK_IDX == {late}\nTLOAD a, x[0, 0]\nENDIF\nSYNCALL", blocks=2)
    ends = [span.end for span in named(result, "SYNCALL")]
    assert ends == pytest.approx([named(result, "TLOAD")[0].end] * 2)


def test_a_race_is_marked_on_its_two_spans():
    result = timeline(TILES + "TLOAD a, x[0, 0]\nTADD b, a, a")
    assert result.races == [(named(result, "TLOAD")[0], named(result, "TADD")[0])]


def test_a_deadlock_shows_the_wait_that_never_ends():
    result = timeline(TILES + "TLOAD a, x[0, 0]\nwait_flag MTE2, V, 0")
    (wait,) = named(result, "wait_flag")
    assert [each.code for each in result.diagnostics] == ["deadlock"]
    assert (wait.start, wait.end) == pytest.approx((2, 1 + LOAD_START + LOAD))


def test_a_long_run_ends_at_the_limit():
    result = estimate(start(asmvm.assemble("FOR i, 0, 1000000\nNOP\nENDFOR")), limit=100)
    assert [each.code for each in result.diagnostics] == ["limit"]
    assert (len(result.spans), result.cycles) == (100, 100)


@pytest.mark.parametrize("name", ["attention", "gemm", "matmul_relu", "reduce_blocks", "mailbox"])
def test_estimating_changes_no_result_and_no_track_overlaps_itself(name):
    kernel = asmvm.assemble((PROGRAMS / f"{name}.asm").read_text())
    plain, timed = start(kernel, seed=0), start(kernel, seed=0)
    plain.run()
    result = estimate(timed)
    assert not result.diagnostics
    np.testing.assert_equal(timed.result().outputs, plain.result().outputs)
    for agent in {span.moment.agent for span in result.spans}:
        track = [span for span in result.spans if span.moment.agent == agent]
        assert all(a.start <= a.end <= b.start for a, b in pairwise(track))
    assert all(source.end <= destination.end for source, destination in result.arrows)


def test_a_chip_without_figures_says_whose_it_borrows():
    chips = [*registry.built_in().architectures.values(), built_in("2201").derive("mine")]
    bases = {chip.name: chip.costs.basis(chip.name) for chip in chips}
    assert {name for name, basis in bases.items() if "borrows those of" not in basis} == {"2201", "3510"}
    assert "borrows those of 2201" in bases["mine"]


def test_a_rate_of_zero_is_refused():
    with pytest.raises(ValueError, match="above 0"):
        Costs(bandwidth={("gm", "ub"): 0})


def test_the_flags_of_a_routine_are_drawn_under_its_name():
    text = TILES + ".tile c ub f32[1, 8], valid=[1, 1]\nTEXPANDS a, 1\nTEXTRACT c, a, 0, 0"
    result = timeline(text)
    [earlier], spans = named(result, "TEXPANDS"), named(result, "TEXTRACT")
    assert [(span.pipe, span.kind) for span in spans[:3]] == [("V", "signal"), ("S", "wait"), ("V", "work")]
    assert [(a.pipe, b.pipe) for a, b in result.arrows] == [("V", "S"), ("S", "V")]
    assert spans[1].end == spans[2].start == earlier.end
