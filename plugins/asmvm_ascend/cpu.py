"""No chip: a place to try an idea, and to run what no chip has."""

import dataclasses

from asmvm.plugin import Architecture, CoreKind
from asmvm_ascend import costs, cubes, parts
from asmvm_isa.traits import VectorUnit

_SPACES = (
    parts.ub(4096, usable=4095),
    parts.l1(4096),
    parts.l0a(1024, layout="nz"),
    parts.l0b(1024),
    parts.l0c(2048),
    parts.bias(64),
    parts.fb(64),
    parts.SPR,
    dataclasses.replace(cubes.SPARSE, size=256 * parts.KIB),
    *(dataclasses.replace(space, size=64 * parts.KIB) for space in cubes.MX_SCALES),
)

ARCHITECTURE = Architecture(
    name="cpu",
    summary="one core with every instruction, every type and roomy memories",
    spaces=tuple(dataclasses.replace(space, alignment=32, core=None) for space in _SPACES),
    pipes=parts.PIPES,
    paths={
        **parts.PATHS,
        **parts.FIXPIPE_PATHS,
        **parts.UB_L1_PATHS,
        **parts.GM_L0_PATHS,
        **cubes.MX_PATHS,
        **parts.L1_OUTWARD_PATHS,
        ("ub", "l0c"): "V",
        ("l0c", "ub"): "FIX",
    },
    ops=None,
    core_kinds=(CoreKind("cube", parts.PIPES), CoreKind("vector", parts.PIPES, per_block=2)),
    registers=parts.REGISTERS,
    ordered_pipes=frozenset({"V"}),
    doubtful_pipes=parts.DOUBTFUL_PIPES,
    doubtful_fills=parts.DOUBTFUL_FILLS,
    compiler_edges=parts.SCALAR_EDGES,
    costs=costs.OF_2201,
    traits=(VectorUnit(rounds_once=True),),
    notes=(
        "This is no chip. A kernel that runs here may run nowhere else.",
        "It has every chip's paths, is ordered like 3510, and aligns every memory to 32 bytes.",
        "A program with both `.core` sections gets three such cores in each block.",
        "Its reductions accumulate 16-bit floats in f32 and round once.",
    ),
)
