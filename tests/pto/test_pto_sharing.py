"""Which tiles of a `.pto` kernel are meant to share bytes, and when its ordering is checked."""

import numpy as np
import pytest

import asmvm

SHAPES = {"wide": "2x32", "flat": "1x64", "half": "1x16"}
SHAPES |= dict.fromkeys(("low", "high", "new_low", "new_high"), "1x16")
"""By a tile's name; the others are 1x32."""
PRELUDE = """
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c3 = arith.constant 3 : index
%c16 = arith.constant 16 : index
%c32 = arith.constant 32 : index
%one = arith.constant 1.0 : f32
%v = pto.make_tensor_view %z, shape = [%c1, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf32>
%w = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c1, %c32]
    : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<1x32xf32>
"""


def kind(name):
    return f"!pto.tile_buf<vec, {SHAPES.get(name, '1x32')}xf32>"


def tiles(**addresses):
    return "".join(
        f"%at_{name} = arith.constant {address} : i64\n"
        f"%{name} = pto.alloc_tile addr = %at_{name} : {kind(name)}\n"
        for name, address in addresses.items()
    )


def op(mnemonic, target, *sources):
    inputs = f"{', '.join(f'%{each}' for each in sources)} : {', '.join(map(kind, sources))}"
    return f"pto.{mnemonic} ins({inputs}) outs(%{target} : {kind(target)})\n"


def fill(*names):
    return "".join(f"pto.texpands ins(%one : f32) outs(%{name} : {kind(name)})\n" for name in names)


def extract(part, whole, row, column):
    inputs = f"%{whole}, %c{row}, %c{column} : {kind(whole)}, index, index"
    return f"pto.textract ins({inputs}) outs(%{part} : {kind(part)})\n"


def store(name):
    return f"pto.tstore ins(%{name} : {kind(name)}) outs(%w : !pto.partition_tensor_view<1x32xf32>)\n"


def loop(body):
    return f"scf.for %i = %c0 to %c3 step %c1 {{\n{body}}}\n"


def when(body, otherwise=""):
    return f"scf.if %c {{\n{body}}} else {{\n{otherwise}}}\n"


def choose(first, second):
    one, other = (f"{{ scf.yield %{name} : {kind(name)} }}" for name in (first, second))
    return f"%r = scf.if %c -> ({kind(first)}) {one} else {other}\n"


@pytest.fixture
def run(tmp_path):
    def run_text(body, arch="a5", **options):
        path = tmp_path / "kernel.pto"
        head = f'module attributes {{pto.target_arch = "{arch}"}} {{\n'
        head += "func.func @k(%z: !pto.ptr<f32>, %c: i1, %at: i64) {"
        path.write_text(f"{head}{PRELUDE}{body}return\n}}\n}}\n")
        try:
            result = asmvm.load(path, **options).run([np.zeros(32, "f4"), 1, 4096])
        except asmvm.KernelError as error:
            return error.diagnostics, None
        return result.diagnostics, result.outputs["z"]

    return run_text


def computed(*names):
    return "".join(f"%{name} = pto.alloc_tile addr = %at : {kind(name)}\n" for name in names)


A = tiles(a=0) + fill("a")
B = tiles(b=0)
DOUBLE = op("tadd", "b", "a", "a")
REUSED = {
    "one address": A + B + fill("b") + store("a"),
    "partial overlap": A + tiles(b=64) + fill("b") + store("a"),
    "in place on a live source": A + B + DOUBLE + store("a") + store("b"),
    "across a back edge": A + loop(store("a") + B + fill("b") + store("b")),
    "across a back edge, derived": A
    + tiles(t=512)
    + loop(op("tadd", "t", "a", "a") + B + op("texp", "b", "t") + store("b")),
    "in a loop that it outlives": A + B + loop(fill("b")) + store("a"),
    "in a branch": A + when(B + fill("b") + store("b")) + store("a"),
    "under a view": A + tiles(view=0) + B + fill("b") + store("view"),
    "under a view that was read": A + tiles(view=0) + store("view") + B + fill("b") + store("view"),
    "a part moved within its tile": A + tiles(half=0) + extract("half", "a", 0, 16) + store("a"),
    "beside a choice": A + tiles(p=512, q=1024, b=64) + choose("p", "q") + fill("r", "b") + store("a"),
    "under a choice": A + tiles(q=512) + choose("a", "q") + B + fill("b") + store("r"),
    "by a choice": A + tiles(p=0, q=512) + choose("p", "q") + fill("r") + store("a"),
    "between two choices": A + tiles(q=64) + fill("q") + choose("a", "q") + store("r"),
    "at a computed address": computed("a", "b") + fill("a", "b") + store("a"),
}
MEANT = {
    "reuse of a dead tile": (A + store("a") + B + fill("b") + store("b"), 1),
    "in place": (A + B + DOUBLE + store("a"), 2),
    "carried in place": (A + loop(B + DOUBLE + store("b")) + store("a"), 8),
    "carried by a move": (
        A + loop(tiles(t=512) + op("tadd", "t", "a", "a") + B + op("tmov", "b", "t")) + store("a"),
        8,
    ),
    "carried by a view": (A + loop(B + op("tadd", "b", "b", "b")) + store("a"), 8),
    "carried at a computed address": (
        computed("a") + fill("a") + loop(computed("b") + DOUBLE) + store("a"),
        8,
    ),
    "written in parts under two names": (
        A + B + "pto.tsetval ins(%c0, %one : index, f32) outs(%b : " + kind("b") + ")\n" + store("a"),
        1,
    ),
    "updated in a branch": (A + when(B + DOUBLE) + store("a"), 2),
    "the result of both branches": (A + B + when(fill("b"), fill("a")) + store("a"), 1),
    "a reshaped view": (
        tiles(wide=0) + fill("wide") + tiles(flat=0, a=512) + extract("a", "flat", 0, 32) + store("a"),
        1,
    ),
    "a part on its own bytes": (A + tiles(half=64) + extract("half", "a", 0, 16) + store("a"), 1),
    "written through a choice": (
        A + tiles(q=512) + choose("a", "q") + op("tadd", "r", "r", "r") + store("a"),
        2,
    ),
}


@pytest.mark.parametrize("name", REUSED)
def test_a_live_tile_that_is_overwritten_is_reported(run, name):
    found, _ = run(REUSED[name])
    assert {each.code for each in found} == {"clobbered"}
    assert "pto.treshape" in found[0].help


@pytest.mark.parametrize("name", MEANT)
def test_sharing_that_is_meant_is_clean(run, name):
    body, expected = MEANT[name]
    found, z = run(body)
    assert found == []
    assert np.array_equal(z, np.full(32, expected))


def test_a_scratch_tile_is_no_view_of_the_live_tile_under_it(run):
    body = A + tiles(tmp=0, x=512, y=1024, d=2048) + fill("x", "y") + op("tprelu", "d", "x", "y", "tmp")
    body = body.replace(f"%at_tmp : {kind('tmp')}", "%at_tmp : !pto.tile_buf<vec, 8x32xui8>")
    body = body.replace(f"{kind('tmp')}) outs(%d", "!pto.tile_buf<vec, 8x32xui8>) outs(%d")
    assert "clobbered" in {each.code for each in run(body + store("a"), "a3")[0]}


def test_a_barrier_has_the_ordering_checked_and_the_help_names_the_way_out(run):
    body = A + "pto.barrier <PIPE_ALL>\n" + store("a") + fill("a")
    (race,), _ = run(body)
    assert race.code == "race" and "--sync auto" in race.help
    assert run(body, sync="auto")[0] == []


def test_a_fence_leaves_the_flags_to_the_compiler(run):
    assert run(A + store("a") + "pto.fence.barrier_all #pto.fence_scope<gm>\n")[0] == []


def test_a_view_of_two_halves_sees_each_when_it_is_written_anew(run):
    halves = {"low": 0, "high": 64, "new_low": 0, "new_high": 64}
    body = tiles(whole=0, d=512, **halves)
    body += fill("low", "high") + op("tadd", "d", "whole", "whole")
    body += fill("new_low", "new_high") + op("tadd", "d", "d", "whole")
    found, z = run(body + store("d"))
    assert found == []
    assert np.array_equal(z, np.full(32, 3))
