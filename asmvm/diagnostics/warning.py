"""The category under which Python's `warnings` shows a kernel's warnings."""

from asmvm.diagnostics.model import Diagnostic


class KernelWarning(UserWarning):
    """Something that may be a fault on the chip: the sources dispute it. Its text is the rendered report."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic
