"""A routine's own flags order only the accesses that it makes after them."""

import pytest

import asmvm

TILES = """
.tile d     ub f32[8, 64], fill=0
.tile other ub f32[8, 64], fill=0
.tile codes ub i16[8, 64], fill=0
.tile index ub i32[8, 64], fill=0
.tile scale ub f32[8, 8], fill=1
"""
DEQUANT, SCATTER = "TDEQUANT d, codes, scale, scale", "TSCATTER d, other, index"


def codes(text, sync="manual", **options):
    try:
        found = asmvm.assemble(TILES + text, arch="2201", sync=sync).run(**options).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return [each.code for each in found]


@pytest.mark.parametrize("schedule", [None, 1, 2])
@pytest.mark.parametrize(
    ("earlier", "routine", "races"),
    [
        ("TEXPANDS codes, 1", DEQUANT, True),
        ("TABS other, d", DEQUANT, True),
        ("TEXPANDS scale, 1", DEQUANT, False),
        ("TEXPANDS d, 1", SCATTER, True),
        ("TABS other, d", SCATTER, True),
        ("TEXPANDS other, 1", SCATTER, False),
        ("TEXPANDS index, 1", SCATTER, False),
    ],
)
def test_what_is_touched_before_the_flags_needs_a_barrier(earlier, routine, races, schedule):
    assert codes(f"{earlier}\n{routine}", schedule=schedule) == ["race"] * races
    assert codes(f"{earlier}\npipe_barrier V\n{routine}", schedule=schedule) == []
    assert codes(f"{earlier}\n{routine}", "auto", schedule=schedule) == []
