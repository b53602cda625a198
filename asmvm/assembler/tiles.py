"""The `.tile` directive."""

from collections.abc import Container
from functools import partial

from asmvm import limits
from asmvm.assembler import storage
from asmvm.assembler.builder import Builder
from asmvm.assembler.declaration import Declaration
from asmvm.assembler.scope import Term
from asmvm.assembler.values import keyword
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model import rules
from asmvm.model.architecture import Space
from asmvm.model.dtypes import DType
from asmvm.model.expressions import ZERO, Const, Expr, binary, choose
from asmvm.model.layout import BLOCK_BYTES, LAYOUTS, Layout, lay_out
from asmvm.model.references import Tile
from asmvm.model.symbols import UNPLACED, DeclaredTile, Symbol
from asmvm.model.work import Rebind
from asmvm.program.arguments import require_slot
from asmvm.program.binding import check_address, check_rebinding
from asmvm.program.sites import Assign
from asmvm.syntax import nodes

_COMPACT_MODES = ("normal", "row_plus_one", "row_aligned_padding")


def _space(d: Declaration, term: Term) -> Space:
    arch, word = d.builder.arch, (term.word or "").lower()
    if space := arch.space(word):
        return space
    if others := [chip.name for chip in d.builder.registry.architectures.values() if chip.space(word)]:
        message = f"{arch.name} has no {word.upper()}"
        raise Fault("operand", message, help=f"{wording.listing(others)} have one", at=term.word)
    name = keyword(term, [space.name for space in arch.spaces], f"a memory of {arch.name}")
    return next(space for space in arch.spaces if space.name == name)


def _unpadded(layout: Layout, rows: int, columns: int) -> Layout:
    """An `nz` layout whose columns of fractals are exactly `rows` high, which spreads them over the banks."""
    pitch, across = layout.rows.offset(rows), -(-columns // layout.columns.period)
    return layout._replace(columns=layout.columns._replace(outer=pitch), size=across * pitch)


def declare_tile(d: Declaration, name: str) -> Symbol:
    builder, resolver = d.builder, d.resolver
    _, where, typed = d.expect(3, at=True)
    options = d.options(
        ["valid", "pad", "layout", "slots", "fill", "compact", "shares"],
        flags=["compact", "static", "dynamic", "dynamic_rows", "queued"],
    )
    space, (dtype, dimensions) = _space(d, where), d.typed_shape(typed)
    if len(dimensions) > 2:
        raise Fault(
            "operand", "a tile has one dimension or two", help="use `slots=` for several copies", at=name
        )
    is_open = len(dimensions) == 1 and isinstance(dimensions[0].node, nodes.Unknown)
    if is_open:
        options = d.options(["valid", "shares"])
        rows, columns, layout = 1, space.size // dtype.size, "row"
    else:
        extents = [resolver.constant_integer(term, "a tile's dimension", 1) for term in dimensions]
        rows, columns = [1, *extents][-2:]
        layout = keyword(options["layout"], LAYOUTS, "a layout") if "layout" in options else space.layout
    _check_whole_blocks(name, layout, rows if layout == "col" else columns, dtype, (rows, columns))
    starts = d.addresses() if isinstance(d.head.at, nodes.Bracketed) else []
    slots = len(starts) or 1
    if "slots" in options:
        slots = resolver.constant_integer(options["slots"], "the number of slots", 1, limits.TILE_SLOTS)
    compact = _compact_mode(options["compact"]) if "compact" in options else None
    width = dtype.fractal_columns if layout in ("zz", "nn") else None
    arrangement = lay_out(layout, rows, columns, dtype.size, space.fractal_columns or width)
    if compact == "row_plus_one" and (space.name, layout) == ("ub", "nz") and rows > 1:
        arrangement = _unpadded(arrangement, rows, columns)
    address = builder.variable(UNPLACED)
    tile = DeclaredTile(
        name,
        builder.location,
        space,
        dtype,
        rank=len(dimensions),
        capacity=(rows, columns),
        layout=arrangement,
        slots=slots,
        pad=keyword(options["pad"], ("zero", "min", "max"), "a pad value") if "pad" in options else None,
        fill=d.content(options["fill"], dtype) if "fill" in options else None,
        address_variable=address,
        address=address,
        valid_variables=(),
        compact=compact,
        is_static="static" in options,
        spans_buffers="queued" in options,
        end_variable=builder.variable(space.size) if is_open else None,
    )
    _check_rules(tile, builder)
    valid: list[Expr] = [Const(rows), ZERO if is_open else Const(columns)]
    if "valid" in options:
        is_pair = isinstance(options["valid"].node, nodes.Bracketed) and len(options["valid"].node.items) == 2
        valid = [Const(1), *d.integers(options["valid"], 2 if is_pair else tile.rank)][-2:]
    variables = d.held(
        valid * slots, lambda r, c, *_: check_rebinding(Rebind(tile, valid=(r, c)), builder.program)
    )
    tile.valid_variables = tuple(zip(variables[::2], variables[1::2], strict=True))
    builder.at_end(partial(_note_fixed_valid_shape, builder, tile, tuple(options)))
    if starts:
        _place_slots(d, tile, starts)
    elif d.head.at is not None:
        _place(d, tile, d.scope.term(d.head.at))
    if "shares" in options:
        tile.join_family(storage.tile_name(resolver, options["shares"])[0])
    builder.program.tiles.append(tile)
    return tile


def _note_fixed_valid_shape(builder: Builder, tile: DeclaredTile, options: Container[str]) -> None:
    rows, columns = (variable.index for variable in tile.valid_variables[0])
    is_dynamic = "dynamic" in options or "dynamic_rows" in options
    tile.has_dynamic_columns = "dynamic_rows" not in options and (is_dynamic or columns in builder.changing)
    if not is_dynamic and builder.changing.isdisjoint((rows, columns)):
        tile.fixed_valid_shape = int(builder.program.variables[rows]), int(builder.program.variables[columns])
    elif tile.is_static:
        message = f"`{tile.name}` is `static`, but its valid shape is set during the run"
        raise Fault("operand", message, help="drop `static`", at=tile.name)


def _compact_mode(term: Term) -> str:
    is_bare = (term.word or "").lower() == "compact"
    return _COMPACT_MODES[0] if is_bare else keyword(term, _COMPACT_MODES, "a compact mode")


def _check_rules(tile: DeclaredTile, builder: Builder) -> None:
    arch, set_valid = builder.arch, builder.program.spelling.role("set valid shape")
    operands = {"tile": Tile(tile, 0, (0, 0), (0, 0))}
    for fault in rules.faults(arch.rules.get(".tile", ()), operands, f"a tile on {arch.name}", set_valid):
        raise fault


def _check_whole_blocks(name: str, layout: str, length: int, dtype: DType, shape: tuple[int, int]) -> None:
    # The library measures a row of a packed type in numbers, so it may end within a block.
    per_block = BLOCK_BYTES // dtype.size // dtype.packing
    if layout in ("row", "col") and length % per_block:
        line = "column" if layout == "col" else "row"
        rounded = -(-length // per_block) * per_block
        hint = f"round {length} up to {rounded}, and add `valid={wording.shape(shape)}`"
        raise Fault(
            "operand",
            f"a {line} of `{name}` is {wording.count(length * dtype.size, 'byte')}, "
            f"but must be whole {BLOCK_BYTES}-byte blocks",
            help="add `layout=col`" if shape[1] == 1 and shape[0] % per_block == 0 else hint,
            at=name,
        )


def _place_slots(d: Declaration, tile: DeclaredTile, starts: list[Expr]) -> None:
    """`@ [a, b]`."""
    if len(starts) != tile.slots or tile.end_variable or tile.fill is not None:
        message = f"`{tile.name}` cannot take this list of addresses"
        raise Fault("operand", message, help="give one for each slot, a length and no `fill=`", at=tile.name)
    program = d.builder.program

    def check(*addresses: int) -> None:
        for address in addresses:
            check_address(tile, address, program)

    tile.slot_addresses = (tile.address_variable,)  # So that each is checked as one slot.
    tile.slot_addresses = tuple(d.held(starts, check))
    tile.address = tile.address_variable = tile.slot_addresses[0]
    if isinstance(starts[0], Const):
        program.homes[tile] = int(starts[0].value)


def _place(d: Declaration, tile: DeclaredTile, at: Term) -> None:
    """`@ address`, `@ other`, `@ other[slot]`, or either of those plus an offset."""
    builder, base = d.builder, at
    offset: Expr = ZERO
    for _ in range(limits.EXPRESSION_DEPTH):
        if not (isinstance(base.node, nodes.Binary) and base.node.operator in "+-"):
            break
        offset = binary(base.node.operator, offset, d.resolver.integer(base.within(base.node.right)))
        base = base.within(base.node.left)
    parent = storage.root_symbol(base)
    if not isinstance(parent, DeclaredTile):
        address = d.resolver.integer(at)
        if isinstance(address, Const):
            home = builder.program.homes[tile] = int(address.value)
            builder.program.variables[tile.address_variable.index] = home
            builder.at_end(partial(check_address, tile, home, builder.program))
        else:
            check = partial(check_address, tile, program=builder.program)
            builder.changing.add(tile.address_variable.index)
            builder.emit(Assign([tile.address_variable.index], [address], check))
        return
    if parent.space is not tile.space:
        message = f"`{parent.name}` is in another memory"
        raise Fault("operand", message, help="an alias shares its parent's", at=parent.name)
    start = parent.address
    for slot in storage.tile_name(d.resolver, base)[1].parts:
        if isinstance(slot, Const):
            require_slot(parent, int(slot.value))
        offset = binary("+", offset, binary("*", slot, Const(parent.slot_stride)))
        (chosen,) = d.held([slot], lambda _: None) if parent.slot_addresses else [slot]
        start = parent.address_for(chosen)
    tile.join_family(parent)
    tile.follows = parent
    tile.end_variable = tile.end_variable and (parent.end_variable or tile.end_variable)
    (distance,) = d.held([offset], lambda _: None)
    inherited = binary("+", start, distance)
    if sum(1 for _ in inherited.variables()) > limits.EXPRESSION_DEPTH:
        raise Fault(
            "limit", "aliases are chained too deep", help="declare each one from the first tile", at=tile.name
        )
    tile.address = choose(binary("<", tile.address_variable, ZERO), inherited, tile.address_variable)
