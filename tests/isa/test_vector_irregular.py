"""Gathers, scatters, transposes and sorts on flat storage."""

import numpy as np
import pytest

import asmvm

RNG = np.random.default_rng(0)
NAMES = {"float16": "f16", "float32": "f32", "uint8": "u8", "uint16": "u16", "uint32": "u32", "int32": "i32"}
F32 = np.arange(1, 257, dtype=np.float32)
U16 = np.arange(1, 1025, dtype=np.uint16)


def run(lines, arch="3510", **tiles):
    """Loads a tile from each array, and gives what each holds afterwards."""
    kinds = {name: f"{NAMES[array.dtype.name]}[{array.size}]" for name, array in tiles.items()}
    text = [f".inout g_{name} {kind}\n.tile {name} ub {kind}" for name, kind in kinds.items()]
    text += [
        *(f"COPY {name}, g_{name}" for name in tiles),
        lines,
        *(f"COPY g_{name}, {name}" for name in tiles),
    ]
    kernel = asmvm.assemble("\n".join(text), arch=arch, sync="auto")
    result = kernel.run({f"g_{name}": array.ravel().copy() for name, array in tiles.items()})
    assert not result.diagnostics
    return {name: result.outputs[f"g_{name}"] for name in tiles}


def records(values, indices):
    return np.stack([np.float32(values).view("u4"), np.uint32(indices)], -1).ravel().view("f4")


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_a_gather_takes_an_offset_for_every_lane_masked_or_not(arch):
    picks = RNG.integers(0, 200, 128)
    line = "VGATHER z, x, at, base=8, mask=5, repeat=2, rep=[1]"
    found = run(line, arch, z=np.zeros(16, "f4"), x=F32, at=np.uint32(4 * picks))["z"]
    expected = np.pad(F32[2 + picks.reshape(2, 64)[:, :5]], [(0, 0), (0, 3)])
    np.testing.assert_array_equal(found, expected.ravel())


def test_a_gather_may_replace_its_offsets():
    picks = RNG.integers(0, 256, 128).astype("u4")
    np.testing.assert_array_equal(run("VGATHER at, x, at", x=np.uint32(F32), at=4 * picks)["at"], picks + 1)


def test_blocks_are_gathered_to_strided_places():
    picks = RNG.integers(0, 64, 16)
    found = run("VGATHERB z, x, at, repeat=2, blk=2, rep=1", z=U16[:256] * 0, x=U16, at=np.uint32(32 * picks))
    expected = U16.reshape(64, 16)[picks.reshape(2, 8).T]
    np.testing.assert_array_equal(found["z"], expected.ravel())


def test_a_scatter_leaves_the_rest():
    places, expected = RNG.permutation(255)[:72], -F32
    found = run("VSCATTER z, x, at, base=4, count=70", z=-F32, x=F32, at=np.uint32(4 * places))["z"]
    expected[places[:70] + 1] = F32[:70]
    np.testing.assert_array_equal(found, expected)


def test_a_pattern_starts_afresh_in_each_repeat_and_may_work_in_place():
    found = run("VCOMPRESS x, x, P0100, total=n, count=11, repeat=3, rep=2", x=F32, n=np.zeros(8, "u4"))
    np.testing.assert_array_equal(found["x"][:10], [*F32.reshape(-1, 16)[:3, 2:11:4].ravel(), F32[9]])
    assert found["n"][0] == 9


@pytest.mark.parametrize("share", [0, 0.4])
def test_bits_choose_what_is_kept(share):
    chosen = RNG.random((2, 256)) < share
    bits = np.packbits(chosen, bitorder="little").view("u4")
    line = "VCOMPRESS z, x, bits, total=n, repeat=2, bits_rep=1"
    found = run(line, "2201", z=F32 * 0, x=F32, bits=bits, n=np.ones(8, "u4"))
    kept = F32[:128][chosen[:, :64].ravel()]
    np.testing.assert_array_equal(found["z"], np.pad(kept, (0, 256 - kept.size)))
    assert found["n"][0] == kept.size


def test_transposes():
    square = U16[:256].reshape(16, 16)
    np.testing.assert_array_equal(run("VTRANSPOSE x, x", x=square)["x"], square.T.ravel())
    images = U16[:192].reshape(2, 3, 4, 8)
    lines = "VTRANSPOSE_4D y, x, t, nhwc, shape=[2, 3, 4, 8]\nVTRANSPOSE_4D z, y, t, nchw, shape=[2, 3, 4, 8]"
    found = run(f".tile t ub u8[3584]\n{lines}", "2201", x=images, y=images * 0, z=images * 0)
    np.testing.assert_array_equal(found["y"], images.transpose(0, 2, 3, 1).ravel())
    np.testing.assert_array_equal(found["z"], images.ravel())


def test_blocks_are_transposed_by_the_size_of_their_elements():
    wide = F32.reshape(16, 16)
    found = run("VTRANSPOSE_BLOCKS z, x, blk=[1, 2], repeat=2, rep=[16, 1]", z=F32 * 0, x=wide)["z"]
    np.testing.assert_array_equal(found, wide.T.ravel())
    single = run("VTRANSPOSE_BLOCKS z, x, blk=[1, 2], rep=[0, 1]", z=F32[:128] * 0, x=wide)["z"]
    np.testing.assert_array_equal(single, wide[:, 8:].T.ravel())
    narrow = RNG.integers(1, 256, (16, 32), np.uint8)
    found = run("VTRANSPOSE_BLOCKS z, x, src_high=1", z=narrow * 0, x=narrow)["z"]
    np.testing.assert_array_equal(found, np.pad(narrow[:, 16:].T, [(0, 0), (0, 16)]).ravel())


def test_address_registers_place_each_block():
    to, origin = RNG.permutation(16), RNG.integers(0, 64, 16)
    lists = np.reshape([to, origin], (4, 8)) * 32
    lines = [f"SET_VA {va}, {entries.tolist()}" for va, entries in enumerate(lists)]
    found = run("\n".join([*lines, "VTRANSPOSE_BLOCKS z, x, va=[0, 2]"]), z=U16[:256] * 0, x=U16)["z"]
    np.testing.assert_array_equal(found.reshape(16, 16)[to], U16.reshape(64, 16)[origin].T)


def test_sorting_and_merging_are_stable():
    values = RNG.integers(-20, 20, 256).astype("f4")
    lines = "VSORT32 a, x, i, repeat=8\nVMRGSORT z, a[0], a[64], a[128], a[192], repeat=2"
    found = run(lines, x=values, i=np.arange(256, dtype="u4"), a=np.zeros(512, "f4"), z=np.zeros(512, "f4"))
    order = np.lexsort([-values, np.arange(256) // 128])
    np.testing.assert_array_equal(found["z"].view("u4"), records(values[order], order).view("u4"))


def test_a_merge_stops_when_a_list_runs_out():
    lists = records([9, 5, 1, 8, 5, 7, 5, 0], range(8))
    line = "VMRGSORT z, a[0], a[6], a[10], lengths=[3, 2, 3], exhausted=1, taken=n"
    found = run(line, a=lists, z=np.zeros(16, "f4"), n=U16[:16])
    np.testing.assert_array_equal(found["z"], records([9, 8, 7, 5, 5, 0, 0, 0], [0, 3, 5, 1, 4, 0, 0, 0]))
    assert found["n"][:4].tolist() == [2, 2, 1, 0]


def test_interleaving_and_back():
    empty = {name: np.zeros(8, "f4") for name in "cdefgh"}
    lines = "VINTLV c, d, a, b\nVDINTLV e, f, c, d\nVDINTLV g, h, a, count=6"
    found = {name: each.tolist() for name, each in run(lines, a=F32[:8], b=-F32[:8], **empty).items()}
    assert found["c"] + found["d"] == [sign * n for n in range(1, 9) for sign in (1, -1)]
    assert (found["e"], found["f"]) == (found["a"], found["b"])
    assert (found["g"][:4], found["h"][:4]) == ([1, 3, 5, 0], [2, 4, 6, 0])


def test_a_sequence_skips_masked_lanes():
    found = run("VCI z, -3, mask=8, repeat=2, rep=[1]", z=np.zeros(16, "i4"))["z"]
    assert found.tolist() == [*range(-3, 5), *range(61, 69)]


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("VGATHER z, x, at, base=772", "out-of-bounds", "holds 252 and `base` is 772"),
        ("VGATHER z, x, at, base=2", "misaligned", "`base` is 2"),
        ("VGATHERB z, x, at", "misaligned", "holds 4"),
        ("VGATHER x, x, at, count=64", "alias", "overlaps"),
        ("VDUP at, 8\nVSCATTER x, z, at", "operand", "holds 8 more than once"),
        ("VCOMPRESS x[8], x, P1111", "alias", "yet to read"),
        ("VCOMPRESS z, x, P0101, repeat=3", "out-of-bounds", "`z`"),
        ("VMRGSORT z, x[0], x[9], lengths=[2, 2]", "misaligned", "within a record"),
        ("VMRGSORT z, x[0], x[4], lengths=[2, 2], repeat=2", "operand", "several repeats"),
        ("VMRGSORT z, x, x, lengths=[2, 4096]", "operand", "0 to 4095"),
        ("VMRGSORT z, x, x, lengths=[2, 0], exhausted=1", "not-modelled", "empty list"),
        ("VTRANSPOSE_BLOCKS x, x, va=[0, 2]", "uninit", "address register 0"),
        ("VTRANSPOSE_BLOCKS x, x, repeat=2, rep=[16, 0]", "alias", "yet to read"),
        ("SET_VA 0, [0, 32, 64, 96], [128, 160, 192, 200]", "misaligned", "200"),
        ("VTRANSPOSE_4D z, x, at, nhwc, shape=[1, 2, 1, 8]", "operand", "2048 bytes"),
        ("VTRANSPOSE_4D z, x, at, nhwc, shape=[1, 2, 1, 7]", "operand", "whole number of blocks"),
        ("VINTLV z, z[32], x, x, count=7", "operand", "multiple of 2"),
    ],
)
def test_faults(line, code, words):
    with pytest.raises(asmvm.KernelError) as caught:
        run(line, z=F32[:64], x=F32, at=4 * np.arange(64, dtype="u4"))
    assert [(each.code, words in each.message) for each in caught.value.diagnostics] == [(code, True)]
