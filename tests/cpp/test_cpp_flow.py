"""Scalars and control flow of C++: what the generated programs do not reach, and what reports say."""

import ml_dtypes
import numpy as np
import pytest

import asmvm


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "k.cpp").write_text(text)
        return asmvm.load(tmp_path / "k.cpp")

    return loaded


def test_floats_round_at_each_step(load):
    kernel = load("""
        __global__ void k(float* z, float* x, int n) {
            for (int i = 0; i < n; ++i, z += 11) {
                float a = x[i];
                half h = a;
                __bf16 b = a;
                double total = 0;
                for (int j = 0; j <= i; ++j) total = total * 0.1 + 1.0 / (j + 1);
                z[0] = h * h + h;
                z[1] = b * b + b;
                z[2] = __builtin_floorf(a);
                z[3] = __builtin_ceilf(a);
                z[4] = __builtin_rintf(a);
                z[5] = __builtin_truncf(a);
                z[6] = __builtin_sqrtf(a);
                z[7] = __builtin_fmaxf(a, 1.0f);
                z[8] = __builtin_isnormal(a);
                z[9] = __builtin_roundf(a);
                z[10] = total - float(total);
            }
        }""")
    x = np.array([0.3, -0.3, 2.5, -3.5, 300.7, 1e-40, 1e20, -0.0, np.inf, np.nan], np.float32)
    got = kernel.run({"z": np.zeros(11 * x.size, np.float32), "x": x, "n": x.size}).outputs["z"]
    totals = np.array([sum_up(i) for i in range(x.size)])
    with np.errstate(all="ignore"):
        h, b = x.astype(np.float16), x.astype(ml_dtypes.bfloat16)
        columns = [h * h + h, b * b + b, np.floor(x), np.ceil(x), np.rint(x), np.trunc(x), np.sqrt(x)]
        columns += [np.fmax(x, 1), np.isfinite(x) & (abs(x) >= np.finfo(np.float32).tiny)]
        columns += [np.copysign(np.floor(abs(x.astype(float)) + 0.5), x), totals - totals.astype(np.float32)]
    expected = np.stack([each.astype(np.float32) for each in columns], axis=1).ravel()
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(expected[got == 0]))


def sum_up(last):
    total = 0.0
    for j in range(last + 1):
        total = total * 0.1 + 1.0 / (j + 1)
    return total


@pytest.mark.parametrize(
    ("loop", "counter"),
    [
        ("for (int row = 0; row < n; row += 16) z[row] = 1;", "row = 48"),
        ("for (unsigned row = 1; row < n; row += step) z[row] = 1;", "row = 41"),
        ("for (int row = 0; row < n; ++row) { z[row] = 1; if (z[0] > step) break; }", "row = 40"),
        (
            "for (int i = 0; i < step; ++i) "
            "for (unsigned short i = 0; i < (unsigned short)n; ++i) z[i * 8] = 1;",
            "i = 0, i = 5",
        ),
    ],
)
def test_a_report_names_the_calls_and_the_counter(load, loop, counter):
    kernel = load(f"""
        inline void fill(volatile int* z, int n, int step) {{
            {loop}
        }}
        __global__ void k(int* z, int n, int step) {{
            fill(z, n, step);
        }}""")
    with pytest.raises(asmvm.KernelError) as caught:
        kernel.run({"z": np.zeros(40, np.int32), "n": 100, "step": 5})
    [found] = caught.value.diagnostics
    assert (found.code, found.line) == ("out-of-bounds", 3)
    assert counter in str(caught.value)
    assert any("fill" in note.message and note.line == 6 for note in found.notes)


def test_a_loop_that_cannot_end_is_an_error(load):
    kernel = load("""
        __global__ void k(volatile int* z, int n, int step) {
            for (int i = 0; i < n; i += step) *z = i;
        }""")
    with pytest.raises(asmvm.KernelError, match="never ends"):
        kernel.run({"z": np.zeros(1, np.int32), "n": 3, "step": 0})


def test_what_is_not_lowered_is_refused_at_its_line(load):
    with pytest.raises(asmvm.KernelError) as caught:
        load("""int elsewhere(int);
            __global__ void k(long* z) {
                z[0] = elsewhere(3);
                asm volatile("wfi");
                z[1] = __int128(z[2]) * z[3] >> 70;
                __atomic_fetch_add(z, 1, __ATOMIC_SEQ_CST);
            }""")
    found = caught.value.diagnostics
    assert {(each.code, each.line) for each in found} == {("not-modelled", line) for line in (3, 4, 5, 6)}
    assert "`elsewhere`" in found[0].message
