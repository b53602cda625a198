"""`--library`, with the tiny library in the folder beside this file."""

import json
import shutil
import uuid
from pathlib import Path

import numpy as np
import pytest

import asmvm
from asmvm.cli import main
from asmvm_cpp.compiler import toolchain

LIBRARY = Path(__file__).resolve().parent / "library"
KERNELS = LIBRARY / "kernels.cpp"
X = np.arange(32, dtype=np.float32)
LEVEL = f"the library pto-isa in {LIBRARY}, in place of asmvm's headers"


def run(kernel, blocks=4, has_flag=1):
    return kernel.run({"z": np.zeros(32, np.float32), "x": X, "blocks": blocks, "has_flag": has_flag})


def line_of(text):
    return next(number for number, line in enumerate(KERNELS.read_text().splitlines(), 1) if text in line)


def refusal(path=KERNELS, **options):
    with pytest.raises(asmvm.KernelError) as raised:
        asmvm.load(path, **options)
    return raised.value.diagnostics[0]


@pytest.fixture(scope="module")
def kernel():
    return asmvm.load(KERNELS, library=LIBRARY)


@pytest.fixture
def command(capfd):
    def command(*words):
        with pytest.raises(SystemExit) as ended:
            main([*map(str, words), "--library", str(LIBRARY)])
        return ended.value.code, *capfd.readouterr()

    return command


def test_the_librarys_routines_run_and_the_result_says_so(kernel):
    result = run(kernel)
    assert (result.outputs["z"][:24] == X[8:]).all()
    assert (result.library, result.diagnostics) == (str(LIBRARY), [])
    assert LEVEL in result.assumptions


def test_a_report_names_the_users_line_and_tile(kernel):
    with pytest.raises(asmvm.KernelError) as raised:
        run(kernel, has_flag=0)
    race = raised.value.diagnostics[0]
    assert (race.code, race.file, race.line) == ("race", str(KERNELS), line_of("StoreRest("))
    assert "`values" in race.message


def test_a_debug_assert_is_a_warning_and_the_run_goes_on(kernel):
    with pytest.warns(asmvm.KernelWarning, match="the row is loaded in part"):
        result = run(kernel, blocks=2)
    assert [(each.code, each.line) for each in result.diagnostics] == [("debug-assert", line_of("Load("))]
    assert (result.outputs["z"][:8] == X[8:16]).all()


def test_a_tile_needs_an_address():
    kernel = asmvm.load(KERNELS, library=LIBRARY, entry="unplaced", defines={"UNPLACED": 1})
    with pytest.raises(asmvm.KernelError, match="`nowhere` is used before it has an address"):
        kernel.run({"x": X})


def test_the_precompiled_header_serves_after_an_edit(kernel, monkeypatch):
    outcomes, clang = [], toolchain.clang

    def recorded(arguments, text=""):
        outcome = clang(arguments, text)
        outcomes.append(("-include-pch" in arguments, outcome.succeeded))
        return outcome

    monkeypatch.setattr(toolchain, "clang", recorded)
    # A new macro makes a new module, whatever the cache holds.
    asmvm.load(KERNELS, library=LIBRARY, defines={"EDITED": uuid.uuid4().hex})
    assert (True, True) in outcomes
    assert all(succeeded for _, succeeded in outcomes)


def test_a_header_that_the_checkout_lacks_is_no_limit_of_ours(tmp_path):
    path = tmp_path / "k.cpp"
    path.write_text("#include <pto/pto-inst.hpp>\n#include <pto/absent.hpp>\n")
    found = refusal(path, library=LIBRARY)
    assert (found.code, found.line) == ("name", 2)


def test_both_vector_cores_may_push_the_same_bits():
    kernel = asmvm.load(LIBRARY / "push.cpp", library=LIBRARY)
    inputs = {"z": np.zeros(16, np.float32), "x": X, "apart": 0, "again": 0}
    assert (kernel.run(inputs).outputs["z"][:8] == X[:8]).all()
    for fault in ({"apart": 8}, {"again": 1}):
        with pytest.raises(asmvm.KernelError, match="race"):
            kernel.run(inputs | fault)


def test_a_static_assert_is_blamed_on_the_users_call():
    found = refusal(library=LIBRARY, defines={"LENGTH": 12})
    assert (found.code, found.message, found.line) == ("operand", "a row is whole blocks", line_of("Place("))


def test_an_include_folder_never_chooses_the_library():
    assert refusal(include=LIBRARY / "include").line == line_of("using namespace")


def test_the_cache_follows_the_checkout(tmp_path):
    copy = shutil.copytree(LIBRARY, tmp_path / "checkout")
    assert run(asmvm.load(KERNELS, library=copy / "include")).outputs["z"][0] == 8
    header = copy / "include/pto/rows.hpp"
    header.write_text(header.read_text().replace("TINY_STEP 1", "TINY_STEP 2"))
    assert run(asmvm.load(KERNELS, library=copy / "include")).outputs["z"][0] == 16


def test_a_check_that_does_not_fit_the_version_is_named(kernel, tmp_path):
    copy = shutil.copytree(LIBRARY, tmp_path / "checkout")
    for header in copy.rglob("*.hpp"):
        header.write_text(header.read_text().replace("{ data_ = data; }", "{ this->data_ = data; }"))
    assumed = "\n".join(run(asmvm.load(KERNELS, library=copy)).assumptions)
    assert "no names of tiles" in assumed
    assert "no check for a missing TASSIGN" in assumed
    assert "PTO_ASSERT" not in assumed
    assert not any("does not recognise" in each for each in run(kernel).assumptions)


def test_a_kernel_that_includes_none_of_it_says_so(tmp_path):
    path = tmp_path / "plain.cpp"
    path.write_text("__global__ void k() { pipe_barrier(PIPE_ALL); }")
    result = asmvm.load(path, library=LIBRARY).run()
    assert result.library is None
    assert "includes nothing of the library" in result.assumptions[0]


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"library": LIBRARY / "absent"}, "input", "there is no folder"),
        ({"library": LIBRARY / "include/pto"}, "input", "is no checkout of pto-isa"),
        ({"library": LIBRARY, "arch": "3510"}, "not-modelled", "not modelled on 3510"),
    ],
)
def test_refusals(options, code, words):
    found = refusal(**options)
    assert found.code == code
    assert words in found.message


def test_assembly_has_no_library(tmp_path):
    path = tmp_path / "k.asm"
    path.write_text("NOP\n")
    assert refusal(path, library=LIBRARY).message == "assembly does not run through a library"


def test_commands_name_the_level(command):
    inputs = "--in", "blocks=4", "--in", "has_flag=1", "--seed", 0, "--json"
    assert json.loads(command("run", KERNELS, *inputs)[1])["library"] == str(LIBRARY)
    assert json.loads(command("check", KERNELS, *inputs)[1])["verdicts"][0]["library"] == str(LIBRARY)
    assert LEVEL in run(asmvm.assemble(command("import", KERNELS)[1])).assumptions


def test_a_whole_program(command):
    status, out, err = command("exec", KERNELS)
    assert (status, out) == (0, "8 to 31\n")
    assert LEVEL in err
