"""The elementwise operations that a `memory` routine makes of several steps.

Each function takes the work of the plain operation, whose inputs are the source tiles in order, and adds
the routine's scratch, barriers and flags, and what its order of accesses forbids.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from asmvm.plugin import BLOCK_BYTES, DEBUG_ASSERT, Array, Fault, Region, Target, Tile, Work, flows
from asmvm_isa.numeric import remainders
from asmvm_isa.operands import round_up, rows_of_bits, scratch_bytes
from asmvm_isa.steps import REPEAT_BYTES
from asmvm_isa.tile.elementwise.rules import remainder_scratch_words
from asmvm_isa.tile.routines import finished_on_scalar_unit, overrunning_scratch, through_scalar_unit


class Call(NamedTuple):
    """What a routine is given besides the tiles of its work."""

    target: Target
    dst: Tile
    scalar: Array | None
    tmp: Tile | None


Routine = Callable[[Work, Call], Work]


def on_scalar_unit(work: Work, call: Call) -> Work:
    """A loop of scalar loads and stores, between a flag from V and one back."""
    return through_scalar_unit(work)


def spreads_scalar_first(work: Work, call: Call) -> Work:
    """It fills `dst` with the number, runs a barrier, and only then reads the source."""
    return replace(work, written_early=work.outputs, overlap="never")


def divide(work: Work, call: Call) -> Work:
    return (spreads_scalar_first if call.dst.dtype.is_float else on_scalar_unit)(work, call)


def _is_in_place(work: Work, source: int = 0) -> bool:
    return work.outputs[0].offset == work.inputs[source].offset


def truncated_remainder(work: Work, call: Call) -> Work:
    """The quotient is built in `dst`, and both sources are read again after that."""
    early = work.inputs if call.scalar is None else []
    return replace(work, read_early=early, written_early=work.outputs, overlap="never", barrier_after=True)


def floored_remainder(work: Work, call: Call) -> Work:
    """The product is built in `dst`, and both sources are read again after that."""
    has_divisor_tile = call.scalar is None
    words = (
        remainder_scratch_words(call.dst.owner.capacity[1]) if has_divisor_tile else work.outputs[0].shape[1]
    )
    scratch = [scratch_bytes(call.tmp, words * call.dst.dtype.size)] if call.tmp else []
    is_float = call.dst.dtype.is_float
    faults: list[Fault] = []
    if call.tmp and has_divisor_tile:
        # Where the sign bits go, it first spreads their address: over a repeat, or for integers over a row.
        spread = REPEAT_BYTES if is_float else call.dst.columns * call.dst.dtype.size
        reach = max(words * call.dst.dtype.size, call.dst.owner.capacity[1] * call.dst.dtype.size + spread)
        scratch, faults = overrunning_scratch(call.target, call.tmp, reach)
    work = replace(work, scratch=scratch, faults=faults, overlap="never", barrier_after=True)
    work.read_early = [] if is_float and not has_divisor_tile else work.inputs
    # The first step divides into `tmp` or spreads the number there, and converts integers where they lie.
    work.written_early = [
        *(scratch if is_float or not has_divisor_tile else []),
        *([] if is_float else work.inputs),
    ]
    return work if is_float else _converting_sources(work, call.scalar)


def _converting_sources(work: Work, scalar: Array | None) -> Work:
    """Integers are converted to f32 where they lie, and only the dividend is converted back."""
    (result,), (dividend, *divisor) = work.outputs, work.inputs

    def kernel(a: Array, *rest: Array) -> None:
        *b, out, new_a = rest
        remainders.integer_through_quotient(a, b[0] if scalar is None else scalar, out)
        new_a[...] = remainders.through_f32(a)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, Array]:
        return flows.by_element(undefined, values), undefined[0] != 0

    # Every source is also written, so any overlap is one with a result or with scratch.
    scratch = [*work.scratch, *divisor]
    return replace(work, kernel=kernel, outputs=[result, dividend], flow=flow, scratch=scratch, overlap="any")


def exclusive_or(work: Work, call: Call) -> Work:
    """`(a | b) & ~(a & b)`, with the first term in `tmp`."""
    scratch = _like_result(work, call)
    if call.scalar is not None:
        return replace(work, scratch=scratch, written_early=scratch, overlap="never")
    faults = []
    if _is_in_place(work, 0) or _is_in_place(work, 1):
        message = (
            f"a debug build of {call.target.mnemonic} on {call.target.arch.name} refuses to work in place"
        )
        hint = "give the result a tile of its own"
        faults.append(Fault(DEBUG_ASSERT, message, help=hint, at=call.dst.name, severity="warning"))
    return replace(work, scratch=scratch, read_early=work.inputs, written_early=scratch, faults=faults)


def parametric_relu(work: Work, call: Call) -> Work:
    """The product goes to `dst` before `a` is compared; `tmp` holds that mask and one row more."""
    rows, columns = work.outputs[0].shape
    scratch = []
    if call.tmp:
        # The compare stores the bits of whole repeats.
        room = 8 * (call.tmp.columns if call.tmp.is_window else call.tmp.capacity[1])
        stored = min(round_up(columns, REPEAT_BYTES // call.dst.dtype.size), room)
        scratch = [rows_of_bits(call.tmp, rows + 1, max(stored, columns))]
    a, b = work.inputs
    return replace(
        work,
        scratch=scratch,
        # Another region than the input, because the last select reads `a` again.
        read_early=[a.reshaped(*a.shape), b],
        written_early=work.outputs,
        overlap="never" if _is_in_place(work) else "exact",
    )


def reciprocal_root(work: Work, call: Call) -> Work:
    """With `tmp` it takes the root, and then divides a block of ones by it."""
    if call.tmp is None:
        return work
    scratch = [scratch_bytes(call.tmp, BLOCK_BYTES)]
    return replace(work, scratch=scratch, read_early=work.inputs, written_early=[*work.outputs, *scratch])


def power(work: Work, call: Call) -> Work:
    """V takes `exp(b * ln(a))`; S then reads the sources again, to mend zeros and signs."""
    if not call.dst.dtype.is_float:
        return on_scalar_unit(work, call)
    scratch = _like_result(work, call)
    needs_sources = call.scalar is None or call.scalar % 2 == 1
    return replace(
        finished_on_scalar_unit(work),
        scratch=scratch,
        read_early=work.inputs[:1],
        written_early=scratch,
        overlap="never" if needs_sources else "exact",
    )


def _like_result(work: Work, call: Call) -> list[Region]:
    tmp, result = call.tmp, work.outputs[0]
    if tmp is None:
        return []
    if tmp.dtype is result.dtype:
        return [tmp.shaped(*result.shape)]
    return [scratch_bytes(tmp, result.size * result.dtype.size)]
