"""Several devices: their memories, inputs and outputs, and the copies and signals between them."""

import warnings

import numpy as np
import pytest

import asmvm
from asmvm.cli import main

NEXT = "device=(DEVICE_IDX + 1) % DEVICE_NUM"
RING = f"""
.devices 2
.in    x f32[4, 8]
.out   y f32[4, 8]
.view  theirs f32[4, 8] @ y, {NEXT}
.tile  t ub f32[4, 8]
TPUT theirs, x, t
"""
SIGNALS = """
.devices 3
.inout s i32[32] = 0
.view  root i32[32] @ s, device=0
.reg   r
"""


def numbers(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def diagnose(text, inputs=None, **options):
    try:
        with warnings.catch_warnings(action="ignore"):
            return asmvm.assemble(text).run(inputs, **{"seed": 0, **options}).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def codes(text, **options):
    return [each.code for each in diagnose(text, **options)]


def test_each_device_has_its_inputs_and_outputs():
    kernel, x = asmvm.assemble(RING), numbers(3, 4, 8)
    np.testing.assert_array_equal(kernel.run([{"x": x[0]}, {"x": x[1]}]).outputs["y"], x[[1, 0]])
    np.testing.assert_array_equal(kernel.run({"x@1": x[1], "x": x[0]}, devices=3).outputs["y"], x[[0, 0, 1]])
    np.testing.assert_array_equal(kernel.run({"x": x[2]}, devices=1).outputs["y"], x[2])
    first, second = kernel.run(seed=0).outputs["y"]
    assert (first != second).all()


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ({"x@2": numbers(4, 8)}, {}, "`x@2` names no device"),
        ({"x@0": numbers(4, 8)}, {"seed": None}, "`x` is missing on device 1"),
        ([{}, {}, {}], {}, "inputs for 3 devices"),
        ({"x": numbers(4, 8), "x@1": numbers(8, 4)}, {}, "the array is [8, 4]"),
        (None, {"devices": 0}, "`devices` cannot be 0"),
        (None, {"devices": 65}, "64 at most"),
    ],
)
def test_bad_calls(inputs, options, message):
    (found,) = diagnose(RING, inputs, **options)
    assert message in found.message


@pytest.mark.parametrize("first", [".work w f32[8]", ".const N = DEVICE_NUM"])
def test_the_count_comes_first(first):
    assert codes(f"{first}\n.devices 2") == ["syntax"]


def test_a_view_needs_its_device():
    text = ".inout s i32[1] = 0\n.view v i32[1] @ s, device=1"
    assert (codes(text), codes(text, devices=2)) == (["out-of-bounds"], [])


def test_blocks_and_barriers_stay_within_a_device():
    text = """
    .devices 2
    .blocks 48
    .out y i32[48]
    .work w i32[48]
    .reg r
    ST_DEV w[47 - BLOCK_IDX], 100 * DEVICE_IDX + 47 - BLOCK_IDX
    DSB ALL
    FOR n, 0, DEVICE_IDX + 1
        SYNCALL
    ENDFOR
    LD_DEV r, w[BLOCK_IDX]
    ST_DEV y[BLOCK_IDX], r
    """
    outputs = asmvm.assemble(".tile t ub f32[8]\nTEXPANDS t, 0" + text).run().outputs
    np.testing.assert_array_equal(outputs["y"], [range(48), range(100, 148)])


def test_a_barrier_does_not_order_two_devices():
    (found,) = diagnose(RING + "SYNCALL\nTLOAD t, y")
    assert found.code == "race"
    assert all(f"(device {n})" in str(found) for n in (0, 1))


def test_an_output_must_be_written_on_every_device():
    (found,) = diagnose(".devices 2\n.out y i32[1]\nIF !DEVICE_IDX\nST_DEV y[0], 1\nENDIF")
    assert found.message == "`y[:]` on device 1 is never written"


@pytest.mark.parametrize("fast", [True, False])
def test_a_view_may_change_its_device_in_a_long_loop(fast):
    text = """
    .devices 3
    .inout y f32[300, 8] = 0
    .inout z i32[300] = 0
    .tile t ub f32[1, 8]
    TEXPANDS t, DEVICE_IDX + 1
    pipe_barrier ALL
    FOR n, 0, 300
        .view v f32[300, 8] @ y, device=(DEVICE_IDX + n) % 3
        TSTORE v[n, 0], t
        pipe_barrier MTE3
    ENDFOR
    FOR n, 0, 300
        .view w i32[300] @ z, device=(DEVICE_IDX + n) % 3
        ST_DEV w[n], DEVICE_IDX + 1
    ENDFOR
    """
    outputs = asmvm.assemble(text).run(fast=fast).outputs
    expected = (np.arange(3)[:, None] - np.arange(300)) % 3 + 1
    np.testing.assert_array_equal(outputs["y"][..., 7], expected)
    np.testing.assert_array_equal(outputs["z"], expected)


@pytest.mark.parametrize("copy", ["TPUT theirs, x", "TGET y, source"])
@pytest.mark.parametrize(
    ("tile", "tiles"), [("4, 16", "a"), ("4, 16", "a, b"), ("2, 24", "a"), ("16, 24", "a")]
)
def test_copies_go_in_pieces(copy, tile, tiles):
    kernel = asmvm.assemble(f"""
    .devices 2
    .in   x f32[2, 7, 24]
    .out  y f32[2, 7, 24]
    .view theirs f32[2, 7, 24] @ y, {NEXT}
    .view source f32[2, 7, 24] @ x, {NEXT}
    .tile a ub f32[{tile}]
    .tile b ub f32[{tile}]
    {copy}, {tiles}
    """)
    x = numbers(2, 2, 7, 24)
    for schedule in (None, 1):
        result = kernel.run({"x@0": x[0], "x@1": x[1]}, schedule=schedule)
        np.testing.assert_array_equal(result.outputs["y"], x[::-1])


def test_atomic_copies_add_up_and_plain_ones_race():
    text = RING.replace(NEXT, "device=0").replace(".out   y f32[4, 8]", ".inout y f32[4, 8] = 0")
    x = numbers(4, 8)
    result = asmvm.assemble(text.replace("x, t", "x, t, atomic=add")).run([x], devices=3)
    np.testing.assert_array_equal(result.outputs["y"], [3 * x, 0 * x, 0 * x])
    assert codes(text) == ["race"]


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("TPUT theirs[:, :4], x[:, :4], t", "operand"),
        ("TPUT theirs[:2, :], x, t", "operand"),
        (".view v f32[4, 8] @ x, strides=[1, 4]\nTPUT theirs, v, t", "operand"),
        (".tile u ub f32[3, 8], static\nTPUT theirs, x, u", "operand"),
        (".tile u ub f32[2, 8]\nTPUT theirs, x, t, u", "operand"),
        ("TPUT theirs[1, 0], x, t", "out-of-bounds"),
        ("TEXPANDS t, 0\nTPUT theirs, x, t", "race"),
        ("set_flag MTE3, MTE2, 0\nTPUT theirs, x, t\nwait_flag MTE3, MTE2, 0", "double-set"),
    ],
)
def test_faults_of_copies(lines, code):
    assert set(codes(RING.replace("TPUT theirs, x, t", lines))) == {code}


@pytest.mark.parametrize(
    ("cmp", "expected"),
    {"eq": "010", "ne": "101", "gt": "100", "ge": "110", "lt": "001", "le": "011"}.items(),
)
def test_comparisons(cmp, expected):
    lines = [f"TTEST r, s, {4 + n}, cmp={cmp}\nASSERT r == {bit}" for n, bit in enumerate(expected)]
    assert codes("\n".join([".inout s i32[2] = 5", ".reg r", *lines])) == []


@pytest.mark.parametrize("wait", ["TWAIT s[0], 3", "WHILE !r\nTTEST r, s[0], 3\nENDWHILE"])
def test_counting_signals(wait):
    text = SIGNALS + f"TNOTIFY root[0], 1, op=add\nIF !DEVICE_IDX\n{wait}\nST_DEV s[0], 0\nENDIF"
    assert codes(text) == codes(text, schedule=1) == []
    (found,) = diagnose(text, devices=2)
    assert found.code == "deadlock"
    assert "device 1 has ended" in str(found)


def test_a_wait_needs_every_element():
    text = SIGNALS + "TNOTIFY root[DEVICE_IDX], 1, op=add\nTWAIT root[0:{}], 1"
    assert codes(text.format(3)) == []
    assert "`s[3]` on device 0 to be 1, but it is 0" in diagnose(text.format(4))[0].message


@pytest.mark.parametrize("delay", ["", "TNOTIFY s[16], 1\n" * 4], ids=["early", "late"])
def test_a_wait_follows_only_the_signals_that_it_needs(delay):
    text = f"""{SIGNALS}
    .work d i32[1]
    .view theirs i32[1] @ d, device=0
    IF DEVICE_IDX == 1
        TNOTIFY root[0], 1, op=add
        ST_DEV theirs[0], 7
        DSB ALL
        TNOTIFY root[0], 1, op=add
    ELIF DEVICE_IDX == 0
        {delay}
        TWAIT s[0], LEAST, cmp=ge
        LD_DEV r, d[0]
    ENDIF
    """
    assert (codes(text.replace("LEAST", "2")), codes(text.replace("LEAST", "1"))) == ([], ["race"])


def test_signals_that_share_a_line_are_a_warning():
    (found,) = diagnose(SIGNALS + "TNOTIFY root[DEVICE_IDX], 1", devices=2)
    assert (found.code, found.severity) == ("lost-update", "warning")
    assert codes(SIGNALS + "TNOTIFY root[16 * DEVICE_IDX], 1", devices=2) == []


def test_a_signal_needs_a_first_value():
    assert codes(".work s i32[1]\n.reg r\nTTEST r, s, 1") == ["uninit"]


def test_a_reset_races_with_a_signal():
    text = SIGNALS + "IF DEVICE_IDX\nTNOTIFY root[0], 1, op=add\nELSE\nST_DEV s[0], 0\nENDIF"
    assert codes(text) == ["race"]


HANDOVER = (
    RING
    + f".inout s i32[1] = 0\n.view bell i32[1] @ s, {NEXT}\npipe_barrier ALL\nTNOTIFY bell, 1\nTWAIT s, 1\n"
)


def test_the_debugger_turns_to_a_device():
    x = numbers(3, 4, 8)
    debugger = asmvm.Debugger(asmvm.assemble(HANDOVER), [{"x": each} for each in x], devices=3)
    debugger.resume()
    debugger.device = 2
    assert debugger.core == 2
    np.testing.assert_array_equal(debugger.value("y"), x[1])
    np.testing.assert_array_equal(debugger.value("theirs"), x[2])
    debugger.restart()
    debugger.resume()
    np.testing.assert_array_equal(debugger.result().outputs["y"], x[[2, 0, 1]])


def test_the_timeline_joins_a_signal_to_its_wait():
    timeline = asmvm.trace(asmvm.assemble(HANDOVER), seed=0)
    arrows = [(a, b) for a, b in timeline.arrows if (a.mnemonic, b.mnemonic) == ("TNOTIFY", "TWAIT")]
    assert {(a.moment.agent.device, b.moment.agent.device) for a, b in arrows} == {(0, 1), (1, 0)}
    assert all(a.end <= b.end for a, b in arrows)


def test_the_command_line_names_devices(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    x = numbers(4, 8)
    (tmp_path / "ring.asm").write_text(RING)
    np.save("x.npy", x)
    start = "run ring.asm --devices 3 --in x=0 --in x@1=x.npy "
    with pytest.raises(SystemExit, match="0"):
        main((start + "--out y=all.npy --expect y@2=x.npy").split())
    np.testing.assert_array_equal(np.load("all.npy"), [0 * x, 0 * x, x])
    with pytest.raises(SystemExit, match="1"):
        main((start + "--expect y@1=x.npy").split())
    assert "`y[0, 1]` on device 1" in capsys.readouterr().err
