"""What the library's elementwise, comparing, generating and partial routines ask, and what they do."""

import re

import numpy as np
import pytest

import asmvm

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TILES = {
    **dict.fromkeys(["a", "b", "d"], "T[8, 64]"),
    "short": "T[8, 64], valid=[4, 64]",
    "narrow": "T[8, 64], valid=[8, 31], dynamic",
    "wide": "T[8, 128], valid=[8, 64]",
    **dict.fromkeys(["col", "col2"], "T[8, 64], layout=col"),
    **dict.fromkeys(["cut", "cut2"], "T[16, 64], valid=[8, 64], layout=col"),
    "column": "T[16, 1], valid=[9, 1], layout=col",
    "line": "T[1, 64]",
    "tmp": "f32[1, 512]",
    "m": "u8[8, 32]",
    "m9": "u8[9, 32]",
    "m32": "u32[8, 8]",
    **dict.fromkeys(["i", "j", "k"], "i32[8, 64]"),
}
CLEAN, OPERAND, ALIAS, WARNING = [], ["operand"], ["alias"], ["debug-assert"]
DTYPE, RACE = ["unsupported-dtype"], ["race"]


def codes(lines, arch, dtype="f32", sync="auto"):
    used = {name: shape for name, shape in TILES.items() if name in re.findall(r"\w+", lines)}
    head = "".join(f".tile {name} ub {shape.replace('T', dtype)}, fill=1\n" for name, shape in used.items())
    try:
        found = (
            asmvm.assemble(f"{head}.work z {dtype}[8, 64]\n{lines}", arch=arch, sync=sync).run().diagnostics
        )
    except asmvm.KernelError as error:
        found = error.diagnostics
    return sorted({each.code for each in found})


def verdicts(lines, dtype="f32"):
    return [codes(lines, arch, dtype) for arch in ("2201", "3510")]


ROW_MAJOR = {
    "f32": "TADD TSUB TMUL TDIV TMAX TMIN TFMOD TREM TPOW TPRELU TSUBRELU TMULADDDST TFUSEDMULADD",
    "i16": "TAND TOR TXOR TSHL TSHR",
}


@pytest.mark.parametrize(
    ("dtype", "mnemonic"), [(dtype, each) for dtype, names in ROW_MAJOR.items() for each in names.split()]
)
def test_two_tiles_are_row_major_and_alike(dtype, mnemonic):
    assert verdicts(f"{mnemonic} d, a, wide", dtype) == [CLEAN, CLEAN]
    assert verdicts(f"{mnemonic} d, a, short", dtype) == [WARNING, WARNING]
    assert verdicts(f"{mnemonic} d, a, cut", dtype) == [OPERAND, OPERAND]
    assert codes(f"{mnemonic} d, short, cut", "cpu", dtype) == CLEAN


@pytest.mark.parametrize(
    ("lines", "dtype", "on_2201", "on_3510"),
    [
        ("TADDS d, short, 1", "f32", OPERAND, WARNING),
        ("TADDS d[0:0, :], short, 1", "f32", CLEAN, CLEAN),
        ("TMINS d, short, 1", "f32", OPERAND, CLEAN),
        ("TMULS d, short, 1", "f32", WARNING, CLEAN),
        ("TNEG d, narrow", "f32", WARNING, WARNING),
        ("TDIVS d, 1, short", "f32", OPERAND, WARNING),
        ("TMULS col, col2, 2", "f32", CLEAN, CLEAN),
        ("TMULS column, column, 2", "f32", CLEAN, CLEAN),
        ("TMULS cut, cut2, 2", "f32", OPERAND, OPERAND),
        ("TMULS d, col, 2", "f32", OPERAND, OPERAND),
        ("TFMODS col, col2, 2", "f32", OPERAND, CLEAN),
        ("TAXPY col, col2, 2", "f32", CLEAN, OPERAND),
        ("TSQRT col, col2", "f32", OPERAND, OPERAND),
        ("TRECIP a, a", "f32", ALIAS, CLEAN),
        ("TRECIP a, a", "i32", CLEAN, CLEAN),
        ("TDIVS a, a, 3", "f32", CLEAN, CLEAN),
        ("TFMOD b, a, b", "f32", ALIAS, CLEAN),
        ("TREM a, a, b, tmp", "f32", ALIAS, CLEAN),
        ("TREM a, a, b, tmp", "i32", ALIAS, CLEAN),
        ("TREM d, a, b, tmp[:, 0:66]", "f32", ["out-of-bounds"], CLEAN),
        ("TREM d, a, b, tmp[:, 0:65]", "f32", OPERAND, CLEAN),
        ("TREM b, a, b, tmp", "i32", ALIAS, CLEAN),
        ("TREM d, a, a, tmp", "i32", ALIAS, CLEAN),
        ("TREM d, a, b, wide", "f32", WARNING, CLEAN),
        ("TREM d, a, b, tmp\nTSTORE z, b", "i32", ["uninit"], CLEAN),
        ("TREM d, a, b, tmp\nTSTORE z, a", "i32", CLEAN, CLEAN),
        ("TANDS a, a, 1", "i16", ALIAS, CLEAN),
        ("TXORS a, a, 1, b", "i16", ALIAS, CLEAN),
        ("TXOR a, a, b, d", "i16", WARNING, CLEAN),
        ("TXOR d, a, b, tmp", "i16", OPERAND, CLEAN),
        ("TPRELU a, a, b, m9", "f32", ALIAS, CLEAN),
        ("TPRELU b, a, b, m9", "f32", CLEAN, CLEAN),
        ("TPRELU d, a, b, tmp", "f32", OPERAND, CLEAN),
        ("TPOWS a, a, 3, b", "f32", ALIAS, CLEAN),
        ("TPOWS a, a, 2, b", "f32", CLEAN, CLEAN),
        ("TPOW d, a, b, precision=high_precision", "i32", CLEAN, DTYPE),
        ("TPOW d, a, b", "bf16", DTYPE, DTYPE),
        ("TPOW d, a, b, precision=high_precision", "bf16", DTYPE, CLEAN),
        ("TABS a[0:7, :], a[1:8, :]", "f32", CLEAN, CLEAN),
        ("TABS a[1:8, :], a[0:7, :]", "f32", ALIAS, ALIAS),
        ("TEXPANDS col, 1", "i64", DTYPE, OPERAND),
        ("TEXPANDS col, 1", "i32", CLEAN, CLEAN),
        ("TCMP m, a, narrow", "f32", WARNING, CLEAN),
        ("TCMP m9, a, b", "f32", WARNING, CLEAN),
        ("TCMPS m9, a, 1", "f32", WARNING, WARNING),
        ("TCMP m32, a, b", "f32", OPERAND, CLEAN),
        ("TCMP m, a, wide", "f32", CLEAN, OPERAND),
        ("TCMP m, a, wide", "f16", CLEAN, CLEAN),
        ("TCMPS m, col, 1", "f32", OPERAND, OPERAND),
        ("TSEL d, m, a, wide, tmp", "f32", OPERAND, OPERAND),
        ("TSEL d, m, a, short, tmp", "f32", CLEAN, CLEAN),
        ("TSEL d, m32, a, b, tmp", "f32", CLEAN, OPERAND),
        ("TSEL d, m, a, b, d", "f32", ALIAS, CLEAN),
        ("TSELS d, m, a, d, 0", "f32", CLEAN, CLEAN),
        ("TSELS d, m, a, a, 0", "f32", ALIAS, CLEAN),
        ("TSELS a, m, a, a, 0", "f32", ALIAS, CLEAN),
        ("TSELS d, m, short, tmp, 0", "f32", WARNING, WARNING),
        ("TCI d, 0", "i32", OPERAND, OPERAND),
        ("TCI line, 5, descending=1", "i32", CLEAN, CLEAN),
        ("TCI line, 5, descending=2", "i32", OPERAND, OPERAND),
        ("TCI line, 0, tmp, descending=1", "i32", CLEAN, CLEAN),
        ("TCI line, 5, tmp, descending=1", "i32", OPERAND, CLEAN),
        ("TCI line, 5, a", "i32", OPERAND, CLEAN),
        ("TTRI d[:, 0:7], -1\nTSTORE z, d", "f32", CLEAN, CLEAN),
        ("TTRI d[:, 0:7], 0\nTSTORE z, d", "f32", CLEAN, ["uninit"]),
        ("TTRI d[:, 0:7], 0, upper=1\nTSTORE z, d", "f32", CLEAN, CLEAN),
        ("TTRI col, 0", "f32", OPERAND, OPERAND),
        ("TPARTADD col, col2, col2", "f32", OPERAND, CLEAN),
        ("TPARTADD d, a, d[:, 0:8]", "f32", ALIAS, CLEAN),
        ("TPARTADD d, a, d[0:4, :]", "f32", CLEAN, CLEAN),
        ("TPARTADD d, d, narrow", "f32", CLEAN, CLEAN),
        ("TPARTARGMAX d, a, short, i, j, k", "f32", OPERAND, WARNING),
        ("TPARTARGMAX d, a, short, i, j, k[0:4, :]", "f32", CLEAN, CLEAN),
    ],
)
def test_verdicts(lines, dtype, on_2201, on_3510):
    assert verdicts(lines, dtype) == [on_2201, on_3510]


@pytest.mark.parametrize(
    "lines", ["TADDS d, short, 1", "TMULS d, col, 2", "TRECIP a, a", "TCI d, 0", "TSEL d, m, a, wide"]
)
def test_cpu_is_permissive(lines):
    assert codes(lines, "cpu") == CLEAN


@pytest.mark.parametrize(
    "line",
    [
        *[f"{each} d, a" for each in ("TEXP", "TLOG", "TSQRT", "TRSQRT", "TRECIP")],
        *[f"{each} d, a, b" for each in ("TDIV", "TFMOD", "TREM")],
        *[f"{each} d, a, 2" for each in ("TDIVS", "TFMODS", "TREMS")],
    ],
)
def test_precision_is_accepted(line):
    assert verdicts(f"{line}, precision=high_precision") == [CLEAN, CLEAN]


@pytest.mark.parametrize(
    ("lines", "dtype", "expected"),
    [
        ("TEXPANDS a, 4\nTDIVS d, a, 2", "f32", CLEAN),
        ("TEXPANDS d, 4\nTDIVS d, a, 2", "f32", RACE),
        ("TEXPANDS a, 4\nTDIVS a, a, 2", "f32", RACE),
        ("TDIVS d, a, 2\nTABS b, d", "f32", RACE),
        ("TEXPANDS a, 4\nTDIVS a, a, 2\nTADDS b, a, 1", "i32", CLEAN),
        ("TSHL d, a, b\nST d[0, 0], 1", "i32", CLEAN),
        ("TSHLS d, a, 1\nST d[0, 0], 1", "i32", RACE),
        ("TFMOD d, a, b\nTABS a, d", "f32", CLEAN),
        ("TTRI d, 0\nTABS a, d", "f32", CLEAN),
        ("TLOAD line, z[0:1, :]\nTCMPS m, a, line", "f32", CLEAN),
        ("TEXPANDS narrow, 4\nST narrow[0, 31], 1", "u8", RACE),
        ("TEXPANDS narrow, 4\nST narrow[0, 32], 1", "u8", CLEAN),
    ],
)
def test_ordering_and_footprints_on_2201(lines, dtype, expected):
    assert codes(lines, "2201", dtype, sync="manual") == expected


@pytest.mark.parametrize(("event", "is_clean"), [(0, False), (1, True)])
def test_a_scalar_loop_uses_event_0(event, is_clean):
    lines = f"set_flag V, S, {event}\nTSHL d, a, b\nwait_flag V, S, {event}"
    assert (codes(lines, "2201", "i32", sync="manual") == CLEAN) == is_clean


def first(line, arch, dtype, a, b=1):
    """The first element of `d`."""
    text = f"""
        .out z {dtype}[1, 64]
        .tile a ub {dtype}[1, 64], fill={a}
        .tile b ub {dtype}[1, 64], fill={b}
        .tile d ub {dtype}[1, 64], fill={a}
        .tile m ub u8[1, 32]
        {line}
        TSTORE z, d"""
    result = asmvm.assemble(text, arch=arch, sync="auto").run()
    assert not result.diagnostics
    return result.outputs["z"][0, 0]


@pytest.mark.parametrize(
    ("line", "dtype", "a", "b", "on_2201", "on_3510"),
    [
        ("TDIVS d, a, 1", "i16", 4097, 1, 4097, 4097),
        ("TDIVS d, d, 3", "f32", 5, 1, np.float32(5) * np.float32(1 / 3), np.float32(5 / 3)),
        ("TSUBS d, a, 16777217", "i32", 0, 1, -16777216, -16777217),
        ("TFMOD d, a, b", "f32", -7.5, 2, -1.5, -1.5),
        ("TREM d, a, b", "f32", -7.5, 2, 0.5, 0.5),
        ("TREMS d, a, -2", "f32", 7.5, 1, -0.5, -0.5),
        ("TREM d, a, b", "i32", -7, 3, 2, 2),
        # The quotient rounds to 11184811, and its product to the dividend.
        ("TFMOD d, a, b", "f32", 2**25, 3, 0, 0),
        ("TFMOD d, a, b, precision=high_precision", "f32", 2**25, 3, 0, 2),
        ("TREMS d, a, 2", "i32", 2**24 + 1, 1, 0, 1),
        ("TCMPS m, a, b, lt\nTSELS d, m, a, 9", "f32", 1, 2, 1, 1),
        ("TCMPS m, a, b, gt\nTSELS d, m, a, 9", "f32", 1, 2, 9, 9),
        # As an f16, -1 is a NaN.
        ("TCMPS m, a, -1\nTSELS d, m, a, 9", "i16", -1, 1, 9, -1),
    ],
)
def test_values(line, dtype, a, b, on_2201, on_3510):
    assert [first(line, arch, dtype, a, b) for arch in ("2201", "3510")] == [on_2201, on_3510]


@pytest.mark.parametrize("arch", ["3510", "3113"])
def test_f16_remainders(arch):
    assert first("TREM d, a, b", arch, "f16", -7.5, 2) == 0.5
    # 2 - 2**-12 lies between two f16 values, and is nearer to 2.
    assert first("TREMS d, a, 2", arch, "f16", -(2**-12)) == 2 - 2**-10


@pytest.mark.parametrize(
    ("mnemonic", "name", "a", "b", "on_3510", "on_cpu"),
    [
        ("TREM", "i64", -7, 3, -1, 2),
        ("TDIV", "i64", 7, 0, 0, -1),
        ("TDIV", "i64", -7, 2, -3, -3),
        ("TSHL", "u64", 3, 65, 6, 0),
        ("TSHR", "i64", -8, 65, -4, -1),
    ],
)
def test_64_bit_integers(mnemonic, name, a, b, on_3510, on_cpu):
    for line in (f"{mnemonic} d, a, b", f"{mnemonic}S d, a, {b}"):
        assert [first(line, arch, name, a, b) for arch in ("3510", "cpu")] == [on_3510, on_cpu]


def test_bitwise_operations_take_the_bits_of_floats():
    for line, expected in [("TOR d, a, b", -1.5), ("TANDS d, a, -1", 1), ("TXORS d, a, -0.0", -1.5)]:
        assert first(line, "3510", "f32", 1.5, -1) == expected


@pytest.mark.parametrize(("arch", "reported"), [("2201", []), ("3510", []), ("cpu", ["uninit"])])
def test_a_chip_fills_the_whole_of_a_tile_in_l1(arch, reported):
    lines = (
        ".tile t l1 f16[16, 32], valid=[8, 16]\n.tile l l0a f16[16, 32]\nTEXPANDS t, 1\nTSETVALID t, 16, 32"
    )
    lines += "\n.tile r l0b f16[32, 16], fill=1\n.tile c l0c f32[16, 16]\nTMOV l, t\nTMATMUL c, l, r"
    assert codes(f"{lines}\n.work y f32[16, 16]\nTSTORE y, c", arch) == reported
