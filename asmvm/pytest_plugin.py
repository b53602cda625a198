"""The pytest plugin: `.asm` files as tests, and tests repeated over architectures.

pytest loads this in every project of the environment. So each name starts with `asmvm`, and the rest of
the package is imported only when a test needs it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

_TEST_FILES = ("test_*.asm", "*_test.asm")
_REQUESTED = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("asmvm", "testing Ascend kernels")
    group.addoption("--asmvm", action="store_true", help="collect every .asm file with a `;! code` mark")
    group.addoption(
        "--asmvm-arch",
        action="append",
        default=[],
        metavar="NAME",
        help="run .asm files, and tests that take `asmvm_arch`, on this architecture; repeat it, or say all",
    )
    group.addoption("--asmvm-library", metavar="FOLDER", help="the value of the fixture `asmvm_library`")
    parser.addini("asmvm_files", "patterns of .asm files to collect, with or without marks", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "asmvm_archs(*names): the architectures that `asmvm_arch` may take")
    words = [word for text in config.getoption("asmvm_arch") for word in text.replace(",", " ").split()]
    config.stash[_REQUESTED] = _proper_names(words, "--asmvm-arch")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> KernelFile | None:
    if file_path.suffix == ".asm" and _is_test(file_path, parent.session):
        return KernelFile.from_parent(parent, path=file_path)
    return None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "asmvm_arch" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("asmvm_archs")
    chosen = _architectures(metafunc.config, marker.args if marker else (), "asmvm_archs")
    if chosen != [None]:
        metafunc.parametrize("asmvm_arch", chosen, indirect=True, scope="session")


@pytest.fixture(scope="session")
def asmvm_arch(request: pytest.FixtureRequest) -> str | None:
    """Each architecture of --asmvm-arch or the `asmvm_archs` marker; else None, for the program's own."""
    return getattr(request, "param", None)


@pytest.fixture(scope="session")
def asmvm_library(pytestconfig: pytest.Config) -> Path | None:
    """The folder of --asmvm-library, to load C++ with as `library=`; else None, for asmvm's headers."""
    folder: str | None = pytestconfig.getoption("asmvm_library")
    return None if folder is None else pytestconfig.invocation_params.dir / folder


class KernelFile(pytest.File):
    def collect(self) -> Iterator[Verdict]:
        from asmvm.syntax.marks import expectations

        try:
            chosen = _architectures(self.config, expectations(self.path).architectures, "`; Holds on:`")
        except pytest.UsageError as error:
            raise self.CollectError(str(error)) from None
        for arch in chosen:
            yield Verdict.from_parent(self, name=f"verdict[{arch}]" if arch else "verdict", arch=arch)
        if not chosen:
            pytest.skip("it holds on none of the architectures that were asked for")


class Verdict(pytest.Item):
    def __init__(self, *, arch: str | None, **options: Any) -> None:
        super().__init__(**options)
        self.arch = arch

    def runtest(self) -> None:
        from asmvm.testing import assert_verdict

        assert_verdict(self.path, arch=self.arch)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        # The fault is in the kernel, so Python's frames would only hide it.
        if excinfo.errisinstance(AssertionError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name} {self.name}"


def _is_test(path: Path, session: pytest.Session) -> bool:
    if any(map(path.match, session.config.getini("asmvm_files"))):
        return True
    is_named = session.isinitpath(path)
    if not (is_named or session.config.getoption("asmvm") or any(map(path.match, _TEST_FILES))):
        return False
    from asmvm.registry import catalog
    from asmvm.syntax.marks import expectations

    # `;!` also starts documentation comments in other assembly languages.
    return any(is_named or mark.code in catalog.entries() for mark in expectations(path).marks)


def _architectures(config: pytest.Config, listed: Sequence[object], where: str) -> list[str | None]:
    """Those that a test lists, narrowed to those requested. With neither, the program's own."""
    own, requested = _proper_names(listed, where), config.stash[_REQUESTED]
    if own and requested:
        return [name for name in own if name in requested]
    return [*(own or requested)] or [None]


def _proper_names(words: Sequence[object], where: str) -> list[str]:
    if not words:
        return []
    from asmvm import registry
    from asmvm.diagnostics.model import Fault

    installed = registry.installed()
    names: list[str] = []
    for word in map(str, words):
        try:
            chips = installed.architectures.values() if word == "all" else [installed.architecture(word)]
        except Fault as fault:
            raise pytest.UsageError(f"{where}: {fault.message}\n{fault.help}") from None
        names += [chip.name for chip in chips]
    return list(dict.fromkeys(names))
