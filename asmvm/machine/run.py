"""What all the cores of one run share."""

from asmvm.checks.checker import Checker
from asmvm.checks.findings import Findings
from asmvm.hardware.agenda import Agenda
from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.model.dtypes import Array
from asmvm.model.program import Program
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.state import State


class Run(State):
    def __init__(self, program: Program, memory: GlobalMemory, *, check: bool) -> None:
        self.program = program
        self.memory = memory
        self.findings = Findings()
        self.agenda = Agenda()
        self.checker = Checker(memory, self.findings) if check else None

    def memory_of(self, core: Core, region: Region) -> Array:
        owner = region.owner
        return self.memory.bytes_of(owner) if isinstance(owner, Buffer) else core.memory(owner.space)
