"""Which of a host program's calls are ordered. Each takes effect at once, but on the chip a stream lags."""

from collections import defaultdict
from typing import NamedTuple

from asmvm.diagnostics.source import Location
from asmvm.model.hosts import Stream


class Call(NamedTuple):
    """A launch, a copy or the like."""

    noun: str
    place: Location
    stream: Stream
    number: int


class Streams:
    """A vector clock for each stream and for the host."""

    def __init__(self) -> None:
        self._known: defaultdict[Stream, dict[Stream, int]] = defaultdict(dict)
        self._calls = 0

    def enqueue(self, noun: str, place: Location, stream: Stream) -> Call:
        self._calls += 1
        self._learn(stream, None)
        self._known[stream][stream] = self._calls
        return Call(noun, place, stream, self._calls)

    def wait(self, waiter: Stream, stream: Stream) -> None:
        for each in list(self._known) if stream is None else [stream]:
            self._learn(waiter, each)

    def precedes(self, call: Call, stream: Stream) -> bool:
        """Whether it is over before what `stream` does next."""
        return self._known[stream].get(call.stream, 0) >= call.number

    def _learn(self, learner: Stream, teacher: Stream) -> None:
        known = self._known[learner]
        for stream, number in list(self._known[teacher].items()):
            known[stream] = max(number, known.get(stream, 0))
