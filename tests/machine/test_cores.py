"""Several cores: values, schedules, sync modes, and what the messages advise."""

import re
from pathlib import Path

import numpy as np
import pytest

import asmvm

VERDICTS = Path(__file__).parents[1] / "verdicts"
LITMUS = [path for number in (16, 19, 27, 28, 29, 30) for path in VERDICTS.glob(f"litmus/{number}_*.asm")]
CASES = sorted([*VERDICTS.glob("cores/*.asm"), *LITMUS])
SPLIT = ("2201", "3510")


def diagnose(text, *, schedule=None, blocks=None, **options):
    try:
        return asmvm.assemble(text, **options).run(seed=0, schedule=schedule, blocks=blocks).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def codes(text, **options):
    return {each.code for each in diagnose(text, **options)}


def case(name):
    return (VERDICTS / f"{name}.asm").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_verdict_holds_under_every_schedule_and_mended_twin_in_every_mode(path):
    text = path.read_text(encoding="utf-8")
    for arch in SPLIT if "Holds on: 2201 3510" in text else [None]:
        expected = codes(text, arch=arch)
        for schedule, sync in enumerate(("manual", "ascendc", "auto"), 1):
            # A read that overtakes its write really does meet undefined data.
            consequences = {"uninit"} if "race" in expected else set()
            assert codes(text, arch=arch, schedule=schedule) - consequences == expected - consequences
            if ".const FIXED" in text:
                assert not diagnose(text, arch=arch, schedule=schedule, sync=sync, defines={"FIXED": 1})


@pytest.mark.parametrize("sync", ["ascendc", "auto"])
@pytest.mark.parametrize("name", ["blocks_overlap", "sub_blocks_overlap", "mode_2_reuse", "mode_2_to_cube"])
def test_no_sync_mode_orders_one_core_with_another(name, sync):
    assert codes(case(f"cores/{name}"), sync=sync) == {"race"}


@pytest.mark.parametrize("schedule", [None, 1])
@pytest.mark.parametrize("arch", SPLIT)
@pytest.mark.parametrize("dtype", ["f32", "f16", "i32", "i16", "i8"])
@pytest.mark.parametrize(("atomic", "reduce"), [("add", np.sum), ("max", np.max), ("min", np.min)])
def test_atomic_stores_combine_with_what_is_there(atomic, reduce, dtype, arch, schedule):
    text = f"""
        .blocks 5
        .in    x {dtype}[5, 32]
        .inout total {dtype}[1, 32]
        .tile  a ub {dtype}[1, 32]
        TLOAD a, x[BLOCK_IDX, 0]
        pipe_barrier ALL
        TSTORE total, a, atomic={atomic}
    """
    rows = np.random.default_rng(0).integers(-20, 20, (6, 32)).astype(f"{dtype[0]}{int(dtype[1:]) // 8}")
    result = asmvm.assemble(text, arch=arch).run({"x": rows[:5], "total": rows[5:]}, schedule=schedule)
    np.testing.assert_array_equal(result.outputs["total"][0], reduce(rows, axis=0))
    assert not result.diagnostics


ROTATE = """
    .inout w f32[?, 8]
    .tile  a ub f32[1, 8]
    FOR round, 0, 3
        TLOAD a, w[(BLOCK_IDX + 1) % BLOCK_NUM, 0]
        SYNCALL
        TSTORE w[BLOCK_IDX, 0], a
        SYNCALL
    ENDFOR
"""


@pytest.mark.parametrize("schedule", [None, 2])
def test_a_barrier_passes_values_between_as_many_blocks_as_there_are_cores(schedule):
    rows = np.arange(48 * 8, dtype=np.float32).reshape(48, 8)
    result = asmvm.assemble(ROTATE).run({"w": rows}, blocks=48, schedule=schedule)
    np.testing.assert_array_equal(result.outputs["w"], np.roll(rows, -3, axis=0))
    assert not result.diagnostics


def test_a_barrier_over_more_blocks_than_cores_says_so():
    [deadlock] = diagnose("SYNCALL", blocks=49)
    assert deadlock.code == "deadlock" and "48 at most" in deadlock.help


def test_thousands_of_blocks_run_without_a_barrier():
    text = """
        .blocks 2000
        .out  z f32[2000, 8]
        .tile a ub f32[1, 8]
        TEXPANDS a, BLOCK_IDX
        pipe_barrier ALL
        TSTORE z[BLOCK_IDX, 0], a
    """
    result = asmvm.assemble(text).run()
    np.testing.assert_array_equal(result.outputs["z"], np.arange(2000).repeat(8).reshape(2000, 8))
    assert not result.diagnostics


def test_a_block_does_not_inherit_on_chip_memory():
    text = """
        .blocks 2
        .out  z f32[2, 8]
        .tile a ub f32[1, 8]
        IF BLOCK_IDX == 0
            TEXPANDS a, 1.0
        ENDIF
        pipe_barrier ALL
        TSTORE z[BLOCK_IDX, 0], a
    """
    first, second = asmvm.assemble(text).run(allow="uninit").outputs["z"]
    assert (first == 1).all() and np.isnan(second).all()


def with_advice(text, advice):
    """Pastes the line that follows each `before line N` or `after line N` of a help."""
    lines = text.splitlines()
    for side, number, added in re.findall(r"(before|after) line (\d+).*add\n(.+)", advice):
        old = lines[int(number) - 1]
        lines[int(number) - 1] = f"{added}\n{old}" if side == "before" else f"{old}\n{added}"
    return "\n".join(lines)


SWAP_HALVES = """
    .work w f32[2, 8]
    .tile a ub f32[1, 8], fill=1
    .tile b ub f32[1, 8]
    .core cube
    .core vector
    TSTORE w[SUBBLOCK_IDX, 0], a
    TLOAD b, w[1 - SUBBLOCK_IDX, 0]
"""


@pytest.mark.parametrize("arch", SPLIT)
@pytest.mark.parametrize("text", [SWAP_HALVES, case("cores/mode_2_to_cube")], ids=["vectors", "to cube"])
def test_pasting_the_help_orders_the_write_before_the_read(text, arch):
    [race] = diagnose(text, arch=arch)
    assert "set_cross_flag MTE3" in race.help
    assert not diagnose(with_advice(text, race.help), arch=arch)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("litmus/27_wait_holds_one_pipe", "line 14 holds back only V; name MTE2"),
        ("cores/sub_blocks_overlap", "SUBBLOCK_IDX"),
        ("cores/blocks_overlap", "BLOCK_IDX"),
        ("cores/mode_2_reuse", "set_cross_flag MTE2"),
        ("cores/barrier_in_one_section", "cores=alike"),
        ("cores/mode_4_second_vector_core", "set_cross_flag PIPE, 18, mode=4"),
    ],
)
def test_the_help_names_the_cause(name, advice):
    assert any(advice in each.help for each in diagnose(case(name)))
