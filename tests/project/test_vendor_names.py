"""The one table of the vendor's names. Run as a script, this writes it into the manual's page."""

import re
from pathlib import Path

import pytest

import asmvm
from asmvm import registry
from asmvm.diagnostics.model import Fault
from asmvm.registry.pages import Reference
from asmvm.syntax.statements import STATEMENTS
from asmvm_isa.vendor_names import tables

PAGE = Path(__file__).parents[2] / "docs/vendor-names.md"
BUILT_IN_VALUES = {"ARCH", "BLOCK_IDX", "BLOCK_NUM", "SUBBLOCK_IDX", "SUBBLOCK_NUM", "VL", "MTE2"}


def rendered_page():
    def markdown(table):
        head, *rows = (f"| {' | '.join(cells)} |\n" for cells in (table.columns, *table.rows))
        return "".join([head, "|---" * len(table.columns) + "|\n", *rows])

    prose = re.split(r"(?:^\|.*\n)+", PAGE.read_text(), flags=re.M)
    return "".join(text + table for text, table in zip(prose, [*map(markdown, tables()), ""], strict=True))


def test_the_page_has_the_tables():
    assert PAGE.read_text() == rendered_page()


def test_every_mnemonic_is_modelled():
    ours = " ".join(row[-1] for table in tables() for row in table.rows)
    named = set(re.findall(r"`([A-Z][A-Z\d_]+|\w+_(?:flag|buf|bar|barrier))[` ]", ours)) - BUILT_IN_VALUES
    assert len(named) > 100
    known = registry.installed().instructions
    assert {name for name in named if name.lower() not in known and name not in STATEMENTS} == set()
    assert "no direct form" not in ours.lower()


@pytest.mark.parametrize(
    ("line", "pointer"),
    [
        ("Add z, x, x", "`Add` in Ascend C is `VADD` here"),
        ("Add(z, x, x, 64);", "`VADD`"),
        ("AscendC::Muls(z, x, 2, 64);", "`VMULS`"),
        ("EnQue z", "`EnQue`"),
        ("Mmad(z, x, x, params);", "`MMAD`"),
        ("LoadData z, x", "`LOAD2D`"),
        ("Sort32 z, x, x", "`VSORT32`"),
        ("n = GetBlockIdx()", "`BLOCK_IDX`"),
    ],
)
def test_a_vendor_name_in_assembly_points_to_ours(line, pointer):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(f".reg n\n.tile z ub f32[64]\n.tile x ub f32[64]\n{line}")
    (error,) = caught.value.diagnostics
    assert pointer in error.help


def test_a_sound_scalar_line_may_be_spelled_as_the_vendor_does():
    assert not asmvm.assemble(".reg n\nAdd n, 1, 2").run().diagnostics


def test_the_reference_points_to_ours():
    reference = Reference(registry.installed(), None)
    assert "`VADD`" in reference.describe("Add")
    assert "`VADD`" not in reference.describe("ADD")
    with pytest.raises(Fault) as caught:
        reference.describe("GetBlockIdx")
    assert "`BLOCK_IDX`" in caught.value.help


if __name__ == "__main__":
    PAGE.write_text(rendered_page())
