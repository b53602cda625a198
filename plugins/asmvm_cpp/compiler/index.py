"""A module's text, cut into its definitions. Many instances of a template make tens of megabytes."""

import functools
import re
from collections.abc import Iterable

SYMBOL = r'@("[^"\n]*"|[\w.$-]+)'
DEFINITION = re.compile(r"^define .*(?:\n(?!\}).*)*+\n\}", re.MULTILINE)
_REFERENCE = re.compile(r'!\d+|@(?:"[^"\n]*"|[\w.$-]+)')
# These lists name everything in the file, the standard headers' `using` declarations included.
_LISTS_OF_UNIT = re.compile(r", (?:enums|imports|retainedTypes): !\d+")


class Index:
    def __init__(self, module: str) -> None:
        self.functions: dict[str, str] = {}
        """The definitions, by symbol."""
        self.items: dict[str, str] = {}
        """Functions, variables and metadata, by `@symbol` or `!number`."""
        self._common: list[str] = []
        code, _, metadata = module.partition("\n!")
        for part in re.findall(rf"{DEFINITION.pattern}|^[^;$\n].*", code, re.MULTILINE):
            if part.startswith(("define ", "declare ", "@")) and (name := re.search(SYMBOL, part)):
                self.items[name[0]] = part
                if part.startswith("define "):
                    self.functions[name[1]] = part
            else:
                self._common.append(part)
        for line in f"!{metadata}".split("\n"):
            if line[1:2].isdigit():
                self.items[line[: line.index(" ")]] = line
            else:
                self._common.append(line)

    def reached_from(self, roots: Iterable[str]) -> str:
        """A module of these items and all that they refer to."""
        common = "\n".join(self._common)
        pending = [*roots, *_REFERENCE.findall(common)]
        kept: dict[str, str] = {}
        for name in pending:
            if name not in kept and (text := self.items.get(name)):
                kept[name] = text = _LISTS_OF_UNIT.sub("", text) if "!DICompileUnit(" in text else text
                pending += _REFERENCE.findall(text)
        return "\n".join([common, *kept.values(), ""])


@functools.lru_cache(maxsize=2)
def index_of(module: str) -> Index:
    return Index(module)
