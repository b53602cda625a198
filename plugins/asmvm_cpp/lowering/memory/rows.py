"""The instructions that the headers write as rows of calls; see `include/asmvm/builtins.h`."""

import itertools
from collections.abc import Callable, Mapping
from functools import partial, reduce

from asmvm.plugin import Fault
from asmvm_cpp.ir.model import Instruction, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.memory.accesses import Accesses
from asmvm_cpp.lowering.memory.addresses import Addresses, Place, branches
from asmvm_cpp.lowering.memory.parameters import Buffer
from asmvm_cpp.lowering.memory.registers import Registers
from asmvm_cpp.lowering.memory.targets import ANY_UB, OnChip, PointsTo, Target
from asmvm_cpp.lowering.memory.tiles import Tiles
from asmvm_cpp.lowering.state import Lowering, Rule

_Choices = list[tuple[str, Callable[[], str]]]
"""What an operand may be: each with its condition, and what declares it and gives its text."""

_PARTS = (
    "option",
    "integer",
    "integers",
    "real",
    "word",
    "tile",
    "window",
    "tensor",
    "element",
    "destination",
    "source",
    "vector",
    "mask",
    "lanes",
    "stream",
    "counter",
)


class Rows:
    def __init__(
        self,
        core: Lowering,
        points_to: PointsTo,
        addresses: Addresses,
        buffers: Mapping[Target, Buffer],
        tiles: Tiles,
        accesses: Accesses,
    ) -> None:
        self._core, self._points_to, self._addresses = core, points_to, addresses
        self._buffers, self._tiles, self._accesses = buffers, tiles, accesses
        self._registers = Registers(core, points_to)
        self._row: list[Instruction] = []

    @property
    def rules(self) -> dict[str, Rule]:
        rules: dict[str, Rule] = {f"asmvm_{part}": self._add for part in _PARTS}
        return (
            rules
            | self._registers.rules
            | {
                "asmvm_begin": self._begin,
                "asmvm_end": self._end,
                "asmvm_end_with_result": self._end,
                "asmvm_end_with_tensor": self._end,
                "asmvm_end_with_float": self._end,
            }
        )

    def _begin(self, core: Lowering, call: Instruction) -> None:
        self._row = [call]

    def _add(self, core: Lowering, call: Instruction) -> None:
        self._row.append(call)

    def _end(self, core: Lowering, end: Instruction) -> None:
        row, self._row = self._row, []
        if end.callee == "asmvm_end_with_tensor":
            result = [self._tiles.tensors.declare(end)]
            core.terms[end] = f"addr({result[0]})"
        else:
            result = [core.result(end, self._result_type(end))] if end.operands else []
        if not row or row[0].callee != "asmvm_begin" or row[0].block is not end.block:
            raise terms.not_modelled("an instruction that the optimiser has split across branches")
        self._tiles.start_row()
        cases = [
            (reduce(lambda a, b: terms.choice(a, b, "0"), (condition for condition, _ in picks)), picks)
            for picks in itertools.product(*map(self._choices, row))
        ]
        for picks in branches(core, cases):
            mnemonic, *texts = (text() for _, text in picks)
            operands, option = list(result), ""
            for call, text in zip(row[1:], texts, strict=True):
                if call.callee in ("asmvm_window", "asmvm_lanes"):
                    operands[-1] += text
                elif call.callee != "asmvm_option":
                    operands.append(option + text)
                option = f"{text}=" if call.callee == "asmvm_option" else ""
            operands += ["cores=both"] * (mnemonic == "COPY_PAD" and self._is_mirrored(end))
            core.emit(f"{mnemonic} {', '.join(operands)}".rstrip())

    def _is_mirrored(self, call: Instruction) -> bool:
        frames = self._core.debug.frames(self._core.debug.node(call.location))
        return any(frame.function.text("name").startswith("asmvm_mirrored<") for frame in frames)

    def _result_type(self, end: Instruction) -> str:
        return self._points_to.text(end.operands[0])

    def _choices(self, call: Instruction) -> _Choices:
        part, first = call.callee.removeprefix("asmvm_"), call.operands[0]
        if part in ("tensor", "element", "destination", "source"):
            write = {"tensor": self._tensor, "element": self._element}.get(part, self._run)
            space = self._points_to.text(call.operands[1]) if write == self._run else ""
            space = "gm" if part == "tensor" else space
            choices: _Choices = [
                (when, partial(write, call, at)) for when, at in self._addresses.cases(first, space)
            ]
        elif part in ("begin", "option", "word"):
            texts = self._points_to.texts(first).items()
            choices = [(self._addresses.is_into(first, each), partial(str, text)) for each, text in texts]
        elif part == "tile":
            choices = [(when, partial(str, name)) for when, name in self._tiles.operand(call)]
        elif part in ("vector", "mask", "stream"):
            choices = [*(self._registers.stream if part == "stream" else self._registers.operand)(call)]
        elif part == "counter":
            choices = [("1", partial(self._registers.counter, call))]
        elif part == "integers":
            items = [terms.bare(self._core.term(each)) for each in call.operands[1:]]
            choices = [("1", partial(str, f"[{', '.join(items[: self._core.constant(first)])}]"))]
        else:
            text = (
                self._window(*call.operands)
                if part in ("window", "lanes")
                else terms.bare(self._core.term(first))
            )
            choices = [("1", partial(str, text))]
        return choices if len(choices) > 1 else [("1", choices[0][1])]

    def _window(self, *bounds: Value) -> str:
        """From the start along each axis, and then the length along each."""
        numbers, axes = [*map(self._core.term, bounds)], len(bounds) // 2
        slices = (
            f"{start}:{terms.bare(terms.binary(start, '+', n))}"
            for start, n in zip(numbers[:axes], numbers[axes:], strict=True)
        )
        return f"[{', '.join(slices)}]"

    def _element(self, call: Instruction, place: Place) -> str:
        dtype, writes = self._points_to.text(call.operands[1]), self._tiles.is_destination(call)
        return self._accesses.element(place, dtype, writes=writes, keeps_sign=True)

    def _run(self, call: Instruction, place: Place) -> str:
        space, dtype = map(self._points_to.text, call.operands[1:3])
        count = self._core.term(call.operands[3])
        count = "" if terms.known(count) == -1 else count
        space = space or (place.target.space if isinstance(place.target, OnChip) else "gm")
        if space == "gm" and place.target in self._buffers:
            if not count:
                return self._accesses.element(place, dtype, keeps_sign=True)
            return self._buffers[place.target].view(self._core, place, dtype, [count])
        if space != "gm" and isinstance(place.target, OnChip) and place.target.unnamed == ANY_UB:
            # An integer that was cast to a pointer is an address in whichever memory the intrinsic takes.
            named = [OnChip(space, each.owner) for each in place.rivals if each != each.unnamed]
            place = place._replace(target=OnChip(space), rivals=tuple(named or [OnChip(space)]))
        if not isinstance(place.target, OnChip) or place.target.space != space:
            role = call.callee.removeprefix("asmvm_")
            hint = "check the order of the pointers: the destination comes first"
            raise Fault("operand", f"the {role} of this intrinsic must lie in {space.upper()}", help=hint)
        return self._tiles.element(place, dtype, writes=call.callee == "asmvm_destination", count=count)

    def _tensor(self, call: Instruction, place: Place) -> str:
        if place.target not in self._buffers:
            hint = "start it at one of the kernel's pointer parameters"
            raise terms.not_modelled("a tensor that does not lie in a buffer of global memory", hint)
        numbers = [self._core.term(each) for each in call.operands[2:]]
        shape, strides = numbers[:5], numbers[5:]
        while len(shape) > 2 and shape[0] == "1":
            del shape[0], strides[0]
        dtype = self._points_to.text(call.operands[1])
        return self._buffers[place.target].view(self._core, place, dtype, shape, strides)
