"""Collectives and asynchronous copies, against numpy."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

PROGRAMS = Path(__file__).parents[2] / "programs"
X = np.random.default_rng(0).integers(-99, 99, (3, 6, 24)).astype(np.float32)
HEAD = """
.devices 3
.inout x f32[6, 24]
.inout y f32[18, 24] = 0
.inout ready i32[1] = 0
.tile a ub f32[4, 16], valid=[4, 16], dynamic
.tile b ub f32[4, 16], valid=[4, 16], dynamic
.tile c ub f32[4, 16], valid=[4, 16], dynamic
.view far f32[18, 24] @ y, device=2
.view told i32[1] @ ready, device=2
.reg e, later, done
"""


def run(root, other="", arch="2201"):
    """Device 1 runs `root`, and device 2 `other`."""
    text = f"{HEAD}IF DEVICE_IDX == 1\n{root}\nELIF DEVICE_IDX == 2\n{other}\nENDIF".replace(" | ", "\n")
    result = asmvm.assemble(text, arch=arch).run([{"x": each} for each in X])
    assert result.diagnostics == []
    return result.outputs["y"]


def codes(*arguments, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        run(*arguments, **options)
    return {each.code for each in caught.value.diagnostics}


@pytest.mark.parametrize(("arch", "tiles"), [("2201", "a"), ("3510", "a, b")])
def test_values(arch, tiles):
    assert (run(f"TBROADCAST y[6:12, :], x, {tiles}", arch=arch)[:, 6:12] == X[1]).all()
    gathered = run(f"TGATHER_DEVICES y, x, {tiles}", arch=arch)
    assert (gathered[1] == X.reshape(18, 24)).all()
    assert not gathered[[0, 2]].any()
    scattered = run(f"TSCATTER_DEVICES y[0:2, :], x, {tiles}", arch=arch)
    assert (scattered[:, :2] == X[1].reshape(3, 2, 24)).all()
    for op, function in {"sum": np.sum, "max": np.max, "min": np.min}.items():
        assert (run(f"TREDUCE y[0:6, :], x, c, {tiles}, op={op}", arch=arch)[1, :6] == function(X, 0)).all()


def test_a_collective_orders_nothing_on_the_other_devices():
    broadcast, use = "TBROADCAST y[0:6, :], x, a", "TLOAD b, y[0, 0]"
    assert codes(broadcast, use) == {"race"}
    assert codes(f"{broadcast} | TNOTIFY told, 1", f"TWAIT ready, 1 | {use}") == {"race"}
    run(f"{broadcast} | pipe_barrier ALL | TNOTIFY told, 1", f"TWAIT ready, 1 | {use}")


def test_a_gather_needs_room_for_every_device():
    assert codes("TGATHER_DEVICES y[0:12, :], x, a") == {"operand"}
    assert codes("TGATHER_DEVICES y[1, 0], x, a") == {"out-of-bounds"}


PUT = "ASYNC_SESSION a | TPUT_ASYNC e, far[0, :], x[5, :], a"
RECEIVE = "TWAIT ready, 1 | TLOAD b, y[0, 0]"


@pytest.mark.parametrize(
    "wait",
    [
        "WAIT_ASYNC e, a",
        "WHILE !done | TEST_ASYNC done, e, a | ENDWHILE",
        "TPUT_ASYNC later, far[9, :], x[0, :], a | WAIT_ASYNC later, a",
    ],
)
def test_an_awaited_copy_comes_before_the_signal(wait):
    assert (run(f"{PUT} | {wait} | TNOTIFY told, 1", RECEIVE)[2, 0] == X[1, 5]).all()


@pytest.mark.parametrize(
    "rest",
    [
        "pipe_barrier ALL | TNOTIFY told, 1 | WAIT_ASYNC e, a",
        "TEST_ASYNC done, e, a | TNOTIFY told, 1 | WAIT_ASYNC e, a",
        "TPUT_ASYNC later, far[1, :], x[0, :], a | WAIT_ASYNC e, a | TNOTIFY told, 1 | WAIT_ASYNC later, a",
        "ST x[5, 0], 1 | WAIT_ASYNC e, a | TNOTIFY told, 1",
        "WAIT_ASYNC e, a | TNOTIFY told, 1 | TPUT_ASYNC e, far[9, :], x[0, :], a",
    ],
    ids=["barrier", "failed test", "earlier event", "source overwritten", "never awaited"],
)
def test_nothing_else_orders_a_copy(rest):
    assert "race" in codes(f"{PUT} | {rest}", RECEIVE)


def test_copies_keep_their_order_only_in_one_queue():
    twice = "TGET_ASYNC e, y[0, :], x[1, :], a{0} | TGET_ASYNC e, y[1, :], y[0, :], a{0} | WAIT_ASYNC e, a"
    assert (run(twice.format(""))[1, 1] == X[1, 1]).all()
    assert codes(twice.format(", queues=2")) == {"race"}


def test_a_put_that_goes_through_the_scratch_tile_needs_a_barrier():
    assert codes(f"{PUT} | WAIT_ASYNC e, a | TNOTIFY told, 1", RECEIVE, arch="3510") == {"race"}
    assert (run(f"{PUT} | pipe_barrier ALL | TNOTIFY told, 1", RECEIVE, arch="3510")[2, 0] == X[1, 5]).all()


@pytest.mark.parametrize(
    "line",
    [
        "TPUT_ASYNC e, far[0:2, :], x[0:2, :], a",
        "TPUT_ASYNC e, far[0, 0:8], x[0, :], a",
        "TPUT_ASYNC e, far[0, :], x[0, :], a, session=24, queues=2",
        "WAIT_ASYNC 1, a",
    ],
)
def test_refused_operands(line):
    assert codes(line) == {"operand"}


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_the_packaged_all_reduce_and_its_mended_twin(arch):
    x = np.random.default_rng(1).integers(-99, 99, (4, 32, 64)).astype(np.float32)
    result = asmvm.load(PROGRAMS / "all_reduce.asm", arch=arch).run([{"x": each} for each in x])
    assert (result.outputs["total"] == x.sum(0)).all()
    twin = asmvm.load(PROGRAMS / "faulty/early_all_reduce.asm", arch=arch, defines={"FIXED": 1})
    assert (twin.run([{"x": each} for each in x[:2, :8]]).outputs["total"] == (x[:2, :8] ** 2).sum(0)).all()


def test_the_timeline_follows_a_wait_for_a_copy():
    text = f"{HEAD}TGET_ASYNC e, y[0, :], x[0, :], a\nWAIT_ASYNC e, a\nTLOAD b, y[0, 0]"
    assert asmvm.trace(asmvm.assemble(text), seed=0).arrows
