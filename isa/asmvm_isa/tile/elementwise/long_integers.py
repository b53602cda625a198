"""Where the `register` routines for 64-bit integers, which work on pairs of 32-bit lanes, differ."""

from dataclasses import replace

import numpy as np

from asmvm.plugin import Array, DType, Target
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import style_of

_BITS = 64


def _divide(dtype: DType) -> Kernel:
    divide = arithmetic.DIV.kernel(dtype)

    def kernel(a: Array, b: Array, out: Array) -> None:
        by_zero = b == 0
        divide(a, b, out)
        np.copyto(out, 0, where=by_zero)

    return kernel


def _wrapping_count(shift: Operation) -> Operation:
    def build(dtype: DType) -> Kernel:
        compute = shift.kernel(dtype)
        return lambda a, b, out: compute(a, b & (_BITS - 1), out)

    return replace(shift, build=build)


_STAND_INS = {
    arithmetic.DIV: replace(arithmetic.DIV, build=_divide),
    arithmetic.REM: arithmetic.FMOD,
    arithmetic.SHL: _wrapping_count(arithmetic.SHL),
    arithmetic.SHR: _wrapping_count(arithmetic.SHR),
}


def as_computed(operation: Operation, target: Target, dtype: DType) -> Operation:
    """What the target does in place of `operation`."""
    is_emulated = style_of(target) == "register" and not dtype.is_float and 8 * dtype.size == _BITS
    return _STAND_INS.get(operation, operation) if is_emulated else operation
