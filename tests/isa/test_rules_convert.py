"""What the vendor's libraries ask of conversions and register instructions, and what they compute."""

import math

import numpy as np
import pytest

import asmvm
from asmvm_isa import dtypes

TYPES = {dtype.name: dtype.numpy for dtype in dtypes.ALL if not dtype.is_encoded}
REFUSED, BAD_TYPE, WARNED = ["operand"], ["unsupported-dtype"], ["debug-assert"]


def codes(tiles, lines, arch, sync="auto"):
    """`tiles` has declarations such as `a f32[8, 64]`, separated by semicolons. All start defined."""
    head = "".join(
        ".tile {} ub {}{}\n".format(*each.strip().split(" ", 1), "" if "@" in each else ", fill=1")
        for each in tiles.split(";")
    )
    try:
        found = asmvm.assemble(head + lines, arch=arch, sync=sync).run().diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return sorted({each.code for each in found})


def converted(line, source, value, result, arch):
    text = f""".in x {source}[64]
    .out z {result}[64]
    .tile a ub {source}[64]
    .tile d ub {result}[64]
    .tile t ub i32[64]
    COPY a, x
    {line}
    COPY z, d"""
    outcome = asmvm.assemble(text, arch=arch, sync="auto").run([np.full(64, value, TYPES[source])])
    assert outcome.diagnostics == []
    return float(outcome.outputs["z"][0])


@pytest.mark.parametrize(
    ("source", "value", "result", "options", "on_2201", "on_3510"),
    [
        ("f16", 300, "i8", "", 44, 44),
        ("f16", 300, "u8", "", 44, 44),
        ("f16", 300, "i8", ", sat=on", 127, 127),
        ("f16", 40000, "i16", "", 40000 - 2**16, 40000 - 2**16),
        ("f32", 70000, "i16", "", 4464, 4464),
        ("i32", 70000, "i16", "", 4464, 4464),
        ("i64", 2**32 + 5, "i32", "", 5, 5),
        ("f32", 3e9, "i32", "", 2**31 - 1, 2**31 - 1),
        ("f32", 3e9, "i32", ", sat=off", 2**31 - 1, 3e9 - 2**32),
        ("f32", 3e9, "i32", ", t, sat=off", 3e9 - 2**32, 3e9 - 2**32),
        ("f32", math.inf, "i16", "", 32767, -1),
        ("f32", math.inf, "i16", ", t", -1, -1),
        ("f16", -math.inf, "i8", ", t", 0, 0),
        ("f32", 2**32 + 1024, "i16", ", t", -1, 1024),
        ("f32", 2.75, "i32", ", round=none", 2, 2),
        ("f32", 2.75, "i32", ", round=odd", 2, 2),
        ("f32", 2.75, "f32", ", round=none", 3, 3),
        ("f32", 2048.5, "f16", ", round=odd", 2050, 2050),
        ("f32", 256.5, "bf16", ", round=odd", 256, 256),
        ("f32", 1e6, "f16", "", math.inf, 65504),
        ("f32", 1e6, "f16", ", sat=on", math.inf, 65504),
        ("f32", 1e6, "f16", ", sat=off", math.inf, math.inf),
    ],
)
def test_values_of_tcvt(source, value, result, options, on_2201, on_3510):
    found = [converted(f"TCVT d, a{options}", source, value, result, arch) for arch in ("2201", "3510")]
    assert found == [on_2201, on_3510]


@pytest.mark.parametrize(
    ("arch", "line", "source", "value", "result", "expected"),
    [
        ("3003", "TCVT d, a, round=none", "f32", 2.75, "i32", 3),
        ("cpu", "TCVT d, a, round=none", "f32", 2.75, "i32", 2),
        ("3510", "TCVT d, a, round=floor", "f32", 1.99, "f8e4m3", 2),
        ("3510", "TCVT d, a", "i32", 300, "u8", 255),
        ("2201", "TCVT d, a, round=floor", "i32", 2051, "f16", 2052),
        ("2201", "VCAST d, a, round=none", "f16", 2.75, "i8", 3),
        ("2201", "VCAST d, a", "f16", 300, "i8", 127),
        ("2201", "VCAST d, a, round=floor, scale=0.5", "i32", 4102, "f16", 2052),
        ("3510", "VCAST d, a, scale=0.1", "i32", 10240, "f16", 1024),
        ("3002", "VCAST d, a, round=floor", "i32", 2051, "f16", 2050),
    ],
)
def test_values_on_one_chip(arch, line, source, value, result, expected):
    assert converted(line, source, value, result, arch) == expected


@pytest.mark.parametrize(
    ("arch", "source", "result", "legal", "illegal"),
    [
        ("2201", "f16", "f32", "round=none", "round=rint"),
        ("2201", "f32", "i32", "round=rint", "round=none"),
        ("2201", "f32", "bf16", "round=trunc", "round=odd"),
        ("2201", "i32", "f16", "scale=1", "round=none"),
        ("2201", "f32", "f16", "round=odd", "scale=1"),
        ("3510", "f32", "f8e5m2", "round=rint", "round=ceil"),
        ("3510", "i32", "i16", "round=none", "round=trunc"),
        ("2002", "f32", "f16", "round=none", "round=rint"),
        ("2002", "f16", "i16", "round=rint", "round=floor"),
        ("1001", "f16", "i8", "round=floor", "round=rint"),
        ("3002", "i32", "f16", "round=ceil", "scale=1"),
    ],
)
def test_options_of_vcast(arch, source, result, legal, illegal):
    tiles = f"a {source}[64]; d {result}[64]"
    assert [codes(tiles, f"VCAST d, a, {each}", arch) for each in (legal, illegal)] == [[], REFUSED]


def test_the_kirins_lack_odd_but_for_f16():
    assert codes("a f32[64]; d i32[64]", "TCVT d, a, round=odd", "3003") == REFUSED
    assert codes("a f32[64]; d f16[64]", "TCVT d, a, round=odd", "3003") == []


COLUMN = "f32[8, 1], layout=col"
QUANT = f"a f32[8, 64]; q i8[8, 64]; u u8[8, 64]; t f32[8, 64]; s {COLUMN}; rows f32[8, 8]"
DEQUANT = f"q i8[8, 128]; d f32[8, 128]; s {COLUMN}; rows f32[8, 8]"
RELU = "a i32[8, 64]; b i32[8, 64]; d f16[8, 64]; t i32[8, 64]; f f32[8, 64]"
STORE = "\n.out z {}[8, 32]\nTSTORE z, {}"


@pytest.mark.parametrize(
    ("tiles", "lines", "on_2201", "on_3510"),
    [
        (f"a {COLUMN}; d i32[8, 1], layout=col", "TCVT d, a", REFUSED, []),
        ("a f32[16, 16], layout=col; d f16[16, 16], layout=col", "TCVT d, a", REFUSED, []),
        ("a f32[16, 16], layout=col; d f16[16, 16]", "TCVT d, a", REFUSED, REFUSED),
        ("a f32[32, 16], layout=col; d f16[16, 16], layout=col", "TCVT d, a", REFUSED, REFUSED),
        ("a f32[4, 64]; d f16[4, 32]", "TCVT d, a", [], REFUSED),
        ("a f32[4, 64], valid=[4, 32]; d f16[4, 32]", "TCVT d, a", [], []),
        ("a f32[4, 128]; d f16[4, 128] @ a", "TCVT d, a", [], []),
        ("a f32[4, 96]; d f16[4, 96] @ a", "TCVT d, a", ["alias"], []),
        ("a f32[4, 128]; d f16[4, 128] @ a + 256", "TCVT d, a", ["alias"], ["alias"]),
        ("d f32[1, 64]; a f16[1, 64] @ d", "TCVT d, a", [], []),
        ("d f32[1, 128]; a f16[1, 128] @ d", "TCVT d, a", ["alias"], ["alias"]),
        ("a f32[4, 32]; d i16[4, 32]; t i32[4, 32]", "TCVT d, a, t", [], []),
        ("a f32[4, 32]; d i16[4, 32]; t i32[3, 32]", "TCVT d, a, t", REFUSED, []),
        ("a f32[4, 32]; d i16[4, 32]; t i32[8]", "TCVT d, a, t, sat=on", [], []),
        ("a f16[4, 32]; d i8[4, 32]; t u8[192]", "TCVT d, a, t", [], []),
        ("a f16[4, 32]; d i8[4, 32]; t u8[160]", "TCVT d, a, t", REFUSED, []),
        ("a f32[8, 64]; d f16[8, 64]", "TADDRELUCONV d, a, a[0:4, :]", WARNED, WARNED),
        ("a f32[16, 16], layout=col; d f16[16, 16]", "TSUBRELUCONV d, a, a", REFUSED, REFUSED),
        (QUANT, "TQUANT q, a, s, t", [], []),
        (QUANT, "TQUANT u, a, s, t, s", [], []),
        (QUANT, "TQUANT q, a, rows, t", REFUSED, REFUSED),
        (QUANT, "TQUANT u, a, s, rows", REFUSED, REFUSED),
        (QUANT, "TQUANT q, a, rows[0:1, :], t", WARNED, []),
        (QUANT, "TQUANT u, a, s, t, quant_type=int8_sym", BAD_TYPE, BAD_TYPE),
        (QUANT, "TQUANT q, a, s, t" + STORE.format("f32", "a[:, 0:32]"), ["uninit"], []),
        (DEQUANT, "TDEQUANT d, q, rows, rows", [], []),
        (DEQUANT, "TDEQUANT d, q, s, rows", REFUSED, REFUSED),
        (DEQUANT, "TDEQUANT d[0:4, :], q[0:4, :], s, s", [], WARNED),
        (DEQUANT, "TDEQUANT d[:, 0:64], q, s, s", WARNED, WARNED),
        (
            DEQUANT,
            "TDEQUANT d[:, 0:96], q[:, 0:96], s, s" + STORE.format("f32", "d[:, 96:128]"),
            [],
            ["uninit"],
        ),
        (DEQUANT, "TDEQUANT d[:, 0:32], q[:, 0:32], s, s" + STORE.format("f32", "d[:, 32:64]"), [], []),
    ],
)
def test_tile_routines(tiles, lines, on_2201, on_3510):
    assert [codes(tiles, lines, arch) for arch in ("2201", "3510")] == [on_2201, on_3510]
    assert "alias" in on_3510 or codes(tiles, lines, "cpu") in ([], on_3510 * ("TQUANT u" in lines))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("TADDDEQRELU d, a, b, 1, t", []),
        ("TADDDEQRELU d, a, a, 1, t", []),
        ("TADDDEQRELU d, a, b, 1, f", BAD_TYPE),
        ("TADDDEQRELU d, a, b, 1, t" + STORE.format("i32", "a[:, 0:32]"), ["uninit"]),
        ("TADDDEQRELU d, a, b, 1, t" + STORE.format("i32", "b[:, 0:32]"), ["uninit"]),
    ],
)
def test_dequantized_relu_works_in_its_sources(lines, expected):
    assert codes(RELU, lines, "2201") == expected


@pytest.mark.parametrize(
    ("tiles", "lines", "is_clean"),
    [
        (RELU, "TEXPANDS a, 1\nTCVT d, a", True),
        (RELU, "TEXPANDS a, 1\nTCVT f, a", False),
        ("a f16[64]; d i16[64]; t i32[64]", "TCVT d, a, t\nTADD d, d, d", True),
        ("a f32[64]; d i16[64]; t i32[64]", "TCVT d, a, t\nTADD d, d, d", False),
        (DEQUANT, "TEXPANDS rows, 1\nTDEQUANT d, q, rows, rows\nTABS d, d", True),
        (DEQUANT, "set_flag V, S, 1\nTDEQUANT d, q, s, s\nwait_flag V, S, 1", True),
        (DEQUANT, "set_flag V, S, 0\nTDEQUANT d, q, s, s\nwait_flag V, S, 0", False),
    ],
)
def test_barriers_and_flags_within_routines(tiles, lines, is_clean):
    assert (codes(tiles, lines, "2201", sync="manual") == []) == is_clean


@pytest.mark.parametrize(
    ("legal", "illegal", "expected"),
    [
        ("RCAST f8e4m3_, f32_, p", "RCAST f8e4m3_, f32_, p, round=floor", REFUSED),
        ("RCAST f16_, f32_, p, round=none", "RCAST bf16_, f32_, p, round=none", REFUSED),
        ("RCAST f32_, f16_, p, round=odd", "RCAST f32_, i32_, p, round=none", REFUSED),
        ("RCAST f32_, i32_, p", "RCAST f16_, i32_, p", BAD_TYPE),
        ("RTRUNC f32_, f32_, p", "RCAST f32_, f32_, p", BAD_TYPE),
        ("RTRUNC f16_, f16_, p, round=none", "RTRUNC f16_, f16_, p, round=odd", REFUSED),
        ("RSHL u32_, u32_, i32_, p", "RSHL u32_, u32_, u32_, p", BAD_TYPE),
        ("RPACK u16_, i32_", "RPACK i16_, i32_", BAD_TYPE),
        ("RUNPACK i32_, i16_", "RUNPACK u32_, i16_", BAD_TYPE),
        ("RUNPACK u32_, u16_", "RUNPACK i32_, u16_", BAD_TYPE),
        ("RMOV f32_, i32_, p, merge=merging", "RMOV f32_, i32_, p", REFUSED),
        ("RLOAD i32_, t[0], dist=brc", "RLOAD i64_, t[0], dist=brc", REFUSED),
        ("RSTORE t[0], i32_, p, dist=first_element", "RSTORE t[0], i64_, p, dist=first_element", REFUSED),
    ],
)
def test_register_instructions(legal, illegal, expected):
    def verdict(line, arch):
        names = [name for name in TYPES if f" {name}_" in line]
        declarations = "".join(f".vreg {name} {name}_\n" for name in names)
        fills = "".join(f"RDUP {name}_, 1\n" for name in names)
        return codes("t i64[32]", f"{declarations}.preg u8 p\nVF\nRMASK p\n{fills}{line}\nENDVF", arch)

    assert [verdict(legal, "3510"), verdict(illegal, "3510"), verdict(illegal, "cpu")] == [[], expected, []]
