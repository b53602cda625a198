"""The matrix that turns a convolution into a product: a row for each window of a feature map."""

from typing import NamedTuple

import numpy as np

from asmvm.plugin import Array


class Slide(NamedTuple):
    """How the filter moves along one side of the map."""

    length: int
    before: int
    """The padding at the start."""
    after: int
    taps: int
    stride: int
    dilation: int

    @property
    def windows(self) -> int:
        slack = self.before + self.length + self.after - (self.taps - 1) * self.dilation - 1
        return max(slack // self.stride + 1, 0)

    def position(self, window: Array, tap: Array) -> Array:
        return np.asarray(window * self.stride + tap * self.dilation - self.before)


class Im2col(NamedTuple):
    """The map is `[planes, height, width, group]`, and a row is `[planes, taps, group]`."""

    down: Slide
    across: Slide
    channels: int
    group: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.down.windows * self.across.windows, self.down.taps * self.across.taps * self.channels

    def sources(self, rows: Array, columns: Array) -> Array:
        """For those rows and columns, the index of each element in the map, or -1 where it is padding."""
        down, across = self.down, self.across
        window_y, window_x = np.divmod(rows[:, None], across.windows)
        tap, channel = np.divmod(columns, self.group)
        plane, tap = np.divmod(tap, down.taps * across.taps)
        y, x = down.position(window_y, tap // across.taps), across.position(window_x, tap % across.taps)
        inside = (y >= 0) & (y < down.length) & (x >= 0) & (x < across.length)
        return np.where(inside, ((plane * down.length + y) * across.length + x) * self.group + channel, -1)
