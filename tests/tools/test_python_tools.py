"""`sync`, the timeline and the comparison of schedules, called from Python."""

import numpy as np
import pytest

import asmvm
import asmvm_ascend
import asmvm_isa
from asmvm import registry
from asmvm.model.plans import Barrier, SetFlag, WaitFlag
from asmvm.plugin import (
    Fence,
    FrontEnd,
    InstructionSet,
    Line,
    Location,
    Target,
    Translation,
    built_in,
    hookimpl,
)

HEAD = """.param n i32 = 4
.in    x f32[16, 8]
.inout z f32[16, 8] = 0
.tile  a ub f32[1, 8], slots=2
"""
RACY = HEAD + "TLOAD a[0], x[0, 0]\nTSTORE z[0, 0], a[0]\n"
HANDOVER = [SetFlag("MTE2", "MTE3", 0), WaitFlag("MTE2", "MTE3", 0)]

instructions = InstructionSet("Toy ordering")


@instructions.define("loaded")
def loaded(target: Target, id: int) -> SetFlag:
    """Says that the loads are done."""
    return SetFlag("MTE2", "V", id)


@instructions.define("await_load")
def await_load(target: Target, id: int) -> WaitFlag:
    """Waits for `loaded`."""
    return WaitFlag("MTE2", "V", id)


@instructions.define("settle")
def settle(target: Target) -> Barrier:
    """Orders the vector pipe with itself."""
    return Barrier("V")


def translate(source, entry, arch):
    """The language is assembly, with a blank line between every two."""
    lines = [Line(text, Location(source, n, 1, len(text))) for n, text in enumerate(source.lines, 1) if text]
    return Translation(lines)


class Toy:
    @hookimpl
    def asmvm_instructions(self):
        return [instructions]

    @hookimpl
    def asmvm_architectures(self):
        added = dict.fromkeys(["loaded", "await_load", "settle"], ())
        return [built_in("2201").derive("toy", ops=added)]

    @hookimpl
    def asmvm_front_ends(self):
        return [FrontEnd(".toy", translate)]


@pytest.fixture
def toy(monkeypatch):
    plugins = registry.Registry({"isa": lambda: asmvm_isa, "ascend": lambda: asmvm_ascend, "toy": Toy})
    monkeypatch.setattr(registry, "installed", lambda: plugins)


def places(result):
    return [(fix.location.line, fix.after, list(fix.plans)) for fix in result.fixes]


def test_sync_says_what_it_added_and_where():
    result = asmvm.sync(asmvm.assemble(RACY))
    assert places(result) == [(6, False, HANDOVER)]
    assert result.fixes[0].location.text == "TSTORE z[0, 0], a[0]"
    assert result.kernel.run(seed=0).diagnostics == []
    assert asmvm.sync(result.kernel).fixes == []


def test_fixes_are_placed_in_the_original_of_a_translation(toy, tmp_path):
    body = "FOR i, 0, n\nTLOAD a[i % 2], x[i, 0]\nTSTORE z[i, 0], a[i % 2]\nENDFOR\n"
    path = tmp_path / "kernel.toy"
    path.write_text((HEAD + body).replace("\n", "\n\n"))
    result = asmvm.sync(asmvm.load(path))
    assert {fix.location.source.name for fix in result.fixes} == {str(path)}
    primed, top, middle, bottom, drained = places(result)
    assert primed == (9, False, [SetFlag("MTE3", "MTE2", n) for n in (0, 1)])
    assert middle == (13, False, HANDOVER)
    assert drained == (15, True, [WaitFlag("MTE3", "MTE2", n) for n in (0, 1)])
    for (line, after, [plan]), expected in [(top, (11, False, WaitFlag)), (bottom, (13, True, SetFlag))]:
        assert (line, after, type(plan), plan.event.cycle) == (*expected, range(2))


def test_a_fence_is_a_fix():
    text = """.arch 3510
.tile t ub f32[128], fill=1
.vreg f32 v, w
VF
RLOAD v, t[0]
RSTORE t[64], v
RLOAD w, t[64]
ENDVF
"""
    [(line, after, [fence])] = places(asmvm.sync(asmvm.assemble(text)))
    assert (line, after, type(fence)) == (7, False, Fence)
    assert (*fence.earlier, *fence.later) == ("vector store", "vector load")


TOY = f"""{HEAD}TLOAD a[0], x[0, 0]
loaded n % 2
await_load n % 2
TADDS a[1], a[0], 1
settle
TADDS a[0], a[1], 1
"""


def test_sync_gives_a_plugins_set_its_wait(toy):
    result = asmvm.sync(asmvm.assemble(TOY.replace("await_load n % 2\n", ""), arch="toy"))
    assert "loaded n % 2\nwait_flag MTE2, V, n % 2\nTADDS" in result.text
    assert (len(result.fixes), result.remaining) == (1, [])


def test_sync_trims_a_plugins_flags_and_barriers(toy):
    doubled = TOY.replace("settle\n", "settle\nsettle\n") + "loaded 3\nawait_load 3\n"
    assert asmvm.sync(asmvm.assemble(doubled, arch="toy"), trim=True).text == TOY


def test_the_timeline_draws_a_plugins_flags_and_barriers_like_the_built_in_ones(toy):
    usual = TOY.replace("await_load", "wait_flag MTE2, V,").replace("loaded", "set_flag MTE2, V,")
    ours, theirs = (
        asmvm.trace(asmvm.assemble(text, arch="toy"), seed=0)
        for text in (TOY, usual.replace("settle", "pipe_barrier V"))
    )
    assert [(a.mnemonic, b.mnemonic) for a, b in ours.arrows] == [("loaded", "await_load")]
    assert [(s.pipe, s.kind, s.start, s.end) for s in ours.spans] == [
        (s.pipe, s.kind, s.start, s.end) for s in theirs.spans
    ]


def test_a_trace_holds_the_faults():
    timeline = asmvm.trace(asmvm.assemble(RACY), seed=0)
    assert [each.code for each in timeline.diagnostics] == ["race"]
    assert [(a.lines[0].line, b.lines[0].line) for a, b in timeline.races] == [(5, 6)]
    with pytest.raises(ValueError, match="choose from json, svg"):
        asmvm.render_timeline(timeline, "png")


def test_schedules_show_a_waived_race():
    comparison = asmvm.compare_schedules(asmvm.assemble(RACY), {"x": np.ones((16, 8), "f4")}, allow="race")
    assert (comparison.has_failed, comparison.tried, comparison.diagnostics) == (True, 8, [])
    assert [(each.output, each.element) for each in comparison.differences] == [("z", (0, 0))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda k: asmvm.sync(k, {"m": 1}), "no input `m`"),
        (lambda k: asmvm.sync(k, {"n": "one"}), "`n`"),
        (lambda k: asmvm.sync(k, {"x": np.ones((16, 8), "f4")}), "`x` is a buffer"),
        (lambda k: asmvm.sync(k, blocks=0), "`blocks` cannot be 0"),
        (lambda k: asmvm.sync(asmvm.assemble(RACY, sync="auto")), "nothing needs a flag"),
        (lambda k: asmvm.trace(k), "`x` is missing"),
        (lambda k: asmvm.compare_schedules(k, seed=0, count=0), "`count` cannot be 0"),
        (lambda k: asmvm.compare_schedules(asmvm.assemble("wait_flag V, S, 0")), "deadlock"),
    ],
)
def test_a_wrong_call_names_its_cause(call, message):
    with pytest.raises(asmvm.KernelError, match=message):
        call(asmvm.assemble(RACY))
