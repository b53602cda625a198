import importlib
import sys
from dataclasses import replace
from types import ModuleType
from typing import Annotated

import numpy as np
import pytest

import asmvm
import asmvm_ascend
import asmvm_isa
from asmvm import registry
from asmvm.plugin import (
    Code,
    Deferred,
    DType,
    Fault,
    Flush,
    InstructionSet,
    NotModelled,
    OneOf,
    Region,
    Space,
    Stackable,
    Takes,
    Target,
    Tile,
    Work,
    built_in,
    hookimpl,
    measures,
    plans,
)
from asmvm_isa.operands import Vec


def test_each_mnemonic_is_defined_once():
    modules = [importlib.import_module(each.module) for each in asmvm_isa.asmvm_instructions()]
    names = [
        name for each in modules for name in {form.symbol or form.mnemonic for form in each.instructions}
    ]
    assert len(names) == len(set(names)) == len(registry.installed().instructions)


def plugin(**results):
    """What loads a plugin whose hooks, named without `asmvm_`, return these."""
    module = ModuleType("guest")
    for hook, result in results.items():
        setattr(module, f"asmvm_{hook}", hookimpl(lambda result=result: result))
    return lambda: module


def beside_ours(**plugins):
    return registry.Registry({"isa": lambda: asmvm_isa, "ascend": lambda: asmvm_ascend, **plugins})


def chip(name="toy", **changes):
    return built_in("3510").derive(name, "a toy", **changes)


def negate(target: Target, dst: Vec, src: Vec):
    return Work(np.negative, [src], [dst])


def defining(definition=negate, mnemonic="TOY", pipe="V", rules=()):
    group = InstructionSet("Toys")
    group.define(mnemonic, pipe=pipe, rules=rules)(definition)
    return [group]


def offering(*definition, **options):
    return plugin(instructions=defining(*definition, **options), architectures=[chip(ops={"TOY": ()})])


def without_target(dst: Vec, src: Vec): ...
def with_text(target: Target, dst: str): ...
def with_any_number(target: Target, *tiles: Vec): ...
def in_no_space(target: Target, dst: Annotated[Tile, Takes("l9")]): ...


class Undecorated:
    def asmvm_architectures(self): ...


BROKEN = {
    "ModuleNotFoundError": lambda: importlib.import_module("no_such_module"),
    "SystemExit": lambda: sys.exit(3),
    "no architecture `3511`": lambda: built_in("3511"),
    "none of the hooks": plugin(),
    "`@hookimpl`": Undecorated,
    "`asmvm_chips` is not a hook": plugin(chips=[]),
    "list of `Architecture`, not `Architecture`": plugin(architectures=chip()),
    "list of `Architecture`, not of `str`": plugin(architectures=["toy"]),
    "list of `InstructionSet`, not `NoneType`": plugin(instructions=None),
    "architecture named `2201`": plugin(architectures=[chip("2201")]),
    "architecture named `a5`": plugin(architectures=[chip(aliases=("A5",))]),
    "architecture named `toy`": plugin(architectures=[chip(), chip()]),
    "instruction named `tadd`": plugin(instructions=defining(mnemonic="TADD")),
    "instruction named `FOR`": plugin(instructions=defining(mnemonic="for")),
    "type named `f16`": plugin(types=[DType("f16", np.float16)]),
    "9000 must be a string": plugin(architectures=[chip(9000)]),
    "every architecture": plugin(architectures=[chip("all")]),
    "`aliases` must be a tuple": plugin(architectures=[chip(aliases="t1")]),
    "must be a `Costs`": plugin(architectures=[chip(costs={"issue": 1})]),
    "tuples of types": plugin(architectures=[chip(ops={"TADD": "f16"})]),
    "lists of rules": plugin(architectures=[chip(rules={"TADD": "row"})]),
    "no form of TADDD": plugin(architectures=[chip(rules={"TADDD": [OneOf(measures.layout("z"), "row")]})]),
    "no module `no_such_module`": plugin(instructions=[Deferred("no_such_module")]),
    "`gm` needs a positive alignment": plugin(architectures=[chip(gm_alignment={2: 64})]),
    "unknown operand `z`": offering(rules=[OneOf(measures.layout("z"), "row")]),
    "no usable bytes": plugin(architectures=[chip(spaces=(Space("ub", 0),))]),
    "unknown space `l2`": plugin(architectures=[chip(paths={("gm", "l2"): "MTE2"})]),
    "unknown type `f17`": plugin(architectures=[chip(ops={"TADD": ("f17",)})]),
    "`TADDD`, which no plugin defines": plugin(architectures=[chip(ops={"TADDD": ()})]),
    "spelled `TADD`": plugin(architectures=[chip(ops={"tadd": ()})]),
    "unknown pipe `DSP`": offering(pipe="DSP"),
    "unknown space `l9`": offering(in_no_space),
    "`target: Target`": offering(without_target),
    "operand `dst` is not a kind": offering(with_text),
    "plain named parameter": offering(with_any_number),
}


@pytest.mark.parametrize("reason", BROKEN)
def test_a_broken_plugin_gets_one_message_and_spares_the_others(reason):
    found = beside_ours(guest=BROKEN[reason], later=plugin(architectures=[chip("sound")]))
    (message,) = found.problems.values()
    assert message.startswith("plugin `guest` was not loaded: ") and reason in message
    assert list(found.architectures) == [*registry.built_in().architectures, "sound"]
    with pytest.raises(Fault) as caught:
        found.architecture("toy")
    assert message in caught.value.message + caught.value.help


def test_nothing_is_left_of_a_plugin_that_fails_late():
    chips = [chip(), chip("bad", event_ids=0)]
    found = beside_ours(
        user=plugin(architectures=[chip("user", ops={"TOY": ()})]),
        guest=plugin(types=[DType("f64", np.float64)], instructions=defining(), architectures=chips),
    )
    assert set(found.problems) == {"guest", "user"}
    assert "f64" not in found.types and "toy" not in found.instructions and "toy" not in found.architectures


def test_a_chip_may_list_what_is_not_modelled():
    toy = chip(ops={"TWARP": ()}, traits=(NotModelled(("TWARP",)),))
    assert beside_ours(guest=plugin(architectures=[toy])).architecture("toy") is toy


def test_loading_a_plugin_imports_no_needless_instructions(monkeypatch):
    imported = []
    guest = plugin(instructions=defining(mnemonic="QUUX"), architectures=[chip(ops={"QUUX": ()})])
    monkeypatch.setattr(importlib, "import_module", imported.append)
    assert not beside_ours(guest=guest).problems
    assert imported == []


def raising(target: Target, dst: Vec, src: Vec):
    return 1 / 0


def returning_nothing(target: Target, dst: Vec, src: Vec): ...


def with_bare_regions(target: Target, dst: Vec, src: Vec):
    return Work(np.negative, src, dst)


def with_raising_kernel(target: Target, dst: Vec, src: Vec):
    return Work(lambda source, result: 1 / 0, [src], [dst])


@pytest.mark.parametrize("stalled", [False, True])
@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        (raising, "ZeroDivisionError"),
        (returning_nothing, "must return a `Work`"),
        (with_bare_regions, "a list of `Region`"),
        (with_raising_kernel, "test_registry.py:"),
    ],
)
def test_a_failure_in_a_plugins_code_names_its_instruction(definition, reason, stalled, monkeypatch):
    found = beside_ours(guest=offering(definition))
    monkeypatch.setattr(registry, "installed", lambda: found)
    before, after = ("wait_flag MTE2, V, 0", "set_flag MTE2, V, 0") if stalled else ("", "")
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(f".tile a ub f32[64], fill=1\n{before}\nTOY a, a\n{after}", arch="toy").run()
    (error,) = caught.value.diagnostics
    assert (error.code, error.line) == ("plugin", 3)
    assert "`TOY` in plugin `guest`" in error.message and reason in error.message


def diagnose(found, text, monkeypatch):
    monkeypatch.setattr(registry, "installed", lambda: found)
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(f".tile a ub f32[64], fill=1\n{text}", arch="toy").run()
    (error,) = caught.value.diagnostics
    assert error.code == "plugin"
    return error.message


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (lambda a: plans.Barrier("DSP"), "no pipe `DSP`"),
        (lambda a: plans.SetFlag("V", "ALL", 0), "no pipe `ALL`"),
        (lambda a: plans.WaitFlag("V", "S", 8), "no event id 8"),
        (lambda a: plans.ScalarStore(a, 1), "must be `Element`"),
        (lambda a: plans.WaitCores("V", []), "each of `target.cores`"),
        (lambda a: Flush(0), "return annotation"),
        (lambda a: Work(np.negative, [a], [a]), "needs a pipe"),
    ],
)
def test_an_unsound_plan_of_any_kind_is_the_plugins_mistake(plan, reason, monkeypatch):
    def definition(target: Target, a: Vec):
        return plan(a)

    assert reason in diagnose(beside_ours(guest=offering(definition, pipe=None)), "TOY a", monkeypatch)


def test_a_guarded_kernel_stays_stackable(monkeypatch):
    def definition(target: Target, dst: Vec, a: Vec, b: Vec):
        return Work(Stackable(lambda *arrays: 1 / 0, lambda layers: lambda: [][0]), [a, b], [dst])

    found = beside_ours(guest=offering(definition))
    assert "ZeroDivisionError" in diagnose(found, "TOY a, a, a", monkeypatch)
    tile = Region(None, found.types["f32"], (1,), 0)
    kernel = found.instructions["toy"][0](Target("TOY", found.architecture("toy")), [tile] * 3).kernel
    with pytest.raises(Fault, match="IndexError"):
        kernel.stacked(2)()


def test_a_chips_idle_rule_for_a_deferred_instruction_is_reported_at_its_use(monkeypatch):
    guest = plugin(architectures=[chip(rules={"TADD": [OneOf(measures.layout("z"), "row")]})])
    assert "no form of TADD" in diagnose(beside_ours(guest=guest), "TADD a, a, a", monkeypatch)


def test_a_lookup_imports_only_the_defining_module(monkeypatch):
    found, imported, real = beside_ours(), set(), importlib.import_module
    monkeypatch.setattr(importlib, "import_module", lambda name: imported.add(name) or real(name))
    assert "nonsense" not in found.instructions
    modules = {found.instructions[name][0].bind.__module__ for name in ("tload", "set_flag", "rcmp")}
    assert imported == modules


def test_a_derived_space_keeps_the_fields_that_it_leaves_out():
    base = built_in("3510")
    derived = chip(spaces=(Space("ub", 65536), Space("l1", layout="row"), Space("new", 64)))
    assert derived.space("ub") == replace(base.space("ub"), size=65536) and derived.space("ub").reserved
    assert derived.space("l1") == replace(base.space("l1"), layout="row") != base.space("l1")
    assert derived.space("new") == Space("new", 64)


def test_the_default_chip_is_the_first_that_says_so():
    assert beside_ours(guest=plugin(architectures=[chip(is_default=True)])).architecture().name == "2201"
    assert not built_in("2201").derive("toy").is_default


@pytest.mark.parametrize(
    "code", [Code("race", "mine"), Code("race", remedy="x"), Code("new"), Code("A b", "t")]
)
def test_a_plugins_bad_code_spares_the_others(code):
    found = beside_ours(guest=plugin(codes=[code]))
    assert found.codes == registry.built_in().codes and f"`{code.name}`" in found.problems["guest"]
