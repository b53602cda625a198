"""Holds each program here and in programs/faulty to the marks in its comments, and to its stored report.

`;! code`              a diagnostic of that code points at this line, itself or in a note
`; Holds on: A B`      the architectures to try; otherwise the program's own
`.const FIXED = 0`     with FIXED=1 the program is clean

Every diagnostic must be at a marked line, so a program with no marks must be clean. The report of a
program with marks is stored beside it, as NAME.txt. After changing a message on purpose, run
`python tests/verdicts/test_verdicts.py` and read the diff. That rewrites the reports, never the marks.
"""

import functools
import warnings
from pathlib import Path

import pytest

import asmvm
from asmvm.syntax.marks import expectations

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PATHS = sorted([*HERE.glob("*/*.asm"), *ROOT.glob("programs/faulty/*.asm")])
MAX_STEPS = 50_000


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def architectures(path):
    return expectations(path).architectures or [None]


def cases(paths):
    return [
        pytest.param(path, arch, id=f"{name_of(path)}-{arch or 'default'}")
        for path in paths
        for arch in architectures(path)
    ]


@functools.cache
def diagnose(path, arch, **defines):
    try:
        found = asmvm.load(path, arch=arch, defines=defines).run(seed=0, max_steps=MAX_STEPS).diagnostics
    except asmvm.KernelError as error:
        assert any(diagnostic.severity == "error" for diagnostic in error.diagnostics)
        return error.diagnostics
    assert all(diagnostic.severity == "warning" for diagnostic in found)
    return found


def rendered(diagnostics):
    return "\n\n".join(map(str, diagnostics))


def report(path):
    """What is shown on each architecture, once for all those that show the same."""
    chips = {}
    for arch in architectures(path):
        chips.setdefault(rendered(diagnose(path, arch)), []).append(arch or "its own architecture")
    text = "\n".join(f"== On {', '.join(names)}\n\n{shown}\n" for shown, names in chips.items())
    return text.replace(f"{path.parent}/", "").replace(f"{ROOT}/", "")


def stored(path):
    return HERE / f"{name_of(path)}.txt"


FAULTY = [path for path in PATHS if expectations(path).marks]


@pytest.mark.parametrize(("path", "arch"), cases(PATHS))
def test_diagnostics_are_those_marked(path, arch):
    found = diagnose(path, arch)
    reported = {(each.line, each.code) for each in found}
    noted = {(note.line, each.code) for each in found for note in each.notes}
    assert reported <= set(expectations(path).marks) <= reported | noted, rendered(found)
    assert all(each.help for each in found if each.code != "assert"), rendered(found)


@pytest.mark.parametrize(("path", "arch"), cases(path for path in PATHS if expectations(path).has_fix))
def test_mended_twin_is_clean(path, arch):
    found = diagnose(path, arch, FIXED=1)
    assert not found, rendered(found)


@pytest.mark.parametrize("path", FAULTY, ids=name_of)
def test_report_is_as_stored(path):
    assert report(path) == stored(path).read_text(encoding="utf-8"), __doc__


def test_every_stored_report_has_its_program():
    assert set(HERE.glob("*/*.txt")) == set(map(stored, FAULTY))


if __name__ == "__main__":
    warnings.simplefilter("ignore", asmvm.KernelWarning)
    reports = {stored(path): report(path) for path in FAULTY}
    for path in set(HERE.glob("*/*.txt")) - set(reports):
        path.unlink()
    for path, text in reports.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
