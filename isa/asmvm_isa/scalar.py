"""Scalar loads and stores, and the data cache that they go through."""

from typing import Annotated, Literal

from asmvm.plugin import SCALAR_PIPE, Element, InstructionSet, Register, Takes, Target, plans

instructions = InstructionSet("Scalar memory access")

Reachable = Annotated[Element, Takes("ub gm")]
Readable = Annotated[Element, Takes("ub gm spr")]
Global = Annotated[Element, Takes("gm")]
Addressed = Annotated[Element, Takes("gm", typed=False, written=False)]
Level = Literal["ALL", "OUT", "CACHELINE_ALL", "CACHELINE_OUT"]


@instructions.define("LD", pipe=SCALAR_PIPE, forwards=True)
def load(target: Target, r: Register, src: Readable) -> plans.ScalarLoad:
    """Load one element, from global memory through the data cache. Everything issued later follows it."""
    return plans.ScalarLoad(r, src)


@instructions.define("ST", pipe=SCALAR_PIPE, forwards=True)
def store(target: Target, dst: Reachable, e: float) -> plans.ScalarStore:
    """Store one element, to global memory into the data cache. Another pipe needs a flag from S."""
    return plans.ScalarStore(dst, e)


@instructions.define("LD_DEV", pipe=SCALAR_PIPE, forwards=True)
def load_past_cache(target: Target, r: Register, src: Global) -> plans.ScalarLoad:
    """Load one element from global memory itself, whatever the data cache holds."""
    return plans.ScalarLoad(r, src, cached=False)


@instructions.define("ST_DEV", pipe=SCALAR_PIPE, forwards=True)
def store_past_cache(target: Target, dst: Global, e: float) -> plans.ScalarStore:
    """Store one element to global memory itself. Put a `DSB` between it and the signal that announces it."""
    return plans.ScalarStore(dst, e, cached=False)


@instructions.define("DCCI", pipe=SCALAR_PIPE)
def flush_line(target: Target, line: Addressed, level: Level = "ALL") -> plans.CacheFlush:
    """Write back the cache line that holds an element, whole, if it is dirty; then drop it."""
    return plans.CacheFlush(line)


@instructions.define("DCCI", pipe=SCALAR_PIPE)
def flush_cache(
    target: Target, scope: Literal["ENTIRE", "ENTIRE_DATA_CACHE"], level: Level = "ALL"
) -> plans.CacheFlush:
    """Write back every dirty line, and empty the cache."""
    return plans.CacheFlush()


@instructions.define("DCCI", pipe=SCALAR_PIPE)
def flush_in_scope(
    target: Target,
    line: Addressed,
    scope: Literal["SINGLE_CACHE_LINE", "ENTIRE_DATA_CACHE"],
    level: Level = "ALL",
) -> plans.CacheFlush:
    """Either of the two, as the vendor spells it. For the entire cache the element is ignored."""
    return plans.CacheFlush(line if scope == "SINGLE_CACHE_LINE" else None)


@instructions.define("DSB", pipe=SCALAR_PIPE)
def drain(
    target: Target, scope: Literal["ALL", "DDR", "UB", "SEQ"] = "ALL"
) -> plans.CacheDrain | plans.Nothing:
    """Wait until earlier write-backs and `ST_DEV` stores have reached memory; `UB` and `SEQ` do not.

    It writes nothing back, and replaces no flag.
    """
    return plans.CacheDrain() if scope in ("ALL", "DDR") else plans.Nothing()


@instructions.define("BARRIER")
def compiler_barrier(target: Target) -> plans.Nothing:
    """A hint to the compiler. It orders nothing."""
    return plans.Nothing()


@instructions.define("NOP")
def nop(target: Target, cycles: int = 1) -> plans.Nothing:
    """Do nothing, and order nothing."""
    return plans.Nothing()
