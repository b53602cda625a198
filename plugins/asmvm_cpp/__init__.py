"""Compiles C++ kernels with clang, and translates them to assembly."""

from asmvm.plugin import FrontEnd, Request, Source, Translation, hookimpl


def _translate(source: Source, entry: str | None, arch: str | None, request: Request) -> Translation:
    # Imported here, so that a run of assembly pays nothing for it.
    from asmvm_cpp import translation

    return translation.translate(source, entry, arch, request)


@hookimpl
def asmvm_front_ends() -> list[FrontEnd]:
    return [FrontEnd((".cpp", ".cc", ".cxx", ".cce"), _translate)]
