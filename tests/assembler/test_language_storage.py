"""Declarations, references, views and the placement of tiles."""

import numpy as np
import pytest

import asmvm
from language_kit import addresses, assert_marks, diagnostics, value_of_r

X = np.arange(16 * 16, dtype=np.float32).reshape(16, 16)


def through_a_tile(lines, shape):
    """What `lines` put in the tile `t`, given `X` as `x`."""
    text = f".sync auto\n.in x f32[16, 16]\n.out z f32{list(shape)}\n.tile t ub f32{list(shape)}\n"
    result = asmvm.assemble(text + lines.replace(" | ", "\n") + "\nTSTORE z, t").run([X])
    assert not result.diagnostics
    return result.outputs["z"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("TLOAD t, x", X),
        ("TLOAD t, x[2:6, 8:]", X[2:6, 8:]),
        ("TLOAD t, x[:3, :]", X[:3]),
        ("TLOAD t, x[5, :]", X[5]),
        ("TLOAD t, x[3, 5]", X[3:7, 5:13]),
        ("TLOAD t[:, :8], x[0, 8] | TLOAD t[:, 8:], x[0, 0]", np.roll(X, 8, axis=1)),
        (".view v f32[32, 8] @ x | TLOAD t, v[1:4, :]", X.reshape(32, 8)[1:4]),
        (".view v f32[4, 8] @ x[1, 2], strides=[32, 1] | TLOAD t, v", X[1:9:2, 2:10]),
        (".view v f32[2, 8, 16] @ x | TLOAD t, v[:, 0:2, :]", X[[0, 1, 8, 9]]),
        (".view v f32[8, 16] @ x[8, 0] | .view w f32[16] @ v[1, 0] | TLOAD t, w", X[9]),
        (".reg i | i = 2 | .view v f32[16] @ x[i, 0] | i = 5 | TLOAD t, v", X[2]),
        ("FOR i, 0, 4 | .view v f32[1, 16] @ x[3 * i, 0] | TLOAD t[i, :], v | ENDFOR", X[0:12:3]),
        (
            ".tile s ub f32[2, 8], slots=2 | TLOAD s[0], x[0, 0] | TLOAD s[1], x[4, 0] | TMOV t, s[1]",
            X[4:6, :8],
        ),
        (".tile s ub f32[4, 16] | .tile u ub f32[16] @ s + 128 | TLOAD s, x[0, 0] | TMOV t, u", X[2]),
        (".macro row from | TLOAD t, from[7, :] | .endm | row x", X[7]),
        (".macro get part | TLOAD t, part | .endm | get x[1:3, :]", X[1:3]),
    ],
)
def test_reference_names_these_elements(lines, expected):
    np.testing.assert_array_equal(through_a_tile(lines, expected.shape), expected)


def test_view_reinterprets_bytes():
    assert value_of_r(".inout x f32[4] = 1.0\n.view v u16[8] @ x\nLD r, v[3]") == 0x3F80


def test_parameters_defaults_and_open_sizes():
    kernel = asmvm.assemble("""
        .const N = 2
        .in x i32[?, N]
        .work scratch i32[4]
        .out z i32[1]
        .param n i32 = 100
        .inout w i32[2] = 7
        ST z[0], sizeof(x) + n * N
    """)
    assert [each.name for each in kernel.parameters] == ["x", "n", "w"]
    outputs = kernel.run({"x": np.zeros((3, 5), np.int32)}).outputs
    assert {name: array.tolist() for name, array in outputs.items()} == {"z": [560], "w": [7, 7]}


@pytest.mark.parametrize(
    ("defines", "value"), [({}, 16), ({"N": 5}, 20), ({"N": "0x10", "T": "half"}, 32), ({"T": np.int8}, 4)]
)
def test_overrides(defines, value):
    assert (
        value_of_r(".const N = 4\n.const T = f32\n.const B = N * sizeof(T)\nr = B", defines=defines) == value
    )


@pytest.mark.parametrize(
    ("defines", "code"), [({"n": 1}, "name"), ({"N": "1 +"}, "input"), ({"N": []}, "input")]
)
def test_bad_override(defines, code):
    assert [found.code for found in diagnostics(".const N = 4", defines=defines)] == [code]


@pytest.mark.parametrize(
    "lines",
    [
        ".arch 9999 ;! name",
        ".tile a ub f32[8] | .arch 3510 ;! syntax",
        ".blocks 0 ;! operand",
        ".sync never ;! operand",
        ".const N ;! syntax",
        ".const N = M ;! name | .const M = 1",
        ".const N = 1 | .reg N ;! name",
        ".in x f32 ;! syntax",
        ".const N 4 ;! syntax | .in f32 x[8] ;! syntax | PRINT x, N | .reg f32 r | r = b ;! name",
        ".param n u8 = 300 ;! operand",
        ".inout w i32[4] = 0.5 ;! operand",
        ".in x f32[-1] ;! operand",
        ".in x f32[1 << 40] ;! limit",
        ".out z f32[?] ;! operand",
        ".tile a f32[8, 8] ;! syntax",
        ".tile a gm f32[8, 8] ;! operand",
        ".tile a ub f32[2, 8, 8] ;! operand",
        ".tile a ub f32[8, 7] ;! operand",
        ".tile a ub f32[7, 8], layout=col ;! operand",
        ".tile a ub f32[8, 8], valid=[9, 8] ;! operand",
        ".tile a ub f32[8, 8], colour=red ;! operand",
        ".tile a ub f32[8, 8] @ 16 ;! misaligned | TEXP a, a",
        ".tile a ub f32[8, 8] @ sizeof(ub) - 32 ;! out-of-bounds | TEXP a, a",
        ".tile a ub f32[8, 8] | .tile b ub f32[8] @ a + 4 ;! misaligned",
        ".tile a ub f32[8, 8] | .tile b l1 f32[16, 8] @ a ;! operand",
        ".tile a ub f32[128, 256] | .tile b ub f32[128, 256] ;! out-of-bounds",
        ".tile a ub f32[8, 8] | TASSIGN a, 8 ;! misaligned",
        ".tile a ub f32[8, 8] | .tile b ub f32[8] | TASSIGN b, addr(a) ;! operand",
        ".tile a ub f32[8, 8], slots=2 | TEXP a, a ;! operand | TEXP a[2], a[0] ;! out-of-bounds",
    ],
)
def test_bad_declaration(lines):
    assert_marks(lines.replace(" | ", "\n"))


def test_bad_references_are_found_at_assembly():
    assert_marks("""
        .in x f32[16, 16]
        .out z f32[16, 16]
        .view v f32[8, 8] @ x[15, 0]
        .tile a ub f32[8, 8]
        .tile moved ub f32[8, 8]
        .reg r
        TASSIGN moved, 0
        TLOAD a, x[8, 8]
        TLOAD a, x[9, 8]            ;! out-of-bounds
        TLOAD moved, x[8, 9]        ;! out-of-bounds
        TLOAD a, x[-8:0, 0:8]       ;! out-of-bounds
        TLOAD a, x[8:0, 0:8]        ;! out-of-bounds
        TSTORE z[12:20, 0:8], a     ;! out-of-bounds
        TLOAD a, v                  ;! out-of-bounds
        TLOAD a, x[0:8, 0:4]        ;! operand
        TLOAD a, x[0]               ;! operand
        TLOAD a, x[0][0]            ;! operand
        TSTORE v, a                 ;! operand
        TEXP a[0:9, :], a           ;! out-of-bounds
        LD r, x[16, 0]              ;! out-of-bounds
        FOR i, 0, 2
            TLOAD a, x[16, 0]       ;! out-of-bounds
        ENDFOR
        IF r
            TLOAD a, x[16, 0]
        ENDIF
    """)


def test_a_size_that_an_array_may_set_is_not_held_against_the_program():
    text = ".const N = 1\n.in x f32[N]\n.tile a ub f32[8]\nTLOAD a, x[0]"
    assert not asmvm.assemble(text).run([np.ones(8, np.float32)]).diagnostics
    assert [found.code for found in diagnostics(text, defines={"N": 7})] == ["out-of-bounds"]


def test_tiles_are_placed_downward_in_order():
    at = addresses(".tile a ub f32[8, 8]\n.tile b ub f16[16], slots=2\n.tile c l1 f16[16, 16]")
    assert at["a"] - at["b"] == 64
    assert 128 * 1024 < at["a"] <= 192 * 1024 - 256


@pytest.mark.parametrize(
    "obstacle",
    [
        ".tile b ub f32[8, 8] @ TOP",
        ".tile b ub f32[8, 8] | TASSIGN b, 0 | TASSIGN b, TOP",
        ".tile b ub f32[8] @ 0 | .tile c ub f32[8, 8] @ b + TOP",
        ".tile b ub f32[8] @ 0 | .tile c ub f32[8, 8] | TASSIGN c, addr(b) + TOP",
    ],
)
def test_placement_keeps_clear_of_constant_addresses(obstacle):
    top = addresses(".tile a ub f32[8, 8]")["a"]
    assert (
        addresses(f".const TOP = {top}\n.tile a ub f32[8, 8]\n" + obstacle.replace(" | ", "\n"))["a"]
        == top - 256
    )


def test_an_alias_follows_its_parent():
    text = """
        .tile a ub f32[8, 8], slots=2
        .tile b ub f32[4, 8] @ a[1] + 64
        .tile c ub f32[8] @ b + 32
        TASSIGN a, 0
        TASSIGN a, 1024
        r = addr(c)
    """
    assert value_of_r(text) == 1024 + 256 + 64 + 32


def test_use_before_the_first_tassign():
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(".tile a ub f32[8, 8]\nTEXPANDS a, 1\nTASSIGN a, 0").run()
    assert [(found.code, found.line) for found in caught.value.diagnostics] == [("operand", 2)]


@pytest.mark.parametrize("layout", ["nz", "zn", "zz", "nn"])
def test_fractal_layouts(layout):
    text = f"""
        .sync auto
        .out z i32[1024]
        .tile t ub i32[32, 32], layout={layout}
        .tile flat ub i32[1024] @ t
        FOR i, 0, 1024
            ST t[i / 32, i % 32], i
        ENDFOR
        TSTORE z, flat
    """
    height, width = (16, 8) if layout[1] == "z" else (8, 16)
    fractals = np.arange(1024).reshape(32 // height, height, 32 // width, width)
    order = {"z": (0, 2), "n": (2, 0)}[layout[0]] + {"z": (1, 3), "n": (3, 1)}[layout[1]]
    np.testing.assert_array_equal(asmvm.assemble(text).run().outputs["z"], fractals.transpose(order).ravel())


def test_the_caller_overrides_the_number_of_blocks():
    kernel = asmvm.assemble(".blocks 3\n.out z i32[1]\nIF BLOCK_IDX == 0\nST z[0], BLOCK_NUM\nENDIF")
    assert [kernel.run(blocks=blocks).outputs["z"][0] for blocks in (None, 2)] == [3, 2]
