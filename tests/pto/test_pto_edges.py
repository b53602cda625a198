"""`arith` and `scf` at the ends of their ranges, and tiles that fill a memory."""

import re

import numpy as np
import pytest

import asmvm

TOP = 2**63


@pytest.fixture
def run(tmp_path):
    def run_text(parameters, body, *inputs, arch="a3"):
        path = tmp_path / "kernel.pto"
        path.write_text(
            f"func.func @k({parameters}) {{\n%c0 = arith.constant 0 : index\n{body}\nreturn\n}}\n"
        )
        return asmvm.load(path, arch=arch).run(
            dict(zip(re.findall(r"%(\w+)", parameters), inputs, strict=False)), seed=0
        )

    return run_text


@pytest.fixture(params=["constants", "parameters"])
def evaluate(run, request):
    """The result of an operation on `%a` and `%b`, which are folded or else passed in."""

    def value_of(operation, kind, a, b=0, result=None):
        result = result or kind
        stored, widen = ("i8", "%s = arith.extui %r : i1 to i8") if result == "i1" else (result, "")
        body = f"%r = arith.{operation}\n{widen}\n"
        body += f"pto.store_scalar {'%s' if widen else '%r'}, %z[%c0] : !pto.ptr<{stored}>, {stored}"
        if request.param == "parameters":
            return run(f"%a: {kind}, %b: {kind}, %z: !pto.ptr<{stored}>", body, a, b).outputs["z"][0]
        literal = float if "f" in kind else int
        body = (
            "".join(f"%{n} = arith.constant {literal(v)} : {kind}\n" for n, v in (("a", a), ("b", b))) + body
        )
        return run(f"%z: !pto.ptr<{stored}>", body).outputs["z"][0]

    return value_of


@pytest.mark.parametrize(
    ("name", "kind", "a", "b", "expected"),
    [
        ("ceildivsi", "i64", 3, TOP - 1, 1),
        ("ceildivsi", "i64", TOP - 1, 2, TOP // 2),
        ("shrui", "i64", -1, 60, 15),
        ("shrui", "i64", -1, 0, -1),
        ("shrui", "i32", -1, 31, 1),
        ("shli", "i32", 1, 31, -(2**31)),
        ("divui", "i64", -1, 2, TOP - 1),
        ("remui", "i64", -1, 10, (2**64 - 1) % 10),
        ("divsi", "i8", -127, -1, 127),
        ("minsi", "i1", 1, 0, 1),
        ("maxsi", "i1", 1, 0, 0),
    ],
)
def test_integers_at_their_edges(evaluate, name, kind, a, b, expected):
    assert evaluate(f"{name} %a, %b : {kind}", kind, a, b) == expected


@pytest.mark.parametrize(
    ("predicate", "expected"), [("slt", 1), ("sgt", 0), ("ult", 0), ("ugt", 1), ("ne", 1)]
)
def test_true_is_minus_one_when_signed(evaluate, predicate, expected):
    assert evaluate(f"cmpi {predicate}, %a, %b : i1", "i1", 1, 0) == expected


@pytest.mark.parametrize(
    ("name", "kind", "a", "result", "expected"),
    [
        ("uitofp", "i64", -1, "f32", 2.0**64),
        ("sitofp", "i64", 2**60 + 2**36 + 1, "f32", 2.0**60 + 2.0**37),
        ("fptoui", "f32", 2.0**63, "i64", -TOP),
        ("fptoui", "f32", 255.5, "i8", -1),
        ("fptosi", "f32", -128.5, "i8", -128),
        ("bitcast", "f16", 1.875, "bf16", 1.0),
    ],
)
def test_casts_at_their_edges(evaluate, name, kind, a, result, expected):
    assert evaluate(f"{name} %a : {kind} to {result}", kind, a, result=result) == expected


@pytest.mark.parametrize(
    ("operation", "kind", "a", "b", "result"),
    [
        ("shli %a, %b : i32", "i32", 1, 32, "i32"),
        ("shrsi %a, %b : i32", "i32", 1, -1, "i32"),
        ("shrui %a, %b : i64", "i64", 1, 64, "i64"),
        ("divsi %a, %b : i8", "i8", -128, -1, "i8"),
        ("fptosi %a : f32 to i8", "f32", 128.0, 0, "i8"),
        ("fptoui %a : f32 to i8", "f32", -1.0, 0, "i8"),
    ],
)
def test_poison_stops_the_run(evaluate, operation, kind, a, b, result):
    with pytest.raises(asmvm.KernelError, match=r"assertion failed|a shift by -1 bits"):
        evaluate(operation, kind, a, b, result)


def counting(keyword=""):
    return f"""%zero = arith.constant 0 : i32
        %r = scf.for {keyword} %i = %lo to %hi step %s iter_args(%last = %zero) -> (i32) : i32 {{
          %half = arith.shrsi %i, %s : i32
          scf.yield %half : i32
        }}
        pto.store_scalar %r, %z[%c0] : !pto.ptr<i32>, i32"""


BOUNDS = "%lo: i32, %hi: i32, %s: i32, %z: !pto.ptr<i32>"


@pytest.mark.parametrize(("keyword", "last"), [("", 0), ("unsigned", -(2**30))])
def test_an_unsigned_loop_crosses_the_sign_bit(run, keyword, last):
    assert run(BOUNDS, counting(keyword), 2**31 - 1, 1 - 2**31, 1).outputs["z"][0] == last


def test_a_loop_needs_a_positive_step(run):
    with pytest.raises(asmvm.KernelError, match="must be positive"):
        run(BOUNDS, counting(), 4, 0, -1)


def filled(*kinds):
    lines = ["%one = arith.constant 1.0 : f32"]
    lines += [f"%t{n} = pto.alloc_tile : {kind}" for n, kind in enumerate(kinds)]
    fills = [f"pto.texpands ins(%one : f32) outs(%t{n} : {kind})" for n, kind in enumerate(kinds)]
    return "\n".join([*lines, *fills, *fills])


@pytest.mark.parametrize(
    ("arch", "space", "kib"), [("a3", "vec", 192), ("a5", "vec", 248), ("a3", "mat", 512)]
)
def test_tiles_may_fill_what_the_compiler_hands_out(run, arch, space, kib):
    half, more = (f"!pto.tile_buf<{space}, {rows}x128xf32>" for rows in (kib, kib + 1))
    assert run("", filled(half, half), arch=arch).diagnostics == []
    with pytest.raises(asmvm.KernelError, match="no room"):
        run("", filled(half, more), arch=arch)


def test_the_assembler_takes_the_reserved_top_only_if_it_must():
    def top(rows):
        text = f".out z i64[1]\n.tile a ub f32[{rows}, 256]\nST z[0], addr(a) + {rows} * 1024"
        return asmvm.assemble(text, arch="2201").run().outputs["z"][0]

    assert (top(184), top(185)) == (184 * 1024, 192 * 1024)


def test_a_tmp_that_is_never_touched_takes_no_bytes(run):
    wide, sums = "!pto.tile_buf<vec, 2x16384xf32>", "!pto.tile_buf<vec, 2x8xf32, valid=2x1>"
    body = f"""{filled(wide)}
        %tmp = pto.alloc_tile : {wide}
        %sums = pto.alloc_tile : {sums}
        pto.trowsum ins(%t0, %tmp : {wide}, {wide}) outs(%sums : {sums})
        %sum = pto.tgetval ins(%sums, %c0 : {sums}, index) outs : f32
        pto.store_scalar %sum, %z[%c0] : !pto.ptr<f32>, f32"""
    assert run("%z: !pto.ptr<f32>", body, np.zeros(1, "f4"), arch="a5").outputs["z"][0] == 16384
    with pytest.raises(asmvm.KernelError, match="no room"):
        run("%z: !pto.ptr<f32>", body, arch="a3")
