"""The directives that set something about the program or about the lines that follow."""

from asmvm import limits
from asmvm.assembler.builder import DEVICE_COUNT, Builder
from asmvm.assembler.scope import Scope, Term
from asmvm.assembler.values import Resolver, keyword
from asmvm.diagnostics.model import Fault, Unclosed
from asmvm.diagnostics.report import Stopped
from asmvm.diagnostics.source import Location
from asmvm.model.symbols import Constant
from asmvm.program.sites import SYNC_MODES
from asmvm.syntax import nodes
from asmvm.syntax.lines import Statement


def sole_operand(statement: Statement, scope: Scope, usage: str) -> Term:
    items = statement.operands()
    if len(items) != 1 or not items[0].is_bare:
        assigns = len(items) == 1 and items[0].assigned is not None
        hint = "compare with `==`" if assigns else f"write `{statement.word} {usage}`"
        raise Fault("syntax", f"`{statement.word}` must be followed by one operand", help=hint)
    return scope.term(items[0].value)


class Waivers:
    """The `.allow` blocks that are open in one file or one expansion of a macro."""

    WORDS = (".allow", ".endallow")

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._open: list[tuple[Location, frozenset[str]]] = []
        """Where each began, and what was waived before it."""

    def obey(self, word: str, statement: Statement) -> None:
        if word == ".allow":
            self._begin(statement)
        else:
            self._end(statement)

    def close_all(self) -> None:
        builder = self.builder
        while self._open:
            location, outer = self._open.pop()
            unclosed = Unclosed("`.allow`", help="add `.endallow`")
            builder.add(unclosed, location, builder.surroundings)
            builder.allow(outer)

    def _begin(self, statement: Statement) -> None:
        from asmvm.registry import catalog

        outer = self.builder.surroundings.allowed
        # Open even if a code is wrong, so that its `.endallow` is no second error.
        self._open.append((statement.location, outer))
        if not all(len(code.split()) == 1 for code in statement.rest.split(",")):
            hint = "write for example `.allow race` or `.allow uninit, clobbered`"
            raise Fault("syntax", "`.allow` must be followed by diagnostic codes", help=hint)
        self.builder.allow(outer | catalog.waivers([statement.rest]))

    def _end(self, statement: Statement) -> None:
        if not self._open:
            hint = "remove it, or open one in the same file or macro"
            raise Fault("syntax", "this `.endallow` has no `.allow`", help=hint)
        self.builder.allow(self._open.pop()[1])
        if statement.rest.strip():
            raise Fault("syntax", "`.endallow` takes no operand", help="it ends the nearest `.allow`")


class Directives:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.table = {
            ".arch": self._arch,
            ".blocks": self._blocks,
            ".devices": self._devices,
            ".sync": self._sync,
            ".saturate": self._saturate,
            ".assume": self._assume,
        }

    def _assume(self, statement: Statement, scope: Scope) -> None:
        node = sole_operand(statement, scope, '"TEXT"').node
        if not isinstance(node, nodes.String):
            raise Fault("syntax", "`.assume` must be followed by a string", help='write `.assume "TEXT"`')
        self.builder.program.assumptions.append(node.text)

    def _arch(self, statement: Statement, scope: Scope) -> None:
        builder = self.builder
        if builder.settings.arch:
            return
        try:
            arch = builder.registry.architecture(statement.rest.strip().strip('"'))
        except Fault as fault:
            # Every later message would be about the wrong chip.
            builder.add(fault, builder.location, builder.surroundings)
            raise Stopped from None
        if builder.arch_was_used and arch is not builder.program.arch:
            raise Fault("syntax", "`.arch` comes too late", help="put it before every tile and instruction")
        builder.program.arch = arch

    def _blocks(self, statement: Statement, scope: Scope) -> None:
        term = sole_operand(statement, scope, "N")
        self.builder.program.blocks = Resolver(self.builder).constant_integer(
            term, "the number of blocks", 1, limits.BLOCKS
        )

    def _devices(self, statement: Statement, scope: Scope) -> None:
        builder, term = self.builder, sole_operand(statement, scope, "N")
        count = Resolver(builder).constant_integer(term, "the number of devices", 1, limits.DEVICES)
        if builder.program.buffers or builder.device_count_was_used:
            hint = f"put it before every buffer, and every use of `{DEVICE_COUNT}`"
            raise Fault("syntax", "`.devices` comes too late", help=hint)
        builder.program.devices = count = builder.settings.devices or count
        builder.builtins.symbols[DEVICE_COUNT] = Constant(DEVICE_COUNT, builder.location, count)

    def _sync(self, statement: Statement, scope: Scope) -> None:
        mode = keyword(sole_operand(statement, scope, "MODE"), SYNC_MODES, "a sync mode")
        self.builder.program.sync = self.builder.settings.sync or mode

    def _saturate(self, statement: Statement, scope: Scope) -> None:
        setting = keyword(sole_operand(statement, scope, "on"), ("on", "off"), "a setting")
        if self.builder.settings.saturate is None:
            self.builder.program.saturate = setting == "on"
