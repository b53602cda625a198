"""`PRINT` of a vector register."""

import pytest

import asmvm


def program(operand):
    return f".arch 3510\n.vreg i32 v\nVF\nRARANGE v, 10\nPRINT {operand}\nENDVF"


@pytest.mark.parametrize(("operand", "lanes"), [("v", range(64)), ("v[2:5]", range(2, 5)), ("v[:1]", [0])])
def test_lanes(capsys, operand, lanes):
    asmvm.assemble(program(operand)).run()
    shown = capsys.readouterr().out.strip("[]\n").split()
    assert shown == [str(10 + lane) for lane in lanes]


def test_only_a_range_narrows_it():
    with pytest.raises(asmvm.KernelError, match="one range of lanes"):
        asmvm.assemble(program("v[1, 2]"))
