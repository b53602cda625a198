"""What all the cores of one run share."""

from asmvm.checks.checker import Checker
from asmvm.checks.findings import Findings
from asmvm.hardware.cores import Core, Parts
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.machine.events import Listeners
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.options import RunOptions
from asmvm.machine.scheduler import Scheduler
from asmvm.machine.unkind_scheduler import UnkindScheduler
from asmvm.model.dtypes import Array
from asmvm.model.expressions import Evaluator
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work
from asmvm.program.sites import Program, Site
from asmvm.support.state import Cache


class Run(Parts):
    def __init__(self, program: Program, memory: GlobalMemory, options: RunOptions) -> None:
        super().__init__()
        self.options = options
        self.flushed_at_end: set[Buffer] = set()
        """The buffers of which a core still had a dirty line when it ended."""
        self.listeners = Listeners()
        self.program = program
        self.memory = memory
        self.findings = Findings(self.listeners, options.allow)
        seed = options.schedule
        self.scheduler = Scheduler(memory) if seed is None else UnkindScheduler(memory, seed)
        self.checker = Checker(program, memory, self.findings) if options.check else None
        self.linked_works: Cache[tuple[Core, Site, Work], tuple[Evaluator | None, Effect]] = Cache()
        """For a replay: what locates a work's operand in global memory, and what gives it effect."""
        self.keeps_clocks = options.check or seed is not None
        """Whether flags must carry what they order."""

    @property
    def checks_ordering(self) -> bool:
        return self.checker is not None and self.program.sync != "auto"

    def unlink(self) -> None:
        """Have every site linked afresh when control next reaches it."""
        raise NotImplementedError

    def memory_of(self, core: Core, region: Region) -> Array:
        owner = region.owner
        if isinstance(owner, Buffer):
            return self.memory.bytes_of(owner)
        return core.holder(owner.space).memory(owner.space)
