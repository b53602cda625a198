"""Comparing tiles into packed bits, and selecting by them."""

from functools import partial

from asmvm.plugin import Fault, InstructionSet, Target, Tile, Work, common_shape
from asmvm_isa.numeric import bits
from asmvm_isa.numeric.arithmetic import COMPARISONS, Comparison, with_constant
from asmvm_isa.operands import AnyVec, Vec, rows_of_bits, scratch_bytes, works_in_memory

instructions = InstructionSet("Comparing and selecting on tiles")


def _compare(target: Target, mode: Comparison, mask: Tile, a: Tile, b: Tile | float) -> Work:
    in_memory = works_in_memory(target)
    if in_memory and not a.dtype.is_float and mode not in ("eq", "ne"):
        raise Fault(
            "unsupported-dtype",
            f"{target.arch.name} compares {a.dtype} only with `eq` and `ne`",
            help=f"convert `{a.name}` to f32 first, with TCVT",
            at=a.name,
        )
    kernel, flow = bits.comparing(COMPARISONS[mode])
    if not isinstance(b, Tile):
        kernel = with_constant(kernel, 1, a.dtype.scalar(b))
    tiles = [a, b] if isinstance(b, Tile) else [a]
    shape = common_shape(*tiles)
    inputs = [tile.shaped(*shape) for tile in tiles]
    work = Work(kernel, inputs, [rows_of_bits(mask, *shape)], flow, overlap="never")
    if mask.offset in (tile.offset for tile in tiles):
        # Like a narrowing cast, it writes only over what it has read.
        work.overlap = "any"
    if in_memory and mode == "ne":
        # Such a routine makes `ne` by inverting `eq`, after a barrier.
        work.read_early = inputs
    return work


@instructions.define("TCMP", pipe="V")
def compare_tiles(target: Target, mask: AnyVec, a: Vec, b: Vec, mode: Comparison = "eq") -> Work:
    """Compare over the valid region of `a`. Column k gives bit k % 8 of byte k / 8 in that row of `mask`."""
    return _compare(target, mode, mask, a, b)


@instructions.define("TCMPS", pipe="V")
def compare_with_scalar(target: Target, mask: AnyVec, a: Vec, b: float, mode: Comparison = "eq") -> Work:
    """TCMP against a number."""
    return _compare(target, mode, mask, a, b)


def _select(target: Target, dst: Tile, mask: Tile, a: Tile, b: Tile | float, tmp: Tile | None) -> Work:
    tiles = [a, b] if isinstance(b, Tile) else [a]
    shape = common_shape(dst, *tiles)
    kernel, flow = bits.selecting(partial(bits.unpack, count=shape[1]))
    if not isinstance(b, Tile):
        kernel = with_constant(kernel, 2, dst.dtype.scalar(b))
    work = Work(kernel, [tile.shaped(*shape) for tile in tiles], [dst.shaped(*shape)], flow)
    if work.is_empty:
        return work
    work.inputs = [rows_of_bits(mask, *shape), *work.inputs]
    if works_in_memory(target):
        work.barrier_before = True
        work.scratch = [] if tmp is None else [scratch_bytes(tmp, dst.dtype.size)]
    return work


@instructions.define("TSEL", pipe="V")
def select(target: Target, dst: Vec, mask: AnyVec, a: Vec, b: Vec, tmp: AnyVec | None = None) -> Work:
    """Take `a` where the bit of `mask`, packed as by TCMP, is set, and `b` elsewhere."""
    return _select(target, dst, mask, a, b, tmp)


@instructions.define("TSELS", pipe="V")
def select_scalar(target: Target, dst: Vec, mask: AnyVec, a: Vec, tmp: AnyVec | None, b: float) -> Work:
    """TSEL with a number for `b`."""
    return _select(target, dst, mask, a, b, tmp)


@instructions.define("TSELS", pipe="V")
def select_scalar_without_tmp(target: Target, dst: Vec, mask: AnyVec, a: Vec, b: float) -> Work:
    """The same with no scratch tile."""
    return _select(target, dst, mask, a, b, None)
