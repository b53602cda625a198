"""The scalars, lengths and integers that a run makes up."""

import numpy as np
import pytest

import asmvm
from asmvm.api.guesses.survey import Surveyor
from asmvm.program.sites import Issue


def copy(stop, *, rows="64", first="0", scalars="n", prologue=""):
    """Copies rows of `x` to `z`, and leaves the number of trips in `trips`."""
    parameters = "\n".join(f".param {name} i32 = 0, guess" for name in scalars.split())
    return asmvm.assemble(f"""
        .sync auto
        .const X = 1
        .const Z = 1
        .const T = 1
        .inout x f32[X], guess
        .inout z f32[Z], guess
        .inout table i32[T], guess
        .out trips i32[1]
        {parameters}
        .reg count, loaded
        .tile t ub f32[1, 8]
        {prologue}
        .view xs f32[{rows}, 8] @ x
        .view zs f32[{rows}, 8] @ z
        count = 0
        FOR i, 0, {stop}
            TLOAD t, xs[{first} + i:{first} + i + 1, :]
            TSTORE zs[i:i + 1, :], t
            count += 1
        ENDFOR
        ST trips[0], count
    """)


def trips(kernel, **inputs):
    return kernel.run(inputs, seed=0).outputs["trips"][0]


@pytest.mark.parametrize("stop", ["n", "n / 1000", "ceildiv(n - 40, 16)", "n * m", "n > 20 ? m + 3 : 0"])
def test_a_loop_comes_round_three_times(stop):
    assert trips(copy(stop, scalars="n m")) >= 3


@pytest.mark.parametrize("rows", [1, 2])
def test_a_fixed_view_limits_the_trips(rows):
    assert trips(copy("n", rows=rows)) == rows


def test_a_view_grows_with_the_loop():
    result = copy("n", rows="m", first="1000", scalars="n m").run(seed=0)
    assert result.outputs["trips"][0] >= 3
    np.testing.assert_array_equal(result.outputs["z"][:24], result.outputs["x"][8000:8024])


@pytest.mark.parametrize(
    "kernel", [{"stop": "n + 1", "rows": "n"}, {"stop": "n", "first": "64"}, {"stop": "n", "first": "-1"}]
)
def test_no_guess_goes_round_a_fault(kernel):
    with pytest.raises(asmvm.KernelError, match="out-of-bounds"):
        trips(copy(**kernel))


def test_no_guess_goes_round_a_division_by_zero():
    kernel = asmvm.assemble(".param n i32 = 1, guess\n.reg r\nFOR i, 0, n\nr = 1 / i\nENDFOR\nNOP\nNOP")
    with pytest.raises(asmvm.KernelError, match="division by zero"):
        kernel.run()


def test_a_length_follows_its_count_of_blocks():
    kernel = asmvm.assemble("""
        .sync auto
        .param blocks i32 = 1, guess
        .param length i32 = 0, guess
        .out trips i32[1]
        FOR i, 0, blocks
            .tile t ub f32[1, 64] @ 0, valid=[1, min(length - 64 * i, 64)]
            ST trips[0], i + 1
        ENDFOR
    """)
    assert trips(kernel) >= 3


def test_trips_count_for_more_than_a_tail():
    tail = "IF n < 2\n" + "NOP\n" * 20 + "ENDIF"
    assert trips(copy("n", prologue=tail)) >= 3


@pytest.mark.parametrize("n", [1, 300])
def test_a_length_follows_the_scalar(n):
    kernel = copy("n", rows="n")
    assert kernel.run({"n": n}, seed=0).outputs["z"].shape == (8 * n,)
    assert kernel.run({"n": n, "x": np.float32(2)}, seed=0).outputs["z"].tolist() == [2] * 8 * n


@pytest.mark.parametrize("rows", [1, 5, 131])
def test_a_scalar_follows_the_array(rows):
    x = np.arange(8 * rows, dtype=np.float32)
    result = copy("n", rows="n").run({"x": x}, seed=0)
    np.testing.assert_array_equal(result.outputs["z"], x)
    assert any(f"n={rows}" in each for each in result.assumptions)


def test_what_is_given_is_never_changed():
    with pytest.raises(asmvm.KernelError, match="out-of-bounds"):
        trips(copy("n", rows="n"), n=4, x=np.zeros(24, np.float32))


@pytest.mark.parametrize("first", ["7 / loaded", "loaded - 100"])
def test_random_integers_suit_their_use_and_given_ones_are_kept(first):
    kernel = copy("n", first=first, prologue="LD loaded, table[0]")
    assert any(each.startswith("table holds") for each in kernel.run(seed=0).assumptions)
    with pytest.raises(asmvm.KernelError, match=r"division by zero|out-of-bounds"):
        trips(kernel, table=np.zeros(1, np.int32))


@pytest.mark.parametrize("text", [".inout x f32[8], guess", ".assume 3"])
def test_malformed_declarations(text):
    with pytest.raises(asmvm.KernelError, match=r"one dimension|a string"):
        asmvm.assemble(f"{text}\nNOP")


def swap_halves(option=""):
    return asmvm.assemble(f"""
        .sync auto
        .const X = 1
        .inout x u32[X], guess{option}
        .tile t ub u32[2, 8]
        .view v u32[2, 8] @ x
        TLOAD t, v
        TSTORE v[0:1, :], t[1:2, :]
        TSTORE v[1:2, :], t[0:1, :]
    """)


def test_a_guessed_buffer_takes_any_shape_and_gives_it_back():
    x = np.arange(16, dtype=np.uint32).reshape(8, 2).T
    np.testing.assert_array_equal(swap_halves().run({"x": x}).outputs["x"], x[::-1], strict=True)


def test_an_untyped_buffer_takes_the_type_of_its_array():
    x = np.arange(32, dtype=np.float16).reshape(2, 16)
    got = swap_halves(", untyped").run({"x": x}).outputs["x"]
    np.testing.assert_array_equal(got, x[::-1], strict=True)


@pytest.mark.parametrize(
    ("option", "x", "message"),
    [
        ("", np.zeros(32, np.float16), "the array holds float16"),
        (", untyped", np.zeros(8), "the array holds float64"),
        (", untyped", np.zeros(65, np.uint8), "is read as u32, but has 65 bytes"),
    ],
)
def test_an_array_that_a_guessed_buffer_cannot_take(option, x, message):
    with pytest.raises(asmvm.KernelError, match=message):
        swap_halves(option).run({"x": x})


def test_a_length_reaches_an_index_that_peaks_on_a_middle_trip_of_a_middle_block():
    kernel = asmvm.assemble("""
        .const X = 1
        .inout x i32[X], guess
        .reg r
        FOR i, 0, 100
            LD r, x[i * 37 % 100 + 100 * (BLOCK_IDX == 1)]
        ENDFOR
    """)
    assert kernel.run(seed=0, blocks=3).outputs["x"].size == 200


def test_a_copy_from_an_address_sets_the_length_and_gets_a_count_that_it_can_move():
    kernel = asmvm.assemble(
        """
        .const X = 1
        .inout x f32[X], guess
        .out count i32[1]
        .param n i32 = 1, guess
        .tile t ub f32[1024]
        SET_COPY_LOOPS load, trips=[2], src_strides=[4000], dst_strides=[2048]
        FOR i, 0, 3
            COPY t[0], x[i * 100], count=n
        ENDFOR
        SET_COPY_LOOPS load
        ST count[0], n
        """,
        arch="3510",
        sync="auto",
    )
    outputs = kernel.run({}, seed=0).outputs
    assert (outputs["count"][0], outputs["x"].size) == (8, 200 + 1000 + 8)


TILED = """
    .sync auto
    .const X = 1
    .const T = 1
    .inout x i32[X], guess
    .in tiling u8[T], guess, untyped
    .out seen i64[2]
    .view first i64[1] @ tiling[0]
    .view count i32[1] @ tiling[8]
    .reg i, n
    .tile t ub i32[1024]
    LD i, first[0]
    LD n, count[0]
    COPY_PAD t[0], x[i], count=n
    ST seen[0], i
    ST seen[1], n
"""


def test_a_length_follows_the_members_of_a_given_struct():
    tiling = np.array([(70_000, 1000)], [("first", "i8"), ("count", "i4")]).view(np.uint8)
    assert asmvm.assemble(TILED).run({"tiling": tiling}, seed=0).outputs["x"].size == 71_000


@pytest.mark.parametrize("seed", range(3))
def test_the_members_of_a_made_up_struct_are_small(seed):
    assert asmvm.assemble(TILED).run({}, seed=seed).outputs["seen"].max() < 8


@pytest.mark.parametrize(("n", "lines"), [(0, [5, 6]), (1, [3, 5, 6])])
def test_a_survey_reaches_and_counts_each_instruction_of_a_row_that_it_enters(n, lines):
    text = ".param n i32\nIF n\nBARRIER\nENDIF\nBARRIER\nBARRIER"
    program = asmvm.assemble(text)._program
    surveyor = Surveyor(program, 1, {})
    found = surveyor.survey({program.parameters[0]: n}, lambda load: (0, 0))
    sites = [program.sites[pc] for pc in sorted(found.reached)]
    assert [site.location.line for site in sites if isinstance(site, Issue)] == lines
    assert surveyor.steps == 2 * len(sites)
