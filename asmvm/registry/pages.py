"""The instruction reference, rendered from the definitions."""

import inspect
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import Architecture
from asmvm.model.instructions import BY_PATH, REQUIRED, Form, Kind, Operand
from asmvm.registry import Registry
from asmvm.syntax.statements import STATEMENTS

_CONTROL = "Scalar arithmetic and control"
_NOT_MODELLED = "Not modelled"
_STORAGE = (Kind.TILE, Kind.TENSOR, Kind.STORAGE, Kind.ELEMENT)
_ESCAPED_BAR = r"\|"
_PREFACE = """\
# Instructions

<!-- Generated from the definitions: asmvm ops --markdown > docs/instructions.md -->

The destination comes first, and what is in brackets may be left out. Mnemonics and keywords ignore case.
`asmvm ops MNEMONIC` prints one entry, and `asmvm ops --arch NAME` lists what one architecture has."""


class Reference:
    """Describes the instructions of one architecture, or of all."""

    def __init__(self, registry: Registry, arch: Architecture | None = None) -> None:
        self._registry = registry
        self._arch = arch
        self._chips = [arch] if arch else list(registry.architectures.values())
        self._families: dict[str, list[list[Form]]] = {}
        for forms in registry.instructions.values():
            if self._having(forms[0].mnemonic):
                self._families.setdefault(forms[0].family, []).append(forms)
        listed = {mnemonic for chip in self._chips for mnemonic in chip.ops or ()}
        self._not_modelled = sorted(
            mnemonic
            for mnemonic in listed
            if mnemonic.lower() not in registry.instructions and mnemonic.upper() not in STATEMENTS
        )

    def index(self) -> str:
        """Every mnemonic, under its family; for one architecture, with its types."""
        sections = [f"{_CONTROL}\n{_filled(STATEMENTS, '  ')}"]
        for title, group in self._families.items():
            by_types = grouped({_name(forms): self._types_on(self._arch, forms) for forms in group})
            lines = [
                _filled([*names, f"({types})"] if types else names, "  ") for types, names in by_types.items()
            ]
            sections.append("\n".join([title, *lines]))
        if self._not_modelled:
            sections.append(f"{_NOT_MODELLED}\n{_filled(self._not_modelled, '  ')}")
        return "\n\n".join([*sections, "`asmvm ops MNEMONIC` describes one."])

    def describe(self, word: str) -> str:
        """One instruction's entry as plain text, after what the word means if it is another language's."""
        counterpart = self._registry.assembly.counterpart(word)
        try:
            return "\n\n".join(filter(None, [counterpart, self._described(word)]))
        except Fault as fault:
            fault.help = counterpart or fault.help
            raise

    def _described(self, word: str) -> str:
        if statement := STATEMENTS.get(word.upper()):
            usage = f"{word.upper()} {statement.usage}".strip()
            return f"{usage}\n\n{statement.doc}\n\nEvery architecture has it."
        mnemonic = self._registry.spelling(word)
        if mnemonic is None:
            nearest = wording.suggestion(word, [*self._registry.mnemonics.values(), *STATEMENTS])
            message = f"there is no instruction `{word}`"
            raise Fault("unknown-op", message, help=nearest or "`asmvm ops` lists them")
        if not (chips := self._having(mnemonic)):
            message = f"`{mnemonic}` is not on {wording.listing((chip.name for chip in self._chips), 'or')}"
            raise Fault("unsupported-op", message, help=f"`asmvm ops {mnemonic}` says where it is")
        if word.lower() not in self._registry.instructions:
            names = wording.listing(chip.name for chip in chips if chip.ops is not None)
            return f"{mnemonic} exists on {names}, but asmvm does not model it (`not-modelled`)."
        return "\n\n".join(self._entry(self._registry.instructions[word.lower()], code_indent=""))

    def markdown(self) -> str:
        titles = [_CONTROL, *self._families, *[_NOT_MODELLED] * bool(self._not_modelled)]
        contents = "\n".join(f"- [{title}](#{_anchor(title)})" for title in titles)
        rows = [
            f"| `{f'{mnemonic} {statement.usage}'.strip()}` | {statement.doc.replace('|', _ESCAPED_BAR)} |"
            for mnemonic, statement in STATEMENTS.items()
        ]
        table = "\n".join(["| Form | Meaning |", "|---|---|", *rows])
        blocks = [_PREFACE, contents, f"## {_CONTROL}", "Every architecture has these.", table]
        for title, group in self._families.items():
            blocks.append(f"## {title}")
            for forms in group:
                blocks += [f"### {_name(forms)}", *self._entry(forms, code_indent="    ")]
        if self._not_modelled:
            blocks += [
                f"## {_NOT_MODELLED}",
                "These exist on some chip, but not in asmvm. Using one is the error `not-modelled`.",
                _filled(f"`{mnemonic}`" for mnemonic in self._not_modelled),
            ]
        return "\n\n".join(blocks)

    def _having(self, mnemonic: str) -> list[Architecture]:
        return [chip for chip in self._chips if chip.offers(mnemonic)]

    def _entry(self, forms: list[Form], code_indent: str) -> Iterator[str]:
        """Paragraphs that read both as plain text and as Markdown."""
        for form in forms:
            yield code_indent + form.usage
            if form.doc:
                yield inspect.cleandoc(form.doc)
            if form.written_operands:
                yield "\n".join(_operand_lines(form.written_operands))
            yield from self._rules(form)
        yield self._availability(forms)

    def _rules(self, form: Form) -> Iterator[str]:
        """A paragraph for each set of chips that share some rules."""
        chips_of: dict[str, list[str]] = {}
        for chip in self._having(form.mnemonic):
            errors, warnings = form.rules_on(chip)
            for rule in (*errors, *warnings):
                line = f"- {rule.statement()}{' (a warning)' * (rule in warnings)}"
                chips_of.setdefault(line, []).append(chip.name)
        by_chips = grouped({line: wording.listing(dict.fromkeys(chips)) for line, chips in chips_of.items()})
        for chips, lines in by_chips.items():
            yield "\n".join([f"Rules on {chips}:\n", *lines])

    def _availability(self, forms: list[Form]) -> str:
        pipes = dict.fromkeys(_pipe(form.pipe) for form in forms if form.pipe)
        lead = f"It runs on {wording.listing(pipes, 'or')}. " if pipes else ""
        chips = self._having(forms[0].mnemonic)
        by_types = grouped({chip.name: self._types_on(chip, forms) for chip in chips})
        if not any(by_types):
            return f"{lead}Architectures: {', '.join(chip.name for chip in chips)}."
        lines = [f"- {', '.join(names)}: {types or 'all'}" for types, names in by_types.items()]
        return "\n".join([f"{lead}Types:\n", *lines])

    def _types_on(self, chip: Architecture | None, forms: list[Form]) -> str:
        """An instruction's element types on a chip, or nothing if it has no type."""
        is_typed = any(each.kind in _STORAGE and each.takes.typed for form in forms for each in form.operands)
        if chip is None or not (is_typed or (chip.ops and chip.ops[forms[0].mnemonic])):
            return ""
        types = dict.fromkeys(each for form in forms for each in self._registry.types_of(form, chip))
        # Encoded types have no arithmetic, so nobody expects them in "all".
        is_all = all(each in types or each.is_encoded for each in self._registry.types.values())
        return "all" if is_all else " ".join(map(str, types)) or "none"


def grouped(values: Mapping[str, str]) -> dict[str, list[str]]:
    """For each value, the keys that have it."""
    keys: dict[str, list[str]] = {}
    for key, value in values.items():
        keys.setdefault(value, []).append(key)
    return keys


def _name(forms: list[Form]) -> str:
    return forms[0].symbol or forms[0].mnemonic


def _pipe(pipe: str) -> str:
    return "the pipe of the path between its two spaces" if pipe == BY_PATH else f"pipe {pipe}"


def _operand_lines(operands: Iterable[Operand]) -> list[str]:
    alike = grouped({f"`{operand.name}`": _accepted(operand) for operand in operands})
    return [f"- {', '.join(names)}: {accepted}" for accepted, names in alike.items()]


def _accepted(operand: Operand) -> str:
    choices = [] if operand.kind is Kind.KEYWORD else [operand.kind.value]
    text = wording.listing([*choices, *(f"`{word}`" for word in operand.words)], "or")
    if spaces := operand.takes.spaces.upper().split():
        text += f" in {wording.listing(spaces, 'or')}"
    if operand.default is not REQUIRED:
        text += "; optional" if operand.default is None else f"; `{operand.default}` by default"
    return text


def _filled(words: Iterable[str], indent: str = "") -> str:
    return textwrap.fill(" ".join(words), 100, initial_indent=indent, subsequent_indent=indent)


def _anchor(title: str) -> str:
    return "".join(c for c in title.lower().replace(" ", "-") if c.isalnum() or c in "-_")
