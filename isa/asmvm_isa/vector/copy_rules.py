"""What a chip's library asks of the copies of flat storage."""

from collections.abc import Iterator

import numpy as np

from asmvm.plugin import Architecture, Fault, OneOf, Region, Rule, Rules, Target, Within, Work, when
from asmvm.plugin import measures as m
from asmvm_isa.conditions import lies_in, of_size, set_to, supported
from asmvm_isa.traits import CopyUnit

_MOST_BLOCKS = 2**16 - 1
_MOST_BURSTS = 2**12 - 1
_MOST_ROWS = 2**14
_MOST_ELEMENTS = 2**22


def _atomics(arch: Architecture) -> Iterator[Rule]:
    atomics = arch.trait(CopyUnit).atomics
    if atomics is None:
        return
    hint = "" if atomics else "drop `atomic`, and give each core a part of its own to write"
    yield set_to("atomic", ("none", *atomics), help=hint)
    for types in dict.fromkeys(atomics.values()):
        operations = tuple(operation for operation in atomics if atomics[operation] == types)
        yield from when(set_to("atomic", operations), supported("dst", types))


def _padded_paths(arch: Architecture) -> Iterator[Rule]:
    paths = arch.trait(CopyUnit).padded_paths
    if paths is None:
        return
    hint = "on other paths, copy whole blocks with `COPY`, or use a tile instruction"
    yield OneOf(m.space("src"), tuple(paths), help=hint)
    for source, destinations in paths.items():
        yield from when(lies_in("src", source), lies_in("dst", destinations, help=hint))


def _padded_sizes(arch: Architecture) -> Iterator[Rule]:
    if sizes := arch.trait(CopyUnit).padded_sizes:
        yield of_size("dst", *sizes, code="unsupported-dtype", help="copy the same bytes as u32")


def _packing(arch: Architecture) -> Iterator[Rule]:
    if not arch.trait(CopyUnit).packs_runs:
        yield set_to("runs", ("aligned",), help="give each run whole blocks")


_SPLIT = "keep it in range; a large copy can be split"
_SHARED: Rules = [
    *when(
        set_to("atomic", "add max min"),
        lies_in("dst", "gm", help="drop `atomic`: only a copy to global memory is atomic"),
    ),
    _atomics,
    Within(m.value("bursts"), least=0, most=_MOST_BURSTS, help=_SPLIT),
]

COPY_RULES: Rules = [
    *_SHARED,
    Within(m.value("len src_gap dst_gap"), least=0, most=_MOST_BLOCKS, help=_SPLIT),
]
COPY_PAD_RULES: Rules = [*_SHARED, _padded_paths, _padded_sizes, _packing]
ND2NZ_RULES: Rules = [
    Within(m.value("matrices"), least=0, most=_MOST_BURSTS, help=_SPLIT),
    Within(m.value("rows"), least=0, most=_MOST_ROWS, help=_SPLIT),
    Within(m.value("strip_stride row_stride"), least=0, most=_MOST_ROWS, help=_SPLIT),
    Within(m.value("cols src_stride src_matrix_stride dst_matrix_stride"), least=0),
]
BIAS_RULES: Rules = [
    supported("dst", "f32"),
    Within(m.value("bursts"), least=0, most=_MOST_BURSTS, help=_SPLIT),
    Within(m.value("len src_gap dst_gap"), least=0, most=_MOST_BLOCKS, help=_SPLIT),
]


def written_once(target: Target, copy: Work) -> Work:
    """A chip writes the parts of one copy in no promised order, so they must not overlap."""
    if crowded := next((region for region in copy.outputs if _overlaps_itself(region)), None):
        raise Fault(
            "alias",
            f"{target.mnemonic} writes some bytes of `{crowded.name}` more than once, in no promised order",
            help="widen the strides of the destination",
            at=crowded.name,
        )
    return copy


def _overlaps_itself(region: Region) -> bool:
    """Only strides that interleave need each element looked at."""
    covered, is_nested = region.dtype.size, True
    for stride, extent in sorted((stride, extent) for extent, stride in region.dims if extent > 1):
        is_nested = is_nested and stride >= covered
        covered += (extent - 1) * stride
    if is_nested or not region.size:
        return False
    if region.size * region.dtype.size > covered:
        return True
    if region.size > _MOST_ELEMENTS:
        message = f"a copy of {region.size:,} elements whose strides interleave is not modelled"
        raise Fault("not-modelled", message, help="split the copy", at=region.name)
    return bool((np.diff(np.sort(region.element_offsets())) < region.dtype.size).any())
