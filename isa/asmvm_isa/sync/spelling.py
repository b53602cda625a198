"""How assembly writes what helps and `sync` propose."""

from asmvm.model.fixes import CrossFlag, Role, Spelling
from asmvm.model.plans import (
    AcquireLock,
    Barrier,
    CacheDrain,
    CacheFlush,
    Plan,
    ReleaseLock,
    SetFlag,
    WaitFlag,
)
from asmvm.model.register_work import Fence
from asmvm.plugin import Architecture

_MNEMONICS: dict[Role, str] = {
    "set flag": "set_flag",
    "wait flag": "wait_flag",
    "fence": "mem_bar",
    "wait for cores": "wait_cross_flag",
    "core barrier": "SYNCALL",
    "load": "LD",
    "store": "ST",
    "uncached load": "LD_DEV",
    "uncached store": "ST_DEV",
    "flush": "DCCI",
    "drain": "DSB",
    "push": "TPUSH",
    "pop": "TPOP",
    "free": "TFREE",
    "clear tile": "TEXPANDS",
    "place tile": "TASSIGN",
    "set valid shape": "TSETVALID",
}


class AssemblySpelling(Spelling):
    def plan(self, plan: Plan | CrossFlag) -> str:
        match plan:
            case SetFlag(source, destination, event):
                return f"set_flag {source}, {destination}, {event}"
            case WaitFlag(source, destination, event):
                return f"wait_flag {source}, {destination}, {event}"
            case Barrier(pipe):
                return f"pipe_barrier {pipe}"
            case AcquireLock(pipe, number):
                return f"get_buf {pipe}, {number}"
            case ReleaseLock(pipe, number):
                return f"rls_buf {pipe}, {number}"
            case CrossFlag(pipe, event, waits, among_alike):
                return f"{'wait' if waits else 'set'}_cross_flag {pipe}, {event}" + ", mode=1" * among_alike
            case Fence([earlier], [later]):
                kinds = [kind.replace("vector", "vec").replace(" ", "_").upper() for kind in (earlier, later)]
                return f"mem_bar {', '.join(kinds)}"
            case CacheFlush(None):
                return "DCCI ENTIRE"
            case CacheDrain():
                return "DSB ALL"
        return super().plan(plan)

    def statement(self, plan: Plan | CrossFlag) -> str:
        """The operands of a set line up with those of a wait."""
        return self.plan(plan).replace("set_flag ", "set_flag  ")

    def role(self, role: Role, operand: str = "") -> str:
        return f"{_MNEMONICS[role]} {operand}".rstrip()

    def is_offered(self, role: Role, arch: Architecture) -> bool:
        return arch.offers(_MNEMONICS[role])
