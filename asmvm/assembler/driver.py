"""Walks the statements of a program, through its includes, macros and conditions."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NoReturn

from asmvm import limits
from asmvm.assembler import comments, declarations, instructions, macros, operands, scalar, sections
from asmvm.assembler.builder import Builder
from asmvm.assembler.control import Control
from asmvm.assembler.declarations import DECLARATIONS
from asmvm.assembler.macros import Macro
from asmvm.assembler.scope import AlreadyReported, Scope, Term, repeated
from asmvm.assembler.settings import Directives, Waivers, sole_operand
from asmvm.assembler.statements import STATEMENTS, assemble_builtin
from asmvm.assembler.values import Resolver, keyword
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Unclosed
from asmvm.diagnostics.report import Stopped
from asmvm.source import Location, Source
from asmvm.syntax import lines, nodes
from asmvm.syntax.lines import Statement

FindInclude = Callable[[str, Source], Source]
_CONDITIONALS = (".if", ".elif", ".else", ".endif")


@dataclass
class Condition:
    location: Location
    active: bool
    decided: bool
    """Whether no later branch may be taken."""
    has_else: bool = False


class Driver:
    def __init__(self, builder: Builder, find_include: FindInclude) -> None:
        self.builder = builder
        self.find_include = find_include
        self.control = Control(builder)
        self.directives = Directives(builder)
        self.macros: dict[str, Macro] = {}
        self._sizes: dict[Macro, int] = {}
        self._allowed_in: dict[Macro, frozenset[str]] = {}
        """What is waived where each macro is defined."""
        self._expanding: list[Macro] = []
        self._including = [builder.program.source]
        self._statements = self._indirect_calls = self._includes = 0
        self._characters = len(builder.program.source.text)

    def run(self, statements: Iterable[Statement], scope: Scope) -> None:
        """Assemble a file or a macro's body. A statement that fails is reported and skipped."""
        builder, rest = self.builder, iter(statements)
        conditions: list[Condition] = []
        waivers = Waivers(builder)
        for statement in rest:
            builder.location, builder.terms, builder.scope = statement.location, 0, scope
            word = statement.word.lower()
            self._count(1)
            self._statements += 1
            try:
                active = not conditions or conditions[-1].active
                if statement.label and active:
                    self.control.label(scope.term(nodes.Name(statement.label)))
                if word in _CONDITIONALS:
                    self._condition(word, statement, scope, conditions)
                elif active and word == ".macro":
                    self._define(statement, macros.take_body(rest), scope)
                elif active and statement.problem:
                    raise statement.problem
                elif active and word in Waivers.WORDS:
                    waivers.obey(word, statement)
                elif active and word:
                    self._read_comment(statement, scope)
                    self._assemble(word, statement, scope)
            except Fault as fault:
                fault.help = fault.help or _general_help(word)
                builder.add(fault, statement.place_of(fault), builder.surroundings)
            except AlreadyReported:
                pass
        for condition in conditions:
            unclosed = Unclosed("`.if`", help="add `.endif`")
            builder.add(unclosed, condition.location, builder.surroundings)
        waivers.close_all()

    def _read_comment(self, statement: Statement, scope: Scope) -> None:
        if statement.comment:
            comments.warn_of_hidden_code(self.builder, scope, statement, self.macros)

    def _refuse(self, message: str, hint: str) -> NoReturn:
        self.builder.add(Fault("limit", message, help=hint), self.builder.location, self.builder.surroundings)
        raise Stopped

    def _count(self, more: int) -> None:
        if self._statements + more > limits.EXPANDED_STATEMENTS:
            self._refuse(
                f"a program may expand to {limits.EXPANDED_STATEMENTS:,} statements", "use a loop instead"
            )

    def _condition(self, word: str, statement: Statement, scope: Scope, conditions: list[Condition]) -> None:
        if word == ".if":
            if len(conditions) >= limits.BLOCK_DEPTH:
                self._refuse(f"`.if` may nest {limits.BLOCK_DEPTH} deep", "is an `.endif` missing?")
            skipped = bool(conditions) and not conditions[-1].active
            conditions.append(Condition(statement.location, active=False, decided=skipped))
        elif not conditions:
            raise Fault("syntax", f"this `{word}` has no `.if`", help="remove it, or open one")
        if word == ".endif":
            conditions.pop()
            return
        condition = conditions[-1]
        if condition.has_else or (word == ".else" and statement.rest):
            raise Fault(
                "syntax", f"this `{word}` is out of place", help="the order is `.if e`, `.elif e`, `.else`"
            )
        undecided = not condition.decided
        # If the test cannot be evaluated, no branch is assembled.
        condition.active, condition.decided, condition.has_else = False, True, word == ".else"
        if undecided:
            self._read_comment(statement, scope)
            holds = word == ".else" or Resolver(self.builder).constant(sole_operand(statement, scope, "e"))
            condition.active = condition.decided = bool(holds)

    def _assemble(self, word: str, statement: Statement, scope: Scope) -> None:
        self.builder.mnemonic = statement.operator or word
        if word.startswith("."):
            self._directive(word, statement, scope)
        elif statement.operator:
            value = sole_operand(
                statement._replace(word=f"{statement.word} {statement.operator}"), scope, "e"
            )
            target, operator = scope.term(nodes.Name(statement.word)), statement.operator[:-1]
            if operands.names_storage(target):
                instructions.operate_on_tiles(self.builder, target, operator, value)
            else:
                terms = (target, value) if operator else (value,)
                scalar.assign(self.builder, target, *terms, operator=operator)
        else:
            self._instruction(statement, scope)

    def _directive(self, word: str, statement: Statement, scope: Scope) -> None:
        if word in DECLARATIONS:
            declarations.declare(self.builder, scope, statement)
        elif word in self.directives.table:
            self.directives.table[word](statement, scope)
        elif word == ".core":
            if self.control.blocks:
                opener = self.control.blocks[-1].opener
                raise Fault("syntax", f"`.core` comes inside a {opener}", help=f"add `END{opener}` before it")
            kind = keyword(sole_operand(statement, scope, "KIND"), sections.KINDS, "a kind of core")
            sections.open_section(self.builder, kind)
        elif word == ".include":
            self._include(sole_operand(statement, scope, '"file.inc"'), scope)
        else:
            known = [*DECLARATIONS, *self.directives.table, *_CONDITIONALS, *Waivers.WORDS]
            known += [".core", ".include", ".macro"]
            message = (
                "this `.endm` has no `.macro`"
                if word == ".endm"
                else f"there is no directive `{statement.word}`"
            )
            hint = wording.suggestion(word, known) or f"there are {wording.listing(known)}"
            raise Fault("syntax", message, help=hint, at=statement.word)

    def _instruction(self, statement: Statement, scope: Scope) -> None:
        builder = self.builder
        word = scope.term(nodes.Name(statement.word)).word or statement.word
        if macro := self.macros.get(word):
            self._indirect_calls += word != statement.word or macro in self._expanding
            self._expand(macro, *operands.split_options(statement.operands(), scope))
        elif word.upper() in STATEMENTS:
            builder.mnemonic = word.upper()
            assemble_builtin(self.control, word.upper(), lambda: _plain_operands(statement, scope))
        elif builder.registry.spelling(word):
            forms = instructions.offered_forms(builder, word)
            instructions.issue(builder, forms, *operands.split_options(statement.operands(), scope))
        elif statement.rest.lstrip().startswith("[") and "=" in statement.rest:
            self._assign_to_part(statement, scope)
        else:
            raise self._unknown(word, statement)

    def _assign_to_part(self, statement: Statement, scope: Scope) -> None:
        """`z[i, :] = x + y`."""
        whole = statement._replace(rest=statement.word + statement.rest)
        item, *others = whole.operands() if "+=" not in statement.rest else (None,)
        is_operator = item and isinstance(item.assigned, nodes.Binary) and not others
        if not (
            item and item.assigned and is_operator and operands.mentions_storage(scope.term(item.assigned))
        ):
            word = statement.word
            raise Fault(
                "syntax", "an element cannot be assigned to", help=f"write `ST {word}[i], e`", at=word
            )
        instructions.operate_on_tiles(self.builder, scope.term(item.value), "", scope.term(item.assigned))

    def _unknown(self, word: str, statement: Statement) -> Fault:
        rest = statement.rest.strip()
        if rest in ("++", "--"):
            return Fault("syntax", f"there is no `{rest}`", help=f"write `{word} {rest[0]}= 1`")
        registry = self.builder.registry
        known = [*registry.mnemonics.values(), *STATEMENTS, *self.macros, *DECLARATIONS]
        hint = wording.suggestion(word, known) or (
            "`asmvm ops` lists the instructions" + ("" if rest else f"; a label is written `{word}:`")
        )
        hint = "\n".join([hint, *registry.problems.values()])
        return Fault("unknown-op", f"there is no instruction `{word}`", help=hint, at=statement.word)

    def _define(self, statement: Statement, body: list[Statement], scope: Scope) -> None:
        name, parameters = macros.read_header(statement)
        earlier, place = self.macros.get(name), statement.location
        # A file that is included twice defines its macros twice, to no harm.
        if earlier and (earlier.location.source.name, earlier.location.line) != (
            place.source.name,
            place.line,
        ):
            raise repeated(name, earlier.location)
        if name in STATEMENTS:
            raise Fault("name", f"`{name}` is an instruction", help="give the macro another name", at=name)
        self.macros[name] = Macro(name, place, parameters, body, scope)
        self._allowed_in[self.macros[name]] = self.builder.surroundings.allowed
        self._sizes.clear()

    def _expand(self, macro: Macro, positional: list[Term], options: dict[str, Term]) -> None:
        builder = self.builder
        named = [options.get(name.lower()) for name in macro.parameters[len(positional) :]]
        if len(positional) + len(options) != len(macro.parameters) or None in named:
            raise Fault(
                "operand",
                f"`{macro.name}` takes {wording.count(len(macro.parameters), 'operand')}",
                help=f"write `{macro.name} {', '.join(macro.parameters)}`",
            )
        if len(self._expanding) >= limits.MACRO_DEPTH:
            recurses = macro in self._expanding
            self._refuse(
                f"macro calls may nest {limits.MACRO_DEPTH} deep",
                f"`{macro.name}` calls itself: end that with `.if`, or use a loop"
                if recurses
                else "flatten them",
            )
        if self._indirect_calls > limits.INDIRECT_MACRO_CALLS:
            self._refuse(
                f"there may be {limits.INDIRECT_MACRO_CALLS:,} recursive or indirect macro calls",
                "use a loop",
            )
        self._count(macros.expanded_size(macro, self.macros, self._sizes))
        arguments = dict(zip(macro.parameters, [*positional, *filter(None, named)], strict=True))
        calls, allowed = builder.surroundings.calls, builder.surroundings.allowed
        # A recursive call is noted once, not at every level.
        deeper = tuple(dict.fromkeys([*calls, (macro.name, builder.location)]))
        builder.surroundings = builder.surroundings._replace(calls=deeper)
        builder.allow(allowed | self._allowed_in[macro])
        self._expanding.append(macro)
        self.run(macro.body, Scope(macro.scope, arguments))
        self._expanding.pop()
        builder.surroundings = builder.surroundings._replace(calls=calls, allowed=allowed)

    def _include(self, term: Term, scope: Scope) -> None:
        if not isinstance(term.node, nodes.String):
            raise Fault("syntax", "the file's name must be a string", help='write `.include "file.inc"`')
        try:
            source = self.find_include(term.node.text, self.builder.location.source)
        except Fault as fault:
            # Without the file, each use of its names would be one more error.
            self.builder.add(fault, self.builder.location, self.builder.surroundings)
            raise Stopped from None
        self._includes += 1
        self._characters += len(source.text)
        if any(os.path.normpath(source.name) == os.path.normpath(outer.name) for outer in self._including):
            self._refuse(f"`{term.node.text}` includes itself", "remove the cycle")
        if len(self._including) > limits.INCLUDE_DEPTH or self._includes > limits.INCLUDES:
            self._refuse(
                f"includes may nest {limits.INCLUDE_DEPTH} deep and number {limits.INCLUDES:,}", "use macros"
            )
        if self._characters > limits.SOURCE_BYTES:
            self._refuse(f"a program may have {wording.size(limits.SOURCE_BYTES)} of text", "use loops")
        self._including.append(source)
        self.run(lines.statements(source), scope)
        self._including.pop()


def _general_help(word: str) -> str:
    """For a fault that brings no help of its own."""
    if word in DECLARATIONS:
        return f"write `{DECLARATIONS[word][0]}`"
    if word.upper() in STATEMENTS:
        return f"write `{word.upper()} {STATEMENTS[word.upper()].usage}".rstrip() + "`"
    return 'write `.include "file.inc"`' if word == ".include" else "operands are separated by commas"


def _plain_operands(statement: Statement, scope: Scope) -> list[Term]:
    items = statement.operands()
    if not all(item.is_bare for item in items):
        compares = len(items) == 1 and items[0].assigned is not None
        raise Fault("syntax", "these operands cannot be read", help="compare with `==`" if compares else "")
    return [scope.term(item.value) for item in items]
