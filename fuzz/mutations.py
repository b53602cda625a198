"""Changes to a text that leave it close to a program."""

import re
from collections.abc import Sequence
from random import Random

_TOKEN = re.compile(r'"[^"\n]*"|\d+|[%@!#.]?[^\W\d][\w.]*|\S')
_NUMBERS = [0, 1, 2, 3, 7, 8, 16, 31, 32, 64, 255, 256, 4096, 65536, -1, 1 << 31, (1 << 63) - 1, -(1 << 63)]
_ODDITIES = [*map(str, _NUMBERS), "0.5", "1e999", "9" * 5000, "?", '""', "[]", "()", "\0", "\u00b2", "\uff0c"]
_IR_BODY = re.compile(r"(?s)(\ndefine dso_local [^\n]*\n)(.*?)(\n}\n)")


def mutate(text: str, donors: Sequence[str], random: Random) -> str:
    """Change a few tokens or lines, mostly for others of their kind, so that the text still gets far."""
    for _ in range(random.choice((1, 1, 1, 2, 3))):
        donor = random.choice((text, random.choice(donors)))
        change = _change_line if random.random() < 0.25 else _change_token
        text = change(text, donor, random)
    return text


def mutate_ir(text: str, donors: Sequence[str], random: Random) -> str:
    """Change only the entry's instructions: most of a module is debug information."""
    found = _IR_BODY.search(text)
    if found is None:
        return random.choice(donors)
    return text[: found.start(2)] + mutate(found[2], [found[2]], random) + text[found.end(2) :]


def _change_line(text: str, donor: str, random: Random) -> str:
    rows = text.split("\n")
    at = random.randrange(len(rows))
    rows[at : at + random.randrange(2)] = random.choices(donor.split("\n"), k=random.randrange(2))
    return "\n".join(rows)


def _change_token(text: str, donor: str, random: Random) -> str:
    tokens, offered = list(_TOKEN.finditer(text)), _TOKEN.findall(donor) or _ODDITIES
    if not tokens:
        return random.choice(offered)
    token = random.choice(tokens)
    alike = [each for each in offered if _kind(each) == _kind(token[0])] or offered
    other, odd = random.choice(offered), random.choice(_ODDITIES)
    similar = str(random.choice(_NUMBERS)) if token[0].isdigit() else random.choice(alike)
    choices = {similar: 6, other: 1, odd: 2, "": 1, f"{token[0]} {other}": 1, f"{token[0]}, {other}": 1}
    (new,) = random.choices(list(choices), list(choices.values()))
    return text[: token.start()] + new + text[token.end() :]


def _kind(token: str) -> object:
    return (token.isupper(), "." in token) if token[0].isalpha() else token[0]
