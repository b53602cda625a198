"""How long a work keeps its pipe busy, judged by its regions alone."""

import math
from collections.abc import Sequence

from asmvm.model.architecture import GM
from asmvm.model.costs import Costs
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work


def cycles_of(work: Work, pipe: str, costs: Costs) -> float:
    """Without the pipe's start-up."""
    inputs, outputs = work.inputs, work.outputs
    if pipe == costs.cube_pipe and len(inputs) > 1 and outputs and outputs[0].size:
        return _product(inputs[0], outputs[0], costs)
    read, written = _bytes(inputs), _bytes(outputs)
    if work.narrow and outputs:
        # Its regions say how far it may reach, but it moves an element for each index.
        read = written = inputs[0].size * outputs[0].dtype.size
    source, destination = _space(inputs), _space(outputs)
    if work.kernel is None or (inputs and outputs and source != destination):
        rate = costs.bandwidth.get((source, destination), costs.other_bandwidth)
        return (min(read, written) or max(read, written)) / rate
    return max(read, written) / costs.vector_rate


def _product(left: Region, result: Region, costs: Costs) -> float:
    columns = result.shape[-1]
    rows = result.size // columns
    extents = rows, left.size * left.dtype.size / rows, columns
    steps = math.prod(math.ceil(extent / step) for extent, step in zip(extents, costs.cube_step, strict=True))
    return steps * costs.cube_cycles.get(left.dtype.name, 1)


def _bytes(regions: Sequence[Region]) -> int:
    return sum(region.size * region.dtype.size for region in regions)


def _space(regions: Sequence[Region]) -> str:
    """An end that has no region is a queue, whose slots are taken to be in global memory."""
    owners = [region.owner for region in regions]
    names = [GM if isinstance(owner, Buffer) else owner.space.name for owner in owners]
    return GM if GM in names or not names else names[0]
