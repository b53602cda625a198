"""`asmvm sync` on each kind of control flow, on kernels that have flags already, and on files."""

import subprocess
import sys

import pytest

from test_sync import HEAD, bits, mended, stripped

LOAD, WORK, STORE = "TLOAD b, x[i, 0]\n", "TADD c, b, b\n", "TSTORE z[i, 0], c\n"
BODY = LOAD + WORK + STORE
RING = ".tile t ub f32[1, 8], slots=3\n"
CASES = {
    "while": f".reg i\nWHILE i < n\n{BODY}i += 1\nENDWHILE",
    "continue": f".reg i\nWHILE i < n\ni += 1\n{LOAD}IF i == k\nCONTINUE\nENDIF\n{WORK}{STORE}ENDWHILE",
    "break": f"FOR i, 0, n\n{LOAD}{WORK}IF i == k\nBREAK\nENDIF\n{STORE}ENDFOR",
    "labels": f".reg i\nBGE i, n, end\ntop: {BODY}i += 1\nBLT i, n, top\nend: TADD b, c, c",
    "call": f".reg i\nCALL f\nFOR i, 0, n\n{LOAD}CALL f\nENDFOR\nHALT\nf: {WORK}{STORE}RET",
    "macros": "TLOAD b, x[0, 0]\nbump b\nbump c\nFOR i, 0, n\nbump b\nENDFOR\nbump c",
    "prefetch": "TLOAD a[0], x[0, 0]\nFOR i, 0, n\nIF i + 1 < n\nTLOAD a[(i + 1) % 2], x[i + 1, 0]\nENDIF\n"
    f"TADD c, a[i % 2], a[i % 2]\n{STORE}ENDFOR",
    "three slots": f"{RING}FOR i, 0, n\nTLOAD t[i % 3], x[i, 0]\nTADDS t[i % 3], t[i % 3], 1\n"
    "TSTORE z[i, 0], t[i % 3]\nENDFOR",
    "scalars": f"FOR i, 0, n\n{LOAD}LD r, b[0, 1]\nST c[0, 2], r\n{STORE}ENDFOR",
    "section": f".core vector\nIF SUBBLOCK_IDX == 0\nFOR i, 0, n\n{BODY}ENDFOR\nENDIF",
    "two counts": f"TADD c, c, c\nFOR i, 0, n\n{BODY}ENDFOR\nFOR i, 0, k\n{BODY}ENDFOR\nTADD c, c, c",
    "valid extent": "FOR i, 0, n\nTSETVALID b, 1, max(0, min(8, k - 6))\n"
    "TLOAD b, x[i, 0]\nTADD b, b, b\nENDFOR",
    "comments": f"FOR i, 0, n\nTLOAD b, x[i, 0] /* one\ntwo */\n/* three\n*/ {WORK}{STORE}ENDFOR",
    "taken ids": "".join(f"set_flag V, MTE2, {event}\n" for event in range(3))
    + f"FOR i, 0, n\n{BODY}ENDFOR\n"
    + "".join(f"wait_flag V, MTE2, {event}\n" for event in range(3)),
}
SIZES = [{"n": n, "k": k} for n, k in [(0, 0), (0, 2), (1, 1), (2, 0), (13, 7), (22, 30)]]
DOUBLE_BUFFERED = f"""{HEAD}
FOR s, 0, 2
    set_flag  MTE3, MTE2, s
ENDFOR
FOR i, 0, n
    wait_flag MTE3, MTE2, i % 2
    TLOAD a[i % 2], x[i, 0]
    set_flag  MTE2, V, 0
    wait_flag MTE2, V, 0
    TADDS a[i % 2], a[i % 2], 1
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE z[i, 0], a[i % 2]
    set_flag  MTE3, MTE2, i % 2
ENDFOR
wait_flag MTE3, MTE2, 0
wait_flag MTE3, MTE2, 1
"""
LINES = DOUBLE_BUFFERED.split("\n")


def assert_same_on_every_size(text, bare, **options):
    for sizes in SIZES:
        assert bits(text, sizes, schedule=2, **options) == bits(bare, sizes, sync="auto", **options), text


@pytest.mark.parametrize(("name", "arch"), [*((name, "2201") for name in CASES), ("taken ids", "3113")])
def test_the_result_holds_on_sizes_that_were_not_tried(name, arch):
    bare = HEAD + CASES[name]
    assert_same_on_every_size(mended(bare, arch=arch), bare, arch=arch)


def test_what_the_vendors_compiler_orders_is_left_to_it():
    bare = f".sync ascendc\n{HEAD}FOR i, 0, n\n{LOAD}{WORK}{WORK}{STORE}ENDFOR"
    text = mended(bare)
    assert "pipe_barrier V" not in text
    assert_same_on_every_size(text, bare)


@pytest.mark.parametrize("trim", [False, True])
def test_a_lean_kernel_is_unchanged(trim):
    assert mended(DOUBLE_BUFFERED, trim=trim) == DOUBLE_BUFFERED


@pytest.mark.parametrize("index", [index for index, line in enumerate(LINES) if "_flag" in line])
def test_a_deleted_flag_comes_back(index):
    text = mended("\n".join(LINES[:index] + LINES[index + 1 :]))
    assert sorted(text.split("\n")) == sorted(LINES)


@pytest.mark.parametrize(
    "needless", ["pipe_barrier ALL", "pipe_barrier V", "set_flag V, S, 1\nwait_flag V, S, 1"]
)
def test_trim_drops_what_orders_nothing(needless):
    padded = DOUBLE_BUFFERED.replace("    TSTORE z[i", f"{needless}\n    TSTORE z[i")
    assert mended(padded, trim=True) == DOUBLE_BUFFERED


def test_trim_drops_the_loops_that_it_empties():
    lean = f"{HEAD}FOR i, 0, n\n{STORE}ENDFOR\n"
    prime, drain = (f"FOR s, 0, 2\n{word} V, MTE2, s\nENDFOR\n" for word in ("set_flag", "wait_flag"))
    assert mended(lean.replace("FOR i", prime + "FOR i") + drain, trim=True) == lean


def test_trim_keeps_what_only_zero_trips_need():
    text = f"{HEAD}TADD c, c, c\nFOR i, 0, n\nset_flag V, MTE3, 0\nwait_flag V, MTE3, 0\n{STORE}ENDFOR\n"
    text += "set_flag V, MTE3, 0\nwait_flag V, MTE3, 0\nTSTORE z[31, 0], c"
    assert_same_on_every_size(mended(text, trim=True), text)


def sync(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "asmvm", "sync", *arguments], cwd=folder, capture_output=True
    )


def test_the_diff_and_the_output_keep_the_files_own_style(tmp_path):
    bare = stripped(DOUBLE_BUFFERED).strip().replace("    ", "\t").replace("\n", "\r\n")
    (tmp_path / "k.asm").write_bytes(f'\ufeff.include "own.inc"\r\n{bare}'.encode())
    (tmp_path / "own.inc").write_text(".const OWN = 1\n")
    (tmp_path / "out").mkdir()
    assert b"includes `own.inc`" in sync(tmp_path, "k.asm", "-o", "out/k.asm").stderr
    written = (tmp_path / "out/k.asm").read_bytes()
    assert written.startswith("\ufeff".encode())
    assert written.count(b"\n") == written.count(b"\r\n")
    assert b"\tset_flag" in written
    subprocess.run(
        ["patch", "--binary", "-p0"], cwd=tmp_path, input=sync(tmp_path, "k.asm").stdout, check=True
    )
    assert (tmp_path / "k.asm").read_bytes() == written


def test_a_race_between_cores_is_said_to_be_beyond_it(tmp_path):
    (tmp_path / "k.asm").write_text(f".blocks 2\n{HEAD}TSTORE z[0, 0], c\n")
    done = sync(tmp_path, "k.asm")
    assert done.returncode == 1
    assert b"cannot mend 1 fault" in done.stderr
    assert b"between cores" in done.stderr


@pytest.mark.parametrize("arch", ["2201", "3510"])
@pytest.mark.parametrize(
    ("send", "receive"),
    [
        ("TPUSH q, t", "TPOP m, q\nTMOV a, m\nTFREE q"),
        (
            "TSTORE w[16 * SUBBLOCK_IDX, 0], t\nset_cross_flag MTE3, 0",
            "wait_cross_flag MTE2, 0\nTLOAD m, w\nTMOV a, m",
        ),
    ],
    ids=["queue", "cross flag"],
)
def test_work_behind_a_wait_for_another_core(arch, send, receive):
    text = f""".arch {arch}
.out   z f32[32, 16]
.work  w f16[32, 16]
.queue q v2c f16[32, 16], slots=2, split=rows
.core vector
.tile t ub f16[16, 16]
TEXPANDS t, 2
{send}
.core cube
.tile m l1  f16[32, 16]
.tile a l0a f16[32, 16]
.tile b l0b f16[16, 16], fill=1
.tile c l0c f32[32, 16]
{receive}
TMATMUL c, a, b
TSTORE z, c
"""
    assert bits(mended(text), schedule=1) == bits(text, sync="auto")
