"""Loops, multi-tiles, merges, `nz` views, parameters and the checking of types in `.pto` kernels."""

import math

import numpy as np
import pytest

import asmvm

ROW, WINDOW = "!pto.tile_buf<vec, 1x64xf32>", "!pto.partition_tensor_view<1x64xf32>"
MULTI = "!pto.multi_tile_buf<vec, 1x64xf32, count=3>"
NESTED = f"!pto.multi_tile_buf<{ROW}, count=3>"
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 3, 16, 32, 256, 512, 1024))
X = np.arange(64, dtype="f4")


@pytest.fixture
def kernel(tmp_path):
    def load(parameters, body, arch="3510"):
        path = tmp_path / "kernel.pto"
        path.write_text(f"func.func @main({parameters}) {{\n{CONSTANTS}{body}\nreturn\n}}\n")
        return asmvm.load(path, arch=arch)

    return load


def codes(action):
    with pytest.raises(asmvm.KernelError) as caught:
        action()
    return {each.code for each in caught.value.diagnostics}


def added(target, a, b):
    return f"pto.tadd ins(%{a}, %{b} : {ROW}, {ROW}) outs(%{target} : {ROW})\n"


@pytest.mark.parametrize(("limit", "expected"), [(0, [1, 0]), (20, [21, 13])])
def test_a_while_loop_gives_what_its_condition_passed_on(kernel, limit, expected):
    body = """%r:2 = scf.while (%a = %c0, %b = %c1) : (index, index) -> (index, index) {
          %go = arith.cmpi slt, %b, %n : index
          scf.condition(%go) %b, %a : index, index
        } do {
        ^bb0(%new: index, %old: index):
          %sum = arith.addi %new, %old : index
          scf.yield %new, %sum : index, index
        }
        pto.store_scalar %r#0, %z[%c0] : !pto.ptr<index>, index
        pto.store_scalar %r#1, %z[%c1] : !pto.ptr<index>, index"""
    result = kernel("%z: !pto.ptr<index>, %n: index", body).run([np.zeros(2, "i8"), limit])
    assert result.outputs["z"].tolist() == expected


@pytest.mark.parametrize("trips", [0, 3])
def test_a_while_loop_carries_a_tile(kernel, trips):
    body = f"""%r:2 = scf.while (%i = %c0, %t = %x) : (index, {ROW}) -> (index, {ROW}) {{
          %go = arith.cmpi slt, %i, %n : index
          scf.condition(%go) %i, %t : index, {ROW}
        }} do {{
        ^bb0(%j: index, %u: {ROW}):
          %twice = pto.alloc_tile : {ROW}
          {added("twice", "u", "u")}%next = arith.addi %j, %c1 : index
          scf.yield %next, %twice : index, {ROW}
        }}
        pto.tstore ins(%r#1 : {ROW}) outs(%z : {WINDOW})"""
    result = kernel(f"%x: {ROW}, %z: {WINDOW}, %n: index", body).run([X, X, trips])
    assert np.array_equal(result.outputs["z"], X * 2**trips)


def test_float_extremes_and_remainders(kernel):
    names = ("maximumf", "minimumf", "maxnumf", "minnumf", "remf")
    body = "".join(
        f"%r{i} = arith.{name} %a, %b : f32\n%i{i} = arith.constant {i} : index\n"
        f"pto.store_scalar %r{i}, %z[%i{i}] : !pto.ptr<f32>, f32\n"
        for i, name in enumerate(names)
    )
    loaded, nan = kernel("%z: !pto.ptr<f32>, %a: f32, %b: f32", body), math.nan
    for a, b, expected in [
        (-7.5, 2.0, [2.0, -7.5, 2.0, -7.5, -1.5]),
        (-0.0, 0.0, [0.0, -0.0, 0.0, -0.0, nan]),
        (0.0, -0.0, [0.0, -0.0, 0.0, -0.0, nan]),
        (nan, 3.0, [nan, nan, 3.0, 3.0, nan]),
        (3.0, nan, [nan, nan, 3.0, 3.0, nan]),
    ]:
        assert repr(loaded.run([np.zeros(5, "f4"), a, b]).outputs["z"].tolist()) == repr(expected)


@pytest.mark.parametrize("address", ["", "addr = %at"])
def test_a_multi_tile_keeps_its_slots_apart(kernel, address):
    body = "%at = arith.constant 1024 : i64\n"
    body += f"%m = pto.alloc_multi_tile {address} : {NESTED if address else MULTI}\n"
    for slot, source in enumerate(("x", "s0", "s1")):
        body += f"%s{slot} = pto.multi_tile_get %m[%c{slot}] : {MULTI} -> {ROW}\n"
        body += added(f"s{slot}", source, "x")
    body += f"%s = pto.multi_tile_get %m[%n] : {MULTI} -> {ROW}\n" + added("x", "s", "s")
    loaded = kernel(f"%x: {ROW}, %n: index", body)
    for slot in range(3):
        assert np.array_equal(loaded.run([X, slot]).outputs["x"], X * 2 * (slot + 2))
    assert codes(lambda: loaded.run([X, 3])) == {"assert"}
    assert codes(lambda: kernel(f"%x: {ROW}", body.replace("%n", "%c3"))) == {"out-of-bounds"}


@pytest.mark.parametrize(("choice", "factor"), [(0, 2), (1, 1)])
def test_a_select_chooses_a_tile(kernel, choice, factor):
    body = f"%t = arith.select %first, %x, %y : {ROW}\npto.tstore ins(%t : {ROW}) outs(%z : {WINDOW})"
    loaded = kernel(f"%x: {ROW}, %y: {ROW}, %z: {WINDOW}, %first: i1", body)
    assert np.array_equal(loaded.run([X, X * 2, X, choice]).outputs["z"], X * factor)


@pytest.mark.parametrize("has_scratch", [True, False])
def test_lists_are_merged(kernel, has_scratch):
    wide = "!pto.tile_buf<vec, 1x192xf32>"
    scratch, its_type = (", %tmp", f", {wide}") if has_scratch else (" no_tmp", "")
    body = f"""%tmp = pto.alloc_tile : {wide}
        %counts = arith.constant dense<0> : vector<4xi16>
        pto.tmrgsort ins(%a, %b, %c{scratch} {{exhausted = false}} : {ROW}, {ROW}, {ROW}{its_type})
            outs(%z, %counts : {wide}, vector<4xi16>)"""
    records = np.stack([np.arange(96, 0, -1), np.arange(96)], axis=1).astype("f4")
    lists = [records[start::3].ravel() for start in (1, 2, 0)]
    result = kernel(f"%a: {ROW}, %b: {ROW}, %c: {ROW}, %z: {wide}", body).run([*lists, np.zeros(192, "f4")])
    assert np.array_equal(result.outputs["z"], records.ravel())


def matrix(space, dtype="f16"):
    layouts = "slayout=col_major" if space == "right" else "blayout=col_major, slayout=row_major"
    return f"!pto.tile_buf<{space}, 32x32x{dtype}, {layouts}{', fractal=1024' * (space == 'acc')}>"


def fractals(name, dtype):
    return f"""%{name}s = pto.make_tensor_view %{name}, shape = [%c1, %c2, %c2, %c16, %c16],
        strides = [%c1024, %c512, %c256, %c16, %c1] {{layout = #pto.layout<nz>}}
        : !pto.tensor_view<1x2x2x16x16x{dtype}>\n"""


def as_fractals(array):
    return array.reshape(32, 2, 16).transpose(1, 0, 2).ravel()


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_a_product_through_nz_views(kernel, arch):
    mat, left, right, acc = matrix("mat"), matrix("left"), matrix("right"), matrix("acc", "f32")
    body = f"""{fractals("a", "f16")}{fractals("z", "f32")}
        %m = pto.alloc_tile : {mat}
        %l = pto.alloc_tile : {left}
        pto.tload ins(%as : !pto.tensor_view<1x2x2x16x16xf16>) outs(%m : {mat})
        pto.tmov ins(%m : {mat}) outs(%l : {left})
        pto.tmatmul ins(%l, %b : {left}, {right}) outs(%c : {acc})
        pto.tstore ins(%c : {acc}) outs(%zs : !pto.tensor_view<1x2x2x16x16xf32>)"""
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 32, 32)).astype("f2")
    loaded = kernel(f"%a: !pto.ptr<f16>, %b: {right}, %c: {acc}, %z: !pto.ptr<f32>", body, arch)
    outputs = loaded.run([as_fractals(a), b, np.zeros((32, 32), "f4"), np.zeros(1024, "f4")]).outputs
    assert np.array_equal(outputs["c"], a @ b)
    assert np.array_equal(outputs["z"], as_fractals(a @ b))


def test_an_nz_view_needs_an_nz_tile(kernel):
    body = f"{fractals('a', 'f32')}pto.tload ins(%as : !pto.tensor_view<1x2x2x16x16xf32>) outs(%t : {ROW})"
    with pytest.raises(asmvm.KernelError, match="goes with a tile in that layout"):
        kernel(f"%a: !pto.ptr<f32>, %t: {ROW}", body)


def test_an_open_extent_of_a_view_parameter_is_a_scalar(kernel):
    view = "!pto.tensor_view<?x64xf32>"
    body = f"""%rows = pto.get_tensor_view_dim %x, %c0 : {view} -> index
        %last = arith.subi %rows, %c1 : index
        %c64 = arith.constant 64 : index
        %row = pto.partition_view %x, offsets = [%last, %c0], sizes = [%c1, %c64] : {view} -> {WINDOW}
        pto.tload ins(%row : {WINDOW}) outs(%t : {ROW})"""
    x = np.arange(320, dtype="f4").reshape(5, 64)
    assert np.array_equal(kernel(f"%x: {view}, %t: {ROW}", body).run([x, X]).outputs["t"], x[-1])


@pytest.mark.parametrize(
    "body",
    [
        "%r = arith.addi %n, %c1 : i32",
        "%r = arith.addf %n, %n : i32",
        "%r = arith.index_cast %n : i64 to index",
        "%r = arith.select %n, %c0, %c1 : index",
        "scf.if %n {\n}",
        "scf.for %i = %c0 to %n step %c1 {\n}",
        "%r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %n) -> (i32) {\nscf.yield %i : index\n}",
        "%r = pto.load_scalar %p[%n] : !pto.ptr<f32> -> f32",
        "%r = pto.load_scalar %p[%c0] : !pto.ptr<f16> -> f16",
        "pto.store_scalar %n, %p[%c0] : !pto.ptr<f32>, f32",
        f"%r = pto.alloc_tile addr = %c0 : {ROW}",
        added("t", "t", "t").replace("f32", "f16", 1),
        "func.call @main(%n, %n, %n) : (i32, i32, i32) -> ()",
    ],
)
def test_an_operand_of_another_type_is_refused(kernel, body):
    with pytest.raises(asmvm.KernelError, match=r"takes (it as|floats)") as caught:
        kernel(f"%p: !pto.ptr<f32>, %n: i32, %t: {ROW}", body)
    assert [each.code for each in caught.value.diagnostics] == ["operand"]
