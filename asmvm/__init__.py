"""Run, check and debug Ascend NPU kernels without a chip or a toolkit."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asmvm.api.kernel import Kernel, assemble, load
    from asmvm.api.schedules import Comparison, compare_schedules
    from asmvm.diagnostics.model import Diagnostic, Note
    from asmvm.diagnostics.warning import KernelWarning
    from asmvm.program.results import KernelError, Result
    from asmvm.tools.debugger.session import Debugger
    from asmvm.tools.sync.mending import sync
    from asmvm.tools.sync.result import SyncResult
    from asmvm.tools.timeline.estimator import trace
    from asmvm.tools.timeline.formats import render_timeline
    from asmvm.tools.timeline.timeline import Timeline

__all__ = [
    "Comparison",
    "Debugger",
    "Diagnostic",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Note",
    "Result",
    "SyncResult",
    "Timeline",
    "assemble",
    "compare_schedules",
    "load",
    "render_timeline",
    "sync",
    "trace",
]
__version__ = "0.2.0"

# Imported on first use, so that importing the package does not import numpy.
_HOMES = {
    "Debugger": "asmvm.tools.debugger.session",
    **dict.fromkeys(("Diagnostic", "Note"), "asmvm.diagnostics.model"),
    "KernelWarning": "asmvm.diagnostics.warning",
    **dict.fromkeys(("Kernel", "assemble", "load"), "asmvm.api.kernel"),
    **dict.fromkeys(("KernelError", "Result"), "asmvm.program.results"),
    **dict.fromkeys(("Comparison", "compare_schedules"), "asmvm.api.schedules"),
    "sync": "asmvm.tools.sync.mending",
    "SyncResult": "asmvm.tools.sync.result",
    "trace": "asmvm.tools.timeline.estimator",
    "render_timeline": "asmvm.tools.timeline.formats",
    "Timeline": "asmvm.tools.timeline.timeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'asmvm' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
