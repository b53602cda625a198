"""The stated limits. Passing one is the `limit` diagnostic; docs/limits.md lists them."""

from typing import Final

SOURCE_BYTES: Final = 32 << 20
"""All the text of one program, counting a file each time that it is included."""
FILE_LINES: Final = 1_000_000
LINE_CHARACTERS: Final = 1_000_000
STATEMENT_CHARACTERS: Final = 20_000
EXPRESSION_DEPTH: Final = 100
EXPRESSION_TERMS: Final = 10_000
"""Of one statement, after macro arguments are substituted."""
BLOCK_DEPTH: Final = 100
"""Of FOR, WHILE and IF together, and separately of .if."""
MACRO_DEPTH: Final = 50
INCLUDE_DEPTH: Final = 20
INCLUDES: Final = 1000
EXPANDED_STATEMENTS: Final = 1_000_000
UNFORESEEN_STATEMENTS: Final = 10_000
"""Of one line of the main file, from expansions whose size cannot be told beforehand."""
MULTIPLIED_TERMS: Final = 100_000
"""Of one line of the main file, from those expansions and from a macro's statements that are long."""
LONG_STATEMENT_TERMS: Final = 200
TRANSLATED_OPERATIONS: Final = 200_000
"""Of a `.pto` function, whose calls are written out in place."""
RANK: Final = 8
TILE_SLOTS: Final = 256
LOCAL_QUEUE_SLOTS: Final = 64
QUEUE_SLOTS: Final = 1024
GM_BYTES: Final = 16 << 30
DEVICES: Final = 64
BLOCKS: Final = 65_535
RUNNING_BLOCKS: Final = 1024
"""At once, on a chip whose number of cores is not known."""
CALL_DEPTH: Final = 10_000
DEFAULT_STEPS: Final = 50_000_000
STEPS: Final = 1_000_000_000
SCHEDULES: Final = 1000
"""Of `check --schedules`, each a whole run."""
TIMED_INSTRUCTIONS: Final = 1_000_000
PRINTED_ELEMENTS: Final = 1 << 26
DIAGNOSTICS: Final = 200
