"""A diagnostic's code, with what `asmvm explain` says of it."""

from typing import NamedTuple

from asmvm.diagnostics.model import Severity


class Example(NamedTuple):
    """A line that starts with `-` belongs to the faulty version alone, and one with `+` to the mended."""

    kernel: str
    commands: str = "asmvm run kernel.asm"
    plugin: str = ""

    def faulty(self) -> "Example":
        return Example(*(_version(text, "-", "+") for text in self))

    def mended(self) -> "Example":
        return Example(*(_version(text, "+", "-") for text in self))


def _version(text: str, kept: str, dropped: str) -> str:
    return "\n".join(line.removeprefix(kept) for line in text.splitlines() if not line.startswith(dropped))


class Code(NamedTuple):
    """With a title, a new code. With none, the cause, remedy or example that a known code lacks."""

    name: str
    title: str = ""
    cause: str = ""
    remedy: str = ""
    example: Example | None = None
    severity: Severity = "error"
    stops: bool = False
    """Whether a run ends at this fault."""
    waivable: bool = False


def read_codes(package: str, file: str = "codes.toml") -> list[Code]:
    """The codes in a package's TOML file, which has a table of fields for each."""
    import tomllib  # Most runs need no code's entry.
    from importlib.resources import files

    codes = []
    for name, fields in tomllib.loads(files(package).joinpath(file).read_text("utf-8")).items():
        example = fields.pop("example", None)
        codes.append(Code(name, example=example and Example(**example), **fields))
    return codes
