"""COPY and COPY_PAD, against slices of numpy arrays."""

import re

import numpy as np
import pytest

import asmvm
from asmvm.registry import installed

CHIPS = installed().architectures
PATHS = [(name, *path) for name, chip in CHIPS.items() for path in chip.paths]
PADDED_FROM_L1 = {"3102", "3003", "3113"}
PADDED_TO_L1 = {"3510", "5102", *PADDED_FROM_L1}
X = np.arange(1, 257, dtype=np.int32)
DECLARATIONS = """
.in x i32[256]
.inout z i32[256] = -1
.view square i32[16, 16] @ x[0]
.tile a ub i32[256], fill=0
.tile b ub i32[256], fill=0
"""


def run(body, arch="2201", sync="auto"):
    return asmvm.assemble(DECLARATIONS + body, arch=arch, sync=sync).run({"x": X})


def output(body):
    result = run(body)
    assert not result.diagnostics
    return result.outputs["z"].tolist()


def errors(body, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        run(body, **options)
    return caught.value.diagnostics


def declare(name, space, fill):
    if space == "gm":
        return f".inout {name} i32[1, 256] = {fill}"
    return f".tile {name} {space} i32[1, 256], layout=row, fill={fill}"


def has_padded_copy(arch, *path):
    through_l1 = {("gm", "l1"): PADDED_TO_L1, ("l1", "gm"): PADDED_FROM_L1}
    if arch == "cpu" or arch in through_l1.get(path, ()):
        return True
    return set(path) == {"gm", "ub"} and CHIPS[arch].offers("COPY_PAD")


@pytest.mark.parametrize(("arch", "source", "destination"), PATHS)
def test_every_path(arch, source, destination, capsys):
    forms = {"COPY d, s": [7] * 256, "COPY d, s, count=128": [7] * 128}
    if arch == "cpu" or destination not in ("l0a", "l0b", "bias", "fb"):
        forms["COPY d, s, count=24"] = [7] * 24 + [1] * 40
        forms["COPY d, s, bursts=2, len=2, src_gap=3, dst_gap=1"] = ([7] * 16 + [1] * 8) * 2 + [1] * 16
    if has_padded_copy(arch, source, destination):
        option, filler = ("", 1) if destination == "gm" else (", right=1, pad=3", 3)
        forms[f"COPY_PAD d, s, count=5{option}"] = [7] * 5 + [filler] * 3 + [1] * 56
    for line, expected in forms.items():
        text = f"{declare('s', source, 7)}\n{declare('d', destination, 1)}\n{line}\npipe_barrier ALL\nPRINT d"
        kernel = asmvm.assemble(text, arch=arch)
        assert not kernel.run().diagnostics
        printed = list(map(int, re.findall(r"\d+", capsys.readouterr().out)))
        assert printed == expected + [1] * (256 - len(expected))


def test_the_path_chooses_the_pipe():
    (race,) = errors("COPY a, x\nCOPY z, a", sync="manual")
    assert race.code == "race"
    assert "MTE2, MTE3" in race.help


def test_an_address_takes_the_other_size_and_crosses_rows():
    assert output("COPY a[8], square[1:3, :]\nCOPY b[0:64], a[0]\nCOPY z[3], b[0:48]") == (
        [-1] * 3 + [0] * 8 + list(range(17, 49)) + [0] * 8 + [-1] * 205
    )


def test_valid_shapes_are_ignored():
    assert output(".tile t ub i32[16, 16], valid=[2, 3]\nCOPY t, x\nCOPY z, t") == X.tolist()


@pytest.mark.parametrize(("count", "moved"), [(21, 16), (7, 0)])
def test_a_count_is_rounded_down_with_an_error(count, moved):
    with pytest.raises(asmvm.KernelError) as caught:
        run(f"COPY a, x\nCOPY z, a, count={count}")
    result = caught.value.result
    assert [(each.code, each.severity) for each in result.diagnostics] == [("truncated", "error")]
    assert result.outputs["z"].tolist() == X[:moved].tolist() + [-1] * (256 - moved)


@pytest.mark.parametrize("extent", ["count=0", "bursts=0, len=4", "len=0"])
@pytest.mark.parametrize("mnemonic", ["COPY", "COPY_PAD"])
def test_an_empty_copy_does_nothing(mnemonic, extent):
    assert output(f"{mnemonic} a, x, {extent}\nCOPY z, a") == [0] * 256


def test_bursts():
    expected = np.zeros(256, int)
    for burst in range(3):
        expected[burst * 24 :][:16] = X[1 + burst * 40 :][:16]
    assert output("COPY a, x[1], bursts=3, len=2, src_gap=3, dst_gap=1\nCOPY z, a") == expected.tolist()


def test_gaps_are_not_touched():
    halves = "COPY a, x, bursts=4, len=1, dst_gap=1\nCOPY a[{}], x, bursts=4, len=1, dst_gap=1"
    assert not run(halves.format(8), sync="manual").diagnostics
    assert [each.code for each in errors(halves.format(16), sync="manual")] == ["race"]


def test_padded_bursts_in():
    body = "COPY_PAD a, x[1], bursts=2, len=20, src_gap=8, dst_gap=1, left=2, right=3, pad=-5\nCOPY z, a"
    first, second = ([-5] * 2 + list(range(start, start + 5)) + [-5] * 9 for start in (2, 9))
    assert output(body) == first + [0] * 8 + second + [0] * 216


def test_ragged_bursts_out():
    body = "COPY a, x\nCOPY_PAD z[1], a, bursts=2, count=3, src_gap=1, dst_gap=4"
    assert output(body) == [-1, 1, 2, 3, -1, 17, 18, 19] + [-1] * 248


def test_a_ragged_window_gives_the_size():
    assert output("COPY_PAD a, x[2:13]\nCOPY_PAD z[0:11], a") == list(range(3, 14)) + [-1] * 245


def test_filler_is_written_even_without_a_value():
    body = "COPY_PAD a, x, count=5\nST a[{}], 1"
    assert [each.code for each in errors(body.format(7), sync="manual")] == ["race"]
    assert not run(body.format(8), sync="manual").diagnostics


@pytest.mark.parametrize(("mode", "combine"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
@pytest.mark.parametrize(("mnemonic", "count"), [("COPY", 16), ("COPY_PAD", 13)])
def test_atomics(mnemonic, count, mode, combine):
    expected = X.copy()
    expected[4:][:count] = combine(X[4:][:count], X[8:][:count])
    body = f"COPY a, x\nCOPY z, a\n{mnemonic} z[4], a[8], count={count}, atomic={mode}"
    assert output(body) == expected.tolist()


def test_atomics_do_not_race_with_one_another():
    assert not run("COPY z, a, atomic=add\nCOPY z, b, atomic=add", sync="manual").diagnostics


@pytest.mark.parametrize("mnemonic", ["COPY", "COPY_PAD"])
def test_both_misaligned_ends_are_reported(mnemonic):
    found = errors(f"{mnemonic} a[1], b[2], count=8", arch="cpu")
    assert [each.code for each in found] == ["misaligned"] * 2
    assert {name for each in found for name in re.findall("`(.)`", each.message)} == {"a", "b"}


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("COPY a[0], x[0]", "operand", "count=n"),
        ("COPY a, x[0:64]", "operand", "has 64"),
        ("COPY a[0], square[0:4, 0:8]", "operand", "TLOAD"),
        (".tile t ub i32[4, 16]\nCOPY z[0], t[:, 0:8]", "operand", "TSTORE"),
        ("COPY a, x, count=8, len=1", "operand", "either"),
        ("COPY a, x, bursts=2", "operand", "either"),
        ("COPY a, x, count=-8", "operand", "negative"),
        ("COPY a, x, bursts=4096, len=1", "operand", "4,095"),
        ("COPY a, x, atomic=add", "operand", "global memory"),
        ("COPY z, x", "operand", "no path"),
        ("COPY a, x[0:8], count=16", "out-of-bounds", "ends after 32"),
        ("COPY a[248], x, count=16", "out-of-bounds", "`a`"),
        ("COPY a, x[250], count=8", "out-of-bounds", "`x`"),
        ("COPY_PAD a, x, len=6", "operand", "multiple of 4"),
        ("COPY_PAD a, x, len=4, count=1", "operand", "both"),
        ("COPY_PAD a, x, bursts=2", "operand", "len=bytes"),
        ("COPY_PAD a, x, count=1, left=9", "operand", "0 to 8"),
        ("COPY_PAD a, x, count=255, right=2", "out-of-bounds", "`a`"),
        ("COPY_PAD z, a, count=1, pad=0", "operand", "nothing is padded"),
        (".in w i64[4]\n.tile t ub i64[4]\nCOPY_PAD t, w, pad=1", "operand", "pad=0"),
    ],
)
def test_refusals(line, code, words):
    (found,) = errors(line)
    assert found.code == code
    assert words in found.message + found.help
