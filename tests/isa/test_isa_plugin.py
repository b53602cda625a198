"""An instruction from outside inherits the operands of the V instructions."""

import numpy as np
import pytest

import asmvm
import asmvm_ascend
import asmvm_isa
from asmvm import registry
from asmvm.plugin import InstructionSet, Target, Work, hookimpl
from asmvm_isa.plugin import Extent, Vec, extent_rules, lane_by_lane, with_extent

instructions = InstructionSet("Squares")


@instructions.define("SQUARE", pipe="V", rules=extent_rules("dst"))
@with_extent
def square(target: Target, dst: Vec, a: Vec, *, extent: Extent) -> Work:
    """`dst = a * a`, lane by lane."""
    return lane_by_lane(np.square, extent.over(dst, a))


class Squares:
    @hookimpl
    def asmvm_instructions(self):
        return [instructions]


X = np.arange(128, dtype=np.float32)
LANE = np.arange(128) % 64


@pytest.mark.parametrize(
    ("options", "covered"), [("", X >= 0), (", count=70", X < 70), (", mask=5, repeat=2", LANE < 5)]
)
def test_it_covers_the_lanes_that_its_options_say(options, covered, monkeypatch):
    plugins = {"isa": lambda: asmvm_isa, "ascend": lambda: asmvm_ascend, "squares": Squares}
    found = registry.Registry(plugins)
    monkeypatch.setattr(registry, "installed", lambda: found)
    text = f""".sync auto
    .in x f32[128]
    .out z f32[128]
    .tile a ub f32[128]
    .tile d ub f32[128], fill=-1
    TLOAD a, x
    SQUARE d, a{options}
    TSTORE z, d"""
    result = asmvm.assemble(text, arch="cpu").run({"x": X})
    np.testing.assert_array_equal(result.outputs["z"], np.where(covered, X * X, -1))
