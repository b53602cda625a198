"""A help works when pasted: it removes its fault, and adds none."""

import re
from pathlib import Path

import pytest

import asmvm

ROOT = Path(__file__).parents[2]
ADVICE = re.compile(r"(before|after) line (\d+), add((?:\n(?!and |if |to ).+)+)")
ORDERING = re.compile(r"\s*(set_flag|wait_flag|pipe_barrier|handoff|set_cross_flag|wait_cross_flag)\b")


def diagnose(lines, folder, **options):
    try:
        kernel = asmvm.assemble("\n".join(lines), include=[folder, ROOT / "programs"], **options)
        return kernel.run(seed=0, max_steps=50_000).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def pasted(lines, help):
    """Each line keeps its number: what is added shares a list item with it."""
    lines = list(lines)
    for side, number, added in ADVICE.findall(help):
        line = lines[int(number) - 1]
        lines[int(number) - 1] = f"{line}{added}" if side == "after" else f"{added[1:]}\n{line}"
    return lines
