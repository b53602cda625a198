"""Queues between the cube core and the vector cores, and the attention program that uses them."""

import numpy as np
import pytest

import asmvm
from asmvm.diagnostics.source import packaged_programs

both_chips = pytest.mark.parametrize("arch", ["2201", "3510"])

# The vector cores send x to the cube core, which sends x @ w back.
ROUND_TRIP = """
.sync auto
.const T = f32
.const PUSHED = {rows}
.in  x f16[96, 32]
.in  w f16[32, 32]
.out y T[96, 32]
.queue there v2c f16[32, 32], slots=1, split={split}
.queue back  c2v T[32, 32], slots=1, split={split}
.core cube
.tile staged  l1  f16[32, 32]
.tile left    l0a f16[32, 32]
.tile right   l0b f16[32, 32]
.tile product l0c f32[32, 32]
    TLOAD staged, w
    TMOV  right, staged
    FOR i, BLOCK_IDX, 3, BLOCK_NUM
        TPOP    staged, there
        TMOV    left, staged
        TFREE   there
        TMATMUL product, left, right
        TPUSH   back, product
    ENDFOR
.core vector
.tile sent     ub f16[{rows}, {columns}], valid=[PUSHED, {columns}], layout={layout}
.tile loaded   ub f16[{rows}, {columns}], valid=[PUSHED, {columns}]
.tile received ub T[{rows}, {columns}]
    IF SUBBLOCK_IDX && {is_whole}
        TSETVALID sent, 0, 0
        TSETVALID loaded, 0, 0
        TSETVALID received, 0, 0
    ENDIF
    FOR j, BLOCK_IDX, 3, BLOCK_NUM
        TLOAD  loaded, x[j * 32 + SUBBLOCK_IDX * (32 - {rows}), SUBBLOCK_IDX * (32 - {columns})]
        TMOV   sent, loaded
        TPUSH  there, sent
        TPOP   received, back
        TSTORE y[j * 32 + SUBBLOCK_IDX * (32 - {rows}), SUBBLOCK_IDX * (32 - {columns})], received
        TFREE  back
    ENDFOR
"""
X, W = (np.random.default_rng(rows).integers(-40, 40, (rows, 32)).astype(np.float16) for rows in (96, 32))
PRODUCT = X.astype(np.float32) @ W.astype(np.float32)


def source(arch, split):
    rows, columns = {"none": (32, 32), "rows": (16, 32), "cols": (32, 16)}[split]
    layout = "nz" if arch == "3510" else "row"
    return ROUND_TRIP.format(
        split=split, rows=rows, columns=columns, is_whole=int(split == "none"), layout=layout
    )


def round_trip(arch, split, **defines):
    return asmvm.assemble(source(arch, split), arch=arch, defines=defines)


@both_chips
@pytest.mark.parametrize("split", ["none", "rows", "cols"])
@pytest.mark.parametrize("options", [{}, {"blocks": 3}, {"check": False}, {"schedule": 1, "blocks": 2}])
def test_each_core_gets_its_part(arch, split, options):
    result = round_trip(arch, split).run([X, W], **options)
    assert not result.diagnostics
    np.testing.assert_array_equal(result.outputs["y"], PRODUCT)


@pytest.mark.parametrize(("arch", "split"), [("2201", "rows"), ("3510", "none")])
def test_a_push_from_l0c_rounds(arch, split):
    result = round_trip(arch, split, T="f16").run([X, W])
    np.testing.assert_array_equal(result.outputs["y"], PRODUCT.astype(np.float16))


@pytest.mark.parametrize(("arch", "dtype"), [("2201", "f32"), ("2201", "f16"), ("3510", "f32")])
def test_what_no_push_filled_stays_undefined_through_both_queues(arch, dtype):
    with pytest.raises(asmvm.KernelError) as caught:
        round_trip(arch, "rows", PUSHED=15, T=dtype).run([X, W])
    (found,) = caught.value.diagnostics
    assert found.code == "uninit"
    # The second core's 15 rows follow the first core's at once.
    assert "64 undefined elements from `received[14:16, 0:32]` to `y[30:32, 0:32]`" in found.message
    assert "fills only [15, 32] of a slot of `there`" in found.notes[0].message


@pytest.mark.parametrize(
    ("arch", "dropped", "cause"),
    [
        ("3510", "TFREE   there", "queue `there`, which is full"),
        *((arch, "TPUSH   back, product", "`back`, which is empty") for arch in ("2201", "3510")),
    ],
)
def test_a_deadlock_names_the_queue(arch, dropped, cause):
    text = source(arch, "rows").replace(dropped, "")
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text, arch=arch).run([X, W])
    assert any(each.code == "deadlock" and cause in each.message for each in caught.value.diagnostics)


@both_chips
@pytest.mark.parametrize(
    ("sync", "blocks", "schedule"),
    [("manual", 1, None), ("manual", 3, None), ("auto", 2, None), ("manual", 2, 1), ("manual", 1, 2)],
)
def test_attention(arch, sync, blocks, schedule):
    random = np.random.default_rng(0)
    q, k, v = (random.standard_normal((rows, 64)).astype(np.float16) for rows in (96, 192, 192))
    weights = np.exp(q.astype(float) @ k.astype(float).T / 8)
    expected = weights / weights.sum(axis=1, keepdims=True) @ v.astype(float)
    kernel = asmvm.load(packaged_programs() / "attention.asm", arch=arch, sync=sync)
    result = kernel.run([q, k, v], blocks=blocks, schedule=schedule)
    assert not result.diagnostics
    np.testing.assert_allclose(result.outputs["o"], expected, atol=5e-4)
