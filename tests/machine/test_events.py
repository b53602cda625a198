"""Several listeners can follow one run."""

import asmvm
from asmvm.api.kernel import start
from asmvm.machine.events import Listener

RACY = """
.in   x f32[1, 8]
.tile a ub f32[1, 8]
TLOAD a, x[0, 0]
TABS a, a
PRINT 7
"""


class Log(Listener):
    sees_every_task = True

    def __init__(self, takes):
        self.takes, self.events = takes, []

    def block_started(self, block):
        self.events.append(("block", block.index))

    def task_queued(self, core, task):
        self.events += [task.moment.site.mnemonic] if task.moment else []

    def printed(self, text):
        self.events.append(text)
        return self.takes

    def raced(self, earlier, later):
        return self.takes

    def reported(self, code, moments):
        self.events += [(code, [each.site.mnemonic for each in moments])] if moments else []


def run_with(*listeners):
    machine = start(asmvm.assemble(RACY), seed=0)
    for listener in listeners:
        machine.listen(listener)
    machine.run()
    return [each.code for each in machine.result().diagnostics]


def test_each_listener_hears_everything(capsys):
    first, second = Log(takes=False), Log(takes=False)
    assert run_with(first, second) == ["race"]
    assert first.events == second.events == [("block", 0), "TLOAD", "TABS", ("race", ["TABS", "TLOAD"]), "7"]
    assert capsys.readouterr().out == "7\n"


def test_one_listener_can_take_a_race_and_a_line_from_the_user_but_not_from_the_others(capsys):
    other = Log(takes=False)
    assert run_with(Log(takes=True), other) == []
    assert "7" in other.events
    assert not capsys.readouterr().out
