"""Calls the hooks of one plugin, and checks the kinds of what they return."""

import typing
from collections.abc import Iterable
from typing import Any

from asmvm.diagnostics import wording
from asmvm.model import hooks
from asmvm.model.architecture import Architecture
from asmvm.model.dtypes import DType
from asmvm.model.fixes import Spelling
from asmvm.model.front_ends import FrontEnd
from asmvm.model.hosts import Host
from asmvm.model.instructions import Deferred, InstructionSet
from asmvm.registry.guards import PluginError, guarded_front_end, guarded_host

_HOOKS = [name for name in vars(hooks) if name.startswith("asmvm_")]
_MARK = f"{hooks.PROJECT}_impl"
"""The attribute that `hookimpl` sets."""


class Plugin:
    """What one plugin provides."""

    def __init__(self, name: str, module: object) -> None:
        self.name = name
        self._module = module
        # A `PluginManager` would find the same, at several times the cost to every start.
        implemented = [each for each in dir(module) if hasattr(getattr(module, each), _MARK)]
        for hook in implemented:
            if hook not in _HOOKS:
                raise PluginError(f"`{hook}` is not a hook; there are {wording.listing(_HOOKS)}")
        for hook in _HOOKS:
            if hasattr(module, hook) and hook not in implemented:
                raise PluginError(f"`{hook}` needs the decorator `@hookimpl`")
        if not implemented:
            raise PluginError(f"it has none of the hooks {wording.listing(_HOOKS)}")
        self.groups = self.call("asmvm_instructions", InstructionSet | Deferred)
        self.front_ends = [guarded_front_end(each, name) for each in self.call("asmvm_front_ends", FrontEnd)]
        self.hosts = [guarded_host(each, name) for each in self.call("asmvm_hosts", Host)]
        self.spellings: list[Spelling] = self.call("asmvm_spellings", Spelling)
        self.types: list[DType] = self.call("asmvm_types", DType)
        self.chips: list[Architecture] = self.call("asmvm_architectures", Architecture)

    def call(self, hook: str, kind: Any) -> list[Any]:
        expected = f"`{hook}` must return a list of `{(typing.get_args(kind) or [kind])[0].__name__}`"
        result: object = getattr(self._module, hook, list)()
        if isinstance(result, str | kind) or not isinstance(result, Iterable):
            raise PluginError(f"{expected}, not `{type(result).__name__}`")
        items = list(result)
        for item in items:
            if not isinstance(item, kind):
                raise PluginError(f"{expected}, not of `{type(item).__name__}`")
        return items
