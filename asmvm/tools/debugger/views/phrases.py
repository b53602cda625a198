"""The pieces that views are made of."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from asmvm.api import compare
from asmvm.diagnostics.render import printable
from asmvm.program.sites import Site
from asmvm.tools.debugger.heatmap import Line
from asmvm.tools.debugger.places import Focus

MOST_LISTED = 8


def line(text: str, role: str = "") -> Line:
    return [(printable(text), role)]


def table(rows: Sequence[Sequence[str]]) -> list[Line]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [line("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows]


def decimal(element: Any) -> str:
    return str(int(element)) if isinstance(element, np.bool_) else compare.format_element(element)


def hexadecimal(element: Any) -> str:
    data = np.array(element).tobytes()
    return f"{int.from_bytes(data, 'little'):#0{2 if len(data) == 8 else 2 + 2 * len(data)}x}"


def place(focus: Focus, site: Site) -> str:
    source, number = site.location[:2]
    return f"line {number}" if source is focus.machine.program.source else f"{source.name}:{number}"


def statement(focus: Focus, site: Site) -> str:
    return f"{place(focus, site)}: {' '.join(site.location.text.split())}"
