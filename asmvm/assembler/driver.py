"""Walks the statements of a program, through its includes, macros and conditions."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from asmvm import limits
from asmvm.assembler import comments, declarations, instructions, macros, operands, scalar, sections
from asmvm.assembler.builder import Builder
from asmvm.assembler.control import Control
from asmvm.assembler.declarations import DECLARATIONS
from asmvm.assembler.expansion import Expansion
from asmvm.assembler.files import Includes, too_much_text
from asmvm.assembler.routines import Routines
from asmvm.assembler.scope import LOST, AlreadyReported, Macro, Misspelt, Scope, Term, repeated
from asmvm.assembler.settings import Directives, Waivers, sole_operand
from asmvm.assembler.statements import assemble_builtin
from asmvm.assembler.values import Resolver
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Unclosed
from asmvm.diagnostics.report import Stopped
from asmvm.diagnostics.source import Location, Source
from asmvm.syntax import lines, nodes
from asmvm.syntax.lines import Statement
from asmvm.syntax.parser import parse_operands
from asmvm.syntax.statements import STATEMENTS

_CONDITIONALS = (".if", ".elif", ".else", ".endif")


@dataclass
class Condition:
    location: Location
    active: bool
    decided: bool
    """Whether no later branch may be taken."""
    has_else: bool = False


class Driver:
    def __init__(self, builder: Builder, find_include: Includes) -> None:
        self.builder = builder
        self.find_include = find_include
        self.control = Control(builder)
        self.directives = Directives(builder)
        self.routines = Routines(self.control)
        self.macros = builder.globals.macros
        self._expansion = Expansion(builder, self.macros)
        self._including = [builder.program.source]
        self._included: set[Source] = set()
        self._includes = 0
        self._characters = len(builder.program.source.text)

    def run_all(self, statements: Iterable[Statement], scope: Scope) -> None:
        self.run(statements, scope)
        self.control.close_all()
        self.routines.close_all()

    def run(self, statements: Iterable[Statement], scope: Scope) -> None:
        """Assemble a file or a macro's body. A statement that fails is reported and skipped."""
        builder, rest = self.builder, iter(statements)
        conditions: list[Condition] = []
        waivers = Waivers(builder)
        is_main_file = not self._expansion.calls and len(self._including) == 1
        outer_calls = builder.surroundings.calls
        for statement in rest:
            builder.location, builder.terms, builder.scope = statement.location, 0, scope
            word = statement.word.lower()
            active = not conditions or conditions[-1].active
            if is_main_file:
                self._expansion.start_line()
            self._expansion.count_statement(is_assembled=active and word not in _CONDITIONALS)
            try:
                if line := statement.translated:
                    if (calls := (*outer_calls, *line.calls)) != builder.surroundings.calls:
                        builder.surroundings = builder.surroundings._replace(calls=calls)
                    if line.library is not builder.surroundings.library:
                        builder.surroundings = builder.surroundings._replace(library=line.library)
                    if line.variables and builder.settings.is_editable:
                        builder.scope = _with_variables(scope, line.variables)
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
                if not isinstance(fault, Misspelt):
                    fault.help = fault.help or _general_help(builder, word)
                self._point_to_counterpart(fault, statement)
                builder.add(fault, statement.place_of(fault), builder.surroundings)
            except AlreadyReported:
                pass
            if not is_main_file:
                self._expansion.count_terms(builder.terms)
            builder.terms = 0
        for condition in conditions:
            unclosed = Unclosed("`.if`", help="add `.endif`")
            builder.add(unclosed, condition.location, builder.surroundings)
        waivers.close_all()

    def _point_to_counterpart(self, fault: Fault, statement: Statement) -> None:
        """If the line uses a name from another language, say what that is called here."""
        if statement.translated:
            return
        registry, word = self.builder.registry, statement.word
        pointer = "" if statement.operator or word in self.macros else registry.assembly.counterpart(word)
        if pointer and word != registry.spelling(word):
            fault.help = pointer
        elif fault.code == "name" and fault.at:
            fault.help = registry.assembly.counterpart(fault.at) or fault.help

    def _read_comment(self, statement: Statement, scope: Scope) -> None:
        if statement.comment:
            comments.check_for_hidden_code(self.builder, scope, statement, self.macros)

    def _condition(self, word: str, statement: Statement, scope: Scope, conditions: list[Condition]) -> None:
        if word == ".if":
            if len(conditions) >= limits.BLOCK_DEPTH:
                self.builder.refuse(f"`.if` may nest {limits.BLOCK_DEPTH} deep", "is an `.endif` missing?")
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
        elif word in Routines.WORDS:
            self.routines.obey(word, statement, scope)
        elif word == ".core":
            if self.control.blocks:
                opener = self.control.blocks[-1].opener
                raise Fault("syntax", f"`.core` comes inside a {opener}", help=f"add `END{opener}` before it")
            sections.open_section(self.builder, statement, scope)
        elif word == ".include":
            self._include(sole_operand(statement, scope, '"file.inc"'), scope)
        else:
            known = [*DECLARATIONS, *self.directives.table, *_CONDITIONALS, *Waivers.WORDS, *Routines.WORDS]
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
        word = statement.word
        if word in scope.arguments:
            word = scope.arguments[word].word or word
        # Reading its comment may have counted terms already.
        context = builder.terms, builder.surroundings.in_vector_function, builder.program.saturate
        text = scope, word, statement.rest, context
        if macro := self.macros.get(word):
            positional, options = operands.split_options(statement.operands(), scope)
            self._expand(macro, positional, options, scope, is_indirect=word != statement.word)
        elif earlier := scope.repeats.sites.get(text):
            site, builder.terms = earlier
            builder.mnemonic = site.mnemonic
            builder.emit(site.repeated())
        elif word.upper() in STATEMENTS:
            builder.mnemonic = word.upper()
            assemble_builtin(self.control, word.upper(), lambda: _plain_operands(statement, scope))
        elif builder.registry.spelling(word):
            forms = instructions.available_forms(builder, word)
            site = instructions.issue(builder, forms, *operands.split_options(statement.operands(), scope))
            if scope is builder.globals:  # Any other serves a single call of a macro.
                scope.repeats.sites.keep(text, (site, builder.terms))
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
            hint = f"write `{self.builder.registry.assembly.role('store')} {word}[i], e`"
            raise Fault("syntax", "an element cannot be assigned to", help=hint, at=word)
        instructions.operate_on_tiles(self.builder, scope.term(item.value), "", scope.term(item.assigned))

    def _unknown(self, word: str, statement: Statement) -> Fault:
        rest = statement.rest.strip()
        if rest in ("++", "--"):
            return Fault("syntax", f"there is no `{rest}`", help=f"write `{word} {rest[0]}= 1`")
        registry = self.builder.registry

        def hint() -> str:
            known = [*registry.mnemonics.values(), *STATEMENTS, *self.macros, *DECLARATIONS]
            nearest = wording.suggestion(word, known) or (
                "`asmvm ops` lists the instructions" + ("" if rest else f"; a label is written `{word}:`")
            )
            return "\n".join([nearest, *registry.problems.values()])

        return Misspelt("unknown-op", f"there is no instruction `{word}`", hint, at=statement.word)

    def _define(self, statement: Statement, body: list[Statement], scope: Scope) -> None:
        name, parameters = macros.read_header(statement)
        earlier, place = self.macros.get(name), statement.location
        # A file that is included twice defines its macros twice, to no harm.
        first = earlier.location if earlier else place
        if (first.source.name, first.line) != (place.source.name, place.line):
            raise repeated(name, first)
        if name in STATEMENTS:
            raise Fault("name", f"`{name}` is an instruction", help="give the macro another name", at=name)
        self.macros[name] = Macro(name, place, parameters, body, scope, self.builder.surroundings.allowed)
        self._expansion.forget_sizes()

    def _expand(
        self,
        macro: Macro,
        positional: list[Term],
        options: dict[str, Term],
        scope: Scope,
        *,
        is_indirect: bool,
    ) -> None:
        builder = self.builder
        named = [options.get(name.lower()) for name in macro.parameters[len(positional) :]]
        if len(positional) + len(options) != len(macro.parameters) or None in named:
            message = f"`{macro.name}` takes {wording.count(len(macro.parameters), 'operand')}"
            raise Fault("operand", message, help=f"write `{macro.name} {', '.join(macro.parameters)}`")
        arguments = dict(zip(macro.parameters, [*positional, *filter(None, named)], strict=True))
        calls, allowed = builder.surroundings.calls, builder.surroundings.allowed
        # A recursive call is noted once, not at every level.
        deeper = tuple(dict.fromkeys([*calls, (macro.name, builder.location)]))
        with self._expansion.calling(macro, is_indirect=is_indirect):
            builder.surroundings = builder.surroundings._replace(calls=deeper)
            builder.allow(allowed | macro.allowed)
            inner = Scope(macro.scope, arguments)
            inner.callers = (*scope.callers, scope)[: len(deeper)]
            self.run(macro.body, inner)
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
            self.builder.refuse(f"`{term.node.text}` includes itself", "remove the cycle")
        if len(self._including) > limits.INCLUDE_DEPTH or self._includes > limits.INCLUDES:
            self.builder.refuse(
                f"includes may nest {limits.INCLUDE_DEPTH} deep and number {limits.INCLUDES:,}", "use macros"
            )
        if self._characters > limits.SOURCE_BYTES:
            excess = too_much_text()
            self.builder.refuse(excess.message, excess.help)
        is_repeated = source in self._included and len(self._including) > 1
        self._included.add(source)
        self._including.append(source)
        with self._expansion.entering(is_unforeseen=is_repeated):
            self.run(lines.statements(source), scope)
        self._including.pop()


def _with_variables(scope: Scope, variables: Mapping[str, str]) -> Scope:
    """The debugger's scope, in which the user's variables stand for operands as a macro's parameters do."""
    found = {name: parse_operands(text)[0].value if text else LOST for name, text in variables.items()}
    return Scope(scope, {name: scope.term(node) for name, node in found.items()})


def _general_help(builder: Builder, word: str) -> str:
    """For a fault that brings no help of its own."""
    if word in DECLARATIONS:
        return f"write `{declarations.usage(builder, word)}`"
    if word.upper() in STATEMENTS:
        return f"write `{word.upper()} {STATEMENTS[word.upper()].usage}".rstrip() + "`"
    return 'write `.include "file.inc"`' if word == ".include" else "operands are separated by commas"


def _plain_operands(statement: Statement, scope: Scope) -> list[Term]:
    items = statement.operands()
    if not all(item.is_bare for item in items):
        compares = len(items) == 1 and items[0].assigned is not None
        raise Fault("syntax", "these operands cannot be read", help="compare with `==`" if compares else "")
    return [scope.term(item.value) for item in items]
