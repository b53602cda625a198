from pathlib import Path

import numpy as np
import pytest

import asmvm

RELU6 = (Path(__file__).parents[1] / "relu6.asm").read_text("utf-8")
X = np.linspace(-10, 10, 16 * 64, dtype=np.float32).reshape(16, 64)


def test_relu6_agrees_with_numpy() -> None:
    result = asmvm.assemble(RELU6).run({"x": X})
    np.testing.assert_array_equal(result.outputs["z"], np.minimum(np.maximum(X, 0), 6))


@pytest.mark.parametrize(
    ("right", "wrong", "code"),
    [
        ("wait_flag MTE2, V, 0", "", "race"),
        ("0, 6", "6, 0", "operand"),
        ("f32", "i32", "unsupported-dtype"),
        ("ub f32[16, 64]", "ub f32[16, 64] @ 32", "misaligned"),
        ("sparrow", "3510", "unsupported-op"),
    ],
)
def test_mistakes_are_found(right: str, wrong: str, code: str) -> None:
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(RELU6.replace(right, wrong)).run({"x": X})
    assert code in [each.code for each in caught.value.diagnostics]
