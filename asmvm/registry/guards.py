"""Wraps a plugin's code, so that its mistakes are reported as its own and never as a traceback."""

import dataclasses
import functools
import traceback
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NoReturn

from asmvm.diagnostics.model import Fault
from asmvm.model import flows
from asmvm.model.architecture import Architecture
from asmvm.model.front_ends import FrontEnd, Translation, Untranslatable
from asmvm.model.hosts import Device, Host, HostProgram
from asmvm.model.instructions import Form, Target
from asmvm.model.plans import Plan, ScalarPlan
from asmvm.model.work import Guard, Stackable, Work
from asmvm.program.results import KernelError
from asmvm.registry import consistency

PLUGINS_MISTAKE = "the mistake is the plugin's, not this program's; fix the plugin, or tell its author"
_FUNCTIONS = ("kernel", "convert", "change", "flow", "overlap")
"""The fields of a plan that may hold a plugin's function."""
_fields_of = attrgetter(*(field.name for field in dataclasses.fields(Work)))


class PluginError(Exception):
    """Why a plugin is set aside."""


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


def guarded_front_end(front_end: FrontEnd, plugin: str) -> FrontEnd:
    @functools.wraps(front_end.translate)
    def translate(*arguments: object, **options: object) -> Translation:
        try:
            translation: object = front_end.translate(*arguments, **options)
            if not isinstance(translation, Translation):
                raise PluginError(f"it must return a `Translation`, not `{type(translation).__name__}`")
        except (Fault, Untranslatable):
            raise
        except Exception as error:  # A plugin's code may raise anything.
            message = (
                f"the `{front_end.suffixes[0]}` front end of plugin `{plugin}` failed: {describe(error)}"
            )
            raise Fault("plugin", message, help=PLUGINS_MISTAKE) from error
        return translation

    return front_end._replace(translate=translate)


def guarded_host(host: Host, plugin: str) -> Host:
    def run(program: HostProgram, device: Device) -> int:
        try:
            return host.run(program, device)
        except (Fault, Untranslatable, KernelError, MemoryError, BrokenPipeError):
            raise
        except OSError as error:
            raise Fault("input", f"cannot build or run the program: {error}") from error
        except Exception as error:  # A plugin's code may raise anything.
            message = f"the `{host.suffixes[0]}` host of plugin `{plugin}` failed: {describe(error)}"
            raise Fault("plugin", message, help=PLUGINS_MISTAKE) from error

    return host._replace(run=run)


def guarded_forms(definitions: list[Form], plugin: str) -> list[Form]:
    """The forms of one mnemonic, once their signatures have been checked."""
    for form in definitions:
        for problem in consistency.definition_problems(form):
            raise PluginError(f"the definition of `{form.mnemonic}` is wrong: {problem}")
    return [_GuardedForm(form, definitions, plugin) for form in definitions]


def _outline(work: Work) -> tuple[object, ...]:
    """The length of each field that is a list, and the type of each other."""
    return tuple([len(each) if type(each) is list else type(each) for each in _fields_of(work)])


def _copy(plan: Any) -> Any:
    if type(plan) is Work:
        return Work(*_fields_of(plan))  # Through `vars` it would be three times the size.
    copied = object.__new__(type(plan))
    vars(copied).update(vars(plan))
    return copied


class _GuardedForm(Form):
    """Checks each plan that the definition returns, and guards the functions in it."""

    def __init__(self, form: Form, siblings: list[Form], plugin: str) -> None:
        vars(self).update(vars(form))
        self._siblings, self._plugin = siblings, plugin
        self._reraisers = {part: functools.partial(self._reraise, part) for part in (*_FUNCTIONS, "narrow")}
        self._fits: set[Architecture] = set()
        self._scalar_type: type | None = None
        self._sound_outlines: set[tuple[object, ...]] = set()

    def __call__(self, target: Target, values: list[Any]) -> Plan:
        try:
            if target.arch not in self._fits:
                self._must_fit(target.arch)
            plan = Form.__call__(self, target, values)
        except Exception as error:  # A plugin's code may raise anything.
            self._reraise("definition", error)
        # A scalar access may be bound at each issue and has no function, so the first vouches for the rest.
        if type(plan) is not self._scalar_type:
            plan = self._checked(plan, target)
            self._scalar_type = type(plan) if isinstance(plan, ScalarPlan) else None
        return plan

    def _must_fit(self, arch: Architecture) -> None:
        """A deferred definition cannot be compared with a chip any sooner."""
        for problem in consistency.misfits(arch, self._siblings):
            raise PluginError(f"on {arch.name}, {problem}")
        self._fits.add(arch)

    def _checked(self, plan: Any, target: Target) -> Any:
        # A loop may bind a work on every trip, so the first of each outline vouches for the rest.
        outline = _outline(plan) if type(plan) is Work else ()
        if outline not in self._sound_outlines:
            for problem in consistency.plan_problems(plan, self, target):
                raise self._failure("definition", problem)
            if outline:
                self._sound_outlines.add(outline)
        guarded: dict[str, object] = {}
        for part in _FUNCTIONS:
            function = getattr(plan, part, None)
            # The checker knows the core's own flows by identity.
            if callable(function) and getattr(function, "__module__", None) != flows.__name__:
                guarded[part] = self._guarded(part, function)
        if narrow := getattr(plan, "narrow", None):
            guarded["narrow"] = lambda index: self._checked(self._guarded("narrow", narrow)(index), target)
        if guarded:  # A definition may return one record many times, so that must not change.
            plan = _copy(plan)
            for part, function in guarded.items():
                object.__setattr__(plan, part, function)
        return plan

    def _guarded(self, part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        if isinstance(function, Stackable):
            single, stacked = self._guarded(part, function.single), function.for_layers
            if stacked is None:
                return Stackable(single)
            return Stackable(single, lambda n: self._guarded(part, self._guarded(part, stacked)(n)))
        return Guard(function, self._reraisers[part]).call

    def _reraise(self, part: str, error: Exception) -> NoReturn:
        if isinstance(error, Fault | MemoryError):
            raise error
        raise self._failure(part, describe(error)) from error

    def _failure(self, part: str, cause: str) -> Fault:
        message = f"the {part} of `{self.mnemonic}` in plugin `{self._plugin}` failed: {cause}"
        return Fault("plugin", message, help=PLUGINS_MISTAKE)
