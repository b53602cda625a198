"""The packaged programs, against numpy. tests/test_verdicts.py checks the marks of the faulty ones."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import asmvm
from plain_lanes import CHIPS

PROGRAMS = Path(__file__).parents[2] / "programs"
TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "i32": np.int32}
KERNELS = ["rowsum", "add", "softmax", "rmsnorm", "gemm", "operators", "strided", "padded"]
KERNELS += ["convolution", "reduce_rows", "reduce_columns"]

every_arch = pytest.mark.parametrize("arch", ["2201", "3510", "cpu"])


def normal(*shape, dtype=np.float32, scale=1, seed=0):
    return (scale * np.random.default_rng(seed).standard_normal(shape)).astype(dtype)


def run(name, arch, inputs, **defines):
    """The one output of a program, which must be clean, and the same with the checks off."""
    kernel = asmvm.load(PROGRAMS / f"{name}.asm", arch=arch, defines=defines)
    result = kernel.run(inputs)
    assert result.diagnostics == []
    (output,) = result.outputs.values()
    (unchecked,) = kernel.run(inputs, check=False).outputs.values()
    assert unchecked.tobytes() == output.tobytes()
    return output


@pytest.mark.parametrize("path", sorted(PROGRAMS.rglob("*.asm")), ids=lambda path: path.stem)
def test_first_line_is_a_summary(path):
    assert re.fullmatch(r"; [A-Z].*\.", path.read_text(encoding="utf-8").splitlines()[0])


@pytest.mark.parametrize("name", KERNELS)
def test_runs_clean_as_it_stands(name):
    result = asmvm.load(PROGRAMS / f"{name}.asm").run(seed=0)
    assert result.diagnostics == []
    assert all(np.isfinite(output).all() for output in result.outputs.values())


@pytest.mark.parametrize(
    ("arch", "dtype", "shape"),
    [
        *((arch, "f32", (64, 64)) for arch in ("2201", "3510", "cpu")),
        *((arch, "f16", (16, 256)) for arch in ("2201", "3510", "cpu")),
        ("cpu", "bf16", (16, 256)),
    ],
)
def test_rowsum(arch, dtype, shape):
    # Every partial sum of these is exact in f16, so the order of the additions cannot matter.
    src = np.random.default_rng(0).integers(-3, 8, shape)
    expected = np.zeros(shape, TYPES[dtype])
    expected[:, 0] = src.sum(axis=1)
    got = run("rowsum", arch, [src.astype(TYPES[dtype])], T=dtype, ROWS=shape[0], COLS=shape[1])
    assert got.tobytes() == expected.tobytes()


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_no_chip_sums_bf16(arch):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.load(PROGRAMS / "rowsum.asm", arch=arch, defines={"T": "bf16"})
    assert [diagnostic.code for diagnostic in caught.value.diagnostics] == ["unsupported-dtype"]


@every_arch
@pytest.mark.parametrize(("dtype", "rows"), [("f32", 1), ("f32", 256), ("f16", 200), ("i32", 257)])
def test_add(arch, dtype, rows):
    x, y = (normal(rows, 64, dtype=TYPES[dtype], scale=100, seed=seed) for seed in (1, 2))
    np.testing.assert_array_equal(run("add", arch, [x, y], T=dtype), x + y)


@every_arch
@pytest.mark.parametrize("shape", [(32, 256), (37, 72)])
def test_softmax(arch, shape):
    x = normal(*shape) + 100  # too large for an f32 exponential
    powers = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(run("softmax", arch, [x]), powers / powers.sum(1, keepdims=True), rtol=1e-5)


@every_arch
@pytest.mark.parametrize(("shape", "scale", "epsilon"), [((32, 256), 300, 1e-6), ((37, 80), 1, 0.5)])
def test_rmsnorm(arch, shape, scale, epsilon):
    x, gain = normal(*shape, dtype=np.float16, scale=scale), normal(1, shape[1], dtype=np.float16, seed=1)
    wide = x.astype(np.float64)
    expected = wide / np.sqrt((wide**2).mean(1, keepdims=True) + epsilon) * gain
    np.testing.assert_allclose(run("rmsnorm", arch, [x, gain, epsilon]), expected, rtol=1e-3, atol=1e-7)


@every_arch
@pytest.mark.parametrize(
    ("sizes", "tiles"), [((256, 192, 256), {}), ((32, 96, 96), {"TILE_M": 16, "TILE_K": 32, "TILE_N": 48})]
)
def test_gemm(arch, sizes, tiles):
    m, k, n = sizes
    a, b = normal(m, k, dtype=np.float16), normal(k, n, dtype=np.float16, seed=1)
    expected = a.astype(np.float64) @ b.astype(np.float64)
    np.testing.assert_allclose(run("gemm", arch, [a, b], **tiles), expected, atol=1e-3)


@pytest.mark.parametrize("arch", [*CHIPS, "cpu"])
def test_operators(arch):
    rng = np.random.default_rng(0)
    x, y = (rng.integers(1, 6, (2, 256)) / 4).astype(np.float16)
    p, q = rng.integers(-(2**15), 2**15, (2, 256), np.int16)
    result = asmvm.load(PROGRAMS / "operators.asm", arch=arch).run([x, y, p, q])
    assert result.diagnostics == []
    bits = np.packbits([x < y, x <= y, x == y, x != y, x >= y, x > y], axis=1, bitorder="little")
    np.testing.assert_array_equal(result.outputs["numbers"], [x + y, x - y, x * y, x / y])
    np.testing.assert_array_equal(result.outputs["words"], [p & q, p | q])
    np.testing.assert_array_equal(result.outputs["verdicts"], bits)


@every_arch
@pytest.mark.parametrize(("shape", "used"), [((48, 96), 50), ((255, 64), 64), ((3, 8), 5)])
def test_strided(arch, shape, used):
    x, gain, bias = normal(*shape), normal(64, seed=1), normal(8, seed=2)
    expected = x.copy()
    expected[:, :used] = x[:, :used] * gain[:used] + np.resize(bias, used)
    np.testing.assert_array_equal(run("strided", arch, [x, gain, bias], USED=used), expected)


@every_arch
@pytest.mark.parametrize(("dtype", "shape"), [("f32", (37, 21)), ("f16", (16, 1)), ("i32", (1, 64))])
def test_padded(arch, dtype, shape):
    x = normal(*shape, dtype=TYPES[dtype], scale=10)
    np.testing.assert_array_equal(run("padded", arch, [x], T=dtype), x * x)


@pytest.mark.parametrize(
    ("name", "shape", "expected"),
    [
        ("missing_flag", (8, 128), lambda x: np.maximum(x, 0)),
        ("missing_barrier", (8, 128), lambda x: x * 1.8 + 32),
        ("reload_while_read", (32, 128), np.square),
        ("deadlock", (32, 128), np.copy),
        ("shared_event_id", (16, 128), np.abs),
        ("scalar_store", (1, 64), lambda x: np.where(np.arange(64) == 0, 0, x)),
        ("ragged_tail", (20, 128), np.copy),
    ],
)
def test_mended_program(name, shape, expected):
    x = normal(*shape)
    np.testing.assert_array_equal(run(f"faulty/{name}", "2201", [x], FIXED=1), expected(x))


@pytest.mark.parametrize("name", KERNELS)
def test_every_wait_is_needed(name):
    lines = (PROGRAMS / f"{name}.asm").read_text(encoding="utf-8").splitlines()
    waits = [index for index, line in enumerate(lines) if line.strip().startswith(("wait_flag", "handoff"))]
    assert waits
    for index in waits:
        kernel = asmvm.assemble("\n".join(lines[:index] + lines[index + 1 :]))
        try:
            diagnostics = kernel.run(seed=0).diagnostics
        except asmvm.KernelError as error:
            diagnostics = error.diagnostics
        assert {"race", "leftover-flag"} & {diagnostic.code for diagnostic in diagnostics}, lines[index]


@every_arch
def test_convolution(arch):
    image, filters = normal(12, 16, 16, dtype="f2"), normal(32, 3, 3, 16, dtype="f2", seed=1)
    padded = np.pad(image.astype(float), [(1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    expected = np.maximum(np.einsum("yxchw,fhwc->yxf", windows, filters), 0).reshape(-1, 32)
    result = run("convolution", arch, [image.reshape(-1, 16), filters.reshape(32, -1)])
    np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-3)
