"""The pytest plugin: kernel files as tests, and tests repeated over architectures.

pytest loads this in every project of the environment. So each name starts with `asmvm`, and the rest of
the package is imported only when a test needs it.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any

import pytest

_TEST_FILES = ("test_*.*", "*_test.*")
_LARGEST_KERNEL = 32 << 20
"""In bytes. A larger file is data, and is not read."""
_UNSUPPORTED = ("unsupported-op", "unsupported-dtype")
_REQUESTED = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("asmvm", "testing Ascend kernels")
    group.addoption("--asmvm", action="store_true", help="collect every kernel with a `;! code` mark")
    group.addoption(
        "--asmvm-arch",
        action="append",
        default=[],
        metavar="NAME",
        help="run kernels, and tests that take `asmvm_arch`, on this architecture; repeat it, or say all",
    )
    group.addoption(
        "--asmvm-skip-unsupported",
        action="store_true",
        help="skip a test on an architecture of --asmvm-arch that lacks one of its instructions or types",
    )
    group.addoption("--asmvm-library", metavar="FOLDER", help="the value of the fixture `asmvm_library`")
    parser.addini("asmvm_files", "patterns of kernel files to collect, with or without marks", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "asmvm_archs(*names): the architectures that `asmvm_arch` may take")
    words = [word for text in config.getoption("asmvm_arch") for word in text.replace(",", " ").split()]
    config.stash[_REQUESTED] = _proper_names(words, "--asmvm-arch")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> KernelFile | None:
    if _is_test(file_path, parent.session):
        return KernelFile.from_parent(parent, path=file_path)
    return None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "asmvm_arch" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("asmvm_archs")
    chosen = _architectures(metafunc.config, marker.args if marker else (), "asmvm_archs")
    if chosen != [None]:
        metafunc.parametrize("asmvm_arch", chosen, indirect=True, scope="session")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    failure = call.excinfo
    if failure is None or "asmvm.program.results" not in sys.modules:
        return (yield)
    from asmvm.diagnostics.warning import KernelWarning
    from asmvm.program.results import KernelError
    from asmvm.testing import WrongVerdict

    error = failure.value
    if isinstance(error, KernelError | KernelWarning) and not item.config.getoption("fulltrace"):
        call.excinfo = pytest.ExceptionInfo.from_exception(error.with_traceback(_callers(failure.tb)))
    report = yield
    found = error.diagnostics if isinstance(error, KernelError | WrongVerdict) else []
    lacking = [each.message for each in found if each.code in _UNSUPPORTED]
    if lacking and report.failed and _may_skip(item):
        report.outcome, report.longrepr = "skipped", (str(item.path), (item.location[1] or 0) + 1, lacking[0])
    return report


def _callers(entry: TracebackType | None) -> TracebackType | None:
    """The fault is in the kernel, so asmvm's own frames would only hide it."""
    if entry is None:
        return None
    rest, frame = _callers(entry.tb_next), entry.tb_frame
    is_ours = frame.f_globals.get("__name__", "").partition(".")[0] == "asmvm"
    return rest if is_ours else TracebackType(rest, frame, entry.tb_lasti, entry.tb_lineno)


def _may_skip(item: pytest.Item) -> bool:
    """Only in a sweep: a test that lists its architectures says that it runs on them."""
    if not (item.config.getoption("asmvm_skip_unsupported") and item.config.stash[_REQUESTED]):
        return False
    if isinstance(item, Verdict):
        return not item.is_listed
    return "asmvm_arch" in getattr(item, "fixturenames", ()) and not item.get_closest_marker("asmvm_archs")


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
        from asmvm.testing import marks_in

        listed = marks_in(self.path).architectures
        try:
            chosen = _architectures(self.config, listed, "`; Holds on:`")
        except pytest.UsageError as error:
            raise self.CollectError(str(error)) from None
        for arch in chosen:
            name = f"verdict[{arch}]" if arch else "verdict"
            yield Verdict.from_parent(self, name=name, arch=arch, is_listed=bool(listed))
        if not chosen:
            pytest.skip("it holds on none of the architectures that were asked for")


class Verdict(pytest.Item):
    def __init__(self, *, arch: str | None, is_listed: bool, **options: Any) -> None:
        super().__init__(**options)
        self.arch, self.is_listed = arch, is_listed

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
    if path.suffix == ".py":
        return False
    is_set, is_named = any(map(path.match, session.config.getini("asmvm_files"))), session.isinitpath(path)
    is_candidate = is_named or session.config.getoption("asmvm") or any(map(path.match, _TEST_FILES))
    if not (is_set or (is_candidate and _may_have_marks(path))):
        return False
    from asmvm import registry
    from asmvm.registry import catalog
    from asmvm.testing import marks_in

    if path.suffix != ".asm" and path.suffix.lower() not in registry.installed().front_ends:
        return False
    # `;!` also starts documentation comments in other assembly languages.
    return is_set or any(is_named or mark.code in catalog.entries() for mark in marks_in(path).marks)


def _may_have_marks(path: Path) -> bool:
    try:
        return path.stat().st_size <= _LARGEST_KERNEL and b";!" in path.read_bytes()
    except OSError:  # It may be no file of ours, and then must not stop the collection.
        return False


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
