"""`asmvm examples`: the packaged programs."""

import os
from pathlib import Path

import click

from asmvm import registry
from asmvm.cli import terminal
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import packaged_programs


def packaged() -> dict[str, Path]:
    """Each program by its name, such as `rowsum`; those in folders, and then other languages, come last."""
    root = packaged_programs()
    suffixes = {".asm", *registry.installed().front_ends}
    found = (path for path in root.rglob("*") if path.suffix in suffixes)
    paths = sorted(found, key=lambda path: (path.suffix, len(path.parts), path))
    return {path.relative_to(root).with_suffix("").as_posix(): path for path in paths}


@click.command("examples")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the packaged programs, or print one.

    Run one with `asmvm run NAME`, or copy it with `asmvm examples NAME > mine.asm`. Those under
    `cpp/` are C++, so their copies end in `.cpp`.
    """
    programs = packaged()
    if name is None:
        terminal.show_table([(each, _summary(path)) for each, path in programs.items()])
    elif path := programs.get(os.path.splitext(name)[0]):
        click.echo(path.read_bytes(), nl=False)
    else:
        hint = wording.suggestion(name, programs) or "`asmvm examples` lists them"
        raise Fault("name", f"there is no example `{name}`", help=hint)


def _summary(path: Path) -> str:
    return path.read_text("utf-8").partition("\n")[0].lstrip(";/ ")
