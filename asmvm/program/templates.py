"""The format of a `PRINTF`."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault

_CONVERSION = re.compile(r"%%|%[-+ #0]*\d{0,3}(?:\.\d{0,2})?[diuxXocfFeEgGs]|%")
_UNSIGNED = "uxXo"


class Template:
    def __init__(self, text: str, operands: int) -> None:
        self._text = text
        conversions = [each for each in _CONVERSION.findall(text) if each != "%%"]
        if "%" in conversions:
            hint = "there are %d %i %u %x %X %o %c %f %e %g and %s; write `%%` for the sign itself"
            raise Fault("operand", "this format has a `%` that is no conversion", help=hint)
        if len(conversions) != operands:
            message = f"the format takes {wording.count(len(conversions), 'operand')}, but has {operands}"
            raise Fault("operand", message, help="give one for each conversion")

    def filled(self, values: Sequence[Any]) -> str:
        rest = iter(values)
        return _CONVERSION.sub(lambda at: "%" if at[0] == "%%" else _converted(at[0], next(rest)), self._text)


def _converted(conversion: str, value: Any) -> str:
    letter, plain = conversion[-1], np.asarray(value)
    if letter == "s":
        return conversion % str(value)
    if plain.size != 1 or plain.dtype.kind == "U":
        raise Fault("operand", f"`{conversion}` takes one number", help="use `%s`")
    if letter in "fFeEgG":
        return conversion % float(plain.item())
    if plain.dtype.kind not in "biu":
        raise Fault("operand", f"`{conversion}` takes an integer, but is given {value}", help="use `%f`")
    number = int(plain.item())
    return conversion % (number % 256 if letter == "c" else number % 2**64 if letter in _UNSIGNED else number)
