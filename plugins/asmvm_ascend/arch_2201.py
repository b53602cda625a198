"""2201: Atlas A2 and A3, whose vector unit computes from memory to memory."""

from asmvm.plugin import Architecture, CoreKind, op_table
from asmvm_ascend import casts, costs, cubes, parts, routines
from asmvm_isa.tile.declaration_rules import WHOLE_FRACTALS
from asmvm_isa.traits import CrossCoreFlags, TileRoutines, VectorUnit

TILE_OPS = op_table(
    {
        "any": """
            SETFMATRIX SET_IMG2COL_PADDING SET_IMG2COL_RPT SET_QUANT_SCALAR SET_QUANT_VECTOR SYNCALL TALLOC
            TFREE TPOP TPREFETCH TPREFETCH_ASYNC TPUSH TRESHAPE TSETVALID TSUBVIEW TSYNC
        """,
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "TLOAD TMOV TSTORE",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32": """
            MGATHER MSCATTER TCOLEXPAND TCONCAT TEXPANDS TEXTRACT TFILLPAD TFILLPAD_EXPAND TFILLPAD_INPLACE
            TGATHERB TINSERT TROWEXPAND TSCATTER TTRANS TTRANS_CONV
        """,
        "f16 bf16 f32 i8 u8 i16 i32 i64": "TCVT",
        "f16 f32 i8 u8 i16 u16 i32 u32": "TPRINT",
        "f16 bf16 f32 i16 u16 i32 u32": "TCI TGATHER TSEL TSELS",
        "f32 i8 u8 i16 u16 i32 u32": "TPOW TPOWS",
        "f16 f32 i16 u16 i32 u32": "TTRI",
        "i8 u8 i16 u16 i32 u32": "TAND TANDS TNOT TOR TORS TSHL TSHR TXOR TXORS",
        "f16 f32 i16 u16 i32": "TCMPS",
        "f16 bf16 f32 i8": "TGEMV TGEMV_ACC TGEMV_BIAS TIMG2COL TMATMUL TMATMUL_ACC TMATMUL_BIAS",
        "f16 f32 i16 i32": """
            TADD TADDS TCOLEXPANDADD TCOLEXPANDMAX TCOLEXPANDMIN TCOLEXPANDMUL TCOLEXPANDSUB TCOLMAX TCOLMIN
            TCOLPROD TCOLSUM TDIVS TMAX TMAXS TMIN TMINS TMUL TMULS TNEG TPARTADD TPARTMAX TPARTMIN TPARTMUL
            TRECIP TROWARGMAX TROWARGMIN TROWEXPANDADD TROWEXPANDMAX TROWEXPANDMIN TROWEXPANDMUL TROWEXPANDSUB
            TROWMAX TROWMIN TROWPROD TROWSUM TSUB TSUBS
        """,
        "f16 f32 u16 u32": "TCOLARGMAX TCOLARGMIN",
        "i16 u16 i32 u32": "TSHLS TSHRS",
        "f16 f32 i16": "TADDRELUCONV TSUBRELUCONV",
        "f16 f32 i32": "TCMP TRELU",
        "f16 f32": """
            TABS TAXPY TCOLEXPANDDIV TCOLEXPANDEXPDIF TDIV TEXP TFUSEDMULADD TFUSEDMULADDRELU TLOG TLRELU
            TMRGSORT TMULADDDST TPAIRREDUCESUM TPARTARGMAX TPARTARGMIN TPRELU TROWEXPANDDIV TROWEXPANDEXPDIF
            TRSQRT TSORT32 TSQRT TSUBRELU
        """,
        "f32 i32": "TEXTRACT_FP TINSERT_FP TMOV_FP TREM TREMS TSTORE_FP",
        "i8 i16": "TDEQUANT",
        "f32": "TFMOD TFMODS TQUANT",
        "i32": "TADDDEQRELU",
    }
)

VECTOR_OPS = op_table(
    {
        "f16 bf16 f32 i8 u8 i16 i32 i64": "VCAST",
        "f16 bf16 f32 i16 u16 i32 u32": "VBRCB VDUP",
        "f16 f32 i16 i32": "VADD VADDS VMAX VMAXS VMIN VMINS VMUL VMULS VSUB",
        "i16 u16 i32 u32": "VSHL VSHR",
        "f16 f32 i32": "VCMP VCMPS VRELU",
        "f16 f32": """
            VABS VAXPY VCADD VCGADD VCGMAX VCGMIN VCMAX VCMIN VDIV VEXP VLN VLRELU VREC VRSQRT VSEL VSQRT
        """,
        "i16 u16": "VAND VNOT VOR",
    }
)

IRREGULAR_OPS = op_table(
    {
        "f16 bf16 f32 i16 u16 i32 u32": "VCOMPRESS VGATHER",
        "f16 f32 i8 u8 i16 u16 i32 u32": "VTRANSPOSE_4D VTRANSPOSE_BLOCKS",
        "f16 i16 u16": "VTRANSPOSE",
        "f16 f32": "VMRGSORT VSORT32",
        "u16 u32": "VGATHERB",
        "": "SET_VA",
    }
)

ARCHITECTURE = Architecture(
    name="2201",
    summary="Atlas A2 and A3: Ascend 910B1 to 910B4, 910C",
    aliases=("a2", "a3", "a2a3", "dav_c220", *parts.ascend("910b 910b1 910b2 910b3 910b4 910c 910_93")),
    number=2201,
    is_default=True,
    spaces=(
        parts.ub(192, usable=184, lends_reserved=True),
        parts.l1(512, reserved_bytes=256),
        parts.l0a(64, layout="zz"),
        parts.l0b(64),
        parts.l0c(128),
        parts.bias(1),
        parts.fb(2),
        parts.SPR,
        cubes.SPARSE,
    ),
    pipes=parts.PIPES,
    core_kinds=(
        CoreKind("cube", ("S", "M", "MTE1", "MTE2", "MTE3", "FIX")),
        CoreKind("vector", ("S", "V", "MTE2", "MTE3"), per_block=2),
    ),
    paths=parts.PATHS | parts.FIXPIPE_PATHS | parts.GM_L0_PATHS | parts.L1_OUTWARD_PATHS,
    ops=parts.SPLIT_CORE_OPS
    | VECTOR_OPS
    | parts.FUSED_VECTOR_OPS
    | IRREGULAR_OPS
    | cubes.OPS_OF_2201
    | TILE_OPS,
    barred_flags=parts.BARRED_FLAGS,
    doubtful_pipes=parts.DOUBTFUL_PIPES,
    doubtful_fills=parts.DOUBTFUL_FILLS,
    compiler_edges=parts.SCALAR_EDGES | {("V", "V")},
    cores=24,
    costs=costs.OF_2201,
    rules={".tile": WHOLE_FRACTALS, **cubes.RULES_OF_2201},
    traits=(
        parts.NOT_MODELLED,
        CrossCoreFlags(modes=(0, 1, 2), wait_stalls_issue=True),
        TileRoutines(style="memory", casts=casts.TILE_OF_2201),
        VectorUnit(uses_registers=False, nan_is_unequal=False, casts=casts.OF_2201, equality_only=("i32",)),
        routines.COPIES_OF_2201,
        routines.VECTORS_OF_2201,
    ),
    notes=(
        *parts.NOTES,
        "It has 24 cube cores, as the largest product does; others have 20.",
        parts.CROSS_CORE_NOTE,
        "Any two vector instructions that conflict need a barrier. The manual shows one only for a read "
        "after a write; the vendor's sanitizer and compiler count the other conflicts too.",
        "FB is the documented 2 KiB, the first of four sub-buffers.",
        "Event ids 6 and 7 are accepted: the manual reserves them, but the vendor's compiler uses them.",
        "There is no path from UB to L1: the vendor's library goes through GM.",
        "VAND and VOR take no 32-bit types: the vendor's routine lets them through, but covers half of "
        "the data. The operators `&` and `|` do take them.",
        "The 4-bit integer type is left out.",
    ),
)
