"""The recipes of docs/plugins.md, run as the one plugin that they make."""

import re
from types import ModuleType

import numpy as np
import pytest

import asmvm
from asmvm import registry
from asmvm.cli import main
from test_plugins import GUIDE
from test_registry import beside_ours

RECIPES = GUIDE[GUIDE.index("## Recipes") : GUIDE.index("## Reference")]
(KERNEL,) = re.findall(r"```asm\n(.*?)```", RECIPES, re.DOTALL)
X = np.arange(68, dtype=np.float32) / 4


@pytest.fixture(autouse=True)
def wren(monkeypatch):
    module = ModuleType("wren")
    exec("\n".join(re.findall(r"```python\n(.*?)```", RECIPES, re.DOTALL)), vars(module))
    found = beside_ours(wren=lambda: module)
    assert not found.problems
    monkeypatch.setattr(registry, "installed", lambda: found)


def test_the_kernel_is_right_and_clean():
    result = asmvm.assemble(KERNEL).run({"x": X})
    np.testing.assert_array_equal(result.outputs["z"], X[4:] * X[4:] * X[4:] * X[4:])
    assert not result.diagnostics


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        (".allow emulated", ".allow race", ["emulated"]),
        ("x[4:68]", "x[2:66]", ["misaligned"]),
        ("a ub f32[64]", "a ub f32[64] @ 32", ["misaligned"]),
        ("TLOAD     a,", "TLOAD a, x[0:64]\nDRAIN MTE2\nTLOAD a,", []),
        ("TLOAD     a,", "TLOAD a, x[0:64]\nTLOAD a,", ["race"]),
    ],
)
def test_each_recipe_has_its_effect(old, new, codes):
    try:
        found = asmvm.assemble(KERNEL.replace(old, new)).run({"x": X}).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    assert [each.code for each in found] == codes


@pytest.mark.parametrize(
    ("words", "pattern"),
    [
        ("explain emulated", r"warning\[emulated\].*--allow emulated"),
        ("archs wren", r"gm .* 1, 4, 16, 16 for"),
    ],
)
def test_the_commands_show_it(words, pattern, capsys):
    with pytest.raises(SystemExit):
        main(words.split())
    assert re.search(pattern, capsys.readouterr().out, re.DOTALL)
