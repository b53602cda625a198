"""Checks that an architecture's tables agree with one another."""

from collections.abc import Collection, Iterator

from asmvm.model.architecture import GM, SCALAR_PIPE, Architecture
from asmvm.model.layout import LAYOUTS


def inconsistencies(arch: Architecture, type_names: Collection[str]) -> Iterator[str]:
    spaces = [space.name for space in arch.spaces]
    if len(set(spaces)) < len(spaces) or any(name != name.lower() or name == GM for name in spaces):
        yield "its spaces need distinct names in lower case, none of them `gm`"
    if SCALAR_PIPE not in arch.pipes:
        yield f"it has no pipe `{SCALAR_PIPE}`"
    if arch.event_ids < 1:
        yield "it has no event ids"
    for space in arch.spaces:
        table = (
            dict.fromkeys((1, 2, 4, 8), space.alignment)
            if isinstance(space.alignment, int)
            else space.alignment
        )
        if not 0 <= space.reserved < space.size:
            yield f"space `{space.name}` has no usable bytes"
        if any(table.get(size, 0) < 1 for size in (1, 2, 4, 8)):
            yield f"space `{space.name}` needs a positive alignment for elements of 1, 2, 4 and 8 bytes"
        if space.layout not in LAYOUTS:
            yield f"space `{space.name}` has the unknown layout `{space.layout}`"
        if arch.core_kinds and space.core not in (None, *(kind.name for kind in arch.core_kinds)):
            yield f"space `{space.name}` belongs to the unknown kind of core `{space.core}`"
    for (source, destination), pipe in arch.paths.items():
        for end in {source, destination} - {GM, *spaces}:
            yield f"the path from {source} to {destination} names the unknown space `{end}`"
        if pipe not in arch.pipes:
            yield f"the path from {source} to {destination} names the unknown pipe `{pipe}`"
    for kind in arch.core_kinds:
        for pipe in set(kind.pipes) - set(arch.pipes):
            yield f"its {kind.name} cores name the unknown pipe `{pipe}`"
    for mnemonic, types in (arch.ops or {}).items():
        if unknown := [name for name in types if name not in type_names]:
            yield f"{mnemonic} names the unknown type `{unknown[0]}`"
