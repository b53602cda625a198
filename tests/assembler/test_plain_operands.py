"""The direct reader of plain operands against the grammar."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asmvm.syntax.parser import parse_by_grammar
from asmvm.syntax.plain import read_plain

TERMS = [
    "a",
    "f32",
    "e5",
    "0",
    "10",
    "010",
    "0x4f",
    "0X4F",
    "1.5",
    "1.",
    "1e3",
    "9" * 19,
    "t[1, n]",
    "t[0x8,1.0]",
]
JOINTS = [" ", ", ", ",", " @ ", "=", "==", "", "[", "]", "::", " - ", "."]


@pytest.mark.parametrize("text", ["MTE2, V, 0", "t ub f32[16, 128] @ 0x40, fill=0", "v f16[N] @ x[16, 0]"])
def test_ordinary_lines_are_plain(text):
    assert read_plain(text) == parse_by_grammar(text)


@settings(max_examples=500)
@given(
    st.lists(st.tuples(st.sampled_from(JOINTS), st.sampled_from(TERMS)), max_size=4), st.sampled_from(TERMS)
)
def test_it_gives_the_grammars_trees_or_nothing(rest, first):
    text = first + "".join(joint + term for joint, term in rest)
    if items := read_plain(text):
        assert repr(items) == repr(parse_by_grammar(text))
