"""Tiles, tensors and events in C++, and the instructions that move elements about."""

import numpy as np
import pytest

import asmvm

CHIPS = pytest.mark.parametrize("arch", ["2201", "3510"])
HEAD = """#include <pto/pto-inst.hpp>
using namespace pto;
template <class T, int R, int C> using Vec = Tile<TileType::Vec, T, R, C>;
template <class T, int R, int C> using Dense = GlobalTensor<T, TileShape2D<T, R, C>, BaseShape2D<T, R, C>>;
template <class T> AICORE void load(T& tile, typename T::DType* from, int address) {
    Dense<typename T::DType, T::Rows, T::Cols> tensor(from);
    TASSIGN(tile, address);
    TLOAD(tile, tensor);
    pipe_barrier(PIPE_ALL);
}
template <class T> AICORE void store(typename T::DType* to, T& tile) {
    Dense<typename T::DType, T::Rows, T::Cols> tensor(to);
    pipe_barrier(PIPE_ALL);
    TSTORE(tensor, tile);
    pipe_barrier(PIPE_ALL);
}
"""


@pytest.fixture
def run(tmp_path):
    """Runs a body whose parameters are the given arrays and integers, and returns the outputs."""
    names = {"f": "float", "i": "int", "u": "unsigned"}

    def run(body, arch="2201", **inputs):
        parameters = [
            f"{names[value.dtype.kind]}* {name}" if isinstance(value, np.ndarray) else f"int {name}"
            for name, value in inputs.items()
        ]
        path = tmp_path / "kernel.cpp"
        path.write_text(f"{HEAD}__global__ AICORE void kernel({', '.join(parameters)}) {{{body}}}\n")
        flat = {name: np.ravel(value) if np.ndim(value) else value for name, value in inputs.items()}
        result = asmvm.load(path, arch=arch).run(flat)
        assert not result.diagnostics
        return {name: array.reshape(inputs[name].shape) for name, array in result.outputs.items()}

    return run


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def zeros(*shape):
    return np.zeros(shape, np.float32)


def refusal(run, body, **inputs):
    with pytest.raises(asmvm.KernelError) as caught:
        run(body, **inputs)
    return caught.value.diagnostics[0]


@CHIPS
def test_tensors_of_five_dimensions_in_each_layout(run, arch):
    body = """
    using Steps = pto::Stride<-1, -1, -1, -1, 1>;
    Tile<TileType::Vec, float, 12, 8, BLayout::RowMajor, -1, 8> rows(6 * n);
    TASSIGN(rows, 0);
    GlobalTensor<float, Shape<-1, 1, 2, 3, 8>, Steps> nd(x, {n}, Steps(512, 0, 64, 16));
    TLOAD(rows, nd);
    store(by_row, rows);

    Tile<TileType::Vec, float, 8, 6, BLayout::ColMajor> columns;
    TASSIGN(columns, 1024);
    GlobalTensor<float, Shape<1, 2, 1, 8, 3>, pto::Stride<0, 512, 0, 1, 16>, Layout::DN> dn(x);
    using Columns = TileShape2D<float, 8, 6, Layout::DN>;
    GlobalTensor<float, Columns, BaseShape2D<float, 8, 6, Layout::DN>, Layout::DN> out(by_column);
    TLOAD(columns, dn);
    pipe_barrier(PIPE_ALL);
    TSTORE(out, columns);

    Tile<TileType::Vec, float, 32, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> fractals;
    TASSIGN(fractals, 2048);
    using Part = TileShape2D<float, -1, 16, Layout::NZ>;
    GlobalTensor<float, Part, BaseShape2D<float, 64, 16, Layout::NZ>, Layout::NZ> nz(x, Part(16, 16));
    using Whole = BaseShape2D<float, 16, 16, Layout::NZ>;
    GlobalTensor<float, Part, Whole, Layout::NZ> packed(by_fractal, Part(16, 16));
    TLOAD(fractals, nz);
    pipe_barrier(PIPE_ALL);
    TSTORE(packed, fractals);
    """
    x = counting(2, 8, 4, 16)
    got = run(
        body, arch, x=x, n=2, by_row=zeros(2, 2, 3, 8), by_column=zeros(2, 3, 8), by_fractal=zeros(2, 128)
    )
    np.testing.assert_array_equal(got["by_row"], x[:, :2, :3, :8])
    np.testing.assert_array_equal(got["by_column"], x[:, 0, :3, :8])
    np.testing.assert_array_equal(got["by_fractal"], x.reshape(2, 512)[:, :128])


def test_a_tensor_in_the_wrong_layout_does_not_compile(run):
    body = """Vec<float, 8, 8> tile;
    GlobalTensor<float, Shape<1, 1, 1, 8, 8>, pto::Stride<1, 1, 1, 1, 8>, Layout::DN> columns(x);
    TLOAD(tile, columns);"""
    assert "no routine moves between these layouts" in refusal(run, body, x=zeros(64)).message


EVENTS = """
    Vec<float, 1, 8> a, b;
    TASSIGN(a, 0);
    TASSIGN<32>(b);
    Dense<float, 1, 8> first(x), second(x + 8), out(z);
    Event<Op::TLOAD, Op::TADD> has_a, has_b;
    Event<Op::TADD, Op::TSTORE_VEC> added;
    has_a = TLOAD(a, first);
    has_b = TLOAD(b, second);
    added = TADD(a, a, b, has_a AND_B);
    TSTORE(out, a, added);
"""


def test_events_between_the_same_pipes_have_flags_of_their_own(run):
    x = counting(2, 8)
    np.testing.assert_array_equal(run(EVENTS.replace("AND_B", ", has_b"), x=x, z=zeros(8))["z"], x.sum(0))
    assert refusal(run, EVENTS.replace("AND_B", ""), x=x, z=zeros(8)).code == "race"


def test_aliases_and_padding(run):
    body = """
    Vec<float, 4, 16> whole;
    load(whole, x, 256);
    Vec<float, 8, 8> reshaped;
    TRESHAPE(reshaped, whole);
    Tile<TileType::Vec, float, 4, 8, BLayout::RowMajor, 4, 5> part;
    TSUBVIEW(part, reshaped, 2, 0);
    Tile<TileType::Vec, float, 4, 8, BLayout::RowMajor, 4, 8, SLayout::NoneBox, 512, PadValue::Min> padded;
    TASSIGN(padded, 0);
    TFILLPAD(padded, part);
    store(z, padded);
    """
    expected = np.where(np.arange(8) < 5, counting(8, 8)[2:6], -np.inf)
    np.testing.assert_array_equal(run(body, x=counting(64), z=zeros(4, 8))["z"], expected)


@CHIPS
def test_sorting_by_generated_indices_and_gathering_from_a_table(run, arch):
    body = """
    Vec<float, 1, 32> keys;
    Vec<float, 1, 64> records;
    Vec<unsigned, 1, 32> indices;
    Vec<float, 32, 8> rows;
    load(keys, x, 0);
    TASSIGN(records, 256);
    TASSIGN(indices, 512);
    TASSIGN(rows, 1024);
    TCI<decltype(indices), unsigned, 0>(indices, 0);
    pipe_barrier(PIPE_ALL);
    TSORT32(records, keys, indices);
    pipe_barrier(PIPE_ALL);
    TGATHER<decltype(indices), decltype(records), MaskPattern::P1010>(indices, records);
    pipe_barrier(PIPE_ALL);
    Dense<float, 32, 8> all(table);
    MGATHER<Coalesce::Row>(rows, all, indices);
    store(z, rows);
    """
    x, table = np.random.default_rng(0).standard_normal(32, np.float32), counting(32, 8)
    np.testing.assert_array_equal(
        run(body, arch, x=x, table=table, z=zeros(32, 8))["z"], table[np.argsort(-x)]
    )


@CHIPS
def test_joining_rows_of_their_own_lengths(run, arch):
    body = """
    Vec<float, 3, 16> a, b, joined;
    Vec<int, 3, 8> lefts, rights, totals;
    load(a, x, 0), load(b, x + 48, 256), load(joined, z, 512);
    load(lefts, n, 768), load(rights, n + 24, 1024), load(totals, n, 1280);
    TCONCAT(joined, a, b, totals, lefts, rights);
    store(z, joined), store(n, totals);
    """
    x, n = counting(2, 3, 16), np.zeros((2, 3, 8), np.int32)
    n[..., 0] = 4 * np.array([[3, 8, 11], [2, 5, 9]])
    got = run(body, arch, x=x, n=n, z=zeros(3, 16))
    for row, (left, right) in enumerate(n[..., 0].T // 4):
        expected = np.hstack([x[0, row, :left], x[1, row, :right], zeros(16)])[:16]
        np.testing.assert_array_equal(got["z"][row], expected)
    assert got["n"][0, :, 0].tolist() == [20, 52, 64]


def test_what_is_not_modelled_is_an_error_at_its_line(run):
    body = """
    Tile<TileType::Vec, float, 1, 8, BLayout::RowMajor, 1, 8, SLayout::NoneBox, 512, PadValueCustom(-1.0f)> t;
    TASSIGN(t, 0);
    TFILLPAD(t, t);
    """
    found = refusal(run, body)
    assert (found.code, found.line) == ("not-modelled", HEAD.count("\n") + 4)


def test_tiles_that_are_declared_only_for_the_debugger_take_no_room(run):
    body = """
    using Half = Vec<float, 64, 360>;
    auto fill = [&](float value) {
        Half halves[2] = {Half(), Half()};
        TASSIGN(halves[0], 0);
        TASSIGN(halves[1], 64 * 360 * 4);
        for (int i = 0; i < n; ++i) {
            pipe_barrier(PIPE_ALL);
            TEXPANDS(halves[i % 2], value + i);
            store(y, halves[i % 2]);
        }
    };
    fill(10), fill(20), fill(30);"""
    assert (run(body, y=np.zeros(64 * 360, np.float32), n=3)["y"] == 32).all()
