"""The Python interface: load, assemble, run, results and errors."""

import numpy as np
import pytest

import asmvm

SCALE = """\
.const T = f32
.const ROWS = 4
.in    x T[ROWS, 16]
.param factor f32 = 2.0
.inout total T[ROWS, 16] = 1
.out   y T[ROWS, 16]
.tile  a ub T[ROWS, 16]
.tile  b ub T[ROWS, 16]
    TLOAD a, x
    TLOAD b, total
    pipe_barrier ALL
    TMULS a, a, factor
    pipe_barrier V
    TADD b, b, a
    pipe_barrier ALL
    TSTORE y, a
    TSTORE total, b
"""
RACY = """\
.in   x f32[4, 16]
.out  y f32[4, 16]
.tile a ub f32[4, 16]
    TLOAD a, x
    TSTORE y, a
"""
DEPENDENT_VECTOR_WORK = """\
.arch 2201
.tile a ub f32[4, 16]
    TEXPANDS a, 1.0
    TADD a, a, a
"""
DOUBTFUL = ".tile l0 l0c f32[16, 16], fill=1\n.work w f32[16, 16]\nTSTORE w, l0\nTSTORE w, l0\n"
UNDEFINED_STORE = ".out y f32[4, 16]\n.tile a ub f32[4, 16]\nTSTORE y, a\n"


def ramp(rows=4, dtype=np.float32):
    return np.arange(rows * 16, dtype=dtype).reshape(rows, 16)


def failure(text, inputs=None, *, defines=None, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text, defines=defines).run(inputs, **options)
    return caught.value


def codes(outcome):
    return {diagnostic.code for diagnostic in outcome.diagnostics}


@pytest.fixture(params=["assemble", "load"])
def build(request, tmp_path):
    """Makes a kernel from text in each of the two ways."""

    def load(text, **options):
        path = tmp_path / "kernel.asm"
        path.write_text(text)
        return asmvm.load(path, **options)

    return load if request.param == "load" else asmvm.assemble


def test_outputs_hold_each_out_and_inout_buffer(build):
    result = build(SCALE).run({"x": ramp()})
    assert result.outputs.keys() == {"y", "total"}
    np.testing.assert_array_equal(result.outputs["y"], ramp() * 2, strict=True)
    np.testing.assert_array_equal(result.outputs["total"], ramp() * 2 + 1, strict=True)
    assert result.diagnostics == []


def test_defines_override_types_and_numbers(build):
    x = ramp(2, np.float16)
    result = build(SCALE, defines={"T": "f16", "ROWS": 2}).run({"x": x})
    np.testing.assert_array_equal(result.outputs["y"], x * 2, strict=True)


def test_arch_overrides_the_directive(build):
    assert codes(failure(DEPENDENT_VECTOR_WORK)) == {"race"}
    assert build(DEPENDENT_VECTOR_WORK, arch="a5").run().diagnostics == []


def test_sync_overrides_the_directive(build):
    assert build(".sync manual\n" + RACY, sync="auto").run([ramp()]).diagnostics == []


def test_parameters_are_the_inputs_in_declaration_order():
    assert [parameter.name for parameter in asmvm.assemble(SCALE).parameters] == ["x", "factor", "total"]


def test_a_list_of_inputs_follows_the_parameters():
    result = asmvm.assemble(SCALE).run([ramp(), 3.0, ramp()])
    np.testing.assert_array_equal(result.outputs["total"], ramp() * 4)


def test_warnings_come_back_in_the_result():
    (warning,) = asmvm.assemble(DOUBTFUL).run().diagnostics
    assert (warning.code, warning.severity, warning.line) == ("race", "warning", 4)


def test_a_seed_fixes_the_random_inputs():
    kernel = asmvm.assemble(SCALE)
    first, again, other = (kernel.run(seed=seed).outputs["y"] for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_random_floats_are_standard_normal():
    values = asmvm.assemble(".inout w f32[40000]").run(seed=0).outputs["w"]
    assert values.mean() == pytest.approx(0, abs=0.02)
    assert values.std() == pytest.approx(1, abs=0.02)
    assert np.mean(np.abs(values) < 1) == pytest.approx(0.6827, abs=0.01)


def test_a_seed_leaves_given_inputs_and_defaults_alone():
    result = asmvm.assemble(SCALE).run({"x": ramp()}, seed=5)
    np.testing.assert_array_equal(result.outputs["total"], ramp() * 2 + 1)


def test_without_a_seed_a_missing_input_is_an_error():
    error = failure(SCALE)
    assert codes(error) == {"input"}
    assert "x" in error.diagnostics[0].message


def test_the_callers_arrays_are_never_changed():
    x, total = ramp(), ramp()
    result = asmvm.assemble(SCALE).run({"x": x, "total": total})
    np.testing.assert_array_equal(x, ramp())
    np.testing.assert_array_equal(total, ramp())
    assert x.flags.writeable
    assert not np.shares_memory(result.outputs["total"], total)


def test_runs_of_one_kernel_are_independent():
    kernel = asmvm.assemble(SCALE)
    results = {k: kernel.run({"x": ramp() + k, "factor": k}) for k in (1, 2, 3)}
    for k, result in results.items():
        np.testing.assert_array_equal(result.outputs["total"], (ramp() + k) * k + 1)


def test_a_failed_run_leaves_nothing_behind():
    kernel = asmvm.assemble('.param ok i32\nset_flag V, MTE2, 0\nASSERT ok, "ok"\nwait_flag V, MTE2, 0\n')
    with pytest.raises(asmvm.KernelError):
        kernel.run([0])
    assert kernel.run([1]).diagnostics == []


@pytest.mark.parametrize(
    "x",
    [np.asfortranarray(ramp()), ramp(8)[::2], ramp()[::-1, ::-1], np.broadcast_to(ramp(1), (4, 16))],
    ids=["fortran", "strided", "reversed", "broadcast"],
)
def test_any_memory_order_is_accepted(x):
    result = asmvm.assemble(SCALE).run({"x": x, "total": x})
    np.testing.assert_array_equal(result.outputs["total"], x * 3)


@pytest.mark.parametrize(
    "inputs",
    [
        {"x": ramp(dtype=np.float64)},
        {"x": ramp(dtype=np.int32)},
        {"x": ramp().ravel()},
        {"x": ramp()[:, :8]},
        {"x": ramp(), "stranger": 1},
        {"x": ramp(), "factor": "two"},
        [ramp(), 1.0, ramp(), ramp()],
    ],
    ids=["wider type", "other type", "rank", "shape", "unknown name", "not a number", "too many"],
)
def test_a_wrong_input_is_refused_before_the_run(inputs):
    error = failure(SCALE, inputs)
    assert codes(error) == {"input"}
    assert error.result is None


def test_a_bare_constant_takes_its_size_from_the_array():
    kernel = asmvm.assemble(SCALE)
    for rows in (7, 4, 2):
        np.testing.assert_array_equal(kernel.run({"x": ramp(rows)}).outputs["y"], ramp(rows) * 2)


def test_a_defined_constant_keeps_its_value():
    assert codes(failure(SCALE, {"x": ramp(7)}, defines={"ROWS": 4})) == {"input"}


@pytest.mark.parametrize("rows", [(7, 2), (4, 2), (2, 4)])
def test_arrays_that_disagree_on_a_constant_are_refused(rows):
    assert codes(failure(SCALE, {"x": ramp(rows[0]), "total": ramp(rows[1])})) == {"input"}


def test_blocks_overrides_the_directive():
    kernel = asmvm.assemble('.blocks 4\nASSERT BLOCK_NUM == 1, "one block"\n')
    assert kernel.run(blocks=1).diagnostics == []


def test_max_steps_ends_a_long_run():
    counting = ".reg n\nFOR i, 0, 1000\nn += i\nENDFOR\n"
    assert codes(failure(counting, max_steps=100)) == {"step-limit"}
    assert asmvm.assemble(counting).run(max_steps=10_000).diagnostics == []


def test_unchecked_runs_ignore_ordering():
    result = asmvm.assemble(RACY).run([ramp()], check=False)
    assert result.diagnostics == []
    np.testing.assert_array_equal(result.outputs["y"], ramp())


def test_unchecked_runs_ignore_definedness():
    assert asmvm.assemble(UNDEFINED_STORE).run(check=False).diagnostics == []


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("TLOAD a, x[n, 0]", "out-of-bounds"),
        ("TASSIGN a, n", "misaligned"),
        ("wait_flag MTE2, V, n", "deadlock"),
    ],
)
def test_unchecked_runs_still_report(statement, code):
    text = f".in x f32[4, 16]\n.param n i32\n.tile a ub f32[4, 16]\nTASSIGN a, 0\n{statement}\n"
    assert codes(failure(text, [ramp(), 1], check=False)) == {code}


def test_the_error_text_is_the_rendered_report():
    report = str(failure(RACY, [ramp()]))
    for expected in ("error[race]", "TLOAD a, x", "TSTORE y, a", "MTE2, MTE3"):
        assert expected in report
    assert "\x1b" not in report


def test_the_error_carries_the_warnings_too():
    error = failure(DOUBTFUL + "set_flag FIX, M, 0")
    assert {(d.code, d.severity) for d in error.diagnostics} == {
        ("leftover-flag", "error"),
        ("race", "warning"),
    }


def test_the_error_carries_the_outputs_so_far():
    error = failure(SCALE + 'pipe_barrier ALL\nASSERT factor < 0, "stop"\nTSTORE y, b\n', {"x": ramp()})
    assert codes(error) == {"assert"}
    np.testing.assert_array_equal(error.result.outputs["y"], ramp() * 2)


def test_an_assembly_error_has_no_result(build):
    with pytest.raises(asmvm.KernelError) as caught:
        build("NOSUCH 1\n")
    assert codes(caught.value) == {"unknown-op"}
    assert caught.value.result is None


def test_a_missing_file_is_a_kernel_error(tmp_path):
    with pytest.raises(asmvm.KernelError, match=r"absent\.asm"):
        asmvm.load(tmp_path / "absent.asm")


def test_a_diagnostic_says_where_what_and_how_to_mend(tmp_path):
    path = tmp_path / "racy.asm"
    path.write_text(RACY)
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.load(str(path)).run([ramp()])
    (race,) = caught.value.diagnostics
    assert (race.code, race.severity, race.file, race.line) == ("race", "error", str(path), 5)
    assert 5 <= race.column <= len("    TSTORE y, a")
    assert "TSTORE" in race.message
    assert "set_flag" in race.help
    (other,) = (note for note in race.notes if note.line == 4)
    assert other.file == str(path)
    assert other.message
