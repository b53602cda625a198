"""Which chips a rule holds on. The rules are those of the vendor's libraries, so `cpu` has none."""

from collections.abc import Callable

from asmvm.plugin import Architecture, Rule, RulesOfChip
from asmvm_isa.traits import TileRoutines, VectorUnit


def _where(applies: Callable[[Architecture], bool]) -> Callable[..., RulesOfChip]:
    def scope(*rules: Rule) -> RulesOfChip:
        return lambda arch: rules if applies(arch) else ()

    return scope


tile_routines = _where(lambda arch: arch.trait(TileRoutines).style != "ideal")
memory_routines = _where(lambda arch: arch.trait(TileRoutines).style == "memory")
register_routines = _where(lambda arch: arch.trait(TileRoutines).style == "register")

vector_units = _where(lambda arch: not arch.trait(VectorUnit).rounds_once)
memory_units = _where(lambda arch: not arch.trait(VectorUnit).uses_registers)
register_units = _where(
    lambda arch: arch.trait(VectorUnit).uses_registers and not arch.trait(VectorUnit).rounds_once
)
