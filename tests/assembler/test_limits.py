import gc
import re
from pathlib import Path

import pytest

import asmvm
from asmvm import limits
from language_kit import addresses, diagnostics

HEAD = ".in x f32[8, 8]\n.tile a ub f32[8, 8]\n.reg r\n"


def doubling(levels, body, leaf):
    """Macros `m0` to `m<levels>`; in `body`, `@` stands for the one before."""
    texts = [leaf, *(body.replace("@", f"m{level}") for level in range(levels))]
    return "".join(f".macro m{level} p\n{text}\n.endm\n" for level, text in enumerate(texts))


def refusal(make):
    with pytest.raises(asmvm.KernelError) as caught:
        make().run(seed=0)
    return caught.value.diagnostics[-1]


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    units = {"": 1, " MiB": 1 << 20, " GiB": 1 << 30}
    stated = {
        name: int(figure.replace(",", "")) * units[unit]
        for figure, unit, name in re.findall(r"\| ([\d,]+)( [MG]iB)? \| `(\w+)` \|", page)
    }
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("\n" * (limits.FILE_LINES + 1), "lines", id="lines"),
        pytest.param("\r" * (limits.FILE_LINES + 1), "lines", id="lines ended by CR"),
        pytest.param(";" * (limits.LINE_CHARACTERS + 1), "a line may", id="line"),
        pytest.param("r = " + "1" * limits.STATEMENT_CHARACTERS, "a statement may", id="statement"),
        pytest.param("r = " + "(" * 5000 + "1" + ")" * 5000, "brackets", id="brackets"),
        pytest.param("r = " + "-" * 1500 + "r", "an expression", id="unary chain"),
        pytest.param("r = r" + "+r" * 1500, "an expression", id="operator chain"),
        pytest.param("IF 1\n" * 101, "blocks may nest", id="IF"),
        pytest.param(".if 1\n" * 101, "`.if` may nest", id=".if"),
        pytest.param(".macro m n\n.if n\nm n + 1\n.endif\n.endm\nm 1", "calls may nest", id="recursion"),
        pytest.param(doubling(30, "@ p\n@ p", "NOP") + "m30 r", "may expand to", id="one vast call"),
        pytest.param(doubling(15, "@ p\n@ p", "NOP") + "m15 r\n" * 20, "may expand to", id="many calls"),
        pytest.param(".tile b ub f32[8], slots=1 << 40", "slots", id="tile slots"),
        pytest.param(".queue q c2v f32[8, 8], slots=1 << 40", "slots", id="queue slots"),
        pytest.param(".work w f32[1, 1, 1, 1, 1, 1, 1, 1, 1]", "dimensions", id="rank"),
        pytest.param(".work v u8[9 << 30]\n.work w u8[9 << 30]", "global memory", id="GM in all"),
        pytest.param(".blocks 1 << 16", "blocks", id="blocks"),
        pytest.param("f: CALL f", "calls may nest", id="CALL"),
        pytest.param(".view v f32[1 << 33, 1 << 33] @ x[0, 0], strides=[0, 0]\nPRINT v", "shown", id="PRINT"),
        pytest.param("ASSERT\n" * 300, "diagnostics", id="diagnostics"),
    ],
)
def test_passing_a_limit_names_it(text, words):
    found = refusal(lambda: asmvm.assemble(HEAD + text))
    assert (found.code, words in found.message, bool(found.help)) == ("limit", True, True)


@pytest.fixture
def tight(monkeypatch):
    monkeypatch.setattr(limits, "UNFORESEEN_STATEMENTS", 100)
    monkeypatch.setattr(limits, "MULTIPLIED_TERMS", 5000)


TREE = ".macro m n\n.if n\nm n - 1\nm n - 1\n.endif\n.endm\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TREE + "m 40", "terms"),
        (TREE + "m 6", "statements"),
        (doubling(10, "@ p + p\n@ p + p", "r = p") + "m10 r", "terms"),
        (".macro call f\nf r\n.endm\n" + doubling(15, "call @\ncall @", "NOP") + "m15 r", "statements"),
    ],
    ids=["deep recursion", "wide recursion", "doubling arguments", "calls through an argument"],
)
def test_an_expansion_that_cannot_be_foreseen_is_cut_short(tight, text, words):
    found = refusal(lambda: asmvm.assemble(HEAD + text))
    assert (found.code, found.message.split()[-1]) == ("limit", words)


def test_each_line_has_its_own_allowance(tight):
    assert not diagnostics(TREE + "m 4\n" * 10)


def test_calls_that_are_not_made_are_not_held_against_a_program():
    large = doubling(15, "@ p\n@ p", "NOP")
    guarded = ".macro maybe\n" + "NOP\n" * 10 + ".if 0\nm15 r\n.endif\n.endm\n"
    assert not diagnostics(HEAD + large + guarded + "maybe\n" * 20 + ".if 0\n" + "m15 r\n" * 20 + ".endif")


def test_includes_that_double(tight, tmp_path):
    (tmp_path / "0.inc").write_text("NOP\n" * 60)
    for level in range(1, 9):
        (tmp_path / f"{level}.inc").write_text(f'.include "{level - 1}.inc"\n' * 2)
    assert "repeated includes" in refusal(lambda: asmvm.load(tmp_path / "8.inc")).message


def test_a_vast_file(tmp_path):
    with open(tmp_path / "vast.asm", "wb") as file:
        file.truncate(limits.SOURCE_BYTES + 1)
    assert refusal(lambda: asmvm.load(tmp_path / "vast.asm")).code == "limit"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a = a" + " + a" * 1500, "operand"),
        (".tile b ub f32[1 << 20, 1 << 20] @ 0\nTROWSUM b, b, b", "out-of-bounds"),
        ("COPY a, x, count=1 << 40", "out-of-bounds"),
    ],
    ids=["chain of tiles", "tile", "count"],
)
def test_what_no_chip_could_do_keeps_its_own_code(text, code):
    assert refusal(lambda: asmvm.assemble(HEAD + text)).code == code


def test_small_tiles_fill_the_gaps_that_large_ones_pass():
    top = addresses(".tile t ub u8[32]")["t"] + 32
    fixed = "".join(f".tile f{n} ub u8[32] @ {top - 64 * n}\n" for n in (1, 2))
    found = addresses(fixed + ".tile big ub u8[64]\n" + "".join(f".tile s{n} ub u8[32]\n" for n in range(3)))
    assert [top - found[name] for name in ("big", "s0", "s1", "s2")] == [192, 32, 96, 224]


def test_the_garbage_collector_is_left_as_it_was(request):
    usual = gc.get_threshold()
    request.addfinalizer(lambda: gc.set_threshold(*usual))
    gc.set_threshold(123, 4, 5)
    assert diagnostics("oops")
    assert refusal(lambda: asmvm.assemble(".reg r\nASSERT r")).code == "assert"
    assert gc.get_threshold() == (123, 4, 5)
