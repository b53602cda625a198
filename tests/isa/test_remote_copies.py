"""Copies between the memories of cube and vector cores, and the options of the moves."""

import numpy as np
import pytest

import asmvm

# The vector cores each put half of x in L1, and get x @ w, or a part of it, in UB.
ROUND_TRIP = """
.arch 3510
.in  x f16[32, 32]
.in  w f16[32, 32]
.inout y f32[2, {rows}, {columns}] = 0
.tile staged   l1  f16[32, 32]
.tile weights  l1  f16[32, 32]
.tile left     l0a f16[32, 32]
.tile right    l0b f16[32, 32]
.tile product  l0c f32[32, 32]
.tile loaded   ub  f16[16, 32]
.tile sent     ub  f16[16, 32], layout=nz
.tile received ub  f32[{rows}, {columns}]
.core cube
    TLOAD weights, w
    pipe_barrier ALL
    wait_cross_flag MTE1, 0
    TMOV  left, staged
    TMOV  right, weights
    pipe_barrier ALL
    TMATMUL product, left, right
    pipe_barrier ALL
    {copy}
    set_cross_flag FIX, 1
.core vector
    TLOAD loaded, x[SUBBLOCK_IDX * 16, 0]
    pipe_barrier ALL
    TMOV  sent, loaded
    pipe_barrier ALL
    TINSERT staged, sent, SUBBLOCK_IDX * 16, 0
    set_cross_flag MTE3, 0
    wait_cross_flag MTE3, 1
    IF {stores}
        TSTORE y[SUBBLOCK_IDX, 0, 0], received
    ENDIF
"""
X, W = np.random.default_rng(0).integers(-4, 5, (2, 32, 32)).astype(np.float16)
PRODUCT = X.astype(np.float32) @ W.astype(np.float32)


def program(copy="TMOV received, product", rows=32, columns=32, stores="SUBBLOCK_IDX == 0"):
    return ROUND_TRIP.format(copy=copy, rows=rows, columns=columns, stores=stores)


def run(text, **options):
    return asmvm.assemble(text).run({"x": X, "w": W}, **options)


def codes(text):
    with pytest.raises(asmvm.KernelError) as caught:
        run(text)
    return {each.code for each in caught.value.diagnostics}


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("core", [0, 1])
@pytest.mark.parametrize(
    "copy", ["TMOV received, product", "TINSERT received, product, 0, 0", "TEXTRACT received, product"]
)
def test_a_product_reaches_the_vector_core_that_is_named(copy, core, check):
    result = run(program(f"{copy}, to=vector{core}", stores=f"SUBBLOCK_IDX == {core}"), check=check)
    np.testing.assert_array_equal(result.outputs["y"][core], PRODUCT)


@pytest.mark.parametrize(("split", "axis", "shape"), [("rows", 0, (16, 32)), ("cols", 1, (32, 16))])
def test_each_vector_core_gets_its_half(split, axis, shape):
    result = run(program(f"TMOV received, product, to={split}, activation=relu", *shape, stores="1"))
    np.testing.assert_array_equal(result.outputs["y"], np.split(np.maximum(PRODUCT, 0), 2, axis))


def test_the_other_vector_core_gets_nothing():
    assert codes(program(stores="1")) == {"uninit"}


@pytest.mark.parametrize("wait", ["MTE1, 0", "MTE3, 1"])
def test_a_wait_on_the_wrong_pipe_races_with_the_other_core(wait):
    assert "race" in codes(program().replace(f"wait_cross_flag {wait}", f"wait_cross_flag MTE2, {wait[-1]}"))


def test_undefined_data_is_followed_across_cores():
    assert codes(program().replace("TMOV  sent, loaded", "")) == {"uninit"}


@pytest.mark.parametrize("option", ["to=vector1", "activation=relu"])
def test_only_fix_takes_the_options(option):
    assert codes(program().replace("left, staged", f"left, staged, {option}")) == {"operand"}


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_two_parts_are_extracted_into_fractals(arch):
    text = """
    .sync auto
    .in x f16[32, 32]
    .out y f16[2, 16, 16]
    .tile rows ub f16[32, 32]
    .tile first ub f16[16, 16], layout=nz
    .tile second ub f16[16, 16], layout=nz
    .tile firsts ub f16[16, 16] @ first
    .tile seconds ub f16[16, 16] @ second
        TLOAD rows, x
        TEXTRACT first, second, rows, 3, 16, 16, 5
        TSTORE y[0, 0, 0], firsts
        TSTORE y[1, 0, 0], seconds
    """
    result = asmvm.assemble(text, arch=arch).run({"x": X})
    np.testing.assert_array_equal(result.outputs["y"], [X[3:19, 16:], X[16:, 5:21]])


@pytest.mark.parametrize("is_named", [False, True])
def test_a_copy_clobbers_a_tile_only_if_the_receiver_knows_it_by_another_name(is_named):
    text = program().replace(".tile received ub  f32[32, 32]", ".tile received ub f32[32, 32] @ 0x4000")
    text = text.replace(".core cube", ".tile own ub f32[32, 32] @ 0x4000\n.core cube")
    text = text.replace("TMOV  sent, loaded", "TMOV sent, loaded\nTEXPANDS own, 0")
    text = text.replace(
        "0, 0], received", "0, 0], own" + "\npipe_barrier ALL\nTSTORE y[1, 0, 0], received" * is_named
    )
    if is_named:
        assert codes(text) == {"clobbered"}
    else:
        np.testing.assert_array_equal(run(text).outputs["y"][0], PRODUCT)


# The cube core hands a row of L1 to the second vector core.
FROM_L1 = """
.arch 3510
.in x f16[32, 32]
.in w f16[32, 32]
.out y f16[1, 32]
.tile staged l1 f16[1, 32], layout=row
.tile back   ub f16[1, 32]
.core cube
    {}
    pipe_barrier ALL
    COPY back, staged, to=vector1
    set_cross_flag MTE1, 1
.core vector
    wait_cross_flag MTE3, 1
    IF SUBBLOCK_IDX == 1
        TSTORE y, back
    ENDIF
"""
FILL, LOAD = "TEXPANDS staged, 0", "TLOAD staged, x[3, 0]"


def test_a_copy_from_l1_reaches_the_vector_core_that_is_named():
    np.testing.assert_array_equal(run(FROM_L1.format(LOAD)).outputs["y"][0], X[3])
    assert codes(FROM_L1.format(LOAD).replace("vector1", "vector0")) == {"uninit"}


def test_a_load_over_a_fill_of_l1_only_warns_but_a_fill_over_a_load_is_an_error():
    [warning] = run(FROM_L1.format(f"{FILL}\n{LOAD}")).diagnostics
    assert (warning.code, warning.severity) == ("race", "warning")
    assert codes(FROM_L1.format(f"{LOAD}\n{FILL}")) == {"race"}
