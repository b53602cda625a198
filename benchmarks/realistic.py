"""How much slower kernels like real ones are than numpy loops over the same tiles.

They are ragged, spread over cores, scalar or unrolled. A user runs a kernel once after each edit, so every
round assembles it afresh, and that counts too. The checks are on.

Run `python benchmarks/realistic.py [NAME...]`. It exits with 1 if a ratio misses its target.
"""

from harness import Figure, ratios, report

# isort: split
import argparse
import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from speed import PROGRAMS, bands, normal

import asmvm
from asmvm.plugin import Array

KERNELS = Path(__file__).parent / "kernels"


class Case(NamedTuple):
    text: str
    inputs: list[Array]
    loop: Callable[[], Array]
    """Gives the kernel's first output."""
    target: float
    defines: dict[str, int] | None = None
    blocks: int | None = None


def attention() -> Case:
    keys, values, queries = normal(np.float16, 768, 64, count=3)

    def loop() -> Array:
        result = np.empty(queries.shape, np.float32)
        for rows in bands(len(queries), 64):
            left = queries[rows].astype(np.float32)
            # One of each for the two vector cores.
            peaks, totals = [np.full((32, 1), -1e30, np.float32)] * 2, [np.zeros((32, 1), np.float32)] * 2
            output, weights = np.zeros((64, 64), np.float32), np.empty((64, 64), np.float16)
            for span in bands(len(keys), 64):
                scores = left @ keys[span].T.astype(np.float32)
                for core, half in enumerate(bands(64, 32)):
                    scaled = scores[half] * 0.125
                    peak = np.maximum(peaks[core], scaled.max(1, keepdims=True))
                    decay, powers = np.exp(peaks[core] - peak), np.exp(scaled - peak)
                    peaks[core], weights[half] = peak, powers
                    totals[core] = totals[core] * decay + powers.sum(1, keepdims=True)
                    output[half] *= decay
                output += weights.astype(np.float32) @ values[span].astype(np.float32)
            result[rows] = output / np.concatenate(totals)
        return result

    text, shape = (PROGRAMS / "attention.asm").read_text(), {"QUERIES": 768, "KEYS": 768, "BAND": 64}
    return Case(text, [queries, keys, values], loop, 7, shape, blocks=4)


def norm() -> Case:
    (x,), (weight,) = normal(np.float16, 4000, 440), normal(np.float32, 1, 440)
    lengths = 1 + np.random.default_rng(0).multinomial(len(x) - 72, np.arange(72) / np.arange(72).sum())
    spans = np.stack([lengths.cumsum() - lengths, lengths], 1).astype(np.int32)

    def loop() -> Array:
        y = np.empty_like(x)
        for start, length in spans.tolist():
            source, result = x[start : start + length], y[start : start + length]
            for rows in bands(length, 8):
                band = source[rows].astype(np.float32)
                band -= band.sum(1, keepdims=True) / 440
                band /= np.sqrt(np.square(band).sum(1, keepdims=True) / 440 + 1e-5)
                result[rows] = band * weight
        return y

    return Case((KERNELS / "norm.asm").read_text(), [x, weight, spans], loop, 7)


def routing() -> Case:
    (x,) = normal(np.float32, 1024, 64)
    choice = np.random.default_rng(0).integers(32, size=(1, len(x)), dtype=np.int32)

    def loop() -> Array:
        sizes, ranks, targets = np.zeros(32, np.int32), *np.empty((2, len(x)), np.int32)
        for token, expert in enumerate(choice[0]):
            ranks[token] = rank = sizes[expert]
            sizes[expert] = rank + 1
        bases, y = np.array([0, *itertools.accumulate(sizes)]), np.empty_like(x)
        for rows in bands(len(x), 16):
            for token, row in enumerate(x[rows].copy(), rows.start):
                targets[token] = target = bases[choice[0, token]] + ranks[token]
                y[target] = row
        return y

    return Case((KERNELS / "routing.asm").read_text(), [x, choice], loop, 60)


def registers() -> Case:
    (x,) = normal(np.float32, 240, 330)

    def loop() -> Array:
        y = x.copy()
        for row in y:
            vectors = [row[lanes] for lanes in bands(len(row), 64)]
            largest, total = np.full(64, -np.inf, np.float32), np.zeros(64, np.float32)
            for item in vectors:
                largest[: len(item)] = np.maximum(largest[: len(item)], item)
            peak = largest.max()
            for item in vectors:
                item[:] = np.exp(item - peak)
                total[: len(item)] += item
            divisor = total.sum()
            for item in vectors:
                item[:] = item / divisor
        return y

    return Case((KERNELS / "registers.asm").read_text(), [x], loop, 15)


UNROLLED_BAND = """\
.view x_{n} f32[16, 128] @ x[{row}, 0]
.view skip_{n} f32[16, 128] @ skip[{row}, 0]
.view y_{n} f32[16, 128] @ y[{row}, 0]
.tile input_{n} ub f32[16, 128] @ {base}
.tile residual_{n} ub f32[16, 128] @ {base} + 8192
.tile value_{n} ub f32[16, 128] @ {base} + 16384
wait_flag MTE3, MTE2, {slot}
TLOAD input_{n}, x_{n}
TLOAD residual_{n}, skip_{n}
set_flag MTE2, V, {slot}
wait_flag MTE2, V, {slot}
TMULS value_{n}, input_{n}, -1.702
pipe_barrier V
TEXP value_{n}, value_{n}
pipe_barrier V
TADDS value_{n}, value_{n}, 1.0
pipe_barrier V
TDIV value_{n}, input_{n}, value_{n}
pipe_barrier V
TADD value_{n}, value_{n}, residual_{n}
pipe_barrier V
set_flag V, MTE3, {slot}
wait_flag V, MTE3, {slot}
TSTORE y_{n}, value_{n}
set_flag MTE3, MTE2, {slot}
"""


def straight() -> Case:
    """A sigmoid GELU with a residual, in 200 bands of 25 lines, each of which has names of its own."""
    x, skip = normal(np.float32, 3200, 128, count=2)
    parts = [
        ".in x f32[3200, 128]\n.in skip f32[3200, 128]\n.out y f32[3200, 128]\n",
        *(f"set_flag MTE3, MTE2, {slot}\n" for slot in range(3)),
        *(UNROLLED_BAND.format(n=n, row=16 * n, slot=n % 3, base=n % 3 * 24576) for n in range(200)),
        *(f"wait_flag MTE3, MTE2, {slot}\n" for slot in range(3)),
    ]

    def loop() -> Array:
        y = np.empty_like(x)
        for rows in bands(len(x), 16):
            band, residual = x[rows].copy(), skip[rows].copy()
            y[rows] = band / (1 + np.exp(-1.702 * band)) + residual
        return y

    return Case("".join(parts), [x, skip], loop, 250)


CASES = {make.__name__: make for make in (attention, norm, routing, registers, straight)}


def figure(name: str) -> Figure:
    case, edits = CASES[name](), itertools.count(1)

    def assemble_and_run() -> asmvm.Result:
        # Lines that were seen in an earlier round might be remembered.
        text = case.text.replace(", ", "," + " " * next(edits))
        return asmvm.assemble(text, defines=case.defines).run(case.inputs, blocks=case.blocks)

    result = assemble_and_run()
    assert not result.diagnostics
    tolerance = 2e-3 if case.inputs[0].dtype == np.float16 else 1e-5
    np.testing.assert_allclose(next(iter(result.outputs.values())), case.loop(), tolerance, tolerance / 10)
    return Figure(name, *ratios(case.loop, assemble_and_run), case.target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    names = parser.parse_args().names or CASES
    if unknown := set(names) - set(CASES):
        parser.error(f"there is no kernel `{min(unknown)}`; choose from {', '.join(CASES)}")
    sys.exit(report(map(figure, names)))
