"""Flags and barriers between the pipes of one core."""

from asmvm.plugin import SCALAR_PIPE, Fault, InstructionSet, PipeName, PipeOrAll, Target, plans

instructions = InstructionSet("Ordering")

_MUTEXES = 32


def check_flag(target: Target, source: str, destination: str, event: int) -> None:
    arch = target.arch
    if (source, destination) in arch.barred_flags:
        raise Fault(
            "operand",
            f"{arch.name} has no flag from {source} to {destination}",
            help=f"write `pipe_barrier {source}`"
            if source == destination != SCALAR_PIPE
            else "go through a third pipe, or write `pipe_barrier ALL`",
            certain=True,
        )
    if not 0 <= event < arch.event_ids:
        raise Fault(
            "operand",
            f"there is no event id {event} on {arch.name}",
            help=f"use 0 to {arch.event_ids - 1}; each pair of pipes has its own ids",
            at=str(event),
        )


@instructions.define("set_flag")
def set_flag(target: Target, from_: PipeName, to: PipeName, id: int) -> plans.SetFlag:
    """Raise a flag once all earlier work of the pipe `from` is complete. A flag is one bit."""
    check_flag(target, from_, to, id)
    return plans.SetFlag(from_, to, id)


@instructions.define("wait_flag")
def wait_flag(target: Target, from_: PipeName, to: PipeName, id: int) -> plans.WaitFlag:
    """Stall the pipe `to` until the flag is up, then lower it. Issue goes on, unless `to` is S."""
    check_flag(target, from_, to, id)
    return plans.WaitFlag(from_, to, id)


@instructions.define("pipe_barrier")
def pipe_barrier(target: Target, pipe: PipeOrAll) -> plans.Barrier:
    """Order a pipe's earlier work before its later work. `ALL` stalls issue until every pipe is done."""
    if pipe == SCALAR_PIPE:
        raise Fault(
            "operand",
            "there is no barrier on S",
            help="remove it: scalar instructions keep their order; another pipe needs a flag from S",
            certain=True,
        )
    return plans.Barrier(pipe)


@instructions.define("TSYNC")
def tsync(target: Target, pipe: PipeOrAll) -> plans.Barrier:
    """The tile library's `pipe_barrier`, given the pipe of the operation. Some chips take only some pipes."""
    return pipe_barrier(target, pipe)


def _check_mutex(number: int) -> None:
    if not 0 <= number < _MUTEXES:
        raise Fault(
            "operand", f"there is no buffer id {number}", help=f"use 0 to {_MUTEXES - 1}", at=str(number)
        )


@instructions.define("get_buf")
def get_buf(target: Target, pipe: PipeName, id: int) -> plans.AcquireLock:
    """Stall `pipe` until the previous `rls_buf` of this id has run. It does not order a pipe with itself."""
    _check_mutex(id)
    return plans.AcquireLock(pipe, id)


@instructions.define("rls_buf")
def rls_buf(target: Target, pipe: PipeName, id: int) -> plans.ReleaseLock:
    """Release an id once all earlier work of `pipe` is complete."""
    _check_mutex(id)
    return plans.ReleaseLock(pipe, id)
