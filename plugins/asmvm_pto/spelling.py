"""How a `.pto` file writes the flags and barriers that helps propose."""

import re

from asmvm.plugin import Location, fixes, plans
from asmvm_isa.sync.spelling import AssemblySpelling

_OTHER_HALVES = {"set_flag": "wait_flag", "record_event": "wait_event"}
_OTHER_HALVES |= {wait: set_ for set_, wait in _OTHER_HALVES.items()}
_FLAG = re.compile(rf"pto\.({'|'.join(_OTHER_HALVES)})(\w*\s*\[.*\])")


class PtoSpelling(AssemblySpelling):
    def plan(self, plan: plans.Plan | fixes.CrossFlag) -> str:
        match plan:
            case plans.FlagPlan(source, destination, event):
                verb = "set" if isinstance(plan, plans.SetFlag) else "wait"
                return f"pto.{verb}_flag[<PIPE_{source}>, <PIPE_{destination}>, <EVENT_ID{event}>]"
            case plans.Barrier(pipe):
                return f"pto.barrier <PIPE_{pipe}>"
            case fixes.CrossFlag(pipe, event, waits, False):
                return f"pto.sync.{'wait' if waits else 'set'} <PIPE_{pipe}>, {event}"
        return super().plan(plan)

    def other_half(self, location: Location) -> str:
        found = _FLAG.search(location.source.lines[location.line - 1].partition("//")[0])
        return f"pto.{_OTHER_HALVES[found[1]]}{found[2]}" if found else ""
