"""Pointers, parameters, variables in memory, and the identity of tiles."""

import numpy as np
import pytest

import asmvm

HEAD = """#include <pto/pto-inst.hpp>
using namespace pto;
using Row = Tile<TileType::Vec, float, 1, 8>;
using Span = GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>>;
"""
X = np.arange(32, dtype=np.float32) + 1


@pytest.fixture
def load(tmp_path):
    def load(parameters, body, head="", sync="auto", defines=None):
        path = tmp_path / "k.cpp"
        path.write_text(f"{HEAD}{head}\n__global__ AICORE void k({parameters}) {{\n{body}\n}}\n")
        return asmvm.load(path, sync=sync, defines=defines)

    return load


def faults(action):
    with pytest.raises(asmvm.KernelError) as caught:
        action()
    return [(each.code, each.message) for each in caught.value.diagnostics]


def test_parameters_have_their_names_and_types(load):
    kernel = load(
        "__gm__ int64_t* z, uint8_t small, uint32_t large, bool flag, half scale, void* stream, int",
        "z[0] = small; z[1] = large; z[2] = flag ? 5 : 7; z[3] = float(scale) * 4;",
    )
    given = {"z": np.zeros((2, 2), np.int64), "small": 200, "large": 2**32 - 2, "flag": 1, "scale": 1.25}
    assert [each.name for each in kernel.parameters] == [*given, "stream", "arg6"]
    assert kernel.run(given).outputs["z"].tolist() == [[200, 2**32 - 2], [5, 5]]


def test_a_pointer_to_bytes_takes_the_type_of_its_array_or_as_many_elements_as_are_reached(load):
    body = """Row t; TASSIGN(t, 0);
        for (int i = 0; i < 4; ++i) { Span from((float*)x + 8 * i), to((float*)z + 24 - 8 * i);
                                      TLOAD(t, from); TSTORE(to, t); }"""
    kernel = load("__gm__ uint8_t* z, __gm__ uint8_t* x", body)
    got = kernel.run({"z": np.zeros((4, 8), np.int32), "x": X}).outputs["z"]
    np.testing.assert_array_equal(got, X.reshape(4, 8)[::-1].view(np.int32), strict=True)
    made_up = kernel.run(seed=0).outputs
    np.testing.assert_array_equal(made_up["z"].reshape(4, 8), made_up["x"].reshape(4, 8)[::-1])
    assert faults(lambda: kernel.run({"z": X, "x": X[:31]}))[0][0] == "out-of-bounds"


def test_pointers_that_are_chosen_swapped_and_kept_in_arrays(load):
    body = """Row t; TASSIGN(t, 0);
        float* table[3] = {a, b + 8, a + 16};
        for (int i = 0; i < n; ++i) {
            Span from(table[i % 3]), to(z + 8 * i);
            TLOAD(t, from); TSTORE(to, t);
            sums[i] = *a; float* was = a; a = b + 1; b = was;
        }"""
    kernel = load("float* z, float* sums, float* a, float* b, int n", body)
    got = kernel.run({"z": 0 * X, "sums": 0 * X[:4], "a": X, "b": -X, "n": 4}).outputs
    np.testing.assert_array_equal(got["z"], np.concatenate([X[:8], -X[8:16], X[16:24], X[:8]]))
    np.testing.assert_array_equal(got["sums"], [X[0], -X[1], X[1], -X[2]])


def test_a_buffer_is_read_in_other_types_and_at_any_byte(load):
    body = """z[0] = *(int16_t*)((char*)x + at); z[1] = ((uint8_t*)x)[at];
        struct Pair { int a, b; } pair = *(Pair*)(x + 1); z[2] = pair.b - pair.a;"""
    x = np.array([0x11223344, -0x0A0B0C0D, 77], np.int32)
    got = load("int64_t* z, int* x, int at", body).run({"z": np.zeros(3, np.int64), "x": x, "at": 3})
    raw = x.tobytes()
    assert got.outputs["z"].tolist() == [
        int.from_bytes(raw[3:5], "little", signed=True),
        raw[3],
        77 + 0x0A0B0C0D,
    ]


def test_local_arrays_and_tables(load):
    head = (
        "struct Entry { int8_t small; float real; uint16_t wide; };\n"
        "constexpr int16_t TABLE[5] = {3, -1, 400, 7, -9};"
    )
    body = """int counts[40] = {}; Entry entries[3] = {{1, 0.5f, 2}, {-3, 1.5f, 60000}, {5, -2.5f, 6}};
        for (int i = 0; i < n; ++i) {
            counts[x[i]] += TABLE[i % 5];
            Entry copy = entries[x[i] % 3];
            copy.small -= 7; copy.real *= 2;
            entries[i % 3] = copy;
        }
        for (int i = 0; i < 40; ++i) z[i] = counts[i];
        for (int i = 0; i < 3; ++i) z[40 + i] = entries[i].small + entries[i].real * 2 + entries[i].wide;"""
    kernel, x = load("int* z, int* x, int n", body, head), np.array([39, 0, 17, 17, 5, 22, 38], np.int32)
    counts, entries = [0] * 40, [(1, 0.5, 2), (-3, 1.5, 60000), (5, -2.5, 6)]
    for i, index in enumerate(x):
        counts[index] += [3, -1, 400, 7, -9][i % 5]
        small, real, wide = entries[index % 3]
        entries[i % 3] = small - 7, real * 2, wide
    z = np.zeros(43, np.int32)
    got = kernel.run({"z": z, "x": x, "n": 7}).outputs["z"]
    assert got.tolist() == counts + [small + real * 2 + wide for small, real, wide in entries]
    [(_, message)] = faults(lambda: kernel.run({"z": z, "x": x + 1, "n": 7}))
    assert "outside `counts`" in message


def test_elements_of_one_array_of_tiles_meet_in_one_instruction(load):
    body = """Row t[4];
        for (int i = 0; i < 4; ++i) { TASSIGN(t[i], 32 * i); Span from(x + 8 * i); TLOAD(t[i], from); }
        for (int i = 0; i < n; ++i) TSUB(t[i % 4], t[(i + 1) % 4], t[(i + 2) % 4]);
        for (int i = 0; i < 4; ++i) { Span to(x + 8 * i); TSTORE(to, t[i]); }"""
    expected = (X * X).reshape(4, 8)
    for i in range(6):
        expected[i % 4] = expected[(i + 1) % 4] - expected[(i + 2) % 4]
    got = load("float* x, int n", body).run({"x": X * X, "n": 6}).outputs["x"]
    np.testing.assert_array_equal(got, expected.ravel())


SHARING = """Row first; auto second = Row(); Span span(x);
    TASSIGN(first, 64); TASSIGN(second, {address});
    TLOAD(first, span); TADDS(second, first, 1.0f); TSTORE(span, first);"""


def test_a_tile_that_another_overwrites_is_reported_by_name(load):
    kernel = load("float* x", SHARING.format(address="64"))
    assert faults(lambda: kernel.run({"x": X})) == [
        ("clobbered", "`first` is read after `second` has overwritten it")
    ]


def test_slots_that_overlap_are_told_apart(load):
    body = """Row t[2]; TASSIGN(t[0], 64); TASSIGN(t[1], 64); Span span(x);
        TLOAD(t[0], span);
        for (int i = 0; i < n; ++i) { TLOAD(t[(i + 1) % 2], span); TSTORE(span, t[i % 2]); }"""
    assert {code for code, _ in faults(lambda: load("float* x, int n", body).run({"x": X, "n": 2}))} == {
        "clobbered"
    }


def test_a_tile_that_takes_its_address_from_another_shares_on_purpose(load):
    got = load("float* x", SHARING.format(address="(uint64_t)first.data()")).run({"x": X[:8]})
    np.testing.assert_array_equal(got.outputs["x"], X[:8] + 1)


def test_tiles_that_are_made_anew_on_each_trip_do_not_clobber_those_of_the_last(load):
    body = """Span span(x); { Row t; TASSIGN(t, 0); TLOAD(t, span); }
        for (int i = 0; i < n; ++i) {
            { Row a; TASSIGN(a, 0); TADDS(a, a, 1.0f); }
            { Row b; TASSIGN(b, 0); TMULS(b, b, 2.0f); }
        }
        Row last; TASSIGN(last, 0); TSTORE(span, last);"""
    got = load("float* x, int n", body).run({"x": X[:8], "n": 2})
    np.testing.assert_array_equal(got.outputs["x"], ((X[:8] + 1) * 2 + 1) * 2)


def test_raw_accesses_to_ub_are_checked(load):
    body = """Row t; TASSIGN(t, 256); Span span(x); TLOAD(t, span);
        if (waits) { set_flag(PIPE_MTE2, PIPE_S, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_S, EVENT_ID0); }
        t.SetValue(1, t.GetValue(at));
        ((__ubuf__ float*)256)[2] = t.data()[0];
        set_flag(PIPE_S, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_S, PIPE_MTE3, EVENT_ID0);
        TSTORE(span, t);"""
    kernel = load("float* x, int at, bool waits", body, sync="manual")
    assert kernel.run({"x": X[:8], "at": 7, "waits": 1}).outputs["x"].tolist() == [1, 8, 1, 4, 5, 6, 7, 8]
    assert "race" in dict(faults(lambda: kernel.run({"x": X[:8], "at": 7, "waits": 0})))
    assert "uninit" in dict(faults(lambda: kernel.run({"x": X[:8], "at": 8, "waits": 1})))


def test_polling_a_volatile_word_is_no_race(load):
    body = """if (get_block_idx() == 1) { *ready = 1; dcci(ready, SINGLE_CACHE_LINE); return; }
        do dcci(ready, SINGLE_CACHE_LINE); while (*ready == 0);
        z[0] = 42;"""
    zero = np.zeros(1, np.int32)
    kernel = load("volatile int* ready, int* z", body, sync="manual")
    assert kernel.run({"ready": zero, "z": zero}, blocks=2).outputs["z"][0] == 42


def test_a_pointer_in_memory_leads_into_the_buffer_at_that_address(load):
    body = """Row t; TASSIGN(t, 0);
        Span from(table[0]), to((float*)numbers[0]);
        TLOAD(t, from); TSTORE(to, t);
        table[1] = z + 3;"""
    kernel = load("float* z, float** table, uint64_t* numbers", body, defines={"ASMVM_POINTEES": 1})
    inputs = {"z": X[:16], "pointee0": X, "z_address": 0x5000, "pointee0_address": 0x9000}
    inputs["numbers"] = np.array([0x5000 + 32], np.uint64)
    outputs = kernel.run(inputs | {"table": np.array([0x9000 + 64, 0], np.uint64)}).outputs
    assert outputs["z"].tolist() == [*X[:8], *X[16:24]]
    assert outputs["table"][1] == 0x5000 + 12
    for address, code in [(0x9000 + 100, "out-of-bounds"), (0x7000, "assert")]:
        table = np.array([address, 0], np.uint64)
        assert code in dict(faults(lambda table=table: kernel.run(inputs | {"table": table})))


def test_what_is_not_modelled_is_refused_at_its_line(load):
    body = """table[1] = &n;
        z[1] = counter;
        Row t; TEXPANDS(t, 0.0f);"""
    found = faults(lambda: load("int* z, int** table, int n", body, "int counter;"))
    words = ["keeping this pointer", "`counter`", "`t` is used before it has an address"]
    assert [word in message for word, (_, message) in zip(words, found, strict=True)] == [True] * 3
