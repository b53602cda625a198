"""Measures and rules for instructions whose result has another shape than their source."""

from typing import Unpack

from asmvm.diagnostics import wording
from asmvm.model.measures import Measures, Operands
from asmvm.model.rules import Breach, Remarks
from asmvm.plugin import Rule, measures


def scaled_valid_shape(down: int, across: int) -> measures.Property:
    """The valid shape, with that many times the rows and the columns."""
    return measures.Property(
        f"valid shape, with {max(down, across)} times the {'rows' if down > 1 else 'columns'},",
        lambda tile: (shape := measures.valid_shape.read(tile)) and (shape[0] * down, shape[1] * across),
        is_declared=False,
    )


half_valid_shape = measures.Property(
    "valid shape, with half the columns,",
    lambda tile: (shape := measures.valid_shape.read(tile)) and (shape[0], shape[1] // 2),
    is_declared=False,
)


class SumOf(Rule):
    """One measure is the sum of some others."""

    def __init__(self, total: Measures, parts: Measures, **remarks: Unpack[Remarks]) -> None:
        super().__init__((*total, *parts), remarks)

    def breach(self, operands: Operands) -> Breach | None:
        total, *parts = values = [each.value(operands) for each in self.measures]
        if None in values or total == sum(parts):
            return None
        wanted = f"{sum(parts):,}"
        return Breach(self.measures[0], f"{total:,}", f"{wanted}, {self._sum(operands)}", wanted)

    def _sum(self, operands: Operands | None = None) -> str:
        return (
            f"the sum of those of {wording.listing(f'`{each.name(operands)}`' for each in self.measures[1:])}"
        )

    def statement(self) -> str:
        return f"{self.measures[0].phrase()} is {self._sum()}"
