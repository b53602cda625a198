"""Long arrays that repeat one pattern, and cost time and memory only where they are touched.

The pattern's pages are mapped again and again, copy-on-write. The result is an ordinary array, so nothing
that reads global memory has to ask first whether its bytes are there yet.
"""

import ctypes
import mmap
import os
import sys

import numpy as np

from asmvm.model.dtypes import Array

PERIOD_BYTES = 17 << 16
"""Whole pages on every system. The odd factor keeps rows that are a power of two apart from being equal."""

_MAP_FIXED = 0x10
"""The same on Linux, macOS and the BSDs. Python's `mmap` cannot choose an address, so it lacks the name."""


def periodic(pattern: Array, size: int) -> Array:
    """`np.resize(pattern, size)` for a pattern of `PERIOD_BYTES`. Raises `OSError` if there is no room."""
    if sys.platform == "win32":
        return np.resize(pattern, size)
    # Most runs have no long array, and start sooner without this module.
    import tempfile

    length = size * pattern.itemsize
    # It owns the addresses, and unmaps them all once the last view of it is gone.
    memory = np.frombuffer(mmap.mmap(-1, length, mmap.MAP_PRIVATE), np.uint8)
    map_at = ctypes.CDLL(None, use_errno=True).mmap
    map_at.argtypes = (
        ctypes.c_void_p,
        ctypes.c_size_t,
        ctypes.c_int,
        ctypes.c_int,
        ctypes.c_int,
        ctypes.c_long,
    )
    map_at.restype = ctypes.c_void_p
    access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED
    with tempfile.TemporaryFile() as file:
        file.write(pattern.view(np.uint8).data)
        file.flush()
        first, end = memory.ctypes.data, memory.ctypes.data + length
        for start in range(first, end, PERIOD_BYTES):
            if map_at(start, min(PERIOD_BYTES, end - start), access, flags, file.fileno(), 0) != start:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return memory.view(pattern.dtype)
