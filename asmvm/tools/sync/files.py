"""What saving the new text of a kernel must take into account."""

import re
from collections.abc import Sequence
from pathlib import Path

from asmvm.api import datafiles
from asmvm.api.kernel import Kernel
from asmvm.assembler.files import Includes
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Source
from asmvm.model.front_ends import Translated
from asmvm.tools.sync.amending import original_of
from asmvm.tools.sync.outline import Outline


def old_text(kernel: Kernel, file: str) -> tuple[str, str]:
    """The name and the text, as saved, that a diff starts from. They may be a translation's."""
    if _becomes_assembly(kernel):
        return str(Path(file).with_suffix(".asm")), kernel._source.text
    return file, Path(file).read_bytes().decode() if Path(file).is_file() else kernel._program.source.text


def check_destination(path: str, kernel: Kernel, read: Sequence[str]) -> None:
    """Of the files that were read, only the first may be replaced, and only by text of its own language."""
    others = [name for name in read if _becomes_assembly(kernel) or name != read[0]]
    datafiles.refuse_overwriting([path], others)


def _becomes_assembly(kernel: Kernel) -> bool:
    return isinstance(kernel._source, Translated) and not original_of(kernel)


def left_behind(kernel: Kernel, output: str) -> list[str]:
    """The included files that `output` would not find, or would find with other text."""

    def found(name: str, including: Source) -> str | None:
        try:
            return Includes(kernel._settings.include)(name, including).text
        except Fault:
            return None

    source = kernel._source
    lines = [node.statement.rest for node in Outline(source).at_line.values() if node.word == ".include"]
    names = [name for line in lines for name in re.findall(r'"(.*?)"', line)]
    return [name for name in names if found(name, source) != found(name, Source(output, ""))]
