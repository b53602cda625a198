"""TRANDOM, against the known answers that come with Random123."""

import pytest

import asmvm

ONES = 0xFFFFFFFF


def random(key, counter, rows=1, columns=8, rounds=10):
    text = f""".sync auto
        .out z u32[{rows}, {columns}]
        .tile t ub u32[{rows}, {columns}]
        TRANDOM t, key={key}, counter={counter}, rounds={rounds}
        TSTORE z, t"""
    return asmvm.assemble(text, arch="3510").run([]).outputs["z"].tolist()


@pytest.mark.parametrize(
    ("word", "rounds", "expected"),
    [
        (0, 10, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        (ONES, 10, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (0, 7, [0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48]),
    ],
)
def test_known_answers(word, rounds, expected):
    assert random([word] * 2, [word] * 4, rounds=rounds)[0][:4] == expected


def test_the_counter_carries_through_all_its_words():
    assert random([0, 0], [ONES] * 4)[0][4:] == random([0, 0], [0] * 4)[0][:4]


@pytest.mark.parametrize(("columns", "step"), [(8, 8), (72, 8), (256, 64), (264, 72)])
def test_the_next_row_starts_where_the_routine_leaves_the_counter(columns, step):
    assert random([1, 2], [0] * 4, 2, columns)[1] == random([1, 2], [step, 0, 0, 0], 1, columns)[0]


@pytest.mark.parametrize(("key", "rounds"), [([1], 10), ([1, 2], 8)])
def test_bad_operands(key, rounds):
    with pytest.raises(asmvm.KernelError, match="operand"):
        random(key, [0] * 4, rounds=rounds)
