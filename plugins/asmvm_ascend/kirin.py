"""What the two Kirins have in common."""

from asmvm.plugin import OneOf, Rule, Within, measures, op_table, when
from asmvm_ascend import casts, parts
from asmvm_isa.tile.declaration_rules import WHOLE_FRACTALS
from asmvm_isa.tile.movement.transfer_rules import LOAD_IS_ND
from asmvm_isa.traits import TileRoutines

_TILE_OPS = op_table(
    {
        "any": "SETFMATRIX TRESHAPE TSETVALID TSUBVIEW TSYNC",
        "f16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "TLOAD TMOV TSTORE",
        "f16 f32 i8 u8 i16 i32 u32 i64": "TCVT",
        "f16 f32 i8 u8 i16 u16 i32 u32": """
            TADD TADDS TCMP TCMPS TCOLARGMAX TCOLARGMIN TCOLEXPAND TCOLEXPANDADD TCOLEXPANDDIV TCOLEXPANDMAX
            TCOLEXPANDMIN TCOLEXPANDMUL TCOLEXPANDSUB TCOLMAX TCOLMIN TCOLSUM TCONCAT TEXPANDS TEXTRACT
            TFILLPAD TFILLPAD_EXPAND TFILLPAD_INPLACE TGATHER TGATHERB TMAX TMAXS TMIN TMINS TPARTADD TPARTMAX
            TPARTMIN TPARTMUL TPOW TPOWS TROWEXPAND TROWEXPANDADD TROWEXPANDDIV TROWEXPANDMAX TROWEXPANDMIN
            TROWEXPANDMUL TROWEXPANDSUB TSCATTER TSEL TSELS TSUB TSUBS TTRANS TTRI
        """,
        "f16 f32 i16 u16 i32 u32": "TCOLPROD TDIV TDIVS TFMOD TFMODS TMUL TMULS TNEG TROWARGMAX TROWARGMIN",
        "f16 f32 i8 u8 i16 i32": "TROWMAX TROWMIN",
        "i8 u8 i16 u16 i32 u32": "TAND TANDS TNOT TOR TORS TSHL TSHLS TSHR TSHRS TXOR TXORS",
        "f16 f32 i8 i16 i32": "TABS",
        "f16 f32 i16 i32": "TRECIP TROWPROD TROWSUM",
        "i16 u16 i32 u32": "TCI",
        "f16 f32 i32": "TRELU",
        "f16 f32": """
            TAXPY TCOLEXPANDEXPDIF TEXP TLOG TLRELU TMRGSORT TPARTARGMAX TPARTARGMIN TPRELU TROWEXPANDEXPDIF
            TRSQRT TSORT32 TSQRT
        """,
        "f16 i32": "TEXTRACT_FP TINSERT_FP TMOV_FP TSTORE_FP",
        "f16 i8": "TGEMV TGEMV_ACC TGEMV_BIAS TMATMUL TMATMUL_ACC TMATMUL_BIAS",
        "f32": "TQUANT",
    }
)

_VECTOR_OPS = op_table(
    {
        "f16 f32 i8 u8 i16 u16 i32 u32": """
            VADD VADDS VCMP VCMPS VDUP VMAX VMAXS VMIN VMINS VMUL VMULS VNOT VSEL VSUB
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

_REGISTER_OPS = parts.REGISTER_OPS | op_table(
    {
        "f16 f32 i8 u8 i16 u16 i32 u32": """
            RADD RADDS RCMP RDINTLV RDUP RINTLV RMAX RMAXS RMIN RMINS RMUL RMULS RNOT RREDUCE RSEL RSUB
        """,
        "f16 f32 i16 u16 i32 u32": "RDIV RMULADDDST",
        "i8 u8 i16 u16 i32 u32": "RAND ROR RSHL RSHLS RSHR RSHRS RXOR",
        "f16 f32 i8 i16 i32": "RABS RARANGE RNEG",
        "f16 f32 i32": "RRELU",
        "i16 u16 i32 u32": "RPACK",
        "i8 u8 i16 u16": "RUNPACK",
        "f16 f32": "RAXPY RMULDSTADD RREDUCE_BLOCK RTRUNC",
    }
)

OPS = parts.EXTENDED_OPS | _REGISTER_OPS | _VECTOR_OPS | _TILE_OPS

TILE_ROUTINES = TileRoutines(style="register", casts=casts.TILE_OF_3003, accumulators={"f16": "f16"})

RULES: dict[str, list[Rule]] = {
    "TGATHER": [
        *when(
            OneOf(measures.given("indices"), "given"),
            Within(measures.element_size("dst"), least=2, why="the routine does nothing for one-byte types"),
        ),
        OneOf(measures.keyword("axis"), "row", why="the routine ignores the axis"),
    ],
    "TSYNC": [OneOf(measures.keyword("pipe"), "M MTE1 MTE2 MTE3 FIX ALL")],
    ".tile": WHOLE_FRACTALS,
    "TLOAD": when(OneOf(measures.layout("dst"), "nz"), LOAD_IS_ND),
    "TSTORE": [OneOf(measures.keyword("atomic"), "none", help="drop `atomic`")],
}

NOTES = (
    *parts.NOTES,
    parts.REGISTER_NOTE,
    "There are 4 event ids, as in Ascend C; the tile library cycles through 8.",
    "L0C to UB runs on FIX, as in the tile library; Ascend C refuses that path.",
    "The tile instructions are the least certain: the library reuses those of 3510 without bf16, the "
    "8-bit floats and 64-bit arithmetic, and its status table marks many as not done. TCVT has the "
    "remaining pairs of 3510, without i64 on 3113.",
    "The V instructions and the pairs of VCAST follow the vendor's code, which takes more types than "
    "the manual lists. Compares and reductions follow 3510.",
    "Memory sizes are those of the vendor's libraries; the host-side debugger swaps the FB sizes of "
    "the two Kirins.",
    "That it has one kind of core is inferred: the vendor builds split cores only for 2201 and 3510.",
    parts.CARRIED_OVER_NOTE,
)
