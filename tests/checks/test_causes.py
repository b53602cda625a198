"""A report names the write that stopped short, or went too far."""

import pytest

import asmvm

FLAT = ".out z f32[{0}]\n.tile a ub f32[256], fill=1\n.tile b ub f32[{0}]\n{1}\nTSTORE z, b"
NARROW = ".out z f32[8, 128]\n.tile a ub f32[8, 128], valid=[8, {}]\n{}\nTSTORE z, a[0:8, 0:128]"
SHARED = """\
.out z f32[1, 8]
.tile a ub f32[1, 16] @ 0, valid=[1, {}]
.tile b ub f32[1, 8] @ 32
TEXPANDS b, 1
VDUP a, 2, count=16
TSTORE z, b
"""


def notes(text):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text, sync="auto").run(seed=0)
    [found] = caught.value.diagnostics
    return {note.line: note.message for note in found.notes}


def test_a_dropped_partial_repeat_is_named():
    found = notes(FLAT.format(200, "VADD b, a, a, repeat=200 / 64"))
    assert found[4] == "this writes 3 whole repeats of 64 elements, and stops 8 short"


@pytest.mark.parametrize(
    ("length", "line"),
    [(256, "VADD b, a, a, repeat=3"), (200, "VADD b, a, a, count=160"), (200, "TEXPANDS b[0:192], 1")],
)
def test_other_gaps_are_not_put_down_to_a_repeat(length, line):
    assert 4 not in notes(FLAT.format(length, line))


def test_a_narrow_valid_region_is_named():
    found = notes(NARROW.format(96, "TEXPANDS a, 1"))
    assert found[3] == "this writes only the valid region of `a`, which is [8, 96]"
    assert 3 not in notes(NARROW.format(128, "TEXPANDS a[0:8, 0:96], 1"))


def test_a_write_past_the_valid_region_is_named():
    found = notes(NARROW.format(100, ".in x f32[8, 100]\nTLOAD a, x"))
    assert found[4].startswith("this writes past the valid region of `a`")
    assert notes(SHARED.format(8))[5] == "writes `a` past its valid region [1, 8], in the same bytes"
    assert notes(SHARED.format(16))[5] == "writes `a`, in the same bytes"


def test_a_race_says_which_write_passes_its_valid_region():
    text = (
        SHARED.format(8)
        .replace("TEXPANDS b, 1", "")
        .replace("b ub f32[1, 8] @ 32", "b ub f32[1, 8] @ 32, fill=0")
    )
    with pytest.raises(asmvm.KernelError, match=r"V writes `a` past its valid region \[1, 8\]"):
        asmvm.assemble(text).run()


def test_the_narrow_write_may_be_to_an_alias():
    text = NARROW.format(128, ".tile part ub f32[8, 128] @ a, valid=[8, 96]\nTEXPANDS part, 1")
    assert notes(text)[4] == "this writes only the valid region of `part`, which is [8, 96]"
