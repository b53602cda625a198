"""Helps in C++, and the writing of lines next to a statement. Nothing here needs the compiler."""

import pytest

from asmvm.plugin import Location, Source, built_in, fixes, plans
from asmvm_cpp.spelling import CppSpelling

SPELLING = CppSpelling(built_in("2201"))
BARRIER = "pipe_barrier(PIPE_V);"


def place(body, word="f("):
    source = Source("k.cpp", f"void k() {{\n{body}\n}}\n")
    line = next(number for number, text in enumerate(source.lines, 1) if word in text)
    return Location(source, line, source.lines[line - 1].index(word) + 1, len(word))


def amended(body, word="f(", sides=(False, True)):
    at = place(body, word)
    text = SPELLING.amended(at.source, [fixes.Fix([plans.Barrier("V")], at, after) for after in sides])
    return text.removeprefix("void k() {\n").removesuffix("\n}\n").replace(BARRIER, "B;")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("  f(a);  // why", "  B;\n  f(a);  // why\n  B;"),
        ("  e =\n    f(a,\n      b);", "  B;\n  e =\n    f(a,\n      b);\n  B;"),
        ("  g(); f(); h();", "  g(); B; f(); B; h();"),
        ("  if (c)\n    f();\n  else g();", "  if (c)\n    {\n    B;\n    f();\n    B;\n    }\n  else g();"),
        ("  if (c) g(); else if (d) f();", "  if (c) g(); else if (d) { B; f(); B; }"),
        ("  if constexpr (c) { g(); } else { f(); }", "  if constexpr (c) { g(); } else { B; f(); B; }"),
        ("  do f(); while (c);", "  do { B; f(); B; } while (c);"),
        ("  do { g(); } while (c); f();", "  do { g(); } while (c); B; f(); B;"),
        ("  switch (n) { case A::B: f(); break; }", "  switch (n) { case A::B: B; f(); B; break; }"),
        ("  Rows r{f(a), 1'000};", "  B;\n  Rows r{f(a), 1'000};\n  B;"),
        ("  each([&](int i) { f(i); });", "  each([&](int i) { B; f(i); B; });"),
        ("  g(\"};\", '{'); /* } */\n#if A\n  f();", "  g(\"};\", '{'); /* } */\n#if A\n  B;\n  f();\n  B;"),
    ],
)
def test_lines_go_round_the_whole_statement(body, expected):
    assert amended(body) == expected


def test_a_loop_keeps_its_pragma_and_its_body():
    loop = "#pragma unroll\n  for (int i = 0; i < n; ++i) {\n    g();\n  }"
    assert amended(loop, "i < n") == f"  B;\n{loop}\n  B;"


@pytest.mark.parametrize(
    ("body", "after", "expected"),
    [
        ("  f();", False, "before line 2"),
        ("  e =\n    f(a,\n      b);", False, "before line 2"),
        ("  e =\n    f(a,\n      b);", True, "after line 4"),
        ("  if (c)\n    f();", False, "before line 3, in braces with it"),
        ("  g(); f(a);", False, "just before `f(a);` on line 2"),
    ],
)
def test_a_help_says_where_pasted_lines_belong(body, after, expected):
    assert SPELLING.place(place(body), after=after) == expected


def test_a_wait_for_another_core_names_its_pipe_only_where_that_counts():
    wait = fixes.CrossFlag("MTE2", 10, waits=True, among_alike=False)
    assert SPELLING.statement(wait) == "wait_flag_dev(10);"
    assert CppSpelling(built_in("3510")).statement(wait) == "wait_flag_dev(PIPE_MTE2, 10);"


@pytest.mark.parametrize(
    ("assembly", "cpp"),
    [
        ("declare `t` with `layout=col`", "declare `t` with `BLayout::ColMajor`"),
        ("with `layout=` row or nz", "with `BLayout::RowMajor` or `BLayout::ColMajor, SLayout::RowMajor`"),
        ("with `pad=` zero, min or max", "with `PadValue::Zero`, `PadValue::Min` or `PadValue::Max`"),
        ("declare `.tile m ub u8[4, 32]`", "declare `Tile<TileType::Vec, uint8_t, 4, 32> m`"),
        ("as `.tile t ub i16[4, 16]`", "as `Tile<TileType::Vec, int16_t, 4, 16> t`"),
        ("`LD` is read by LD on S", "`LD` is read by a scalar load on S"),
    ],
)
def test_quoted_assembly_becomes_cpp(assembly, cpp):
    assert SPELLING.reworded(assembly) == cpp
