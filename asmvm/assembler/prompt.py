"""Assembles what is typed at one site of a finished program, which stays as it is."""

import dataclasses
from contextlib import suppress

from asmvm.assembler.builder import Builder, Settings
from asmvm.assembler.driver import Driver
from asmvm.assembler.files import Includes
from asmvm.assembler.inspection import ElementReader, Inspector
from asmvm.assembler.operands import names_storage, register
from asmvm.assembler.scalar import printable
from asmvm.assembler.scope import Scope, Term
from asmvm.assembler.storage import root_symbol
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.report import Stopped
from asmvm.diagnostics.source import Source
from asmvm.model.expressions import Expr, Variables
from asmvm.model.symbols import MaskRegister, Register, VectorRegister
from asmvm.program.arguments import Argument, RegisterArgument
from asmvm.program.results import KernelError
from asmvm.program.sites import Jump, Program, Return, Site
from asmvm.registry import installed
from asmvm.syntax import lines
from asmvm.syntax.parser import parse_operands


class Prompt:
    def __init__(self, program: Program, pc: int, depth: int | None, read: ElementReader) -> None:
        """With `depth`, the names are those of the function or macro that so many calls lead to."""
        self._here = program.sites[min(pc, len(program.sites) - 1)]
        scope = program.scopes[pc if pc < len(program.scopes) else 0]
        assert isinstance(scope, Scope)
        self._scope = scope if depth is None else _of_caller(scope, depth)
        settings = Settings(program.arch.name, program.sync, saturate=program.saturate, is_editable=True)
        self._builder = Builder(program, settings, installed())
        self._resolver = Inspector(self._builder, read)

    def names(self) -> set[str]:
        chain = self._scope.chain()
        names = (name for scope in chain for name in (*scope.symbols, *scope.arguments, *scope.macros))
        return {name for name in names if name.isidentifier()}

    def is_macro(self, word: str) -> bool:
        return word in self._scope.macros

    def variables(self) -> list[str]:
        """Those of a front end's language, or the parameters of a macro."""
        return [name for name in self._scope.arguments if name.isidentifier()]

    def number(self, text: str) -> Expr:
        return self._resolver.number(self._term(text))

    def argument(self, text: str) -> Argument:
        term = self._term(text)
        if isinstance(symbol := term.symbol(), VectorRegister | MaskRegister):
            return RegisterArgument(symbol)
        if isinstance(root := root_symbol(term), VectorRegister | MaskRegister):
            lane = self._resolver.number(term)
            return Argument(root.dtype.scalar if isinstance(root, VectorRegister) else int, [lane])
        return self._resolver.reference(term) if names_storage(term) else printable(self._resolver, term)

    def target(self, text: str) -> Register | Argument:
        """A scalar register or one element."""
        term = self._term(text)
        return self._resolver.reference(term, element=True) if names_storage(term) else register(term)

    def assemble(self, source: Source, skipped: int) -> tuple[list[Site], Variables]:
        """Sites numbered from `skipped` past the program's end, and the variables that they add."""
        builder, program = self._builder, self._builder.program
        statements = list(lines.statements(source))
        for statement in statements:
            if statement.word.startswith("."):
                hint = "put it in the program, or use `asmvm debug` with no file"
                fault = Fault("syntax", f"`{statement.word}` cannot be added to a running program", help=hint)
                raise KernelError([fault.located(statement.location)])
        builder.program = longer = dataclasses.replace(
            program,
            sites=program.sites + [self._here] * skipped,
            variables=list(program.variables),
            scopes=[],
            tiles=[],
            buffers=[],
            parameters=[],
        )
        builder.surroundings, first = self._here.surroundings._replace(calls=()), builder.next_pc
        with suppress(Stopped):
            Driver(builder, Includes()).run_all(statements, Scope(self._scope))
            builder.run_deferred()
        if builder.report.failed:
            raise KernelError(builder.report.diagnostics())
        if longer.tiles or longer.buffers:
            message = "this declares storage, for which a running program has no room"
            raise Fault("operand", message, help="type its instructions, on tiles that are there")
        if any(_leaves(site, first) for site in longer.sites[first:]):
            raise Fault("operand", "typed code cannot jump into the program", help="move with `until`")
        return longer.sites[first:], longer.variables[len(program.variables) :]

    def _term(self, text: str) -> Term:
        items = parse_operands(text)
        if len(items) != 1 or not items[0].is_bare:
            assigns = len(items) == 1 and items[0].assigned is not None
            hint = "compare with `==`" if assigns else "write one such as `i + 1` or `x[0:8]`"
            raise Fault("syntax", "expected one expression or reference", help=hint)
        return self._scope.term(items[0].value)


def _of_caller(scope: Scope, depth: int) -> Scope:
    if depth < len(scope.callers):
        return scope.callers[depth]
    hidden = {
        name: scope.arguments[key]
        for level in range(depth + 1)
        for key in scope.arguments
        if (name := key.removesuffix(f"@{level}")) != key
    }
    return Scope(scope, hidden)


def _leaves(site: Site, first: int) -> bool:
    is_far = isinstance(site, Jump) and (site.target < first or site.is_call)
    return is_far or isinstance(site, Return) or site.mnemonic == "HALT"
