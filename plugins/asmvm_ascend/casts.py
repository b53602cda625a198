"""The pairs of types that the chips convert between, and how each rounds."""

from collections.abc import Mapping
from typing import get_args

from asmvm_isa.traits import Cast, CastTable, Rounding

_EVERY_MODE: tuple[Rounding, ...] = get_args(Rounding)
_DIRECTED: tuple[Rounding, ...] = ("round", "floor", "ceil", "trunc")


def _modes(*modes: Rounding) -> Cast:
    return Cast({mode: "rint" if mode == "none" else mode for mode in modes})


_NONE = _modes("none")
_RINT = _modes("rint")
_ROUNDED = _modes("rint", *_DIRECTED)
_ROUNDED_OR_NONE = _modes("rint", *_DIRECTED, "none")
_ANY = _modes(*_EVERY_MODE)
_MODE_IGNORED = Cast(dict.fromkeys(_EVERY_MODE, "rint"))
_SCALED = _MODE_IGNORED._replace(is_scaled=True)


def _table(rows: Mapping[str, Mapping[str, Cast]]) -> CastTable:
    """Each key of a row is several destinations, separated by blanks."""
    return {
        source: {name: cast for names, cast in row.items() for name in names.split()}
        for source, row in rows.items()
    }


def _without(table: CastTable, types: str) -> CastTable:
    absent = types.split()
    return {
        source: {name: cast for name, cast in casts.items() if name not in absent}
        for source, casts in table.items()
        if source not in absent
    }


OF_2002 = _table(
    {
        "f32": {"f16": _modes("odd", "none"), "i32": _ROUNDED},
        "f16": {"f32": _NONE, "i8 u8": _modes(*_DIRECTED, "none"), "i16": _RINT, "i32": _ROUNDED},
        "i8": {"f16": _NONE},
        "u8": {"f16": _NONE},
        "i16": {"f16": _NONE},
        "i32": {"f16": _SCALED, "f32": _NONE},
    }
)
OF_1001 = _without(OF_2002, "i16")

OF_2201 = _table(
    {
        "f32": {"f16": _ANY, "bf16 f32 i16 i32 i64": _ROUNDED},
        "f16": {"f32": _NONE, "i8 u8": _ROUNDED_OR_NONE, "i16 i32": _ROUNDED},
        "bf16": {"f32": _NONE, "i32": _ROUNDED},
        "i8": {"f16": _NONE},
        "u8": {"f16": _NONE},
        "i16": {"f16": _ROUNDED_OR_NONE, "f32": _NONE},
        "i32": {"f16": _SCALED, "f32": _ROUNDED_OR_NONE, "i16 i64": _NONE},
        "i64": {"f32": _ROUNDED, "i32": _NONE},
    }
)
OF_3002 = {**OF_2201, "i32": {**OF_2201["i32"], "f16": _ROUNDED}}
OF_3102 = _without(OF_3002, "bf16 i64")

VECTOR_OF_3510 = _table(
    {
        "f32": {"f16": _ANY, "bf16 f32 i16 i32 i64": _ROUNDED, "f8e4m3 f8e5m2": _RINT},
        "f16": {"bf16": _ROUNDED, "f32": _NONE, "i8 u8": _ROUNDED_OR_NONE, "i16 i32": _ROUNDED},
        "bf16": {"f16": _ROUNDED, "f32": _NONE, "i32": _ROUNDED},
        "f8e4m3": {"f32": _NONE},
        "f8e5m2": {"f32": _NONE},
        "i8": {"f16 i16 i32": _NONE},
        "u8": {"f16 u16 u32": _NONE},
        "i16": {"f16": _ROUNDED_OR_NONE, "f32 u8 i32 u32": _NONE},
        "u16": {"u8 u32": _NONE},
        "i32": {"f16": _SCALED, "f32": _ROUNDED_OR_NONE, "u8 i16 u16 i64": _NONE},
        "u32": {"u8 i16 u16": _NONE},
        "i64": {"f32": _ROUNDED, "i32": _NONE},
    }
)
VECTOR_OF_3003 = _without(VECTOR_OF_3510, "bf16 f8e4m3 f8e5m2")
VECTOR_OF_3113 = _without(VECTOR_OF_3003, "i64")


def _of_tiles(pairs: Mapping[str, str], *, falls_back: bool = True) -> CastTable:
    """A routine that `falls_back` takes `none`, and an `odd` that it lacks, as C's own conversion.

    The others take `none` as `rint`, and do nothing at all for such an `odd`.
    """

    def cast(source: str, result: str) -> Cast:
        if (source, result) == ("f32", "f16"):
            return _ANY
        if not falls_back:
            return _ROUNDED_OR_NONE
        if result == "hif8":
            return Cast(dict.fromkeys(_EVERY_MODE, "round"))
        if result.startswith("f8") or (source, result) == ("i32", "f16"):
            return _MODE_IGNORED
        fallback: Rounding = "trunc" if result[0] in "iu" else "rint"
        return Cast({**_ROUNDED.modes, "odd": fallback, "none": fallback})

    return {source: {name: cast(source, name) for name in names.split()} for source, names in pairs.items()}


TILE_OF_2201 = _of_tiles({source: " ".join(casts) for source, casts in OF_2201.items()})

_TILE_PAIRS_OF_3510 = {
    "f32": "f16 bf16 f32 i16 i32 i64 f8e4m3 f8e5m2 hif8",
    "f16": "f32 i8 u8 i16 i32 hif8",
    "bf16": "f16 f32 i32 f4e2m1x2 f4e1m2x2",
    "hif8": "f32",
    "f4e2m1x2": "bf16",
    "f4e1m2x2": "bf16",
    "f8e4m3": "f32",
    "f8e5m2": "f32",
    "i8": "f16 i16 i32",
    "u8": "f16 u16",
    "i16": "f16 f32 u8 i32 u32",
    "i32": "f32 u8 i16 u16 i64",
    "u32": "u8 i16 u16",
    "i64": "f32 i32",
}
TILE_OF_3510 = _of_tiles(_TILE_PAIRS_OF_3510)
TILE_OF_3003 = _without(
    _of_tiles(_TILE_PAIRS_OF_3510, falls_back=False), "bf16 f8e4m3 f8e5m2 hif8 f4e2m1x2 f4e1m2x2"
)
TILE_OF_3113 = _without(TILE_OF_3003, "i64")
