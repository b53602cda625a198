"""Every form that `asmvm ops` prints can be written as it is printed."""

import re

import pytest

import asmvm
from asmvm import registry
from asmvm.assembler import instructions
from asmvm.model.instructions import Kind
from asmvm.program.sites import Issue

FORMS = [form for forms in registry.built_in().instructions.values() for form in forms if not form.symbol]
DECLARATIONS = """\
.inout gm f32[16, 64]
.tile ub ub f32[16, 64]
.tile l1 l1 f32[16, 64]
.tile l0a l0a f32[16, 64]
.tile l0b l0b f32[16, 64]
.tile l0c l0c f32[16, 64]
.tile l0a_mx l0a_mx f8e8m0[16, 32]
.tile l0b_mx l0b_mx f8e8m0[32, 32]
.tile bias bias f32[64]
.tile fb fb u64[16]
.tile spr spr u32[8]
.tile sparse sparse u8[64]
.queue q c2v f32[16, 64], slots=2
.reg i32 r
.vreg f32 v
.preg f32 p
"""
VALUES = {Kind.REGISTER: "r", Kind.VECTOR: "v", Kind.MASK: "p", Kind.PIPE: "V", Kind.QUEUE: "q"}


def value(operand):
    if operand.kind is Kind.KEYWORD:
        return operand.words[0]
    if operand.kind in (Kind.INTEGER, Kind.NUMBER, Kind.INTEGERS):
        return "1"
    space = "gm" if operand.kind is Kind.TENSOR else (operand.takes.spaces or "ub").split()[0]
    return VALUES.get(operand.kind) or space + "[0, 0]" * (operand.kind in (Kind.ELEMENT, Kind.ADDRESS))


def filled_in(form, usage):
    """The printed text, with a value for each name and the last of each choice."""
    operands = {operand.name: operand for operand in form.operands}
    mnemonic, _, rest = usage.partition(" ")
    items = []
    for name, equals, choices in re.findall(r"(\w+)(=?)([^,]*)", rest):
        items.append(f"{name}=" * bool(equals) + (choices.split("|")[-1] or value(operands[name])))
    return f"{mnemonic} {', '.join(items)}"


def test_every_printed_form_selects_its_definition(monkeypatch):
    lines = []
    for form in FORMS:
        shortest, longest = re.sub(r"\[.*?\]", "", form.usage), re.sub(r"[][]", "", form.usage)
        lines += [(form, filled_in(form, usage)) for usage in dict.fromkeys([shortest, longest])]
    matched = []

    def emit(builder, form, arguments, terms):
        """Types, shapes and the place of an instruction are not what a form shows."""
        matched.append(form.mnemonic)
        return Issue(form, None, arguments, None)

    monkeypatch.setattr(instructions, "_emit", emit)
    asmvm.assemble(DECLARATIONS + "\n".join(text for _, text in lines), arch="cpu")
    assert matched == [form.mnemonic for form, _ in lines]


@pytest.mark.parametrize("pattern", ["P0101", "P1010"])
def test_a_required_option_is_printed_with_its_choices(pattern):
    usages = [form.usage for form in FORMS if form.mnemonic == "TGATHER"]
    assert any(re.search(rf"src, pattern=[\w|]*{pattern}", usage) for usage in usages)
