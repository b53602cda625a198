"""Compiles C++ kernels with clang, and translates them to assembly."""

from asmvm.plugin import Device, FrontEnd, Host, HostProgram, Request, Source, Translation, hookimpl

_SUFFIXES = (".cpp", ".cc", ".cxx", ".cce", ".asc")


def _translate(source: Source, entry: str | None, arch: str | None, request: Request) -> Translation:
    # Imported here, so that a run of assembly pays nothing for it.
    from asmvm_cpp import translation

    return translation.translate(source, entry, arch, request)


def _run(program: HostProgram, device: Device) -> int:
    from asmvm_cpp.host import program as host

    return host.run(program, device)


@hookimpl
def asmvm_hosts() -> list[Host]:
    return [Host(_SUFFIXES, _run)]


@hookimpl
def asmvm_front_ends() -> list[FrontEnd]:
    return [FrontEnd(_SUFFIXES, _translate)]
