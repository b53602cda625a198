"""What the chips' routines ask of queues, cross-core flags and barriers."""

import numpy as np
import pytest

import asmvm

CHIPS = ("2201", "3510")


def codes(text, arch):
    try:
        found = asmvm.assemble(text, arch=arch).run([]).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return " ".join(sorted({each.code for each in found}))


def to_vector(split="none", pushed="[32, 32]", popped="[32, 32]", slot="f32[32, 32]", before="", after=""):
    return f""".queue q c2v {slot}, split={split}
.work z f32[64, 32]
.core cube
.tile c l0c f32{pushed}, fill=1
TPUSH q, c
.core vector
.tile t ub {slot.split("[")[0]}{popped}
.tile u ub f32[16, 32]
{before}
TPOP t, q
{after or "TFREE q"}
"""


def to_cube(split="none", pushed="[32, 32]", popped="[32, 32]", dtype="f16", before="", slot="[32, 32]"):
    return f""".sync auto
.queue q v2c {dtype}{slot}, split={split}
.core vector
.tile t ub {dtype}{pushed}, fill=1
{before}
TPUSH q, t
.core cube
.tile m l1 {dtype}{popped}
TPOP m, q
TFREE q
"""


def halves(after):
    return to_vector("rows", popped="[16, 32]", after=after)


def on_second(line):
    return f"IF SUBBLOCK_IDX\n{line}\nENDIF"


def pushes_before_a_flag(slots, pops):
    """The consumer pops `pops` tiles, then waits until one more than the queue holds has been pushed."""
    take = "TPOP t, q\nTFREE q"
    return f""".sync auto
.queue q c2v f32[16, 16], slots={slots}, split=rows
.core cube
.tile c l0c f32[16, 16], fill=1
FOR i, 0, {slots + 1}\nTPUSH q, c\nENDFOR
set_cross_flag FIX, 0
.core vector
.tile t ub f32[8, 16]
FOR j, 0, {pops}\n{take}\nENDFOR
wait_cross_flag V, 0
FOR k, {pops}, {slots + 1}\n{take}\nENDFOR
"""


def around_sync_all(event, mode=2):
    return f""".core cube
set_cross_flag FIX, {event}, mode={mode}
SYNCALL
.core vector
SYNCALL
IF SUBBLOCK_IDX == 0 || {mode} == 2
wait_cross_flag V, {event}, mode={mode}
ENDIF
"""


def among_blocks(set_on="MTE3", wait="", event=0, between=""):
    return f".blocks 2\nset_cross_flag {set_on}, {event}, mode=0\n{between}\nwait_cross_flag S, {event}{wait}"


ROW_TILES = {"pushed": "[32, 32]", "popped": "[32, 32], layout=row"}
STORE = "pipe_barrier ALL\nTSTORE z[16 * SUBBLOCK_IDX, 0], t"

# The program, and its codes on 2201 and on 3510. `cpu` accepts them all.
CASES = {
    "whole slot": (to_vector(), "", ""),
    "narrow pop": (to_vector(popped="[32, 32], valid=[32, 16]"), "operand", ""),
    "narrow pop of one row": (to_vector(popped="[32, 32], valid=[1, 16]"), "", ""),
    "narrow push": (to_vector(pushed="[32, 32], valid=[32, 16]"), "operand", ""),
    "both narrow": (to_vector(pushed="[32, 32], valid=[32, 16]", popped="[32, 32], valid=[32, 16]"), "", ""),
    "few rows by declaration": (to_vector(pushed="[32, 32], valid=[16, 32]"), "", ""),
    "few rows at run time": (
        to_vector(pushed="[32, 32]").replace("TPUSH", "TSETVALID c, 16, 32\nTPUSH"),
        "",
        "operand",
    ),
    "most rows at run time": (
        to_vector(pushed="[32, 32]").replace("TPUSH", "TSETVALID c, 17, 32\nTPUSH"),
        "",
        "",
    ),
    "wide pushed tile": (to_vector(pushed="[32, 64], valid=[32, 32]"), "", "operand"),
    "wide popped tile": (to_vector(popped="[32, 64], valid=[32, 32]"), "", "operand"),
    "pop by columns": (to_vector(popped="[32, 32], layout=col"), "operand", ""),
    "split pop by columns": (to_vector("rows", popped="[16, 32], layout=col"), "operand", "operand"),
    "rounding split": (to_vector("rows", popped="[16, 32]", slot="f16[32, 32]"), "", "operand"),
    "odd rows": (to_vector("rows", "[32, 32], valid=[31, 32]", "[16, 32]"), "", "debug-assert"),
    "even rows": (to_vector("rows", "[32, 32], valid=[30, 32]", "[16, 32]"), "", ""),
    "32 columns split": (to_vector("cols", popped="[32, 16]"), "", ""),
    "16 columns split": (to_vector("cols", "[32, 16]", "[32, 8]", "f32[32, 16]"), "", "operand"),
    "16 valid columns split": (
        to_vector("cols", "[32, 32], valid=[32, 16]", "[32, 16], valid=[32, 8]"),
        "",
        "debug-assert",
    ),
    "short second pop": (
        to_vector("rows", popped="[16, 32]", before=on_second("TSETVALID t, 15, 32")),
        "operand",
        "",
    ),
    "empty second pop": (to_vector("rows", popped="[16, 32]", before=on_second("TSETVALID t, 0, 0")), "", ""),
    "read before free": (halves("pipe_barrier ALL\nTABS u, t\nTFREE q"), "", ""),
    "read after free": (halves("pipe_barrier ALL\nTFREE q\nTABS u, t"), "", "race"),
    "write after free": (halves("pipe_barrier ALL\nTFREE q\nTEXPANDS t, 0"), "", "race"),
    "store races with free": (halves(f"{STORE}\nTFREE q"), "", "race"),
    "store before free": (halves(f"{STORE}\npipe_barrier ALL\nTFREE q"), "", ""),
    "second core stores unsplit": (
        to_vector(after=f"pipe_barrier ALL\n{on_second('TSTORE z[0, 0], t')}\npipe_barrier ALL\nTFREE q"),
        "",
        "uninit",
    ),
    "rows into fractals": (to_cube(), "", "operand"),
    "rows into one column of fractals": (
        to_cube(pushed="[32, 16]", popped="[32, 16]", slot="[32, 16]"),
        "",
        "",
    ),
    "rows into rows": (to_cube(**ROW_TILES), "", ""),
    "fractals into fractals": (to_cube(pushed="[32, 32], layout=nz"), "operand", ""),
    "columns": (to_cube(pushed="[32, 32], layout=col"), "operand", "operand"),
    "transposed fractals": (to_cube(popped="[32, 32], layout=zn"), "operand", "operand"),
    "i16": (to_cube(**ROW_TILES, dtype="i16"), "", "unsupported-dtype"),
    "part of a block": (
        to_cube("none", "[32, 32], valid=[32, 24]", "[32, 32], valid=[32, 24], layout=row"),
        "",
        "operand",
    ),
    "different unsplit pushes": (to_cube(**ROW_TILES, before=on_second("TEXPANDS t, 2")), "race", ""),
    "short second push": (
        to_cube(
            "rows", "[16, 32]", "[32, 32], layout=row", before=on_second("TSETVALID t, 15, 32\nTEXPANDS t, 2")
        ),
        "race",
        "race",
    ),
    "half a batch of 2": (pushes_before_a_flag(2, 1), "deadlock", "deadlock"),
    "a batch of 2": (pushes_before_a_flag(2, 2), "", ""),
    "part of a batch of 4": (pushes_before_a_flag(8, 3), "deadlock", "deadlock"),
    "a batch of 4": (pushes_before_a_flag(8, 4), "", ""),
    "set on S": (among_blocks("S"), "operand", "operand"),
    "wait with no mode": (among_blocks(), "", ""),
    "wait in the same mode": (among_blocks(wait=", mode=0"), "", ""),
    "wait in another mode": (among_blocks(wait=", mode=1"), "", "operand"),
    "id 14 across SYNCALL": (among_blocks(event=14, between="SYNCALL"), "double-set", "double-set"),
    "id 14 before SYNCALL": (among_blocks(event=14) + "\nSYNCALL", "", ""),
    "id 14 after SYNCALL": ("SYNCALL\n" + among_blocks(event=14), "", ""),
    "id 10 across SYNCALL": (among_blocks(event=10, between="SYNCALL"), "", ""),
    "id 13 across a mixed SYNCALL": (around_sync_all(13), "double-set", ""),
    "FIX barrier on a vector core": (".core vector\npipe_barrier FIX", "operand", "operand"),
    "MTE3 barrier on a cube core": (".core cube\npipe_barrier MTE3", "", "operand"),
    "a cube core's flag to MTE3": (
        ".core cube\nset_flag MTE1, MTE3, 0\nwait_flag MTE1, MTE3, 0",
        "",
        "",
    ),
    "a vector core's flag to MTE1": (
        ".core vector\nset_flag MTE3, MTE1, 0\nwait_flag MTE3, MTE1, 0",
        "operand",
        "operand",
    ),
    "barriers of a cube core": (".core cube\npipe_barrier FIX\npipe_barrier ALL", "", ""),
}


@pytest.mark.parametrize("name", CASES)
def test_each_chip_follows_its_routine(name):
    text, *expected = CASES[name]
    assert [codes(text, arch) for arch in (*CHIPS, "cpu")] == [*expected, ""]


def test_sync_all_uses_mode_4_where_there_is_one():
    assert codes(around_sync_all(13, mode=4), "3510") == "double-set"
    assert codes(around_sync_all(10, mode=4).replace("FIX", "S"), "3510") == ""


def test_only_3510_needs_a_free():
    assert [codes(halves("NOP"), arch) for arch in CHIPS] == ["", "leftover-flag"]


def test_a_tile_that_is_popped_again_names_the_later_slot():
    text = halves("TPOP t, q\nTFREE q\nTABS u, t\nTFREE q").replace("TPUSH q, c", "TPUSH q, c\nTPUSH q, c")
    assert codes(text, "3510") == ""


@pytest.mark.parametrize("arch", [*CHIPS, "cpu"])
def test_a_split_halves_the_valid_region(arch):
    text = """.sync auto
.in  x f16[10, 16]
.in  w f16[16, 16]
.out z f32[10, 16]
.queue q c2v f32[16, 16], split=rows
.core cube
.tile xs l1  f16[16, 16], valid=[10, 16]
.tile ws l1  f16[16, 16]
.tile a  l0a f16[16, 16], valid=[10, 16]
.tile b  l0b f16[16, 16]
.tile c  l0c f32[16, 16], valid=[10, 16]
TLOAD xs, x\nTLOAD ws, w\nTMOV a, xs\nTMOV b, ws\nTMATMUL c, a, b\nTPUSH q, c
.core vector
.tile t ub f32[8, 16], valid=[5, 16]
TPOP t, q\nTSTORE z[5 * SUBBLOCK_IDX, 0], t\nTFREE q
"""
    x = np.arange(160, dtype=np.float16).reshape(10, 16)
    result = asmvm.assemble(text, arch=arch).run([x, np.eye(16, dtype=np.float16)])
    assert not result.diagnostics
    np.testing.assert_array_equal(result.outputs["z"], x)


@pytest.mark.parametrize(("more", "expected"), [("", ""), (", atomic=add", "operand")])
def test_a_store_that_both_cores_make_is_not_atomic(more, expected):
    text = f".inout z f32[8] = 0\n.tile a ub f32[8], fill=1\nTSTORE z, a, cores=both{more}"
    assert codes(text, "2201") == expected
