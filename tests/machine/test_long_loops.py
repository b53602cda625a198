"""Loops long enough for the fast paths, against plain numpy and counts worked out from the program."""

import numpy as np
import pytest

import asmvm

TRIPS, LATE = 1000, 900
X = np.arange(TRIPS * 8, dtype=np.float32).reshape(TRIPS, 8)
TRIP = np.arange(TRIPS).reshape(TRIPS, 1)
DECLARATIONS = f"""
.in    x     f32[{TRIPS}, 8]
.inout y     f32[{TRIPS}, 8] = 0
.inout z     f32[{TRIPS}, 8] = 0
.tile  a     ub f32[1, 8]
.tile  b     ub f32[1, 8]
.reg   r
"""


def loop(*body, trips=TRIPS):
    return "\n".join([f"FOR i, 0, {trips}", *body, "ENDFOR", ""])


def run(text, sync="auto"):
    return asmvm.assemble(DECLARATIONS + text, arch="3510", sync=sync).run([X])


def only_error(text, sync="auto"):
    with pytest.raises(asmvm.KernelError) as raised:
        run(text, sync)
    (diagnostic,) = raised.value.diagnostics
    return diagnostic


def test_a_tile_that_changes_after_its_store_is_stored_as_it_was():
    first, second = ["TADDS a, a, 1", "TSTORE y[i, 0], a"], ["TMULS a, a, 2", "TSTORE z[i, 0], a"]
    outputs = run(loop("TLOAD a, x[i, 0]", *first, *second)).outputs
    np.testing.assert_array_equal(outputs["y"], X + 1)
    np.testing.assert_array_equal(outputs["z"], (X + 1) * 2)


def test_a_register_assigned_twice_in_a_trip_is_read_twice():
    sums = ["r = 0", "TADDS a, a, r", f"r = i >= {LATE}", "TADDS a, a, r"]
    outputs = run(loop("TLOAD a, x[i, 0]", *sums, "TSTORE z[i, 0], a")).outputs
    np.testing.assert_array_equal(outputs["z"], X + (TRIP >= LATE))


def test_one_row_out_of_step_is_loaded_from_its_own_place():
    rows = np.arange(TRIPS) + (np.arange(TRIPS) % 97 == 50)
    outputs = run(loop("TLOAD a, x[i + (i % 97 == 50), 0]", "TADDS a, a, 1", "TSTORE z[i, 0], a")).outputs
    np.testing.assert_array_equal(outputs["z"], X[rows] + 1)


def test_a_move_to_a_tile_of_another_type_carries_the_bits():
    body = ["TLOAD a, x[i, 0]", "TMOV bits, a", "TADDS bits, bits, 1", "TSTORE w[i, 0], bits"]
    outputs = run(f".out w i32[{TRIPS}, 8]\n.tile bits ub i32[1, 8]\n{loop(*body)}").outputs
    np.testing.assert_array_equal(outputs["w"], X.view(np.int32) + 1)


@pytest.mark.parametrize("role", ["work", "out"])
def test_a_buffer_that_is_undefined_only_in_a_late_row_is_reported(role):
    declaration = f".{role} spill f32[{TRIPS}, 8]\n"
    before = loop("TLOAD a, x[i, 0]", "TSTORE spill[i, 0], a", trips=LATE)
    after = f"FOR i, {LATE + 1}, {TRIPS}\nTSTORE spill[i, 0], a\nENDFOR\n"
    reading = loop("TLOAD a, spill[i, 0]", "TSTORE z[i, 0], a")
    error = only_error(f"{declaration}{before}{after}{reading}TSTORE spill[{LATE}, 0], a")
    assert (error.code, error.count) == ("uninit", 1)
    assert f"z[{LATE}, 0:8]" in str(error)


def test_a_race_on_every_trip_is_counted_on_every_trip():
    error = only_error(loop("TLOAD a, x[i, 0]", "TABS b, a", "pipe_barrier ALL"), "manual")
    assert (error.code, error.count) == ("race", TRIPS)
