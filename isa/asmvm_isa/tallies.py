"""The counts that some instructions leave beside their result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from asmvm.plugin import Array, Takes, Tile, Work

Tally = Annotated[Tile, Takes("spr ub", typed=False, aligned=False, written=True)]
"""Where an instruction leaves what it has counted."""


def tallying(work: Work, tally: Tile | None, counts: Sequence[int]) -> Work:
    """The work, of one output, made to write these counts too."""
    if tally is None:
        return work

    def kernel(*arrays: Array) -> None:
        assert work.kernel
        work.kernel(*arrays[:-1])
        arrays[-1][...] = counts

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, Array]:
        return np.asarray(work.flow(undefined, values)), np.array(False)

    return replace(work, kernel=kernel, outputs=[*work.outputs, tally.flat(len(counts))], flow=flow)
