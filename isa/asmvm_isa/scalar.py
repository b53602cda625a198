"""Scalar loads and stores, and the data cache that they go through."""

from typing import Annotated, Literal

from asmvm.machine.execute import scalar_memory
from asmvm.model.architecture import SCALAR_PIPE
from asmvm.model.references import Element
from asmvm.model.symbols import Register
from asmvm.model.work import Control
from asmvm.plugin import InstructionSet, Takes, Target

instructions = InstructionSet("Scalar memory access")

Reachable = Annotated[Element, Takes("ub gm")]
Global = Annotated[Element, Takes("gm")]
Addressed = Annotated[Element, Takes("gm", typed=False, written=False)]
Level = Literal["ALL", "OUT", "CACHELINE_ALL", "CACHELINE_OUT"]


@instructions.define("LD", pipe=SCALAR_PIPE)
def load(target: Target, r: Register, src: Reachable) -> Control:
    """Load one element, from global memory through the data cache. Everything issued later follows it."""
    return lambda controls: scalar_memory.load(controls, r, src, cached=True)


@instructions.define("ST", pipe=SCALAR_PIPE)
def store(target: Target, dst: Reachable, e: float) -> Control:
    """Store one element, to global memory into the data cache. Another pipe needs a flag from S."""
    return lambda controls: scalar_memory.store(controls, dst, e, cached=True)


@instructions.define("LD_DEV", pipe=SCALAR_PIPE)
def load_past_cache(target: Target, r: Register, src: Global) -> Control:
    """Load one element from global memory itself, whatever the data cache holds."""
    return lambda controls: scalar_memory.load(controls, r, src, cached=False)


@instructions.define("ST_DEV", pipe=SCALAR_PIPE)
def store_past_cache(target: Target, dst: Global, e: float) -> Control:
    """Store one element to global memory itself. Put a `DSB` between it and the signal that announces it."""
    return lambda controls: scalar_memory.store(controls, dst, e, cached=False)


@instructions.define("DCCI", pipe=SCALAR_PIPE)
def flush_line(target: Target, line: Addressed, level: Level = "ALL") -> Control:
    """Write back the cache line that holds an element, whole, if it is dirty; then drop it."""
    return lambda controls: lambda: scalar_memory.flush(controls.run, controls.core, line)


@instructions.define("DCCI", pipe=SCALAR_PIPE)
def flush_cache(
    target: Target, scope: Literal["ENTIRE", "ENTIRE_DATA_CACHE"], level: Level = "ALL"
) -> Control:
    """Write back every dirty line, and empty the cache."""
    return lambda controls: lambda: scalar_memory.flush(controls.run, controls.core)


@instructions.define("DCCI", pipe=SCALAR_PIPE)
def flush_in_scope(
    target: Target,
    line: Addressed,
    scope: Literal["SINGLE_CACHE_LINE", "ENTIRE_DATA_CACHE"],
    level: Level = "ALL",
) -> Control:
    """Either of the two, as the vendor spells it. For the entire cache the element is ignored."""
    element = line if scope == "SINGLE_CACHE_LINE" else None
    return lambda controls: lambda: scalar_memory.flush(controls.run, controls.core, element)


@instructions.define("DSB", pipe=SCALAR_PIPE)
def drain(target: Target, scope: Literal["ALL", "DDR", "UB", "SEQ"] = "ALL") -> Control:
    """Wait until earlier write-backs and `ST_DEV` stores have reached memory; `UB` and `SEQ` do not.

    It writes nothing back, and replaces no flag.
    """
    return scalar_memory.drain if scope in ("ALL", "DDR") else lambda controls: controls.nothing()


@instructions.define("BARRIER")
def compiler_barrier(target: Target) -> Control:
    """A hint to the compiler. It orders nothing."""
    return lambda controls: controls.nothing()


@instructions.define("NOP", is_local=True)
def nop(target: Target, cycles: int = 1) -> Control:
    """Do nothing, and order nothing."""
    return lambda controls: controls.nothing()
