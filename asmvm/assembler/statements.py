"""The table of scalar and control instructions, which every architecture has."""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from asmvm.assembler import scalar, vector_functions
from asmvm.assembler.control import Control
from asmvm.assembler.scope import Term
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault

_ARITHMETIC = {
    "ADD": "+", "SUB": "-", "MUL": "*", "DIV": "/", "REM": "%", "MOD": "%", "MIN": "min", "MAX": "max",
    "AND": "&", "OR": "|", "XOR": "^", "SHL": "<<", "SHR": ">>",
}  # fmt: skip
_BRANCHES = {"BEQ": "==", "BNE": "!=", "BLT": "<", "BGE": ">=", "BGT": ">", "BLE": "<="}


class Builtin(NamedTuple):
    usage: str
    assemble: Callable[..., None]
    doc: str

    @property
    def operand_counts(self) -> range:
        fewest = len(self.usage.partition("[")[0].replace(",", " ").split())
        return (
            range(sys.maxsize) if "..." in self.usage else range(fewest, fewest + 1 + self.usage.count("["))
        )


def _plain(assemble: Callable[..., None]) -> Callable[..., None]:
    """For a statement that needs the builder alone, not the open blocks."""
    return lambda control, *terms: assemble(control.builder, *terms)


STATEMENTS = {
    "MOV": Builtin("r, e", _plain(scalar.assign), "The same as `r = e`."),
    **{
        mnemonic: Builtin(
            "r, a, b",
            _plain(partial(scalar.assign, operator=operator)),
            f"`r = {operator}(a, b)`." if operator.isalpha() else f"`r = a {operator} b`.",
        )
        for mnemonic, operator in _ARITHMETIC.items()
    },
    "ASSERT": Builtin('e[, "why"]', _plain(scalar.require), "Stop the run if `e` is zero."),
    "PRINT": Builtin(
        "operand, ...", _plain(scalar.show), "Print strings, numbers and references. It orders nothing."
    ),
    "JMP": Builtin("label", Control.jump, "Go to `label`."),
    **{
        mnemonic: Builtin(
            "a, b, label", partial(Control.branch, operator=operator), f"Go to `label` if `a {operator} b`."
        )
        for mnemonic, operator in _BRANCHES.items()
    },
    "CALL": Builtin("label", partial(Control.jump, is_call=True), "Go to `label`; `RET` comes back."),
    "RET": Builtin("", Control.come_back, "Go on after the latest `CALL`."),
    "HALT": Builtin("", Control.halt, "End this core's program, once its pipes have drained."),
    "FOR": Builtin(
        "i, start, stop[, step]", Control.count, "Count `i` up to, or down to, just before `stop`."
    ),
    "ENDFOR": Builtin("", partial(Control.close, opener="FOR"), "End a `FOR`."),
    "WHILE": Builtin("e", Control.test, "Repeat while `e` is not zero."),
    "ENDWHILE": Builtin("", partial(Control.close, opener="WHILE"), "End a `WHILE`."),
    "BREAK": Builtin("", partial(Control.leave, again=False), "Leave the innermost loop."),
    "CONTINUE": Builtin("", partial(Control.leave, again=True), "Start the innermost loop's next trip."),
    "IF": Builtin("e", Control.test, "Run what follows if `e` is not zero."),
    "ELIF": Builtin("e", Control.otherwise, "Another condition of an `IF`."),
    "ELSE": Builtin("", Control.otherwise, "What an `IF` runs when no condition held."),
    "ENDIF": Builtin("", partial(Control.close, opener="IF"), "End an `IF`."),
    "VF": Builtin(
        "",
        _plain(vector_functions.begin),
        "Begin a vector function, in which vector registers live.",
    ),
    "ENDVF": Builtin(
        "", partial(Control.close, opener="VF"), "End a `VF`. All its accesses are then complete."
    ),
}


def assemble_builtin(control: Control, mnemonic: str, read_operands: Callable[[], list[Term]]) -> None:
    statement = STATEMENTS[mnemonic]
    if mnemonic in ("FOR", "WHILE", "IF", "VF"):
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
        raise Fault(
            "operand",
            f"{mnemonic} takes {wanted}, not {len(operands)}",
            help=f"write `{f'{mnemonic} {statement.usage}'.strip()}`",
        )
    statement.assemble(control, *operands)
