"""The form of `.queue` that names a memory: a queue within a core."""

from functools import partial

from asmvm import limits
from asmvm.assembler.declaration import Declaration
from asmvm.assembler.scope import Term
from asmvm.assembler.values import keyword, known
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import SCALAR_PIPE, Space
from asmvm.model.dtypes import I64
from asmvm.model.expressions import ONE, ZERO, Const, Expr, apply, binary
from asmvm.model.layout import BLOCK_BYTES, lay_out
from asmvm.model.symbols import UNPLACED, DeclaredTile, LocalQueue, Symbol
from asmvm.program.arguments import Argument
from asmvm.program.sites import DeclareQueue

USAGE = ".queue NAME SPACE TYPE[DIMENSIONS] @ ADDRESS, from=PIPE, to=PIPE, slots=, depth=, buffer_id=, pool="


def declare_local_queue(d: Declaration, name: str, space: Space) -> Symbol:
    builder, d.usage = d.builder, USAGE
    *_, typed = d.expect(3, at=True)
    options = d.options(["from", "to", "slots", "depth", "buffer_id", "pool"])
    dtype, dimensions = d.typed_shape(typed)
    size: Expr = Const(dtype.size)
    for dimension in dimensions:
        size = binary("*", size, d.resolver.integer(dimension))
    size = apply(lambda count: -(-count // BLOCK_BYTES) * BLOCK_BYTES, size)
    pipes, starts = _pipes(d, options), d.addresses()

    def integer(option: str, default: Expr) -> Expr:
        return d.resolver.integer(options[option]) if option in options else default

    slots = integer("slots", Const(len(starts)) if len(starts) > 1 else Const(2) if pipes else ONE)
    depth = limits.QUEUE_SLOTS
    if "depth" in options:
        depth = d.resolver.constant_integer(options["depth"], "`depth`", 0, depth)
    if "buffer_id" in options and not builder.program.spelling.is_offered("take lock", builder.arch):
        raise Fault(
            "unsupported-op", f"{builder.arch.name} has no buffer ids", help="drop it", at="buffer_id"
        )
    queue = LocalQueue(
        name, builder.location, I64, builder.variable(changing=True), space=space, pipes=pipes, depth=depth
    )
    parts = [size, slots, integer("buffer_id", Const(-1)), integer("pool", ZERO)]
    parts += starts or [_storage(d, queue, size, slots).address]
    build = partial(_buffers, queue)
    if all(isinstance(part, Const) for part in parts):
        build(*(int(known(part)) for part in parts))
    builder.emit(DeclareQueue(queue, Argument(build, parts)))
    return queue


def _pipes(d: Declaration, options: dict[str, Term]) -> tuple[str, str] | None:
    if "from" not in options and "to" not in options:
        return None
    if "from" not in options or "to" not in options:
        raise Fault("operand", "a queue needs both `from` and `to`", help=f"write `{USAGE}`")
    arch = d.builder.arch
    names = [pipe for pipe in arch.pipes if pipe != SCALAR_PIPE]
    source, destination = (keyword(options[end], names, "a pipe for a queue") for end in ("from", "to"))
    if not arch.barred_flags.isdisjoint([(source, destination), (destination, source)]):
        message = f"{arch.name} has no flags between {source} and {destination}"
        raise Fault("operand", message, help="name the pipe that fills a buffer, and the one that empties it")
    return source, destination


def _storage(d: Declaration, queue: LocalQueue, size: Expr, slots: Expr) -> DeclaredTile:
    """A tile that only stands for the buffers, so that the assembler finds room for them."""
    if not (isinstance(size, Const) and isinstance(slots, Const)):
        message = f"the size of `{queue.name}` is known only during the run, so the assembler cannot place it"
        raise Fault("operand", message, help="give it an address with `@`", at=queue.name)
    total, address = max(1, int(size.value * slots.value)), d.builder.variable(UNPLACED)
    # The widest alignment suits whatever tile is given a buffer.
    dtype = d.builder.registry.types["u32"]
    columns = -(-total // dtype.size)
    tile = DeclaredTile(
        queue.name,
        queue.location,
        queue.space,
        dtype,
        rank=1,
        capacity=(1, columns),
        layout=lay_out("row", 1, columns, dtype.size, queue.space.fractal_columns),
        slots=1,
        pad=None,
        fill=None,
        address_variable=address,
        address=address,
        valid_variables=((d.builder.variable(1), d.builder.variable(columns)),),
    )
    d.builder.program.tiles.append(tile)
    return tile


def _buffers(
    queue: LocalQueue, size: int, slots: int, first_lock: int, pool: int, *starts: int
) -> tuple[list[int], int, int | None, int]:
    name, space, most = queue.name, queue.space, limits.LOCAL_QUEUE_SLOTS if queue.pipes else 1
    if not 1 <= slots <= most or len(starts) not in (1, slots) or size < 0:
        message = f"`{name}` cannot have {wording.count(slots, 'buffer')} of {wording.count(size, 'byte')}"
        hint = f"it may have 1 to {most}, and a list of addresses needs one for each"
        raise Fault("operand", message, help=hint if queue.pipes else "without pipes it has one", at=name)
    addresses = [starts[0] + slot * size for slot in range(slots)] if len(starts) == 1 else list(starts)
    if min(addresses) < 0 or max(addresses) + size > space.size:
        raise Fault(
            "out-of-bounds",
            f"the buffers of `{name}` would cover {min(addresses):#x} to {max(addresses) + size:#x}, "
            f"but {space.name.upper()} ends at {space.size:#x} ({wording.size(space.size)})",
            help="use fewer or smaller buffers, here or before it",
            at=name,
        )
    return addresses, size, None if first_lock < 0 else first_lock, pool
