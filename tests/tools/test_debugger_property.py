"""Any walk forwards and backwards ends in the same state as running straight there."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asmvm
from asmvm.api.kernel import start
from asmvm.diagnostics.source import packaged_programs
from asmvm.hardware.cores import Memory
from asmvm.hardware.data_cache import DataCache
from asmvm.hardware.registers import RegisterState
from asmvm.tools.debugger import history
from random_blocks import block_programs
from random_programs import programs

walks = st.lists(st.integers(0, 100), min_size=3, max_size=5)
schedules = st.sampled_from((None, 1, 2))


@pytest.fixture(autouse=True)
def frequent_checkpoints(monkeypatch):
    monkeypatch.setattr(history, "_SLICE", 11)
    monkeypatch.setattr(history, "_RUNNING_PER_SAVING", 0)
    monkeypatch.setattr(history, "_MOST_CHECKPOINTS", 5)


def state_of(machine):
    cores = [
        (
            core.name,
            core.pc,
            repr(core.variables),
            [(pipe.stamp, pipe.known, dict(pipe.far), len(pipe.queue)) for pipe in core.pipes.values()],
            {hash(part.bytes.tobytes()) for part in (*core.parts_of(Memory), *core.parts_of(RegisterState))},
            [line.data.tobytes() for cache in core.parts_of(DataCache) for line in cache.lines.values()],
        )
        for core in machine.cores()
    ]
    buffers = [array.tobytes() for array in machine.memory.arrays.values()]
    return machine.steps, machine.finished, cores, buffers, list(map(str, machine.findings.diagnostics()))


def assert_walk_is_straight(kernel, percentages, **options):
    whole, straight = start(kernel, **options), start(kernel, **options)
    whole.run()
    debugger = asmvm.Debugger(kernel, **options)

    def go_to(step):
        if step < debugger.steps:
            debugger.back(debugger.steps - step)
        while debugger.steps < step and not debugger.finished:
            debugger.step(step - debugger.steps)

    for percentage in (100, *percentages):
        go_to(whole.steps * percentage // 100)
    straight.advance(debugger.steps)
    assert state_of(debugger._machine) == state_of(straight)
    go_to(whole.steps)
    assert state_of(debugger._machine) == state_of(whole)


@settings(max_examples=25)
@given(programs() | block_programs(), walks, schedules)
def test_random_programs(program, walk, schedule):
    assert_walk_is_straight(asmvm.assemble(program.text()), walk, schedule=schedule)


@pytest.mark.parametrize("schedule", [None, 1])
@pytest.mark.parametrize(("name", "defines"), [("mailbox", {"COUNT": 5}), ("reduce_rows", {"COLS": 256})])
def test_caches_and_vector_functions(name, defines, schedule):
    kernel = asmvm.load(packaged_programs() / f"{name}.asm", defines=defines)
    assert_walk_is_straight(kernel, [30, 85, 55], seed=0, schedule=schedule)
