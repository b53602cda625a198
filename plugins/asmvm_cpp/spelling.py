"""How C++ writes what helps and `sync` propose."""

import re
from collections.abc import Sequence

from asmvm.plugin import Architecture, DType, Fence, Location, Source, fixes, plans
from asmvm_cpp import phrases
from asmvm_cpp.statements import Statements
from asmvm_isa.traits import CrossCoreFlags

_NAMES: dict[fixes.Role, str] = {
    "set flag": "set_flag",
    "wait flag": "wait_flag",
    "fence": "LocalMemBar",
    "wait for cores": "wait_flag_dev",
    "core barrier": "SYNCALL()",
    "load": "p[i]",
    "store": "p[i] = x",
    "uncached load": "ld_dev",
    "uncached store": "st_dev",
    "flush": "dcci",
    "drain": "dsb",
    "push": "TPUSH",
    "pop": "TPOP",
    "free": "TFREE",
    "clear tile": "TEXPANDS",
    "place tile": "TASSIGN",
    "set valid shape": "SetValidShape",
    "declare queue": "InitBuffer",
    "allocate": "AllocTensor",
    "enqueue": "EnQue",
    "dequeue": "DeQue",
    "free buffer": "FreeTensor",
    "drain queue": "FreeAllEvent",
    "take lock": "get_buf",
}
_ASCEND_C_NAMES: dict[fixes.Role, str] = {
    "set flag": "SetFlag",
    "wait flag": "WaitFlag",
    "wait for cores": "CrossCoreWaitFlag",
    "core barrier": "SyncAll()",
    "load": "GetValue",
    "store": "SetValue",
    "uncached load": "ReadGmByPassDCache",
    "uncached store": "WriteGmByPassDCache",
    "flush": "DataCacheCleanAndInvalid",
    "drain": "DataSyncBarrier",
    "clear tile": "Duplicate",
}
_HARD_EVENTS = """
    MTE2_MTE1 MTE1_MTE2 MTE1_M M_MTE1 MTE2_V V_MTE2 MTE3_V V_MTE3 MTE3_MTE1 MTE1_MTE3 MTE2_M M_MTE2 M_FIX
    FIX_M MTE3_MTE2 MTE2_MTE3 S_V V_S S_MTE2 MTE2_S S_MTE3 MTE3_S MTE2_FIX FIX_MTE2 FIX_S M_S FIX_MTE3
    MTE1_FIX FIX_MTE1
""".split()  # noqa: SIM905
"""Between other pipes, Ascend C has only the compiler's `set_flag`."""
_INSTRUCTIONS: dict[fixes.Role, str] = {
    "flush": "DCCI",
    "uncached load": "LD_DEV",
    "uncached store": "ST_DEV",
    "take lock": "get_buf",
}
"""For the roles that only some chips have."""
_ACCESSES = {
    "vector load": "VEC_LOAD",
    "vector store": "VEC_STORE",
    "scalar load": "SCALAR_LOAD",
    "scalar store": "SCALAR_STORE",
}
_OTHER_HALVES = {"set_flag": "wait_flag", "SetFlag": "WaitFlag"}
_OTHER_HALVES |= {wait: set_ for set_, wait in _OTHER_HALVES.items()}
_FLAG_CALL = re.compile(rf"((?:\w*::)*)({'|'.join(_OTHER_HALVES)})( ?[<(].*;)")
_AMONG_VECTOR_CORES, _CUBE_AND_VECTORS = 1, 2


class CppSpelling(fixes.Spelling):
    amends = True

    def __init__(self, arch: Architecture) -> None:
        self._wait_names_pipe = not arch.trait(CrossCoreFlags).wait_stalls_issue

    def plan(self, plan: plans.Plan | fixes.CrossFlag) -> str:
        match plan:
            case plans.SetFlag(source, destination, event):
                return f"set_flag(PIPE_{source}, PIPE_{destination}, {_event(event)})"
            case plans.WaitFlag(source, destination, event):
                return f"wait_flag(PIPE_{source}, PIPE_{destination}, {_event(event)})"
            case plans.Barrier(pipe):
                return f"pipe_barrier(PIPE_{pipe})"
            case plans.AcquireLock(pipe, number):
                return f"get_buf(PIPE_{pipe}, {number}, 0)"
            case plans.ReleaseLock(pipe, number):
                return f"rls_buf(PIPE_{pipe}, {number}, 0)"
            case fixes.CrossFlag(pipe, event, True):
                return f"wait_flag_dev({f'PIPE_{pipe}, ' * self._wait_names_pipe}{event})"
            case fixes.CrossFlag(pipe, event, False, among_alike):
                mode = _AMONG_VECTOR_CORES if among_alike else _CUBE_AND_VECTORS
                return f"ffts_cross_core_sync(PIPE_{pipe}, 1 | ({mode} << 4) | ({event} << 8))"
            case Fence([earlier], [later]):
                kinds = ", ".join(f"AscendC::Reg::MemType::{_ACCESSES[each]}" for each in (earlier, later))
                return f"AscendC::Reg::LocalMemBar<{kinds}>()"
            case plans.CacheFlush(None):
                return "dcci((__gm__ void*)0, ENTIRE_DATA_CACHE)"
            case plans.CacheDrain():
                return "dsb(DSB_ALL)"
        return super().plan(plan)

    def statement(self, plan: plans.Plan | fixes.CrossFlag) -> str:
        return f"{self.plan(plan)};"

    def other_half(self, location: Location) -> str:
        statement = Statements(location.source).at(location)
        text = " ".join(location.source.text[statement.start : statement.end].split()) if statement else ""
        call = _FLAG_CALL.fullmatch(text)
        return f"{call[1]}{_OTHER_HALVES[call[2]]}{call[3]}" if call else ""

    def role(self, role: fixes.Role, operand: str = "") -> str:
        if not operand:
            return _NAMES[role]
        if role == "flush":
            return f"dcci(&{operand}, SINGLE_CACHE_LINE);"
        return f"{_NAMES[role]}({operand}{', tile' * (role != 'free')})"

    def is_offered(self, role: fixes.Role, arch: Architecture) -> bool:
        return role not in _INSTRUCTIONS or arch.offers(_INSTRUCTIONS[role])

    def place(self, location: Location, *, after: bool = False) -> str:
        statements = Statements(location.source)
        if not (statement := statements.at(location)):
            return super().place(location, after=after)
        line = statements.line_of(statement.end if after else statement.start)
        where = super().place(location._replace(line=line), after=after)
        if not statements.has_own_lines(statement):
            where = f"just {'after' if after else 'before'} `{statements.opening(statement)}` on line {line}"
        return where + ", in braces with it" * statement.lacks_braces

    def reworded(self, text: str) -> str:
        return phrases.in_cpp(text)

    def amended(self, source: Source, added: Sequence[fixes.Fix]) -> str:
        return Statements(source).with_lines(
            [(fix.location, fix.after, [self._line(plan) for plan in fix.plans]) for fix in added]
        )

    def _line(self, plan: plans.Plan | fixes.CrossFlag | fixes.Turn) -> str:
        if not isinstance(plan, fixes.Turn):
            return self.statement(plan)
        name, period, advances = plan
        return f"{name} = ({name} + 1) % {period};" if advances else f"int {name} = 0;"


class AscendCSpelling(CppSpelling):
    def plan(self, plan: plans.Plan | fixes.CrossFlag) -> str:
        match plan:
            case plans.FlagPlan(source, destination, event) if f"{source}_{destination}" in _HARD_EVENTS:
                call = f"{type(plan).__name__}<AscendC::HardEvent::{source}_{destination}>"
                return f"AscendC::{call}({_event(event)})"
            case plans.Barrier(pipe):
                return f"AscendC::PipeBarrier<PIPE_{pipe}>()"
            case plans.AcquireLock(pipe, number):
                return f"AscendC::Mutex::Lock<PIPE_{pipe}>({number})"
            case plans.ReleaseLock(pipe, number):
                return f"AscendC::Mutex::Unlock<PIPE_{pipe}>({number})"
            case fixes.CrossFlag(pipe, event, waits, among_alike):
                mode = _AMONG_VECTOR_CORES if among_alike else _CUBE_AND_VECTORS
                return f"AscendC::CrossCore{'Wait' if waits else 'Set'}Flag<{mode}, PIPE_{pipe}>({event})"
            case plans.CacheDrain():
                return "AscendC::DataSyncBarrier<AscendC::MemDsbT::ALL>()"
        return super().plan(plan)

    def role(self, role: fixes.Role, operand: str = "") -> str:
        return (
            _ASCEND_C_NAMES[role] if role in _ASCEND_C_NAMES and not operand else super().role(role, operand)
        )

    def instruction(self, mnemonic: str, location: Location) -> str:
        call = re.match(r"(?:\w+::)*(\w+)\s*(?:<[^()]*>)?\(", location.text)
        return call[1] if call else mnemonic

    def queue_call(self, role: fixes.Role, queue: str, tile: str, dtype: DType) -> str:
        if role in ("allocate", "dequeue"):
            return f"{tile} = {queue}.{self.role(role)}<{phrases.type_name(dtype.name)}>();"
        return f"{queue}.{self.role(role)}({tile});"

    def reworded(self, text: str) -> str:
        return phrases.in_ascend_c(text)


def _event(event: object) -> str:
    if isinstance(event, int):
        return f"EVENT_ID{event}"
    return f"(event_t){event}" if str(event).isidentifier() else f"(event_t)({event})"
