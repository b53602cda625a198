"""Communication between devices in `.pto` files, against numpy."""

import numpy as np
import pytest

import asmvm

X = np.random.default_rng(0).integers(-99, 99, (3, 6, 16)).astype(np.float32)
TYPES = {
    "TILE": "!pto.tile_buf<vec, 4x8xf32, valid=?x?>",
    "VIEW": "!pto.tensor_view<?x?xf32>",
    "SIGNAL": "!pto.tensor_view<?xi32>",
    "CONTEXT": "!pto.ptr<i64>",
}
DISTANCE = """
func.func private @distance(%context: CONTEXT, %peer: index) -> index {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %size = arith.constant 4 : i64
  %word = pto.load_scalar %context[%c2] : CONTEXT -> i64
  %low = arith.trunci %word : i64 to i32
  %own = arith.index_cast %low : i32 to index
  %i = arith.addi %c4, %own : index
  %j = arith.addi %c4, %peer : index
  %here = pto.load_scalar %context[%i] : CONTEXT -> i64
  %there = pto.load_scalar %context[%j] : CONTEXT -> i64
  %bytes = arith.subi %there, %here : i64
  %count = arith.divsi %bytes, %size : i64
  %result = arith.index_cast %count : i64 to index
  return %result : index
}
"""
PARAMETERS = "%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %ready: !pto.ptr<i32>, %context: CONTEXT, %my_rank: i32"


def on(device, name, pointer):
    return f"""%{name}_far = func.call @distance(%context, %c{device}) : (CONTEXT, index) -> index
        %{name}_start = pto.addptr {pointer}, %{name}_far : !pto.ptr<{{0}}> -> !pto.ptr<{{0}}>
        """.format("i32" if pointer == "%ready" else "f32")


def view(name, pointer, device, rows=6):
    return f"""{on(device, name, pointer)}
        %{name} = pto.make_tensor_view %{name}_start, shape = [%c{rows}, %c16], strides = [%c16, %c1] : VIEW
        """


def signal(device):
    made = "%s = pto.make_tensor_view %s_start, shape = [%c1], strides = [%c1] : SIGNAL\n"
    return on(device, "s", "%ready") + made


def group(pointer, rows=6):
    return "".join(view(f"g{n}", pointer, n, rows) for n in range(3))


@pytest.fixture
def run(tmp_path):
    def run(on_device_1, on_device_2="", **inputs):
        lines = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 6, 8, 16, 18)]
        lines += [f"%i{n} = arith.constant {n} : i32" for n in (1, 2)]
        lines += [f"%{name} = pto.alloc_tile valid_row = %c4 valid_col = %c8 : TILE" for name in "abc"]
        for n, body in ((1, on_device_1), (2, on_device_2)):
            lines += [f"%is{n} = arith.cmpi eq, %my_rank, %i{n} : i32", f"scf.if %is{n} {{", body, "}"]
        text = "\n".join(
            ["module {", f"func.func @main({PARAMETERS}) {{", *lines, "return", "}", DISTANCE, "}"]
        )
        for word, written in TYPES.items():
            text = text.replace(word, written)
        (tmp_path / "k.pto").write_text(text)
        shared = {"y": np.zeros((18, 16), "f4")} | inputs
        return asmvm.load(tmp_path / "k.pto").run([shared | {"x": each} for each in X], seed=0).outputs["y"]

    return run


def collective(operation, attributes=""):
    kinds = ", ".join(["VIEW", *["TILE"] * (operation.count("%") - 1), *["VIEW"] * 3])
    return f"pto.comm.{operation}, group(%g0, %g1, %g2) : {kinds}) {{{attributes}root = 1 : i32}}"


@pytest.mark.parametrize("tiles", ["%a", "%a, %b"])
def test_collectives(run, tiles):
    y = run(view("v", "%x", 1) + group("%y") + collective(f"tbroadcast(%v, recv({tiles})"))
    assert (y[:, :6] == X[1]).all()
    y = run(view("v", "%y", 1, 18) + group("%x") + collective(f"tgather(%v, recv({tiles})"))
    assert (y[1] == X.reshape(18, 16)).all()
    y = run(view("v", "%x", 1) + group("%y", 2) + collective(f"tscatter(%v, recv({tiles})"))
    assert (y[:, :2] == X[1].reshape(3, 2, 16)).all()
    reduction = collective(f"treduce(%v, %c, recv({tiles})", "reduceOp = #pto<reduce_op max>, ")
    assert (run(view("v", "%y", 1) + group("%x") + reduction)[1, :6] == X.max(0)).all()


PUT = view("to", "%y", 2) + view("from", "%x", 1) + "pto.comm.tput(%to, %from, buf(%a) : VIEW, VIEW, TILE)\n"
NOTIFY = signal(2) + "pto.comm.tnotify(%s, %i1 : SIGNAL, i32) {notifyOp = #pto<notify_op set>}\n"
WAIT = signal(2) + "pto.comm.twait(%s, %i1 : SIGNAL, i32) {cmp = #pto<wait_cmp ge>}\n"
PASS_ON = (
    view("to", "%y", 0) + view("from", "%y", 2) + "pto.comm.tget(%to, %from, buf(%b) : VIEW, VIEW, TILE)\n"
)


def codes(attempt):
    with pytest.raises(asmvm.KernelError) as caught:
        attempt()
    return {each.code for each in caught.value.diagnostics}


def test_the_compiler_adds_no_barrier_before_a_signal(run):
    assert (run(PUT + "pto.barrier <PIPE_ALL>\n" + NOTIFY, WAIT + PASS_ON)[0, :6] == X[1]).all()
    assert codes(lambda: run(PUT + NOTIFY, WAIT + PASS_ON)) == {"race"}


def test_signals_that_nothing_here_sends_have_come_unless_they_are_given(run):
    assert (run(PUT, WAIT)[2, :6] == X[1]).all()
    assert codes(lambda: run(PUT, WAIT, ready=np.zeros(1, "i4"))) == {"deadlock"}


def test_an_asynchronous_copy_must_be_awaited(run):
    start = view("to", "%y", 2, 1) + view("from", "%x", 1, 1)
    start += """%session = pto.comm.build_async_session(%a, %x : TILE, !pto.ptr<f32>) -> !pto.async_session
        %e = pto.comm.tput_async(%to, %from, %session : VIEW, VIEW, !pto.async_session) -> !pto.async_event
        """
    wait = "%done = pto.comm.wait_async_event(%e, %session : !pto.async_event, !pto.async_session) -> i1\n"
    assert (run(start + wait + NOTIFY, WAIT + PASS_ON)[0, 0] == X[1, 0]).all()
    assert codes(lambda: run(start + NOTIFY + wait, WAIT + PASS_ON)) == {"race"}


def test_a_copy_in_pieces_leaves_its_tile_the_shape_of_the_last(run):
    store = """%corner = pto.partition_view %own, offsets = [%c0, %c0], sizes = [%c2, %c8]
            : VIEW -> !pto.partition_tensor_view<2x8xf32>
        pto.tstore ins(%a : TILE) outs(%corner : !pto.partition_tensor_view<2x8xf32>)"""
    y = run(PUT + view("own", "%y", 1) + store)
    assert (y[1, :2, :8] == X[1, 4:, 8:]).all()
    assert not y[1, 2:].any()
