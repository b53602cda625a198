import re
from pathlib import Path
from typing import Literal

import pytest

import asmvm_ascend
import asmvm_isa
from asmvm.plugin import Fault, InstructionSet, NotModelled, Target, Work, hookimpl
from asmvm.registry import Registry
from asmvm.registry.pages import Reference
from asmvm_isa.operands import Vec

BUILT_IN = {"isa": lambda: asmvm_isa, "ascend": lambda: asmvm_ascend}


@pytest.fixture(scope="module")
def registry():
    registry = Registry(BUILT_IN)
    assert not registry.problems
    return registry


@pytest.fixture(scope="module")
def extended(registry):
    """The built-in plugins, and one that adds an instruction and a chip."""
    instructions = InstructionSet("Toys")

    @instructions.define("TSPIN", pipe="V")
    def spin(target: Target, dst: Vec, src: Vec, *, way: Literal["left", "right"] = "left") -> Work:
        """Spin `src` around."""

    chip = registry.architecture("2201").derive(
        "toy", "A toy", ops={"TSPIN": ("f16",), "TWARP": ()}, traits=(NotModelled(("TWARP",)),)
    )

    class Toys:
        @hookimpl
        def asmvm_instructions(self):
            return [instructions]

        @hookimpl
        def asmvm_architectures(self):
            return [chip]

    return Registry({**BUILT_IN, "toys": Toys})


def test_the_manual_is_current(registry):
    manual = Path(__file__).parents[2] / "docs" / "instructions.md"
    is_current = manual.read_text("utf-8") == Reference(registry).markdown() + "\n"
    assert is_current, "run `asmvm ops --markdown > docs/instructions.md`"


def test_every_instruction_is_described(registry):
    headings = re.findall(r"^### (\S+)$", Reference(registry).markdown(), re.MULTILINE)
    assert sorted(heading.lower() for heading in headings) == sorted(registry.instructions)
    assert [forms[0].mnemonic for forms in registry.instructions.values() if not forms[0].doc] == []


def test_an_entry_comes_from_the_definition(extended):
    assert Reference(extended).describe("tspin").splitlines() == [
        "TSPIN dst, src[, way=left|right]",
        "",
        "Spin `src` around.",
        "",
        "- `dst`, `src`: a tile in UB",
        "- `way`: `left` or `right`; `left` by default",
        "",
        "It runs on pipe V. Types:",
        "",
        "- cpu: all",
        "- toy: f16",
    ]


def test_one_architecture_shows_only_what_it_has(extended):
    reference = Reference(extended, extended.architecture("2201"))
    assert "TSPIN" in Reference(extended).index()
    assert "TSPIN" not in reference.index()
    with pytest.raises(Fault, match="not on 2201"):
        reference.describe("TSPIN")


def test_what_is_not_modelled_says_so(extended):
    reference = Reference(extended)
    assert "TWARP" in reference.index().partition("Not modelled")[2]
    assert "exists on toy, but asmvm does not model it" in reference.describe("twarp")


def test_control_statements_are_in_it(registry):
    assert Reference(registry).describe("for").startswith("FOR i, start, stop[, step]\n")
    assert r"`r = a \| b`" in Reference(registry).markdown()
