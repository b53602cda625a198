"""Everything that a plugin needs, and all that it may rely on. docs/plugins.md is the guide."""

from asmvm import limits
from asmvm import registry as _registry
from asmvm.diagnostics import wording
from asmvm.diagnostics.codes import Code, Example, read_codes
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.source import Location, Source
from asmvm.model import arithmetic, fixes, flows, measures, plans
from asmvm.model.architecture import SCALAR_PIPE, Architecture, CoreKind, RegisterFile, Space, op_table
from asmvm.model.controls import ControlRegister, SetControl
from asmvm.model.costs import Costs
from asmvm.model.dtypes import I64, Array, DType
from asmvm.model.front_ends import POINTEES, FrontEnd, Line, Request, Translation, Untranslatable
from asmvm.model.hooks import hookimpl
from asmvm.model.hosts import Device, Host, HostProgram, Launch
from asmvm.model.instructions import (
    BY_PATH,
    Deferred,
    InstructionSet,
    PipeName,
    PipeOrAll,
    Rules,
    RulesOfChip,
    Sets,
    Takes,
    Target,
    TileName,
)
from asmvm.model.layout import BLOCK_BYTES, FRACTAL_ROWS, Layout, lay_out
from asmvm.model.references import Element, Reference, Tensor, Tile, common_shape
from asmvm.model.regions import Region
from asmvm.model.register_work import (
    AccessKind,
    Address,
    Advance,
    Compute,
    Count,
    Fence,
    Flush,
    Lanes,
    Load,
    Scattered,
    Store,
)
from asmvm.model.rules import (
    DEBUG_ASSERT,
    Different,
    Either,
    MultipleOf,
    OneOf,
    Remarks,
    Rule,
    Same,
    SumOf,
    Within,
    when,
)
from asmvm.model.symbols import DeclaredTile, MaskRegister, Queue, Register, VectorRegister
from asmvm.model.work import Handshake, Rebind, Stackable, Steps, Work, move
from asmvm.program.binding import misalignment
from asmvm.registry.consistency import NotModelled
from asmvm.syntax.parser import stray_character

__all__ = [
    "BLOCK_BYTES",
    "BY_PATH",
    "DEBUG_ASSERT",
    "FRACTAL_ROWS",
    "I64",
    "POINTEES",
    "SCALAR_PIPE",
    "AccessKind",
    "Address",
    "Advance",
    "Architecture",
    "Array",
    "Code",
    "Compute",
    "ControlRegister",
    "CoreKind",
    "Costs",
    "Count",
    "DType",
    "DeclaredTile",
    "Deferred",
    "Device",
    "Diagnostic",
    "Different",
    "Either",
    "Element",
    "Example",
    "Fault",
    "Fence",
    "Flush",
    "FrontEnd",
    "Handshake",
    "Host",
    "HostProgram",
    "InstructionSet",
    "Lanes",
    "Launch",
    "Layout",
    "Line",
    "Load",
    "Location",
    "MaskRegister",
    "MultipleOf",
    "NotModelled",
    "OneOf",
    "PipeName",
    "PipeOrAll",
    "Queue",
    "Rebind",
    "Reference",
    "Region",
    "Register",
    "RegisterFile",
    "Remarks",
    "Request",
    "Rule",
    "Rules",
    "RulesOfChip",
    "Same",
    "Scattered",
    "SetControl",
    "Sets",
    "Source",
    "Space",
    "Stackable",
    "Steps",
    "Store",
    "SumOf",
    "Takes",
    "Target",
    "Tensor",
    "Tile",
    "TileName",
    "Translation",
    "Untranslatable",
    "VectorRegister",
    "Within",
    "Work",
    "arithmetic",
    "built_in",
    "common_shape",
    "fixes",
    "flows",
    "hookimpl",
    "lay_out",
    "limits",
    "measures",
    "misalignment",
    "move",
    "op_table",
    "plans",
    "read_codes",
    "stray_character",
    "when",
    "wording",
]


def built_in(name: str) -> Architecture:
    """A chip that ships with asmvm, by name or alias, to `derive` another from."""
    return _registry.built_in().architecture(name)
