"""Random inputs that are longer than their period."""

import sys
import tempfile
import tracemalloc

import numpy as np
import pytest

import asmvm
from asmvm.api.periodic import PERIOD_BYTES, periodic

PERIOD = PERIOD_BYTES // 4
needs_mapping = pytest.mark.skipif(sys.platform == "win32", reason="there the pattern is copied")


def copy_last_row(rows):
    return asmvm.assemble(f"""
        .sync auto
        .in weights f32[{rows}, 64]
        .inout cache f32[{rows}, 64]
        .tile t ub f32[1, 64]
        TLOAD t, weights[{rows - 1}:{rows}, :]
        TSTORE cache[0:1, :], t
    """)


@pytest.mark.parametrize("size", [PERIOD + 1, 2 * PERIOD, 3 * PERIOD - 5])
def test_a_periodic_array_repeats_its_pattern_and_a_store_changes_one_place(size):
    pattern = np.arange(PERIOD, dtype=np.int32)
    array, expected = periodic(pattern, size), np.arange(size) % PERIOD
    array[0] = expected[0] = -1
    np.testing.assert_array_equal(array, expected)


def test_long_inputs_follow_the_seed_and_differ_from_each_other():
    rows = 10_000
    generator = np.random.default_rng(5)
    weights, cache = (np.resize(generator.standard_normal(PERIOD, np.float32), (rows, 64)) for _ in range(2))
    cache[0] = weights[-1]
    np.testing.assert_array_equal(copy_last_row(rows).run(seed=5).outputs["cache"], cache)


@needs_mapping
def test_what_is_not_read_is_not_allocated():
    kernel = copy_last_row(1 << 19)
    kernel.run(seed=0)
    tracemalloc.start()
    try:
        cache = kernel.run(seed=0).outputs["cache"]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < cache.nbytes / 10
    assert cache[0].all()
    assert cache[-1].all()


@needs_mapping
def test_a_folder_that_cannot_hold_the_pattern_is_named_as_the_cause(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(asmvm.KernelError, match="TMPDIR") as caught:
        copy_last_row(10_000).run(seed=0)
    assert [each.code for each in caught.value.diagnostics] == ["limit"]
