"""How long a chip takes over its work, as data. Every figure that comes of it is an estimate."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Costs:
    """Times are in cycles, and rates in bytes a cycle. The defaults are round numbers, of no chip."""

    chip: str = ""
    """The architecture whose figures these are. Any other that has them is said to borrow them."""
    source: str = "round numbers that describe no chip"
    clock_mhz: float = 1000
    issue: float = 1
    """What the scalar unit spends on each instruction, its own or another pipe's."""
    startup: Mapping[str, float] = field(default_factory=dict)
    """The latency of each pipe. Work hides it behind earlier work, unless a flag or barrier parts them."""
    bandwidth: Mapping[tuple[str, str], float] = field(default_factory=dict)
    other_bandwidth: float = 32
    """Of a path that `bandwidth` leaves out."""
    vector_rate: float = 256
    """Of computation: it counts the bytes read or the bytes written, whichever are more."""
    slowdowns: Mapping[str, float] = field(default_factory=dict)
    """How many times longer a mnemonic takes than its bytes suggest."""
    register_cycles: float = 1
    """For each instruction of a vector function."""
    cube_pipe: str = "M"
    cube_step: tuple[int, int, int] = (16, 32, 16)
    """What a product covers in one step: rows, bytes along the shared dimension, and columns."""
    cube_cycles: Mapping[str, float] = field(default_factory=dict)
    """For a step, by the type of the factors, where that is not 1."""

    def __post_init__(self) -> None:
        rates = self.clock_mhz, self.other_bandwidth, self.vector_rate, *self.bandwidth.values()
        if not all(rate > 0 for rate in (*rates, *self.cube_step)):
            raise ValueError("in `Costs`, the clock, every rate and `cube_step` must be above 0")

    def basis(self, chip: str) -> str:
        """Whose figures an estimate for that chip rests on."""
        if self.chip == chip:
            return f"Estimated from the figures of {chip}: {self.source}."
        lender = f"borrows those of {self.chip}:" if self.chip else "uses"
        return f"Estimated: {chip} has no published figures, and {lender} {self.source}."
