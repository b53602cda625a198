"""Reads `.pto`, the text that tile compilers emit, and translates it to assembly."""

from asmvm.plugin import FrontEnd, Request, Source, Translation, hookimpl


def _translate(source: Source, entry: str | None, arch: str | None, request: Request) -> Translation:
    # Imported here, so that a run of assembly pays nothing for them.
    from asmvm_pto import dialects, translation

    dialects.refuse_others(source)
    return translation.translate(source, entry, arch, request)


@hookimpl
def asmvm_front_ends() -> list[FrontEnd]:
    return [FrontEnd(".pto", _translate)]
