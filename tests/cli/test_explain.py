"""Each example of `asmvm explain` gives its own code and no other, and its fix gives none."""

import json
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest

from asmvm import registry
from asmvm.cli import main, progress
from asmvm.plugin import InstructionSet, Target, Work
from asmvm.registry import catalog
from asmvm_isa.operands import Vec
from test_registry import beside_ours, offering


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit):
            main(list(arguments))
        return capsys.readouterr().out

    return call


def press_ctrl_c_if_endless(machine):
    machine.advance(1000)
    if not machine.finished:
        raise KeyboardInterrupt


def install(source, monkeypatch):
    names = {"instructions": InstructionSet("Toys"), "np": np, "Target": Target, "Vec": Vec, "Work": Work}
    Path("guest.py").write_text(source)
    found = beside_ours(guest=offering(runpy.run_path("guest.py", names)["toy"]))
    monkeypatch.setattr(registry, "installed", lambda: found)


def codes_of(example, cli, monkeypatch):
    if example.plugin:
        install(example.plugin, monkeypatch)
    Path("kernel.asm").write_text(example.kernel)
    reports = [json.loads(cli(*shlex.split(line)[1:], "--json")) for line in example.commands.splitlines()]
    return {diagnostic["code"] for report in reports for diagnostic in report["diagnostics"]}


@pytest.mark.parametrize("code", catalog.entries())
def test_the_example_has_that_fault_and_its_fix_has_none(cli, monkeypatch, code):
    if code == "interrupted":
        monkeypatch.setattr(progress, "finish", press_ctrl_c_if_endless)
    example = catalog.entry(code).example
    assert codes_of(example.faulty(), cli, monkeypatch) == {code}
    assert codes_of(example.mended(), cli, monkeypatch) == set()


@pytest.mark.parametrize("code", catalog.entries())
def test_both_versions_are_printed(cli, code):
    faulty, mended = cli("explain", code).split("\nFaulty\n")[1].split("\nMended\n")
    example = catalog.entry(code).example
    assert faulty != mended
    for printed, version in (faulty, example.faulty()), (mended, example.mended()):
        assert all(f"    {line}\n" in printed for text in version for line in text.splitlines())
