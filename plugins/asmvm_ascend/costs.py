"""The published cost figures, from `include/pto/costmodel` of the vendor's tile library."""

import dataclasses

from asmvm.plugin import Costs

_CLOCK_MHZ = 1850


def _per_cycle(gib_per_second: float) -> float:
    return gib_per_second * 2**30 / (_CLOCK_MHZ * 1e6)


def _slowdowns(mnemonics_by_factor: dict[float, str]) -> dict[str, float]:
    return {name: factor for factor, names in mnemonics_by_factor.items() for name in names.split()}


_GIB_PER_SECOND = {
    ("gm", "ub"): 100.9,
    ("gm", "l1"): 135,
    ("ub", "gm"): 188.46,
    ("l1", "gm"): 32,
    ("ub", "ub"): 1024,
    ("l0c", "gm"): 70,
    ("l0c", "l1"): 128,
    ("l1", "l0a"): 441,
    ("l1", "l0b"): 220.5,
    ("l1", "bias"): 32,
    ("l1", "fb"): 32,
}

OF_2201 = Costs(
    chip="2201",
    source="the cost model of the vendor's tile library",
    clock_mhz=_CLOCK_MHZ,
    # V is the fixed part of an add. MTE2 and MTE3 are the fixed parts of the curves fitted to copies
    # between GM and UB. MTE1 and FIX take the model's default, which is also that of M.
    startup={"V": 24, "M": 6, "MTE1": 6, "MTE2": 214, "MTE3": 107, "FIX": 6},
    bandwidth={path: _per_cycle(rate) for path, rate in _GIB_PER_SECOND.items()},
    # The model's slowest rate stands in for the paths that it lacks.
    other_bandwidth=_per_cycle(32),
    # A repeat of 256 bytes takes a cycle with one source, and two with two.
    vector_rate=256,
    slowdowns=_slowdowns(
        {2: "VDIV TDIV VEXP TEXP VLN TLOG VSQRT TSQRT", 7: "VCADD", 78: "TMRGSORT VMRGSORT"}
    ),
    cube_cycles={"f32": 2},
)

OF_3510 = dataclasses.replace(
    OF_2201,
    chip="3510",
    source="the vendor's cost model for the vector unit; the clock, paths and cube are borrowed from 2201",
    # An add of two 256-byte sources takes 1.247 cycles a repeat, and 55 more.
    startup={**OF_2201.startup, "V": 55},
    vector_rate=512 / 1.247,
    # A divide or an exponential can start every 4 cycles, and an add every 2.
    slowdowns=_slowdowns({2: "VDIV TDIV RDIV REXP", 4: "VEXP TEXP"}),
)
