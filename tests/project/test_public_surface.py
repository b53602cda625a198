"""Everything that users may rely on is listed in public_surface.txt, so that no change to it is an accident.

After a deliberate change: python tests/project/test_public_surface.py > tests/project/public_surface.txt
"""

import dataclasses
import importlib
import inspect
import re
import tomllib
from pathlib import Path
from unittest import mock

import click
import pytest

import asmvm
from asmvm import cli, pytest_plugin
from asmvm.cli.outcome import Status
from asmvm.model import hooks
from asmvm.registry import catalog
from asmvm.syntax.statements import STATEMENTS
from asmvm.tools.debugger import commands

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))

CALL, EVERY = "()", "*"
PROMISED = {
    "Debugger": "() *",
    "Diagnostic": "code severity message file line column help notes count as_json",
    "Kernel": "*",
    "KernelError": "",
    "Note": "message file line column as_json",
    "Result": "*",
    "Architecture": "() derive trait",
    "Fault": "() located",
    "InstructionSet": "() define family",
    "Reference": "shaped flat strided picked",
    "Region": "",
    "Remarks": "",
    "Source": "name text lines",
    "Target": "arch mnemonic",
    "Tensor": "",
    "Tile": "",
    "DType": "() scalar",
}
"""What is public of each class; of any other, the constructor alone. The rest serves asmvm itself."""


def parameters(function):
    """Without annotations, which each version of Python and numpy spells in its own way."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = str(inspect.Signature([each for each in bare if each.name != "self"]))
    return re.sub(r"<function (?:\S+\.)?(\S+) at \w+>", r"\1", text)


def members(kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return sorted({name for name in (*dir(kind), *fields) if not name.startswith("_")})


def described(name, thing):
    if inspect.isfunction(thing):
        yield name + parameters(thing)
    elif inspect.ismodule(thing):
        functions = inspect.getmembers(thing, inspect.isfunction)
        for word, function in functions:
            if function.__module__ == thing.__name__ and not word.startswith("_"):
                yield f"{name}.{word}{parameters(function)}"
    elif inspect.isclass(thing) and thing.__module__.startswith("asmvm"):
        promised = PROMISED.get(thing.__name__, CALL).split()
        yield name + (parameters(thing) if CALL in promised else "")
        assert set(promised) <= {CALL, EVERY, *members(thing)}, f"{name} has lost a member"
        for word in members(thing):
            if word in promised or EVERY in promised:
                member = getattr(thing, word, None)
                yield f"{name}.{word}{parameters(member) if inspect.isfunction(member) else ''}"
    else:
        yield name


def python_names():
    for module in map(importlib.import_module, ("asmvm", "asmvm.plugin", "asmvm.testing")):
        for name in sorted(module.__all__):
            yield from described(f"{module.__name__}.{name}", getattr(module, name))


def command_lines():
    context = click.Context(cli._asmvm)
    named = {f"asmvm {name}": cli._asmvm.get_command(context, name) for name in cli._COMMANDS}
    for name, command in {"asmvm": cli._asmvm, **named}.items():
        words = [
            "/".join(each.opts + each.secondary_opts) if isinstance(each, click.Option) else each.name.upper()
            for each in command.params
        ]
        yield " ".join([name, *sorted(words, key=lambda word: (word[0] == "-", word))])


def pytest_settings():
    parser = mock.Mock()
    pytest_plugin.pytest_addoption(parser)
    return [call.args[0] for call in (*parser.getgroup().addoption.mock_calls, *parser.addini.mock_calls)]


def directives():
    """As the assembler lists them for one that it does not know."""
    with pytest.raises(asmvm.KernelError) as refusal:
        asmvm.assemble(".zzzzzzzz")
    return sorted(re.findall(r"\.\w+", refusal.value.diagnostics[0].help))


def surface():
    sections = {
        "Python": python_names(),
        "Hooks": [name + parameters(hook) for name, hook in vars(hooks).items() if name.startswith("asmvm_")],
        "Commands": command_lines(),
        "Settings of pytest": pytest_settings(),
        "Exit statuses": [f"{status.value} {status.name.lower()}" for status in Status],
        "Debugger commands": sorted(" ".join([each.name, *each.aliases]) for each in commands.TABLE),
        "Directives": directives(),
        "Statements": sorted(STATEMENTS),
        "Diagnostic codes": sorted(f"{code} {entry.severity}" for code, entry in catalog.entries().items()),
    }
    return "\n\n".join("\n".join([f"# {title}", *lines]) for title, lines in sections.items())


def test_the_surface_is_as_pinned():
    pinned = (Path(__file__).parent / "public_surface.txt").read_text(encoding="utf-8")
    assert " at 0x" not in pinned, "an address differs from run to run"
    assert surface().splitlines() == pinned.splitlines(), __doc__


if __name__ == "__main__":
    print(surface())
