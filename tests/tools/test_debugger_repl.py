"""`asmvm debug`, as a person or a script uses it."""

import io
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pexpect
import pytest
from pygments.token import Comment, Error, Keyword, Name

import asmvm
from asmvm.cli import main
from asmvm.syntax.lexer import AsmvmLexer
from asmvm.tools.debugger import commands
from asmvm.tools.debugger.completion import completions

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "debugger.md").read_text(encoding="utf-8")
SQUARES = """\
.reg total, n
.macro add_square k
    n = k * k
    total += n
.endm
FOR i, 0, 10
    add_square i
ENDFOR
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("squares.asm").write_text(SQUARES)


@pytest.fixture
def debug(capsys, monkeypatch):
    """The exit status, and both streams in the order that a terminal would show them."""

    def call(script, words="squares.asm"):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(script.encode())))
            patch.setattr(sys, "stderr", sys.stdout)
            main(["debug", *words.split()])
        return stop.value.code, capsys.readouterr().out

    return call


@pytest.fixture
def guide_files():
    shutil.copy(ROOT / "docs" / "row_max.asm", ".")
    exec("".join(re.findall(r"```python\n(.*?)```", GUIDE, re.S)), {})


def answers(output):
    """What follows each command."""
    return [part.partition("\n")[2].strip() for part in output.split("(asmvm)")[1:]]


def test_the_guide_replays(debug, guide_files):
    words, transcript = re.search(r"\$ asmvm debug (.*?)\n(.*?)```", GUIDE, re.S).groups()
    script = "\n".join(re.findall(r"\(asmvm\) (.*)", transcript))
    status, output = debug(script, words)
    assert (status, output.split("\n")) == (1, transcript.split("\n"))


def test_the_guide_lists_every_command():
    assert [each.usage for each in commands.TABLE if f"`{each.usage}`" not in GUIDE] == []


def test_the_end_of_a_run_is_judged(debug, guide_files):
    words = "row_max.asm --in x=x.npy --expect y=want.npy --out y=y.npy"
    assert debug("continue", words)[0] == 1
    assert not Path("y.npy").exists()
    assert debug("step\nset best[5, 0] = -inf\ncontinue", words)[0] == 0
    np.testing.assert_array_equal(np.load("y.npy"), np.load("x.npy").max(axis=1, keepdims=True))


@pytest.mark.parametrize("words", ["missing.asm", "squares.asm -x missing", "squares.asm --out z=z.npy"])
def test_a_wrong_call_is_refused_before_the_first_command(debug, words):
    status, output = debug("help", words)
    assert status == 2 and "error[input]" in output and "(asmvm)" not in output


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("b 4 if i == 3\nc\np total", 0 + 1 + 4),
        ("b 4 core 0 if i == 3\nc\ns\np total", 0 + 1 + 4 + 9),
        ("b 4\nc\n\n\n\np i", 3),
        ("b 4\nc\np i\n\n\np i", 0),
        ("b 4\ndelete\nc\np total", 285),
        ("n = 255\nprint/x n", "0xff"),
        ("n = 0x3E00\nprint/f16 n", 1.5),
        ("c\nwatch total\nrc\np total", 285 - 81),
        ("c\nrestart\np total", 0),
        ("n = 7\nn += 1\nset total = n * 2\np total", 16),
        ("tb 4 if i > 2\nr\nc\np total", 285),
        ("b 4\nb 3\ndisable 1 2\nenable 1\nignore 1 3\nr\np n", 9),
        ("b 4\ndisplay total\nc\nc\nc", 1),
        ("b 4\ncommands\nsilent\nset n = 2\nc\nset n = 99\nend\nc\np total", 20),
        ("goto 7\np total", 1),
        ("FOR j, 0, 4\nn += j\n\nENDFOR\np n", 6),
    ],
)
def test_commands(debug, script, value):
    status, output = debug(script)
    assert status == 0 and "error" not in output
    assert answers(output)[-1].split()[-1] == str(value)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("contnue", "did you mean `continue`"),
        ("reverse-contnue", "did you mean `reverse-continue`"),
        ("total", "print total"),
        ("prnt/x total", "did you mean `print`"),
        ("tbrek 4 if n == 1", "did you mean `tbreak`"),
        ("tbd", "no command"),
        ("set_flg V, S, 0", "did you mean `set_flag`"),
        *(
            (line, "")
            for line in ("up", "down", "frame 3", "disable 4", "commands", "rwatch n", "x 0", "source no")
        ),
        ("step many", "step [N]"),
        ("print", "print[/FORM] EXPR"),
        ("print totl", "did you mean `total`"),
        ("print 1 / 0", "zero"),
        ("TLAOD a, b", "TLOAD"),
        *((line, "") for line in ("break 99", "delete 7", "core 9", "list 99", "map l9", "]", "\0", "i x")),
    ],
)
def test_a_mistake_is_explained_and_ends_nothing(debug, line, hint):
    complaint, answer = answers(debug(f"{line}\nprint 6 * 7")[1])
    assert "error[" in complaint and hint in complaint and answer.endswith("42")


@pytest.mark.parametrize("before", ["step 4", "continue"])
def test_every_bare_command_answers(debug, before):
    silent = ("quit", "delete", "undisplay")
    words = [word for word, command in commands.BY_WORD.items() if command.name not in silent]
    output = debug("".join(f"restart\n{before}\n{word}\n" for word in words), "rowsum")[1]
    assert len(answers(output)) == 3 * len(words) and all(answers(output))


def test_a_command_file_comes_first_and_quit_ends_all(debug):
    Path("first").write_text("# a comment\nn = 5\n")
    output = debug("print n * 111\nquit\nprint n * 1001", "squares.asm -x first")[1]
    assert "555" in output and "5005" not in output


def test_source_obeys_a_file_but_not_itself(debug):
    Path("twice").write_text("n += 21\n\nsource twice\nn *= 2\n")
    output = debug("source twice\nprint n")[1]
    assert "being read already" in output and answers(output)[-1] == "n = 42"


def test_a_second_list_goes_on(debug):
    Path("long.asm").write_text("NOP\n" * 40)
    shown = [re.findall(r"\d+", each) for each in answers(debug("list\nlist\n\nstep\nlist", "long.asm")[1])]
    assert [(each[0], each[-1]) for each in shown[:3] + shown[4:]] == [
        ("1", "6"),
        ("7", "17"),
        ("18", "28"),
        ("1", "7"),
    ]


def test_up_sees_the_names_of_the_caller(debug):
    text = ".reg n\n.macro inner k\nn += k\n.endm\n.macro outer k\ninner k * 10\nNOP\n.endm\nouter 4\nn = 0\n"
    Path("nested.asm").write_text(text)
    found = answers(debug("p k\nup\np k\ndown\np k\nup\nfinish", "nested.asm")[1])
    assert found[:5:2] == ["k = 40", "k = 4", "k = 40"]
    assert found[1].startswith("nested.asm:6") and found[-1].startswith("nested.asm:10")


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("print a[9] - a[2] * x[0, 3]", "= 3"),
        ("print b[0] + 1", "(undefined)"),
        ("print a as [?, 8]", "1 8 9 10 11 12 13 14 15"),
        ("print a as [3, 5]", "do not fill"),
        ("diff a x", "a matches x"),
        ("diff a[0:8], x[1, :]", "a[0] is 0 instead of 8"),
        ("diff a as [2, 8] x[0 : 2, :]", "matches"),
        ("diff a[0:4] a[4:8] as [2, 2]", "4 of 4"),
        ("diff b b", "16 undefined elements"),
        ("x/2 a[3]", "UB 0x0004c 3 4"),
        ("x/2xh addr(a) + 4", "UB 0x00044 0x0000 0x3f80"),
        ("x/9f32 x[1, 6]", "14 15 x ends at 0x40"),
    ],
)
def test_looking_at_elements(debug, line, wanted):
    np.save("x.npy", np.arange(16, dtype=np.float32).reshape(2, 8))
    tiles = ".tile a ub f32[16] @ 64\n.tile rows ub f32[2, 8] @ 64\n.tile b ub f32[16]"
    Path("k.asm").write_text(f".in x f32[2, 8]\n{tiles}\nTLOAD rows, x\nNOP\n")
    assert wanted in " ".join(answers(debug(f"step\n{line}", "k.asm --in x=x.npy")[1])[-1].split())


def test_a_deadlock_shows_only_the_sets_that_have_run(debug):
    Path("k.asm").write_text("wait_flag MTE2, V, 0\nset_flag V, MTE3, 0\nwait_flag V, MTE3, 0\n")
    _, where, flags = answers(debug("continue\nwhere\nflags", "k.asm")[1])
    assert where.startswith("k.asm:1 ") and "V is stuck here" in where
    assert "last set" not in flags and "still queued at line 2" in flags


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("source squ", [("squares.asm", 3)]),
        ("save total ./sq", [("./squares.asm", 4)]),
        ("diff to", [("total", 2)]),
        ("reverse-c", [("reverse-continue", 9)]),
        ("print 1 -to", [("total", 2)]),
    ],
)
def test_completion(text, wanted):
    assert completions(asmvm.Debugger(asmvm.assemble(SQUARES)), text) == wanted


def test_scratchpad(debug):
    script = ".tile a ub f32[1, 8]\nTEXPANDS a, 1.5\nTMUL a, a, a\na[0, 1] = 7\nprint a"
    output = debug(script, "--sync auto")[1]
    assert "error" not in output and re.search(r"2\.25\W+7", answers(output)[-1])


def test_on_a_terminal():
    Path("spin.asm").write_text(".reg counter\nWHILE 1\n    counter += 1\nENDWHILE\n")
    settings = {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "ASMVM_HISTORY": "history", "NO_COLOR": ""}
    words = ["-m", "asmvm", "debug", "spin.asm"]
    child = pexpect.spawn(sys.executable, words, env=os.environ | settings, encoding="utf-8", timeout=30)

    def enter(keys, answer):
        child.expect_exact("\x1b[?2004h")  # The prompt is ready for keys.
        child.send(keys)
        child.expect(answer)

    with child:
        child.expect_exact("\x1b[35mWHILE")
        enter("set counter = 1000\r", "\n")
        enter("nonsense\x03", "\n")
        enter("print coun\t", "ter")
        child.send(" * 3\r")
        child.expect("3000")
        enter("\x1b[A + 1\r", "3001")
        enter("conti\t", "nue")
        child.send("\r")
        child.expect_exact("\x1b[?2004l")
        # A Ctrl-C that comes before the move has begun is rightly ignored.
        for _ in range(100):
            child.sendintr()
            if child.expect(["interrupted", pexpect.TIMEOUT], timeout=0.2) == 0:
                break
        enter("\x04", pexpect.EOF)
    assert child.exitstatus == 0
    assert "print counter * 3" in Path("history").read_text()


def test_lexer():
    tokens = {word: token for token, word in AsmvmLexer().get_tokens("top: TADD a, b[\nc] ; d\nx = f32(1)")}
    expected = {"top": Name.Label, "TADD": Name.Function, "c": Name, "; d": Comment.Single, "x": Name}
    assert tokens.items() >= (expected | {"f32": Keyword.Type}).items()
    for path in (ROOT / "programs").glob("*.asm"):
        text = path.read_text(encoding="utf-8")
        kinds, words = zip(*AsmvmLexer().get_tokens(text), strict=True)
        assert Error not in kinds and "".join(words) == text


def test_an_unclosed_string_opens_no_block(debug):
    _, shown = debug('PRINT "a\nPRINT 6 * 7\n')
    assert "this string is never closed" in shown
    assert "\n42\n" in shown
