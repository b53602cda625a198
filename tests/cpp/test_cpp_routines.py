"""A call of a library is judged from outside: in reports, by `sync` and in the debugger."""

import re
from pathlib import Path

import numpy as np
import pytest

import asmvm

LIBRARY = Path(__file__).resolve().parent / "library"
KERNELS = LIBRARY / "calls.cpp"
LINES = KERNELS.read_text().splitlines()
X = np.arange(192, dtype=np.float32) % 7
INPUTS = {"z": np.zeros(168, np.float32), "x": X, "rows": 3}


def line_of(text):
    return next(number for number, line in enumerate(LINES, 1) if text in line)


def faults(kernel, inputs):
    with pytest.raises(asmvm.KernelError) as raised:
        kernel.run(inputs)
    return raised.value.diagnostics


@pytest.fixture(scope="module")
def powers():
    return asmvm.load(KERNELS, entry="powers", library=LIBRARY)


@pytest.fixture(scope="module")
def repeated():
    return asmvm.load(KERNELS, entry="repeated", library=LIBRARY)


def test_a_race_names_the_calls_and_tiles_with_the_librarys_frames_as_notes(powers):
    race = faults(powers, INPUTS)[0]
    assert race.message == "Power on V reads `base` while Load on MTE2 may still be writing it"
    assert (race.file, race.line, race.count) == (str(KERNELS), line_of("Power("), 5)
    assert race.help.startswith(f"before line {race.line}, add")
    in_library = {Path(note.file).name: note.source_line for note in race.notes if note.file != race.file}
    assert "vmul(" in in_library["arithmetic.hpp"]
    assert "copy_gm_to_ubuf(" in in_library["rows.hpp"]
    assert re.search(r"Power \(arithmetic.hpp:\d+\) -> Multiply", str(race))
    assert "(row = 0)" in str(race)


@pytest.mark.parametrize("form", [0, 1, 20, 200], ids=["for", "unrolled", "do", "goto"])
def test_one_call_races_with_the_next_from_the_same_line(repeated, form):
    [race] = faults(repeated, {"form": form})
    assert (race.code, race.count) == ("race", 1)


@pytest.mark.parametrize("form", [50, 500])
def test_a_call_raises_no_alarm_against_itself(repeated, form):
    assert repeated.run({"form": form}).diagnostics == []


def test_tiles_made_in_a_loop_are_clobbered_only_by_the_callers_overlap():
    kernel = asmvm.load(KERNELS, entry="fresh", library=LIBRARY)
    result = kernel.run(INPUTS | {"scratch_address": 0x100})
    np.testing.assert_array_equal(result.outputs["z"], (X**3).reshape(3, 64)[:, 8:].ravel())
    fault = faults(kernel, INPUTS | {"scratch_address": 0x20})[0]
    assert fault.code == "alias"
    found = faults(kernel, INPUTS | {"scratch_address": 0})
    assert "`base` is read after `scratch` has overwritten it" in [each.message for each in found]


def test_sync_adds_lines_between_the_calls(powers):
    synced = asmvm.sync(powers)
    assert (synced.remaining, synced.gaps) == ([], [])
    assert {fix.location.source.name for fix in synced.fixes} == {str(KERNELS)}
    result = synced.kernel.run(INPUTS, schedule=1)
    assert (result.diagnostics, result.loops_not_repeated) == ([], [])
    np.testing.assert_array_equal(result.outputs["z"], (X**6).reshape(3, 64)[:, 8:].ravel())


def test_the_debugger_steps_over_a_call(powers):
    debugger = asmvm.Debugger(powers, INPUTS, allow=["race"])
    debugger.until(line_of("Power("))
    debugger.step()
    assert debugger.where().line == line_of("StoreRest(")
    np.testing.assert_array_equal(debugger.value("result"), [X[:64] ** 6])
