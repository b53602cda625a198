"""The part of a `tmp` operand that a routine works in."""

from asmvm.plugin import Fault, Region, Target, Tile


def flat_scratch(target: Target, tmp: Tile, size: int) -> Region:
    """The first `size` bytes of a scratch tile of any shape."""
    count = -(-size // tmp.dtype.size)
    if size > tmp.capacity_bytes:
        raise _too_small(target, tmp, f"{size:,} bytes", f"{tmp.capacity_bytes:,}", f"[{count}]")
    return tmp.flat(count)


def row_scratch(target: Target, tmp: Tile, rows: int, row_bytes: int) -> Region:
    """The start of each of a scratch tile's first rows."""
    columns = -(-row_bytes // tmp.dtype.size)
    height, width = (tmp.rows, tmp.columns) if tmp.is_window else tmp.capacity
    if rows > height or columns > width:
        needed = f"[{rows}, {columns}]"
        raise _too_small(target, tmp, needed, f"[{height}, {width}]", needed)
    return tmp.window(0, 0, rows, columns)


def _too_small(target: Target, tmp: Tile, needed: str, present: str, shape: str) -> Fault:
    return Fault(
        "operand",
        f"{target.mnemonic} on {target.arch.name} writes {needed} of scratch, "
        f"but `{tmp.name}` has only {present}",
        help=f"declare it at least as large as `.tile {tmp.name} ub {tmp.dtype}{shape}`",
        at=tmp.name,
    )
