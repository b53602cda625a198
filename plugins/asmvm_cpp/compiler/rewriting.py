"""Turns the vendor's additions to the syntax into plain C++. Everything stays on its line."""

import re

_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z)
    | R"(?P<mark>[^\s()\\]{0,16})\(.*?(?:\)(?P=mark)"|\Z)
    | "(?:\\.|[^"\\\n])*"? | (?<![0-9A-Fa-f])'(?:\\.|[^'\\\n])*'?""",
    re.VERBOSE | re.DOTALL,
)
_PLACES = re.compile(r"\[ *(?:host *, *)?aicore *(?:, *host *)?\]")
_LAUNCH = re.compile(r"<<<((?:(?!<<<)[^;])*?)>>>(?=[\s\\]*\()")
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:if|endif).*", re.MULTILINE)
_ASSEMBLY = re.compile(
    r"""\b(?:asm|__asm__)(?:[ \t]+(?:volatile|__volatile__))?[ \t]*\([ \t]*"
    (?: (?:nop(?:\\n)?)?" (?:[ \t]*:[ \t]*:[ \t]*:[ \t]*"memory")?
      | MOV[ ]+%0,[ ]*(?P<register>SYS_CNT|PC)(?:\\n)?"
        [ \t]*:[ \t]*"[+=]l"[ \t]*\((?P<variable>\w+)\) )
    [ \t]*\)""",
    re.VERBOSE,
)
_REGISTERS = {"SYS_CNT": "get_sys_cnt()", "PC": "0"}
"""Code has no address here, and a kernel asks for it only to `preload` it."""
_WORKSPACE = re.compile(r"\b__kfc_workspace__\b[\w\s*]*?\b(\w+)\s*(?:,[^;{}()#]*)?\)\s*\{")
_BLANKS = " \t\n\\"


def code_of(text: str) -> str:
    """The text with blanks for its comments and literals."""
    return _COMMENT_OR_LITERAL.sub(lambda found: _blank(found[0]), text)


def without_comments(text: str) -> str:
    return _COMMENT_OR_LITERAL.sub(lambda found: _blank(found[0]) if found[0][0] == "/" else found[0], text)


def rewrite(text: str) -> str:
    """Drops `[aicore]`, and writes `k<<<n, ...>>>(a)` as `ASMVM_LAUNCH(n, ...), k(a)`."""
    text = _with_workspace(_without_assembly(text))
    if "<<<" not in text and not _PLACES.search(text):
        return text
    # A file that is also built for a processor may have `#ifndef` and `#endif` around `<<<...>>>` alone.
    code = _CONDITION.sub(lambda found: _blank(found[0]), code_of(text))
    edits = [(*found.span(), _blank(found[0])) for found in _PLACES.finditer(code) if _is_attribute(found)]
    for found in _LAUNCH.finditer(code):
        if (start := _start_of_callee(code, found.start())) is not None:
            configuration = " ".join(found[1].replace("\\\n", " ").split())
            edits += [(start, start, f"ASMVM_LAUNCH({configuration}), "), (*found.span(), _blank(found[0]))]
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])


def _without_assembly(text: str) -> str:
    """Writes in C++ the inline assembly with which kernels time themselves or hold back the optimiser."""
    if not _ASSEMBLY.search(text):
        return text
    code = code_of(text)

    def replacement(found: re.Match[str]) -> str:
        if code[found.start()] == " ":
            return found[0]
        plain = f"{found['variable']} = {_REGISTERS[found['register']]}" if found["register"] else "(void)0"
        return plain.ljust(len(found[0]))

    return _ASSEMBLY.sub(replacement, text)


def _with_workspace(text: str) -> str:
    """Hands the parameter that is marked `__kfc_workspace__` to the library, where the body starts."""
    if "__kfc_workspace__" not in text:
        return text
    for found in reversed([*_WORKSPACE.finditer(code_of(text))]):
        text = f"{text[: found.end()]}ASMVM_WORKSPACE({found[1]});{text[found.end() :]}"
    return text


def _blank(text: str) -> str:
    return re.sub(r"[^\n\\]|\\(?!\n)", " ", text)


def _is_attribute(found: re.Match[str]) -> bool:
    """Whether it is no subscript by a variable named `aicore`, after which an operator would come."""
    code = found.string
    line = code[code.rfind("\n", 0, found.start()) + 1 : found.start()]
    is_whole_macro = re.fullmatch(r"\s*#\s*define\s+\w+(\(.*\))?\s+(\w+\s+)*", line)
    return bool(is_whole_macro or re.compile(r"[\s\\]*[A-Za-z_~]").match(code, found.end()))


def _start_of_callee(code: str, end: int) -> int | None:
    """Where the qualified name starts that ends at `end`, with any template arguments."""

    def before_blanks(at: int) -> int:
        while at and code[at - 1] in _BLANKS:
            at -= 1
        return at

    while True:
        at, nameless = before_blanks(end), end if code.startswith("::", end) else None
        # A macro may make the name, as in `NAME(x)<T>`.
        for closing in ">)":
            if not code.endswith(closing, 0, at):
                continue
            if (opening := _opening(code, at)) is None:
                return None
            at, nameless = before_blanks(opening), opening if code[opening] == "(" else None
        start = at
        while start and (code[start - 1].isalnum() or code[start - 1] == "_"):
            start -= 1
        if code[start:at] == "operator":
            return None
        if start == at or code[start:at] in ("else", "return", "do"):
            return nameless
        end = before_blanks(start) - 2
        if end < 0 or code[end : end + 2] not in ("::", "##"):
            return start
        if code[end] == ":" and code.endswith(")", 0, before_blanks(end)):
            return end


def _opening(code: str, end: int) -> int | None:
    """The bracket that matches the one before `end`. Within parentheses, `<` and `>` are operators."""
    angles = parentheses = 0
    for at in range(end - 1, -1, -1):
        character = code[at]
        if character == ";":
            break
        parentheses += (character in ")]}") - (character in "([{")
        is_operator = code[at : at + 2] in ("<<", "<=", ">=") or code[at - 1 : at + 1] in ("<<", "->")
        if not parentheses and not is_operator:
            angles += (character == ">") - (character == "<")
        if not angles and not parentheses:
            return at
    return None
