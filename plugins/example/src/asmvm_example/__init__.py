"""An example plugin: the chip `sparrow`, and the instruction TCLAMP."""

from asmvm.plugin import Architecture, InstructionSet, Space, built_in, hookimpl
from asmvm_example.clamp import instructions

SPARROW = built_in("3510").derive(
    "sparrow",
    "a small 3510 with TCLAMP and without TDIV",
    spaces=(Space("ub", 64 * 1024, alignment=64),),
    event_ids=4,
    ops={"TCLAMP": ("f16", "f32"), "TDIV": None},
)


@hookimpl
def asmvm_architectures() -> list[Architecture]:
    return [SPARROW]


@hookimpl
def asmvm_instructions() -> list[InstructionSet]:
    return [instructions]
