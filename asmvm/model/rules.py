"""What an instruction asks of its operands, as data that can be both checked and printed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.measures import Measure, Measures, Operands

DEBUG_ASSERT = "debug-assert"
"""The code of a rule that only a debug build of the chip's library checks. Breaking one is a warning."""


class Breach(NamedTuple):
    """How some operands break a rule."""

    measure: Measure
    found: str
    needed: str
    """Completes "but it must be"."""
    wanted: str
    """Fills the gap in the property's `fix`."""
    condition: str = ""
    """Why the rule applies, where it does not always."""


class Remarks(TypedDict, total=False):
    code: str
    """`operand` by default. `DEBUG_ASSERT` makes a breach a warning."""
    why: str
    """What would happen on the chip."""
    help: str
    """The legal form, where the property's own `fix` would mislead. `{a}` is the name of operand `a`."""


class Rule:
    def __init__(self, measures: Measures, remarks: Remarks) -> None:
        self.measures = measures
        """All that it reads."""
        self.code = remarks.get("code", "operand")
        self.why = remarks.get("why", "")
        self.help = remarks.get("help", "")

    def breach(self, operands: Operands) -> Breach | None:
        raise NotImplementedError

    def holds(self, operands: Operands) -> bool:
        """As a condition, a rule holds only if all that it reads is there."""
        return all(each.value(operands) is not None for each in self.measures) and not self.breach(operands)

    def is_trivial(self, operands: Operands) -> bool:
        """Whether it only compares an operand with itself."""
        return False

    def deciding(self, operands: Operands) -> Iterator[Measure]:
        """The measures that decide it for these operands. Which comes next depends only on those before."""
        return iter(self.measures)

    def statement(self) -> str:
        raise NotImplementedError


class _OnEach(Rule):
    """A test that each of some measures must pass, against numbers or other measures."""

    def __init__(self, subjects: Measures, limits: Sequence[int | Measures | None], remarks: Remarks) -> None:
        self._subjects = subjects
        self._limits = [limit[0] if isinstance(limit, tuple) else limit for limit in limits]
        self._measured_limits = [each for each in self._limits if isinstance(each, Measure)]
        super().__init__((*subjects, *self._measured_limits), remarks)

    def _limits_for(self, operands: Operands) -> list[Any]:
        return [each.value(operands) if isinstance(each, Measure) else each for each in self._limits]

    def _passes(self, value: Any, *limits: Any) -> bool:
        raise NotImplementedError

    def _needed(self, *limits: Any) -> str:
        raise NotImplementedError

    def holds(self, operands: Operands) -> bool:
        """A condition often fails, so this spares the wording of a breach."""
        limits = self._limits
        if self._measured_limits:
            if any(each.value(operands) is None for each in self.measures):
                return False
            limits = self._limits_for(operands)
        for subject in self._subjects:
            value = subject.value(operands)
            if value is None or not self._passes(value, *limits):
                return False
        return True

    def breach(self, operands: Operands) -> Breach | None:
        limits = self._limits_for(operands) if self._measured_limits else self._limits
        for subject in self._subjects:
            value = subject.value(operands)
            if value is not None and not self._passes(value, *limits):
                sources = [each.phrase(operands) for each in self._measured_limits]
                wanted = self._needed(*[None if each is None else _shown(each) for each in limits])
                return Breach(subject, _shown(value), ", ".join([wanted, *sources]), wanted)
        return None

    def statement(self) -> str:
        limits = [
            each.phrase() if isinstance(each, Measure) else None if each is None else _shown(each)
            for each in self._limits
        ]
        return f"{_subject(self._subjects)} is {self._needed(*limits)}"


class OneOf(_OnEach):
    """Each measure is among the choices: words separated by blanks, or a tuple of any values."""

    def __init__(
        self, measures: Measures, choices: str | tuple[Any, ...], **remarks: Unpack[Remarks]
    ) -> None:
        super().__init__(measures, (), remarks)
        self._choices = tuple(choices.split()) if isinstance(choices, str) else choices

    def _passes(self, value: Any, *limits: Any) -> bool:
        return value in self._choices

    def _needed(self, *limits: Any) -> str:
        return wording.listing(map(_shown, self._choices), "or")


class Within(_OnEach):
    """Each measure lies between two bounds, which are included. A bound is a number or another measure."""

    def __init__(
        self,
        measures: Measures,
        *,
        least: int | Measures | None = None,
        most: int | Measures | None = None,
        **remarks: Unpack[Remarks],
    ) -> None:
        super().__init__(measures, (least, most), remarks)

    def _passes(self, value: Any, *limits: Any) -> bool:
        least, most = limits
        return (least is None or value >= least) and (most is None or value <= most)

    def _needed(self, *limits: Any) -> str:
        least, most = limits
        if least is None or most is None:
            return f"at most {most}" if least is None else f"at least {least}"
        return f"from {least} to {most}"


class MultipleOf(_OnEach):
    """Each measure is a multiple of a number, or of another measure."""

    def __init__(self, measures: Measures, unit: int | Measures, **remarks: Unpack[Remarks]) -> None:
        super().__init__(measures, (unit,), remarks)

    def _passes(self, value: Any, *limits: Any) -> bool:
        return not limits[0] or value % limits[0] == 0

    def _needed(self, *limits: Any) -> str:
        return f"a multiple of {limits[0]}"


class Same(Rule):
    """The measures are equal. A breach blames the one that differs from the first."""

    def __init__(self, *measures: Measures, **remarks: Unpack[Remarks]) -> None:
        super().__init__(sum(measures, ()), remarks)

    def breach(self, operands: Operands) -> Breach | None:
        first, wanted = None, None
        for measure in self.measures:
            value = measure.value(operands)
            if value is None or value == wanted:
                continue
            if first:
                return Breach(
                    measure, _shown(value), f"{_shown(wanted)}, {first.phrase(operands)}", _shown(wanted)
                )
            first, wanted = measure, value
        return None

    def is_trivial(self, operands: Operands) -> bool:
        return len({each.phrase(operands) for each in self.measures}) == 1

    def statement(self) -> str:
        return f"{_subject(self.measures[1:])} equals {self.measures[0].phrase()}"


class Different(Rule):
    """Two measures are not equal. A breach blames the second."""

    def __init__(self, *measures: Measures, **remarks: Unpack[Remarks]) -> None:
        super().__init__(sum(measures, ()), remarks)
        self._first, self._second = self.measures

    def breach(self, operands: Operands) -> Breach | None:
        value = self._second.value(operands)
        if value is None or value != self._first.value(operands):
            return None
        wanted = f"other than {_shown(value)}"
        return Breach(self._second, _shown(value), f"{wanted}, {self._first.phrase(operands)}", wanted)

    def statement(self) -> str:
        return f"{self._second.phrase()} differs from {self._first.phrase()}"


class SumOf(Rule):
    """One measure is the sum of some others."""

    def __init__(self, total: Measures, parts: Measures, **remarks: Unpack[Remarks]) -> None:
        super().__init__((*total, *parts), remarks)

    def breach(self, operands: Operands) -> Breach | None:
        total, *parts = values = [each.value(operands) for each in self.measures]
        if None in values or total == sum(parts):
            return None
        wanted = f"{sum(parts):,}"
        return Breach(self.measures[0], f"{total:,}", f"{wanted}, {self._sum(operands)}", wanted)

    def _sum(self, operands: Operands | None = None) -> str:
        return (
            f"the sum of those of {wording.listing(f'`{each.name(operands)}`' for each in self.measures[1:])}"
        )

    def statement(self) -> str:
        return f"{self.measures[0].phrase()} is {self._sum()}"


class Either(Rule):
    """At least one of the rules holds. A breach is worded for the first."""

    def __init__(self, *rules: Rule, **remarks: Unpack[Remarks]) -> None:
        super().__init__(tuple(each for rule in rules for each in rule.measures), remarks)
        self._rules = rules

    def breach(self, operands: Operands) -> Breach | None:
        first, *others = self._rules
        breach = first.breach(operands)
        if breach is None or not all(rule.breach(operands) for rule in others):
            return None
        unless = " or ".join(_in_programs_names(rule.statement(), operands) for rule in others)
        return breach._replace(needed=f"{breach.needed}, unless {unless}")

    def statement(self) -> str:
        return ", or ".join(rule.statement() for rule in self._rules)


class _Conditional(Rule):
    def __init__(self, conditions: tuple[Rule, ...], rule: Rule) -> None:
        measures = (*rule.measures, *(each for condition in conditions for each in condition.measures))
        super().__init__(measures, {"code": rule.code, "why": rule.why, "help": rule.help})
        self.conditions, self.rule = conditions, rule

    def breach(self, operands: Operands) -> Breach | None:
        for condition in self.conditions:
            if not condition.holds(operands):
                return None
        breach = self.rule.breach(operands)
        if breach is None:
            return None
        telling = [condition for condition in self.conditions if not condition.is_trivial(operands)]
        return breach._replace(condition=_in_programs_names(_all_of(telling), operands))

    def deciding(self, operands: Operands) -> Iterator[Measure]:
        for condition in self.conditions:
            yield from condition.deciding(operands)
            if not condition.holds(operands):
                return
        yield from self.rule.deciding(operands)

    def statement(self) -> str:
        return f"when {_all_of(self.conditions)}, {self.rule.statement()}"


def _all_of(conditions: Iterable[Rule]) -> str:
    return " and ".join(condition.statement() for condition in conditions)


def when(conditions: Rule | tuple[Rule, ...], *rules: Rule) -> list[Rule]:
    """The rules, made to apply only where every condition holds."""
    outer = conditions if isinstance(conditions, tuple) else (conditions,)
    return [
        _Conditional((*outer, *rule.conditions), rule.rule)
        if isinstance(rule, _Conditional)
        else _Conditional(outer, rule)
        for rule in rules
    ]


def faults(rules: Iterable[Rule], operands: Operands, instruction: str, set_valid: str) -> Iterator[Fault]:
    """One for each rule that the operands break. `instruction` names the mnemonic and the chip, and
    `set_valid` the instruction that sets a tile's valid shape."""
    for rule in rules:
        if breach := rule.breach(operands):
            yield _fault(rule, breach, operands, instruction, set_valid)


def _fault(rule: Rule, breach: Breach, operands: Operands, instruction: str, set_valid: str) -> Fault:
    measure = breach.measure
    names = {name: getattr(value, "name", name) for name, value in operands.items()}
    fix = measure.property.fix.format(name=measure.name(operands), wanted=breach.wanted, set_valid=set_valid)
    fault = Fault(
        rule.code,
        f"{measure.phrase(operands)} is {breach.found}, but for {instruction} it must be {breach.needed}",
        # `layout=` and `row` read as one option.
        help=rule.help.format_map(names) or fix.replace("=` `", "=") or f"make it {breach.wanted}",
        at=measure.name(operands),
        severity="warning" if rule.code == DEBUG_ASSERT else "error",
        certain=all(each.property.is_declared for each in rule.measures),
    )
    if breach.condition:
        fault.remark(f"this applies when {breach.condition}")
    if rule.why:
        fault.remark(rule.why)
    return fault


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return wording.shape(value)
    return f"{value:,}" if isinstance(value, int) else f"`{value}`"


def _subject(measures: Measures) -> str:
    first = measures[0].property
    if len(measures) == 1 or any(each.property is not first for each in measures):
        return wording.listing(each.phrase() for each in measures)
    names = f"each of {wording.listing(f'`{each.operand}`' for each in measures)}"
    return f"the {first.noun} of {names}" if first.noun else names


def _in_programs_names(statement: str, operands: Operands) -> str:
    return re.sub(r"`(\w+)`", lambda word: f"`{getattr(operands.get(word[1]), 'name', word[1])}`", statement)
