"""The C++ forms of the vector instructions, compared with plain numpy.

Compiling is the slow part, so one kernel holds many statements and stores a result after each.
"""

import numpy as np
import pytest

import asmvm

SHAPE = (8, 64)
KERNEL = """
#include <pto/pto-inst.hpp>
using namespace pto;

template <class T> using Band = Tile<TileType::Vec, T, 8, 64>;
template <class T> using Line = Tile<TileType::Vec, T, 1, 64>;
template <class T> using Column = Tile<TileType::Vec, T, 8, 1, BLayout::ColMajor>;
using Rows = GlobalTensor<TYPE, Shape<1, 1, 1, 8, 64>, Stride<1, 1, 1, 64, 1>>;

#define THEN pipe_barrier(PIPE_ALL);

__global__ AICORE void kernel(__gm__ TYPE* z, __gm__ TYPE* x, __gm__ TYPE* y, int two) {
    Band<TYPE> a, b, d, t;
    Band<int32_t> i, j, k;
    Band<int16_t> shorts;
    Band<int8_t> chars;
    Band<uint8_t> bytes;
    Band<half> h;
    Tile<TileType::Vec, uint8_t, 8, 32, BLayout::RowMajor, 8, 8> mask;
    Line<TYPE> line;
    Line<int32_t> rows;
    Column<TYPE> column, other;
    Column<int32_t> columns;
    int address = 0;
    [&](auto&... tiles) { ((TASSIGN(tiles, address), address += 0x1000), ...); }(
        a, b, d, t, i, j, k, shorts, chars, bytes, h, mask, line, rows, column, other, columns);
    Rows first(x), second(y);
    TLOAD(a, first);
    TLOAD(b, second);
    THEN
    BODY
}
"""


def results(tmp_path, statements, x, y, arch):
    """What `d` holds after each. A `;` within one is also a barrier."""
    body = "\n".join(
        f"{{ {each.replace(';', '; THEN')}; THEN Rows to(z + {n * x.size}); TSTORE(to, d); THEN }}"
        for n, each in enumerate(statements)
    )
    path = tmp_path / "kernel.cpp"
    path.write_text(KERNEL.replace("BODY", body).replace("TYPE", "float" if x.dtype == "f4" else "int32_t"))
    z = np.zeros(len(statements) * x.size, x.dtype)
    result = asmvm.load(path, arch=arch).run({"z": z, "x": x.ravel(), "y": y.ravel(), "two": 2})
    assert not [each for each in result.diagnostics if each.severity == "error"]
    return result.outputs["z"].reshape(-1, *SHAPE)


def compare(tmp_path, cases, x, y, arch):
    for (statement, expected), found in zip(cases.items(), results(tmp_path, cases, x, y, arch), strict=True):
        np.testing.assert_allclose(found, np.broadcast_to(expected, SHAPE), 1e-5, 1e-5, err_msg=statement)


def floats():
    return np.random.default_rng(3).uniform(0.5, 2, (2, *SHAPE)).astype("f4")


def test_arithmetic(tmp_path):
    a, b = floats()
    cases = {
        "TSUB<Band<float>, Band<float>, Band<float>>(d, a, b)": a - b,
        "TDIV<DivAlgorithm::HIGH_PRECISION>(d, a, b)": a / b,
        "TDIVS(d, a, two)": a / 2,
        "float three = 3; TDIVS(d, three, a)": 3 / a,
        "TSUBS(d, a, 0.1f * two)": a - 0.2,
        "TRSQRT(d, a)": a**-0.5,
        "TRSQRT(d, b, t)": b**-0.5,
        "TLOG(d, a)": np.log(a),
        "TPOW(d, a, b, t)": a**b,
        "TPOWS(d, a, 3, t)": a**3,
        "TFMODS(d, a, 0.75f)": np.fmod(a, 0.75),
        "TREMS(d, a, 0.75f, t)": a % 0.75,
        "TEXPANDS(d, 5); TAXPY(d, a, 3)": 3 * a + 5,
        "TEXPANDS(d, 5); TFUSEDMULADD(d, a, b)": 5 * a + b,
        "TEXPANDS(i, 1); TEXPANDS(j, 2); TPARTARGMAX(t, a, b, k, i, j); TCVT(d, k, RoundMode::CAST_RINT)": 1
        + (b > a),
        "TCMP(mask, a, b, CmpMode::GT); TSEL(d, mask, a, b, t)": np.maximum(a, b),
        "TCMPS(mask, a, 1, CmpMode(two)); TSELS(d, mask, b, t, -7)": np.where(a < 1, b, -7),
        "TCMPS(mask, a, b, CmpMode::GE); TSEL(d, mask, a, b, t)": np.where(a >= b[0, 0], a, b),
        "Event<Op::SCALAR, Op::TEXP> ready; ready.Record(); TEXP(d, a, ready)": np.exp(a),
    }
    compare(tmp_path, cases, a, b, "3510")


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_reductions_and_broadcasts(tmp_path, arch):
    a, b = floats()
    cases = {
        "TROWSUM(column, a, t); TROWEXPANDDIV(d, b, column)": b / a.sum(1, keepdims=True),
        "TROWMAX(column, a, t); TROWEXPANDEXPDIF(d, b, column, t)": np.exp(b - a.max(1, keepdims=True)),
        "TCOLSUM(line, a, t, two == 2); TCOLEXPAND(d, line)": a.sum(0),
        "TCOLPROD(line, a); TCOLEXPANDSUB(d, b, line)": b - a.prod(0),
        "TCOLARGMAX(rows, a, t); TCOLEXPAND(i, rows); TCVT(d, i, RoundMode::CAST_RINT)": a.argmax(0),
        "TCOLARGMIN(line, rows, a, t); TCOLEXPAND(d, line)": a.min(0),
        "Tile<TileType::Vec, float, 1, 8, BLayout::RowMajor, -1, -1> unused(8, 8); TASSIGN(unused, address); "
        "TROWMIN(column, a, unused); TROWEXPAND(d, column)": a.min(1, keepdims=True),
        "TROWARGMIN(column, columns, a, t); TROWEXPANDADD(d, b, column)": b + a.min(1, keepdims=True),
    }
    compare(tmp_path, cases, a, b, arch)


def test_conversions(tmp_path):
    a, b = floats()
    a *= 100
    back = "TCVT(d, i, RoundMode::CAST_RINT)"
    widen = "TCVT(d, shorts, RoundMode::CAST_NONE)"
    scaled = np.rint(a * np.float32(300)).astype("i4")
    least = b.min(1, keepdims=True)
    cases = {
        f"TCVT(i, a, RoundMode::CAST_FLOOR); {back}": np.floor(a),
        f"TCVT(i, a, RoundMode(two + 2)); {back}": np.ceil(a),
        f"TMULS(t, a, 300); TCVT(shorts, t, RoundMode::CAST_RINT, SaturationMode::ON); {widen}": scaled.clip(
            max=32767
        ),
        f"TCVT(shorts, t, i, RoundMode::CAST_RINT, SaturationMode(two - 1)); {widen}": scaled.astype("i2"),
        "TROWMIN(column, b, t); TROWMAX(other, b, t); TQUANT<QuantType::INT8_SYM>(chars, a, column); "
        "TDEQUANT(d, chars, column, other)": (np.rint(a * least) - b.max(1, keepdims=True)) * least,
        "TQUANT<QuantType::INT8_ASYM>(bytes, a, column, t, &other); TCVT(h, bytes, RoundMode::CAST_NONE); "
        "TCVT(d, h, RoundMode::CAST_NONE)": np.rint(a * least + b.max(1, keepdims=True)),
    }
    compare(tmp_path, cases, a, b, "3510")


def test_integer_scalars_keep_every_bit(tmp_path):
    a, b = np.random.default_rng(4).integers(-(2**30), 2**30, (2, *SHAPE), "i4")
    cases = {
        "TADDS(d, a, 0x1000001 * two)": a + 0x2000002,
        "TXORS(d, a, -0x1000001, t)": a ^ -0x1000001,
        "TSHRS(d, a, two)": a >> 2,
        "TXOR(d, a, b, t)": a ^ b,
    }
    np.testing.assert_array_equal(results(tmp_path, cases, a, b, "3510"), list(cases.values()))


@pytest.mark.parametrize(
    "statement",
    ["TCVT<false>(shorts, a, RoundMode::CAST_RINT)", "TQUANT<1, MxQuantAlg::Hif4>(chars, a, &bytes, &b, &t)"],
)
def test_forms_that_are_not_modelled(tmp_path, statement):
    with pytest.raises(asmvm.KernelError) as caught:
        results(tmp_path, [statement], *floats(), "3510")
    assert [each.code for each in caught.value.diagnostics] == ["not-modelled"]
