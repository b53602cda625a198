"""Flags and barriers between cores."""

from typing import Literal

from asmvm.plugin import SCALAR_PIPE, Fault, InstructionSet, OneOf, PipeName, Target, measures, plans, when
from asmvm_isa.libraries import tile_routines
from asmvm_isa.traits import CrossCoreFlags, TileRoutines

instructions = InstructionSet("Ordering between cores")

_ALL_BLOCKS, _VECTOR_CORES, _CUBE_AND_VECTORS, _CUBE_AND_ONE_VECTOR = 0, 1, 2, 4
_CUBES_MEET, _VECTORS_ARRIVE, _VECTORS_LEAVE, _VECTORS_MEET = 11, 12, 13, 14
"""The ids that `SYNCALL` uses."""


def _checked(target: Target, event: int, mode: int) -> CrossCoreFlags:
    flags = target.arch.trait(CrossCoreFlags)
    if mode not in flags.modes:
        modes = ", ".join(map(str, flags.modes))
        raise Fault(
            "operand", f"{target.arch.name} has no mode {mode}", help=f"use one of {modes}", at="mode"
        )
    ids = flags.ids * (2 if mode == _CUBE_AND_ONE_VECTOR else 1)
    if not 0 <= event < ids:
        raise Fault(
            "operand", f"there is no cross-core id {event}", help=f"use 0 to {ids - 1}", at=str(event)
        )
    return flags


def _positions(target: Target, core: int, *, alike: bool) -> tuple[int, ...]:
    return tuple(other for other, kind in enumerate(target.cores) if (kind == target.cores[core]) == alike)


def _channel(target: Target, core: int, event: int, mode: int) -> plans.Channel:
    if mode != _CUBE_AND_ONE_VECTOR:
        return plans.Channel(f"cross-core flag {event}", f"set_cross_flag PIPE, {event}", event)
    sender = f"set_cross_flag PIPE, {_facing(target, core, event)}, mode={mode}"
    return plans.Channel(f"cross-core flag {event} of mode {mode}", sender, event)


def _facing(target: Target, core: int, event: int) -> int:
    """The id by which the other side knows a flag of mode 4."""
    ids, kind = target.arch.trait(CrossCoreFlags).ids, target.cores[core]
    return event % ids if kind == "cube" else event + target.cores[:core].count(kind) * ids


def _missing_id(target: Target, core: int, event: int) -> Fault | None:
    ids = target.arch.trait(CrossCoreFlags).ids
    if target.cores[core] == "cube" or event < ids:
        return None
    return Fault("operand", f"a vector core has no id {event}", help=f"use 0 to {ids - 1}", at=str(event))


def _signalled(target: Target, core: int, event: int, mode: int) -> plans.Rendezvous | Fault:
    senders, others = _positions(target, core, alike=True), _positions(target, core, alike=False)
    receivers = None if mode == _ALL_BLOCKS else senders if mode == _VECTOR_CORES else others
    if receivers == () or (mode == _VECTOR_CORES and target.cores[core] == "cube"):
        return Fault(
            "operand",
            f"mode {mode} has no other core to signal here",
            help="mode 0 signals other blocks, mode 1 joins vector cores, "
            "and modes 2 and 4 need both `.core cube` and `.core vector`",
        )
    if mode != _CUBE_AND_ONE_VECTOR:
        return plans.Rendezvous(_channel(target, core, event, mode), senders, receivers)
    if event >= len(others) * target.arch.trait(CrossCoreFlags).ids:
        return Fault(
            "operand", f"id {event} faces a second vector core, and this block has one", at=str(event)
        )
    receiver = others[event // target.arch.trait(CrossCoreFlags).ids]
    return plans.Rendezvous(
        _channel(target, receiver, _facing(target, core, event), mode), (core,), (receiver,)
    )


_SET_RULES = tile_routines(
    *when(
        OneOf(measures.value("mode"), (_ALL_BLOCKS, _VECTOR_CORES, _CUBE_AND_VECTORS)),
        OneOf(
            measures.keyword("pipe"),
            "V M MTE1 MTE2 MTE3 FIX",
            help="set it on another pipe of this core, after a flag from S to that pipe",
        ),
    )
)


@instructions.define("set_cross_flag", rules=[_SET_RULES])
def set_cross_flag(
    target: Target, pipe: PipeName, id: int, mode: int = _CUBE_AND_VECTORS
) -> plans.SignalCores:
    """Once `pipe` has finished its earlier work, count up a flag on other cores. It counts to 15.

    Mode 0 joins the cores of this kind in all blocks, and mode 1 the vector cores of one block: each
    gets a credit when all have set. In mode 2 the cube core credits both vector cores, and gets one
    credit when both have set. Mode 4, on 3510, joins the cube core and one vector core; the cube
    core's ids from 16 on face the second.
    """
    flags = _checked(target, id, mode)
    cores = range(len(target.cores))
    rendezvous = [_missing_id(target, core, id) or _signalled(target, core, id, mode) for core in cores]
    return plans.SignalCores(pipe, rendezvous, mode, flags.most_credits)


@instructions.define("ST_CROSS_FLAG")
def store_cross_flag(target: Target, id: int, mode: int = _CUBE_AND_VECTORS) -> plans.SignalCores:
    """`set_cross_flag` from S, which stores the message to the flags' own address. It waits for no pipe."""
    return set_cross_flag(target, PipeName(SCALAR_PIPE), id, mode)


@instructions.define("wait_cross_flag")
def wait_cross_flag(target: Target, pipe: PipeName, id: int, mode: int | None = None) -> plans.WaitCores:
    """Wait for a credit on a flag, and take it. On 2201 this stalls issue; on 3510 only `pipe`.

    With no `mode` it takes a credit of mode 0, 1 or 2. On 3510 a `mode` must be that of the set.
    """
    family = _CUBE_AND_VECTORS if mode is None else mode
    flags = _checked(target, id, family)
    stalled = SCALAR_PIPE if flags.wait_stalls_issue else pipe
    needed = None if flags.wait_stalls_issue or _is_ideal(target) else mode
    cores = range(len(target.cores))
    channels = [_missing_id(target, core, id) or _channel(target, core, id, family) for core in cores]
    return plans.WaitCores(stalled, channels, needed)


def _is_ideal(target: Target) -> bool:
    return target.arch.trait(TileRoutines).style == "ideal"


def _awaited_by_sync_all(target: Target, is_mixed: bool, core: int) -> list[plans.Channel]:
    """The flags that the routine waits for. Within a block it uses mode 4, if the chip has that."""
    flags, is_cube = target.arch.trait(CrossCoreFlags), target.cores[core] == "cube"
    if _is_ideal(target):
        return []
    awaited = [(_CUBES_MEET, _ALL_BLOCKS)] if is_cube else [] if is_mixed else [(_VECTORS_MEET, _ALL_BLOCKS)]
    if is_mixed:
        mode = _CUBE_AND_ONE_VECTOR if _CUBE_AND_ONE_VECTOR in flags.modes else _CUBE_AND_VECTORS
        awaited.append((_VECTORS_ARRIVE if is_cube else _VECTORS_LEAVE, mode))
        if is_cube and mode == _CUBE_AND_ONE_VECTOR:
            awaited.append((_VECTORS_ARRIVE + flags.ids, mode))
    return [_channel(target, core, event, mode) for event, mode in awaited]


@instructions.define("SYNCALL")
def sync_all(target: Target, cores: Literal["all", "alike"] = "all") -> plans.CoreBarrier:
    """Wait until every core of every block has finished all its earlier work. It flushes no cache.

    With `cores=alike`, only the cores of this kind take part. All the blocks must fit the chip at once.
    It uses the cross-core ids 11 to 14.
    """
    positions, has_both_kinds = tuple(range(len(target.cores))), len(set(target.cores)) > 1
    if cores == "alike" and has_both_kinds:
        channel = plans.Channel("the other cores of its kind", "SYNCALL cores=alike")
        rendezvous = [plans.Rendezvous(channel, _positions(target, core, alike=True)) for core in positions]
    else:
        advice = "; `SYNCALL cores=alike` leaves out the other kind of core" * has_both_kinds
        rendezvous = [
            plans.Rendezvous(plans.Channel("the other cores", "SYNCALL", advice=advice), positions)
        ] * len(positions)
    is_mixed = cores == "all" and has_both_kinds
    return plans.CoreBarrier(rendezvous, [_awaited_by_sync_all(target, is_mixed, core) for core in positions])
