"""Reads the operands of an instruction, and resolves each to what its definition asks for."""

from collections.abc import Sequence

from asmvm.assembler import storage
from asmvm.assembler.builder import Builder
from asmvm.assembler.scope import Scope, Term
from asmvm.assembler.values import Resolver, keyword
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import GM
from asmvm.model.instructions import Form, Kind, Operand
from asmvm.model.symbols import Buffer, DeclaredTile, MaskRegister, Queue, Register, VectorRegister, View
from asmvm.program.arguments import AddressArgument, Argument, RegisterArgument, TileArgument
from asmvm.syntax import nodes
from asmvm.syntax.nodes import Item

_STORAGE_KINDS = (Kind.TILE, Kind.TENSOR, Kind.STORAGE, Kind.ELEMENT, Kind.ADDRESS)


def split_options(items: Sequence[Item], scope: Scope) -> tuple[list[Term], dict[str, Term]]:
    """A statement's positional operands, and its options by their names in lower case."""
    positional: list[Term] = []
    options: dict[str, Term] = {}
    for item in items:
        if item.is_bare and not options:
            positional.append(scope.term(item.value))
        elif item.is_bare:
            raise Fault("syntax", "an operand follows an option", help="put the options last")
        elif item.option is None or item.assigned is None:
            word = item.words[-1] if item.words else None
            raise Fault("syntax", "this is not one operand", help="operands are separated by commas", at=word)
        elif item.option.lower() in options:
            raise Fault("operand", f"`{item.option}` is given twice", help="drop one", at=item.option)
        else:
            options[item.option.lower()] = scope.term(item.assigned)
    return positional, options


def match_form(
    form: Form, forms: Sequence[Form], positional: list[Term], options: dict[str, Term]
) -> list[Term | None]:
    names = form.positional_names
    given = dict(zip(names, positional, strict=False))
    problem, at = None, None
    for name in options:
        if name in given or all(operand.name != name for operand in form.written_operands):
            at = name
            problem = f"`{at}` is given twice" if at in given else f"{form.mnemonic} has no option `{at}`"
    given |= options
    missing = [name for name in form.required_names if name not in given]
    if len(positional) > len(names):
        problem = f"{form.mnemonic} takes {wording.count(len(names), 'operand')}, not {len(positional)}"
    elif missing and not problem:
        problem = f"{form.mnemonic} lacks its {wording.listing(f'`{name}`' for name in missing)}"
    if problem:
        hint = "write " + "\nor ".join(f"`{each.usage}`" for each in forms)
        raise Fault("operand", problem, help=hint, at=at)
    return [given.get(operand.name) for operand in form.operands]


def resolve(builder: Builder, form: Form, operand: Operand, term: Term) -> Argument:
    resolver = Resolver(builder)
    what = f"`{operand.name}` of {form.mnemonic}"
    if operand.kind in _STORAGE_KINDS:
        return _storage(resolver, form, operand, term, what)
    match operand.kind:
        case Kind.INTEGER:
            return Argument(int, [resolver.integer(term)])
        case Kind.NUMBER:
            return Argument(lambda number: number, [resolver.number(term)])
        case Kind.INTEGERS:
            items = term.node.items if isinstance(term.node, nodes.Bracketed) else (term.node,)
            return Argument(lambda *numbers: numbers, [resolver.integer(term.within(item)) for item in items])
        case Kind.KEYWORD:
            return Argument.fixed(keyword(term, operand.words, f"a value for {what}"))
        case Kind.PIPE:
            pipes = [*builder.arch.pipes, *operand.words]
            return Argument.fixed(keyword(term, pipes, f"a pipe of {builder.arch.name}"))
        case Kind.REGISTER:
            return Argument.fixed(register(term))
        case Kind.QUEUE:
            return Argument.fixed(_queue(form, term, what))
        case Kind.VECTOR | Kind.MASK:
            return _lanes(operand.kind, term, what)
    assert operand.kind is Kind.TILE_NAME
    return storage.tile_name(resolver, term)[1]


def _storage(resolver: Resolver, form: Form, operand: Operand, term: Term, what: str) -> Argument:
    if term.word is None and storage.unpack(term)[0].word is None:
        raise Fault("operand", f"{what} must be {operand.kind.value}", help=f"write `{form.usage}`")
    argument = storage.storage(resolver, term, element=operand.kind is Kind.ELEMENT)
    spaces = [GM] if operand.kind is Kind.TENSOR else operand.takes.spaces.split()
    if (spaces and argument.space not in spaces) or (
        argument.space == GM and operand.kind in (Kind.TILE, Kind.ADDRESS)
    ):
        wanted = "in " + wording.listing((space.upper() for space in spaces), "or") if spaces else "a tile"
        message = f"{what} must be {wanted}, but `{argument.name}` is in {argument.space.upper()}"
        raise Fault("operand", message, help=f"the order is `{form.usage}`", at=argument.name)
    if operand.kind is Kind.ADDRESS and isinstance(argument, TileArgument):
        brackets = storage.unpack(term)[1]
        index = brackets[-1][-1].symbol() if brackets and argument.is_address else None
        return AddressArgument(argument, index if isinstance(index, Register) else None)
    return argument


def _lanes(kind: Kind, term: Term, what: str) -> RegisterArgument:
    symbol = term.word and term.scope.require(term.word)
    if isinstance(symbol, VectorRegister | MaskRegister) and symbol.noun == kind.value:
        return RegisterArgument(symbol)
    found = f", but `{symbol.name}` is {symbol.noun}" if symbol else ""
    hint = f"declare one with `{'.vreg' if kind is Kind.VECTOR else '.preg'}`"
    raise Fault("operand", f"{what} must be {kind.value}{found}", help=hint, at=term.word)


def _queue(form: Form, term: Term, what: str) -> Queue:
    symbol = term.word and term.scope.require(term.word)
    if isinstance(symbol, Queue):
        return symbol
    found = f", but `{symbol.name}` is {symbol.noun}" if symbol else ""
    hint = f"declare one with `.queue`; the order is `{form.usage}`"
    raise Fault("operand", f"{what} must be a queue{found}", help=hint, at=term.word)


def register(term: Term) -> Register:
    symbol = term.word and term.scope.require(term.word)
    if isinstance(symbol, Register):
        return symbol
    found = f", but `{symbol.name}` is {symbol.noun}" if symbol else " here"
    raise Fault("operand", f"expected a register{found}", help="declare one with `.reg`", at=term.word)


def fits(forms: Sequence[Form], items: Sequence[Item], scope: Scope) -> bool:
    """Whether some form has room for exactly these operands."""
    for form in forms:
        try:
            match_form(form, forms, *split_options(items, scope))
        except Fault:
            continue
        return True
    return False


def names_storage(term: Term) -> bool:
    return isinstance(storage.root_symbol(term), DeclaredTile | Buffer | View)


def mentions_storage(term: Term) -> bool:
    """Whether a chain of operators has a tile or a buffer among its operands."""
    while isinstance(term.node, nodes.Binary):
        if names_storage(term.within(term.node.right)):
            return True
        term = term.within(term.node.left)
    return names_storage(term)
