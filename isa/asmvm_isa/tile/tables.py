"""Gathering from, and scattering to, a table in global memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Region, Target, Tensor, Tile, Work, common_shape
from asmvm_isa.operands import AnyVec, Vec, works_in_memory
from asmvm_isa.tile.gather import checked, require_indices
from asmvm_isa.tile.rearrange import rearranged
from asmvm_isa.tile.transfer import ATOMICS

instructions = InstructionSet("Tables in global memory")

Coalesce = Literal["row", "elem"]


@instructions.define("MGATHER", pipe="V")
def mgather(
    target: Target,
    dst: Vec,
    table: Tensor,
    idx: AnyVec,
    *,
    coalesce: Coalesce = "row",
    oob: Literal["undefined", "clamp", "wrap", "zero"] = "undefined",
) -> Work:
    """Load row `idx[r]` of `table` into each valid row of `dst`; with `coalesce=elem`, single elements.

    Only what is chosen is read. `oob` says what an index outside the table does, read as unsigned; by
    default it is `out-of-bounds`. On 2201 the routine first waits for V and MTE3, and for elements also
    MTE2, and is complete before the next instruction. The form that loads into L1 is not modelled.
    """
    lookup = _Lookup(target, dst, table, idx, coalesce, oob)

    def narrow(values: Array) -> Work:
        offsets, kept = lookup.locate(values)

        def place(_: Array, elements: Array) -> list[Array]:
            cleared = np.zeros(dst.shape, elements.dtype)
            cleared[kept] = elements
            return [cleared]

        return lookup.ordered(rearranged(place, [lookup.index, table.picked(offsets)], [dst]))

    reach = Work(None, [lookup.index, table], [dst], overlap="any", narrow=narrow)
    return lookup.ordered(reach, "MTE3")


@instructions.define("MSCATTER", pipe="V")
def mscatter(
    target: Target,
    table: Tensor,
    src: Vec,
    idx: AnyVec,
    *,
    coalesce: Coalesce = "row",
    atomic: Literal["none", "add", "max", "min"] = "none",
    oob: Literal["undefined", "skip", "clamp", "wrap"] = "undefined",
) -> Work:
    """Store each valid row of `src` to row `idx[r]` of `table`; with `coalesce=elem`, single elements.

    Nothing else is written. Of two equal indices the later wins, unless `atomic` combines them in
    order; 2201 has only `add`. Bounds and ordering are as in `MGATHER`, with MTE2 and MTE3 exchanged.
    On 2201 single elements really pass through the scalar data cache, which is not followed here.
    """
    if atomic in ("max", "min") and works_in_memory(target):
        message = f"MSCATTER on {target.arch.name} has no `atomic={atomic}`"
        raise Fault("operand", message, help="it can only `add`", at="atomic", certain=True)
    lookup = _Lookup(target, src, table, idx, coalesce, oob)

    def narrow(values: Array) -> Work:
        offsets, kept = lookup.locate(values)
        places, slots = np.unique(offsets, return_inverse=True)
        stored = table.picked(places)
        if atomic != "none":
            combine = ATOMICS[atomic].kernel(src.dtype, target.saturate)
            return lookup.ordered(_accumulation(combine, [lookup.index, src, stored], kept, slots))
        last = np.zeros(places.size, np.intp)
        np.maximum.at(last, slots, np.flatnonzero(kept))
        return lookup.ordered(rearranged(lambda _, new: [new.take(last)], [lookup.index, src], [stored]))

    reach = Work(None, [lookup.index, src], [table] if src.size else [], narrow=narrow)
    return lookup.ordered(reach, "MTE2")


class _Lookup:
    """How the indices of one instruction map a tile's elements to a table's."""

    def __init__(self, target: Target, tile: Tile, table: Tensor, idx: Tile, coalesce: str, oob: str) -> None:
        require_indices(target, idx, (4,))
        self.table, self.oob, self.shape = table, oob, common_shape(tile)
        self.by_row, self.on_scalar_unit = coalesce == "row", works_in_memory(target)
        rows, columns = self.shape
        if table.is_address:
            message = f"{target.mnemonic} needs a whole table or a window, not an address in `{table.name}`"
            raise Fault("operand", message, help=f"write `{table.name}`", at=table.name, certain=True)
        if self.by_row and columns > table.shape[1]:
            message = f"`{tile.name}` has {columns} valid columns, but `{table.name}` has {table.shape[1]}"
            raise Fault("operand", message, help="make its rows no longer than the table's", at=tile.name)
        line = (1, rows) if idx.rows == 1 else (rows, 1)
        self.index = idx.shaped(*(line if self.by_row else self.shape))

    def locate(self, values: Array) -> tuple[Array, Array]:
        """The table's byte for each element that takes part, and which of the tile's elements those are."""
        width = self.table.shape[1]
        limit, unit = (self.table.shape[0], "row") if self.by_row else (self.table.size, "element")
        if self.oob == "undefined" or not limit:
            chosen = checked(values, limit, self.index, self.table, unit)
        else:
            chosen = values.view(np.uint32).astype(np.int64)
            chosen = {"clamp": np.minimum(chosen, limit - 1), "wrap": chosen % limit}.get(self.oob, chosen)
        if self.by_row:
            chosen = chosen.reshape(-1, 1) * width + np.arange(self.shape[1])
        kept = chosen < self.table.size
        extents, strides = zip(*self.table.dims, strict=True)
        return np.array(strides) @ np.array(np.unravel_index(chosen[kept], extents)), kept

    def ordered(self, work: Work, *awaited: str) -> Work:
        """With the flags of a routine that the scalar unit drives. Elements wait for both movers."""
        if not self.on_scalar_unit:
            return work
        before = [(pipe, "S", 0) for pipe in (awaited if self.by_row else ("MTE2", "MTE3"))]
        return replace(work, barrier_before=True, flags_before=before)


def _accumulation(combine: Callable[..., object], inputs: list[Region], kept: Array, slots: Array) -> Work:
    """Combine the kept elements with their slots, in rounds within which no slot comes twice."""
    order = np.argsort(slots, kind="stable")
    turn = np.arange(slots.size) - np.searchsorted(slots[order], slots[order])
    rounds = np.split(order[np.argsort(turn, kind="stable")], np.cumsum(np.bincount(turn))[:-1])

    def kernel(_: Array, new: Array, old: Array, out: Array) -> None:
        out[...], addends = old, new[kept]
        for members in rounds:
            combined = np.empty(members.size, out.dtype)
            combine(out[slots[members]], addends[members], combined)
            out[slots[members]] = combined

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        spoiled: Array = undefined[2] != 0
        spoiled[slots[undefined[1][kept] != 0]] = True
        return spoiled

    return Work(kernel, inputs, inputs[-1:], flow, atomic=True)
