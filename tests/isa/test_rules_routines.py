"""What routines write before their inner barriers, and what they do only for constant valid shapes."""

import re

import numpy as np
import pytest

import asmvm

TILES = {
    **dict.fromkeys(["a", "b", "d", "t", "other"], "f32[16, 64]"),
    **dict.fromkeys(["i", "j", "k"], "i32[16, 64]"),
    **dict.fromkeys(["s", "u", "v"], "i16[16, 64]"),
    **dict.fromkeys(["square", "square2", "square3"], "f32[16, 16]"),
    **dict.fromkeys(["list0", "list1"], "f32[1, 64]"),
    **dict.fromkeys(["merged", "merging"], "f32[1, 128]"),
    "h": "f16[16, 64]",
    "q": "i8[16, 64]",
    "column": "f32[16, 1], layout=col",
    "line": "f32[1, 64]",
    "counts": "i32[1, 64]",
    "block": "f32[16, 8]",
    "five": "f32[16, 8], valid=[16, 5]",
    "part": "f32[16, 64], valid=[16, 40]",
    "padded": "f32[16, 64], pad=zero",
    "long": "f32[16, 192]",
    "turned": "f32[16, 192], layout=col",
}


def diagnostics(lines, arch="2201", sync="manual"):
    names = set(re.findall(r"\w+", lines))
    tiles = "".join(f".tile {name} ub {TILES[name]}, fill=1\n" for name in TILES if name in names)
    try:
        return asmvm.assemble(tiles + lines, arch=arch, sync=sync).run().diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def codes(*arguments, **options):
    return sorted({each.code for each in diagnostics(*arguments, **options)})


def after_reading(tile, line, between=""):
    return f".tile copy ub {TILES[tile]}\nTMOV copy, {tile}\n{between}\n{line}"


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("TDIVS d, 2, a", "d"),
        ("TRECIP d, a", "d"),
        ("TANDS s, u, 3", "s"),
        ("TXOR s, u, u, v", "v"),
        ("TFMOD d, a, b", "d"),
        ("TREMS d, a, 3, t", "t"),
        ("TPOW d, a, b, t", "t"),
        ("TTRANS square, square2, square3", "square3"),
        ("TMRGSORT merged, merging, list0, list1", "merging"),
        ("TGATHER d, a, i", "d"),
        ("TCONCAT d, five, block", "d"),
        ("TFILLPAD padded, part", "padded"),
        ("TCVT s, a, t, sat=off", "t"),
        ("TQUANT q, a, column, t", "t"),
        ("TADDDEQRELU h, i, j, 1, k", "k"),
        ("TROWEXPANDADD d, a, column, t", "t"),
        ("TCOLEXPANDEXPDIF d, a, line", "d"),
        ("TCI counts, 0, t", "t"),
        ("TSCATTER square, block, pattern=P0101", "square"),
    ],
)
def test_a_write_before_the_inner_barrier_races_with_an_earlier_read(line, written):
    assert codes(after_reading(written, line)) == ["race"]
    assert codes(after_reading(written, line, "pipe_barrier V")) == []


@pytest.mark.parametrize(
    "lines",
    [
        "TCOLEXPANDEXPDIF d, a, line\nTEXPANDS a, 0",
        "TROWEXPANDEXPDIF d, a, block\nTEXPANDS a, 0",
        "TEXPANDS a, 1\nTROWEXPANDEXPDIF d, a, column\nTEXPANDS a, 0",
        "TROWEXPANDEXPDIF d, a, column, t\nTEXPANDS t, 0",
        "FOR trip, 0, 40\nTEXPANDS a, 1\nTROWEXPANDEXPDIF d, a, column, t\nENDFOR",
        "TEXPANDS other, 0\nTFILLPAD padded, part\nTABS other, other",
        "TEXPANDS a, 2\nTQUANT q, a, column, t",
    ],
)
def test_an_inner_barrier_orders_what_lies_on_either_side(lines):
    assert codes(lines) == []


@pytest.mark.parametrize(
    ("arch", "tile", "line", "if_constant", "if_dynamic"),
    [
        ("3510", "f32[16, 8]", "TROWEXPAND d, x", ["operand"], []),
        (
            "3510",
            "f32[16, 32]",
            ".tile y ub f32[16, 64], valid=[16, 32], fill=1\nTROWEXPANDADD x, y, column",
            ["operand"],
            [],
        ),
        ("2201", "f32[256, 64]", "TCOLEXPANDADD x, x, line", ["operand"], []),
        ("2201", "f32[16, 64]", "TPAIRREDUCESUM x, a", ["operand"], []),
        ("2201", "f32[1, 8], valid=[1, 1]", "TEXTRACT x, a, 0, 3", [], ["operand"]),
        (
            "2201",
            "f32[16, 8]",
            "set_flag V, S, 0\nTROWEXPAND x, column\nwait_flag V, S, 0",
            [],
            ["double-set"],
        ),
    ],
)
def test_a_routine_tells_a_constant_valid_shape_from_a_dynamic_one(arch, tile, line, if_constant, if_dynamic):
    assert codes(f".tile x ub {tile}, fill=1\n{line}", arch) == if_constant
    assert codes(f".tile x ub {tile}, fill=1, dynamic\n{line}", arch) == if_dynamic


@pytest.mark.parametrize(("option", "expected"), [("", []), (", dynamic", []), (", static", ["operand"])])
def test_2201_fills_a_static_part_of_each_row_as_one_run(option, expected):
    assert codes(f".tile x ub f32[16, 64], valid=[16, 40]{option}\nTEXPANDS x, 0", "2201") == expected


def test_a_static_valid_shape_cannot_be_set():
    assert codes(".tile x ub f32[8, 8], static\nTSETVALID x, 1, 8", "2201") == ["operand"]


@pytest.mark.parametrize(("option", "expected"), [("", ["operand"]), (", dynamic", [])])
def test_only_constant_shapes_need_exactly_one_index_for_each_row(option, expected):
    tiles = f".tile x ub f32[16, 64], valid=[4, 64]{option}\n.tile idx ub i32[1, 8], fill=1\n"
    assert codes(f".inout table f32[16, 64] = 0\n{tiles}MGATHER x, table, idx") == expected


@pytest.mark.parametrize(("source", "expected"), [("a", []), ("long", ["operand"])])
def test_scratch_needs_rows_only_for_rows_of_several_repeats(source, expected):
    assert codes(f"TROWSUM column, {source}, turned") == expected


def test_a_condition_is_a_note_and_never_compares_an_operand_with_itself():
    (fault,) = diagnostics("TROWEXPANDADD a, a, five")[:1]
    notes = [note.message for note in fault.notes]
    assert " when " not in fault.message
    assert "this applies when the layout of `five` is `row`" in notes


@pytest.mark.parametrize(("option", "expected"), [("", []), (", dynamic", ["operand"])])
def test_a_direct_push_reads_a_dynamic_accumulator_at_the_pitch_of_its_valid_rows(option, expected):
    text = f""".queue ring c2v f32[32, 32]
        .core cube
        .tile c l0c f32[32, 32], valid=[16, 32], fill=1{option}
        TPUSH ring, c
        .core vector
        .tile x ub f32[32, 32], valid=[16, 32]
        TPOP x, ring
        TFREE ring"""
    assert codes(text, "3510") == expected


def stored(line, result, tile=None, **values):
    """What `line` leaves in `d` on 2201, from one-row tiles with these values."""
    arrays = {name: np.array([row], np.float32) for name, row in values.items()}
    head = "".join(f".in {name}_ f32[1, 8]\n.tile {name} ub f32[1, 8]\n" for name in arrays)
    loads = "".join(f"TLOAD {name}, {name}_\n" for name in arrays)
    head += f".out z {result}\n.tile d ub {tile or result}\n.tile t ub f32[1, 8]\n"
    text = f"{head}{loads}{line}\nTSTORE z, d"
    kernel = asmvm.assemble(text, arch="2201", sync="auto")
    return kernel.run({f"{name}_": array for name, array in arrays.items()}).outputs["z"][0]


def test_a_power_is_rounded_after_each_step():
    a, b = np.float32([[1.7, 3, 9.5, 0.3, 7, 11, 2.5, 5], [40, 30, 21, 17, 9, 13, 33, 25]])
    expected = np.exp(np.log(a) * b)
    assert (expected != a**b).any()
    assert (stored("TPOW d, a, b, t", "f32[1, 8]", a=a, b=b) == expected).all()


def test_a_remainder_keeps_a_negative_zero():
    assert np.signbit(stored("TFMODS d, a, 3", "f32[1, 8]", a=[-0.0] * 8)).all()


def test_negation_keeps_the_sign_of_a_nan():
    assert not np.signbit(stored("TNEG d, a", "f32[1, 8]", a=[np.nan] * 8)).any()


def test_the_spare_bits_of_a_mask_compare_the_next_columns():
    line = "TSETVALID a, 1, 5\nTCMPS d, a, 0, mode=gt"
    assert stored(line, "u8[1, 1]", "u8[1, 32], valid=[1, 1]", a=[1, 0, 0, 0, 1, 0, 1, 1]) == 0b1101_0001


@pytest.mark.parametrize("line", ["TANDS s, u, 3", "TORS s, u, 3", "TXORS s, u, 3, v"])
@pytest.mark.parametrize(("kind", "expected"), [("static", ["operand"]), ("dynamic", [])])
def test_a_routine_that_starts_with_a_fill_has_its_rule(line, kind, expected):
    head = "".join(f".tile {name}_ ub i16[4, 32], valid=[4, 20], {kind}, fill=1\n" for name in "suv")
    assert codes(head + re.sub(r"\b([suv])\b", r"\1_", line)) == expected


def test_a_scalar_remainder_repeats_its_first_corrections():
    a = np.ones((1, 72), np.int32)
    a[0, 0] = 2**25  # Its quotient rounds up to a whole number, which leaves -1.
    text = ".in x i32[1, 72]\n.out z i32[1, 72]\n" + "".join(f".tile {n} ub i32[1, 72]\n" for n in "adt")
    kernel = asmvm.assemble(f"{text}TLOAD a, x\nTREMS d, a, 3, t\nTSTORE z, d", arch="2201", sync="auto")
    expected = a % 3
    expected[0, 64] += 3
    assert (kernel.run({"x": a}).outputs["z"] == expected).all()


@pytest.mark.parametrize(
    "lines",
    ["TROWEXPANDEXPDIF d, a, column\nTABS a, d", "TROWEXPANDSUB d, a, column\nTEXPANDS a, 0"],
)
def test_what_follows_the_last_inner_barrier_is_not_ordered(lines):
    assert codes(lines) == ["race"]
