"""3113: Kirin 9030, a small register-based core whose f16 products accumulate in f16."""

from asmvm.plugin import Architecture, op_table
from asmvm_ascend import costs, parts
from asmvm_isa.traits import TileRoutines, VectorUnit

TILE_OPS = op_table(
    {
        "any": """
            SETFMATRIX SET_QUANT_SCALAR SET_QUANT_VECTOR TGET_SCALE_ADDR TRESHAPE TSETVALID TSUBVIEW
            TSYNC
        """,
        "f16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "TLOAD TMOV TSTORE",
        "f16 f32 i8 u8 i16 i32 u32 i64": "TCVT",
        "f16 f32 i8 u8 i16 u16 i32 u32": """
            TADD TADDS TCMP TCMPS TCOLARGMAX TCOLARGMIN TCOLEXPAND TCOLEXPANDADD TCOLEXPANDDIV TCOLEXPANDMAX
            TCOLEXPANDMIN TCOLEXPANDMUL TCOLEXPANDSUB TCOLMAX TCOLMIN TCOLSUM TCONCAT TEXPANDS TEXTRACT
            TFILLPAD TFILLPAD_EXPAND TFILLPAD_INPLACE TGATHER TGATHERB TMAX TMAXS TMIN TMINS TPARTADD TPARTMAX
            TPARTMIN TPARTMUL TPOW TPOWS TROWEXPAND TROWEXPANDADD TROWEXPANDDIV TROWEXPANDMAX TROWEXPANDMIN
            TROWEXPANDMUL TROWEXPANDSUB TSCATTER TSEL TSELS TSUB TSUBS TTRANS TTRI
        """,
        "f16 f32 i16 u16 i32 u32": """
            TCOLPROD TDIV TDIVS TFMOD TFMODS TMUL TMULS TNEG TREM TREMS TROWARGMAX TROWARGMIN
        """,
        "f16 f32 i8 u8 i16 i32": "TROWMAX TROWMIN",
        "i8 u8 i16 u16 i32 u32": "TAND TANDS TNOT TOR TORS TSHL TSHLS TSHR TSHRS TXOR TXORS",
        "f16 f32 i8 i16 i32": "TABS",
        "f16 f32 i16 i32": "TRECIP TROWPROD TROWSUM",
        "f16 f32 i8 i32": "TINSERT",
        "i16 u16 i32 u32": "TCI",
        "f16 f32 i32": "TRELU",
        "f16 f32": """
            TAXPY TCOLEXPANDEXPDIF TEXP TLOG TLRELU TMRGSORT TPARTARGMAX TPARTARGMIN TPRELU TROWEXPANDEXPDIF
            TRSQRT TSORT32 TSQRT
        """,
        "f16 i32": "TEXTRACT_FP TINSERT_FP TMOV_FP TSTORE_FP",
        "f16 i8": "TGEMV TGEMV_ACC TGEMV_BIAS TMATMUL TMATMUL_ACC TMATMUL_BIAS",
        "i8 i16": "TDEQUANT",
        "u16 u32": "THISTOGRAM",
        "f32": "TQUANT",
    }
)

VECTOR_OPS = op_table(
    {
        "f16 f32 i8 u8 i16 u16 i32 u32": """
            VADD VADDS VCAST VCMP VCMPS VDUP VMAX VMAXS VMIN VMINS VMUL VMULS VNOT VSEL VSUB
        """,
        "f16 f32 i16 u16 i32 u32": "VCADD VCMAX VCMIN VDIV",
        "i8 u8 i16 u16 i32 u32": "VAND VOR VSHL VSHR",
        "f16 f32 i8 i16 i32": "VABS",
        "f16 f32 i64 u64": "VAXPY",
        "f16 f32 u16 u32": "VBRCB",
        "f16 f32 i32": "VRELU",
        "f16 f32": "VCGADD VCGMAX VCGMIN VEXP VLN VLRELU VREC VRSQRT VSQRT",
    }
)

_TILE_CASTS = {
    "f32": ("f16", "f32", "i16", "i32", "i64"),
    "f16": ("f32", "i8", "u8", "i16", "i32"),
    "i8": ("f16", "i16", "i32"),
    "u8": ("f16", "u16"),
    "i16": ("f16", "f32", "u8", "i32", "u32"),
    "i32": ("f32", "u8", "i16", "u16", "i64"),
    "u32": ("u8", "i16", "u16"),
    "i64": ("f32", "i32"),
}

_VECTOR_CASTS = {
    "f32": ("f16", "f32", "i16", "i32"),
    "f16": ("f32", "i8", "u8", "i16", "i32"),
    "i8": ("f16", "i16", "i32"),
    "u8": ("f16", "u16", "u32"),
    "i16": ("f16", "f32", "u8", "i32", "u32"),
    "u16": ("u8", "u32"),
    "i32": ("f16", "f32", "u8", "i16", "u16"),
    "u32": ("u8", "i16", "u16"),
}

ARCHITECTURE = Architecture(
    name="3113",
    summary="Kirin 9030",
    aliases=("kirin9030", "9030", "dav_l311"),
    number=3113,
    spaces=parts.on_one_core(
        parts.ub(128, usable=118),
        parts.l1(512),
        parts.l0a(32, layout="nz"),
        parts.l0b(32),
        parts.l0c(64),
        parts.bias(1),
        parts.fb(7),
    ),
    pipes=parts.PIPES,
    paths=parts.UNSPLIT_PATHS,
    ops=parts.BASE_OPS | parts.COPY_PAD | parts.DCCI | parts.DSB | parts.REGISTER_OPS | VECTOR_OPS | TILE_OPS,
    barred_flags=parts.BARRED_FLAGS,
    registers=parts.REGISTERS,
    doubtful_pipes=parts.DOUBTFUL_PIPES,
    event_ids=4,
    ordered_pipes=frozenset({"V"}),
    compiler_edges=parts.SCALAR_EDGES,
    costs=costs.OF_3510,
    traits=(
        TileRoutines(style="register", casts=_TILE_CASTS, accumulators={"f16": "f16"}),
        VectorUnit(casts=_VECTOR_CASTS),
    ),
    notes=(
        *parts.NOTES,
        parts.REGISTER_NOTE,
        *parts.KIRIN_NOTES,
    ),
)
