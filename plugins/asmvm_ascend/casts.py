"""The pairs of types that the chips convert between: each source, and its destinations."""

Casts = dict[str, tuple[str, ...]]


def _without(casts: Casts, types: str) -> Casts:
    absent = types.split()
    return {
        source: tuple(name for name in destinations if name not in absent)
        for source, destinations in casts.items()
        if source not in absent
    }


OF_2002: Casts = {
    "f32": ("f16", "i32"),
    "f16": ("f32", "i8", "u8", "i16", "i32"),
    "i8": ("f16",),
    "u8": ("f16",),
    "i16": ("f16",),
    "i32": ("f16", "f32"),
}
OF_1001 = _without(OF_2002, "i16")

OF_2201: Casts = {
    "f32": ("f16", "bf16", "f32", "i16", "i32", "i64"),
    "f16": ("f32", "i8", "u8", "i16", "i32"),
    "bf16": ("f32", "i32"),
    "i8": ("f16",),
    "u8": ("f16",),
    "i16": ("f16", "f32"),
    "i32": ("f16", "f32", "i16", "i64"),
    "i64": ("f32", "i32"),
}
OF_3102 = _without(OF_2201, "bf16 i64")

TILE_OF_3510: Casts = {
    "f32": ("f16", "bf16", "f32", "i16", "i32", "i64", "f8e4m3", "f8e5m2"),
    "f16": ("f32", "i8", "u8", "i16", "i32"),
    "bf16": ("f16", "f32", "i32"),
    "f8e4m3": ("f32",),
    "f8e5m2": ("f32",),
    "i8": ("f16", "i16", "i32"),
    "u8": ("f16", "u16"),
    "i16": ("f16", "f32", "u8", "i32", "u32"),
    "i32": ("f32", "u8", "i16", "u16", "i64"),
    "u32": ("u8", "i16", "u16"),
    "i64": ("f32", "i32"),
}
TILE_OF_KIRIN = _without(TILE_OF_3510, "bf16 f8e4m3 f8e5m2")

VECTOR_OF_3510: Casts = {
    "f32": ("f16", "bf16", "f32", "i16", "i32", "i64", "f8e4m3", "f8e5m2"),
    "f16": ("bf16", "f32", "i8", "u8", "i16", "i32"),
    "bf16": ("f16", "f32", "i32"),
    "f8e4m3": ("f32",),
    "f8e5m2": ("f32",),
    "i8": ("f16", "i16", "i32"),
    "u8": ("f16", "u16", "u32"),
    "i16": ("f16", "f32", "u8", "i32", "u32"),
    "u16": ("u8", "u32"),
    "i32": ("f16", "f32", "u8", "i16", "u16", "i64"),
    "u32": ("u8", "i16", "u16"),
    "i64": ("f32", "i32"),
}
VECTOR_OF_3003 = _without(VECTOR_OF_3510, "bf16 f8e4m3 f8e5m2")
VECTOR_OF_3113 = _without(VECTOR_OF_3003, "i64")
