"""Lines, comments, spellings, and how a mistake in them is shown."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmvm
from language_kit import assert_marks, diagnostics, value_of_r

PRELUDE = ".const ROWS = 8\n.reg n, m\n.in x f32[8, 8]\n.tile a ub f32[8, 8]\n.tile h ub f16[8, 16]\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_line_endings_and_byte_order_mark(tmp_path, ending, mark):
    path = tmp_path / "行.asm"
    path.write_bytes((mark + ending.join([".reg 行 ; 注释", "", "\t行 = 1", "oops"])).encode())
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.load(path)
    assert [(each.code, each.line) for each in caught.value.diagnostics] == [("unknown-op", 4)]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_are_named_as_the_cause(tmp_path, encoding):
    path = tmp_path / "kernel.asm"
    path.write_bytes("; 行求和\nNOP".encode(encoding))
    with pytest.raises(asmvm.KernelError, match="not UTF-8"):
        asmvm.load(path)


@pytest.mark.parametrize(
    "text",
    [
        "r = 7 ; seven",
        "r = 7 // seven",
        "r = 7 # seven",
        "r = 7 #",
        "r = /* not 6 */ 7",
        "r = 7\n/* r = 1\nr = 2 ; */",
        "r = 7 ; /* opens nothing\nNOP",
        "r = 7 ; (\nNOP",
        'r = 7\nASSERT r, "; // /* ( \\" #"',
        "r = (3 + ; three\n\n  4)",
        "r = max(\n  7,\n  2\n)",
        "mov r, 7",
        "MOV(r, 7);",
        "Add r, 3, 4",
        "ADD r, (3), (4)",
        "IF(1) == 1\nr = 7\nEndIf",
        "IF(0) || (1)\nr = 7\nENDIF",
        ".CONST N = SIZEOF(Half) + 5\nr = N",
        ".const n = 3\n.const N = 4\nr = n + N",
        ".const M = 3\n.const V = 4\nset_flag V, MTE3, 0\nwait_flag V, MTE3, 0\nr = M + V",
        ".const half = 7\n.const ub = 8\n.tile t ub half[ub, 16]\nr = half",
        ".reg ld, ST\nld = 3\nST = 4\nr = ld + ST",
        "here: r = 7",
    ],
)
def test_ways_to_write_seven(text):
    assert value_of_r(text) == 7


@pytest.mark.parametrize(
    "line",
    [
        "set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);",
        "set_flag mte2, v, EVENT_ID1 + 1",
        "pipe_barrier(PIPE_ALL);",
        "wait_flag(PIPE_V, PIPE_MTE3, (event_t)(n % 2));",
        "TEXPANDS(a, -INFINITY);",
        "pipe_barrier(PIPE_V); // all of V",
        "TCVT(h[:, 0:8], a, RoundMode::CAST_RINT);",
        "tcvt h[:, 0:8], a, ROUND=CAST_FLOOR",
        "pto::TADDS(a, a, 1.0f);",
        ".tile t UB half[16, 16], layout=BLayout::ColMajor, pad=PadValue::Zero",
    ],
)
def test_vendor_spellings(line):
    assert_marks(PRELUDE + line)


@pytest.mark.parametrize(
    "line",
    [
        "n = ROWS // 2",
        "n = ROWS // 2  // half of them",
        "n = ROWS // m ; why not",
        ".const HALF = ROWS // 2",
        ".if ROWS // 16\n.endif",
        "FOR i, 0, ROWS // 2\nENDFOR",
        "TEXP(a, a); TABS(a, a);",
        "TEXP(a, a); TABS(a, a) // both",
        "TEXP a, a ; TABS a, a",
        "n = 1; m = 2",
        "n = 1 ; m = 2",
        "n = 1 ; ASSERT n == 1",
        ".reg i; .reg j",
    ],
)
def test_comment_that_hides_code(line):
    (found,) = diagnostics(PRELUDE + line)
    assert (found.code, found.severity, found.line) == ("syntax", "error", 6)


@pytest.mark.parametrize(
    "line",
    [
        "n = ROWS // 8 rows in all",
        "n = ROWS // rows",
        "TLOAD a, x // 1",
        "TEXP(a, a); // TABS(a, a);",
        "TEXP a, a ; a = exp(a)",
        "ADD n, n, m ; n = n + m",
        "n += 1 ; n = n + 1",
        "TEXP a, a ; TABS would do too",
        "TEXP a, a ; add one, then stop",
        "IF n\nENDIF ; IF n",
        "; TEXP a, a",
    ],
)
def test_comment_that_is_prose(line):
    assert_marks(PRELUDE + line)


@pytest.mark.parametrize(
    ("line", "column", "advice"),
    [
        ("#if ROWS", 1, "`.if`"),
        ('#include "a.inc"', 1, "`.include`"),
        ("#define N 4", 1, "`.const`"),
        ("#remark", 1, "blank"),
        ("MOV n, #4", 8, "without `#`"),
        ("TLOAD a, x[ROWS // 2, 0]", 15, "write `/`"),
        ("TLOAD a, x[0:8:2, :]", 15, "no step"),
        ("TADD a\uff0c a, a", 7, "ASCII `,`"),
        ("TADD a, a 1", 11, "commas"),
        (".const K 4", 10, ".const NAME = VALUE"),
        (".in f32 y[8]", 1, ".in NAME TYPE"),
        ("IF n > 0:\nENDIF", 9, "`IF e`"),
        ("TADD a,, a", 8, "missing"),
        ("TADD<float>(a, a, a);", 5, "options"),
        ("/* why */ n = (1))", 18, "no bracket is open"),
        ("x[0, 0] = 1", 1, "`ST x[i], e`"),
        ("n++", 1, "`n += 1`"),
        ("n = 010", 5, "octal"),
        ('PRINT "open', 7, '`"`'),
        ("NOP /* open", 5, "`*/`"),
        (".til t ub f32[8]", 1, "`.tile`"),
        ("}", 1, "ENDFOR"),
    ],
)
def test_syntax_error_says_where_and_what_to_write(line, column, advice):
    (found,) = diagnostics(PRELUDE + line)
    assert (found.code, found.line, found.column) == ("syntax", 6, column)
    assert advice in found.help


def test_every_error_is_reported_once():
    assert_marks("""
        .tile a ub f32[8, 8]
        .tile b ub f33[8, 8]    ;! name
        TADD b, b, b
        TADD a, a, (a           ;! syntax
        TEXPP a, a              ;! unknown-op
        TEXP a, A               ;! name
        TEXP a                  ;! operand
        TADDS a, a, (1 +
                     $)         ;! syntax
    """)


def test_rendering_lines_carets_up_under_wide_characters_and_tabs():
    (found,) = diagnostics(".reg 行数\n\t行数 = 行数 + 列")
    assert str(found).split("\n") == [
        "error[name]: `列` is not declared",
        " --> <text>:2:12",
        "  |",
        "2 |     行数 = 行数 + 列",
        "  |                   ^^",
        "  |",
        "  = help: declare it before its first use",
    ]


def test_rendering_passes_no_terminal_escape():
    (found,) = diagnostics("oops ; \x1b[31m")
    assert "\x1b" not in str(found)


WORDS = """.const .tile .view .reg .in .param .macro .endm .if .else .endif FOR ENDFOR IF ELSE ENDIF BREAK
TLOAD TASSIGN TADD PRINT JMP a x n ROWS f32 ub 0 8 -1 1.5 "s" , , [ ] ( ) : ? @ = + / << // ; addr sizeof"""


@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join), max_size=20))
def test_any_text_gets_diagnostics_and_no_traceback(lines):
    text = PRELUDE + "\n".join(lines)
    for found in diagnostics(text):
        assert 1 <= found.line <= text.count("\n") + 1
        assert found.code in str(found)


def test_the_first_program_of_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")
    x = np.arange(128 * 64, dtype=np.float32).reshape(128, 64)
    result = asmvm.assemble(manual.split("```")[1].removeprefix("asm")).run([x])
    assert not result.diagnostics
    np.testing.assert_array_equal(result.outputs["z"], 2 * x)
