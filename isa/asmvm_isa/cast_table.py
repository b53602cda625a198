"""How a chip describes its conversions between element types."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Rounding = Literal["rint", "round", "floor", "ceil", "trunc", "odd", "none"]


class Cast(NamedTuple):
    """What a chip does for one pair of types."""

    modes: Mapping[Rounding, Rounding]
    """Each rounding mode that may be written, and the one in which the chip then rounds."""
    is_scaled: bool = False
    """Whether the result is multiplied by the register that `SetDeqScale` sets."""


CastTable = Mapping[str, Mapping[str, Cast]]
"""By the name of the source type, and then by that of the destination."""
