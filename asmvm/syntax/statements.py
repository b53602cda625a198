"""The reserved words: the scalar and control instructions, which every architecture has."""

import sys
from typing import NamedTuple

ARITHMETIC = {
    "ADD": "+", "SUB": "-", "MUL": "*", "DIV": "/", "REM": "%", "MOD": "%", "MIN": "min", "MAX": "max",
    "AND": "&", "OR": "|", "XOR": "^", "SHL": "<<", "SHR": ">>",
}  # fmt: skip
BRANCHES = {"BEQ": "==", "BNE": "!=", "BLT": "<", "BGE": ">=", "BGT": ">", "BLE": "<="}


class Builtin(NamedTuple):
    usage: str
    doc: str
    is_keyword: bool = True
    """Whether it is highlighted as a keyword, and not as a mnemonic."""

    @property
    def operand_counts(self) -> range:
        fewest = len(self.usage.partition("[")[0].replace(",", " ").split())
        return (
            range(sys.maxsize) if "..." in self.usage else range(fewest, fewest + 1 + self.usage.count("["))
        )


STATEMENTS = {
    "MOV": Builtin("r, e", "The same as `r = e`.", is_keyword=False),
    **{
        word: Builtin(
            "r, a, b", f"`r = {op}(a, b)`." if op.isalpha() else f"`r = a {op} b`.", is_keyword=False
        )
        for word, op in ARITHMETIC.items()
    },
    "ASSERT": Builtin('e[, "why"]', "Stop the run if `e` is zero.", is_keyword=False),
    "DEBUG_ASSERT": Builtin('e[, "why"]', "Warn if `e` is zero, and go on.", is_keyword=False),
    "PRINT": Builtin(
        "operand, ...", "Print strings, numbers and references. It orders nothing.", is_keyword=False
    ),
    "PRINTF": Builtin(
        '"format", ...', "Print a line, with the operands formatted as in C.", is_keyword=False
    ),
    "JMP": Builtin("label", "Go to `label`."),
    **{
        word: Builtin("a, b, label", f"Go to `label` if `a {op} b`.", is_keyword=False)
        for word, op in BRANCHES.items()
    },
    "CALL": Builtin("label", "Go to `label`; `RET` comes back."),
    "RET": Builtin("", "Go on after the latest `CALL`."),
    "HALT": Builtin("", "End this core's program, once its pipes have drained."),
    "FOR": Builtin("i, start, stop[, step]", "Count `i` up to, or down to, just before `stop`."),
    "ENDFOR": Builtin("", "End a `FOR`."),
    "WHILE": Builtin("e", "Repeat while `e` is not zero."),
    "ENDWHILE": Builtin("", "End a `WHILE`."),
    "BREAK": Builtin("", "Leave the innermost loop."),
    "CONTINUE": Builtin("", "Start the innermost loop's next trip."),
    "IF": Builtin("e", "Run what follows if `e` is not zero."),
    "ELIF": Builtin("e", "Another condition of an `IF`."),
    "ELSE": Builtin("", "What an `IF` runs when no condition held."),
    "ENDIF": Builtin("", "End an `IF`."),
    "VF": Builtin("[spill]", "Begin a vector function. With `spill`, any number of registers may be live."),
    "ENDVF": Builtin("", "End a `VF`. All its accesses are then complete."),
}
BLOCKS = tuple(word for word in STATEMENTS if f"END{word}" in STATEMENTS)
"""The words that open a block."""
