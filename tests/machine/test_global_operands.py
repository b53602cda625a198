"""A plugin's instruction may have several operands in global memory, and each is checked."""

from types import ModuleType

import numpy as np
import pytest

import asmvm
import asmvm_ascend
import asmvm_isa
from asmvm import registry
from asmvm.plugin import InstructionSet, Target, Tensor, Work, built_in, hookimpl, move

copies = InstructionSet("Copies")


@copies.define("GCOPY", pipe="MTE3")
def copy(target: Target, dst: Tensor, src: Tensor) -> Work:
    return move(dst.shaped(*src.shape), src)


@copies.define("GADD", pipe="MTE3")
def add_atomically(target: Target, dst: Tensor, src: Tensor) -> Work:
    return Work(np.add, [dst, src], [dst], atomic=True)


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    guest = ModuleType("guest")
    chip = built_in("2201").derive("toy", "a toy", ops={"GCOPY": (), "GADD": ()})
    guest.asmvm_instructions = hookimpl(lambda: [copies])
    guest.asmvm_architectures = hookimpl(lambda: [chip])
    both = registry.Registry(
        {"isa": lambda: asmvm_isa, "chips": lambda: asmvm_ascend, "guest": lambda: guest}
    )
    monkeypatch.setattr(registry, "installed", lambda: both)


X = np.arange(64 * 8, dtype=np.float32).reshape(64, 8)
HEAD = ".in x f32[64, 8]\n.inout y f32[64, 8]\n.work w f32[64, 8]\n.tile t ub f32[1, 8], fill=1\n"


def run(text):
    return asmvm.assemble(HEAD + text, arch="toy").run({"x": X, "y": -X})


def codes(text):
    try:
        return [each.code for each in run(text).diagnostics]
    except asmvm.KernelError as error:
        return [each.code for each in error.diagnostics]


@pytest.mark.parametrize("options", [{}, {"check": False}, {"schedule": 1}])
def test_each_operand_moves_by_itself_in_a_long_loop(options):
    text = ".in a f32[4000]\n.out b f32[4000]\nFOR i, 0, 4000\nGCOPY b[3999 - i], a[i:i + 1]\nENDFOR"
    a = np.arange(4000, dtype=np.float32)
    assert np.array_equal(asmvm.assemble(text, arch="toy").run({"a": a}, **options).outputs["b"], a[::-1])


def test_both_operands_may_lie_in_one_buffer():
    expected = -X
    expected[40:48, 4:8] = expected[2:10, 0:4]
    assert np.array_equal(run("GCOPY y[40, 4], y[2:10, 0:4]").outputs["y"], expected)


def test_a_kernel_gets_each_operand_from_its_own_place():
    expected = -X
    expected[8:16] += X[1:9]
    assert np.array_equal(run("GADD y[8:16, :], x[1:9, :]").outputs["y"], expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FOR i, 0, 2\nGCOPY y[63 + i, 0], x[0:1, :]\nENDFOR", ["out-of-bounds"]),
        ("FOR i, 0, 2\nGCOPY y[i, 0], y[63 + i:64 + i, :]\nENDFOR", ["out-of-bounds"]),
        ("GCOPY y[0:4, :], y[4:8, :]", []),
        ("GCOPY y[0:4, :], y[0:4, :]", []),
        ("GCOPY y[0:4, :], y[3:7, :]", ["alias"]),
        ("GCOPY y[5, 0], x[0:1, :]\nTLOAD t, y[5, 0]", ["race"]),
        ("GCOPY y[5, 0], x[0:1, :]\nTLOAD t, y[0, 0]", []),
        ("GCOPY w[0, 0], y[5:6, :]\nGCOPY y[5, 0], x[0:1, :]", ["race"]),
        ("GCOPY w[0, 0], y[5:6, :]\nGCOPY y[0, 0], x[5:6, :]", []),
        ("GADD y[0:1, :], y[5:6, :]\nGADD y[0:1, :], y[6:7, :]", []),
        ("GADD y[0:1, :], y[5:6, :]\nGADD y[5:6, :], x[0:1, :]", ["race"]),
        ("GCOPY w[3, 0], x[0:1, :]\npipe_barrier MTE3\nGCOPY y[0, 0], w[3:4, :]", []),
        ("GCOPY w[3, 0], x[0:1, :]\npipe_barrier MTE3\nGCOPY y[3, 0], w[0:1, :]", ["uninit"]),
    ],
)
def test_every_operand_is_checked(text, expected):
    assert codes(text) == expected
