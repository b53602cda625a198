"""Pipes of views, and the lowered operations on pipes. The cube core hands on five products."""

import numpy as np
import pytest

import asmvm

NZ = "blayout=col_major, slayout=row_major"
MAT, LEFT = (f"!pto.tile_buf<{space}, 16x16xf16, {NZ}>" for space in ("mat", "left"))
RIGHT = "!pto.tile_buf<right, 16x16xf16, slayout=col_major>"
ACC, HALF = f"!pto.tile_buf<acc, 16x16xf32, {NZ}, fractal=1024>", "!pto.tile_buf<vec, 8x16xf32>"
SLOT, PART = "!pto.tensor_view<16x16xf32>", "!pto.tensor_view<8x16xf32>"
SETTINGS = "dir_mask = 1, slot_size = 1024, slot_num = 2"
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 5, 8, 16, 256))
X = np.random.default_rng(0).integers(-4, 5, (5, 16, 16)).astype("f2")


def view(name, pointer, rows, type_):
    layout = f"shape = [%c{rows}, %c16], strides = [%c16, %c1]"
    return f"%{name} = pto.make_tensor_view %{pointer}, {layout} : {type_}\n"


def function(kind, opening, body):
    return f"""func.func @{kind}(%x: !pto.ptr<f16>, %z: !pto.ptr<f32>, %slots: !pto.ptr<f32>)
            attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{
        {CONSTANTS}{opening}
        scf.for %i = %c0 to %c5 step %c1 {{
            %offset = arith.muli %i, %c256 : index
            {body}
        }}
        return
    }}\n"""


def text(cube_opening, push, vector_opening, pop, free=""):
    square = f"""%from = pto.addptr %x, %offset : <f16> -> <f16>
        {view("source", "from", 16, "!pto.tensor_view<16x16xf16>")}
        %m = pto.alloc_tile : {MAT}
        %l = pto.alloc_tile : {LEFT}
        %r = pto.alloc_tile : {RIGHT}
        %p = pto.alloc_tile : {ACC}
        pto.tload ins(%source : !pto.tensor_view<16x16xf16>) outs(%m : {MAT})
        pto.tmov ins(%m : {MAT}) outs(%l : {LEFT})
        pto.tmov ins(%m : {MAT}) outs(%r : {RIGHT})
        pto.tmatmul ins(%l, %r : {LEFT}, {RIGHT}) outs(%p : {ACC})\n"""
    store = f"""%core = pto.get_subblock_idx
        %index = arith.index_cast %core : i64 to index
        %c128 = arith.constant 128 : index
        %half = arith.muli %index, %c128 : index
        %start = arith.addi %offset, %half : index
        %to = pto.addptr %z, %start : <f32> -> <f32>
        {view("target", "to", 8, PART)}pto.tstore ins(%t : {HALF}) outs(%target : {PART})"""
    return function("cube", cube_opening, square + push) + function(
        "vector", vector_opening, f"{pop}{store}\n{free}"
    )


FILL = f"pto.tstore ins(%p : {ACC}) outs(%e : {SLOT})\n"
READ = f"%t = pto.alloc_tile : {HALF}\npto.tload ins(%e : {PART}) outs(%t : {HALF})\n"
PUSH = f"pto.tpush_to_aiv(%e : {SLOT}) {{split = 1}}\n"
FREE = f"pto.tfree_from_aic(%e : {PART}) {{split = 1}}\n"


VIEWS = text(
    view("all", "slots", 16, SLOT)
    + f"pto.aic_initialize_pipe {{{SETTINGS}}} (gm_slot_tensor = %all : {SLOT})",
    f"%e = pto.talloc_to_aiv {{split = 1}} -> {SLOT}\n{FILL}{PUSH}",
    view("all", "slots", 8, PART)
    + f"pto.aiv_initialize_pipe {{{SETTINGS}}} (gm_slot_tensor = %all : {PART})",
    (f"%e = pto.tpop_from_aic {{split = 1}} -> {PART}\n{READ}{FREE}"),
)
GLOBAL = f"%q = pto.initialize_l2g2l_pipe {{{SETTINGS}}} (%slots : !pto.ptr<f32>) -> !pto.pipe\n"
LOWERED_VIEWS = text(
    f"{GLOBAL}%e = pto.declare_global -> {SLOT}",
    f"pto.talloc(%e, %q : {SLOT}, !pto.pipe) {{split = 1}}\n{FILL}"
    f"pto.tpush(%e, %q : {SLOT}, !pto.pipe) {{split = 1}}",
    f"{GLOBAL}%e = pto.declare_global -> {PART}",
    (
        f"pto.tpop(%e, %q : {PART}, !pto.pipe) {{split = 1}}\n{READ}"
        f"pto.tfree(%e, %q : {PART}, !pto.pipe) {{split = 1}}\n"
    ),
)


def lowered_tiles(kind, memory=""):
    opening = f"\n%q = pto.initialize_{kind}_pipe {{{SETTINGS}}} ({memory}%b : i32) -> !pto.pipe"
    return text(
        '%b = pto.import_reserved_buffer {name = "b", peer_func = @vector} -> i32' + opening,
        f"pto.tpush(%p, %q : {ACC}, !pto.pipe) {{split = 1}}",
        '%b = pto.reserve_buffer {name = "b", size = 2048, location = <vec>, base = 0} -> i32' + opening,
        (f"%t = pto.declare_tile -> {HALF}\npto.tpop(%t, %q : {HALF}, !pto.pipe) {{split = 1}}\n"),
        "pto.tfree(%q : !pto.pipe) {split = 1}",
    )


KERNELS = {
    "views": VIEWS,
    "lowered views": LOWERED_VIEWS,
    "tiles through global memory": lowered_tiles("l2g2l", "%slots : !pto.ptr<f32>, "),
    "tiles": lowered_tiles("l2l"),
}


@pytest.fixture
def run(tmp_path):
    def run_text(source, arch):
        (path := tmp_path / "kernel.pto").write_text(source)
        return asmvm.load(path, arch=arch).run([X, np.zeros(X.shape, "f4"), np.zeros(512, "f4")])

    return run_text


@pytest.mark.parametrize("arch", ["2201", "3510", "cpu"])
@pytest.mark.parametrize("name", KERNELS)
def test_every_product_arrives(run, name, arch):
    result = run(KERNELS[name], arch)
    assert result.diagnostics == []
    assert np.array_equal(result.outputs["z"], X @ X)


@pytest.mark.parametrize(
    ("right", "wrong", "code"),
    [
        (FILL + PUSH, PUSH + FILL, "race"),
        (READ + FREE, FREE + READ, "race"),
        (FREE, "", "deadlock"),
        (PUSH, f"pto.tpush_to_aiv(%p : {ACC}) {{split = 1}}", "operand"),
    ],
    ids=["pushed early", "freed early", "never freed", "a tile among views"],
)
def test_a_misused_entry_is_reported(run, right, wrong, code):
    with pytest.raises(asmvm.KernelError) as caught:
        run(VIEWS.replace(right, wrong), "2201")
    assert code in {each.code for each in caught.value.diagnostics}
