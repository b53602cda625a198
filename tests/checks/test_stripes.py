"""The shadow of global memory, against sets of bytes."""

from hypothesis import given
from hypothesis import strategies as st

from asmvm.checks.races.stripes import StripeIndex, covers, first_shared


@st.composite
def stripes(draw):
    start, runs = draw(st.integers(0, 600)), draw(st.integers(1, 9))
    if runs == 1:
        return start, draw(st.integers(1, 200)), 0, 1
    stride = draw(st.sampled_from([7, 32, 64, 100, 128]))
    return start, draw(st.integers(1, stride - 1)), stride, runs


def bytes_of(stripe):
    start, length, stride, runs = stripe
    return {start + run * stride + byte for run in range(runs) for byte in range(length)}


@given(st.lists(stripes(), max_size=25, unique=True), stripes())
def test_the_index_finds_exactly_the_stripes_that_share_a_byte(filed, query):
    index = StripeIndex()
    for stripe in filed:
        index.put(stripe, None, "entry")
    found = sorted((stripe, byte) for stripe, _, _, byte in index.meeting(query))
    assert found == sorted((s, min(shared)) for s in filed if (shared := bytes_of(s) & bytes_of(query)))


@given(stripes())
def test_a_repeated_search_sees_what_has_come_and_gone(stripe):
    index = StripeIndex()

    def keys():
        return {key for _, key, _, _ in index.meeting(stripe)}

    index.put(stripe, "first", "entry")
    assert keys() == keys() == {"first"}
    index.put(stripe, "second", "entry")
    assert keys() == {"first", "second"}
    index.remove(stripe, "first")
    assert keys() == {"second"}


@given(stripes(), stripes())
def test_two_stripes(a, b):
    assert first_shared(a, b) == min(bytes_of(a) & bytes_of(b), default=None)
    assert covers(a, a)
    assert not covers(a, b) or bytes_of(b) <= bytes_of(a)
