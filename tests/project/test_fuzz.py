"""Only `KernelError` comes out of any text: a brief search, and what longer ones have found."""

import runpy
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asmvm

ROOT = Path(__file__).parents[2]
targets = SimpleNamespace(**runpy.run_path(str(ROOT / "fuzz" / "targets.py")))
ASSEMBLY = [path.read_text("utf-8") for path in sorted(ROOT.glob("tests/verdicts/**/*.asm"))]
PTO = [path.read_text("utf-8") for path in sorted(ROOT.glob("tests/pto/*.pto"))]


@pytest.mark.parametrize("target", targets.TARGETS)
@settings(max_examples=80)
@given(seed=st.integers(0, 2**32))
def test_mutated_text_runs_or_is_refused(target, seed):
    random, texts = Random(seed), PTO if target == "pto" else ASSEMBLY
    targets.attempt(targets.TARGETS[target], targets.mutate(random.choice(texts), texts, random))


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
        targets.TARGETS[target](text)
    assert {each.code for each in caught.value.diagnostics} == {code}
