"""What fails a run, what only warns, and how each reaches a caller in Python."""

import pickle
import warnings

import numpy as np
import pytest

import asmvm
from asmvm.registry import catalog
from asmvm.testing import assert_verdict

GOES_ON = ".out after i32[1]\nST after[0], 7"
DISPUTED = """
.sync auto
.tile a ub f32[8, 8], fill=1, valid=[4, 8]
.tile b ub f32[8, 8], fill=1
TADD b, b, a  ;! debug-assert
"""


def failure(text, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text, **options).run(seed=0)
    return caught.value


@pytest.mark.parametrize("code", ["uninit", "unwritten", "truncated", "clobbered", "leftover-flag"])
def test_a_fault_fails_the_run_which_goes_on_and_can_be_waived(code):
    text = f"{catalog.entry(code).example.faulty().kernel}\n{GOES_ON}"
    error = failure(text)
    assert {(each.code, each.severity) for each in error.diagnostics} == {(code, "error")}
    assert error.result.outputs["after"] == [7]
    for result in (
        asmvm.assemble(text).run(seed=0, allow=code),
        asmvm.assemble(f".allow {code}\n{text}\n.endallow").run(seed=0),
    ):
        assert (result.diagnostics, list(result.waived)) == ([], [code])


def test_only_what_the_sources_dispute_is_a_warning():
    codes = {code for code, entry in catalog.entries().items() if entry.severity == "warning"}
    # The manual pairs AllocTensor with FreeTensor, yet its layernorm and softmaxflashv3 examples keep one.
    assert codes == {"missing-dsb", "debug-assert", "leak"}


@pytest.mark.parametrize(
    ("lines", "where"),
    [
        ("TEXPANDS a[1][:, 0:48], 1\nTSTORE z[16, 0], a[1]", "from `a[0:16, 48:64]` to `z[16:32, 48:64]`"),
        ("TEXPANDS a[0][0:15, :], 1\nTSTORE z[2, 0], a[0][8:16, :]", "from `a[15, 0:64]` to `z[9, 0:64]`"),
        (
            "TEXPANDS a[0][0:8, 0:8], 1\nTSTORE z[0, 0], a[0]",
            "from part of `a[0:16, 0:64]` to part of `z[0:16, 0:64]`",
        ),
        (
            "TEXPANDS a[1][:, 0:48], 1\nCOPY z[5, 0], a[1][3, 0], count=64",
            "from `a[3, 48:64]` to `z[5, 48:64]`",
        ),
        ("TEXPANDS a[0][:, 0:56], 1\nTSTORE flat[0, 0], a[0][0:1, :]", "from `a[0, 56:64]` to `z[0, 56:64]`"),
        ("LD r, a[0][0, 0]\nST z[3, 4], r", "1 undefined element to `z[3, 4]`"),
    ],
)
def test_uninit_names_the_rows_and_columns(lines, where):
    head = ".sync auto\n.inout z f32[32, 64]\n.view flat f32[1, 2048] @ z\n.reg f32 r\n"
    (found,) = failure(f"{head}.tile a ub f32[16, 64], slots=2\n{lines}", arch="3510").diagnostics
    assert found.message.endswith(where)
    assert "`.allow uninit`" in found.help


def test_in_a_flat_buffer_the_rows_are_those_of_the_view():
    (found,) = failure(
        ".sync auto\n.inout z f32[256]\n.view v f32[8, 32] @ z\n.tile a ub f32[4, 16]\n"
        "TEXPANDS a[:, 0:8], 1\nTSTORE v[2, 16], a",
        arch="3510",
    ).diagnostics
    assert found.message.endswith("from `a[0:4, 8:16]` to `[0:4, 8:16]` of the window at `z[80]`")


def test_an_undefined_branch_is_not_called_padding():
    (found,) = failure(".tile a ub i32[8]\n.reg r\nLD r, a[0]\nIF r\nNOP\nENDIF").diagnostics
    assert found.code == "uninit" and "padding" not in found.help


def test_python_shows_a_warning_at_the_callers_line():
    with pytest.warns(asmvm.KernelWarning) as shown:
        result = asmvm.assemble(DISPUTED).run()
    assert [each.message.diagnostic for each in shown] == result.diagnostics
    assert (shown[0].filename, str(shown[0].message)) == (__file__, str(result.diagnostics[0]))
    assert pickle.loads(pickle.dumps(shown[0].message)).diagnostic.code == "debug-assert"


def test_a_warning_that_is_waived_or_reported_otherwise_is_not_shown(tmp_path):
    (tmp_path / "k.asm").write_text(DISPUTED)
    with warnings.catch_warnings(action="error"):
        assert asmvm.assemble(DISPUTED).run(allow="debug-assert").waived == {"debug-assert": 1}
        assert_verdict(tmp_path / "k.asm")
        error = failure(f"{DISPUTED}set_flag MTE2, V, 0")
    assert [each.severity for each in error.diagnostics] == ["warning", "error"]


def test_a_comment_that_reads_like_code_is_refused_unless_it_is_meant():
    program = ".out z i32[1]\n.reg n\n{}\nST z[0], n"
    (found,) = failure(program.format("n = 8 // 2")).diagnostics
    assert (found.code, found.severity, found.line) == ("syntax", "error", 3)
    assert asmvm.assemble(program.format("n = 8 // 2")).run(allow="syntax").waived == {"syntax": 1}
    for meant in ("n = 8 # 2", ".allow syntax\nn = 8 // 2\n.endallow"):
        np.testing.assert_array_equal(asmvm.assemble(program.format(meant)).run().outputs["z"], [8])


@pytest.mark.parametrize("text", ["", " \n\t\n", "\ufeff", "; one\n// two\n# three", "/* NOP\nNOP */"])
def test_a_program_with_no_statement_is_refused(text):
    (found,) = failure(text).diagnostics
    assert (found.code, found.message) == ("input", "the program has no statement")


def test_an_included_file_may_be_empty(tmp_path):
    (tmp_path / "empty.inc").write_text("; Nothing yet.\n")
    (tmp_path / "k.asm").write_text('.include "empty.inc"\nNOP')
    assert asmvm.load(tmp_path / "k.asm").run().steps == 1


def test_a_doubtful_race_does_not_hide_a_sure_one_of_the_same_line():
    text = (
        ".blocks 2\n.out y f32[16, 16]\n.tile sum l0c f32[16, 16], fill=1\nFOR i, 0, 2\nTSTORE y, sum\nENDFOR"
    )
    found = failure(text).diagnostics
    assert [(each.code, each.severity) for each in found] == [("race", "warning"), ("race", "error")]
