"""The stated limits. Passing one is the `limit` diagnostic; docs/limits.md lists them."""

from typing import Final

SOURCE_BYTES: Final = 32 << 20
"""All the text of one program, counting a file each time that it is included."""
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
INDIRECT_MACRO_CALLS: Final = 10_000
"""Calls of a macro by itself or through an argument, whose size cannot be told beforehand."""
RANK: Final = 8
TILE_SLOTS: Final = 256
GM_BYTES: Final = 16 << 30
BLOCKS: Final = 65_535
RUNNING_BLOCKS: Final = 1024
"""At once, on a chip whose number of cores is not known."""
CALL_DEPTH: Final = 10_000
DEFAULT_STEPS: Final = 50_000_000
STEPS: Final = 1_000_000_000
DIAGNOSTICS: Final = 200
