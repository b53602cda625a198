"""The hooks that a plugin implements. Plugins are found in the entry-point group `asmvm`."""

from collections.abc import Iterable

import pluggy

from asmvm.diagnostics.codes import Code
from asmvm.model.architecture import Architecture
from asmvm.model.dtypes import DType
from asmvm.model.fixes import Spelling
from asmvm.model.front_ends import FrontEnd
from asmvm.model.hosts import Host
from asmvm.model.instructions import Deferred, InstructionSet

PROJECT = "asmvm"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def asmvm_types() -> Iterable[DType]:
    """Element types."""
    raise NotImplementedError


@hookspec
def asmvm_instructions() -> Iterable[InstructionSet | Deferred]:
    """Instructions. An architecture offers one by naming it in its op set."""
    raise NotImplementedError


@hookspec
def asmvm_architectures() -> Iterable[Architecture]:
    """Chips."""
    raise NotImplementedError


@hookspec
def asmvm_spellings() -> Iterable[Spelling]:
    """How assembly writes what helps and `sync` propose. One plugin gives it, with the flag instructions."""
    raise NotImplementedError


@hookspec
def asmvm_front_ends() -> Iterable[FrontEnd]:
    """Other languages, each chosen by the suffix of a file."""
    raise NotImplementedError


@hookspec
def asmvm_hosts() -> Iterable[Host]:
    """Builders of whole programs for `asmvm exec`, each chosen by the suffix of the files."""
    raise NotImplementedError


@hookspec
def asmvm_codes() -> Iterable[Code]:
    """Diagnostic codes. It is called only when one is explained, waived or marked."""
    raise NotImplementedError
