"""Gathers, permutations, fused forms and mask shuffles on registers, against lane-by-lane references."""

import numpy as np
import pytest

import asmvm
from test_register_arithmetic import BITS, assert_bits, masked, numbers, run, sample, vector

ON = {size: BITS[::size].astype(bool) for size in (1, 2, 4, 8)}
U8, U16, U32, F16, F32 = map(np.dtype, ("u1", "u2", "u4", "f2", "f4"))


def shuffled(dtype):
    return np.random.default_rng(3).permutation(256 // dtype.itemsize).astype(dtype)


def mask_after(code, **registers):
    """The bits of `q`."""
    return run(f"{code}\nRDUP m, 1, q", m=np.zeros(256, U8), **registers)["m"]


@pytest.mark.parametrize(("name", "index"), [("f16", U16), ("f32", U32), ("i64", U32)])
def test_gather(name, index):
    table = sample(name, 1)
    at = shuffled(index) % table.size
    found = run("RGATHER d, given[0], at, p", table=table, at=at, d=sample(name, 2))["d"]
    assert_bits(found, masked([numbers(table)[i] for i in at[: table.size]], table.dtype))


def test_gather_extends_bytes_with_zeros():
    table, at = sample("u8", 1), shuffled(U16)
    found = run("RGATHER d, given[0], at, p, unpack", table=table, at=at, d=sample("i16", 2))["d"]
    assert_bits(found, masked(table[at].tolist(), found.dtype))


@pytest.mark.parametrize(("name", "index", "step"), [("u8", U16, 2), ("f16", U16, 1), ("f32", U32, 1)])
def test_scatter(name, index, step):
    old, new, at = sample(name, 1), sample(name, 2), shuffled(index)
    found = run("RSCATTER given[0], v, at, p\nRLOAD old, given[0]", old=old, v=new, at=at)["old"]
    for place, value, on in zip(at, new[::step], ON[index.itemsize], strict=True):
        old[place] = value if on else old[place]
    assert_bits(found, old)


def test_blocks():
    a, b, bits = sample("u8", 1), sample("u8", 2), BITS.copy()
    bits[32:64] = 0
    blocks, order = np.concatenate([a, b]).reshape(16, 32), [9, 0, 3, 3, 15, 7, 1, 2]
    code = """RLOAD_BLOCKS d, given[0], p, 2
        RGATHER_BLOCKS e, given[0], at, p
        RSTORE_BLOCKS given[0], b, p, 2
        RLOAD a, given[0]"""
    found = run(code, bits, a=a, b=b, d=a, e=a, at=vector([32 * i for i in order], U32))
    assert_bits(found["d"], (blocks[::2] * (np.arange(8) != 1)[:, None]).astype(U8).ravel())
    assert_bits(found["e"], (blocks[order] * bits[:32:4, None]).ravel())
    blocks[::2] = np.where(bits, b, blocks[::2].ravel()).reshape(8, 32)
    assert_bits(found["a"], blocks[:8].ravel())


def test_permute_wraps():
    s, at = sample("f32", 1), sample("u32", 2)
    assert_bits(run("RPERMUTE s, s, at", s=s, at=at)["s"], s[at % 64])


def test_squeeze():
    s, chosen = sample("f32", 1), ON[4].tolist()
    code = ".reg u32 n\n.preg f32 r\nRMASK_MOV r, p\nRSQUEEZE s, s, p\nRUNSQUEEZE at, p\n"
    code += "RMASK_COUNT n, r\nRDUP c, n"
    found = run(code, s=s, at=sample("u32", 2), c=sample("u32", 3))
    assert_bits(found["s"], vector(s[ON[4]], F32))
    assert found["at"].tolist() == [sum(chosen[:i]) for i in range(64)]
    assert found["c"].tolist() == [sum(chosen)] * 64


@pytest.mark.parametrize(("half", "kind"), [("low", "frequency"), ("high", "cumulative")])
def test_histogram(half, kind):
    d, s = sample("u16", 1), sample("u8", 2)
    bins = range(128, 256) if half == "high" else range(128)
    counts = [np.sum(s[ON[1]] == n if kind == "frequency" else s[ON[1]] <= n) for n in bins]
    assert_bits(run(f"RHISTOGRAM d, s, p, {half}, {kind}", d=d, s=s)["d"], vector(d + np.array(counts), U16))


def test_fused_floats():
    a, b, h, g = sample("f32", 1), sample("f32", 2), sample("f16", 3), sample("f16", 4)
    code = "RABSSUB d, a, b, p\nREXPSUB e, h, g, p, one\nRMULSCAST n, a, 4, p, one\nRREDUCE_PAIR s, a, p"
    found = run(f"{code}\nRPRELU r, a, b, p", a=a, b=b, h=h, g=g, d=a, e=a, n=h, s=a, r=a)
    assert_bits(found["d"], masked(abs(a - b), F32))
    np.testing.assert_allclose(found["e"], np.exp(h.astype(float) - g)[1::2] * ON[4], rtol=2e-6)
    assert_bits(found["n"], vector(np.stack([np.zeros(64), masked(a * 4, F32)], 1).ravel(), F16))
    assert_bits(found["s"], vector(masked(a, F32).reshape(-1, 2).sum(1), F32))
    assert_bits(found["r"], masked(np.where(a > 0, a, a * b), F32))


@pytest.mark.parametrize("name", ["i32", "u32"])
def test_long_product(name):
    a, b = sample(name, 1), sample(name, 2)
    products = [x * y for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    found = run("RMULL a, b, a, b, p", a=a, b=b)
    assert_bits(found["a"], masked(products, a.dtype))
    assert_bits(found["b"], masked([each >> 32 for each in products], a.dtype))


@pytest.mark.parametrize(("mnemonic", "whole"), [("RADDC", np.add), ("RSUBC", np.subtract)])
def test_a_carry_joins_two_words(mnemonic, whole):
    x, y = np.random.default_rng(0).integers(0, 2**64, (2, 64), np.uint64)
    (a, c), (b, d), (low, high) = (each.view(U32).reshape(-1, 2).T.copy() for each in (x, y, whole(x, y)))
    found = run(f"{mnemonic} q, a, a, b, p\n{mnemonic} q, c, c, d, p, q", a=a, b=b, c=c, d=d)
    assert_bits(found["a"], masked(low, U32))
    assert_bits(found["c"], masked(high, U32))


def test_subnormals_flush_to_a_zero_of_their_sign():
    a, b = vector([2**-140, -(2**-120), 1], F32), np.full(64, 2**10, F32)
    found = run("RDIV d, a, b, every\nRDIV a, a, b, every, subnormals=flush", a=a, b=b, d=a)
    assert_bits(found["d"], a / b)
    assert_bits(found["a"], vector([0.0, -0.0, 2**-10], F32))


def test_broadcast_of_the_last_lane():
    s = sample("f16", 1)
    assert_bits(run("RDUP s, s, p, lane=highest", s=s)["s"], masked([s[-1]] * 128, F16))


def test_mask_from_a_register():
    s = sample("u32", 1)
    found = mask_after(".preg u32 r\nRMASK_FROM r, s, 3\nRMASK_MOV q, r", s=s)
    assert found.tolist() == [int(s.view(np.uint64)[3]) >> byte // 4 & 1 for byte in range(256)]


@pytest.mark.parametrize("size", [2, 4])
def test_mask_from_the_kept_one(size):
    text = f""".sync auto
        .out z u8[256]
        .tile t ub u8[256], fill=0
        .vreg u8 v
        .preg u{8 * size} p
        SET_MASK -3, 0x51
        VF
        RMASK_KEPT p
        RDUP v, 1, p
        RSTORE t[0], v
        ENDVF
        RESET_MASK
        COPY z, t"""
    found, bitmap = asmvm.assemble(text, arch="3510").run().outputs["z"], (0x51 << 64) + 2**64 - 3
    assert found.tolist() == [bitmap >> byte // size & 1 for byte in range(256)]


def test_mask_shuffles():
    lanes, ones, start = BITS.reshape(-1, 2), np.ones((128, 2), U8), ".preg u16 r\n"
    woven = mask_after(f"{start}RMASK_INTLV r, q, p, every")
    assert_bits(woven, np.stack([lanes, ones], 1)[64:].ravel())
    assert_bits(
        mask_after(f"{start}RMASK_DINTLV r, q, p, every"), np.concatenate([lanes, ones])[1::2].ravel()
    )
    chosen = mask_after(f"{start}RMASK r, none\nRMASK_SEL q, r, every, p")
    assert_bits(chosen, 1 - BITS)


def test_unaligned_store_of_a_mask():
    old, code = sample("u8", 1), ".preg u32 r\nRMASK_MOV r, p\nRSTOREU_MASK given[8], r\nRSTOREU_FLUSH"
    found = run(f"{code}\nRLOAD old, given[0]", old=old)["old"]
    old[8:16] = np.packbits(ON[4], bitorder="little")
    assert_bits(found, old)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("RGATHER f, given[0], h, p", "indices must be u32"),
        ("RGATHER b, given[0], h, p", "cannot gather into `b`"),
        ("RDUP w, 100000\nRGATHER f, given[0], w, p", "covers bytes 0 to 400004"),
        ("RARANGE i, 300\nRMOV w, i\nRSCATTER given[0], f, w, every", None),
        ("RARANGE i, 321\nRMOV w, i\nRSCATTER given[0], f, w, every", "covers bytes 0 to 1540"),
        ("RDUP w, 1\nRSCATTER given[0], w, w, p", None),
        ("RDUP w, 1\nRSCATTER given[0], f, w, p", "two lanes store different values"),
        (".vreg u32 u\nRGATHER f, given[0], u, p", "addresses from undefined data"),
        (".vreg u32 u\nRMASK q, vl4\nRMOV w, u\nRDUP w, 0, q, merging\nRGATHER w, given[0], w, q", None),
        ("RDUP w, 16\nRGATHER_BLOCKS f, given[0], w, every", "no multiple of 32"),
        ("RLOAD_BLOCKS f, given[0], p, 65536", "does not fit"),
        ("RMULL w, w, w, w, p", "both of its results"),
        ("RMULSCAST f, f, 2, p", "the result is f16"),
        ("RHISTOGRAM w, b, p", "counts u8 into u16"),
        ("RMASK_FROM q, w, 8", "has no part 8"),
        ("RMASK_KEPT q", "u8"),
        (".preg u8 r\n.reg u32 n\nRMASK_COUNT n, r", "undefined mask"),
    ],
)
def test_rules(code, words):
    types = {"f": "f32", "w": "u32", "i": "i32", "h": "u16", "b": "u8"}
    registers = {name: sample(dtype, 1) for name, dtype in types.items()}
    if words is None:
        assert_bits(run(code, **registers)["f"], registers["f"])
        return
    with pytest.raises(asmvm.KernelError) as caught:
        run(code, **registers)
    assert words in caught.value.diagnostics[0].message
