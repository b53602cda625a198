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
HOLDERS_OF_THE_UNDEFINED_BYTE = ["asmvm.hardware.cores", "asmvm.hardware.registers", "asmvm.inputs"]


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
