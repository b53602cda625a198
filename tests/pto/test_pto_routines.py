"""Soft barriers, moved tiles and merges that stop early, in `.pto` kernels."""

import numpy as np
import pytest

import asmvm

TYPES = {"ROW": "!pto.tile_buf<vec, 1x16xi32>", "VIEW": "!pto.tensor_view<?x?xi32>"}
TYPES |= {"PART": "!pto.partition_tensor_view<1x16xi32>"}
TYPES |= {"LIST": "!pto.tile_buf<vec, 1x8xf32>", "BOTH": "!pto.tile_buf<vec, 1x16xf32>"}
PROLOGUE = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 3, 16))
ROWS = np.arange(48, dtype=np.int32)
MATRIX = "%all = pto.make_tensor_view %rows, shape = [%c3, %c16], strides = [%c16, %c1] : VIEW\n"
DRAIN = "pto.barrier <PIPE_ALL>\n"


@pytest.fixture
def kernel(tmp_path):
    def load(parameters, body):
        text = f"func.func @main({parameters}) {{\n{PROLOGUE}{body}\nreturn\n}}\n"
        for word, written in TYPES.items():
            text = text.replace(word, written)
        (tmp_path / "kernel.pto").write_text(text)
        return asmvm.load(tmp_path / "kernel.pto", arch="2201")

    return load


def codes(action):
    with pytest.raises(asmvm.KernelError) as caught:
        action()
    return {each.code for each in caught.value.diagnostics if each.severity == "error"}


def row(name, number):
    return (
        f"%{name} = pto.partition_view %all, offsets = [%{number}, %c0], sizes = [%c1, %c16] : VIEW -> PART\n"
    )


MEET = """pto.syncall(%arrivals, %used : !pto.ptr<i32>, i32) mode = #pto.sync_all_mode<soft>,
    core_type = #pto.sync_core_type<aiv_only>\n"""
ROTATION = f"""{MATRIX}%block = pto.get_block_idx
    %i = arith.index_cast %block : i64 to index
    %after = arith.addi %i, %c1 : index
    %j = arith.remsi %after, %c3 : index
    {row("own", "i")}{row("next", "j")}%t = pto.alloc_tile : ROW
    scf.for %round = %c0 to %c2 step %c1 {{
        pto.tload ins(%next : PART) outs(%t : ROW)
        {DRAIN}{MEET}pto.tstore ins(%t : ROW) outs(%own : PART)
        {MEET}
    }}"""


def test_a_soft_barrier_counts_arrivals_in_its_workspace(kernel):
    loaded = kernel("%rows: !pto.ptr<i32>, %arrivals: !pto.ptr<i32>, %used: i32", ROTATION)

    def run(used):
        return loaded.run([ROWS, np.zeros(16, np.int32), used], blocks=3).outputs

    for used in (0, 3):
        outputs = run(used)
        assert np.array_equal(outputs["rows"], np.roll(ROWS, -32))
        assert outputs["arrivals"][0] == 12
    assert codes(lambda: run(4)) == {"deadlock"}
    assert "race" in codes(lambda: run(1))


@pytest.mark.parametrize("declaration", ["pto.alloc_tile addr = %low : ROW", "pto.declare_tile -> ROW"])
def test_tassign_moves_a_tile_under_both_its_names(kernel, declaration):
    body = f"""{MATRIX}{row("first", "c0")}{row("second", "c1")}
        %low = arith.constant 0 : i64
        %high = arith.constant 4096 : i64
        %t = {declaration}
        %a = pto.tassign %t, %high : ROW -> ROW
        pto.tload ins(%first : PART) outs(%a : ROW)
        %b = pto.tassign %t, %low : ROW -> ROW
        pto.tload ins(%second : PART) outs(%b : ROW)
        {DRAIN}pto.tstore ins(%a : ROW) outs(%first : PART)
        %c = pto.tassign %t, %high : ROW -> ROW
        pto.tstore ins(%t : ROW) outs(%second : PART)"""
    got = kernel("%rows: !pto.ptr<i32>", body).run([ROWS]).outputs["rows"]
    assert np.array_equal(got, ROWS.reshape(3, 16)[[1, 0, 2]].ravel())


def test_a_tile_with_a_view_is_not_moved(kernel):
    body = """%low = arith.constant 0 : i64
        %t = pto.alloc_tile addr = %low : ROW
        %v = pto.bitcast %t : ROW -> BOTH
        %a = pto.tassign %t, %low : ROW -> ROW"""
    assert codes(lambda: kernel("", body)) == {"not-modelled"}


def test_a_merge_stops_when_a_list_runs_out(kernel):
    body = """%counts = arith.constant dense<0> : vector<4xi16>
        %z = pto.alloc_tile : BOTH
        pto.tmrgsort ins(%a, %b no_tmp {exhausted = true} : LIST, LIST)
            outs(%z, %counts : BOTH, vector<4xi16>)
        %value = pto.tgetval ins(%z, %place : BOTH, index) outs : f32
        pto.store_scalar %value, %out[%c0] : !pto.ptr<f32>, f32"""
    loaded = kernel("%a: LIST, %b: LIST, %out: !pto.ptr<f32>, %place: index", body)
    lists = [np.repeat(np.array(values, "f4"), 2) for values in ([9, 8, 6, 5], [7, 3, 2, 1])]

    def value(record):
        return loaded.run([*lists, np.zeros(1, "f4"), 2 * record]).outputs["out"][0]

    assert [value(2), value(4)] == [7, 5]
    assert codes(lambda: value(5)) == {"uninit"}
