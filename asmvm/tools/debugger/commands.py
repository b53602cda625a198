"""The command table. Dispatch, completion and help are all made from it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.tools.debugger.console import Console, describe
from asmvm.tools.debugger.views import activity, memory, values

Handler = Callable[..., None]


@dataclass(frozen=True)
class Command:
    group: str
    usage: str
    """Its name, then its arguments."""
    aliases: tuple[str, ...]
    pattern: str
    """What may follow the name. Each group is an argument of the handler."""
    handler: Handler

    @property
    def name(self) -> str:
        return re.split(r"[ \[]", self.usage)[0]

    @property
    def summary(self) -> str:
        return self.handler.__doc__ or ""

    def run(self, console: Console, text: str) -> None:
        if not (arguments := re.fullmatch(self.pattern, text)):
            problem = f"cannot take `{text}`" if text else "needs more"
            raise Fault("input", f"`{self.name}` {problem}", help=f"write `{self.usage}`")
        self.handler(console, *arguments.groups())


TABLE: list[Command] = []
BY_WORD: dict[str, Command] = {}
MOVING, _STOPPING, _QUERIES, _CHANGING, _OTHER = "Moving", "Stopping", "Looking", "Changing", "Other"

_NUMBER = r"(\d{1,18})"
_COUNT = r"([1-9]\d{0,17})?"
_TEXT = r"(.+)"
_TEXT_AND_PATH = r"""(.+?),?\s+("[^"]+"|[^\s"\]]+)"""


def _command(group: str, usage: str, aliases: str = "", pattern: str = "") -> Callable[[Handler], Handler]:
    def enter(handler: Handler) -> Handler:
        command = Command(group, usage, tuple(aliases.split()), pattern, handler)
        TABLE.append(command)
        BY_WORD.update(dict.fromkeys((command.name, *command.aliases), command))
        return handler

    return enter


def unknown(word: str) -> Fault:
    hint = wording.suggestion(word, [known for known in BY_WORD if len(known) > 2])
    return Fault("input", f"there is no command `{word}`", help=hint or "`help` lists the commands")


@_command(MOVING, "step [N]", "s si", _COUNT)
def _step(console: Console, count: str | None) -> None:
    """Issue one instruction, or N. A library call is one."""
    console.stopped(console.debugger.step(int(count or 1)))


@_command(MOVING, "next [N]", "n ni", _COUNT)
def _next(console: Console, count: str | None) -> None:
    """Step over macros and calls."""
    console.stopped(console.debugger.next(int(count or 1)))


@_command(MOVING, "finish", "fin")
def _finish(console: Console) -> None:
    """Run until this macro or call is left."""
    console.stopped(console.debugger.finish())


@_command(MOVING, "until WHERE", "u advance", r"(\S+)")
def _until(console: Console, where: str) -> None:
    """Run to a line, label, function or mnemonic."""
    console.stopped(console.debugger.until(where))


@_command(MOVING, "continue", "c cont")
def _continue(console: Console) -> None:
    """Run until something stops it."""
    console.stopped(console.debugger.resume())


@_command(MOVING, "back [N]", "rs reverse-step", _COUNT)
def _back(console: Console, count: str | None) -> None:
    """Undo one instruction, or N."""
    console.stopped(console.debugger.back(int(count or 1)), backwards=True)


@_command(MOVING, "reverse-next [N]", "rn", _COUNT)
def _previous(console: Console, count: str | None) -> None:
    """Step backwards over macros and calls."""
    console.stopped(console.debugger.previous(int(count or 1)), backwards=True)


@_command(MOVING, "reverse-continue", "rc")
def _reverse(console: Console) -> None:
    """Run backwards to a breakpoint or a watched change."""
    console.stopped(console.debugger.reverse(), backwards=True)


@_command(MOVING, "restart")
def _restart(console: Console) -> None:
    """Go to the start. Points stay; edits are undone."""
    console.stopped(console.debugger.restart())


@_command(
    _STOPPING,
    "break WHERE [core N] [if EXPR]",
    "b br",
    rf"(\S+)(?:\s+core\s+{_NUMBER})?(?:\s+if\b\s*(.+?))?(?:\s+core\s+{_NUMBER})?",
)
def _break(console: Console, where: str, core: str | None, condition: str | None, last: str | None) -> None:
    """Stop before a line, label, function or mnemonic."""
    core = core or last
    console.say(describe(console.debugger.break_at(where, condition, int(core) if core else None)))


@_command(_STOPPING, "watch EXPR", "", _TEXT)
def _watch(console: Console, text: str) -> None:
    """Stop when a register, tile or GM window changes."""
    console.say(describe(console.debugger.watch(text)))


@_command(_STOPPING, "catch nan [off]", "", r"nan(?:\s+(on|off))?")
def _catch(console: Console, state: str | None) -> None:
    """Stop when an instruction makes a NaN or an infinity."""
    console.debugger.catch_nan(state != "off")
    console.say(f"a new NaN or infinity {'no longer stops' if state == 'off' else 'now stops'} the run")


@_command(_STOPPING, "delete [N]", "d del", f"{_NUMBER}?")
def _delete(console: Console, number: str | None) -> None:
    """Remove one point, or all."""
    console.debugger.delete(int(number) if number else None)


@_command(_STOPPING, "points")
def _points(console: Console) -> None:
    """List the breakpoints and watchpoints."""
    for point in console.debugger.points:
        console.say(describe(point))
    if not console.debugger.points:
        console.say("no breakpoints or watchpoints")


@_command(_QUERIES, "print[/FORM] EXPR", "p", r"(?:/(\w+)\s+)?([^/].*)")
def _print(console: Console, form: str | None, text: str) -> None:
    """A value or a reference; FORM is x or a type such as f16."""
    console.view(values.printed, text, form)


@_command(_QUERIES, "show REF", "", _TEXT)
def _show(console: Console, text: str) -> None:
    """A tile or a window as a heat map."""
    console.view(values.shown, text)


@_command(_QUERIES, "who REF", "", _TEXT)
def _who(console: Console, text: str) -> None:
    """The instruction, trip and core that last wrote it."""
    console.view(values.authors, text)


@_command(_QUERIES, "diff REF FILE", "", _TEXT_AND_PATH)
def _diff(console: Console, text: str, path: str) -> None:
    """Compare with a .npy or .bin file."""
    console.files.note_compared(path := path.strip('"'))
    console.view(values.difference, text, path)


@_command(_QUERIES, "save REF FILE", "", _TEXT_AND_PATH)
def _save(console: Console, text: str, path: str) -> None:
    """Write to a .npy or .bin file."""
    console.save(text, path.strip('"'))


@_command(_QUERIES, "registers", "regs")
def _registers(console: Console) -> None:
    """This core's registers."""
    console.view(values.registers)


@_command(_QUERIES, "locals")
def _locals(console: Console) -> None:
    """The variables of a C++ kernel that are in scope."""
    console.view(values.variables)


@_command(_QUERIES, "pipes")
def _pipes(console: Console) -> None:
    """Each pipe's queue, and who waits for what."""
    console.view(activity.pipes)


@_command(_QUERIES, "flags")
def _flags(console: Console) -> None:
    """The flags that are set or waited for."""
    console.view(activity.flags)


@_command(_QUERIES, "cache")
def _cache(console: Console) -> None:
    """The lines in the scalar data cache."""
    console.view(memory.cache)


@_command(_QUERIES, "map [SPACE]", "", r"(\w+)?")
def _map(console: Console, space: str | None) -> None:
    """Each memory with its tiles and their overlaps."""
    console.view(memory.memory_map, space)


@_command(_QUERIES, "core [N]", "cores thread", f"{_NUMBER}?")
def _core(console: Console, number: str | None) -> None:
    """List the cores, or turn to one."""
    if number:
        console.debugger.core = int(number)
        console.show_place()
    else:
        console.view(activity.cores)


@_command(_QUERIES, "device [N]", "devices", f"{_NUMBER}?")
def _device(console: Console, number: str | None) -> None:
    """List the devices, or turn to one."""
    if number:
        console.debugger.device = int(number)
        console.show_place()
    else:
        console.view(activity.devices)


@_command(_QUERIES, "list [LINE]", "l", _COUNT)
def _list(console: Console, line: str | None) -> None:
    """The source around here, or around a line."""
    console.show_source(int(line) if line else None)


@_command(_QUERIES, "where", "bt backtrace")
def _where(console: Console) -> None:
    """The next instruction, and the calls that led to it."""
    console.show_place(with_callers=True)


@_command(_QUERIES, "info [TOPIC]", "i", r"(\w+)?")
def _info(console: Console, topic: str | None) -> None:
    """As in gdb: breakpoints, registers, locals or threads."""
    topics = {"breakpoints": _points, "watchpoints": _points, "points": _points, "registers": _registers}
    topics |= dict.fromkeys(("threads", "cores"), lambda console: _core(console, None))
    topics |= {"locals": _locals}
    if not (matches := [name for name in topics if name.startswith(topic or "")]):
        raise Fault("input", f"there is no topic `{topic}`", help=f"write {wording.listing(topics, 'or')}")
    topics[matches[0]](console)


@_command(_CHANGING, "set TARGET = EXPR", "", r"(?:var\s+)?((?:[^=\[]|\[.*?\])+?)\s*=(?!=)\s*(.+)")
def _set(console: Console, target: str, value: str) -> None:
    """Change a scalar register or one element."""
    console.debugger.set(target, value)


@_command(_OTHER, "help [COMMAND]", "h", r"(\S+)?")
def _help(console: Console, word: str | None) -> None:
    """This list, or one entry."""
    if word and word not in BY_WORD:
        raise unknown(word)
    group = ""
    for command in [BY_WORD[word]] if word else TABLE:
        if not word and command.group != group:
            console.say(group := command.group, "message")
        aliases = f" ({', '.join(command.aliases)})" if command.aliases else ""
        console.write([(f"  {command.usage:<32}", "note"), (command.summary, ""), (aliases, "dim")])
    if not word:
        console.say("Enter repeats a move. An instruction or an assignment is run at once.")


@_command(_OTHER, "quit", "q exit")
def _quit(console: Console) -> None:
    """Leave; so does the end of input."""
    raise EOFError
