"""Moving data between UB and registers."""

from typing import Literal

from asmvm.model.register_work import Fence, Lanes, Load, Store
from asmvm.plugin import BLOCK_BYTES, InstructionSet, Target
from asmvm_isa.register.operands import Mask, Pointer, Reg, lanes

instructions = InstructionSet("Register loads and stores")


@instructions.define("RLOAD", pipe="V")
def load(target: Target, v: Reg, src: Pointer, dist: Literal["norm"] = "norm") -> Load:
    """Load a whole vector. It may read past its tile."""
    return Load(src, target.arch.vector_bytes, BLOCK_BYTES, [lanes(v)])


@instructions.define("RSTORE", pipe="V")
def store(target: Target, dst: Pointer, v: Reg, p: Mask) -> Store:
    """Store the lanes that `p` has on."""
    return Store(dst, target.arch.vector_bytes, BLOCK_BYTES, [lanes(v)], mask=Lanes(p, v.dtype))


@instructions.define("mem_bar", pipe="V")
def fence(target: Target, earlier: Literal["VEC_STORE"], later: Literal["VEC_LOAD"]) -> Fence:
    """Order earlier accesses of one kind before later ones of another."""
    return Fence(["vector store"], ["vector load"])
