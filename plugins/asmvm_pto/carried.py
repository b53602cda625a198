"""Values that control flow chooses at run time, kept in registers as the scalars that describe them."""

from collections.abc import Sequence

from asmvm_pto import tiles
from asmvm_pto.listing import Listing
from asmvm_pto.lowering import Lowering, dtype_of, not_modelled
from asmvm_pto.scalars import Scalar, binary
from asmvm_pto.tree import Operation, Region
from asmvm_pto.values import Meaning, Pointer, Scalars, Storage, Tile, View
from asmvm_pto.views import declare_view


def parts_of(meaning: Meaning, like: Meaning) -> Scalars:
    """The scalars that tell it from others of the same type."""
    if isinstance(meaning, Scalar) and isinstance(like, Scalar):
        return (meaning,)
    if isinstance(meaning, Pointer) and isinstance(like, Pointer) and meaning.buffer is like.buffer:
        return (meaning.offset,)
    if isinstance(meaning, View) and isinstance(like, View) and len(meaning.shape) == len(like.shape):
        return (*parts_of(meaning.first, like.first), *meaning.sizes, *meaning.strides)
    if isinstance(meaning, Tile) and isinstance(like, Tile) and meaning.storage.format == like.storage.format:
        address = binary("+", Scalar(f"addr({meaning.storage.name})"), tiles.byte_offset(meaning))
        return (address, *tiles.current_valid(meaning))
    raise not_modelled(
        "a choice at run time between different buffers, or between tiles of different formats"
    )


def rebuilt(
    lowering: Lowering, name: str, parts: Scalars, sources: Sequence[Meaning], earlier: Sequence[Storage] = ()
) -> Meaning:
    """The value with those parts, which is one of `sources`. The `earlier` tiles precede the choice."""
    like = sources[0]
    if isinstance(like, Pointer):
        return like._replace(offset=parts[0])
    if isinstance(like, View):
        rank, base = len(like.shape), like.base._replace(offset=parts[0])
        return declare_view(lowering, name, base, parts[1 : 1 + rank], parts[1 + rank :])._replace(
            is_nz=like.is_nz
        )
    if not isinstance(like, Tile):
        return parts[0]
    tile = tiles.declare_tile(lowering, name, like.storage.format, parts[1:], parts[0].text)
    choices = tile.storage.choices = [each.storage for each in sources if isinstance(each, Tile)]
    tile.storage.shares = list(dict.fromkeys(s for each in choices for s in (each, *each.shares)))
    tile.storage.has_live_choices = len(choices) == 2 and all(each in earlier for each in choices)
    return tiles.tracked(lowering, name, tile)


def registers_for(lowering: Lowering, name: str, like: Meaning, type_: str) -> Scalars:
    dtype = dtype_of(type_) if isinstance(like, Scalar) else "i64"
    suffix = "" if isinstance(like, Scalar) else "_part"
    return tuple(lowering.register(name + suffix, dtype) for _ in parts_of(like, like))


def assign(code: Listing, op: Operation, registers: Sequence[Scalar], values: Sequence[Scalar]) -> None:
    for register, value in zip(registers, values, strict=True):
        if register.text != value.text:
            code.add(f"{register} = {value}", op.location)


def advance(lowering: Lowering, body: Region, moves: list[tuple[Scalars, Scalars, str]]) -> None:
    """All carried values change at once, so one that reads an earlier one's register is computed first."""
    targets: list[Scalar] = []
    values: list[Scalar] = []
    for registers, parts, type_ in moves:
        for register, value in zip(registers, parts, strict=True):
            if any(target.text in value.names for target in targets):
                copy = lowering.register(f"next_{register}", "i64" if "<" in type_ else dtype_of(type_))
                assign(lowering.code, body.operations[-1], [copy], [value])
                values.append(copy)
            else:
                values.append(value)
            targets.append(register)
    if targets:
        assign(lowering.code, body.operations[-1], targets, values)
