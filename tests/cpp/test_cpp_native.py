"""Holds the lowering of scalar code against native runs of generated programs, built without optimisation.

ASMVM_CPP_PROGRAMS=200 tries more of them.
"""

import ctypes
import os
import subprocess
import sys

import numpy as np
import pytest

import asmvm
import scalar_programs
from asmvm_cpp.compiler.toolchain import zig

FUNCTIONS, ROWS = 5, 12

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native build is an ELF library")


def run_natively(path, out, given):
    built, library = path.with_suffix(".o"), path.with_suffix(".so")
    flags = ["-c", "-w", "-O0", "-fPIC", "-ffp-contract=off", "-fno-stack-protector", "-D__global__="]
    subprocess.run([zig(), "clang", *flags, path, "-o", built], check=True)
    subprocess.run([zig(), "ld.lld", "-shared", built, "-o", library], check=True)
    ctypes.CDLL(str(library)).run(ctypes.c_void_p(out.ctypes.data), ctypes.c_void_p(given.ctypes.data), ROWS)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ASMVM_CPP_PROGRAMS", "4"))))
def test_generated_programs_give_what_they_do_natively(seed, tmp_path):
    path = tmp_path / "generated.cpp"
    path.write_text(scalar_programs.program(range(seed * FUNCTIONS, (seed + 1) * FUNCTIONS)))
    given = np.array(scalar_programs.inputs(seed, ROWS), np.uint64).view(np.int64)
    expected = np.zeros((ROWS, FUNCTIONS, scalar_programs.OUTPUTS), np.int64)
    run_natively(path, expected, given)
    result = asmvm.load(path).run({"out": np.zeros(expected.size, np.int64), "in": given, "rows": ROWS})
    np.testing.assert_array_equal(result.outputs["out"].reshape(expected.shape), expected)
