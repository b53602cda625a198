"""Views of data: what it is, who wrote it, and how it differs from other data."""

import os
import shutil
from collections.abc import Iterator

import numpy as np

from asmvm import registry
from asmvm.checks.races.last_writer import Author
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import Array, DType
from asmvm.model.symbols import MaskRegister, Parameter, Register, VectorRegister
from asmvm.program.results import KernelError
from asmvm.tools.debugger import heatmap, queries
from asmvm.tools.debugger.heatmap import Line
from asmvm.tools.debugger.places import Focus
from asmvm.tools.debugger.queries import Reading
from asmvm.tools.debugger.views import phrases

_LANES_LISTED = 6


def printed(focus: Focus, text: str, form: str | None = None) -> list[Line]:
    """`form` is `d` for decimal, `x` for the bits in hex, or a type to read the bytes as."""
    seen = queries.read(focus, text)
    if seen.values.dtype.kind == "U":
        return [phrases.line(str(seen.values))]
    spell = phrases.hexadecimal if form == "x" else phrases.decimal
    if form and form not in ("x", "d"):
        seen = _reinterpreted(seen, dtype_named(form))
    if seen.values.ndim == 0:
        marks = [" (undefined)"] * bool(seen.undefined) + [" (outside the valid region)"] * bool(seen.outside)
        return [
            [*phrases.line(f"{text.strip()} = {spell(seen.values[()])}"), *[(m, "warning") for m in marks]]
        ]
    if not seen.values.size:
        return [_title(seen), phrases.line("no elements")]
    marked = (("? is undefined", seen.undefined), ("( ) is outside the valid region", seen.outside))
    legend = [
        phrases.line(f"{mark} ({np.count_nonzero(where):,})", "warning")
        for mark, where in marked
        if where.any()
    ]
    return [_title(seen), *heatmap.table(seen, spell, shutil.get_terminal_size().columns), *legend]


def shown(focus: Focus, text: str) -> list[Line]:
    seen = queries.read(focus, text, to_capacity=True)
    if not seen.title:
        raise Fault("operand", f"`{text}` is not an array", help=f"use `print {text}`")
    if not seen.values.size:
        return [_title(seen), phrases.line("no elements")]
    width, height = shutil.get_terminal_size()
    return [
        _title(seen),
        *heatmap.heat_map(seen, width, max(height - phrases.MOST_LISTED, phrases.MOST_LISTED)),
    ]


def authors(focus: Focus, text: str) -> list[Line]:
    found = queries.who(focus, text)
    seen = queries.read(focus, text)
    lines = [line for author in found[: 2 * phrases.MOST_LISTED] for line in _author(focus, seen, author)]
    if (more := len(found) - 2 * phrases.MOST_LISTED) > 0:
        lines.append(phrases.line(f"and {more:,} more; ask about a smaller window"))
    return lines or [phrases.line(f"`{text}` has no elements")]


def difference(focus: Focus, text: str, other: str | os.PathLike[str]) -> list[Line]:
    found, seen = queries.diff(focus, text, other), queries.read(focus, text)
    if not found:
        lines = [phrases.line(f"{text} matches {other} ({found.tolerance})", "success")]
        if count := int(np.count_nonzero(seen.undefined)):
            lines.append(phrases.line(f"but it has {wording.count(count, 'undefined element')}", "warning"))
        return lines
    wrong = np.flatnonzero(found.wrong)
    rows = []
    for position in wrong[: phrases.MOST_LISTED].tolist():
        got = "undefined" if seen.undefined.flat[position] else phrases.decimal(found.got.flat[position])
        expected = phrases.decimal(found.expected.flat[position])
        rows.append((f"  {seen.element(position)}", f"is {got}", f"instead of {expected}"))
    lines = [phrases.line(f"{text} does not match {other}: {found.summary}", "error"), *phrases.table(rows)]
    return (
        [*lines, phrases.line(f"  in all, {_part(seen, wrong)}")]
        if wrong.size > phrases.MOST_LISTED
        else lines
    )


def registers(focus: Focus) -> list[Line]:
    rows = []
    for name, symbol in focus.machine.program.names.items():
        if isinstance(symbol, Register | Parameter):
            number = symbol.dtype.scalar(focus.core.variables[symbol.variable.index])[()]
            rows.append((name, symbol.dtype.name, phrases.decimal(number), phrases.hexadecimal(number)))
        elif isinstance(symbol, VectorRegister | MaskRegister):
            lanes = queries.value(focus, name)
            first = " ".join(map(phrases.decimal, lanes[:_LANES_LISTED]))
            on = f"{np.count_nonzero(lanes)} on" if isinstance(symbol, MaskRegister) else ""
            rows.append((name, f"{symbol.dtype} x {lanes.size}", f"{first} ...", on))
    return phrases.table(rows) or [phrases.line("the program declares no registers")]


def variables(focus: Focus) -> list[Line]:
    rows = []
    for name in focus.prompt().variables():
        try:
            seen = queries.read(focus, name)
        except (Fault, KernelError):
            rows.append((name, "not known here"))
        else:
            rows.append((name, seen.title or phrases.decimal(seen.values[()])))
    return phrases.table(rows) or [
        phrases.line("there are no variables here; `registers` lists the registers")
    ]


def _title(seen: Reading) -> Line:
    return [*phrases.line(seen.name, "message"), *phrases.line(f": {seen.title}" if seen.title else "")]


def dtype_named(name: str) -> DType:
    dtypes = registry.installed().types
    if name.lower() not in dtypes:
        hint = wording.suggestion(name, dtypes) or "write `x`, `d`, or a type such as `u16`"
        raise Fault("name", f"there is no format `{name}`", help=hint)
    return dtypes[name.lower()]


def _reinterpreted(seen: Reading, dtype: DType) -> Reading:
    """Each row's bytes as another type. Of a number that is not in memory, the lowest bytes."""
    size, values = seen.values.itemsize, np.ascontiguousarray(seen.values)
    if not seen.title and dtype.size <= size:
        return Reading.of(values.view(dtype.numpy)[0, ...])
    if dtype.size == size:
        title = f"{seen.title}; read as {dtype}"
        return seen._replace(values=values.view(dtype.numpy).reshape(seen.values.shape), title=title)
    if values.shape[-1] * size % dtype.size:
        message = f"{wording.size(values.shape[-1] * size)} in a row are no whole number of {dtype}"
        raise Fault("operand", message, help=f"name a window whose rows are a multiple of {dtype.size} bytes")
    values = values.view(dtype.numpy)

    def spread(marks: Array) -> Array:
        return np.asarray(np.atleast_1d(marks).repeat(size, -1).reshape(*values.shape, dtype.size).any(-1))

    title = f"{seen.title}; read as {dtype}, and counted from the first element named"
    return Reading(values, spread(seen.undefined), spread(seen.outside), (0,) * values.ndim, seen.name, title)


def _part(seen: Reading, positions: Array) -> str:
    """Some elements, by the smallest window that holds them."""
    if positions.size == 1:
        return seen.element(int(positions[0]))
    ranges = [range(axis.min(), axis.max() + 1) for axis in seen.indices(positions)]
    window = seen.name + wording.shape([f"{each.start}:{each.stop}" for each in ranges])
    is_whole = positions.size == np.prod([len(each) for each in ranges])
    return window if is_whole else f"{positions.size:,} elements of {window}"


def _author(focus: Focus, seen: Reading, author: Author) -> Iterator[Line]:
    yield phrases.line(author.sentence(_part(seen, author.elements)))
    if author.moment:
        site = author.moment.site
        yield phrases.line(f"  {phrases.statement(focus, site)}", "note")
        for name, call in reversed(site.surroundings.calls):
            yield phrases.line(f"  in the call of `{name}` at {call.seen_from(site.location)}")
