"""Marks what a run changes, so that it can be saved and put back."""

from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class State:
    """An object whose attributes change during a run.

    Everything that a run changes is reachable from the machine through `State` objects, lists,
    dicts, sets, deques and arrays. Any other object, a tuple included, never changes.
    """

    __slots__ = ()


class Cache(dict[Key, Value]):
    """Holds only what can be worked out again, so it may be emptied at any time."""

    __slots__ = ()
    CAPACITY = 8192

    def keep(self, key: Key, value: Value) -> Value:
        if len(self) >= self.CAPACITY:
            self.clear()
        self[key] = value
        return value
