"""Files as people save them, through every command that reads or writes one."""

import io
import os
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from asmvm.cli import main

TEXTS = {
    "my kernel.asm": """\
.include "my flags.inc"
.const T = f32
.in   x T[2, 32]
.out  y T[2, 32]
.tile a ub T[2, 32]
TLOAD a, x
hand_over
TSTORE y, a
""",
    "my flags.inc": ".macro hand_over\nset_flag MTE2, MTE3, 0\nwait_flag MTE2, MTE3, 0\n.endm\n",
    "my kernel.pto": (Path(__file__).parents[1] / "pto/row_softmax.pto").read_text("utf-8"),
    "my script.txt": "step\nprint min(7, 8)\n",
}
ASM, INC, PTO, SCRIPT = TEXTS
COMMA = "\N{FULLWIDTH COMMA}"
REMARK = f"搬运{COMMA}然后\N{LINE SEPARATOR}求和"
READERS = {
    ASM: [[command, ASM] for command in ("run", "check", "debug", "sync", "trace")],
    INC: [["run", ASM]],
    PTO: [["check", PTO], ["import", PTO]],
    SCRIPT: [["debug", ASM, "-x", SCRIPT]],
}
WRITERS = [["sync", ASM, "-o"], ["trace", ASM, "-o"], ["import", PTO, "-o"]]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in TEXTS.items():
        Path(name).write_text(text, "utf-8")

    def call(*words, piped=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        with pytest.raises(SystemExit) as stop:
            main(words)
        return stop.value.code, *capsys.readouterr()

    return call


def as_saved(name, ending):
    """With a byte-order mark, tabs, and a Chinese comment on each line."""
    comment = f"\t{'//' if name == PTO else ';'} {REMARK}{ending}"
    return TEXTS[name].replace(", ", ",\t").replace("\n", comment).encode("utf-8-sig")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_marks_endings_tabs_and_chinese_change_nothing(cli, ending):
    for name in TEXTS:
        Path(name).write_bytes(as_saved(name, ending))
    for words in (*READERS[ASM], *READERS[PTO]):
        status, _, errors = cli(*words)
        assert (status, "[syntax]" in errors) == (0, False), errors
    for status, output, errors in cli(*READERS[SCRIPT][0]), cli("debug", ASM, piped=as_saved(SCRIPT, ending)):
        assert (status, errors) == (0, "")
        assert output.endswith("= 7\n")


def test_a_blank_line_in_a_script_repeats_nothing(cli):
    Path(SCRIPT).write_text("step\n\n  \n")
    output = cli(*READERS[SCRIPT][0])[1]
    assert "[step 1]" in output
    assert "[step 2]" not in output


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", TEXTS)
def test_another_encoding_is_named_as_the_cause(cli, name, encoding):
    Path(name).write_bytes(f"\r\r// 搬运\r{TEXTS[name]}".encode(encoding))
    for words in READERS[name]:
        status, _, errors = cli(*words)
        assert status in (1, 2)
        assert f"`{name}` is not UTF-8" in errors
        assert encoding != "gbk" or "on line 3" in errors


@pytest.mark.parametrize("name", TEXTS)
def test_a_full_width_comma_is_named_as_the_cause(cli, name):
    Path(name).write_text(TEXTS[name].replace(", ", COMMA), "utf-8")
    for words in READERS[name]:
        assert "fullwidth comma" in cli(*words)[2]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(("name", "stored"), [("f16", ">f2"), ("i32", ">i4"), ("f32", "<f4")])
def test_any_order_and_byte_order(cli, name, stored, order):
    values = np.arange(64).reshape(2, 32).astype(stored, order=order)
    np.save("my x.npy", values)
    words = "--in", "x=my x.npy", "--expect", "y=my x.npy", "--out", "y=my y.bin"
    assert cli("run", ASM, "-D", f"T={name}", *words)[0] == 0
    assert np.fromfile("my y.bin", f"<{stored[1:]}").tolist() == list(range(64))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("bf16", ml_dtypes.bfloat16), ("f8e4m3", ml_dtypes.float8_e4m3fn), ("f8e5m2", ml_dtypes.float8_e5m2)],
)
def test_narrow_floats_keep_their_bits_from_file_to_file(cli, name, dtype):
    values = np.linspace(-9, 9, 64).reshape(2, 32).astype(dtype)
    np.save("a.npy", np.asfortranarray(values))
    for source, target in ("a.npy", "b.npy"), ("b.npy", "c.bin"):
        words = "--arch=cpu", f"-DT={name}", f"--in=x={source}", f"--out=y={target}"
        assert cli("run", ASM, *words)[0] == 0
    assert Path("c.bin").read_bytes() == values.tobytes()


@pytest.mark.parametrize("command", ["run", "debug", "trace"])
def test_bad_data_is_refused_by_every_command(cli, command):
    Path("short.bin").write_bytes(bytes(12))
    Path("folder.npy").mkdir()
    np.save("pickled.npy", np.array([{}]))
    for path, cause in ("short.bin", "12 bytes"), ("folder.npy", "directory"), ("pickled.npy", "unpickled"):
        status, _, errors = cli(command, ASM, "--in", f"x={path}")
        assert (status, cause in errors) == (2, True)


@pytest.mark.parametrize("words", WRITERS)
def test_only_a_file_is_ever_replaced(cli, words):
    os.mkfifo("pipe.svg")
    status, _, errors = cli(*words, "pipe.svg")
    assert (status, "a device or a pipe" in errors) == (2, True)
    assert Path("pipe.svg").is_fifo()


@pytest.mark.parametrize(
    "words", [*([*words, "old.svg"] for words in WRITERS), ["run", ASM, "--out=y=old.npy"]]
)
def test_an_interrupted_write_leaves_the_old_file(cli, monkeypatch, words):
    def write_half(path, data):
        path.write_text("half")
        raise KeyboardInterrupt

    old = Path(words[-1].rpartition("=")[2])
    old.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert cli(*words)[0] == 130
    assert old.read_text() == "old"
    assert set(os.listdir()) == {*TEXTS, old.name}
