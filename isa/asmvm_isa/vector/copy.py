"""Copying flat storage between memories, in whole blocks or to the byte."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    Array,
    DType,
    Fault,
    InstructionSet,
    Reference,
    Region,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
    move,
)
from asmvm_isa.atomic_stores import Atomic, KeptAtomic, atomically
from asmvm_isa.dtypes import U8
from asmvm_isa.operands import whole_blocks
from asmvm_isa.tile.cube.fixpipe import Receiver, check_receivers, converting_copy, sent_to
from asmvm_isa.tile.movement.transfer import padded_copy
from asmvm_isa.traits import CopyUnit
from asmvm_isa.vector.copy_modes import KeptLoops, KeptPad, looped
from asmvm_isa.vector.copy_rules import BIAS_RULES, COPY_PAD_RULES, COPY_RULES

instructions = InstructionSet("Copies")


_MOST_BYTES = 2**21 - 1


@instructions.define("COPY", pipe=BY_PATH, rules=COPY_RULES)
def copy(
    target: Target,
    dst: Reference,
    src: Reference,
    *,
    count: int | None = None,
    bursts: int | None = None,
    len_: int | None = None,
    src_gap: int | None = None,
    dst_gap: int | None = None,
    atomic: Atomic = "none",
    to: Receiver = "vector0",
    kept_atomic: KeptAtomic,
    kept_loops: KeptLoops,
) -> Work:
    """Copy whole 32-byte blocks of flat storage, whatever the layouts and valid shapes.

    `count` is in elements; without it, it is the size of whichever operand is not an address, and two
    sizes must agree. It is rounded down to whole blocks, which is the error `truncated`.

    Or copy `bursts` runs (one by default) of `len` blocks each. A gap is the number of blocks from the
    end of one run to the start of the next.

    A chip fills L0A and L0B 512 bytes at a time, and most fill BIAS 64 and FB 128; a run there is a multiple
    of that. Between UB and global memory, the address in global memory is a multiple of the element size.

    With `atomic`, each element is combined with the one already in global memory, as by TSTORE. Under
    `SET_ATOMIC`, bytes (`u8`) are combined as elements of the mode's type.
    Where cube and vector cores are apart, a copy from L1 into UB lands in the vector core that `to` names.
    """
    check_receivers(target, dst, src, to)
    if all(option is None for option in (bursts, len_, src_gap, dst_gap)):
        work = _copy_count(target, dst, src, _common_size(dst, src) if count is None else count)
    elif count is None and len_ is not None:
        runs, length = 1 if bursts is None else bursts, _whole_units(target, dst, len_)
        ends = [
            _data(end, runs, length, length + (gap or 0) * BLOCK_BYTES)
            for end, gap in ((dst, dst_gap), (src, src_gap))
        ]
        work = _copy_blocks(target, dst, src, ends)
    else:
        raise _misuse(
            "COPY takes either `count`, or `len` with its bursts and gaps",
            "write `count=n` in elements, or `bursts=n, len=l, src_gap=g, dst_gap=g` in 32-byte blocks",
        )
    work = looped(target, work, dst, src, kept_loops)
    if isinstance(dst, Tile):
        return sent_to(work, to)
    mode = kept_atomic.unless(atomic)
    if mode.operation != "none" and mode.dtype and dst.dtype is U8 and not work.is_empty:
        work = move(_regrouped(dst, work.outputs[0], mode.dtype), _regrouped(src, work.inputs[0], mode.dtype))
    return atomically(target, work, mode)


def _regrouped(end: Reference, runs: Region, dtype: DType) -> Region:
    """The same runs of bytes, as elements of another type."""
    *outer, (length, _) = runs.dims
    return end.strided([*outer, (length // dtype.size, dtype.size)], dtype=dtype)


@instructions.define("COPY_BIAS", pipe="MTE1", rules=BIAS_RULES)
def copy_bias(
    target: Target,
    dst: Annotated[Tile, Takes("bias", typed=False)],
    src: Annotated[Tile, Takes("l1")],
    *,
    len_: int,
    bursts: int = 1,
    src_gap: int = 0,
    dst_gap: int = 0,
) -> Work:
    """As COPY from L1 to BIAS, but it widens 16-bit floats to f32. `len` counts blocks of `src`."""
    length = _whole_units(target, dst, len_)
    wide = length * dst.dtype.size // src.dtype.size
    source = _data(src, bursts, length, length + src_gap * BLOCK_BYTES)
    return converting_copy(target, _data(dst, bursts, wide, wide + dst_gap * BLOCK_BYTES), source)


@instructions.define("COPY_PAD", pipe=BY_PATH, rules=COPY_PAD_RULES)
def copy_pad(
    target: Target,
    dst: Reference,
    src: Reference,
    *,
    count: int | None = None,
    len_: int | None = None,
    bursts: int = 1,
    src_gap: int = 0,
    dst_gap: int = 0,
    left: int = 0,
    right: int = 0,
    pad: float | None = None,
    fill: int = 0,
    runs: Literal["aligned", "packed"] = "aligned",
    atomic: Atomic = "none",
    cores: Literal["one", "both"] = "one",
    kept_atomic: KeptAtomic,
    kept_loops: KeptLoops,
    kept_pad: KeptPad,
) -> Work:
    """Copy `bursts` runs of flat storage, each of `len` bytes or `count` elements, to the byte.

    A single run needs neither if an operand is not an address: it has the size of the one in global
    memory, or else the tile's.

    In global memory a run is just its data, and a gap is in bytes. On the chip a run takes whole 32-byte
    blocks, and a gap is in blocks. On 3510 and 5102, `src_gap` in global memory may go down to minus the
    length, which reads one run again and again; no other gap is negative.

    A run that is written on the chip has `left` elements of padding, the data, `right` more (at most 32
    bytes a side), and filler to the end of its last block. Padding and filler hold `pad`, or else what
    SET_PAD has set; with neither they are undefined. If `left` and `right` are both 0, the filler gets
    the value of SET_PAD only with `fill=1`, and on 2201 and 3002 it is undefined in any case.

    With `runs=packed`, on 3510, the runs follow one another on the chip with no gap or padding, and
    only the last has filler.

    With `atomic`, each element is combined with the one already in global memory, as by TSTORE.
    `cores=both` is as for TSTORE too.
    """
    if cores == "both" and (
        src.space != "ub" or kept_atomic.unless(atomic).operation != "none" or not isinstance(dst, Tensor)
    ):
        raise Fault("operand", "`cores=both` is for a store from UB that is not atomic", at="cores")
    unit, size = target.arch.trait(CopyUnit), dst.dtype.size
    length, is_packed = _run_length(dst, src, count, len_, bursts), runs == "packed"
    if is_packed and (left or right or (src_gap if isinstance(dst, Tensor) else dst_gap)):
        raise Fault("operand", "packed runs have no padding or gap on the chip", help="drop them", at="runs")
    step = _step(unit, src, length, "src_gap", src_gap, may_overlap=unit.takes_negative_gaps)
    source = _data(src, bursts, length, length if is_packed and isinstance(src, Tile) else step)
    if isinstance(dst, Tensor):
        if left or right or pad is not None:
            raise Fault(
                "operand", "nothing is padded in global memory", help="drop `left`, `right` and `pad`"
            )
        store = move(_data(dst, bursts, length, _step(unit, dst, length, "dst_gap", dst_gap)), source)
        store = replace(looped(target, store, dst, src, kept_loops), mirrored=cores == "both")
        return atomically(target, store, kept_atomic.unless(atomic))
    start = _in_range("left", left, BLOCK_BYTES // size) * size
    end = start + length
    padded = whole_blocks(end + _in_range("right", right, BLOCK_BYTES // size) * size)
    step = length if is_packed else _step(unit, dst, padded, "dst_gap", dst_gap)
    data = _data(dst, bursts, length, step, skip=start)
    work = move(data, source)
    if is_packed:
        margins = [_runs(dst, 1, -bursts * length % BLOCK_BYTES, 0, skip=bursts * length)]
    else:
        margins = [_runs(dst, bursts, start, step), _runs(dst, bursts, padded - end, step, skip=end)]
    margins = [margin for margin in margins if margin.size and data.size]
    filler = _filler(dst, pad, kept_pad if left or right or fill else None)
    if size == 8 and filler and (pad or margins):
        raise Fault("operand", f"{dst.dtype} can be padded only with 0", help="write `pad=0`", at="pad")
    if filler is not None and (left or right or unit.pads_without_margins):
        work = padded_copy(data, source, margins, filler)
    else:
        work.scratch = margins
    return looped(target, work, dst, src, kept_loops)


def _filler(dst: Reference, pad: float | None, kept: int | None) -> Array | None:
    if pad is not None:
        return dst.dtype.scalar(pad)
    return None if kept is None else np.array([kept], "<u8").view(dst.dtype.numpy)[:1].reshape(())


def _copy_count(target: Target, dst: Reference, src: Reference, count: int) -> Work:
    _require_dense(dst, src)
    if count < 0:
        raise Fault("operand", f"`count` is {count}", help="a count is never negative", at="count")
    unit = _unit(target, dst)
    per_block = unit // dst.dtype.size
    moved = count - count % per_block
    length = moved * dst.dtype.size
    work = _copy_blocks(target, dst, src, [_data(end, 1, length, length) for end in (dst, src)])
    if moved < count:
        paths = target.arch.trait(CopyUnit).padded_paths
        has_path = paths is None or dst.space in paths.get(src.space, "").split()
        exact = "use `COPY_PAD`, which copies to the byte, or " * (
            has_path and target.arch.offers("COPY_PAD")
        )
        dropped = Fault(
            "truncated",
            f"COPY moves whole {unit}-byte blocks, so only {moved:,} of {count:,} elements "
            f"of `{src.name}` reach `{dst.name}`",
            help=f"{exact}copy a multiple of {per_block} elements of {dst.dtype}",
        )
        work.faults = [dropped]
    return work


def _copy_blocks(target: Target, dst: Reference, src: Reference, ends: list[Region]) -> Work:
    if target.arch.trait(CopyUnit).aligns_to_elements and "ub" in (dst.space, src.space):
        for end, region in zip((dst, src), ends, strict=True):
            if isinstance(end, Tensor):
                region.alignment = end.dtype.size
    return move(*ends)


def _whole_units(target: Target, dst: Reference, blocks: int) -> int:
    """The bytes of a run of that many blocks."""
    unit = _unit(target, dst)
    if blocks * BLOCK_BYTES % unit:
        raise Fault(
            "operand",
            f"`len` is {blocks:,}, but {target.arch.name} fills {dst.space.upper()} {unit} bytes at a time",
            help=f"make `len` a multiple of {unit // BLOCK_BYTES}",
            at="len",
        )
    return blocks * BLOCK_BYTES


def _unit(target: Target, dst: Reference) -> int:
    """The bytes that COPY moves at a time."""
    return target.arch.trait(CopyUnit).units.get(dst.space, BLOCK_BYTES)


def _common_size(dst: Reference, src: Reference) -> int:
    sizes = [each.capacity_bytes // each.dtype.size for each in (dst, src) if not each.is_address]
    if not sizes:
        raise _misuse("both operands are addresses, so nothing says how much to copy", "add `count=n`")
    if sizes[0] != sizes[-1]:
        raise Fault(
            "operand",
            f"`{dst.name}` has {sizes[0]:,} elements here but `{src.name}` has {sizes[-1]:,}",
            help="add `count=n`, or write one of them as an address or as a window of the other's size",
            at=src.name,
        )
    return sizes[0]


def _run_length(dst: Reference, src: Reference, count: int | None, length: int | None, runs: int) -> int:
    """The bytes of data in each run of a COPY_PAD."""
    size = dst.dtype.size
    if count is not None and length is not None:
        raise _misuse(
            "`count` and `len` both say how long a run is", "keep `count` (elements) or `len` (bytes)"
        )
    if runs == 1:
        _require_dense(dst, src)
    if length is None:
        if count is None and runs > 1:
            raise Fault("operand", "nothing says how long a burst is", help="add `len=bytes` or `count=n`")
        if count is None:
            windows = [each.size for each in (dst, src) if isinstance(each, Tensor) and not each.is_address]
            count = windows[0] if windows else _common_size(dst, src)
        return _in_range("count", count, _MOST_BYTES // size) * size
    if _in_range("len", length, _MOST_BYTES) % size:
        raise Fault(
            "operand",
            f"`len` is {length:,} bytes, which is not a whole number of {dst.dtype} elements",
            help=f"write a multiple of {size}, or give `count` in elements",
            at="len",
        )
    return length


def _step(
    unit: CopyUnit, end: Reference, length: int, option: str, gap: int, *, may_overlap: bool = False
) -> int:
    """The bytes from the start of one run of a COPY_PAD to the start of the next."""
    if isinstance(end, Tensor):
        return length + _in_range(option, gap, unit.widest_gap_in_bytes, least=-length if may_overlap else 0)
    return whole_blocks(length) + _in_range(option, gap, unit.widest_gap_in_blocks) * BLOCK_BYTES


def _runs(end: Reference, runs: int, length: int, step: int, skip: int = 0) -> Region:
    size = end.dtype.size
    return end.strided([(runs, step), (length // size, size)], skip=skip)


def _data(end: Reference, runs: int, length: int, step: int, skip: int = 0) -> Region:
    """The runs at one end of a copy, which stay within the operand if that is a window."""
    region = _runs(end, runs, length, step, skip)
    if _is_window(end) and region.size and region.span[1] > end.span[1]:
        raise Fault(
            "out-of-bounds",
            f"this covers {region.span[1] - end.offset:,} bytes of `{end.name}`, "
            f"but the operand ends after {end.span[1] - end.offset:,}",
            help="copy less, or name more of it; an address, with no `:`, leaves the extent to the copy",
            at=end.name,
        )
    return region


def _is_window(end: Reference) -> bool:
    return end.is_window if isinstance(end, Tile) else not end.is_address


def _require_dense(*ends: Reference) -> None:
    for end in ends:
        is_dense = end.is_dense if isinstance(end, Tensor) else end.span[1] - end.offset == end.capacity_bytes
        if _is_window(end) and end.size and not is_dense:
            raise Fault(
                "operand",
                f"the elements of this part of `{end.name}` do not follow one another, "
                "but one run of a copy is flat storage",
                help="use `TLOAD`, `TSTORE` or `TMOV`, which follow strides, or `bursts=` with gaps",
                at=end.name,
            )


def _in_range(option: str, value: int, most: int, least: int = 0) -> int:
    if not least <= value <= most:
        message = f"`{option}` is {value:,}, but the chip takes {least:,} to {most:,}"
        raise Fault("operand", message, help="keep it in range; a large copy can be split", at=option)
    return value


def _misuse(message: str, help: str) -> Fault:
    return Fault("operand", message, help=help, certain=True)
