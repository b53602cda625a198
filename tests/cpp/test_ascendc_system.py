"""Ascend C's kinds of core, tiling structs, scalar calls, printing, and ordering by polled words."""

import functools
import math
from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).parent / "ascendc" / "system.asc"
SMALL = {"scale": 1.5, "offset": 0.25, "count": 3}
LARGE = {"picks": [1, 2, 3, -4, 5], "small": SMALL, "wide": 100}
SMALL_TYPE = np.dtype([("scale", "f4"), ("offset", "f4"), ("count", "u2")], align=True)


@functools.cache
def load(entry):
    return asmvm.load(SOURCE, entry=entry)


def codes(call):
    with pytest.raises(asmvm.KernelError) as raised:
        call()
    return {each.code for each in raised.value.diagnostics}


@pytest.mark.parametrize(("entry", "ratio"), [("two_vectors", 2), ("one_vector", 1)])
def test_a_mixed_kernel_counts_each_kind_of_core_through_the_launch(entry, ratio):
    z = load(entry).run({"z": np.zeros((3 + 3 * ratio, 16), "i4")}, blocks=3).outputs["z"]
    assert z[:, :3].tolist() == [[1, 0, 1]] * 3 + [[2, core % ratio, ratio] for core in range(3 * ratio)]


@pytest.mark.parametrize(("entry", "has_two"), [("unmarked_vector", 0), ("unmarked_mixed", 1)])
def test_a_kernel_with_no_mark_gets_the_cores_that_it_gives_work(entry, has_two):
    z = load(entry).run({"z": np.zeros(32, "i4")}).outputs["z"]
    assert z[::8].tolist() == [1, has_two, 0, 0]


def test_a_ratio_that_no_block_has():
    assert codes(lambda: load("two_cubes")) == {"operand"}


def tilings(**changes):
    tiling = np.array((0, 2.5, 6), SMALL_TYPE)
    inputs = {"z": np.zeros(3, "f4"), "small": SMALL, "large": LARGE, "tiling": tiling} | changes
    return load("tilings").run(inputs, blocks=1).outputs["z"].tolist()


def test_a_struct_is_a_dict_a_structured_array_or_its_bytes():
    reordered = np.array((3, 0.25, 1.5), [("count", "i8"), ("offset", "f8"), ("scale", "f2")])
    raw = np.array((1.5, 0.25, 3), SMALL_TYPE).tobytes()
    assert tilings() == tilings(small=reordered) == tilings(small=raw) == [4.75, 97.25, 15]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"small": {"scale": 1, "offset": 1}}, "no value is given for `small.count`"),
        ({"small": SMALL | {"cuont": 1}}, "no member `cuont`"),
        ({"small": SMALL | {"count": 70_000}}, "`small.count` is uint16"),
        ({"small": SMALL | {"count": 1.5}}, "`small.count` is uint16"),
        ({"large": LARGE | {"picks": [1, 2]}}, r"`large.picks` is int8\[5\]"),
        ({"large": LARGE | {"small": 1}}, "`large.small` is a struct"),
        ({"tiling": SMALL}, "members are unknown"),
    ],
)
def test_a_struct_that_does_not_fit(changes, message):
    with pytest.raises(asmvm.KernelError, match=message):
        tilings(**changes)


def test_scalar_calls():
    bits = [0, 1, 0xF00, 2**64 - 1, 2**63 + 8, 2**64 - 16, 5 << 40, 2**62]
    x = np.array([2.5, -2.5, 3.5, -0.25, 0.49999997, 1 + 2**-20, -(1 + 3 * 2**-11), 3e9], "f4")
    outputs = {"counts": np.zeros((8, 4), "i8"), "whole": np.zeros((8, 4), "i4"), "odd": np.zeros(8, "f2")}
    got = load("scalars").run(outputs | {"bits": np.array(bits, "u8"), "x": x, "n": 8}).outputs
    texts = [f"{each:064b}" for each in bits]
    assert got["counts"].tolist() == [
        [
            text.count("0"),
            text[::-1].find("1"),
            64 - len(text.lstrip("0")),
            63 - len(rest) if (rest := text.lstrip(text[0])) else -1,
        ]
        for text in texts
    ]
    exact = [
        [round(v), math.floor(v), math.ceil(v), math.copysign(math.floor(abs(v) + 0.5), v)]
        for v in x.tolist()
    ]
    assert got["whole"].tolist() == np.minimum(exact, 2**31 - 1).tolist()
    assert got["odd"].tolist() == [2.5, -2.5, 3.5, -0.25, 0.5 - 2**-12, 1 + 2**-10, -1 - 2**-10, 65504]


def test_printing_saturation_and_an_assertion(capsys):
    load("talks").run({"n": -2})
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "DumpTensor: desc=7"
    assert np.array(lines[1].strip("[]").split(), "f2").tolist() == [65504, np.inf]
    assert lines[2:] == ['-2 4294967294 00ff "q"', "1.5%"]
    assert codes(lambda: load("talks").run({"n": 4})) == {"assert"}
    assert capsys.readouterr().out.endswith("n is 4\n")


def test_init_output_fills_exactly_its_count():
    z = load("fills").run({"z": np.zeros(5000, "i4"), "count": 4099}).outputs["z"]
    assert z.tolist() == [3] * 8 + [7] * 4099 + [0] * 893


def polls(omit):
    inputs = {name: np.zeros(32, "i4") for name in ("z", "rows", "events", "counts")}
    return load("polls").run(inputs | {"omit": omit}, blocks=2)


def test_an_event_and_a_soft_barrier_order_blocks():
    result = polls(0)
    assert result.outputs["z"].tolist() == ([5] * 8 + [6] * 8) * 2
    assert (result.diagnostics, result.outputs["events"].any()) == ([], False)


@pytest.mark.parametrize("omit", [1, 2])
def test_without_either_they_race(omit):
    assert "race" in codes(lambda: polls(omit))


def test_turns_and_a_group_barrier():
    inputs = {"z": np.zeros(3, "i4"), "workspace": np.zeros(24, "i4"), "group": np.zeros(1024, "u1")}
    assert load("turns").run(inputs, blocks=3).outputs["z"].tolist() == [1231239] * 3


@pytest.mark.parametrize(
    ("text", "library"),
    [
        ('#include "lib/matmul_intf.h"', "advanced API"),
        ("__global__ void k() { AscendC::SoftMax(1); }", "basic API"),
        ("using namespace AscendC::Te;", "tensor API"),
        ("__simt_vf__ inline void f() {}", "SIMT API"),
    ],
)
def test_other_libraries_are_not_modelled(tmp_path, text, library):
    (path := tmp_path / "k.asc").write_text(f'#include "kernel_operator.h"\n{text}\n')
    with pytest.raises(asmvm.KernelError, match=rf"(?s)error\[not-modelled\].*{library}"):
        asmvm.load(path)
