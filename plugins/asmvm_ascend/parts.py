"""What the chips have in common, for each one's module to build on."""

from asmvm.plugin import Space, op_table

KIB = 1024

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")

_FRACTAL_ALIGNMENT = {1: 512, 2: 512, 4: 1024, 8: 2048}

PATHS = {
    ("gm", "ub"): "MTE2",
    ("gm", "l1"): "MTE2",
    ("ub", "gm"): "MTE3",
    ("ub", "ub"): "V",
    ("l1", "l0a"): "MTE1",
    ("l1", "l0b"): "MTE1",
}
"""The paths that every chip has."""

FIXPIPE_PATHS = {("l1", "bias"): "MTE1", ("l1", "fb"): "FIX", ("l0c", "gm"): "FIX", ("l0c", "l1"): "FIX"}
"""The paths that come with the pipe FIX."""

UB_L1_PATHS = {("ub", "l1"): "MTE3", ("l1", "ub"): "MTE1"}

GM_L0_PATHS = {("gm", "l0a"): "MTE2", ("gm", "l0b"): "MTE2"}

BARRED_FLAGS = frozenset(
    {("M", "MTE3"), ("MTE3", "M"), ("S", "M"), ("S", "MTE1"), ("MTE1", "S"), ("S", "FIX")}
)
"""Pairs that neither the manual's table nor the library's list of events has."""

DOUBTFUL_PIPES = frozenset({"MTE1", "FIX"})

SCALAR_EDGES = frozenset(edge for pipe in ("V", "MTE2", "MTE3") for edge in (("S", pipe), (pipe, "S")))
"""The flags that the vendor's compiler inserts."""

BASE_OPS = op_table({"any": "set_flag wait_flag pipe_barrier LD ST NOP BARRIER COPY"})
"""What every chip has. Only some have the next four."""

COPY_PAD = op_table({"any": "COPY_PAD"})
DCCI = op_table({"any": "DCCI"})
DSB = op_table({"any": "DSB"})
CACHE_BYPASS = op_table({"i8 u8 i16 u16 i32 u32 i64 u64": "LD_DEV ST_DEV"})

NOTES = (
    "Nothing here was confirmed on a chip: every figure is read from the vendor's documents and source.",
    "The sources disagree on alignment. This is the table of the vendor's host-side copy check, with 128 "
    "for FB; it refuses some L0C addresses that the hardware pages allow.",
    "No source says when MTE1 and FIX need a barrier, so a race within either is only a warning.",
    "A flag may join two pipes if either the manual's table or the library's list of events has the pair.",
)


def ub(kib: int, *, usable: int) -> Space:
    """`usable` is how many KiB the vendor's allocator hands out."""
    return Space("ub", kib * KIB, reserved=(kib - usable) * KIB, core="vector")


def l1(kib: int, *, reserved_bytes: int = 0) -> Space:
    return Space("l1", kib * KIB, layout="nz", reserved=reserved_bytes, core="cube")


def l0a(kib: int, *, layout: str) -> Space:
    return Space("l0a", kib * KIB, _FRACTAL_ALIGNMENT, layout, core="cube")


def l0b(kib: int) -> Space:
    return Space("l0b", kib * KIB, _FRACTAL_ALIGNMENT, "zn", core="cube")


def l0c(kib: int) -> Space:
    return Space("l0c", kib * KIB, _FRACTAL_ALIGNMENT, "nz", core="cube", fractal_columns=16)


def bias(kib: int) -> Space:
    return Space("bias", kib * KIB, alignment=64, core="cube")


def fb(kib: int) -> Space:
    return Space("fb", kib * KIB, alignment=128, core="cube")
