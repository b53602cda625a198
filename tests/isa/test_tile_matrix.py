"""Matrix products through L1, L0A, L0B and L0C, against exact integer products."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

TYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "i8": np.int8}


def codes(text):
    try:
        result = asmvm.assemble(text).run()
    except asmvm.KernelError as error:
        return [diagnostic.code for diagnostic in error.diagnostics]
    return [diagnostic.code for diagnostic in result.diagnostics]


@pytest.mark.parametrize("arch", ["2201", "3510", "cpu"])
@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize(("m", "k", "n"), [(64, 64, 96), (19, 37, 50), (1, 64, 32), (32, 1, 1)])
def test_products_accumulate(arch, name, m, k, n):
    rng = np.random.default_rng(0)
    x, y = rng.integers(-128, 128, (m, k)), rng.integers(-128, 128, (k, n))
    total = "i32" if name == "i8" else "f32"
    text = f"""
        .in x {name}[{m}, {k}]
        .in y {name}[{k}, {n}]
        .out z {total}[{m}, {n}]
        .tile a1 l1 {name}[64, 64], valid=[{m}, {k}]
        .tile b1 l1 {name}[64, 96], valid=[{k}, {n}]
        .tile a l0a {name}[64, 64], valid=[{m}, {k}], compact=normal
        .tile b l0b {name}[64, 96], valid=[{k}, {n}], compact=normal
        .tile c l0c {total}[64, 96], valid=[{m}, {n}], compact=normal
        TLOAD a1, x
        TLOAD b1, y
        TMOV a, a1
        TEXTRACT b, b1, 0, 0
        TMATMUL c, a, b
        TMATMUL_ACC c, c, a, b
        TMATMUL_ACC c, a, b
        TSTORE z, c"""
    result = asmvm.assemble(text, arch=arch, sync="auto").run([x.astype(TYPES[name]), y.astype(TYPES[name])])
    assert_array_equal(result.outputs["z"], 3 * x @ y)


def test_an_alias_in_l1_transposes():
    x = np.arange(32 * 48).reshape(32, 48) % 23
    text = """
        .in x f16[32, 48]
        .out z f32[32, 32]
        .tile straight l1 f16[32, 48]
        .tile turned l1 f16[48, 32] @ straight, layout=zn
        .tile a l0a f16[32, 48]
        .tile b l0b f16[48, 32]
        .tile c l0c f32[32, 32]
        TLOAD straight, x
        TMOV a, straight
        TMOV b, turned
        TMATMUL c, a, b
        TSTORE z, c"""
    assert_array_equal(asmvm.assemble(text, sync="auto").run([x.astype(np.float16)]).outputs["z"], x @ x.T)


@pytest.mark.parametrize(("m", "n", "expected"), [(48, 48, ["race"]), (32, 80, []), (17, 65, ["race"])])
def test_only_small_products_need_a_barrier(m, n, expected):
    text = f"""
        .tile a l0a f16[48, 16], valid=[{m}, 16], compact=normal, fill=1
        .tile b l0b f16[16, 80], valid=[16, {n}], fill=1
        .tile c l0c f32[48, 80], compact=normal
        TMATMUL c, a, b
        TMATMUL_ACC c, a, b"""
    assert codes(text) == expected


@pytest.mark.parametrize(
    ("right", "result"),
    [
        ("f16[32, 16]", "f32[16, 16]"),
        ("bf16[16, 16]", "f32[16, 16]"),
        ("f16[16, 16]", "i32[16, 16]"),
        ("f16[16, 32]", "f32[16, 16]"),
    ],
)
def test_operands_that_disagree_are_refused(right, result):
    text = f"""
        .tile a l0a f16[16, 16], fill=1
        .tile b l0b {right}, fill=1
        .tile c l0c {result}
        TMATMUL c, a, b"""
    assert codes(text) == ["operand"]
