"""`asmvm new-arch`: start a plugin package. Its files are in new_arch.toml."""

import importlib.util
import os
import re
import shlex
import tempfile
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from string import Template

import click

from asmvm import registry
from asmvm.cli import terminal
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import Architecture
from asmvm.registry.consistency import EVERY_ARCHITECTURE

_NAME = re.compile(r"[a-z0-9]([a-z0-9_-]{0,30}[a-z0-9])?", re.ASCII | re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,18}")


@click.command("new-arch")
@click.argument("name")
@click.option("--like", metavar="ARCH", help="The built-in architecture to start from, if not the default.")
@click.option("--dir", "parent", metavar="D", default=".", help="Where to put the package's folder.")
def command(name: str, like: str | None, parent: str) -> None:
    """Start a plugin package that adds an architecture.

    It is written to the new folder asmvm-NAME, ready for `pip install`.
    """
    slug = re.sub("[-_]+", "_", name.lower())
    module, project = f"asmvm_{slug}", f"asmvm-{slug.replace('_', '-')}"
    _check_name(name, module)
    base = registry.built_in().architecture(like)
    folder = Path(parent, project)
    _write_whole(folder, _files(name, module, project, base))
    # Without a slash, pip would take the folder for the name of a published package.
    path = shlex.quote(str(folder) if folder.is_absolute() else os.path.join(".", folder))
    terminal.say(f"Wrote {folder}; the chip is described in src/{module}/__init__.py. Next:\n")
    for step in (f"pip install -e {path} pytest", f"pytest {path}", f"asmvm archs {name}"):
        terminal.say(f"    {step}")


def _check_name(name: str, module: str) -> None:
    if not _NAME.fullmatch(name):
        raise Fault(
            "input",
            f"{name!r} cannot name an architecture",
            help="use up to 32 ASCII letters and digits, with `-` or `_` between them, such as `my-npu`",
        )
    owners = {
        word.lower(): f"it means architecture {chip.name}"
        for chip in registry.installed().architectures.values()
        for word in (chip.name, *chip.aliases)
    } | {EVERY_ARCHITECTURE: "it means every architecture"}
    reason = owners.get(name.lower())
    if not reason and importlib.util.find_spec(module):
        reason = f"there is already a package `{module}`"
    if reason:
        raise Fault("name", f"the name `{name}` is taken: {reason}", help="choose another name")


def _files(name: str, module: str, project: str, base: Architecture) -> dict[str, str]:
    space, (path, pipe) = base.spaces[0], next(iter(base.paths.items()))
    typed = [(op, types[:1]) for op, types in (base.ops or {}).items() if types]
    (changed, types), (removed, _), *_ = typed or [("MNEMONIC", ("f32",)), ("OTHER", ())]
    size = f"{space.size // 1024} * 1024" if space.size % 1024 == 0 else space.size
    values = {
        "name": name,
        "module": module,
        "project": project,
        "like": base.name,
        "number": int(name) if _NUMBER.fullmatch(name) else 0,
        "space": f'Space("{space.name}", {size})',
        "ops": repr({changed: types, removed: None}).replace("'", '"'),
        "paths": repr({path: pipe, next(reversed([*base.paths])): None}).replace("'", '"'),
        "kernel": resources.files("asmvm.programs").joinpath("new_arch/double.asm").read_text("utf-8"),
    }
    templates = tomllib.loads(resources.files("asmvm.cli").joinpath("new_arch.toml").read_text("utf-8"))
    return {
        Template(path).substitute(values): Template(text).substitute(values)
        for path, text in templates.items()
    }


def _write_whole(folder: Path, files: Mapping[str, str]) -> None:
    if os.path.lexists(folder):
        raise Fault("input", f"`{folder}` already exists", help="move it away, or choose a place with --dir")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".asmvm-") as scratch:
            draft = Path(scratch, folder.name)
            for path, text in files.items():
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).write_text(text, "utf-8")
            draft.rename(folder)
    except OSError as error:
        message = f"cannot write `{folder}`: {error.strerror or error}"
        raise Fault("input", message, help="give --dir a folder that you can write to") from error
