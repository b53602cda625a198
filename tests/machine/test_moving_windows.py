"""The rules of an instruction whose window moves are judged again only if they could tell the difference."""

import pytest

import asmvm
from asmvm.model import rules

LOOP = """
.in   x f32[8, 32]
.tile a ub f32[16, 32]
FOR i, 0, 8
    .view part f32[2, 8] @ x, strides=[32, {stride}]
    TLOAD a[2 * i:2 * i + 2, 0:8], part
ENDFOR
"""


def test_a_rule_that_a_late_trip_breaks_is_reported():
    with pytest.raises(asmvm.KernelError, match=r"(?s)for TLOAD on 2201 it must be.*i = 6"):
        asmvm.assemble(LOOP.format(stride="i < 6 ? 1 : 2"), arch="2201").run(seed=0)


def test_a_window_that_only_moves_is_not_judged_on_every_trip(monkeypatch):
    kernel = asmvm.assemble(LOOP.format(stride=1), arch="2201")
    rows, faults = set(), rules.faults

    def counted(checked, operands, *rest):
        rows.add(operands["dst"].origin[0])
        return faults(checked, operands, *rest)

    monkeypatch.setattr(rules, "faults", counted)
    kernel.run(seed=0)
    assert rows == {0, 2, 4}
