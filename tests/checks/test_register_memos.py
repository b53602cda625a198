"""What the checks of vector functions remember must change no value and no diagnostic."""

import random

import numpy as np
import pytest

import asmvm
from asmvm.support.state import Cache

KERNEL = """
.arch 3510
.blocks {blocks}
.in   x f32[4, 200]
.out  z f32[{blocks} * 4, 256]
.tile a ub f32[4, 256], valid=[4, {columns}]
.tile d ub f32[4, 256], fill=0
.vreg f32 u, v, w
.preg f32 every, live, some
.reg  u32 left
TLOAD a, x[0, 0]
FOR turn, 0, 4
    pipe_barrier ALL
    VF
        RMASK every, all
        RMASK some, {pattern}
        RDUP  u, 1
        RDUP  w, 2
        FOR r, 0, 2
            left = {left}
            FOR c, 0, 192, 64
                RMASK_UPDATE live, left
                RLOAD v, a[r, c]
                {body}
            ENDFOR
        ENDFOR
    ENDVF
    pipe_barrier ALL
    TSTORE z[BLOCK_IDX * 4, 0], d
ENDFOR
"""


def fence_on_turn(turn):
    """The other turns have as many steps, but leave a load free to pass a store."""
    return f"IF turn == {turn}\nmem_bar VEC_ALL, VEC_ALL\nELSE\nmem_bar VEC_LOAD, VEC_STORE\nENDIF"


def random_kernel(seed):
    choose = random.Random(seed).choice

    def line():
        d, a, b, p = choose("uvw"), choose("uvw"), choose("uvw"), choose(["every", "live", "live", "some"])
        row = choose(["r", "r + 2", "turn", "(turn + BLOCK_IDX) / 2", "3 - turn"])
        place = f"{choose('add')}[{row}, c + {choose([0, 0, 8, '8 * turn'])}]"
        return choose(
            [
                f"RLOAD {d}, {place}, {choose(['norm', 'norm', 'brc'])}",
                f"RSTORE {place}, {a}, {p}",
                f"RSTORE {place}, {a}, {p}",
                f"RMAX {d}, {a}, {b}, {p}, merge={choose(['zeroing', 'merging'])}",
                f"RADD {d}, {a}, v, {p}",
                f"RREDUCE {d}, {a}, {p}, max",
                f"RSEL {d}, {a}, {b}, {p}",
                f"RCMP some, {a}, {b}, {p}, lt",
                fence_on_turn(choose([0, 2])),
            ]
        )

    return KERNEL.format(
        blocks=choose([1, 3]),
        columns=choose([130, 150, 200]),
        pattern=choose(["m3", "h", "all"]),
        left=choose(["130", "150", "120 + 10 * turn", "140 + 8 * r + BLOCK_IDX"]),
        body="\n".join([*(line() for _ in range(choose([2, 4]))), f"RSTORE d[r, c], {choose('uvw')}, live"]),
    )


def outcome(text):
    x = np.random.default_rng(0).standard_normal((4, 200), np.float32)
    kernel = asmvm.assemble(text)
    try:
        result = kernel.run([x])
    except asmvm.KernelError as error:
        return error.result.outputs["z"].tobytes(), [str(each) for each in error.diagnostics]
    return result.outputs["z"].tobytes(), [str(each) for each in result.diagnostics]


@pytest.mark.filterwarnings("ignore::asmvm.KernelWarning")
@pytest.mark.parametrize("seed", range(10))
def test_a_run_that_remembers_nothing_ends_alike(seed, monkeypatch):
    text = random_kernel(seed)
    remembering = outcome(text)
    monkeypatch.setattr(Cache, "keep", lambda self, key, value: value)
    assert outcome(text) == remembering


@pytest.mark.parametrize(
    ("columns", "body", "code"),
    [
        (200, f"RSTORE d[r, c], w\n{fence_on_turn(0)}\nRLOAD u, d[r, c]", "race"),
        (200, "RSTORE d[r, c], v, live\nRSTORE a[r, 160], w, some", "race"),
        (150, "RADD u, v, v, live\nRSTORE d[r, c], u", "uninit"),
        (150, "RSEL u, v, w, live\nRSTORE d[r, c], u", "uninit"),
    ],
)
def test_a_clean_first_run_does_not_clear_one_with_other_fences_or_masks(columns, body, code):
    text = KERNEL.format(blocks=1, columns=columns, pattern="h", left="130 + 20 * turn", body=body)
    assert not outcome(text.replace("FOR turn, 0, 4", "FOR turn, 0, 1"))[1]
    assert any(report.startswith(f"error[{code}]") for report in outcome(text)[1])


@pytest.mark.parametrize("rows", [(0, 2, 4), (0, 2, 5), (1, 2, 4)])
@pytest.mark.parametrize("copied", range(6))
def test_a_function_races_only_on_the_rows_that_it_stores(rows, copied):
    """Evenly spaced rows are described by strides, and others byte by byte."""
    kernel = asmvm.assemble(f"""
        .arch 3510
        .in   x f32[1, 64]
        .tile a ub f32[6, 64]
        .vreg f32 v
        TLOAD a[{copied}:{copied + 1}, :], x
        VF
            RDUP v, 1
            FOR i, 0, 3
                RSTORE a[i == 0 ? {rows[0]} : i == 1 ? {rows[1]} : {rows[2]}, 0], v
            ENDFOR
        ENDVF
    """)
    if copied in rows:
        with pytest.raises(asmvm.KernelError, match="race"):
            kernel.run(seed=0)
    else:
        assert not kernel.run(seed=0).diagnostics
