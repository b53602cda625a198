"""Control flow, conditional assembly, macros and includes."""

import pytest

import asmvm
from language_kit import assert_marks, diagnostics, value_of_r


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("FOR i, 1, 4 | r = r * 10 + i | ENDFOR", 123),
        ("FOR i, 7, 1, -2 | r = r * 10 + i | ENDFOR", 753),
        ("FOR i, 3, 3 | r = 1 | ENDFOR", 0),
        (".reg n | n = 3 | FOR i, 0, n | n += 1 | r += 1 | ENDFOR", 3),
        ("FOR i, 0, 2 | r += 1 | ENDFOR | FOR i, 0, 3 | FOR j, 0, i | r += 10 | ENDFOR | ENDFOR", 32),
        ("FOR i, 1, 9 | IF i == 2 | CONTINUE | ELIF i == 5 | BREAK | ENDIF | r = r * 10 + i | ENDFOR", 134),
        ("WHILE r < 5 | r += 2 | CONTINUE | r = 99 | ENDWHILE", 6),
        ("FOR i, 0, 3 | WHILE 1 | r += 1 | BREAK | ENDWHILE | ENDFOR", 3),
        ("IF r | r = 1 | ELIF r + 1 | r = 2 | ELIF 1 | r = 3 | ELSE | r = 4 | ENDIF", 2),
        ("IF 0 | r = 1 | ELSE | r = 4 | ENDIF", 4),
        ("top: r += 1 | BLT r, 4, top | BNE r, 4, top | BGE r, 4, end | r = 0 | end:", 4),
        ("CALL f | CALL f | JMP end | f: CALL g | r *= 2 | RET | g: r += 1 | RET | end:", 6),
        ("SUB r, 2, 9 | DIV r, r, 2 | SHL r, r, 4 | MAX r, r, -50", -48),
        (".if 0 | r = 1 | .elif 2 > 1 | r = 2 | .elif 1 | r = 3 | .else | r = 4 | .endif", 2),
        (".if 0 | .if absent | $ | .else | r = 1 | .endif | .else | r += 4 | .endif", 4),
        (".if 1 | .const N = 1 | .else | .const N = 2 | .endif | r = N", 1),
        (".macro twice e | r = e * 2 | .endm | twice 1 + 2", 6),
        (".macro apply op, d | op d, 9, 4 | .endm | apply SUB, r", 5),
        (".macro one | r += 1 | .endm | .macro both f | f | f() | .endm | both one", 2),
        (".macro size T | r = sizeof(T) | .endm | size f16", 2),
        (".macro up n | .reg k | again: k += 1 | r += 1 | BLT k, n, again | .endm | up 2 | up 3", 5),
        (".macro put e | .const k = 10 | r = e + k | .endm | .const k = 1 | put k", 11),
        (".macro go to | JMP to | end: r = 1 | .endm | go end | end:", 0),
        (".macro make name | .const name = 8 | .endm | make K | r = K", 8),
        (".macro sum n | FOR i, 0, n | r += 1 | ENDFOR | .endm | FOR i, 0, 4 | sum i | ENDFOR", 6),
        (".macro add a, b | ADD r, a, b | .endm | add(1, b=2);", 3),
        (".macro down n | .if n | r = r * 10 + n | down n - 1 | .endif | .endm | down 3", 321),
    ],
)
def test_program_computes(lines, value):
    assert value_of_r(lines.replace(" | ", "\n")) == value


def test_halt_ends_the_program():
    assert asmvm.assemble(".inout z i32[1] = 5\nHALT\nST z[0], 1").run().outputs["z"][0] == 5


@pytest.mark.parametrize(
    "lines",
    [
        "FOR i, 0, 4 ;! syntax",
        "ENDIF ;! syntax",
        "BREAK ;! syntax",
        "FOR i, 0, 4 | IF i | ENDFOR ;! syntax",
        "IF 1 | ELSE | ELIF 1 ;! syntax | ENDIF",
        ".reg n | IF n = 1 ;! syntax | ENDIF",
        "FOR i, 4 ;! operand | PRINT i | ENDFOR",
        "FOR i, 0, absent ;! name | PRINT i | ENDFOR",
        "FOR i, 0, 4 | FOR i, 0, 4 ;! operand | ENDFOR | ENDFOR",
        "a: | a: ;! name",
        "JMP End ;! name | end:",
        ".if 1 ;! syntax",
        ".else ;! syntax",
        ".if 1 | .else | .elif 1 ;! syntax | .endif",
        ".if BLOCK_IDX ;! operand | .endif",
        ".macro m ;! syntax | NOP",
        ".endm ;! syntax",
        ".macro m a | .endm | m ;! operand | m 1, 2 ;! operand | M 1 ;! unknown-op",
        ".macro m | .endm | .macro m ;! name | .endm",
        ".macro m | .reg k | inner: | .endm | m | k = 1 ;! name | JMP inner ;! name",
        ".macro m | m ;! limit | .endm | m",
        '.include "absent.inc" ;! name',
    ],
)
def test_mistake(lines):
    assert_marks(lines.replace(" | ", "\n"))


def test_error_in_a_macro_names_the_call():
    (found,) = diagnostics(".macro inner\nJMP off\n.endm\n.macro outer\ninner\n.endm\nouter")
    assert (found.line, [note.line for note in found.notes]) == (2, [5, 7])


def test_a_vast_expansion_is_refused_before_it_is_made():
    doublings = "".join(f".macro m{n + 1}\nm{n}\nm{n}\n.endm\n" for n in range(40))
    assert_marks(f".macro m0\nNOP\n.endm\n{doublings}m40 ;! limit")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder / "main.asm"


def test_include_is_relative_to_the_including_file(tmp_path):
    files = {
        "main.asm": '.include "lib/a.inc"\n.inout z i32[1] = N',
        "lib/a.inc": '.include "b.inc"',
        "lib/b.inc": ".const N = 2",
        "b.inc": ".const N = 1",
    }
    assert asmvm.load(write(tmp_path, files)).run().outputs["z"][0] == 2


def test_include_falls_back_on_the_packaged_programs(tmp_path, monkeypatch):
    write(tmp_path, {"packaged.inc": "r = 9"})
    monkeypatch.setattr("asmvm.assembler.files.packaged_programs", lambda: tmp_path)
    assert value_of_r('.include "packaged.inc"') == 9


@pytest.mark.parametrize(("text", "code"), [("\noops", "unknown-op"), ('\n.include "main.asm"', "limit")])
def test_error_in_an_include_names_that_file(tmp_path, text, code):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.load(write(tmp_path, {"main.asm": '.include "a.inc"', "a.inc": text}))
    (found,) = caught.value.diagnostics
    assert (found.code, found.file, found.line) == (code, str(tmp_path / "a.inc"), 2)
