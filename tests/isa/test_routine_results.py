"""What routines leave beside their result: the valid shape of a staging tile, and the counts of a merge."""

import numpy as np
import pytest

import asmvm

X = np.arange(80, dtype="f4").reshape(10, 8)


def run(text, arch="2201", **inputs):
    return asmvm.assemble(text, arch=arch).run(inputs).outputs


@pytest.mark.parametrize("mnemonic", ["TPUT", "TGET"])
@pytest.mark.parametrize(
    ("tiles", "looked_at", "rows"),
    [
        ("a[0]", "a[0]", 2),
        ("a[0]", "a[1]", 4),
        ("a[1], b", "a[1]", 2),
        ("b, a[1]", "a[1]", 4),
        ("b[0:4, 0:8]", "b", 4),
    ],
)
def test_a_tile_keeps_the_shape_of_its_last_piece(mnemonic, tiles, looked_at, rows):
    text = f""".in x f32[10, 8]
        .out y f32[10, 8]
        .inout z f32[4, 8] = 0
        .tile a ub f32[4, 8], slots=2
        .tile b ub f32[4, 8]
        {mnemonic} y, x, {tiles}
        pipe_barrier ALL
        TEXPANDS {looked_at}, 1
        pipe_barrier ALL
        TSTORE z[0, 0], {looked_at}"""
    outputs = run(text, x=X)
    assert np.array_equal(outputs["y"], X)
    assert outputs["z"].sum() == rows * 8


MERGE = """.in x f32[2, 8]
    .out counts u16[2]
    .out best f32[1]
    .tile a ub f32[8]
    .tile b ub f32[8]
    .tile d ub f32[16]
    .tile t ub f32[16]
    .tile n ub u16[16]
    .reg count
    .reg f32 value
    TLOAD a, x[0:1, :]
    TLOAD b, x[1:2, :]
    pipe_barrier ALL
    TMRGSORT d, t, a, b, exhausted=1, taken=n
    FOR i, 0, 2
        LD count, n[i]
        ST counts[i], count
    ENDFOR
    {}
    LD value, d[0]
    ST best[0], value
    DCCI ENTIRE"""
LISTS = np.repeat(np.array([[9, 8, 6, 5], [7, 3, 2, 1]], "f4"), 2, axis=1)


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_the_scalar_unit_waits_for_the_counts_of_a_merge_but_not_for_its_records(arch):
    outputs = run(MERGE.format("pipe_barrier ALL"), arch, x=LISTS)
    assert (outputs["counts"].tolist(), outputs["best"][0]) == ([4, 1], 9)
    with pytest.raises(asmvm.KernelError, match="race"):
        run(MERGE.format(""), arch, x=LISTS)
