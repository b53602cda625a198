"""3510: Ascend 950, whose vector unit computes in registers."""

from asmvm.plugin import Architecture, CoreKind, OneOf, measures, op_table
from asmvm_ascend import casts, costs, cubes, parts, routines
from asmvm_isa.tile.declaration_rules import WHOLE_FRACTALS
from asmvm_isa.traits import TileRoutines, VectorUnit

_NARROW_FLOATS = "f8e4m3 f8e5m2 hif8 f8e8m0 f4e2m1x2 f4e1m2x2"

TILE_OPS = op_table(
    {
        "any": """
            SETFMATRIX SET_IMG2COL_PADDING SET_IMG2COL_RPT SET_QUANT_SCALAR SET_QUANT_VECTOR SYNCALL TALLOC
            TFREE TGET_SCALE_ADDR TPOP TPREFETCH TPREFETCH_ASYNC TPUSH TRESHAPE TSETVALID TSUBVIEW
            TSYNC TMATMUL_MX_HIF4 TQUANT_HIF4
        """,
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64 f8e4m3 f8e5m2 hif8 f8e8m0": "TGATHER",
        f"f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64 {_NARROW_FLOATS}": "TLOAD TMOV TSTORE",
        "f16 bf16 f32 i8 u8 i16 i32 u32 i64 f8e4m3 f8e5m2 hif8 f4e2m1x2 f4e1m2x2": "TCVT",
        f"f16 bf16 f32 i8 u8 i16 u16 i32 u32 {_NARROW_FLOATS}": """
            MGATHER MSCATTER TFILLPAD TFILLPAD_EXPAND TFILLPAD_INPLACE TTRANS TTRANS_CONV
        """,
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64": """
            TADD TADDS TCMP TCMPS TCOLEXPAND TCOLMAX TCOLMIN TCOLSUM TEXPANDS TMAX TMAXS TMIN TMINS TPARTADD
            TPARTMAX TPARTMIN TROWEXPAND TSCATTER TSEL TSUB TSUBS TTRI
        """,
        "f16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "TSELS",
        "f16 bf16 f32 i16 u16 i32 u32 i64 u64": "TMUL TMULS TNEG",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32": """
            TCOLEXPANDADD TCOLEXPANDDIV TCOLEXPANDMAX TCOLEXPANDMIN TCOLEXPANDMUL TCOLEXPANDSUB TCONCAT
            TDEINTERLEAVE TGATHERB TIMG2COL TINTERLEAVE TPARTMUL TPOW TPOWS TROWEXPANDADD TROWEXPANDDIV
            TAND TANDS TOR TORS TXORS
            TROWEXPANDMAX TROWEXPANDMIN TROWEXPANDMUL TROWEXPANDSUB
        """,
        "f16 f32 i16 u16 i32 u32 i64 u64": "TDIV TDIVS TRECIP TREM TREMS",
        "f16 f32 i8 u8 i16 i32 i64 u64": "TROWMAX TROWMIN",
        "f16 f32 i8 u8 i16 u16 i32 u32": "TCOLARGMAX TCOLARGMIN TPRINT",
        "i8 u8 i16 u16 i32 u32 i64 u64": "TSHL TSHLS TSHR TSHRS",
        "f16 bf16 f32 i16 u16 i32 u32": "TCOLPROD TROWARGMAX TROWARGMIN",
        f"f16 bf16 f32 i8 i32 {_NARROW_FLOATS}": "TEXTRACT TINSERT",
        "f16 bf16 f32 i8 f8e4m3 f8e5m2 hif8": "TGEMV TGEMV_ACC TGEMV_BIAS TMATMUL TMATMUL_ACC TMATMUL_BIAS",
        "f16 f32 i16 i32 i64 u64": "TROWSUM",
        "f16 f32 i16 u16 i32 u32": "TFMOD TFMODS",
        "i8 u8 i16 u16 i32 u32": "TNOT TXOR",
        "f16 f32 i8 i16 i32": "TABS",
        "f16 f32 i16 i32": "TROWPROD",
        "i16 u16 i32 u32": "TCI",
        "f16 bf16 f32": "TQUANT TQUANT_DN TQUANT_MX",
        "f16 f32 i16": "TADDRELUCONV TSUBRELUCONV",
        "f16 f32 i32": "TRELU",
        "f16 f32": """
            TAXPY TCOLEXPANDEXPDIF TEXP TFUSEDMULADD TFUSEDMULADDRELU TLOG TLRELU TMRGSORT TMULADDDST
            TPAIRREDUCESUM TPARTARGMAX TPARTARGMIN TPRELU TROWEXPANDEXPDIF TRSQRT TSORT32 TSQRT TSUBRELU
        """,
        "f32 i32": "TEXTRACT_FP TINSERT_FP TMOV_FP TSTORE_FP",
        "f8e4m3 f8e5m2 f4e2m1x2 f4e1m2x2": """
            TGEMV_MX TGEMV_MX_ACC TGEMV_MX_BIAS TMATMUL_MX TMATMUL_MX_ACC TMATMUL_MX_BIAS
        """,
        "f8e8m0": "TLOAD_MX TMOV_MX",
        "i32 u32": "TRANDOM",
        "i8 i16": "TDEQUANT",
        "u16 u32": "THISTOGRAM",
    }
)

COPY_OPS = op_table(
    {
        "any": "COPY_ND SET_COPY_LOOPS VCOPY",
        "f16 bf16": "COPY_BIAS",
        "f32 i32 u32 i64 u64": "ATOMIC_ADD ATOMIC_MAX ATOMIC_MIN",
        "u32 u64": "ATOMIC_CAS ATOMIC_EXCH",
    }
)

VECTOR_OPS = op_table(
    {
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64 f8e4m3 f8e5m2": "VDUP",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 f8e4m3 f8e5m2": "VCAST",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "VADD VBRCB VCMP VCMPS VMAX VMIN VSEL VSUB",
        "f16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "VNOT",
        "f16 bf16 f32 i16 u16 i32 u32 i64 u64": "VMUL",
        "f16 bf16 f32 i8 u8 i16 i32 i64 u64": "VADDS VMAXS VMINS",
        "f16 f32 i16 u16 i32 u32 i64 u64": "VDIV",
        "i8 u8 i16 u16 i32 u32 i64 u64": "VAND VOR VSHL VSHR",
        "f16 bf16 f32 i16 i32 i64 u64": "VMULS",
        "f16 f32 i16 u16 i32 u32": "VCADD VCMAX VCMIN",
        "f16 f32 i8 i16 i32 i64": "VABS",
        "f16 bf16 f32 i64 u64": "VAXPY",
        "f16 f32 i32 i64": "VRELU",
        "f16 f32 i64 u64": "VREC",
        "f16 f32": "VCGADD VCGMAX VCGMIN VEXP VLN VLRELU VRSQRT VSQRT",
    }
)

IRREGULAR_OPS = op_table(
    {
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "VDINTLV VGATHER VGATHERB VINTLV VSCATTER",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 f8e4m3 f8e5m2": "VTRANSPOSE_4D",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32": "VCOMPRESS VTRANSPOSE_BLOCKS",
        "f16 f32 i8 i16 i32 i64": "VCI",
        "f16 i16 u16": "VTRANSPOSE",
        "f16 f32": "VMRGSORT VSORT32",
        "": "SET_VA",
    }
)

FUSED_VECTOR_OPS = parts.FUSED_VECTOR_OPS | op_table(
    {
        "f16 f32 i16 u16 i32 u32 i64 u64": "VREDMAX VREDMIN",
        "i8 u8 i16 u16 i32 u32 i64 u64": "VSHLV VSHRV",
        "f16 bf16 f32 i16 i32 i64 u64": "VSUBS",
        "f16 f32 i32 u32 i64 u64": "VREDSUM",
        "f16 f32 i8 i16 i32 i64": "VNEG",
        "f16 f32 i16 i64 u64": "VADDRELU VSUBRELU",
        "f16 bf16 f32 i64 u64": "VMADD",
        "f16 f32 i64 u64": "VDIVS VMADDRELU VMLA",
        "i16 u16 i64 u64": "VANDS VORS",
        "f16 bf16 f32": "VTRUNC",
        "f16 f32": "VABSSUB VEXPSUB VPRELU",
        "i32 u32": "VMULL",
        "f32": "VMULSCAST",
    }
)

PATHS = {**parts.PATHS, **parts.FIXPIPE_PATHS, **parts.UB_L1_PATHS, ("l0c", "ub"): "FIX"}

ARCHITECTURE = Architecture(
    name="3510",
    summary="A5: Ascend 950PR, 950DT, 350",
    aliases=("a5", "dav_3510", *parts.ascend("950 950pr 950dt 350")),
    number=3510,
    spaces=(
        parts.ub(256, usable=248),
        parts.l1(512),
        parts.l0a(64, layout="nz"),
        parts.l0b(64),
        parts.l0c(256),
        parts.bias(4),
        parts.fb(4),
        parts.SPR,
        *cubes.MX_SCALES,
    ),
    pipes=parts.PIPES,
    core_kinds=(
        CoreKind("cube", ("S", "M", "MTE1", "MTE2", "FIX"), idle_pipes=("MTE3",)),
        CoreKind("vector", ("S", "V", "MTE2", "MTE3"), per_block=2),
    ),
    paths=PATHS | cubes.MX_PATHS,
    ops=parts.SPLIT_CORE_OPS
    | COPY_OPS
    | parts.MUTEXES
    | parts.REGISTER_OPS
    | VECTOR_OPS
    | FUSED_VECTOR_OPS
    | IRREGULAR_OPS
    | cubes.OPS_OF_3510
    | TILE_OPS,
    barred_flags=parts.BARRED_FLAGS,
    registers=parts.REGISTERS,
    ordered_pipes=frozenset({"V"}),
    doubtful_pipes=parts.DOUBTFUL_PIPES,
    doubtful_fills=parts.DOUBTFUL_FILLS,
    compiler_edges=parts.SCALAR_EDGES,
    cores=36,
    costs=costs.OF_3510,
    rules={
        ".tile": WHOLE_FRACTALS,
        "TSYNC": [OneOf(measures.keyword("pipe"), "MTE2 MTE3 ALL")],
        **cubes.RULES_OF_3510,
    },
    traits=(
        parts.NOT_MODELLED,
        TileRoutines(style="register", casts=casts.TILE_OF_3510),
        VectorUnit(casts=casts.VECTOR_OF_3510),
        cubes.UNIT_OF_3510,
        routines.COPIES_OF_3510,
        routines.VECTORS_OF_3510,
    ),
    notes=(
        *parts.NOTES,
        "TMATMUL_MX_HIF4 and TQUANT_HIF4 belong to its successor, which asmvm lacks. They are listed "
        "here so that they say `not-modelled`.",
        parts.REGISTER_NOTE,
        "It has 36 cube cores, as the largest product does; others have 8, 28 or 32.",
        parts.CROSS_CORE_NOTE,
        "Memory sizes are those of the hardware page; the host-side debugger has others for L1, BIAS and FB.",
        "UB to L1 runs on MTE3, as the hardware page says; the tile library files it under FIX.",
        "A cube core has no work for MTE3, but takes flags between it and MTE1 or FIX: the tile library's "
        "tests set them, though Ascend C drops them.",
        "Event ids 6 and 7 are accepted: the manual reserves them, but the vendor's compiler uses them.",
        "The pairs of VCAST are those of the vendor's vector library, which has a few that TCVT lacks.",
        "Of the flat instructions, MMAD takes hif8, and MMAD_MX takes floats of 4 bits as pairs in a `u8`.",
    ),
)
