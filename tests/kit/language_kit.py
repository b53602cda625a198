"""What the tests of the language share."""

import re

import asmvm


def diagnostics(text, **options):
    """What assembly alone reports."""
    try:
        faults = asmvm.assemble(text, **options)._program.waivable_faults
        return [
            fault.located(place)
            for place, (fault, around) in faults.items()
            if fault.code not in around.allowed
        ]
    except asmvm.KernelError as error:
        return error.diagnostics


def assert_marks(text, **options):
    """Assembly reports exactly the codes that `;! code` marks name, on their lines."""
    marks = [
        (mark[1], number)
        for number, line in enumerate(text.split("\n"), 1)
        if (mark := re.search(r";! ([\w-]+)", line))
    ]
    found = diagnostics(text, **options)
    assert [(each.code, each.line) for each in found] == marks, "\n\n".join(map(str, found))
    assert all(each.help for each in found)


def value_of_r(text, dtype="i64", **options):
    """What a program leaves in the register `r`, which is declared for it."""
    program = f".out result {dtype}[1]\n.reg {dtype} r\n{text}\nST result[0], r"
    result = asmvm.assemble(program, **options).run()
    assert not result.diagnostics
    return result.outputs["result"][0].item()


def addresses(text, **options):
    """The first constant address of each tile."""
    return {tile.name: at for tile, at in asmvm.assemble(text, **options)._program.homes.items()}
