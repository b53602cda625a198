"""The vector intrinsics of 2201, each against numpy."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).with_name("vector_intrinsics.cpp")
ROW_BYTES = 256

# Quarters are exact in f16 and include ties. The second 64 are positive.
X = np.random.default_rng(0).permuted(np.arange(64) + np.array([[-32], [1], [-9]]), axis=1)
X = (X / 4).astype(np.float32).ravel()
A, B, BOTH = X[:64], X[64:128], X[:128]


def relu(values):
    return np.maximum(values, 0)


def spread(length, places, values):
    row = np.zeros(length, values.dtype)
    row[places] = values
    return row


def packed(truths):
    return np.packbits(truths, bitorder="little")


def arithmetic():
    p, q, blocks = A.view(np.int16), B.view(np.int16), X.reshape(-1, 8)
    yield from {
        "vadd": A + B,
        "vsub": A - B,
        "vmul": A * B,
        "vdiv": A / B,
        "vmax": np.maximum(A, B),
        "vmin": np.minimum(A, B),
        "vaddrelu": relu(A + B),
        "vsubrelu": relu(A - B),
        "vadds": A + 3,
        "vmuls": A * 3,
        "vmaxs": np.maximum(A, 3),
        "vmins": np.minimum(A, 3),
        "vlrelu": np.where(A < 0, A / 2, A),
        "vabs": abs(A),
        "vrelu": relu(A),
        "vexp": np.exp(A),
        "vln": np.log(B),
        "vsqrt": np.sqrt(B),
        "vrsqrt": 1 / np.sqrt(B),
        "vrec": 1 / B,
        "vaxpy": A * 3 + 2,
        "vmla": A * B + 2,
        "vmadd": A * 2 + B,
        "vmaddrelu": relu(A * 2 + B),
        "vand": p & q,
        "vor": p | q,
        "vnot": ~p,
        "vshl": p << 2,
        "vshr": p >> 7,
        "vshr, rounded": np.floor(p / 128 + 0.5).astype(np.int16),
        "binary strides": spread((8, 8), [0, 1, 4, 5], blocks[[0, 2, 5, 7]] - blocks[[0, 3, 6, 9]]),
        "unary strides": spread((8, 8), [0, 1, 4, 5], blocks[[0, 2, 5, 7]]),
    }.items()


def conversions():
    away = np.trunc(A + np.copysign(0.5, A))
    for letter, whole in zip("rafcz", [np.rint(A), away, np.floor(A), np.ceil(A), np.trunc(A)], strict=True):
        yield f"vconv_f322s32{letter}", whole.astype(np.int32)
    halves, shorts = BOTH.astype(np.float16), BOTH.astype(np.int16)
    nibbles = np.floor(BOTH).clip(-8, 7).astype(np.int8)
    yield "vconv_f322f16", halves
    yield "vconv_deq", (np.trunc(A) / 2).astype(np.float16)
    yield "vsubreluconv_f322f16", relu(A - B).astype(np.float16)
    yield "vmulconv_f162u8", np.rint(halves * halves).clip(0, 255).astype(np.uint8)
    yield "vconv_f162s4f", nibbles[::2] & 15 | nibbles[1::2] << 4
    yield "vconv_s42f16", nibbles.astype(np.float16)
    yield "vconv_f162s16z", shorts
    yield "vconv_f162u8z", relu(shorts).astype(np.uint8)
    yield "vconv_f162u8z, wrapping", shorts.astype(np.uint8)
    yield "table of scales", 1 << 46 | 0x40000000 | np.arange(16) << 37
    doubled = 2 * shorts.reshape(8, 16)
    yield "vconv_deqs162b8l, vconv_vdeqs162b8h", np.hstack([doubled, doubled + np.arange(16)]).astype(np.int8)


def selections():
    bits = np.concatenate([packed(A < B), packed(BOTH >= 3), packed(A > B)])
    yield "vcmpv, vcmpvs, vcmp", spread(96, np.r_[:8, 32:48, 64:72], bits)
    yield "vsel, mode 0", np.maximum(A, B)
    yield "scalar of vsel", spread(9, 8, np.float32(0.5))
    yield "vsel, mode 2", np.where(BOTH >= 3, BOTH, X[64:])
    yield "vsel, mode 1", np.where(A < B, A, 0.5)
    yield "vreducev2 by bits", A[A < B]
    yield "get_rsvd_cnt", np.array([sum(A < B)], np.int32)
    yield "vreducev2 by a pattern", BOTH[1::2]


def reductions():
    repeats, blocks = BOTH.reshape(2, 64), BOTH.reshape(16, 8)
    yield "vcadd", spread(4, [0, 3], repeats.sum(1))
    yield "vcgadd", blocks.sum(1)
    yield "vcgmax", blocks[::2].max(1)
    yield "vcgmin", blocks.min(1)
    yield "vcpadd", BOTH[::2] + BOTH[1::2]
    yield "vcmin", repeats.argmin(1).astype(np.int32)
    yield "vcmax", np.stack([repeats.max(1).view(np.int32), repeats.argmax(1)], 1).astype(np.int32)
    registers = [BOTH.sum().view(np.int32), 0, BOTH.max().view(np.int32), BOTH.argmax()]
    yield "get_acc_val, get_max_min_cnt", np.array(registers, np.int32)
    yield "vbrcb", A[:8].repeat(8)


def rearrangements():
    chosen = np.arange(64, dtype=np.int32) * 5 % 16
    yield "offsets", 32 * chosen
    yield "vgather", X[1 + 8 * chosen]
    yield "vgatherb", X.reshape(-1, 8)[chosen[:8]]
    yield "vtranspose", BOTH.view(np.uint16).reshape(16, 16).T
    yield "addresses", np.arange(23, 7, -1, dtype=np.uint16)
    yield "scatter_vnchwconv_b32", BOTH.reshape(16, 8)[::-1].T
    records = np.stack([A.view(np.int32), 32 * chosen], 1)
    runs = np.argsort(-A.reshape(2, 32)) + np.array([[0], [32]])
    yield "vbitsort", records[runs]
    yield "vmrgsort4", records[sorted([*runs[0, :12], *runs[1, :20]], key=lambda lane: -A[lane])]
    yield "get_vms4_sr", np.array([12, 20], np.uint16)


def test_each_intrinsic_gives_what_numpy_does():
    result = asmvm.load(SOURCE, entry="every", arch="2201").run({"x": X, "y": np.zeros(96 * 64, np.float32)})
    assert not result.diagnostics
    rest = result.outputs["y"].view(np.uint8)
    for name, values in [*arithmetic(), *conversions(), *selections(), *reductions(), *rearrangements()]:
        rows, rest = np.split(rest, [-(-values.nbytes // ROW_BYTES) * ROW_BYTES])
        found = rows.view(values.dtype)
        expected = spread(found.size, slice(values.size), values.ravel())
        tolerance = 1e-6 if name in ("vexp", "vln", "vrsqrt") else 0
        np.testing.assert_allclose(found, expected, rtol=tolerance, err_msg=name)
    assert not rest.any()


def test_strides_packed_into_one_word_are_not_modelled():
    with pytest.raises(asmvm.KernelError, match="vmadd with its strides packed"):
        asmvm.load(SOURCE, entry="vmla", arch="2201")
