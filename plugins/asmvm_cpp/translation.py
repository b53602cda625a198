"""Translates a C++ file to assembly."""

import re
from collections.abc import Mapping, Sequence

from asmvm.plugin import POINTEES, Fault, Request, Source, Translation, wording
from asmvm_cpp.compiler import headers
from asmvm_cpp.compiler.builds import DEFAULT_ARCH, build, require_same_chip
from asmvm_cpp.compiler.libraries import Library
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.spelling import AscendCSpelling, CppSpelling


def translate(source: Source, entry: str | None, arch: str | None, request: Request) -> Translation:
    chip = request.architecture(arch or DEFAULT_ARCH)
    require_same_chip(chip, request.defines)
    library = None if request.library is None else Library(request.library, chip)
    sources = Sources(source, request.include, library)
    others = [Sources(each, request.include, library) for each in request.link]
    defines = dict(request.defines)
    pointees = _count_of_pointees(defines.pop(POINTEES, 0))
    built = build(sources, entry, chip, defines, _with_memories, others)
    # Imported here, so that the compiler's errors come no later than they must.
    from asmvm_cpp.lowering import Build, lower

    symbol = built.entry.symbol.strip('"')
    builds = {kind: Build(ir, symbol) for kind, ir in built.ir.items()}
    settings = [".sync ascendc"] * sources.is_ascend_c
    translation = lower(builds, chip, sources.read, settings, built.vector_cores, pointees)
    uses_library = any(each.includes_library for each in (sources, *others))
    level = _level(library, is_used=uses_library) if library else []
    return translation._replace(
        notes=[*level, *_unused(defines, [sources, *others], library), *built.notes, *translation.notes],
        files=[*translation.files, *(each.name for each in sources.files.values() if each is not source)],
        library=library.root * uses_library if library else None,
        defines=list(request.defines),
        spelling=(AscendCSpelling if sources.is_ascend_c else CppSpelling)(chip),
        function=built.entry.name.partition("<")[0].rpartition("::")[2],
    )


def _count_of_pointees(given: object) -> int:
    if not re.fullmatch("[0-9]{1,3}", str(given)):
        hint = "it counts the buffers to which only pointers in memory lead"
        raise Fault("input", f"{POINTEES} must be a whole number below 1000, not `{given}`", help=hint)
    return int(str(given))


def _unused(defines: Mapping[str, object], units: Sequence[Sources], library: Library | None) -> list[str]:
    """A misspelt macro would leave the kernel's defaults to be checked, with no sign of it."""
    texts = [*(source.text for unit in units for source in unit.files.values()), *map(str, defines.values())]
    unused = [
        f"`{name}`"
        for name in defines
        if not any(re.search(rf"\b{name}\b", text) for text in texts) and not headers.depend_on(name, library)
    ]
    return [f"no use for {wording.listing(unused)} from `-D`, which no file names"] if unused else []


def _level(library: Library, *, is_used: bool) -> list[str]:
    name = library.layout.name
    if not is_used:
        return [f"asmvm's headers, since the kernel includes nothing of the library {name}"]
    cause = f"since asmvm does not recognise that part of this version of {name}"
    losses = (f"{loss}, {cause}" for loss in library.losses)
    return [f"the library {name} in {library.root}, in place of asmvm's headers", *losses]


def _with_memories(ir: str, entry: str) -> str:
    from asmvm_cpp.lowering.memory.spaces import with_memories

    return with_memories(ir, entry)
