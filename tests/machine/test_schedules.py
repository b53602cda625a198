"""Races show their wrong values, and nothing but a reported fault makes the outputs vary."""

from contextlib import ExitStack
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import asmvm
from random_blocks import block_programs
from random_programs import programs

RACY = ["missing_flag", "missing_barrier", "reload_while_read", "missing_syncall", "wrong_wait_pipe"]
HOLDERS_OF_THE_UNDEFINED_BYTE = ["asmvm.hardware.cores", "asmvm.hardware.registers", "asmvm.api.inputs"]


def run(kernel, **options):
    """The bits of each output, and the codes that are reported."""
    try:
        result = kernel.run(seed=0, **options)
    except asmvm.KernelError as error:
        result = error.result
    bits = {name: array.tobytes() for name, array in result.outputs.items()}
    return bits, {each.code for each in result.diagnostics}


def with_random_memory(program):
    """On zeros, most wrong orders would give the right values."""
    return program.text().replace("] = 0\n", "]\n")


@pytest.mark.parametrize("name", RACY)
def test_one_of_the_first_schedules_shows_the_race(name):
    path = f"programs/faulty/{name}.asm"
    racy, mended = asmvm.load(path), asmvm.load(path, defines={"FIXED": 1})
    meant, _ = run(mended)
    assert run(racy) == (meant, {"race"})
    unkind = [run(racy, schedule=schedule) for schedule in (1, 2, 3)]
    assert any(bits != meant for bits, _ in unkind)
    assert all("race" in codes for _, codes in unkind)
    assert run(racy, schedule=2) == unkind[1]
    assert all(run(mended, schedule=schedule) == (meant, set()) for schedule in (1, 2, 3))


@given(programs() | block_programs(), st.lists(st.integers(0, 1 << 32), min_size=3, max_size=3, unique=True))
def test_a_clean_kernel_gives_the_same_bits_under_any_schedule(program, schedules):
    # Integers, because atomic sums of floats depend on their order.
    text = with_random_memory(program)
    kernel = asmvm.assemble(text.replace("f32", "i32") if "atomic" in text else text)
    allow = ["clobbered", "leftover-flag"]
    usual = run(kernel, allow=allow)
    assume(not usual[1])
    for schedule in schedules:
        assert run(kernel, schedule=schedule, allow=allow) == usual


@given(programs(), st.integers(0, 32), st.sampled_from([0x00, 0x3F, 0xC1]))
def test_undefined_bytes_reach_no_output_unreported(program, defined_blocks, byte):
    # Only the start of UB is filled, so that tiles are defined in part.
    filled = f"\n.tile filled ub u8[1, {defined_blocks * 32}] @ 0, fill=1" if defined_blocks else ""
    text = with_random_memory(program).replace(", fill=0", filled)
    assume("TSTORE" in text)
    usual, codes = run(asmvm.assemble(text))
    assume(not codes & {"uninit", "unwritten", "alias"})
    with ExitStack() as patches:
        for module in HOLDERS_OF_THE_UNDEFINED_BYTE:
            patches.enter_context(patch(f"{module}.UNDEFINED_BYTE", byte))
        assert run(asmvm.assemble(text)) == (usual, codes)


STORE_THEN_ADD = """.const FIXED = 0
.out  z f32[1, 8]
.tile a ub f32[1, 8], fill=1
    ST a[0, 0], 5.0
.if FIXED
    set_flag  S, MTE2, 0
    wait_flag S, MTE2, 0
    set_flag  MTE2, V, 0
    wait_flag MTE2, V, 0
.endif
    TADDS a, a, 1.0
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE z, a
"""


@pytest.mark.parametrize("fixed", [0, 1])
def test_a_scalar_store_is_late_unless_a_flag_orders_it(fixed):
    kernel = asmvm.assemble(STORE_THEN_ADD, defines={"FIXED": fixed})
    usual, unkind = (kernel.run(check=False, schedule=each).outputs["z"][0, 0] for each in (None, 1))
    assert usual == 6
    assert (unkind == 6) == fixed


def test_a_race_is_reported_although_its_wrong_value_stops_the_run():
    text = '.tile a ub f32[1, 8], fill=0\n.reg f32 r\nTEXPANDS a, 3.0\nLD r, a[0, 0]\nASSERT r == 3, "filled"'
    assert run(asmvm.assemble(text), schedule=1)[1] == {"race", "assert"}


@pytest.mark.parametrize("stop", ['ASSERT 0, "stop"', "wait_flag V, S, 0"])
def test_the_outputs_of_a_stopped_run_hold_its_cached_stores(stop):
    bits, _ = run(asmvm.assemble(f".out z u8[2]\nST z[0], 5\n{stop}"))
    assert bits == {"z": bytes([5, 0xFF])}
