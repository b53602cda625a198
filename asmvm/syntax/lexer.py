"""A Pygments lexer for the assembly.

Mnemonics, types and spaces come from plugins, so words are told apart by where they stand.
"""

import re
from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, default, include, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

from asmvm.syntax.statements import STATEMENTS

_NAME = r"[^\W\d]\w*"
_KEYWORDS = [word for word, statement in STATEMENTS.items() if statement.is_keyword]


class AsmvmLexer(RegexLexer):
    name = "asmvm assembly"
    aliases = ("asmvm",)
    # Other assemblers share the suffix, and keep it unless the text says otherwise.
    alias_filenames = ("*.asm", "*.inc")
    flags = re.IGNORECASE | re.MULTILINE

    tokens: ClassVar[dict[str, list[Any]]] = {
        "blanks": [
            (r"[^\S\n]+", Whitespace),
            (r"/\*[\s\S]*?(?:\*/|\Z)", Comment.Multiline),
            (r"(?:;|//|#(?!\S)).*", Comment.Single),
        ],
        "root": [
            include("blanks"),
            (r"\n", Whitespace),
            (rf"({_NAME})(:)(?!:)", bygroups(Name.Label, Punctuation)),  # type: ignore[no-untyped-call]
            (rf"\.{_NAME}", Keyword.Declaration, "operands"),
            (rf"{_NAME}(?=\[|[^\S\n]*(?:[-+*/%&|^]|<<|>>)?=)", Name, "operands"),
            (words(_KEYWORDS, suffix=r"\b"), Keyword, "operands"),
            (rf"(?:{_NAME}::)*{_NAME}", Name.Function, "operands"),
            default("operands"),
        ],
        "operand": [
            include("blanks"),
            (r'"(?:\\.|[^"\\\n])*"?', String),
            (r"0x[\da-f_]+|0b[01_]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:e[-+]?\d+)?[ful]*|(?:inf|nan)\b", Number),
            (r"(?:b?f|[iu])(?:8|16|32|64)(?:e\dm\d)?\b", Keyword.Type),
            (rf"{_NAME}(?==(?!=))", Name.Attribute),
            (_NAME, Name),
            (r"[(\[]", Punctuation, "bracketed"),
            (r"[-+*/%&|^~!<>=?@]", Operator),
            (r"[,:)\]]", Punctuation),
            (r".", Text),
        ],
        "operands": [(r"\n", Whitespace, "#pop"), include("operand")],
        "bracketed": [(r"\n", Whitespace), (r"[)\]]", Punctuation, "#pop"), include("operand")],
    }

    @staticmethod
    def analyse_text(text: str) -> float:
        return float(bool(re.search(r"(?m)^\.(?:tile|in|out|inout|reg)\s", text)))
