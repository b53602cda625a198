"""The Ascend architectures, a module of data for each. This is a plugin like any other."""

from collections.abc import Iterable

from asmvm.plugin import Architecture, hookimpl
from asmvm_ascend import (
    arch_1001,
    arch_2002,
    arch_2201,
    arch_3002,
    arch_3003,
    arch_3102,
    arch_3113,
    arch_3510,
    arch_5102,
    cpu,
)

_MODULES = (
    arch_1001,
    arch_2002,
    arch_2201,
    arch_3002,
    arch_3102,
    arch_3510,
    arch_5102,
    arch_3003,
    arch_3113,
    cpu,
)


@hookimpl
def asmvm_architectures() -> Iterable[Architecture]:
    return [module.ARCHITECTURE for module in _MODULES]
