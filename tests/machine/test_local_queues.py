"""Queues within a core, and slots with their own addresses. The misuses are in tests/verdicts."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

PROGRAMS = Path(__file__).parents[2] / "programs"
ADD = (PROGRAMS / "queues.asm").read_text(encoding="utf-8")
QUEUE = (
    ".reg r\n.queue q ub f32[64] @ 0x400, slots=3, from=MTE2, to=V\n.tile a ub f32[64]\n.tile b ub f32[64]\n"
)


def normal(count, seed=0):
    return np.random.default_rng(seed).standard_normal(count, np.float32)


def diagnostics(text, arch="2201"):
    try:
        return asmvm.assemble(text, arch=arch).run(seed=0).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def codes(text, arch="2201"):
    return {each.code for each in diagnostics(text, arch)}


def with_buffer_ids(text):
    for name, first in ("xs", 0), ("ys", 2), ("zs", 4):
        text = text.replace(f".queue {name} ub f32[TILE]", f".queue {name} ub f32[TILE], buffer_id={first}")
    return text


@pytest.mark.parametrize("options", [{}, {"schedule": 1}, {"check": False}], ids=str)
@pytest.mark.parametrize(
    ("arch", "text"),
    [("2201", ADD), ("3510", ADD), ("3510", with_buffer_ids(ADD))],
    ids=["2201", "3510", "ids"],
)
def test_the_packaged_add(arch, text, options):
    x, y = normal(21 * 256), normal(21 * 256, seed=1)
    result = asmvm.assemble(text, arch=arch).run([x, y], **options)
    assert result.diagnostics == []
    np.testing.assert_array_equal(result.outputs["z"], x + y)


@pytest.mark.parametrize("name", ["missing_free", "missing_enqueue"])
def test_mended_program(name):
    x = normal(1024)
    result = asmvm.load(PROGRAMS / "faulty" / f"{name}.asm", defines={"FIXED": 1}).run([x])
    np.testing.assert_array_equal(result.outputs["y"], abs(x))


@pytest.mark.parametrize("mnemonic", ["ALLOC", "ENQUE", "DEQUE", "FREE"])
def test_every_call_is_needed(mnemonic):
    lines = ADD.splitlines()
    calls = [index for index, line in enumerate(lines) if line.split()[:1] == [mnemonic]]
    assert len(calls) == 3
    for index in calls:
        assert codes("\n".join(lines[:index] + lines[index + 1 :])) & {"queue", "unowned", "operand"}, lines[
            index
        ]


def test_buffer_ids_order_no_more_than_flags_do():
    text = with_buffer_ids(ADD).replace("ENQUE zs, c", "").replace("DEQUE  c, zs", "")
    assert codes(text, "3510") == {"race"}
    assert codes(text, "2201") >= {"unsupported-op"}


def test_buffers_are_handed_out_in_turn_and_dequeued_oldest_first():
    assert not codes(f"""{QUEUE}
        FOR i, 0, 4
            ALLOC a, q
            ASSERT addr(a) == 0x400 + 256 * (i % 3)
            FREE q, a
        ENDFOR
        ALLOC a, q
        ALLOC b, q
        ENQUE q, b
        ENQUE q, a
        COUNT_BUFFERS r, q, enqueued
        ASSERT r == 2
        DEQUE a, q
        ASSERT addr(a) == 0x600
        COUNT_BUFFERS r, q, free
        ASSERT r == 1
        DEQUE b, q
        ASSERT addr(b) == 0x500
        FREE q, a
        FREE q, b
    """)


def test_a_queue_and_the_program_draw_on_the_same_event_ids():
    assert not codes(f"""{QUEUE}
        ALLOC_EVENT r, V, MTE2
        ASSERT r == 0
        ALLOC a, q
        FREE q, a
        FETCH_EVENT r, V, MTE2
        ASSERT r == 2
        DRAIN_QUEUE q
        FETCH_EVENT r, V, MTE2
        ASSERT r == 1
        RELEASE_EVENT V, MTE2, 0
        FETCH_EVENT r, V, MTE2
        ASSERT r == 0
    """)


@pytest.mark.parametrize(("reset", "expected"), [("RESET_QUEUES", set()), ("RESET_QUEUES 1", {"race"})])
def test_a_reset_orders_the_next_queue_in_the_same_bytes(reset, expected):
    assert expected == codes(f"""{QUEUE}
        .in x f32[64]
        .tile c ub f32[64]
        ALLOC a, q
        TLOAD a, x
        ENQUE q, a
        DEQUE a, q
        TABS c, a
        FREE q, a
        {reset}
        .queue next ub f32[64] @ 0x400, from=MTE2, to=V
        ALLOC b, next
        TLOAD b, x
        FREE next, b
    """)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (".queue q ub f32[64], from=MTE2", "operand", "both `from` and `to`"),
        (".queue q ub f32[64], from=MTE2, to=V, slots=65", "operand", "1 to 64"),
        (".queue q ub f32[64] @ [0, 256], from=MTE2, to=V, slots=3", "operand", "one for each"),
        (".queue q ub f32[64] @ sizeof(ub) - 256, from=MTE2, to=V", "out-of-bounds", "would cover"),
        (".queue q ub f32[64]\n.tile a ub f32[64]\nALLOC a, q\nENQUE q, a", "queue", "joins no pipes"),
        (f"{QUEUE}.tile c ub f32[72]\nALLOC c, q", "operand", "288 bytes"),
        (f"{QUEUE}.tile c ub f32[64], slots=2\nALLOC c, q", "operand", "slots of its own"),
        (f"{QUEUE}ALLOC a, 5", "queue", "not been given any buffer"),
        (".tile t ub f32[64] @ [0, 256], slots=3", "operand", "one for each slot"),
        (".tile t ub f32[64] @ [0, 260]", "misaligned", "32"),
        (".tile t ub f32[64], slots=2\nPRINT addr(t[2])", "out-of-bounds", "slot"),
    ],
)
def test_refusals(text, code, words):
    first, *_ = diagnostics(text)
    assert (first.code, words in f"{first.message} {first.help}") == (code, True), first


@pytest.mark.parametrize(
    ("window", "expected"),
    [("0:64", set()), ("0:72", {"unowned"}), ("64:128", {"unowned"}), ("192:256", set())],
)
def test_a_tile_over_all_the_buffers_keeps_to_the_one_that_is_held(window, expected):
    tile = ".tile all ub f32[256] @ 0x400, queued"
    assert codes(f"{QUEUE}{tile}\nALLOC a, q\nTEXPANDS all[{window}], 0\nFREE q, a") == expected


def test_slots_with_addresses_of_their_own():
    x = normal(128)
    text = """
        .sync auto
        .in  x f32[128]
        .out z f32[128]
        .tile t ub f32[64] @ [0x1000, 0x200]
        .tile u ub f32[64] @ 0x2000, slots=2
        .tile second ub f32[64] @ t[1]
        FOR i, 0, 2
            ASSERT addr(t[i]) == (i ? 0x200 : 0x1000) && addr(u[i]) == 0x2000 + 256 * i
            TLOAD t[i], x[64 * i]
        ENDFOR
        TSTORE z[0], second
        TSTORE z[64], t[0]
    """
    np.testing.assert_array_equal(asmvm.assemble(text).run([x]).outputs["z"], np.roll(x, 64))
