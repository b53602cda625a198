"""`asmvm sync` is right at sizes that it did not try, and names what it could not exercise."""

import os
import random
import re

import pytest

import asmvm
from asmvm.tools.sync import patches
from test_sync_cases import sync

HEAD = """.arch a5
.param n i32 = 2
.param p i32 = 0
.in    x f32[100, 8]
.inout z f32[100, 8] = 0
.tile  b ub f32[1, 8], fill=1
.tile  c ub f32[1, 8], fill=2
"""
HANDOVER = "set_flag MTE3, MTE2, 0\nwait_flag MTE3, MTE2, 0\n"


def mended(text, **options):
    result = asmvm.sync(asmvm.assemble(text), **options)
    assert result.remaining == []
    return result


def assert_clean(text, sizes):
    kernel = asmvm.assemble(text)
    for each in sizes:
        assert kernel.run(each, seed=5).diagnostics == [], (each, text)


def generated(seed):
    """A ring that turns only on some trips, and the same with a barrier after each instruction."""
    pick = random.Random(seed).choice
    slots, every = pick([2, 3, 4, 5]), pick([1, 2, 3, 4, 7])
    slot = pick([f"a[i % {slots}]", f"a[i / {every} % {slots}]"])
    guard = pick([f"i % {every} == {every - 1}", f"i >= {3 * every}", f"p == {every + 4}"])
    body = [f"TLOAD {slot}, x[i, 0]", *pick([[], [f"TADD {slot}, {slot}, b"]]), f"TSTORE z[i, 0], {slot}"]
    lines = [f"FOR i, 0, n\nIF {guard}", *body, "ENDIF\nENDFOR", f"TLOAD c, z[{pick(['p', 41, 99])}, 0]"]
    head = f"{HEAD}.tile a ub f32[1, 8], slots={slots}, fill=0\n"
    blunt = [line + "\npipe_barrier ALL" * line.startswith("T") for line in lines]
    return head + "\n".join(lines), head + "\n".join(blunt)


@pytest.mark.parametrize("seed", range(4))
def test_generated_kernels_hold_at_sizes_that_were_not_tried(seed):
    for text in generated(seed):
        result = mended(text, trim=True)
        tried = [dict(trial.sizes) for trial in result.trials]
        sizes = [{"n": n, "p": p} for n in (7, 19, 45, 97) for p in (5, 6, 7, 8, 11, 44)]
        assert_clean(result.text, [each for each in sizes if each not in tried])
        assert not result.text.endswith("pipe_barrier ALL")


def test_a_parameter_that_chooses_a_row_is_varied():
    assert_clean(mended(f"{HEAD}TSTORE z[57, 0], b\nTLOAD c, z[p, 0]").text, [{"p": 57}])


def test_a_size_with_a_hole_in_its_output_is_still_used():
    text = HEAD.replace(".inout z f32[100, 8] = 0", ".out z f32[100, 8]")
    result = mended(text + "FOR i, 0, n\nTLOAD b, x[i, 0]\nTSTORE z[i, 0], b\nENDFOR")
    assert result.data_codes == ["unwritten"]
    assert_clean(result.text, [{"n": 100}])


def test_a_gather_gets_real_indices():
    text = f"""{HEAD}.tile k ub i32[1, 8], valid=[1, 1]
TEXPANDS k, 41
TSTORE z[41, 0], b
MGATHER c, z, k, oob=clamp"""
    assert_clean(mended(text).text, [{}])


@pytest.mark.parametrize(
    "body",
    [
        f"TSTORE z[70, 0], b\n{HANDOVER}TLOAD c, z[p * p / 1000000 % 71, 0]",
        f"TSTORE z[0, 0], b\n{HANDOVER}IF p * p == 1522756\nTLOAD b, x[0, 0]\nENDIF",
        f"IF p * p == 1522756\nTSTORE z[0, 0], b\nENDIF\n{HANDOVER}TLOAD b, x[0, 0]",
        "FOR i, 0, 1 + (p * p == 1522756)\nTLOAD b, x[0, 0]\npipe_barrier ALL\n"
        f"TSTORE z[i, 0], b\n{HANDOVER}ENDFOR",
    ],
    ids=["row", "later branch", "earlier branch", "second trip"],
)
def test_trim_keeps_and_names_what_it_could_not_exercise(body):
    result = mended(HEAD + body, trim=True)
    assert HANDOVER in result.text
    named = {result.text.split("\n")[line - 1] for line in result.unproven}
    assert named >= set(HANDOVER.splitlines())


def test_a_loop_that_never_came_round_is_named(tmp_path):
    (tmp_path / "k.asm").write_text(f"{HEAD}ASSERT n < 3\nFOR i, 1, n\nTLOAD b, x[i, 0]\nENDFOR\n")
    assert b"line 9: `FOR i, 1, n`: this loop never came round" in sync(tmp_path, "k.asm").stderr


def test_lines_are_counted_right_in_a_repetitive_file():
    before = "load\nstore\n" * 150
    after = "load\nset\nwait\nstore\n" * 150
    assert patches.counts(before, after) == (300, 0)
    assert patches.counts(after, before) == (0, 300)
    assert not [line for line in patches.unified(before, after, "k")[2:] if line.startswith("-")]


def test_a_dash_prints_the_program(tmp_path):
    (tmp_path / "k.asm").write_text(f"{HEAD}TLOAD b, x[0, 0]\nTSTORE z[0, 0], b\n")
    printed = sync(tmp_path, "k.asm", "-o", "-").stdout.decode()
    assert re.sub(r".*_flag.*\n", "", printed) == (tmp_path / "k.asm").read_text() != printed
    assert os.listdir(tmp_path) == ["k.asm"]


def test_a_latin_1_name_is_kept_in_the_diff(tmp_path):
    name = os.fsdecode(b"caf\xe9.asm")
    try:
        (tmp_path / name).write_text(f"{HEAD}TLOAD b, x[0, 0]\nTSTORE z[0, 0], b\n")
    except (OSError, UnicodeError):
        pytest.skip("this file system takes no such name")
    assert sync(tmp_path, name).stdout.startswith(b"--- caf\xe9.asm\n")


@pytest.mark.parametrize("output", ["own.inc", "link.asm", "other.PTO"])
def test_the_output_replaces_nothing_that_is_read(tmp_path, output):
    (tmp_path / "own.inc").write_text(".const OWN = 1\n")
    (tmp_path / "link.asm").symlink_to("own.inc")
    (tmp_path / "k.asm").write_text('.include "own.inc"\nNOP\n')
    assert sync(tmp_path, "k.asm", "-o", output).returncode == 2
    assert (tmp_path / "own.inc").read_text() == ".const OWN = 1\n"
