"""The entry's parameters, as buffers and scalars that all kinds of core share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from asmvm.plugin import Fault
from asmvm_cpp.compiler.structs import SUFFIX
from asmvm_cpp.ir.debug import Node
from asmvm_cpp.ir.model import Argument, Block, Instruction, Type, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.addresses import Place
from asmvm_cpp.lowering.memory.contexts import RANK_OFFSET, WINDOWS_OFFSET
from asmvm_cpp.lowering.memory.records import element_type, record_of
from asmvm_cpp.lowering.memory.targets import PointsTo
from asmvm_cpp.lowering.state import Lowering

_SCALAR_ROWS = ("DCCI", "ST_DEV")
"""Their operand says less of what a buffer holds than that of a copy does."""


def bytes_of(dtype: str) -> int:
    """Floats of 4 bits come in pairs."""
    return max(int(dtype.lstrip("bfhiu").partition("e")[0]) // 8, 1)


def dtype_of(type_: Type) -> str:
    """Of the element in which a scalar is stored."""
    terms.register_type(type_)
    return terms.FLOAT_TYPES.get(type_.name) or f"i{8 * type_.size}"


def is_same_bits(first: str, second: str) -> bool:
    return first == second or (first[0] in "iu" and second[0] in "iu" and first[1:] == second[1:])


@dataclass
class Buffer:
    name: str
    dtype: str
    length: str
    """The name of the constant."""
    is_by_value: bool = False
    is_context: bool = False
    address: str | None = None
    """The name of the parameter, if the kernel can tell where the buffer lies."""
    byte_view: str | None = None

    def element(self, core: Lowering, place: Place, dtype: str, *, keeps_sign: bool = False) -> str:
        fits = dtype == self.dtype if keeps_sign else is_same_bits(dtype, self.dtype)
        if fits and not place.device and place.is_aligned(bytes_of(dtype)):
            return self._address(core, place)
        return f"{self.view(core, place, dtype, ['1'])}[0]"

    def view(
        self, core: Lowering, place: Place, dtype: str, shape: Sequence[str], strides: Sequence[str] = ()
    ) -> str:
        name = core.names.claim(f"{self.name}_view", self.name)
        extents, steps = (", ".join(map(terms.bare, numbers)) for numbers in (shape, strides))
        options = f", strides=[{steps}]" if strides else ""
        options += f", device={terms.bare(place.device)}" if place.device else ""
        core.emit(f".view {name} {dtype}[{extents}] @ {self._address(core, place)}{options}")
        return name

    def _address(self, core: Lowering, place: Place) -> str:
        if place.is_aligned(size := bytes_of(self.dtype)):
            return f"{self.name}[{terms.bare(place.offset.term(size))}]"
        if self.byte_view is None:
            self.byte_view = core.names.claim(f"{self.name}_bytes", self.name)
            core.emit(f".view {self.byte_view} u8[1] @ {self.name}", core.program.declarations)
        return f"{self.byte_view}[{terms.bare(place.offset.term())}]"


def declare(builds: Sequence[tuple[Lowering, PointsTo]]) -> list[Buffer | str]:
    """For each argument, its buffer or its term."""
    core = builds[0][0]
    arguments = core.function.arguments
    if len({tuple(each.type for each in other.function.arguments) for other, _ in builds}) > 1:
        raise terms.not_modelled("a kernel whose parameters differ between the cube and the vector cores")
    described = {node.text("name"): node for node in core.debug.parameters(core.function.debug).values()}
    wanted = [
        f"arg{n}" if each.name.isdigit() else each.name.removesuffix(SUFFIX).replace(".coerce", "")
        for n, each in enumerate(arguments)
    ]
    names = [core.names.claim(name) for name in wanted]
    declared: list[Buffer | str] = []
    for position, (argument, name) in enumerate(zip(arguments, names, strict=True)):
        node = described.get(argument.name.removesuffix(SUFFIX))
        copies = [(other.function.arguments[position], other, found) for other, found in builds]
        is_used = any(_is_used(each, other) for each, other, _ in copies)
        declared.append("0")
        with core.at(core.origins.declaration(node) if node else core.start):
            kind = node and (written := node.child("type")) and written.unqualified()
            if argument.name.endswith(SUFFIX):
                declared[-1] = _declare_struct(core, name, kind, is_used=is_used)
            elif argument.type.kind == "ptr":
                uses = [use for each, other, found in copies for use in _uses(each, other, found)]
                is_context = _is_context(kind) or any(each in found.contexts for each, _, found in copies)
                buffer = _declare_buffer(core, name, kind, uses, is_used=is_used and not is_context)
                declared[-1] = replace(buffer, is_context=is_context)
            else:
                declared[-1] = _declare_scalar(core, name, argument.type, kind, is_used=is_used)
    return declared


def _is_context(pointer: Node | None) -> bool:
    pointee = pointer and pointer.child("baseType")
    record = record_of(pointee and pointee.unqualified())
    if record is None or not (fields := record.fields):
        return False
    offsets = [fields[name][1] for name in ("rankId", "windowsIn") if name in fields]
    return offsets == [RANK_OFFSET, WINDOWS_OFFSET]


def _is_used(argument: Argument, core: Lowering) -> bool:
    return any(argument in each.operands for each in core.function.instructions())


@dataclass
class _Use:
    dtype: str
    is_tensor: bool = False
    polls: bool = False


def _uses(argument: Argument, core: Lowering, points_to: PointsTo) -> Iterator[_Use]:
    def reaches(pointer: Value) -> bool:
        return argument in points_to.of(pointer)

    row: list[Instruction] = []
    for each in core.function.instructions():
        try:
            if each.opcode == "load" and reaches(each.operands[0]):
                is_fresh = "volatile" in each.flags or _only_rereads(each, points_to)
                yield _Use(dtype_of(each.type), polls=is_fresh and _steers_its_loop(each))
            elif each.opcode == "store" and reaches(each.operands[1]):
                yield _Use(dtype_of(each.operands[0].type))
            elif each.callee == "asmvm_tensor" and reaches(each.operands[0]):
                yield _Use(points_to.text(each.operands[1]), is_tensor=True)
            elif each.callee in ("asmvm_end", "asmvm_end_with_result", "asmvm_end_with_float"):
                is_load = each.callee != "asmvm_end"
                for element in (call for call in row[1:] if reaches(call.operands[0])):
                    dtype = points_to.text(element.operands[1])
                    if points_to.text(row[0].operands[0]) == "TNOTIFY":
                        yield _Use(dtype)
                    elif is_load:
                        yield _Use(dtype, polls=_steers_its_loop(each))
                    elif points_to.text(row[0].operands[0]) not in _SCALAR_ROWS:
                        yield _Use(dtype, is_tensor=True)
        except Fault:
            continue  # It is reported at its own line, when that is lowered.
        if each.callee in ("asmvm_begin", "asmvm_element"):
            row = [*row, each] if each.callee == "asmvm_element" else [each]


def _steers_its_loop(load: Instruction) -> bool:
    """Whether a load is in a loop, and its value decides a branch. That is how polling looks."""
    assert load.block
    derived, reached = [load], load.block.successors
    for value in derived:
        derived += [user for user in value.users if user not in derived]
    for block in reached:
        reached += [each for each in block.successors if each not in reached]
    return load.block in reached and any(each.opcode in ("br", "switch") for each in derived)


def _only_rereads(load: Instruction, points_to: PointsTo) -> bool:
    """Whether a load comes round again with nothing done meanwhile but a `DCCI`, and any `DSB`."""

    def acts(block: Block) -> set[str]:
        rows = [each.operands[0] for each in block.instructions if each.callee == "asmvm_begin"]
        stores = {"ST" for each in block.instructions if each.opcode == "store"}
        return stores | {text for each in rows for text in points_to.texts(each).values()} - {"DSB"}

    assert load.block
    reached = [(load.block, False)]
    for block, has_dropped in reached:
        if (done := acts(block)) <= {"DCCI"}:
            steps = [(each, has_dropped or bool(done)) for each in block.successors]
            reached += [each for each in steps if each not in reached]
    return (load.block, True) in reached


def _declare_buffer(
    core: Lowering, name: str, kind: Node | None, uses: list[_Use], *, is_used: bool
) -> Buffer:
    """Its type is the pointer's, unless the kernel casts that away. Then any array will do."""
    pointee = kind and kind.child("baseType")
    written = element_type(pointee and pointee.unqualified())
    tensors = {use.dtype for use in uses if use.is_tensor}
    is_untyped = written in (None, "u8", "i8") or any(each != written for each in tensors)
    seen = tensors or {use.dtype for use in uses}
    dtype = written or "u8"
    if is_untyped and len(seen) == 1 and (tensors or not is_same_bits(min(seen), dtype)):
        (dtype,) = seen
    if (record := record_of(pointee and pointee.unqualified())) is not None:
        core.program.records[name] = record
    length = core.names.claim(f"{name.upper()}_LENGTH")
    options = ", signal" * any(use.polls for use in uses) + ", guess" + ", untyped" * is_untyped
    core.emit(f".const {length} = 1", core.program.declarations)
    core.emit(
        f".inout {name} {dtype}[{length}]{'' if is_used else ' = 0'}{options}", core.program.declarations
    )
    return Buffer(name, dtype, length)


def declare_untyped(core: Lowering, name: str) -> Buffer:
    return _declare_buffer(core, name, None, [], is_used=True)


def _declare_struct(core: Lowering, name: str, kind: Node | None, *, is_used: bool) -> Buffer:
    """One that is passed by value is a buffer of its bytes."""
    if (record := record_of(kind)) is not None:
        core.program.records[name] = record
    length = core.names.claim(f"{name.upper()}_LENGTH")
    core.emit(f".const {length} = 1", core.program.declarations)
    core.emit(
        f".in {name} u8[{length}]{'' if is_used else ' = 0'}, guess, untyped", core.program.declarations
    )
    return Buffer(name, "u8", length, is_by_value=True)


def _declare_scalar(core: Lowering, name: str, type_: Type, kind: Node | None, *, is_used: bool) -> str:
    if not is_used and (type_.name == "double" or not type_.is_scalar):
        core.emit(f".param {name} f32 = 0", core.program.declarations)
        return "0"
    dtype, written = dtype_of(type_), element_type(kind)
    if written and is_same_bits(written, dtype):
        dtype = written
    core.emit(f".param {name} {dtype} = {'1, guess' if is_used else 0}", core.program.declarations)
    if type_.bits == 1:
        return terms.binary(name, "!=", 0)
    return terms.wrapped(name, type_.bits) if dtype[0] == "u" else name
