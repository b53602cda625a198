"""Which functions of a file make the kernel, and the parameters that it takes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from asmvm.plugin import Architecture, Fault, wording
from asmvm_pto import peers, tile_parameters, types
from asmvm_pto.arith import MERGE_COUNTS
from asmvm_pto.control import KINDS, callees, kind_of
from asmvm_pto.listing import Listing
from asmvm_pto.lowering import Lowering, dtype_of, group, mentions, not_modelled, operations_of
from asmvm_pto.scalars import ONE, ZERO, Scalar, binary, bounds_of, integer
from asmvm_pto.tile_parameters import TileParameter
from asmvm_pto.tree import Argument, Function, Module
from asmvm_pto.values import Buffer, Meaning, Pointer, Scalars, Tile
from asmvm_pto.views import declare_view, dense_strides, make_room

_SUBBLOCK_INDEX = "%__pypto_spmd_subblock_idx"
_BLOCK_COUNT = "%__pypto_spmd_block_num"
_DEFAULT_EXTENT = 128
"""For a scalar that sizes a view: enough for the tiles that compilers cut from one."""


def candidates(module: Module) -> list[Function]:
    """The functions that could be launched."""
    defined = [function for function in module.functions.values() if function.body]
    called = {callee.name for each in defined for callee in callees(module, each)}
    uncalled = [function for function in defined if function.name not in called]
    marked = [function for function in defined if function.attributes.get("pto.entry")]
    return marked or [function for function in uncalled if not function.is_private] or defined


def choose_entry(module: Module, name: str | None) -> Function:
    choices = candidates(module)
    if not choices:
        raise Fault("input", "the file has no function with a body", help="add a `func.func`")
    if name is None:
        return choices[0]
    for spelling in (name, f"{name}_aic"):
        if (found := module.functions.get(spelling)) and found.body:
            return found
    hint = f"name one of {wording.listing(f'`{each.name}`' for each in choices)}"
    raise Fault("input", f"the file has no function `{name}` with a body", help=hint)


def _peers(function: Function) -> set[str]:
    return {
        str(op.attributes["peer_func"])[1:] for op in operations_of(function) if "peer_func" in op.attributes
    }


def _reached(module: Module, entry: Function) -> list[Function]:
    reached = [entry]
    for function in reached:
        reached.extend(each for each in callees(module, function) if not any(each is r for r in reached))
    return reached


def _has_pipe(function: Function) -> bool:
    return any(op.name.endswith("_pipe") for op in operations_of(function))


def functions_by_core(module: Module, entry: Function) -> dict[str | None, Function]:
    """What each kind of core runs. With nothing to say which kind, the instructions decide."""
    if kind := kind_of(entry):
        found = {kind: entry}
        for other in module.functions.values():
            suffixes = {entry.name[-4:], other.name[-4:]}
            is_twin = suffixes == {"_aic", "_aiv"} and entry.name[:-4] == other.name[:-4]
            if other.body and (is_twin or other.name in _peers(entry) or entry.name in _peers(other)):
                found.setdefault(kind_of(other) or kind, other)
        # A pipe of views reserves no buffer, so nothing names the function at its other end.
        with_pipes = [each for each in module.functions.values() if _has_pipe(each)]
        if len(with_pipes) == 2 and _has_pipe(entry):
            for other in with_pipes:
                found.setdefault(kind_of(other) or kind, other)
        return {kind: found[kind] for kind in KINDS if kind in found}
    reached = _reached(module, entry)
    named = {kind_of(function) for function in reached}
    named |= {op.name.removeprefix("pto.section.") for function in reached for op in operations_of(function)}
    return {kind: entry for kind in KINDS if kind in named} or {None: entry}


def is_for_first_core_alone(module: Module, function: Function, arch: Architecture) -> bool:
    """Whether the compiler keeps the second vector core out of this function.

    It does where an unsplit pipe reaches only the first, unless the function asks which core it is on.
    """
    functions = (each for each in _reached(module, function) if kind_of(each) != "cube")
    operations = [op for each in functions for op in operations_of(each)]
    on_pipes = (op for op in operations if op.name.endswith(("_aic", ".tpush", ".tpop")))
    is_unsplit = any(not op.attributes.get("split") for op in on_pipes)
    asks = any(op.name.startswith("pto.get_subblock") for op in operations)
    return is_unsplit and not asks and ("l0c", "ub") in arch.paths


def _default(argument: Argument, function: Function) -> int:
    """Where the search for a value starts: 0 for an offset, 1 for a count, more for a size."""
    copies, derived, default = {argument.name}, {argument.name}, int(argument.name == _BLOCK_COUNT)
    for op in operations_of(function):
        if op.name == "pto.make_tensor_view" and not derived.isdisjoint(mentions(op)):
            return _DEFAULT_EXTENT
        is_divisor = op.name.startswith(("arith.div", "arith.rem", "arith.ceildiv"))
        counts = (
            op.operands[2:] if op.name == "scf.for" else op.operands[1:] if is_divisor else group(op, "sizes")
        )
        if any(each in copies for each in counts if isinstance(each, str)):
            default = 1
        if op.name == "pto.comm.twait" and not derived.isdisjoint(op.operands):
            default = 1  # A wait for 0 would order nothing.
        if op.name == "arith.index_cast" and not copies.isdisjoint(op.operands):
            copies.update(op.results)
        if op.name.startswith("arith.") and not derived.isdisjoint(op.operands):
            derived.update(op.results)
    return default


class _ViewParameter(NamedTuple):
    buffer: Buffer
    shape: Scalars


class Parameters:
    """The two functions of a pair are launched with the same arguments, and one may take more."""

    def __init__(self, lowering: Lowering, functions: list[Function]) -> None:
        self._lowering = lowering
        self.declarations = Listing()
        self._extents = Listing()
        self._buffers: list[Buffer] = []
        self._ranks: dict[str, Scalar] = {}
        self._meanings: list[Meaning | TileParameter | _ViewParameter | None] = []
        longest = max(functions, key=lambda function: len(function.arguments))
        with lowering.at(longest.location):
            for function in functions:
                if any(a.type != b.type for a, b in zip(function.arguments, longest.arguments, strict=False)):
                    raise not_modelled("a cube function and a vector function with different parameters")
        for argument in longest.arguments:
            self._meanings.append(None)
            with lowering.at(longest.location):
                self._meanings[-1] = self._declare(argument, longest, is_pair=len(functions) > 1)
        # They come last, so that arguments given in order keep their places.
        for line in self._extents.lines():
            self.declarations.add(line.text, longest.location)

    @contextmanager
    def passed(self, function: Function) -> Iterator[list[Meaning | None]]:
        """The arguments of one core, which declares the views and the tiles among them for itself."""
        lowering, parameters = self._lowering, self._meanings[: len(function.arguments)]
        arguments: list[Meaning | None] = []
        for each in parameters:
            if isinstance(each, TileParameter):
                arguments.append(tile_parameters.fill(lowering, each))
            elif isinstance(each, _ViewParameter):
                name, strides = f"{each.buffer.name}_whole", dense_strides(each.shape)
                arguments.append(declare_view(lowering, name, Pointer(each.buffer), each.shape, strides))
            else:
                arguments.append(each)
        yield arguments
        for each, tile in zip(parameters, arguments, strict=True):
            if isinstance(each, TileParameter) and isinstance(tile, Tile):
                tile_parameters.hand_back(lowering, each, tile)

    def _buffer(self, argument: Argument, function: Function, element: str, least: int = 0) -> Buffer:
        names = self._lowering.names
        buffer = Buffer(names.claim(argument.name, "arg"), dtype_of(element), least)
        length = names.claim(f"{buffer.name.upper()}_LENGTH")
        self.declarations.add(lambda: f".const {length} = {max(buffer.length, 1)}", function.location)
        buffer.length_name = length
        buffer.is_context = element == "i64" and peers.is_context(
            self._lowering.module, function, argument.name
        )
        buffer.default = 0 if buffer.is_context else None
        self._buffers.append(buffer)

        def declaration() -> str:
            default = "" if buffer.default is None else f" = {buffer.default}"
            options = ", signal" * buffer.is_polled + ", guess"
            return f".inout {buffer.name} {buffer.dtype}[{length}]{default}{options}"

        self.declarations.add(declaration, function.location)
        return buffer

    def notes(self) -> list[str]:
        """What a kernel that communicates is taken to be given."""
        awaited = [each.name for each in self._buffers if each.default and not each.is_notified]
        return [
            *(f"`{name}` is {usual}, unless it is given" for name, usual in self._ranks.items()),
            *(
                f"the signals in `{name}` have come from another kernel, unless it is given"
                for name in awaited
            ),
        ]

    def _view(self, argument: Argument, function: Function, kind: types.View) -> _ViewParameter:
        """It is dense, and each `?` of its shape is one more scalar."""
        buffer, shape, size = self._buffer(argument, function, kind.dtype), [], ONE
        for axis, fixed in enumerate(kind.shape):
            if fixed is None:
                name = self._lowering.names.claim(f"{buffer.name}_dim{axis}")
                self._extents.add(f".param {name} i64 = {_DEFAULT_EXTENT}, guess", function.location)
                shape.append(Scalar(name, sample=_DEFAULT_EXTENT))
            else:
                shape.append(integer(fixed))
            size = binary("*", size, shape[-1])
        make_room(Pointer(buffer, binary("-", size, ONE)))
        return _ViewParameter(buffer, tuple(shape))

    def _declare(
        self, argument: Argument, function: Function, *, is_pair: bool
    ) -> Meaning | TileParameter | _ViewParameter:
        kind, names = types.decode(argument.type), self._lowering.names
        add = self.declarations.add
        if isinstance(kind, types.Pointer) and kind.space == "gm":
            return Pointer(self._buffer(argument, function, kind.dtype))
        if isinstance(kind, types.View) and kind.shape:
            return self._view(argument, function, kind)
        if isinstance(kind, types.Tile):
            return TileParameter(self._buffer(argument, function, kind.dtype, math.prod(kind.shape)), kind)
        if argument.type == MERGE_COUNTS:
            return ZERO
        if not isinstance(kind, types.Scalar):
            raise not_modelled(f"a kernel's parameter of the type `{argument.type[:60]}`")
        name, dtype = names.claim(argument.name, "arg"), dtype_of(kind.name)
        if is_pair and argument.name == _SUBBLOCK_INDEX:
            add(f".param {name} {dtype} = 0  ; not used: each vector core knows its own", function.location)
            return Scalar("SUBBLOCK_IDX", 0, 1, 0)
        may_be_rank = self._lowering.communicates and dtype in ("i32", "i64")
        if may_be_rank and (usual := peers.default_of(self._lowering.module, function, argument.name)):
            add(f".param {name} {dtype} = -1", function.location)
            self._ranks[name] = usual
            return usual._replace(text=f"({name} < 0 ? {usual} : {name})")
        low, high = bounds_of(dtype)
        default = min(_default(argument, function), high) if dtype[0] in "iu" else 1
        add(f".param {name} {'u8' if dtype == 'i1' else dtype} = {default}, guess", function.location)
        return Scalar(name, low, high, default)
