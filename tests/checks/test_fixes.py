"""Helps are data, and a front end writes them in its own language."""

from types import SimpleNamespace

import pytest

import asmvm
import asmvm_ascend
import asmvm_isa
from asmvm import registry
from asmvm.model.fixes import Spelling
from asmvm.model.plans import SetFlag, WaitFlag
from asmvm.plugin import FrontEnd, Line, Location, Translation, hookimpl

DECLARATIONS = [".in x f32[8, 64]", ".out y f32[8, 64]", ".tile a ub f32[8, 64]"]
FLAG = "set_flag MTE2, MTE3, 0"
WAIT = "wait_flag MTE2, MTE3, 0"


class LikeC(Spelling):
    def plan(self, plan):
        name = {SetFlag: "set_flag", WaitFlag: "wait_flag"}[type(plan)]
        return f"{name}(PIPE_{plan.source}, PIPE_{plan.destination}, EVENT_ID{plan.event})"

    def statement(self, plan):
        return f"{self.plan(plan)};"

    def role(self, role, operand=""):
        return {"clear tile": "Duplicate", "set valid shape": "SetValidShape"}.get(role, role)


def translate(source, entry, arch):
    places = [Location(source, number, 1, len(text)) for number, text in enumerate(source.lines, 1)]
    lines = [Line(text, Location(source)) for text in DECLARATIONS]
    return Translation(lines + [Line(place.text, place) for place in places], spelling=LikeC())


@pytest.fixture
def first_fault(monkeypatch, tmp_path):
    toy = SimpleNamespace(asmvm_front_ends=hookimpl(lambda: [FrontEnd(".toy", translate)]))
    plugins = registry.Registry({"isa": lambda: asmvm_isa, "chips": lambda: asmvm_ascend, "toy": lambda: toy})
    monkeypatch.setattr(registry, "installed", lambda: plugins)

    def run(*lines):
        (tmp_path / "k.toy").write_text("\n".join(lines))
        try:
            return asmvm.load(tmp_path / "k.toy").run(seed=0).diagnostics[0]
        except asmvm.KernelError as error:
            return error.diagnostics[0]

    return run


def test_a_race_carries_its_fix_at_the_users_line(first_fault):
    race = first_fault("TLOAD a, x", "TSTORE y, a")
    assert race.help.splitlines() == [
        "before line 2, add",
        "set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);",
        "wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);",
    ]
    ((plans, place, after),) = race.fixes
    assert list(plans) == [SetFlag("MTE2", "MTE3", 0), WaitFlag("MTE2", "MTE3", 0)]
    assert (place.text, after) == ("TSTORE y, a", False)


@pytest.mark.parametrize(
    ("lines", "code", "spelt"),
    [
        (["TLOAD a, x", WAIT, "TSTORE y, a"], "deadlock", "add\nset_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);"),
        (["TLOAD a, x", FLAG, WAIT, "TSTORE y, a", FLAG], "leftover-flag", "\nwait_flag(PIPE_MTE2, "),
        (["TLOAD a, x", FLAG, FLAG, WAIT, "TSTORE y, a"], "double-set", "\nwait_flag(PIPE_MTE2, "),
        (["TSTORE y, a"], "uninit", "clear the tile with `Duplicate`"),
        (["TLOAD a, x[4, 0]"], "out-of-bounds", "first with `SetValidShape`"),
    ],
)
def test_a_help_is_in_the_front_ends_language(first_fault, lines, code, spelt):
    fault = first_fault(*lines)
    assert fault.code == code
    assert spelt in fault.help
