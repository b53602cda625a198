"""The intrinsics that copy flat storage, and the routines of L1 that they bring to light."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).with_name("intrinsics.cpp")
BARE = SOURCE.with_name("cube_intrinsics.cpp")
TABLE = np.arange(32 * 16, dtype=np.float32).reshape(32, 16)


def run(entry, arch, size, **inputs):
    result = asmvm.load(SOURCE, entry=entry, arch=arch).run({"y": np.zeros(size, np.float32), **inputs})
    assert not result.diagnostics
    return result.outputs["y"]


def test_bursts_keep_their_gaps_and_strides():
    expected = np.zeros((2, 4, 8), np.float32)
    expected[0], expected[1, :, :3] = TABLE[:4, :8], TABLE[:4, :3]
    np.testing.assert_array_equal(run("bursts", "3510", 64, x=TABLE.ravel()), expected.ravel())


def test_rows_are_gathered_into_l1_beside_a_fill():
    rows = np.array([5, 99, 0, 31, -1, 5, 32, 7] * 2, np.int32)
    found = run("gathered", "2201", 256 + 24, x=TABLE.ravel(), rows=rows)
    gathered = np.where(((rows >= 0) & (rows < 32))[:, None], TABLE[rows % 32], 0)
    np.testing.assert_array_equal(found[:256], np.ravel(np.split(gathered, 2, axis=1)))
    np.testing.assert_array_equal(found[256:], np.repeat([1, 2, 1], 8))


def test_a_product_arrives_in_fractals_of_16_columns():
    a, b = TABLE[:16] % 5, TABLE.reshape(16, 32) % 3
    found = run("wide", "3510", 512, a=a.ravel(), b=b.ravel())
    np.testing.assert_array_equal(found, np.ravel(np.split(a @ b, 2, axis=1)))


def test_pointers_in_the_wrong_order_are_refused():
    with pytest.raises(asmvm.KernelError, match="destination of this intrinsic must lie in UB"):
        run("swapped", "2201", 8)


def outputs_on_2201(entry, **inputs):
    result = asmvm.load(BARE, entry=entry, arch="2201").run(inputs)
    assert not result.diagnostics
    return result.outputs


def test_products_from_loads_to_quantised_sums():
    random = np.random.default_rng(1)
    a, b, biases = (random.integers(-3, 4, size).astype(np.float16) for size in ((16, 32), (32, 32), 32))
    factors = np.arange(32, dtype=np.float32) % 3 + 1
    scales = factors.view(np.uint32).astype(np.uint64) | np.uint64(1 << 46)
    results = {"sums": np.zeros(512, "f4"), "halves": np.zeros(512, "f2"), "bytes": np.zeros(1024, "i1")}
    got = outputs_on_2201("products", a=a, b=b, biases=biases, scales=scales, **results)
    product = a.astype(np.float32) @ b.astype(np.float32)
    np.testing.assert_array_equal(got["sums"].reshape(16, 32), product + biases)
    np.testing.assert_array_equal(np.hstack(got["halves"].reshape(2, 16, 16)), np.maximum(2 * product, 0))
    quantised = np.clip([2 * product * factors, 2 * product], -128, 127)
    np.testing.assert_array_equal(got["bytes"].reshape(2, 16, 32), quantised)


def test_a_bit_of_ctrl_shortens_the_factors():
    x = np.full((16, 8), 1 + 2**-16, np.float32)
    y = outputs_on_2201("shortened", y=np.zeros(512, np.float32), x=x)["y"]
    np.testing.assert_array_equal(y, np.repeat([8, 8 + 2**-13], 256))


def test_sums_are_shifted_and_clamped_to_16_bits():
    y = outputs_on_2201("shifted", y=np.zeros(512, np.int16))["y"]
    np.testing.assert_array_equal(y, np.repeat([32_767, 20_000], 256))


def test_products_of_nibbles_and_of_a_sparse_factor():
    y = outputs_on_2201("compressed", y=np.zeros(512, np.int32))["y"]
    np.testing.assert_array_equal(y, np.repeat([64 * 1 * 2, 32 * 0x11 * 0x22], 256))


def test_padding_atomics_and_bits():
    counts = np.full(32, 100, np.int32)
    counts[16] = 0b101100
    got = outputs_on_2201("padded", y=np.full(24, 5, np.float32), x=TABLE, counts=counts)
    rows = np.pad(TABLE[0].reshape(2, 8)[:, :5], ((0, 0), (1, 2)), constant_values=7)
    greatest = np.pad(np.maximum(rows[:, :3], 5), ((0, 0), (0, 1)), constant_values=5)
    np.testing.assert_array_equal(got["y"], np.concatenate([rows.ravel() + 5, greatest.ravel()]))
    np.testing.assert_array_equal(got["counts"][:6] - 100, [61, 3, 0, 2, 58, 57])


def test_an_atomic_store_needs_its_type_set():
    with pytest.raises(asmvm.KernelError, match="needs set_st_atomic_cfg"):
        outputs_on_2201("unconfigured", counts=np.zeros(1, np.int32))
