"""Reads `.pto`, the text that tile compilers emit, and translates it to assembly."""

from asmvm.front_ends import FrontEnd, Translation
from asmvm.source import Source


def _translate(source: Source, entry: str | None, arch: str | None) -> Translation:
    # Imported here, so that a run of assembly pays nothing for them.
    from asmvm_isa.pto import dialects, translation

    dialects.refuse_others(source)
    return translation.translate(source, entry, arch)


FRONT_END = FrontEnd(".pto", _translate)
