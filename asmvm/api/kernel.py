"""The Python interface: load a kernel, and run it."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from asmvm import limits, registry
from asmvm.api import inputs as binding
from asmvm.api.guesses.search import guess
from asmvm.api.inputs import Inputs
from asmvm.assembler import Settings, assemble_program
from asmvm.assembler.files import Folders, Includes, check_size, folder_names
from asmvm.assembler.translation import read_program
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Location, Source
from asmvm.diagnostics.warning import KernelWarning
from asmvm.machine.machine import Machine
from asmvm.machine.options import RunOptions
from asmvm.model.dtypes import Array
from asmvm.model.symbols import Buffer, Parameter
from asmvm.program.results import BadCall, KernelError, Result
from asmvm.program.sites import SYNC_MODES, Program
from asmvm.support.collector import collecting_seldom
from asmvm.support.state import Cache


class Kernel:
    """An assembled program. It can be run again and again, from any thread, and it pickles."""

    def __init__(self, source: Source, settings: Settings, includes: Includes | None = None) -> None:
        self._source = source
        self._settings = settings
        self._includes = includes or Includes(settings.include)
        self._resized: Cache[Any, Program] = Cache()
        self._running = threading.Lock()
        """Runs take turns, because they share the temporaries of the program's plans."""
        if settings.sync not in (None, *SYNC_MODES):
            hint = f"choose from {', '.join(SYNC_MODES)}"
            fault = Fault("input", f"there is no sync mode {settings.sync!r}", help=hint)
            raise BadCall([fault.located(Location(source))])
        if settings.devices is not None:
            try:
                RunOptions(devices=settings.devices)
            except Fault as fault:
                raise BadCall([fault.located(Location(source))]) from None
        self._on_devices: Cache[int, Kernel] = Cache()
        self._program = self._assemble({})

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._source, self._settings, self._includes)

    def __repr__(self) -> str:
        return f"<Kernel {self._source.name} for {self.arch}>"

    @property
    def arch(self) -> str:
        """The name of the architecture that it was assembled for."""
        return self._program.arch.name

    @property
    def parameters(self) -> list[Buffer | Parameter]:
        """The `.in`, `.inout` and `.param` declarations in order, each with a `.name`."""
        return list(self._program.parameters)

    def run(
        self,
        inputs: Inputs = None,
        *,
        blocks: int | None = None,
        devices: int | None = None,
        check: bool = True,
        seed: int | None = None,
        schedule: int | None = None,
        max_steps: int = limits.DEFAULT_STEPS,
        flush_at_end: bool = True,
        allow: str | Iterable[str] = (),
        fast: bool = True,
    ) -> Result:
        """Run to the end. An error raises `KernelError`; a warning is in the result, and a `KernelWarning`.

        `inputs` maps names to arrays and numbers, or lists them in the order of `parameters`; they are
        never changed. With `seed`, inputs that are missing and have no default are random. Without
        `check`, only bounds, alignment and deadlock are reported. Without `flush_at_end`, dirty cache lines
        are not written back when a core ends, as under a persistent runtime, and are reported.
        With several `devices`, `"x@1"` names the input of one, a list of dicts gives those of each, and
        the outputs have a first axis for the device.
        `schedule` picks a legal but unkind order of execution, in which races give wrong values.
        `allow` waives these diagnostic codes on every line; the result counts them in `waived`.
        Without `fast`, every trip of a loop is stepped, which gives the same result more slowly.
        """
        with self._running, collecting_seldom():
            machine = start(
                self,
                inputs,
                blocks=blocks,
                devices=devices,
                check=check,
                seed=seed,
                schedule=schedule,
                max_steps=max_steps,
                flush_at_end=flush_at_end,
                allow=allow,
                fast=fast,
            )
            try:
                machine.run()
                result = conclude(machine)
            finally:
                machine.discard()
        for diagnostic in result.diagnostics:
            warnings.warn(KernelWarning(diagnostic), stacklevel=2)
        return result

    def _assemble(self, defines: Mapping[str, object], *, is_editable: bool = False) -> Program:
        """Assemble the text afresh, with more constants overridden."""
        settings = self._settings._replace(
            defines={**self._settings.defines, **defines}, is_editable=is_editable
        )
        return assemble_program(self._source, settings, registry.installed(), self._includes)


def rewritten(kernel: Kernel, text: str) -> Kernel:
    """The kernel with other assembly text, and the same name, settings and includes."""
    return Kernel(Source(kernel._source.name, text), kernel._settings, kernel._includes)


def on_devices(kernel: Kernel, devices: int | None) -> Kernel:
    """The kernel as it is assembled for that many devices."""
    if devices is None or (isinstance(devices, int) and devices == kernel._program.devices):
        return kernel
    known = kernel._on_devices.get(devices) if isinstance(devices, int) else None
    settings = kernel._settings._replace(devices=devices)
    return known or kernel._on_devices.keep(devices, Kernel(kernel._source, settings, kernel._includes))


def start(
    kernel: Kernel,
    inputs: Inputs = None,
    options: RunOptions | None = None,
    *,
    program_for: Callable[[Mapping[str, int]], Program] | None = None,
    written: Mapping[str, Array] = {},
    **keywords: Any,
) -> Machine:
    """A machine that is about to issue the kernel's first instruction.

    `keywords` are those of `Kernel.run`, and override `options`.
    `program_for` assembles the kernel for the sizes that the inputs set, in place of the usual way.
    `written` flags the bytes that are defined, for each `.inout` buffer that has others too.
    """
    program = kernel._program
    try:
        options = RunOptions(**(vars(options) if options else {}) | keywords)
    except Fault as fault:
        raise BadCall([fault.located(Location(program.source))]) from None
    kernel = on_devices(kernel, options.devices)
    program = kernel._program
    given = binding.by_name(program, inputs)
    flat = binding.flattened(program, given)
    forms = binding.on_any_device(
        {key: (given[key].dtype.newbyteorder("="), given[key].shape) for key in flat}
    )
    given |= flat
    inferred = binding.inferred_sizes(program, binding.on_any_device(given))
    guessed = guess(program, binding.on_any_device(given), options.blocks or program.blocks)
    sizes = guessed.lengths | inferred
    if program_for:
        program = program_for(sizes)
    elif sizes:
        key = tuple(sizes.items())
        program = kernel._resized.get(key) or kernel._resized.keep(key, kernel._assemble(sizes))
    memory = binding.bind(
        program, given | guessed.scalars, options.seed, floors=guessed.floors, members=guessed.members
    )
    memory.forms = forms
    memory.written = {buffer: written[buffer.name] for buffer in memory.arrays if buffer.name in written}
    memory.assumptions[:0] = [f"{name} = {n}, from the size of an input" for name, n in inferred.items()]
    memory.assumptions += program.assumptions
    if guessed.scalars:
        values = ", ".join(f"{name}={value}" for name, value in guessed.scalars.items())
        memory.assumptions.append(f"made-up values for the scalars that were not given: {values}")
    return Machine(program, memory, options)


def conclude(machine: Machine) -> Result:
    """The result of a machine that has finished, or the error that it ended in."""
    result = machine.result()
    if machine.findings.failed:
        raise KernelError(result.diagnostics, result)
    return result


def assemble(
    text: str,
    *,
    arch: str | None = None,
    defines: Mapping[str, object] | None = None,
    sync: str | None = None,
    saturate: bool | None = None,
    include: Folders = (),
    devices: int | None = None,
) -> Kernel:
    """Assemble a program's text. The options override its directives and constants.

    `include` gives more folders in which to look for included files.
    """
    try:
        check_size(text)
    except Fault as fault:
        raise BadCall([fault.located(Location(Source("<text>", "")))]) from None
    settings = Settings(arch and str(arch), sync, dict(defines or {}), saturate, folder_names(include))
    return Kernel(Source("<text>", text), settings._replace(devices=devices))


def load(
    path: str | os.PathLike[str],
    *,
    arch: str | None = None,
    defines: Mapping[str, object] | None = None,
    sync: str | None = None,
    saturate: bool | None = None,
    include: Folders = (),
    entry: str | None = None,
    link: Folders = (),
    library: str | os.PathLike[str] | None = None,
    devices: int | None = None,
) -> Kernel:
    """Assemble a file, or translate one such as a `.pto`, of which `entry` picks a function.

    `link` names other files of the program, which may define functions that it calls. `library` is a
    checkout of the vendor's library, for C++ to run through. The other options are those of `assemble`.
    """
    settings = Settings(arch and str(arch), sync, dict(defines or {}), saturate, folder_names(include))
    settings = settings._replace(
        link=folder_names(link), library=None if library is None else os.fspath(library), devices=devices
    )
    return Kernel(*read_program(path, entry, settings, registry.installed()))
