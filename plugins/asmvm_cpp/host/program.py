"""Builds a host program and runs it."""

import contextlib
import os
import tempfile
from pathlib import Path

from asmvm.plugin import Device, Fault, HostProgram, Source
from asmvm_cpp.compiler.builds import chip_macros, require_same_chip
from asmvm_cpp.compiler.libraries import Library
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.host import building, requests


def run(program: HostProgram, device: Device) -> int:
    if os.name != "posix":
        raise Fault(
            "not-modelled", "host programs run only on Linux and macOS", help="use `asmvm run`, or WSL"
        )
    chip_macros(program.arch, None)  # It refuses a chip that the headers do not know.
    require_same_chip(program.arch, program.defines)
    library = None if program.library is None else Library(program.library, program.arch)
    texts = [Path(file).read_text("utf-8", "replace") for file in program.files]
    units = [
        Sources(Source(*each), program.include, library) for each in zip(program.files, texts, strict=True)
    ]
    mains = {unit.path: unit.main for unit in units}
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="asmvm-")))
        executable = building.build(program, units, scratch)
        if executable.parent != scratch:
            stack.close()  # Then nothing is left even if asmvm is killed outright.
        return requests.serve(
            executable, program, device, lambda path: mains.get(path) or units[0].read(path)
        )
