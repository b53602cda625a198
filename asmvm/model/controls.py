"""Control registers: settings of a core that one instruction changes and later ones obey."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from asmvm.diagnostics.model import Fault


@dataclass(frozen=True, eq=False)
class ControlRegister:
    """A definition reads it through a parameter annotated `Annotated[T, register]`, which is not written."""

    name: str
    initial: Hashable
    """Its value when a core starts. Settings that belong together may be one tuple."""
    at_end: Callable[..., Fault | None] = lambda value: None
    """Given the value that a kernel leaves in it, the fault that this is."""


@dataclass(frozen=True)
class SetControl:
    """Changes the first control register that its definition reads. Earlier work keeps the old value."""

    value: Hashable
