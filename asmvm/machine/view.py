"""Reads an operand's value without any effect on the run."""

import math
from typing import Any

import numpy as np

from asmvm import limits
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.render import printable
from asmvm.hardware.cores import Core
from asmvm.hardware.registers import contents_of
from asmvm.machine.run import Run
from asmvm.model.dtypes import Number
from asmvm.model.references import Tensor, Tile
from asmvm.model.regions import Region
from asmvm.model.register_work import Lanes
from asmvm.program.arguments import Argument, SomeLanes, TensorArgument
from asmvm.program.binding import check_within_memory


def located(run: Run, core: Core, argument: Argument) -> tuple[Any, int]:
    """An operand's value; storage comes as a region in its natural shape, and where it starts in GM."""
    value = argument.evaluate(core.variables)
    if isinstance(value, Tile):
        region = value.window(0, 0, 1, 1).reshaped() if value.is_address else value
        check_within_memory(region, run.program)
        return region.reshaped(*region.shape[-value.owner.rank :]), 0
    if isinstance(value, Tensor):
        assert isinstance(argument, TensorArgument)
        region = value.reshaped(*([] if value.is_address else value.reach or []))
        return region, argument.locator(value, region, run.memory.arrays[value.owner].nbytes)(core.variables)
    return value, 0


def value_of(run: Run, core: Core, argument: Argument) -> Any:
    value, shift = located(run, core, argument)
    if isinstance(value, SomeLanes):
        held = value.register
        return contents_of(core, held).view(Lanes(held, held.dtype))[value.lanes].copy()
    if isinstance(value, Region) and math.prod(value.shape) > limits.PRINTED_ELEMENTS:
        message = f"{limits.PRINTED_ELEMENTS:,} elements can be shown at most"
        raise Fault("limit", message, help="name a window of it")
    if isinstance(value, Region):
        return value.dtype.decode(value.read(run.memory_of(core, value), shift=shift)).copy()
    return value


def element_of(run: Run, core: Core, argument: Argument) -> Number:
    """One element or lane, as expressions compute with it."""
    place = argument.evaluate(core.variables)
    if isinstance(place, SomeLanes):
        dtype, element = place.register.dtype, value_of(run, core, argument)
        return int(element.item()) if element.dtype == bool else dtype.narrow(element.item())
    check_within_memory(place, run.program)
    data = run.memory_of(core, place)[place.offset : place.offset + place.dtype.size]
    number: Number = place.dtype.narrow(data.view(place.dtype.numpy).item())
    return number


def formatted(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return np.array2string(value, threshold=256, max_line_width=120) if value.ndim else str(value[()])
    return printable(str(value))
