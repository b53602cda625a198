"""Flags, barriers and mutexes, in each of their spellings."""

import re
from functools import partial

from asmvm_pto.lowering import Lowering, Rule, exactly, group, malformed, not_modelled, whole_number
from asmvm_pto.scalars import Scalar, binary, integer
from asmvm_pto.tree import Attribute, Operation
from asmvm_pto.values import Pointer, View
from asmvm_pto.views import make_room

_PIPES = {f"PIPE_{pipe}": pipe for pipe in ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL")}
_PIPES |= {"TLOAD": "MTE2", "TSTORE_VEC": "MTE3", "TVEC": "V", "TVECWAIT_EVENT": "V", "TMOV_M2V": "V"}
_PIPES |= {"TMATMUL": "M", "TMOV_M2L": "MTE1", "TMOV_M2B": "MTE1"}
_PIPES |= dict.fromkeys(("TSTORE_ACC", "TMOV_M2S", "TMOV_V2M"), "FIX")
"""A pipe is named itself, or by a class of operations that run on it."""
_ALL_BLOCKS, _CUBE_AND_VECTORS, _ONE_TO_ONE = 0, 2, 4
"""The modes of a cross-core flag."""
_ONLY = {"cube": "aic_only", "vector": "aiv_only"}
_CORES_IN_A_MIXED_BLOCK = 3
_WORKSPACE_WORDS = 16


def _pipe(word: Attribute) -> str:
    if str(word) not in _PIPES:
        raise not_modelled(f"the pipe `{word}`")
    return _PIPES[str(word)]


def _identifier(lowering: Lowering, item: Attribute) -> str:
    event = re.fullmatch(r"EVENT_ID(\d)", str(item))
    return event[1] if event else lowering.get(item, Scalar).text


def _flag(mnemonic: str, lowering: Lowering, op: Operation) -> None:
    source, target, event = exactly(3, op.items)
    lowering.orders_pipes = True
    lowering.emit(f"{mnemonic} {_pipe(source)}, {_pipe(target)}, {_identifier(lowering, event)}")


def _mutex(mnemonic: str, lowering: Lowering, op: Operation) -> None:
    pipe, identifier = exactly(2, op.items[:2])
    if op.items[2:] not in ([], [0]) or op.attributes.get("mode"):
        raise not_modelled("a mutex in a mode other than 0")
    lowering.orders_pipes = True
    lowering.emit(f"{mnemonic} {_pipe(pipe)}, {_identifier(lowering, identifier)}")


def _barrier(lowering: Lowering, op: Operation) -> None:
    lowering.orders_pipes |= not lowering.communicates
    lowering.emit(f"pipe_barrier {_pipe(exactly(1, op.items)[0])}")


def _cross_flag(mnemonic: str, mode: int, lowering: Lowering, op: Operation) -> None:
    pipe, identifier = exactly(2, op.items)
    mode = whole_number(op, "ffts_mode", mode)
    # The wait that the compiler emits is the same for the modes 0 to 2.
    is_implied = mode != _ONE_TO_ONE if mnemonic == "wait_cross_flag" else mode == _CUBE_AND_VECTORS
    option = "" if is_implied else f", mode={mode}"
    lowering.emit(f"{mnemonic} {_pipe(pipe)}, {_identifier(lowering, identifier)}{option}")


def _sync_all(lowering: Lowering, op: Operation) -> None:
    cores = exactly(1, group(op, "core_type"), "`core_type`")[0]
    if "soft" in group(op, "mode"):
        _sync_in_memory(lowering, op, cores)
    elif op.operands:
        raise malformed("takes no operands in the mode `hard`")
    else:
        lowering.emit("SYNCALL" if cores == "mix" else "SYNCALL cores=alike")


def _sync_in_memory(lowering: Lowering, op: Operation, cores: Attribute) -> None:
    """A barrier through a count of arrivals, which starts as 0 and is never reset."""
    if len(op.operands) not in (1, 2):
        raise malformed("needs a workspace in the mode `soft`, and then at most a number of cores")
    counter, given = _counter(lowering, op.operands[0]), lowering.scalars(op.operands[1:])
    lowering.emit("pipe_barrier ALL")
    if lowering.kind and cores not in ("mix", _ONLY[lowering.kind]):
        return
    if not lowering.kind and cores != "aiv_only" and lowering.arch.core_kinds:
        raise not_modelled(
            "a soft barrier of cube cores in a function with no sections",
            "put it in `pto.section.cube`, and for `mix` also in `pto.section.vector`",
        )
    count, seen, goal = (lowering.register(name) for name in ("participants", "arrivals", "goal"))
    everyone = f"BLOCK_NUM * {_CORES_IN_A_MIXED_BLOCK}" if cores == "mix" else "BLOCK_NUM"
    lowering.emit(f"{count} = ({given[0]}) ? ({given[0]}) : {everyone}" if given else f"{count} = {everyone}")
    lowering.emit("DSB DDR")
    lowering.emit(f"LD_DEV {seen}, {counter}")
    lowering.emit(f"{goal} = ({seen} / {count} + 1) * {count}")
    lowering.emit(f"ST_ATOMIC {counter}, 1")
    lowering.emit("DSB DDR")
    with lowering.code.under(f"WHILE {seen} < {goal}", op.location):
        lowering.emit(f"LD_DEV {seen}, {counter}")
    lowering.emit("ENDWHILE")
    lowering.emit("pipe_barrier ALL")


def _counter(lowering: Lowering, item: Attribute) -> str:
    """The first word of a workspace."""
    workspace = lowering.meaning(item)
    start = workspace.first if isinstance(workspace, View) else lowering.get(item, Pointer)
    buffer = start.buffer.declared
    if buffer.dtype != "i32":
        raise malformed("needs a workspace of `i32`")
    make_room(start._replace(offset=binary("+", start.offset, integer(_WORKSPACE_WORDS - 1))))
    buffer.default, buffer.is_polled = 0, True
    return f"{start.buffer.name}[{start.offset}]"


def _fence(lowering: Lowering, op: Operation) -> None:
    lowering.emit("pipe_barrier ALL")
    lowering.emit("DSB DDR")


RULES: dict[str, Rule] = {
    **{f"pto.{name}": partial(_flag, "set_flag") for name in ("set_flag", "set_flag_dyn", "record_event")},
    **{f"pto.{name}": partial(_flag, "wait_flag") for name in ("wait_flag", "wait_flag_dyn", "wait_event")},
    **{
        f"pto.{name}{form}": partial(_mutex, name) for name in ("get_buf", "rls_buf") for form in ("", "_dyn")
    },
    **{
        f"pto.{spelling.format(verb)}": partial(_cross_flag, f"{verb}_cross_flag", mode)
        for spelling, mode in {
            "sync.{}": _CUBE_AND_VECTORS,
            "{}_cross_block": _ALL_BLOCKS,
            "{}_intra_block": _ONE_TO_ONE,
        }.items()
        for verb in ("set", "wait")
    },
    "pto.barrier": _barrier,
    "pto.barrier_sync": _barrier,
    "pto.syncall": _sync_all,
    "pto.fence.barrier_all": _fence,
    # It names the memory that cross-core flags live in, and asmvm's need none.
    "pto.set_ffts": lambda lowering, op: None,
}
