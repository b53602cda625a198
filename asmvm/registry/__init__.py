"""Gathers what the plugins provide. A broken plugin is set aside, and the others still work."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.metadata import EntryPoint, distribution, entry_points

from asmvm.diagnostics import wording
from asmvm.diagnostics.codes import Code, read_codes
from asmvm.diagnostics.model import Fault
from asmvm.model import hooks
from asmvm.model.architecture import Architecture
from asmvm.model.dtypes import DType
from asmvm.model.fixes import Spelling
from asmvm.model.front_ends import FrontEnd
from asmvm.model.hosts import Host
from asmvm.model.instructions import Form
from asmvm.registry import consistency
from asmvm.registry.guards import PluginError, describe
from asmvm.registry.instructions import Instructions
from asmvm.registry.validation import Plugin
from asmvm.syntax.statements import STATEMENTS

_MOST_PROBLEMS = 5


class Registry:
    """Types, instructions, architectures and front ends, each under its name or suffix in lower case."""

    def __init__(self, plugins: Mapping[str, Callable[[], object]]) -> None:
        """`plugins` maps each plugin's name to a function that imports it."""
        self.types: dict[str, DType]
        self.instructions: Instructions
        self.architectures: dict[str, Architecture]
        self.front_ends: dict[str, FrontEnd]
        self.hosts: dict[str, Host]
        self.problems: dict[str, str] = {}
        """Why each plugin that was set aside was."""
        self._plugins: dict[str, Plugin] = {}
        for name, load in plugins.items():
            with self._setting_aside(name):
                self._plugins[name] = Plugin(name, load())
        # Starting again leaves nothing of a plugin that failed halfway, nor of one that relied on it.
        while not self._gather():
            pass

    @contextlib.contextmanager
    def _setting_aside(self, name: str, outcome: str = "was not loaded") -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:  # A plugin's code may raise anything.
            self.problems[name] = f"plugin `{name}` {outcome}: {describe(error)}"

    def _gather(self) -> bool:
        """Fill the tables from the plugins that have not failed; stop and say no if another does."""
        self.types, self.instructions, self.architectures, self.front_ends = {}, Instructions(), {}, {}
        self.hosts = {}
        sound = {name: plugin for name, plugin in self._plugins.items() if name not in self.problems}
        self.assembly = next((each for plugin in sound.values() for each in plugin.spellings), Spelling())
        # A chip may name the types and instructions of any plugin, so all of those come first.
        for add in (self._add_instructions, self._add_architectures, self._add_front_ends, self._add_hosts):
            for name, plugin in sound.items():
                with self._setting_aside(name):
                    add(plugin)
                if name in self.problems:
                    return False
        return True

    def _add_instructions(self, plugin: Plugin) -> None:
        spellings = [(word.lower(), dtype) for dtype in plugin.types for word in (dtype.name, *dtype.aliases)]
        _must_be_new("type", [word for word, _ in spellings], self.types)
        self.types.update(spellings)
        for group in plugin.groups:
            self.instructions.add(plugin.name, group)

    def _add_architectures(self, plugin: Plugin) -> None:
        for chip in plugin.chips:
            _must_be_sound(chip, consistency.malformations(chip))
        taken = {word for chip in self.architectures.values() for word in _names(chip)}
        aliases = {alias.lower() for chip in plugin.chips for alias in chip.aliases}
        _must_be_new("architecture", [*(chip.name.lower() for chip in plugin.chips), *sorted(aliases)], taken)
        for chip in plugin.chips:
            _must_be_sound(chip, consistency.inconsistencies(chip, self.types))
            _must_be_sound(chip, self._op_set_problems(chip))
        self.architectures.update((chip.name.lower(), chip) for chip in plugin.chips)

    def _add_front_ends(self, plugin: Plugin) -> None:
        pairs = [(suffix, each) for each in plugin.front_ends for suffix in each.suffixes]
        suffixes = [suffix for suffix, _ in pairs]
        for suffix in suffixes:
            if suffix in (".asm", ".inc") or not suffix.startswith("."):
                raise PluginError(f"`{suffix}` cannot be a front end's suffix; give one such as `.mine`")
        _must_be_new("front end", suffixes, self.front_ends)
        self.front_ends.update(pairs)

    def _add_hosts(self, plugin: Plugin) -> None:
        pairs = [(suffix.lower(), host) for host in plugin.hosts for suffix in host.suffixes]
        _must_be_new("host", [suffix for suffix, _ in pairs], self.hosts)
        self.hosts.update(pairs)

    def _op_set_problems(self, chip: Architecture) -> Iterator[str]:
        """All that can be found without an import. The rest is checked when an instruction is first used."""
        listed = {op for other in self.architectures.values() for op in other.ops or ()}
        excused = listed | {*chip.trait(consistency.NotModelled).mnemonics, *STATEMENTS}
        at_hand = self.instructions.at_hand()
        for op in self.instructions.not_deferred(set(chip.ops or ()) - excused):
            if not (forms := self.instructions.get(op.lower())):
                hint = wording.suggestion(op, listed) or "define it, or list it in the trait `NotModelled`"
                yield f"its op set names `{op}`, which no plugin defines ({hint})"
            elif forms[0].mnemonic != op:
                yield f"its op set names `{op}`, which is spelled `{forms[0].mnemonic}`"
        for op in self.instructions.not_deferred(set(chip.rules)):
            yield from consistency.idle_rules(chip, op, at_hand.get(op.lower(), ()))
        for forms in at_hand.values():
            if forms[0].mnemonic in (chip.ops or ()):
                yield from consistency.misfits(chip, forms)

    @functools.cached_property
    def codes(self) -> dict[str, Code]:
        """The core's diagnostic codes, and then the plugins'. Most runs never ask for them."""
        codes = {code.name: code for code in read_codes("asmvm.diagnostics")}
        for name, plugin in self._plugins.items():
            if name not in self.problems:
                with self._setting_aside(name, "registered no codes"):
                    codes = functools.reduce(_with_code, plugin.call("asmvm_codes", Code), codes)
        return codes

    def architecture(self, name: str | None = None) -> Architecture:
        """The chip of that name or alias, or the default. An alias that two chips share is refused."""
        if name is None:
            for chip in sorted(self.architectures.values(), key=lambda chip: not chip.is_default):
                return chip
            raise Fault("plugin", "no plugin adds an architecture", help="\n".join(self.problems.values()))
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
        for plugin in self._plugins.values():
            if plugin.name in self.problems and any(
                str(chip.name).lower() == name.lower() for chip in plugin.chips
            ):
                raise Fault(
                    "name",
                    f"architecture `{name}` cannot be used, because {self.problems[plugin.name]}",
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
        return [dtype for dtype in dict.fromkeys(self.types.values()) if self.takes(form, dtype, arch)]

    def takes(self, form: Form, dtype: DType, arch: Architecture) -> bool:
        """An architecture that offers everything takes an encoded type only where some chip does."""
        if dtype.is_encoded and arch.ops is None:
            return any(
                form.takes(dtype, chip) for chip in self.architectures.values() if chip.ops is not None
            )
        return form.takes(dtype, arch)


def _names(chip: Architecture) -> list[str]:
    return [word.lower() for word in (chip.name, *chip.aliases)]


def _with_code(codes: dict[str, Code], code: Code) -> dict[str, Code]:
    if not (known := codes.get(code.name)):
        if not (code.title and re.fullmatch(r"[a-z][a-z0-9-]*", code.name)):
            raise PluginError(f"the code `{code.name}` needs a title, and a name of lower-case words and `-`")
        return codes | {code.name: code}
    texts = {
        field: text for field in ("title", "cause", "remedy", "example") if (text := getattr(code, field))
    }
    if any(getattr(known, field) for field in texts):
        raise PluginError(f"there is already a code named `{code.name}`")
    return codes | {code.name: known._replace(**texts)}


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


def _shipped() -> list[EntryPoint]:
    return [entry for entry in distribution(hooks.PROJECT).entry_points if entry.group == hooks.PROJECT]


@functools.cache
def built_in() -> Registry:
    """The registry of the plugins that ship with asmvm, which others may consult while they are imported."""
    return Registry({entry.value: entry.load for entry in _shipped()})


@functools.cache
def installed() -> Registry:
    """The registry of the installed plugins. Of two that claim a name the first keeps it, so ours lead."""
    found = [*_shipped(), *sorted(entry_points(group=hooks.PROJECT), key=lambda entry: entry.name)]
    return Registry({entry.value: entry.load for entry in found})
