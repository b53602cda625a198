"""How assembly writes what helps and `sync` propose."""

import re

from asmvm.plugin import Architecture, Fence, Location, fixes, plans

_MNEMONICS: dict[fixes.Role, str] = {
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
    "declare queue": ".queue",
    "allocate": "ALLOC",
    "enqueue": "ENQUE",
    "dequeue": "DEQUE",
    "free buffer": "FREE",
    "drain queue": "DRAIN_QUEUE",
    "take lock": "get_buf",
}


class AssemblySpelling(fixes.Spelling):
    def plan(self, plan: plans.Plan | fixes.CrossFlag) -> str:
        match plan:
            case plans.SetFlag(source, destination, event):
                return f"set_flag {source}, {destination}, {event}"
            case plans.WaitFlag(source, destination, event):
                return f"wait_flag {source}, {destination}, {event}"
            case plans.Barrier(pipe):
                return f"pipe_barrier {pipe}"
            case plans.AcquireLock(pipe, number):
                return f"get_buf {pipe}, {number}"
            case plans.ReleaseLock(pipe, number):
                return f"rls_buf {pipe}, {number}"
            case fixes.CrossFlag(pipe, event, waits, among_alike):
                return f"{'wait' if waits else 'set'}_cross_flag {pipe}, {event}" + ", mode=1" * among_alike
            case Fence([earlier], [later]):
                kinds = [kind.replace("vector", "vec").replace(" ", "_").upper() for kind in (earlier, later)]
                return f"mem_bar {', '.join(kinds)}"
            case plans.CacheFlush(None):
                return "DCCI ENTIRE"
            case plans.CacheDrain():
                return "DSB ALL"
        return super().plan(plan)

    def statement(self, plan: plans.Plan | fixes.CrossFlag) -> str:
        """The operands of a set line up with those of a wait."""
        return self.plan(plan).replace("set_flag ", "set_flag  ")

    def other_half(self, location: Location) -> str:
        found = re.fullmatch(r"(?i)(set|wait)_flag\s+(.*)", location.text)
        return f"{'wait_flag' if found[1].lower() == 'set' else 'set_flag '} {found[2]}" if found else ""

    def role(self, role: fixes.Role, operand: str = "") -> str:
        return f"{_MNEMONICS[role]} {operand}".rstrip()

    def is_offered(self, role: fixes.Role, arch: Architecture) -> bool:
        return arch.offers(_MNEMONICS[role])

    def counterpart(self, name: str) -> str:
        from asmvm_isa.vendor_names import counterparts  # Only a faulty program needs the tables.

        return "\n".join(counterparts().get(name, ()))
