"""The core names no instruction and no chip of a plugin, in code, messages or comments."""

import re
from pathlib import Path

import asmvm
from asmvm import registry

CORE = Path(asmvm.__file__).parent


def lines_with(words):
    # The prefix of a vendor's constant, as in the pattern `(PIPE|DSB)_`, is another word.
    pattern = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, words))})(?!\w|\)_)")
    return [
        f"{path.relative_to(CORE)}:{number}: {line.strip()}"
        for path in sorted(CORE.rglob("*.py"))
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if pattern.search(line)
    ]


def test_no_mnemonic():
    forms = [form for forms in registry.built_in().instructions.values() for form in forms]
    mnemonics = {form.mnemonic for form in forms if not form.symbol}
    assert {"TADD", "set_flag"} <= mnemonics
    assert lines_with(mnemonics) == []


def test_no_chip_number():
    numbers = {str(chip.number) for chip in registry.built_in().architectures.values() if chip.number}
    assert "2201" in numbers
    assert lines_with(numbers) == []
