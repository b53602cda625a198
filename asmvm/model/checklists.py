"""Remembers which values have passed a list of rules, so that like operands are not judged again."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from asmvm.model.measures import Measure, Operands
from asmvm.model.rules import Rule

_MOST_PATHS = 256


class _Question(NamedTuple):
    """A node of a decision tree. A leaf, where the operands have passed, has no measure."""

    measure: Measure | None
    answers: dict[Any, "_Question"]


class Checklist(tuple[Rule, ...]):
    """Rules ask about the same few measures again and again. The tree reads each once, and only if a rule
    would."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._root: dict[Any, _Question] = {}
        self._paths = 0

    def has_passed(self, operands: Operands) -> bool:
        """Whether operands with the same measures have been seen to break no rule."""
        question = self._root.get(None)
        try:
            while question is not None:
                measure, answers = question
                if measure is None:
                    return True
                question = answers.get(measure.value(operands))
        except Exception:  # A plugin's property may raise, or give no key. The rules themselves then decide.
            pass
        return False

    def note_passed(self, operands: Operands) -> None:
        if self._paths >= _MOST_PATHS:
            return
        self._paths += 1
        answers, value = self._root, None
        with suppress(Exception):  # As above.
            for measure in dict.fromkeys(each for rule in self for each in rule.deciding(operands)):
                answers = answers.setdefault(value, _Question(measure, {})).answers
                value = measure.value(operands)
            answers[value] = _Question(None, {})
