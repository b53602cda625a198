"""Run, check and debug Ascend NPU kernels without a chip or a toolkit."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asmvm.api.kernel import Kernel, assemble, load
    from asmvm.diagnostics.model import Diagnostic, Note
    from asmvm.diagnostics.warning import KernelWarning
    from asmvm.program.results import KernelError, Result
    from asmvm.tools.debugger.session import Debugger

__all__ = [
    "Debugger",
    "Diagnostic",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Note",
    "Result",
    "assemble",
    "load",
]
__version__ = "0.1.0"

# Imported on first use, so that importing the package does not import numpy.
_HOMES = {
    "Debugger": "asmvm.tools.debugger.session",
    **dict.fromkeys(("Diagnostic", "Note"), "asmvm.diagnostics.model"),
    "KernelWarning": "asmvm.diagnostics.warning",
    **dict.fromkeys(("Kernel", "assemble", "load"), "asmvm.api.kernel"),
    **dict.fromkeys(("KernelError", "Result"), "asmvm.program.results"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'asmvm' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
