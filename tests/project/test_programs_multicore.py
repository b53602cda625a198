"""The packaged programs for several cores, against numpy. tests/test_verdicts.py checks the marks."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

PROGRAMS = Path(__file__).parents[2] / "programs"

both_chips = pytest.mark.parametrize("arch", ["2201", "3510"])


def integers(*shape, dtype, seed=0):
    """Small enough that every sum and product is exact, in any order."""
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


def relu_of_product(a, b):
    return np.maximum(a.astype(np.float64) @ b.astype(np.float64), 0)


def assert_gives(expected, name, arch, inputs, blocks=None, **defines):
    """The program is clean and gives these outputs, under every schedule and with the checks off."""
    kernel = asmvm.load(PROGRAMS / f"{name}.asm", arch=arch, defines=defines)
    for options in ({}, {"check": False}, {"schedule": 1}, {"schedule": 2}, {"schedule": 3}):
        result = kernel.run(inputs, blocks=blocks, **options)
        assert result.diagnostics == [], options
        for output, values in expected.items():
            np.testing.assert_array_equal(result.outputs[output], values, err_msg=str(options))


@both_chips
@pytest.mark.parametrize(("count", "slots"), [(1, 4), (5, 1), (19, 4)])
def test_mailbox(arch, count, slots):
    messages = np.random.default_rng(0).integers(-(2**31), 2**31, count, np.int32)
    expected = {"received": messages, "posted": [count], "taken": [count]}
    assert_gives(expected, "mailbox", arch, {"messages": messages}, SLOTS=slots)


@both_chips
@pytest.mark.parametrize(("blocks", "rows"), [(1, 5), (8, 37), (48, 30)])
def test_reduce_blocks(arch, blocks, rows):
    x = integers(rows, 64, dtype=np.float32)
    assert_gives({"total": x.sum(0, keepdims=True)}, "reduce_blocks", arch, [x], blocks)


@both_chips
@pytest.mark.parametrize(("blocks", "rows"), [(1, 96), (2, 160), (3, 64)])
def test_matmul_relu(arch, blocks, rows):
    a, b = integers(rows, 32, dtype=np.float16), integers(32, 48, dtype=np.float16, seed=1)
    assert_gives({"y": relu_of_product(a, b)}, "matmul_relu", arch, [a, b], blocks)


@both_chips
@pytest.mark.parametrize("name", ["stale_poll", "unflushed_message", "missing_dsb"])
def test_mended_mailbox(arch, name):
    assert_gives({"received": [42]}, f"faulty/{name}", arch, {"message": np.int32([42])}, FIXED=1)


@both_chips
def test_mended_false_sharing(arch):
    x = integers(4, 8, dtype=np.int32)
    assert_gives({"sums": x.sum(1)}, "faulty/false_sharing", arch, [x], FIXED=1)


@both_chips
def test_mended_missing_syncall(arch):
    x = integers(4, 64, dtype=np.float32)
    assert_gives({"total": (x * x).sum(0, keepdims=True)}, "faulty/missing_syncall", arch, [x], FIXED=1)


@pytest.mark.parametrize(("arch", "fixed"), [("2201", 0), ("2201", 1), ("3510", 1)])
def test_the_pipe_of_a_wait_matters_only_on_3510(arch, fixed):
    a, b = integers(2, 32, 32, dtype=np.float16)
    assert_gives({"y": relu_of_product(a, b)}, "faulty/wrong_wait_pipe", arch, [a, b], FIXED=fixed)


@both_chips
@pytest.mark.parametrize("dtype", ["i8", "u16", "i32", "i64"])
def test_cache_macros_let_two_cores_take_turns_on_one_line(arch, dtype):
    text = f"""
        .include "cache.inc"
        .blocks 2
        .inout words {dtype}[3] = 1
        .reg word
        FOR turn, 0, 4
            IF turn % 2 == BLOCK_IDX
                read_shared  word, words[1 - BLOCK_IDX]
                write_shared words[BLOCK_IDX], word * 3
            ENDIF
            SYNCALL
        ENDFOR
        IF BLOCK_IDX == 0
            write_shared words[2], 7
        ENDIF
    """
    result = asmvm.assemble(text, arch=arch).run(flush_at_end=False)
    assert result.diagnostics == []
    assert result.outputs["words"].tolist() == [27, 81, 7]


@both_chips
@pytest.mark.parametrize("slots", [1, 2])
def test_device_mailbox(arch, slots):
    messages, lengths = integers(5, 64, dtype=np.int32), np.int32([64, 1, 9, 40, 8])
    received = np.where(np.arange(64) < lengths[:, None], messages, 0)
    expected = {"received": [0 * received, received], "posted": [[0], [5]], "taken": [[5], [0]]}
    assert_gives(expected, "device_mailbox", arch, [messages, lengths], SLOTS=slots)
