"""Reads a program, through the front end for its suffix if there is one."""

import inspect
import os

from asmvm.assembler.builder import Settings
from asmvm.assembler.files import read_source
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location, Source
from asmvm.model.front_ends import Request, Translated, Untranslatable
from asmvm.program.results import BadCall, KernelError
from asmvm.registry import Registry
from asmvm.support.collector import collecting_seldom


def read_program(
    path: str | os.PathLike[str], entry: str | None, settings: Settings, registry: Registry
) -> tuple[Source, Settings]:
    """A file's assembly, and the settings without the defines that its front end took."""
    source = Source(os.fspath(path), "")
    try:
        source = read_source(path)
        for folder in settings.include:
            if not os.path.isdir(folder):
                raise Fault("input", f"there is no folder `{folder}` to include from", help="check the path")
    except Fault as fault:
        raise BadCall([fault.located(Location(source))]) from None
    return translate(source, entry, settings, registry)


def translate(
    source: Source, entry: str | None, settings: Settings, registry: Registry
) -> tuple[Source, Settings]:
    try:
        front_end = registry.front_ends.get(os.path.splitext(source.name)[1].lower())
        if front_end is None and entry is not None:
            hint = f"leave it out; it picks a function of a {wording.listing(registry.front_ends, 'or')} file"
            raise Fault("input", "assembly has no entry to choose", help=hint)
        if front_end is None and settings.library is not None:
            raise no_library("assembly")
        if front_end is None:
            return source, settings
        arch = settings.arch and registry.architecture(settings.arch).name
        link = [read_source(each) for each in settings.link]
    except Fault as fault:
        raise BadCall([fault.located(Location(source))]) from None
    request = Request(
        dict(settings.defines),
        settings.include,
        registry.architecture,
        registry.instructions,
        link,
        settings.library,
    )
    optional = {"request": request} if "request" in inspect.signature(front_end.translate).parameters else {}
    try:
        with collecting_seldom():
            translation = front_end.translate(source, entry, arch, **optional)
        if settings.library is not None and translation.library is None:
            raise no_library(f"`{source.name}`")
    except Fault as fault:
        found = [fault.located(Location(source))]
    except Untranslatable as refusal:
        found = refusal.diagnostics
    else:
        left = {name: value for name, value in settings.defines.items() if name not in translation.defines}
        return Translated(source, translation, entry, request.defines), settings._replace(defines=left)
    raise (BadCall if any(each.code == "input" for each in found) else KernelError)(found)


def no_library(what: str) -> Fault:
    return Fault("input", f"{what} does not run through a library", help="leave it out; it is for C++")
