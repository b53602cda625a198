"""Gathers what the plugins offer. A broken plugin is set aside, and the others still work."""

import functools
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import entry_points
from typing import Any

import pluggy

from asmvm import hooks
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import Architecture
from asmvm.model.consistency import inconsistencies
from asmvm.model.dtypes import DType
from asmvm.model.instructions import Form

DEFAULT_ARCHITECTURE = "2201"


class Registry:
    """Types, instructions and architectures, each under its name in lower case."""

    def __init__(self, plugins: Mapping[str, Callable[[], object]]) -> None:
        """`plugins` maps each plugin's name to a function that imports it."""
        self.types: dict[str, DType] = {}
        self.instructions: dict[str, list[Form]] = {}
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
        others = [plugin for other, plugin in self._manager.list_name_plugin() if other != name]
        return [item for items in self._manager.subset_hook_caller(hook, others)() for item in items]

    def _add_instructions(self, name: str, load: Callable[[], object]) -> None:
        self._manager.register(load(), name)
        dtypes = self._offered(name, "asmvm_types")
        spellings = [(word.lower(), dtype) for dtype in dtypes for word in (dtype.name, *dtype.aliases)]
        instructions: dict[str, list[Form]] = {}
        for group in self._offered(name, "asmvm_instructions"):
            for form in group:
                instructions.setdefault(form.mnemonic.lower(), []).append(form)
        _must_be_new("type", [word for word, _ in spellings], self.types)
        _must_be_new("instruction", instructions, self.instructions)
        self.types.update(spellings)
        self.instructions.update(instructions)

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

    @functools.cached_property
    def mnemonics(self) -> dict[str, str]:
        """The proper spelling of everything that is defined or that some chip has."""
        listed = {op.lower(): op for chip in self.architectures.values() for op in chip.ops or ()}
        return listed | {folded: forms[0].mnemonic for folded, forms in self.instructions.items()}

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
