import itertools
import json
import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

import asmvm
from asmvm.cli import main
from asmvm.hardware.clocks import Agent
from asmvm.hardware.moments import Moment
from asmvm.tools.timeline import svg
from asmvm.tools.timeline.timeline import Arrow, Span, Timeline

ROOT = Path(__file__).parents[2]
ADD = ROOT / "programs/add.asm"
RACY = """\
.in   x f32[16, 64]
.tile a ub f32[16, 64]
TLOAD a, x
TEXP  a, a
"""


@pytest.fixture
def trace(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*words):
        with pytest.raises(SystemExit) as stop:
            main(["trace", *map(str, words)])
        return stop.value.code, *capsys.readouterr()

    return call


def events(phase):
    return [each for each in json.loads(Path("t.json").read_text())["traceEvents"] if each["ph"] == phase]


def span(pipe, kind, start, end, block=0, site=asmvm.assemble(RACY)._program.sites[1]):  # noqa: B008
    return Span(Moment(site, (), Agent(block, 0, pipe, f"block {block}")), kind, start, end)


def test_each_instruction_is_an_event_on_its_pipe(trace):
    status, out, _ = trace(ADD, "-D", "ROWS=192", "-o", "t.json")
    assert status == 0
    assert "estimated cycles" in out
    assert "bottleneck: MTE2" in out
    assert len(re.findall(r"% +3 times +add.asm:\d+: TLOAD", out)) == 2
    pipes = {each["tid"]: each["args"]["name"] for each in events("M") if each["name"] == "thread_name"}
    adds = [each for each in events("X") if each["name"] == "TADD"]
    assert [(pipes[each["tid"]], each["args"]["counters"]) for each in adds] == [
        ("V", {"row": row}) for row in (0, 64, 128)
    ]
    assert ADD.read_text().split("\n")[adds[0]["args"]["line"] - 1].split() == adds[0]["args"]["text"].split()


def test_slices_do_not_overlap_and_arrows_run_forwards_from_set_to_wait(trace):
    trace(ADD, "-D", "ROWS=192", "-o", "t.json")
    tracks = defaultdict(list)
    for each in events("X"):
        tracks[each["tid"]].append(each)
    for track in tracks.values():
        track.sort(key=lambda each: each["ts"])
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-6 for a, b in itertools.pairwise(track))

    def around(flow):
        [found] = [each for each in tracks[flow["tid"]] if 0 < flow["ts"] - each["ts"] < each["dur"]]
        return found

    assert len(events("s")) == 4 + 4 * 3
    for start, finish in zip(events("s"), events("f"), strict=True):
        source, destination = around(start), around(finish)
        assert (source["name"], destination["name"]) == ("set_flag", "released")
        assert destination["args"]["text"].startswith("wait_flag")
        assert source["ts"] < destination["ts"], "Perfetto orients a flow by the starts of its slices"
        assert start["id"] == finish["id"]
        assert start["ts"] < finish["ts"]


def test_a_stall_in_a_macro_names_each_call(trace):
    _, out, _ = trace("matmul_relu")
    assert re.search(r"handoff.inc:\d+: wait_flag .*, from matmul_relu.asm:\d+: ", out)


def test_a_race_is_reported_and_marked(trace):
    Path("k.asm").write_text(RACY)
    status, _, err = trace("k.asm", "-o", "t.json")
    assert (status, "error[race]" in err) == (1, True)
    assert {each["name"] for each in events("X") if each["cat"] == "race"} == {"TLOAD", "TEXP"}
    trace("k.asm", "-o", "t.svg")
    assert "<title>race\n" in Path("t.svg").read_text()


def test_a_deadlock_is_traced_as_far_as_it_runs(trace):
    Path("k.asm").write_text(RACY.replace("TEXP", "wait_flag MTE2, V, 0\nTEXP"))
    status, _, err = trace("k.asm", "-o", "t.json")
    assert (status, "error[deadlock]" in err) == (1, True)
    assert "TLOAD" in {each["name"] for each in events("X")}


@pytest.mark.parametrize(
    ("text", "output", "status"), [(RACY, "t.png", 2), (RACY, "none/t.svg", 2), ("TNOPE", "t.svg", 1)]
)
def test_a_refusal_writes_nothing(trace, text, output, status):
    Path("k.asm").write_text(text)
    assert trace("k.asm", "-o", output)[0] == status
    assert [path.name for path in Path().iterdir()] == ["k.asm"]


@pytest.mark.parametrize("text", [".const N = 1", 'ASSERT BLOCK_IDX < 1, "</title><script>&"', RACY])
def test_names_and_program_text_stay_text(trace, text):
    Path("<script>&\x01.asm").write_text(text)
    trace("<script>&\x01.asm", "-o", "t.svg")
    root = ElementTree.parse("t.svg").getroot()
    assert "<script>&" in "".join(root.itertext())
    assert not root.findall(".//{*}script")


def test_shares_are_means():
    spans = [span("V", "wait", 0, 30), span("V", "work", 30, 100), span("V", "wait", 0, 10, block=1)]
    timeline = Timeline("k", 100, 1000, "", spans)
    assert timeline.loads == [("V", 2, 0.35, 0.2)]
    assert [stall[:4] for stall in timeline.stalls] == [(30, 30, 1, "V")]


def test_a_wait_is_no_stall_while_the_bottleneck_works_or_after_the_last_work():
    loads = [span("MTE2", "work", 0, 40), span("MTE2", "wait", 40, 55), span("MTE2", "work", 55, 90)]
    sums = [span("V", "wait", 0, 45), span("V", "work", 45, 55), span("V", "wait", 55, 100)]
    timeline = Timeline("k", 100, 1000, "", loads + sums)
    assert [stall[:4] for stall in timeline.stalls] == [(15, 15, 1, "MTE2"), (5, 5, 1, "V")]
    assert [cost[:2] for cost in timeline.costs] == [(75, 2)]


def test_a_long_run_on_many_cores_makes_a_small_picture_that_says_what_it_omits():
    spans = [span("V", ("work", "wait")[n % 2], n, n + 1, block) for block in range(30) for n in range(1000)]
    arrows = list(map(Arrow, spans[::2], spans[1::2]))
    picture = svg.render(Timeline("k", 1000, 1000, "", spans, arrows, [(spans[0], spans[-1])]))
    assert len(picture) < 300_000
    for words in ("24 of 30 cores", "pooled", "12,000 flags are left out", ">block 29<"):
        assert words in picture


@pytest.mark.parametrize("picture", ["add.svg", "race.svg"])
def test_the_pictures_in_the_docs_are_current(trace, tmp_path, monkeypatch, picture):
    manual = (ROOT / "docs/timeline.md").read_text()
    command = re.search(rf"^asmvm trace (.*) -o docs/{picture}", manual, re.M)
    monkeypatch.chdir(ROOT)
    trace(*command[1].split(), "-o", tmp_path / picture)
    assert (tmp_path / picture).read_bytes() == (ROOT / "docs" / picture).read_bytes(), f"run `{command[0]}`"
