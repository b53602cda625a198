"""The spellings of quantisation in `.pto`, as changes to a product that is pushed to the vector core."""

import re
from pathlib import Path

import numpy as np
import pytest

import asmvm

TEXT = (Path(__file__).parent / "product_relu.pto").read_text()
A, B = np.random.default_rng(3).integers(-4, 5, (2, 16, 16)).astype(np.float16)
PRODUCT = A.astype(np.float32) @ B
SUMS = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
EPILOGUE = "#pto.acc_push_epilogue<layout = nz2nd, quant = qf322f16_pre_scalar, relu = normal_relu>"
SCALE = "%half = arith.constant 0.5 : f32\npto.set_quant_scalar(%half : f32) {id = 0}\n"


def run(tmp_path, text):
    path = tmp_path / "kernel.pto"
    path.write_text(text.replace("%z: !pto.ptr<f32>", "%z: !pto.ptr<f16>").replace("?x?xf32", "?x?xf16"))
    inputs = {"a": A.ravel(), "b": B.ravel(), "z": np.zeros(256, np.float16)}
    return asmvm.load(path, entry="product_relu_aic", sync="auto").run(inputs).outputs["z"].reshape(16, 16)


def with_epilogue(setting):
    text = TEXT.replace("slot_size = 1024}", f"slot_size = 1024, acc_push_epilogue = {EPILOGUE}}}")
    text = re.sub(r".*(pto.trelu|get_subblock_idx|index_cast|arith.muli).*\n", "", text)
    text = text.replace("[%top, %c0], sizes = [%c8", "[%c0, %c0], sizes = [%c16").replace(
        "8x16xf32", "16x16xf16"
    )
    return text.replace("split = 1", "split = 0").replace("pto.tpush_to_aiv", f"{setting}pto.tpush_to_aiv")


def test_a_pipe_scales_and_rectifies(tmp_path):
    np.testing.assert_array_equal(run(tmp_path, with_epilogue(SCALE)), PRODUCT.clip(0) / 2)


def test_a_pipe_that_quantises_needs_its_scale(tmp_path):
    with pytest.raises(asmvm.KernelError, match="set_quant_scalar"):
        run(tmp_path, with_epilogue(""))


def test_a_store_with_a_word(tmp_path):
    cube = re.sub(r".*(_pipe|import_reserved).*\n", "", TEXT[: TEXT.index("    pto.tpush_to_aiv")])
    view = "!pto.partition_tensor_view<16x16xf16>"
    store = f"""
        %word = arith.constant {0x40000000} : i64
        %zs = pto.make_tensor_view %z, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf16>
        %all = pto.partition_view %zs, offsets = [%c0, %c0], sizes = [%c16, %c16]
            : !pto.tensor_view<?x?xf16> -> {view}
        pto.tstore ins(%product : {SUMS}, %word : i64) outs(%all : {view})
            {{reluPreMode = #pto<relu_pre_mode normal_relu>}}
        return }} }}"""
    np.testing.assert_array_equal(run(tmp_path, cube + store), PRODUCT.clip(0) * 2)


@pytest.mark.parametrize(("axis", "mnemonic"), [("axis0", "TQUANT_DN"), ("axis1", "TQUANT_MX")])
def test_the_axis_of_the_groups_chooses_the_quantizer(tmp_path, axis, mnemonic):
    shapes = {"s": "32x32xf32", "d": "32x32xui8", "e": "1x32xui8", "m": "1x32xf32", "r": "1x32xf32"}
    source, *results = kinds = [f"!pto.tile_buf<vec, {shape}>" for shape in shapes.values()]
    tiles = "\n".join(f"%{name} = pto.alloc_tile : {kind}" for name, kind in zip(shapes, kinds, strict=True))
    path = tmp_path / "kernel.pto"
    path.write_text(f"""module attributes {{pto.target_arch = "a5"}} {{ func.func @main() {{
        {tiles}
        pto.tquant.mx ins(%s : {source}) outs(%d, %e, %m, %r : {", ".join(results)})
            {{quant_type = #pto<quant_type MXFP8>, quantScaleAlg = #pto<quant_scale_alg nv>,
              grpAxis = #pto<mx_group_axis {axis}>}}
        return }} }}""")
    assert f"{mnemonic} d, s, e, m, r, quant_type=mxfp8, scale_alg=nv\n" in asmvm.load(path)._source.text
