"""Replayed and stepped runs of generated kernels on many cores must end in the same state."""

import random
from collections import Counter
from itertools import pairwise

import pytest

import asmvm
from asmvm.api.kernel import start
from asmvm.checks.races.cells import Shadow
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import LocalQueues
from asmvm.hardware.locks import Mutex
from asmvm.machine.fast.replay import Replayer

pytestmark = pytest.mark.usefixtures("replay_in_short_loops")

SEEDS = range(8)
HEAD = """
.blocks 3
.in    x f32[200, 8]
.inout z f32[200, 8] = 0
.work  w f32[200, 8]
.reg   live, slot, call
"""


def rarely(rng, lines, counter="i"):
    """The lines, of which one is sometimes left out on a few late trips."""
    lines = list(lines)
    if rng.random() < 0.5:
        n = rng.randrange(len(lines))
        lines[n] = f"IF {counter} != {rng.randrange(20, 120)}\n{lines[n]}\nENDIF"
    return "\n".join(lines)


def handoff(source, destination):
    return f"set_flag {source}, {destination}, 2\nwait_flag {source}, {destination}, 2"


def ragged(rng):
    """Double buffered, in short loops that end in a short band. Neighbouring blocks may overlap."""
    length, target = rng.choice([13, 14, 15, 17]), rng.choice(["z[i, 0]", "z[i, 0]", "z[i % 150, 0]"])
    store = f"TSTORE {target}, b[slot][:live, :]{rng.choice(['', '', ', atomic=add'])}"
    body = [
        "TLOAD a[slot][:live, :], x[i, 0]",
        handoff("MTE2", "V"),
        "TADD t, a[slot][:live, :], a[slot][:live, :]",
        "pipe_barrier V",
        rng.choice(["TROWSUM sum, t, tmp", "TABS other[:live, :], t", "TABS over, other"]),
        "pipe_barrier V",
        "TABS b[slot][:live, :], t",
        rng.choice(["pipe_barrier V", "pipe_barrier ALL", handoff("V", "S")]),
        handoff("V", "MTE3"),
        store,
    ]
    return (
        f"""
    .tile a     ub f32[4, 8] @ 0, slots=2
    .tile b     ub f32[4, 8] @ 256, slots=2
    .tile t     ub f32[4, 8] @ 512
    .tile other ub f32[4, 8] @ 768, fill=1
    .tile over  ub f32[4, 8] @ {rng.choice([1024, 1024, 512])}
    .tile tmp   ub f32[4, 64] @ 2048
    .tile sum   ub f32[8, 1] @ 4096, layout=col
    FOR id, 0, 2\nset_flag V, MTE2, id\nset_flag MTE3, V, id\nENDFOR
    {rng.choice(["", "SYNCALL"])}
    FOR first, BLOCK_IDX * 16, 176, BLOCK_NUM * 16
        FOR i, first, first + {length}, 2
            live = min(2, first + {length} - i)
            TSETVALID t, live, 8
            TSETVALID sum, live, 1
            wait_flag V, MTE2, slot
            wait_flag MTE3, V, slot
            {rarely(rng, body)}
            set_flag V, MTE2, slot
            set_flag MTE3, V, slot
            slot = 1 - slot
        ENDFOR
    ENDFOR
    FOR id, 0, 2\nwait_flag V, MTE2, id\nwait_flag MTE3, V, id\nENDFOR
    """,
        {"arch": "2201", "sync": rng.choice(["manual", "ascendc"])},
    )


def queued(rng):
    ids = rng.choice([("", ""), (", buffer_id=0", ", buffer_id=3")])
    body = ["ALLOC a, xs", "TLOAD a, x[i, 0]", "ENQUE xs, a", "DEQUE a, xs", "ALLOC b, zs", "TABS b, a"]
    body += [rng.choice(["TADD b, b, a", "NOP"]), "FREE xs, a", "ENQUE zs, b", "DEQUE b, zs"]
    return (
        f"""
    .queue xs ub f32[1, 8]{ids[0]}, slots={rng.randint(1, 3)}, from=MTE2, to=V
    .queue zs ub f32[1, 8]{ids[1]}, slots=2, from=V, to=MTE3
    .tile a ub f32[1, 8]
    .tile b ub f32[1, 8]
    FOR i, BLOCK_IDX, 120, BLOCK_NUM
        {rarely(rng, [*body, "TSTORE z[i, 0], b", "FREE zs, b"])}
    ENDFOR
    DRAIN_QUEUE xs
    DRAIN_QUEUE zs
    """,
        {"arch": "3510" if ids[0] else "2201", "sync": "ascendc"},
    )


def locked(rng):
    """A WHILE loop under buffer ids, with a routine that races only with its other calls."""
    routine = ".routine twice, call\nTABS b, a\nTABS b, b\n.endroutine"
    body = [
        "get_buf MTE2, 0\nTLOAD a, x[slot, 0]\nrls_buf MTE2, 0",
        "call += 1",
        f"get_buf V, 0\nget_buf V, 1\n{routine}\nrls_buf V, 1\nrls_buf V, 0",
        "get_buf MTE3, 1\nTSTORE z[slot, 0], b\nrls_buf MTE3, 1",
        rng.choice(["NOP", "TSTORE w[slot, 0], c\nTLOAD d, w[slot == 90 ? 90 : 199, 0]"]),
    ]
    return (
        f"""
    .tile a ub f32[1, 8]
    .tile b ub f32[1, 8]
    .tile c ub f32[1, 8], fill=1
    .tile d ub f32[1, 8]
    slot = BLOCK_IDX
    WHILE slot < 120
        {rarely(rng, body, "slot")}
        slot += BLOCK_NUM
    ENDWHILE
    """,
        {"arch": "3510"},
    )


def traded(rng):
    """The cube core and the vector cores take turns with a tile in global memory."""
    vector = [
        "TLOAD t, s[BLOCK_IDX * 16 + SUBBLOCK_IDX * 8, 0]",
        handoff("MTE2", "V"),
        "TABS t, t",
        handoff("V", "MTE3"),
        "TSTORE z[BLOCK_IDX * 16 + SUBBLOCK_IDX * 8, 0], t",
        handoff("MTE3", "MTE2"),
    ]
    late = rng.choice([0, 0, 16])
    return (
        f"""
    .work s f32[64, 16]
    .core cube
    .tile l l0a f16[16, 16], fill=1
    .tile r l0b f16[16, 16], fill=2
    .tile c l0c f32[16, 16]
    FOR i, 0, 30
        TMATMUL c, l, r
        TMATMUL_ACC c, c, l, r
        {handoff("M", "FIX")}
        TSTORE s[BLOCK_IDX * 16 + (i == 25) * {late}, 0], c
        {handoff("FIX", "M")}
        set_cross_flag FIX, 0
        wait_cross_flag FIX, 1
    ENDFOR
    .core vector
    .tile t ub f32[8, 8]
    FOR j, 0, 120, 4
        wait_cross_flag MTE2, 0
        {rarely(rng, vector, "j / 8 * 8 + 4")}
        set_cross_flag MTE3, 1
    ENDFOR
    """,
        {"arch": "2201"},
    )


def pipelined(rng):
    """A long loop whose loads run some trips ahead, under flags or buffer ids. It may race on a late trip."""
    slots, row = rng.randint(2, 4), rng.choice(["i", "i", "(i == 100 ? 97 : i)", "i % 150"])
    take, give = rng.choice(
        [
            ("wait_flag MTE3, MTE2, slot", "set_flag MTE3, MTE2, slot"),
            ("get_buf MTE2, slot\nrls_buf MTE2, slot", "get_buf MTE3, slot\nrls_buf MTE3, slot"),
        ]
    )
    body = [
        f"TLOAD a[slot], {rng.choice(['x[i, 0]', 'z[i == 130 ? 127 : i, 0]'])}",
        handoff("MTE2", "V"),
        "TADD a[slot], a[slot], one",
        handoff("V", "MTE3"),
        f"TSTORE z[{row}, 0], a[slot]",
    ]
    return (
        f"""
    .tile a   ub f32[1, 8], slots={slots}
    .tile one ub f32[1, 8], fill=1
    FOR id, 0, {slots}\nset_flag MTE3, MTE2, id\nENDFOR
    FOR i, BLOCK_IDX, {rng.randint(140, 160)}, BLOCK_NUM
        slot = i / BLOCK_NUM % {slots}
        {take}
        {rarely(rng, body)}
        {give}
    ENDFOR
    FOR id, 0, {slots}\nwait_flag MTE3, MTE2, id\nENDFOR
    """,
        {"arch": "3510"},
    )


def plain(access):
    return access and (*access[:3], access[3].site.pc, *access[4:6], dict(access[6]))


def state_of(core):
    shadow, queues = core.find(Shadow), core.find(LocalQueues)
    cells = shadow.cells.values() if shadow else ()
    return (
        core.pc,
        core.variables,
        [(pipe.stamp, pipe.known, dict(pipe.far)) for pipe in core.pipes.values()],
        [(flag.name, list(flag.tokens), flag.unanswered, flag.set_at) for flag in core.parts_of(Flag)],
        [(each.release.moment, list(each.release.tokens)) for each in core.parts_of(Mutex) if each.release],
        [(cell.key, cell.owner, plain(cell.write), *map(plain, cell.reads.values())) for cell in cells],
        queues and (queues.state(), [slot.since for slot in queues.slots()]),
    )


def outcome(kernel, **options):
    machine = start(kernel, seed=0, **options)
    machine.run()
    result = machine.result()
    return vars(result) | {
        "outputs": {name: array.tobytes() for name, array in result.outputs.items()},
        "diagnostics": [(each.code, str(each), each.count) for each in result.diagnostics],
        "cores": [state_of(core) for core in machine.cores()],
        "stripes": [
            [(stripe, plain(access)) for stripe, _, access, _ in index.meeting((0, 1 << 16, 0, 1))]
            for history in (machine.checker.histories.values() if machine.checker else ())
            for index in (history.writes, history.reads, history.atomics)
        ],
    }


@pytest.mark.parametrize("generate", [ragged, queued, locked, traded, pipelined])
def test_a_replay_leaves_what_stepping_does(monkeypatch, generate):
    seen, replay = Counter(), Replayer.replay

    def counted(replayer, budget):
        replay(replayer, budget)
        seen["replayed"] += replayer.issued

    monkeypatch.setattr(Replayer, "replay", counted)
    for seed in SEEDS:
        text, settings = generate(random.Random(seed))
        kernel, check = asmvm.assemble(HEAD + text, **settings), seed % 5 != 4
        stepped = outcome(kernel, check=check, fast=False)
        assert outcome(kernel, check=check) == stepped, seed
        seen.update({"steps": stepped["steps"], "faulty" if stepped["diagnostics"] else "clean": 1})
    assert seen["replayed"] > seen["steps"] / 5, seen
    assert seen["faulty"] and seen["clean"], seen


def test_an_unwritten_row_and_a_second_set_are_found_on_a_replayed_path():
    text = """
    .tile a ub f32[1, 8], fill=1
    FOR i, BLOCK_IDX, 150, BLOCK_NUM
        TSTORE w[i == 120 ? 190 : i, 0], a
        pipe_barrier ALL
    ENDFOR
    FOR j, BLOCK_IDX, 150, BLOCK_NUM
        TLOAD a, w[j, 0]
        pipe_barrier ALL
        TSTORE z[j, 0], a
        pipe_barrier ALL
        set_flag V, MTE2, 0
        IF j != 140\nwait_flag V, MTE2, 0\nENDIF
    ENDFOR
    """
    kernel = asmvm.assemble(HEAD + text, arch="2201")
    replayed = outcome(kernel)
    assert {"uninit", "double-set"} <= {code for code, _, _ in replayed["diagnostics"]}
    assert replayed == outcome(kernel, fast=False)


def test_rounds_are_not_skipped_while_news_of_the_loop_is_still_spreading():
    """It goes one pipe further on each trip."""
    flags = [f"{a}, {b}, 0" for a, b in pairwise(["MTE2", "MTE1", "M", "FIX", "V", "MTE3"])]
    sets, waits = ("\n".join(f"{verb} {flag}" for flag in flags) for verb in ("set_flag", "wait_flag"))
    body = f"{sets}\nTLOAD a, x[i, 0]\npipe_barrier MTE2\nTSTORE z[i, 0], b\n{waits}"
    tiles = ".tile a ub f32[1, 8]\n.tile b ub f32[1, 8], fill=1"
    kernel = asmvm.assemble(f"{HEAD}{tiles}\nFOR i, 0, 60\n{body}\nENDFOR", arch="cpu")
    replayed = outcome(kernel, blocks=1)
    assert not replayed["diagnostics"]
    assert replayed == outcome(kernel, blocks=1, fast=False)
