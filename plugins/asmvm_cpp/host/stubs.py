"""Rewrites preprocessed C++ so that a kernel reports its arguments, and `<<<...>>>` launches it."""

import re
from collections.abc import Iterator

_LITERAL = r"""R"(?P<fence>[^ (]*)\((?s:.*?)\)(?P=fence)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_DIRECTIVE = r"^\#.*"
_NUMBER = r"\b\d[\w.']*"
_TOKEN = re.compile(rf"{_LITERAL}|{_DIRECTIVE}|{_NUMBER}|\w+|<<<|::|\.\.\.|\S", re.MULTILINE)
_KERNEL = "asmvm_host_kernel"
"""What host.h turns `__global__` into."""
_LANDMARK = re.compile(
    rf"""{_LITERAL}|{_DIRECTIVE}|{_NUMBER}|operator\s*<<|{_KERNEL}|<<<|\[\s*\[|\[\s*aicore\s*\]""",
    re.MULTILINE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ATTRIBUTES = {"__attribute__", "alignas", "noexcept", "__launch_bounds__"}
_QUALIFIERS = {"const", "volatile", "__restrict", "__restrict__", "struct", "class", "enum", "typename"}
_TYPES = {"bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "void", "_Float16"}
_LOCAL_TYPE = "asmvm_local"


def rewrite(text: str, file: int) -> str:
    """Every line keeps its number. `file` is how the stubs will name the translation unit."""
    pieces, done, position = [], 0, 0
    while found := _LANDMARK.search(text, position):
        position = found.end()
        if found[0] == _KERNEL:
            new, position = _stub(text, position, file)
        elif found[0] == "<<<":
            new, position = _launch(text, position)
        elif found[0].startswith("[") and "aicore" in found[0]:
            new = ""
        else:
            continue
        pieces += [text[done : found.start()], new]
        done = position
    return "".join([*pieces, text[done:]])


def symbol(local_type: str) -> str:
    """The symbol of a kernel, from the mangled name of the type that its stub declares."""
    encoding = (
        local_type.removeprefix("*").removeprefix("Z").rpartition(f"E{len(_LOCAL_TYPE)}{_LOCAL_TYPE}")[0]
    )
    unmangled = re.fullmatch(r"(\d+)(\w+)", encoding)
    return unmangled[2] if unmangled and int(unmangled[1]) == len(unmangled[2]) else f"_Z{encoding}"


def outermost(text: str, start: int) -> Iterator[tuple[str, int, int]]:
    """Each token with its start and end, up to an unmatched bracket. A group is its opening bracket."""
    depth, opening = 0, ("", 0)
    for token in _TOKEN.finditer(text, start):
        word = token[0]
        if word in _CLOSERS:
            opening = opening if depth else (word, token.start())
            depth += 1
        elif word in _CLOSERS.values():
            depth -= 1
            if depth < 0:
                return
            if not depth:
                yield *opening, token.end()
        elif not depth and word[0] != "#":
            yield word, token.start(), token.end()


def only_lines(text: str) -> str:
    return "\n".join(line if line.startswith("# ") else "" for line in text.split("\n"))


def _stub(text: str, start: int, file: int) -> tuple[str, int]:
    parameters, previous = None, ""
    for word, begin, end in outermost(text, start):
        if word == ";":
            break
        if word == "(" and previous not in _ATTRIBUTES:
            parameters = begin + 1, end - 1
        elif word == "{" and parameters:
            declared, names = _named(text[slice(*parameters)])
            arguments = ", ".join([str(file), f"typeid({_LOCAL_TYPE})", *names])
            body = f"{{ struct {_LOCAL_TYPE} {{}}; ::asmvm_host::stub({arguments});"
            head = rewrite(text[start : parameters[0]], file) + declared + text[parameters[1] : begin]
            return f"{head}{body}{only_lines(text[begin:end])}}}", end
        previous = word
    return "", start


def _named(parameters: str) -> tuple[str, list[str]]:
    """A parameter list in which every parameter has a name, and those names."""
    names: list[str] = []
    pieces, done = [], 0
    for tokens in _declarators(parameters):
        words = [word for word, _, _ in tokens]
        if words in ([], ["void"]):
            continue
        *before, last = words
        is_named = last.isidentifier() and last not in _TYPES | _QUALIFIERS
        if not (is_named and set(before) - _QUALIFIERS and before[-1] != "::"):
            last = f"asmvm_unnamed{len(names)}"
            pieces += [parameters[done : tokens[-1][2]], f" {last}"]
            done = tokens[-1][2]
        names.append(last + "..." * ("..." in words[-2:]))
    return "".join([*pieces, parameters[done:]]), names


def _declarators(parameters: str) -> Iterator[list[tuple[str, int, int]]]:
    """The tokens of each parameter, without attributes, array bounds and its default."""
    tokens: list[tuple[str, int, int]] = []
    angles, in_default, previous = 0, False, ""
    for token in outermost(parameters, 0):
        word = token[0]
        angles = max(0, angles + (word == "<") - (word == ">"))
        if word == "," and not angles:
            yield tokens
            tokens, in_default = [], False
        elif word == "=" and not angles:
            in_default = True
        elif not (in_default or word == "[" or {word, previous} & _ATTRIBUTES):
            tokens.append(token)
        previous = word
    yield tokens


def _launch(text: str, start: int) -> tuple[str, int]:
    """`<<<blocks, ...>>>(arguments)` becomes `(arguments), launch(blocks, ...)`."""
    for word, begin, end in outermost(text, start):
        if word == ";":
            break
        if word == "(" and (settings := text[start:begin].rstrip()).endswith(">>>"):
            call = text[start + len(settings) : end]
            lines = call.count("\n")
            return f"{call}, ::asmvm_host::launch({{__FILE__, __LINE__ - {lines}}}, {settings[:-3]})", end
    return "<<<", start
