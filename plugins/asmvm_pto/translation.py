"""Translates a `.pto` file to assembly."""

from asmvm.plugin import Fault, Line, Request, Source, Translation, Untranslatable, wording
from asmvm_isa.traits import TileRoutines
from asmvm_pto import (
    arith,
    collectives,
    communication,
    control,
    entries,
    multi_tiles,
    peers,
    pipes,
    sync,
    tiles,
    verifier,
    views,
)
from asmvm_pto.listing import Listing
from asmvm_pto.lowering import Frame, Lowering, operations_of
from asmvm_pto.operations import tile_operation
from asmvm_pto.parser import parse
from asmvm_pto.placement import place_tiles
from asmvm_pto.spelling import PtoSpelling
from asmvm_pto.tree import Function

_RULES = arith.RULES | control.RULES | pipes.RULES | sync.RULES | tiles.RULES | views.RULES
_RULES |= multi_tiles.RULES
_RULES |= peers.RULES | communication.RULES | collectives.RULES
_TARGETS = {"a2": "2201", "a3": "2201", "a2a3": "2201", "a5": "3510"}
_ORDERING_HELP = "if the compiler is to add this file's flags, run it with `--sync auto`"
_SHARING_HELP = "in a `.pto` file, relate tiles that are meant to share with `pto.treshape` or `pto.subview`"


def translate(source: Source, entry: str | None, arch: str | None, request: Request) -> Translation:
    module = parse(source)
    if mismatches := verifier.mismatches(module):
        raise Untranslatable(*mismatches)
    try:
        function = entries.choose_entry(module, entry)
        chip = request.architecture(arch or _target(function))
    except Fault as fault:
        raise Untranslatable(fault.located(module.location)) from None
    by_core = entries.functions_by_core(module, function)
    lowering = Lowering(module, chip, request, lambda name: _RULES.get(name, tile_operation))
    is_alone = "vector" in by_core and entries.is_for_first_core_alone(module, by_core["vector"], chip)
    if chip.trait(TileRoutines).style == "ideal" and not is_alone:
        # It can run the pipes of any chip, so those of the file's target are meant.
        lowering.has_direct_paths = _target(function) != _TARGETS["a3"]
    lowering.communicates = any(
        op.name.startswith("pto.comm.") for each in module.functions.values() for op in operations_of(each)
    )
    parameters = entries.Parameters(lowering, list(by_core.values()))
    for lowering.kind, each in by_core.items():
        with lowering.at(each.location):
            if lowering.kind:
                lowering.emit(f".core {lowering.kind}")
            with lowering.code.indented():
                if lowering.kind == "vector" and is_alone:
                    for line in ("IF SUBBLOCK_IDX != 0", "    HALT", "ENDIF"):
                        lowering.emit(line)
                with parameters.passed(each) as arguments:
                    control.lower_function(lowering, Frame(each), arguments)
    place_tiles(lowering)
    if lowering.faults:
        raise Untranslatable(*sorted(lowering.faults.values(), key=lambda fault: fault.line))

    notes = parameters.notes()
    launched = {each.name for each in by_core.values()}
    if entry is None and (others := [f for f in entries.candidates(module) if f.name not in launched]):
        notes.append(f"ran `{function.name}`; the file has {wording.count(len(others), 'other kernel')} too")
    helps = {"clobbered": _SHARING_HELP} | ({"race": _ORDERING_HELP} if lowering.orders_pipes else {})
    return Translation(
        _assembled(lowering, parameters.declarations, function), notes, helps, spelling=PtoSpelling()
    )


def _target(function: Function) -> str:
    device = str(function.attributes.get("pto.device-spec", ""))
    default = "a5" if "950" in device or "_95" in device else "a3"
    target = str(function.attributes.get("pto.target_arch", default))
    return _TARGETS.get(target, target)


def _assembled(lowering: Lowering, parameters: Listing, function: Function) -> list[Line]:
    def written(*texts: str) -> list[Line]:
        return [Line(text, function.location) for text in texts]

    settings = written(f".arch {lowering.arch.name}", *([] if lowering.orders_pipes else [".sync auto"]))
    settings += written(f".devices {lowering.devices}") * (lowering.devices > 1)
    code = list(lowering.code.lines())
    parts = settings, list(parameters.lines()), list(lowering.declarations.lines()), code
    return [line for part in parts if part for line in (*part, *written(""))][:-1]
