"""The options of every command that loads a kernel or starts one, and what they come to."""

import dataclasses
import functools
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from asmvm import limits, registry
from asmvm.api import datafiles
from asmvm.api.kernel import Kernel, load, start
from asmvm.cli import examples
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array, Number
from asmvm.model.symbols import Buffer, Parameter, Symbol
from asmvm.program.sites import SYNC_MODES

Command = Callable[..., Any]
Named = TypeVar("Named", bound=Symbol)


def assignments(
    *names: str, metavar: str, help: str, may_be_bare: bool = False
) -> Callable[[Command], Command]:
    """An option that is written `NAME=VALUE`, once for each name. Its value is a dict, with "" if bare."""

    def split(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
        values: dict[str, str] = {}
        for text in texts:
            name, equals, value = text.partition("=")
            if not (name and (value or (may_be_bare and not equals))):
                raise click.BadParameter(f"write {metavar}, not `{text}`")
            if name in values:
                raise click.BadParameter(f"`{name}` is given twice")
            values[name] = value
        return values

    return click.option(*names, metavar=metavar, help=help, multiple=True, callback=split)


def bundle(
    name: str, kind: type[Any], *options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Add several options to a command, which receives them as one dataclass under `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**values: Any) -> Any:
            members = {field.name: values.pop(field.name) for field in dataclasses.fields(kind)}
            return command(**values, **{name: kind(**members)})

        decorated: Command = bundled
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def named(name: str, symbols: Iterable[Named], noun: str) -> Named:
    """The symbol that an option names."""
    known = {symbol.name: symbol for symbol in symbols}
    if name not in known:
        hint = wording.suggestion(name, known) or f"it has {wording.listing(f'`{each}`' for each in known)}"
        raise Fault("input", f"the kernel has no {noun} `{name}`", help=hint)
    return known[name]


def files_read(kernel: Kernel) -> list[str]:
    """The kernel's own file, and those that it has included."""
    return kernel._includes.files_read(kernel._source)


def require_assembly_path(path: str) -> None:
    """Refuse to write assembly under a name that is read as another language, or through a link to one."""
    for name in (path, os.path.realpath(path)):
        for suffix in registry.installed().front_ends:
            if name.lower().endswith(suffix):
                message = f"this writes assembly, not `{suffix}`, so it cannot go to `{name}`"
                raise Fault("input", message, help="give OUT the ending `.asm`")


def defines_for(file: str, given: dict[str, str]) -> dict[str, str]:
    """A bare name is 1 for a front end, as for a C compiler. A `.const` needs its value."""
    bare = [name for name, value in given.items() if not value]
    if bare and os.path.splitext(file)[1].lower() not in registry.installed().front_ends:
        raise Fault("input", f"`-D {bare[0]}` has no value", help="write NAME=VALUE")
    return given | dict.fromkeys(bare, "1")


defines = assignments(
    "-D",
    "defines",
    metavar="NAME=VALUE",
    help="Override a .const with a number or a type; in C++, define a macro.",
    may_be_bare=True,
)
include = click.option(
    "-I", "include", metavar="FOLDER", multiple=True, help="Look for included files here too."
)
library = click.option(
    "--library", metavar="FOLDER", help="Run C++ through this checkout of pto-isa or asc-devkit."
)
sync = click.option("--sync", type=click.Choice(SYNC_MODES, case_sensitive=False), help="Override .sync.")
saturate = click.option("--saturate/--no-saturate", default=None, help="Override .saturate.")
entry = click.option("--entry", metavar="FUNCTION", help="Of a .cpp or .pto file, the function to take.")
blocks = click.option("--blocks", type=int, metavar="N", help="Override .blocks.")
devices = click.option("--devices", type=int, metavar="N", help="Override .devices.")
inputs = assignments(
    "--in",
    "inputs",
    metavar="NAME=PATH",
    help="Read an input from .npy or raw .bin; or give NAME=NUMBER. NAME@N is device N's.",
)
no_flush = click.option(
    "--no-flush", is_flag=True, help="Leave the scalar cache unflushed at the end; report it."
)
max_steps = click.option(
    "--max-steps",
    type=int,
    metavar="N",
    default=limits.DEFAULT_STEPS,
    help=f"Stop after this many instructions; {limits.DEFAULT_STEPS:,} by default.",
)
allow = click.option("--allow", metavar="CODE", multiple=True, help="Waive a diagnostic; repeat it for more.")


@dataclass(frozen=True)
class Assembly:
    """How to assemble a program."""

    arch: str | None
    defines: dict[str, str]
    sync: str | None
    saturate: bool | None = None
    entry: str | None = None
    include: Sequence[str] = ()
    library: str | None = None
    devices: int | None = None

    def load(self, file: str, link: Sequence[str] = ()) -> Kernel:
        """A name that has no suffix, and is no file's, may be a packaged example's."""
        is_bare = not os.path.splitext(file)[1] and not os.path.isfile(file)
        programs = examples.packaged() if is_bare else {}
        if programs and file not in programs and not os.path.exists(file):
            hint = wording.suggestion(file, programs) or "check the path, or see `asmvm examples`"
            raise Fault("input", f"cannot read `{file}`: no such file or example", help=hint)
        path = programs.get(file, file)
        settings = dataclasses.replace(self, defines=defines_for(str(path), self.defines))
        return load(path, **dataclasses.asdict(settings), link=link)


assembly = bundle(
    "assembly",
    Assembly,
    click.option("--arch", metavar="NAME", help="Override .arch; `asmvm archs` lists the choices."),
    defines,
    sync,
    saturate,
    entry,
    include,
    library,
    devices,
)


@dataclass(frozen=True)
class Launch:
    """How to start a kernel."""

    blocks: int | None
    inputs: dict[str, str]
    seed: int | None
    no_check: bool
    max_steps: int
    no_flush: bool = False
    schedule: int | None = None
    allow: Sequence[str] = ()

    def start(self, kernel: Kernel, assembly: Assembly) -> Machine:
        return start(kernel, self.arguments(kernel, assembly), **self.settings())

    def arguments(self, kernel: Kernel, assembly: Assembly) -> dict[str, Array | Number]:
        """The inputs, with their files read."""
        return {
            name: _argument(named(name.partition("@")[0], kernel.parameters, "input"), text, assembly)
            for name, text in self.inputs.items()
        }

    def files(self) -> dict[str, str]:
        """The path of each input that is not a number."""
        return {name: text for name, text in self.inputs.items() if number(text) is None}

    def settings(self) -> dict[str, Any]:
        """The options of `Kernel.run`."""
        return {
            "blocks": self.blocks,
            "check": not self.no_check,
            "seed": 0 if self.seed is None and not self.inputs else self.seed,
            "max_steps": self.max_steps,
            "schedule": self.schedule,
            "flush_at_end": not self.no_flush,
            "allow": self.allow,
        }


launch = bundle(
    "launch",
    Launch,
    blocks,
    inputs,
    click.option("--seed", type=int, metavar="N", help="Make missing inputs random. With no --in it is 0."),
    click.option("--schedule", type=int, metavar="N", help="Run in an unkind order, so that races show."),
    click.option("--no-check", is_flag=True, help="Check only bounds, alignment and deadlock."),
    no_flush,
    allow,
    max_steps,
)


def _argument(symbol: Buffer | Parameter, text: str, assembly: Assembly) -> Array | Number:
    given = number(text)
    if isinstance(symbol, Buffer):
        if given is None:
            return datafiles.read_buffer(text, symbol, assembly.defines)
        return datafiles.filled(symbol, given)
    if given is not None:
        return given
    if not os.path.isfile(text) or (array := datafiles.read(text, symbol.dtype)).size != 1:
        message = f"`{symbol.name}` takes one number, which `{text}` is not"
        raise Fault("input", message, help=f"write for example `--in {symbol.name}=1`")
    value: Number = array.item()
    return value


def number(text: str) -> Number | None:
    for parse in (int, functools.partial(int, base=0), float):
        try:
            value: Number = parse(text)
        except ValueError:
            continue
        if value in (math.inf, -math.inf) and "inf" not in text.lower():
            raise Fault("input", f"{text:.60} overflows every type", help="write `inf` for an infinity")
        return value
    return None
