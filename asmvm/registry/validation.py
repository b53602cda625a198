"""Reads what one plugin offers, and makes sure that its mistakes are reported as its own."""

import dataclasses
import traceback
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pluggy

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Source
from asmvm.model import hooks
from asmvm.model.architecture import Architecture
from asmvm.model.dtypes import DType
from asmvm.model.front_ends import FrontEnd, Translation, Untranslatable
from asmvm.model.instructions import Deferred, Form, InstructionSet, Target
from asmvm.model.regions import Region
from asmvm.model.work import Plan, Work
from asmvm.registry.consistency import definition_problems

BUILT_IN = ("asmvm_isa", "asmvm_ascend", "asmvm_pto")
"""The plugins that ship with asmvm. Its tests vouch for their definitions, so start-up need not."""

_HOOKS = ("asmvm_types", "asmvm_instructions", "asmvm_architectures", "asmvm_front_ends")
_PLUGINS_MISTAKE = "the mistake is the plugin's, not this program's; fix the plugin, or tell its author"


class PluginError(Exception):
    """Why a plugin is set aside."""


class Offer(NamedTuple):
    """All that one plugin's hooks returned."""

    types: list[DType]
    groups: list[Iterable[Form] | Deferred]
    chips: list[Architecture]
    front_ends: list[FrontEnd]
    is_built_in: bool


def read_offer(name: str, plugin: object) -> Offer:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin, name)
    implemented = [caller.name for caller in manager.get_hookcallers(plugin) or ()]
    for hook in implemented:
        if hook not in _HOOKS:
            raise PluginError(f"`{hook}` is not a hook; there are {wording.listing(_HOOKS)}")
    for hook in _HOOKS:
        if hasattr(plugin, hook) and hook not in implemented:
            raise PluginError(f"`{hook}` needs the decorator `@hookimpl`")
    if not implemented:
        raise PluginError(f"it has none of the hooks {wording.listing(_HOOKS)}")

    def returned(hook: str, kind: type) -> list[Any]:
        results = [each.function() for each in getattr(manager.hook, hook).get_hookimpls()]
        return [item for result in results for item in _items(hook, result, kind)]

    is_built_in = getattr(plugin, "__name__", None) in BUILT_IN
    groups = returned("asmvm_instructions", object if is_built_in else InstructionSet)
    front_ends = returned("asmvm_front_ends", FrontEnd)
    if not is_built_in:
        groups = [[_GuardedForm(form, name) for form in group] for group in groups]
        front_ends = [_guarded_front_end(front_end, name) for front_end in front_ends]
    types, chips = returned("asmvm_types", DType), returned("asmvm_architectures", Architecture)
    return Offer(types, groups, chips, front_ends, is_built_in)


def _guarded_front_end(front_end: FrontEnd, plugin: str) -> FrontEnd:
    def translate(source: Source, entry: str | None, arch: str | None) -> Translation:
        try:
            translation: object = front_end.translate(source, entry, arch)
            if not isinstance(translation, Translation):
                raise PluginError(f"it must return a `Translation`, not `{type(translation).__name__}`")
        except (Fault, Untranslatable):
            raise
        except Exception as error:  # A plugin's code may raise anything.
            message = f"the `{front_end.suffix}` front end of plugin `{plugin}` failed: {describe(error)}"
            raise Fault("plugin", message, help=_PLUGINS_MISTAKE) from error
        return translation

    return front_end._replace(translate=translate)


def _items(hook: str, result: object, kind: type) -> list[object]:
    expected = f"`{hook}` must return a list of `{kind.__name__}`"
    if isinstance(result, str | InstructionSet) or not isinstance(result, Iterable):
        raise PluginError(f"{expected}, not `{type(result).__name__}`")
    items = list(result)
    for item in items:
        if not isinstance(item, kind):
            raise PluginError(f"{expected}, not of `{type(item).__name__}`")
    return items


def describe(error: BaseException) -> str:
    """An exception in one line, with the last line of the plugin's own code that it passed."""
    if isinstance(error, PluginError):
        return str(error)
    places = [
        (package, f" ({frame.f_code.co_filename}:{line})")
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (package := frame.f_globals.get("__name__", "").partition(".")[0])
        not in ("asmvm", "importlib", "pluggy")
    ]
    place = next((text for package, text in reversed(places) if package == places[0][0]), "")
    cause = error.message if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
    return " ".join(cause.split()) + place


class _GuardedForm(Form):
    """A plugin's form. Its signature is checked at once, and what it raises later names it."""

    def __init__(self, form: Form, plugin: str) -> None:
        super().__init__(
            form.mnemonic, form.family, form.bind, form.pipe, form.domain, form.doc, form.symbol, form.rules
        )
        self._plugin = plugin
        for problem in definition_problems(self):
            raise PluginError(f"the definition of `{form.mnemonic}` is wrong: {problem}")

    def __call__(self, target: Target, values: list[Any]) -> Plan:
        plan: object = self._guarded("definition", super().__call__)(target, values)
        if not isinstance(plan, Work):
            raise self._failure("definition", f"it must return a `Work`, not `{type(plan).__name__}`")
        if not all(
            isinstance(regions, list | tuple) and all(isinstance(region, Region) for region in regions)
            for regions in (plan.inputs, plan.outputs, plan.scratch)
        ):
            raise self._failure("definition", "its inputs, outputs and scratch must be lists of regions")
        if plan.kernel is None and (len(plan.inputs), len(plan.outputs)) != (1, 1):
            raise self._failure("definition", "work with no kernel needs one input and one output")
        kernel = plan.kernel and self._guarded("kernel", plan.kernel)
        # The checker knows the core's own flows by identity.
        is_ours = getattr(plan.flow, "__module__", None) == "asmvm.model.flows"
        flow = plan.flow if is_ours else self._guarded("flow", plan.flow)
        return dataclasses.replace(plan, kernel=kernel, flow=flow)

    def _guarded(self, part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            try:
                return function(*arguments)
            except Fault:
                raise
            except Exception as error:  # A plugin's code may raise anything.
                raise self._failure(part, describe(error)) from error

        return call

    def _failure(self, part: str, cause: str) -> Fault:
        return Fault(
            "plugin",
            f"the {part} of `{self.mnemonic}` in plugin `{self._plugin}` failed: {cause}",
            help=_PLUGINS_MISTAKE,
        )
