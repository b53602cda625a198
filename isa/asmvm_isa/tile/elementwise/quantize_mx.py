"""Quantising tiles to the MX formats, by groups of 32 along a row or down a column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    Array,
    DType,
    Fault,
    InstructionSet,
    MultipleOf,
    OneOf,
    Region,
    Rules,
    Same,
    Target,
    Tile,
    Work,
    measures,
    when,
)
from asmvm_isa.conditions import laid_out, of_size, set_to, supported
from asmvm_isa.dtypes import F4E2M1X2, F8E4M3, F32, U8
from asmvm_isa.libraries import tile_routines
from asmvm_isa.numeric import mx_quantization as mx
from asmvm_isa.numeric.mx_quantization import Algorithm
from asmvm_isa.operands import AnyResult, Vec, nothing, round_up
from asmvm_isa.tile.routines import flat_scratch, overrunning_scratch

instructions = InstructionSet("Quantization of tiles to MX formats")

Format = Literal["mxfp8", "mxfp4_e2m1"]

_GROUP = 32
_ELEMENTS = {"mxfp8": F8E4M3, "mxfp4_e2m1": F4E2M1X2}
_WINDOW = 8
"""Groups that the routines scale in one step."""
_MOST_NOT_UNROLLED = 1024
_ALIGNED_PITCH = 512
"""At a multiple of this, each row's scales start on a block, and the routine can skip the padding."""

_RULES: Rules = [
    supported("src", "f32 f16 bf16"),
    of_size("dst exp", 1),
    Same(measures.element_size("src max scaling")),
    laid_out("dst src exp", "row"),
    *when(set_to("quant_type", "mxfp4_e2m1"), supported("src", "f16 bf16"), supported("dst", "f4e2m1x2")),
]


@dataclass
class _Quantizer:
    """The kernel and the flow of one call."""

    source: DType
    element: DType
    algorithm: Algorithm
    axis: int
    width: int
    """Of the rows that are grouped, with their padding of zeros."""

    def _grouped(self, values: Array) -> Array:
        """With a last axis that runs through each group."""
        padded = np.pad(values, ((0, 0), (0, self.width - values.shape[1])))
        if self.axis == 0:
            return padded.reshape(-1, _GROUP, self.width).transpose(0, 2, 1)
        return padded.reshape(-1, _GROUP)

    def _ungrouped(self, groups: Array) -> Array:
        return (groups.transpose(0, 2, 1) if self.axis == 0 else groups).reshape(-1, self.width)

    def results(self, values: Array) -> list[Array]:
        """The bits of the elements, exponents, maxima and reciprocal scales."""
        groups = self._grouped(values.astype(np.float32))
        maxima = np.abs(groups).max(-1)
        exponents = mx.shared_exponents(maxima, self.element, self.algorithm)
        scales = mx.reciprocals(exponents)
        return [
            mx.elements(self._ungrouped(groups * scales[..., None]), self.element),
            exponents,
            mx.stored_bits(maxima, self.source, as_bf16=self.algorithm == "ocp"),
            mx.stored_bits(scales, self.source, as_bf16=True),
        ]

    def spoiled(self, undefined: Array) -> list[Array]:
        """Which of those are undefined: all of a group, if one of its elements is."""
        groups = np.asarray(self._grouped(undefined != 0).any(-1))
        each = self._ungrouped(groups[..., None].repeat(_GROUP, -1))
        return [np.asarray(each.reshape(len(each), -1, self.element.packing).any(-1)), groups, groups, groups]


@instructions.define("TQUANT_MX", pipe="V", rules=_RULES)
def quantize_rows(
    target: Target,
    dst: AnyResult,
    src: Vec,
    exp: AnyResult,
    max: AnyResult,
    scaling: AnyResult,
    *,
    quant_type: Format = "mxfp8",
    scale_alg: Algorithm = "ocp",
) -> Work:
    """Quantise each 32 elements of a row to f8e4m3 or f4e2m1, with a shared f8e8m0 exponent in `exp`.

    With `ocp`, the scale brings the group's greatest magnitude into the format's highest binade, where it may
    saturate. With `nv` it is the least under which nothing does. A NaN makes the exponent 255.

    If `exp` is declared with several rows, each gets the exponents of a row's valid columns. If with one, the
    valid rows of `src` count as one run of their declared width, so the padding of an f32 tile is read. That
    of a 16-bit tile is first set to 0. `dst` is written at the pitch of `src`, and may start where that does.
    `max` and `scaling` get each group's greatest magnitude and the reciprocal of its scale, with no gaps.
    Some paths use them as scratch instead, and a large f32 tile needs a `scaling` of twice that size.
    """
    if not src.size:
        return nothing()
    element, (rows, columns), pitch = _ELEMENTS[quant_type], src.shape, src.owner.capacity[1]
    is_wide, is_run = src.dtype is F32, exp.owner.capacity[0] == 1
    _require_pitch(target, dst, src, pitch // element.packing)
    if is_run:
        _check_run(target, src, element, scale_alg)
    skips_padding = not is_wide and element is F8E4M3 and scale_alg == "ocp" and pitch % _ALIGNED_PITCH == 0
    width = pitch if is_run and not skips_padding else round_up(columns, _GROUP)
    written = columns if (skips_padding if is_run else is_wide) else min(width, pitch)
    count = rows * width // _GROUP

    def for_each_group(tile: Tile) -> Region:
        if is_run and skips_padding:
            return _matrix(tile, rows, width // _GROUP, pitch // _GROUP)
        return tile.flat(count)

    results: list[Region | None] = [
        _matrix(dst, rows, written // element.packing, pitch // element.packing),
        for_each_group(exp) if is_run else _matrix(exp, rows, width // _GROUP, exp.owner.capacity[1]),
        for_each_group(max),
        for_each_group(scaling),
    ]
    scratch: list[Region] = []
    faults: list[Fault] = []
    size = src.owner.capacity[0] * pitch
    if is_run and is_wide and size > _MOST_NOT_UNROLLED and size % (_WINDOW * _GROUP) == count % _WINDOW == 0:
        results[3] = None
        scratch, faults = overrunning_scratch(target, scaling, 2 * count * F32.size)
    elif not is_run and not is_wide:
        # The scales of each window are staged in `max`, or in `exp` if there are only a few.
        results[2], scratch = None, [flat_scratch(target, max, count * src.dtype.size)]
        if element is F8E4M3 and count < _WINDOW:
            staged = [(rows, exp.owner.capacity[1]), (width // _GROUP * src.dtype.size, 1)]
            scratch.append(exp.strided(staged, skip=BLOCK_BYTES // 2, dtype=U8))
    source = _matrix(src, rows, pitch if is_run and is_wide else columns, pitch)
    work = _work(_Quantizer(src.dtype, element, scale_alg, 1, width), src, source, results, scratch)
    work.faults = faults
    if dst.offset <= src.offset and not any(each.may_meet(source) for each in results[1:] if each):
        work.overlap = "any"
    return work


@instructions.define(
    "TQUANT_DN",
    pipe="V",
    rules=[
        *_RULES,
        tile_routines.when(
            OneOf(measures.value("interleave"), (1,)),
            MultipleOf(measures.rows("src"), 2 * _GROUP),
            MultipleOf(measures.valid_rows("src"), 2 * _GROUP, code=DEBUG_ASSERT),
        ),
    ],
)
def quantize_columns(
    target: Target,
    dst: AnyResult,
    src: Vec,
    exp: AnyResult,
    max: AnyResult,
    scaling: AnyResult,
    *,
    quant_type: Format = "mxfp8",
    scale_alg: Algorithm = "ocp",
    interleave: int = 0,
) -> Work:
    """As `TQUANT_MX`, but a group is 32 rows of one column, and valid rows are rounded up to whole groups.

    `exp`, `max` and `scaling` get a row for each 32 of `src`, at the pitch of `src`. With `interleave`, a row
    of `exp` has the exponents of 64 rows, two for each column. `dst` may not overlap `src`.
    """
    if not src.size:
        return nothing()
    element, columns, pitch = _ELEMENTS[quant_type], src.columns, src.owner.capacity[1]
    rows = round_up(src.rows, _GROUP)
    lines, width = rows // _GROUP, round_up(columns, element.packing)
    if interleave:
        exponents = _interleaved(target, exp, src, lines, width)
    else:
        _require_pitch(target, exp, src, pitch)
        exponents = _matrix(exp, lines, width, pitch)
    if element is F4E2M1X2:
        _require_pitch(target, dst, src, pitch // 2)
    results = [
        _matrix(
            dst, rows, width // element.packing, dst.owner.capacity[1] if element is F8E4M3 else pitch // 2
        ),
        exponents,
        _matrix(max, lines, width, pitch),
        _matrix(scaling, lines, width, pitch),
    ]
    quantizer = _Quantizer(src.dtype, element, scale_alg, 0, width)
    return _work(quantizer, src, _matrix(src, rows, columns, pitch), results, [])


def _matrix(tile: Tile, rows: int, columns: int, pitch: int) -> Region:
    """The routines take only a tile's address, and go by a pitch of their own."""
    return tile.strided([(rows, pitch * tile.dtype.size), (columns, tile.dtype.size)])


def _require_pitch(target: Target, tile: Tile, src: Tile, pitch: int) -> None:
    rows, columns = tile.owner.capacity
    if rows > 1 and src.rows > 1 and columns != pitch:
        message = (
            f"{target.mnemonic} writes rows {pitch} bytes apart, but `{tile.name}` has rows of {columns}"
        )
        raise Fault("operand", message, help=f"declare it with as many columns as `{src.name}`", at=tile.name)


def _check_run(target: Target, src: Tile, element: DType, algorithm: Algorithm) -> None:
    pitch = src.owner.capacity[1]
    is_padded_by_row = src.dtype is not F32 and element is F8E4M3 and src.columns < pitch
    if (pitch if is_padded_by_row else src.rows * pitch) % _GROUP:
        message = f"the rows of `{src.name}` are not whole groups of {_GROUP}, so some would get no scale"
        raise Fault(
            "operand", message, help=f"declare it with {round_up(pitch, _GROUP)} columns", at=src.name
        )
    if element is F4E2M1X2 and algorithm == "nv":
        message = f"with an `exp` of one row, {target.mnemonic} scales floats of 4 bits as `ocp` does"
        raise Fault("operand", message, help="declare `exp` with a row for each of `src`", at="scale_alg")


def _interleaved(target: Target, exp: Tile, src: Tile, lines: int, columns: int) -> Region:
    rows, pitch = src.owner.capacity
    shape = rows // (2 * _GROUP), round_up(2 * pitch, BLOCK_BYTES)
    if exp.owner.capacity != shape or lines % 2:
        message = f"{target.mnemonic} interleaves whole pairs of groups, in an `exp` of {list(shape)}"
        raise Fault("operand", message, help=f"declare it so, for {2 * _GROUP} rows at a time", at=exp.name)
    return exp.strided([(lines // 2, shape[1]), (2, 1), (columns, 2)]).reshaped(lines, columns)


def _zeroed(src: Tile) -> list[Region]:
    """The padding that the routines clear in a 16-bit source."""
    pitch, size = src.owner.capacity[1], src.dtype.size
    if src.dtype is F32 or src.columns == pitch:
        return []
    return [src.strided([(src.rows, pitch * size), (pitch - src.columns, size)], skip=src.columns * size)]


def _work(
    quantizer: _Quantizer, src: Tile, source: Region, results: Sequence[Region | None], scratch: list[Region]
) -> Work:
    """`results` are those of the quantizer, or `None` where the routine does not leave one."""
    kept = {place: region for place, region in enumerate(results) if region}
    maxima = kept.get(2)
    if maxima and any(maxima.may_meet(each) for each in (*results[3:], *scratch) if each):
        # The scales may take the place of the maxima.
        del kept[2]
    zeroed = _zeroed(src)

    def fitted(arrays: list[Array]) -> list[Array]:
        arrays[0] = arrays[0][:, : kept[0].shape[1]]
        return [arrays[place].reshape(region.shape) for place, region in kept.items()]

    def kernel(values: Array, *outs: Array) -> None:
        for out, bits in zip(outs, [0] * len(zeroed) + fitted(quantizer.results(values)), strict=True):
            out.view(f"u{out.itemsize}")[...] = bits

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, ...]:
        spoiled = quantizer.spoiled(np.broadcast_to(undefined[0], source.shape))
        return *[np.array(False)] * len(zeroed), *fitted(spoiled)

    return Work(kernel, [source], [*zeroed, *kept.values()], flow, scratch=scratch, overlap="never")
