"""TALLOC, ST_CROSS_FLAG, TSYNC and TPREFETCH_ASYNC, and vector cores that mirror each other."""

import numpy as np
import pytest

import asmvm

RING = """.queue q c2v f32[16, 16], slots=2|.inout ring f32[32, 16] = 0|.out z f32[160, 16]
    .tile c l0c f32[16, 16], fill=5|.tile a ub f32[16, 16]
    .core cube|FOR i, 0, 5|TALLOC q|pipe_barrier FIX|TSTORE ring[i % 2 * 16, 0], c|TPUSH q|ENDFOR
    .core vector|FOR i, 0, 5|TPOP q|TLOAD a, ring[i % 2 * 16, 0]|TFREE q, slot=global|pipe_barrier ALL
    TSTORE z[i * 32 + SUBBLOCK_IDX * 16, 0], a|pipe_barrier ALL|ENDFOR"""


def run(text, arch):
    return asmvm.assemble(text.replace("|", "\n"), arch=arch).run([])


def codes(text, arch):
    try:
        return {each.code for each in run(text, arch).diagnostics}
    except asmvm.KernelError as error:
        return {each.code for each in error.diagnostics}


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_a_ring_of_the_programs_own(arch):
    np.testing.assert_array_equal(run(RING, arch).outputs["z"], np.full((160, 16), 5))


@pytest.mark.parametrize("arch", ["2201", "3510"])
@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("TALLOC q|", "", "race"),
        ("TFREE q, slot=global|", "", "deadlock"),
        (
            "TLOAD a, ring[i % 2 * 16, 0]|TFREE q, slot=global",
            "TFREE q, slot=global|TLOAD a, ring[i % 2 * 16, 0]",
            "race",
        ),
        ("TPOP q|", "", "operand"),
    ],
)
def test_each_step_of_the_ring_is_needed(arch, old, new, code):
    assert code in codes(RING.replace(old, new), arch)


@pytest.mark.parametrize(("barrier", "expected"), [("TSYNC FIX", {"race"}), ("TSYNC ALL", set())])
def test_a_flag_that_s_stores_waits_for_no_pipe(barrier, expected):
    text = f""".out z f32[16, 16]|.tile c l0c f32[16, 16], fill=5|.tile a ub f32[16, 16]
        .core cube|TSTORE z, c|{barrier}|ST_CROSS_FLAG 3|.core vector|wait_cross_flag S, 3|TLOAD a, z"""
    assert codes(text, "2201") == expected


def test_3510_takes_tsync_only_for_loads_and_stores():
    assert (codes("TSYNC MTE2", "3510"), codes("TSYNC V", "3510")) == (set(), {"operand"})


@pytest.mark.parametrize("copy", ["TSTORE z, a", "TMOV m, a"])
@pytest.mark.parametrize(
    ("option", "value", "expected"),
    [(", mirrored", "1", set()), ("", "1", {"race"}), (", mirrored", "1 + SUBBLOCK_IDX", {"race"})],
)
def test_mirrored_cores_may_copy_the_same_bits(copy, option, value, expected):
    text = f""".inout z f16[16, 16] = 0|.tile a ub f16[16, 16]|.tile m l1 f16[16, 16], layout=row
        .core cube|.core vector{option}|TEXPANDS a, {value}|pipe_barrier ALL|{copy}"""
    assert codes(text, "3510") == expected


@pytest.mark.parametrize("awaited", [[0], [16], [0, 16]])
def test_both_mirrored_copies_must_end_before_the_bytes_are_reused(awaited):
    waits = [
        [f"wait_cross_flag MTE2, {each}, mode=4" for each in (0, 16) if (each in awaited) == is_early]
        for is_early in (True, False)
    ]
    text = f""".inout z f16[16, 16] = 0|.tile a ub f16[16, 16], fill=1|.tile m l1 f16[16, 16], layout=row
        .core cube|{"|".join(waits[0])}|TLOAD m, z|{"|".join(waits[1])}
        .core vector, mirrored|TMOV m, a|set_cross_flag MTE3, 0, mode=4"""
    assert codes(text, "3510") == ({"race"} if waits[1] else set())


@pytest.mark.parametrize(("window", "expected"), [("0:1, 0:8", [1, 2]), ("0:2, 0:4", [0, 0])])
def test_a_prefetch_starts_only_for_one_line(window, expected):
    text = f""".inout x f32[2, 8] = 0|.out z i64[2]|.tile s ub u8[256]|.reg i64 event|FOR i, 0, 2
        TPREFETCH_ASYNC event, x[{window}], s|WAIT_ASYNC event, s|ST_DEV z[i], event|ENDFOR"""
    assert run(text, "2201").outputs["z"].tolist() == expected
