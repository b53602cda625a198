"""`asmvm sync` does no work twice, and what spares it the work changes no answer."""

import io
import random
import sys

import pytest

import asmvm
from asmvm.cli import progress
from asmvm.tools.sync import patches
from asmvm.tools.sync.mending import mend
from asmvm.tools.sync.trials import Draft

HEAD = """.arch a5
.in    x f32[8, 8]
.inout z f32[8, 8] = 0
.tile  a ub f32[1, 8], fill=1
.tile  b ub f32[1, 8], fill=2
"""
WORKS = ["TLOAD a, x[0, 0]", "TLOAD b, z[1, 0]", "TADD b, a, a", "TADD a, a, a", "TSTORE z[1, 0], b"]
PIPES = ["MTE2", "V", "MTE3", "S"]


def is_clean(lines):
    try:
        return not asmvm.assemble(HEAD + "\n".join(lines)).run(seed=0).diagnostics
    except asmvm.KernelError:
        return False


@pytest.mark.parametrize("seed", range(4))
def test_trim_leaves_what_dropping_one_at_a_time_would(seed):
    rng, lines = random.Random(seed), []
    for _ in range(6):
        hops = [", ".join(rng.sample(PIPES, 2)) for _ in range(2)]
        lines += [rng.choice(WORKS), *(f"set_flag {hop}, 0\nwait_flag {hop}, 0" for hop in hops)]
        lines += ["pipe_barrier V", "pipe_barrier ALL"]
    lean = list(lines)
    for word in ("pipe_barrier", "set_flag"):
        for index in reversed(range(len(lean))):
            if lean[index].startswith(word) and is_clean(lean[:index] + lean[index + 1 :]):
                del lean[index]
    assert asmvm.sync(asmvm.assemble(HEAD + "\n".join(lines)), trim=True).text == HEAD + "\n".join(lean)


def test_the_runs_do_not_grow_with_the_flags(monkeypatch):
    def runs(copies):
        started, start = [], Draft.start
        with monkeypatch.context() as patch:
            patch.setattr(Draft, "start", lambda draft, trial: started.append(trial) or start(draft, trial))
            body = "".join(f"{work}\npipe_barrier ALL\npipe_barrier V\n" for work in WORKS)
            assert "pipe_barrier V" not in asmvm.sync(asmvm.assemble(HEAD + body * copies), trim=True).text
        return len(started)

    assert runs(8) == runs(1)


def test_a_size_that_fails_only_on_a_late_block_is_passed_over():
    text = f".blocks 4\n.param n i32 = 1\n{HEAD}FOR i, 0, n\nTLOAD a, x[BLOCK_IDX * n + i, 0]\nENDFOR"
    result = asmvm.sync(asmvm.assemble(text))
    assert result.remaining == []
    assert max(size for trial in result.trials for _, size in trial.sizes) == 2


@pytest.mark.parametrize("lost", ["set_flag  MTE2, V, 0\n", "wait_flag MTE2, V, 0\n"])
def test_a_partner_comes_back_on_many_blocks(lost):
    text = f".blocks 3\n{HEAD}TLOAD a, x[0, 0]\nset_flag  MTE2, V, 0\nwait_flag MTE2, V, 0\nTADD b, a, a"
    assert asmvm.sync(asmvm.assemble(text.replace(lost, ""))).text == text


@pytest.mark.parametrize("lost", ["set_flag  from, to, 0\n", "wait_flag from, to, 0\n"])
def test_a_macro_gets_its_partner_back_for_every_call(lost):
    text = f"{HEAD}.macro pass from, to\nset_flag  from, to, 0\nwait_flag from, to, 0\n.endm\n"
    text += "TLOAD a, x[0, 0]\npass MTE2, V\nTADD b, a, a\npass V, MTE3\nTSTORE z[0, 0], b"
    assert asmvm.sync(asmvm.assemble(text.replace(lost, ""))).text == text


def test_a_long_diff_that_adds_and_drops_is_still_shortest():
    before = "".join(f"load {n}\nbarrier\nadd {n}\nflag\n" for n in range(150))
    after = "".join(f"load {n}\nflag\nadd {n}\nbarrier\n" for n in range(150))
    assert patches.counts(before, after) == (300, 300)
    assert patches.in_style_of(before.replace("\n", "\r\n"), after) == after.replace("\n", "\r\n")


@pytest.mark.parametrize(("is_terminal", "quiet"), [(True, 0), (True, 60), (False, 0)])
def test_progress_shows_only_on_a_terminal_and_after_a_while(monkeypatch, is_terminal, quiet):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet)
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 0)
    with progress.status_line() as show:
        mend(asmvm.assemble(HEAD + "\n".join(WORKS)), {}, None, False, show)
    assert ("placing flags; run" in screen.getvalue()) == (is_terminal and not quiet)
