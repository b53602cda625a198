"""A window that moves is held to its instruction's rules on every trip."""

import pytest

import asmvm

LOOP = """
.in   x f32[8, 32]
.tile a ub f32[16, 32]
FOR i, 0, 8
    .view part f32[2, 8] @ x, strides=[32, i < 6 ? 1 : 2]
    TLOAD a[2 * i:2 * i + 2, 0:8], part
ENDFOR
"""


def test_a_rule_that_a_late_trip_breaks_is_reported():
    with pytest.raises(asmvm.KernelError, match=r"(?s)for TLOAD on 2201 it must be.*i = 6"):
        asmvm.assemble(LOOP, arch="2201").run(seed=0)
