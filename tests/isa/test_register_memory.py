"""Masks, and the loads and stores of vector registers, against plain numpy."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmvm

BYTES = np.random.default_rng(0).integers(0, 256, 1024, np.uint8)
KERNEL = """
.arch 3510
.sync {sync}
.in   x {dtype}[{count}]
.out  z {dtype}[{count}]
.tile a ub {dtype}[{count}]
.tile d ub {dtype}[{count}], fill=0
.vreg {dtype} v, w
.preg {dtype} p, q, r
.reg  i32 i, j, n
COPY a, x
{loaded}
VF
{body}
ENDVF
{computed}
COPY z, d
"""


def source(bits=32):
    return BYTES.view(f"u{bits // 8}")


def run(body, bits=32, sync="auto", **options):
    flags = [f"set_flag {pipes}, 0\nwait_flag {pipes}, 0" for pipes in ("MTE2, V", "V, MTE3")]
    loaded, computed = flags if sync != "auto" else ("", "")
    fields = {"dtype": f"u{bits}", "count": 8192 // bits, "body": body.replace("; ", "\n")}
    text = KERNEL.format(sync=sync, loaded=loaded, computed=computed, **fields)
    result = asmvm.assemble(text).run([source(bits)], **options)
    assert not result.diagnostics
    return result.outputs["z"]


def assert_starts_with(actual, expected):
    np.testing.assert_array_equal(actual, np.pad(expected, (0, actual.size - len(expected))))


def mask_after(body, bits=32):
    return np.unpackbits(run(f"{body}; RSTORE_MASK d[0], p", bits).view(np.uint8)[:32], bitorder="little")


@pytest.mark.parametrize("bits", [8, 32])
def test_patterns(bits):
    count = 2048 // bits
    expected = {f"vl{n}": range(min(n, count)) for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)}
    expected |= {"all": range(count), "allf": [], "none": [], "h": range(count // 2), "q": range(count // 4)}
    expected |= {"m3": range(0, count, 3), "m4": range(0, count, 4)}
    for pattern, on in expected.items():
        assert list(np.flatnonzero(mask_after(f"RMASK p, {pattern}", bits))) == [i * bits // 8 for i in on]


A, B, C = np.unpackbits(BYTES[:96], bitorder="little").reshape(3, 256)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("RMASK_AND p, p, q", A & B),
        ("RMASK_OR p, p, q, r", (A | B) & C),
        ("RMASK_XOR p, r, q, p", (C ^ B) & A),
        ("RMASK_NOT p, p, r", (1 - A) & C),
        ("RMASK_PACK p, p", np.pad(A[::2], (0, 128))),
        ("RMASK_PACK p, q, highest", np.pad(B[::2], (128, 0))),
        ("RMASK_UNPACK p, p, highest", np.kron(A[128:], [1, 0])),
        ("RLOAD_MASK p, a[4], us", A[128:].repeat(2)),
        ("RLOAD_MASK p, a[0], ds", np.append(A, B)[::2]),
    ],
)
def test_mask_logic(line, expected):
    loads = "RLOAD_MASK p, a[0]; RLOAD_MASK q, a[8]; RLOAD_MASK r, a[16]"
    np.testing.assert_array_equal(mask_after(f"{loads}; {line}"), expected)


@pytest.mark.parametrize(
    ("bits", "operands", "expected"),
    [
        (32, "a[8]", lambda x: x[8:72]),
        (16, "a[3], dist=brc", lambda x: x[3].repeat(128)),
        (32, "a[0], dist=LoadDist::DIST_BRC_B16", lambda x: x.view("u2")[0].repeat(128)),
        (32, "a[8], dist=blk", lambda x: np.tile(x[8:16], 8)),
        (16, "a[8], dist=e2b", lambda x: x[8:16].repeat(16)),
        (8, "a[0], dist=us", lambda x: x[:128].repeat(2)),
        (16, "a[0], dist=ds", lambda x: x[:256:2].copy()),
        (16, "a[0], dist=unpack", lambda x: x[:64].astype("u4")),
        (32, "a[0], dist=unpack4_b8", lambda x: x.view("u1")[:64].astype("u4")),
    ],
)
def test_load_distributions(bits, operands, expected):
    z = run(f"RLOAD v, {operands}; RSTORE d[0], v", bits)
    assert_starts_with(z, expected(source(bits)).view(z.dtype))


@pytest.mark.parametrize(
    ("dist", "expected"),
    [
        ("norm", lambda x, on: x * on),
        ("pack", lambda x, on: (x * on).astype("u2")),
        ("pack4", lambda x, on: (x * on).astype("u1")),
        ("first_element", lambda x, on: x[:1]),
    ],
)
def test_store_distributions(dist, expected):
    z = run(f"RMASK p, m3; RMASK_NOT p, p; RLOAD v, a[0]; RSTORE d[0], v, p, dist={dist}")
    assert_starts_with(z, expected(source()[:64], np.arange(64) % 3 > 0).view("u4"))


def test_pairs():
    z = run("RMASK p, none; RLOAD v, w, a[0], dist=dintlv; RSTORE d[0], w, v, p, dist=intlv", 16)
    assert_starts_with(z, source(16)[:256].reshape(-1, 2)[:, ::-1].ravel())


@pytest.mark.parametrize("schedule", [None, 1, 2, 3])
@pytest.mark.parametrize("sync", ["auto", "manual", "ascendc"])
def test_counted_copy_with_post_update(sync, schedule):
    loop = "RMASK_UPDATE p, n; RLOAD v, a[i], post=64; RSTORE d[j], v, p, post=64"
    body = f"n = 150; FOR k, 0, 4; {loop}; ENDFOR"
    assert_starts_with(run(body, sync=sync, schedule=schedule), source()[:150])


@pytest.mark.parametrize("schedule", [None, 1])
def test_unaligned_stores_append(schedule):
    body = "i = 1; j = 3; FOR k, 0, 5; RLOADU v, a[i], post=20; RSTOREU d[j], v, 7; ENDFOR; RSTOREU_FLUSH"
    rows = source()[1:101].reshape(5, 20)[:, :7]
    assert_starts_with(run(body, sync="manual", schedule=schedule), np.pad(rows.ravel(), (3, 0)))


def test_twelve_barriers_exist():
    kinds = [f"{unit}_{access}" for unit in ("VEC", "SCALAR") for access in ("LOAD", "STORE", "ALL")]
    legal = []
    for pair in itertools.product(kinds, repeat=2):
        try:
            asmvm.assemble("VF\nmem_bar {}, {}\nENDVF".format(*pair), arch="3510").run()
        except asmvm.KernelError:
            continue
        legal.append(" ".join(pair))
    assert len(legal) == 12
    assert not [pair for pair in legal if pair.count("LOAD") == 2 or pair.count("SCALAR") == 2]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("RLOAD v, a[0], post=64", "operand"),
        ("FOR k, 0, 2; RLOAD v, a[k], post=64; ENDFOR", "operand"),
        ("FOR k, 0, 2; RMASK_UPDATE p, k; ENDFOR", "operand"),
        ("RLOAD v, a[0], dist=us", "operand"),
        ("RLOAD v, v, a[0]", "operand"),
        ("RLOAD v, x[0]", "operand"),
        ("RSTOREU d[0], v, 65", "operand"),
        ("RSTOREU_FLUSH 4", "operand"),
        ("COPY d, a", "operand"),
        ("RLOAD v, a[4], dist=blk", "misaligned"),
        ("RSTORE d[4], v", "misaligned"),
        ("i = -8; RLOAD v, a[i]", "out-of-bounds"),
        ("i = 1 << 20; RLOAD v, a[i]", "out-of-bounds"),
        ("RSTOREU d[250], v, 7", "out-of-bounds"),
    ],
)
def test_faults(body, code):
    with pytest.raises(asmvm.KernelError) as caught:
        run(body)
    assert [each.code for each in caught.value.diagnostics] == [code]


def test_too_many_live_registers():
    def assemble(count):
        names = [f"v{i}" for i in range(count)]
        lines = [f"RLOAD {v}, a[0]" for v in names] + [f"RSTORE a[0], {v}" for v in names]
        head = [".tile a ub f32[64], fill=0", f".vreg f32 {', '.join(names)}", "VF"]
        return asmvm.assemble("\n".join([*head, *lines, "ENDVF"]), arch="3510")

    assemble(32)
    with pytest.raises(asmvm.KernelError, match="33 vector registers are live"):
        assemble(33)


def racing_lines(text, **options):
    try:
        asmvm.assemble(text, arch="3510").run(**options)
    except asmvm.KernelError as error:
        assert {each.code for each in error.diagnostics} == {"race"}
        return {line for each in error.diagnostics for line in (each.line, each.notes[0].line)}
    return set()


ACCESSES = st.tuples(st.sampled_from(["LOAD", "STORE"]), st.sampled_from("uvw"), st.integers(0, 4))
BARRIERS = st.sampled_from([("BAR", "LOAD", "STORE"), ("BAR", "STORE", "LOAD"), ("BAR", "STORE", "STORE")])


@given(st.lists(ACCESSES | BARRIERS, max_size=7))
def test_races_are_the_conflicts_that_no_path_orders(steps):
    spelling = {
        "LOAD": "RLOAD {0}, t[32 * {1} + i]",
        "STORE": "RSTORE t[32 * {1} + i], {0}",
        "BAR": "mem_bar VEC_{0}, VEC_{1}",
    }
    head = [".tile t ub f32[512], fill=0", ".vreg f32 u, v, w", ".preg f32 p", "VF", "RMASK p"]
    head += [*(f"RDUP {name}, 0, p" for name in "uvw"), "FOR i, 0, 96, 32"]
    lines = [spelling[kind].format(*operands) for kind, *operands in steps]
    trace, ancestors, expected = steps * 3, {}, set()
    for j, (kind, register, place) in enumerate(trace):
        ancestors[j] = set()
        accesses = [i for i in range(j) if "BAR" not in (kind, trace[i][0])]
        for i in accesses:
            if trace[i][1] == register or ("BAR", trace[i][0], kind) in trace[i:j]:
                ancestors[j] |= {i, *ancestors[i]}
        for i in set(accesses) - ancestors[j]:
            distance = trace[i][2] + i // len(steps) - place - j // len(steps)
            if "STORE" in (kind, trace[i][0]) and abs(distance) < 2:
                expected |= {len(head) + 1 + k % len(steps) for k in (i, j)}
    assert racing_lines("\n".join([*head, *lines, "ENDFOR", "ENDVF"])) == expected


@pytest.mark.parametrize("schedule", [None, 1, 2, 3])
def test_blocks_share_no_registers(schedule):
    text = """
    .out  z f32[3, 64]
    .tile t ub f32[64]
    .vreg f32 u
    .preg f32 p
    .reg  f32 s
    VF
        RMASK p
        RDUP u, BLOCK_IDX, p
        RSTORE t[0], u, p
        mem_bar VEC_STORE, SCALAR_LOAD
        LD s, t[9]
        RDUP u, s + 1, p
        RSTORE t[0], u, p
    ENDVF
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE z[BLOCK_IDX, 0], t
    """
    result = asmvm.assemble(text, arch="3510").run(blocks=3, schedule=schedule)
    np.testing.assert_array_equal(result.outputs["z"], np.repeat([[1], [2], [3]], 64, axis=1))


@pytest.mark.parametrize(
    ("body", "races"),
    [
        ("RSTORE d[0], v, half", False),
        ("RSTORE d[0], v, all", True),
        ("RSTORE d[0], v, half; RSTORE d[64], v, all", True),
        ("RADD w, v, v, half; RSTORE d[0], w, all", False),
        ("RADD w, v, v, all; RSEL w, w, v, all; RSTORE d[0], w, half", False),
        ("RADD v, v, v, half, merging; RSTORE d[0], v, all", True),
        ("RREDUCE w, v, half, sum; RSTORE d[0], w, all", False),
        ("RREDUCE w, v, all, sum; RSTORE d[0], w, half", True),
        ("RDUP w, v, half, lane=highest; RSTORE d[0], w, half", True),
        ("RCMP q, v, 0, all, gt; RREDUCE w, v, q, sum; RSTORE d[0], w, half", True),
        ("RDUP w, v; RSTORE d[0], w, all", False),
        ("RSTORE d[0], v, all, first_element", False),
        ("RMASK_FROM q, v, 15; RDUP w, 1, q; RSTORE d[0], w", False),
        ("RMASK_FROM q, v, 16; RDUP w, 1, q; RSTORE d[0], w", True),
        ("RSTOREU d[0], v, 32; RSTOREU_FLUSH", False),
        ("RSTOREU d[0], v, 33; RSTOREU_FLUSH", True),
    ],
)
def test_only_the_used_part_of_a_load_races(body, races):
    text = f""".out z f32[128]
        .tile a ub f32[64], fill=0
        .tile d ub f32[128], fill=0
        .vreg f32 v, w
        .preg f32 half, all, q
        .in x f32[32]
        COPY a[32], x
        VF
        RMASK half, h
        RMASK all
        RLOAD v, a[0]
        {body}
        ENDVF
        pipe_barrier ALL
        COPY z, d"""
    assert bool(racing_lines(text.replace("; ", "\n"), inputs=[np.zeros(32, np.float32)])) == races


@pytest.mark.parametrize(("last", "races"), [(32, False), (33, True)])
def test_each_run_of_a_function_has_its_own_uses(last, races):
    text = f""".in x f32[32]
        .tile a ub f32[64], fill=0
        .tile d ub f32[64]
        .vreg f32 v
        .preg f32 p
        .reg u32 n
        COPY a[32], x
        FOR i, 0, 3
        n = 32 + i / 2 * {last - 32}
        VF
        RMASK_UPDATE p, n
        RLOAD v, a[0]
        RSTORE d[0], v, p
        ENDVF
        ENDFOR"""
    assert bool(racing_lines(text, inputs=[np.zeros(32, np.float32)])) == races
