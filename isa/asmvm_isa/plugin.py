"""What another plugin may rely on here, besides `asmvm_isa.traits`: the operands of the V instructions.

A definition under `@with_extent` ends in `*, extent: Extent`, and so takes `count`, `mask`, `repeat`, `blk`
and `rep`. `extent.over(dst, *sources)` checks them and gives the `Sweep` of lanes that run, of which
`lane_by_lane(kernel, sweep)` makes the `Work`. `rules=extent_rules("dst")` adds each chip's limits on them.
"""

from asmvm_isa.operands import AnyVec, Vec
from asmvm_isa.vector.addressing import Extent, Sweep, with_extent
from asmvm_isa.vector.repeats import lane_by_lane
from asmvm_isa.vector.rules import extent_rules

__all__ = ["AnyVec", "Extent", "Sweep", "Vec", "extent_rules", "lane_by_lane", "with_extent"]
