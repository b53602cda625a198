"""Gathers, scatters, sorts and the other irregular tile instructions, against plain numpy."""

import heapq

import numpy as np
import pytest

import asmvm
from asmvm.plugin import built_in
from asmvm_isa.dtypes import ALL

NUMPY = {dtype.name: dtype.numpy for dtype in ALL if not dtype.is_encoded}
NAMES = {numpy: name for name, numpy in NUMPY.items()}
PATTERNS = {"P0101": (0, 2), "P1010": (1, 2), "P0001": (0, 4), "P0010": (1, 4), "P0100": (2, 4)}
PATTERNS |= {"P1000": (3, 4), "P1111": (0, 1)}


def offered(mnemonic):
    """Each type once for the chip that works in memory, and once among the others."""
    others = {
        name: arch for arch in ("3003", "3113", "3510") for name in built_in(arch).ops.get(mnemonic, ())
    }
    pairs = [("2201", name) for name in built_in("2201").ops.get(mnemonic, ())]
    pairs += [(arch, name) for name, arch in others.items() if name in NUMPY]
    return pytest.mark.parametrize(("arch", "dtype"), pairs)


def sample(dtype, *shape, below=100, seed=0):
    return np.random.default_rng([seed, *shape]).integers(0, below, shape).astype(NUMPY[dtype])


def compute(arch, code, results, **tiles):
    """Load the arrays into tiles of their names, run `code`, and return the tiles that `results` declares."""
    kinds = {name: f"{NAMES[array.dtype]}{list(array.shape)}" for name, array in tiles.items()}
    lines = [".sync auto"]
    for name, kind in kinds.items():
        lines += [f".in {name}_in {kind}", f".tile {name} ub {kind}", f"TLOAD {name}, {name}_in"]
    for name, kind in results.items():
        lines += [f".out {name}_out {kind}", *[f".tile {name} ub {kind}"] * (name not in tiles)]
    lines += [*code.split("|"), *(f"TSTORE {name}_out, {name}" for name in results)]
    result = asmvm.assemble("\n".join(lines), arch=arch).run({f"{name}_in": a for name, a in tiles.items()})
    assert not result.diagnostics
    outputs = [result.outputs[f"{name}_out"] for name in results]
    return outputs if len(outputs) > 1 else outputs[0]


def same(got, expected):
    assert got.shape == expected.shape
    assert got.tobytes() == expected.astype(got.dtype).tobytes()


def codes(text, arch="2201", inputs=None, **options):
    try:
        found = asmvm.assemble(text.replace("|", "\n"), arch=arch).run(inputs, seed=0, **options).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return sorted({each.code for each in found})


@offered("TCI")
def test_sequence(arch, dtype):
    tmp = "" if arch == "2201" else "tmp, "  # With it, 2201 counts down only from 0.
    code = f".tile tmp ub f32[512]|TCI up, 5|TCI down, 70, {tmp}descending=1"
    up, down = compute(arch, code, {"up": f"{dtype}[64]", "down": f"{dtype}[64]"})
    same(up, np.arange(5, 69))
    same(down, np.arange(70, 6, -1))


@pytest.mark.parametrize(("operands", "pipe"), [("t, 0", "S"), ("t, 0, tmp", "V")])
@pytest.mark.parametrize("flag", ["S", "V"])
def test_the_pipe_of_a_sequence_depends_on_its_form(operands, pipe, flag):
    text = f""".out z i32[64]|.tile t ub i32[64]|.tile tmp ub f32[192]|TCI {operands}
        set_flag {flag}, MTE3, 0|wait_flag {flag}, MTE3, 0|TSTORE z, t"""
    assert codes(text) == ([] if flag == pipe else ["race"])


@offered("TTRI")
def test_triangles(arch, dtype):
    kind = f"{dtype}[5, 32]"
    lower, upper = compute(arch, "TTRI l, 2|TTRI u, -1, upper=1", {"l": kind, "u": kind})
    same(lower, np.tril(np.ones((5, 32)), 2))
    same(upper, np.triu(np.ones((5, 32)), -1))


@offered("TCONCAT")
def test_concatenation(arch, dtype):
    a, b = sample(dtype, 3, 32), sample(dtype, 3, 64)
    got = compute(
        arch, "TSETVALID a, 3, 5|TSETVALID b, 3, 59|TCONCAT d, a, b", {"d": f"{dtype}[3, 64]"}, a=a, b=b
    )
    same(got, np.hstack([a[:, :5], b[:, :59]]))


@pytest.mark.parametrize("index", ["i8", "u16", "i32"])
def test_concatenation_with_a_length_for_each_row(index):
    a, b, size = sample("f32", 4, 16), sample("f32", 4, 16, seed=1), NUMPY[index].itemsize
    lengths = [(3, 2), (0, 5), (9, 16), (16, 0)]
    i, j = (np.repeat(each * size, 32).reshape(4, 32).astype(NUMPY[index]) for each in np.array(lengths).T)
    code = "TEXPANDS d, -1|TEXPANDS n, 0|TCONCAT d, a, b, n, i, j"
    joined, counts = compute("3510", code, {"d": "f32[4, 24]", "n": f"{index}[4, 32]"}, a=a, b=b, i=i, j=j)
    for row, (left, right) in enumerate(lengths):
        same(joined[row], np.hstack([a[row, :left], b[row, :right], [-1] * 24])[:24])
    same(counts[:, 0], np.array([5, 5, 24, 16]) * size)


@offered("TINTERLEAVE")
def test_interleaving_and_back(arch, dtype):
    a, b = sample(dtype, 2, 64), sample(dtype, 2, 64, seed=1)
    results = dict.fromkeys("lhxy", f"{dtype}[2, 64]") | dict.fromkeys("eo", f"{dtype}[2, 32]")
    code = "TINTERLEAVE h, l, b, a|TDEINTERLEAVE y, x, h, l|TDEINTERLEAVE o, e, a"
    low, high, x, y, even, odd = compute(arch, code, results, a=a, b=b)
    woven = np.empty((2, 128), a.dtype)
    woven[:, 0::2], woven[:, 1::2] = a, b
    same(np.hstack([low, high, x, y, even, odd]), np.hstack([woven, a, b, a[:, 0::2], a[:, 1::2]]))


@offered("TINSERT")
def test_insertion(arch, dtype):
    d, s = sample(dtype, 4, 96), sample(dtype, 2, 32)
    got = compute(arch, "TINSERT d, s, 1, 32", {"d": f"{dtype}[4, 96]"}, d=d, s=s)
    d[1:3, 32:64] = s
    same(got, d)


@offered("TFILLPAD_EXPAND")
def test_padding(arch, dtype):
    s = sample(dtype, 2, 32)
    code = f""".tile wide ub {dtype}[3, 64] @ d, pad=zero|.tile here ub {dtype}[2, 32] @ s, pad=zero
        TFILLPAD_EXPAND wide, s|TSETVALID s, 1, 7|TFILLPAD_INPLACE here, s|TSETVALID s, 2, 32"""
    expanded, in_place = compute(arch, code, {"d": f"{dtype}[3, 64]", "s": f"{dtype}[2, 32]"}, s=s)
    same(expanded, np.pad(s.astype(float), ((0, 1), (0, 32))))
    same(in_place, np.pad(s[:1, :7].astype(float), ((0, 1), (0, 25))))


def test_aliases_share_bytes():
    s = sample("f32", 4, 16)
    code = """.tile bits ub u32[2, 32]|.tile part ub f32[2, 16], valid=[2, 8]
        TRESHAPE bits, s|TSUBVIEW part, s, 2, 8|TEXPANDS part, 1.5|TMOV d, bits"""
    got = compute("2201", code, {"d": "u32[2, 32]"}, s=s)
    s[2:, 8:] = 1.5
    same(got, s.view("u4").reshape(2, 32))


@offered("TGATHER")
def test_gather(arch, dtype):
    size = NUMPY[dtype].itemsize
    s, i = sample(dtype, 4, 128), sample("i16" if size == 1 else "i32", 2, 32, below=512)
    # For 64-bit types the routine packs its rows only into a tile as wide as the source.
    packed = f".tile packed ub {dtype}{[1, 128] if size < 8 else [4, 128]}|.tile p ub {dtype}[4, 32] @ packed"
    code = f""".tile tmp ub i32[2, 32]|TGATHER d, s, i, tmp|{packed}|TGATHER packed, s, pattern=P0100
        TMOV q, p"""
    by_index, by_pattern = compute(arch, code, {"d": f"{dtype}[2, 32]", "q": f"{dtype}[4, 32]"}, s=s, i=i)
    same(by_index, s.ravel()[i])
    same(by_pattern, s[:, 2::4])


@pytest.mark.parametrize("axis", ["row", "col"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns(pattern, axis):
    s, (first, step) = sample("f32", 8, 32), PATTERNS[pattern]
    lanes = np.s_[:, first::step] if axis == "row" else np.s_[first::step]
    options = f"pattern=MaskPattern::{pattern}, axis={axis}"
    results = {"d": f"f32{list(s[lanes].shape)}", "back": "f32[8, 32]"}
    kept, back = compute("2201", f"TGATHER d, s, {options}|TSCATTER back, d, {options}", results, s=s)
    expected = np.zeros_like(s)
    expected[lanes] = s[lanes]
    same(kept, s[lanes])
    same(back, expected)


@offered("TGATHERB")
def test_gather_of_blocks(arch, dtype):
    s, blocks = sample(dtype, 8, 32), sample("u32", 2, 8, below=8)
    got = compute(arch, "TGATHERB d, s, o", {"d": f"{dtype}[2, {256 // s.itemsize}]"}, s=s, o=blocks * 32)
    same(got, s.reshape(-1, 32 // s.itemsize)[blocks].reshape(2, -1))


@offered("TSCATTER")
def test_scatter(arch, dtype):
    s, i = sample(dtype, 2, 32), sample("u16" if NUMPY[dtype].itemsize < 4 else "u32", 2, 32, below=96)
    expected = np.zeros(96, s.dtype)
    for place, value in zip(i.flat, s.flat, strict=True):
        expected[place] = value
    same(compute(arch, "TSCATTER d, s, i", {"d": f"{dtype}[3, 32]"}, s=s, i=i), expected.reshape(3, 32))


def records(values, indices):
    packed = np.zeros(values.shape, {"names": ["v", "i"], "formats": [values.dtype, "u4"], "offsets": [0, 4]})
    packed["v"], packed["i"] = values, indices
    return packed.view(values.dtype)


@offered("TSORT32")
def test_sort_and_merge(arch, dtype):
    s, i = sample(dtype, 1, 256) - 50, np.arange(256, dtype="u4")[None]
    width = 8 // s.itemsize
    kind, half = f"{dtype}[1, {256 * width}]", 128 * width
    code = f""".tile fours ub {kind}|.tile tmp ub {kind}|TSORT32 d, s, i|TMRGSORT fours, d, {32 * width}
        TMRGSORT top, tmp, fours[:, :{half}], fours[:, {half}:]"""
    groups, top = compute(arch, code, {"d": kind, "top": f"{dtype}[1, {40 * width}]"}, s=s, i=i)
    order = np.hstack(
        [start + np.argsort(-s[0, start : start + 32], kind="stable") for start in range(0, 256, 32)]
    )
    best = np.argsort(-s[0], kind="stable")[:40]
    same(groups[0], records(s[0, order], order))
    same(top[0], records(s[0, best], best))


def test_sort_of_a_short_group_with_shared_indices():
    s, i = sample("f32", 2, 40) - 50, np.arange(40, dtype="u4")[None]
    code = ".tile tmp ub f32[64]|.tile wide ub f32[2, 128]|TSORT32 wide, s, i, tmp|TMOV d, wide[:, :80]"
    got = compute("2201", code, {"d": "f32[2, 80]"}, s=s, i=i)
    order = np.hstack([np.argsort(-s[:, :32], kind="stable"), 32 + np.argsort(-s[:, 32:], kind="stable")])
    same(got, records(np.take_along_axis(s, order, 1), order))


def test_merging_does_not_sort():
    values = sample("f32", 128)
    order = list(heapq.merge(*np.arange(128).reshape(4, 32), key=lambda at: -values[at]))
    got = compute("2201", "TMRGSORT d, s, 64", {"d": "f32[256]"}, s=records(values, np.arange(128)))
    same(got, records(values[order], order))


@pytest.mark.parametrize(("dtype", "byte"), [("u16", 1), ("u16", 0), ("u32", 3), ("u32", 2), ("u32", 0)])
def test_histogram(dtype, byte):
    digits = sample("u8", 2, 128, NUMPY[dtype].itemsize, below=2) * 200
    wanted = np.tile(np.array([[200], [0], [200]], "u1"), 128)
    if dtype == "u16":
        wanted = np.resize(wanted[:, 0], (32, 1)).T
        filter_tile = ".tile k ub u8[32, 1] @ i, layout=col"
    else:
        filter_tile = f".tile k ub u8[{max(3 - byte, 1)}, 128] @ i"
    code = f"{filter_tile}|THISTOGRAM d, s, k, byte=BYTE_{byte}"
    got = compute("3510", code, {"d": "u32[2, 256]"}, s=digits.view(NUMPY[dtype])[..., 0], i=wanted)
    for row in range(2):
        filters = wanted[0, row:] if dtype == "u16" else wanted[:, 0]
        counted = [d[byte] for d in digits[row] if all(map(np.equal, d[:byte:-1], filters))]
        same(got[row], np.array([sum(digit <= b for digit in counted) for b in range(256)]))


def through_table(arch, line, table, tile, indices):
    """The table and the tile after one instruction."""
    kind, tile_kind, index_kind = (f"{NAMES[a.dtype]}{list(a.shape)}" for a in (table, tile, indices))
    text = f""".sync auto|.inout table {kind}|.inout x {tile_kind}|.in k {index_kind}|.tile t ub {tile_kind}
        .tile i ub {index_kind}|TLOAD t, x|TLOAD i, k|{line}|TSTORE x, t"""
    result = asmvm.assemble(text.replace("|", "\n"), arch=arch).run([table, tile, indices])
    assert not result.diagnostics
    return result.outputs["table"], result.outputs["x"]


@offered("MGATHER")
@pytest.mark.parametrize("coalesce", ["row", "elem"])
def test_tables(arch, dtype, coalesce):
    table, tile = sample(dtype, 10, 32), sample(dtype, 8, 32)
    indices = sample("i32", 1, 8, below=10) if coalesce == "row" else sample("i32", 8, 32, below=320)
    entries = table.reshape(-1, 32 if coalesce == "row" else 1).copy()
    gathered = through_table(arch, f"MGATHER t, table, i, coalesce={coalesce}", table, tile, indices)[1]
    same(gathered, entries[indices.ravel()].reshape(8, 32))
    for index, entry in zip(indices.flat, tile.reshape(indices.size, -1), strict=True):
        entries[index] = entry
    scattered = through_table(arch, f"MSCATTER table, t, i, coalesce={coalesce}", table, tile, indices)[0]
    same(scattered, entries.reshape(10, 32))


@pytest.mark.parametrize(
    ("oob", "rows"), [("clamp", [1, 4, 4, 4, 0, 1, 1, 4]), ("wrap", [1, 0, 2, 0, 0, 1, 1, 4]), ("zero", None)]
)
def test_indices_outside_a_window_of_a_table(oob, rows):
    table, tile, indices = (
        sample("f32", 7, 16),
        sample("f32", 8, 8),
        np.array([1, 5, 7, -1, 0, 1, 1, 4], "i4"),
    )
    window = np.vstack([table[2:, 3:11], np.zeros(8)])
    got = through_table("2201", f"MGATHER t, table[2:, 3:11], i, oob={oob}", table, tile, indices)[1]
    same(got, window[rows or [1, 5, 5, 5, 0, 1, 1, 4]])


@pytest.mark.parametrize(("atomic", "ufunc"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_atomic_scatter(atomic, ufunc):
    dtype = "f16" if atomic == "add" else "f32"
    table, tile, indices = sample(dtype, 3, 16) / 7, sample(dtype, 8, 16) / 3, sample("i32", 8, below=4)
    got = through_table("3510", f"MSCATTER table, t, i, atomic={atomic}, oob=skip", table, tile, indices)[0]
    for row, values in zip(indices, tile, strict=True):
        if row < 3:
            table[row] = ufunc(table[row], values)
    same(got, table)


TILES = ".out z f32[8]|.tile s ub f32[64]|.tile i ub i32[8]|.tile d ub f32[8]|"
HALF_DEFINED = f".sync auto|{TILES}TEXPANDS s[:32], 1|"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("TCI i, 24|TGATHER d, s, i", []),
        ("TCI i, 25|TGATHER d, s, i", ["uninit"]),
        ("TCI i, 57|TGATHER d, s, i", ["out-of-bounds"]),
        ("TCI i, -1|TGATHER d, s, i", ["out-of-bounds"]),
        ("TGATHER d, s, i", ["out-of-bounds", "uninit"]),
        ("TCI i, 0|TGATHER s[:8], s, i|TMOV d, s[:8]", ["alias"]),
        (".tile e ub f32[64]|TCI i, 4|TGATHERB e, s, i", ["misaligned"]),
        ("TCI i, 1|TSCATTER d, s, i", ["out-of-bounds"]),
        ("TCI i, 0|TSCATTER d, s[32:40], i", ["uninit"]),
        ("TGATHER d, s[:32], pattern=P0001", []),
        ("TGATHER d, s[8:40], pattern=P0001", ["uninit"]),
        ("TGATHER d, s, d", ["operand"]),
        ("TGATHER i, s, i, i, i, 0", ["not-modelled"]),
        (".tile k ub u32[64]|.tile r ub f32[128]|TCI k, 0|TSORT32 r, s, k|TMOV d, r[56:64]", []),
        (".tile k ub u32[64]|.tile r ub f32[128]|TCI k, 0|TSORT32 r, s, k|TMOV d, r[64:72]", ["uninit"]),
        (".tile r ub f32[128]|TSORT32 r, s[:8], i", ["operand"]),
        ("TMRGSORT d, s, 64", ["operand"]),
        (".tile a ub f32[32]|TRESHAPE a, s", ["operand"]),
        (".tile a ub f32[8]|TSUBVIEW a, s, 0, 64", ["out-of-bounds"]),
        (".in x f32[64]|TPREFETCH s, x[:8]|TMOV d, s[8:16]", []),
        (".in x f32[64]|TPREFETCH s, x[:8]|TMOV d, s[:8]", ["uninit"]),
    ],
)
def test_verdicts(code, expected):
    assert codes(f"{HALF_DEFINED}{code}|TSTORE z, d") == expected


@pytest.mark.parametrize(("first", "expected"), [(24, []), (25, ["race"])])
def test_a_gather_races_only_on_what_it_chooses(first, expected):
    text = f""".in x f32[32]|.tile s ub f32[64], fill=0|.tile i ub i32[8]|.tile d ub f32[8]
        TCI i, {first}|pipe_barrier ALL|TLOAD s[32:], x|TGATHER d, s, i"""
    assert codes(text) == expected


@pytest.mark.parametrize("arch", ["2201", "3510"])
@pytest.mark.parametrize("schedule", [None, 1])
@pytest.mark.parametrize(
    ("step", "rows", "expected"), [(8, 16, []), (8, 17, ["unwritten"]), (7, 15, ["race"])]
)
def test_a_scatter_writes_only_the_rows_that_it_names(arch, schedule, step, rows, expected):
    text = f""".blocks 2|.out z f32[{rows}, 8]|.tile t ub f32[8, 8], fill=1|.tile i ub i32[8]
        TCI i, BLOCK_IDX * {step}|set_flag S, V, 0|wait_flag S, V, 0|MSCATTER z, t, i"""
    assert codes(text, arch, schedule=schedule) == expected


@pytest.mark.parametrize("schedule", [None, 1, 2])
@pytest.mark.parametrize(("arch", "expected"), [("2201", []), ("3510", ["race"])])
def test_the_flags_within_a_routine_count(arch, expected, schedule):
    text = """.in x f32[8, 8]|.out z f32[8, 8]|.tile t ub f32[8, 8], fill=0|.tile i ub i32[8], fill=0
        TCI i, 0|MGATHER t, x, i|TSTORE z, t"""
    assert codes(text, arch, schedule=schedule) == expected


def test_printing_waits_for_the_load(capsys):
    text = ".in x i32[8]|.tile t ub i32[8]|TLOAD t, x|TPRINT t|TPRINT x[2:4]"
    assert codes(text, inputs=[np.arange(8, dtype="i4")], schedule=1) == []
    assert capsys.readouterr().out == "[0 1 2 3 4 5 6 7]\n[2 3]\n"


@pytest.mark.parametrize("mnemonic", ["TMATMUL_MX_HIF4", "TQUANT_HIF4"])
def test_what_is_left_out_says_so(mnemonic):
    assert codes(f".tile t ub f32[8]|{mnemonic} t", "3510") == ["not-modelled"]


def test_a_long_loop_follows_the_indices_of_every_trip():
    x, k = sample("f32", 64), sample("i32", 2000, 8, below=64)
    k[:1900] = k[0]
    text = """.sync auto|.in x f32[64]|.in k i32[2000, 8]|.out z f32[2000, 8]|.tile s ub f32[64]
        .tile i ub i32[8]|.tile d ub f32[8]|TLOAD s, x
        FOR j, 0, 2000|TLOAD i, k[j, 0]|TGATHER d, s, i|TSTORE z[j, 0], d|ENDFOR"""
    same(asmvm.assemble(text.replace("|", "\n")).run([x, k]).outputs["z"], x[k])
