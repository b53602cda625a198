"""The example plugin, its tutorial, and the packages that `asmvm new-arch` writes."""

import os
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from asmvm import plugin, registry
from asmvm.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "plugins" / "example"
GUIDE = (ROOT / "docs" / "plugins.md").read_text("utf-8")


def new_arch(*words):
    with pytest.raises(SystemExit) as caught:
        main(["new-arch", *map(str, words)])
    return caught.value.code


def python_with(packages, site, *words):
    """Run Python as if the packages were installed. Installing them with pip is left to .ci/run."""
    for package in packages:
        project = tomllib.loads((package / "pyproject.toml").read_text("utf-8"))["project"]
        info = site / f"{project['name'].replace('-', '_')}-1.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1\n")
        entries = [f"{name} = {module}" for name, module in project["entry-points"]["asmvm"].items()]
        (info / "entry_points.txt").write_text("\n".join(["[asmvm]", *entries]))
    path = os.pathsep.join([str(site), *(str(package / "src") for package in packages)])
    env = os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run([sys.executable, *words], env=env, cwd=site, capture_output=True, text=True)


def test_the_example_and_new_packages_work_beside_a_broken_one(tmp_path):
    for name in ("My-NPU", "9000", "broken"):
        assert new_arch(name, "--dir", tmp_path) == 0
    (tmp_path / "asmvm-broken/src/asmvm_broken/__init__.py").write_text("import no_such_module\n")
    sound = [EXAMPLE, tmp_path / "asmvm-my-npu", tmp_path / "asmvm-9000"]
    packages = [*sound, tmp_path / "asmvm-broken"]

    archs = python_with(packages, tmp_path, "-m", "asmvm", "archs")
    assert archs.returncode == 0
    assert {"2201", "sparrow", "My-NPU", "9000"} <= set(archs.stdout.split())
    (warning,) = archs.stderr.splitlines()
    assert re.search(r"`asmvm_broken`.*no_such_module.*__init__\.py:1", warning)

    page = python_with(packages, tmp_path, "-m", "asmvm", "ops", "TCLAMP").stdout
    assert "TCLAMP dst, src[, low][, high]" in page and "sparrow: f16 f32" in page

    tests = python_with(packages, tmp_path, "-m", "pytest", "-p", "no:cacheprovider", *sound)
    assert tests.returncode == 0, tests.stdout


@pytest.mark.parametrize("like", registry.built_in().architectures)
def test_a_new_chip_starts_as_a_working_copy_of_any_built_in_one(like, tmp_path, monkeypatch):
    assert new_arch("77", "--like", like, "--dir", tmp_path) == 0
    package = tmp_path / "asmvm-77"
    chip, base = runpy.run_path(package / "src/asmvm_77/__init__.py")["CHIP"], plugin.built_in(like)
    assert (chip.spaces, chip.ops, chip.paths, chip.number) == (base.spaces, base.ops, base.paths, 77)
    monkeypatch.setitem(registry.installed().architectures, "77", chip)
    runpy.run_path(package / "tests/test_asmvm_77.py")["test_a_kernel_runs_on_the_chip"]()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        *[([name], "is taken") for name in ("2201", "A5", "all", "isa")],
        *[([name], "cannot name") for name in ("", "../up", "a b", 'a"', "npu-", "é", "x" * 33, "a\n")],
        (["mine", "--like", "3511"], "no architecture `3511`"),
    ],
)
def test_a_refused_call_writes_nothing(words, reason, tmp_path, capsys):
    assert new_arch(*words, "--dir", tmp_path) == 2
    assert reason in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_existing_files_are_kept(tmp_path, capsys):
    mine = tmp_path / "asmvm-mine"
    mine.write_text("precious")
    assert new_arch("mine", "--dir", tmp_path) == new_arch("other", "--dir", mine) == 2
    assert re.search("already exists.*cannot write", capsys.readouterr().err, re.DOTALL)
    assert mine.read_text() == "precious"


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    write_text = Path.write_text

    def fill_the_disk(path, *arguments):
        if path.suffix == ".asm":
            raise OSError("no space left")
        write_text(path, *arguments)

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    assert new_arch("mine", "--dir", tmp_path) == 2
    assert not list(tmp_path.iterdir())


def test_the_tutorial_shows_the_example_as_it_is():
    shown = dict(re.findall(r"^`([\w./]+)`:\n\n```\w+\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL))
    files = [EXAMPLE / "pyproject.toml", *EXAMPLE.glob("*.asm"), *EXAMPLE.glob("src/*/*.py")]
    assert shown == {path.relative_to(EXAMPLE).as_posix(): path.read_text("utf-8") for path in files}


def test_the_guide_names_all_that_is_exported():
    assert [
        name for name in plugin.__all__ if not re.search(rf"`@?(\w+=)?(\w+\[\w+, )?{name}\b", GUIDE)
    ] == []
