"""Matches a statement to a plugin's definition, and makes every check that needs no value."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from asmvm.assembler import storage, vector_functions
from asmvm.assembler.builder import Builder
from asmvm.assembler.operands import match_form, mentions_storage, resolve
from asmvm.assembler.scope import Term
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import GM, Architecture
from asmvm.model.instructions import BY_PATH, Form, Kind, Operand, Target
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.program.arguments import Argument, RegisterArgument, StorageArgument, TensorArgument, TileArgument
from asmvm.program.sites import Issue
from asmvm.syntax import nodes


def available_forms(builder: Builder, word: str) -> list[Form]:
    registry, arch = builder.registry, builder.arch
    forms = registry.instructions.get(word.lower())
    mnemonic = forms[0].mnemonic if forms else registry.spelling(word) or word
    if not arch.offers(mnemonic):
        raise Fault(
            "unsupported-op", f"{arch.name} has no `{mnemonic}`", help=_who_has(builder, mnemonic), at=word
        )
    if not forms:
        message = f"`{mnemonic}` exists on the chip, but asmvm does not model it"
        hint = "`asmvm ops` lists what it does; a plugin can add the rest"
        raise Fault("not-modelled", message, help=hint, at=word)
    return forms


def _who_has(builder: Builder, mnemonic: str) -> str:
    chips = [chip.name for chip in builder.registry.architectures.values() if chip.offers(mnemonic)]
    return f"it runs on {wording.listing(chips)}" if chips else "no architecture has it"


def operate_on_tiles(builder: Builder, target: Term, operator: str, value: Term) -> None:
    """`z = x + y`, or `z += y`, which arrives with its `operator`."""
    operands = [target, value]
    if not operator and isinstance(value.node, nodes.Binary):
        operator = value.node.operator
        operands = [value.within(value.node.left), value.within(value.node.right)]
    forms = builder.registry.instructions.get(operator) if operator else None
    if not forms or any(isinstance(each.node, nodes.Binary) and mentions_storage(each) for each in operands):
        known = [name for name, forms in builder.registry.instructions.items() if forms[0].symbol]
        message = "a tile can be assigned only the result of one operator"
        hint = f"write `{target.word} = a + b`, one operator a line; there are {' '.join(known)}"
        raise Fault("operand", message, help=hint, at=target.word)
    available = [form for form in forms if builder.arch.offers(form.mnemonic)]
    issue(builder, available or available_forms(builder, forms[0].mnemonic), [target, *operands], {})


def issue(builder: Builder, forms: Sequence[Form], positional: list[Term], options: dict[str, Term]) -> Issue:
    """Emit the first form that fits; if none does, explain the one that came closest."""
    failures: list[tuple[int, Fault]] = []
    for form in forms:
        arguments: list[Argument] = []
        progress = -1
        try:
            terms = match_form(form, forms, positional, options)
            for progress, (operand, term) in enumerate(zip(form.operands, terms, strict=True)):  # noqa: B007
                arguments.append(
                    _unwritten(builder, operand) if term is None else resolve(builder, form, operand, term)
                )
        except Fault as fault:
            failures.append((progress, fault))
            continue
        return _emit(builder, form, arguments, terms)
    raise max(failures, key=lambda failure: failure[0])[1]


def _unwritten(builder: Builder, operand: Operand) -> Argument:
    if operand.control:
        return Argument(lambda value: value, [builder.control(operand.control).value])
    return Argument.fixed(operand.default)


def _emit(builder: Builder, form: Form, arguments: list[Argument], terms: list[Term | None]) -> Issue:
    pairs = list(zip(form.operands, arguments, strict=True))
    stored = [(operand, argument) for operand, argument in pairs if isinstance(argument, StorageArgument)]
    typed = [
        argument
        for operand, argument in pairs
        if isinstance(argument, (StorageArgument, RegisterArgument))
        if operand.takes.typed and operand.kind is not Kind.MASK
    ]
    _check_types(builder, form, typed)
    for operand, argument in stored:
        written = operand is form.operands[0] if operand.takes.written is None else operand.takes.written
        if written and isinstance(argument, TensorArgument):
            _check_writable(argument.view.buffer, argument.name)
    places = [argument for _, argument in stored]
    pipe = _path(builder, places[1], places[0]) if form.pipe == BY_PATH else form.pipe
    if pipe is not None and pipe not in builder.arch.pipes:
        raise Fault(
            "unsupported-op", f"{builder.arch.name} has no pipe {pipe}", help="choose another architecture"
        )
    target = Target(form.mnemonic, builder.arch, builder.program.saturate, builder.program.kinds)
    site = Issue(form, target, arguments, pipe)
    named = [arg.build() for op, arg in pairs if op.kind is Kind.PIPE and arg.build() not in op.words]
    home = [place.space for place in (places[1::-1] if form.pipe == BY_PATH else places) if place.space != GM]
    site.kinds = _core_kinds(builder.arch, tuple(filter(None, [pipe, *named])), home[0] if home else None)
    vector_functions.check_place(builder, site)
    _note_changes(builder, form, terms)
    _note_resized(builder, stored)
    builder.mnemonic = form.mnemonic
    return builder.emit(site)


def _check_types(builder: Builder, form: Form, typed: list[StorageArgument | RegisterArgument]) -> None:
    if not typed:
        return
    first, arch = typed[0], builder.arch
    for other in typed[1:]:
        if other.dtype is not first.dtype:
            raise Fault(
                "operand",
                f"`{first.name}` is {first.dtype} but `{other.name}` is {other.dtype}; "
                f"{form.mnemonic} needs one type",
                help="declare them alike, or convert one first",
                at=other.name,
            )
    if not builder.registry.takes(form, first.dtype, arch):
        types_on, chips = partial(builder.registry.types_of, form), builder.registry.architectures.values()
        hint = f"here it takes {wording.listing(types_on(arch))}"
        if elsewhere := [chip.name for chip in chips if first.dtype in types_on(chip)]:
            hint += f"; {first.dtype} works on {wording.listing(elsewhere)}"
        message = f"{form.mnemonic} on {arch.name} does not take {first.dtype}"
        raise Fault("unsupported-dtype", message, help=hint, at=first.name)


def _check_writable(buffer: Buffer, name: str) -> None:
    if buffer.role == "in":
        message = f"this writes to `{buffer.name}`, which is declared `.in`"
        raise Fault("operand", message, help="declare it `.inout` or `.out`", at=name)


def _path(builder: Builder, source: StorageArgument, destination: StorageArgument) -> str:
    arch, path = builder.arch, (source.space, destination.space)
    if path in arch.paths:
        return arch.paths[path]
    onward = [to.upper() for start, to in arch.paths if start == source.space]
    hint = f"from {source.space.upper()}, data can go to {wording.listing(onward, 'or')}"
    if others := [chip.name for chip in builder.registry.architectures.values() if path in chip.paths]:
        hint += f"; this path exists on {wording.listing(others)}"
    message = f"{arch.name} has no path from {source.space.upper()} to {destination.space.upper()}"
    raise Fault("operand", message, help=hint, at=source.name)


@lru_cache(maxsize=1024)
def _core_kinds(arch: Architecture, pipes: tuple[str, ...], space_name: str | None) -> frozenset[str] | None:
    kinds = arch.core_kinds
    space = arch.space(space_name) if space_name else None
    able = frozenset(
        kind.name
        for kind in kinds
        if set(pipes) <= set(kind.pipes) and (not space or space.core in (None, kind.name))
    )
    if not able and not space:
        able = frozenset(kind.name for kind in kinds if set(pipes) <= {*kind.pipes, *kind.idle_pipes})
    if kinds and not able:
        needs = [*pipes, space.name.upper()] if space else pipes
        message = f"no core of {arch.name} has {wording.listing(needs)} together"
        hint = "; ".join(f"a {kind.name} core has {wording.listing(kind.pipes)}" for kind in kinds)
        raise Fault("operand", message, help=hint)
    return None if len(able) == len(kinds) else able


def _note_changes(builder: Builder, form: Form, terms: list[Term | None]) -> None:
    """Record which control registers and tiles change, and which tiles become aliases."""
    if form.sets_control:
        builder.changing.update(variable.index for variable in builder.control(form.sets_control))
    if Kind.TILE_NAME not in form.operand_kinds:
        return
    symbols = [term and storage.root_symbol(term) for term in terms]
    for operand, tile in zip(form.operands, symbols, strict=True):
        if operand.kind is not Kind.TILE_NAME or not isinstance(tile, DeclaredTile):
            continue
        if operand.sets.valid:
            builder.changing.update(variable.index for pair in tile.valid_variables for variable in pair)
        if operand.sets.buffer:
            _note_queued(builder, tile)
        if operand.sets.address:
            moved = tile.slot_addresses or [tile.address_variable]
            builder.changing.update(variable.index for variable in moved)
            for each, other in zip(form.operands, symbols, strict=True):
                if each.kind is Kind.TILE and isinstance(other, DeclaredTile):
                    tile.join_family(other)


def _note_resized(builder: Builder, stored: Iterable[tuple[Operand, StorageArgument]]) -> None:
    """Record the tiles that a routine works through, and may leave with another valid shape."""
    for operand, argument in stored:
        if operand.sets.valid and isinstance(argument, TileArgument):
            tile = argument.tile
            if not (argument.is_window or argument.is_address or tile.is_static):
                builder.changing.update(variable.index for pair in tile.valid_variables for variable in pair)


def _note_queued(builder: Builder, tile: DeclaredTile) -> None:
    """Queues hand the same bytes to one tile after another, so all such tiles are one family."""
    builder.first_queued = builder.first_queued or tile
    tile.join_family(builder.first_queued)
    tile.is_queued = True
    builder.changing.update(variable.index for variable in tile.buffer_variables)
