"""Small pieces of English that many messages share."""

from collections.abc import Iterable, Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(words: Iterable[object], conjunction: str = "and") -> str:
    *most, last = [str(word) for word in words] or ["none"]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def size(number: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if number >= 1 << shift and number % (1 << shift) == 0:
            return f"{number >> shift} {unit}"
    return count(number, "byte")


def shape(extents: Sequence[object]) -> str:
    return f"[{', '.join(map(str, extents))}]"


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """ "did you mean ...?" for the nearest candidate, or nothing if none is near."""
    import difflib

    by_folded = {candidate.lower(): candidate for candidate in candidates}
    nearest = difflib.get_close_matches(word.lower()[:100], by_folded, n=1)
    return f"did you mean `{by_folded[nearest[0]]}`?" if nearest else ""
