"""Which chips a rule holds on. The rules are those of the vendor's libraries, so `cpu` has none."""

from collections.abc import Callable

from asmvm.plugin import Architecture, Rule, RulesOfChip, when
from asmvm_isa.traits import TileRoutines, VectorUnit


class Library:
    """Called with rules, it confines them to the chips that have this library."""

    def __init__(self, is_on: Callable[[Architecture], bool]) -> None:
        self.is_on = is_on

    def __call__(self, *rules: Rule) -> RulesOfChip:
        return lambda arch: rules if self.is_on(arch) else ()

    def when(self, conditions: Rule | tuple[Rule, ...], *rules: Rule) -> RulesOfChip:
        return self(*when(conditions, *rules))


tile_routines = Library(lambda arch: arch.trait(TileRoutines).style != "ideal")
memory_routines = Library(lambda arch: arch.trait(TileRoutines).style == "memory")
register_routines = Library(lambda arch: arch.trait(TileRoutines).style == "register")

vector_units = Library(lambda arch: not arch.trait(VectorUnit).rounds_once)
memory_units = Library(lambda arch: not arch.trait(VectorUnit).uses_registers)
register_units = Library(lambda arch: vector_units.is_on(arch) and not memory_units.is_on(arch))
