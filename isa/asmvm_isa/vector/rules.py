"""What a chip's library asks of the vector instructions."""

from collections.abc import Iterator

from asmvm.plugin import DEBUG_ASSERT, Architecture, Rule, Rules, RulesOfChip, Within, when
from asmvm.plugin import measures as m
from asmvm_isa.conditions import left_out, of_size, of_type, set_to, supported
from asmvm_isa.libraries import memory_units, register_units, vector_units
from asmvm_isa.steps import REPEAT_BYTES
from asmvm_isa.traits import VectorRoutines

_lanes_on = m.Property(
    "", lambda mask: mask[0] if len(mask) == 1 else None, "make `{name}` {wanted}", is_declared=False
)
_counts = m.Property("counter mode", lambda kept: int(kept.is_count), is_declared=False)
_lanes = m.Property("number of lanes in a repeat", lambda tile: REPEAT_BYTES // tile.dtype.size)
_bits = m.Property("width in bits", lambda tile: 8 * tile.dtype.size)
_record_stride = m.Property(
    "first stride",
    lambda strides: strides[0] if len(strides) == 2 else None,
    "make the first stride in `{name}` {wanted}",
    is_declared=False,
)


def mask_rules(widest: str) -> RulesOfChip:
    """`widest` is the operand whose type decides how many lanes a repeat has."""
    return vector_units.when(
        Within(_counts("kept"), most=0),
        Within(
            _lanes_on("mask"),
            most=_lanes(widest),
            code=DEBUG_ASSERT,
            why="a mask counts the lanes of one repeat, so the rest are not covered",
            help="cover more with `repeat`, or give `count` alone",
        ),
    )


def extent_rules(widest: str) -> Rules:
    def only_counted(arch: Architecture) -> Iterator[Rule]:
        if sizes := arch.trait(VectorRoutines).counted_sizes:
            hint = "give `count` alone, or work in a type of 2 or 4 bytes"
            yield from when(
                of_size(widest, *sizes), left_out("mask repeat blk rep", code="unsupported-dtype", help=hint)
            )

    return [only_counted, mask_rules(widest)]


def packed_bits_rules(operand: str, types: str) -> Rules:
    """The units with registers check the type when they compile, and the others in a debug build."""
    hint = f"declare a tile of u8 `@ {{{operand}}}`, and name that"
    return [
        register_units(supported(operand, types, help=hint)),
        memory_units(of_type(operand, types, code=DEBUG_ASSERT, help=hint)),
    ]


def shift_rules(arch: Architecture) -> Iterator[Rule]:
    yield Within(m.value("b"), least=0, help="shift the other way")
    if arch.trait(VectorRoutines).limits_shifts:
        yield Within(m.value("b"), most=_bits("dst"), code=DEBUG_ASSERT)


def order_rules(arch: Architecture) -> Iterator[Rule]:
    if orders := arch.trait(VectorRoutines).orders:
        yield set_to("order", orders)


def _record_stride_rules(arch: Architecture) -> Iterator[Rule]:
    if least := arch.trait(VectorRoutines).least_record_stride:
        yield Within(_record_stride("rep"), least=least)


BROADCAST_RULES: Rules = [
    vector_units(left_out("mask", why="it fills all 8 blocks of a repeat", help="give `repeat` alone"))
]
REDUCTION_RULES: Rules = [mask_rules("src"), _record_stride_rules]
SWAP_RULES = memory_units(left_out("swap", help="spread the number with VDUP first"))
ELEMENT_RULES = memory_units(left_out("element", help="read the element with LD, and give that number"))
