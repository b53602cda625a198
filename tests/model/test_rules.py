"""The kinds of rule, each on both sides of its boundary, through a plugin's instruction."""

from typing import Literal

import pytest

import asmvm
import asmvm_ascend
import asmvm_isa
from asmvm import registry
from asmvm.plugin import (
    DEBUG_ASSERT,
    Either,
    InstructionSet,
    MultipleOf,
    OneOf,
    Same,
    Target,
    Within,
    Work,
    built_in,
    measures,
    when,
)
from asmvm.registry.pages import Reference
from asmvm_isa.operands import AnyVec
from asmvm_isa.steps import by_repeats
from test_registry import plugin


@pytest.fixture
def toy(monkeypatch):
    """Installs TOY, which fills `dst`, on a chip like 2201."""

    def install(rules=(), chip_rules=(), **fields):
        def define(
            target: Target,
            dst: AnyVec,
            src: AnyVec,
            tmp: AnyVec | None = None,
            *,
            n: int = 0,
            way: Literal["up", "down"] = "up",
        ) -> Work:
            return Work(lambda _, out: out.fill(1), [src], [dst], **fields)

        group = InstructionSet("Toys")
        group.define("TOY", pipe="V", rules=rules)(define)
        chip = built_in("2201").derive("toy", ops={"TOY": ()}, rules={"TOY": chip_rules})
        guest = plugin(instructions=[group], architectures=[chip])
        ours = registry.Registry({"isa": lambda: asmvm_isa, "ascend": lambda: asmvm_ascend, "guest": guest})
        monkeypatch.setattr(registry, "installed", lambda: ours)
        return ours

    return install


def diagnose(text, **options):
    try:
        return asmvm.assemble(text, arch="toy").run(**options).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def program(a="f32[8, 16]", operands="d, a"):
    return f".tile d ub f32[8, 16]\n.tile a ub {a}, fill=1\n.tile t ub f32[8]\nTOY {operands}"


IS_DOWN = OneOf(measures.keyword("way"), "down")
BOUNDARIES = [
    (OneOf(measures.layout("dst src"), "row"), {}, {"a": "f32[8, 16], layout=col"}, "`layout=row`"),
    (OneOf(measures.dtype("src"), "f16 f32"), {"a": "f16[8, 16]"}, {"a": "i32[8, 16]"}, "`f16` or `f32`"),
    (OneOf(measures.pad("src"), "none"), {}, {"a": "f32[8, 16], pad=max"}, "`pad=none`"),
    (OneOf(measures.compact("src"), "normal"), {"a": "f32[8, 16], compact"}, {}, "`compact=normal`"),
    (OneOf(measures.given("tmp"), "given"), {"operands": "d, a, t"}, {}, "`tmp` must be"),
    (Same(measures.element_size("dst src")), {"a": "i32[8, 16]"}, {"a": "f16[8, 16]"}, "4 bytes"),
    (Same(measures.shape("dst src")), {"a": "f32[8, 16], valid=[1, 1]"}, {"a": "f32[9, 16]"}, "[8, 16]"),
    (
        Same(measures.shape("dst src")),
        {"a": "f32[9, 16]", "operands": "d, a[0:8, :]"},
        {"a": "f32[9, 16]"},
        "`a`",
    ),
    (
        Same(measures.valid_shape("dst src")),
        {"a": "f32[8, 16], valid=[0, 16]"},
        {"a": "f32[8, 16], valid=[1, 16]"},
        "[8, 16]",
    ),
    (
        Within(measures.value("n"), least=0, most=7),
        {"operands": "d, a, n=7"},
        {"operands": "d, a, n=8"},
        "from 0 to 7",
    ),
    (Within(measures.value("n"), least=0), {}, {"operands": "d, a, n=-1"}, "at least 0"),
    (Within(measures.rows("src"), most=measures.rows("dst")), {}, {"a": "f32[9, 16]"}, "at most 8 rows"),
    (MultipleOf(measures.row_bytes("src"), 64), {}, {"a": "f32[8, 8]"}, "a multiple of 64 bytes"),
    (Either(OneOf(measures.rows("src"), (1,)), IS_DOWN), {"operands": "d, a, way=down"}, {}, "1 row"),
    (Either(OneOf(measures.rows("src"), (1,)), IS_DOWN), {"a": "f32[1, 16]"}, {}, "1 row"),
    (*when(IS_DOWN, OneOf(measures.rows("src"), (1,))), {}, {"operands": "d, a, way=down"}, "1 row"),
    (*when(OneOf(measures.dtype("tmp"), "f32"), IS_DOWN), {}, {"operands": "d, a, t"}, "`down`"),
]


@pytest.mark.parametrize(("rule", "legal", "illegal", "hint"), BOUNDARIES)
@pytest.mark.parametrize("owner", ["rules", "chip_rules"])
def test_a_rule_refuses_one_side_of_its_boundary(toy, owner, rule, legal, illegal, hint):
    toy(**{owner: [rule]})
    assert diagnose(program(**legal)) == []
    (found,) = diagnose(program(**illegal))
    assert (found.code, found.severity, found.line) == ("operand", "error", 4)
    assert hint in found.help


def test_a_debug_assert_is_a_warning_that_can_be_waived_and_spares_empty_work(toy):
    toy([Same(measures.columns("dst src"), code=DEBUG_ASSERT, why="rows would slip", help="widen `{src}`")])
    text = program("f32[8, 8]")
    (found,) = diagnose(text)
    assert (found.code, found.severity, found.help) == ("debug-assert", "warning", "widen `a`")
    assert [note.message for note in found.notes] == ["rows would slip"]
    assert diagnose(text, allow=["debug-assert"]) == []
    assert diagnose(text.replace("TOY", "TSETVALID d, 0, 0\nTOY")) == []


def test_a_breach_of_a_declaration_is_reported_in_code_that_never_runs(toy):
    toy([OneOf(measures.layout("src"), "col"), Within(measures.value("n"), most=0)])
    guarded = ".param go i32 = 0\n.tile d ub f32[8, 8], layout={}\nIF go\nTOY d, d, n=go + 1\nENDIF"
    assert [each.code for each in diagnose(guarded.format("row"))] == ["operand"]
    assert diagnose(guarded.format("col")) == []


def test_a_property_that_does_not_suit_its_operand_is_the_plugins_fault(toy):
    toy([OneOf(measures.valid_rows("n"), (1,))])
    assert [each.code for each in diagnose(program())] == ["plugin"]


def test_the_reference_prints_each_rule_with_its_chips(toy):
    only_toy = lambda arch: [IS_DOWN] * (arch.name == "toy")  # noqa: E731
    page = Reference(toy([only_toy, Same(measures.valid_rows("dst src"), code=DEBUG_ASSERT)])).describe("TOY")
    assert "Rules on toy:\n\n- `way` is `down`" in page
    assert "equals the number of valid rows of `dst` (a warning)" in page


def test_the_built_in_rules_leave_cpu_alone():
    ours = registry.installed()
    forms = [form for forms in ours.instructions.values() for form in forms]
    assert [form.mnemonic for form in forms if form.rules_on(built_in("cpu")).warnings] == []


@pytest.mark.parametrize(
    ("dst", "src", "codes"),
    [
        ("0:64", "8:72", []),
        ("0:8", "4:12", []),
        ("8:16", "0:8", []),
        ("16:24", "12:20", []),
        ("8:72", "0:64", ["alias"]),
    ],
)
def test_an_output_may_overwrite_only_what_has_been_read(toy, dst, src, codes):
    toy(overlap=by_repeats(8))
    found = diagnose(f".tile a ub u64[128], fill=1\nTOY a[{dst}], a[{src}]")
    assert [each.code for each in found] == codes


ROUTINE = {"flags_before": [("V", "S", 0), ("S", "V", 0)]}
WRITTEN = ".out z f32[8]\n.tile a ub f32[8]\n.tile d ub f32[8]\n"


@pytest.mark.parametrize("schedule", [None, 1, 2])
def test_a_routines_flags_order_what_came_before_but_not_its_own_work(toy, schedule):
    toy(**ROUTINE)
    text = WRITTEN + "TEXPANDS a, 2\nTOY d, a\nTSTORE z, "
    assert diagnose(text + "a", schedule=schedule) == []
    assert "race" in [each.code for each in diagnose(text + "d", schedule=schedule)]


@pytest.mark.parametrize(("event", "codes"), [(0, ["double-set"]), (1, [])])
def test_a_routines_flag_clashes_with_a_pending_one(toy, event, codes):
    toy(**ROUTINE)
    found = diagnose(
        program().replace("TOY d, a", f"set_flag V, S, {event}\nTOY d, a\nwait_flag V, S, {event}")
    )
    assert [each.code for each in found] == codes
    assert all("routine behind TOY" in each.message for each in found)


def test_a_routine_that_waits_for_a_stalled_pipe_hangs(toy):
    toy(**ROUTINE)
    text = program().replace("TOY d, a", "wait_flag MTE2, V, 0\nTOY d, a\nset_flag MTE2, V, 0")
    assert {each.code for each in diagnose(text)} == {"deadlock"}
