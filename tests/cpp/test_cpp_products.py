"""Products, and the TPipe between cube and vector cores, in C++."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).with_name("products.cpp")
BANDS = 5
A, B = (
    np.random.default_rng(rows).integers(-4, 5, (rows, 32)).astype(np.float16) for rows in (BANDS * 32, 32)
)
PRODUCT = A.astype(np.float32) @ B.astype(np.float32)


def run(entry, dtype, arch="2201", defines=None, **inputs):
    kernel = asmvm.load(SOURCE, entry=entry, arch=arch, defines=defines)
    given = {"c": np.zeros(A.size, dtype), "a": A.ravel(), "b": B.ravel(), **inputs}
    return kernel.run(given).outputs["c"].reshape(A.shape)


def round_trip(entry, arch, slots=4, **options):
    return run(entry, np.float32, arch, slots=np.zeros(slots * 4096, np.uint8), bands=BANDS, **options)


def codes(function, *arguments, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        function(*arguments, **options)
    return {each.code for each in caught.value.diagnostics}


@pytest.mark.parametrize("arch", ["2201", "3510"])
@pytest.mark.parametrize("entry", ["byRows", "byColumns"])
def test_tiles_go_both_ways_round_the_slots_of_a_pipe(entry, arch):
    np.testing.assert_array_equal(round_trip(entry, arch), PRODUCT + 1)


def test_slots_in_global_memory_must_fit_their_buffer():
    assert codes(round_trip, "byRows", "2201", slots=3) == {"out-of-bounds"}


def test_both_vector_cores_may_push_to_one_slot_if_they_agree():
    slots = np.zeros(4096, np.uint8)
    np.testing.assert_array_equal(run("unsplit", np.float32, slots=slots, step=0), PRODUCT)
    assert codes(run, "unsplit", np.float32, slots=slots, step=1024) == {"race"}


def test_an_nz_tile_goes_into_a_zn_tile_as_its_transpose():
    np.testing.assert_array_equal(run("turned", np.float32, "3510")[:32], A[:32].T.astype(np.float32) @ B)


def test_a_slot_that_is_never_freed_stops_the_producer():
    assert "deadlock" in codes(round_trip, "byRows", "3510", defines={"NEVER_FREES": 1})


def test_a_product_is_rectified_and_rounded_as_it_is_stored():
    np.testing.assert_array_equal(run("rectified", np.float16)[:32], np.maximum(PRODUCT[:32], 0))


def test_a_product_is_scaled_as_it_is_stored_where_the_chip_can():
    np.testing.assert_array_equal(run("quantised", np.float16, "3510")[:32], np.maximum(PRODUCT[:32], 0) / 2)
    assert codes(run, "quantised", np.float16) == {"unsupported-dtype"}


def test_cores_exchange_values_past_their_caches():
    result = asmvm.load(SOURCE, entry="exchange").run({"c": np.zeros(64, np.int32)})
    assert result.outputs["c"].reshape(2, 32)[:, :2].tolist() == [[-7, -6], [-6, -7]]
