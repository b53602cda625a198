"""Signals between devices: 32-bit integers in global memory."""

import operator
from typing import Annotated, Literal

from asmvm.plugin import SCALAR_PIPE, Element, InstructionSet, Region, Register, Takes, Target, Tensor, plans
from asmvm_isa.dtypes import I32

instructions = InstructionSet("Signals between devices")

Sent = Annotated[Tensor, Takes(signal=True, aligned=False)]
Awaited = Annotated[Tensor, Takes(signal=True, aligned=False, written=False)]
Comparison = Literal["eq", "ne", "gt", "ge", "lt", "le"]

_CONDITIONS = {
    "eq": "",
    "ne": "other than ",
    "gt": "above ",
    "ge": "at least ",
    "lt": "below ",
    "le": "at most ",
}


@instructions.define("TNOTIFY", pipe=SCALAR_PIPE)
def notify(target: Target, signal: Sent, value: int, op: Literal["set", "add"] = "set") -> plans.Series:
    """Set the first element of `signal`, or add to it atomically. Then wait for memory and all pipes.

    It does not wait first: a copy that it announces needs `pipe_barrier ALL` before it. `set` goes through
    the data cache and writes the whole line back, so signals that different cores set need a line each.
    """
    return plans.Series(notification(signal, value, op), [_aligned(signal.flat(1))])


def notification(signal: Tensor, value: int, op: Literal["set", "add"]) -> list[plans.Step]:
    element, number = Element(signal.owner, I32, 0), I32.scalar(value)
    store: plans.Step = plans.ScalarStore(element, int(number), is_signal=True)
    if op == "add":
        store = plans.ScalarUpdate(None, element, lambda old: old + number, is_signal=True)
    flush = plans.CacheFlush(element)
    return [flush, store, flush, plans.CacheDrain(), plans.Barrier(plans.ALL_PIPES)]


@instructions.define("TWAIT", pipe=SCALAR_PIPE)
def wait(target: Target, signals: Awaited, value: int, cmp: Comparison = "eq") -> plans.Series:
    """Stall issue until an element, or every element of a window, compares so with `value`.

    What is ordered before the signals that it sees comes before all that follows. It refreshes only the
    cache lines of the signals.
    """
    return _awaiting(signals, value, cmp, None)


@instructions.define("TTEST", pipe=SCALAR_PIPE)
def test(target: Target, r: Register, signals: Awaited, value: int, cmp: Comparison = "eq") -> plans.Series:
    """As TWAIT, but look only once, and set `r` to 1 if all compare so, or else to 0."""
    return _awaiting(signals, value, cmp, r)


def _awaiting(signals: Tensor, value: int, cmp: Comparison, register: Register | None) -> plans.Series:
    region = _aligned(signals.flat(1) if signals.is_address else signals.reshaped(signals.size))
    compare, wanted = getattr(operator, cmp), int(I32.scalar(value))
    step = plans.AwaitSignals(
        region, lambda seen: compare(seen, wanted), f"{_CONDITIONS[cmp]}{wanted}", register
    )
    return plans.Series([step], [region])


def _aligned(region: Region) -> Region:
    region.alignment = I32.size
    return region
