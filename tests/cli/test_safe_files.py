"""No command loses or misreads a file, or hides a fault behind exit status 0."""

import io
import json
import os
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import asmvm
from asmvm import limits
from asmvm.cli import main

KERNEL = """\
.sync auto
.include "type.inc"
.in    x T[1, 32]
.inout y T[1, 32]
.out   z T[1, 32]
.tile  a ub T[1, 32]
TLOAD a, x
TSTORE y, a
TSTORE z, a
"""
SUMS = """\
.sync auto
.blocks 8
.in   x f32[8, 64]
.inout z f32[1, 64] = 0
.tile a ub f32[1, 64]
TLOAD a, x[block_idx, 0]
TSTORE z, a, atomic=add
"""
EIGHT_BITS = {"f8e4m3": ml_dtypes.float8_e4m3fn, "f8e5m2": ml_dtypes.float8_e5m2}


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("k.asm").write_text(KERNEL)
    Path("type.inc").write_text(".const T = f32\n")
    Path("script").write_text("step\n")
    for value, name in enumerate("xyw"):
        np.save(f"{name}.npy", np.full((1, 32), value + 1, np.float32))

    def call(line, piped=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("read", ["k.asm", "type.inc", "x.npy", "y.npy"])
@pytest.mark.parametrize(
    ("line", "piped"),
    [
        ("run k.asm --out z=link.npy", ""),
        ("debug k.asm --out z=link.npy", "continue"),
        ("debug k.asm", "continue\nsave z link.npy"),
        ("trace k.asm -o link.svg", ""),
    ],
)
def test_what_is_read_is_not_written_over(cli, line, piped, read, link):
    before = Path(read).read_bytes()
    link(read, "link.npy"), link(read, "link.svg")
    status, said = cli(f"{line} --in x=x.npy --in y=y.npy", piped)
    assert (status, "would replace" in said, Path(read).read_bytes()) == (2, True, before)


@pytest.mark.parametrize(
    ("line", "piped"),
    [
        ("run k.asm --expect z=w.npy --out z=./w.npy", ""),
        ("run k.asm --expect z=w.npy --out z=missing/../w.npy", ""),
        ("run k.asm --in x=w.npy --in y=w.npy --out y=w.npy", ""),
        ("debug k.asm", "step 2\ndiff y w.npy\nsave y w.npy"),
        ("debug k.asm --out y=w.npy", "diff y w.npy\ncontinue"),
        ("debug k.asm --out y=w.npy", "save x w.npy"),
        ("debug k.asm -x script", "save x script.npy"),
        ("run k.asm --out y=w.npy --out z=twin.npy", ""),
    ],
)
def test_references_scripts_and_other_outputs_are_kept(cli, line, piped):
    os.symlink("script", "script.npy"), os.link("w.npy", "twin.npy")
    assert cli(line, piped)[0] == 2
    assert (np.load("w.npy") == 3).all()
    assert Path("script").read_text() == "step\n"


@pytest.mark.parametrize(
    ("line", "piped"),
    [
        ("run k.asm --out y=y.npy", ""),
        ("debug k.asm", "continue\nsave y y.npy"),
        ("debug k.asm --out y=y.npy", "save x s.npy\ndiff x s.npy\nsave x s.npy\ndiff y y.npy\ncontinue"),
    ],
)
def test_an_inout_buffer_and_a_snapshot_may_be_updated(cli, line, piped):
    assert cli(f"{line} --in x=x.npy --in y=y.npy", piped)[0] == 0
    assert (np.load("y.npy") == 1).all()


@pytest.mark.parametrize("written", EIGHT_BITS)
@pytest.mark.parametrize("declared", EIGHT_BITS)
def test_an_8_bit_float_is_read_only_as_itself(cli, written, declared):
    values = np.arange(32).reshape(1, 32).astype(EIGHT_BITS[written])
    np.save("theirs.npy", values)
    run = "run k.asm --arch cpu --seed 0 -D T="
    assert cli(f"{run}{written} --in x=theirs.npy --out z=ours.npy")[0] == 0
    assert (np.load("ours.npy").view(values.dtype) == values).all()
    for option in "--in x=theirs.npy", "--in x=ours.npy", "--in x=theirs.npy --expect z=ours.npy":
        assert cli(f"{run}{declared} {option}")[0] == (0 if written == declared else 2)
    np.save("bare.npy", values.view("V1"))
    assert cli(f"{run}{written} --in x=bare.npy --expect z=theirs.npy")[0] == 0


@pytest.mark.parametrize("declared", ["f16", "i16", "f32", "f8e4m3"])
def test_bf16_is_read_as_nothing_else(cli, declared):
    np.save("b.npy", np.ones((1, 32), ml_dtypes.bfloat16))
    assert cli(f"run k.asm --arch cpu --seed 0 -D T={declared} --in x=b.npy")[0] == 2


@pytest.mark.parametrize(
    ("dtype", "fits", "overflows"),
    [
        ("f16", "65519", "65520"),
        ("f16", "-inf", "-1e9"),
        ("f32", "nan", "1e39"),
        ("f32", "1e-60", "1e999"),
        ("f32", "1e38", "9" * 400),
        ("f8e4m3", "448", "inf"),
        ("i8", "-128", "-129"),
    ],
)
def test_a_number_must_fit_its_buffer(cli, dtype, fits, overflows):
    run = f"run k.asm --arch cpu --seed 0 -D T={dtype} --in x="
    assert (cli(run + fits)[0], cli(run + overflows)[0]) == (0, 2)


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        (".in x f16[2]", {"x": [1, 70000]}),
        (".in x f16[2]", {"x": [np.nan, -1e9]}),
        (".param p f16", {"p": 1e9}),
        (".param p f32", {"p": 10**40}),
        (".param p f16 = 1e9", {}),
        (".inout z f16[2] = 70000", {}),
        (".tile t ub f16[16], fill=-1e9", {}),
    ],
)
def test_a_number_must_fit_what_it_starts(text, inputs):
    with pytest.raises(asmvm.KernelError, match="the largest f"):
        asmvm.assemble(f"{text}\nNOP").run(inputs)


def test_set_refuses_an_overflow():
    debugger = asmvm.Debugger(asmvm.assemble(".tile h ub f16[16], fill=1\n.tile b ub u8[32], fill=1\nNOP"))
    for target, value in ("h[0]", 1e9), ("b[0]", 256):
        with pytest.raises(asmvm.KernelError, match="cannot hold"):
            debugger.set(target, value)
        assert debugger.value(target) == 1


def test_check_takes_inputs(cli):
    Path("p.asm").write_text(".param row i32 = 0\n.in x f32[2, 8]\n.tile a ub f32[1, 8]\nTLOAD a, x[row, 0]")
    assert [cli(f"check p.asm --in row={row}")[0] for row in (1, 2)] == [0, 1]
    assert cli("check k.asm --in x=x.npy")[0] == 0


def test_a_skipped_comparison_is_named(cli):
    assert "--expect was skipped" in cli("run k.asm --sync manual --expect z=w.npy")[1]
    assert json.loads(cli("run k.asm --sync manual --expect z=w.npy --json")[1])["not_compared"] == {
        "z": "w.npy"
    }
    assert "--expect was skipped" in cli("debug k.asm --expect z=w.npy", "step")[1]
    assert "skipped" not in cli("run k.asm --expect z=w.npy")[1]


@pytest.mark.parametrize(
    ("line", "piped", "status"),
    [
        ("faulty/missing_flag", "continue\nquit", 1),
        ("faulty/missing_flag", "continue\nrestart", 1),
        ("faulty/missing_flag", "step", 0),
        ("k.asm", "stpe\nprint nothing", 0),
        ("k.asm --in x=1 --in y=1 --expect z=w.npy", "continue\nrestart", 1),
        ("", ".tile a ub f32[8] @ 1 << 30\nTEXPANDS a, 1", 1),
    ],
)
def test_debug_fails_once_it_has_shown_an_error_of_the_kernel(cli, line, piped, status):
    assert cli(f"debug {line}", piped)[0] == status


def test_only_atomic_sums_of_floats_may_differ_between_schedules(cli):
    Path("sums.asm").write_text(SUMS)
    status, said = cli("check sums.asm --schedules 3")
    assert (status, "as atomic sums of floats may" in said) == (0, True)
    Path("racy.asm").write_text(
        SUMS.replace(".sync auto", ".sync manual").replace("ub f32[1, 64]", "ub f32[1, 64], fill=0")
    )
    assert [cli(f"check racy.asm --allow race {more}")[0] for more in ("", "--schedules 3")] == [0, 1]


def test_schedules_are_limited(cli):
    status, said = cli(f"check k.asm --schedules {limits.SCHEDULES + 1}")
    assert (status, "error[limit]" in said) == (2, True)
