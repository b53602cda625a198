"""`asmvm sync` restores the flags of stripped kernels, and orders random ones."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asmvm
from asmvm.diagnostics.source import packaged_programs
from asmvm.tools.sync import candidates, sizing

ORDERING = re.compile(r"\s*(set_flag|wait_flag|pipe_barrier|handoff|mem_bar)\b")
BLUNT = re.compile(r"(?im)^\s*(pipe_barrier\W+ALL|\.sync\s+auto)")
SINGLE_CORE = [
    path
    for path in sorted(packaged_programs().glob("*.asm"))
    if not re.search(r"(?m)^\.(core|blocks|devices)", path.read_text("utf-8"))
]


@pytest.fixture(scope="module", autouse=True)
def short_search():
    """Large sizes take most of the time, and test_sync_sizes.py covers them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sizing, "_MOST_BASES", 1)
        patch.setattr(sizing, "_MOST_EVENTS", 1500)
        patch.setattr(sizing, "_COSTLY", 100)
        yield


def stripped(text):
    return "\n".join(line for line in text.split("\n") if not ORDERING.match(line))


def mended(text, **options):
    result = asmvm.sync(asmvm.assemble(text, arch=options.pop("arch", None)), **options)
    assert result.remaining == []
    assert not BLUNT.search(result.text)
    return result.text


def bits(text, inputs=None, *, schedule=None, **options):
    result = asmvm.assemble(text, **options).run(inputs, seed=1, schedule=schedule)
    assert result.diagnostics == []
    return [array.tobytes() for array in result.outputs.values()]


def cycles(text):
    return asmvm.trace(asmvm.assemble(text), seed=1).cycles


@pytest.mark.parametrize("path", SINGLE_CORE, ids=lambda path: path.stem)
def test_a_stripped_program_is_restored(path, monkeypatch):
    original = path.read_text("utf-8")
    if "reduce.inc" in original:
        # The full search assembles these long macros some 200 times.
        monkeypatch.setattr(sizing, "_MOST_BASES", 0)
        monkeypatch.setattr(candidates, "_MOST_UNITS", 1)
        monkeypatch.setattr(candidates, "_TRIP_COUNTS", (0, 1))
    bare = stripped(original)
    text = mended(bare)
    assert bits(text, schedule=1) == bits(original)
    assert cycles(text) <= 1.15 * cycles(original)
    kept = iter(text.split("\n"))
    assert all(line in kept for line in bare.split("\n") if not line.startswith(".sync"))


HEAD = """
.param n i32 = 3
.param k i32 = 1
.in    x f32[32, 8]
.inout z f32[32, 8] = 0
.tile  a ub f32[1, 8], slots=2, fill=1
.tile  b ub f32[1, 8], fill=2
.tile  c ub f32[1, 8], fill=3
.reg   f32 r
.macro bump t
    TADDS t, t, 1
    TSTORE z[31, 0], t
.endm
"""


@st.composite
def blocks(draw, counters=(), depth=0):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    def tile():
        return pick(
            "b", "c", "a[0]", *(f"a[{i} % 2]" for i in counters), *(f"a[({i} + 1) % 2]" for i in counters)
        )

    lines = []
    for _ in range(draw(st.integers(1, 4 - depth))):
        row = pick("0", *counters, *(f"{i} + 8" for i in counters))
        kind = pick(
            "load",
            "load",
            "add",
            "add",
            "store",
            "store",
            "scalar",
            "macro",
            *["for", "for", "if"] * (depth < 2),
        )
        if kind == "for":
            counter = f"i{depth}"
            body = draw(blocks((*counters, counter), depth + 1))
            exits = [f"IF {counter} == k", pick("BREAK", "CONTINUE"), "ENDIF"] * pick(0, 0, 0, 1)
            lines += [f"FOR {counter}, 0, {pick('n', 'n', 2, 3)}", *exits, *body, "ENDFOR"]
        elif kind == "if":
            arms = [draw(blocks(counters, depth + 1)) for _ in range(2)]
            lines += [
                f"IF {pick('k == 1', 'k > n', *(f'{i} == 0' for i in counters))}",
                *arms[0],
                "ELSE",
                *arms[1],
                "ENDIF",
            ]
        else:
            lines.append(
                {
                    "load": f"TLOAD {tile()}, {pick('x', 'x', 'z')}[{row}, 0]",
                    "add": f"TADD {tile()}, {tile()}, {tile()}",
                    "store": f"TSTORE z[{row}, 0], {tile()}",
                    "scalar": pick(f"LD r, {tile()}[0, 1]", f"ST {tile()}[0, 2], r"),
                    "macro": f"bump {tile()}",
                }[kind]
            )
    return lines


@settings(max_examples=20)
@given(blocks(), st.sampled_from(["2201", "3510"]))
def test_random_programs_come_out_clean_for_any_trip_count(lines, arch):
    bare = HEAD + "\n".join(lines)
    text = mended(bare, arch=arch)
    for n, k in [(0, 0), (1, 1), (2, 5), (3, 1), (4, 0), (7, 2)]:
        inputs = {"n": n, "k": k}
        assert bits(text, inputs, arch=arch, schedule=n) == bits(bare, inputs, arch=arch, sync="auto"), text
