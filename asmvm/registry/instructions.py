"""Finds the forms of a mnemonic, and imports only the modules that may define it."""

import contextlib
import functools
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping

from asmvm.diagnostics.model import Fault
from asmvm.model.instructions import Deferred, Form, InstructionSet
from asmvm.registry.guards import PLUGINS_MISTAKE, PluginError, describe, guarded_forms


class Group:
    """One `InstructionSet` of a plugin. Its definitions are validated when they are first asked for."""

    def __init__(self, plugin: str, definitions: Iterable[Form]) -> None:
        self.plugin = plugin
        self.definitions: dict[str, list[Form]] = {}
        for form in definitions:
            self.definitions.setdefault(form.symbol or form.mnemonic.lower(), []).append(form)
        self._validated: dict[str, list[Form]] = {}

    def forms(self, name: str) -> list[Form]:
        if name not in self._validated:
            self._validated[name] = guarded_forms(self.definitions[name], self.plugin)
        return self._validated[name]


class DeferredGroup:
    """A module that is not imported yet. The strings in its source tell what it may define."""

    def __init__(self, plugin: str, module: str) -> None:
        self.plugin, self.module = plugin, module
        # Splitting at quotes is ten times as fast as a pattern, and the code between strings does no harm.
        source = _source(module).replace("'", '"')
        self.strings = set(source.split('"'))
        self._folded = set(source.lower().split('"'))
        self.starts = tuple(re.findall(r'f"(\w\w+)\{', source.lower())) if source else ("",)
        """Of the f-strings, in lower case. With no source to read, it may define anything."""

    def may_define(self, name: str) -> bool:
        return name in self._folded or name.startswith(self.starts)

    @functools.cached_property
    def group(self) -> Group:
        definitions = getattr(importlib.import_module(self.module), "instructions", None)
        if not isinstance(definitions, InstructionSet):
            raise PluginError(f"`{self.module}` needs an `InstructionSet` named `instructions`")
        group = Group(self.plugin, definitions)
        for name, forms in group.definitions.items():
            if not self.may_define(name):
                raise PluginError(f"`{self.module}` is deferred, so it must spell out {forms[0].mnemonic!r}")
        return group


def _source(module: str) -> str:
    """Read by its path, which spares importing the packages on the way. Empty if it has none."""
    package, *inner = module.split(".")
    for folder in getattr(sys.modules.get(package), "__path__", ()):
        with contextlib.suppress(OSError), open(os.path.join(folder, *inner) + ".py", "rb") as file:
            return file.read().decode("latin-1")
    if importlib.util.find_spec(module) is None:
        raise PluginError(f"there is no module `{module}`")
    return ""


class Instructions(Mapping[str, list[Form]]):
    """The forms of each mnemonic, by its lower case."""

    def __init__(self) -> None:
        self._groups: list[Group | DeferredGroup] = []
        self._found: dict[str, list[Form]] = {}
        self._strings: set[str] = set()
        self._starts: tuple[str, ...] = ()

    def add(self, plugin: str, definitions: InstructionSet | Deferred) -> None:
        if isinstance(definitions, Deferred):
            self._groups.append(deferred := DeferredGroup(plugin, definitions.module))
            self._strings |= deferred.strings
            self._starts += deferred.starts
            return
        group = Group(plugin, definitions)
        for name in group.definitions:
            if name in self:
                raise PluginError(f"there is already an instruction named `{name}`")
            group.forms(name)
        self._groups.append(group)

    def at_hand(self) -> dict[str, list[Form]]:
        """Those that are not deferred."""
        groups = [group for group in self._groups if isinstance(group, Group)]
        return {name: group.forms(name) for group in groups for name in group.definitions}

    def not_deferred(self, mnemonics: set[str]) -> list[str]:
        """Those that no deferred module seems to define, in that spelling."""
        return sorted(each for each in mnemonics - self._strings if not each.lower().startswith(self._starts))

    def __getitem__(self, name: str) -> list[Form]:
        if name in self._found:
            return self._found[name]
        for each in self._groups:
            if (isinstance(each, Group) or each.may_define(name)) and name in _loaded(each).definitions:
                try:
                    return self._found.setdefault(name, _loaded(each).forms(name))
                except PluginError as error:
                    raise _failure(each.plugin, error) from error
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for each in self._groups for name in _loaded(each).definitions))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _loaded(group: Group | DeferredGroup) -> Group:
    try:
        return group if isinstance(group, Group) else group.group
    except Exception as error:  # A plugin's code may raise anything.
        raise _failure(group.plugin, error) from error


def _failure(plugin: str, error: Exception) -> Fault:
    return Fault("plugin", f"plugin `{plugin}` failed: {describe(error)}", help=PLUGINS_MISTAKE, certain=True)
