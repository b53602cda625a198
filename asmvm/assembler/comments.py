"""Finds a comment that was probably meant as code: `n = rows // 2`, or `a(); b();`."""

import re
from collections.abc import Container

from asmvm.assembler import operands
from asmvm.assembler.builder import Builder
from asmvm.assembler.scope import AlreadyReported, Scope
from asmvm.assembler.values import Resolver
from asmvm.diagnostics.model import Fault
from asmvm.model.symbols import Register
from asmvm.syntax import lines, nodes
from asmvm.syntax.lines import Statement
from asmvm.syntax.parser import parse_operands
from asmvm.syntax.statements import STATEMENTS


def check_for_hidden_code(
    builder: Builder, scope: Scope, statement: Statement, macros: Container[str]
) -> None:
    comment = statement.comment.lstrip()
    mark = "//" if comment.startswith("//") else ";"
    text = re.split(r";|//|/\*|#", comment.removeprefix(mark))[0].strip()
    if not comment.startswith(mark) or not text or len(text) > 200:
        return
    try:
        if mark == "//" and _reads_as_divisor(builder, scope, statement, text):
            message, hint = (
                "`//` starts a comment; it does not divide",
                "write `/`, which truncates on integers",
            )
        elif mark == ";" and _reads_as_statement(builder, scope, statement, text, macros):
            message, hint = (
                "`;` starts a comment, so what follows it does not run",
                "give it a line of its own",
            )
        else:
            return
    except (Fault, AlreadyReported):
        return
    place = statement.location
    line = place.source.lines[place.line - 1]
    if line.endswith(comment):
        place = place._replace(column=len(line) - len(comment) + 1, length=comment.index(text) + len(text))
    fault = Fault("syntax", message, help=f"{hint}; if it is a comment, start it with `# `")
    builder.program.waivable_faults.setdefault(place, (fault, builder.surroundings))


def _reads_as_divisor(builder: Builder, scope: Scope, statement: Statement, text: str) -> bool:
    """Whether the code ends in a number, and the comment starts with one."""
    if not statement.operands():
        return False
    last, first = statement.operands()[-1], parse_operands(text)[0]
    ending = last.assigned or last.at or last.value
    if not first.is_bare or isinstance(ending, nodes.Group) or statement.word.lower() == ".reg":
        return False
    Resolver(builder).number(scope.term(ending))
    Resolver(builder).number(scope.term(first.value))
    return statement.operator is not None or not statement.rest.startswith("(")


def _reads_as_statement(
    builder: Builder, scope: Scope, first: Statement, text: str, macros: Container[str]
) -> bool:
    second = lines.split(text, first.location)
    items, word = second.operands(), second.word
    touches = first.comment.startswith(";")
    if word.startswith("."):
        return touches and bool(items)
    if second.problem or second.label or not all(item.is_bare or item.option for item in items):
        return False
    # Prose can look like code, as in `ADD c, a, b  ; c = a + b`, so ask for a sign of intent.
    if second.operator:
        assigns_another = first.operator is not None and first.word != word
        Resolver(builder).number(scope.term(items[0].value if items else nodes.Unknown()))
        return (touches or assigns_another) and isinstance(scope.find(word), Register) and len(items) == 1
    in_the_style_of_c = touches or second.rest.startswith("(")
    if word in macros:
        return in_the_style_of_c or len(items) > 1
    if forms := builder.registry.instructions.get(word.lower()):
        exact = word == forms[0].mnemonic or len(items) > 1
        return (in_the_style_of_c or exact) and operands.fits(forms, items, scope)
    # `ENDIF  ; IF n > 0` says which block ends.
    if word in STATEMENTS and not first.word.upper().startswith(("END", "ELSE")):
        return (in_the_style_of_c or bool(items)) and len(items) in STATEMENTS[word].operand_counts
    return False
