"""What each chip's library asks of the vector instructions and the copies, on both sides of each limit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmvm

DECLARATIONS = """
.inout x {0}[1024] = 1
.work raw u8[256]
.tile d ub {0}[1024], fill=1
.tile a ub {0}[1024], fill=1
.tile bits ub u8[256], fill=1
.tile signed ub i8[256], fill=1
.tile words ub u16[128], fill=1
.tile m l1 {0}[1, 256], layout=row, fill=1
"""
L0A = ".tile t l0a f16[16, 16]\n"
BIAS = ".tile t bias f32[1, 64]\n"
SCALES = ".tile t fb u64[1, 32]\n"
SLIDING_VIEW = "FOR i, 0, 3\n.view v f32[8] @ raw[i * {}]\n"
LONG_VIEW = ".view v f32[32] @ raw[{}]\n"
ODD_VIEW = ".inout bytes u8[256] = 0\n.view v f32[8] @ bytes[{}]\n"


def codes(body, arch, dtype="f32", sync="auto"):
    try:
        found = asmvm.assemble(DECLARATIONS.format(dtype) + body, arch=arch, sync=sync).run().diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return [each.code for each in found]


LIMITS = [
    # chips, type, the program, a value that is legal, one that is not, and the code
    ("2201 3510 5102", "u32", "COPY x, a, atomic={}", "none", "add", "unsupported-dtype"),
    ("2201 3510", "u8", "COPY_PAD x, a, atomic={}", "none", "min", "unsupported-dtype"),
    ("1001 2002 3002", "f32", "COPY x, a, atomic={}", "add", "max", "operand"),
    ("1001", "f16", "COPY x, a, atomic={}", "none", "add", "unsupported-dtype"),
    ("2002", "i32", "COPY x, a, atomic={}", "none", "add", "unsupported-dtype"),
    ("3002", "i8", "COPY x, a, atomic={}", "none", "add", "unsupported-dtype"),
    ("3102 3003 3113", "f32", "COPY x, a, atomic={}", "none", "add", "operand"),
    ("2201 3002", "f16", L0A + "COPY t, x, count={}", 256, 128, "truncated"),
    ("2201 3510 3113", "f16", L0A + "COPY t, m, len={}", 16, 15, "operand"),
    ("2201 3002", "f16", L0A + "{} t, x, count=256", "COPY", "COPY_PAD", "operand"),
    ("2201 3002", "f32", "COPY_PAD {}, x, count=3", "d", "m", "operand"),
    ("3002 3102", "i64", "{} d, x, count=4", "COPY", "COPY_PAD", "unsupported-dtype"),
    ("2201 3510", "f32", "COPY_PAD d, {}, count=3", "x", "a", "operand"),
    ("2201 3510", "f32", BIAS + "COPY t, m, len={}", 2, 3, "operand"),
    ("2201 3510", "f32", BIAS + "COPY t, m, count={}", 16, 24, "truncated"),
    ("2201 3510", "u64", SCALES + "COPY t, m, len={}", 4, 2, "operand"),
    ("2201 3510 1001", "f32", ODD_VIEW + "COPY d, v, count=8", 4, 2, "misaligned"),
    ("2201 3510", "f32", ODD_VIEW + "COPY v, d, len=1", 4, 1, "misaligned"),
    ("2201", "f32", LONG_VIEW + "FOR i, 0, 3\nCOPY v[8 * i], d, len=1\nENDFOR", 4, 2, "misaligned"),
    ("2201", "f32", SLIDING_VIEW + "COPY v, d, len=1\nENDFOR", 36, 34, "misaligned"),
    ("2201 3002", "f32", "COPY_PAD d, x[0], bursts=2, len=32, src_gap={}", 0, -4, "operand"),
    ("2201", "f32", "COPY_PAD d, x[0], len=32, src_gap={}", 2**32 - 1, 2**32, "operand"),
    ("3510 5102", "f32", "COPY_PAD d, x[0], len=32, dst_gap={}", 65535, 65536, "operand"),
    ("2201 3002", "f32", "COPY_PAD d, x, count=5, pad=0, right={}\nCOPY x, d", 1, 0, "uninit"),
    ("3510 5102 3003 3113", "i8", "VADD d, a, a, {}", "count=256", "repeat=1", "unsupported-dtype"),
    ("3510", "i64", "VMULS d, a, 2, {}", "count=32", "mask=32", "unsupported-dtype"),
    ("3510", "u8", "VCMP bits, a, a, count=256{}", "", ", blk=[1, 1]", "unsupported-dtype"),
    ("3510", "i64", "VSEL d, bits, a, 0, count=64{}", "", ", rep=[8, 8]", "unsupported-dtype"),
    ("2201 3510 1001", "f32", "VADD d, a, a, mask={}", 64, 65, "debug-assert"),
    ("2201 3510", "f16", "VCADD d, a, mask={}", 128, 129, "debug-assert"),
    ("2201 3002", "i16", "VSHL d, a, {}", 16, 17, "debug-assert"),
    ("2201", "u32", "VSHR d, a, {}", 32, 33, "debug-assert"),
    ("2201 2002 1001", "f32", "VCMP bits, a, a, count={}", 128, 127, "truncated"),
    ("2201", "f32", "bits = a[0:{}] < 2", 64, 32, "truncated"),
    ("3510", "f32", "VCMP {}, a, a", "signed", "words", "unsupported-dtype"),
    ("3510", "f32", "{} = a < 2", "bits", "signed", "unsupported-dtype"),
    ("2201", "f32", "VCMPS {}, a, 2", "bits", "signed", "debug-assert"),
    ("3510", "f32", "VSEL d, {}, a, a", "words", "signed", "unsupported-dtype"),
    ("1001", "f16", "VCMAX d, a, order={}", "value_index", "index_value", "operand"),
    ("2002 3003 3113", "f16", "VCMAX d, a, order={}", "index_value", "value", "operand"),
    ("3002 3102 5102", "f16", "VCMIN d, a, order={}", "value", "index_value", "operand"),
    ("1001", "f16", "VCGADD d, a, repeat=2, rep=[{}, 8]", 1, 0, "operand"),
    ("2201 3510", "f32", "VBRCB d, a, count={}", 128, 72, "operand"),
    ("2201 3510", "f32", "VBRCB d, a, repeat=1{}", "", ", mask=8", "operand"),
]


@pytest.mark.parametrize(("chips", "dtype", "text", "legal", "illegal", "code"), LIMITS)
def test_a_limit_of_some_chips(chips, dtype, text, legal, illegal, code):
    for arch in chips.split():
        assert codes(text.format(legal), arch, dtype) == [], arch
        assert codes(text.format(illegal), arch, dtype) == [code], arch
    assert codes(text.format(illegal), "cpu", dtype) == []


@pytest.mark.parametrize(
    ("arch", "dtype", "text"),
    [
        ("2201", "bf16", "COPY x, a, atomic=max"),
        ("3002", "i32", "COPY x, a, atomic=add"),
        ("2201", "f32", ODD_VIEW.format(1) + "COPY m, v, count=8"),
        ("2201", "f32", ODD_VIEW.format(1) + "COPY_PAD d, v"),
        ("2201", "f32", "COPY_PAD d, x[0], len=32, dst_gap=65536"),
        ("3510", "f32", f"COPY_PAD d, x[0], len=32, src_gap={2**40 - 1}"),
        ("3510", "f32", "COPY_PAD d, x, count=5, pad=0\nCOPY x, d"),
        ("3510", "i16", "VSHL d, a, 17"),
        ("3510", "f32", "VCMP bits, a, a, count=127"),
        ("3510", "i8", "VBRCB d, a, repeat=2"),
    ],
)
def test_what_a_limit_leaves_legal(arch, dtype, text):
    assert codes(text, arch, dtype) == []


@pytest.mark.parametrize("gap", [-32, -12, -4])
def test_a_negative_gap_reads_again(gap):
    text = f""".sync auto
    .in x f32[64]
    .out z f32[4, 8]
    .tile d ub f32[4, 8]
    COPY_PAD d, x[0], bursts=4, len=32, src_gap={gap}
    COPY z, d"""
    result = asmvm.assemble(text, arch="3510").run({"x": np.arange(64, dtype=np.float32)})
    assert not result.diagnostics
    assert result.outputs["z"].tolist() == [[run * (8 + gap // 4) + k for k in range(8)] for run in range(4)]


@pytest.mark.parametrize("line", ["COPY_PAD d, x[0], src_gap=-33", "COPY_PAD x[0], d, dst_gap=-4"])
def test_runs_never_go_backwards_or_overwrite_each_other(line):
    assert codes(f"{line}, bursts=2, len=32", "3510") == ["operand"]


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("VMAX a[0], a[0], a[8], repeat=8, blk=[1, 2, 2], rep=[8, 16, 16]", []),
        ("VADDS a[0], a[0], 1, repeat=2, blk=[2, 1], rep=[16, 8]", ["alias"]),
        ("VADDS a[0], a[8], 1, count=256", []),
        ("VADDS a[8], a[0], 1, count=64", ["alias"]),
        ("VCADD a[64], a[0], repeat=1", []),
        ("VCADD a[8], a[0], repeat=4", []),
        ("VCADD a[64], a[0], repeat=2", ["alias"]),
        (".tile over ub u8[4096] @ a\nVCMPS over[32], a, 0, count=256", []),
        (".tile over ub u8[4096] @ a\nVCMPS over[256], a, 0, count=256", ["alias"]),
        (".tile over ub u8[4096] @ a\nVSEL a[0], over[0], a[8], d, count=128", ["alias"]),
        (".tile half ub f16[2048] @ a\nVAXPY a[0], half[64], 2, count=64", ["alias"]),
    ],
)
def test_overlap_follows_the_order_of_repeats(line, found):
    assert codes(line, "2201") == found


@given(
    starts=st.tuples(*[st.integers(0, 12)] * 2),
    blk=st.tuples(*[st.integers(1, 2)] * 2),
    rep=st.tuples(*[st.sampled_from([8, 16])] * 2),
    line=st.sampled_from(["VMULS {}, {}, 2", "VLRELU {}, {}, 2", "VSEL {}, bits, {}, 5"]),
)
def test_work_in_place_that_is_clean_gives_what_blocks_in_turn_would(starts, blk, rep, line):
    x = -np.arange(512, dtype=np.float32)
    blocks = x.reshape(64, 8).copy()
    for repeat in range(2):
        for block in range(8):
            to, source = (s + repeat * r + block * b for s, r, b in zip(starts, rep, blk, strict=True))
            values = blocks[source]
            blocks[to] = np.where(np.arange(8) < 4, values, 5) if "VSEL" in line else 2 * values
    text = f""".sync auto
    .inout x f32[512]
    .tile a ub f32[512]
    .tile bits ub u8[32], fill=15
    COPY a, x
    {line.format(*(f"a[{8 * start}]" for start in starts))}, repeat=2, blk={list(blk)}, rep={list(rep)}
    COPY x, a"""
    try:
        outcome = asmvm.assemble(text, arch="2201").run({"x": x}).outputs["x"].tolist()
    except asmvm.KernelError as error:
        outcome = {each.code for each in error.diagnostics}
    assert outcome in (blocks.ravel().tolist(), {"alias"})


@pytest.mark.parametrize(
    ("arch", "body", "found"),
    [
        ("2201", "VCMP bits, a, a\nVSEL d, bits, a, a", []),
        ("2201", "VCMP bits, a, a\nVSEL d, bits, a, a, count=64", []),
        ("2201", "VCMP bits, a, a\nVSEL d, bits, a, a, mode=0", ["race"]),
        ("2201", "VDUP a, 2\nVSEL d, bits, a, a, mode=0", []),
        ("2201", "VSEL d, bits, a, a\nVDUP d, 2", []),
        ("2201", "VSEL d, bits, a, a, repeat=2\nVDUP d, 2", ["race"]),
        ("2201", "VSEL d, bits, a, 1\nVDUP d, 2", ["race"]),
        ("2002", "VSEL d, bits, a, 1\nVDUP d, 2", []),
    ],
)
def test_the_barriers_of_a_select(arch, body, found):
    assert codes(body, arch, sync="manual") == found


@pytest.mark.parametrize(("arch", "top", "found"), [("2002", 248, ["clobbered"]), ("2201", 184, [])])
def test_a_broadcast_may_work_in_the_top_of_ub(arch, top, found):
    body = f".tile t ub f32[64] @ {top * 1024}\nVDUP t, 1\nVBRCB d, a, repeat=1\nCOPY x[0], t"
    assert codes(body, arch) == found
