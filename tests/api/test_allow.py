"""`.allow`, `--allow`, `allow=` and `--strict`."""

import io

import pytest

import asmvm
from asmvm.cli import main
from asmvm.registry import catalog

WAIVABLE = [code for code, entry in catalog.entries().items() if entry.waivable]
LEAK = ".macro leak id\nset_flag MTE2, V, id\n.endm\n"


def faulty(code):
    return ".reg n\nn = 8 // 2" if code == "syntax" else catalog.entry(code).example.faulty().kernel


def outcome(text, **options):
    """The code and line of each diagnostic, and what was waived."""
    try:
        result = asmvm.assemble(text).run(seed=0, **options)
    except asmvm.KernelError as error:
        result = error.result or error
    return [(each.code, each.line) for each in result.diagnostics], getattr(result, "waived", None)


@pytest.mark.parametrize("code", WAIVABLE)
def test_each_code_is_waived_in_the_text_or_by_the_caller(code):
    assert outcome(f".allow {code}\n{faulty(code)}\n.endallow") == ([], {code: 1})
    if code != "syntax":  # Assembly has refused it before there is a run to waive it for.
        assert outcome(faulty(code), allow=[code]) == ([], {code: 1})
    found, waived = outcome(faulty(code), allow=set(WAIVABLE) - {code})
    assert found[0][0] == code and not waived


def test_pairs_nest():
    text = (
        ".allow unwritten\n.ALLOW Race, leftover-flag ; why\n.out a i32[1]\nset_flag V, S, 0\n.endallow\n"
        ".out b i32[1]\nset_flag V, S, 1\n.endallow\n.out c i32[1]"
    )
    assert outcome(text) == ([("leftover-flag", 7), ("unwritten", 9)], {"leftover-flag": 1, "unwritten": 2})


@pytest.mark.parametrize(
    "text",
    [
        LEAK + ".allow leftover-flag\nleak 0\n.endallow",
        ".allow leftover-flag\n" + LEAK + ".endallow\nleak 0",
        ".macro leak\n.allow leftover-flag\nset_flag MTE2, V, 0\n.endallow\n.endm\nleak",
    ],
)
def test_a_waiver_covers_a_macro_and_no_more(text):
    last = text.count("\n") + 2
    assert outcome(text + "\nset_flag V, S, 0") == ([("leftover-flag", last)], {"leftover-flag": 1})


@pytest.mark.parametrize("line", ["TLOAD     a, x", "TSTORE    z, a"])
def test_either_end_waives_a_race(line):
    assert outcome(faulty("race").replace(line, f".allow race\n{line}\n.endallow")) == ([], {"race": 1})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (".allow rase\n.endallow", "did you mean `race`"),
        (".allow deadlock\n.endallow", "it stops the run"),
        (".allow name\n.endallow", "cannot be waived"),
        (".allow\n.endallow", "must be followed by"),
        (".allow race uninit\n.endallow", "must be followed by"),
        (".allow race", "never closed"),
        (".endallow", "has no `.allow`"),
        (".allow race\n.endallow race", "takes no operand"),
        (".macro m\n.allow race\n.endm\nm", "never closed"),
        (".allow syntax\n.reg n\nn = 3 +\n.endallow", "error[syntax]"),
    ],
)
def test_a_mistake_gives_one_clear_error(text, words):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text)
    assert len(caught.value.diagnostics) == 1
    assert words in str(caught.value)


def test_a_waiver_lasts_one_run():
    kernel = asmvm.assemble(faulty("truncated"))
    assert kernel.run(seed=0, allow="truncated").diagnostics == []
    with pytest.raises(asmvm.KernelError, match="truncated"):
        kernel.run(seed=0)


def test_what_stops_the_run_is_never_hidden():
    with pytest.raises(asmvm.KernelError, match="stale-cache"):
        asmvm.load("programs/faulty/stale_poll.asm").run(seed=0, allow="stale-cache")


@pytest.mark.parametrize("command", ["run", "check", "debug"])
@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("", 0, "warning[debug-assert]"),
        ("--strict", 1, "warning[debug-assert]"),
        ("--strict --allow race --allow debug-assert", 0, "waived: 1 debug-assert"),
        ("--strict --allow race,debug-assert", 0, "waived: 1 debug-assert"),
        ("--allow unint", 2, "did you mean `uninit`"),
        ("--allow assert", 2, "it stops the run"),
    ],
)
def test_the_command_line(tmp_path, monkeypatch, capsys, command, options, status, words):
    path = tmp_path / "kernel.asm"
    path.write_text(faulty("debug-assert"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"continue\ncontinue\n")))
    with pytest.raises(SystemExit) as caught:
        main([command, str(path), *options.split()])
    assert caught.value.code == status
    assert words in "".join(capsys.readouterr())
