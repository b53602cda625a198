"""Products with a bias and with a vector, in every type that each chip offers."""

import numpy as np
import pytest

import asmvm
from plain_lanes import CHIPS, OLD, numpy_type, offered

LINES = {
    "TMATMUL_BIAS": "c, a, b, bias",
    "TGEMV": "c, a, b",
    "TGEMV_ACC": "c, c, a, b",
    "TGEMV_BIAS": "c, a, b, bias",
}


def program(line, name="f16", total="f32", depth=32):
    rows, width, height = (1, 512, 16) if "GEMV" in line else (32, 32, 32)
    return f"""
        .in x {name}[{rows}, 32]
        .in y {name}[32, 32]
        .in w {total}[1, 32]
        .out z {total}[{height}, 32]
        .tile staged l1 {name}[32, 32]
        .tile staged_bias l1 {total}[1, 32], layout=row
        .tile left l1 {name}[{rows}, {width}], valid=[{rows}, 32], layout={"row" if rows == 1 else "nz"}
        .tile a l0a {name}[{rows}, {width}], valid=[{rows}, 32]
        .tile b l0b {name}[32, 32], valid=[{depth}, 32]
        .tile bias bias {total}[1, 32]
        .tile c l0c {total}[{height}, 32], fill={OLD}
        TLOAD left, x
        TMOV a, left
        TLOAD staged, y
        TMOV b, staged
        TLOAD staged_bias, w
        TMOV bias, staged_bias
        {line}
        TSTORE z, c"""


@pytest.mark.parametrize(
    ("arch", "name", "mnemonic"),
    [
        (arch, name, mnemonic)
        for arch in CHIPS
        for name, mnemonics in offered(arch, LINES.__contains__).items()
        for mnemonic in mnemonics
    ],
)
def test_against_numpy(arch, name, mnemonic):
    x, y, (w, *_) = np.random.default_rng(0).integers(-4, 5, (3, 32, 32))
    total = "i32" if name == "i8" else "f16" if arch in ("3003", "3113") else "f32"
    rows, depth = (1, 20) if "GEMV" in mnemonic else (32, 32)
    text = program(f"{mnemonic} {LINES[mnemonic]}", name, total, depth)
    inputs = [
        x[:rows].astype(numpy_type(name)),
        y.astype(numpy_type(name)),
        w[None].astype(numpy_type(total)),
    ]
    result = asmvm.assemble(text, arch=arch, sync="auto").run(inputs)
    expected = np.full((max(rows, 16), 32), OLD)
    expected[:rows] = x[:rows, :depth] @ y[:depth] + {"BIAS": w, "_ACC": OLD}.get(mnemonic[-4:], 0)
    assert result.diagnostics == []
    np.testing.assert_array_equal(result.outputs["z"], expected)


def test_bias_has_the_type_of_the_result():
    text = program(".tile other bias f16[1, 32]\nTMATMUL_BIAS c, a, b, other")
    with pytest.raises(asmvm.KernelError, match="`other` is f16"):
        asmvm.assemble(text, sync="auto").run(seed=0)
