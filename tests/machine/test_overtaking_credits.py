"""Two sets of one cross-core id on different pipes may fire in either order."""

import pytest

import asmvm

TO_VECTOR = """
.work w f32[16, 16]
.tile sum l0c f32[16, 16], fill=1
.tile a ub f32[8, 16]
.core cube
    TSTORE w, sum
    set_cross_flag FIX, 0
    {between}
    set_cross_flag {pipe}, 0
.core vector
    wait_cross_flag MTE2, 0
    {early}
    TLOAD a, w[SUBBLOCK_IDX * 8, 0]
    {late}
"""
TO_CUBE = """
.work w f16[16, 16]
.tile a ub f16[8, 16], fill=1
.tile staged l1 f16[16, 16]
.core vector
    TSTORE w[SUBBLOCK_IDX * 8, 0], a
    set_cross_flag MTE3, 0
    {between}
    set_cross_flag {pipe}, 0
.core cube
    wait_cross_flag MTE2, 0
    {early}
    TLOAD staged, w
    {late}
"""
WAIT = "wait_cross_flag MTE2, 0"


def run(text, arch, *, pipe="MTE2", between="", early="", late=WAIT):
    text = text.format(pipe=pipe, between=between, early=early, late=late)
    return asmvm.assemble(text, arch=arch).run().diagnostics


@pytest.mark.parametrize("arch", ["2201", "3510"])
@pytest.mark.parametrize(("text", "writer"), [(TO_VECTOR, "FIX"), (TO_CUBE, "MTE3")], ids=["c2v", "v2c"])
def test_the_first_wait_covers_only_what_both_sets_do(text, writer, arch):
    with pytest.raises(asmvm.KernelError) as caught:
        run(text, arch)
    [race] = caught.value.diagnostics
    assert race.code == "race" and "flag 0 serves two protocols" in race.help
    assert run(text, arch, pipe=writer) == []
    assert run(text, arch, between="pipe_barrier ALL") == []
    assert run(text, arch, early=WAIT, late="") == []
