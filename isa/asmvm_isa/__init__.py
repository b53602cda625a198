"""The Ascend instructions. This is a plugin like any other."""

import importlib
from collections.abc import Iterable

from asmvm.plugin import DType, InstructionSet, hookimpl
from asmvm_isa import dtypes

_FAMILIES = (
    "scalar",
    "ordering",
    "tile.placement",
    "tile.transfer",
    "tile.layout",
    "tile.elementwise",
    "tile.convert",
    "tile.reduce",
    "tile.broadcast",
    "tile.matrix",
)
"""Modules that each define `instructions`, in the order of the reference."""


@hookimpl
def asmvm_types() -> Iterable[DType]:
    return dtypes.ALL


@hookimpl
def asmvm_instructions() -> Iterable[InstructionSet]:
    return [importlib.import_module(f"asmvm_isa.{family}").instructions for family in _FAMILIES]
