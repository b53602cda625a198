"""A help works when pasted: it removes its fault, and adds none."""

import re
from pathlib import Path

import pytest

import asmvm
from asmvm.syntax.marks import expectations

ROOT = Path(__file__).parents[2]
ADVICE = re.compile(r"(before|after) line (\d+), add((?:\n(?!and |if |to ).+)+)")
FLAG = re.compile(r"\s*(pto\.)?(set|wait)_flag")
ORDERING = re.compile(rf"{FLAG.pattern}|\s*(pipe_barrier|pass|(set|wait)_cross_flag)\b")
CODES = {"race", "deadlock", "double-set", "leftover-flag"}

NESTED = """\
.in   x f32[8, 8]
.out  y f32[8, 8]
.tile a ub f32[1, 8], slots=2
.tile sum ub f32[1, 8]
.macro pass from, to
    set_flag  from, to, 3
    wait_flag from, to, 3
.endm
    set_flag  V, MTE2, 0
    set_flag  V, MTE2, 1
FOR row, 0, 8
    TEXPANDS  sum, 0
    pipe_barrier V
    FOR k, 0, 4
        wait_flag V, MTE2, k % 2
        TLOAD     a[k % 2], x[row, 0]
        set_flag  MTE2, V, k % 2
        wait_flag MTE2, V, k % 2
        IF k == 0
            TSUB  sum, sum, a[k % 2]
        ELSE
            TADD  sum, sum, a[k % 2]
        ENDIF
        set_flag  V, MTE2, k % 2
        pipe_barrier V
    ENDFOR
    pass      V, MTE3
    TSTORE    y[row, 0], sum
    pass      MTE3, V
ENDFOR
    wait_flag V, MTE2, 0
    wait_flag V, MTE2, 1
"""
TILE, WINDOW = "!pto.tile_buf<vec, 1x8xf32>", "!pto.partition_tensor_view<1x8xf32>"
VIEW = "!pto.tensor_view<?x?xf32>"
PTO = f"""\
module {{
func.func @main(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c4 = arith.constant 4 : index
%c8 = arith.constant 8 : index
%xs = pto.make_tensor_view %x, shape = [%c4, %c8], strides = [%c8, %c1] : {VIEW}
%zs = pto.make_tensor_view %z, shape = [%c4, %c8], strides = [%c8, %c1] : {VIEW}
%a = pto.alloc_tile : {TILE}
pto.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
scf.for %i = %c0 to %c4 step %c1 {{
  %from = pto.partition_view %xs, offsets = [%i, %c0], sizes = [%c1, %c8] : {VIEW} -> {WINDOW}
  %to = pto.partition_view %zs, offsets = [%i, %c0], sizes = [%c1, %c8] : {VIEW} -> {WINDOW}
  pto.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
  pto.tload ins(%from : {WINDOW}) outs(%a : {TILE})
  pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_MTE3>, %i]
  pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_MTE3>, %i]
  pto.tstore ins(%a : {TILE}) outs(%to : {WINDOW})
  pto.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
}}
pto.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
return
}}
}}
"""
KERNELS = {
    "add.asm": ((ROOT / "programs/add.asm").read_text(), {"ROWS": 6, "BAND": 1, "COLS": 8}),
    "matmul_relu.asm": ((ROOT / "programs/matmul_relu.asm").read_text(), {"K": 16, "N": 16}),
    "nested.asm": (NESTED, {}),
    "copy.pto": (PTO, {}),
}
VERDICTS = [
    (ROOT / "programs" if report.parent.name == "faulty" else report.parents[1], report)
    for report in sorted(ROOT.glob("tests/verdicts/*/*.txt"))
    if re.search(r"line \d+, add\n|did you mean `wait", report.read_text(encoding="utf-8"))
]


def diagnose(path, lines, inputs=None, **options):
    path.write_text("\n".join(lines))
    try:
        return asmvm.load(path, **options).run(inputs, seed=0, max_steps=50_000).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def pasted(lines, fault):
    """What is added shares an item with its line, so that each line keeps its place in the list."""
    lines = list(lines)
    if meant := re.match("did you mean `(.*?)`", fault.help):
        lines[fault.line - 1] = meant[1]
        return lines
    for side, number, added in ADVICE.findall(fault.help):
        line = lines[int(number) - 1]
        lines[int(number) - 1] = f"{line}{added}" if side == "after" else f"{added[1:]}\n{line}"
    return lines


def identities(faults, lines):
    numbers = [0, *(number for number, item in enumerate(lines, 1) for _ in item.split("\n"))]
    places = [[fault, *fault.notes[: fault.code == "race"]] for fault in faults]
    return [(each[0].code, *(numbers[place.line] for place in each)) for each in places]


def try_helps(path, lines, **options):
    """The faults, and for each help that gives lines, what is left once they are pasted."""
    faults, left = diagnose(path, lines, **options), {}
    before = identities(faults, lines)
    for fault, identity in zip(faults, before, strict=True):
        if (mended := pasted(lines, fault)) != lines:
            if fault.help not in left:
                left[fault.help] = set(identities(diagnose(path, mended, **options), mended))
            assert left[fault.help] <= set(before) - {identity}, f"{fault}\nleaves {left[fault.help]}"
    return faults, left


def without(lines, index):
    return [*lines[:index], "", *lines[index + 1 :]]


@pytest.mark.filterwarnings("ignore::asmvm.KernelWarning")
def test_the_helps_of_the_verdict_files(tmp_path):
    tried = 0
    for root, report in VERDICTS:
        path = root / report.parent.name / f"{report.stem}.asm"
        options = {"arch": next(iter(expectations(path).architectures), None), "include": [path.parent]}
        tried += len(try_helps(tmp_path / path.name, path.read_text().split("\n"), **options)[1])
    assert tried > 60


@pytest.mark.parametrize(
    ("name", "index"),
    [
        (name, index)
        for name, (text, _) in KERNELS.items()
        for index, line in enumerate(text.split("\n"))
        if ORDERING.match(line)
    ],
)
def test_the_helps_of_a_kernel_that_lacks_one_line(tmp_path, name, index):
    text, defines = KERNELS[name]
    lines = text.split("\n")
    faults, left = try_helps(tmp_path / name, without(lines, index), defines=defines)
    assert {fault.code for fault in faults} <= CODES | {"uninit"}
    assert sum(fault.code == "deadlock" for fault in faults) <= 1
    assert not any("did you mean" in str(fault) or "never waited for" in str(fault) for fault in faults)
    if FLAG.match(lines[index]):
        assert left[faults[0].help] == set(), faults[0]


def test_the_pipes_behind_a_dropped_set_are_notes(tmp_path):
    text, defines = KERNELS["add.asm"]
    lines = text.split("\n")
    wait = next(n for n, line in enumerate(lines) if "wait_flag V, MTE2, slot" in line)
    [fault] = diagnose(
        tmp_path / "k.asm", without(lines, lines.index("    set_flag  V, MTE2, slot")), defines=defines
    )
    assert (fault.line, fault.help.splitlines()[-1]) == (wait + 1, "set_flag  V, MTE2, slot")
    assert {note.message.split()[0] for note in fault.notes if "stuck" in note.message} == {"V", "MTE3"}


def test_an_id_that_is_out_of_scope_is_described_and_not_written(tmp_path):
    text = NESTED.replace("        set_flag  V, MTE2, k % 2\n", "")
    text = text.replace("wait_flag V, MTE2, k % 2", "take k % 2")
    [fault] = diagnose(tmp_path / "k.asm", [".macro take id", "wait_flag V, MTE2, id", ".endm", text])
    assert fault.help.startswith(
        "no trip sets the flag for the wait on line 2; after a trip's last work on V"
    )


def test_two_dropped_sets_are_two_reports(tmp_path):
    faults = diagnose(tmp_path / "k.asm", ["wait_flag MTE2, V, 0", "wait_flag S, MTE3, 1"])
    assert [(fault.code, fault.line) for fault in faults] == [("deadlock", 1), ("deadlock", 2)]


def test_a_cpp_help_names_the_id_as_the_kernel_does(tmp_path):
    lines = (ROOT / "programs/cpp/add.cpp").read_text().split("\n")
    dropped = lines.index("        set_flag(PIPE_V, PIPE_MTE2, id);")
    [fault], left = try_helps(tmp_path / "add.cpp", without(lines, dropped), inputs={"bands": 5})
    assert fault.help.endswith("\nset_flag(PIPE_V, PIPE_MTE2, id);") and left == {fault.help: set()}
