"""The Ascend architectures, a module of data for each. This is a plugin like any other."""

from collections.abc import Iterable

from asmvm.plugin import Architecture, hookimpl
from asmvm_ascend import arch_2201, arch_3510, cpu


@hookimpl
def asmvm_architectures() -> Iterable[Architecture]:
    return [module.ARCHITECTURE for module in (arch_2201, arch_3510, cpu)]
