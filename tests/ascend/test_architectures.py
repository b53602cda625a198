"""Spot checks of the chips' tables, written apart from the plugin, and the pages that show them."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import asmvm
from asmvm import registry
from asmvm.cli import archs, ops
from asmvm_isa.traits import TileRoutines, VectorUnit

CHIPS = ("1001", "2002", "2201", "3002", "3102", "3510", "5102", "3003", "3113")
ALL = " ".join(CHIPS)


@pytest.fixture(scope="module")
def installed():
    """Only the built-in plugins, whatever else is installed."""
    names = ("asmvm_isa", "asmvm_ascend")
    found = registry.Registry({name: lambda name=name: __import__(name) for name in names})
    assert not found.problems
    return found


@pytest.fixture(scope="module")
def where(installed):
    return lambda holds: " ".join(name for name in CHIPS if holds(installed.architecture(name)))


@pytest.mark.parametrize(
    ("name", "kib", "usable_ub", "event_ids"),
    [
        ("1001", [256, 1024, 64, 64, 256], 248, 4),
        ("2002", [256, 1024, 64, 64, 256], 248, 8),
        ("2201", [192, 512, 64, 64, 128, 1, 2], 184, 8),
        ("3002", [248, 1024, 64, 64, 128, 1, 6], 184, 8),
        ("3102", [256, 1024, 64, 64, 128, 1, 6], 184, 8),
        ("3510", [256, 512, 64, 64, 256, 4, 4], 248, 8),
        ("5102", [248, 1024, 64, 64, 256, 4, 6], 248, 8),
        ("3003", [128, 1024, 64, 64, 128, 1, 6], 118, 4),
        ("3113", [128, 512, 32, 32, 64, 1, 7], 118, 4),
    ],
)
def test_memories_and_event_ids(installed, name, kib, usable_ub, event_ids):
    chip = installed.architecture(name)
    sizes = dict(zip(("ub", "l1", "l0a", "l0b", "l0c", "bias", "fb"), kib, strict=False))
    sizes |= {"2201": {"sparse": 16}, "3510": {"l0a_mx": 4, "l0b_mx": 4}}.get(name, {})
    assert {space.name: space.size / 1024 for space in chip.spaces if space.name != "spr"} == sizes
    assert chip.space("ub").size - chip.space("ub").reserved == usable_ub * 1024
    assert (chip.number, chip.event_ids) == (int(name), event_ids)
    for space in chip.spaces:
        fixed = {"spr": 8, "ub": 32, "l1": 32, "bias": 64, "fb": 128, "sparse": 128}.get(space.name)
        fixed = 32 if space.name.endswith("_mx") else fixed
        for size in (1, 2, 4, 8):
            assert space.alignment_for(size) == (fixed or 512 * ((size + 1) // 2))


@pytest.mark.parametrize(
    ("start", "end", "pipe", "chips"),
    [
        ("gm", "ub", "MTE2", ALL),
        ("ub", "gm", "MTE3", ALL),
        ("l1", "l0b", "MTE1", ALL),
        ("gm", "l0a", "MTE2", "1001 2002 2201 3002 3102 3003 3113"),
        ("ub", "l1", "MTE3", "1001 2002 3002 3102 3510 5102 3003 3113"),
        ("l1", "ub", "MTE1", "1001 2002 3002 3102 3510 5102 3003 3113"),
        ("ub", "l0c", "V", "1001 2002"),
        ("l0c", "ub", "V", "1001 2002"),
        ("l0c", "ub", "FIX", "3002 3102 3510 5102 3003 3113"),
        ("l0c", "gm", "FIX", "2201 3002 3102 3510 5102 3003 3113"),
        ("l1", "gm", "MTE3", "2201 3002 3102 3003 3113"),
        ("l1", "l0c", "MTE1", "2201"),
    ],
)
def test_paths(where, start, end, pipe, chips):
    assert where(lambda chip: chip.paths.get((start, end)) == pipe) == chips


@pytest.mark.parametrize(
    ("mnemonic", "dtype", "chips"),
    [
        ("VADD", "f16", ALL),
        ("VADD", "bf16", "3510 5102"),
        ("VADD", "i16", "2002 2201 3002 3102 3510 5102 3003 3113"),
        ("VRELU", "i64", "3510 5102"),
        ("VDUP", "bf16", "2201 3510 5102"),
        ("VCMP", "i32", "2201 3510 5102 3003 3113"),
        ("VCMPS", None, "2002 2201 3002 3510 5102 3003 3113"),
        ("VBRCB", None, "2002 2201 3002 3510 5102 3003 3113"),
        ("VCADD", "f32", "2002 2201 3002 3102 3510 5102 3003 3113"),
        ("TADD", "f32", "2201 3510 3003 3113"),
        ("TMATMUL", "f32", "2201 3510"),
        ("TASSIGN", None, ALL),
        ("COPY", "f8e5m2", ALL),
        ("COPY_PAD", None, "2201 3002 3102 3510 5102 3003 3113"),
        ("DCCI", None, "2002 2201 3002 3510 5102 3003 3113"),
        ("DSB", None, "2201 3002 3102 3510 5102 3003 3113"),
        ("LD_DEV", "u64", "2201 3510 5102"),
        ("ST_DEV", "f32", ""),
    ],
)
def test_op_sets(where, mnemonic, dtype, chips):
    assert where(lambda chip: chip.offers(mnemonic, dtype)) == chips


def test_cores_and_ordering(where):
    assert where(lambda chip: chip.core_kinds) == "2201 3510"
    assert where(lambda chip: "FIX" not in chip.pipes) == "1001 2002"
    assert where(lambda chip: "V" in chip.ordered_pipes) == "3510 5102 3003 3113"
    assert where(lambda chip: ("V", "V") in chip.compiler_edges) == "1001 2002 2201 3002 3102"
    assert where(lambda chip: chip.space("l0a").layout == "nz") == "3510 5102 3113"


@pytest.mark.parametrize("name", CHIPS)
@pytest.mark.parametrize(("mnemonic", "trait"), [("VCAST", VectorUnit), ("TCVT", TileRoutines)])
def test_a_cast_takes_the_types_that_have_pairs(installed, name, mnemonic, trait):
    chip = installed.architecture(name)
    assert set(chip.ops.get(mnemonic, ())) == set(chip.trait(trait).casts or ())


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("910A", "1001"),
        ("Ascend310P3", "2002"),
        ("Ascend910B3", "2201"),
        ("A2", "2201"),
        ("310b", "3002"),
        ("610lite", "3102"),
        ("950PR", "3510"),
        ("mc62", "5102"),
        ("KirinX90", "3003"),
        ("dav_l311", "3113"),
    ],
)
def test_aliases(installed, alias, name):
    assert installed.architecture(alias).name == name


@pytest.mark.parametrize("alias", ["910b", "Ascend910B"])
def test_910b_is_refused_with_both_meanings(alias):
    with pytest.raises(asmvm.KernelError, match=r"ambiguous.*1001.*2201"):
        asmvm.assemble(f".arch {alias}")


@pytest.mark.parametrize("name", ["3003", "3113"])
def test_kirin_multiplies_into_f16(name):
    text = """.sync auto
    .in x f16[32, 32]
    .out z f16[32, 32]
    .tile m l1 f16[32, 32]
    .tile a l0a f16[32, 32]
    .tile b l0b f16[32, 32]
    .tile c l0c f16[32, 32]
    TLOAD m, x
    TMOV a, m
    TMOV b, m
    TMATMUL c, a, b
    TSTORE z, c"""
    x = np.random.default_rng(0).integers(-4, 5, (32, 32))
    result = asmvm.assemble(text, arch=name).run({"x": x.astype(np.float16)})
    np.testing.assert_array_equal(result.outputs["z"], x @ x)


def test_archs_shows_every_table_of_a_chip():
    shown = CliRunner().invoke(archs.command, ["910a"]).output
    for row in (
        r"refused as ambiguous +910b ascend910b",
        r"event ids +0 to 3",
        r"ub +256 KiB +8 KiB +row +32",
        r"V +ub -> ub, ub -> l0c, l0c -> ub",
        r"f16 f32 i32 +VADD\b",
        r"casts of i8 +f16",
        r"select modes +0\n",
        r"Notes\n +- Nothing here was confirmed",
    ):
        assert re.search(row, shown), row


def test_ops_shows_the_types_of_one_chip():
    shown = CliRunner().invoke(ops.command, ["--arch", "kirinx90"]).output
    assert re.search(r"TMATMUL_ACC[^(]*\(f16 i8\)", shown)
    assert "TPUSH" not in shown


def test_the_manual_gives_each_note_once(installed):
    chips = list(installed.architectures.values())
    page = " ".join(archs.manual(chips).split())
    assert {page.count(f"- {note}") for chip in chips for note in chip.notes} == {1}


def test_a_trait_with_no_docstring_is_headed_by_its_name(installed):
    trait = dataclasses.make_dataclass("Squarer", [("lanes", int)])(8)
    chip = installed.architecture("3510").derive("wren", "a chip", traits=(trait,))
    assert "\n### Squarer\n" in archs.manual([chip])


def test_the_manual_is_current(installed):
    manual = Path(__file__).parents[2] / "docs" / "architectures.md"
    is_current = manual.read_text("utf-8") == archs.manual(list(installed.architectures.values())) + "\n"
    assert is_current, "run `asmvm archs --markdown > docs/architectures.md`"
