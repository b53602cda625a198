"""A line that is written again shares the work on its first copy, but only while it means the same."""

import numpy as np
import pytest

import asmvm
from asmvm import limits
from asmvm.api.kernel import start

TILE = ".tile a ub i32[8]\n.out y i32[2, 8]\n"


def found(text):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text).run()
    return [(each.code, each.line) for each in caught.value.diagnostics]


@pytest.mark.parametrize(("name", "built_in"), [("VL", 256), ("true", 1), ("EVENT_ID3", 3)])
def test_a_name_that_is_declared_between_two_copies(name, built_in):
    fill = f"TEXPANDS a, {name}\n"
    text = f".sync auto\n{TILE}{fill}TSTORE y[0, 0], a\n.const {name} = 7\n{fill}TSTORE y[1, 0], a"
    assert asmvm.assemble(text).run().outputs["y"][:, 0].tolist() == [built_in, 7]


def test_a_macro_that_is_defined_between_two_copies():
    fill = "TEXPANDS a, 1\n"
    macro = ".macro TEXPANDS t, n\nTADDS t, t, n\n.endm\n"
    text = f".sync auto\n{TILE}{fill}TSTORE y[0, 0], a\n{macro}{fill}TSTORE y[1, 0], a"
    assert asmvm.assemble(text).run().outputs["y"][:, 0].tolist() == [1, 2]


def test_saturation_that_is_set_between_two_copies():
    head = ".sync auto\n.tile a ub f16[16]\n.tile b ub f16[16]\n.out y f16[2, 16]\nTEXPANDS a, 60000\n"
    add = "TADD b, a, a\n"
    text = f"{head}{add}TSTORE y[0, 0], b\n.saturate on\n{add}TSTORE y[1, 0], b"
    assert asmvm.assemble(text).run().outputs["y"][:, 0].tolist() == [np.inf, 65504]


def test_a_copy_inside_a_vector_function():
    assert found(f".arch 3510\n{TILE}TEXPANDS a, 1\nVF\nTEXPANDS a, 1\nENDVF") == [("operand", 6)]


def test_a_copy_that_is_sure_to_run_is_checked_although_the_first_was_not():
    store = "TSTORE y[2, 0], a\n"
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(f"{TILE}IF BLOCK_IDX\n{store}ENDIF\n{store}")
    assert [(each.code, each.line) for each in caught.value.diagnostics] == [("out-of-bounds", 6)]


def test_each_copy_is_reported_at_its_own_line():
    assert found(f"{TILE}TEXPANDS a, 1\n" + "TADDS a, a, 1\n" * 2)[:2] == [("race", 4), ("race", 5)]


def test_one_tile_named_twice_is_two_operands():
    """A plan tells a source that is also its scratch from an overlap of the two by identity."""
    _, operands = asmvm.assemble(f"{TILE}TADD a, a, a")._program.sites[-1].plans[None]
    assert len(set(map(id, operands[:3]))) == 3


def test_operands_that_differ_from_earlier_ones_only_in_a_conditional_measure():
    head = ".in x f32[4096, 8]\n.tile a ub f32[8, 8]\n.tile tall ub f32[4096, 8]\n"
    assert found(head + "TLOAD a, x[0, 0]\nTLOAD tall, x[0, 0]") == [("operand", 5)]


def test_the_deepest_brackets_in_the_deepest_macro():
    depth = limits.EXPRESSION_DEPTH - 1
    macros = [f".macro m{n}\nm{n + 1}\n.endm\n" for n in range(limits.MACRO_DEPTH - 1)]
    innermost = f".macro m{len(macros)}\nASSERT {'1 + (' * depth}1{')' * depth} \n.endm\n"
    assert asmvm.assemble("".join(macros) + innermost + "m0").run().steps == 1


def test_only_the_code_that_may_run_again_stays_linked():
    machine = start(asmvm.assemble(".reg r\n" + "r += 1\n" * 50 + "FOR i, 0, 3\nr += i\nENDFOR\nr += 1"))
    [core] = machine.cores()
    machine.advance(57)
    assert len(set(core.code[1:51])) == 1
    assert len(set(core.code[50:54])) == 4
