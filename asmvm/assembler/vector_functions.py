"""What may stand inside a VF, and whether its registers fit the chip's."""

from collections.abc import Sequence
from typing import NamedTuple

from asmvm.assembler.builder import Builder
from asmvm.assembler.scope import Term
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.architecture import GM, SCALAR_PIPE
from asmvm.model.instructions import Kind
from asmvm.model.symbols import MaskRegister, VectorRegister
from asmvm.program.arguments import StorageArgument
from asmvm.program.sites import Issue, RepeatLoop, Site, VectorBoundary


def begin(builder: Builder, option: Term | None = None) -> None:
    arch, is_nested = builder.arch, builder.surroundings.in_vector_function
    builder.surroundings = builder.surroundings._replace(in_vector_function=True)
    builder.emit(VectorBoundary()).may_spill = option is not None
    if option is not None and option.word != "spill":
        raise Fault("syntax", "`VF` takes only `spill`", help="write `VF` or `VF spill`")
    if is_nested:
        raise Fault("syntax", "a VF cannot stand inside another", help="add `ENDVF` before this line")
    if not arch.registers.vectors:
        chips = [chip.name for chip in builder.registry.architectures.values() if chip.registers.vectors]
        hint = f"use the `V` instructions, or run on {wording.listing(chips, 'or')}"
        raise Fault("unsupported-op", f"{arch.name} has no vector registers, and so no `VF`", help=hint)


def check_place(builder: Builder, site: Issue) -> None:
    is_inside, mnemonic = builder.surroundings.in_vector_function, site.form.mnemonic
    if site.form.uses_registers:
        if not is_inside:
            hint = "put it between `VF` and `ENDVF`"
            raise Fault("operand", f"{mnemonic} works only inside a vector function", help=hint)
        return
    if not is_inside:
        return
    places = [each.space for each in site.arguments if isinstance(each, StorageArgument)]
    is_scalar = site.pipe == SCALAR_PIPE and places and GM not in places
    is_bookkeeping = site.pipe is None and all(
        operand.kind is not Kind.PIPE for operand in site.form.operands
    )
    if not (is_scalar or is_bookkeeping):
        raise Fault(
            "operand", f"{mnemonic} cannot stand inside a vector function", help="move it out of the VF"
        )


class _Life(NamedTuple):
    first: int
    last: int


def end(builder: Builder, start: int) -> None:
    builder.emit(VectorBoundary())
    sites, file = builder.program.sites, builder.arch.registers
    if isinstance(opening := sites[start], VectorBoundary) and opening.may_spill:
        return
    lives = _lives(builder, sites[start:])
    for kind, most in ((VectorRegister, file.vectors), (MaskRegister, file.masks)):
        mine = {register: life for register, life in lives.items() if isinstance(register, kind)}
        live: list[VectorRegister | MaskRegister] = []
        for register, life in sorted(mine.items(), key=lambda item: item[1]) if most else ():
            live = [*(other for other in live if mine[other].last > life.first), register]
            if len(live) > most:
                fault = Fault(
                    "limit",
                    f"{len(live)} {register.noun[2:]}s are live here, but {builder.arch.name} has {most}",
                    help=f"reuse one, or split the VF: {wording.listing(each.name for each in live)}",
                    at=register.name,
                )
                builder.add(fault, sites[life.first].location, sites[life.first].surroundings)
                break


def _lives(builder: Builder, sites: Sequence[Site]) -> dict[VectorRegister | MaskRegister, _Life]:
    """From a register's first mention to its last, and through any loop that carries it."""
    lives: dict[VectorRegister | MaskRegister, _Life] = {}
    read = set()
    for site in sites:
        if isinstance(site, RepeatLoop):
            for register, life in lives.items():
                if life.first < site.loop.pc < life.last:
                    lives[register] = life._replace(last=site.pc)
        for position, (operand, argument) in enumerate(
            zip(site.form.operands, site.arguments, strict=True) if isinstance(site, Issue) else ()
        ):
            if operand.kind in (Kind.VECTOR, Kind.MASK) and (register := argument.build()):
                register = register.same_as or register
                lives[register] = lives.get(register, _Life(site.pc, site.pc))._replace(last=site.pc)
                if position:
                    read.add(register)
    # A value that the program's own text names and never reads is taken to be wanted.
    return {
        register: life._replace(last=builder.next_pc)
        if register not in read and builder.globals.symbols.get(register.name) is register
        else life
        for register, life in lives.items()
    }
