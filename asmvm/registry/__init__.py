"""Gathers what the plugins offer. A broken plugin is set aside, and the others still work."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.metadata import entry_points

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model import hooks
from asmvm.model.architecture import Architecture
from asmvm.model.dtypes import DType
from asmvm.model.front_ends import FrontEnd
from asmvm.model.instructions import Deferred, Form
from asmvm.registry import consistency
from asmvm.registry.validation import BUILT_IN, Offer, PluginError, describe, read_offer

DEFAULT_ARCHITECTURE = "2201"
_MOST_PROBLEMS = 5


class Instructions(Mapping[str, list[Form]]):
    """The forms of each mnemonic, by its lower case. A deferred module is imported when it is needed."""

    def __init__(self) -> None:
        self._groups: list[dict[str, list[Form]] | Deferred] = []
        self._found: dict[str, list[Form]] = {}

    def extend(self, groups: Sequence[Iterable[Form] | Deferred]) -> None:
        added = [group if isinstance(group, Deferred) else _by_mnemonic(group) for group in groups]
        names = [name for group in added if isinstance(group, dict) for name in group]
        _must_be_new("instruction", names, [name for name in names if name in self])
        self._groups += added

    def _loaded(self, position: int) -> dict[str, list[Form]]:
        group = self._groups[position]
        if isinstance(group, Deferred):
            group = self._groups[position] = _by_mnemonic(importlib.import_module(group.module).instructions)
        return group

    def __getitem__(self, name: str) -> list[Form]:
        if name in self._found:
            return self._found[name]
        for position, group in enumerate(self._groups):
            may_have = isinstance(group, dict) or name.upper().startswith(group.prefixes)
            if may_have and name in self._loaded(position):
                return self._found.setdefault(name, self._loaded(position)[name])
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for position in range(len(self._groups)) for name in self._loaded(position))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _by_mnemonic(group: Iterable[Form]) -> dict[str, list[Form]]:
    forms: dict[str, list[Form]] = {}
    for form in group:
        forms.setdefault(form.symbol or form.mnemonic.lower(), []).append(form)
    return forms


class Registry:
    """Types, instructions, architectures and front ends, each under its name or suffix in lower case."""

    def __init__(self, plugins: Mapping[str, Callable[[], object]]) -> None:
        """`plugins` maps each plugin's name to a function that imports it."""
        self.types: dict[str, DType]
        self.instructions: Instructions
        self.architectures: dict[str, Architecture]
        self.front_ends: dict[str, FrontEnd]
        self.problems: dict[str, str] = {}
        """Why each plugin that was set aside was."""
        self._offers: dict[str, Offer] = {}
        for name, load in plugins.items():
            with self._setting_aside(name):
                self._offers[name] = read_offer(name, load())
        # Starting again leaves nothing of a plugin that failed halfway, nor of one that relied on it.
        while not self._gather():
            pass

    @contextlib.contextmanager
    def _setting_aside(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:  # A plugin's code may raise anything.
            self.problems[name] = f"plugin `{name}` was not loaded: {describe(error)}"

    def _gather(self) -> bool:
        """Fill the tables from the plugins that have not failed; stop and say no if another does."""
        self.types, self.instructions, self.architectures, self.front_ends = {}, Instructions(), {}, {}
        sound = {name: offer for name, offer in self._offers.items() if name not in self.problems}
        # A chip may name the types and instructions of any plugin, so all of those come first.
        for add in (self._add_instructions, self._add_architectures, self._add_front_ends):
            for name, offer in sound.items():
                with self._setting_aside(name):
                    add(offer)
                if name in self.problems:
                    return False
        return True

    def _add_instructions(self, offer: Offer) -> None:
        spellings = [(word.lower(), dtype) for dtype in offer.types for word in (dtype.name, *dtype.aliases)]
        _must_be_new("type", [word for word, _ in spellings], self.types)
        self.types.update(spellings)
        if mnemonics := {form.mnemonic.upper() for form in _forms(offer)}:
            _must_be_new("instruction", mnemonics, _statements())
        self.instructions.extend(offer.groups)

    def _add_architectures(self, offer: Offer) -> None:
        for chip in offer.chips:
            _must_be_sound(chip, consistency.malformations(chip))
        taken = {word for chip in self.architectures.values() for word in _names(chip)}
        aliases = {alias.lower() for chip in offer.chips for alias in chip.aliases}
        _must_be_new("architecture", [*(chip.name.lower() for chip in offer.chips), *sorted(aliases)], taken)
        for chip in offer.chips:
            _must_be_sound(chip, consistency.inconsistencies(chip, self.types))
            if not offer.is_built_in:
                _must_be_sound(chip, self._op_set_problems(chip))
        self.architectures.update((chip.name.lower(), chip) for chip in offer.chips)

    def _add_front_ends(self, offer: Offer) -> None:
        suffixes = [front_end.suffix.lower() for front_end in offer.front_ends]
        for suffix in suffixes:
            if suffix in (".asm", ".inc") or not suffix.startswith("."):
                raise PluginError(f"`{suffix}` cannot be a front end's suffix; give one such as `.mine`")
        _must_be_new("front end", suffixes, self.front_ends)
        self.front_ends.update(zip(suffixes, offer.front_ends, strict=True))

    def _op_set_problems(self, chip: Architecture) -> Iterator[str]:
        # What another chip lists is taken on trust, so that no built-in module is imported for it.
        listed = {op for other in self.architectures.values() for op in other.ops or ()}
        for op in chip.ops or ():
            if op in listed or op in chip.trait(consistency.NotModelled).mnemonics:
                continue
            if op.lower() not in self.instructions and op not in _statements():
                nearest = wording.suggestion(op, listed)
                yield (
                    f"its op set names `{op}`, which no plugin defines "
                    f"({nearest or 'define it, or list it in the trait `NotModelled`'})"
                )
            elif (forms := self.instructions.get(op.lower())) and forms[0].mnemonic != op:
                yield f"its op set names `{op}`, which is spelled `{forms[0].mnemonic}`"
        yield from consistency.idle_rules(chip, lambda op: self.instructions.get(op.lower(), ()))
        for name, offer in self._offers.items():
            for form in _forms(offer):
                if name not in self.problems and form.mnemonic in (chip.ops or ()):
                    yield from consistency.misfits(chip, form)

    def architecture(self, name: str) -> Architecture:
        """The chip of that name or alias. An alias that two chips of one plugin share is refused."""
        chips = [chip for chip in self.architectures.values() if name.lower() in _names(chip)]
        if len(chips) == 1:
            return chips[0]
        if chips:
            meanings = wording.listing((f"{chip.name} ({chip.summary})" for chip in chips), "or")
            raise Fault(
                "name",
                f"`{name}` is ambiguous: it can mean {meanings}",
                help=f"write {wording.listing((f'`{chip.name}`' for chip in chips), 'or')}",
                at=name,
            )
        for plugin, offer in self._offers.items():
            if plugin in self.problems and any(
                str(chip.name).lower() == name.lower() for chip in offer.chips
            ):
                raise Fault(
                    "name",
                    f"architecture `{name}` cannot be used, because {self.problems[plugin]}",
                    help="fix the plugin, or uninstall it",
                    at=name,
                )
        known = [word for chip in self.architectures.values() for word in _names(chip)]
        hints = wording.suggestion(name, known), f"there are {wording.listing(self.architectures)}"
        help_text = "\n".join(filter(None, (*hints, *self.problems.values())))
        raise Fault("name", f"there is no architecture `{name}`", help=help_text, at=name)

    def spelling(self, word: str) -> str | None:
        """The proper spelling of an instruction that is defined or that some chip has."""
        forms = self.instructions.get(word.lower())
        return forms[0].mnemonic if forms else self.mnemonics.get(word.lower())

    @functools.cached_property
    def mnemonics(self) -> dict[str, str]:
        """Every such spelling, by its lower case."""
        listed = {op.lower(): op for chip in self.architectures.values() for op in chip.ops or ()}
        return listed | {
            folded: forms[0].mnemonic for folded, forms in self.instructions.items() if not forms[0].symbol
        }

    def types_of(self, form: Form, arch: Architecture) -> list[DType]:
        """The element types for which `arch` offers an instruction."""
        return [
            dtype
            for dtype in dict.fromkeys(self.types.values())
            if arch.offers(form.mnemonic, dtype.name)
            and (arch.ops is not None or form.domain in (None, "float" if dtype.is_float else "integer"))
        ]


def _names(chip: Architecture) -> list[str]:
    return [word.lower() for word in (chip.name, *chip.aliases)]


def _forms(offer: Offer) -> list[Form]:
    """Those that are at hand without an import."""
    return [form for group in offer.groups if not isinstance(group, Deferred) for form in group]


def _statements() -> Iterable[str]:
    """The mnemonics of the language itself. Imported late, as the assembler imports this module."""
    from asmvm.assembler.statements import STATEMENTS

    return STATEMENTS


def _must_be_sound(chip: Architecture, problems: Iterable[str]) -> None:
    if found := list(dict.fromkeys(problems)):
        more = [f"and {len(found) - _MOST_PROBLEMS} more"] if len(found) > _MOST_PROBLEMS else []
        reasons = "; ".join([*found[:_MOST_PROBLEMS], *more])
        raise PluginError(f"architecture `{chip.name}` is inconsistent: {reasons}")


def _must_be_new(noun: str, names: Iterable[str], taken: Iterable[str]) -> None:
    seen = set(taken)
    for name in names:
        if name in seen:
            raise PluginError(f"there is already {'an' if noun[0] in 'aeiou' else 'a'} {noun} named `{name}`")
        seen.add(name)


@functools.cache
def built_in() -> Registry:
    """The registry of asmvm's own plugins alone, which others may consult while they are imported."""
    return Registry({module: functools.partial(importlib.import_module, module) for module in BUILT_IN})


@functools.cache
def installed() -> Registry:
    """The registry of the installed plugins. Ours come first, so that no other can displace them."""
    found = sorted(
        entry_points(group=hooks.PROJECT), key=lambda entry: (entry.value not in BUILT_IN, entry.name)
    )
    return Registry({entry.value: entry.load for entry in found})
