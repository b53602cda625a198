"""`multi_tile_buf`: several tiles of one type, of which an index picks one."""

from asmvm.plugin import Fault
from asmvm_pto import placement, tiles, types
from asmvm_pto.arith import require
from asmvm_pto.carried import rebuilt
from asmvm_pto.lowering import Lowering, Rule, decoded, exactly, malformed, result_type
from asmvm_pto.scalars import ZERO, Scalar, binary, integer, select
from asmvm_pto.tree import Operation
from asmvm_pto.values import Meaning, MultiTile

_COUNTS = range(2, 17)
_CUBE_ALIGNMENT, _VECTOR_ALIGNMENT = 512, 32
"""The compiler rounds the distance between slots up to these."""


def _allocate(lowering: Lowering, op: Operation) -> MultiTile:
    (name,) = exactly(1, op.results, "result")
    kind = decoded(result_type(op), types.MultiTile)
    if kind.slots not in _COUNTS:
        raise malformed(f"needs a `count` from {_COUNTS[0]} to {_COUNTS[-1]}")
    if kind.tile.compact == "row_plus_one":
        raise malformed("cannot have slots with `compact=2`")
    form = tiles.format_of(lowering, kind.tile)
    base, valid = tiles.address_and_valid_shape(lowering, op, kind.tile)
    space = lowering.arch.space(form.space)
    assert space, "`format_of` has found it"
    stride = placement.size_of(form, space)
    stride += -stride % (_CUBE_ALIGNMENT if form.space.startswith("l0") else _VECTOR_ALIGNMENT)
    addresses = (base and binary("+", base, integer(slot * stride)) for slot in range(kind.slots))
    return MultiTile(
        tuple(
            tiles.declare_tile(lowering, f"{name}_slot{slot}", form, valid, tiles.as_address(address))
            for slot, address in enumerate(addresses)
        )
    )


def _get(lowering: Lowering, op: Operation) -> Meaning:
    (name,), (source, index) = exactly(1, op.results, "result"), exactly(2, op.operands)
    slots, slot = lowering.get(source, MultiTile).slots, lowering.get(index, Scalar)
    if tiles.format_of(lowering, decoded(result_type(op), types.Tile)) != slots[0].storage.format:
        raise malformed(f"must give a tile of the type that `{source}` holds")
    if slot.constant is not None:
        if not 0 <= slot.constant < len(slots):
            message = f"`{source}` has {len(slots)} slots, so there is no slot {slot}"
            raise Fault("out-of-bounds", message, help="slots count from 0", at=index)
        chosen = slots[slot.constant]
        return tiles.tracked(
            lowering, name, tiles.declare_on(lowering, name, chosen, chosen.storage.format, chosen.valid)
        )
    slot = lowering.held(slot, "slot")
    if slot.low < 0 or slot.high >= len(slots):
        is_within = binary("&", binary(">=", slot, ZERO), binary("<", slot, integer(len(slots))))
        require(lowering, is_within, f"the slot must be from 0 to {len(slots) - 1}")
    *others, address = (Scalar(f"addr({each.storage.name})") for each in slots)
    for number, other in enumerate(others):
        address = select(binary("==", slot, integer(number)), other, address)
    for each in slots:
        lowering.keep_alive(each.storage)
    return rebuilt(lowering, name, (lowering.held(address, f"{name}_address"), *slots[0].valid), slots)


RULES: dict[str, Rule] = {"pto.alloc_multi_tile": _allocate, "pto.multi_tile_get": _get}
