"""Ascend C's vector functions, against plain numpy."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

KERNEL = Path(__file__).with_name("registers.cpp")
VALUES = np.random.default_rng(0).normal(0, 4, 128).astype(np.float32)
INDICES = np.random.default_rng(1).integers(0, 128, 64, np.uint32)


def run(*macros):
    kernel = asmvm.load(KERNEL, arch="3510", defines=dict.fromkeys(macros, 1))
    x = np.concatenate([VALUES, INDICES.view(np.float32)])
    return kernel.run({"x": x, "z": np.zeros((25, 64), np.float32)})


def test_values(capsys):
    result = run()
    assert not result.diagnostics
    dumped = [line.strip("[]").split() for line in capsys.readouterr().out.splitlines()[1::2]]
    np.testing.assert_allclose(np.array(dumped[0] + dumped[1], float), VALUES[[3, 4, 5, 0, 1]], rtol=1e-5)
    first, second = VALUES.reshape(2, 64)
    tiny, kept, wide = np.float32(2**-140), VALUES[VALUES > 0], VALUES.view(np.int64)[:50]
    on = np.arange(64) % 16 < 8
    merged = np.where(on, np.floor(first), 77).astype(np.int32)
    widened, overflowing = merged + np.arange(68, 4, -1), np.arange(32760, 32824, dtype=np.int32)
    expected = {
        0: (VALUES * VALUES - VALUES)[:100],
        2: (first < 0).astype(np.uint32),
        3: np.where(first > 0, first, second),
        4: np.floor(second).astype(np.int32),
        5: VALUES[INDICES],
        6: np.copysign(np.float32(0), second),
        7: tiny / second,
        8: kept,
        10: wide + (wide < 0),
        12: np.arange(1, 11, dtype=np.float32) + kept.size,
        13: VALUES[3:67],
        14: np.full(64, VALUES[4]),
        15: merged,
        16: widened,
        18: (widened * on).astype(np.int32),
        19: (np.log2(np.arange(1, 129)) * (np.arange(128) % 3 == 0)).astype(np.float16),
        20: np.minimum(overflowing, 32767),
        21: overflowing,
        22: np.full(96, 9, np.int64),
    }
    whole = np.zeros(25 * 64, np.uint32)
    for row, values in expected.items():
        whole[64 * row :][: values.nbytes // 4] = values.view(np.uint32)
    np.testing.assert_array_equal(result.outputs["z"].view(np.uint32), whole.reshape(25, 64))


@pytest.mark.parametrize(
    ("macro", "words"),
    [
        ("NO_FLUSH", "never reach"),
        ("NO_PRIMING", "call LoadUnAlignPre"),
        ("NO_BARRIER", r"LocalMemBar<.*VEC_STORE, .*VEC_LOAD>\(\);"),
    ],
)
def test_faults(macro, words):
    with pytest.raises(asmvm.KernelError, match=words):
        run(macro)
