"""Operand annotations that several families share."""

from typing import Annotated

from asmvm.plugin import Takes, Tile

Vec = Annotated[Tile, Takes("ub")]
"""A tile in UB that has the instruction's type."""
AnyVec = Annotated[Tile, Takes("ub", typed=False)]
"""A tile in UB whose type the definition checks itself, or does not care about."""
