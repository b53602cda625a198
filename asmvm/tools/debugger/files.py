"""Keeps a session from writing over the files that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from asmvm.api import datafiles


@dataclass
class SessionFiles:
    read: list[str] = field(default_factory=list)
    """The program, scripts, inputs and references."""
    updatable: dict[str, str] = field(default_factory=dict)
    """The file of each `.inout` buffer, which that buffer alone may replace."""
    outputs: Sequence[str] = ()
    """Those written when the run ends."""
    saved: list[str] = field(default_factory=list)

    def note_compared(self, path: str) -> None:
        """A reference is kept safe from here on, unless it is the session's own work."""
        own_files = [*self.saved, *self.updatable.values()]
        if not any(datafiles.is_same_file(path, own) for own in own_files):
            self.read.append(path)

    def check_save(self, reference: str, path: str) -> None:
        others = [file for name, file in self.updatable.items() if name != reference]
        datafiles.refuse_overwriting([path], [*self.read, *others])
        datafiles.check_destinations([*self.outputs, path])
