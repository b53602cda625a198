"""What `.pto` kernels mean once they are lowered, against numpy and Python's own arithmetic."""

from pathlib import Path

import numpy as np
import pytest

import asmvm
from asmvm import registry
from asmvm.assembler import Settings
from asmvm.assembler.translation import read_program

KERNELS = Path(__file__).parents[1] / "pto"
TILE = "!pto.tile_buf<vec, 8x8xf32, valid=?x?>"
WINDOW = "!pto.partition_tensor_view<?x?xf32>"
VIEW = "!pto.tensor_view<?x?xf32>"
X = np.arange(128, dtype="f4")
MATRIX = X.reshape(16, 8)


def view(name, pointer):
    return f"%{name} = pto.make_tensor_view %{pointer}, shape = [%c16, %c8], strides = [%c8, %c1] : {VIEW}\n"


def part(name, source, top="c0", rows="c8"):
    sizes = f"offsets = [%{top}, %c0], sizes = [%{rows}, %c8]"
    return f"%{name} = pto.partition_view %{source}, {sizes} : {VIEW} -> {WINDOW}\n"


def tile(name, address="", kind=TILE):
    return f"%{name} = pto.alloc_tile {address and f'addr = %{address}'} : {kind}\n"


def load(name, source):
    return f"pto.tload ins(%{source} : {WINDOW}) outs(%{name} : {TILE})\n"


def store(name, target):
    return f"pto.tstore ins(%{name} : {TILE}) outs(%{target} : {WINDOW})\n"


def doubled(source, target):
    return f"pto.tadd ins(%{source}, %{source} : {TILE}, {TILE}) outs(%{target} : {TILE})\n"


CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 4, 8, 16))
PRELUDE = CONSTANTS + view("xs", "x") + view("zs", "z") + part("source", "xs") + part("target", "zs")
PARAMETERS = "%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %n: index"


@pytest.fixture
def kernel(tmp_path):
    def load_text(body, parameters=PARAMETERS, prelude=PRELUDE, others=""):
        path = tmp_path / "kernel.pto"
        path.write_text(
            f"module {{\nfunc.func @main({parameters}) {{\n{prelude}{body}\nreturn\n}}\n{others}}}\n"
        )
        return asmvm.load(path)

    return load_text


def z_of(kernel, n=0, **options):
    result = kernel.run([X, np.zeros(128, "f4"), n], **options)
    assert result.diagnostics == []
    return result.outputs["z"].reshape(16, 8)


def assembly_of(path):
    return read_program(path, None, Settings(), registry.installed())[0].text


def test_ragged_softmax_and_its_assembly_agree_with_numpy():
    path, x = KERNELS / "row_softmax.pto", np.random.default_rng(0).standard_normal((19, 64), "f4")
    inputs = [x.ravel(), np.zeros(x.size, "f4"), 19, 50]
    result = asmvm.load(path).run(inputs)
    expected = np.zeros_like(x)
    expected[:, :50] = np.exp(x[:, :50]) / np.exp(x[:, :50]).sum(axis=1, keepdims=True)
    assert result.diagnostics == []
    np.testing.assert_allclose(result.outputs["y"].reshape(19, 64), expected, rtol=1e-5)
    assert (
        asmvm.assemble(assembly_of(path)).run(inputs).outputs["y"].tobytes() == result.outputs["y"].tobytes()
    )


def test_assembly_keeps_names_and_folds_constants():
    text = assembly_of(KERNELS / "row_softmax.pto")
    assert "FOR top, 0, rows, 8" in text
    assert "height = min(rows - top, 8)" in text
    assert "TLOAD scores, source[top:top + height, 0:width]" in text


def test_a_kernel_runs_with_no_inputs():
    assert asmvm.load(KERNELS / "row_softmax.pto").run(seed=0).diagnostics == []


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_a_cube_function_feeds_a_vector_function(arch):
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 16, 16)).astype("f2")
    result = asmvm.load(KERNELS / "product_relu.pto", arch=arch).run(
        [a.ravel(), b.ravel(), np.zeros(256, "f4")]
    )
    assert result.diagnostics == []
    assert np.array_equal(result.outputs["z"].reshape(16, 16), np.maximum(a @ b, 0))


def test_an_unsplit_pipe_leaves_the_second_vector_core_idle(tmp_path):
    text = (
        (KERNELS / "product_relu.pto").read_text().replace("split = 1", "split = 0").replace("8x16", "16x16")
    )
    text = text.replace("pto.get_subblock_idx", "arith.constant 0 : i64").replace(
        "[%c8, %c16]", "[%c16, %c16]"
    )
    (tmp_path / "whole.pto").write_text(text)
    a = np.eye(16, dtype="f2").ravel()
    result = asmvm.load(tmp_path / "whole.pto").run([a, a, np.zeros(256, "f4")])
    assert result.diagnostics == []
    assert np.array_equal(result.outputs["z"], a)


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATIONS = {
    "addi": lambda a, b, _: a + b,
    "subi": lambda a, b, _: a - b,
    "muli": lambda a, b, _: a * b,
    "divsi": lambda a, b, _: toward_zero(a, b),
    "remsi": lambda a, b, _: a - toward_zero(a, b) * b,
    "ceildivsi": lambda a, b, _: -(-a // b),
    "floordivsi": lambda a, b, _: a // b,
    "xori": lambda a, b, _: a ^ b,
    "maxsi": lambda a, b, _: max(a, b),
    "minui": lambda a, b, size: min(a % size, b % size),
    "divui": lambda a, b, size: a % size // (b % size),
    "remui": lambda a, b, size: a % size % (b % size),
    "ceildivui": lambda a, b, size: -(-(a % size) // (b % size)),
    "cmpi ult,": lambda a, b, size: a % size < b % size,
    "cmpi sge,": lambda a, b, _: a >= b,
}


@pytest.mark.parametrize("bits", [8, 32, 64])
@pytest.mark.parametrize(("a", "b"), [(100, 77), (-7, 2), (7, -2), (-128, -3)])
@pytest.mark.parametrize("is_folded", [False, True])
def test_integer_arithmetic_wraps_at_its_width(kernel, bits, a, b, is_folded):
    kind, size = f"i{bits}", 1 << bits
    names = list(OPERATIONS)
    body = f"%p = arith.constant {a} : {kind}\n%q = arith.constant {b} : {kind}\n"
    for i, name in enumerate(names):
        widen = f"extui %r{i} : i1" if "cmpi" in name else f"extsi %r{i} : {kind}"
        body += f"%r{i} = arith.{name} {'%p, %q' if is_folded else '%a, %b'} : {kind}\n"
        body += f"%w{i} = arith.{widen} to i64\n%i{i} = arith.constant {i} : index\n"
        body += f"pto.store_scalar %w{i}, %z[%i{i}] : !pto.ptr<i64>, i64\n"
    loaded = kernel(body, f"%z: !pto.ptr<i64>, %a: {kind}, %b: {kind}", "")
    expected = [(OPERATIONS[name](a, b, size) + size // 2) % size - size // 2 for name in names]
    assert loaded.run([np.zeros(len(names), "i8"), a, b]).outputs["z"].tolist() == expected


def test_float_scalars_round_at_each_step(kernel):
    body = """%tenth = arith.constant 0.1 : f32
        %lowest = arith.constant 0xFF800000 : f32
        %v = pto.load_scalar %x[%n] : !pto.ptr<f32> -> f32
        %product = arith.mulf %v, %tenth : f32
        pto.store_scalar %product, %z[%c0] : !pto.ptr<f32>, f32
        pto.store_scalar %lowest, %z[%c1] : !pto.ptr<f32>, f32"""
    assert z_of(kernel(body), 9)[0, :2].tolist() == [np.float32(9) * np.float32(0.1), -np.inf]


def test_carried_values_change_at_once(kernel):
    body = """%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %c1) -> (index, index) {
          %sum = arith.addi %a, %b : index
          scf.yield %b, %sum : index, index
        }
        %whole = arith.index_cast %r#0 : index to i32
        %value = arith.sitofp %whole : i32 to f32
        pto.store_scalar %value, %z[%c0] : !pto.ptr<f32>, f32"""
    assert [z_of(kernel(body), n)[0, 0] for n in (0, 1, 10)] == [0, 1, 55]


def test_a_loop_of_one_trip_counts_from_its_start(kernel):
    body = "scf.for %i = %c1 to %c2 step %c8 {\n%top = arith.muli %i, %c4 : index\n"
    body += tile("t") + part("from", "xs", "top") + load("t", "from") + store("t", "target") + "}"
    assert np.array_equal(z_of(kernel(body))[:8], MATRIX[4:12])


def choice(kind, first, second):
    branches = f"{{\nscf.yield %{first} : {kind}\n}} else {{\nscf.yield %{second} : {kind}\n}}"
    return f"%is_zero = arith.cmpi eq, %n, %c0 : index\n%chosen = scf.if %is_zero -> ({kind}) {branches}\n"


@pytest.mark.parametrize("n", [0, 1])
def test_a_condition_chooses_a_view(kernel, n):
    body = part("lower", "xs", "c8") + choice(WINDOW, "source", "lower")
    body += tile("t") + load("t", "chosen") + store("t", "target")
    assert np.array_equal(z_of(kernel(body), n)[:8], MATRIX[8 * n : 8 * n + 8])


@pytest.mark.parametrize("n", [0, 1])
def test_a_condition_chooses_a_tile(kernel, n):
    body = tile("a") + tile("b") + load("a", "source") + load("b", "source") + choice(TILE, "a", "b")
    body += doubled("chosen", "chosen") + store("a", "target")
    assert np.array_equal(z_of(kernel(body), n)[:8], MATRIX[:8] * (2 - n))


@pytest.mark.parametrize("n", [0, 3])
def test_a_loop_swaps_two_tiles(kernel, n):
    body = tile("a") + tile("b") + load("a", "source")
    body += f"%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %a, %new = %b) -> ({TILE}, {TILE}) {{\n"
    body += doubled("old", "new") + f"scf.yield %new, %old : {TILE}, {TILE}\n}}\n" + store("r#0", "target")
    assert np.array_equal(z_of(kernel(body), n)[:8], MATRIX[:8] * 2**n)


def test_each_trip_resets_the_valid_shape(kernel):
    body = (
        "scf.for %top = %c0 to %c16 step %c8 {\n" + tile("t") + part("from", "xs", "top") + load("t", "from")
    )
    body += (
        f"pto.set_validshape %t, %c2, %c8 : {TILE}\n" + part("to", "zs", "top", "c2") + store("t", "to") + "}"
    )
    assert np.array_equal(z_of(kernel(body)), MATRIX * (np.arange(16) % 8 < 2)[:, None])


def test_subviews_pointers_and_calls(kernel):
    pair = "!pto.tile_buf<vec, 2x8xf32>"
    twice = f"func.func private @twice(%t: {TILE}) {{\n{doubled('t', 't')}return\n}}\n".replace(TILE, pair)
    body = "%p = pto.addptr %x, %c0 : !pto.ptr<f32> -> !pto.ptr<f32>\n"
    body += (
        "%q = pto.addptr %p, %c16 : !pto.ptr<f32> -> !pto.ptr<f32>\n" + view("qs", "q") + part("from", "qs")
    )
    body += tile("t") + load("t", "from")
    body += f"%rows = pto.subview %t[%n, %c0] sizes [2, 8] : {TILE} -> !pto.tile_buf<vec, 2x8xf32>\n"
    body += f"func.call @twice(%rows) : ({pair}) -> ()\n" * 2 + store("t", "target")
    expected = MATRIX[2:10].copy()
    expected[3:5] *= 4
    assert np.array_equal(z_of(kernel(body, others=twice), 3)[:8], expected)


def test_elements_of_tiles_and_local_arrays(kernel):
    array = "!pto.local_array<4xf32>"
    body = f"""{tile("t")}{load("t", "source")}%kept = pto.declare_local_array -> {array}
        %v = pto.tgetval ins(%t, %n : {TILE}, index) outs : f32
        pto.local_array_set %kept[%c2], %v : {array}, f32
        %w = pto.local_array_get %kept[%c2] : {array} -> f32
        pto.tsetval ins(%c16, %w : index, f32) outs(%t : {TILE})
        {store("t", "target")}"""
    assert z_of(kernel(body), 43)[2, :2].tolist() == [43, 17]


def test_tiles_at_one_address_share_it_on_purpose(kernel):
    body = "%at = arith.constant 0 : i64\n" + tile("a", "at") + tile("b", "at")
    body += load("a", "source") + doubled("a", "b") + store("a", "target")
    assert np.array_equal(z_of(kernel(body))[:8], MATRIX[:8] * 2)


def test_a_part_may_be_extracted_onto_its_own_bytes(kernel):
    half = "!pto.tile_buf<vec, 4x8xf32>"
    body = "%at = arith.constant 0 : i64\n%c128 = arith.constant 128 : i64\n"
    body += tile("t", "at") + tile("lower", "c128", half)
    body += (
        load("t", "source") + f"pto.textract ins(%t, %c4, %c0 : {TILE}, index, index) outs(%lower : {half})\n"
    )
    assert np.array_equal(z_of(kernel(body + store("t", "target")))[:8], MATRIX[:8])


def test_a_missing_scratch_tile_is_supplied(kernel):
    body = tile("a") + tile("b") + load("a", "source") + f"pto.ttrans ins(%a : {TILE}) outs(%b : {TILE})\n"
    assert np.array_equal(z_of(kernel(body + store("b", "target")))[:8], MATRIX[:8].T)


def test_scratch_is_supplied_to_quantize(kernel):
    small, scales = "!pto.tile_buf<vec, 8x32xi8, valid=8x8>", "!pto.tile_buf<vec, 8x1xf32, blayout=col_major>"
    body = tile("a") + tile("q", kind=small) + tile("s", kind=scales)
    loaded = kernel(body + f"pto.tquant ins(%a, %s : {TILE}, {scales}) outs(%q : {small})")
    assert "TQUANT q, a, s, scratch\n" in loaded._source.text


def test_scratch_is_supplied_to_sort_a_part_of_a_group(kernel):
    indices, records = "!pto.tile_buf<vec, 8x8xui32>", "!pto.tile_buf<vec, 8x64xf32, valid=8x16>"
    body = tile("a") + tile("i", kind=indices) + tile("r", kind=records)
    loaded = kernel(body + f"pto.tsort32 ins(%a, %i : {TILE}, {indices}) outs(%r : {records})")
    assert "TSORT32 r, a, i, scratch\n" in loaded._source.text


def test_both_kinds_of_core_with_no_sections_are_not_modelled(kernel):
    matrix = "!pto.tile_buf<mat, 16x16xf32, valid=8x8, blayout=col_major, slayout=row_major>"
    with pytest.raises(asmvm.KernelError) as caught:
        kernel(
            tile("a")
            + tile("m", kind=matrix)
            + load("a", "source")
            + load("m", "source").replace(TILE, matrix)
        )
    assert [each.code for each in caught.value.diagnostics] == ["not-modelled"]


@pytest.mark.parametrize(("otherwise", "count"), [("", 0), (tile("unused"), 0), ("pto.trap\n", 1)])
def test_an_empty_else_is_left_out(kernel, otherwise, count):
    body = f"%b = arith.cmpi eq, %n, %c0 : index\nscf.if %b {{\npto.trap\n}} else {{\n{otherwise}}}"
    assert kernel(body)._source.text.count("ELSE") == count


LARGE = "!pto.tile_buf<vec, 2304x8xf32, valid=8x8>"
"""A third of UB, so that only two can be placed at once."""


def test_bytes_are_reused_once_a_tile_is_dead(kernel):
    body = "".join(tile(f"t{i}", kind=LARGE) for i in range(5)) + load("t0", "source")
    body += "".join(doubled(f"t{i}", f"t{i + 1}") for i in range(4)) + store("t4", "target")
    assert np.array_equal(z_of(kernel(body.replace(TILE, LARGE)))[:8], MATRIX[:8] * 16)


def test_a_tile_that_a_loop_reads_lives_throughout_it(kernel):
    body = "".join(tile(name, kind=LARGE) for name in "abc") + load("a", "source")
    body += "scf.for %i = %c0 to %c2 step %c1 {\n" + doubled("a", "b") + doubled("b", "c") + "}"
    with pytest.raises(asmvm.KernelError, match="no room in UB"):
        kernel(body.replace(TILE, LARGE))


def test_a_section_knows_its_block(kernel):
    body = """pto.section.vector {
        %block = pto.get_block_idx
        %index = arith.index_cast %block : i64 to index
        %top = arith.muli %index, %c8 : index\n"""
    body += (
        part("from", "xs", "top") + part("to", "zs", "top") + tile("t") + load("t", "from") + store("t", "to")
    )
    assert np.array_equal(z_of(kernel(body + "}"), blocks=2), MATRIX)


@pytest.mark.parametrize(
    "spelling",
    [
        "pto.{verb}_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID1>]",
        'pto.{verb}_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID1"]',
        "pto.{verb}_flag_dyn [#pto.pipe<PIPE_MTE2>, #pto.pipe<PIPE_MTE3>, %n]",
        "pto.{event}_event[#pto.sync_op_type<TLOAD>, #pto.sync_op_type<TSTORE_VEC>, #pto.event<EVENT_ID0>]",
    ],
)
def test_flags_order_pipes_and_a_race_names_the_line(kernel, spelling):
    flags = "".join(spelling.format(verb=v, event=e) + "\n" for v, e in [("set", "record"), ("wait", "wait")])
    first, last = tile("t") + load("t", "source"), store("t", "target")
    assert np.array_equal(z_of(kernel(first + flags + last))[:8], MATRIX[:8])
    with pytest.raises(asmvm.KernelError) as caught:
        z_of(kernel(flags + first + last))
    (race,) = caught.value.diagnostics
    assert (race.code, race.place.source_line) == ("race", last.strip())


def test_everything_unmodelled_is_reported_once_at_its_line(kernel):
    body = f"""%root = math.sqrt %c1 : f32
        pto.store_scalar %root, %z[%c0] : !pto.ptr<f32>, f32
        {tile("t")}pto.texp ins(%t : {TILE}) outs(%t : {TILE}) {{mystery = 1}}
        pto.unheard_of(%source, %c1 : {WINDOW}, index)"""
    with pytest.raises(asmvm.KernelError) as caught:
        kernel(body)
    first = PRELUDE.count("\n") + 3
    found = [(each.code, each.line - first) for each in caught.value.diagnostics]
    assert found == [("not-modelled", 0), ("not-modelled", 3), ("not-modelled", 4)]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("%a = arith.addi %c0, %missing : index", "name"),
        ("%a = arith.addi %c0 : index", "operand"),
        ("func.call @nowhere() : () -> ()", "name"),
        ("func.call @main(%x, %z, %n) : (!pto.ptr<f32>, !pto.ptr<f32>, index) -> ()", "not-modelled"),
    ],
)
def test_mistakes_are_diagnosed(kernel, body, code):
    with pytest.raises(asmvm.KernelError) as caught:
        kernel(body)
    assert [each.code for each in caught.value.diagnostics] == [code]
