"""What all the cores of one run share."""

from asmvm.checks.checker import Checker
from asmvm.checks.findings import Findings
from asmvm.hardware.agenda import Agenda
from asmvm.hardware.cores import Core, Parts
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.unkind import UnkindAgenda
from asmvm.model.dtypes import Array
from asmvm.model.program import Program
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer


class Run(Parts):
    def __init__(
        self, program: Program, memory: GlobalMemory, *, check: bool, flush_at_end: bool, schedule: int | None
    ) -> None:
        super().__init__()
        self.flush_at_end = flush_at_end
        self.program = program
        self.memory = memory
        self.findings = Findings()
        self.agenda = Agenda(memory) if schedule is None else UnkindAgenda(memory, schedule)
        self.checker = Checker(program, memory, self.findings) if check else None

    def memory_of(self, core: Core, region: Region) -> Array:
        owner = region.owner
        return self.memory.bytes_of(owner) if isinstance(owner, Buffer) else core.memory(owner.space)
