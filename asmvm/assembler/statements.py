"""How each scalar and control instruction is assembled."""

from collections.abc import Callable
from functools import partial

from asmvm.assembler import scalar, vector_functions
from asmvm.assembler.control import Control
from asmvm.assembler.scope import Term
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.syntax.statements import ARITHMETIC, BLOCKS, BRANCHES, STATEMENTS


def _plain(assemble: Callable[..., None]) -> Callable[..., None]:
    """For a statement that needs the builder alone, not the open blocks."""
    return lambda control, *terms: assemble(control.builder, *terms)


_ASSEMBLE: dict[str, Callable[..., None]] = {
    **{word: _plain(partial(scalar.assign, operator=operator)) for word, operator in ARITHMETIC.items()},
    **{word: partial(Control.branch, operator=operator) for word, operator in BRANCHES.items()},
    **{f"END{word}": partial(Control.close, opener=word) for word in BLOCKS},
    "MOV": _plain(scalar.assign),
    "ASSERT": _plain(scalar.require),
    "DEBUG_ASSERT": _plain(partial(scalar.require, stops=False)),
    "PRINT": _plain(scalar.show),
    "PRINTF": _plain(scalar.show_formatted),
    "JMP": Control.jump,
    "CALL": partial(Control.jump, is_call=True),
    "RET": Control.come_back,
    "HALT": Control.halt,
    "FOR": Control.count,
    **dict.fromkeys(("WHILE", "IF"), Control.test),
    **dict.fromkeys(("ELIF", "ELSE"), Control.otherwise),
    "BREAK": partial(Control.leave, again=False),
    "CONTINUE": partial(Control.leave, again=True),
    "VF": _plain(vector_functions.begin),
}


def assemble_builtin(control: Control, mnemonic: str, read_operands: Callable[[], list[Term]]) -> None:
    statement = STATEMENTS[mnemonic]
    if mnemonic in BLOCKS:
        control.open(mnemonic)  # Even if its operands are wrong, so that its end finds it.
    operands = read_operands()
    if len(operands) not in (counts := statement.operand_counts):
        if mnemonic == "FOR" and operands and operands[0].word:
            control.counter(operands[0])  # So that its uses add no errors of their own.
        wanted = (
            f"{counts[0]} or {counts[1]} operands"
            if len(counts) == 2
            else wording.count(counts[0], "operand")
        )
        message = f"{mnemonic} takes {wanted}, not {len(operands)}"
        raise Fault("operand", message, help=f"write `{f'{mnemonic} {statement.usage}'.strip()}`")
    _ASSEMBLE[mnemonic](control, *operands)
