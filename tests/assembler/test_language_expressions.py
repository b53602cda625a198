"""Expressions, against C's rules."""

import ctypes
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from language_kit import assert_marks, value_of_r

# C's binary operators, from the loosest to the tightest.
LEVELS = [
    level.split() for level in ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
]
CONDITIONAL, PREFIX = -1, len(LEVELS)


def in_c(a, symbol, b):
    if symbol in ("/", "%"):
        quotient = math.trunc(Fraction(a, b))
        return quotient if symbol == "/" else a - quotient * b
    return {
        "||": lambda: a != 0 or b != 0, "&&": lambda: a != 0 and b != 0,
        "|": lambda: a | b, "^": lambda: a ^ b, "&": lambda: a & b,
        "==": lambda: a == b, "!=": lambda: a != b,
        "<": lambda: a < b, "<=": lambda: a <= b, ">": lambda: a > b, ">=": lambda: a >= b,
        "<<": lambda: a * 2**b, ">>": lambda: a // 2**b,
        "+": lambda: a + b, "-": lambda: a - b, "*": lambda: a * b,
    }[symbol]()  # fmt: skip


def bracketed(expression, level):
    text, own_level, _ = expression
    return text if own_level >= level else f"({text})"


@st.composite
def expressions(draw, depth=4):
    """Text with only the brackets that C needs, its loosest operator's level, and its value."""
    level = draw(st.integers(CONDITIONAL, PREFIX + 1)) if depth else PREFIX + 1
    if level > PREFIX:
        number = draw(st.integers(0, 9) | st.sampled_from([2**31, 2**62 + 1, 2**63 - 1]))
        return draw(st.sampled_from([("p", level, -7), (str(number), level, number)]))
    first = draw(expressions(depth - 1))
    if level == PREFIX:
        symbol = draw(st.sampled_from("-+~!"))
        text, a = f"{symbol} {bracketed(first, level)}", first[2]
        value = {"-": -a, "+": a, "~": -a - 1, "!": a == 0}[symbol]
    elif level == CONDITIONAL:
        then, otherwise = draw(expressions(depth - 1)), draw(expressions(depth - 1))
        text = f"{bracketed(first, 0)} ? {then[0]} : {otherwise[0]}"
        value = then[2] if first[2] else otherwise[2]
    else:
        symbol, second = draw(st.sampled_from(LEVELS[level])), draw(expressions(depth - 1))
        if (symbol in ("/", "%") and not second[2]) or (symbol in ("<<", ">>") and not 0 <= second[2] < 64):
            second = ("3", PREFIX, 3)
        text = f"{bracketed(first, level)} {symbol} {bracketed(second, level + 1)}"
        value = in_c(first[2], symbol, second[2])
    return text, level, ctypes.c_int64(value).value


@pytest.mark.parametrize("declaration", [".const p = -7", ".reg p\np = -7"], ids=["folded", "run"])
@given(expressions())
def test_integers_agree_with_c(declaration, expression):
    text, _, value = expression
    assert value_of_r(f"{declaration}\nr = {text}") == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0x40 + 0b11 + 1_000", 1067),
        ("0x1e+5", 35),
        ("16u + 1ULL", 17),
        ("0xFFFFFFFFFFFFFFFF", -1),
        ("(-9223372036854775807 - 1) / -1", -(2**63)),
        ("0 && 1 / 0", 0),
        ("1 ? 2 : 1 / 0", 2),
        ("min(3, -2) * max(3, -2)", -6),
        ("ceildiv(9, 4) * 100 + ceildiv(8, 4)", 302),
        ("align_up(33, 32) + align_up(32, 32)", 96),
        ("clz(1) * 100 + clz(0)", 6364),
        ("u32(-1)", 2**32 - 1),
        ("i8(200)", -56),
        ("(uint8_t)257 + (int32_t)(2.5)", 3),
        ("i32(-2.9)", -2),
        ("bitcast(u32, 1.0)", 0x3F800000),
        ("bitcast(i16, -2.0)", -0x4000),
        ("sizeof(bf16) + sizeof(result)", 10),
        ("sizeof(ub)", 192 * 1024),
        ("has(TADD) + 2 * has(tadd, f16) + 4 * has(TADD, bf16) + 8 * has(TNOTHING)", 3),
        ("has(FOR) + has(add)", 2),
        ("(half == f16) + 2 * (f16 == bf16) + 4 * (i8 != u8)", 5),
        ("ARCH + VL", 2201 + 256),
        ("BLOCK_IDX + 10 * BLOCK_NUM + 100 * SUBBLOCK_IDX", 10),
        ("nan == nan", 0),
        ("-inf < -1e308", 1),
    ],
)
def test_integer_value(text, value):
    assert value_of_r(f"r = {text}") == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("7 / 2", 3.0),
        ("7 / 2.0f", 3.5),
        ("-7.5 % 2", -1.5),
        ("(1 ? 1 : 2.0) / 2", 0.5),
        ("1e-6 * 2e6 + .5", 2.5),
        ("-1 / 0.0", -math.inf),
        ("f16(2049)", 2048.0),
        ("(16777216.0 + 1) - 16777216", 1.0),
        ("bitcast(f32, 0x40490000)", 3.140625),
        ("bitcast(f64, 0x4009000000000000)", 3.125),
        ("sqrt(9) / 2 + sqrt(0.25)", 2.0),
    ],
)
def test_float_value(text, value):
    assert value_of_r(f"r = {text}", "f32") == value


def test_arch_follows_the_caller():
    assert [value_of_r(".arch a2\nr = ARCH", arch=arch) for arch in (None, "a5", "cpu")] == [2201, 3510, 0]


def test_registers_start_at_zero_and_wrap_to_their_type():
    assert value_of_r(".reg u8 a, b\na -= 1\nb = a + 3\nr = a * 1000 + b") == 255_002


def test_operands_of_the_wrong_kind():
    assert_marks("""
        .reg n
        .param p i32 = 1
        .in x i32[4]
        .const A = n        ;! operand
        n = 1.5 & 1         ;! operand
        n = x[0]            ;! operand
        n = f32             ;! operand
        n = min(1)          ;! operand
        n = mim(1, 2)       ;! name
        p = 2               ;! operand
        BLOCK_IDX = 2       ;! operand
        q = 2               ;! name
        n = 99999999999999999999    ;! syntax
    """)


def test_a_constant_zero_divisor_or_step_is_found_at_assembly():
    assert_marks("""
        .param n i32 = 1
        .reg r
        .const C = 1 / 0        ;! operand
        r = n % 0               ;! operand
        ASSERT ceildiv(n, 0)    ;! operand
        IF n / 0                ;! operand
        ENDIF
        FOR i, 0, n / 0         ;! operand
        ENDFOR
        FOR i, 0, n, 0          ;! operand
        ENDFOR
        BEQ n << -1, 0, end     ;! operand
        end:
    """)


def test_a_guarded_zero_divisor_or_step_is_no_fault():
    text = """
        .const Z = 0
        r = r ? 1 / Z : 5
        IF r < Z
            r = 1 / Z
        ENDIF
        IF Z == 0
        ELIF r
        ELSE
            FOR i, 0, 4, Z
            ENDFOR
        ENDIF
        FOR i, 0, 4
            IF r
                BREAK
            ENDIF
            r = 1 / Z
        ENDFOR
        BEQ Z, 0, end
        FOR i, 0, 4, Z
        ENDFOR
        end:
    """
    assert value_of_r(text) == 5


@pytest.mark.parametrize("text", ["-" * 5000 + "1", "1+" * 5000 + "1", "1+" * 20_000 + "1"], ids=len)
def test_a_vast_expression_meets_a_limit(text):
    assert_marks(f".const N = {text} ;! limit")
