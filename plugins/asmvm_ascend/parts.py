"""What the chips have in common, for each one's module to build on."""

import dataclasses

from asmvm.plugin import NotModelled, RegisterFile, Space, op_table

KIB = 1024

PIPES_WITHOUT_FIX = ("S", "V", "M", "MTE1", "MTE2", "MTE3")
PIPES = (*PIPES_WITHOUT_FIX, "FIX")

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

L1_OUTWARD_PATHS = {("l1", "gm"): "MTE3", ("l1", "l0c"): "MTE1"}

UB_L0C_PATHS = {("ub", "l0c"): "V", ("l0c", "ub"): "V"}
"""How the chips without FIX reach their products."""

UNSPLIT_PATHS = (
    PATHS | FIXPIPE_PATHS | GM_L0_PATHS | UB_L1_PATHS | {("l1", "gm"): "MTE3", ("l0c", "ub"): "FIX"}
)
"""The paths of 3002, 3102 and the Kirins."""

BARRED_FLAGS = frozenset(
    {("M", "MTE3"), ("MTE3", "M"), ("S", "M"), ("S", "MTE1"), ("MTE1", "S"), ("S", "FIX")}
)
"""Pairs that neither the manual's table nor the library's list of events has."""

DOUBTFUL_PIPES = frozenset({"MTE1", "FIX"})
DOUBTFUL_FILLS = frozenset({"MTE2"})
"""The manual wants a barrier between two writes, but the tile library clears L1 and loads it with none."""

SCALAR_EDGES = frozenset(edge for pipe in ("V", "MTE2", "MTE3") for edge in (("S", pipe), (pipe, "S")))
"""The flags that the vendor's compiler inserts."""

BASE_OPS = op_table(
    {
        "any": """
            set_flag wait_flag pipe_barrier LD ST NOP BARRIER COPY SYNCALL TASSIGN TSETVALID
            SET_MASK SET_MASK_MODE RESET_MASK SET_DEQ_SCALE
            ALLOC ENQUE DEQUE FREE COUNT_BUFFERS DRAIN_QUEUE RESET_QUEUES
            ALLOC_EVENT FETCH_EVENT RELEASE_EVENT
        """
    }
)
"""What every chip has. Only some have the next ones."""

DCCI = op_table({"any": "DCCI"})
EXTENDED_OPS = BASE_OPS | op_table({"any": "COPY_PAD SET_PAD DCCI DSB"})
_CROSS_CORE = op_table({"any": "set_cross_flag wait_cross_flag ST_CROSS_FLAG"})
MUTEXES = op_table({"any": "get_buf rls_buf"})
DEVICE_TO_DEVICE = op_table(
    {
        "any": """
            TGET TPUT TBROADCAST TGATHER_DEVICES TSCATTER_DEVICES TREDUCE
            ASYNC_SESSION TGET_ASYNC TPUT_ASYNC WAIT_ASYNC TEST_ASYNC
        """,
        "i32": "TNOTIFY TTEST TWAIT",
    }
)
CACHE_BYPASS = op_table({"i8 u8 i16 u16 i32 u32 i64 u64": "LD_DEV ST_DEV"})
_COPIES = op_table(
    {
        "any": "SET_ATOMIC SET_ATOMIC_TYPE",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 f8e4m3 f8e5m2": "COPY_ND2NZ",
        "f16 bf16 f32 i16 u16 i32 u32": "VCOPY",
        "f16 bf16 f32 i8 i16 i32": "ST_ATOMIC",
        "f16": "COPY_BIAS",
    }
)
SPLIT_CORE_OPS = EXTENDED_OPS | _COPIES | CACHE_BYPASS | _CROSS_CORE | DEVICE_TO_DEVICE

_OTHERS_NOT_MODELLED = """
    TMATMUL_MX_HIF4 TQUANT_HIF4
"""
NOT_MODELLED = NotModelled(tuple(_OTHERS_NOT_MODELLED.split()))

FUSED_VECTOR_OPS = op_table(
    {
        "any": "VMOVMASK",
        "f16 f32 i16": "VADDRELU VADDRELUCONV VSUBRELU VSUBRELUCONV",
        "f16 f32": "VCPADD VMADD VMADDRELU VMLA VREDMAX VREDMIN VREDSUM",
        "f16": "VCAST_FROM_I4 VCAST_TO_I4 VMULCONV",
        "i16": "VDEQ",
        "i32": "VADDDEQRELU",
    }
)
"""Those of 2201, which 3510 has too."""

REGISTERS = RegisterFile(vectors=32, masks=8)
"""Documented for 3510, and assumed for the other chips that have the register interface."""

REGISTER_OPS = op_table(
    {
        "any": """
            RMASK RMASK_UPDATE RMASK_AND RMASK_OR RMASK_XOR RMASK_NOT RMASK_PACK RMASK_UNPACK RLOAD RSTORE
            RLOADU RSTOREU RSTOREU_FLUSH RLOAD_MASK RSTORE_MASK mem_bar RSTOREU_MASK RMASK_MOV RMASK_SEL
            RMASK_FROM RMASK_COUNT RMASK_INTLV RMASK_DINTLV RLOAD_BLOCKS RSTORE_BLOCKS RGATHER RGATHER_BLOCKS
            RSCATTER RMASK_KEPT
        """,
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64 f8e4m3 f8e5m2": "RCAST RDUP RMOV",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64": """
            RADD RADDS RCMP RMAX RMAXS RMIN RMINS RSEL RSUB
        """,
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32": "RDINTLV RINTLV RPERMUTE",
        "f16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "RNOT",
        "f16 bf16 f32 i16 u16 i32 u32 i64 u64": "RMUL RMULADDDST",
        "f16 f32 i16 u16 i32 u32 i64 u64": "RDIV RMULS RREDUCE",
        "i8 u8 i16 u16 i32 u32 i64 u64": "RAND ROR RSHL RSHLS RSHR RSHRS RXOR",
        "f16 f32 i8 i16 i32 i64": "RABS RARANGE RNEG",
        "f16 f32 i16 u16 i32 u32": "RREDUCE_BLOCK",
        "i16 u16 i32 u32 i64 u64": "RPACK",
        "i8 u8 i16 u16 i32 u32": "RUNPACK RUNSQUEEZE",
        "f16 f32 i32 i64": "RRELU",
        "f16 f32 i64 u64": "RAXPY",
        "f16 bf16 f32": "RMULDSTADD RTRUNC",
        "f16 f32": "REXP RLN RLRELU RSQRT RPRELU REXPSUB RREDUCE_PAIR",
        "f16 f32 i8 u8 i16 u16 i32 u32": "RSQUEEZE",
        "f16 f32 i64": "RABSSUB",
        "i32 u32": "RADDC RMULL RSUBC",
        "f32": "RMULSCAST",
        "u8": "RHISTOGRAM",
    }
)

REGISTER_NOTE = (
    "The R instructions have the types of the vendor's code. RCAST has the pairs of VCAST, but for "
    "f32 to f32 and i32 to f16. The complex types are left out."
)

NOTES = (
    "Nothing here was confirmed on a chip: every figure is read from the vendor's documents and source.",
    "The sources disagree on alignment. asmvm takes the table of the vendor's host-side copy check, with "
    "128 for FB; it refuses some L0C addresses that the hardware pages allow.",
    "No source says when MTE1 and FIX need a barrier, so a race within either is only a warning.",
    "A flag may join two pipes if either the manual's table or the library's list of events has the pair.",
)

CARRIED_OVER_NOTE = (
    "The pipe of a copy within UB, or from L1 to GM where there is one, is carried over from the split chips."
)

NOTES_WITHOUT_TILES = (
    "The vendor's tile library has no backend for this chip, so it has no tile instructions and no "
    "matrix product. TASSIGN, which only places a tile, is accepted.",
    "The pairs of VCAST are read from the vendor's vector library. The default layout of L0A is that "
    "of the nearest chip with a tile library.",
    CARRIED_OVER_NOTE,
)


def ascend(products: str) -> tuple[str, ...]:
    """Aliases for each product: `310p` and `ascend310p`."""
    return tuple(prefix + product for prefix in ("", "ascend") for product in products.split())


def on_one_core(*spaces: Space) -> tuple[Space, ...]:
    """The spaces of a chip whose cube and vector units share a core."""
    return tuple(dataclasses.replace(space, core=None) for space in spaces)


CROSS_CORE_NOTE = "Cross-core ids run to 15, as the API has it; the hardware page stops at 10."


def ub(kib: int, *, usable: int, lends_reserved: bool = False) -> Space:
    """`usable` is how many KiB the vendor's allocator hands out."""
    return Space("ub", kib * KIB, reserved=(kib - usable) * KIB, core="vector", lends_reserved=lends_reserved)


def l1(kib: int, *, reserved_bytes: int = 0) -> Space:
    return Space("l1", kib * KIB, layout="nz", reserved=reserved_bytes, core="cube", lends_reserved=True)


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


SPR = Space("spr", 256, alignment=8, core="vector", orders_writes=True)
"""The special registers in which the vector unit leaves results. They are checked as a memory is."""
