"""The scalar data cache: its values, its options, and the help that its faults give."""

import re
from pathlib import Path

import numpy as np
import pytest

import asmvm

VERDICTS = Path(__file__).parents[1] / "verdicts"
CASES = sorted([*VERDICTS.glob("cache/*.asm"), *VERDICTS.glob("litmus/2[0-6]*.asm")])
CLEAN = [path for path in CASES if "FIXED" in path.read_text() or ";!" not in path.read_text()]
STORES = ".inout x i32[32] = 0\n.tile t ub i32[1, 32], fill=5\n.reg r\n"


def diagnose(text, arch="2201", **options):
    try:
        return asmvm.assemble(text, arch=arch).run(**options).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


@pytest.mark.parametrize("sync", ["manual", "ascendc", "auto"])
@pytest.mark.parametrize("arch", ["2201", "3510"])
@pytest.mark.parametrize("path", CLEAN, ids=lambda path: path.stem)
def test_correct_kernel_is_clean_and_steady_under_every_schedule(path, arch, sync):
    defines = {"FIXED": 1} if "FIXED" in path.read_text() else {}
    kernel = asmvm.load(path, arch=arch, sync=sync, defines=defines)
    expected = kernel.run(check=False, max_steps=50_000).outputs
    for schedule in (None, 1, 2, 3):
        result = kernel.run(schedule=schedule, max_steps=50_000)
        assert not result.diagnostics, str(result.diagnostics[0])
        np.testing.assert_equal(result.outputs, expected)


@pytest.mark.parametrize("suffix", ["", "_DEV"])
@pytest.mark.parametrize("name", ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"])
def test_every_width_moves_its_own_bytes(name, suffix):
    limits = np.iinfo(f"{name[0]}{int(name[1:]) // 8}")
    values = np.array([limits.min, limits.max, 1], limits.dtype)
    text = f""".in a {name}[3]\n.inout z {name}[4] = 9\n.reg {name} r
    FOR i, 0, 3\nLD{suffix} r, a[i]\nST{suffix} z[i], r\nENDFOR"""
    assert asmvm.assemble(text).run({"a": values}).outputs["z"].tolist() == [*values.tolist(), 9]


def test_write_back_really_undoes_a_neighbour():
    text = STORES + "ST x[0], 1\nST_DEV x[1], 2\nST_DEV x[16], 3"
    assert asmvm.assemble(text).run(check=False).outputs["x"][[0, 1, 16]].tolist() == [1, 0, 3]


def test_without_the_final_flush_a_dirty_line_is_reported_and_lost():
    text = STORES + "ST x[0], 1\nDCCI x[0]\nST x[16], 2"
    assert [(each.code, each.line) for each in diagnose(text, flush_at_end=False)] == [("stale-cache", 6)]
    assert asmvm.assemble(text).run(check=False, flush_at_end=False).outputs["x"][[0, 16]].tolist() == [1, 0]


@pytest.mark.parametrize(
    "spelling",
    [
        "dcci(x[0], SINGLE_CACHE_LINE, CACHELINE_OUT);",
        "DCCI x[0], CacheLine::SINGLE_CACHE_LINE",
        "dcci(x[16], ENTIRE_DATA_CACHE);",
        "DCCI ENTIRE",
    ],
)
def test_spellings_of_a_flush(spelling):
    assert not diagnose(STORES + f"ST x[0], 1\n{spelling}\ndsb(DSB_DDR);\nLD_DEV r, x[0]\nASSERT r == 1")


@pytest.mark.parametrize("arch", ["2002", "2201", "3510", "cpu"])
@pytest.mark.parametrize(
    "body",
    [
        "ST x[0], 1\nHELP\npipe_barrier ALL\nCOPY t, x",
        "FOR i, 0, 32\nST x[i], 1\nHELP\nENDFOR\npipe_barrier ALL\nCOPY t, x",
        "LD r, x[1]\nCOPY x, t\npipe_barrier ALL\nHELP\nLD r, x[2]",
        "ST x[0], 1\nHELP\npipe_barrier ALL\nCOPY x, t",
        "LD r, x[1]\nCOPY x, t\npipe_barrier ALL\nHELP\nST x[2], 1",
    ],
)
def test_pasting_the_help_mends_the_kernel(body, arch):
    found = diagnose(STORES + body.replace("HELP", ""), arch)
    lines = re.findall(r"^(?:DCCI|DSB) .*", found[0].help, re.MULTILINE)
    assert not diagnose(STORES + body.replace("HELP", "\n".join(lines)), arch)


def test_help_offers_no_instruction_that_the_chip_lacks():
    (fault,) = diagnose(STORES + "ST x[0], 1\npipe_barrier ALL\nCOPY t, x", "1001")
    assert "1001 has no `DCCI`" in fault.help
