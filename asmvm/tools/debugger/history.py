"""Moves a machine to any step. Going back restores a snapshot and runs forward again."""

import time
from bisect import bisect_right
from typing import NamedTuple

from asmvm.machine.machine import Machine
from asmvm.tools.debugger.snapshots import Snapshot, total_bytes

_SLICE = 16_000
"""Instructions between looks at the clock."""
_RUNNING_PER_SAVING = 2.5
"""A snapshot is taken once the run since the last has taken this many times what that one cost."""
_MOST_CHECKPOINTS = 48
_MOST_BYTES = 512 << 20


class Checkpoint(NamedTuple):
    step: int
    snapshot: Snapshot
    is_pinned: bool
    """The start, or the state after an edit, which no replay could reach."""


class History:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.checkpoints: list[Checkpoint] = []
        self._unsaved = self._cost = 0.0
        self._save(is_pinned=True)

    def advance(self, steps: int) -> bool:
        """Issue one slice of at most that many instructions. False if the machine was interrupted."""
        machine, began = self.machine, time.perf_counter()
        completed = machine.advance(min(steps, _SLICE))
        self._unsaved += time.perf_counter() - began
        is_due = self._unsaved > _RUNNING_PER_SAVING * self._cost and not machine.finished
        if is_due and machine.steps >= self._latest(machine.steps).step + _SLICE:
            self._save(is_pinned=False)
        return completed

    def rewind(self, step: int) -> None:
        """Go to the latest checkpoint that is not after `step`. Edits made after it are forgotten."""
        checkpoint = self._latest(step)
        edits = [each.step for each in self.checkpoints if each.is_pinned and each.step > checkpoint.step]
        if edits:
            self.checkpoints = [each for each in self.checkpoints if each.step < edits[0]]
        self._restore(checkpoint)

    def _restore(self, checkpoint: Checkpoint) -> None:
        checkpoint.snapshot.restore()
        self.machine.unlink()
        self._unsaved = 0

    def edited(self) -> None:
        """The state has been changed by hand, so the future that was recorded no longer holds."""
        step = self.machine.steps
        self.checkpoints = [self.checkpoints[0], *(each for each in self.checkpoints[1:] if each.step < step)]
        self._save(is_pinned=True)

    def restart(self) -> None:
        del self.checkpoints[1:]
        self._restore(self.checkpoints[0])

    def _position(self, step: int) -> int:
        return bisect_right(self.checkpoints, step, key=lambda each: each.step)

    def _latest(self, step: int) -> Checkpoint:
        return self.checkpoints[self._position(step) - 1]

    def _save(self, *, is_pinned: bool) -> None:
        step, began = self.machine.steps, time.perf_counter()
        snapshot = Snapshot(self.machine, self._latest(step).snapshot if self.checkpoints else None)
        self.checkpoints.insert(self._position(step), Checkpoint(step, snapshot, is_pinned))
        while self._is_too_large() and self._thin(step):
            pass
        self._cost, self._unsaved = time.perf_counter() - began, 0

    def _is_too_large(self) -> bool:
        snapshots = [each.snapshot for each in self.checkpoints]
        return len(snapshots) > _MOST_CHECKPOINTS or total_bytes(snapshots) > _MOST_BYTES

    def _thin(self, here: int) -> bool:
        """Drop the checkpoint whose loss leaves the smallest gap for its distance from here."""
        points = self.checkpoints
        gaps = {
            position: (points[min(position + 1, len(points) - 1)].step - points[position - 1].step)
            / abs(each.step - here)
            for position, each in enumerate(points)
            if not each.is_pinned and each.step != here
        }
        if gaps:
            del points[min(gaps, key=gaps.__getitem__)]
        return bool(gaps)
