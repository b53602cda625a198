"""Which variables each function of a chain of calls can see, and what they stand for."""

import re
from collections.abc import Callable, Sequence

from asmvm.plugin import Location
from asmvm_cpp.ir.debug import Frame, Node

_CALL = re.compile(r"[\w:.>-]+\s*(?:<.*>)?\s*\(([^()]*)\)")


def is_number(variable: Node) -> bool:
    declared = variable.child("type")
    type_ = declared and declared.unqualified()
    return bool(type_ and (type_.kind == "DIBasicType" or type_.text("tag") == "DW_TAG_enumeration_type"))


def in_scope(
    frames: Sequence[Frame],
    calls: Sequence[Location],
    operand: Callable[[Node, Frame], str | None],
    addresses: Callable[[Node, Frame], list[str]],
) -> dict[str, str]:
    """In the form of `Line.variables`. A number with no operand stays, to hide its namesakes."""
    levels: list[dict[str, str]] = []
    for depth, frame in enumerate(frames):
        own: dict[str, str] = {}
        for variable in _visible(frame):
            name, found = variable.text("name"), operand(variable, frame)
            if not found and depth:
                found = _argument(variable, calls[depth - 1], levels[-1]) or found
            if found is not None or is_number(variable):
                own[name] = found or ""
            if _is_array(variable):
                places = (found and addresses(variable, frame)) or [""]
                own |= {f"{name}[{index}]": place for index, place in enumerate(places)}
        levels.append(own)
    variables = {name: found for own in levels for name, found in own.items()}
    for name in [name for name in variables if sum(name in own for own in levels) > 1]:
        variables |= {f"{name}@{depth}": own[name] for depth, own in enumerate(levels) if name in own}
    return variables


def _is_array(variable: Node) -> bool:
    declared = variable.child("type")
    return bool(declared and (type_ := declared.unqualified()) and type_.text("tag") == "DW_TAG_array_type")


def _visible(frame: Frame) -> list[Node]:
    """Those of inner blocks last."""
    blocks = [*frame.place.scopes()][::-1]
    found = [
        each
        for each in filter(None, frame.function.children("retainedNodes"))
        if each.kind == "DILocalVariable" and each.text("name") and each.child("scope") in blocks
    ]
    declared = (each for each in found if each.number("line") <= frame.line)
    return sorted(declared, key=lambda each: blocks.index(next(each.scopes())))


def _argument(parameter: Node, call: Location, callers: dict[str, str]) -> str | None:
    """The optimiser drops a reference, so the text of the call has to say which variable it names."""
    declared = parameter.child("type")
    type_, written = declared and declared.unqualified(), _CALL.fullmatch(call.text)
    if not (type_ and written and type_.text("tag") == "DW_TAG_reference_type"):
        return None
    arguments, position = written[1].split(","), parameter.number("arg")
    function = [*parameter.scopes()][-1]
    position -= any(each and each.text("name") == "this" for each in function.children("retainedNodes"))
    is_plain = function.text("name").partition("<")[0] in call.text and not re.search("[<{]", written[1])
    return (
        callers.get(arguments[position - 1].strip()) if is_plain and 0 < position <= len(arguments) else None
    )
