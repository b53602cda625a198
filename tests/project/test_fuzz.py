"""Only `KernelError` comes out of any text: a brief search, and what longer ones have found."""

import importlib
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asmvm
from asmvm.diagnostics.source import Location, Source
from asmvm.machine.fast.replay import Replayer
from asmvm_cpp.statements import Statements

ROOT = Path(__file__).parents[2]
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "fuzz")
    targets = importlib.import_module("targets")

LOOP = """
.in   x f32[40, 8]
.out  y f32[40, 8]
.tile t ub f32[1, 8]
FOR i, 0, 40
    TLOAD t, x[i, 0]
    pipe_barrier ALL
    TSTORE y[i, 0], t
    pipe_barrier ALL
ENDFOR
"""
SEEDS = {
    "parse": targets.TARGETS["parse"].seeds(ROOT / "tests/verdicts"),
    "run": targets.TARGETS["run"].seeds(ROOT / "tests/verdicts"),
    "pto": targets.TARGETS["pto"].seeds(ROOT / "tests/pto"),
    "cpp": targets.TARGETS["cpp"].seeds(ROOT / "programs"),
    "devices": [(ROOT / "programs/device_mailbox.asm").read_text("utf-8")],
    "fast": [LOOP],
}


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_mutated_text_runs_or_is_refused(name, seed):
    random, target = Random(seed), targets.TARGETS[name]
    target.attempt(target.mutate(random.choice(SEEDS[name]), SEEDS[name], random))


def test_an_exception_in_a_front_end_is_a_finding(monkeypatch):
    monkeypatch.setattr("asmvm_pto.translation.parse", None)
    with pytest.raises(AssertionError, match="TypeError"):
        targets.TARGETS["pto"].attempt(function(""))


def test_a_difference_in_replay_is_a_finding(monkeypatch):
    def miscounting(replayer, budget):
        replay(replayer, budget)
        replayer.issued += replayer.issued > 0

    replay = Replayer.replay
    targets.fast(LOOP)
    monkeypatch.setattr(Replayer, "replay", miscounting)
    with pytest.raises(AssertionError, match="steps"):
        targets.fast(LOOP)


def test_an_exception_is_a_finding_only_for_valid_ir(monkeypatch, tmp_path):
    (tmp_path / "k.cpp").write_text("__global__ void k(int* out, int n) { *out = 2 * n; }")
    target = targets.TARGETS["ir"]
    [module] = target.seeds(tmp_path)
    target.test(module)
    assert any(target.mutate(module, [module], Random(seed)) != module for seed in range(3))
    monkeypatch.setattr("asmvm_cpp.lowering.parse_function", None)
    target.attempt(module.replace("ret void", "ret"))
    with pytest.raises(TypeError):
        target.attempt(module)


def test_a_long_chain_of_else_if_has_an_end():
    text = "void f(int n) {\n" + "if (n == 1) g(); else " * 2000 + "g();\nh();\n}"
    source = Source("k.cpp", text)
    statement = Statements(source).at(Location(source, 3, 1))
    assert text[statement.start : statement.end] == "h();"


def test_the_targets_reach_the_machine():
    with pytest.raises(asmvm.KernelError, match="trapped"):
        targets.pto(function("pto.trap"))
    with pytest.raises(asmvm.KernelError, match="reached"):
        targets.run('ASSERT BLOCK_IDX, "reached"')


def function(body, name="f"):
    return f"func.func @{name}(%n: index, %b: i1) {{\n{body}\nreturn\n}}\n"


def chain(around):
    """Forty functions, each of which calls the next."""
    calls = (f"func.call @f{n + 1}(%n, %b) : (index, i1) -> ()\n" for n in range(40))
    return "".join(function(around(call), f"f{n}") for n, call in enumerate(calls)) + function("", "f40")


def array(shape):
    declaration = f"%a = pto.declare_local_array -> !pto.local_array<{shape}xi32>\n"
    return function(declaration + "%v = pto.local_array_get %a[%n] : i32")


PTO_FINDINGS = {
    "an empty array": (array("0"), "not-modelled"),
    "an extent of many digits": (array("9" * 5000), "not-modelled"),
    "an array of many dimensions": (array("999999999x" * 600 + "1"), "not-modelled"),
    "regions that nest through calls": (
        chain(lambda call: "scf.if %b {\n" * 12 + call + "}\n" * 12),
        "limit",
    ),
    "calls that double": (chain(lambda call: call * 2), "limit"),
    "aliases that double": ("!a = i32\n" + "!a = !x<!a, !a>\n" * 30 + function(""), "limit"),
}
ASSEMBLY_FINDINGS = {}


@pytest.mark.parametrize(
    ("target", "text", "code"),
    [
        pytest.param(target, *case, id=name)
        for target, findings in {"pto": PTO_FINDINGS, "run": ASSEMBLY_FINDINGS}.items()
        for name, case in findings.items()
    ],
)
def test_findings_are_refused(target, text, code):
    with pytest.raises(asmvm.KernelError) as caught:
        targets.TARGETS[target].test(text)
    assert {each.code for each in caught.value.diagnostics} == {code}


def test_the_help_for_a_stray_define_suits_the_file(tmp_path):
    with pytest.raises(asmvm.KernelError, match="--devices"):
        asmvm.assemble(LOOP, defines={"DEVICE_NUM": 2})
    (tmp_path / "k.pto").write_text(function(""))
    with pytest.raises(asmvm.KernelError, match="asmvm import"):
        asmvm.load(tmp_path / "k.pto", defines={"ROWS": 2})
