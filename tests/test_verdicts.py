"""Holds each program under tests/verdicts and programs/faulty to the marks in its comments.

`;! code`              a diagnostic of that code points at this line, itself or in a note
`;! race warning`      the same, where the code is usually an error
`; Holds on: A B`      the architectures to try; otherwise the program's own
`.const FIXED = 0`     with FIXED=1 the program is clean

Every diagnostic must be at a marked line, so a program with no marks must be clean.
"""

import re
from pathlib import Path

import pytest

import asmvm

ROOT = Path(__file__).parents[1]
PATHS = sorted([*ROOT.glob("tests/verdicts/**/*.asm"), *ROOT.glob("programs/faulty/**/*.asm")])
WARNINGS = {"missing-dsb", "debug-assert"}
MAX_STEPS = 50_000


def cases(containing=""):
    for path in PATHS:
        text = path.read_text(encoding="utf-8")
        if containing in text:
            listed = re.search(r"^; Holds on: (.+)", text, re.MULTILINE)
            for arch in listed[1].split() if listed else [None]:
                yield pytest.param(path, arch, id=f"{path.parent.name}/{path.stem}-{arch or 'default'}")


def marks_in(path):
    return {
        (code, "warning" if warning or code in WARNINGS else "error", number)
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for code, warning in re.findall(r";! ([\w-]+)( warning)?", line)
    }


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


@pytest.mark.parametrize(("path", "arch"), list(cases()))
def test_diagnostics_are_those_marked(path, arch):
    found = diagnose(path, arch)
    reported = {(each.code, each.severity, each.line) for each in found}
    noted = {(each.code, each.severity, note.line) for each in found for note in each.notes}
    assert reported <= marks_in(path) <= reported | noted, rendered(found)
    assert all(each.help for each in found if each.code != "assert"), rendered(found)


@pytest.mark.parametrize(("path", "arch"), list(cases(containing=".const FIXED")))
def test_mended_twin_is_clean(path, arch):
    found = diagnose(path, arch, FIXED=1)
    assert not found, rendered(found)
