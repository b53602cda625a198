"""Gives an address to each tile that has none, and declares the aliases."""

from collections.abc import Sequence

from asmvm.plugin import Fault, Space, lay_out, wording
from asmvm_isa.numeric.microscaling import ADDRESS_RATIO, PAIR
from asmvm_pto.aliases import Families, Span, find_families
from asmvm_pto.lowering import Lowering
from asmvm_pto.values import Format, Storage


def bytes_of(dtype: str) -> int:
    return 1 if dtype.startswith(("f4", "f8", "hif8")) else int(dtype.lstrip("bfiu")) // 8


def element_bytes(form: Format) -> int:
    return bytes_of(form.dtype)


def clause(storage: Storage) -> str:
    """The `@` of its declaration."""
    return f" @ {storage.address:#x}" if isinstance(storage.address, int) else f" @ {storage.address}"


def place_tiles(lowering: Lowering) -> None:
    given = _given_spans(lowering)
    for tile in lowering.storages:
        if not tile.uses and tile.address is None:
            tile.address = 0
    for space in lowering.arch.spaces:
        tiles = [each for each in lowering.storages if each.format.space == space.name and each.uses]
        for tile in tiles:
            # The memories of scales come after those of their factors.
            if tile.address is None and tile.factor and isinstance(tile.factor.address, int):
                tile.address = tile.factor.address // ADDRESS_RATIO
        fixed = [(tile, tile.address) for tile in tiles if isinstance(tile.address, int)]
        taken = [range(address, address + size_of(tile.format, space)) for tile, address in fixed]
        taken += [span for (name, _), span in lowering.reserved.items() if name == space.name]
        taken += [span for name, span in lowering.assigned if name == space.name]
        _place_by_lifetime(lowering, space, [tile for tile in tiles if tile.address is None], taken)
    _declare_aliases(lowering, find_families(lowering.accesses.events, lowering.storages, given))


def _given_spans(lowering: Lowering) -> dict[Storage, Span]:
    """The bytes of the tiles whose addresses the file gives once and for all."""
    spans = {}
    for tile in lowering.storages:
        space = lowering.arch.space(tile.format.space)
        if space and tile.uses and tile.address is not None and not (tile.shares or tile.is_moved):
            base, start = ("", tile.address) if isinstance(tile.address, int) else (tile.address, 0)
            spans[tile] = Span(f"{space.name} {base}", start, start + size_of(tile.format, space))
    return spans


def _declare_aliases(lowering: Lowering, families: Families) -> None:
    """Declare each family on its first tile, which is how the assembly says that sharing is meant."""
    members: dict[Storage, list[Storage]] = {}
    for tile in lowering.storages:
        if tile.uses and not tile.is_view and tile.address is not None:
            members.setdefault(families.of(tile), []).append(tile)
    for head, *others in members.values():
        if isinstance(head.address, int):
            name, base = head.name, head.address
        elif others:
            # An alias would move with a tile whose address is computed anew.
            name, base = lowering.names.claim(f"{head.name}_base"), 0
            head.anchor = name
            others.append(head)
        for tile in others:
            if isinstance(tile.address, int):
                tile.address = name + _displacement(tile.address - base)
            else:
                tile.address = f"{name} + ({tile.address}){_displacement(-base)}"


def _displacement(offset: int) -> str:
    return f" {'-' if offset < 0 else '+'} {abs(offset):#x}" if offset else ""


def size_of(form: Format, space: Space) -> int:
    width = PAIR if form.dtype == "f8e8m0" and form.layout in ("zz", "nn") else space.fractal_columns
    return lay_out(form.layout, form.rows, form.columns, element_bytes(form), width).size


def _lowest_fit(tile: Storage, space: Space, taken: Sequence[range], top: int) -> range | None:
    address, size, alignment = 0, size_of(tile.format, space), space.alignment_for(element_bytes(tile.format))
    for span in sorted(taken, key=lambda span: span.start):
        if span.start < address + size and address < span.stop:
            address = span.stop + -span.stop % alignment
    return range(address, address + size) if address + size <= top else None


def _lifetime(tile: Storage) -> range:
    return range(min(use.start for use in tile.uses), max(use.stop for use in tile.uses))


def _place_by_lifetime(lowering: Lowering, space: Space, tiles: list[Storage], fixed: list[range]) -> None:
    """Largest first. Bytes are reused only when none are left, since reuse needs flags of its own."""
    placed: list[tuple[range, range]] = []
    for tile in sorted(tiles, key=lambda tile: -size_of(tile.format, space)):
        life = _lifetime(tile)
        alive = [span for other, span in placed if other.start < life.stop and life.start < other.stop]
        everything = [span for _, span in placed]
        fits = (
            _lowest_fit(tile, space, fixed + others, top)
            for top in space.tops
            for others in (everything, alive)
        )
        span = next(filter(None, fits), None)
        with lowering.at(tile.location):
            if span is None:
                raise Fault(
                    "out-of-bounds",
                    f"there is no room in {space.name.upper()} for `{tile.name}` "
                    f"({wording.size(size_of(tile.format, space))}) beside the tiles that are live with it",
                    help="use smaller tiles, or fewer at a time",
                )
            tile.address = span.start
            placed.append((life, span))
