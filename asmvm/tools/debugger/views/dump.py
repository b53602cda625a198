"""Memory as it lies, whatever tiles or layouts are over it: gdb's `x`."""

import re
import shutil

import numpy as np

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.machine.view import located
from asmvm.model.dtypes import Array, DType
from asmvm.model.symbols import Buffer
from asmvm.program.arguments import StorageArgument
from asmvm.tools.debugger import queries
from asmvm.tools.debugger.heatmap import Line
from asmvm.tools.debugger.places import Focus
from asmvm.tools.debugger.views import phrases, values

_DEFAULT_COUNT, _MOST_ELEMENTS = 8, 4096
_GDB_FORM = re.compile(r"([xduf]?)([bhwg]?)([xduf]?)")
_GDB_BITS = {"b": 8, "h": 16, "w": 32, "g": 64}
_GDB_KINDS = {"x": "u", "u": "u", "d": "i", "f": "f"}


def examined(focus: Focus, text: str, count: int | None = None, form: str = "") -> list[Line]:
    """`form` is a type, or gdb's letters for a format and a size."""
    if (count := count or _DEFAULT_COUNT) > _MOST_ELEMENTS:
        raise Fault(
            "limit", f"{_MOST_ELEMENTS:,} elements can be shown at most", help="`save` writes any number"
        )
    name, memory, start, own = _address(focus, text)
    dtype, is_hex = _form(form, own)
    if not 0 <= start <= memory.size - dtype.size:
        message = f"{name} has no {dtype} at {start:#x}"
        raise Fault("out-of-bounds", message, help=f"it ends at {memory.size:#x}")
    shown = min(count, (memory.size - start) // dtype.size)
    elements = memory[start : start + shown * dtype.size].view(dtype.numpy)
    words = [(phrases.hexadecimal if is_hex else phrases.decimal)(each) for each in elements]
    width = max(map(len, words))
    room = max((shutil.get_terminal_size().columns - len(name) - 12) // (width + 1), 1)
    across = min(1 << room.bit_length() - 1, 16)
    lines = [
        [
            *phrases.line(f"{name} {start + first * dtype.size:#07x} ", "gutter"),
            *phrases.line("".join(f" {word:>{width}}" for word in words[first : first + across])),
        ]
        for first in range(0, shown, across)
    ]
    return lines + [phrases.line(f"{name} ends at {memory.size:#x}", "warning")] * (shown < count)


def _address(focus: Focus, text: str) -> tuple[str, Array, int, DType | None]:
    """The memory's name, its bytes, the first to show, and the type that lies there if that is known."""
    program, core = focus.machine.program, focus.core
    prefix, _, rest = text.partition(":")
    if space := program.arch.space(prefix.strip().lower()) if rest else None:
        text = rest
    elif isinstance(argument := focus.argument(text), StorageArgument):
        region, shift = located(focus.machine, core, argument)
        name = region.name if isinstance(region.owner, Buffer) else region.owner.space.name.upper()
        return name, focus.machine.memory_of(core, region), region.span[0] + shift, region.dtype
    else:
        used = {tile.space.name: tile.space for tile in program.tiles}
        if len(used) != 1:
            forms = [f"`x {name}:{text}`" for name in used]
            hint = (
                f"write {wording.listing(forms, 'or')}"
                if forms
                else "write `x SPACE:ADDRESS`, or name a buffer"
            )
            raise Fault("operand", "this does not say which memory is meant", help=hint)
        (space,) = used.values()
    if type(start := queries.value(focus, text)) is not int:
        raise Fault("operand", f"`{text}` is no address", help="give an integer, or an element")
    return space.name.upper(), core.holder(space).memory(space), start, None


def _form(form: str, own: DType | None) -> tuple[DType, bool]:
    """The type to read as, and whether to show its bits."""
    if not (letters := _GDB_FORM.fullmatch(form)):
        return values.dtype_named(form), False
    kind, size = letters[1] or letters[3], letters[2]
    if own and not size and (not kind or (kind == "f" and own.is_float)):
        return own, False
    bits = _GDB_BITS[size] if size else 8 * own.size if own else 32
    if (kind, bits) == ("f", 64):
        return DType("f64", np.float64), False
    return values.dtype_named(f"{_GDB_KINDS[kind or 'x']}{bits}"), kind in ("", "x")
