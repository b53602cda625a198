"""How a program is run."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from asmvm import limits
from asmvm.diagnostics.model import Fault

_RANGES = {
    "blocks": (1, limits.BLOCKS),
    "devices": (1, limits.DEVICES),
    "max_steps": (0, limits.STEPS),
    "seed": (0, None),
    "schedule": (0, None),
}


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The keywords of `Kernel.run`, which describes them. A bad value raises a `Fault`."""

    blocks: int | None = None
    devices: int | None = None
    check: bool = True
    seed: int | None = None
    schedule: int | None = None
    max_steps: int = limits.DEFAULT_STEPS
    flush_at_end: bool = True
    allow: frozenset[str] = frozenset()
    fast: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "allow", _waivers(self.allow))
        for name, (lowest, highest) in _RANGES.items():
            if (value := getattr(self, name)) is not None or name == "max_steps":
                object.__setattr__(self, name, _integer(name, value, lowest, highest))

    @property
    def uses_fast_paths(self) -> bool:
        return self.fast and os.environ.get("ASMVM_FAST") != "0"


def _integer(name: str, value: object, lowest: int, highest: int | None) -> int:
    if not isinstance(value, int | np.integer) or value < lowest:
        raise Fault("input", f"`{name}` cannot be {value!r}", help=f"give an integer from {lowest} up")
    if highest is not None and value > highest:
        raise Fault("limit", f"`{name}` may be {highest:,} at most", help="give less")
    return int(value)


def _waivers(allow: str | Iterable[str]) -> frozenset[str]:
    if not allow:
        return frozenset()
    from asmvm.registry import catalog

    codes = allow if isinstance(allow, Iterable) and not isinstance(allow, str) else [allow]
    try:
        return catalog.waivers(map(str, codes))
    except Fault as fault:
        raise Fault("input", fault.message, help=fault.help) from None
