"""Saves everything that a run changes, and puts it back in place.

In place, because linked code and queued tasks refer to these very objects. `asmvm.support.state.State`
says what counts.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from asmvm.hardware.pipes import Task
from asmvm.model.dtypes import Array
from asmvm.support.state import Cache, State

_PAGE_BYTES = 1 << 16
_CHANGING = (State, Task, list, dict, set, deque, bytearray, np.ndarray)
_BYTES_PER_ENTRY = 40

Pages = list[bytes]


class Snapshot:
    """Pages of arrays that have not changed since the `previous` snapshot are shared with it."""

    def __init__(self, root: State, previous: "Snapshot | None" = None) -> None:
        self._objects: list[tuple[State, dict[str, Any]]] = []
        self._containers: list[tuple[Any, Any]] = []
        self._arrays: dict[int, tuple[Array, Pages]] = {}
        self._caches: list[Cache[Any, Any]] = []
        self._entries = 0
        seen, pending = {id(root)}, [root]
        while pending:
            for child in _changing(self._save(pending.pop(), previous)):
                if id(child) not in seen:
                    seen.add(id(child))
                    pending.append(child)

    def _save(self, value: Any, previous: "Snapshot | None") -> Iterable[Any]:
        """Save one object, and give what it refers to."""
        if isinstance(value, Task):
            return value.awaits, value.posts
        if isinstance(value, Cache):
            self._caches.append(value)
            return ()
        if isinstance(value, np.ndarray):
            if value.flags.writeable:
                earlier = previous._arrays.get(id(value)) if previous else None
                self._arrays[id(value)] = value, _pages(value, earlier[1] if earlier else None)
            return ()
        if isinstance(value, State):
            names = getattr(value, "__dict__", None) or type(value).__slots__
            attributes = {name: getattr(value, name) for name in names}
            self._objects.append((value, attributes))
            self._entries += len(attributes)
            return attributes.values()
        self._containers.append((value, value.copy()))
        self._entries += len(value) + 1
        return () if isinstance(value, bytearray) else value.values() if isinstance(value, dict) else value

    def restore(self) -> None:
        for owner, attributes in self._objects:
            for name, value in attributes.items():
                setattr(owner, name, value)
        for container, contents in self._containers:
            container.clear()
            (container.update if isinstance(container, dict | set) else container.extend)(contents)
        for array, pages in self._arrays.values():
            memory = _bytes_of(array)
            for start, page in zip(range(0, len(memory), _PAGE_BYTES), pages, strict=True):
                memory[start : start + _PAGE_BYTES] = page
        for cache in self._caches:
            cache.clear()


def total_bytes(snapshots: Iterable[Snapshot]) -> int:
    """About how much memory they hold together."""
    entries, pages = 0, {}
    for snapshot in snapshots:
        entries += snapshot._entries
        pages.update({id(page): len(page) for _, saved in snapshot._arrays.values() for page in saved})
    return entries * _BYTES_PER_ENTRY + sum(pages.values())


def _changing(values: Iterable[Any]) -> Iterable[Any]:
    # Most large containers hold only tuples, which this finds out without a step of Python for each.
    kinds = {kind for kind in set(map(type, values)) if issubclass(kind, _CHANGING)}
    return [value for value in values if type(value) in kinds] if kinds else ()


def _bytes_of(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _pages(array: Array, earlier: Pages | None) -> Pages:
    memory, pages = _bytes_of(array), []
    page = b""
    for number, start in enumerate(range(0, len(memory), _PAGE_BYTES)):
        now = bytes(memory[start : start + _PAGE_BYTES])
        # A buffer that nothing has written yet is the same page over and over.
        page = earlier[number] if earlier and earlier[number] == now else page if page == now else now
        pages.append(page)
    return pages
