"""What the user of a short `.pto` kernel waits for: the front end's start, and the inputs that are made up.

Run `python benchmarks/pto.py`. It exits with 1 if a ratio misses its target.
"""

from harness import Figure, ratios, report

# isort: split
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

TILE = "!pto.tile_buf<vec, 8x64xf32>"
VIEW = "!pto.tensor_view<?x?xf32>"
WINDOW = "!pto.partition_tensor_view<8x64xf32>"


def exp_of_first_rows(rows: int) -> str:
    """A kernel that reads 64 rows of one table and writes 64 of another, however long those are."""
    return f"""
    func.func @main(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %c64 = arith.constant 64 : index
      %rows = arith.constant {rows} : index
      %xs = pto.make_tensor_view %x, shape = [%rows, %c64], strides = [%c64, %c1] : {VIEW}
      %ys = pto.make_tensor_view %y, shape = [%rows, %c64], strides = [%c64, %c1] : {VIEW}
      %band = pto.alloc_tile : {TILE}
      scf.for %top = %c0 to %c64 step %c8 {{
        %from = pto.partition_view %xs, offsets = [%top, %c0], sizes = [%c8, %c64] : {VIEW} -> {WINDOW}
        %into = pto.partition_view %ys, offsets = [%top, %c0], sizes = [%c8, %c64] : {VIEW} -> {WINDOW}
        pto.tload ins(%from : {WINDOW}) outs(%band : {TILE})
        pto.texp ins(%band : {TILE}) outs(%band : {TILE})
        pto.tstore ins(%band : {TILE}) outs(%into : {WINDOW})
      }}
      return
    }}
    """


def figures() -> Iterator[Figure]:
    def run(program: str | Path) -> None:
        command = Path(sysconfig.get_path("scripts"), "asmvm")
        subprocess.run([command, "run", program], check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.pto"), Path(folder, "large.pto")
        small.write_text(exp_of_first_rows(64))
        large.write_text(exp_of_first_rows(1 << 22))
        measured = ratios(*(partial(run, program) for program in ("rowsum", small, large)))
    yield from map(
        Figure, ("a small .pto, over rowsum", "the same with 2 GiB of inputs"), measured, (1.2, 3.0)
    )


if __name__ == "__main__":
    sys.exit(report(figures()))
