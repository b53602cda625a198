"""`z = x + y` and its kin: a vector instruction over exactly the whole tile."""

from asmvm.plugin import Fault, InstructionSet, Target, Tile, Work
from asmvm_isa.dtypes import I16, I32
from asmvm_isa.numeric.arithmetic import Comparison
from asmvm_isa.operands import AnyVec, Vec
from asmvm_isa.vector.addressing import Extent
from asmvm_isa.vector.compare import compare_repeats
from asmvm_isa.vector.elementwise import BINARY, binary, with_scalar
from asmvm_isa.vector.rules import packed_bits_rules

instructions = InstructionSet("Operators on tiles")


def _define_arithmetic(symbol: str, mnemonic: str, scalar_mnemonic: str | None = None) -> None:
    operation = BINARY[mnemonic]

    @instructions.operator(symbol, mnemonic, pipe="V")
    def on_tiles(target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
        """The vector instruction over all of `dst`."""
        return binary(operation, target, dst, a, b)

    if scalar_mnemonic:

        @instructions.operator(symbol, scalar_mnemonic, pipe="V")
        def on_tile_and_number(target: Target, dst: Vec, a: Vec, b: float) -> Work:
            """The same with a number, where the chip has the instruction's scalar form."""
            return with_scalar(operation, target, dst, a, b)


def _define_bitwise(symbol: str, mnemonic: str) -> None:
    @instructions.operator(symbol, mnemonic, pipe="V", domain="integer")
    def on_tiles(target: Target, dst: AnyVec, a: AnyVec, b: AnyVec) -> Work:
        """The vector instruction over all of `dst`. Where it has only 16-bit lanes, 32-bit tiles work too."""
        _require_bitwise_type(target, symbol, dst, a, b)
        return binary(BINARY[mnemonic], target, dst, a, b)


def _require_bitwise_type(target: Target, symbol: str, dst: Tile, *sources: Tile) -> None:
    dtype, arch = dst.dtype, target.arch
    for source in sources:
        if source.dtype is not dtype:
            raise Fault(
                "operand",
                f"`{dst.name}` is {dtype} but `{source.name}` is {source.dtype}; `{symbol}` needs one type",
                help="declare them alike, or convert one first",
                at=source.name,
                certain=True,
            )
    in_halves = dtype.size == I32.size and arch.offers(target.mnemonic, I16.name)
    if dtype.is_float or not (in_halves or arch.offers(target.mnemonic, dtype.name)):
        raise Fault(
            "unsupported-dtype",
            f"`{symbol}` on {arch.name} does not take {dtype}",
            help=f"to work on its bits, declare a tile of i16 or i32 `@ {dst.name}`",
            at=dst.name,
            certain=True,
        )


def _define_comparison(symbol: str, mode: Comparison) -> None:
    @instructions.operator(symbol, "VCMP", pipe="V", rules=packed_bits_rules("bits", "u8 i8"))
    def on_tiles(target: Target, bits: AnyVec, a: Vec, b: Vec) -> Work:
        """VCMP over all of `a`."""
        return compare_repeats(target, mode, bits, a, b, Extent())

    @instructions.operator(symbol, "VCMPS", pipe="V", rules=packed_bits_rules("bits", "u8"))
    def on_tile_and_number(target: Target, bits: AnyVec, a: Vec, b: float) -> Work:
        """The same against a number, where the chip has VCMPS."""
        return compare_repeats(target, mode, bits, a, b, Extent())


_define_arithmetic("+", "VADD", "VADDS")
_define_arithmetic("-", "VSUB", "VADDS")
_define_arithmetic("*", "VMUL", "VMULS")
_define_arithmetic("/", "VDIV")
_define_bitwise("&", "VAND")
_define_bitwise("|", "VOR")
_define_comparison("<", "lt")
_define_comparison("<=", "le")
_define_comparison(">", "gt")
_define_comparison(">=", "ge")
_define_comparison("==", "eq")
_define_comparison("!=", "ne")
