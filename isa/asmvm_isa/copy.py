"""Copying flat storage between memories, in whole blocks or to the byte."""

from typing import Literal

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    Fault,
    InstructionSet,
    Reference,
    Region,
    Target,
    Tensor,
    Tile,
    Work,
    flows,
    move,
)
from asmvm_isa.tile.transfer import ATOMICS, padded_copy

instructions = InstructionSet("Copies")

Atomic = Literal["none", "add", "max", "min"]

_MOST_BURSTS = 2**12 - 1
_MOST_BLOCKS = 2**16 - 1
_MOST_BYTES = 2**21 - 1
_WIDEST_GAP = 2**32 - 1


@instructions.define("COPY", pipe=BY_PATH)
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
) -> Work:
    """Copy whole 32-byte blocks of flat storage, whatever the layouts and valid shapes.

    `count` is in elements; without it, it is the size of whichever operand is not an address, and two
    sizes must agree. It is rounded down to whole blocks, with the warning `truncated`.

    Or copy `bursts` runs (one by default) of `len` blocks each. A gap is the number of blocks from the
    end of one run to the start of the next.

    With `atomic`, each element is combined with the one already in global memory, as by TSTORE.
    """
    _check_atomic(dst, atomic)
    if all(option is None for option in (bursts, len_, src_gap, dst_gap)):
        return _copy_count(target, dst, src, _common_size(dst, src) if count is None else count, atomic)
    if count is not None or len_ is None:
        raise _misuse(
            "COPY takes either `count`, or `len` with its bursts and gaps",
            "write `count=n` in elements, or `bursts=n, len=l, src_gap=g, dst_gap=g` in 32-byte blocks",
        )
    runs = _in_range("bursts", 1 if bursts is None else bursts, _MOST_BURSTS)
    length = _in_range("len", len_, _MOST_BLOCKS) * BLOCK_BYTES
    dst_step = length + _in_range("dst_gap", dst_gap or 0, _MOST_BLOCKS) * BLOCK_BYTES
    src_step = length + _in_range("src_gap", src_gap or 0, _MOST_BLOCKS) * BLOCK_BYTES
    return _transfer(target, _data(dst, runs, length, dst_step), _data(src, runs, length, src_step), atomic)


@instructions.define("COPY_PAD", pipe=BY_PATH)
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
    atomic: Atomic = "none",
) -> Work:
    """Copy `bursts` runs of flat storage, each of `len` bytes or `count` elements, to the byte.

    A single run needs neither if an operand is not an address: it has the size of the one in global
    memory, or else the tile's.

    In global memory a run is just its data, and a gap is in bytes. On the chip a run takes whole 32-byte
    blocks, and a gap is in blocks. No gap is negative. A run that is written on the chip has `left`
    elements of padding, the data, `right` more (at most 32 bytes a side), and filler to the end of its
    last block. Padding and filler hold `pad`; without it they are undefined.

    With `atomic`, each element is combined with the one already in global memory, as by TSTORE.
    """
    _check_atomic(dst, atomic)
    size, runs = dst.dtype.size, _in_range("bursts", bursts, _MOST_BURSTS)
    length = _run_length(dst, src, count, len_, runs)
    source = _data(src, runs, length, _step(src, length, "src_gap", src_gap))
    if isinstance(dst, Tensor):
        if left or right or pad is not None:
            raise Fault(
                "operand", "nothing is padded in global memory", help="drop `left`, `right` and `pad`"
            )
        window = _data(dst, runs, length, _step(dst, length, "dst_gap", dst_gap))
        return _transfer(target, window, source, atomic)
    if pad and size == 8:
        raise Fault("operand", f"{dst.dtype} can be padded only with 0", help="write `pad=0`", at="pad")
    start = _in_range("left", left, BLOCK_BYTES // size) * size
    end = start + length
    padded = _whole_blocks(end + _in_range("right", right, BLOCK_BYTES // size) * size)
    step = _step(dst, padded, "dst_gap", dst_gap)
    data = _data(dst, runs, length, step, skip=start)
    work = _transfer(target, data, source, atomic)
    if work.is_empty:
        return work
    margins = [_runs(dst, runs, start, step), _runs(dst, runs, padded - end, step, skip=end)]
    if pad is not None:
        return padded_copy(data, source, margins, dst.dtype.scalar(pad))
    work.scratch = [margin for margin in margins if margin.size]
    return work


def _copy_count(target: Target, dst: Reference, src: Reference, count: int, atomic: Atomic) -> Work:
    _require_dense(dst, src)
    if count < 0:
        raise Fault("operand", f"`count` is {count}", help="a count is never negative", at="count")
    per_block = BLOCK_BYTES // dst.dtype.size
    moved = count - count % per_block
    length = moved * dst.dtype.size
    work = _transfer(target, _data(dst, 1, length, length), _data(src, 1, length, length), atomic)
    if moved < count:
        exact = "use `COPY_PAD`, which copies to the byte, or " * target.arch.offers("COPY_PAD")
        warning = Fault(
            "truncated",
            f"COPY moves whole {BLOCK_BYTES}-byte blocks, so only {moved:,} of {count:,} elements "
            f"of `{src.name}` reach `{dst.name}`",
            help=f"{exact}copy a multiple of {per_block} elements of {dst.dtype}",
            severity="warning",
        )
        work.faults = [warning]
    return work


def _check_atomic(dst: Reference, atomic: Atomic) -> None:
    if atomic != "none" and not isinstance(dst, Tensor):
        raise _misuse(f"only a copy to global memory is atomic, and `{dst.name}` is a tile", "drop `atomic`")


def _transfer(target: Target, dst: Region, src: Region, atomic: Atomic) -> Work:
    if atomic == "none":
        return move(dst, src)
    combine = ATOMICS[atomic].kernel(dst.dtype, target.saturate)
    return Work(combine, [dst, src], [dst], flows.by_element, atomic=True)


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


def _step(end: Reference, length: int, option: str, gap: int) -> int:
    """The bytes from the start of one run of a COPY_PAD to the start of the next."""
    if isinstance(end, Tensor):
        return length + _in_range(option, gap, _WIDEST_GAP)
    return _whole_blocks(length) + _in_range(option, gap, _MOST_BLOCKS) * BLOCK_BYTES


def _whole_blocks(length: int) -> int:
    return length + -length % BLOCK_BYTES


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


def _in_range(option: str, value: int, most: int) -> int:
    if not 0 <= value <= most:
        message = f"`{option}` is {value:,}, but the chip takes 0 to {most:,}"
        raise Fault("operand", message, help="keep it in range; a large copy can be split", at=option)
    return value


def _misuse(message: str, help: str) -> Fault:
    return Fault("operand", message, help=help, certain=True)
