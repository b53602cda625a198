"""Communication between devices in C++, against numpy."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).with_name("communication.cpp")
X = np.random.default_rng(0).integers(-99, 99, (3, 6, 24)).astype(np.float32)


def test_a_ring_finds_its_peers_through_the_context():
    kernel = asmvm.load(SOURCE, entry="ring", devices=3)
    shared = {"y": np.zeros((12, 24), np.float32), "ready": np.zeros(1, np.int32)}
    for sound, faulty in [(0, 1), (2, 3)]:
        result = kernel.run([shared | {"x": each, "how": sound} for each in X], seed=0)
        assert (result.outputs["y"][:, 6:] == np.roll(X, 1, 0)).all()
        with pytest.raises(asmvm.KernelError) as caught:
            kernel.run([shared | {"x": each, "how": faulty} for each in X], seed=0)
        assert {each.code for each in caught.value.diagnostics} == {"race"}


def test_collectives():
    kernel = asmvm.load(SOURCE, entry="collectives", devices=3)
    window = kernel.run([{"x": each, "window": np.zeros((32, 24), np.float32)} for each in X]).outputs[
        "window"
    ]
    assert (window[:, :6] == X[1]).all()
    assert (window[:, 6:8] == X[1].reshape(3, 2, 24)).all()
    assert (window[1, 8:14] == X.sum(0)).all()
    assert (window[1, 14:] == X.reshape(18, 24)).all()
