"""`--library` with the layout of asc-devkit, by the tiny library in the folder beside this file."""

from pathlib import Path

import numpy as np
import pytest

import asmvm
from asmvm.cli import main
from asmvm_cpp.host.archives import defining

LIBRARY = Path(__file__).resolve().parent / "devkit"


@pytest.fixture
def run(capfd):
    def run(columns, is_cube=0):
        with pytest.raises(SystemExit) as ended:
            main(["exec", f"{LIBRARY}/fill.asc", "--library", str(LIBRARY), "--", str(columns), str(is_cube)])
        return ended.value.code, "".join(capfd.readouterr())

    return run


def test_the_librarys_tiling_reaches_its_routine(run):
    status, text = run(8)
    assert status == 0
    assert "filled with 6\n" in text
    assert "warning" not in text


def test_a_debug_assert_is_a_warning(run):
    status, text = run(3)
    assert status == 0
    assert "warning[debug-assert]" in text


def test_a_case_for_the_other_core_is_an_error_once_it_is_reached(run):
    status, text = run(8, is_cube=1)
    assert status == 1
    assert "needs a cube core" in text


def test_a_report_names_the_tensors_which_may_share_bytes():
    with pytest.raises(asmvm.KernelError) as raised:
        asmvm.load(LIBRARY / "tensors.asc", library=LIBRARY).run({"z": np.zeros(8, np.float32)})
    [race] = raised.value.diagnostics
    assert race.message.startswith(
        "Store on MTE3 reads `again` while Clear on V may still be writing `zeros`"
    )


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("lib::Size(int)", ["function"]),
        ("lib::Plan::Size[abi:cxx11]() const", ["method"]),
        ("lib::Plan::Plan(lib::Chip const&)", ["constructor"]),
        ("vtable for lib::Plan", ["method", "constructor"]),
        ("lib::log", ["variable"]),
        ("lib::Absent()", []),
    ],
)
def test_a_symbol_is_found_where_it_is_defined(symbol, expected):
    sources = {
        "function": "int Size(\n    int count)\n{",
        "caller": "int MaxSize(int count)\n{\n    return Size(count) + Plan::Size();",
        "method": "std::string Plan::Size() const {",
        "constructor": "Plan::Plan(const Chip& chip) {",
        "variable": "Log* log = nullptr;",
    }
    assert defining([symbol], sources) == expected
