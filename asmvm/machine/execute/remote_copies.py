"""Copies from a core's own memory straight into that of another core of its block."""

from asmvm.checks.checker import Watcher
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Trips
from asmvm.hardware.pipes import Pipe
from asmvm.machine.execute.numpy_calls import Effect, effect_of
from asmvm.machine.run import Run
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Work
from asmvm.program.sites import Issue


def is_remote(core: Core, work: Work) -> bool:
    return not work.is_empty and _receiver(core, work) is not core


def carried_out(run: Run, core: Core, pipe: Pipe, site: Issue, work: Work) -> tuple[Watcher | None, Effect]:
    """What checks the copy and its twin, and what then gives them effect."""
    copies = [each for each in (work, work.twin) if each and not each.is_empty]
    effects = [run.listeners.effect(core, site, each, _effect(core, each)) for each in copies]
    watchers = [
        run.checker.remote_watcher(core, _receiver(core, each), pipe, site, each)
        for each in copies
        if run.checker
    ]

    def watch(trips: Trips, shift: int) -> None:
        for watcher in watchers:
            watcher(trips, shift)

    def effect(shift: int) -> None:
        for each in effects:
            each(shift)

    return watch if watchers else None, effect


def _receiver(core: Core, work: Work) -> Core:
    owner = work.outputs[0].owner if work.outputs else None
    return core.holder(owner.space, work.sub_block) if isinstance(owner, DeclaredTile) else core


def _effect(core: Core, work: Work) -> Effect:
    def memory_of(region: Region) -> Array:
        assert isinstance(region.owner, DeclaredTile)
        space = region.owner.space
        return core.holder(space, work.sub_block).memory(space)

    return effect_of(work, memory_of)
