"""Follows each page of the manual from top to bottom, as a reader would.

asm       with title="name", is saved for what follows; otherwise, if it declares a buffer, must give the
          diagnostics that it marks and no others
python    runs, with the names of the page's earlier blocks
console   must print what it shows, where `...` stands for any text
sh        its asmvm commands must pass, or fail if they name a faulty program
"""

import doctest
import importlib.metadata
import inspect
import io
import re
import shlex
import shutil
import sys
from importlib import resources
from pathlib import Path

import pytest

import asmvm
from asmvm.cli import main
from asmvm.testing import assert_verdict

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```$', re.S | re.M)
# These have tests of their own, which set up what their examples need, or are generated.
TESTED_ELSEWHERE = {"architectures", "debugger", "instructions", "plugins", "pto"}
FOLLOWED = [page for page in PAGES if page.stem not in TESTED_ELSEWHERE]


def read(page):
    return page.read_text(encoding="utf-8")


def call(command, typed=""):
    """The exit status, and both streams in the order that a terminal would show them."""
    program, *words = shlex.split(command, comments=True)
    if program == "cat":
        return 0, read(Path(*words))
    assert program == "asmvm"
    screen = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        patch.setattr(sys, "stdout", screen)
        patch.setattr(sys, "stderr", screen)
        main(words)
    return stop.value.code, screen.buffer.getvalue().decode()


def check_program(text):
    if re.search(r"^\.(in|out|inout) ", text, re.M):
        Path("example.asm").write_text(text, encoding="utf-8")
        assert_verdict("example.asm")


def check_transcript(text):
    for exchange in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, _, shown = exchange.partition("\n")
        _, output = call(command, "\n".join(re.findall(r"^\(asmvm\) (.*)", shown, re.M)))
        is_current = doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS)
        assert is_current, f"`{command}` now prints:\n{output}"


def check_commands(text):
    for command in re.findall(r"^asmvm [^|\n]*", text, re.M):
        status, output = call(command)
        is_faulty = "faulty/" in command and not command.startswith("asmvm sync")
        assert status == is_faulty, f"`{command}` prints:\n{output}"


@pytest.mark.parametrize("page", FOLLOWED, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "programs", "programs")
    Path("docs").mkdir()
    # What a page calls the reader's own kernel.
    shutil.copy("programs/faulty/missing_flag.asm", "kernel.asm")
    shutil.copy(ROOT / "tests/pto/row_softmax.pto", "kernel.pto")
    names = {}
    checks = {
        "asm": check_program,
        "console": check_transcript,
        "python": lambda text: exec(text, names),
        "sh": check_commands,
    }
    for language, title, text in FENCE.findall(read(page)):
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language in checks:
            checks[language](text)


def prose(page):
    return FENCE.sub("", read(page))


def links(page):
    targets = re.findall(r"\]\((.*?)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or anchor in anchors(target)


def test_links_resolve():
    pages = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]
    assert [(page.name, link) for page in pages for link in links(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_the_interface_page_has_every_option():
    page = read(ROOT / "docs/python.md")
    flags = re.findall(r"--[\w-]+", call("asmvm run --help")[1] + call("asmvm check --help")[1])
    commands = re.findall(r"^  ([a-z-]+)  ", call("asmvm --help")[1].partition("Commands:")[2], re.M)
    keywords = [*inspect.signature(asmvm.load).parameters, *inspect.signature(asmvm.Kernel.run).parameters]
    wanted = [*flags, *(f"`asmvm {name}" for name in commands), *set(keywords) - {"self"}]
    assert [word for word in wanted if word not in page] == []


def test_version():
    assert call("asmvm --version") == (0, f"asmvm {asmvm.__version__}\n")
    assert importlib.metadata.version("asmvm") == asmvm.__version__


@pytest.mark.parametrize("package", ["asmvm", "asmvm_isa", "asmvm_ascend"])
def test_packages_are_marked_as_typed(package):
    assert (resources.files(package) / "py.typed").is_file()
