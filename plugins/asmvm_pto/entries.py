"""Which functions of a file make the kernel, and the parameters that it takes."""

from asmvm.plugin import Architecture, Fault, wording
from asmvm_pto import types
from asmvm_pto.control import KINDS, callees, kind_of
from asmvm_pto.listing import Listing
from asmvm_pto.lowering import Lowering, dtype_of, group, mentions, not_modelled, operations_of
from asmvm_pto.scalars import Scalar, bounds_of
from asmvm_pto.tree import Argument, Function, Module
from asmvm_pto.values import Buffer, Meaning, Pointer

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


def functions_by_core(module: Module, entry: Function) -> dict[str | None, Function]:
    """What each kind of core runs. With nothing to say which kind, the instructions decide."""
    if kind := kind_of(entry):
        found = {kind: entry}
        for other in module.functions.values():
            suffixes = {entry.name[-4:], other.name[-4:]}
            is_twin = suffixes == {"_aic", "_aiv"} and entry.name[:-4] == other.name[:-4]
            if other.body and (is_twin or other.name in _peers(entry) or entry.name in _peers(other)):
                found.setdefault(kind_of(other) or kind, other)
        return {kind: found[kind] for kind in KINDS if kind in found}
    reached = [entry]
    for function in reached:
        reached.extend(each for each in callees(module, function) if not any(each is r for r in reached))
    named = {kind_of(function) for function in reached}
    named |= {op.name.removeprefix("pto.section.") for function in reached for op in operations_of(function)}
    return {kind: entry for kind in KINDS if kind in named} or {None: entry}


def is_for_first_core_alone(function: Function, arch: Architecture) -> bool:
    """Whether the compiler keeps the second vector core out of this function.

    It does where an unsplit pipe reaches only the first, unless the function asks which core it is on.
    """
    operations = list(operations_of(function))
    is_unsplit = any(op.name.endswith("_aic") and not op.attributes.get("split") for op in operations)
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
        if op.name == "arith.index_cast" and not copies.isdisjoint(op.operands):
            copies.update(op.results)
        if op.name.startswith("arith.") and not derived.isdisjoint(op.operands):
            derived.update(op.results)
    return default


class Parameters:
    """The two functions of a pair are launched with the same arguments, and one may take more."""

    def __init__(self, lowering: Lowering, functions: list[Function]) -> None:
        self._lowering = lowering
        self.declarations = Listing()
        self.meanings: list[Meaning | None] = []
        longest = max(functions, key=lambda function: len(function.arguments))
        with lowering.at(longest.location):
            for function in functions:
                if any(a.type != b.type for a, b in zip(function.arguments, longest.arguments, strict=False)):
                    raise not_modelled("a cube function and a vector function with different parameters")
        for argument in longest.arguments:
            self.meanings.append(None)
            with lowering.at(longest.location):
                self.meanings[-1] = self._declare(argument, longest, is_pair=len(functions) > 1)

    def _declare(self, argument: Argument, function: Function, *, is_pair: bool) -> Meaning:
        kind, names = types.decode(argument.type), self._lowering.names
        add = self.declarations.add
        if isinstance(kind, types.Pointer) and kind.space == "gm":
            buffer = Buffer(names.claim(argument.name, "arg"), dtype_of(kind.dtype))
            length = names.claim(f"{buffer.name.upper()}_LENGTH")
            add(lambda: f".const {length} = {max(buffer.length, 1)}", function.location)
            add(f".inout {buffer.name} {buffer.dtype}[{length}], guess", function.location)
            return Pointer(buffer)
        if not isinstance(kind, types.Scalar):
            raise not_modelled(f"a kernel's parameter of the type `{argument.type[:60]}`")
        name, dtype = names.claim(argument.name, "arg"), dtype_of(kind.name)
        if is_pair and argument.name == _SUBBLOCK_INDEX:
            add(f".param {name} {dtype} = 0  ; not used: each vector core knows its own", function.location)
            return Scalar("SUBBLOCK_IDX", 0, 1, 0)
        low, high = bounds_of(dtype)
        default = min(_default(argument, function), high) if dtype[0] in "iu" else 1
        add(f".param {name} {'u8' if dtype == 'i1' else dtype} = {default}, guess", function.location)
        return Scalar(name, low, high, default)
