"""Checking an operand whose element type is not the instruction's own."""

from asmvm.plugin import DType, Fault, Target, Tile


def require_type(target: Target, tile: Tile, *allowed: DType) -> None:
    if tile.dtype not in allowed:
        choices = " or ".join(map(str, allowed))
        raise Fault(
            "operand",
            f"`{tile.name}` is {tile.dtype}, but {target.mnemonic} needs {choices} there",
            help=f"declare `{tile.name}` as {choices}",
            at=tile.name,
            certain=True,
        )
