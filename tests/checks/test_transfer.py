"""Works that are judged by their own cells, against the same works with every flow followed."""

import random
from collections import Counter

import asmvm
from asmvm.checks import checker
from asmvm.hardware.moments import Moment

BLOCKS = 2
DECLARATIONS = f"""
.arch 2201
.blocks {BLOCKS}
.in   x    f32[8, 64]
.work gm   f32[16, 128]
.out  y    f32[32, 64]
.tile a    ub f32[8, 64] @ 0
.tile same ub f32[8, 64] @ a
.tile over ub f32[8, 64] @ 0x400
.tile b    ub f32[8, 64] @ 0x1000
.tile tmp  ub f32[8, 64] @ 0x2000
.tile sums ub f32[8, 1] @ 0x3000, layout=col
.reg  n
"""
TILES = ["a", "same", "over", "b", "tmp"]
STEPS = [
    "TLOAD {0}, x",
    "TLOAD {0}, x",
    "TLOAD {0}[:4, :], gm[trip * 2, {column}]",
    "TSTORE gm[{row}, {column}], {0}",
    "TSTORE y[(BLOCK_IDX * 2 + trip % 2) * 8, 0], {0}",
    "TSTORE y[(BLOCK_IDX * 2 + trip % 2) * 8, 0], {0}",
    "TMULS {0}, {0}, 2.0",
    "TADD b, a, same",
    "TMOV same, a",
    "TEXPANDS {0}[:trip + 1, :], 1.0",
    "TROWSUM sums, a, tmp",
    "TROWEXPANDMUL b, a, sums",
    "TASSIGN b, trip % 2 ? 0x2e000 : 0x1000",
    "LD n, {0}[7, 0]\nTEXPANDS b, n",
]


def program(seed):
    draw = random.Random(seed)
    steps = [
        step.format(draw.choice(TILES), row=draw.choice([0, 2]), column=draw.choice([0, 32]))
        for step in draw.choices(STEPS, k=10)
    ]
    loads = [f"TLOAD {tile}, x" for tile in draw.sample(TILES, 3)]
    return DECLARATIONS + "\npipe_barrier ALL\n".join([*loads, "FOR trip, 0, 3", *steps, "ENDFOR"])


def verdict(kernel):
    try:
        return kernel.run(seed=0).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def following_every_flow(contents, pipe, site, work):
    def follow(trips, shift):
        contents.follow(work, Moment(site, trips, pipe.agent), shift)
        return False

    return follow


def test_the_reports_and_their_counts_are_the_same(monkeypatch):
    kernels = [asmvm.assemble(program(seed)) for seed in range(20)]
    found = [verdict(kernel) for kernel in kernels]
    monkeypatch.setattr(checker, "transfer_of", following_every_flow)
    for kernel, diagnostics in zip(kernels, found, strict=True):
        assert [each.as_json() for each in diagnostics] == [each.as_json() for each in verdict(kernel)]
    codes = Counter(each.code for diagnostics in found for each in diagnostics)
    assert min(codes["uninit"], codes["clobbered"]) >= 10


def test_a_tile_is_at_risk_only_while_it_lies_in_the_reserved_top():
    text = """
        TLOAD a, x
        pipe_barrier ALL
        TROWSUM sums, a, tmp
        FOR trip, 0, 3
            TASSIGN b, trip == {trip} ? 0x2e000 : 0x1000
            pipe_barrier ALL
            TROWEXPANDMUL b, a, sums
        ENDFOR
    """
    for trip, count in (1, BLOCKS), (3, 0):
        diagnostics = verdict(asmvm.assemble(DECLARATIONS + text.format(trip=trip)))
        assert sum(each.count for each in diagnostics if each.code == "clobbered") == count


def undefined_stores(text):
    diagnostics = verdict(asmvm.assemble(DECLARATIONS + text.replace(";", "\npipe_barrier ALL\n")))
    return sum(each.count for each in diagnostics if each.code == "uninit")


def test_an_undefined_scalar_spoils_a_work_whose_tiles_are_defined():
    assert undefined_stores("TLOAD a, x; LD n, tmp[0, 0]; TMULS a, a, n; TSTORE y[0, 0], a") == BLOCKS


def test_a_load_that_moves_through_global_memory_is_judged_on_every_trip():
    text = """
        TLOAD a, x; TSTORE gm[0, 0], a; TSTORE gm[8, 0], a; TSTORE gm[0, 64], a
        FOR trip, 0, 4
            TLOAD a, gm[trip % 2 * 8, trip / 2 * 64]; TSTORE y[trip * 8, 0], a;
        ENDFOR
    """
    assert undefined_stores(text) == BLOCKS
