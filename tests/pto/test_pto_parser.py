import pytest
from hypothesis import given
from hypothesis import strategies as st

from asmvm import limits
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.source import Source
from asmvm.model.front_ends import Untranslatable
from asmvm_pto import dialects, types
from asmvm_pto.parser import parse

TILE = "!pto.tile_buf<vec, 8x32xf16>"
WHOLE = f"""\
!row = {TILE}
module attributes {{pto.target_arch = "a5"}} {{ // a comment with a {{
  func.func private @declared(!pto.ptr<f32>, i32) -> i32
  module attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
    func.func @main(%p: !pto.ptr<f32>,
                    %n: index) attributes {{pto.entry}} {{
      %t = pto.alloc_tile addr = %n valid_row = %n : !row loc("a.py":3:4)
      %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %n, %b = %n) -> (index, index) {{
        scf.yield %b, %a : index, index
      }}
      scf.if %r#1 {{ pto.barrier <PIPE_ALL> }} else {{
      }}
      return
    }}
  }}
}}
"""


def body(text):
    return parse(Source("k.pto", f"func.func @f() {{\n{text}\n}}")).functions["f"].body.operations


def refusal(text, read=parse):
    with pytest.raises(Untranslatable) as caught:
        read(Source("k.pto", text))
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.help
    return diagnostic.code, diagnostic.line


def test_functions_inherit_the_attributes_of_their_modules():
    declared, main = parse(Source("k.pto", WHOLE)).functions.values()
    assert (declared.name, declared.body, declared.is_private) == ("declared", None, True)
    assert main.attributes == {"pto.target_arch": "a5", "pto.kernel_kind": "cube", "pto.entry": True}
    assert main.arguments == [("%p", "!pto.ptr<f32>"), ("%n", "index")]


def test_regions_results_aliases_and_places():
    tile, loop, branch, last = parse(Source("k.pto", WHOLE)).functions["main"].body.operations
    assert (tile.types, list(tile.groups)) == ([TILE], ["addr", "valid_row"])
    assert (loop.results, loop.operands) == (["%r#0", "%r#1"], ["%i", "%n", "%n", "%n"])
    assert loop.groups["iter_args"].operands == ["%a", "%n", "%b", "%n"]
    assert (loop.location.line, loop.location.column, loop.regions[0].end.line) == (8, 7, 10)
    assert branch.operands == ["%r#1"]
    assert [[each.name for each in region.operations] for region in branch.regions] == [["pto.barrier"], []]
    assert last.name == "func.return"


@pytest.mark.parametrize(
    "text",
    [
        "pto.tcvt ins(%a {rmode = #pto<round_mode RINT>} : T) outs(%b : T)",
        "pto.tcvt ins(%a{rmode = #pto<round_mode RINT>}: T)\n  outs(%b :\n T)",
        "pto.tcvt ins(%a, {rmode = #pto.round_mode<RINT>} : T) outs(%b : T)",
        "pto.tcvt ins(%a : T) outs(%b : T)\n {rmode = #pto<round_mode RINT>}",
    ],
)
def test_attributes_may_stand_anywhere(text):
    (operation,) = body(text.replace(" T)", f" {TILE})"))
    assert operation.attributes == {"rmode": "RINT"}
    assert [(g.operands, g.types) for g in operation.groups.values()] == [(["%a"], [TILE]), (["%b"], [TILE])]


@pytest.mark.parametrize(
    "spelling",
    [
        "[<PIPE_V>, <PIPE_S>, <EVENT_ID1>]",
        " [#pto.pipe<PIPE_V>, #pto.pipe<PIPE_S>, #pto.event<EVENT_ID1>]",
        '["PIPE_V", "PIPE_S", "EVENT_ID1"]',
    ],
)
def test_every_spelling_of_a_flag_reads_alike(spelling):
    assert body(f"pto.set_flag{spelling}")[0].items == ["PIPE_V", "PIPE_S", "EVENT_ID1"]


def test_constants_casts_and_the_generic_form():
    small, mask, truth, cast, generic = body(
        "%a = arith.constant -1.5e-03 : f32\n%b = arith.constant 0xFF : i32\n%c = arith.constant true\n"
        "%d = arith.index_cast %b : i32 to index\n"
        '%e = "other.op"(%a, %b) <{n = 2 : i64, quick, at = [1, 2]}> ({\n^bb0(%x: f32):\n'
        '"other.end"() : () -> ()\n}) : (f32, i32) -> f32'
    )
    assert (small.items, mask.items, truth.items) == ([-0.0015], [255], [True])
    assert (cast.types, cast.result_types) == (["i32"], ["index"])
    assert (generic.name, generic.is_generic, generic.types) == ("other.op", True, ["f32", "i32"])
    assert generic.attributes == {"n": 2, "quick": True, "at": (1, 2)}
    assert generic.regions[0].arguments == [("%x", "f32")]


def test_both_spellings_of_a_tile_type():
    keyed = (
        "!pto.tile_buf<loc=mat, dtype=bf16, rows=16, cols=64, blayout=col_major, v_row=4, v_col=?, "
        "slayout=row_major, fractal=512, pad=3>"
    )
    compact = "!pto.tile_buf<mat, 16x64xbf16, valid=4x?, blayout=col_major, slayout=row_major, pad=3>"
    expected = types.Tile("mat", "bf16", (16, 64), (4, None), "col_major", "row_major", 512, "min", None)
    assert types.decode(keyed) == types.decode(compact) == expected
    assert types.decode(TILE)[2:6] == ((8, 32), (8, 32), "row_major", "none_box")


def test_other_types():
    assert types.decode("!pto.ptr<ui8>") == types.decode("<ui8>") == types.Pointer("ui8", "gm")
    assert types.decode("!pto.ptr<f32, #pto.address_space<vec>>") == types.Pointer("f32", "vec")
    assert types.decode("!pto.tensor_view<?x8xindex>") == types.View("index", (None, 8))
    assert types.decode("memref<4xf32, 1>") == types.Other("memref", ("4xf32", "1"))


@pytest.mark.parametrize(
    "inside", ["", "vec", "vec, 8xf32", "vec, ?x8xf32", "vec, 8x8xf32, pad=7", "loc=vec"]
)
def test_a_malformed_tile_type(inside):
    with pytest.raises(Fault) as caught:
        types.decode(f"!pto.tile_buf<{inside}>")
    assert caught.value.code == "syntax"


@pytest.mark.parametrize(
    "line",
    [
        "pto.tabs ins(%a : f32 outs(%b : f32)",
        "pto.tabs ins(%a : f32))",
        "tabs ins(%a : f32) outs(%b : f32)",
        "%a = addi %b, %c : index",
        "%a = pto.alloc_tile : ",
        "%a = arith.constant 1 : i32;",
        'pto.note "open',
        pytest.param("pto.note : !t" + "<->" * 100, id="arrows that could close a type"),
    ],
)
def test_an_unreadable_line_is_named(line):
    assert refusal(f"func.func @f() {{\n  pto.barrier <PIPE_V>\n  {line}\n  return\n}}") == ("syntax", 3)


def test_an_unclosed_region_and_a_stray_operation():
    assert refusal("\nfunc.func @f() {\n  return\n") == ("syntax", 2)
    assert refusal("module {\n pto.barrier <PIPE_V>\n}") == ("syntax", 2)


def test_nesting_is_bounded():
    assert refusal("module {\n" * 5000) == ("limit", limits.BLOCK_DEPTH + 1)


@pytest.mark.parametrize(
    "line",
    [
        "%v = pto.vlds %p[%i] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>",
        "pto.mte_gm_ub %p, %q",
        "%t = pto.alloc_tile : !pto.tile_buf<8x8xf32>",
        "%w = pto.subview %v : !pto.tile_view<8x8xf32>",
        "%v = pto.make_tensor_view %p, shape = [%a, %b], strides = [%b, %c] : !pto.tensor_view<2xf32>",
    ],
)
def test_other_dialects_are_not_modelled(line):
    assert refusal(f"// {line}\n{line}", dialects.refuse_others) == ("not-modelled", 2)


@given(st.integers(0, len(WHOLE)), st.integers(0, 30), st.text('(){}[]<>%"=:,!#^@ \n1x', max_size=3))
def test_damaged_text_is_read_or_refused_within_the_file(start, length, patch):
    source = Source("k.pto", WHOLE[:start] + patch + WHOLE[start + length :])
    try:
        assert parse(source).location.source is source
    except Untranslatable as error:
        assert [(each.code, 0 < each.line <= len(source.lines)) for each in error.diagnostics] == [
            ("syntax", True)
        ]
