import json
from pathlib import Path

import pytest

from asmvm import registry
from asmvm.cli import main

PROGRAMS = {
    "good.asm": ".const N = 1\n.in x f32[8]\nPRINT 12345\nASSERT N == BLOCK_NUM",
    "picky.asm": 'NOP\nASSERT ARCH != 3510, "not here"',
    "sloppy.asm": "set_flag MTE2, V, 0",
    "doubtful.asm": ".tile l0 l0c f32[16, 16], fill=1\n.work w f32[16, 16]\nTSTORE w, l0\nTSTORE w, l0",
    "garbled.asm": "NOP\nFROBNICATE\nFROBNICATE",
    "endless.asm": ".reg i\nWHILE 1\ni += 1\nENDWHILE",
}


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in PROGRAMS.items():
        Path(name).write_text(text)

    def call(line):
        with pytest.raises(SystemExit) as caught:
            main(["check", *line.split()])
        return caught.value.code, *capsys.readouterr()

    return call


def test_a_verdict_is_all_that_is_printed(check):
    out = "good.asm on 2201: clean\n  assumed: random values in x (seed 7)\n"
    assert check("good.asm --seed 7") == (0, out, "")


def test_one_architecture_shows_every_diagnostic(check):
    status, out, err = check("garbled.asm good.asm")
    assert status == 1
    assert err.count("error[unknown-op]") == 2
    assert out.startswith("garbled.asm: fails  unknown-op at garbled.asm:2: ")
    assert "(and 1 more)\ngood.asm on 2201: clean" in out


def test_the_table_gives_the_reason_for_each_refusal(check):
    names = list(registry.installed().architectures)
    status, out, err = check("picky.asm --arch all")
    heading, *lines = out.splitlines()
    rows = dict(line.split(maxsplit=1) for line in lines)
    assert (status, err, list(rows)) == (1, "", names)
    assert heading == f"picky.asm passes on {len(names) - 1} of {len(names)} architectures"
    refusal = rows.pop("3510")
    assert refusal.startswith("fails  assert at picky.asm:2: ")
    assert "not here" in refusal
    assert set(rows.values()) == {"clean"}


def test_json_has_each_file_on_each_architecture_once(check):
    status, out, err = check("good.asm picky.asm --arch a5 --arch 2201 --arch 3510 --json")
    report = json.loads(out)
    assert (status, err, report["ok"]) == (1, "", False)
    assert [(each["file"], each["arch"], each["ok"]) for each in report["verdicts"]] == [
        ("good.asm", "3510", True),
        ("good.asm", "2201", True),
        ("picky.asm", "3510", False),
        ("picky.asm", "2201", True),
    ]
    assert report["diagnostics"] == [report["verdicts"][2]["reason"]]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("sloppy.asm", 1, "fails  leftover-flag"),
        ("doubtful.asm", 0, "warns  race"),
        ("doubtful.asm --strict", 1, "fails  race"),
        ("good.asm -D N=2", 1, "fails  assert"),
        ("good.asm -D N=2 --blocks 2", 0, "clean"),
        ("endless.asm --max-steps 50", 1, "fails  step-limit"),
        ("faulty/missing_flag", 1, "fails  race"),
        ("faulty/missing_flag --sync auto", 0, "finished, ordering not checked"),
        ("absent.asm good.asm", 2, "good.asm on 2201: clean"),
        ("absent good.asm", 2, "good.asm on 2201: clean"),
    ],
)
def test_options_and_exit_status(check, line, status, words):
    got, out, _ = check(line)
    assert got == status
    assert words in out


@pytest.mark.parametrize(
    "line", ["", "absent.asm --arch all", "good.asm --arch 9999", "good.asm --arch all --blocks 0"]
)
def test_a_wrong_call_is_explained_once(check, line):
    status, out, err = check(line)
    assert (status, out, err.count("error[")) == (2, "", 1)


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("faulty/missing_barrier", 1, "with --schedule 1, `fahrenheit` differs in "),
        ("faulty/missing_barrier -D FIXED=1 --strict", 0, "the same under 3 schedules"),
        ("faulty/missing_barrier --arch 2201 --arch a5", 1, "clean\n        the outputs are the same"),
        ("faulty/missing_barrier --allow race", 1, "fails\n"),
        ("faulty/deadlock", 1, "no schedule was tried"),
        ("faulty/ragged_tail", 1, "no schedule was tried"),
    ],
)
def test_schedules_are_compared(check, line, status, words):
    got, out, _ = check(f"{line} --schedules 3")
    assert got == status
    assert words in out


def test_the_first_element_that_differs_is_named(check):
    Path("late.asm").write_text(
        ".out z i32[2, 8]\n.tile a ub i32[2, 8], fill=5\nTEXPANDS a[1:2, :], 7\nTSTORE z, a"
    )
    message = "`z` differs in 8 of 16 elements: `z[1, 0]` is 5 instead of 7"
    difference = {"schedule": 1, "message": message, "output": "z", "element": [1, 0], "is_rounding": False}
    (verdict,) = json.loads(check("late.asm --schedules 2 --json")[1])["verdicts"]
    assert verdict["schedules"] == {"tried": 2, "differences": [difference]}
