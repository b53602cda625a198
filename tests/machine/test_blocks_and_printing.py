"""`PRINTF`, a block with one vector core, and the events of blocks.inc."""

import numpy as np
import pytest

import asmvm


def test_printf(capsys):
    text = '.in x f32[2]\n.reg r\nr = -1\nPRINTF "%3d|%-5.1f|%x|%c|%s|100%%", r, x[1], r, 65, x'
    asmvm.assemble(text).run({"x": np.array([1, 2.5], "f4")})
    assert capsys.readouterr().out == " -1|2.5  |ffffffffffffffff|A|[1.  2.5]|100%\n"


@pytest.mark.parametrize(
    "line",
    [
        'PRINTF "%d"',
        'PRINTF "", 1',
        'PRINTF "%n", 1',
        'PRINTF "%9999d", 1',
        "PRINTF 1",
        'PRINTF "%d", 0.5',
        'PRINTF "%f", "a"',
        '.tile t ub f32[1, 8]\nPRINTF "%f", t',
    ],
)
def test_a_format_that_does_not_fit(line):
    with pytest.raises(asmvm.KernelError, match=r"error\[operand\]"):
        asmvm.assemble(line).run()


def test_a_block_with_one_vector_core(capsys):
    text = ".core cube\nwait_cross_flag S, 0\n.core vector, 1\nPRINT SUBBLOCK_NUM\nset_cross_flag V, 0"
    asmvm.assemble(text).run()
    assert capsys.readouterr().out == "[vector core] 1\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".core cube\n.core vector, 3", "number of vector cores"),
        (".core cube\n.core vector, 1\n.core vector, 2", "another number"),
        (".core cube\nset_cross_flag FIX, 16, mode=4\n.core vector, 1", "second vector core"),
        (".queue q c2v f32[16, 16]\n.core cube\n.core vector, 1\nTFREE q", "not modelled"),
    ],
)
def test_what_needs_a_second_vector_core(text, message):
    with pytest.raises(asmvm.KernelError, match=message):
        asmvm.assemble(text, arch="3510").run()


HANDOVER = """
.include "blocks.inc"
.const WAITS = 1
.blocks 2
.inout event i32[1] = 0, signal
.out   z f32[1, 8]
.tile  row ub f32[1, 8]
.reg   seen
TEXPANDS row, BLOCK_IDX
pipe_barrier ALL
IF BLOCK_IDX == 0 && WAITS
    ib_wait event[0], seen
ENDIF
TSTORE z, row
IF BLOCK_IDX == 1
    ib_set event[0], seen
ENDIF
"""


def test_an_event_orders_two_blocks():
    assert not asmvm.assemble(HANDOVER).run().outputs["z"].any()
    with pytest.raises(asmvm.KernelError, match=r"error\[race\]"):
        asmvm.assemble(HANDOVER, defines={"WAITS": 0}).run()
