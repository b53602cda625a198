"""The plugins that ship with asmvm get no favours: copies under other names give the same verdicts."""

import importlib
import re
import sys
from functools import partial
from pathlib import Path

import pytest

import asmvm
from asmvm import registry
from asmvm.registry import consistency
from asmvm.syntax.marks import expectations

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "guest_isa": "isa/asmvm_isa",
    "guest_ascend": "plugins/asmvm_ascend",
    "guest_pto": "plugins/asmvm_pto",
}
VERDICTS = sorted((ROOT / "tests/verdicts").glob("*/*.asm"))


@pytest.fixture(scope="module")
def guests(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for name, folder in PACKAGES.items():
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".py", ".toml"):
                copy = site / name / path.relative_to(ROOT / folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(
                    re.sub(r"asmvm_(isa|ascend|pto)", r"guest_\1", path.read_text("utf-8")), "utf-8"
                )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        found = registry.Registry({name: partial(importlib.import_module, name) for name in PACKAGES})
        patch.setattr(registry, "installed", lambda: found)
        yield found
    for name in [name for name in sys.modules if name.partition(".")[0] in PACKAGES]:
        del sys.modules[name]


def test_they_pass_every_check_that_is_deferred(guests):
    for forms in guests.instructions.values():
        for chip in guests.architectures.values():
            if chip.offers(forms[0].mnemonic):
                assert not list(consistency.misfits(chip, forms))
    assert all(code.cause and code.remedy and code.example for code in guests.codes.values())
    assert not guests.problems and guests.front_ends[".pto"].translate.__module__.startswith("guest_pto")


@pytest.mark.parametrize("folder", sorted({path.parent.name for path in VERDICTS}))
def test_the_verdicts_hold(guests, folder):
    for path in [path for path in VERDICTS if path.parent.name == folder]:
        marks, arch = set(expectations(path).marks), next(iter(expectations(path).architectures), None)
        try:
            found = asmvm.load(path, arch=arch).run(seed=0, max_steps=50_000).diagnostics
        except asmvm.KernelError as error:
            found = error.diagnostics
        reported = {(each.line, each.code) for each in found}
        assert (
            reported <= marks <= reported | {(note.line, each.code) for each in found for note in each.notes}
        )
