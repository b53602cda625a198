"""Everything that a plugin needs, and all that it may rely on. docs/plugins.md is the guide."""

from asmvm import registry as _registry
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location, Source
from asmvm.model import flows, measures
from asmvm.model.architecture import Architecture, CoreKind, RegisterFile, Space, op_table
from asmvm.model.costs import Costs
from asmvm.model.dtypes import Array, DType
from asmvm.model.front_ends import FrontEnd, Line, Translation, Untranslatable
from asmvm.model.hooks import hookimpl
from asmvm.model.instructions import BY_PATH, InstructionSet, Rules, RulesOfChip, Takes, Target
from asmvm.model.layout import BLOCK_BYTES, FRACTAL_ROWS
from asmvm.model.references import Reference, Tensor, Tile, common_shape
from asmvm.model.regions import Region
from asmvm.model.rules import (
    DEBUG_ASSERT,
    Different,
    Either,
    MultipleOf,
    OneOf,
    Rule,
    Same,
    SumOf,
    Within,
    when,
)
from asmvm.model.work import Steps, Work, move
from asmvm.registry.consistency import NotModelled

__all__ = [
    "BLOCK_BYTES",
    "BY_PATH",
    "DEBUG_ASSERT",
    "FRACTAL_ROWS",
    "Architecture",
    "Array",
    "CoreKind",
    "Costs",
    "DType",
    "Different",
    "Either",
    "Fault",
    "FrontEnd",
    "InstructionSet",
    "Line",
    "Location",
    "MultipleOf",
    "NotModelled",
    "OneOf",
    "Reference",
    "Region",
    "RegisterFile",
    "Rule",
    "Rules",
    "RulesOfChip",
    "Same",
    "Source",
    "Space",
    "Steps",
    "SumOf",
    "Takes",
    "Target",
    "Tensor",
    "Tile",
    "Translation",
    "Untranslatable",
    "Within",
    "Work",
    "built_in",
    "common_shape",
    "flows",
    "hookimpl",
    "measures",
    "move",
    "op_table",
    "when",
]


def built_in(name: str) -> Architecture:
    """A chip that ships with asmvm, by name or alias, to `derive` another from."""
    return _registry.built_in().architecture(name)
