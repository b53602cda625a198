"""Resolves references to tiles and to global memory."""

from collections.abc import Sequence

from asmvm import limits
from asmvm.assembler.scope import Term
from asmvm.assembler.values import Resolver
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.expressions import ONE, ZERO, Const, Expr, among, binary
from asmvm.model.instructions import TileName
from asmvm.model.symbols import Buffer, DeclaredTile, Symbol, View
from asmvm.program.arguments import Argument, StorageArgument, TensorArgument, TileArgument, require_slot
from asmvm.syntax import nodes


def unpack(term: Term) -> tuple[Term, list[list[Term]]]:
    """The name at the root of `a[i][r, c]`, and what each pair of brackets holds."""
    brackets: list[list[Term]] = []
    while isinstance(term.node, nodes.Subscript) and len(brackets) < limits.EXPRESSION_DEPTH:
        brackets.insert(0, list(map(term.scope.term, term.node.indices)))
        term = term.within(term.node.base)
    return term, brackets


def root_symbol(term: Term) -> Symbol | None:
    return unpack(term)[0].symbol()


def row_major(shape: Sequence[Expr], element: int) -> tuple[Expr, ...]:
    strides: list[Expr] = [Const(element)]
    for extent in reversed(shape[1:]):
        strides.insert(0, binary("*", strides[0], extent))
    return tuple(strides)


def whole_view(symbol: Buffer | View) -> View:
    if isinstance(symbol, View):
        return symbol
    strides = row_major(symbol.shape, symbol.dtype.size)
    return View(symbol.name, symbol.location, symbol, symbol.dtype, ZERO, symbol.shape, strides)


def storage(resolver: Resolver, term: Term, *, element: bool = False) -> StorageArgument:
    root, brackets = unpack(term)
    symbol = (word := root.word) and root.scope.require(word)
    if not isinstance(symbol, (DeclaredTile, Buffer, View)):
        found = f", but `{symbol.name}` is {symbol.noun}" if symbol else " here"
        raise Fault(
            "operand", f"expected a tile or a buffer{found}", help="name a declared one", at=root.word
        )
    builder = resolver.builder
    # An editable program folds the arguments of only some sites, so they cannot be shared.
    if isinstance(symbol, DeclaredTile) and not (brackets or element or builder.settings.is_editable):
        if symbol not in builder.whole_tiles:
            builder.whole_tiles[symbol] = _part(resolver, symbol, [], element=False)
        return builder.whole_tiles[symbol]
    return _part(resolver, symbol, brackets, element=element)


def _part(
    resolver: Resolver, symbol: DeclaredTile | Buffer | View, brackets: list[list[Term]], *, element: bool
) -> StorageArgument:
    slot: Expr = ZERO
    if isinstance(symbol, DeclaredTile) and (symbol.slots > 1 or len(brackets) == 2):
        slot = _copy_index(resolver, symbol, brackets.pop(0) if brackets else [])
    if len(brackets) > 1:
        hint = f"put every index in one pair of brackets: `{symbol.name}[i, j]`"
        raise Fault("operand", f"`{symbol.name}` is indexed twice", help=hint, at=symbol.name)
    indices, spelling = brackets[0] if brackets else None, resolver.builder.program.spelling
    is_address = indices is not None and not any(isinstance(index.node, nodes.Slice) for index in indices)
    if element and not is_address:
        raise Fault(
            "operand", "expected one element", help=f"write `{symbol.name}[i]`, with no slice", at=symbol.name
        )
    if not isinstance(symbol, DeclaredTile):
        view = whole_view(symbol)
        starts, extents = _window(resolver, view.name, view.shape, indices)
        return TensorArgument(view, starts, extents, spelling, is_address=is_address, element=element)
    if indices is None:
        starts, extents = [ZERO, ZERO], [_valid(symbol, slot, axis) for axis in (0, 1)]
    else:
        shape = [Const(extent) for extent in symbol.capacity[-symbol.rank :]]
        starts, extents = _window(resolver, symbol.name, shape, indices)
        if is_address:
            extents = [ZERO] * symbol.rank
        starts, extents = [ZERO, *starts][-2:], [ONE, *extents][-2:]
    is_window = indices is not None and not is_address
    parts = symbol.address_for(slot), slot, *starts, *extents
    return TileArgument(symbol, parts, spelling, is_address=is_address, is_window=is_window, element=element)


def tile_name(resolver: Resolver, term: Term) -> tuple[DeclaredTile, Argument]:
    root, brackets = unpack(term)
    tile = root.word and root.scope.require(root.word)
    if not isinstance(tile, DeclaredTile) or len(brackets) > (tile.slots > 1):
        raise Fault("operand", "expected a tile's name", help="write the name alone", at=root.word)
    if not brackets:
        return tile, Argument.fixed(TileName(tile, None))

    def one_copy(slot: int) -> TileName:
        require_slot(tile, slot)
        return TileName(tile, slot)

    return tile, Argument(one_copy, [_copy_index(resolver, tile, brackets[0])])


def _copy_index(resolver: Resolver, tile: DeclaredTile, indices: list[Term]) -> Expr:
    if len(indices) != 1 or isinstance(indices[0].node, nodes.Slice):
        message = f"`{tile.name}` has {wording.count(tile.slots, 'slot')}; say which one is meant"
        hint = f"write `{tile.name}[i]`, or `{tile.name}[i][row, column]`"
        raise Fault("operand", message, help=hint, at=tile.name)
    return resolver.integer(indices[0])


def _valid(tile: DeclaredTile, slot: Expr, axis: int) -> Expr:
    return among([pair[axis] for pair in tile.valid_variables], slot)


def _window(
    resolver: Resolver, name: str, shape: Sequence[Expr], indices: list[Term] | None
) -> tuple[list[Expr], list[Expr]]:
    if indices is None:
        return [ZERO] * len(shape), list(shape)
    if len(indices) != len(shape):
        message = f"`{name}` has {wording.count(len(shape), 'dimension')}, but this gives {len(indices)}"
        raise Fault("operand", message, help="write one index for each; `:` takes all of one", at=name)
    starts, extents = [], []
    for index, whole in zip(indices, shape, strict=True):
        if isinstance(index.node, nodes.Slice):
            first, last = index.node
            start = ZERO if first is None else resolver.integer(index.within(first))
            stop = whole if last is None else resolver.integer(index.within(last))
            starts.append(start)
            extents.append(binary("-", stop, start))
        else:
            starts.append(resolver.integer(index))
            extents.append(ONE)
    return starts, extents
