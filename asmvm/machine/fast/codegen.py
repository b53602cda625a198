"""Builds Python functions from lines that asmvm itself has written.

Whatever comes from a program is passed in as a value under a numbered name, so none of its text is compiled,
and functions of one structure share their code.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any


class FunctionBuilder:
    def __init__(self, parameters: str) -> None:
        self.parameters = parameters
        self.lines: list[str] = []
        self._values: list[object] = []
        self._names: dict[int, str] = {}

    def name(self, value: object) -> str:
        """What the function calls a value."""
        if id(value) not in self._names:
            self._names[id(value)] = f"n{len(self._values)}"
            self._values.append(value)
        return self._names[id(value)]

    def add(self, *lines: str) -> None:
        self.lines += lines

    def local(self, expression: str) -> str:
        """A new local that holds what an expression is now."""
        name = f"x{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def build(self) -> Callable[..., Any]:
        names, body = ", ".join(self._names.values()), "\n  ".join(self.lines) or "pass"
        text = f"def bind({names}):\n def run({self.parameters}):\n  {body}\n return run"
        function: Callable[..., Any] = _compiled(text)(*self._values)
        return function


def tuple_of(items: list[str]) -> str:
    return f"({''.join([item + ', ' for item in items])})"


@lru_cache(256)
def _compiled(text: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(compile(text, "<replay>", "exec"), namespace)
    return namespace["bind"]
