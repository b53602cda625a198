"""Pipes whose slots lie in global memory, written out as the counters and cross-core flags of the library.

A full slot is announced on the pipe's first flag. Slots go back in batches, on its second.
"""

from asmvm_pto import placement
from asmvm_pto.lowering import Lowering, malformed, not_modelled
from asmvm_pto.scalars import ONE, ZERO, Scalar, binary, call, extreme, integer
from asmvm_pto.values import Pointer, Scalars, View
from asmvm_pto.views import declare_view, make_room

_SECOND_VECTOR = 16
"""What the cube core adds to a flag's id to reach the second vector core."""


class Ring:
    """One core's end of one direction of a pipe."""

    def __init__(self, lowering: Lowering, base: Pointer, slots: int, slot_bytes: int, flag: int) -> None:
        element = placement.bytes_of(base.buffer.dtype)
        if slot_bytes % element:
            raise malformed(f"has a `slot_size` that is no whole number of {base.buffer.dtype}")
        self._lowering, self._base, self._slots, self._flag = lowering, base, slots, flag
        self._slot_length = slot_bytes // element
        self._batch = slots if slots <= 2 else slots // 2
        self._is_cube = lowering.kind == "cube"
        self._filling_pipe = "FIX" if self._is_cube else "MTE3"
        self._split = "none"
        self._count = lowering.register("slots_taken")
        lowering.emit(f"{self._count} = 0")
        make_room(base._replace(offset=binary("+", base.offset, integer(slots * self._slot_length - 1))))

    def _signal(self, verb: str, pipe: str, flag: int, condition: str = "") -> None:
        """With direct paths each vector core has flags of its own, and an unsplit pipe reaches the first."""
        lines = [f"{verb}_cross_flag {pipe}, {flag}"]
        if self._lowering.has_direct_paths:
            lines[0] += ", mode=4"
            if self._is_cube and self._split != "none":
                lines.append(f"{verb}_cross_flag {pipe}, {flag + _SECOND_VECTOR}, mode=4")
            elif not self._is_cube and self._split == "none":
                condition = " && ".join(filter(None, ("SUBBLOCK_IDX == 0", condition)))
        for line in [f"IF {condition}", *(f"    {each}" for each in lines), "ENDIF"] if condition else lines:
            self._lowering.emit(line)

    def await_room(self, split: str) -> None:
        self._split, count = split, self._count
        must_wait = f"{count} >= {self._slots} && {count} % {self._batch} == 0"
        self._signal("wait", self._filling_pipe, self._flag + 1, must_wait)

    def announce(self, split: str) -> None:
        self._split = split
        self._signal("set", self._filling_pipe, self._flag)

    def await_slot(self, split: str) -> None:
        self._split = split
        self._signal("wait", "MTE2", self._flag)

    def free(self, split: str) -> None:
        self._split = split
        pipe = "MTE1" if self._is_cube and self._lowering.has_direct_paths else "MTE2"
        self._signal("set", pipe, self._flag + 1, f"{self._count} % {self._batch} == 0")

    def take(self, name: str, dtype: str, shape: Scalars, strides: Scalars) -> View:
        """This core's part of the next slot. The second vector core's starts at the first one's extent."""
        lowering, (rows, columns) = self._lowering, (ONE, *shape)[-2:]
        parts = {"none": ZERO, "rows": binary("*", rows, columns), "cols": columns}
        part = ZERO if self._is_cube else binary("*", Scalar("SUBBLOCK_IDX", 0, 1, 0), parts[self._split])
        if dtype != self._base.buffer.dtype:
            own, carried = (integer(placement.bytes_of(each)) for each in (self._base.buffer.dtype, dtype))
            part = binary("/", binary("*", part, carried), own)
        slot = binary("*", binary("%", self._count, integer(self._slots)), integer(self._slot_length))
        start = lowering.held(binary("+", binary("+", self._base.offset, slot), part), f"{name}_start")
        view = declare_view(lowering, name, self._base._replace(offset=start), shape, strides, dtype)
        lowering.emit(f"{self._count} += 1")
        return view

    def require_type(self, dtype: str) -> None:
        if dtype != self._base.buffer.dtype:
            raise not_modelled("an entry of another type than the memory of its pipe")

    def drain(self) -> None:
        """At its end, the producer takes the batches that came back after its last wait for room."""
        batch, never_awaited = integer(self._batch), integer(-(-self._slots // self._batch))
        awaited = extreme("max", binary("-", call("ceildiv", self._count, batch), never_awaited), ZERO)
        heading = f"FOR {self._lowering.names.claim('batch')}, {awaited}, {binary('/', self._count, batch)}"
        with self._lowering.code.under(heading, self._lowering.location):
            self._signal("wait", self._filling_pipe, self._flag + 1)
        self._lowering.emit("ENDFOR")
