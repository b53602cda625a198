"""The two finer ways in which pipes of one core hand storage over: mutexes and the unit flag."""

from collections.abc import Sequence

from asmvm.hardware.clocks import NOTHING, Token
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Awaitable, Pipe, Semaphore
from asmvm.support.state import State


class Release(Semaphore):
    """One release of a lock, which the next to acquire it waits for."""

    title = "the release of this buffer id"

    def __init__(self, moment: Moment) -> None:
        super().__init__()
        self.moment = moment


class Mutex(State):
    """Its ownership follows the order of issue."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.restart()

    def restart(self) -> None:
        self.holder: Moment | None = None
        self.release: Release | None = None


class FullBits(Awaitable):
    """One bit for each granule of a memory, which the producer sets and the consumer clears."""

    title = "the unit flag"

    def __init__(self) -> None:
        super().__init__()
        self.bits: dict[int, tuple[bool, Token]] = {}

    def restart(self) -> None:
        self.bits.clear()

    def tokens(self, granules: Sequence[int], full: bool, pipe: Pipe) -> list[Token] | None:
        """What made them full, or empty; `None` while one of them is not."""
        states = [self.bits.get(granule, (False, NOTHING)) for granule in granules]
        if any(is_full != full for is_full, _ in states):
            self.hold(pipe)
            return None
        return list({id(token): token for _, token in states}.values())

    def flip(self, granules: Sequence[int], full: bool, token: Token) -> None:
        self.bits.update(dict.fromkeys(granules, (full, token)))
        self.wake()
