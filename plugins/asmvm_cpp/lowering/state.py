"""What the rules of the lowering share, and how they write assembly."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from asmvm.plugin import Architecture, Diagnostic, Fault, Location, Source
from asmvm_cpp.ir.debug import DebugInfo, Node
from asmvm_cpp.ir.model import Binding, Constant, Function, Global, Instruction, Undefined, Value
from asmvm_cpp.lowering import terms
from asmvm_cpp.lowering.listing import Entry, Listing, Names, Origin, Text
from asmvm_cpp.lowering.origins import Origins

Rule = Callable[["Lowering", Instruction], None]
"""Lowers one instruction, or raises a `Fault`.

Its key is an opcode, a builtin such as `asmvm_end` or `llvm.memcpy`, or `@` and a function of the C library.
"""

_LONGEST_TERM = 160


class Program:
    """What the builds for all kinds of core share."""

    def __init__(self, arch: Architecture, read: Callable[[str], Source]) -> None:
        self.arch, self.read = arch, read
        self.names = Names()
        self.declarations = Listing()
        """They come before the code of any core."""
        self.notes: list[str] = []
        self.helps: dict[str, str] = {}
        self.records: dict[str, Any] = {}
        """The numpy type of each buffer that holds a struct."""
        self.addresses: dict[str, str] = {}
        """The parameter that holds each buffer's address, if the kernel can tell them."""
        self.reaches_peers = False
        """Whether it has a communication context, from which a pointer to another device can be made."""
        self.faults: dict[tuple[Location, str], Diagnostic] = {}


class Lowering:
    """The state of lowering the entry for one kind of core."""

    def __init__(self, program: Program, kind: str | None, function: Function, debug: DebugInfo) -> None:
        self.program, self.kind, self.function, self.debug = program, kind, function, debug
        self.arch, self.names = program.arch, program.names
        self.rules: dict[str, Rule] = {}
        self.origins = Origins(debug, program.read)
        subprogram = debug.node(function.debug)
        assert subprogram, "the entry is compiled with debug information"
        self.origin = self.start = self.origins.declaration(subprogram)
        self.prologue = Listing()
        """This core's own declarations, and what runs before its code."""
        self.code = Listing()
        self.depth = 0
        self.variables: Mapping[str, str] = {}
        self.registers: dict[str, str] = {}
        """The type of each."""
        self.call_counter = ""
        """The register that numbers the calls of a library, once something needs it."""
        self._doubles: set[str] = set()
        self.terms: dict[Value, str] = {}
        """Arguments and globals are entered before the code is lowered."""
        self.variable_names: dict[Value, str] = {}
        """The user's variable that a value is, where there is one."""
        self.needs_register: set[Value] = set()
        self.describe: Callable[[Node, Binding], str | None] = lambda variable, binding: None
        """For the debugger, the operand for a variable that is no number or is in memory."""
        self.tile_addresses: Callable[[Value], list[str]] = lambda storage: []
        """For the debugger, the address of each tile of an array that is in memory."""

    def emit(self, text: Text, into: Listing | None = None) -> None:
        """Adds a line at the present origin: to the code, or to the declarations, the prologue or a gap."""
        if into is None:
            self.code.add(Entry(text, self.origin, self.depth, self.variables))
        else:
            into.add(Entry(text, self.origin))

    def assign(self, register: str, term: str) -> None:
        """The line is left out if nothing reads the register."""
        value = f"bitcast(i64, {terms.bare(term)})" if register in self._doubles else terms.bare(term)
        self.code.add(Entry(f"{register} = {value}", self.origin, self.depth, self.variables, register))

    def register(self, wanted: str, dtype: str = "i64", shown: str | None = None) -> str:
        """Declares a new one."""
        name = self.names.claim(wanted, shown)
        self.registers[name] = dtype
        return name

    def result(self, instruction: Instruction, dtype: str | None = None) -> str:
        """The register that is to hold an instruction's value."""
        shown = self.variable_names.get(instruction)
        if dtype is None and instruction.type.name == "double":
            # No register has that type, so one keeps its bits.
            self._doubles.add(name := self.register(shown or instruction.name, shown=shown))
            self.terms[instruction] = f"bitcast(f64, {name})"
            return name
        dtype = dtype or terms.register_type(instruction.type)
        self.terms[instruction] = self.register(shown or instruction.name, dtype, shown)
        return self.terms[instruction]

    def define(self, instruction: Instruction, term: str) -> None:
        """Gives an instruction its value, which may be worked out only where it is used.

        So the term may read only registers that nothing else assigns, as those of other values are.
        """
        is_shared = len(instruction.users) > 1 and not term.isidentifier()
        is_kept = is_shared or len(term) > _LONGEST_TERM or instruction in self.needs_register
        if is_kept and instruction.block and terms.known(term) is None:
            self.assign(self.result(instruction), term)
            self.terms[instruction] = terms.within(self.terms[instruction], *terms.bounds(term))
        else:
            self.terms[instruction] = term

    def term(self, value: Value) -> str:
        if value in self.terms:
            if value.type.kind == "int" and value.type.bits < 64:
                return terms.within(self.terms[value], *terms.signed_range(value.type.bits))
            return self.terms[value]
        if isinstance(value, Instruction) and value.block is None:
            self.lower(value)
            return self.terms[value]
        if isinstance(value, Global):
            raise terms.not_modelled(f"the address of `{value.name}`")
        if not terms.is_number(value.type):
            raise terms.not_modelled(f"a value of the type `{value.type.name}`")
        if isinstance(value, Constant):
            return terms.literal(value.number)
        if isinstance(value, Undefined) or self.program.faults:
            return "0.0" if value.type.kind == "float" else "0"
        raise terms.not_modelled("the way in which this value is made")

    def constant(self, value: Value) -> int | None:
        """An integer's value, if it is known before the run."""
        return terms.known(self.term(value))

    def lower(self, instruction: Instruction) -> None:
        callee = instruction.callee
        if callee.startswith("llvm."):
            # An intrinsic's name ends with the types that it is for.
            while callee not in self.rules and "." in callee:
                callee = callee.rpartition(".")[0]
        elif not callee.startswith("asmvm_"):
            callee = callee and f"@{callee}"
        rule = self.rules.get(callee) or self.rules.get(instruction.opcode)
        if rule is None:
            raise terms.not_modelled(f"the operation `{instruction.opcode}`")
        rule(self, instruction)

    def origin_of(self, instruction: Instruction) -> Origin:
        return self.origins.of(self.debug.node(instruction.location)) or self.origin

    @contextmanager
    def at(self, origin: Origin) -> Iterator[None]:
        """Moves to an origin, and records a `Fault` there so that the lowering can go on."""
        self.origin = origin
        try:
            yield
        except Fault as fault:
            self.program.faults.setdefault((origin.location, fault.message), fault.located(origin.location))
