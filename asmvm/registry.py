"""Gathers what the plugins offer. A broken plugin is set aside, and the others still work."""

import functools
import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any

import pluggy

from asmvm import hooks
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import Architecture
from asmvm.model.consistency import inconsistencies
from asmvm.model.dtypes import DType
from asmvm.model.instructions import Deferred, Form, InstructionSet

DEFAULT_ARCHITECTURE = "2201"


class Instructions(Mapping[str, list[Form]]):
    """The forms of each mnemonic, by its lower case. A deferred module is imported when it is needed."""

    def __init__(self) -> None:
        self._groups: list[dict[str, list[Form]] | Deferred] = []

    def extend(self, groups: Sequence[InstructionSet | Deferred]) -> None:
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
        for position, group in enumerate(self._groups):
            may_have = isinstance(group, dict) or name.upper().startswith(group.prefixes)
            if may_have and name in self._loaded(position):
                return self._loaded(position)[name]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for position in range(len(self._groups)) for name in self._loaded(position))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _by_mnemonic(group: InstructionSet) -> dict[str, list[Form]]:
    forms: dict[str, list[Form]] = {}
    for form in group:
        forms.setdefault(form.symbol or form.mnemonic.lower(), []).append(form)
    return forms


class Registry:
    """Types, instructions and architectures, each under its name in lower case."""

    def __init__(self, plugins: Mapping[str, Callable[[], object]]) -> None:
        """`plugins` maps each plugin's name to a function that imports it."""
        self.types: dict[str, DType] = {}
        self.instructions = Instructions()
        self.architectures: dict[str, Architecture] = {}
        self.problems: dict[str, str] = {}
        """Why each plugin that was set aside was."""
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        # A chip may name the types of any plugin, so all of those come first.
        for name, load in plugins.items():
            self._guarded(name, functools.partial(self._add_instructions, name, load))
        for name in plugins:
            if name not in self.problems:
                self._guarded(name, functools.partial(self._add_architectures, name))

    def _guarded(self, name: str, add: Callable[[], None]) -> None:
        try:
            add()
        except Exception as error:  # A plugin's code may raise anything.
            cause = error.message if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
            self.problems[name] = f"plugin `{name}` was not loaded: {cause}"

    def _offered(self, name: str, hook: str) -> list[Any]:
        implementations = getattr(self._manager.hook, hook).get_hookimpls()
        return [item for each in implementations if each.plugin_name == name for item in each.function()]

    def _add_instructions(self, name: str, load: Callable[[], object]) -> None:
        self._manager.register(load(), name)
        dtypes = self._offered(name, "asmvm_types")
        spellings = [(word.lower(), dtype) for dtype in dtypes for word in (dtype.name, *dtype.aliases)]
        _must_be_new("type", [word for word, _ in spellings], self.types)
        self.instructions.extend(self._offered(name, "asmvm_instructions"))
        self.types.update(spellings)

    def _add_architectures(self, name: str) -> None:
        chips = self._offered(name, "asmvm_architectures")
        taken = {word for chip in self.architectures.values() for word in _names(chip)}
        _must_be_new("architecture", [chip.name.lower() for chip in chips], taken)
        _must_be_new("architecture", {word for chip in chips for word in _names(chip)}, taken)
        for chip in chips:
            if found := list(inconsistencies(chip, self.types)):
                raise Fault("input", f"architecture `{chip.name}` is inconsistent: {'; '.join(found)}")
        self.architectures.update((chip.name.lower(), chip) for chip in chips)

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


def _must_be_new(noun: str, names: Iterable[str], taken: Iterable[str]) -> None:
    seen = set(taken)
    for name in names:
        if name in seen:
            raise Fault("name", f"there is already {'a' if noun == 'type' else 'an'} {noun} named `{name}`")
        seen.add(name)


@functools.cache
def installed() -> Registry:
    """The registry of the installed plugins. Ours come first, so that no other can displace them."""
    found = sorted(
        entry_points(group=hooks.PROJECT),
        key=lambda entry: (entry.module not in ("asmvm_isa", "asmvm_ascend"), entry.name),
    )
    return Registry({entry.module: entry.load for entry in found})
