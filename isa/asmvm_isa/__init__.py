"""The Ascend instructions. This is a plugin like any other."""

from collections.abc import Iterable

from asmvm.plugin import Code, Deferred, DType, hookimpl, read_codes
from asmvm_isa import dtypes
from asmvm_isa.sync.spelling import AssemblySpelling

_MODULES = (
    "scalar",
    "atomics",
    "sync.flags",
    "sync.local_queues",
    "sync.cross_core",
    "sync.queues",
    "tile.placement",
    "tile.movement.transfer",
    "tile.movement.move",
    "tile.movement.quantized",
    "tile.movement.layout",
    "tile.movement.scales",
    "tile.movement.channels",
    "tile.irregular.rearrange",
    "tile.irregular.generate",
    "tile.irregular.gather",
    "tile.irregular.tables",
    "tile.irregular.sort",
    "tile.irregular.histogram",
    "tile.printing",
    "tile.axis.reduce",
    "tile.axis.arg_reduce",
    "tile.elementwise.partial",
    "tile.axis.broadcast",
    "tile.cube.matrix",
    "tile.cube.scaled_products",
    "cube.convolution",
    "tile.elementwise.convert",
    "tile.elementwise.quantize",
    "tile.elementwise.quantize_mx",
    "tile.elementwise.arithmetic",
    "tile.elementwise.compare",
    "comm.transfers",
    "comm.signals",
    "comm.asynchronous",
    "comm.collectives",
    "vector.mask",
    "vector.scale",
    "vector.elementwise",
    "vector.nibbles",
    "vector.fused",
    "vector.compare",
    "vector.convert",
    "vector.operators",
    "vector.reduce",
    "vector.totals",
    "vector.gather",
    "vector.rearrange",
    "vector.sort",
    "vector.copy",
    "vector.copy_fractals",
    "vector.copy_strided",
    "vector.copy_modes",
    "cube.loads",
    "cube.windows",
    "cube.mmad",
    "cube.sparse",
    "cube.microscaling",
    "cube.fixpipe",
    "register.masks",
    "register.memory",
    "register.gather",
    "register.rearrange",
    "register.irregular",
    "register.arithmetic",
    "register.fused",
    "register.compare",
    "register.convert",
    "register.reduce",
)
"""Each defines `instructions`, in the order of the reference. A run imports only those that it needs."""


@hookimpl
def asmvm_spellings() -> Iterable[AssemblySpelling]:
    return [AssemblySpelling()]


@hookimpl
def asmvm_types() -> Iterable[DType]:
    return dtypes.ALL


@hookimpl
def asmvm_instructions() -> Iterable[Deferred]:
    return [Deferred(f"{__name__}.{module}") for module in _MODULES]


@hookimpl
def asmvm_codes() -> Iterable[Code]:
    return read_codes(__name__)
