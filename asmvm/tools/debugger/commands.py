"""The command table. Dispatch, completion and help are all made from it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.tools.debugger import queries
from asmvm.tools.debugger.console import Console, describe
from asmvm.tools.debugger.stops import Point
from asmvm.tools.debugger.views import activity, dump, memory, values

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
_NUMBERS = r"((?:\d{1,18}(?:[\s,]+|$))*)"
_FORM_AND_TEXT = r"(?:/(\w+)\s+)?([^/].*)"
_PLACE = rf"(\S+)(?:\s+core\s+{_NUMBER})?(?:\s+if\b\s*(.+?))?(?:\s+core\s+{_NUMBER})?"
_BRACKETS = r"\[(?:[^][]|\[[^][]*\])*\]"
_REFERENCE = rf"\w+(?:\s*{_BRACKETS})*(?:\s+as\s*{_BRACKETS})?"
_TWO_OPERANDS = rf"""(.+?)(?<!\sas)(?:\s*,\s*|\s+)(?!as\s*\[)({_REFERENCE}|"[^"]+"|[^\s"\]]+)"""


def _command(group: str, usage: str, aliases: str = "", pattern: str = "") -> Callable[[Handler], Handler]:
    def enter(handler: Handler) -> Handler:
        command = Command(group, usage, tuple(aliases.split()), pattern, handler)
        TABLE.append(command)
        BY_WORD.update(dict.fromkeys((command.name, *command.aliases), command))
        return handler

    return enter


def unknown(word: str) -> Fault:
    hint = wording.suggestion(word, [known for known in BY_WORD if len(known) > 2 and known != word])
    return Fault("input", f"there is no command `{word}`", help=hint or "`help` lists the commands")


@_command(MOVING, "step [N]", "s si stepi", _COUNT)
def _step(console: Console, count: str | None) -> None:
    """Issue one instruction, or N. A library call is one."""
    console.stopped(console.debugger.step(int(count or 1)))


@_command(MOVING, "next [N]", "n ni nexti", _COUNT)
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


@_command(MOVING, "run", "r")
def _run(console: Console) -> None:
    """Restart, and continue."""
    console.stopped(console.debugger.run())


@_command(MOVING, "goto STEP", "jump", r"(\d[\d,]{0,17})")
def _goto(console: Console, step: str) -> None:
    """Go to that step, earlier or later, past all points."""
    console.stopped(console.debugger.go_to(int(step.replace(",", ""))))


@_command(MOVING, "back [N]", "rs rsi reverse-step reverse-stepi", _COUNT)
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


@_command(MOVING, "restart", "start")
def _restart(console: Console) -> None:
    """Go to the start. Points stay; edits are undone."""
    console.stopped(console.debugger.restart())


@_command(_STOPPING, "break WHERE [core N] [if EXPR]", "b br", _PLACE)
def _break(console: Console, where: str, core: str | None, condition: str | None, last: str | None) -> None:
    """Stop before a line, label, function or mnemonic."""
    core = core or last
    console.say(describe(console.debugger.break_at(where, condition, int(core) if core else None)))


@_command(_STOPPING, "tbreak WHERE [core N] [if EXPR]", "tb", _PLACE)
def _tbreak(console: Console, where: str, core: str | None, condition: str | None, last: str | None) -> None:
    """The same, but only once."""
    core = core or last
    point = console.debugger.break_at(where, condition, int(core) if core else None, temporary=True)
    console.say(describe(point))


@_command(_STOPPING, "watch EXPR", "", _TEXT)
def _watch(console: Console, text: str) -> None:
    """Stop when a register, tile or GM window changes."""
    console.say(describe(console.debugger.watch(text)))


@_command(_STOPPING, "rwatch REF", "", _TEXT)
def _rwatch(console: Console, text: str) -> None:
    """Stop when an instruction reads any of it."""
    console.say(describe(console.debugger.watch_reads(text)))


@_command(_STOPPING, "catch nan [off]", "", r"nan(?:\s+(on|off))?")
def _catch(console: Console, state: str | None) -> None:
    """Stop when an instruction makes a NaN or an infinity."""
    console.debugger.catch_nan(state != "off")
    console.say(f"a new NaN or infinity {'no longer stops' if state == 'off' else 'now stops'} the run")


def _points_named(console: Console, numbers: str) -> list[Point]:
    """All of them if no number is given. A wrong number is refused before any point is touched."""
    points = console.debugger._stepper.points
    named = dict.fromkeys(map(int, re.findall(r"\d+", numbers)))
    return [point for number in named for point in points.numbered(number)] or console.debugger.points


def _show_point(console: Console, point: Point) -> None:
    facts = ["disabled"] * (not point.is_enabled)
    facts += [f"ignores its next {wording.count(point.ignored, 'hit')}"] * bool(point.ignored)
    console.say("; ".join([describe(point), *facts]))


@_command(_STOPPING, "delete [N...]", "d del", _NUMBERS)
def _delete(console: Console, numbers: str) -> None:
    """Remove these points, or all."""
    for point in _points_named(console, numbers):
        console.debugger.delete(point.number)


@_command(_STOPPING, "disable [N...]", "dis", _NUMBERS)
def _disable(console: Console, numbers: str) -> None:
    """Turn these points off, or all."""
    _turn(console, numbers, on=False)


@_command(_STOPPING, "enable [N...]", "en", _NUMBERS)
def _enable(console: Console, numbers: str) -> None:
    """Turn them on again."""
    _turn(console, numbers, on=True)


def _turn(console: Console, numbers: str, *, on: bool) -> None:
    for point in _points_named(console, numbers):
        console.debugger.enable(point.number, on)
        _show_point(console, point)
    if not console.debugger.points:
        _points(console)


@_command(_STOPPING, "ignore N COUNT", "", rf"{_NUMBER}\s+{_NUMBER}")
def _ignore(console: Console, number: str, count: str) -> None:
    """Pass the next COUNT hits of a point."""
    console.debugger.ignore(int(number), int(count))
    _show_point(console, *_points_named(console, number))


@_command(_STOPPING, "commands [N]", "", f"{_NUMBER}?")
def _commands(console: Console, number: str | None) -> None:
    """Give a point, or the latest, the commands up to `end`."""
    if not (points := _points_named(console, number or "")):
        raise Fault("input", "there is no point to give commands to", help="set one with `break` or `watch`")
    console.recording = points[-1], []


@_command(_STOPPING, "points")
def _points(console: Console) -> None:
    """List the breakpoints and watchpoints."""
    for point in console.debugger.points:
        _show_point(console, point)
        for line in point.commands:
            console.say(f"    {line}")
    if not console.debugger.points:
        console.say("no breakpoints or watchpoints")


@_command(_QUERIES, "print[/FORM] EXPR", "p", _FORM_AND_TEXT)
def _print(console: Console, form: str | None, text: str) -> None:
    """A value or a reference; FORM is x or a type such as f16."""
    console.view(values.printed, text, form)


@_command(_QUERIES, "display[/FORM] [EXPR]", "disp", f"(?:{_FORM_AND_TEXT})?")
def _display(console: Console, form: str | None, text: str | None) -> None:
    """Print it now and after every move."""
    if text:
        console.display(text, form)
    elif console.displays:
        console.show_displays()
    else:
        console.say("nothing is displayed")


@_command(_QUERIES, "undisplay [N]", "", f"{_NUMBER}?")
def _undisplay(console: Console, number: str | None) -> None:
    """Drop one display, or all."""
    if not number:
        console.displays.clear()
    elif not console.displays.pop(int(number), None):
        raise Fault("operand", f"there is no display {number}", help="`display` lists them")


@_command(_QUERIES, "x[/NFORM] ADDRESS", "", r"(?:/([1-9]\d{0,17})?([a-zA-Z]\w*)?\s+)?([^/].*)")
def _examine(console: Console, count: str | None, form: str | None, text: str) -> None:
    """N elements of memory, as they lie."""
    console.view(dump.examined, text, int(count) if count else None, form or "")


@_command(_QUERIES, "show REF", "", _TEXT)
def _show(console: Console, text: str) -> None:
    """A tile or a window as a heat map."""
    console.view(values.shown, text)


@_command(_QUERIES, "who REF", "", _TEXT)
def _who(console: Console, text: str) -> None:
    """The instruction, trip and core that last wrote it."""
    console.view(values.authors, text)


@_command(_QUERIES, "diff REF OTHER", "", _TWO_OPERANDS)
def _diff(console: Console, text: str, other: str) -> None:
    """Compare with another reference, or a .npy or .bin file."""
    if queries.is_reference(console.debugger._focus, other):
        console.view(values.difference, text, other)
    else:
        console.files.note_compared(path := other.strip('"'))
        console.view(values.difference, text, Path(path))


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
    """The source around here or a line; again, what follows."""
    console.show_source(int(line) if line else None)


@_command(_QUERIES, "where", "bt backtrace")
def _where(console: Console) -> None:
    """The next instruction, and the calls that led to it."""
    console.show_place(with_callers=True)


@_command(_QUERIES, "up [N]", "", _COUNT)
def _up(console: Console, count: str | None) -> None:
    """Turn to the caller, and see its names."""
    _shift_frame(console, int(count or 1), "outermost")


@_command(_QUERIES, "down [N]", "", _COUNT)
def _down(console: Console, count: str | None) -> None:
    """Turn back towards the next instruction."""
    _shift_frame(console, -int(count or 1), "innermost")


def _shift_frame(console: Console, by: int, end: str) -> None:
    debugger = console.debugger
    if (number := max(0, min(debugger.frame + by, len(debugger._frames) - 1))) == debugger.frame:
        raise Fault("operand", f"this is the {end} frame", help="`where` shows the calls that led here")
    _frame(console, str(number))


@_command(_QUERIES, "frame [N]", "f", f"{_NUMBER}?")
def _frame(console: Console, number: str | None) -> None:
    """Turn to a frame; 0 is the innermost."""
    if number:
        console.debugger.frame = int(number)
    console.show_place()


@_command(_QUERIES, "info [TOPIC]", "i", r"(\w+)?")
def _info(console: Console, topic: str | None) -> None:
    """As in gdb: breakpoints, display, registers, locals or threads."""
    topics = {"breakpoints": _points, "watchpoints": _points, "points": _points, "registers": _registers}
    topics |= dict.fromkeys(("threads", "cores"), lambda console: _core(console, None))
    topics |= {"locals": _locals, "display": lambda console: _display(console, None, None)}
    if not (matches := [name for name in topics if name.startswith(topic or "")]):
        raise Fault("input", f"there is no topic `{topic}`", help=f"write {wording.listing(topics, 'or')}")
    topics[matches[0]](console)


@_command(_CHANGING, "set TARGET = EXPR", "", r"(?:var\s+)?((?:[^=\[]|\[.*?\])+?)\s*=(?!=)\s*(.+)")
def _set(console: Console, target: str, value: str) -> None:
    """Change a scalar register or one element."""
    console.debugger.set(target, value)


@_command(_OTHER, "source FILE", "", _TEXT)
def _source(console: Console, path: str) -> None:
    """Obey the commands in a file."""
    console.scripts.open_file(path := path.strip('"'))
    console.files.read.append(path)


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
        console.write([(f"  {command.usage:<33}", "note"), (command.summary, ""), (aliases, "dim")])
    if not word:
        console.say("Enter repeats a move or `list`. An instruction or an assignment is run at once.")


@_command(_OTHER, "quit", "q exit")
def _quit(console: Console) -> None:
    """Leave; so does the end of input."""
    raise EOFError
