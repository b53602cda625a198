"""The kept modes of copies, the copies into fractals and by strides, and the scalar atomics."""

import numpy as np
import pytest

import asmvm

X = np.arange(1, 513, dtype=np.int32)
DECLARATIONS = """
.in x i32[512]
.inout z i32[512] = 7
"""
UB = ".tile a ub i32[512], fill=-1\n.tile b ub i32[512], fill=-1\n"


def run(body, arch="3510", sync="auto", blocks=1):
    return asmvm.assemble(DECLARATIONS + body, arch=arch, sync=sync).run({"x": X}, blocks=blocks)


def output(body, **options):
    result = run(body, **options)
    assert not result.diagnostics
    return result.outputs["z"]


def in_ub(body, **options):
    return output(f"{UB}{body}\nCOPY z, a", **options)


def codes(body, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        run(body, **options)
    return {each.code for each in caught.value.diagnostics}


@pytest.mark.parametrize("store", ["COPY z, a", "COPY_PAD z, a", "TSTORE z, a"])
@pytest.mark.parametrize(
    ("operation", "expected"), [("add", 7 + 3 * X), ("max", np.maximum(X, 7)), ("min", np.minimum(X, 7))]
)
def test_every_store_obeys_the_kept_atomic_mode(store, operation, expected):
    body = f"{UB}SET_ATOMIC {operation}\nCOPY a, x\n{store}\nSET_ATOMIC none"
    np.testing.assert_array_equal(output(body, blocks=3), expected)


def test_the_kept_type_decides_how_bits_are_added():
    found = output(
        f"{UB}VDUP a, 0x3F800000\nCOPY z, a\nSET_ATOMIC_TYPE f32\nSET_ATOMIC add\nCOPY z, a\nSET_ATOMIC none"
    )
    assert (found.view(np.float32) == 2).all()


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("SET_ATOMIC add", "leftover-mode"),
        ("SET_ATOMIC_TYPE f16\nSET_ATOMIC add\nCOPY z, a\nSET_ATOMIC none", "operand"),
        ("SET_COPY_LOOPS store, trips=[2], src_strides=[32], dst_strides=[4]", "leftover-mode"),
        ("SET_COPY_LOOPS load, trips=[2], src_strides=[32], dst_strides=[4]", "misaligned"),
        ("SET_COPY_LOOPS load, trips=[2], src_strides=[32]", "operand"),
        (
            "SET_COPY_LOOPS load, trips=[2], src_strides=[0], dst_strides=[32]\nCOPY a[0], x[0], count=16",
            "alias",
        ),
        ("COPY_PAD a[0], x[0], count=3, right=1\nCOPY z, a", "uninit"),
        ("SET_PAD 5\nCOPY_PAD a[0], x[0], count=3\nCOPY z, a", "uninit"),
        ("COPY_PAD a[0], x[0], count=3, left=1, runs=packed", "operand"),
        ("COPY_ND a, x, shape=[2, 8], src_strides=[8, 1], dst_strides=[7, 1]", "alias"),
        ("COPY_ND a, x, shape=[3, 3], src_strides=[8, 1], dst_strides=[4, 2]", "alias"),
        ("COPY_ND a, x, shape=[2, 8], src_strides=[8], dst_strides=[8, 1]", "operand"),
        ("COPY_ND a, x[0], shape=[2, 8], src_strides=[505, 1], dst_strides=[8, 1]", "out-of-bounds"),
    ],
)
def test_a_misuse_is_reported(body, code):
    assert codes(UB + body) == {code}


def test_2201_does_not_pack_runs():
    assert codes(f"{UB}COPY_PAD a[0], x[0], count=3, bursts=2, runs=packed", arch="2201") == {"operand"}


@pytest.mark.parametrize(
    ("line", "most"),
    [
        ("COPY_ND2NZ m, x[0], rows=0, cols=8, matrices={}", 4095),
        ("COPY_ND2NZ m, x[0], rows={}, cols=0", 16384),
        ("COPY_ND2NZ m, x[0], rows=1, cols=8, strip_stride={}", 16384),
        ("COPY_ND2NZ m, x[0], rows=1, cols=8, row_stride={}", 16384),
        ("COPY_ND a, x, shape=[1], src_strides=[1], dst_strides=[1], left=[{}]", 255),
        ("COPY_ND a, x, shape=[1], src_strides=[1], dst_strides=[{}]", 2**20 - 1),
        ("COPY_ND a, x, shape=[1], src_strides=[{}], dst_strides=[1]", 2**40 - 1),
        ("SET_COPY_LOOPS load, trips=[{}], src_strides=[0], dst_strides=[0]\nSET_COPY_LOOPS load", 2**21 - 1),
        ("VCOPY a, b, mask=64, repeat=1, rep=[{}, 8]", 4095),
    ],
)
def test_a_field_has_its_width(line, most):
    body = ".tile m l1 i32[16, 16]\n" if "ND2NZ" in line else UB
    assert not run(body + line.format(most)).diagnostics
    assert codes(body + line.format(most + 1)) == {"operand"}


@pytest.mark.parametrize(("first", "is_defined"), [(0, True), (1, False), (2, True)])
def test_padding_is_defined_around_undefined_data(first, is_defined):
    body = f"""{UB}.work w i32[8]
        COPY_ND a, w, shape=[8], src_strides=[1], dst_strides=[1], left=[8], right=[8], pad=4
        COPY z[0], a[{8 * first}], count=8
    """
    if is_defined:
        assert output(body)[:9].tolist() == [4] * 8 + [7]
    else:
        assert codes(body) == {"uninit"}


def test_only_global_memory_is_advised_to_accumulate():
    body = f"{UB}.tile m l1 i32[16, 16]\n.core cube\n.core vector\nCOPY m[0, 0], a, count=64"
    with pytest.raises(asmvm.KernelError, match="SUBBLOCK_IDX") as caught:
        run(body, sync="manual")
    assert "accumulate" not in str(caught.value)


def test_the_kept_pad_value_fills_the_margins():
    found = in_ub("SET_PAD 5\nCOPY_PAD a[0], x[0], count=3, left=1\nCOPY_PAD a[8], x[0], count=3, fill=1")
    assert found[:17].tolist() == [5, 1, 2, 3, 5, 5, 5, 5, 1, 2, 3, 5, 5, 5, 5, 5, -1]


def test_packed_runs_in_two_loops_go_in_and_out():
    body = f"""{UB}
        SET_COPY_LOOPS load, trips=[2, 3], src_strides=[400, 40], dst_strides=[128, 32]
        COPY_PAD a[0], x[0], count=3, bursts=2, src_gap=4, pad=0, runs=packed
        SET_COPY_LOOPS load
        SET_COPY_LOOPS store, trips=[2], src_strides=[128], dst_strides=[256]
        COPY_PAD z[0], a[0], count=12, bursts=2, dst_gap=4, runs=packed
        SET_COPY_LOOPS store
    """
    expected = np.full(512, 7)
    for outer in range(2):
        held = [[*X[start:][:3], *X[start + 4 :][:3], 0, 0] for start in 100 * outer + np.arange(0, 30, 10)]
        expected[64 * outer :][:26].reshape(2, 13)[:, :12] = np.reshape(held, (2, 12))
    np.testing.assert_array_equal(output(body), expected)


@pytest.mark.parametrize("columns", [16, 11])
@pytest.mark.parametrize("layout", ["row", "col"])
def test_matrices_are_cut_into_strips(columns, layout):
    body = f"""
        .tile m l1 i32[1, 512], layout=row, fill=-1
        COPY_ND2NZ m, x[0], rows=3, cols={columns}, src_stride=20, src_layout={layout}, strip_stride=7, \
            row_stride=2, matrices=2, src_matrix_stride=100, dst_matrix_stride=8
        COPY z[0], m, count=512
    """
    expected = np.full(512, -1)
    for matrix, row, column in np.ndindex(2, 3, 16):
        place = 100 * matrix + (20 * row + column if layout == "row" else row + 20 * column)
        expected[8 * matrix + 16 * row + column // 8 * 56 + column % 8] = X[place] * (column < columns)
    np.testing.assert_array_equal(output(body, arch="2201"), expected)


def test_strips_must_not_overlap():
    assert codes(".tile m l1 i32[16, 16]\nCOPY_ND2NZ m, x[0], rows=4, cols=16, strip_stride=3") == {"alias"}


@pytest.mark.parametrize(
    ("options", "how"), [("pad=9", {"constant_values": 9}), ("pad_mode=edge", {"mode": "edge"})]
)
def test_an_array_is_transposed_and_padded(options, how):
    shape = "shape=[4, 3], src_strides=[1, 10], dst_strides=[8, 1]"
    found = in_ub(f"COPY_ND a, x, {shape}, left=[1, 2], right=[0, 3], {options}")
    np.testing.assert_array_equal(
        found[:40], np.pad(X[:30].reshape(3, 10)[:, :4].T, [(1, 0), (2, 3)], **how).ravel()
    )


def test_strides_may_interleave():
    found = in_ub("COPY_ND a, x, shape=[2, 3], src_strides=[3, 1], dst_strides=[3, 2]")
    assert found[:8].tolist() == [1, -1, 2, 4, 3, 5, -1, 6]


def test_a_counted_vector_copy_still_repeats():
    body = "COPY b, x\nSET_MASK_MODE counter\nSET_MASK 70\nVCOPY a, b, repeat=2, blk=[1, 2], rep=[10, 1]"
    expected = np.full(512, -1)
    for repeat, lane in np.ndindex(2, 70):
        expected[80 * repeat + lane] = X[8 * repeat + lane // 8 * 16 + lane % 8]
    np.testing.assert_array_equal(in_ub(f"{body}\nSET_MASK_MODE normal", arch="2201"), expected)


def test_a_bias_is_widened():
    kernel = asmvm.assemble(
        """
        .in x f16[1, 64]
        .out z f32[1, 64]
        .tile narrow l1 f16[1, 64], layout=row
        .tile wide bias f32[1, 64]
        .tile a l0a f16[1, 16], fill=0
        .tile b l0b f16[16, 64], fill=0
        .tile c l0c f32[1, 64]
        COPY narrow, x
        COPY_BIAS wide, narrow, len=4
        TMATMUL_BIAS c, a, b, wide
        TSTORE z, c
    """,
        arch="cpu",
        sync="auto",
    )
    x = np.arange(64, dtype=np.float16)[None] / 8
    np.testing.assert_array_equal(kernel.run({"x": x}).outputs["z"], x)


def test_scalar_atomics_give_each_core_a_ticket():
    body = """
        .reg old
        ATOMIC_ADD old, z[0], 1
        ST_DEV z[16 * old], old
        ATOMIC_MAX old, z[1], 5 * BLOCK_IDX
        ATOMIC_MIN old, z[2], 9 - BLOCK_IDX
    """
    found = output(body, blocks=4)
    assert found[:3].tolist() == [11, 15, 6]
    assert found[16 * 7 : 16 * 11 : 16].tolist() == [7, 8, 9, 10]


def test_a_lock_of_atomics_orders_what_it_guards():
    kernel = asmvm.assemble(
        """
        .inout lock u32[1] = 0, signal
        .inout total i32[1] = 0
        .reg old, sum
        again:
        ATOMIC_CAS old, lock[0], 0, 1
        IF old
            JMP again
        ENDIF
        LD_DEV sum, total[0]
        ST_DEV total[0], sum + 2
        DSB
        ATOMIC_EXCH old, lock[0], 0
    """,
        arch="3510",
    )
    result = kernel.run({}, blocks=3)
    assert (result.diagnostics, result.outputs["total"][0]) == ([], 6)


@pytest.mark.parametrize("sync", ["manual", "ascendc"])
def test_no_compiler_orders_an_atomic_with_a_copy(sync):
    atomic = f"{UB}.reg old\nATOMIC_ADD old, z[0], 1\n"
    assert codes(f"{atomic}COPY a, z", sync=sync) == {"race"}
    assert codes(f"{UB}.reg old\nCOPY a, z\nATOMIC_ADD old, z[0], 1", sync=sync) == {"race"}
    assert output(f"{atomic}set_flag S, MTE2, 0\nwait_flag S, MTE2, 0\nCOPY a, z", sync=sync)[0] == 8


def test_2201_has_no_scalar_atomics():
    assert codes(".reg old\nATOMIC_ADD old, z[0], 1", arch="2201") == {"unsupported-op"}


def test_an_atomic_passes_by_the_cache():
    assert codes(".reg old\nLD old, z[0]\nATOMIC_ADD old, z[0], 1\nLD old, z[0]") == {"stale-cache"}
