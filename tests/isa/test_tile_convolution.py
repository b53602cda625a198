"""TIMG2COL and the formats of convolutions, against plain numpy."""

import numpy as np
import pytest

import asmvm

CHIPS = ["2201", "3510"]
MAP = np.random.default_rng(0).integers(-8, 9, (2, 4, 4, 16)).astype(np.float16)


def run(text, arch, *inputs):
    return asmvm.assemble(text.replace("|", "\n"), arch=arch).run(list(inputs)).outputs["z"]


def codes(*arguments):
    with pytest.raises(asmvm.KernelError) as caught:
        run(*arguments)
    return {each.code for each in caught.value.diagnostics}


def unfolding(settings, side="left"):
    """Multiplies columns 128 to 160 of the im2col matrix by the identity."""
    return f""".sync auto|.in x f16[512]|.in eye f16[32, 32]|.out z f32[16, 32]
        .tile map l1 f16[1, 512], layout=row|.tile staged l1 f16[32, 32]
        .tile a l0a f16[16, 32]|.tile b l0b f16[32, 32]|.tile c l0c f32[16, 32]
        COPY map, x|TLOAD staged, eye|TMOV b, staged|{settings}
        TIMG2COL a, map, 0, 128, channels=32, filter=[3, 3], side={side}|TMATMUL c, a, b|TSTORE z, c"""


def im2col(padding):
    padded = np.pad(MAP, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=padding)
    return np.array([padded[:, y : y + 3, x : x + 3].ravel() for y in range(4) for x in range(4)])[:, 128:160]


INPUTS = MAP.ravel(), np.eye(32, dtype=np.float16)
TWO = int(np.float16(2).view(np.uint16))


@pytest.mark.parametrize(
    ("arch", "side", "padding"),
    [("2201", "left", 2), ("2201", "right", 2), ("3510", "left", 2), ("3510", "right", 0)],
)
def test_windows_become_rows_and_only_3510_pads_each_side_apart(arch, side, padding):
    settings = f"""SETFMATRIX 4, 4, pad=[1, 1, 1, 1], side={side}|SET_IMG2COL_PADDING {TWO}
        SET_IMG2COL_RPT 1, pitch=1, side={side}"""
    np.testing.assert_array_equal(run(unfolding(settings, side), arch, *INPUTS), im2col(padding))


@pytest.mark.parametrize(("arch", "settings"), [("2201", ""), ("3510", "SETFMATRIX 4, 4, pad=[1, 1, 1, 1]")])
def test_a_missing_setting_is_reported(arch, settings):
    assert codes(unfolding(settings), arch, *INPUTS) == {"operand"}


def reformatting(options, size=1024, scratch=1024):
    return f""".sync auto|.in x i32[1024]|.out z i32[{size}]|.tile s ub i32[1024]|.tile t ub i32[{scratch}]
        .tile d ub i32[{size}], fill=-1|TLOAD s, x|TTRANS_CONV d, s, t, {options}|TSTORE z, d"""


X = np.arange(1024, dtype=np.int32)


@pytest.mark.parametrize("arch", CHIPS)
@pytest.mark.parametrize("c0", [4, 8])
def test_channels_go_last_within_their_group(arch, c0):
    got = run(reformatting(f"to=nc1hwc0, shape=[2, 16, 32], c0={c0}"), arch, X)
    np.testing.assert_array_equal(got, X.reshape(2, -1, c0, 32).swapaxes(2, 3).ravel())


def test_only_2201_turns_them_back():
    text = reformatting("to=nchw, shape=[2, 16, 32], c0=8")
    np.testing.assert_array_equal(run(text, "2201", X), X.reshape(4, 32, 8).swapaxes(1, 2).ravel())
    assert codes(text, "3510", X) == {"operand"}


@pytest.mark.parametrize("arch", CHIPS)
def test_filters_go_into_fractals_and_leave_the_missing_ones(arch):
    expected = np.full((8, 16, 8), -1)
    expected[:, :3] = X[:192].reshape(3, 8, 8).swapaxes(0, 1)
    got = run(reformatting("to=fractal_z, shape=[3, 16, 4], c0=8"), arch, X)
    np.testing.assert_array_equal(got, expected.ravel())


def test_filters_with_depth_get_zeros_for_missing_channels():
    expected = np.zeros((2, 8, 2, 8))
    for n, channel, layer, pixel in np.ndindex(2, 5, 2, 8):
        expected[layer, pixel, n, channel] = X[:160].reshape(2, 5, 2, 8)[n, channel, layer, pixel]
    text = reformatting("to=fractal_z_3d, shape=[2, 5, 8], depth=2, c0=8, filters=2", size=256)
    np.testing.assert_array_equal(run(text, "2201", X), expected.ravel())


def test_2201_needs_scratch_for_one_group():
    options = "to=nc1hwc0, shape=[2, 16, 32], c0=8"
    run(reformatting(options, scratch=512), "2201", X)
    assert codes(reformatting(options, scratch=504), "2201", X) == {"operand"}


def test_a_store_may_start_within_a_fractal_only_to_split_channels():
    text = ".out z f32[16, 8]|.tile c l0c f32[16, 16], fill=3|TSTORE z, c[0:16, 8:16]"
    assert (run(f"{text}, split=channels", "2201") == 3).all()
    assert codes(text, "2201") == {"misaligned"}


def test_undefined_integers_less_themselves_are_zero():
    text = ".sync auto|.out z {0}[8]|.tile a ub {0}[8]|.tile b ub {0}[8]|TSUB a, a, {1}|TSTORE z, a"
    assert not run(text.format("i32", "a"), "2201").any()
    assert codes(text.format("f32", "a"), "2201") == codes(text.format("i32", "b"), "2201") == {"uninit"}
