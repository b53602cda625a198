"""What is said about the wrong elements of an output."""

import numpy as np
import pytest

from asmvm.api.patterns import describe
from asmvm.cli import main

RANDOM = np.random.default_rng(0).random(4000)


@pytest.mark.parametrize(
    ("shape", "is_wrong", "text"),
    [
        ((8, 100), lambda r, c: c >= 96, "fill columns 96 to 99"),
        ((96, 4), lambda r, c: r % 32 >= 16, "fill rows 16 to 31 of every 32"),
        ((8, 8), lambda r, c: (r % 4 == 1) & (c == 7), "fill rows 1 and 5; column 7"),
        ((8, 8), lambda r, c: (r > 4) & (c > r), "lie in rows 5 to 6; columns 6 to 7"),
        ((1000,), lambda i: i % 200 >= 192, "fill elements 192 to 199 of every 200"),
        ((4000,), lambda i: (i % 200 >= 160) & (RANDOM < 0.7), "lie in elements 160 to 199 of every 200"),
        ((999,), lambda i: (i % 2 == 1) & (i > 500), "fill element 1 of every 2, from 501 to 997"),
        ((64, 10), lambda r, c: (10 * r + c) % 63 == 62, "fill element 62 of every 63, in row-major order"),
        ((2, 4, 4), lambda d, r, c: d == 1, "fill axis-0 position 1"),
        ((4000,), lambda i: RANDOM < 0.1, "are spread over the whole output"),
    ],
)
def test_the_pattern_is_named(shape, is_wrong, text):
    assert describe(is_wrong(*np.indices(shape))) == f"the wrong elements {text}"


@pytest.mark.parametrize(
    ("dtype", "size", "change", "is_small"),
    [
        ("f32", 100, 0.1, True),
        ("f32", 100, 5, False),
        ("f32", 1e-6, 1e-6, False),
        ("f32", 100, np.nan, False),
        ("i32", 100, 1, True),
        ("i32", 100, 2, False),
        ("i32", 0, 1, False),
    ],
)
def test_rounding_is_suggested_only_for_small_differences(
    tmp_path, monkeypatch, capsys, dtype, size, change, is_small
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.asm").write_text(f".inout x {dtype}[4, 8]")
    values = np.full((4, 8), size, {"f32": np.float32, "i32": np.int32}[dtype])
    np.save("x.npy", values)
    values[:, 6:] += change
    np.save("want.npy", values)
    with pytest.raises(SystemExit):
        main(["run", "k.asm", "--in", "x=x.npy", "--expect", "x=want.npy"])
    report = capsys.readouterr().err
    assert "fill columns 6 to 7" in report
    assert ("rounding" in report) == is_small
