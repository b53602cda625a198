"""Gathering from, and scattering to, a table in global memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from asmvm.plugin import (
    Array,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    Rules,
    Same,
    Target,
    Tensor,
    Tile,
    Within,
    Work,
    common_shape,
    measures,
    when,
)
from asmvm_isa.atomic_stores import ATOMICS, Atomic
from asmvm_isa.conditions import constant_shape, laid_out, of_type, set_to, supported
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.operands import AnyVec, Vec, is_one_element, style_of, works_in_memory
from asmvm_isa.tile.irregular.gather import checked
from asmvm_isa.tile.irregular.rearrange import rearranged
from asmvm_isa.tile.routines import (
    AFTER_SCALAR_STORES,
    IMPLIED,
    S_KNOWS_THE_END,
    S_TO_V,
    V_TO_S,
    in_whole_blocks,
    spoiling,
    through_scalar_unit,
)

instructions = InstructionSet("Tables in global memory")

Coalesce = Literal["row", "elem"]

_Flags = Sequence[tuple[str, str, int]]
_MTE2_TO_S, _MTE3_TO_S = ((pipe, "S", 0) for pipe in ("MTE2", "MTE3"))
_S_TO_MTE2, _S_TO_MTE3 = (("S", pipe, 0) for pipe in ("MTE2", "MTE3"))
_ELEMENT_FLAGS = (
    [V_TO_S, _MTE2_TO_S, _MTE3_TO_S, AFTER_SCALAR_STORES],
    [S_KNOWS_THE_END, S_TO_V, _S_TO_MTE2, _S_TO_MTE3],
)
_ROW_GATHER_FLAGS = (
    [V_TO_S, _MTE3_TO_S],
    [_S_TO_MTE2, ("MTE2", "V", 0), ("MTE2", "MTE3", 0), ("V", "MTE3", IMPLIED), S_TO_V, _S_TO_MTE3],
)


def _row_scatter_flags(is_atomic: bool) -> tuple[_Flags, _Flags]:
    after = [S_KNOWS_THE_END, _MTE3_TO_S, *[S_TO_V, _S_TO_MTE2] * is_atomic]
    return [V_TO_S, _MTE2_TO_S, _S_TO_MTE3, AFTER_SCALAR_STORES], [
        *after,
        ("MTE3", "V", 0),
        ("MTE3", "MTE2", 0),
    ]


_BY_ROW, _BY_ELEMENT = (set_to("coalesce", word) for word in ("row", "elem"))
_spacing = measures.Property(
    "spacing",
    lambda table: None if table.is_address else "dense" if table.is_dense else "strided",
    "pass a table whose elements follow one another, such as a range of whole rows",
    is_declared=False,
)
_width = measures.Property(
    "number of columns",
    lambda table: None if table.is_address else table.shape[1],
    "make the rows of `{name}` as long as the tile's valid ones",
    is_declared=False,
)
_IS_DENSE = OneOf(_spacing("table"), "dense", why="the routine ignores the table's strides")


def _lookup_rules(tile: str) -> Rules:
    rows, columns = measures.valid_rows(tile), measures.valid_columns(tile)
    index_rows, index_columns = measures.valid_rows("idx"), measures.valid_columns("idx")
    in_a_row, in_a_column = OneOf(index_rows, (1,)), Within(index_rows, least=2)
    # The library asks for equal counts only at compile time. A window has no declared rows, and is exempt.
    are_constant = constant_shape(f"{tile} idx"), Within(measures.rows(tile), least=1)
    return [
        of_type("idx", "i32 u32"),
        tile_routines(
            *when(
                (_BY_ROW, in_a_row),
                Within(index_columns, least=rows),
                *when(are_constant, Same(rows, index_columns)),
            ),
            *when(
                _BY_ELEMENT,
                _IS_DENSE,
                Within(index_rows, least=rows),
                Within(index_columns, least=columns),
                *when(are_constant, Same(measures.valid_shape(f"{tile} idx"))),
            ),
        ),
        memory_routines(laid_out(f"{tile} idx", "row"), *when(_BY_ROW, in_a_row)),
        register_routines(
            laid_out(f"{tile} idx", "row col"),
            *when(
                _BY_ROW,
                _IS_DENSE,
                Same(columns, _width("table")),
                *when(
                    in_a_column,
                    OneOf(index_columns, (1,)),
                    laid_out("idx", "col", why="the routine reads consecutive indices"),
                    Within(index_rows, least=rows),
                    *when(are_constant, Same(rows, index_rows)),
                ),
            ),
        ),
    ]


_ADDS = set_to("atomic", "add")
_ATOMIC_RULES = [
    memory_routines(set_to("atomic", "none add"), *when(_ADDS, supported("src", "f16 bf16 f32 i8 i16 i32"))),
    register_routines(
        *when(_ADDS, supported("src", "f16 bf16 f32 i32 u32")),
        *when(set_to("atomic", "max min"), supported("src", "f32 i32 u32")),
    ),
]


@instructions.define("MGATHER", pipe="V", rules=_lookup_rules("dst"))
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
    MTE2, all with event id 0. Later work on V and MTE3 waits for it, and for elements all later work; the
    rest of a row's last 32-byte block is left undefined. Only C++ can gather into L1, and only rows.
    """
    lookup = _Lookup(target, dst, table, idx, coalesce, oob)

    def narrow(values: Array) -> Work:
        offsets, kept = lookup.locate(values)

        def place(_: Array, elements: Array) -> list[Array]:
            cleared = np.zeros(dst.shape, elements.dtype)
            cleared[kept] = elements
            return [cleared]

        work = rearranged(place, [lookup.index, table.picked(offsets)], [dst])
        if lookup.by_row and works_in_memory(target):
            work = spoiling(work, dst, range(dst.rows), range(dst.columns, in_whole_blocks(dst, dst.columns)))
            # S reads the indices, but MTE2 copies the rows, and no flag from S comes first.
            work = replace(work, read_early=[lookup.index], scalar_part="early")
        return lookup.ordered(work)

    reach = Work(None, [lookup.index, table], [dst], overlap="any", narrow=narrow)
    return lookup.ordered(reach, _ROW_GATHER_FLAGS)


@instructions.define("MSCATTER", pipe="V", rules=[*_lookup_rules("src"), *_ATOMIC_RULES])
def mscatter(
    target: Target,
    table: Tensor,
    src: Vec,
    idx: AnyVec,
    *,
    coalesce: Coalesce = "row",
    atomic: Atomic = "none",
    oob: Literal["undefined", "skip", "clamp", "wrap"] = "undefined",
) -> Work:
    """Store each valid row of `src` to row `idx[r]` of `table`; with `coalesce=elem`, single elements.

    Nothing else is written. Of two equal indices the later wins, unless `atomic` combines them in
    order. Bounds are as in `MGATHER`. On 2201 the routine first waits for V and MTE2, and for elements
    also MTE3, and is complete before the next instruction. There the scalar unit stores single elements,
    so they are not atomic between cores, and pass through its data cache, which is not followed here.
    """
    lookup = _Lookup(target, src, table, idx, coalesce, oob)

    def narrow(values: Array) -> Work:
        offsets, kept = lookup.locate(values)
        places, slots = np.unique(offsets, return_inverse=True)
        stored = table.picked(places)
        if atomic != "none":
            combine = ATOMICS[atomic].kernel(src.dtype, target.saturate)
            work = _accumulation(combine, [lookup.index, src, stored], kept, slots)
            return lookup.ordered(replace(work, atomic=lookup.by_row or not works_in_memory(target)))
        last = np.zeros(places.size, np.intp)
        np.maximum.at(last, slots, np.flatnonzero(kept))
        return lookup.ordered(rearranged(lambda _, new: [new.take(last)], [lookup.index, src], [stored]))

    reach = Work(None, [lookup.index, src], [table] if src.size else [], narrow=narrow)
    return lookup.ordered(reach, _row_scatter_flags(atomic != "none"))


class _Lookup:
    """How the indices of one instruction map a tile's elements to a table's."""

    def __init__(self, target: Target, tile: Tile, table: Tensor, idx: Tile, coalesce: str, oob: str) -> None:
        self.table, self.oob, self.shape = table, oob, common_shape(tile)
        self.by_row, self.style = coalesce == "row", style_of(target)
        self.is_one_element = is_one_element(tile)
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

    def ordered(self, work: Work, row_flags: tuple[_Flags, _Flags] = ((), ())) -> Work:
        """With the barriers and flags of a routine that the scalar unit drives."""
        if self.style == "register" and not self.by_row and self.is_one_element:
            return through_scalar_unit(work)
        if self.style != "memory":
            return work
        before, after = row_flags if self.by_row else _ELEMENT_FLAGS
        return replace(work, barrier_before=True, barrier_after=True, flags_before=before, flags_after=after)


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
