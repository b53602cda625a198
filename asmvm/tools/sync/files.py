"""What saving the new text of a kernel must take into account."""

import re

from asmvm.assembler.files import Includes
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Source
from asmvm.tools.sync.outline import Outline


def left_behind(source: Source, output: str) -> list[str]:
    """The included files that `output` would not find, or would find with other text."""

    def found(name: str, including: Source) -> str | None:
        try:
            return Includes()(name, including).text
        except Fault:
            return None

    lines = [node.statement.rest for node in Outline(source).at_line.values() if node.word == ".include"]
    names = [name for line in lines for name in re.findall(r'"(.*?)"', line)]
    return [name for name in names if found(name, source) != found(name, Source(output, ""))]
